"""One Chromium that Selenium, Playwright and uaes all look at."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright
from rig import Document, example, running
from selenium import webdriver
from selenium.webdriver.chrome.webdriver import WebDriver

# An element's place in the page, which is the same after a reload.
IDENTIFY = Path(__file__).with_name("identify.js").read_text() + "return identify(element);"
IDENTIFY = f"function (element) {{ {IDENTIFY} }}"
FLAGS = [
    "--headless",
    "--window-size=1366,900",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost",
]


@dataclass
class Browser:
    driver: WebDriver
    page: Page
    scanner: subprocess.Popen[str]

    def scan(self, method: str = "full") -> Document:
        assert self.scanner.stdin and self.scanner.stdout
        print(method, file=self.scanner.stdin, flush=True)
        return json.loads(self.scanner.stdout.readline())

    def by_selenium(self, locator: Document) -> str | None:
        """The one element that a locator matches."""
        self.driver.switch_to.default_content()
        scope: Any = self.driver
        for query in locator["path"]:
            matches = scope.find_elements(query["using"], query["value"])
            if len(matches) != 1:
                return None
            scope = matches[0]
            if query["enter"] == "frame":
                self.driver.switch_to.frame(scope)
                scope = self.driver
            elif query["enter"] == "shadow":
                scope = scope.shadow_root
        return str(self.driver.execute_script(f"return ({IDENTIFY})(arguments[0])", scope))

    def matching(self, selector: str) -> set[str]:
        """The drawn elements that a CSS selector matches, in any frame."""
        script = f"(all) => all.filter((each) => each.checkVisibility()).map({IDENTIFY})"
        found = (frame.eval_on_selector_all(selector, script) for frame in self.page.frames)
        return {place for places in found for place in places}

    def markup_at(self, place: str) -> str:
        script = f"(all, place) => all.find((each) => ({IDENTIFY})(each) === place)?.outerHTML"
        found = (frame.eval_on_selector_all("*", script, place) for frame in self.page.frames)
        return " ".join(next(filter(None, found), place).split())[:200]

    def by_playwright(self, locator: Document) -> str | None:
        matches = eval(locator["playwright"], {"page": self.page})
        places = matches.evaluate_all(f"(all) => all.map({IDENTIFY})")
        return str(places[0]) if len(places) == 1 else None


@contextlib.contextmanager
def shared_browser() -> Iterator[Browser]:
    scan, options = example("scan"), webdriver.ChromeOptions()
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    service = webdriver.ChromeService(shutil.which("chromedriver"))
    with webdriver.Chrome(options, service) as driver, sync_playwright() as playwright:
        address = driver.capabilities["goog:chromeOptions"]["debuggerAddress"]
        page = playwright.chromium.connect_over_cdp(f"http://{address}").contexts[0].pages[0]
        command = [scan, service.service_url, str(driver.session_id)]
        with running(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as scanner:
            next(iter(scanner.stdout or []))
            yield Browser(driver, page, scanner)
