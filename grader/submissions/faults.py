"""Syntax errors, placed in the student's own file."""

from typing import NamedTuple

from fairdraw.reports.records import Location
from fairdraw.submissions.documents import Cell


class Fault(NamedTuple):
    """A syntax error."""

    message: str
    location: Location


def fault_at(cell: Cell, line: int, message: str) -> Fault:
    lines = cell.text.split("\n")
    line = max(1, min(line, len(lines)))
    code = lines[line - 1].strip()[:200]
    return Fault(message[:200], Location(cell.file, cell.number, cell.line + line - 1, code))
