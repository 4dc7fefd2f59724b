"""Opens an exploration's report with no network, and prints what it shows as JSON."""

import json
import shutil
import sys
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page, problems = browser.new_context(offline=True).new_page(), []
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("console", lambda line: line.type == "error" and problems.append(line.text))
    page.goto(Path(sys.argv[1]).resolve().as_uri())
    page.get_by_label("Find a page").fill("fault")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("state-graph canvas").first).to_be_visible()
    page.locator("#fault-0").get_by_role("link", name="Link").click()
    expect(page.locator(":target")).to_have_id("fault-0")
    page.evaluate("() => { navigator.clipboard.writeText = () => Promise.reject(new Error()); }")
    page.locator("#fault-0").get_by_role("button", name="Copy as a ticket").click()
    expect(page.locator("#fault-0 .ticket")).to_be_visible()
    page.set_viewport_size({"width": 360, "height": 700})
    page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth")
    widths = "all => Promise.all(all.map(own => createImageBitmap(own).then(own => own.width)))"
    page.locator("img[src]").evaluate_all(
        "all => Promise.all(all.map(own => (own.loading = 'eager', own.decode())))"
    )
    shown = {
        "problems": problems,
        "headline": page.locator("h1").inner_text(),
        "states": page.locator("[data-state] b").all_text_contents(),
        "thumbnails": page.locator("[data-state] img").evaluate_all(widths),
        "faulty": page.locator(".transitions tr:has(.fault) td:nth-child(2)").all_inner_texts(),
        "steps": page.locator("#faults li").count(),
        "ticket": page.locator("#fault-0 .ticket").input_value(),
        "screenshots": page.locator("#faults img").count(),
    }
    print(json.dumps(shown))
