"""The one reader of CSV files, as spreadsheets and learning platforms save them."""

import codecs
import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import islice
from pathlib import Path

from fairdraw.errors import InputError, require_file
from fairdraw.lms.numbers_and_dates import Order, date_order, parse_number, parse_time
from fairdraw.submissions.text import decode

MOST_BYTES = 50_000_000
MOST_ROWS = 200_000
#: The header is looked for among this many filled rows.
_TOP = 30
_SEPARATORS = ",;\t|"
#: A fence, or the rule below a header, that came along when a table was pasted from Markdown.
_MARKUP = re.compile(r"(```|~~~)[`~]* ?\w*|:?---[-: ]*")
#: A few Chinese or Russian words among much English are taken for Western letters, and look so.
_GARBLED = re.compile(r"[¡-ÿ]{4}|^[¡-ÿ]{2}$")


@dataclass(frozen=True)
class Dialect:
    """How a file was saved. The default is what any spreadsheet opens with a double click."""

    separator: str = ","
    #: Unicode always, since a code page may not hold what is filled in.
    encoding: str = "utf-8-sig"
    newline: str = "\r\n"
    quotes_all: bool = False
    decimal_mark: str = "."

    def number(self, value: float, decimals: int = 6) -> str:
        return f"{round(value, decimals):.15g}".replace(".", self.decimal_mark)

    def encode(self, rows: Iterable[Sequence[str]]) -> bytes:
        text = io.StringIO()
        writer = csv.writer(
            text,
            delimiter=self.separator,
            lineterminator=self.newline,
            quoting=csv.QUOTE_ALL if self.quotes_all else csv.QUOTE_MINIMAL,
        )
        writer.writerows(rows)
        return text.getvalue().encode(self.encoding)


@dataclass(frozen=True, slots=True)
class Row:
    """A filled row. A column is an index, or None for one that the table lacks: all blank."""

    table: "Table" = field(repr=False, compare=False)
    #: As a spreadsheet counts, from 1.
    line: int
    cells: list[str]

    def text(self, column: int | None) -> str:
        return "" if column is None or column >= len(self.cells) else self.cells[column].strip()

    def number(self, column: int | None) -> float | None:
        text = self.text(column)
        try:
            return parse_number(text, self.table.dialect.decimal_mark) if text else None
        except ValueError as error:
            raise self.error(f"{error}.", column) from None

    def time(self, column: int | None) -> datetime | date | None:
        if column is None or not (text := self.text(column)):
            return None
        try:
            return parse_time(text, self.table.date_order(column))
        except ValueError as error:
            raise self.error(f"{error}.", column) from None

    def error(self, message: str, column: int | None = None) -> InputError:
        under = "" if column is None else f", column {self.table.header[column]!r}"
        return InputError(f"{self.table.path}, row {self.line}{under}: {message}")


class Table:
    def __init__(self, path: Path, dialect: Dialect, raw: list[list[str]], top: int) -> None:
        self.path, self.dialect = path, dialect
        #: Every row as it was saved, titles and empty ones too: `raw[row.line - 1]` is a row's.
        self.raw = raw
        self.header_line = top + 1
        self.header = [cell.strip() for cell in raw[top]]
        below = enumerate(raw[top + 1 :], top + 2)
        self.rows = [Row(self, line, cells) for line, cells in below if _is_filled(cells)]
        self._orders: dict[int, Order | None] = {}
        for row in self.rows:
            if _is_filled(row.cells[len(self.header) :]):
                raise row.error(
                    "it has more cells than the header. Put quotes around a cell that holds"
                    f" {dialect.separator!r}."
                )

    def column(self, *names: str) -> int | None:
        """The column under the first of these names that the header has, however it is spelt."""
        keys = [heading_key(heading) for heading in self.header]
        for key in map(heading_key, names):
            if keys.count(key) > 1:
                raise InputError(
                    f"{self.path}: two columns are called {self.header[keys.index(key)]!r}."
                )
            if key in keys:
                return keys.index(key)
        return None

    def require(self, *names: str) -> int:
        if (column := self.column(*names)) is None:
            found = ", ".join(map(repr, filter(None, self.header[:12])))
            raise InputError(
                f"{self.path}: no column is called {names[0]!r}."
                f" Row {self.header_line} has {found[:300]}."
            )
        return column

    def date_order(self, column: int) -> Order | None:
        if column not in self._orders:
            self._orders[column] = date_order(row.text(column) for row in self.rows)
        return self._orders[column]

    def filled(self, cells: Mapping[tuple[int, int], str]) -> bytes:
        """The file with these cells replaced or added, each by its row's line and its column."""
        rows = [list(row) for row in self.raw]
        for (line, column), text in cells.items():
            row = rows[line - 1]
            row += [""] * (column + 1 - len(row))
            row[column] = text
        return self.dialect.encode(rows)


