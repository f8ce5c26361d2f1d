"""Grades one submission on a platform, and rewrites the platform's results after each exercise.

A run that overruns the platform's time shows no result at all, so `in_turn` shares that time out.
"""

import dataclasses
import os
import signal
import sys
import time
import traceback
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from fairdraw.assignment.file import read_assignment
from fairdraw.assignment.tasks import Assignment
from fairdraw.checks.seeds import fresh_seed
from fairdraw.errors import InputError
from fairdraw.judge.answers import Answers
from fairdraw.judge.confining import confined_plan
from fairdraw.judge.imported.solutions import require_a_pass, solution_run
from fairdraw.judge.judge import Judge, total
from fairdraw.judge.pool import run_jobs
from fairdraw.judge.running import ungraded
from fairdraw.publish.platforms.autograder import Autograder, Platform
from fairdraw.reports import platforms
from fairdraw.reports.files import write_atomically
from fairdraw.reports.html.pages import student_page
from fairdraw.reports.records import ExerciseResult, Results, SubmissionResult
from fairdraw.reports.text import explain, printable_lines
from fairdraw.sandbox.confinement.plan import Plan
from fairdraw.sandbox.sandbox import Sandbox

Result = TypeVar("Result")

#: Nothing is started with less time than this.
_LEAST_SECONDS = 1.0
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
        so_far = replace(SubmissionResult.total(blank.id, [*latest.values()]), marks=blank.marks)
        _write(autograder.platform, replace(autograder.blank, submissions=[so_far]), out)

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


def require_gradable(folder: Path) -> None:
    """Load and compile the assignment, so that what it lacks shows before anyone submits."""
    assignment = read_assignment(folder / Autograder.read(folder).assignment)
    for source in assignment.sources:
        if not source.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{source}: name it relative to the assignment file.")
    Judge(assignment, fresh_seed())
    for suite in assignment.suites:
        with confined_plan(assignment, [], trust_submissions=True) as (plan, _):
            require_a_pass(suite, solution_run(suite, assignment, plan), assignment)


def _verdicts(
    autograder: Autograder, folder: Path, submission: Path, out: Path
) -> Iterator[ExerciseResult]:
    """Each exercise's result as it is reached, and last those for which time ran out."""
    deadline = time.monotonic() + autograder.seconds
    assignment = _within(read_assignment(folder / autograder.assignment), autograder.memory_mb)
    seed = fresh_seed() if autograder.seed is None else autograder.seed
    (blank,) = autograder.blank.submissions
    unseen = {result.id: result for result in blank.exercises}

    judge = Judge(assignment, seed, prepare=())

    @cache
    def answers(sandbox: Sandbox) -> Answers:
        return judge.answers_in(submission, sandbox)

    def work(id: str, sandbox: Sandbox) -> ExerciseResult | None:
        tasks = assignment.only([id]).tasks
        try:
            # Compiling one exercise at a time keeps the memory low, and a fault in it to itself.
            judge.parts.clear()
            judge.parts_of(tasks[0])
        except Exception as error:
            _log(error)
            return None
        try:
            results = answers(sandbox).results(tasks)
        except Exception as error:
            results = [ungraded(tasks[0], error)]
        return total(blank.id, tasks, results).exercises[0]

    private, trust = [folder, submission, out.parent], autograder.trust_submissions
    with confined_plan(assignment, private, trust_submissions=trust) as (plan, confinement):
        print(f"Confinement: {confinement.method}.", flush=True)
        for id, result in in_turn(work, [*unseen], plan, deadline, last=assignment.imported):
            failed = unseen.pop(id)
            yield result or failed
    for result in unseen.values():
        yield replace(result, message=_OUT_OF_TIME, grader_fault=False)


def _within(assignment: Assignment, memory_mb: int) -> Assignment:
    """The assignment with no memory limit above `memory_mb`.

    The student's code must run out of memory before the container does, which ends the run.
    """
    tasks = []
    for task in assignment.tasks:
        limits = replace(task.limits, memory_mb=min(task.limits.memory_mb, memory_mb))
        tasks.append(dataclasses.replace(task, limits=limits))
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
    """Log an error. It may quote the instructor's code, so no student sees it."""
    known = isinstance(error, InputError)
    text = f"fairdraw: {error}" if known else "".join(traceback.format_exception(error))
    print(*printable_lines(text), sep="\n", file=sys.stderr, flush=True)


class _Overrun(BaseException):
    """A function has used up its share of the time.

    It is not an `Exception`, so that nothing that it interrupts takes it for a fault of its own.
    """


def in_turn(
    work: Callable[[str, Sandbox], Result],
    ids: Sequence[str],
    plan: Plan,
    deadline: float,
    last: Collection[str] = (),
) -> Iterator[tuple[str, Result | None]]:
    """Do `work` for as many ids as can be by `deadline`. One whose judge is killed yields None.

    Each first gets an equal share of the time that is left, so that slow functions cannot keep the
    others from being seen. Any that needs more starts afresh at the end. No limit of an exercise's
    own is lowered, so a verdict is the one that `grade` gives. Those that are `last` wait
    from the start: a notebook's imported tests take one run, which a share would only cut short.
    """
    put_off = set(last)
    waiting = sorted(ids, key=lambda id: id in put_off)
    while waiting and deadline - time.monotonic() > _LEAST_SECONDS:
        batch = waiting.copy()

        def job(number: int, sandbox: Sandbox, batch: list[str] = batch) -> Result:
            return work(batch[number], sandbox)

        with closing(run_jobs(job, len(batch), plan, 1)) as finished:
            try:
                while waiting:
                    shares = 1 if waiting[0] in put_off else len(waiting)
                    with _alarm(max((deadline - time.monotonic()) / shares, _LEAST_SECONDS)):
                        number, result = next(finished)
                    waiting.remove(batch[number])
                    yield batch[number], result
                    if time.monotonic() > deadline:
                        return
            except _Overrun:
                put_off.add(waiting[0])
                waiting.append(waiting.pop(0))


@contextmanager
def _alarm(seconds: float) -> Iterator[None]:
    def ring(*_: object) -> None:
        raise _Overrun

    usual = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, usual)
