"""Excel workbooks: their cells as text, and a copy with some of the cells changed."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, time
from itertools import zip_longest
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, MergedCell
from openpyxl.styles.numbers import is_datetime
from openpyxl.utils.datetime import to_excel
from openpyxl.utils.escape import unescape

from fairdraw.errors import InputError

MOST_EXPANDED_BYTES = 50_000_000
#: With the empty cells and rows that lie before a filled one.
MOST_CELLS = 5_000_000

#: A number that a spreadsheet shows as it is written: not `007`, nor a long student number.
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,8})(\.\d{0,5}[1-9])?")
#: A formula as openpyxl saves it, with no result.
_BARE_FORMULA = re.compile(
    r'<c r="(?P<cell>\w+)"(?P<style> s="\d+")?>(?P<formula><f[^<]*(?:</f>)?)(?:<v ?/>|<v></v>)</c>'
)


def read_sheets(data: bytes, path: Path) -> dict[str, list[list[str]]]:
    """The rows of each sheet that is not hidden, by the sheet's name."""
    with _refusing_damage(path):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_EXPANDED_BYTES:
                raise InputError(f"{path}: it expands to over {MOST_EXPANDED_BYTES // 10**6} MB.")
        # One reading gives each formula's last result, and the other the formula itself.
        results = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        formulas = openpyxl.load_workbook(io.BytesIO(data), read_only=True)
        sheets, cells = {}, 0
        for sheet in results.worksheets:
            if sheet.sheet_state != "visible":
                continue
            rows = []
            for row, written in zip(_rows(sheet), _rows(formulas[sheet.title]), strict=True):
                if (cells := cells + len(row) + 1) > MOST_CELLS:
                    raise InputError(f"{path}: it has more than {MOST_CELLS:,} cells.")
                rows.append(list(map(_text, row, written)))
            while rows and not any(rows[-1]):
                rows.pop()
            sheets[sheet.title] = rows
        return sheets


def new_workbook(rows: Sequence[Sequence[str]]) -> bytes:
    book = openpyxl.Workbook()
    _write_changes(book.worksheets[0], [], rows)
    return _saved(book)


def changed_workbook(
    data: bytes, sheet: str, before: Sequence[Sequence[str]], after: Sequence[Sequence[str]]
) -> bytes:
    """A copy in which only the cells that differ are written. The rest keep their formulas."""
    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(io.BytesIO(data))
        results = openpyxl.load_workbook(io.BytesIO(data), data_only=True)
    _write_changes(book[sheet], before, after)
    saved = _saved(book)

    # openpyxl drops the results of formulas, and only a spreadsheet could work them out again.
    sheets = {each.path.lstrip("/"): results[each.title] for each in book.worksheets}
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(saved)) as old, zipfile.ZipFile(copy, "w") as new:
        for member in old.infolist():
            content = old.read(member)
            if member.filename in sheets:
                content = _with_results(content.decode(), sheets[member.filename]).encode()
            new.writestr(member, content)
    return copy.getvalue()


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # They are about styles and extensions.
            yield
    except InputError:
        raise
    except Exception:  # openpyxl lets the errors of zips, of XML and of its own parts through.
        raise InputError(
            f"{path}: it is damaged, or not an Excel workbook. Save it as .xlsx or CSV."
        ) from None


def _rows(sheet: Any) -> Any:
    sheet.reset_dimensions()  # Some programs state a wrong size.
    return sheet.iter_rows()


def _text(cell: Any, written: Any) -> str:
    """A cell as CSV would hold it, but with all its digits, and dates as year-month-day."""
    value = cell.value
    if value is None:
        # A formula that was never worked out is no blank. One whose result is "" is.
        is_unknown = written.data_type == "f" and cell.data_type == "n"
        return str(getattr(written.value, "text", written.value)) if is_unknown else ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        is_date = value.time() == time() and is_datetime(cell.number_format.lower()) == "date"
        return value.date().isoformat() if is_date else value.isoformat(" ", "seconds")
    if isinstance(value, int | float):
        shown = re.sub(r'".*?"|\\.', "", cell.number_format)  # Less its literal text.
        if "%" in shown:
            return f"{100 * value:.15g}%"
        if re.fullmatch("00+", shown) and value % 1 == 0:  # It shows 71 as 00071.
            return f"{value:.15g}".zfill(len(shown))
        return f"{value:.15g}"
    return unescape(str(value))


def _write_changes(
    sheet: Any, before: Sequence[Sequence[str]], after: Sequence[Sequence[str]]
) -> None:
    for line, (old_row, new_row) in enumerate(zip_longest(before, after, fillvalue=()), 1):
        for column, (old, new) in enumerate(zip_longest(old_row, new_row, fillvalue=""), 1):
            if old != new:
                _write(_own_cell(sheet, line, column), new)


def _own_cell(sheet: Any, line: int, column: int) -> Any:
    """The cell, parted from any with which it was merged."""
    cell = sheet.cell(line, column)
    if isinstance(cell, MergedCell):
        [merged] = [each for each in sheet.merged_cells.ranges if cell.coordinate in each]
        sheet.unmerge_cells(merged.coord)
    return sheet.cell(line, column)


def _write(cell: Any, text: str) -> None:
    if not text:
        cell.value = None
    elif _NUMBER.fullmatch(text):
        cell.value = float(text)
        if not re.fullmatch(r"0\.0+", cell.number_format):  # Not as a date or a percentage.
            cell.number_format = "General"
    else:
        cell.value = ILLEGAL_CHARACTERS_RE.sub("\ufffd", text)
        # It stays text even if it starts with "=", and when it is edited.
        cell.data_type, cell.quotePrefix = "s", True


def _saved(book: openpyxl.Workbook) -> bytes:
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _with_results(xml: str, results: Any) -> str:
    """A sheet's XML, with each formula given the result that it has in the sheet `results`."""

    def with_result(found: re.Match[str]) -> str:
        cell = results[found["cell"]]
        if cell.value is None and cell.data_type == "n":
            return found[0]
        kind, value = "str", cell.value or ""
        if cell.data_type in ("b", "n"):
            kind, value = cell.data_type, f"{cell.value:.17g}"
        elif cell.data_type == "d":
            kind, value = "n", to_excel(cell.value)  # type: ignore[no-untyped-call]
        start = f'<c r="{found["cell"]}"{found["style"] or ""} t="{kind}">'
        return f"{start}{found['formula']}<v>{escape(str(value))}</v></c>"

    return _BARE_FORMULA.sub(with_result, xml)
