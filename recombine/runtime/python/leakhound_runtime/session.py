"""The one session that the scripts share, and who is signed in to it."""

from __future__ import annotations

import contextlib
import time
from typing import Any, Protocol

from .plan import Retargeting

SHOWS_A_PASSWORD_FIELD = (
    "[...document.querySelectorAll('input[type=password]')].some(field => field.offsetParent)"
)
SECONDS_TO_SIGN_IN = 5


class Tab(Protocol):
    """What Selenium and Playwright both offer."""

    def open(self, address: str) -> None: ...

    def evaluate(self, expression: str) -> Any: ...

    def cookies(self) -> list[Any]: ...

    def delete_cookies(self) -> None: ...


class Session:
    """The drivers tell it their tab, and the addresses that they open."""

    def __init__(self) -> None:
        self.tab: Tab | None = None
        self.last_address: str | None = None
        self.retarget = Retargeting(None)
        self.must_forget = False
        self.user: str | None = None
        self._landing = ""
        self._secrets: set[tuple[str, str]] = set()

    def take(self, tab: Tab) -> None:
        """Begins a script's use of the browser."""
        self.tab = tab
        if self.must_forget and self.last_address:
            self._forget(tab, self.last_address, "about:blank")
        self.must_forget = False

    def opening(self, address: str) -> str:
        """The address to open in the place of this one."""
        address = self.retarget(address)
        if address.startswith("http"):
            self.last_address = address
        return address

    def needs_login(self, user: str | None) -> bool:
        """If not, the tab is then where the login led to."""
        if not self.tab or not self.user:
            return True
        back = self.tab.evaluate("location.href")
        if user == self.user:
            self.tab.open(self._landing)
            is_kept = self._secrets <= _secrets_of(self.tab)
            if is_kept and not self.tab.evaluate(SHOWS_A_PASSWORD_FIELD):
                return False
        self._forget(self.tab, self._landing, back)
        return True

    def note_login(self, user: str | None) -> None:
        """Waits for the form to go, and notes where it led."""
        deadline = time.monotonic() + SECONDS_TO_SIGN_IN
        while self.tab and user and time.monotonic() < deadline:
            # The page may be on its way.
            with contextlib.suppress(Exception):
                if not self.tab.evaluate(SHOWS_A_PASSWORD_FIELD):
                    self._landing = self.tab.evaluate("location.href")
                    self.user, self._secrets = user, _secrets_of(self.tab)
                    return
            time.sleep(0.05)

    def _forget(self, tab: Tab, address: str, back: str) -> None:
        # WebDriver reaches only the cookies of the page that is open.
        tab.open(address)
        tab.evaluate("void [localStorage.clear(), sessionStorage.clear()]")
        tab.delete_cookies()
        tab.open(back if back.startswith("http") else "about:blank")
        self.user = None


def _secrets_of(tab: Tab) -> set[tuple[str, str]]:
    return {(own["name"], own["value"]) for own in tab.cookies() if own.get("httpOnly")}
