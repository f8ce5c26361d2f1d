"""What a search for the faulty line has found."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from fairdraw.reports.records import Location

if TYPE_CHECKING:
    from fairdraw.judge.lines.drafts import Draft


@dataclass
class LineFinding:
    #: The line at fault, and the draft that mends it, unless the line speaks for itself.
    line: Location | None = None
    draft: "Draft | None" = None
    #: Where the statement that the draft edits begins.
    edited: Location | None = None
    #: Whether the draft passed every part in full.
    passes: bool = False
    #: Where the original stopped, or was running when it was given up.
    stopped_at: Location | None = None

    def without_edit(self) -> "LineFinding":
        return replace(self, draft=None, passes=False)
