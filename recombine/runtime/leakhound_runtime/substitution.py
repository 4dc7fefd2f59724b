"""Runs a script's copy as if it were the original, and forgets the user's modules afterwards."""

from __future__ import annotations

import contextlib
import importlib.abc
import importlib.machinery
import importlib.util
import os
import site
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType

from .values import Values

_LIBRARIES = (
    *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")),
    *site.getsitepackages(),
    site.getusersitepackages(),
)


class Substitute(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Loads `copy` wherever `original` is imported. Their line numbers are the same."""

    def __init__(self, original: Path, copy: Path, values: Values) -> None:
        self.original = original
        self._copy = copy
        self._values = values

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        """Claims the original, and leaves every other module to the usual finders."""
        if fullname != import_root(self.original)[1]:
            return None
        return importlib.util.spec_from_file_location(fullname, self.original, loader=self)

    def exec_module(self, module: ModuleType) -> None:
        """Runs the copy's source."""
        vars(module).update(leakhound=self._values, __file__=str(self.original))
        code = compile(self._copy.read_bytes(), str(self.original), "exec", dont_inherit=True)
        exec(code, vars(module))

    def go_first(self) -> None:
        """Takes the place ahead of all other finders."""
        sys.meta_path[:] = [self, *(finder for finder in sys.meta_path if finder is not self)]


def import_root(script: Path) -> tuple[Path, str]:
    """The folder above the script's package, and the script's module name from there."""
    root, parts = script.parent, [script.stem]
    while (root / "__init__.py").exists() and root != root.parent:
        root, parts = root.parent, [root.name, *parts]
    return root, ".".join(parts)


@contextlib.contextmanager
def fresh_modules(script: Path) -> Iterator[None]:
    """Lets the script import its neighbours, anew in each round, as a new process would."""
    path, finders, argv, folder = sys.path[:], sys.meta_path[:], sys.argv, os.getcwd()
    known = set(sys.modules)
    sys.path[:0] = [str(script.parent), str(import_root(script)[0]), folder]
    sys.argv = [str(script)]
    try:
        yield
    finally:
        sys.path[:], sys.meta_path[:], sys.argv = path, finders, argv
        os.chdir(folder)
        for name in set(sys.modules) - known:
            if _is_the_users(sys.modules[name]):
                del sys.modules[name]


def _is_the_users(module: ModuleType) -> bool:
    file = getattr(module, "__file__", None)
    is_source = isinstance(file, str) and file.endswith(".py")
    return is_source and not str(file).startswith(_LIBRARIES) and "-packages" not in str(file)
