"""Grades one submission on a platform, and rewrites the platform's results after each exercise."""

import dataclasses
import os
import sys
import time
import traceback
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from fairdraw.assignment.file import read_assignment
from fairdraw.assignment.tasks import Assignment
from fairdraw.checks.seeds import fresh_seed
from fairdraw.errors import InputError
from fairdraw.judge.confining import confined_plan
from fairdraw.judge.judge import Judge
from fairdraw.publish.platforms.autograder import Autograder, Platform
from fairdraw.publish.platforms.timetable import in_turn
from fairdraw.reports import platforms
from fairdraw.reports.files import write_atomically
from fairdraw.reports.html.pages import student_page
from fairdraw.reports.records import ExerciseResult, Results, SubmissionResult
from fairdraw.reports.text import explain, printable_lines
from fairdraw.sandbox.sandbox import Sandbox

_OUT_OF_TIME = (
    "The platform's time ran out before this could be judged, so it has no score yet."
    " Make your slowest functions faster and submit again, or ask your instructor."
)


def autograde(folder: Path, submission: Path, out: Path) -> bool:
    """Write the results to `out`, and return whether the grader itself worked throughout."""
    autograder = Autograder.read(folder)
    (blank,) = autograder.blank.submissions
    latest = {result.id: result for result in blank.exercises}

    def publish() -> None:
        total = replace(SubmissionResult.total(blank.id, [*latest.values()]), marks=blank.marks)
        _write(autograder.platform, replace(autograder.blank, submissions=[total]), out)

    publish()
    try:
        for result in _verdicts(autograder, folder, submission, out):
            latest[result.id] = result
            publish()
            # Gradescope shows its log to the instructor alone.
            if result.withheld and autograder.platform == "gradescope":
                print(f"{result.id}, on the hidden cases:\n{explain(result.withheld)}", flush=True)
    except Exception as error:
        _log(error)
    return not any(result.grader_fault for result in latest.values())


def rehearse(folder: Path) -> None:
    """Load and compile the assignment, so that what it lacks shows before anyone submits."""
    assignment = read_assignment(folder / Autograder.read(folder).assignment)
    for source in assignment.sources:
        if not source.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{source}: name it relative to the assignment file.")
    Judge(assignment, fresh_seed())


def _verdicts(
    autograder: Autograder, folder: Path, submission: Path, out: Path
) -> Iterator[ExerciseResult]:
    deadline = time.monotonic() + autograder.seconds
    assignment = _within(read_assignment(folder / autograder.assignment), autograder.memory_mb)
    seed = fresh_seed() if autograder.seed is None else autograder.seed
    (blank,) = autograder.blank.submissions
    unseen = {result.id: result for result in blank.exercises}

    def work(id: str, sandbox: Sandbox) -> ExerciseResult | None:
        try:
            # Compiling one exercise at a time keeps the memory low, and a fault in it to itself.
            judge = Judge(assignment.only([id]), seed)
        except Exception as error:
            _log(error)
            return None
        return judge.grade_file(blank.id, submission, sandbox).exercises[0]

    private, trust = [folder, submission, out.parent], autograder.trust_submissions
    with confined_plan(assignment, private, trust_submissions=trust) as (plan, confinement):
        print(f"Confinement: {confinement.method}.", flush=True)
        for id, result in in_turn(work, [*unseen], plan, deadline):
            failed = unseen.pop(id)
            yield result or failed
    for result in unseen.values():
        yield replace(result, message=_OUT_OF_TIME, grader_fault=False)


def _within(assignment: Assignment, memory_mb: int) -> Assignment:
    """The student's code must run out of memory before the container does, which ends the run."""
    tasks = [
        dataclasses.replace(task, limits=replace(task.limits, memory_mb=memory_mb))
        if task.limits.memory_mb > memory_mb
        else task
        for task in assignment.tasks
    ]
    return dataclasses.replace(assignment, tasks=tasks)


def _write(platform: Platform, results: Results, out: Path) -> None:
    match platform:
        case "gradescope":
            write_atomically(out, platforms.gradescope_json(results))
        case "prairielearn":
            write_atomically(out, platforms.prairielearn_json(results))
        case "classroom50":
            write_atomically(out, platforms.classroom50_json(results, os.environ))
            write_atomically(
                out.with_name("release-body.md"), platforms.classroom50_release_body(results)
            )
            page = student_page(results, results.submissions[0])
            write_atomically(out.with_name("fairdraw-report.html"), page)


def _log(error: Exception) -> None:
    """The cause may quote the instructor's code, so it goes to the log, not to the student."""
    known = isinstance(error, InputError)
    text = f"fairdraw: {error}" if known else "".join(traceback.format_exception(error))
    print(*printable_lines(text), sep="\n", file=sys.stderr, flush=True)
