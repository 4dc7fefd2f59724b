"""Gives a script the browser that is at hand, whichever it asks for."""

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

_start_remote: Any = WebDriver.__init__
_start_chrome: Any = webdriver.Chrome.__init__
_open: list[WebDriver] = []


def install() -> None:
    """Patches Selenium's classes, so that drivers made in other files are covered too."""
    if os.environ.get("LEAKHOUND_WEBDRIVER"):
        for name in ("Remote", "Chrome", *BROWSERS):
            _patch(getattr(webdriver, name), __init__=_borrow, quit=_quit)
    else:
        _patch(webdriver.Chrome, __init__=_start_own_chrome)
        for name, (program, driver) in BROWSERS.items():
            lacks_driver = not shutil.which(driver) and shutil.which("chromedriver")
            if sys.platform == "linux" and (lacks_driver or not shutil.which(program)):
                setattr(webdriver, name, _chrome_instead)
    for name in ("PhantomJS", "Opera"):
        setattr(webdriver, name, _chrome_instead)
    if os.environ.get("LEAKHOUND_WEBDRIVER") or shutil.which("chromedriver"):
        _spare_downloads()


def quit_all() -> None:
    """Ends the browsers that a script left open."""
    while _open:
        driver = _open.pop()
        with contextlib.suppress(Exception):
            driver.quit()


def _patch(owner: object, **members: object) -> None:
    for name, member in members.items():
        setattr(owner, name, member)


def _borrow(driver: WebDriver, *_args: object, **_kwargs: object) -> None:
    endpoint = os.environ["LEAKHOUND_WEBDRIVER"]
    _start_remote(driver, command_executor=endpoint, options=webdriver.ChromeOptions())
    # The browser is on this machine, so a file to upload is not sent ahead.
    _patch(driver, _is_remote=False)
    _open.append(driver)


def _quit(driver: WebDriver) -> None:
    if driver in _open:
        _open.remove(driver)
        driver.execute("quit")


def _chrome_instead(*_args: object, **_kwargs: object) -> WebDriver:
    return webdriver.Chrome()


def _start_own_chrome(driver: WebDriver, *args: object, **kwargs: Any) -> None:
    given = [*args, kwargs.get("options"), kwargs.get("chrome_options")]
    chosen = (item for item in given if isinstance(item, webdriver.ChromeOptions))
    options = next(chosen, webdriver.ChromeOptions())
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ):
        options.add_argument("--headless")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    for flag in ("--disable-background-networking", "--disable-component-update"):
        options.add_argument(flag)
    service = kwargs.get("service")
    # A script's own path to a driver is usually one on its author's machine.
    if not os.path.isfile(getattr(service, "path", None) or ""):
        on_path = shutil.which("chromedriver")
        service = Service(on_path) if on_path else Service()
    _start_chrome(driver, options=options, service=service)
    _open.append(driver)


def _spare_downloads() -> None:
    """Keeps webdriver-manager from fetching a driver that would not be used."""
    for module, manager in MANAGERS.items():
        with contextlib.suppress(ImportError, AttributeError):
            found = getattr(importlib.import_module(f"webdriver_manager.{module}"), manager)
            _patch(found, __init__=lambda *_, **__: None, install=lambda _: "")
