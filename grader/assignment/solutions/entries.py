"""Finds the entries of an assignment that name a solution, and makes their exercises."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fairdraw.assignment.solutions.declaring import FREE_STEP, declared
from fairdraw.assignment.solutions.helper_calls import identifier
from fairdraw.assignment.solutions.observing import Observations, observe
from fairdraw.assignment.solutions.options import SolutionOptions
from fairdraw.assignment.solutions.solution_file import SolutionFile
from fairdraw.assignment.toml import convert
from fairdraw.checks.exercise import Exercise
from fairdraw.errors import InputError, did_you_mean
from fairdraw.sandbox.limits import Limits

#: However little time students get, a call of the solution gets this much.
_LEAST_SECONDS = 2.0


class SolutionExercises(NamedTuple):
    #: By the entry's key: its exercise, and its keys that any exercise may have.
    exercises: dict[str, Exercise]
    rest: dict[str, dict[str, Any]]
    #: All that it takes to make these exercises again.
    files: list[Path]


def solved_entries(
    sheet: Path,
    entries: Mapping[str, Mapping[str, Any]],
    *,
    other_keys: Collection[str],
    documents: Sequence[str],
    data_files: Mapping[str, Path],
    limits: Limits,
    exact_names: bool,
) -> SolutionExercises:
    """An entry that names no solution has one if any of the `documents` defines its name."""
    files: dict[tuple[str, str | None], SolutionFile] = {}

    def file_of(name: str, extras: str | None = None) -> SolutionFile:
        if (name, extras) not in files:
            more = sheet.parent / extras if extras else None
            files[name, extras] = SolutionFile(sheet.parent / name, more, data_files)
        return files[name, extras]

    observations: dict[str, tuple[Observations, SolutionOptions]] = {}
    rest, needed = {}, [file_of(name).path for name in documents]
    for key, entry in entries.items():
        table = {name.lower(): value for name, value in entry.items()}
        name = str(table.get("exercise", key))
        for document in documents:
            if "solution" not in table and file_of(document).may_define(name):
                table["solution"] = document
        if "solution" not in table:
            continue
        options, rest[key] = _split(table, key, other_keys)
        file = file_of(options.solution, options.extras)
        seconds = table.get("cpu_seconds")
        if not isinstance(seconds, int | float):
            seconds = limits.cpu_seconds
        own = Limits(max(seconds, _LEAST_SECONDS), max(limits.memory_mb, Limits().memory_mb))
        observed = observe(file, name, options, own)
        observations[key] = observed, options
        _require_right_handouts(observed, file, sheet.parent, data_files)
        if observed.form.kind == "kernel" and not options.stated_kind:
            raise InputError(
                f"{observed.solution.location}: `{observed.solution.name}` makes one step of a"
                f' chain. If the sheet fixes that step, add kind = "kernel". {FREE_STEP}'
            )
        if exact_names and not observed.form.is_as_returned:
            raise InputError(
                f"exact_names cannot be used with {key}: what is judged must be picked out of its"
                " result, and only the search does that for a student's."
            )
        needed += [*file.code_files, *file.data_files([*file.texts, repr(options)])]

    secrets = {name for observed, _ in observations.values() for name in observed.secrets}
    exercises = {}
    for key, (observed, options) in observations.items():
        try:
            exercises[key] = declared(observed, options, identifier(key), secrets)
        except InputError:
            raise
        except (TypeError, ValueError) as error:
            raise InputError(f"{key}: {str(error).removesuffix('.')}.") from None
    handed_out = {path.resolve() for path in data_files.values()}
    return SolutionExercises(
        exercises, rest, [p for p in dict.fromkeys(needed) if p.resolve() not in handed_out]
    )


def _split(
    table: dict[str, Any], key: str, other_keys: Collection[str]
) -> tuple[SolutionOptions, dict[str, Any]]:
    ours = SolutionOptions.__struct_fields__
    for name in table.keys() - {*ours, *other_keys}:
        raise InputError(
            f"unknown key {name!r} for {key}.{did_you_mean(name, [*ours, *other_keys])}"
        )
    own = {name: value for name, value in table.items() if name in ours}
    for name in "given", "returns", "mistakes", "also_correct", "checks", "hidden", "extreme":
        if isinstance(own.get(name), str):
            own[name] = [own[name]]
    if isinstance(kind := own.get("kind"), str):
        own["kind"] = kind = kind.strip().lower()
        kinds = "values", "sampler", "estimator", "chain", "kernel", "variable"
        if kind not in (*kinds, "deterministic"):
            raise InputError(f"kind for {key}: it must be one of {', '.join(kinds)}.")
    rest = {name: value for name, value in table.items() if name not in (*ours, "exercise")}
    return convert(own, SolutionOptions, key), rest


def _require_right_handouts(
    observed: Observations, file: SolutionFile, folder: Path, data_files: Mapping[str, Path]
) -> None:
    """Students' code must be able to read the solution's data, and never the solution."""
    handed_out = {path.resolve(): name for name, path in data_files.items()}
    answers = observed.solution, *observed.right_answers, *observed.mistakes
    written_in = {file.path.name, *(answer.location.file for answer in answers)}
    for path in file.code_files:
        is_secret = any(Path(name).name == path.name for name in written_in)
        if is_secret and path.resolve() in handed_out:
            raise InputError(f"data_files would let students read {handed_out[path.resolve()]}.")
    for path in file.data_files(observed.texts):
        if path.resolve() not in handed_out:
            name = Path(os.path.relpath(path, folder)).as_posix()
            raise InputError(
                f"{observed.solution.location}: `{observed.solution.name}` needs {name}, which"
                f' students\' code could not read. Add "{name}" to data_files, or name what is read'
                " from it under `given`."
            )
