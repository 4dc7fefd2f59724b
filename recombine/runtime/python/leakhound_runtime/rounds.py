"""Counts the rounds, alone or as leakhound says, and keeps to the policy for failed ones."""

from __future__ import annotations

import random
import time

from . import checkpoint
from .plan import Plan
from .values import Values

MAX_ERROR_LENGTH = 2000
FAILURES_IN_A_ROW = {"stop": 1, "retry": 2, "continue": 10}


class Rounds:
    """The rounds of one user."""

    def __init__(self, plan: Plan, values: Values) -> None:
        self.number = 0
        self.given: dict[str, str] = {}
        self.typed: list[str] = []
        self._plan, self._values = plan, values
        self._start = time.monotonic()
        self._error: str | None = None
        self._errors: list[str] = []
        self._in_a_row = 0
        self._is_over = False

    def fail(self, error: str) -> None:
        """Fails the round that is running, or the last one."""
        self._error = error
        self._errors.append(f"round {self.number}: {error}")

    def next(self) -> bool:
        """Ends the round that is running, and begins another if there is one."""
        if not self._is_over:
            url = self._plan.checkpoint
            self._is_over = not (self._ask(url) if url else self._goes_on())
            self._error = None
            self.number += not self._is_over
        return not self._is_over

    def think(self) -> None:
        """Pauses as a user would."""
        if not self._plan.checkpoint:
            time.sleep(random.uniform(*self._plan.think_seconds))

    def conclude(self) -> None:
        """Raises if the test has failed."""
        is_forgiven = self._plan.on_failure == "retry" and self._in_a_row < 2 and not self._error
        if self._errors and not is_forgiven and not self._plan.checkpoint:
            count = f"{len(self._errors)} of {self.number} rounds failed"
            raise AssertionError(f"{count}, the last in {self._errors[-1]}")

    def _ask(self, url: str) -> bool:
        status = "ready" if self.number == 0 else "failed" if self._error else "passed"
        given = checkpoint.post(
            url,
            round=self.number,
            status=status,
            error=self._error and self._error[:MAX_ERROR_LENGTH],
            values=self._values.current,
            typed=self.typed,
        )
        self.given = given or {}
        self.typed.clear()
        return given is not None

    def _goes_on(self) -> bool:
        plan = self._plan
        if self.number > 0:
            who = f"User {plan.user + 1}, round" if plan.users > 1 else "Round"
            outcome = f"failed: {self._error}" if self._error else "passed."
            print(f"{who} {self.number} {outcome}", flush=True)
            self._in_a_row = self._in_a_row + 1 if self._error else 0
        if self._in_a_row >= FAILURES_IN_A_ROW[plan.on_failure]:
            return False
        is_due = self.number == 0 or (plan.on_failure == "retry" and self._in_a_row > 0)
        if plan.seconds is not None:
            return is_due or time.monotonic() - self._start < plan.seconds
        return is_due or self.number < (plan.rounds or 0)