def heading_key(heading: str) -> str:
    """Equal for headings that differ only in letter case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", heading).casefold())


def read_table(path: Path, headings: Collection[str] = ()) -> Table:
    """The header is the row that has most of these `headings`, or failing that the most words."""
    data = _read(path)
    text = decode(data)
    separator, top = _layout(text, {heading_key(heading) for heading in headings}, path)
    raw = _rows(text, separator, path)
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    is_bare = not data.startswith(codecs.BOM_UTF8) and data == text.encode()
    dialect = Dialect(
        separator,
        "utf-16" if is_wide else "utf-8" if is_bare else "utf-8-sig",
        "\r\n" if "\r\n" in text else "\n",
        separator.join(f'"{cell}"' for cell in raw[top]) in text,
        _decimal_mark(raw[top + 1 :], separator),
    )
    table = Table(path, dialect, raw, top)
    if not data.isascii() and data == text.encode("cp1252", "replace"):
        for row in table.rows:
            if any(map(_GARBLED.search, row.cells)):
                raise row.error("its letters cannot be made out. Save the file as CSV UTF-8.")
    return table


def _read(path: Path) -> bytes:
    try:
        with require_file(path).open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    if len(data) > MOST_BYTES:
        raise InputError(f"{path}: it is larger than {MOST_BYTES // 1_000_000} MB.")
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path}: it is a workbook or a zip. Save the sheet as CSV.")
    return data


def _layout(text: str, keys: set[str], path: Path) -> tuple[str, int]:
    """The separator, and the index of the header."""
    likeness = {}
    for separator in _SEPARATORS:
        # This much is within the csv module's limit on a cell, whatever the quotes.
        rows = csv.reader(
            io.StringIO(text[:100_000], newline=""), delimiter=separator, skipinitialspace=True
        )
        for index, cells in islice((row for row in enumerate(rows) if _is_filled(row[1])), _TOP):
            known = len(keys & set(map(heading_key, cells)))
            words = sum(any(map(str.isalpha, cell)) for cell in cells)
            likeness[separator, index] = known, words, -index
    if not likeness:
        raise InputError(f"{path}: it is empty.")
    return max(likeness, key=likeness.__getitem__)


def _rows(text: str, separator: str, path: Path) -> list[list[str]]:
    csv.field_size_limit(MOST_BYTES)
    # A quote left open would swallow the rows below it, and this last line with them.
    lines = io.StringIO(f"{text}\n\0", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=f'{separator} "' in text)
    rows = list(islice(reader, MOST_ROWS + 3))
    if len(rows) > MOST_ROWS + 2:
        raise InputError(f"{path}: it has more than {MOST_ROWS:,} rows.")
    if rows[-1] != ["\0"]:
        raise InputError(f"{path}, row {len(rows)}: a quote is opened and never closed.")
    return rows[:-1] if rows[-2] else rows[:-2]


def _decimal_mark(rows: list[list[str]], separator: str) -> str:
    """The mark of the numbers that leave no doubt, or else the one that goes with the separator."""
    fraction = re.compile(r"\s*-?\d+([.,])(\d\d?|\d{4,})\s*")
    marks = {found[1] for row in rows for cell in row if (found := fraction.fullmatch(cell))}
    return marks.pop() if len(marks) == 1 else "," if separator == ";" else "."


def _is_filled(cells: list[str]) -> bool:
    return any(text and not _MARKUP.fullmatch(text) for text in map(str.strip, cells))
