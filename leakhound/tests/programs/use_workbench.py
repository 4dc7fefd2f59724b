"""Does the whole flow of `leakhound ui` on the shop, by keyboard.

use_workbench.py ADDRESS SHOP_PORT SCRIPTS [FOLDER_FOR_SCREENSHOTS]
"""

import os
import shutil
import sys
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

address, port, scripts, *screenshots = sys.argv[1:]
MARKUP = "=<img src=x onerror=alert(1)>.py"
expect.set_options(timeout=180_000)


def look(name):
    for scheme, width in [("light", 1280), ("dark", 390)]:
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 800})
        page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth")
        for folder in screenshots:
            page.wait_for_timeout(500)
            page.screenshot(path=f"{folder}/{name}-{scheme}.png", full_page=True)
    page.set_viewport_size({"width": 1280, "height": 800})


def press(control, key="Enter"):
    """Gets there with Tab alone."""
    expect(control).to_be_visible()
    for _ in range(200):
        if control.evaluate("own => own === document.activeElement"):
            return page.keyboard.press(key)
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab does not reach {control}")


def enter(control, text):
    press(control, "Control+A")
    page.keyboard.type(text)


def go_to(view):
    press(page.get_by_role("link", name=view, exact=True))
    expect(page.locator(f"[data-view={view.lower()}]")).to_be_visible()


def button(name):
    return page.get_by_role("button", name=name, exact=True)


def form(command):
    return page.locator(f"form[data-command={command}]")


def expect_status(command, status):
    expect(form(command).locator(".job > p > .badge")).to_have_text(status)


def pick_the_app():
    for view in ["Scripts", "Ranking", "Recombine", "Hunt", "Runs", "App"]:
        go_to(view)
        look(f"empty-{view.lower()}")
    press(button(f"Use port {port}"))
    expect(page.get_by_label("The app's address")).to_have_value(f"http://localhost:{port}")
    page.wait_for_function(
        "() => JSON.parse(document.querySelector('line-chart').dataset.chart ?? '0')"
        ".series?.[0].points.filter(([, bytes]) => bytes > 1e6).length > 2"
    )
    expect(page.locator("#trace canvas")).to_have_count(3)
    look("app")


def add_scripts():
    go_to("Scripts")
    search, review = (Path(scripts, f"test_{name}.py") for name in ["search", "review"])
    odd = {"name": MARKUP, "mimeType": "text/plain", "buffer": review.read_bytes()}
    for file in [search, odd]:
        page.locator("#upload").set_input_files(file)
        expect(page.locator("#added")).to_contain_text(getattr(file, "name", MARKUP))
    page.locator("#upload").set_input_files(search)
    expect(page.get_by_text("scripts/test_search.py: File exists")).to_be_visible()
    press(button("Record"))
    expect(form("record").locator(".text")).to_contain_text("Alt+click")
    press(button("Stop recording"))
    expect(form("record").locator(".text")).to_contain_text("Nothing was done")
    look("scripts")


def rank():
    go_to("Ranking")
    press(button("Profile"))
    expect(page.locator("#scores td:first-child")).to_have_text(
        ["scripts/test_search.py", f"scripts/{MARKUP}"]
    )
    press(button("Train"))
    expect_status("train", "failed")
    look("ranking-failed")
    for name, label in [("test_search.py", "13"), (MARKUP, "0")]:
        enter(page.get_by_label(f"Label of scripts/{name}"), label)
        with page.expect_response("**/labels"):
            page.keyboard.press("Tab")
    press(button("Train"))
    expect_status("train", "done")
    expect(page.locator("#model option")).to_have_text(["built in", "model.json"])
    look("ranking")


def recombine():
    go_to("Recombine")
    press(page.get_by_role("checkbox", name=MARKUP), "Space")
    enter(form("recombine").get_by_label("Rounds"), "7")
    line = (
        f"leakhound recombine scripts/test_search.py --rounds 7 --base-url http://localhost:{port}"
        " --explain --output recombined"
    )
    expect(form("recombine").locator(".command")).to_have_text(line)
    page.reload()
    expect(form("recombine").locator(".command")).to_have_text(line)
    press(button("Write and preview"))
    expect(page.locator("#generated")).to_contain_text('leakhound.vary("teapot", "q")')
    look("recombine")


def hunt():
    go_to("Hunt")
    enter(page.get_by_label("Its JVM"), str(os.getpid()))
    press(button("Hunt"))
    expect_status("hunt", "failed")
    expect(form("hunt").locator(".callout")).to_contain_text("not a HotSpot JVM")
    look("hunt-failed")
    enter(page.get_by_label("Its JVM"), " ")
    press(button("Hunt"))
    expect(form("hunt").locator(".text")).to_contain_text("profiling")
    press(button("Cancel"))
    expect_status("hunt", "cancelled")
    expect(form("hunt")).to_contain_text("The run was interrupted")
    enter(page.get_by_label("Most rounds"), "300")
    press(button("Hunt"))
    expect(form("hunt")).to_contain_text("The run is at work")
    page.reload()
    expect_status("hunt", "running")
    look("hunt-running")
    expect_status("hunt", "done")
    expect(form("hunt").locator("h1")).to_contain_text("1 leak")
    look("hunt")


def read_the_report():
    go_to("Runs")
    expect(page.locator("#run-list td:first-child")).to_have_text(
        ["1 leak", "No leak confirmed", "Could not run", "Done"]
    )
    look("runs")
    press(page.get_by_role("link", name="1 leak"))
    expect(page.locator("#findings .path mark")).to_have_text("recent: HashMap")
    expect(page.locator(".source mark").first).to_contain_text("recent.put")
    expect(page.locator(".steps .grows")).to_contain_text("click")
    press(page.locator(".steps .grows .picture"))
    assert page.locator("dialog img").evaluate("own => own.decode().then(() => own.width)") == 560
    page.keyboard.press("Escape")
    look("report")


with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page, problems = browser.new_page(), []
    page.on("pageerror", problems.append)
    page.on("dialog", problems.append)
    page.on("request", lambda own: own.url.startswith((address, "data:")) or problems.append(own))
    page.goto(address)
    for part in [pick_the_app, add_scripts, rank, recombine, hunt, read_the_report]:
        part()
        assert not problems, problems
