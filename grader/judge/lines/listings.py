"""Finds the student's own text at a location."""

from msgspec.structs import replace

from fairdraw.reports.records import Listing, Location
from fairdraw.submissions.program import Program, Snippet

#: How many lines are shown on each side of a location.
_CONTEXT = 12


def snippets_of(program: Program) -> list[Snippet]:
    """All of a program's statements, those of its modules first."""
    snippets = []
    for module in program.modules.values():
        snippets += module
    return snippets + program.snippets


def listing_at(program: Program, location: Location) -> Listing | None:
    """The statement that holds a location or, if that is long, the lines around it."""
    for snippet in reversed(snippets_of(program)):
        lines, place = snippet.source.rstrip().split("\n"), location.line - snippet.line
        is_here = (snippet.file, snippet.cell) == (location.file, location.cell)
        if is_here and 0 <= place < len(lines):
            first = max(0, place - _CONTEXT)
            shown = [line[:200] for line in lines[first : place + _CONTEXT + 1]]
            return Listing(program.language, snippet.line + first, "\n".join(shown))
    return None


def as_written(program: Program, location: Location) -> Location | None:
    """A location in amended code, with the student's own text."""
    if not (listing := listing_at(program, location)):
        return None
    return replace(location, code=listing.source.split("\n")[location.line - listing.first].strip())
