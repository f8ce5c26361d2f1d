"""A top-level statement in either language, with what its syntax shows that it does."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from fairdraw.reports.records import Location
from fairdraw.submissions.documents import Cell
from fairdraw.submissions.program import Snippet

#: A `stub` is an untouched template. A `constant` sets names to values that are written out.
Kind = Literal["function", "class", "stub", "import", "constant", "code"]


class Fault(NamedTuple):
    """A syntax error."""

    message: str
    location: Location


def fault_at(cell: Cell, line: int, message: str) -> Fault:
    lines = cell.text.split("\n")
    line = max(1, min(line, len(lines)))
    code = lines[line - 1].strip()[:200]
    return Fault(message[:200], Location(cell.file, cell.number, cell.line + line - 1, code))


class Argument(NamedTuple):
    """An argument as a student wrote it. One that goes by position has no keyword."""

    keyword: str
    source: str


class OwnCall(NamedTuple):
    """A student's own call of one of their functions."""

    function: str
    arguments: list[Argument]


@dataclass(eq=False)
class Statement:
    #: The statement's source alone, at its place in the student's file.
    cell: Cell
    kind: Kind
    #: The global names that it reads when it runs.
    reads: set[str] = field(default_factory=set)
    #: Those to which it is sure to give a new value.
    sets: set[str] = field(default_factory=set)
    #: Those that it may set, or changes in place.
    changes: set[str] = field(default_factory=set)
    #: What the functions that it defines read and change, once they are called.
    body_reads: set[str] = field(default_factory=set)
    body_changes: set[str] = field(default_factory=set)
    #: Of `body_changes`, the names that are only ever appended to.
    body_appends: set[str] = field(default_factory=set)
    #: It sets names that its syntax does not show, as `import *` and R's `load` do.
    is_wildcard: bool = False
    #: What it sets may be changed in place by any code that is handed it.
    is_mutable: bool = False
    #: It stands under `if __name__ == "__main__":`.
    is_guarded: bool = False
    #: The Python modules that it imports, or the R files that it sources, as they are spelt.
    loads: set[str] = field(default_factory=set)
    calls: list[OwnCall] = field(default_factory=list)
    fault: Fault | None = None
    #: In R, whose text need not say so: it defines a function that may give a result.
    returns: bool = False

    @property
    def location(self) -> Location:
        return Location(self.cell.file, self.cell.number, self.cell.line)

    @property
    def snippet(self) -> Snippet:
        return Snippet(self.cell.text, self.cell.file, self.cell.number, self.cell.line)

    @property
    def is_declaration(self) -> bool:
        """Whether running it calls none of the student's code."""
        return self.kind in ("function", "class", "stub", "import")
