"""The checks of a release, as they lie in its `.fairdraw` folder."""

import pickle
import zlib
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from fairdraw.assignment.catalogue import code_digest
from fairdraw.assignment.packages import Packages
from fairdraw.assignment.tasks import BUNDLE, Assignment, Task
from fairdraw.checks.brief import Brief
from fairdraw.checks.compiled import Checkable, Part
from fairdraw.errors import InputError, require_file
from fairdraw.sandbox.limits import Limits

MANIFEST = "release.json"


class ReleasedTask(Struct):
    id: str
    points: float
    limits: Limits
    find_lines: bool = True


class Manifest(Struct):
    #: Checks are stored as the objects of one fairdraw, which the release brings along.
    made_by: str
    title: str
    exercises: list[ReleasedTask]
    data_files: list[str]
    at_grading: dict[str, str]
    exact_names: bool = False
    packages: Packages | None = None


class Stored(Checkable):
    """An exercise that was compiled once, for everybody."""

    def __init__(self, brief: Brief, parts: list[Part]) -> None:
        self.brief, self._parts = brief, parts

    def parts(self, seed: int) -> list[Part]:
        return self._parts


def this_fairdraw() -> str:
    return code_digest("fairdraw.checks", "fairdraw.stats", "fairdraw.assignment.pickling")


def checks_file(folder: Path, id: str) -> Path:
    return folder / BUNDLE / f"{id}.checks"


def release_around(path: Path) -> Path | None:
    """The folder of the release that a file or folder lies in."""
    path = require_file(path).absolute()
    for folder in path, *path.parents:
        manifest = folder / BUNDLE / MANIFEST
        # Its checks are code, which someone else could have left in a shared folder above.
        if manifest.is_file() and manifest.stat().st_uid == path.stat().st_uid:
            return folder
    return None


def read_release(folder: Path) -> Assignment:
    """The assignment in a release. This runs its code, so it is for one's own copy alone."""
    manifest = _read(folder / BUNDLE / MANIFEST)
    if manifest.made_by != this_fairdraw():
        raise InputError(
            f"{folder}: its checks need the fairdraw that comes with them. There, in a virtual"
            " environment of its own, run `pip install --force-reinstall -r requirements.txt`."
        )
    tasks = [
        Task(_read(checks_file(folder, e.id)), e.points, e.limits, find_lines=e.find_lines)
        for e in manifest.exercises
    ]
    for task in tasks:
        task.exercise.folder = folder.resolve()
    data_files = {name: folder / name for name in manifest.data_files}
    for path in data_files.values():
        if not path.is_file():
            raise InputError(f"{path}: it is missing. Restore it from the starter repository.")
    return Assignment(
        manifest.title,
        tasks,
        data_files,
        at_grading=manifest.at_grading,
        exact_names=manifest.exact_names,
        packages=manifest.packages,
    )


def _read(path: Path) -> Any:
    try:
        if path.name == MANIFEST:
            return msgspec.json.decode(path.read_bytes(), type=Manifest)
        return pickle.loads(zlib.decompress(path.read_bytes()))
    except (FileNotFoundError, zlib.error, msgspec.DecodeError):
        raise InputError(
            f"{path}: it is missing or damaged. Restore it from the starter repository."
        ) from None
