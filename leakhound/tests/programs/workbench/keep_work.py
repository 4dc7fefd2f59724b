"""Tries each way to lose a user's work, on the diary and with no screen. Runs in the workspace.

keep_work.py ADDRESS DIARY_URL
"""

import csv
import json
import sys
from pathlib import Path

from playwright.sync_api import expect
from tester import workbench

address, diary = sys.argv[1:]


def scenario(page_name):
    return json.dumps({"format_version": 1, "url": diary + page_name, "steps": [{"do": "open"}]})


def answer(question, choice):
    expect(page.get_by_role("alertdialog")).to_contain_text(question)
    tester.push(choice)


def expect_scripts(view, names):
    expect(page.locator(f"[data-view={view}] .picker code")).to_have_text(names)


def upload_again():
    tester.go_to("Scripts")
    expect(page.get_by_text("there is no screen")).to_be_visible()
    expect(tester.form("record")).to_be_hidden()
    first, second, file = scenario("help"), scenario("search"), Path("scripts/visit.json")
    for text, choice, told, kept in [
        (first, None, "visit.json is in the workspace", first),
        (second, "Do nothing", "visit.json was not added", first),
        (first, None, "visit.json is in the workspace", first),
        (second, "Save as visit_2.json", "visit_2.json is in the workspace", first),
        (second, "Replace it", "visit.json is in the workspace", second),
    ]:
        tester.upload(file.name, text)
        if choice:
            answer("scripts/visit.json exists already", choice)
        expect(page.locator("#added")).to_contain_text(told)
        assert file.read_text() == kept
    expect_scripts("scripts", ["scripts/visit.json", "scripts/visit_2.json"])
    tester.look("no-screen")


def profile_again():
    header = "script,survived_bytes,survived_in_app,note\n"
    Path("another.csv").write_text(header + "other.py,1,1,\n")
    Path("ours.csv").write_text(header + "scripts/visit.json,777,1,mine\nold.py,5,5,\n")
    tester.go_to("Ranking")
    page.locator("#features").select_option("ours.csv")
    for script, label in [("scripts/visit.json", "13"), ("old.py", "0")]:
        tester.enter(page.get_by_label(f"Label of {script}"), label)
    tester.press(page.locator("#features"), "Home")
    expect(page.locator("#ranks td:first-child")).to_have_text(["other.py"])
    tester.toggle("visit_2.json")
    tester.enter(tester.field("profile", "output"), "ours")
    tester.push("Profile")
    tester.expect_status("profile", "done")
    expect(page.locator("#features")).to_have_value("ours.csv")
    expect(page.get_by_label("Label of scripts/visit.json")).to_have_value("13")
    with open("ours.csv") as file:
        measured, old = csv.DictReader(file)
    assert (measured["note"], old["label"]) == ("mine", "0") and measured["survived_bytes"] != "777"


def train_over_files():
    unrelated, model = Path("model.json"), Path("model_2.json")
    unrelated.write_text('{"car": "T"}')
    tester.push("Train")
    expect(page.get_by_role("alertdialog").get_by_role("button")).to_have_count(2)
    tester.look("question")
    answer("model.json exists and is not a model", "Save as model_2.json")
    tester.expect_status("train", "done")
    assert unrelated.read_text() == '{"car": "T"}'
    edited = model.read_text() + "\n\n"
    model.write_text(edited)
    tester.push("Train")
    answer("model_2.json holds a model already", "Do nothing")
    assert model.read_text() == edited


def recombine_among_the_scripts():
    tester.go_to("Recombine")
    plan = Path("scripts/leakhound_plan.json")
    tester.enter(tester.field("recombine", "output"), "scripts")
    tester.push("Write the test")
    tester.expect_status("recombine", "done")
    page.reload()
    expect_scripts("recombine", ["scripts/visit.json", "scripts/visit_2.json"])
    plan.write_text(plan.read_text().replace('"rounds": 100', '"rounds": 9'))
    tester.push("Write the test")
    expect(page.get_by_role("alertdialog")).to_be_visible()
    assert '"rounds": 9' in plan.read_text()
    with page.expect_response("**/jobs"):
        answer("scripts holds a recombined test already", "Replace it")
    page.reload()
    tester.expect_status("recombine", "done")
    assert '"rounds": 100' in plan.read_text()


with workbench(address) as tester:
    page = tester.page
    tester.enter(page.get_by_label("The app's address"), diary)
    for part in [upload_again, profile_again, train_over_files, recombine_among_the_scripts]:
        part()
