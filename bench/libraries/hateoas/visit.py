from selenium import webdriver

webdriver.Chrome().get("http://localhost:8080/books/1")
