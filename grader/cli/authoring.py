"""The commands for choosing, writing and handing out exercises."""

import re
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from fairdraw.cli.console import Exit, progress_bar, stdout
from fairdraw.cli.options import Ids, Jobs, cores
from fairdraw.errors import InputError, did_you_mean
from fairdraw.reports.text import not_checked, printable


class LanguageOption(Enum):
    PYTHON = "python"
    R = "r"


InLanguage = Annotated[LanguageOption, Option(case_sensitive=False, help="The students' language.")]


def new(
    name: Annotated[Path, Argument(help="The folder to make.")],
    source: Annotated[
        Path | None,
        Option("--from", metavar="DOCUMENT", help="Your own notebook, document or script."),
    ] = None,
    leave_out: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Make no exercise of this in the document. May be repeated."),
    ] = None,
) -> None:
    """Make a course folder from your own document, or with one working exercise to edit."""
    from fairdraw.publish.scaffold import write_course

    if source:
        from fairdraw.publish.proposing import write_course_from

        for line in write_course_from(source, name, leave_out or ()):
            stdout().print(printable(line))
        stdout().print(
            f"Wrote a course to {printable(str(name))}. From now on, edit the document there."
            " Read assignment.toml, and then, in that folder:\n"
            "  fairdraw release assignment.toml --out starter\n"
            "  fairdraw grade assignment.toml submissions --out report"
        )
        return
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
    language: Annotated[
        LanguageOption | None,
        Option(case_sensitive=False, help="The students'. Default: the document's, or Python."),
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Write the students' starter repository, and verify that it gives nothing away."""
    from fairdraw.assignment.file import read_assignment
    from fairdraw.assignment.packing import absent_libraries
    from fairdraw.publish.release import release

    sheet = read_assignment(assignment)
    bundle, kept, account = release(sheet, out, language and language.value, jobs or cores())
    # A lecturer's document has its own example calls.
    examples = {} if sheet.document else bundle.examples
    chosen = (language or LanguageOption.PYTHON).value
    lines = [
        *account,
        *(f"Checked only at grading, in {id}: {left}." for id, left in bundle.at_grading.items()),
        *bundle.reasons,
        *(
            f"{id} has no example call: give it short data and simple functions with @example."
            for id, calls in examples.items()
            if chosen not in calls and sheet.exercises[id].brief.parameters
        ),
        *(not_checked(id, rule) for id, rule in sheet.unchecked.items()),
        *(f"{clause} unless `packages` lists it." for clause in absent_libraries(sheet)),
        *(f"Kept {name} as you edited it." for name in kept),
    ]
    if bundle.functions:
        lines.append(f"The checks hold the source of your {', '.join(bundle.functions)}.")
    console = stdout()
    for line in lines:
        console.print(printable(line))
    lacking = "marked solution" if sheet.document else "solution"
    console.print(f"Verified: it holds no {lacking}, the solutions pass, and the stubs do not.")
    console.print(printable(f"Hand out {out}, with its hidden files."), style="bold")


def list_exercises() -> None:
    """List the catalogue's exercises."""
    from rich.table import Table

    from fairdraw.assignment.catalogue import catalogue, topics

    console, width = stdout(), max(map(len, catalogue()))
    for topic in topics():
        console.print(topic.title, style="bold")
        table = Table(box=None, show_header=False, padding=(0, 0, 0, 2))
        table.add_column(style="cyan", min_width=width, no_wrap=True)
        for exercise in topic.exercises:
            table.add_row(exercise.id, exercise.brief.summary)
        console.print(table, soft_wrap=False)
    console.print("\n`fairdraw show ID` prints an exercise's statement and template.", style="dim")


def show(
    id: Annotated[str, Argument(metavar="ID")], language: InLanguage = LanguageOption.PYTHON
) -> None:
    """Print an exercise's template, with its statement."""
    from rich.syntax import Syntax

    from fairdraw.assignment.cache import indexed_catalogue
    from fairdraw.assignment.catalogue import find

    # Piped to a file, the output is a script that is ready to fill in.
    template = find(id, indexed_catalogue()).brief.template_in(language.value)
    if language is LanguageOption.PYTHON:
        template = f"import numpy as np\n\n\n{template}"
    console = stdout()
    if console.is_terminal:
        highlighted = Syntax(template, language.value, theme="ansi_dark").highlight(template)
        console.print(highlighted, end="")
    else:
        console.file.write(template)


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
    asked = sheet.only(exercise) if exercise else sheet
    chosen = asked.without_imported()
    for suite in asked.suites:
        stdout().print(
            printable(f"The tests of {suite.name} are not audited: `release` tries them.")
        )
    if not chosen.tasks:
        return
    with progress_bar("Auditing") as progress:
        audits = audit(chosen, seed=seed, jobs=jobs or cores(), mutate=mutants, progress=progress)
    for id, rule in chosen.unchecked.items():
        stdout().print(printable(not_checked(id, rule)), style="yellow")
    print_audits(stdout(), audits)
    if any(row.result.grader_fault for one in audits for row in one.declared):
        raise typer.Exit(Exit.GRADER_FAULT)
    if not all(one.sound for one in audits):
        raise typer.Exit(Exit.FAILURE)


def export(
    platform: Annotated[str, Argument(help="gradescope, prairielearn or classroom50.")],
    assignment: Annotated[Path, Argument(help="The assignment's TOML file.")],
    out: Annotated[Path, Option(metavar="PATH", help="A zip for Gradescope, else a folder.")],
    minutes: Annotated[
        int | None, Option(metavar="N", help="The platform's time limit, if it is not the usual.")
    ] = None,
    memory_mb: Annotated[
        int | None, Option(min=512, metavar="N", help="The platform's memory, likewise.")
    ] = None,
    packages: Annotated[
        list[str] | None,
        Option("--with", metavar="PACKAGE", help="Also install this from PyPI. May be repeated."),
    ] = None,
    include: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="A file or folder that your exercises need. May be repeated."),
    ] = None,
    image: Annotated[
        str | None, Option(metavar="NAME", help="For PrairieLearn: the Docker image's name.")
    ] = None,
    seed: Annotated[
        int | None,
        Option(min=0, max=2**63 - 1, metavar="N", help="Default: that of --out, or a fresh one."),
    ] = None,
    trust_submissions: Annotated[
        bool, Option("--trust-submissions", help="Grade even where code cannot be confined.")
    ] = False,
) -> None:
    """Make an autograder for Gradescope, PrairieLearn or Classroom 50."""
    from fairdraw.assignment.file import read_assignment
    from fairdraw.publish.platforms.autograder import HOSTS
    from fairdraw.publish.platforms.exporting import Export, write_export

    known = next((name for name in HOSTS if name == re.sub(r"[\W_]", "", platform.lower())), None)
    if not known:
        hint = did_you_mean(platform, HOSTS) or f" Choose from {', '.join(HOSTS)}."
        raise InputError(f"there is no export for {platform!r}.{hint}")
    request = Export(
        known,
        read_assignment(assignment),
        out,
        minutes=HOSTS[known].minutes if minutes is None else minutes,
        memory_mb=memory_mb or HOSTS[known].memory_mb,
        seed=seed,
        packages=packages or [],
        included=include or [],
        image=image,
        trust_submissions=trust_submissions,
        jobs=cores(),
    )
    for line in write_export(request):
        stdout().print(printable(line))
