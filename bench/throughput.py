#!/usr/bin/env python3
"""Compares amplified rounds with `wrk`, and the shop with and without counters."""

from __future__ import annotations

import json
import re
import statistics
import subprocess

from rig import SHOP, ZOO, App, example, java, leakhound, leaks, output, running, scratch

SECONDS = 3
PAIRS = 5


def wrk(url: str, connections: int, headers: list[str], seconds: int = SECONDS) -> float:
    flags = [word for header in headers for word in ("-H", header)]
    report = output("wrk", "-t1", f"-c{connections}", f"-d{seconds}", *flags, url)
    assert "Non-2xx" not in report, report
    return float(re.findall(r"Requests/sec:\s+(\S+)", report)[0])


def session(url: str) -> list[str]:
    cookies = re.findall(r"(?im)^set-cookie: ([^;]+)", output("curl", "-si", "--noproxy", "*", url))
    return ["Cookie: " + "; ".join(cookies)] if cookies else []


def against_wrk(name: str, app: App, page: str) -> None:
    """The page leaks, so that a hunt stores its requests."""
    with scratch() as folder:
        script = folder / "page.py"
        script.write_text(
            f"from selenium import webdriver\nwebdriver.Chrome().get('{app.url}{page}')\n"
        )
        test = leaks(leakhound(["hunt", app.url, script, "--rounds", 200], folder))[0]["scenario"]
        routine = json.loads((folder / test).read_text())["requests"]["routine"]
        (folder / "routine.json").write_text(json.dumps(routine))
        sent = {key: text[0] for key, text in routine["steps"][0]["headers"].items()}
        for key, text in sent.items():
            sent[key] = (
                text if isinstance(text, str) else routine["values"][text["value"]]["example"]
            )
        headers = [f"{key}: {text}" for key, text in sent.items()] + session(app.url + page)
        repeat = [example("repeat"), app.url, folder / "routine.json", SECONDS]
        wrk(app.url + page, 1, headers, seconds=20)
        pairs = [(float(output(*repeat)), wrk(app.url + page, 1, headers)) for _ in range(PAIRS)]
    ours, theirs = sorted(pairs, key=lambda pair: pair[0] / pair[1])[PAIRS // 2]
    print(f"{name}: {ours:.0f} rounds a second, wrk {theirs:.0f}: {ours / theirs:.2f}", flush=True)


def with_counters(app: App) -> None:
    url, count, ratios = f"{app.url}/products/1", example("count"), []
    headers = session(url)

    def settled() -> float:
        # Changing classes throws compiled code away, which is not the counters' cost.
        wrk(url, 4, headers, seconds=6)
        return wrk(url, 4, headers, seconds=2 * SECONDS)

    wrk(url, 4, headers, seconds=25)
    before = settled()
    for _ in range(3):
        with running(
            [count, str(app.pid)], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as counter:
            next(iter(counter.stdout or []))
            counted = settled()
            assert int(counter.communicate()[0]) > 0
        after = settled()
        ratios.append(round(counted * 2 / (before + after), 3))
        before = after
    print(f"throughput with counters: {statistics.median(ratios)} (median of {ratios})")


def main() -> None:
    with java(ZOO) as zoo:
        against_wrk("zoo", zoo, "/chain")
    with java(SHOP) as shop:
        against_wrk("shop", shop, "/products/1")
        with_counters(shop)


if __name__ == "__main__":
    main()
