"""Gives each Playwright script the same Chromium and the same context, through DevTools.

Each replacement is a generator that yields Playwright's calls and is sent their results, so that it
serves the synchronous API and the other.
"""

from __future__ import annotations

import contextlib
import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.parse
from pathlib import Path
from typing import Any, Generator

from playwright import async_api, sync_api

from .plan import Plan, Retargeting
from .session import Session

PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
SECONDS_TO_START = 60
# By class: the methods that type, and where the text is among their arguments.
TYPING = {
    "Locator": (("fill", "type", "press_sequentially"), 1),
    "Page": (("fill", "type"), 2),
    "Keyboard": (("type", "insert_text"), 1),
}

Calls = Generator[Any, Any, Any]


class PlaywrightTab:
    """A page of the synchronous API, as the session sees it."""

    def __init__(self, page: Any) -> None:
        self.open, self.evaluate = page.goto, page.evaluate
        self.cookies, self.delete_cookies = page.context.cookies, page.context.clear_cookies


class Lender:
    """Each script connects anew, since it starts Playwright itself."""

    def __init__(self, plan: Plan, session: Session, typed: list[str]) -> None:
        self._session, self._typed = session, typed
        self._address = os.environ.get("LEAKHOUND_DEVTOOLS")
        self._resources = contextlib.ExitStack()
        self._settings: dict[str, Any] = {}
        self._pages: list[Any] = []
        self._to_leakhounds_app = Retargeting(None)
        replacements: list[tuple[str, str, Any]] = [
            ("BrowserType", "launch", self._launch),
            ("Browser", "new_context", self._new_context),
            ("Browser", "new_page", self._new_page_of_browser),
            ("Browser", "close", self._close_pages),
            ("BrowserContext", "new_page", self._new_page),
            ("BrowserContext", "close", self._close_pages),
            ("Page", "goto", self._goto),
        ]
        for name, (methods, position) in TYPING.items() if plan.checkpoint else ():
            replacements += [
                (name, own, functools.partial(self._type, position)) for own in methods
            ]
        for api, drive in ((sync_api, _drive), (async_api, _drive_async)):
            for name, method, replacement in replacements:
                class_ = getattr(api, name)
                setattr(class_, method, drive(getattr(class_, method, None), replacement))
            for other in ("firefox", "webkit"):
                setattr(api.Playwright, other, api.Playwright.chromium)

    def take_back(self) -> None:
        """Forgets the pages of a connection that has ended."""
        self._pages.clear()

    def close(self) -> None:
        """Ends the browser."""
        self._resources.close()

    def _launch(self, _: Any, chromium: Any, **_options: Any) -> Calls:
        self._to_leakhounds_app = Retargeting(os.environ.get("LEAKHOUND_APP"))
        if not self._address:
            on_path = next(filter(None, map(shutil.which, PROGRAMS)), None)
            self._address = self._start(on_path or chromium.executable_path)
        browser = yield chromium.connect_over_cdp(self._address)
        # What an earlier script left open would go on sending requests.
        for page in browser.contexts[0].pages:
            if page.url.startswith("http"):
                yield page.close()
        return browser

    def _start(self, program: str) -> str:
        profile = tempfile.mkdtemp(prefix="leakhound-")
        self._resources.callback(shutil.rmtree, profile, ignore_errors=True)
        flags = ["--remote-debugging-port=0", f"--user-data-dir={profile}", "--no-first-run"]
        flags += ["--disable-background-networking", "--disable-component-update"]
        if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ):
            flags.append("--headless")
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            flags.append("--no-sandbox")
        process = subprocess.Popen([program, *flags, "about:blank"], stderr=subprocess.DEVNULL)
        self._resources.callback(process.wait)
        self._resources.callback(process.terminate)
        deadline = time.monotonic() + SECONDS_TO_START
        while process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(OSError, IndexError):
                port = Path(profile, "DevToolsActivePort").read_text().split()[0]
                return f"http://127.0.0.1:{port}"
            time.sleep(0.05)
        raise OSError(f"{program} did not start")

    def _new_context(self, _: Any, browser: Any, **settings: Any) -> Calls:
        context, self._settings = browser.contexts[0], settings
        if self._session.must_forget:
            yield context.clear_cookies()
            self._session.must_forget, self._session.user = False, None
        state = settings.get("storage_state") or {}
        if not isinstance(state, dict):
            state = json.loads(Path(state).read_text(encoding="utf-8"))
        yield context.add_cookies(state.get("cookies", []))
        return context

    def _new_page_of_browser(self, _: Any, browser: Any, **settings: Any) -> Calls:
        context = yield browser.new_context(**settings)
        return (yield context.new_page())

    def _new_page(self, original: Any, context: Any) -> Calls:
        page = yield original(context)
        yield page.set_viewport_size(
            self._settings.get("viewport") or {"width": 1280, "height": 720}
        )
        self._pages.append(page)
        self._session.tab = PlaywrightTab(page)
        return page

    def _close_pages(self, *_: Any, **__: Any) -> Calls:
        while self._pages:
            yield self._pages.pop().close()

    def _goto(self, original: Any, page: Any, url: str, **options: Any) -> Calls:
        address = urllib.parse.urljoin(self._settings.get("base_url") or "", url)
        address = self._session.opening(self._to_leakhounds_app(address))
        return (yield original(page, address, **options))

    def _type(self, position: int, original: Any, *args: Any, **options: Any) -> Calls:
        texts = (*args[position:], options.get("value"), options.get("text"))
        self._typed.extend(filter(None, texts))
        return (yield original(*args, **options))


def _drive(original: Any, replacement: Any) -> Any:
    def method(*args: Any, **kwargs: Any) -> Any:
        calls, result = replacement(original, *args, **kwargs), None
        try:
            while True:
                result = calls.send(result)
        except StopIteration as end:
            return end.value

    return method


def _drive_async(original: Any, replacement: Any) -> Any:
    async def method(*args: Any, **kwargs: Any) -> Any:
        calls, result = replacement(original, *args, **kwargs), None
        try:
            while True:
                result = await calls.send(result)
        except StopIteration as end:
            return end.value

    return method
