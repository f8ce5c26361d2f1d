"""Runs the lecturer's own notebook on its tests. What that cannot pass here, no student fails."""

import hashlib
from contextlib import nullcontext

from fairdraw.assignment.cache import remembered
from fairdraw.assignment.tasks import Assignment
from fairdraw.checks.brief import listed
from fairdraw.checks.imported import TestSuite
from fairdraw.errors import InputError
from fairdraw.judge.imported.running import NotebookRun, location_in, run_notebook
from fairdraw.judge.imported.scoring import credit, stop, what_went_wrong
from fairdraw.sandbox.confinement.plan import Plan
from fairdraw.sandbox.installation import installed_software
from fairdraw.sandbox.limits import Limits
from fairdraw.sandbox.sandbox import Sandbox


def limits_for(suite: TestSuite, assignment: Assignment) -> Limits:
    """The limits of each cell. The questions share one run, so the most generous count."""
    own = [task.limits for task in assignment.tasks if task.exercise.id in suite.groups]
    return max(own, key=lambda limits: limits.cpu_seconds)


def solution_run(
    suite: TestSuite, assignment: Assignment, where: Sandbox | Plan, seed: int = 0
) -> NotebookRun:
    """Run the lecturer's notebook on its tests.

    A run that passes is remembered, for as long as nothing that it depends on changes.
    """
    limits = limits_for(suite, assignment)
    state = ascii((suite.digest, assignment.data_digests(), installed_software(), limits, seed))

    def run() -> NotebookRun:
        with Sandbox(where) if isinstance(where, Plan) else nullcontext(where) as sandbox:
            return run_notebook(suite, suite.solution, suite.solution_files, limits, seed, sandbox)

    name = f"notebook-{hashlib.sha256(state.encode()).hexdigest()}"
    return remembered(name, run, is_current=lambda kept: not faults(suite, kept, assignment))


def faults(suite: TestSuite, run: NotebookRun, assignment: Assignment) -> dict[str, str]:
    """The line and the cause, for each of the assignment's questions that the solution fails."""
    causes = {
        name: _fault(name, suite, run) for name in suite.groups if name in assignment.exercises
    }
    return {name: cause for name, cause in causes.items() if cause}


def _fault(name: str, suite: TestSuite, run: NotebookRun) -> str:
    for error in run.errors:
        if error.ran.is_slow or error.death:
            return f"{error.location or suite.name} {stop(error, True)}."
    if name not in run.questions:
        return f"{suite.name} ran out of time before the tests of {name}."
    for test, event in zip(suite.groups[name].tests, run.questions[name].events, strict=True):
        if credit(test, event) == 1:
            continue
        place = location_in(test.code, event.line or test.code.source.rstrip().count("\n") + 1)
        cause = f"{place}: the test of {name} {what_went_wrong(test, event, True)}."
        if event.location:
            cause += f" That was in {event.location}."
        if test.style == "doctest" and event.ran.output and not test.expected:
            cause += " Run the notebook and save it, so that the test has its output."
        for first in run.errors[:1]:
            cause += f" The notebook's first error: {first.location} {stop(first, True)}."
        return cause
    return ""


def require_a_pass(
    suite: TestSuite,
    run: NotebookRun,
    assignment: Assignment,
    complaint: str = "fails its own tests",
) -> None:
    if not (causes := faults(suite, run, assignment)):
        return
    if run.needs:
        complaint = f"needs {listed([str(need) for need in run.needs])}, which this machine lacks"
    first, *others = causes
    if others and causes[first] != causes[others[0]]:
        more = f" It fails {listed(others)} too."
    else:
        more = ""
    raise InputError(f"the solution {complaint}. {causes[first]}{more}")


def require_solutions_to_pass(assignment: Assignment, plan: Plan) -> None:
    """Stop before grading if a lecturer's notebook fails its own tests.

    A package that this machine lacks only leaves answers ungraded.
    """
    for suite in assignment.suites:
        run = solution_run(suite, assignment, plan)
        if not run.needs:
            require_a_pass(suite, run, assignment)
