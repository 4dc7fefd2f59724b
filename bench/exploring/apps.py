"""Starts each app afresh, with a meter for the lines of its own that have run."""

from __future__ import annotations

import contextlib
import http.cookiejar
import re
import socket
import urllib.parse
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rig import FIXTURES, PROGRAMS, SHOP, class_path, free_port, output, scratch, serving

# JaCoCo's remote protocol: its header block, then a command to dump without a reset.
DUMP_REQUEST = bytes([0x01, 0xC0, 0xC0, 0x10, 0x07, 0x40, 1, 0])
SHOP_LOGIN = {"username": "alice", "password": "wonderland"}


@dataclass
class Subject:
    url: str
    # A reading is cheap to take, and is turned into lines once the tool has ended.
    read: Callable[[], bytes]
    lines: Callable[[Sequence[bytes]], list[int]]
    login: dict[str, str] = field(default_factory=dict)


def session_cookie(subject: Subject) -> str:
    """Signs in to the shop, for a tool that cannot."""
    jar = http.cookiejar.CookieJar()
    opener = urllib.request.build_opener(urllib.request.HTTPCookieProcessor(jar))
    form = opener.open(f"{subject.url}login").read().decode()
    fields = {**subject.login, "_csrf": re.findall(r'name="_csrf" value="([^"]+)', form)[0]}
    opener.open(f"{subject.url}login", urllib.parse.urlencode(fields).encode())
    return next(f"{own.name}={own.value}" for own in jar if own.name == "JSESSIONID")


@contextlib.contextmanager
def under_jacoco(
    command: Callable[[Path], Sequence[object]], path: str, classes: str
) -> Iterator[Subject]:
    jars = class_path(PROGRAMS / "jacoco.xml")
    agent = next(jar for jar in jars.split(":") if jar.endswith("-runtime.jar"))
    port = free_port()

    def read() -> bytes:
        with socket.create_connection(("127.0.0.1", port)) as connection:
            connection.sendall(DUMP_REQUEST)
            connection.shutdown(socket.SHUT_WR)
            # The last byte acknowledges the command.
            return connection.makefile("rb").read()[:-1]

    def lines(readings: Sequence[bytes]) -> list[int]:
        files = [home / f"{number}.exec" for number in range(len(readings))]
        for file, reading in zip(files, readings, strict=True):
            file.write_bytes(reading)
        counts = output(
            "java", "-cp", jars, PROGRAMS / "CoveredLines.java", home / "classes", *files
        )
        return [int(count) for count in counts.split()]

    with scratch() as home:
        settings = f"output=tcpserver,address=127.0.0.1,port={port},classdumpdir={home}/classes"
        flags = f"-XX:TieredStopAtLevel=1 -javaagent:{agent}={settings},includes={classes}"
        with serving(command(home), home, JAVA_TOOL_OPTIONS=flags) as url:
            yield Subject(url + path, read, lines)


@contextlib.contextmanager
def shop(_: Path) -> Iterator[Subject]:
    with under_jacoco(lambda _: ["java", *SHOP], "/", "com.example.*") as subject:
        subject.login = SHOP_LOGIN
        yield subject


def tomcat(_: Path) -> contextlib.AbstractContextManager[Subject]:
    packages = (
        "async cal checkbox colors dates error examples jsp2 nonblocking num sessions trailers"
    )
    classes = [f"{name}.*" for name in f"{packages} util websocket org.apache.jsp".split()]
    start = FIXTURES / "stock/tomcat/start"
    included = ":".join([*classes, "*Example", "ServletToJsp"])
    return under_jacoco(lambda home: [start, "PORT", home], "/examples/", included)


@contextlib.contextmanager
def django(tools: Path) -> Iterator[Subject]:
    script = Path(__file__).with_name("admin.py")
    with scratch() as home, serving([tools / "py/bin/python", script, "PORT", home], home) as url:
        yield Subject(
            f"{url}/admin/",
            lambda: bytes(urllib.request.urlopen(f"{url}/lines-covered").read()),
            lambda readings: [int(reading) for reading in readings],
        )


APPS: dict[str, Callable[[Path], contextlib.AbstractContextManager[Subject]]] = {
    "shop": shop,
    "tomcat": tomcat,
    "django": django,
}
