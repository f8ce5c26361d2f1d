"""The user's cache, and the catalogue by way of it, which spares the second of its import."""

import hashlib
import pickle
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import scipy

from fairdraw.assignment.catalogue import catalogue, exercises_in, installed_code
from fairdraw.assignment.instructor_code import compile_parts
from fairdraw.assignment.pickling import Unportable, dumps
from fairdraw.checks.brief import Brief
from fairdraw.checks.compiled import Checkable, Compiled, Part
from fairdraw.checks.exercise import Exercise
from fairdraw.checks.seeds import PRACTICE_SEEDS, PUBLIC_SEED
from fairdraw.reports.files import write_atomically
from fairdraw.sandbox.installation import cache_root

_KEPT_SECONDS = 30 * 86_400
_KEPT_BYTES = 1_000_000_000

Value = TypeVar("Value")


def indexed_catalogue() -> dict[str, Checkable]:
    """Each exercise's brief. Its module is imported only once more is asked of it."""
    return {entry.id: entry for entry in _index()}


def practice_catalogue() -> dict[str, Checkable]:
    """The catalogue for self-checks, whose random exercises are compiled once and then kept."""
    return {e.id: _Practised(**vars(e)) if e.is_random else e for e in _index()}


@dataclass(eq=False)
class _Indexed(Checkable):
    brief: Brief
    module: str
    #: The others compile at once, and to fresh inputs for every seed.
    is_random: bool

    def declaration(self) -> Exercise:
        return next(e for e in exercises_in(import_module(self.module)) if e.id == self.id)

    def parts(self, seed: int) -> list[Part]:
        return compile_parts(self.declaration(), seed)


@cache
def _index() -> list[_Indexed]:
    return remembered(
        "index",
        lambda: [
            _Indexed(e.brief, e.solution.__module__, e.is_random) for e in catalogue().values()
        ],
    )


class _Practised(_Indexed):
    def parts(self, seed: int) -> list[Part]:
        if seed not in PRACTICE_SEEDS:
            return super().parts(seed)
        whole = cache(lambda: compile_parts(self.declaration(), PUBLIC_SEED))
        public = remembered(self.id, lambda: [_kept(part) for part in whole()])
        return [_with_private(part, _Private(whole, i)) for i, part in enumerate(public)]


@dataclass(frozen=True)
class _Private:
    """Stands for a private part, which is compiled only if the check turns to it."""

    whole: Callable[[], list[Part]]
    number: int

    def __getattr__(self, name: str) -> Any:
        return getattr(self.whole()[self.number].compiled.private, name)


def _kept(part: Part) -> Part:
    return replace(part, compiled=Compiled(part.compiled.public.kept(part.compiled.private), None))


def _with_private(part: Part, private: _Private) -> Part:
    return replace(part, compiled=Compiled(part.compiled.public, private))


def remembered(
    name: str, make: Callable[[], Value], is_current: Callable[[Value], bool] = lambda kept: True
) -> Value:
    """The value that was kept under a name, or else a new one, which is then kept.

    A cache that cannot be read or written costs time, and nothing else.
    """
    with suppress(OSError, EOFError, pickle.UnpicklingError):
        kept: Value = pickle.loads(recall(name))
        if is_current(kept):
            return kept
    value = make()
    with suppress(Unportable):
        keep(name, dumps(value))
    return value


def recall(name: str) -> bytes:
    """What was kept under this name. Raises OSError if nothing was."""
    return (_folder() / name).read_bytes()


def has(name: str) -> bool:
    with suppress(OSError):
        return (_folder() / name).exists()
    return False


def keep(name: str, content: bytes) -> None:
    with suppress(OSError):
        root = cache_root()
        root.mkdir(parents=True, exist_ok=True)
        root.chmod(0o700)  # It holds hidden cases.
        write_atomically(_folder() / name, content)
        _forget_the_oldest(root)


def _forget_the_oldest(root: Path) -> None:
    files = {path: path.stat() for path in root.glob("*/*")}
    size = 0
    for path in sorted(files, key=lambda path: -files[path].st_mtime):
        size += files[path].st_size
        if size > _KEPT_BYTES or time.time() - files[path].st_mtime > _KEPT_SECONDS:
            path.unlink()
            with suppress(OSError):  # Unless that was its last file.
                path.parent.rmdir()


def _folder() -> Path:
    """The cache's folder. Each version of fairdraw, Python, NumPy and SciPy has its own."""
    state = f"{installed_code()} {sys.version} {np.__version__} {scipy.__version__}"
    return cache_root() / hashlib.sha256(state.encode()).hexdigest()[:16]
