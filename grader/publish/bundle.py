"""Writes the public checks of an assignment, and the fairdraw that runs them."""

import lzma
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from fairdraw.assignment import pickling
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


def write_bundle(assignment: Assignment, folder: Path) -> Bundle:
    """Write the checks, the wheel and the data files, and verify that they hold no secret."""
    (folder / BUNDLE).mkdir(parents=True, exist_ok=True)
    allowed = AllowList(assignment)
    bundle = Bundle(build_wheel(folder / BUNDLE, solutions=False))
    for name, source in assignment.data_files.items():
        write_atomically(folder / name, source.read_bytes())
    entries = []
    for task in assignment.tasks:
        brief = task.exercise.brief
        if parts := _public_parts(task, allowed, bundle, folder):
            stored = pickling.dumps(Stored(brief, parts), allowed.note)
            write_atomically(checks_file(folder, brief.id), lzma.compress(stored, preset=1))
            entries.append(ReleasedTask(brief.id, task.points, task.limits, task.find_lines))
    bundle.checked, bundle.functions = [entry.id for entry in entries], sorted(allowed.released)
    manifest = Manifest(
        this_fairdraw(),
        assignment.title,
        entries,
        list(assignment.data_files),
        bundle.at_grading,
        assignment.exact_names,
        assignment.packages,
    )
    write_atomically(folder / BUNDLE / MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)))
    search_for_secrets(assignment, folder)
    return bundle


def _public_parts(task: Task, allowed: AllowList, bundle: Bundle, folder: Path) -> list[Part]:
    """Each part that can do without secrets. The bundle is told of the others."""
    id = task.exercise.id
    parts: list[Part] = []
    left: list[str | None] = []
    every_part = compile_parts(task.declared, PUBLIC_SEED)
    try_solution(task.declared, PUBLIC_SEED, every_part)
    if not task.exercise.brief.is_variable:
        with running(task.declared, f"{id} has no example call"):
            bundle.examples[id] = example_calls(task.declared, every_part[0].compiled.public)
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
            bundle.reasons.append(f"{id}: {part.name or 'its check'} is left out, as {reason}.")
            if not part.name:
                bundle.at_grading[id] = "everything"
                return []
            left.append(part.name)
        else:
            parts.append(replace(part, compiled=compiled))
            left.append(left_out)
    if any(left):
        bundle.at_grading[id] = ", and ".join(dict.fromkeys(filter(None, left)))
    return parts


def _require_its_files(task: Task, check: Compiled[Any], folder: Path) -> None:
    """Require that an instructor's check runs among the files that students get."""
    if task.exercise.folder:
        try:
            with working_in(folder):
                judge_solution(task.declared, check, PUBLIC_SEED)
        except OSError as error:
            raise Unportable(f"it reads a file that is not in data_files ({error})") from error
