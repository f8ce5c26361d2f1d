"""The command that compares submissions."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fairdraw.cli.console import progress_bar, stdout
from fairdraw.errors import InputError
from fairdraw.reports.text import printable


def similarity(
    assignment: Annotated[Path, Argument(help="The assignment's TOML file.")],
    submissions: Annotated[Path, Argument(help="What `grade` reads, or the folder it wrote.")],
    out: Annotated[Path, Option(metavar="DIR", help="Where to write similarity.html.")],
    template: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="Other code that you handed out. May be repeated."),
    ] = None,
    roster: Annotated[
        Path | None, Option(metavar="CSV", help="Members of one group may share their code.")
    ] = None,
) -> None:
    """Show which submissions share code with each other or the solutions. No grade changes."""
    from fairdraw.assignment.file import read_assignment
    from fairdraw.lms.roster_file import read_roster
    from fairdraw.reports.files import write_atomically
    from fairdraw.reports.html.pages import similarity_page
    from fairdraw.reports.terminal import similarity_summary
    from fairdraw.similarity.comparing import compare_class
    from fairdraw.similarity.sources import class_in

    if out.is_file() or out.suffix.lower() == ".html":
        raise InputError(f"{out}: --out names a folder, in which similarity.html is written.")
    sheet, templates = read_assignment(assignment), template or []
    students = read_roster(roster) if roster else None
    ours = [*sheet.sources, *sheet.data_files.values(), *templates, *filter(None, [roster])]
    with class_in(submissions, out, ours, students) as found, progress_bar("Reading") as progress:
        report = compare_class(
            sheet, found, templates=templates, roster=students, progress=progress
        )
    page = out / "similarity.html"
    write_atomically(page, similarity_page(report))
    stdout().print(similarity_summary(report))
    stdout().print(printable(f"Open {page}"), style="bold")


COMMANDS: list[Callable[..., None]] = [similarity]
