"""Uses the page of `leakhound ui` by keyboard. With SCREENSHOTS set, that folder gets pictures."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=180_000)


class Tester:
    def __init__(self, page):
        self.page = page

    def look(self, name):
        """Checks that the view fits a desk's and a phone's screen."""
        page, folder = self.page, os.environ.get("SCREENSHOTS")
        for scheme, width in [("light", 1280), ("dark", 390)]:
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": 800})
            page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth")
            if folder:
                page.wait_for_timeout(500)
                page.screenshot(path=f"{folder}/{name}-{scheme}.png", full_page=True)
        page.set_viewport_size({"width": 1280, "height": 800})

    def press(self, control, key="Enter"):
        """Gets there with Tab alone."""
        expect(control).to_be_visible()
        for _ in range(200):
            if control.evaluate("own => own === document.activeElement"):
                return self.page.keyboard.press(key)
            self.page.keyboard.press("Tab")
        raise AssertionError(f"Tab does not reach {control}")

    def enter(self, control, text):
        self.press(control, "Control+A")
        self.page.keyboard.type(text)

    def go_to(self, view):
        self.press(self.page.get_by_role("link", name=view, exact=True))
        expect(self.page.locator(f"[data-view={view.lower()}]")).to_be_visible()

    def push(self, name):
        self.press(self.page.get_by_role("button", name=name, exact=True))

    def toggle(self, script):
        self.press(self.page.get_by_role("checkbox", name=script), "Space")

    def form(self, command):
        return self.page.locator(f"form[data-command={command}]")

    def field(self, command, name):
        return self.form(command).locator(f"[name={name}]")

    def job(self, command):
        return self.page.locator(f"[data-job={command}]")

    def expect_status(self, command, status):
        expect(self.job(command).locator("> p .badge")).to_have_text(status)

    def upload(self, name, text):
        file = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
        self.page.locator("#upload").set_input_files(file)


@contextmanager
def workbench(address):
    """Fails if the page has an error, opens a dialog, or loads anything from elsewhere."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, problems = browser.new_page(), []
        page.set_default_timeout(180_000)
        page.on("pageerror", problems.append)
        page.on("dialog", problems.append)
        own_starts = (address, "data:")
        page.on("request", lambda own: own.url.startswith(own_starts) or problems.append(own))
        page.goto(address)
        yield Tester(page)
        assert not problems, problems
