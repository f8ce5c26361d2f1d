"""The catalogue as a self-check sees it: compiled once, and then read from the user's cache.

A pass then needs neither `scipy.stats` nor the solutions, which take a second to import.
"""

import hashlib
import pickle
import shutil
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
from platformdirs import user_cache_path

from fairdraw.checks.brief import Brief
from fairdraw.checks.compiled import Checkable, Compiled, Part
from fairdraw.checks.exercise import Exercise
from fairdraw.checks.seeds import PRACTICE_SEEDS, PUBLIC_SEED
from fairdraw.course.catalogue import catalogue, compile_parts, exercises_in, packs
from fairdraw.course.fingerprints import OWN_CODE, code_digest
from fairdraw.course.release.portable import Unportable, dumps
from fairdraw.reports.files import write_atomically

_KEPT_SECONDS = 30 * 86_400

Value = TypeVar("Value")


@cache
def cached_catalogue() -> dict[str, Checkable]:
    return _remembered(
        "index",
        lambda: {
            id: _Cached(exercise.brief, exercise.solution.__module__, exercise.is_random)
            for id, exercise in catalogue().items()
        },
    )


@dataclass(eq=False)
class _Cached(Checkable):
    brief: Brief
    module: str
    #: The others compile at once, and to fresh inputs for every seed.
    is_random: bool

    def declaration(self) -> Exercise:
        return next(e for e in exercises_in(import_module(self.module)) if e.id == self.id)

    def parts(self, seed: int) -> list[Part]:
        if not self.is_random or seed not in PRACTICE_SEEDS:
            return compile_parts(self.declaration(), seed)
        whole = cache(lambda: compile_parts(self.declaration(), PUBLIC_SEED))
        public = _remembered(self.id, lambda: [_with_private(part, None) for part in whole()])
        return [_with_private(part, _Private(whole, i)) for i, part in enumerate(public)]


@dataclass(frozen=True)
class _Private:
    """Stands for a private part, which is compiled only if the check turns to it."""

    whole: Callable[[], list[Part]]
    number: int

    def __getattr__(self, name: str) -> Any:
        return getattr(self.whole()[self.number].compiled.private, name)


def _with_private(part: Part, private: _Private | None) -> Part:
    return replace(part, compiled=Compiled(part.compiled.public, private))


def _remembered(name: str, make: Callable[[], Value]) -> Value:
    """A cache that cannot be read or written costs time, and nothing else."""
    path = _folder() / name
    with suppress(OSError, EOFError, pickle.UnpicklingError):
        kept: Value = pickle.loads(path.read_bytes())
        return kept
    value = make()
    with suppress(OSError, Unportable):
        write_atomically(path, dumps(value))
        for other in path.parent.parent.iterdir():
            if time.time() - other.stat().st_mtime > _KEPT_SECONDS:
                shutil.rmtree(other)
    return value


@cache
def _folder() -> Path:
    """One for each state of all that a compiled exercise depends on."""
    code = code_digest(*OWN_CODE, *sorted({entry.module.partition(".")[0] for entry in packs()}))
    state = f"{code} {sys.version} {np.__version__} {scipy.__version__}"
    return (
        user_cache_path("fairdraw") / "compiled" / hashlib.sha256(state.encode()).hexdigest()[:16]
    )
