"""Finds the exercises of the installed packs, through their entry points."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.metadata import EntryPoints, entry_points
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from fairdraw.checks.compiled import Checkable
from fairdraw.checks.exercise import Exercise
from fairdraw.errors import InputError, did_you_mean

Kind = TypeVar("Kind", bound=Checkable)

_GROUP = "fairdraw.exercises"
_OWN_CODE = "fairdraw", "fairdraw.exercises", "fairdraw.reference", "fairdraw.reports"


@dataclass(frozen=True)
class Topic:
    name: str
    title: str
    exercises: list[Exercise]


@cache
def packs() -> EntryPoints:
    return entry_points(group=_GROUP)


@cache
def topics() -> list[Topic]:
    """An entry point names a module of exercises, or a package whose TOPICS lists such modules."""
    if not packs():
        raise InputError(
            "this fairdraw came with a starter repository. It checks work in that folder, and has"
            " no catalogue."
        )
    modules: list[ModuleType] = []
    for entry in packs():
        pack = entry.load()
        names = getattr(pack, "TOPICS", [])
        modules += [import_module(f"{pack.__name__}.{name}") for name in names] or [pack]
    return [
        Topic(module.__name__.rpartition(".")[2], _title(module), exercises_in(module))
        for module in modules
    ]


def catalogue() -> dict[str, Exercise]:
    return {exercise.id: exercise for topic in topics() for exercise in topic.exercises}


def pack_folders() -> list[Path]:
    """Where the installed packs, and so their solutions, lie."""
    roots = [import_module(entry.module.partition(".")[0]) for entry in packs()]
    return [Path(path) for root in roots for path in getattr(root, "__path__", [root.__file__])]


def find(id: str, exercises: Mapping[str, Kind]) -> Kind:
    # From R, a name comes with an underscore for each dot.
    by_lower_case = {
        name.lower().replace(".", "_"): exercise for name, exercise in exercises.items()
    }
    if exercise := exercises.get(id) or by_lower_case.get(id.strip().lower().replace(".", "_")):
        return exercise
    if not packs() or id in catalogue():
        raise InputError(f"{id} is not in this assignment, which has {', '.join(exercises)}.")
    hint = did_you_mean(id, exercises) or " `fairdraw list` shows the catalogue."
    raise InputError(f"there is no exercise {id!r}.{hint}")


def exercises_in(module: ModuleType) -> list[Exercise]:
    return [
        value
        for value in vars(module).values()
        if isinstance(value, Exercise) and value.solution.__module__ == module.__name__
    ]


def _title(module: ModuleType) -> str:
    return (module.__doc__ or module.__name__).splitlines()[0].removesuffix(".")


@cache
def code_digest(*packages: str) -> str:
    """A digest of the source of installed packages and modules. It imports none."""
    files: dict[str, None] = {}
    for spec in filter(None, map(find_spec, dict.fromkeys(packages))):
        inside = [file for top in spec.submodule_search_locations or [] for file in _sources(top)]
        files |= dict.fromkeys(inside or [spec.origin or ""])
    return hashlib.sha256(b"".join(Path(file).read_bytes() for file in files)).hexdigest()


def _sources(top: str) -> list[str]:
    """By `os.walk`, since pathlib's walk would be a twentieth of a self-check's time."""
    files = [os.path.join(folder, name) for folder, _, names in os.walk(top) for name in names]  # noqa: PTH118
    return sorted(file for file in files if file.endswith((".py", ".R")))


def installed_code() -> str:
    """A digest of fairdraw and of every pack of exercises."""
    return code_digest(*_OWN_CODE, *sorted({entry.module.partition(".")[0] for entry in packs()}))
