"""Reads one student's work into cells of code. Nothing is parsed yet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fairdraw.submissions import limits
from fairdraw.submissions.documents import Cell, cells_of, code_files, is_lone_text
from fairdraw.submissions.files import File, list_files, neighbours
from fairdraw.submissions.languages import language_of
from fairdraw.submissions.program import Snippet, Unreadable
from fairdraw.submissions.text import spelt_out

_IMPORTED = re.compile(r"^[ \t]*+(?:from|import|%run) +(\w+)", re.MULTILINE)
_SOURCED = re.compile(r"""(?<![^/\\"'])([^/\\"'\n]{1,200}\.r)["']""", re.IGNORECASE)


@dataclass
class Submission:
    name: str
    files: list[File]
    #: The files that the assignment hands out, which any submission may use.
    handouts: Sequence[File] = ()
    #: Every cell of code, in either language, file by file.
    cells: list[Cell] = field(default_factory=list)
    #: Those of the handed-out code that it may import or source.
    handout_cells: list[Cell] = field(default_factory=list)
    #: Why each file that may hold code could not be read.
    unreadable: dict[str, Unreadable] = field(default_factory=dict)
    #: For functions that were copied out of a running notebook: their source, where it is known.
    sources: list[Snippet] = field(default_factory=list)


def read_submission(path: Path, *, own: bool = False, handouts: Sequence[File] = ()) -> Submission:
    """Read a file, folder or zip. Raises `Unreadable` if none of its code can be read.

    One's `own` file may use the code and data beside it. In a class, those are classmates'.
    """
    name = spelt_out(path.name or path.absolute().name)
    submission = Submission(name, list_files(path), handouts)
    is_one_file = [file.name for file in submission.files] == [name]
    allowance = limits.Allowance()

    def read(file: File) -> list[Cell]:
        try:
            return cells_of(file, allowance)
        except Unreadable as refusal:
            submission.unreadable[file.name] = refusal
            return []

    for file in code_files(submission.files):
        cells = read(file)
        is_prose = file.size and not any(language_of([cell.text]) for cell in cells)
        if not (is_lone_text(submission.files) and is_prose):
            submission.cells += cells
    if not submission.cells:
        for reason in submission.unreadable.values():
            raise reason
        raise _no_code(name, submission.files, is_one_file=is_one_file)

    if own and is_one_file:
        unread = neighbours(path)
        submission.files += unread
        while asked := _asked_for(unread, submission.cells):
            unread = [file for file in unread if file not in asked]
            submission.cells += [cell for file in asked for cell in read(file)]
    # R is slow to start, so handed-out R is read only for those who write R.
    endings = (".py", ".r") if any(c.language == "r" for c in submission.cells) else (".py",)
    for file in handouts:
        if file.name.lower().endswith(endings):
            submission.handout_cells += cells_of(file, limits.Allowance())
    return submission


def _asked_for(files: list[File], cells: list[Cell]) -> list[File]:
    """The files that the cells import or source. Letter case is ignored, as on most laptops."""
    text = "\n".join(cell.text for cell in cells)
    names = {f"{module}.py".lower() for module in _IMPORTED.findall(text)}
    names |= {script.lower() for script in _SOURCED.findall(text)}
    return [file for file in files if file.name.rpartition("/")[2].lower() in names]


def _no_code(name: str, files: list[File], *, is_one_file: bool) -> Unreadable:
    nothing = f"{name}: it holds no Python or R code"
    if is_one_file:
        return Unreadable(f"{nothing}. Hand in a script or a notebook.")
    held = ", ".join(file.name for file in files[:3]) + (" and others" if files[3:] else "")
    return Unreadable(f"{nothing}, only {held}." if held else f"{nothing}.")
