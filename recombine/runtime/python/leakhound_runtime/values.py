"""The values that a round types in place of the scripts' constants."""

from __future__ import annotations

import random
import re
import urllib.parse
from collections.abc import Sequence
from typing import Any, Callable, TypeVar

T = TypeVar("T")

ORIGIN = re.compile(r"(\w+://[^/?#]*)?")


class Values:
    """The named constants, and what stands for them now."""

    def __init__(self, entries: Sequence[dict[str, Any]], seed: str) -> None:
        self._entries = entries
        self.originals: dict[str, str] = {entry["name"]: entry["original"] for entry in entries}
        self.current = dict(self.originals)
        chance = random.Random(seed)
        self._first_serials = [chance.getrandbits(48) for _ in entries]

    @property
    def generated(self) -> dict[str, str]:
        """The originals of the values that the pool has no column for."""
        return {entry["name"]: entry["original"] for entry in self._entries if entry["shape"]}

    def choose(self, turn: int, given: dict[str, str]) -> None:
        """Takes the values that are given, and for the others those of this turn."""
        for entry, first_serial in zip(self._entries, self._first_serials):
            if entry["pool"]:
                cell = entry["pool"][turn % len(entry["pool"])]
                value = entry["original"] if cell is None else cell
            else:
                value = fill(entry["shape"], first_serial + turn)
            self.current[entry["name"]] = given.get(entry["name"], value)

    def vary(self, text: T, *names: str) -> T | str:
        """Puts the current values where `text` has the named constants."""
        return self._replace(text, names, str) if isinstance(text, str) else text

    def vary_address(self, address: T, *names: str) -> T | str:
        """The same after an address's origin, and encoded."""
        if not isinstance(address, str):
            return address
        _, origin, rest = ORIGIN.split(address, 1)
        return (origin or "") + self._replace(rest, names, lambda own: urllib.parse.quote(own, ""))

    def _replace(self, text: str, names: Sequence[str], spell: Callable[[str], str]) -> str:
        # A text may have been through here already.
        sources = (self.current, self.originals)
        values = {own[name]: self.current[name] for own in sources for name in names if own[name]}
        constants = "|".join(map(re.escape, sorted(values, key=len, reverse=True)))
        return re.sub(rf"(?<!\w)(?:{constants})(?!\w)", lambda own: spell(values[own[0]]), text)


def fill(shape: Sequence[Sequence[str]], serial: int) -> str:
    """One text of each part, as the digits of the serial say."""
    text = ""
    for part in reversed(shape):
        serial, digit = divmod(serial, len(part))
        text = part[digit] + text
    return text
