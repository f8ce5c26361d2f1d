"""What a worker needs to define one function, and the reasons that there may be none."""

from typing import Literal

from msgspec import Struct

from fairdraw.reports.records import Location, Need

Language = Literal["python", "r"]


class Statement(Struct, frozen=True):
    """One top-level statement, which compiles by itself.

    Line k of `source` is line `line + k - 1` of the student's own file, or cell if there is one.
    Annotations must be left unevaluated: what only they name is not kept.
    """

    source: str
    file: str
    cell: int | None = None
    line: int = 1

    @classmethod
    def at(cls, place: Location, source: str) -> "Statement":
        return cls(source, place.file, place.cell, place.line)


class Program(Struct, frozen=True):
    """The part of a submission that one function needs."""

    #: As the student spells it, which in R may be with dots.
    function: str
    statements: list[Statement]
    #: The student's other modules that the statements import, by dotted name, cut down likewise.
    #: R has none: what `source()` would run stands among the statements.
    modules: dict[str, list[Statement]] = {}
    #: The outside modules that any of this imports, inside functions too, by dotted name. For R,
    #: the packages.
    imports: list[str] = []
    #: The student's data files that any of this mentions, by safe relative POSIX path.
    files: dict[str, bytes] = {}
    #: Sentences that tell the student what was skipped.
    notes: list[str] = []
    language: Language = "python"


class Unreadable(Exception):
    """No code could be read from the submission, so it cannot be graded."""


class Missing(Exception):
    """The submission does not define the function, or leaves its template untouched."""


class Unparsable(Exception):
    """The function, or something that it needs, has a syntax error."""

    def __init__(self, message: str, location: Location, needs: Need | None = None) -> None:
        super().__init__(message)
        self.location = location
        #: The newer Python or R in which it would parse, if there is one.
        self.needs = needs
