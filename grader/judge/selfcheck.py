"""Checks one's own work: in a worker that refuses what grading would, but is not confined."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from fairdraw.assignment.cache import practice_catalogue
from fairdraw.assignment.released import read_release, release_around
from fairdraw.assignment.tasks import Assignment, assignment_of
from fairdraw.checks.brief import listed
from fairdraw.checks.seeds import PRACTICE_SEEDS, practice_seed
from fairdraw.errors import InputError, did_you_mean, require_file
from fairdraw.judge.judge import Judge, results_of
from fairdraw.reports.records import Results
from fairdraw.sandbox.sandbox import Sandbox
from fairdraw.submissions.code import Code
from fairdraw.submissions.program import Unreadable
from fairdraw.submissions.submission import read_submission


def assignment_for(work: Path, named: Path | None) -> Assignment | None:
    """The assignment that was named, or else that of the release in which the work lies."""
    if named:
        from fairdraw.assignment.file import read_assignment  # A starter need not wait for it.

        return read_assignment(named, practice_catalogue)
    release = release_around(work)
    return read_release(release) if release else None


def whole_catalogue() -> Assignment:
    return assignment_of("Self-check", practice_catalogue().values())


def _require_a_check(assignment: Assignment) -> None:
    """Checking nothing must not look like success."""
    if not assignment.tasks:
        left = listed(list(assignment.at_grading or ["this"]))
        raise InputError(f"nothing was checked: only grading checks {left}.")


class SelfCheck:
    """Checks a file as often as it is asked to, with one seed and a warm sandbox."""

    def __init__(
        self, path: Path, assignment: Assignment | None, seed: int | None, sandbox: Sandbox
    ) -> None:
        """The `sandbox` is a new one, from `self_check_sandbox`."""
        self._path, self._assignment = require_file(path), assignment
        self._seed = practice_seed() if seed is None else seed
        self._judges: dict[tuple[str, ...], Judge] = {}
        self._sandbox = sandbox
        if assignment:
            sandbox.add_data(assignment.data_files)

    def run(self, ids: Sequence[str] = ()) -> Results:
        """Check `ids`, else the assignment, else every exercise that the file defines."""
        code = self._read()
        ids = ids or self.exercises(code)
        # Within an assignment, the exercises that are not asked about have a claim on functions.
        sheet = self._assignment or whole_catalogue().only(ids)
        asked = sheet.only(ids)
        _require_a_check(asked)
        if (key := tuple(sheet.exercises)) not in self._judges:
            self._judges[key] = Judge(sheet, self._seed, prepare=())
            self._judges[key].remembers_lines = self._seed in PRACTICE_SEEDS
        judge, path = self._judges[key], self._path.resolve()
        for task in asked.tasks:
            # An error in an exercise is the instructor's, and stops the check.
            judge.parts_of(task)
        name = path.name if path.is_dir() else path.stem
        result = judge.grade(name, code, self._sandbox, asked.tasks)
        shown = [exercise.for_the_student() for exercise in result.exercises]
        return results_of(asked, self._seed, [replace(result, exercises=shown)])

    def exercises(self, code: Code | None = None) -> list[str]:
        if self._assignment:
            _require_a_check(self._assignment)
            return list(self._assignment.exercises | (self._assignment.at_grading or {}))
        code, known = code or self._read(), whole_catalogue().exercises
        if ids := [id for id in known if id in code.names]:
            return ids
        for refusal in code.unreadable.values():
            raise InputError(str(refusal))
        hints = (did_you_mean(name, known) for name in sorted(code.names))
        hint = next(filter(None, hints), " Name one with -e: `fairdraw list` shows them.")
        raise InputError(f"{self._path}: it defines no exercise's function.{hint}")

    def is_left_for_grading(self, id: str) -> bool:
        return self._assignment is not None and id not in self._assignment.exercises

    def _read(self) -> Code:
        read = self._assignment.read if self._assignment else read_submission
        try:
            return Code(read(require_file(self._path).resolve(), own=True), self._sandbox.outline_r)
        except Unreadable as error:
            raise InputError(str(error)) from None
