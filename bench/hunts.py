#!/usr/bin/env python3
"""Hunts fresh apps from their address alone, with this build and an older one, and compares them.

Times are medians over the runs. A file for --app describes another app:

  {"start": ["/opt/wiki/start", "PORT"], "path": "/", "user": "ann", "password": "secret",
   "flags": ["--avoid", "Export"], "leaks": {"Pages.drafts": "Pages.java:40"}}

Only `start` is needed. It runs in an empty folder, and must become the JVM, as `exec` does.
"""

from __future__ import annotations

import argparse
import json
import time
from pathlib import Path

from hunting import apps, measure
from hunting.table import BINARIES, summary, table
from rig import LEAKHOUND, ROOT, Document, scratch


def parse(rows: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("old", type=Path, nargs="?", help="a build of the last release")
    add("--new", default=LEAKHOUND, type=Path, help="the build to measure (default: this one)")
    add("--binaries", nargs="+", choices=BINARIES, default=BINARIES)
    add("--rows", nargs="+", choices=rows, help="default: all, or none with --app")
    add("--app", nargs="+", type=Path, default=[], metavar="FILE", help="hunt these apps")
    add("--runs", type=int, default=1)
    add("--budget", help="for each hunt (default: leakhound's own)")
    add(
        "--results",
        type=Path,
        default=ROOT / "target/hunts/results.jsonl",
        help="each hunt is appended to this file, and its run folder is kept beside it",
    )
    add("--table", action="store_true", help="only print the table of all that --results holds")
    arguments = parser.parse_args()
    for binary in [] if arguments.table else arguments.binaries:
        path = getattr(arguments, binary)
        if path is None or not path.is_file():
            parser.error(f"the {binary} binary is missing: give it, or leave it out of --binaries")
    if arguments.table and not arguments.results.is_file():
        parser.error(f"{arguments.results} is no file")
    return arguments


def hunt_all(subjects: list[apps.Subject], arguments: argparse.Namespace) -> list[Document]:
    results, records = arguments.results.resolve(), []
    flags = ["--budget", arguments.budget] if arguments.budget else []
    began = time.strftime("%Y%m%d-%H%M%S")
    for run in range(arguments.runs):
        for subject in subjects:
            size = measure.dump_bytes(subject) if subject.name == "large-heap" else None
            # Taking turns at going first evens out a machine that gets slower or faster.
            for binary in arguments.binaries[:: -1 if run % 2 else 1]:
                out = results.parent / f"{began}-{subject.name}-{binary}-{run + 1}"
                figures = measure.hunt(getattr(arguments, binary).resolve(), subject, flags, out)
                record = {"row": subject.name, "binary": binary, "dump_bytes": size, **figures}
                with results.open("a") as file:
                    print(json.dumps({**record, "budget": arguments.budget}), file=file)
                print(summary(record), flush=True)
                records.append(record)
    return records


def main() -> None:
    with scratch() as classes:
        own = apps.own(classes)
        arguments = parse(list(own))
        if arguments.table:
            records = [json.loads(line) for line in arguments.results.read_text().splitlines()]
        else:
            rows = arguments.rows or ([] if arguments.app else own)
            subjects = [*(own[row] for row in rows), *map(apps.described, arguments.app)]
            apps.compile_library(classes)
            records = hunt_all(subjects, arguments)
    print(table(records))


if __name__ == "__main__":
    main()
