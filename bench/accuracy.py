#!/usr/bin/env python3
"""Hunts the shop and the zoo, and compares the findings with the marks in their sources."""

from __future__ import annotations

import argparse
from pathlib import Path

from marks import compare, marks
from rig import FIXTURES, SHOP, ZOO, Document, java, leakhound, leaks, scratch


def hunt(app: list[str], scripts: Path) -> Document:
    with java(app) as server, scratch() as out:
        return leakhound(["hunt", server.url, scripts], out)


def planted() -> None:
    for name, app in (("shop", SHOP), ("zoo", ZOO)):
        document = hunt(app, FIXTURES / name / "scripts")
        expected = marks((FIXTURES / name / "src").rglob("*.java"))
        found = compare(document, expected)
        print(
            f"{name}: {len(found.named)} of {len(expected)} holders, {len(found.with_line)} lines,",
            f"wrong or missed {sorted(set(expected) - set(found.with_line))},",
            f"false leaks {found.others},",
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
