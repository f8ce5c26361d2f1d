"""The commands that grade a class."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from fairdraw.cli.console import Exit, progress_bar, resumable, stdout
from fairdraw.cli.options import Ids, Jobs, Seed, cores

Trust = Annotated[
    bool, Option("--trust-submissions", help="Grade even where code cannot be confined.")
]


def demo(
    out: Annotated[Path, Option(metavar="DIR", help="Where to write it.")] = Path("fairdraw-demo"),
    jobs: Jobs = None,
    seed: Seed = None,
) -> None:
    """Write a small course, and grade its class."""
    from fairdraw.publish.demo import write_demo

    write_demo(out)
    stdout().print(f"Wrote an assignment and a class of synthetic submissions to {out}")
    # These submissions are ours, so the demo also runs where nothing can confine them.
    course = out / "assignment.toml", out / "submissions", out / "report"
    grade(*course, jobs=jobs, seed=seed, drop_missing=True, trust_submissions=True)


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
        bool, Option("--drop-missing", help="Forget earlier downloads, and report only this one.")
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
    from fairdraw.reports.terminal import intake_lines, print_class

    sheet = read_assignment(assignment)
    with resumable(), progress_bar("Grading") as progress:
        results = grade_class(
            sheet,
            submissions,
            out,
            jobs=jobs or cores(),
            seed=seed,
            roster=roster,
            individual=individual,
            regroup=regroup,
            drop_missing=drop_missing,
            redo=redo,
            scheduler=scheduler,
            trust_submissions=trust_submissions,
            progress=progress,
        )
    console = stdout()
    print_class(console, results)
    for line in intake_lines(results):
        console.print(line)
    console.print(f"Open {out / 'index.html'}", style="bold")
    if any(result.grader_fault for s in results.submissions for result in s.exercises):
        raise typer.Exit(Exit.GRADER_FAULT)


def replay(
    report: Annotated[Path, Argument(help="The folder that grade wrote.")],
    student: Annotated[str, Argument(help="A submission's id, or a student's id, name or email.")],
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
