"""The command that checks one's own file."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from fairdraw.cli.console import Exit, stdout
from fairdraw.cli.options import Ids, Seed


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
    from fairdraw.course.selfcheck import check_file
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
