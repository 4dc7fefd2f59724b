#!/usr/bin/env python3
"""Times the first confirmed leak over the shop's scripts, with and without ranking and amplifying.

Usage: first_leak.py [FLAG ...], such as `--rounds 1000` for the same evidence in all three.
"""

from __future__ import annotations

import random
import signal
import subprocess
import sys
import time

from rig import FIXTURES, LEAKHOUND, PYTHON, SHOP, java, running, scratch

MODES = {
    "shuffled, browser only": ["--no-rank", "--no-amplify"],
    "ranked, browser only": ["--no-amplify"],
    "ranked and amplified": [],
}


def first_leak(flags: list[str]) -> tuple[float, str]:
    scripts = sorted(str(path) for path in (FIXTURES / "shop/scripts").glob("*.py"))
    random.Random(1).shuffle(scripts)
    with java(SHOP, heap="512m") as app, scratch() as out:
        command = [LEAKHOUND, "hunt", app.url, *scripts, "--python", PYTHON, "--out", str(out)]
        command += ["--budget", "2h", *flags, *sys.argv[1:]]
        start = time.monotonic()
        with running(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as hunt:
            line = next(line for line in hunt.stdout or [] if line.startswith("LEAK"))
            seconds = time.monotonic() - start
            hunt.send_signal(signal.SIGINT)
            hunt.communicate()
    return seconds, line.strip()


def main() -> None:
    times = []
    for mode, flags in MODES.items():
        seconds, line = first_leak(flags)
        times.append(seconds)
        print(
            f"{mode}: {seconds:.0f} s, {times[0] / seconds:.1f} times sooner\n  {line}", flush=True
        )


if __name__ == "__main__":
    main()
