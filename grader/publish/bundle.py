"""Writes the public checks of an assignment, and the fairdraw that runs them."""

import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from secrets import token_hex
from typing import Any

import msgspec

from fairdraw.assignment import pickling
from fairdraw.assignment.compiling import make_once
from fairdraw.assignment.dependencies import digest_of
from fairdraw.assignment.instructor_code import (
    compile_parts,
    judge_solution,
    running,
    try_solution,
    working_in,
)
from fairdraw.assignment.pickling import Unportable
from fairdraw.assignment.released import (
    MANIFEST,
    Manifest,
    ReleasedTask,
    Stored,
    checks_file,
    this_fairdraw,
)
from fairdraw.assignment.tasks import BUNDLE, Assignment, Task
from fairdraw.checks.compiled import Compiled, Part
from fairdraw.checks.example_calls import example_calls
from fairdraw.checks.imported import ImportedQuestion
from fairdraw.checks.seeds import PUBLIC_SEED
from fairdraw.publish.allow_list import AllowList
from fairdraw.publish.secrets import search_for_secrets
from fairdraw.publish.wheel import build_wheel
from fairdraw.reports.files import write_atomically
from fairdraw.submissions.program import Language


@dataclass
class Bundle:
    wheel: Path
    #: The exercises that have a check in it, and what is left for grading, by exercise.
    checked: list[str] = field(default_factory=list)
    at_grading: dict[str, str] = field(default_factory=dict)
    #: A call for students to try, by exercise, in each language that can say one.
    examples: dict[str, dict[Language, str]] = field(default_factory=dict)
    #: For the instructor: why a check was left out, and which of their functions went in.
    reasons: list[str] = field(default_factory=list)
    functions: list[str] = field(default_factory=list)
    #: By exercise: a name that is new whenever its check is made again.
    stamps: dict[str, str] = field(default_factory=dict)


@dataclass
class _Entry:
    """All that a bundle holds and says of one exercise."""

    checks: bytes = b""
    at_grading: str = ""
    examples: dict[Language, str] | None = None
    reasons: list[str] = field(default_factory=list)
    functions: set[str] = field(default_factory=set)
    stamp: str = field(default_factory=token_hex)


def write_bundle(
    assignment: Assignment,
    folder: Path,
    cores: int = 1,
    *,
    add_handouts: Callable[[Bundle], None] | None = None,
    secrets: Mapping[str, str] = {},
) -> Bundle:
    """Write the checks, the wheel, the data files and any handouts, and search all for secrets.

    `secrets` has further texts to search for, each with a phrase for what it is.
    """
    bundle = _write_checks(assignment, folder, cores)
    if add_handouts:
        add_handouts(bundle)
    search_for_secrets(assignment, folder, secrets)
    return bundle


def _write_checks(assignment: Assignment, folder: Path, cores: int) -> Bundle:
    (folder / BUNDLE).mkdir(parents=True, exist_ok=True)
    bundle = Bundle(build_wheel(folder / BUNDLE, solutions=False))
    for name, source in assignment.data_files.items():
        write_atomically(folder / name, source.read_bytes())
    entries, tasks = _entries(assignment.without_imported(), folder, cores), []
    for task in assignment.tasks:
        id = task.exercise.id
        exercise = task.exercise
        entry = _imported_entry(exercise) if isinstance(exercise, ImportedQuestion) else entries[id]
        if entry.checks:
            write_atomically(checks_file(folder, id), entry.checks)
            tasks.append(ReleasedTask(id, task.points, task.limits, task.find_lines))
            bundle.checked.append(id)
        if entry.at_grading:
            bundle.at_grading[id] = entry.at_grading
        if entry.examples is not None:
            bundle.examples[id] = entry.examples
        bundle.reasons += entry.reasons
        bundle.functions = sorted({*bundle.functions, *entry.functions})
        bundle.stamps[id] = entry.stamp
    manifest = Manifest(
        this_fairdraw(),
        assignment.title,
        tasks,
        list(assignment.data_files),
        bundle.at_grading,
        assignment.exact_names,
        assignment.packages,
    )
    write_atomically(folder / BUNDLE / MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)))
    return bundle


def _entries(assignment: Assignment, folder: Path, cores: int) -> dict[str, _Entry]:
    # Whether a helper may go out depends on every other exercise, which may hold it secret.
    others = [task.fingerprint for task in assignment.tasks]
    others += [digest_of(file).hex() for file in assignment.sources[1:]]
    work = _EntryMaker(folder)
    return make_once(work, "release", assignment, assignment.tasks, cores, own_label=others).values


def _imported_entry(question: ImportedQuestion) -> _Entry:
    if not (released := question.released()):
        return _Entry(at_grading="everything")
    has_hidden = any(test.hidden_lines for test in question.group.tests)
    checks = zlib.compress(pickling.dumps(released), level=1)
    return _Entry(checks, "hidden tests" if has_hidden else "")


@dataclass
class _EntryMaker:
    #: It holds the files that students get.
    folder: Path
    _allowed: AllowList | None = None

    def __call__(self, assignment: Assignment, task: Task) -> _Entry:
        allowed = self._allowed = self._allowed or AllowList(assignment)
        entry = _Entry()
        if parts := _public_parts(task, allowed, entry, self.folder):
            allowed.released = entry.functions
            stored = pickling.dumps(Stored(task.exercise.brief, parts), allowed.note)
            entry.checks = zlib.compress(stored, level=1)
        return entry


def _public_parts(task: Task, allowed: AllowList, entry: _Entry, folder: Path) -> list[Part]:
    """Each part that can do without secrets. The entry is told of the others."""
    id = task.exercise.id
    parts: list[Part] = []
    left: list[str | None] = []
    every_part = compile_parts(task.declared, PUBLIC_SEED)
    try_solution(task.declared, PUBLIC_SEED, every_part)
    if not task.exercise.brief.is_variable:
        with running(task.declared, f"{id} has no example call"):
            entry.examples = example_calls(task.declared, every_part[0].compiled.public)
    for part in every_part:
        if part.hidden:
            left.append("hidden checks")
            continue
        with running(task.declared, f"{id} cannot be released"):
            compiled, left_out = part.compiled.public.released(part.compiled.private)
        try:
            allowed.inspect_inputs(task.declared, compiled.public.inputs())
            pickling.dumps(compiled, allowed.inspect)
            _require_its_files(task, compiled, folder)
        except Unportable as reason:
            entry.reasons.append(f"{id}: {part.name or 'its check'} is left out, as {reason}.")
            if not part.name:
                entry.at_grading = "everything"
                return []
            left.append(part.name)
        else:
            parts.append(replace(part, compiled=compiled))
            left.append(left_out)
    entry.at_grading = ", and ".join(dict.fromkeys(filter(None, left)))
    return parts


def _require_its_files(task: Task, check: Compiled[Any], folder: Path) -> None:
    """Require that an instructor's check runs among the files that students get."""
    if task.exercise.folder:
        try:
            with working_in(folder):
                judge_solution(task.declared, check, PUBLIC_SEED)
        except OSError as error:
            raise Unportable(f"it reads a file that is not in data_files ({error})") from error
