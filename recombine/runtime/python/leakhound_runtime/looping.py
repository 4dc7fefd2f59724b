"""Runs each script in each round, for each user."""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from .plan import Plan, Retargeting, Script
from .rounds import Rounds
from .running import ScriptError, run
from .session import Session
from .values import Values


def loop(test: Path) -> None:
    """Follows the plan beside `test`, and raises if it fails."""
    # The scripts' folders are the user's, and get no new files.
    sys.dont_write_bytecode = True
    plan = Plan(test.parent)
    if plan.users == 1 or plan.checkpoint or "LEAKHOUND_USER" in os.environ:
        User(plan).loop()
        return
    users = []
    for user in range(plan.users):
        own = {**os.environ, "LEAKHOUND_USER": str(user), "LEAKHOUND_SEED": plan.seed}
        users.append(subprocess.Popen([sys.executable, "-B", str(test)], env=own))
    failed = sum(user.wait() != 0 for user in users)
    if failed:
        raise AssertionError(f"{failed} of {plan.users} users failed")


class User:
    """One browser with its rounds. The copies know it as `leakhound`."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._values = Values(plan.values, plan.seed)
        self._rounds = Rounds(plan, self._values)
        self._session = Session()
        self._script = plan.scripts[0]
        self._is_session_used = False
        self._browsers: list[Any] = []
        self.vary, self.vary_address = self._values.vary, self._values.vary_address
        self.is_signing_in = False

    def signs_in(self) -> bool:
        """Whether the login that follows is needed."""
        self.is_signing_in = self._session.needs_login(self._account())
        return self.is_signing_in

    def signed_in(self) -> None:
        """Ends a login."""
        self._session.note_login(self._account())

    def again(self) -> bool:
        """Whether the looped steps have another round."""
        if self._plan.checkpoint:
            return False
        self._script.has_passed = True
        self._rounds.think()
        goes_on = self._rounds.next()
        self._choose_values(0)
        return goes_on

    def loop(self) -> None:
        """Runs the rounds, and raises if they fail."""
        with contextlib.ExitStack() as stack:
            modules = [".drivers"] if importlib.util.find_spec("selenium") else []
            modules += [".pages"] if any(own.uses_playwright for own in self._plan.scripts) else []
            for module in modules:
                lender = importlib.import_module(module, __package__).Lender
                self._browsers.append(lender(self._plan, self._session, self._rounds.typed))
                stack.callback(self._browsers[-1].close)
            while self._rounds.next():
                try:
                    self._run_round()
                except ScriptError as error:
                    self._rounds.fail(str(error))
                    self._session.must_forget = not self._plan.checkpoint
        self._rounds.conclude()

    def _account(self) -> str | None:
        return None if self._script.needs_new_session else self._script.login

    def _run_round(self) -> None:
        # leakhound decides itself which session a round begins in.
        self._is_session_used &= not self._plan.checkpoint
        for script in self._plan.scripts:
            self._script = script
            for repetition in range(script.weight):
                self._run_with_fallbacks(script, repetition)
                self._rounds.think()

    def _run_with_fallbacks(self, script: Script, repetition: int) -> None:
        self._session.must_forget |= script.needs_new_session
        is_shared = self._is_session_used and not self._session.must_forget
        try:
            self._run_once(script, repetition)
            script.has_shared_a_session |= is_shared
            return
        except ScriptError as error:
            may_keep_values = not (script.has_passed or self._plan.checkpoint or self._rounds.given)
            if is_shared and not script.has_shared_a_session:
                print(f"{script.name} gets a new session each time, since in a used one: {error}")
                script.needs_new_session = True
            elif may_keep_values and self._values.generated:
                # The app may know only the script's own values, such as the name of a product.
                print(f"Trying the scripts' own values, since generated ones fail: {error}")
                self._rounds.given, self._session.must_forget = self._values.generated, True
            else:
                raise
        self._run_with_fallbacks(script, repetition)

    def _run_once(self, script: Script, repetition: int) -> None:
        self._choose_values(repetition)
        self._session.retarget = Retargeting(self._plan.base_url)
        self._is_session_used = True
        try:
            run(script, self)
        finally:
            for browser in self._browsers:
                browser.take_back()
            if script.signs_out:
                self._session.user = None
        script.has_passed = True

    def _choose_values(self, repetition: int) -> None:
        plan = self._plan
        turn = (self._rounds.number - 1) * max(own.weight for own in plan.scripts) + repetition
        self._values.choose(turn * plan.users + plan.user, self._rounds.given)
