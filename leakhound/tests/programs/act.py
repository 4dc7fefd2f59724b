"""Gives real input to the browser of a recording: `act.py PORT gestures|before`."""

import os
import sys

from playwright.sync_api import sync_playwright


def gestures(page):
    page.click("#name", click_count=3)
    page.keyboard.type('Zoë "Z"')
    page.keyboard.press("Enter")
    page.click("#password")
    page.keyboard.type("open sesame")
    page.keyboard.press("Tab")
    page.keyboard.type("l")
    page.get_by_text("Gift").first.click()
    # Playwright's own upload only imitates the events.
    devtools = page.context.new_cdp_session(page)
    field = devtools.send("Runtime.evaluate", {"expression": "photo"})["result"]["objectId"]
    devtools.send(
        "DOM.setFileInputFiles", {"objectId": field, "files": [os.path.abspath("photo.txt")]}
    )
    page.click("#plain")
    page.dblclick("#twice")
    page.hover("#more")
    page.click("#archive")
    page.drag_and_drop("#crate", "#shelf")
    page.on("dialog", lambda own: own.accept("blue") if own.type == "prompt" else own.dismiss())
    page.click("#ask")
    page.keyboard.press("Escape")
    with page.expect_popup() as popup:
        page.click("#help")
    # No person clicks as soon after a tab opens as a program does.
    is_watched = (
        "Object.getOwnPropertySymbols(window).some(own => /^leakhound /.test(own.description))"
    )
    popup.value.wait_for_function(is_watched)
    popup.value.click("button")
    page.bring_to_front()
    page.click("#inner")
    page.frame_locator("iframe").locator("#pay").click()
    page.click("#log", modifiers=["Alt"])


def before(page):
    page.get_by_text("Close").click()
    page.click("#field-a")
    page.keyboard.type("x")
    page.click("#enter")
    # The recorder takes an icon's picture while the pointer rests on it.
    page.hover("#star")
    page.wait_for_timeout(2000)
    page.click("#star")
    page.get_by_text("Remove").nth(1).click()
    page.click("#print")
    page.click("#reset")


with sync_playwright() as playwright:
    browser = playwright.chromium.connect_over_cdp(f"http://127.0.0.1:{sys.argv[1]}")
    page = browser.contexts[0].pages[0]
    {"gestures": gestures, "before": before}[sys.argv[2]](page)
    print(page.title())
