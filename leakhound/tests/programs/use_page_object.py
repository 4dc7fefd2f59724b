"""Calls each method of the page object in `the_page.py`, and prints what it finds."""

from resolve import chromium
from the_page import ThePage

with chromium() as driver:
    driver.implicitly_wait(5)
    page = ThePage(driver).open()
    for name in vars(ThePage):
        if name.islower() and not name.startswith("_") and name != "open":
            found = getattr(page, name)()
            for element in found if isinstance(found, list) else [found]:
                print(name, element.get_dom_attribute("data-is"))
