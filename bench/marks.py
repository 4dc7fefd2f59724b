"""Compares a hunt's leaks with those that are known to be there."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from rig import Document, leaks

MARK = re.compile(r"\s*// leak (\S+)$")


@dataclass
class Comparison:
    named: list[str]
    with_line: list[str]
    others: list[str]


def marks(files: Iterable[Path]) -> dict[str, str]:
    """The line after each mark as `File.java:12`, by the name in it."""
    found = {}
    for file in files:
        for number, line in enumerate(file.read_text().splitlines(), 1):
            mark = MARK.match(line)
            if mark and file.name != "Accidents.java":
                found[mark[1]] = f"{file.name}:{number + 1}"
    return found


def points_at(frames: list[Document], place: str) -> bool:
    """Whether the innermost frame in the place's file is at its line."""
    file, _, line = place.rpartition(":")
    return next((str(frame["line"]) for frame in frames if frame["file"] == file), None) == line


def compare(document: Document, expected: dict[str, str]) -> Comparison:
    named, with_line, others = set(), set(), []
    for leak in leaks(document):
        key = next((key for key in expected if leak["headline"].endswith(key)), None)
        if key is None:
            others.append(leak["headline"])
            continue
        named.add(key)
        stacks = (leak.get(stack) or [] for stack in ("allocated_at", "stored_at"))
        if any(points_at(frames, expected[key]) for frames in stacks):
            with_line.add(key)
    return Comparison(sorted(named), sorted(with_line), others)
