"""The sheet of marks: what it shows, what it gives back, and what it never loses."""

import csv
import io
import json
import os
from pathlib import Path
from unittest.mock import ANY

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairdraw.assignment.file import read_assignment
from fairdraw.errors import InputError
from fairdraw.grading import marks
from fairdraw.grading.marks import current_results
from fairdraw.lms.tables import read_table
from fairdraw.lms.workbooks import new_workbook
from fairdraw.publish.bundle import Bundle
from fairdraw.publish.handouts import starter_files
from fairdraw.reports.html.dashboard import attention_sections
from fairdraw.reports.records import Mark, Override
from fairdraw.reports.spreadsheet import as_passage, grades_csv
from fairdraw.reports.terminal import intake_lines
from fairdraw.submissions.copying import Digests

SHEET, OVERRIDES, CLARITY = "marks.csv", "out/overrides.csv", "clarity (out of 5)"
ANSWER = "def q1(x):\n    return 1\n"


@pytest.fixture
def grade(course):
    """Grade a class in which everyone has 12 of 20, and writes the words given."""
    course.set_points(q1=12, q2=8, clarity=5)

    def run(words=None, **options):
        words = words or {"007": "It is biased.", "008": "It is not."}
        files = {f"{id}/notes.md": text for id, text in words.items()}
        return course.grade(files=files | {f"{id}/a.py": ANSWER for id in words}, **options)

    return run


@pytest.fixture
def mark(course):
    def fill_in(number=0, cells=None, **saved):
        rows = course.rows(SHEET)
        rows[number] |= cells or {CLARITY: "4.5", "clarity comment": "Très bien", "comment": "Good"}
        course.save(SHEET, rows, **saved)

    return fill_in


def test_unmarked_is_no_zero(grade, course):
    graded = grade()
    assert [(each.score, each.max_score) for each in graded.submissions] == [(None, 25)] * 2
    assert b"007,12,0,unmarked,unmarked,25" in grades_csv(graded)
    assert course.rows(SHEET)[0]["answers"] == "[notes.md]\nIt is biased."


def test_marks_count_and_the_sheet_is_left_alone(grade, mark, course):
    grade()
    mark()
    before = (course.out / SHEET).read_bytes()
    first = grade().submissions[0]
    assert (first.score, first.comment) == (16.5, "Good")
    assert first.marks == [Mark(item="clarity", score=4.5, max_score=5, comment="Très bien")]
    assert (course.out / SHEET).read_bytes() == before


def test_a_late_submission_gains_a_row_in_the_sheet_as_it_was_saved(grade, mark, course):
    grade()
    mark(0, {"id": "7", CLARITY: "4,5", "mine": "Ask Å"}, delimiter=";", encoding="cp1252")
    before = course.out / SHEET
    before = list(csv.DictReader(io.StringIO(before.read_bytes().decode("cp1252")), delimiter=";"))
    graded = grade({"007": "It is biased.", "008": "It is not.", "009": "θ is 2."})
    *old, new = course.rows(SHEET, delimiter=";")
    assert old == before
    assert (new["id"], new["answers"]) == ("009", "[notes.md]\nθ is 2.")
    assert graded.submissions[0].score == 16.5


def test_new_answers_are_shown_and_flagged_and_notes_among_the_old_are_kept(grade, mark, course):
    grade()
    mark(0)
    mark(1, {"answers": "[notes.md]\nIt is not. (Why?)"})
    assert grade({"007": "Second try.", "008": "It is."}).submissions[0].score == 16.5
    first, second = (row["answers"] for row in course.rows(SHEET))
    assert first == "[Changed since it was marked]\n[notes.md]\nSecond try."
    assert second.startswith("[notes.md]\nIt is.\n")
    assert second.endswith("It is not. (Why?)")


def test_a_new_item_gains_columns_and_a_dropped_one_keeps_its_own(grade, mark, course):
    grade()
    mark()
    course.write(
        "a.toml", (course.path / "a.toml").read_text().replace("clarity = 5", "comment = 2")
    )
    first = grade().submissions[0]
    row = course.rows(SHEET)[0]
    assert (row[CLARITY], row["comment (out of 2)"], row["comment"]) == ("4.5", "", "Good")
    assert (first.score, first.max_score) == (None, 22)


