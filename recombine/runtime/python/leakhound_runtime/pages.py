"""Gives each Playwright script the same Chromium and the same context, through DevTools.

The patched classes are those under both of Playwright's APIs, the synchronous and the other.
"""

from __future__ import annotations

import asyncio
import contextlib
import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import urllib.parse
from pathlib import Path
from typing import Any

from playwright._impl._browser import Browser
from playwright._impl._browser_context import BrowserContext
from playwright._impl._browser_type import BrowserType
from playwright._impl._frame import Frame
from playwright._impl._page import Page
from playwright.sync_api._generated import mapping  # type: ignore[attr-defined]

from .plan import Plan, Retargeting
from .session import Session

PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
SECONDS_TO_START = 60


class PlaywrightTab:
    """A page of the synchronous API, as the session sees it."""

    def __init__(self, page: Page) -> None:
        self._page = page

    def open(self, address: str) -> None:
        """Loads a page."""
        mapping.from_impl(self._page).goto(address)

    def evaluate(self, expression: str) -> Any:
        """The expression's value in the page."""
        return mapping.from_impl(self._page).evaluate(expression)

    def cookies(self) -> list[Any]:
        """Those of every site."""
        return list(mapping.from_impl(self._page).context.cookies())

    def delete_cookies(self) -> None:
        """Those of every site."""
        mapping.from_impl(self._page).context.clear_cookies()


class Lender:
    """Each script connects anew, since it starts Playwright itself."""

    def __init__(self, _plan: Plan, session: Session, typed: list[str]) -> None:
        self._session, self._typed = session, typed
        self._address = os.environ.get("LEAKHOUND_DEVTOOLS")
        self._resources = contextlib.ExitStack()
        self._settings: dict[str, Any] = {}
        self._pages: list[Page] = []
        self._to_leakhounds_app = Retargeting(None)
        replacements = [
            (BrowserType, "launch", self._launch),
            (Browser, "new_context", self._new_context),
            (Browser, "new_page", self._new_page_of_browser),
            (Browser, "close", self._close_pages),
            (BrowserContext, "new_page", self._new_page),
            (BrowserContext, "close", self._close_pages),
            (Frame, "goto", self._goto),
            (Frame, "fill", self._type),
            (Frame, "type", self._type),
        ]
        for class_, name, replacement in replacements:
            setattr(class_, name, _with_original(getattr(class_, name), replacement))

    def take_back(self) -> None:
        """Forgets the pages of a connection that has ended."""
        self._pages.clear()

    def close(self) -> None:
        """Ends the browser."""
        self._resources.close()

    async def _launch(self, _: Any, kind: BrowserType, *_args: Any, **options: Any) -> Browser:
        chromium = kind._playwright.chromium
        self._to_leakhounds_app = Retargeting(os.environ.get("LEAKHOUND_APP"))
        if not self._address:
            programs = [options.get("executablePath") if kind is chromium else None, *PROGRAMS]
            found = next(filter(None, map(shutil.which, filter(None, programs))), None)
            self._address = await self._start(found or chromium.executable_path)
        browser = await chromium.connect_over_cdp(self._address)
        # What an earlier script left open would go on sending requests.
        for page in browser.contexts[0].pages:
            if page.url.startswith("http"):
                await page.close()
        return browser

    async def _start(self, program: str) -> str:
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
        for _ in range(SECONDS_TO_START * 20):
            with contextlib.suppress(OSError, IndexError):
                port = Path(profile, "DevToolsActivePort").read_text().split()[0]
                return f"http://127.0.0.1:{port}"
            if process.poll() is not None:
                break
            await asyncio.sleep(0.05)
        raise OSError(f"{program} did not start")

    async def _new_context(self, _: Any, browser: Browser, **settings: Any) -> BrowserContext:
        context, self._settings = browser.contexts[0], settings
        if self._session.must_forget:
            await context.clear_cookies()
            self._session.must_forget, self._session.user = False, None
        state = settings.get("storageState") or {}
        if not isinstance(state, dict):
            state = json.loads(Path(state).read_text(encoding="utf-8"))
        await context.add_cookies(state.get("cookies", []))
        return context

    async def _new_page_of_browser(self, _: Any, browser: Browser, **settings: Any) -> Page:
        return await (await browser.new_context(**settings)).new_page()

    async def _new_page(self, original: Any, context: BrowserContext) -> Any:
        page = await original(context)
        if self._settings.get("viewport"):
            await page.set_viewport_size(self._settings["viewport"])
        self._pages.append(page)
        self._session.tab = PlaywrightTab(page)
        return page

    async def _close_pages(self, *_: Any, **__: Any) -> None:
        while self._pages:
            await self._pages.pop().close()

    async def _goto(self, original: Any, frame: Frame, url: str, **options: Any) -> Any:
        address = urllib.parse.urljoin(self._settings.get("baseURL") or "", url)
        return await original(frame, self._opening(address), **options)

    def _opening(self, address: str) -> str:
        return self._session.opening(self._to_leakhounds_app(address))

    async def _type(self, original: Any, frame: Frame, *args: Any, **options: Any) -> Any:
        text = args[1] if len(args) > 1 else options.get("value") or options.get("text")
        if text and os.environ.get("LEAKHOUND_CHECKPOINT"):
            self._typed.append(text)
        return await original(frame, *args, **options)


def _with_original(original: Any, replacement: Any) -> Any:
    @functools.wraps(original)
    async def method(*args: Any, **kwargs: Any) -> Any:
        return await replacement(original, *args, **kwargs)

    return method
