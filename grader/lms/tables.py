"""The one reader and writer of tables: CSV, as spreadsheets and platforms save it, and `.xlsx`."""

import codecs
import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from fairdraw.errors import InputError, require_file
from fairdraw.lms.numbers_and_dates import DateOrder, date_order, parse_number, parse_time
from fairdraw.reports.text import points
from fairdraw.submissions.text import decode

MOST_BYTES = 50_000_000
MOST_ROWS = 200_000
#: The header is looked for among this many filled rows.
_TOP = 30
_SEPARATORS = ",;\t|"
#: A fence, or the rule below a header, that came along when a table was pasted from Markdown.
_MARKUP = re.compile(r"(```|~~~)[`~]* ?\w*|:?---[-: ]*")
#: A heading may end by saying what its column is out of.
_ASIDE = re.compile(r"\s*[(（][^()（）]*[)）]$")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d{1,2}", re.IGNORECASE)
#: How a few Russian, Chinese or Japanese words look when they are taken for Western letters.
_GARBLED = re.compile(r"[¡-ÿ]{4}|^[¡-ÿ]{2}$|([^\0-ÿ]\S){3}")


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
        return "".join(_line(self, tuple(cells)) for cells in rows).encode(self.encoding)


@lru_cache(8192)  # A sheet of marks is saved at every key press, with one long row changed.
def _line(dialect: Dialect, cells: tuple[str, ...]) -> str:
    text = io.StringIO()
    writer = csv.writer(
        text,
        delimiter=dialect.separator,
        lineterminator=dialect.newline,
        quoting=csv.QUOTE_ALL if dialect.quotes_all else csv.QUOTE_MINIMAL,
    )
    writer.writerow(cells)
    return text.getvalue()


@dataclass(frozen=True, slots=True)
class Row:
    """A filled row. A column is an index, or None for one that the table lacks: all blank."""

    table: "Table" = field(repr=False, compare=False)
    #: As a spreadsheet counts, from 1.
    line: int
    cells: list[str]

    def text(self, column: int | None) -> str:
        if column is None or column >= len(self.cells):
            return ""
        return self.cells[column].strip()

    def number(self, column: int | None) -> float | None:
        if not (text := self.text(column)):
            return None
        try:
            return parse_number(text, self.table.dialect.decimal_mark)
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


class _InWorkbook(NamedTuple):
    """The workbook that a table is in, and the name of its sheet."""

    workbook: bytes
    name: str


class Table:
    def __init__(
        self,
        path: Path,
        dialect: Dialect,
        raw: list[list[str]],
        top: int,
        sheet: _InWorkbook | None = None,
    ) -> None:
        self.path, self.dialect, self._sheet = path, dialect, sheet
        #: Every row as it was saved, titles and empty ones too: `raw[row.line - 1]` is a row's.
        self.raw = raw
        self.header_line = top + 1
        self.header = [cell.strip() for cell in raw[top]]
        below = enumerate(raw[top + 1 :], top + 2)
        self.rows = [Row(self, line, cells) for line, cells in below if _is_filled(cells)]
        self._orders: dict[int, DateOrder | None] = {}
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

    def date_order(self, column: int) -> DateOrder | None:
        if column not in self._orders:
            self._orders[column] = date_order(row.text(column) for row in self.rows)
        return self._orders[column]

    def encode(self, rows: Sequence[Sequence[str]], to: Path | None = None) -> bytes:
        """The file with these rows in place of `raw`: as it was saved, or as the name `to` asks."""
        is_workbook = to.suffix.lower() == ".xlsx" if to else self._sheet is not None
        if not is_workbook:
            return self.dialect.encode(rows)
        from fairdraw.lms import workbooks

        if self._sheet:
            return workbooks.changed_workbook(*self._sheet, self.raw, rows)
        mark = re.compile(rf"^(-?\d+){re.escape(self.dialect.decimal_mark)}(\d+)$")
        return workbooks.new_workbook([[mark.sub(r"\1.\2", cell) for cell in row] for row in rows])


