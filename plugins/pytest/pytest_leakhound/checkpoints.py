"""One `leakhound soak`, which says after each round whether it wants another."""

from __future__ import annotations

import json
import shutil
import subprocess
import sysconfig
import time
import urllib.request
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

PROTOCOL = 1

# The checkpoint is on loopback, which a proxy from the environment could not reach.
_opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass
class Result:
    """leakhound's exit status, and what it has printed."""

    status: int
    findings: str
    log: str


def soak(arguments: Sequence[str], folder: Path, run_round: Callable[[], bool]) -> Result:
    """Calls `run_round`, which says whether it has passed, for as long as leakhound asks."""
    address, findings, log = (folder / name for name in ("address", "findings", "log"))
    program = shutil.which("leakhound", path=sysconfig.get_path("scripts")) or "leakhound"
    command = [program, "soak", "--checkpoint-file", str(address), *arguments]
    with findings.open("wb") as stdout, log.open("wb") as stderr:
        process = subprocess.Popen(command, stdout=stdout, stderr=stderr)
    try:
        while not address.exists() and process.poll() is None:
            time.sleep(0.05)
        status = "ready"
        while address.exists() and _goes_on(address.read_text(), status):
            status = "passed" if run_round() else "failed"
        process.wait()
    finally:
        process.terminate()
        process.wait()
    return Result(process.returncode, findings.read_text("utf-8"), log.read_text("utf-8"))


def _goes_on(url: str, status: str) -> bool:
    body = json.dumps({"protocol": PROTOCOL, "status": status}).encode()
    request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
    try:
        with _opener.open(request) as answer:
            return bool(json.load(answer)["action"] == "continue")
    except OSError:
        # It has ended, and its exit status says why.
        return False
