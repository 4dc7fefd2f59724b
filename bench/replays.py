"""Records tasks with real input, and replays them on other versions, sizes and apps.

for version in 3.2 5.2; do
    python3 -m venv TOOLS/$version && TOOLS/$version/bin/pip install "django==$version.*" coverage
done
npm install --prefix TOOLS todomvc
replays.py django|todomvc|unchanged TOOLS
"""

from __future__ import annotations

import collections
import contextlib
import json
import os
import shutil
import signal
import sqlite3
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Playwright, sync_playwright
from replaying import admin, todos
from rig import LEAKHOUND, PYTHON, ROOT, Document, free_port, output, running, scratch, serving

OTHER_TODO_APPS = ["angularjs", "backbone", "emberjs", "react", "vue"]
MODES = {"healing": ["--timeout", "4s"], "plain locators": ["--strict", "--timeout", "1s"]}
REPLAYS, SELENIUM_RUNS = 100, 20

Tally = collections.Counter[tuple[str, str, str]]


def record(playwright: Playwright, url: str, moves: Sequence[admin.Move], file: Path) -> None:
    port = str(free_port())
    command = [LEAKHOUND, "record", url, "-o", str(file), "--headless", "--debugging-port", port]
    with running(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as recorder:
        assert recorder.stderr and recorder.stderr.readline().startswith("recording")
        browser = playwright.chromium.connect_over_cdp(f"http://127.0.0.1:{port}")
        page = browser.contexts[0].pages[0]
        for move in moves:
            move(page)
            page.wait_for_timeout(100)
            page.wait_for_load_state()
        page.wait_for_load_state("networkidle")
        recorder.send_signal(signal.SIGINT)
        recorder.communicate()


def replay(file: Path, url: str, flags: Sequence[str]) -> Document:
    command = [LEAKHOUND, "replay", file.name, "--url", url, "--json", *flags]
    return json.loads(
        subprocess.run(command, cwd=file.parent, capture_output=True, check=False).stdout
    )


def note(tally: Tally, names: tuple[str, str, str], document: Document, is_right: bool) -> None:
    where, mode, task = names
    has_passed = document["exit_code"] == 0
    result = "failed" if not has_passed else "right" if is_right else "passed wrongly"
    tally[where, mode, result] += 1
    if result != "right" and mode == "healing":
        odd = [step for step in document.get("steps", []) if step["status"] in ("healed", "failed")]
        print(f"{where}: {task}: {result}: {document.get('error', odd)}", flush=True)


@dataclass
class Admin:
    url: str
    database: Path

    def reset(self) -> None:
        shutil.copy(self.database.with_name("pristine"), self.database)

    def holds(self, query: str) -> bool:
        with contextlib.closing(sqlite3.connect(self.database)) as connection:
            return bool(connection.execute(f"select {query}").fetchone()[0])


@contextlib.contextmanager
def django(tools: Path, version: str) -> Iterator[Admin]:
    command = [tools / version / "bin/python", ROOT / "bench/exploring/admin.py", "PORT"]
    with scratch() as home, serving([*command, home, "unmetered"], home) as url:
        with contextlib.closing(sqlite3.connect(home / "db")) as connection:
            connection.executescript(admin.RECORDS)
        shutil.copy(home / "db", home / "pristine")
        yield Admin(f"{url}/admin/", home / "db")


def across_versions(playwright: Playwright, tools: Path, file: Path, tally: Tally) -> None:
    with django(tools, "3.2") as old, django(tools, "5.2") as new:
        places = [("Django 5.2", new, []), ("390 pixels", old, ["--viewport", "390x844"])]
        for task, (moves, query) in admin.TASKS.items():
            old.reset()
            assert not old.holds(query), task
            record(playwright, old.url, moves, file)
            assert old.holds(query), task
            for where, app, size in places:
                for mode, flags in MODES.items():
                    app.reset()
                    document = replay(file, app.url, [*flags, *size])
                    note(tally, (where, mode, task), document, app.holds(query))


def across_apps(playwright: Playwright, tools: Path, file: Path, tally: Tally) -> None:
    server = [sys.executable, "-m", "http.server", "-b", "127.0.0.1", "PORT"]
    with serving(server, tools / "node_modules/todomvc/examples") as url:
        for task, (moves, wanted) in todos.TASKS.items():
            record(playwright, f"{url}/vanillajs/", moves, file)
            scenario = json.loads(file.read_text())
            file.write_text(
                json.dumps({**scenario, "steps": [*scenario["steps"], todos.READ_LIST]})
            )
            for app in OTHER_TODO_APPS:
                for mode, flags in MODES.items():
                    document = replay(file, f"{url}/{app}/", flags)
                    is_right = document.get("final_title") == wanted
                    note(tally, ("TodoMVC", mode, f"{task} in {app}"), document, is_right)


def unchanged(playwright: Playwright, tools: Path, file: Path, tally: Tally) -> None:
    """Times whole processes, each with a new browser."""
    moves, query = admin.TASKS["save a user and go on"]
    seconds = collections.defaultdict(list)
    with django(tools, "3.2") as app:
        record(playwright, app.url, moves, file)
        output(LEAKHOUND, "export", file, "--to", "python", "-o", file.with_suffix(".py"))
        for number in range(REPLAYS):
            app.reset()
            start = time.monotonic()
            document = replay(file, app.url, [])
            seconds["leakhound"].append(time.monotonic() - start)
            note(tally, ("unchanged", "healing", str(number)), document, app.holds(query))
            if number % (REPLAYS // SELENIUM_RUNS) == 0:
                app.reset()
                start = time.monotonic()
                output(PYTHON, file.with_suffix(".py"))
                seconds["Selenium"].append(time.monotonic() - start)
    print({tool: round(statistics.median(all_runs), 2) for tool, all_runs in seconds.items()})


def main(part: str, tools: str) -> None:
    parts = {"django": across_versions, "todomvc": across_apps, "unchanged": unchanged}
    os.environ["LEAKHOUND_PASSWORD"] = "a long passphrase"
    tally: Tally = collections.Counter()
    with sync_playwright() as playwright, scratch() as folder:
        parts[part](playwright, Path(tools).resolve(), folder / "task.json", tally)
    for key, count in sorted(tally.items()):
        print(*key, count, sep=" | ")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
