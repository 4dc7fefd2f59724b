# Made by leakhound recombine, format 1.
"""Loops the scripts that leakhound_plan.json lists. Run it with `python` or `pytest`."""

from pathlib import Path

from leakhound_runtime import loop


def test_recombined() -> None:
    loop(Path(__file__).resolve())


if __name__ == "__main__":
    test_recombined()
