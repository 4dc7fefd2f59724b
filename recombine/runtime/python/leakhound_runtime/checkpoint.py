"""The test's side of leakhound's checkpoint protocol, version 1."""

from __future__ import annotations

import json
import urllib.request
from typing import Any

PROTOCOL = 1

# The checkpoint is on loopback, which a proxy from the environment could not reach.
_opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def post(url: str, **report: Any) -> dict[str, str] | None:
    """Reports a round and waits. Gives the next round's values, or None to stop."""
    body = json.dumps({"protocol": PROTOCOL, **report}).encode()
    request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
    with _opener.open(request) as response:
        answer = json.load(response)
    return dict(answer.get("values", {})) if answer["action"] == "continue" else None
