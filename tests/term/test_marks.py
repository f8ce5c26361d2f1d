"""The sheet of marks: what it shows, what it gives back, and what it never loses."""

import csv
import io
import json
import os
from dataclasses import replace
from pathlib import Path
from unittest.mock import ANY

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairdraw.assignment.file import read_assignment
from fairdraw.errors import InputError
from fairdraw.grading import sheets
from fairdraw.grading.marks import current_scores, with_marks
from fairdraw.publish.bundle import Bundle
from fairdraw.publish.handouts import starter_files
from fairdraw.reports.html.dashboard import attention_sections
from fairdraw.reports.records import Mark, Override
from fairdraw.reports.spreadsheet import as_passage, grades_csv
from fairdraw.reports.terminal import intake_lines
from fairdraw.submissions.digests import Digests

SHEET, OVERRIDES, CLARITY = "out/marks.csv", "out/overrides.csv", "clarity (out of 5)"


@pytest.fixture
def assignment(folder):
    text = "[exercises]\nsample_exponential = 20\n[manual]\nclarity = 5\n"
    return read_assignment(folder.write("assignment.toml", text))


@pytest.fixture
def grade(folder, assignment, submission, results):
    """Mark a class as `grade` does. Everyone has 12 of 20, and writes the words given."""

    def run(words=None, assignment=assignment):
        words = words or {"007": "It is biased.", "008": "It is not."}
        paths = {id: folder.write(f"in/{id}/notes.md", text).parent for id, text in words.items()}
        graded = results(*(submission(id, 12) for id in words))
        marked = with_marks(graded, assignment, paths, folder / "out")
        folder.record("out", marked)
        return marked

    return run


@pytest.fixture
def mark(folder):
    def fill_in(number=0, cells=None, **saved):
        rows = folder.rows(SHEET)
        rows[number] |= cells or {CLARITY: "4.5", "clarity comment": "Très bien", "comment": "Good"}
        folder.save(SHEET, rows, **saved)

    return fill_in


def test_unmarked_is_no_zero(grade, folder):
    graded = grade()
    assert [(each.score, each.max_score) for each in graded.submissions] == [(None, 25)] * 2
    assert b"007,12,unmarked,unmarked,25" in grades_csv(graded)
    assert folder.rows(SHEET)[0]["answers"] == "[notes.md]\nIt is biased."


def test_marks_count_and_the_sheet_is_left_alone(grade, mark, folder):
    grade()
    mark()
    before = (folder / SHEET).read_bytes()
    first = grade().submissions[0]
    assert (first.score, first.comment) == (16.5, "Good")
    assert first.marks == [Mark(item="clarity", score=4.5, max_score=5, comment="Très bien")]
    assert (folder / SHEET).read_bytes() == before


def test_a_late_submission_gains_a_row_in_the_sheet_as_it_was_saved(grade, mark, folder):
    grade()
    mark(0, {"id": "7", CLARITY: "4,5", "mine": "Ask Å"}, delimiter=";", encoding="cp1252")
    before = folder / SHEET
    before = list(csv.DictReader(io.StringIO(before.read_bytes().decode("cp1252")), delimiter=";"))
    graded = grade({"007": "It is biased.", "008": "It is not.", "009": "θ is 2."})
    *old, new = folder.rows(SHEET, delimiter=";")
    assert old == before
    assert (new["id"], new["answers"]) == ("009", "[notes.md]\nθ is 2.")
    assert graded.submissions[0].score == 16.5


def test_new_answers_are_shown_and_flagged_and_notes_among_the_old_are_kept(grade, mark, folder):
    grade()
    mark(0)
    mark(1, {"answers": "[notes.md]\nIt is not. (Why?)"})
    assert grade({"007": "Second try.", "008": "It is."}).submissions[0].score == 16.5
    first, second = (row["answers"] for row in folder.rows(SHEET))
    assert first == "[Changed since it was marked]\n[notes.md]\nSecond try."
    assert second.startswith("[notes.md]\nIt is.\n")
    assert second.endswith("It is not. (Why?)")


def test_a_new_item_gains_columns_and_a_dropped_one_keeps_its_own(grade, mark, folder, assignment):
    grade()
    mark()
    first = grade(assignment=replace(assignment, manual={"comment": 2})).submissions[0]
    row = folder.rows(SHEET)[0]
    assert (row[CLARITY], row["comment (out of 2)"], row["comment"]) == ("4.5", "", "Good")
    assert (first.score, first.max_score) == (None, 22)


def test_lost_files_are_made_again_from_the_last_results(grade, mark, folder):
    grade()
    mark()
    folder.write(OVERRIDES, "id,exercise,score,reason\n007,f,15,Appeal\n")
    before = grade()
    (folder / SHEET).unlink()
    (folder / OVERRIDES).unlink()
    assert current_scores(folder / "out").submissions[0].score == 19.5
    assert grade() == before == grade()