def heading_key(heading: str) -> str:
    """A heading without its letter case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", heading).casefold())


def column_for(table: Table, item: str, reserved: Collection[str] = ()) -> int | None:
    """The column called "talk" or "talk (out of 10)". A `reserved` name needs the brackets."""
    fitting = []
    for column, heading in enumerate(table.header):
        whole = heading_key(heading)
        title = heading_key(_ASIDE.sub("", heading.removeprefix("'")))
        if whole not in reserved and heading_key(item) in (whole, title):
            fitting.append(column)
    if len(fitting) > 1:
        raise InputError(f"{table.path}: two columns are called {item!r}.")
    return fitting[0] if fitting else None


def mark_in(row: Row, column: int | None, most: float) -> float | None:
    """The number in a cell, which must lie from 0 to `most`."""
    mark = row.number(column)
    if mark is not None and mark > most:
        raise row.error(f"{row.text(column)} is above the maximum of {points(most)}.", column)
    if mark is not None and mark < 0:
        raise row.error(f"{row.text(column)} is below 0.", column)
    return mark


def is_rounded(id: str) -> bool:
    """Whether a spreadsheet has turned a long student number into the like of 2.026E+11."""
    return _ROUNDED.fullmatch(id) is not None


def rounding_hint(id: str) -> str:
    if is_rounded(id):
        return " A spreadsheet has rounded it: format that column as text."
    return ""


def filled_in(path: Path) -> Path:
    """The file that counts: this one, or the workbook of its name if that was saved later."""
    saved = [path]
    saved += [path.with_suffix(suffix) for suffix in (".xlsx", ".xls", ".ods", ".numbers")]
    existing = [each for each in saved if each.exists()]
    return max(existing, key=lambda each: each.stat().st_mtime_ns, default=path)


def read_table(path: Path, headings: Collection[str] = ()) -> Table:
    """Read a table. Its header is the row with most of these `headings`, or else the most words."""
    data, keys = _read(path), {heading_key(heading) for heading in headings}
    if data.startswith(b"PK\3\4") or path.suffix.lower() == ".xlsx":
        return _from_workbook(data, keys, path)
    text = decode(data)
    separator, top = _layout(text, keys, path)
    raw = _rows(text, separator, path)
    dialect = Dialect(
        separator,
        _unicode_like(data, text),
        "\r\n" if "\r\n" in text else "\n",
        separator.join(f'"{cell}"' for cell in raw[top]) in text,
        _decimal_mark(raw[top + 1 :], separator),
    )
    table = Table(path, dialect, raw, top)
    if not data.isascii() and data == text.encode("cp1252", "replace"):
        for row in table.rows:
            if any(map(_GARBLED.search, row.cells)):
                raise row.error("its letters cannot be made out. Save it as CSV UTF-8, or .xlsx.")
    return table


def read_named(path: Path, headings: Collection[str]) -> Table:
    """Read a table that the instructor named, unless its last edits were saved to a workbook."""
    if path.exists() and (workbook := filled_in(path)) != path:
        raise InputError(
            f"{workbook}: it is newer than {path.name}, which is what counts. Name it in place of"
            f" {path.name}, or move it away."
        )
    return read_table(path, headings)


def _read(path: Path) -> bytes:
    """The file's bytes, unless it is too large or of a kind that cannot be read."""
    try:
        with require_file(path).open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    if len(data) > MOST_BYTES:
        raise InputError(f"{path}: it is larger than {MOST_BYTES // 1_000_000} MB.")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(
            f"{path}: it is an old Excel file, or has a password. Save it as .xlsx or CSV."
        )
    return data


def _from_workbook(data: bytes, keys: set[str], path: Path) -> Table:
    """The table on the sheet that has most of the headings."""
    from fairdraw.lms.workbooks import read_sheets

    sheets = read_sheets(data, path)
    headers = {name: header for name, rows in sheets.items() if (header := _header(rows, keys))}
    if not headers:
        raise InputError(f"{path}: it is empty.")
    most = max(header.known for header in headers.values())
    name, *rivals = (name for name, header in headers.items() if header.known == most)
    if rivals and most:
        raise InputError(
            f"{path}: either of its sheets {name!r} and {rivals[0]!r} could be meant. Hide the"
            " one that is not."
        )
    if len(sheets[name]) > MOST_ROWS + 1:
        raise InputError(f"{path}: it has more than {MOST_ROWS:,} rows.")
    # A note may stand to the right of the last heading.
    raw, top = sheets[name], headers[name].top
    raw[top] += [""] * (max(map(len, raw)) - len(raw[top]))
    return Table(path, Dialect(), raw, top, _InWorkbook(data, name))


class _Header(NamedTuple):
    """A row that may be the header."""

    #: How many of its cells are headings that were expected, and how many hold words.
    known: int
    words: int
    top: int

    def likeness(self) -> tuple[int, int, int]:
        return self.known, self.words, -self.top


def _header(rows: Iterable[list[str]], keys: set[str]) -> _Header | None:
    """The likeliest header among the first rows. None if they are all empty."""
    filled = ((index, cells) for index, cells in enumerate(rows) if _is_filled(cells))
    candidates = []
    for index, cells in islice(filled, _TOP):
        known = len(keys & set(map(heading_key, cells)))
        words = sum(any(map(str.isalpha, cell)) for cell in cells)
        candidates.append(_Header(known, words, index))
    return max(candidates, key=_Header.likeness, default=None)


def _layout(text: str, keys: set[str], path: Path) -> tuple[str, int]:
    """The separator that gives the likeliest header, and the index of that row."""
    headers = {}
    for separator in _SEPARATORS:
        # This much is within the csv module's limit on a cell, whatever the quotes.
        start = io.StringIO(text[:100_000], newline="")
        if header := _header(csv.reader(start, delimiter=separator, skipinitialspace=True), keys):
            headers[separator] = header
    if not headers:
        raise InputError(f"{path}: it is empty.")
    separator = max(headers, key=lambda each: headers[each].likeness())
    return separator, headers[separator].top


def _unicode_like(data: bytes, text: str) -> str:
    """The encoding in which to write the file again: its own, unless that is a code page."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    is_bare = data == text.encode() and not data.startswith(codecs.BOM_UTF8)
    return "utf-8" if is_bare else "utf-8-sig"


def _rows(text: str, separator: str, path: Path) -> list[list[str]]:
    """Split the text into rows of cells. Refuse too many rows, or a quote left open."""
    csv.field_size_limit(MOST_BYTES)
    # A quote left open would swallow the rows below it, and this last line with them.
    lines = io.StringIO(f"{text}\n\0", newline="")
    # One who types a table may put a space between a separator and a quote.
    is_spaced = f'{separator} "' in re.sub(rf'(?<![^{separator}\r\n])("[^"]*")+', "", text)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=is_spaced)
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
    if len(marks) == 1:
        return marks.pop()
    return "," if separator == ";" else "."


def _is_filled(cells: list[str]) -> bool:
    return any(text and not _MARKUP.fullmatch(text) for text in map(str.strip, cells))
