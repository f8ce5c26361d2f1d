"""The commands that show a class's record, and add the instructor's decisions to it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from fairdraw.cli.console import stdout
from fairdraw.cli.grade import run_and_report
from fairdraw.cli.options import Jobs, Report, Student, Trust, cores
from fairdraw.reports.text import printable

if TYPE_CHECKING:
    from fairdraw.grading.decisions import Decision

What = Annotated[
    str,
    Argument(help="A student's id, name or email, a group, or a download's path or label."),
]


def history(
    report: Report,
    student: Annotated[str | None, Argument(help="List this student's attempts instead.")] = None,
) -> None:
    """List the downloads that were graded, and what is withdrawn."""
    from fairdraw.grading.decisions import history_lines

    console = stdout()
    for line in history_lines(report, student):
        console.print(printable(line))


def withdraw(
    report: Report, what: What, jobs: Jobs = None, trust_submissions: Trust = False
) -> None:
    """Stop counting a student or a download. Nothing is deleted."""
    from fairdraw.grading.decisions import withdrawal

    _decide(report, partial(withdrawal, what), jobs, trust_submissions)


def restore(
    report: Report, what: What, jobs: Jobs = None, trust_submissions: Trust = False
) -> None:
    """Count again a student or a download that was withdrawn or dropped."""
    from fairdraw.grading.decisions import restoration

    _decide(report, partial(restoration, what), jobs, trust_submissions)


def choose(
    report: Report,
    student: Student,
    attempts: Annotated[list[int], Argument(help="Their numbers, as history lists them.")],
    jobs: Jobs = None,
    trust_submissions: Trust = False,
) -> None:
    """Say which of a student's or a group's attempts count."""
    from fairdraw.grading.decisions import choice

    _decide(report, partial(choice, student, attempts), jobs, trust_submissions)


def _decide(report: Path, decision: "Decision", jobs: int | None, trust_submissions: bool) -> None:
    from fairdraw.grading.decisions import decide

    settings = {"jobs": jobs or cores(), "trust_submissions": trust_submissions}
    run_and_report(partial(decide, report, decision, **settings), report)


COMMANDS: list[Callable[..., None]] = [history, withdraw, restore, choose]
