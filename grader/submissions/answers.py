"""What the code of either language offers for a function, and which offer is the answer."""

import re
from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple, Protocol

from fairdraw.reports.records import Location
from fairdraw.submissions.documents import Cell
from fairdraw.submissions.faults import Fault
from fairdraw.submissions.program import Program

_SIDELINE = re.compile(
    r"(?<![a-z])(backup|bak|copy|draft|old|scratch|starter|template|tests?|untitled)(?![a-z])"
)


class Standing(IntEnum):
    """How good an answer is, best first."""

    WRITTEN = 0
    BROKEN = 1
    DORMANT = 2
    IMPORTED = 3  # From a library, or from a file that was not handed in.
    DATA = 4
    TEMPLATE = 5


class Part(Protocol):
    """A top-level statement in either language, or text that did not parse."""

    cell: Cell
    fault: Fault | None

    @property
    def location(self) -> Location: ...

    @property
    def is_declaration(self) -> bool:
        """Whether it does no work of its own, so that nobody misses it when it is not run."""


class Reading(NamedTuple):
    """One fair way to take a submission. The defaults are the likeliest."""

    #: The assignment's modules run in place of copies that the student changed.
    restored: bool = False
    #: Each name has its last value, even if that seems to be meant for a later question.
    literal: bool = False


class Selection(NamedTuple):
    """A program, with all the parts of the files that it was cut from and those that it kept."""

    program: Program
    parts: Sequence[Part]
    kept: set[Part]


class Answer(NamedTuple):
    """A file that offers the function, and the part that defines it, perhaps in another file."""

    path: str
    part: Part
    standing: Standing
    is_imported: bool
    select: Callable[[Reading], Selection]


class Code(Protocol):
    """All that a submission holds in one language."""

    def add(self, cells: list[Cell]) -> set[str]:
        """Parse one file's cells, and give the names of the files that it asks for."""

    def names(self) -> Iterable[str]:
        """The names that are bound at top level, as an exercise would spell them."""

    def answers(self, function: str) -> Iterable[Answer]: ...


def ranked(answers: Iterable[Answer], paths: list[str]) -> list[Answer]:
    """Best first. Of equals, the one that is first among `paths`."""
    place = {path: number for number, path in enumerate(paths)}

    def preference(answer: Answer) -> tuple[bool, bool, Standing, bool, int]:
        return (
            answer.standing > Standing.BROKEN,
            answer.standing <= Standing.BROKEN and bool(_SIDELINE.search(answer.path.lower())),
            answer.standing,
            not answer.is_imported,  # An import tells which version is meant.
            place.get(answer.path, len(place)),
        )

    return sorted(answers, key=preference)
