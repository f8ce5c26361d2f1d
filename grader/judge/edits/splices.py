"""An edit of some source text."""

from collections.abc import Iterable
from typing import NamedTuple


class Splice(NamedTuple):
    start: int
    end: int
    text: str


class Edit(NamedTuple):
    rarity: float
    #: A place in the source, on the line that is at fault if this is the edit that is needed.
    at: int
    splices: tuple[Splice, ...]


def spliced(source: str, splices: Iterable[Splice]) -> str:
    """The source with each splice made, but for any that starts within another."""
    pieces, done = [], 0
    for start, end, text in sorted(splices, key=lambda splice: splice[:2]):
        if start >= done:
            pieces += [source[done:start], text]
            done = end
    return "".join([*pieces, source[done:]])
