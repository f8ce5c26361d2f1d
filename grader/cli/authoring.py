"""The commands for choosing, writing and handing out exercises."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from fairdraw.cli.console import Exit, progress_bar, stdout
from fairdraw.cli.options import Ids, Jobs, cores
from fairdraw.reports.text import printable


class Language(Enum):
    PYTHON = "python"
    R = "r"


InLanguage = Annotated[Language, Option(case_sensitive=False, help="The students' language.")]


def new(name: Annotated[Path, Argument(help="The folder to make.")]) -> None:
    """Make a course folder, with one working exercise to edit."""
    from fairdraw.publish.scaffold import write_course

    write_course(name)
    stdout().print(
        f"Wrote a course to {printable(str(name))}. Edit assignment.toml and my_exercises.py,"
        " or go there and try it as it is:\n"
        "  fairdraw release assignment.toml --out starter\n"
        "  fairdraw grade assignment.toml submissions --out report"
    )


def release(
    assignment: Annotated[Path, Argument(help="The assignment's TOML file.")],
    out: Annotated[Path, Option(metavar="DIR", help="Where to write it.")],
    language: InLanguage = Language.PYTHON,
    jobs: Jobs = None,
) -> None:
    """Write the students' starter repository, and verify that it gives nothing away."""
    from fairdraw.assignment.file import read_assignment
    from fairdraw.assignment.packing import absent_libraries
    from fairdraw.publish.release.release import release

    sheet = read_assignment(assignment)
    bundle, kept = release(sheet, out, language.value, jobs or cores())
    lines = [
        *(f"Checked only at grading, in {id}: {left}." for id, left in bundle.at_grading.items()),
        *bundle.reasons,
        *(f"{clause} unless requirements.txt lists it." for clause in absent_libraries(sheet)),
        *(f"Kept {name} as you edited it." for name in kept),
    ]
    if bundle.functions:
        lines.append(f"The checks hold the source of your {', '.join(bundle.functions)}.")
    console = stdout()
    for line in lines:
        console.print(printable(line))
    console.print("Verified: it holds no solution, the solutions pass, and the stubs do not.")
    console.print(printable(f"Hand out {out}, with its hidden files."), style="bold")


def list_exercises() -> None:
    """List the catalogue's exercises."""
    from fairdraw.cli.listing import print_catalogue

    print_catalogue(stdout())


def show(
    id: Annotated[str, Argument(metavar="ID")], language: InLanguage = Language.PYTHON
) -> None:
    """Print an exercise's template, with its statement."""
    from fairdraw.cli.listing import print_template

    print_template(stdout(), id, language.value)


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
    from fairdraw.assignment.file import assignment_from
    from fairdraw.cli.audit_table import print_audits
    from fairdraw.judge.audit.audit import audit

    sheet = assignment_from(source)
    with progress_bar("Auditing") as progress:
        chosen = sheet.only(exercise) if exercise else sheet
        audits = audit(chosen, seed=seed, jobs=jobs or cores(), mutate=mutants, progress=progress)
    print_audits(stdout(), audits)
    if any(row.result.grader_fault for one in audits for row in one.declared):
        raise typer.Exit(Exit.GRADER_FAULT)
    if not all(one.sound for one in audits):
        raise typer.Exit(Exit.FAILURE)