def test_lost_files_are_made_again_from_the_last_results(grade, mark, course):
    grade()
    mark()
    course.write(OVERRIDES, "id,exercise,score,reason\n007,q2,3,Appeal\n")
    before = grade()
    (course.out / SHEET).unlink()
    (course.path / OVERRIDES).unlink()
    assert current_results(course.out).submissions[0].score == 19.5
    assert grade().submissions == before.submissions == grade().submissions


def test_an_override_has_its_reason_and_can_be_taken_back(grade, mark, course):
    grade()
    mark()
    course.write(OVERRIDES, "ID;Exercise;Score;Reason\n7;Q2;3,5;Appeal\n")
    graded = grade()
    assert graded.submissions[0].score == 20
    assert graded.submissions[0].exercises[1].override == Override(automatic=0, reason="Appeal")
    assert current_results(course.out) == graded
    course.write(OVERRIDES, "id,exercise,score,reason\n")
    first = current_results(course.out).submissions[0]
    assert (first.score, first.exercises[1].override) == (16.5, None)


def test_edits_count_without_a_regrade(grade, mark, course):
    grade()
    mark()
    course.write(OVERRIDES, "id,exercise,score,reason\n007,q1,0,Copied\n")
    assert [each.score for each in current_results(course.out).submissions] == [4.5, None]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({CLARITY: "5.5"}, "row 3, column 'clarity .*5.5 is above the maximum of 5"),
        ({CLARITY: "-1"}, "row 3.*below 0"),
        ({CLARITY: "good"}, "row 3.*'good' is not a number"),
        ({"id": "999", CLARITY: "1"}, "row 3: '999' matches no submission"),
        ({"id": "2.1E+11", CLARITY: "1"}, "row 3.*has rounded it"),
        ({"id": "7", CLARITY: "1"}, "row 3: '007' already has row 2"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_written(grade, mark, course, cells, cause):
    grade()
    mark(0, {CLARITY: "2"})
    mark(1, cells)
    before = (course.out / SHEET).read_bytes()
    with pytest.raises(InputError, match=cause):
        grade({"007": "", "008": "", "009": ""})
    assert (course.out / SHEET).read_bytes() == before


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("007,q2,3,", "row 2: an override needs a score and a reason"),
        ("007,g,15,Appeal", "row 2: no exercise is called 'g'"),
        ("007,q2,9,Appeal", "row 2.*above the maximum of 8"),
        ("009,q1,1,Appeal", "row 2: '009' matches no submission"),
        ("007,q1,1,Appeal\n7,q1,2,Appeal", "row 3: an earlier row"),
    ],
)
def test_a_bad_override_is_named(grade, course, rows, cause):
    course.write(OVERRIDES, f"id,exercise,score,reason\n{rows}\n")
    with pytest.raises(InputError, match=cause):
        grade()


def test_only_an_untouched_row_leaves_with_its_submission(grade, mark, course):
    grade({"1": "a", "2": "b", "3": "c", "4": "d"})
    mark(0, {"mine": "Withdrew?"})
    mark(1, {"answers": "b, and my note"})
    grade({"4": "d"}, drop_missing=True)
    assert [row["id"] for row in course.rows(SHEET)] == ["1", "2", "4"]


def test_marks_saved_to_a_workbook_count_and_it_gains_the_new_rows(grade, course):
    grade()
    os.utime(course.out / SHEET, (1, 1))
    (course.out / "marks.xlsx").write_bytes(new_workbook([["id", CLARITY], ["007", "4"]]))
    assert current_results(course.out).submissions[0].score == 16
    assert grade().submissions[0].score == 16
    assert [row.text(0) for row in read_table(course.out / "marks.xlsx").rows] == ["007", "008"]
    assert not (course.out / SHEET).exists()


