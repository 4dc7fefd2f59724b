"""The size of an eight-hour run's report, and the time that it takes to open.

The run is made up: a short real hunt and a real exploration are repeated to the counts below, and
their pictures are padded to the size of those of a busy app.
"""

from __future__ import annotations

import json
import random
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import sync_playwright
from rig import FIXTURES, LEAKHOUND, PYTHON, SHOP, Document, java, leakhound, scratch, serving

HOURS, STATES, ACTIONS, FAULTS, LEAKS, CHECKPOINTS, SAMPLES = (
    8,
    500,
    100_000,
    500,
    100,
    10_000,
    1_200,
)
THUMBNAIL_BYTES, STEP_BYTES, SCREENSHOT_BYTES = 3_500, 15_000, 100_000


def events_of(run: Path) -> dict[str, Document]:
    """The last of each kind, and of findings the last leak."""
    events = map(json.loads, (run / "events.jsonl").read_text().splitlines()[1:])
    return {own["event"]: own for own in events if own.get("verdict", "leak") == "leak"}


def made_up(hunt: Path, exploration: Path, run: Path) -> Iterator[Document]:
    real, chance = events_of(exploration) | events_of(hunt), random.Random(1)

    def padded(picture: Path, size: int) -> str:
        name = f"pictures/{size}{picture.suffix}"
        (run / name).write_bytes(picture.read_bytes().ljust(size, b"\0"))
        return name

    thumbnail = padded(exploration / real["reached"]["thumbnail"], THUMBNAIL_BYTES)
    screenshot = padded(Path(real["faulted"]["screenshot"]), SCREENSHOT_BYTES)
    for step in real["walked"]["steps"]:
        step["picture"] = padded(hunt / step["picture"], STEP_BYTES)
    yield from [{"format_version": 1}, real["started"], real["attached"], real["walked"]]
    for state in range(STATES):
        yield real["reached"] | {"id": state, "title": f"Page {state}", "thumbnail": thumbnail}
    for number in range(1, ACTIONS):
        to = number % STATES
        start = chance.randrange(to if 0 < number < STATES else STATES)
        acted = {"number": number, "from": start, "to": to, "faults": [], "requests": []}
        if number % 1_000 == 0:
            acted |= {"faults": [to]} if number % 2_000 else {"requests": [real["found"]["step"]]}
        yield real["acted"] | acted
    for number in range(FAULTS):
        yield real["faulted"] | {"id": number, "screenshot": screenshot}
    for kind, count in [("checkpoint", CHECKPOINTS), ("sampled", SAMPLES)]:
        for number in range(count):
            yield real[kind] | {"seconds": number / count * HOURS * 3_600}
    for number in range(LEAKS):
        yield real["found"] | {"fingerprint": f"{number:016x}"}
    yield from [real["explored"], real["tested"], real["finished"] | {"seconds": HOURS * 3_600}]


def real_runs(folder: Path) -> tuple[Path, Path]:
    with java(SHOP) as shop:
        script = FIXTURES / "shop/scripts/test_search.py"
        hunt = leakhound(["hunt", shop.url, script, "--rounds", 300], folder)
    server = [PYTHON, "-m", "http.server", "-b", "127.0.0.1", "PORT"]
    with serving(server, FIXTURES / "pages/src/explored") as url:
        command = [LEAKHOUND, "explore", f"{url}/faults.html", "--json", "--out", str(folder)]
        explored = subprocess.run(command, capture_output=True, check=False).stdout
    return Path(hunt["run"]), Path(json.loads(explored)["run"])


def seconds_to_show(report: Path) -> list[float]:
    """Until the first screen is drawn, and then until the graph is."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(report.as_uri())
        page.screenshot()
        opened = time.perf_counter()
        page.click("[data-all]")
        page.screenshot()
        return [opened - start, time.perf_counter() - opened]


def main() -> None:
    with scratch() as folder:
        run = folder / "long"
        (run / "pictures").mkdir(parents=True)
        lines = (json.dumps(event) + "\n" for event in made_up(*real_runs(folder), run))
        (run / "events.jsonl").write_text("".join(lines))
        report = Path(sys.argv[1]).resolve() if sys.argv[1:] else run / "report.html"
        command = [LEAKHOUND, "report", run, "--source", FIXTURES / "shop", "-o", report]
        subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, check=False)
        opening, graph = map(statistics.median, zip(*(seconds_to_show(report) for _ in range(5))))
        megabytes = report.stat().st_size / 1e6
        print(f"{megabytes:.1f} MB; opens in {opening:.2f} s; its graph takes {graph:.2f} s more")


if __name__ == "__main__":
    main()
