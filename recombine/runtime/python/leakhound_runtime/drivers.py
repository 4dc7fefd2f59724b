"""Gives each Selenium script the same browser, whichever it asks for."""

from __future__ import annotations

import contextlib
import importlib
import os
import shutil
import sys
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.remote.webdriver import WebDriver

from . import legacy
from .plan import Plan
from .session import Session

# Each class, with its browser's program and its driver's.
BROWSERS = {
    "Firefox": ("firefox", "geckodriver"),
    "Edge": ("microsoft-edge", "msedgedriver"),
    "Safari": ("safari", "safaridriver"),
    "Ie": ("iexplore", "IEDriverServer"),
}
MANAGERS = {
    "chrome": "ChromeDriverManager",
    "firefox": "GeckoDriverManager",
    "microsoft": "EdgeChromiumDriverManager",
}
CLASSES: dict[str, Any] = {
    name: getattr(webdriver, name) for name in ("Remote", "Chrome", *BROWSERS)
}


class SeleniumTab:
    """A driver, as the session sees it."""

    def __init__(self, driver: WebDriver) -> None:
        self.cookies, self.delete_cookies = driver.get_cookies, driver.delete_all_cookies
        self._driver = driver

    def open(self, address: str) -> None:
        """Goes around `get`, which would take the address for the script's own."""
        self._driver.execute("get", {"url": address})

    def evaluate(self, expression: str) -> Any:
        """The expression's value in the page."""
        return self._driver.execute_script(f"return {expression}")


class Lender:
    """Patches Selenium's classes, so that drivers made in other files are covered too."""

    def __init__(self, plan: Plan, session: Session, _typed: list[str]) -> None:
        self._session = session
        self._endpoint = os.environ.get("LEAKHOUND_WEBDRIVER") or plan.webdriver
        # leakhound's endpoint keeps and tidies the browser itself.
        self._is_lent = bool(self._endpoint and plan.checkpoint)
        self._shared: WebDriver | None = None
        # The scripts' drivers, each with the real one that it stands for.
        self._loans: dict[WebDriver, WebDriver] = {}
        self._is_passing_through = False
        legacy.install()
        for name, class_ in CLASSES.items():
            self._patch(class_, "__init__", lambda *a, name=name, **k: self._lend(name, *a, **k))
            self._patch(class_, "quit", self._give_back)
        self._patch(WebDriver, "close", self._close_window)
        self._patch(WebDriver, "get", self._get)
        setattr(WebDriver, "current_url", property(self._current_url))  # noqa: B010
        for name in ("PhantomJS", "Opera"):
            setattr(webdriver, name, lambda *_, **__: webdriver.Chrome())
        if self._endpoint or shutil.which("chromedriver"):
            _spare_downloads()

    def take_back(self) -> None:
        """Ends what a script has left open."""
        for driver in list(self._loans):
            self._give_back(driver)

    def close(self) -> None:
        """Ends the browser."""
        self.take_back()
        if self._shared:
            self._end(self._shared)

    def _patch(self, class_: type, name: str, replacement: Any) -> None:
        original = getattr(class_, name)

        def method(*args: object, **kwargs: object) -> object:
            return (original if self._is_passing_through else replacement)(*args, **kwargs)

        setattr(class_, name, method)

    def _really(self, action: Any) -> Any:
        self._is_passing_through = True
        try:
            return action()
        finally:
            self._is_passing_through = False

    def _lend(self, name: str, driver: WebDriver, *args: object, **kwargs: object) -> None:
        # A script with two drivers at once means two visitors.
        is_second = self._shared in self._loans.values()
        real = None if is_second else self._shared
        real = real or self._really(lambda: self._start(name, args, kwargs))
        vars(driver).update(vars(real))
        self._loans[driver] = real
        if not is_second:
            self._shared = real
            self._session.take(SeleniumTab(real))

    def _start(self, name: str, args: Any, kwargs: Any) -> Any:
        if self._endpoint:
            driver = webdriver.Remote(self._endpoint, options=_runnable(webdriver.ChromeOptions()))
            # leakhound's browser is on this machine, so a file to upload is not sent ahead.
            vars(driver)["_is_remote"] = not self._is_lent
            return driver
        program, driver_program = BROWSERS.get(name, ("", ""))
        lacks_driver = not shutil.which(driver_program) and shutil.which("chromedriver")
        is_missing = sys.platform == "linux" and (lacks_driver or not shutil.which(program))
        if name == "Remote" or (name in BROWSERS and not is_missing):
            return CLASSES[name](*args, **kwargs)
        return _start_chrome(args, kwargs)

    def _get(self, driver: WebDriver, url: str) -> None:
        driver.execute("get", {"url": self._session.opening(url)})

    def _current_url(self, driver: WebDriver) -> str:
        return self._session.retarget.undo(driver.execute("getCurrentUrl")["value"])

    def _close_window(self, driver: WebDriver) -> None:
        if len(driver.window_handles) > 1:
            driver.execute("close")
        else:
            self._give_back(driver)

    def _give_back(self, driver: WebDriver) -> None:
        real = self._loans.pop(driver, None)
        if real and (real is not self._shared or self._is_lent or not _tidy(real)):
            self._end(real)

    def _end(self, real: WebDriver) -> None:
        if real is self._shared:
            self._shared = None
        with contextlib.suppress(Exception):
            self._really(real.quit)


def _tidy(driver: WebDriver) -> bool:
    """Leaves one empty tab. False if the browser has gone."""
    try:
        first, *others = driver.window_handles
        for window in (*others, first):
            driver.switch_to.window(window)
            with contextlib.suppress(Exception):
                driver.switch_to.alert.accept()
            if window != first:
                driver.execute("close")
        driver.implicitly_wait(0)
        driver.get("about:blank")
    except Exception:
        return False
    return True


def _runnable(options: webdriver.ChromeOptions) -> webdriver.ChromeOptions:
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ):
        options.add_argument("--headless")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    for flag in ("--disable-background-networking", "--disable-component-update"):
        options.add_argument(flag)
    return options


def _start_chrome(args: Any, kwargs: Any) -> WebDriver:
    given = [*args, kwargs.get("options"), kwargs.get("chrome_options")]
    chosen = (item for item in given if isinstance(item, webdriver.ChromeOptions))
    options = _runnable(next(chosen, webdriver.ChromeOptions()))
    service = kwargs.get("service")
    # A script's own path to a driver is usually one on its author's machine.
    if not isinstance(service, Service) or not os.path.isfile(service.path or ""):
        on_path = shutil.which("chromedriver")
        service = Service(on_path) if on_path else Service()
    return webdriver.Chrome(options=options, service=service)


def _spare_downloads() -> None:
    """Keeps webdriver-manager from fetching a driver that would not be used."""
    for module, manager in MANAGERS.items():
        with contextlib.suppress(ImportError, AttributeError):
            found = getattr(importlib.import_module(f"webdriver_manager.{module}"), manager)
            found.__init__, found.install = lambda *_, **__: None, lambda _: ""
