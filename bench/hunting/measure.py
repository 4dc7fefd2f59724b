"""One hunt of a fresh app, measured from outside so that every release is measured alike."""

from __future__ import annotations

import contextlib
import http.client
import json
import os
import re
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from marks import compare
from rig import App, Document, output, private_bytes, running, scratch, started

from hunting.apps import Subject

LEAK_LINE = re.compile(rb"^LEAK\b", re.MULTILINE)
START_SECONDS = 180


@contextlib.contextmanager
def fresh(subject: Subject) -> Iterator[App]:
    """Some servers listen before they can answer, which must not count as hunting time."""
    with scratch() as home, started(subject.start, home) as app:
        deadline = time.monotonic() + START_SECONDS
        while not answers(app, subject.path):
            if time.monotonic() > deadline:
                raise SystemExit(f"{subject.name} does not answer at {subject.path}")
            time.sleep(0.5)
        yield app


def answers(app: App, path: str) -> bool:
    connection = http.client.HTTPConnection(app.url.split("//")[1], timeout=START_SECONDS)
    with contextlib.closing(connection), contextlib.suppress(OSError, http.client.HTTPException):
        connection.request("GET", path)
        return connection.getresponse().status not in (404, 503)
    return False


def dump_bytes(subject: Subject) -> int:
    with fresh(subject) as app, scratch() as folder:
        output("jcmd", app.pid, "GC.heap_dump", folder / "heap.hprof")
        return (folder / "heap.hprof").stat().st_size


def hunt(binary: Path, subject: Subject, flags: list[str], out: Path) -> Document:
    """The hunt's figures. What it prints and stores stays in `out`."""
    out.mkdir(parents=True)
    login = ["--user", subject.user] if subject.user else []
    with fresh(subject) as app:
        command = [str(binary), "hunt", app.url + subject.path, "--out", str(out)]
        figures = observe([*command, *login, *subject.flags, *flags], subject.password, out)
    result = next(out.glob("runs/*/result.json"), None)
    document = json.loads(result.read_text()) if result else {"findings": []}
    actions = (document.get("coverage") or {}).get("actions")
    return {
        **figures,
        **asdict(compare(document, subject.leaks)),
        "expected": sorted(subject.leaks),
        "dumps": dumps(document, out),
        "actions": None if actions is None else Counter(action["status"] for action in actions),
        "out": str(out),
    }


def observe(command: list[str], password: str, out: Path) -> Document:
    environment = {**os.environ, "LEAKHOUND_PASSWORD": password}
    log, start, first_leak, peak = out / "output.txt", time.monotonic(), None, 0
    with log.open("w") as file, running(
        command, cwd=out, env=environment, stdout=file, stderr=subprocess.STDOUT
    ) as process:
        while process.returncode is None:
            peak = max(peak, private_bytes(process.pid))
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.05)
            if first_leak is None and LEAK_LINE.search(log.read_bytes()):
                first_leak = time.monotonic() - start
    return {
        "exit_status": process.returncode,
        "seconds": time.monotonic() - start,
        "first_leak_seconds": first_leak,
        "peak_bytes": peak,
    }


def dumps(document: Document, out: Path) -> int:
    """A release without `cost` stores one checkpoint for each dump that it measures by."""
    if document.get("cost"):
        return int(document["cost"]["dumps"])
    files = out.glob("runs/*/events.jsonl")
    events = (json.loads(line) for file in files for line in file.read_text().splitlines())
    return sum(event.get("event") == "checkpoint" for event in events)
