"""Runs a script's copies in the originals' place, and forgets the user's modules afterwards."""

from __future__ import annotations

import ast
import contextlib
import importlib.abc
import importlib.machinery
import os
import site
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType

from .plan import Script

_LIBRARIES = (
    *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")),
    *site.getsitepackages(),
    site.getusersitepackages(),
)


class Substitute(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Loads a copy wherever its original is imported. Their line numbers are the same."""

    def __init__(self, script: Script, leakhound: object) -> None:
        self.original = script.file
        self._script = script
        self._leakhound = leakhound

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        """Claims the originals, and leaves every other module to the usual finders."""
        spec = importlib.machinery.PathFinder.find_spec(fullname, path, target)
        if not spec or not spec.origin or Path(spec.origin).resolve() not in self._script.copies:
            return None
        spec.loader = self
        return spec

    def exec_module(self, module: ModuleType) -> None:
        """Runs the copy's source."""
        original = Path(vars(module).setdefault("__file__", str(self.original))).resolve()
        vars(module).update(leakhound=self._leakhound)
        tree = ast.parse(self._script.copies[original].read_bytes(), str(original))
        if self._script.lines and original == self.original:
            _loop_lines(tree, *self._script.lines)
        exec(compile(tree, str(original), "exec", dont_inherit=True), vars(module))

    def go_first(self) -> None:
        """Takes the place ahead of all other finders."""
        sys.meta_path[:] = [self, *(finder for finder in sys.meta_path if finder is not self)]


def _loop_lines(tree: ast.Module, first: int, last: int) -> None:
    """Puts the loop into the tree, since in the source it would move the lines below it."""
    for node in ast.walk(tree):
        for _, block in ast.iter_fields(node):
            inside = [
                at
                for at, own in enumerate(block if isinstance(block, list) else [])
                if isinstance(own, ast.stmt) and own.lineno >= first and own.end_lineno <= last  # type: ignore[operator]
            ]
            if inside:
                loop = ast.parse("while True:\n if not leakhound.again(): break").body[0]
                assert isinstance(loop, ast.While)
                ast.increment_lineno(loop, first - 1)
                loop.body[:0] = block[inside[0] : inside[-1] + 1]
                block[inside[0] : inside[-1] + 1] = [loop]
                return


def import_root(script: Path) -> tuple[Path, str]:
    """The folder above the script's package, and the script's module name from there."""
    root, parts = script.parent, [script.stem]
    while (root / "__init__.py").exists() and root != root.parent:
        root, parts = root.parent, [root.name, *parts]
    return root, ".".join(parts)


@contextlib.contextmanager
def fresh_modules(script: Script) -> Iterator[None]:
    """Lets the script import its neighbours, anew in each round, as a new process would."""
    path, finders, argv, folder = sys.path[:], sys.meta_path[:], sys.argv, os.getcwd()
    known = set(sys.modules)
    sys.path[:0] = [
        str(script.file.parent),
        str(import_root(script.file)[0]),
        *script.paths,
        folder,
    ]
    sys.argv = [str(script.file)]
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
