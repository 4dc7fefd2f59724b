"""Runs a result's locators in Selenium and Playwright: resolve.py URL RESULT.json.

Each must match one element, and together they must be the elements that have `data-is`.
"""

import json
import os
import shutil
import sys
import time
from pathlib import Path

from playwright.sync_api import sync_playwright
from selenium import webdriver
from selenium.webdriver.common.by import By

FLAGS = ["--headless", "--disable-background-networking", "--disable-component-update"]
CLAIM = "(e, n) => [e.dataset.number ??= n, e.dataset.is]"


def chromium():
    options = webdriver.ChromeOptions()
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


def check(element, claimed):
    assert [str(claimed[0]), claimed[1]] == [str(element["number"]), element["action"]], element


def with_selenium(url, elements):
    with chromium() as driver:
        driver.get(url)
        # The late frame of one page must have come.
        time.sleep(0.5)
        for element in elements:
            driver.switch_to.default_content()
            scope = driver
            for query in element["locator"]["path"]:
                [scope] = scope.find_elements(query["using"], query["value"])
                if query["enter"] == "frame":
                    driver.switch_to.frame(scope)
                    scope = driver
                elif query["enter"] == "shadow":
                    scope = scope.shadow_root
            driver.switch_to.default_content()
            *switches, expression = element["locator"]["selenium"].split(")); ")
            names = {"driver": driver, "By": By}
            for switch in switches:
                exec(switch + "))", names)
            assert eval(expression, names) == scope, element
            script = f"return ({CLAIM})(...arguments)"
            check(element, driver.execute_script(script, scope, element["number"]))


def with_playwright(url, elements):
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=path).new_page()
        page.goto(url)
        page.wait_for_timeout(500)
        for element in elements:
            if element["locator"]["playwright"]:
                locator = eval(element["locator"]["playwright"], {"page": page})
                check(element, locator.evaluate(CLAIM, element["number"], timeout=5000))


if __name__ == "__main__":
    found = json.loads(Path(sys.argv[2]).read_text(encoding="utf-8"))["elements"]
    with_selenium(sys.argv[1], found)
    with_playwright(sys.argv[1], found)
