#!/usr/bin/env python3
"""Hunts the shop and the zoo, and compares the findings with the marks in their sources."""

from __future__ import annotations

import argparse
import re
from pathlib import Path

from rig import FIXTURES, SHOP, ZOO, Document, java, leakhound, leaks, scratch

MARK = re.compile(r"\s*// leak (\S+)$")


def marks(folder: Path) -> dict[str, tuple[str, int]]:
    """The file and the next line of each mark, by the name in it."""
    found = {}
    for file in folder.rglob("*.java"):
        for number, line in enumerate(file.read_text().splitlines(), 1):
            mark = MARK.match(line)
            if mark and file.name != "Accidents.java":
                found[mark[1]] = (file.name, number + 1)
    return found


def hunt(app: list[str], scripts: Path) -> Document:
    with java(app) as server, scratch() as out:
        return leakhound(["hunt", server.url, scripts], out)


def planted() -> None:
    for name, app in (("shop", SHOP), ("zoo", ZOO)):
        document = hunt(app, FIXTURES / name / "scripts")
        expected = marks(FIXTURES / name / "src")
        named, lines, false = set(), set(), []
        for leak in leaks(document):
            key = next((key for key in expected if leak["headline"].endswith(key)), None)
            if key is None:
                false.append(leak["headline"])
                continue
            named.add(key)
            frames = ((frame["file"], frame["line"]) for frame in leak["allocated_at"])
            if next((at for at in frames if at[0] == expected[key][0]), None) == expected[key]:
                lines.add(key)
        print(
            f"{name}: {len(named)} of {len(expected)} holders, {len(lines)} lines,",
            f"wrong or missed {sorted(set(expected) - lines)}, false leaks {false},",
            f"{document['seconds']:.0f} s",
        )


def without_leaks(app: list[str], scripts: Path) -> None:
    document = hunt(app, scripts)
    false = [leak["headline"] for leak in leaks(document)]
    print(f"exit status {document['exit_code']}, false leaks {false}, {document['seconds']:.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["planted", "harmless", "shop-off"])
    parser.add_argument("--runs", type=int, default=1)
    arguments = parser.parse_args()
    for _ in range(arguments.runs):
        if arguments.kind == "planted":
            planted()
        elif arguments.kind == "harmless":
            without_leaks(ZOO, FIXTURES / "zoo/scripts/harmless.py")
        else:
            without_leaks([*SHOP, "--shop.leaks=false"], FIXTURES / "shop/scripts")


if __name__ == "__main__":
    main()
