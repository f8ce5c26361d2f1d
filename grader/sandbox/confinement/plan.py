"""What a fork server is told about its confinement, and which files it may read."""

import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from glob import escape
from pathlib import Path
from typing import Literal

from msgspec import Struct

from fairdraw.sandbox.installation import package_data_folders, python_folders, r_folders

Method = Literal["landlock", "jail", "none"]

_SYSTEM = (
    "/lib",
    "/lib64",
    "/usr/lib",
    "/usr/lib64",
    "/usr/local/lib",
    "/usr/share/fonts",
    "/usr/share/zoneinfo",
    "/etc/ld.so.cache",
)


class Plan(Struct, frozen=True):
    method: Method
    #: The folder that holds the scratch folders and the data. A jail has it as its root.
    root: str
    #: The server's own scratch folder, relative to the root.
    scratch: str = ""
    #: For Landlock: what may be read, and the folders that may only be listed.
    readable: list[str] = []
    listable: list[str] = []
    #: Modules, and R packages, that every job will import.
    preload: list[str] = []
    r_preload: list[str] = []
    #: For a self-check, which is not confined but refuses what grading would: the only folders in
    #: which the code may write.
    own_folders: list[str] = []


def hidden_paths(secrets: Iterable[Path]) -> set[Path]:
    """Each secret by its real path and as a link, and a secret module's bytecode too."""
    paths = list(secrets)
    for path in [*paths]:
        with suppress(PermissionError):  # What the judge cannot reach, a worker cannot either.
            paths += path.parent.glob(f"__pycache__/{escape(path.stem)}.*.pyc")
    return {form for path in paths for form in (path.resolve(), path.parent.resolve() / path.name)}


def readable_paths(secrets: Iterable[Path]) -> tuple[list[str], list[str]]:
    """The paths that a worker may read, and the folders that it may only list.

    The first are Python, R and the system's libraries, less the secrets. Landlock can only allow,
    so a folder that holds a secret is allowed entry by entry.
    """
    hidden = hidden_paths(secrets)
    # The folder above the standard library holds a Conda or pyenv build's shared libraries.
    roots = [*python_folders(), Path(sysconfig.get_path("stdlib")).parent]
    roots += [*package_data_folders(), *r_folders(), *map(Path, _SYSTEM)]
    readable: list[str] = []
    listable: list[str] = []
    for root in {root.resolve() for root in roots if root.exists()}:
        for path, whole in _without(root, hidden):
            (readable if whole else listable).append(str(path))
    return sorted(set(readable)), sorted(set(listable))


def _without(path: Path, hidden: set[Path]) -> Iterator[tuple[Path, bool]]:
    if path in hidden or path.is_symlink():
        return
    whole = not any(path in secret.parents for secret in hidden)
    yield path, whole
    if not whole:
        for entry in path.iterdir():
            yield from _without(entry, hidden)
