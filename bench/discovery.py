#!/usr/bin/env python3
"""Measures element discovery: its accuracy on five real apps, and its speed on long pages."""

from __future__ import annotations

import argparse
import json
import re
import statistics
import time
from collections import Counter
from pathlib import Path

from discovering import truth
from discovering.apps import APPS
from discovering.browser import Browser, shared_browser
from rig import scratch

CORRECTIONS = json.loads((Path(__file__).parent / "discovering/corrections.json").read_text())
RUNS = 11


def rest(browser: Browser) -> None:
    browser.page.wait_for_load_state()
    browser.page.mouse.move(0, 0)
    browser.page.wait_for_timeout(700)


def corrected(app: str, page: str, places: set[str], browser: Browser) -> set[str]:
    """Applies the model-labelled corrections, each a selector with its reason."""
    for rule in (
        rule for rule in CORRECTIONS if rule["app"] == app and re.search(rule.get("page", ""), page)
    ):
        matches = browser.matching(rule["selector"])
        places = places | matches if rule["is_control"] else places - matches
    return places


def measure_page(browser: Browser, app: str, name: str, is_verbose: bool) -> Counter[str]:
    rest(browser)
    elements = browser.scan()["elements"]
    ours = [browser.by_selenium(element["locator"]) for element in elements]
    paper = {browser.by_selenium(each["locator"]) for each in browser.scan("paper")["elements"]}
    found: dict[str, set[str | None]] = {
        "uaes": set(ours),
        "paper": paper,
        "Playwright": {*truth.by_playwright(browser.page)},
    }
    raw = truth.by_chromium(browser.page)
    truths = {"raw": raw, "corrected": corrected(app, name, raw, browser)}
    counts: Counter[str] = Counter(locators=len(ours), own=len(set(ours) - {None}))
    for kind, places in truths.items():
        counts[kind] = len(places)
        for tool, theirs in found.items():
            counts[tool], counts[f"{tool} {kind}"] = len(theirs), len(theirs & places)
    problems = [("missed", place) for place in truths["corrected"] - found["uaes"]]
    problems += [("extra", place) for place in ours if place and place not in truths["corrected"]]
    notes = [f"{kind} {browser.markup_at(place)}" for kind, place in problems if is_verbose]
    for check, resolve in (
        ("in Playwright", browser.by_playwright),
        ("reloaded", browser.by_selenium),
    ):
        if check == "reloaded":
            browser.page.reload()
            rest(browser)
        for element, place in zip(elements, ours):
            is_same = place is not None and resolve(element["locator"]) == place
            counts[check] += is_same
            notes += [] if is_same else [f"fails {check}: {element['locator']['playwright']}"]
    counts["by position"] = sum(each["locator"]["basis"] == "position" for each in elements)
    if is_verbose:
        print(f"{app} {name}: {len(ours)}", *sorted(notes), sep="\n    ", flush=True)
    return counts


def report(name: str, counts: Counter[str]) -> None:
    for kind in ("raw", "corrected"):
        rates = []
        for tool in ("uaes", "paper", "Playwright"):
            right = counts[f"{tool} {kind}"]
            rates.append(f"{tool} {right / counts[kind]:.1%} / {right / counts[tool]:.1%}")
        print(f"{name}, {counts[kind]} {kind}, recall / precision:", "; ".join(rates))
    checks = ("locators", "own", "in Playwright", "reloaded", "by position")
    print(f"{name}:", ", ".join(f"{counts[check]} {check}" for check in checks), flush=True)


def accuracy(browser: Browser, tools: Path, apps: list[str], is_verbose: bool) -> None:
    total: Counter[str] = Counter()
    for app in apps:
        pages = APPS[app](browser.page, tools)
        counts = sum(
            (measure_page(browser, app, name, is_verbose) for name in pages), Counter[str]()
        )
        report(app, counts)
        total += counts
    report("All", total)


def speed(browser: Browser) -> None:
    with scratch() as folder:
        for count in (5_000, 50_000):
            links = (f'<li><a href="/items/{n}">Item {n}</a></li>' for n in range(count))
            (folder / "links.html").write_text(f"<!doctype html><ul>{''.join(links)}</ul>")
            browser.page.goto((folder / "links.html").as_uri())
            rest(browser)
            ours, theirs = [], []
            for _ in range(RUNS):
                result = browser.scan()
                assert len(result["elements"]) == count
                ours.append(result["seconds"])
                start = time.monotonic()
                browser.page.locator("body").aria_snapshot(timeout=0)
                theirs.append(time.monotonic() - start)
            mine, peer = statistics.median(ours), statistics.median(theirs)
            print(
                f"{count:,} links: {mine:.3f} s, ariaSnapshot {peer:.3f} s: {mine / peer:.2f}",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["accuracy", "speed"])
    parser.add_argument(
        "--tools",
        type=Path,
        default=Path(),
        help="has bin/gitea, bin/python with Django, and node_modules/todomvc",
    )
    parser.add_argument("--app", action="append", choices=APPS)
    parser.add_argument("--verbose", action="store_true", help="list each disagreement")
    arguments = parser.parse_args()
    with shared_browser() as browser:
        if arguments.kind == "speed":
            speed(browser)
        else:
            accuracy(
                browser, arguments.tools.resolve(), arguments.app or list(APPS), arguments.verbose
            )


if __name__ == "__main__":
    main()
