"""Runs one script once, in the way that it was written for."""

from __future__ import annotations

import importlib.util
import sys
import traceback
import unittest
from types import ModuleType
from typing import Any

from .plan import Script
from .substitution import Substitute, fresh_modules, import_root

PYTEST_ARGUMENTS = (
    "--exitfirst",
    "--capture=no",
    "--assert=plain",
    "--tb=no",
    "--no-header",
    "--no-summary",
    "-qq",
    "-pno:cacheprovider",
    # A project's own options may start other processes or write reports, in every round.
    "--override-ini=addopts=",
)


class ScriptError(AssertionError):
    """A script failed. The message says where."""


def run(script: Script, leakhound: object) -> None:
    """Runs the script once, and raises ScriptError if it fails."""
    substitute = Substitute(script, leakhound)
    runners = {"plain": _run_plain, "unittest": _run_unittest, "pytest": _run_pytest}
    try:
        with fresh_modules(script):
            substitute.go_first()
            runners[script.style](substitute)
    except SystemExit as error:
        if error.code:
            raise ScriptError(f"{script.name} ended with status {error.code}") from None
    except Exception as error:
        raise ScriptError(_describe(error, script)) from error


def _describe(error: BaseException, script: Script) -> str:
    # pytest wraps what goes wrong during an import.
    while type(error).__module__.startswith("_pytest") and error.__cause__:
        error = error.__cause__
    frames = traceback.extract_tb(error.__traceback__)
    frame = next((own for own in reversed(frames) if own.filename == str(script.file)), None)
    place = f"{script.name}, line {frame.lineno}" if frame else script.name
    # Selenium appends the driver's native stack and a link to its manual.
    message = str(getattr(error, "msg", None) or error).split("\n  (Session info")[0]
    message = " ".join(message.split("; For documentation")[0].split())
    return f"{place}: {type(error).__name__}: {message or (frame.line if frame else '')}"


def _run_plain(substitute: Substitute) -> None:
    module, main = ModuleType("__main__"), sys.modules["__main__"]
    module.__package__ = import_root(substitute.original)[1].rpartition(".")[0]
    sys.modules["__main__"] = module
    try:
        substitute.exec_module(module)
    finally:
        sys.modules["__main__"] = main


class _FirstFailure(unittest.TestResult):
    error: BaseException | None = None

    def addError(self, test: unittest.TestCase, err: Any) -> None:  # noqa: N802
        self.error = self.error or err[1]
        self.stop()

    def addFailure(self, test: unittest.TestCase, err: Any) -> None:  # noqa: N802
        self.addError(test, err)

    def addSubTest(self, test: unittest.TestCase, subtest: Any, err: Any) -> None:  # noqa: N802
        if err:
            self.addError(test, err)


def _load(substitute: Substitute) -> ModuleType:
    name = import_root(substitute.original)[1]
    spec = importlib.util.spec_from_loader(name, substitute, is_package=False)
    assert spec, "there is always a spec for a given loader"
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    substitute.exec_module(module)
    return module


def _run_unittest(substitute: Substitute) -> None:
    result = _FirstFailure()
    unittest.defaultTestLoader.loadTestsFromModule(_load(substitute)).run(result)
    if result.error:
        raise result.error
    if result.testsRun <= len(result.skipped):
        raise LookupError("no test ran")


class _PytestPlugin:
    def __init__(self, substitute: Substitute) -> None:
        self._substitute = substitute
        self.errors: list[BaseException] = []
        self.passed = 0

    def pytest_sessionstart(self) -> None:
        self._substitute.go_first()

    def pytest_exception_interact(self, call: Any) -> None:
        self.errors.append(call.excinfo.value)

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.passed += report.when == "call" and report.passed


def _run_pytest(substitute: Substitute) -> None:
    if not importlib.util.find_spec("pytest"):
        raise ImportError(
            f"it needs pytest; install it with `{sys.executable} -m pip install pytest`"
        )
    import pytest  # noqa: PLC0415 - the other styles do without it

    plugin = _PytestPlugin(substitute)
    status = pytest.main([*PYTEST_ARGUMENTS, str(substitute.original)], plugins=[plugin])
    if plugin.errors:
        error = plugin.errors[0]
        if isinstance(error, pytest.FixtureLookupError):
            raise LookupError(f"pytest has no fixture `{error.argname}`; is its plugin installed?")
        # What pytest.fail raises, and an exit inside a test, are no Exception.
        raise error if isinstance(error, Exception) else AssertionError(repr(error))
    if status == pytest.ExitCode.INTERRUPTED:
        raise KeyboardInterrupt
    if not plugin.passed:
        raise LookupError(f"no test ran (pytest's exit status is {int(status)})")