def test_marks_and_overrides_keep_their_share_when_points_change(grade, mark, course):
    grade()
    mark(0, {CLARITY: "4"})
    course.write(OVERRIDES, "id,exercise,score,reason\n007,q2,6,Appeal\n")
    for q2, clarity in (4, 10), (4, 10), (16, 1), (8, 5):
        course.set_points(q1=12, q2=q2, clarity=clarity)
        first = grade().submissions[0]
        assert (first.exercises[1].score, first.marks[0].score) == (q2 * 0.75, clarity * 0.8)
        assert current_results(course.out).submissions[0] == first
    assert course.notes == [
        "Marks for clarity were out of 1, and keep their share of 5.",
        "Overrides of q2 were out of 16, and keep their share of 8.",
    ]


def test_a_save_during_grading_is_not_overwritten(grade, mark, course, monkeypatch):
    grade()
    os.utime(course.out / SHEET, (1, 1))
    monkeypatch.setattr(marks, "digests", lambda path: mark() or Digests("00000000", ""))
    with pytest.raises(InputError, match="saved just as"):
        grade()
    assert course.rows(SHEET)[0][CLARITY] == "4.5"


def test_an_id_that_looks_like_a_formula_is_defused_and_found_again(grade, mark, course):
    grade({"=1+1": "Words."})
    assert course.rows(SHEET)[0]["id"] == "'=1+1"
    mark()
    assert grade({"=1+1": "Words."}).submissions[0].score == 16.5


@given(st.text('=+-@;,\t\r\n" a'), st.sampled_from(",;\t"))
def test_no_piece_of_a_passage_starts_a_formula(text, separator):
    for line in as_passage(text).splitlines():
        assert not any(cell.lstrip('"').startswith(tuple("=+-@")) for cell in line.split(separator))


@pytest.mark.parametrize(
    "name", ["answers.ipynb", "answers.py", "answers.Rmd", "answers.R", "README.md"]
)
def test_the_answers_are_the_students_words_alone(course, name):
    course.write("a.toml", "[exercises]\nsample_exponential = 20\n[manual]\nclarity = 5\n")
    assignment = read_assignment(course.path / "a.toml")
    bundle = Bundle(Path(".fairdraw/f.whl"), ["sample_exponential"], {"sample_exponential": "more"})
    files = starter_files(assignment, bundle, "r" if ".R" in name else "python")
    if name.endswith("ipynb"):
        notebook = json.loads(files[name])
        notebook["cells"][-1]["source"] += ["\nMy mean is 2."]
        files[name] = json.dumps(notebook)
    else:
        files[name] += "# My mean is 2.\n" if name.endswith((".py", ".R")) else "\nMy mean is 2.\n"
    for each, text in (files | {"plot.pdf": "%PDF", "data.txt": "1 2\n3 4"}).items():
        course.write(f"week/1/{each}", text)
    course.grade()
    shown = course.rows(SHEET)[0]["answers"].splitlines()
    words = [line for line in shown if line and not line.startswith("#") and "----" not in line]
    assert words == [f"[{name}]", "My mean is 2.", ANY]
    assert words[2].startswith("[plot.pdf, version ")


def test_answers_that_changed_under_a_mark_are_listed_until_they_are_read(grade, mark):
    grade()
    mark()
    again = {"007": "Second try.", "008": "It is."}
    grade(again)
    graded = grade(again)
    assert _attention(graded)["rewritten"] == ["007"]
    assert "Changed since they were marked in marks.csv: 007." in intake_lines(graded)
    mark(0, {"answers": "[notes.md]\nSecond try."})
    assert "rewritten" not in _attention(grade(again))


def test_an_override_below_what_the_work_earns_is_pointed_out(grade, course):
    course.write(OVERRIDES, "id,exercise,score,reason\n007,q1,10,Close\n008,q2,3,Appeal\n")
    assert _attention(grade())["held-down"] == ["007"]


def _attention(results):
    return {
        each.kind: [entry.subject.id for entry in each.rows] for each in attention_sections(results)
    }
