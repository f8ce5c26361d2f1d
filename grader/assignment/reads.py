"""Notes which files an instructor's module imports and reads, and which folders it lists."""

import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

_reader: ContextVar[Path | None] = ContextVar("reader", default=None)
_opened: defaultdict[Path, set[str]] = defaultdict(set)
_listed: defaultdict[Path, set[str]] = defaultdict(set)

_SYSTEM = sys.prefix, sys.base_prefix, "/dev", "/etc", "/proc", "/sys", "/usr"
_LIBRARIES = {"fairdraw", *sys.stdlib_module_names}


@contextmanager
def noting_reads(module: Path) -> Iterator[None]:
    _listen()
    token = _reader.set(module.resolve())
    try:
        yield
    finally:
        _reader.reset(token)


def files_read_by(module: Path) -> list[Path]:
    libraries = [m for name, m in sys.modules.items() if name.partition(".")[0] in _LIBRARIES]
    known = {str(module.resolve()), *(getattr(m, "__file__", None) for m in libraries)}
    paths = map(Path, sorted(_opened[module.resolve()] - known))
    return [path for path in paths if path.is_file() and _is_the_courses(path, module)]


def folders_listed_by(module: Path) -> list[Path]:
    folders = map(Path, sorted(_listed[module.resolve()]))
    return [folder for folder in folders if _is_the_courses(folder / "*", module)]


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
        if event not in ("open", "os.listdir", "os.scandir") or not (module := _reader.get()):
            return
        if isinstance(arguments[0], int):
            return
        path = os.path.abspath(os.fsdecode(arguments[0] or ""))  # noqa: PTH100
        if event == "open":
            with suppress(ValueError):  # An import may open the bytecode alone.
                path = source_from_cache(path) if path.endswith(".pyc") else path
            if not arguments[2] & os.O_WRONLY:
                _opened[module].add(path)
        elif "importlib" not in sys._getframe(1).f_code.co_filename:  # It lists all of sys.path.
            _listed[module].add(path)

    sys.addaudithook(note)
