"""Recombines other people's scripts, and has each language's own parser read the copies.

recombining.py DIR, where DIR has one project in each folder. No script is run.
"""

from __future__ import annotations

import ast
import collections
import json
import random
import re
import subprocess
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

from rig import LEAKHOUND, PROGRAMS, output, scratch

SCRIPTS_OF_A_PROJECT = 5
DRIVES = rb"(?i)selenium|driver|playwright|page|fantoccini|thirtyfour"
MARKS = {
    ".py": r"def test|webdriver\.\w+\(|sync_playwright\(",
    ".java": r"@Test\b|void main\(",
    ".rs": r"(?m)^#\[tokio::(main|test)",
}


def scripts_of(project: Path) -> list[Path]:
    files = sorted(file for file in project.rglob("*") if file.suffix in MARKS and file.is_file())
    own = [file for file in files if "site-packages" not in file.parts and file.stem != "conftest"]
    found = [file for file in own if re.search(MARKS[file.suffix].encode(), file.read_bytes())]
    found = [file for file in found if re.search(DRIVES, file.read_bytes())]
    return random.Random(1).sample(found, min(len(found), SCRIPTS_OF_A_PROJECT))


def parses(file: Path) -> bool:
    if file.suffix == ".rs":
        command = ["rustfmt", "--edition=2021"]
        run = subprocess.run(command, input=file.read_bytes(), capture_output=True, check=False)
        return run.returncode == 0
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return bool(ast.parse(file.read_bytes()))
    except (SyntaxError, ValueError):
        return False


def unparsed(files: Sequence[Path]) -> set[Path]:
    java = [file for file in files if file.suffix == ".java"]
    printed = output("java", PROGRAMS / "Parse.java", *java).splitlines()
    return {*map(Path, printed), *(file for file in files if file not in java and not parses(file))}


def main(folder: Path) -> None:
    scripts = [script for project in sorted(folder.iterdir()) for script in scripts_of(project)]
    invalid = unparsed(scripts)
    tally: collections.Counter[tuple[str, str]] = collections.Counter()
    copies: dict[Path, list[Path]] = {}
    with scratch() as out:
        for number, script in enumerate(scripts):
            command = [LEAKHOUND, "recombine", str(script), "-o", f"{out}/{number}", "--json"]
            run = subprocess.run(command, capture_output=True, text=True, check=False)
            tally[script.suffix, "panicked"] += "panicked" in run.stderr
            tally[script.suffix, "invalid" if script in invalid else "valid"] += 1
            document = json.loads(run.stdout or "{}")
            if run.returncode == 0:
                copies[script] = list((out / str(number) / "copies").rglob(f"*{script.suffix}"))
                tally[script.suffix, "with a varied value"] += bool(document["values"])
            elif script not in invalid:
                print("refused:", document.get("error"))
        broken = unparsed([copy for own in copies.values() for copy in own])
    for script, own in copies.items():
        tally[script.suffix, "recombined"] += script not in invalid and broken.isdisjoint(own)
    print(len({script.relative_to(folder).parts[0] for script in scripts}), "projects")
    for key, count in sorted(tally.items()):
        print(*key, count, sep=" | ")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
