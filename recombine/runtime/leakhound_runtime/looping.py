"""Runs the rounds, alone or as leakhound says."""

from __future__ import annotations

import itertools
import os
import sys
import time
from collections.abc import Sequence

from . import checkpoint, drivers, legacy
from .running import Script, ScriptError
from .values import Values

MAX_ERROR_LENGTH = 2000


def loop(
    scripts: Sequence[Script],
    values: Values,
    rounds: int | None = None,
    seconds: float | None = None,
) -> None:
    """Runs each script once in each round, and raises at the first failure."""
    # The scripts' folders are the user's, and get no new files.
    sys.dont_write_bytecode = True
    legacy.install()
    drivers.install()
    url = os.environ.get("LEAKHOUND_CHECKPOINT")
    if url:
        _loop_for_leakhound(url, scripts, values)
    else:
        _loop_alone(scripts, values, rounds, seconds)


def _loop_for_leakhound(url: str, scripts: Sequence[Script], values: Values) -> None:
    given = checkpoint.post(url, round=0, status="ready", values=values.originals)
    for number in itertools.count(1):
        if given is None:
            return
        values.start_round(number, given)
        try:
            _run_round(scripts, values)
            outcome = {"status": "passed"}
        except ScriptError as error:
            outcome = {"status": "failed", "error": str(error)[:MAX_ERROR_LENGTH]}
        given = checkpoint.post(url, round=number, values=values.current, **outcome)


def _loop_alone(
    scripts: Sequence[Script], values: Values, rounds: int | None, seconds: float | None
) -> None:
    start = time.monotonic()
    kept: dict[str, str] = {}
    for number in itertools.count(1):
        values.start_round(number, kept)
        try:
            _run_round(scripts, values)
        except ScriptError as error:
            if number > 1 or not values.generated:
                raise AssertionError(f"round {number}: {error}") from None
            # The app may know only the script's own values, such as the name of a product.
            kept = values.generated
            print(f"Trying the scripts' own values, since generated ones fail: {error}")
            values.start_round(number, kept)
            _run_round(scripts, values)
        print(f"Round {number} passed.", flush=True)
        if number == rounds or (seconds is not None and time.monotonic() - start >= seconds):
            return


def _run_round(scripts: Sequence[Script], values: Values) -> None:
    for script in scripts:
        try:
            script.run(values)
        finally:
            drivers.quit_all()
