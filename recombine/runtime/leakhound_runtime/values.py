"""The values that a round types in place of the scripts' constants."""

from __future__ import annotations

import json
import os
import random
import re
import string
from pathlib import Path

# Enough for 100,000 different numbers, and for 11 million different words.
VARIED_CHARACTERS = 5
ALPHABETS = (string.ascii_lowercase, string.ascii_uppercase, string.digits)
# Mail to these reaches nobody (RFC 2606).
RESERVED_DOMAIN = re.compile(r"(^|\.)(example(\.(com|net|org))?|test|invalid|localhost)$")
EMAIL = re.compile(r"([^@\s]+)@([\w.-]+)")


class Values:
    """The named constants, and what stands for them in the current round."""

    def __init__(self, originals: dict[str, str], pool: Path | None = None) -> None:
        self.originals = originals
        self.current = dict(originals)
        self._pool: dict[str, list[str | None]] = {}
        if pool:
            self._pool = json.loads(pool.read_text(encoding="utf-8"))["values"]
        # A second run against the same app must type new values too, unless it is told not to.
        self._first_serial = random.Random(os.environ.get("LEAKHOUND_SEED")).getrandbits(40)

    @property
    def generated(self) -> dict[str, str]:
        """The originals of the values that the pool has no column for."""
        return {name: text for name, text in self.originals.items() if name not in self._pool}

    def start_round(self, number: int, given: dict[str, str]) -> None:
        """Takes the values that are given, and chooses the others."""
        for name, original in self.originals.items():
            column = self._pool.get(name)
            if name in given:
                self.current[name] = given[name]
            elif column:
                cell = column[(number - 1) % len(column)]
                self.current[name] = original if cell is None else cell
            else:
                self.current[name] = shaped_like(original, self._first_serial + number)

    def vary(self, text: str, *names: str) -> str:
        """Puts this round's values where `text` has the named constants."""
        replacements = {self.originals[name]: self.current[name] for name in names}
        longest_first = sorted(replacements, key=len, reverse=True)
        constants = "|".join(re.escape(constant) for constant in longest_first)
        return re.sub(rf"(?<!\w)(?:{constants})(?!\w)", lambda found: replacements[found[0]], text)


def shaped_like(original: str, serial: int) -> str:
    """A text that passes the checks that `original` passes, and differs for each serial."""
    address = EMAIL.fullmatch(original)
    if address:
        mailbox, domain = address.groups()
        if RESERVED_DOMAIN.search(domain):
            return f"{shaped_like(mailbox, serial)}@{domain}"
        # A new mailbox at a real domain might be a stranger's.
        return f"{mailbox}+{shaped_like('', serial)}@{domain}"
    body = original.rstrip()
    characters = list(body)
    places = [at for at, character in enumerate(characters) if _alphabet_of(character)][1:]
    while len(places) < VARIED_CHARACTERS:
        places.append(len(characters))
        characters.append("0" if body.isdigit() else "A" if body.isupper() else "a")
    for at in reversed(places[-VARIED_CHARACTERS:]):
        alphabet = _alphabet_of(characters[at])
        serial, digit = divmod(serial, len(alphabet))
        characters[at] = alphabet[digit]
    return "".join(characters) + original[len(body) :]


def _alphabet_of(character: str) -> str:
    return next((alphabet for alphabet in ALPHABETS if character in alphabet), "")
