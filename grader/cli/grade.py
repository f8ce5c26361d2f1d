"""The commands that grade a class."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from fairdraw.cli.console import Exit, progress_bar, resumable, stdout
from fairdraw.cli.options import Jobs, Seed, cores


def demo(
    out: Annotated[Path, Option(metavar="DIR", help="Where to write it.")] = Path("fairdraw-demo"),
    jobs: Jobs = None,
    seed: Seed = None,
) -> None:
    """Write a small course, and grade its class."""
    from fairdraw.course.demo import write_demo

    write_demo(out)
    stdout().print(f"Wrote an assignment and a class of synthetic submissions to {out}")
    # These submissions are ours, so the demo also runs where nothing can confine them.
    grade(out / "assignment.toml", out / "submissions", out / "report", jobs, seed, True)


def grade(
    assignment: Annotated[Path, Argument(help="The assignment's TOML file.")],
    submissions: Annotated[Path, Argument(help="A folder or zip: one file or folder a student.")],
    out: Annotated[Path, Option(metavar="DIR", help="Where to write results and reports.")],
    jobs: Jobs = None,
    seed: Seed = None,
    trust_submissions: Annotated[
        bool, Option("--trust-submissions", help="Grade even where code cannot be confined.")
    ] = False,
) -> None:
    """Grade a class. If it is interrupted, the same command resumes it."""
    from fairdraw.course.assignment import read_assignment
    from fairdraw.course.grading import grade_class
    from fairdraw.reports.terminal import print_class

    sheet = read_assignment(assignment)
    with resumable(), progress_bar("Grading") as progress:
        results = grade_class(
            sheet,
            submissions,
            out,
            jobs=jobs or cores(),
            seed=seed,
            trust_submissions=trust_submissions,
            progress=progress,
        )
    print_class(stdout(), results)
    stdout().print(f"Open {out / 'index.html'}", style="bold")
    if any(result.grader_fault for s in results.submissions for result in s.exercises):
        raise typer.Exit(Exit.GRADER_FAULT)
