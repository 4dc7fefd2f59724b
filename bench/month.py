#!/usr/bin/env python3
"""Plays an app's history through the CI gate, one hunt for each commit.

Usage: month.py REPOSITORY FILE [FOLDER_FOR_THE_RUNS]

The file describes the app as for `hunts.py --app`. Its `start` runs in a checkout of each commit,
and builds the app first. Each commit's message says what the gate must answer, and what the team
does next:

    Expect: exit=1 new=1
    Accept: --reason "until the next release"

`exit` may list several statuses, as `exit=2,3`. The lists of the result's `baseline` that are not
named must be empty, and `*` allows any length. The first commit is hunted twice: with no baseline,
and again as a night on which nothing has changed.
"""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from hunting import apps, measure
from rig import LEAKHOUND, Document, output, scratch

COUNTED = ("new", "worse", "expired", "fixed", "lost")


@dataclass
class Team:
    subject: apps.Subject
    checkout: Path
    folder: Path

    def hunt(self) -> Document:
        start = ["env", "--chdir", str(self.checkout), *self.subject.start]
        has_baseline = (self.folder / "leakhound-baseline.toml").exists()
        flags = ["--baseline", "leakhound-baseline.toml"] if has_baseline else []
        flags += ["--user", self.subject.user] if self.subject.user else []
        with measure.fresh(replace(self.subject, start=start)) as app:
            url = app.url + self.subject.path
            return self.run("hunt", url, *flags, *self.subject.flags)

    def run(self, *arguments: str) -> Document:
        environment = {**os.environ, "LEAKHOUND_PASSWORD": self.subject.password}
        command = [LEAKHOUND, *arguments, "--json"]
        ended = subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, check=False
        )
        return {**json.loads(ended.stdout), "exit_code": ended.returncode}

    def trailer(self, key: str) -> str:
        pattern = f"--format=%(trailers:key={key},valueonly)"
        return output("git", "-C", self.checkout, "log", "-1", pattern).strip()

    def accept(self) -> None:
        flags = shlex.split(self.trailer("Accept"))
        if flags and (error := self.run("accept", "leakhound-out", *flags).get("error")):
            raise SystemExit(error)


def is_right(title: str, result: Document, expectation: str) -> bool:
    lists = result.get("baseline") or {}
    answer = {"exit": result["exit_code"], **{key: len(lists.get(key, [])) for key in COUNTED}}
    expected = dict(word.split("=") for word in expectation.split())
    allowed = {key: expected.get(key, "0").split(",") for key in answer}
    right = all(str(answer[key]) in own or own == ["*"] for key, own in allowed.items())
    told = " ".join(f"{key}={count}" for key, count in answer.items() if count or key == "exit")
    verdict = "right" if right else f"WRONG, not {expectation}"
    print(f"{title}: {told} in {result.get('seconds') or 0:.0f} s; {verdict}", flush=True)
    return right


def play(team: Team) -> None:
    git = ["git", "-C", team.checkout]
    first, *changes = output(*git, "log", "--reverse", "--format=%H %s").splitlines()
    output(*git, "checkout", "--quiet", first.split()[0])
    hunted = team.hunt()
    is_right("The first hunt", hunted, team.trailer("Expect"))
    team.accept()
    night = team.hunt()
    is_right("Nothing has changed", night, "exit=0")
    print(f"That night took {night['seconds'] / hunted['seconds']:.2f} of the first hunt's time.")
    right = 0
    for commit, title in (line.split(" ", 1) for line in changes):
        output(*git, "checkout", "--quiet", commit)
        right += is_right(title, team.hunt(), team.trailer("Expect"))
        team.accept()
    print(f"The gate was right on {right} of {len(changes)} changes.")


if __name__ == "__main__":
    with scratch() as home:
        output("git", "clone", "--quiet", sys.argv[1], home / "app")
        results = Path(sys.argv[3]) if len(sys.argv) > 3 else home
        results.mkdir(exist_ok=True)
        play(Team(apps.described(Path(sys.argv[2])), home / "app", results))
