"""The commands that grade a class."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from fairdraw.cli.console import Exit, progress_bar, resumable, stdout
from fairdraw.cli.options import Ids, Jobs, Report, Seed, Student, Trust, cores
from fairdraw.reports.text import printable

if TYPE_CHECKING:
    from fairdraw.reports.records import Results


def demo(
    out: Annotated[Path, Option(metavar="DIR", help="Where to write it.")] = Path("fairdraw-demo"),
    jobs: Jobs = None,
    seed: Seed = None,
) -> None:
    """Write a small course, and grade its class."""
    from fairdraw.publish.scaffold import write_demo

    write_demo(out)
    stdout().print(f"Wrote an assignment and a class of synthetic submissions to {out}")
    # These submissions are ours, so the demo also runs where nothing can confine them.
    course = out / "assignment.toml", out / "submissions", out / "report"
    grade(*course, jobs=jobs, seed=seed, drop_missing=True, force=True, trust_submissions=True)


def grade(
    assignment: Annotated[Path, Argument(help="The assignment's TOML file.")],
    submissions: Annotated[
        Path, Argument(help="A folder or zip: a platform's download, or one entry a student.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="Where to write results and reports.")],
    roster: Annotated[
        Path | None,
        Option(metavar="CSV", help="The class list, or a gradebook. Default: the last run's."),
    ] = None,
    individual: Annotated[
        bool, Option("--individual", help="Take no notice of the roster's groups.")
    ] = False,
    regroup: Annotated[
        bool, Option("--regroup", help="Accept that groups have changed since the last run.")
    ] = False,
    drop_missing: Annotated[
        bool, Option("--drop-missing", help="Set earlier downloads aside: only this counts.")
    ] = False,
    force: Annotated[
        bool, Option("--force", help="Go on even if many lose points, or the assignment is new.")
    ] = False,
    redo: Annotated[bool, Option("--redo", help="Judge even what has not changed.")] = False,
    jobs: Jobs = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Grade on this Dask cluster.")
    ] = None,
    seed: Seed = None,
    trust_submissions: Trust = False,
) -> None:
    """Grade a class. Run it again to resume, or to redo only what has changed."""
    from fairdraw.assignment.file import read_assignment
    from fairdraw.grading.run import grade_class

    run = partial(
        grade_class,
        read_assignment(assignment),
        submissions,
        out,
        jobs=jobs or cores(),
        seed=seed,
        roster=roster,
        individual=individual,
        regroup=regroup,
        drop_missing=drop_missing,
        force=force,
        redo=redo,
        scheduler=scheduler,
        trust_submissions=trust_submissions,
    )
    run_and_report(run, out)


def run_and_report(run: Callable[..., "Results"], out: Path) -> None:
    """Show a run's progress, and then what it found."""
    from fairdraw.reports.terminal import intake_lines, print_class

    console = stdout()
    notes: list[str] = []

    def on_waiting() -> None:
        console.print(printable(f"Waiting for another run on {out} to end."))

    with resumable(), progress_bar("Grading") as progress:
        results = run(progress=progress, on_waiting=on_waiting, note=notes.append)
    print_class(console, results)
    for line in *intake_lines(results), *map(printable, notes):
        console.print(line)
    console.print(f"Open {out / 'index.html'}", style="bold")
    if any(result.grader_fault for s in results.submissions for result in s.exercises):
        raise typer.Exit(Exit.GRADER_FAULT)


def replay(
    report: Report,
    student: Student,
    exercises: Ids = None,
    trust_submissions: Trust = False,
) -> None:
    """Judge one submission again with the recorded seed, for an appeal."""
    from fairdraw.grading.replay import replay_submission
    from fairdraw.reports.terminal import print_submission

    submission, differences = replay_submission(
        report, student, exercises or [], trust_submissions=trust_submissions
    )
    console = stdout()
    print_submission(console, submission)
    for id, reason in differences.items():
        console.print(f"{id} differs from the record: {reason}.", style="bold red")
    if any(result.grader_fault for result in submission.exercises):
        raise typer.Exit(Exit.GRADER_FAULT)
    if differences:
        raise typer.Exit(Exit.FAILURE)
    console.print("This is exactly the recorded result, before any marks or overrides.")
