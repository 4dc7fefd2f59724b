"""Repeats tests against a Java app, and fails those that leak memory there."""

from __future__ import annotations

import shlex
import tempfile
from collections.abc import Callable
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol

from .checkpoints import Result, soak

CLEAN, LEAK, INCOMPLETE = 0, 1, 3


def pytest_addoption(parser: pytest.Parser) -> None:
    """Adds the flag and the settings."""
    parser.addoption("--leakhound", metavar="URL", help="check each test for leaks in this app")
    parser.addini("leakhound_url", "the app that tests with the leakcheck mark are checked in")
    parser.addini("leakhound_args", "more flags for `leakhound soak`")


def pytest_configure(config: pytest.Config) -> None:
    """Declares the mark."""
    meaning = "leakcheck(url=None, *, pid=None, rounds=None, ignore=()): fail the test if it leaks"
    config.addinivalue_line("markers", meaning)


def _arguments(
    item: pytest.Item,
    url: str | None = None,
    *,
    pid: int | None = None,
    rounds: int | None = None,
    ignore: tuple[str, ...] | str = (),
) -> list[str]:
    url = item.config.getoption("leakhound") or url or item.config.getini("leakhound_url")
    flags = [("name", item.nodeid), ("url", url), ("pid", pid), ("rounds", rounds)]
    flags += [("ignore", start) for start in ([ignore] if isinstance(ignore, str) else ignore)]
    own = [f"--{name}={value}" for name, value in flags if value]
    return own + shlex.split(item.config.getini("leakhound_args"))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
    """Runs the test with its own fixtures in each round, and reports it once."""
    mark = item.get_closest_marker("leakcheck")
    if not mark and not item.config.getoption("leakhound"):
        return None
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    reports: list[pytest.TestReport] = []

    def run_round() -> bool:
        # With its parent as the next item, the fixtures of wider scopes stay.
        item._report_sections.clear()
        reports[:] = runtestprotocol(item, log=False, nextitem=item.parent)  # type: ignore[arg-type]
        return all(report.passed for report in reports)

    # A fixture may be what starts the app.
    if run_round():
        result = _check(item, mark, run_round)
        if all(report.passed for report in reports):
            _judge(item, reports[1], result)
    finish = pytest.CallInfo.from_call(
        lambda: item.session._setupstate.teardown_exact(nextitem), "teardown"
    )
    if finish.excinfo:
        reports[-1] = pytest.TestReport.from_item_and_call(item, finish)
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def _check(item: pytest.Item, mark: pytest.Mark | None, run_round: Callable[[], bool]) -> Result:
    try:
        arguments = _arguments(item, *mark.args, **mark.kwargs) if mark else _arguments(item)
    except (TypeError, ValueError) as error:
        return Result(2, "", f"the leakcheck mark or leakhound_args is wrong: {error}")
    with tempfile.TemporaryDirectory() as folder:
        try:
            return soak(arguments, Path(folder), run_round)
        except FileNotFoundError:
            return Result(2, "", "leakhound is not on PATH")


def _judge(item: pytest.Item, call: pytest.TestReport, result: Result) -> None:
    if result.status == INCOMPLETE:
        call.outcome = "skipped"
        call.longrepr = (str(item.path), item.location[1] or 0, f"no verdict: {result.findings}")
    elif result.status != CLEAN:
        call.outcome = "failed"
        call.longrepr = result.findings if result.status == LEAK else result.log
    call.sections.append(("leakhound", result.log))
