"""What the tables that an instructor fills in have in common."""

import re
from collections.abc import Collection
from pathlib import Path

from fairdraw.errors import InputError
from fairdraw.lms.tables import Row, Table, filled_in, heading_key, read_table
from fairdraw.reports.text import points

#: A heading may end by saying what its column is out of.
_ASIDE = re.compile(r"\s*[(（][^()（）]*[)）]$")


def read_filled_in(path: Path, headings: Collection[str]) -> Table:
    """Read a table that fairdraw made, from the workbook of its name if that was saved later."""
    return read_table(filled_in(path), headings)


def read_named(path: Path, headings: Collection[str]) -> Table:
    """Read a table that the instructor named, unless its last edits were saved to a workbook."""
    if path.exists() and (workbook := filled_in(path)) != path:
        raise InputError(
            f"{workbook}: it is newer than {path.name}, which is what counts. Name it in place of"
            f" {path.name}, or move it away."
        )
    return read_table(path, headings)


def column_for(table: Table, item: str, reserved: Collection[str] = ()) -> int | None:
    """The column called "talk" or "talk (out of 10)". A `reserved` name needs the brackets."""
    key = heading_key(item)
    fitting = [
        column
        for column, heading in enumerate(table.header)
        if heading_key(heading) not in reserved
        and key in (heading_key(heading), heading_key(_ASIDE.sub("", heading.removeprefix("'"))))
    ]
    if len(fitting) > 1:
        raise InputError(f"{table.path}: two columns are called {item!r}.")
    return fitting[0] if fitting else None


def mark_in(row: Row, column: int | None, most: float) -> float | None:
    mark = row.number(column)
    if mark is not None and mark > most:
        raise row.error(f"{row.text(column)} is above the maximum of {points(most)}.", column)
    if mark is not None and mark < 0:
        raise row.error(f"{row.text(column)} is below 0.", column)
    return mark