def test_an_override_has_its_reason_and_can_be_taken_back(grade, mark, folder, assignment):
    grade()
    mark()
    folder.write(OVERRIDES, "ID;Exercise;Score;Reason\n7;F;15,5;Appeal\n")
    graded = grade()
    assert graded.submissions[0].score == 20
    assert graded.submissions[0].exercises[0].override == Override(automatic=12, reason="Appeal")
    assert with_marks(graded, assignment, {}, folder / "out") == graded
    folder.write(OVERRIDES, "id,exercise,score,reason\n")
    first = with_marks(graded, assignment, {}, folder / "out").submissions[0]
    assert (first.score, first.exercises[0].override) == (16.5, None)


def test_edits_count_without_a_regrade(grade, mark, folder):
    grade()
    mark()
    folder.write(OVERRIDES, "id,exercise,score,reason\n007,f,0,Copied\n")
    assert [each.score for each in current_scores(folder / "out").submissions] == [4.5, None]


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
def test_a_bad_row_is_named_and_nothing_is_written(grade, mark, folder, cells, cause):
    grade()
    mark(0, {CLARITY: "2"})
    mark(1, cells)
    before = (folder / SHEET).read_bytes()
    with pytest.raises(InputError, match=cause):
        grade({"007": "", "008": "", "009": ""})
    assert (folder / SHEET).read_bytes() == before


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("007,f,15,", "row 2: an override needs a score and a reason"),
        ("007,g,15,Appeal", "row 2: no exercise is called 'g'"),
        ("007,f,21,Appeal", "row 2.*above the maximum of 20"),
        ("009,f,1,Appeal", "row 2: '009' matches no submission"),
        ("007,f,1,Appeal\n7,f,2,Appeal", "row 3: an earlier row"),
    ],
)
def test_a_bad_override_is_named(grade, folder, rows, cause):
    folder.write(OVERRIDES, f"id,exercise,score,reason\n{rows}\n")
    with pytest.raises(InputError, match=cause):
        grade()


def test_only_an_untouched_row_leaves_with_its_submission(grade, mark, folder):
    grade({"1": "a", "2": "b", "3": "c", "4": "d"})
    mark(0, {"mine": "Withdrew?"})
    mark(1, {"answers": "b, and my note"})
    grade({"4": "d"})
    assert [row["id"] for row in folder.rows(SHEET)] == ["1", "2", "4"]


def test_marks_saved_to_a_workbook_are_not_missed(grade, folder):
    grade()
    os.utime(folder / SHEET, (1, 1))
    folder.write("out/marks.xlsx", "")
    with pytest.raises(InputError, match=r"marks\.xlsx: it is newer"):
        current_scores(folder / "out")


def test_a_save_during_grading_is_not_overwritten(grade, mark, folder, monkeypatch):
    grade()
    os.utime(folder / SHEET, (1, 1))
    monkeypatch.setattr(sheets, "digests", lambda path: mark() or Digests("00000000", ""))
    with pytest.raises(InputError, match="saved just as"):
        grade()
    assert folder.rows(SHEET)[0][CLARITY] == "4.5"


def test_an_id_that_looks_like_a_formula_is_defused_and_found_again(grade, mark, folder):
    grade({"=1+1": "Words."})
    assert folder.rows(SHEET)[0]["id"] == "'=1+1"
    mark()
    assert grade({"=1+1": "Words."}).submissions[0].score == 16.5


@given(st.text('=+-@;,\t\r\n" a'), st.sampled_from(",;\t"))
def test_no_piece_of_a_passage_starts_a_formula(text, separator):
    for line in as_passage(text).splitlines():
        assert not any(cell.lstrip('"').startswith(tuple("=+-@")) for cell in line.split(separator))


@pytest.mark.parametrize(
    "name", ["answers.ipynb", "answers.py", "answers.Rmd", "answers.R", "README.md"]
)
def test_the_answers_are_the_students_words_alone(folder, assignment, submission, results, name):
    bundle = Bundle(Path(".fairdraw/f.whl"), ["sample_exponential"], {"sample_exponential": "more"})
    files = starter_files(assignment, bundle, "r" if ".R" in name else "python")
    if name.endswith("ipynb"):
        notebook = json.loads(files[name])
        notebook["cells"][-1]["source"] += ["\nMy mean is 2."]
        files[name] = json.dumps(notebook)
    else:
        files[name] += "# My mean is 2.\n" if name.endswith((".py", ".R")) else "\nMy mean is 2.\n"
    for each, text in (files | {"plot.pdf": "%PDF", "data.txt": "1 2\n3 4"}).items():
        folder.write(f"in/{each}", text)
    with_marks(results(submission("1")), assignment, {"1": folder / "in"}, folder / "out")
    shown = folder.rows(SHEET)[0]["answers"].splitlines()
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


def test_an_override_below_what_the_work_earns_is_pointed_out(grade, folder):
    folder.write(OVERRIDES, "id,exercise,score,reason\n007,f,10,Close\n008,f,15,Appeal\n")
    assert _attention(grade())["held-down"] == ["007"]


def _attention(results):
    return {
        each.kind: [entry.subject.id for entry in each.rows] for each in attention_sections(results)
    }
