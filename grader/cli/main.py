"""The commands. Each imports what it needs when it runs, so that `--help` answers at once."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from fairdraw.cli.console import Exit, complain, progress_bar, resumable, stdout
from fairdraw.cli.tidying import own_temporary_folder
from fairdraw.errors import InputError

app = typer.Typer(
    help="Decides whether statistical code is right, and names the mistake when it is not.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Ids = Annotated[
    list[str] | None,
    Option("--exercise", "-e", metavar="ID", help="Only this exercise. May be repeated."),
]
Jobs = Annotated[
    int | None,
    Option("--jobs", "-j", min=1, max=256, metavar="N", help="Jobs at once. Default: one a core."),
]
Seed = Annotated[
    int | None, Option(min=0, max=2**63 - 1, metavar="N", help="Replay the run with this seed.")
]


@app.command()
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


@app.command("list")
def list_exercises() -> None:
    """List the catalogue's exercises."""
    from fairdraw.cli.listing import print_catalogue

    print_catalogue(stdout())


@app.command()
def show(id: Annotated[str, Argument(metavar="ID")]) -> None:
    """Print an exercise's template, with its statement."""
    from fairdraw.cli.listing import print_template

    print_template(stdout(), id)


@app.command()
def check(
    file: Annotated[Path, Argument(help="A script, notebook, document, folder or zip.")],
    exercise: Ids = None,
    assignment: Annotated[Path | None, Option(help="Check this assignment's exercises.")] = None,
    seed: Seed = None,
    json: Annotated[Path | None, Option(help="Also write the results as JSON.")] = None,
    html: Annotated[Path | None, Option(help="Also write a report with plots.")] = None,
    junit: Annotated[Path | None, Option(help="Also write JUnit XML.")] = None,
) -> None:
    """Check your own file. By default, on every exercise whose function it defines."""
    from fairdraw.cli.saving import refuse_to_overwrite, save
    from fairdraw.course.assignment import read_assignment
    from fairdraw.course.grading import check_file
    from fairdraw.reports.terminal import print_submission

    refuse_to_overwrite([file, assignment], [json, html, junit])
    sheet = read_assignment(assignment) if assignment else None
    results = check_file(file, sheet, exercise or [], seed)
    [submission] = results.submissions
    print_submission(stdout(), submission)
    save(results, json=json, html=html, junit=junit)
    if any(result.grader_fault for result in submission.exercises):
        raise typer.Exit(Exit.GRADER_FAULT)
    if any(result.outcome != "passed" for result in submission.exercises):
        plots = "" if html else " Add --html report.html to see the evidence."
        stdout().print(f"Repeat this run with --seed {results.seed}.{plots}", style="dim")
        raise typer.Exit(Exit.FAILURE)


@app.command()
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
            jobs=jobs or _cores(),
            seed=seed,
            trust_submissions=trust_submissions,
            progress=progress,
        )
    print_class(stdout(), results)
    stdout().print(f"Open {out / 'index.html'}", style="bold")
    if any(result.grader_fault for s in results.submissions for result in s.exercises):
        raise typer.Exit(Exit.GRADER_FAULT)


@app.command()
def audit(
    source: Annotated[
        Path | None, Argument(help="An assignment or an exercise file. Default: the catalogue.")
    ] = None,
    exercise: Ids = None,
    jobs: Jobs = None,
    seed: Annotated[int, Option(min=0, metavar="N", help="The seed of every check.")] = 0,
    mutants: Annotated[bool, Option(help="Also try automatic mutants of each solution.")] = True,
) -> None:
    """Show that the checks accept right answers and reject wrong ones."""
    from fairdraw.cli.audit_table import print_audits
    from fairdraw.course.assignment import assignment_from
    from fairdraw.course.audit.audit import audit

    sheet = assignment_from(source)
    with progress_bar("Auditing") as progress:
        chosen = sheet.only(exercise) if exercise else sheet
        audits = audit(chosen, seed=seed, jobs=jobs or _cores(), mutate=mutants, progress=progress)
    print_audits(stdout(), audits)
    if any(row.result.grader_fault for one in audits for row in one.declared):
        raise typer.Exit(Exit.GRADER_FAULT)
    if not all(one.sound for one in audits):
        raise typer.Exit(Exit.FAILURE)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def main() -> None:
    # The judge's arrays are small, and its cores are already shared out by job.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        with own_temporary_folder():
            app(prog_name="fairdraw")
    except InputError as error:
        complain(str(error), Exit.BAD_INPUT)
    except Exception as error:
        if os.environ.get("FAIRDRAW_DEBUG"):
            raise
        if isinstance(error, OSError) and error.filename:
            complain(f"{error.filename2 or error.filename}: {error.strerror}.", Exit.BAD_INPUT)
        cause = f"{type(error).__name__}: {error}"
        complain(f"the grader failed ({cause}). FAIRDRAW_DEBUG=1 shows where.", Exit.GRADER_FAULT)
