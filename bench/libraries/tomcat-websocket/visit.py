from selenium import webdriver

driver = webdriver.Chrome()
driver.implicitly_wait(5)
driver.get("http://localhost:8080/")
driver.find_element("id", "closed")
