"""Brings back the calls that Selenium 4 removed."""

from __future__ import annotations

from typing import Any, Callable

from selenium.webdriver.remote.webdriver import WebDriver
from selenium.webdriver.remote.webelement import WebElement

STRATEGIES = (
    "id",
    "name",
    "xpath",
    "link text",
    "partial link text",
    "tag name",
    "class name",
    "css selector",
)
SWITCHES: dict[str, Callable[..., Any]] = {
    "switch_to_alert": lambda driver: driver.switch_to.alert,
    "switch_to_active_element": lambda driver: driver.switch_to.active_element,
    "switch_to_default_content": lambda driver: driver.switch_to.default_content(),
    "switch_to_frame": lambda driver, frame: driver.switch_to.frame(frame),
    "switch_to_window": lambda driver, window: driver.switch_to.window(window),
}


def install() -> None:
    """Adds `find_element_by_*`, `find_elements_by_*` and `switch_to_*`."""
    for strategy in STRATEGIES:
        for method in ("find_element", "find_elements"):
            name = f"{method}_by_{strategy.replace(' ', '_')}"
            for searcher in (WebDriver, WebElement):
                setattr(searcher, name, _finder(method, strategy))
    for name, switch in SWITCHES.items():
        setattr(WebDriver, name, switch)


def _finder(method: str, strategy: str) -> Callable[..., Any]:
    def find(searcher: WebDriver | WebElement, *args: str, **kwargs: str) -> Any:
        # The one parameter had another name in each of these methods.
        return getattr(searcher, method)(strategy, *args, *kwargs.values())

    return find
