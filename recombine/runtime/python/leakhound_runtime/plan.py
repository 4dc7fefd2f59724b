"""leakhound_plan.json, and what the environment adds to it."""

from __future__ import annotations

import json
import os
import random
import urllib.parse
from pathlib import Path
from typing import Any


class Script:
    """A user's script, with the copies that run in the place of its files."""

    def __init__(self, entry: dict[str, Any], folder: Path) -> None:
        self.name: str = entry["name"]
        self.style: str = entry["style"]
        self.weight: int = entry["weight"]
        self.login: str | None = entry["login"]
        self.signs_out: bool = entry["signs_out"]
        self.lines: list[int] | None = entry["lines"]
        self.uses_playwright: bool = entry["uses_playwright"]
        self.paths = [str((folder / path).resolve()) for path in entry["paths"]]
        self.copies: dict[Path, Path] = {}
        for file in entry["files"]:
            original, copy = folder / file["original"], folder / file["copy"]
            self.copies[(original if original.exists() else copy).resolve()] = copy
        self.file = next(iter(self.copies))
        self.has_passed = False
        self.has_shared_a_session = False
        self.needs_new_session = False


class Plan:
    """What to loop, and how."""

    def __init__(self, folder: Path) -> None:
        plan = json.loads((folder / "leakhound_plan.json").read_text(encoding="utf-8-sig"))
        self.scripts = [Script(entry, folder) for entry in plan["scripts"]]
        self.values: list[dict[str, Any]] = plan["values"]
        self.rounds: int | None = plan["rounds"]
        self.seconds: float | None = plan["seconds"]
        self.think_seconds: list[float] = plan["think_seconds"]
        self.on_failure: str = plan["on_failure"]
        self.users: int = plan["users"]
        self.base_url: str | None = plan["base_url"]
        self.webdriver: str | None = plan["webdriver"]
        # A second run against the same app must type new values too, unless it is told not to.
        self.seed: str = os.environ.get("LEAKHOUND_SEED") or plan["seed"] or str(random.random())
        self.user = int(os.environ.get("LEAKHOUND_USER", "0"))
        self.checkpoint = os.environ.get("LEAKHOUND_CHECKPOINT")


class Retargeting:
    """Takes the first origin that a script opens for the app's."""

    def __init__(self, base_url: str | None) -> None:
        self._base = urllib.parse.urlsplit(base_url) if base_url else None
        self._own: tuple[str, str] | None = None

    def __call__(self, address: str) -> str:
        """The address at the app."""
        parts = urllib.parse.urlsplit(address)
        if not self._base or parts.scheme not in ("http", "https"):
            return address
        self._own = self._own or parts[:2]
        is_own = parts[:2] == self._own
        return urllib.parse.urlunsplit((*self._base[:2], *parts[2:])) if is_own else address

    def undo(self, address: str) -> str:
        """An address at the app as the script knows it, which may compare the two."""
        parts = urllib.parse.urlsplit(address)
        if not self._base or not self._own or parts[:2] != self._base[:2]:
            return address
        return urllib.parse.urlunsplit((*self._own, *parts[2:]))
