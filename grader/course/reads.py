"""Notes which data files an instructor's module reads as it loads, wherever they lie."""

import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

_reader: ContextVar[Path | None] = ContextVar("reader", default=None)
_opened: defaultdict[Path, set[str]] = defaultdict(set)

_SYSTEM = sys.prefix, sys.base_prefix, "/dev", "/etc", "/proc", "/sys", "/usr"


@contextmanager
def noting_reads(module: Path) -> Iterator[None]:
    _listen()
    _opened[module.resolve()].clear()
    token = _reader.set(module.resolve())
    try:
        yield
    finally:
        _reader.reset(token)


def files_read_by(module: Path) -> list[Path]:
    paths = map(Path, sorted(_opened[module.resolve()]))
    return [
        path
        for path in paths
        if path.is_file() and path.suffix not in (".py", ".pyc") and _is_the_courses(path, module)
    ]


def _is_the_courses(path: Path, module: Path) -> bool:
    """Libraries read their own files too, and their settings and caches in hidden folders."""
    own = set(module.resolve().parents)
    apart = [folder for folder in path.parents if folder not in own]
    return not any(
        folder.name.startswith(".") or folder.name == "site-packages" or str(folder) in _SYSTEM
        for folder in apart
    )


@cache
def _listen() -> None:
    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and (module := _reader.get()) and not isinstance(arguments[0], int):
            _opened[module].add(os.path.abspath(os.fsdecode(arguments[0])))  # noqa: PTH100

    sys.addaudithook(note)
