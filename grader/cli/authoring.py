"""The commands for choosing, writing and handing out exercises."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from fairdraw.cli.console import Exit, progress_bar, stdout
from fairdraw.cli.options import Ids, Jobs, cores


def list_exercises() -> None:
    """List the catalogue's exercises."""
    from fairdraw.cli.listing import print_catalogue

    print_catalogue(stdout())


def show(id: Annotated[str, Argument(metavar="ID")]) -> None:
    """Print an exercise's template, with its statement."""
    from fairdraw.cli.listing import print_template

    print_template(stdout(), id)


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
        audits = audit(chosen, seed=seed, jobs=jobs or cores(), mutate=mutants, progress=progress)
    print_audits(stdout(), audits)
    if any(row.result.grader_fault for one in audits for row in one.declared):
        raise typer.Exit(Exit.GRADER_FAULT)
    if not all(one.sound for one in audits):
        raise typer.Exit(Exit.FAILURE)
