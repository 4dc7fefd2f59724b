"""Goes through the views of `leakhound ui` on the shop.

whole_flow.py ADDRESS SHOP_PORT SCRIPTS
"""

import os
import re
import sys
from pathlib import Path

from playwright.sync_api import expect
from tester import workbench

address, port, scripts = sys.argv[1:]
MARKUP = "=<img src=x onerror=alert(1)>.py"


def pick_the_app():
    for view in ["Scripts", "Hunt", "Runs", "Ranking", "Recombine", "More", "App"]:
        tester.go_to(view)
        tester.look(f"empty-{view.lower()}")
    tester.push(f"Use port {port}")
    expect(page.get_by_label("The app's address")).to_have_value(f"http://localhost:{port}")
    expect(page.locator("#fit")).to_contain_text("serves this address")
    page.wait_for_function(
        "() => JSON.parse(document.querySelector('line-chart').dataset.chart ?? '0')"
        ".series?.[0].points.filter(([, bytes]) => bytes > 1e6).length > 2"
    )
    expect(page.locator("#trace canvas")).to_have_count(3)
    tester.look("app")


def add_scripts():
    tester.go_to("Scripts")
    for name, source in [("test_search.py", "test_search.py"), (MARKUP, "test_review.py")]:
        tester.upload(name, Path(scripts, source).read_text())
        expect(page.locator("#added")).to_contain_text(f"{name} is in the workspace")
    tester.push("Record")
    expect(tester.job("record").locator(".text")).to_contain_text("Alt+click")
    tester.push("Stop recording")
    expect(tester.job("record")).to_contain_text("nothing is saved")
    tester.look("scripts")


def rank():
    tester.go_to("Ranking")
    tester.push("Profile")
    expect(page.locator("#ranks td:first-child")).to_have_text(
        ["scripts/test_search.py", f"scripts/{MARKUP}"]
    )
    expect(page.locator("#ranks td").nth(1)).to_contain_text("kB in the app's own fields")
    tester.push("Train")
    expect(tester.job("train").locator(".callout")).to_contain_text("type labels into the table")
    tester.look("ranking-failed")
    for name, label in [("test_search.py", "13"), (MARKUP, "0")]:
        tester.enter(page.get_by_label(f"Label of scripts/{name}"), label)
    tester.push("Train")
    tester.expect_status("train", "done")
    expect(page.locator("#model")).to_have_value("model.json")
    tester.look("ranking")


def recombine():
    tester.go_to("Recombine")
    preview = page.locator("#generated")
    expect(preview).to_contain_text(MARKUP)
    tester.toggle(MARKUP)
    tester.enter(tester.field("recombine", "rounds"), "7")
    expect(preview).to_contain_text('"rounds": 7,')
    expect(preview).not_to_contain_text(MARKUP)
    expect(preview.locator("mark", has_text='leakhound.vary("teapot", "q")')).to_be_visible()
    line = (
        f"leakhound recombine scripts/test_search.py --rounds 7 --base-url http://localhost:{port}"
        " --output recombined"
    )
    page.reload()
    expect(tester.form("recombine").locator(".line code")).to_have_text(line)
    tester.push("Write the test")
    expect(tester.job("recombine")).to_contain_text("recombined/test_recombined.py is written")
    tester.look("recombine")


def hunt():
    tester.go_to("Hunt")
    job = tester.job("hunt")
    tester.enter(page.get_by_label("Its JVM"), str(os.getpid()))
    tester.push("Hunt")
    tester.expect_status("hunt", "failed")
    expect(job.locator(".callout")).to_contain_text("name the app's JVM with “Its JVM”")
    tester.look("hunt-failed")
    tester.enter(page.get_by_label("Its JVM"), " ")
    tester.push("Hunt")
    expect(job.locator(".actions td .badge").first).to_have_text("in progress")
    tester.push("Cancel")
    tester.expect_status("hunt", "cancelled")
    tester.look("hunt-cancelled")
    tester.press(tester.form("hunt").get_by_text("More options"))
    tester.enter(tester.field("hunt", "rounds"), "300")
    tester.push("Hunt")
    tester.expect_status("hunt", "running")
    page.reload()
    expect(job.locator(".actions td .badge").first).to_have_text("in progress")
    tester.look("hunt-running")
    tester.expect_status("hunt", "done")
    expect(job.locator("h1")).to_have_text("1 leak")
    expect(job.locator(".finding")).to_contain_text("SearchAudit.recent")
    expect(job.locator(".actions tr", has_text="test_search.py")).to_contain_text("leaks")
    tester.look("hunt")


def read_the_report():
    tester.go_to("Runs")
    rows = page.locator("#run-list tbody tr")
    expect(rows).to_contain_text(["1 leak", "cancelled", "failed", "Profile"])
    cells = ["1 leak", re.compile(r"\d:\d\d"), "Hunt", f"localhost:{port}", "test_search.py"]
    expect(rows.first.locator("td")).to_contain_text(cells)
    tester.look("runs")
    tester.press(rows.first.get_by_role("link", name="Report"))
    expect(page.locator("#findings .path mark")).to_have_text("recent: HashMap")
    expect(page.locator(".source mark").first).to_contain_text("recent.put")
    expect(page.locator(".steps .grows")).to_contain_text("click")
    tester.press(page.locator(".steps .grows .picture"))
    assert page.locator("dialog img").evaluate("own => own.decode().then(() => own.width)") == 560
    page.keyboard.press("Escape")
    tester.look("report")


with workbench(address) as tester:
    page = tester.page
    for part in [pick_the_app, add_scripts, rank, recombine, hunt, read_the_report]:
        part()
