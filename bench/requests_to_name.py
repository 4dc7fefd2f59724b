#!/usr/bin/env python3
"""Counts the requests that it takes to name the shop's 100-byte leak: leakhound, and JFR.

leakhound is stopped at its fewest rounds for a verdict. JFR counts as having named the leak at the
first OldObjectSample whose path to a root goes through the field.
"""

from __future__ import annotations

import http.client
import statistics

from rig import SHOP, App, java, leakhound, leaks, output, scratch

PAGE = "/products/1"
SCRIPT = f"from selenium import webdriver\nwebdriver.Chrome().get('http://shop{PAGE}')\n"
RUNS = 3
MOST_REQUESTS = 512_000


def with_leakhound() -> int:
    with scratch() as folder:
        logging = {"enabled": "true", "buffered": "false", "directory": folder, "suffix": ".log"}
        flags = [f"--server.tomcat.accesslog.{key}={value}" for key, value in logging.items()]
        (folder / "page.py").write_text(SCRIPT)
        with java([*SHOP, *flags]) as app:
            document = leakhound(["hunt", app.url, folder / "page.py", "--rounds", 200], folder)
        assert any(leak["holder"].endswith("ViewStatistics.views") for leak in leaks(document))
        return sum(len(log.read_text().splitlines()) for log in folder.glob("*.log"))


def request(app: App, times: int, cookies: dict[str, str]) -> None:
    connection = http.client.HTTPConnection(app.url[len("http://") :])
    for _ in range(times):
        connection.request("GET", PAGE, headers={"Cookie": "; ".join(cookies.values())})
        answer = connection.getresponse()
        answer.read()
        for cookie in answer.headers.get_all("Set-Cookie", []):
            cookies[cookie.split("=")[0]] = cookie.split(";")[0]


def with_jfr() -> int:
    """The first of 250, 500, 1000 and so on at which it has; MOST_REQUESTS if it never does."""
    cookies: dict[str, str] = {}
    with java(SHOP) as app, scratch() as folder:
        output("jcmd", app.pid, "JFR.start", "name=leak", "settings=profile")
        sent, file = 0, folder / "leak.jfr"
        while sent < MOST_REQUESTS:
            request(app, max(sent, 250), cookies)
            sent += max(sent, 250)
            output("jcmd", app.pid, "GC.run")
            output(
                "jcmd",
                app.pid,
                "JFR.dump",
                "name=leak",
                f"filename={file}",
                "path-to-gc-roots=true",
            )
            samples = output("jfr", "print", "--events", "OldObjectSample", file)
            if "views : com.example.shop.catalog.ViewStatistics" in samples:
                break
    return sent


def main() -> None:
    ours, theirs = with_leakhound(), [with_jfr() for _ in range(RUNS)]
    ratio = statistics.median(theirs) / ours
    print(f"leakhound {ours} requests; JFR {theirs}; {ratio:.1f} times fewer than its median")


if __name__ == "__main__":
    main()
