"""What a worker needs to define one function, and the reasons that there may be none."""

import posixpath
from typing import Literal

from msgspec import Struct

from fairdraw.reports.records import Location, Need

Language = Literal["python", "r"]

#: The package that a submission's folder stands for, so that relative imports work in it.
TOP_PACKAGE = "_submitted"
#: The file of the statements by which a script fetches its inputs.
INPUTS = "the inputs"


class Snippet(Struct, frozen=True):
    """Source that runs by itself. Its first line is `line` of the student's file, or cell."""

    source: str
    file: str
    cell: int | None = None
    line: int = 1


class Program(Struct, frozen=True):
    """The part of a submission that one function needs."""

    #: As the student spells it, which in R may be with dots.
    function: str
    snippets: list[Snippet]
    #: The student's other Python modules that the snippets import, by dotted name.
    modules: dict[str, list[Snippet]] = {}
    #: The outside modules that any of this imports, inside functions too, by dotted name.
    imports: list[str] = []
    #: The student's data files that any of this mentions, by safe relative POSIX path.
    files: dict[str, bytes] = {}
    #: Sentences that tell the student what was skipped.
    notes: list[str] = []
    language: Language = "python"
    #: Run again before every call. They empty the global lists in which the function collects.
    resets: list[Snippet] = []
    #: For a variable: the snippets from this one on are a script, which each call runs afresh. A
    #: tolerant script goes on after an error.
    script_start: int | None = None
    is_tolerant: bool = False


def package_of(file: str) -> str:
    """The package in which a file's relative imports start."""
    folders = posixpath.dirname(file).replace(".", "_").split("/")
    return ".".join([TOP_PACKAGE, *filter(None, folders)])


class Unreadable(Exception):
    """No code could be read from the submission, so it cannot be graded."""


class Unparsable(Exception):
    """The function, or something that it needs, has a syntax error."""

    def __init__(self, message: str, location: Location, needs: Need | None = None) -> None:
        super().__init__(message)
        self.location = location
        #: The newer version of the language in which it may be right.
        self.needs = needs
