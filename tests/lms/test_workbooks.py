"""Tables in `.xlsx` files. XlsxWriter makes them, since it is not the library that reads them."""

import io
import zipfile
from datetime import date, datetime

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from fairdraw.errors import InputError
from fairdraw.lms import workbooks
from fairdraw.lms.tables import read_table

HEADINGS = "id", "name", "mark"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "marks.xlsx"


@pytest.fixture
def workbook(path):
    """Saves sheets of rows, and reads them. A pair is a value and its format, or its formula's."""

    def save(*rows, hidden=(), **sheets):
        with xlsxwriter.Workbook(path) as book:
            for name, own in {**sheets, "Marks": rows}.items():
                sheet = book.add_worksheet(name)
                sheet.hide() if name in hidden else sheet.activate()
                for line, row in enumerate(own):
                    for column, cell in enumerate(row):
                        value, extra = cell if isinstance(cell, tuple) else (cell, "General")
                        if str(value).startswith("="):
                            sheet.write_formula(line, column, value, None, extra)
                        else:
                            sheet.write(line, column, value, book.add_format({"num_format": extra}))
        return read_table(path, HEADINGS)

    return save


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("007", "007"),
        ((71, "00000"), "00071"),
        (202600010071, "202600010071"),
        (20260001007112345, "2.02600010071123e+16"),
        ((7.25, "0"), "7.25"),
        (0.1 + 0.2, "0.3"),
        ((0.85, "0%"), "85%"),
        ((85, '0"%"'), "85"),
        (True, "TRUE"),
        ((date(2026, 2, 1), "dd/mm/yyyy"), "2026-02-01"),
        ((datetime(2026, 2, 1), "m/d/yy h:mm"), "2026-02-01 00:00:00"),
        ((datetime(2026, 2, 1, 23, 59), "m/d/yy"), "2026-02-01 23:59:00"),
        (("=3+1.5", 4.5), "4.5"),
        (("=3+1.5", ""), "=3+1.5"),
        ("two\r\nlines", "two\r\nlines"),
    ],
)
def test_a_cell_as_text(workbook, cell, text):
    assert workbook(["id", "mark"], ["a", cell]).rows[0].text(1) == text


def test_the_sheet_and_its_header_are_found(workbook):
    rows = [["Autumn"], [], ["", "ID", "Mark"], ["", "a", 1.234, "a note"], [], ["", "b", "1,5"]]
    table = workbook(*rows, Notes=[["Read", "me", "first"]], Old=rows, hidden=["Old"])
    assert [(row.line, row.text(1), row.number(2)) for row in table.rows] == [
        (4, "a", 1.234),
        (6, "b", 1.5),
    ]
    with pytest.raises(InputError, match="'Old' and 'Marks' could be meant"):
        workbook(*rows, Old=rows)


def test_a_change_keeps_formulas_their_results_and_other_sheets(workbook, path):
    rows = [["id", "mark", "comment"], [(71, "00000"), ("=3+1.5", 4.5), ('="a"&"<"', "a<")]]
    table = workbook(*rows, Notes=[["Mine", ("=1=1", True)]])
    after = [*table.raw, ["202600010072", "2.5", "=1+1"]]
    path.write_bytes(table.encode(after))
    assert read_table(path, HEADINGS).raw == after
    book = openpyxl.load_workbook(path)
    assert (book["Marks"]["B2"].value, book["Notes"]["B1"].value) == ("=3+1.5", "=1=1")
    assert [cell.data_type for cell in book["Marks"][3]] == ["s", "n", "s"]


def test_the_name_of_the_copy_decides_its_kind(workbook, path):
    table = workbook(["id", "mark"], ["007", 1.5])
    text = path.with_suffix(".csv")
    assert table.encode(table.raw, text).decode("utf-8-sig") == "id,mark\r\n007,1.5\r\n"
    text.write_text("id;mark\n007;1,5\n")
    table = read_table(text)
    [sheet] = openpyxl.load_workbook(io.BytesIO(table.encode(table.raw, path)))
    assert list(sheet.values) == [("id", "mark"), ("007", 1.5)]


@settings(max_examples=30)
@given(st.lists(st.text("=+-@0.1E'a<&é\n", min_size=1, max_size=14), min_size=1, max_size=5))
def test_what_is_written_is_read_back_and_is_no_formula(cells):
    data = workbooks.new_workbook([cells])
    assert list(workbooks.read_sheets(data, "x").values()) == [[cells]]
    assert b"<f>" not in zipfile.ZipFile(io.BytesIO(data)).read("xl/worksheets/sheet1.xml")


@pytest.mark.parametrize(
    ("limit", "message"),
    [("MOST_CELLS", "more than 100 cells"), ("MOST_EXPANDED_BYTES", "expands")],
)
def test_a_workbook_that_is_too_large(workbook, monkeypatch, limit, message):
    monkeypatch.setattr(workbooks, limit, 100)
    with pytest.raises(InputError, match=message):
        workbook(["id"], *[[]] * 200, ["a"])


def test_what_is_no_workbook(workbook, path):
    workbook(["id"])
    for content, message in (path.read_bytes()[:900], "damaged"), (b"\xd0\xcf\x11\xe0", "password"):
        path.write_bytes(content)
        with pytest.raises(InputError, match=rf"marks\.xlsx.*{message}"):
            read_table(path)
