from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairdraw.errors import InputError
from fairdraw.lms import tables
from fairdraw.lms.numbers_and_dates import parse_number, parse_time
from fairdraw.lms.tables import Dialect, is_rounded, read_table


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "marks.csv"

    def read(content, encoding="utf-8"):
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return read_table(path, ["id", "name", "mark"])

    return read


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        ("id,name,mark\n007,Kåre Søren,1.5\n", "utf-8"),
        ("ID;Name;MARK\r\n007;Kåre Søren;1,5\r\n;;\r\n", "cp1252"),
        ("Marks, autumn; all of them\n\nid\tname\tmark\n\n007\tKåre Søren\t1,5", "utf-16"),
        ('sep=,\r"id", "name", "mark"\r"007", "Kåre Søren", "1,5"\r', "utf-8-sig"),
        (",,,\n,Mark , Name,Id\n, 1.50,Kåre Søren , 007\n", "utf-8"),
    ],
)
def test_however_it_was_saved(table, content, encoding):
    read = table(content, encoding)
    id, name, mark = map(read.require, ["id", "name", "mark"])
    assert [(r.text(id), r.text(name), r.number(mark)) for r in read.rows] == [
        ("007", "Kåre Søren", 1.5)
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\n\nid,mark\n\n1,x\n", r"row 5, column 'mark': 'x' is not a number"),
        ("id,mark\n1,1,5\n", "row 2: it has more cells"),
        ('id,mark\n1,"2\n3,4\n', "row 2: a quote is opened"),
        ("id;mark\n1;1.234\n", "ambiguous: write 1234 or 1,234"),
        ("id,mark,Mark\n", "two columns are called 'mark'"),
        ("id,points\n", "no column is called 'mark'. Row 1 has 'id', 'points'"),
        (" \n\n", "it is empty"),
        (b"PK\3\4", "not an Excel workbook"),
        ("id,mark\n" + "1,2\n" * 50, "more than 40 rows"),
        ("id,mark\n1," + "2" * 1000, "larger than"),
    ],
)
def test_a_fault_is_named(table, monkeypatch, content, message):
    def marks():
        read = table(content)
        column = read.require("mark")
        return [row.number(column) for row in read.rows]

    monkeypatch.setattr(tables, "MOST_ROWS", 40)
    monkeypatch.setattr(tables, "MOST_BYTES", 1000)
    with pytest.raises(InputError, match=f"marks.csv.*{message}"):
        marks()


def test_filling_in_changes_nothing_else(table):
    saved = 'Title\r\n\r\n"id"\t"mark"\r\n"007"\t""\r\n"008"\t"0,5"\r\n'
    read = table(saved, "utf-16")
    filled = read.encode([*read.raw[:3], ["007", read.dialect.number(2.25)], read.raw[4]])
    assert filled.decode("utf-16") == saved.replace('""', '"2,25"').replace("Title", '"Title"')


@given(
    st.lists(st.lists(st.text('a1 ,;"\t\né', max_size=5), min_size=3, max_size=3), max_size=4),
    st.builds(
        Dialect,
        st.sampled_from(",;\t"),
        st.sampled_from(["utf-8-sig", "utf-16"]),
        quotes_all=st.booleans(),
    ),
)
def test_what_is_written_is_read_back(table, rows, dialect):
    rows = [["id", "name", "mark"], *rows]
    assert table(dialect.encode(rows)).raw == rows


@pytest.mark.parametrize(
    ("text", "number"),
    [("7", 7), ("−,5", -0.5), ("0,125", 0.125), ("1.234,5", 1234.5), ("1\xa0234", 1234)],
)
def test_numbers(text, number):
    assert parse_number(text) == number


@pytest.mark.parametrize("text", ["1,234", "nan", "inf", "1_0", "1.2.3", "1e999", "7/10"])
def test_what_is_no_clear_number(text):
    with pytest.raises(ValueError, match=r"ambiguous|not a number"):
        parse_number(text)


@pytest.mark.parametrize(
    "text",
    [
        *("2026-10-15T23:59", "2026/10/15 23:59:00", "15.10.2026 23:59", "10/15/26 11:59 PM"),
        *("2026年10月15日 23:59", "Thursday, 15 October 2026, 11:59 PM"),
    ],
)
def test_times(text):
    assert parse_time(text) == datetime(2026, 10, 15, 23, 59)


def test_dates_and_zones():
    assert parse_time("1.2.2026") == parse_time("Feb 1, 2026") == date(2026, 2, 1)
    assert parse_time("2026-02-01 08:00 UTC+8") == datetime(2026, 2, 1, tzinfo=UTC)


@pytest.mark.parametrize("text", ["1/2/2026", "5 Oct", "2026-13-01", "2026-02-01 8:00 CST", "45"])
def test_what_is_no_clear_date(text):
    with pytest.raises(ValueError, match=r"ambiguous|not a whole date"):
        parse_time(text)


def test_a_column_settles_the_order_of_day_and_month(table):
    assert table("id,due\na,1/2/2026\nb,13/2/2026").rows[0].time(1) == date(2026, 2, 1)
    assert table("id,due\na,1/2/2026\nb,2/13/2026").rows[0].time(1) == date(2026, 1, 2)


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("很好", "gbk"),
        ("好", "gbk"),
        ("Хорошо", "cp1251"),
        ("山田太郎", "cp932"),
        ("김민수", "cp949"),
    ],
)
def test_a_few_words_among_much_english_are_not_misread(table, words, encoding):
    rows = [f"{n},The estimate is biased since the chain mixes slowly.," for n in range(20)]
    with pytest.raises(InputError, match=r"row 21.*UTF-8"):
        table("\n".join(["id,answers,comment", *rows]) + words, encoding)


@pytest.mark.parametrize("words", ["Sæbø", "Hämäläinen", "Þórður", "“Good” – it’s “a”"])
def test_western_letters_in_a_row_are_not_taken_for_garbled(table, words):
    rows = [
        f"{n},Kåre Søren,The estimate is biased since the chain mixes slowly." for n in range(9)
    ]
    read = table("\n".join(["id,name,comment", *rows, f"9,{words},"]), "cp1252")
    assert read.rows[-1].text(1) == words


@pytest.mark.parametrize(
    ("text", "is_so"),
    [("2.026E+11", True), ("2,026E+11", True), ("2E+11", True), ("20260001", False), ("x", False)],
)
def test_what_a_rounded_number_looks_like(text, is_so):
    assert is_rounded(text) == is_so
