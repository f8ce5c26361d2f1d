"""Checks one's own file."""

from collections.abc import Sequence
from pathlib import Path

from fairdraw.checks.seeds import fresh_seed
from fairdraw.course.assignment import Assignment, assignment_of
from fairdraw.course.catalogue import catalogue
from fairdraw.course.judge import Judge
from fairdraw.errors import InputError, did_you_mean, require_file
from fairdraw.reports.records import Results
from fairdraw.sandbox.sandbox import Sandbox, unconfined_plan
from fairdraw.submissions.program import Unreadable
from fairdraw.submissions.submission import read_submission


def check_file(
    path: Path, assignment: Assignment | None, ids: Sequence[str], seed: int | None
) -> Results:
    """Check one's own file: on `ids`, else on the assignment, else on all that it defines."""
    try:
        submission = read_submission(require_file(path).resolve(), own=True)
    except Unreadable as error:
        raise InputError(str(error)) from None
    if not assignment:
        assignment = assignment_of("Self-check", catalogue().values())
        ids = ids or [id for id in assignment.exercises if id in submission.functions]
        if not ids:
            hints = (did_you_mean(name, catalogue()) for name in sorted(submission.functions))
            hint = next(filter(None, hints), " `fairdraw list` shows their names.")
            raise InputError(f"{path}: it defines no exercise's function.{hint}")
    if ids:
        assignment = assignment.only(ids)
    with unconfined_plan(assignment.data_files) as plan, Sandbox(plan) as sandbox:
        judge = Judge(assignment, fresh_seed() if seed is None else seed)
        name = path.resolve().name if path.is_dir() else path.stem
        return judge.results([judge.grade(name, submission, sandbox)])
