"""Hunts the diary from an access log and a spec, and re-tests its leak before and after the mend.

mend_a_leak.py ADDRESS DIARY_URL MENDED_URL MENDED_PID
"""

import json
import sys

from playwright.sync_api import expect
from tester import workbench

address, diary, mended, mended_pid = sys.argv[1:]
LOG = '::1 - - [01/Jan/2026:10:00:0{0} +0000] "GET /diary/search?words=rain{0} HTTP/1.1" 200 5\n'
SPEC = {"openapi": "3.0.0", "servers": [{"url": "/diary"}], "paths": {"/help": {"get": {}}}}


def make_mistakes():
    tester.go_to("Hunt")
    tester.enter(page.get_by_label("The app's address"), diary)
    tester.enter(page.get_by_label("Its JVM"), mended_pid)
    expect(page.locator("#fit")).to_contain_text("does not serve this address")
    tester.enter(tester.field("hunt", "budget"), "20")
    tester.push("Hunt")
    expect(tester.form("hunt").get_by_role("alert")).to_contain_text("“Time limit”: expected")
    expect(tester.field("hunt", "budget")).to_be_focused()
    tester.look("mistakes")
    tester.enter(tester.field("hunt", "budget"), "20m")
    tester.enter(page.get_by_label("Its JVM"), " ")


def hunt():
    tester.go_to("Scripts")
    log = "".join(map(LOG.format, range(5)))
    for name, text in [("access.log", log), ("api.json", json.dumps(SPEC))]:
        tester.upload(name, text)
        expect(page.locator("#added")).to_contain_text(f"{name} is in the workspace")
    tester.go_to("Hunt")
    tester.enter(tester.field("hunt", "openapi"), "scripts/api.json")
    tester.push("Hunt")
    tester.expect_status("hunt", "done")
    actions = tester.job("hunt").locator(".actions tbody tr")
    expect(actions).to_contain_text(["/diary/search", "/diary/help"])
    expect(actions.locator(".badge")).to_have_text(["leaks", "no leak"])


def retest():
    card = page.locator(".finding:visible")
    tester.push("Re-test")
    expect(card).to_contain_text("It leaks in the re-test")
    expect(card.locator("h3 .badge")).to_have_text("leak")
    tester.look("still-leaks")
    tester.enter(card.get_by_label("Address"), mended)
    tester.push("Re-test")
    expect(card.locator("h3 .badge")).to_have_text("mended")
    page.reload()
    tester.go_to("Runs")
    hunt_row = page.locator("#run-list tr", has_text="access.log, api.json")
    tester.press(hunt_row.get_by_role("link", name="1 leak"))
    expect(card.locator("h3 .badge")).to_have_text("mended")
    tester.look("mended")


with workbench(address) as tester:
    page = tester.page
    for part in [make_mistakes, hunt, retest]:
        part()
