"""`bindings.csv`: what was found is refreshed, and the instructor's word is kept."""

import pytest

from fairdraw.errors import InputError
from fairdraw.reports.records import Binding

SHEET = "bindings.csv"
ADA = {"id": "007", "exercise": "q2"}
CLASS = {"007.py": {"q1": 1, "my_q2": 2, "f": 3}, "008.py": {"f": 4}}


def calls(course):
    return [row["call"] for row in course.rows(SHEET)]


def test_every_exercise_has_a_row_that_follows_the_work(course):
    course.grade(files=CLASS)
    assert [list(row.values())[:4] for row in course.rows(SHEET)] == [
        ["007", "q1", "q1(x)", "name"],
        ["007", "q2", "my_q2(x)", "search"],
        ["008", "q1", "", ""],
        ["008", "q2", "", ""],
    ]
    before = course.snapshot()
    course.grade()
    assert (course.snapshot(), course.judged) == (before, [])


@pytest.mark.parametrize("columns", [3, 6])
def test_what_we_wrote_is_not_the_instructors_word_after_a_spreadsheet(course, columns):
    course.grade(files=CLASS)
    rows = [dict(list(row.items())[:columns]) | {"id": row["id"][2]} for row in course.rows(SHEET)]
    course.save(SHEET, rows[::-1], "utf-16", delimiter=";")
    course.grade("late", {"007.py": {"q1": 1, "q2": 5}})
    assert course.answers()["007"] == [1, 5]


def test_nor_is_a_copy_that_was_opened_some_runs_ago(course):
    course.grade(files=CLASS)
    stale = course.rows(SHEET)
    course.grade("late", {"007.py": {"q1": 1, "q2": 5}})
    course.save(SHEET, stale)
    course.grade()
    assert (course.answers()["007"], calls(course)[1]) == ([1, 5], "q2(x)")


def test_a_miss_that_is_in_doubt_has_no_score_until_the_instructor_has_looked(course):
    def scores():
        return [result.score for result in course.grade().submissions[0].exercises]

    course.download("week", {"007.py": {"near_q2": 2}})
    assert scores() == [0, None]
    course.fill_in(SHEET, ADA, {"call": "near_q2(x)"})
    assert scores() == [0, 2]
    course.fill_in(SHEET, ADA, {"call": "none"})
    assert scores() == [0, 0]


def test_a_typed_call_lasts_until_it_is_cleared_and_redoes_only_what_it_bears_on(course):
    course.grade(files=CLASS)
    course.fill_in(SHEET, ADA, {"call": "f(x)"})
    course.grade()
    assert (course.answers()["007"], course.judged) == ([1, 3], ["q2"])

    course.grade("late", {"007.py": {"q1": 1, "my_q2": 6, "f": 7}})
    (course.out / SHEET).unlink()
    course.grade()
    assert (course.answers()["007"], calls(course)[1]) == ([1, 7], "f(x)")
    for call, answer, shown in ("None", None, "None"), ("", 6, "my_q2(x)"):
        course.fill_in(SHEET, ADA, {"call": call})
        course.grade()
        assert (course.answers()["007"], calls(course)[1]) == ([1, answer], shown)


def test_a_deleted_row_is_found_again(course):
    course.grade(files=CLASS)
    course.fill_in(SHEET, ADA, {"call": "f(x)"})
    course.grade()
    course.save(SHEET, [row for row in course.rows(SHEET) if row["call"] != "f(x)"])
    course.grade()
    assert course.answers()["007"] == [1, 2]


def test_rows_may_be_typed_before_the_first_run_added_later_or_copied(course):
    course.write(f"out/{SHEET}", "ID;Exercise;Call\n8;Q1;f(x)\n")
    course.grade(files=CLASS | {"009.py": {"q2": 8, "my_q2": 9}})
    rows = course.rows(SHEET, delimiter=";")
    [found] = [row for row in rows if row["Call"] == "my_q2(x)"]
    added = [{"ID": "007", "Exercise": "q1", "Call": "f(x)"}, found | {"ID": "009"}]
    course.save(SHEET, rows + added)
    course.grade()
    assert course.answers() == {"007": [3, 2], "008": [4, None], "009": [None, 9]}
    assert len(course.rows(SHEET)) == 6


def test_equal_files_with_different_calls_are_judged_apart(course):
    course.grade(files={"a_11_500_x.py": {"f": 1}, "b_12_501_x.py": {"f": 1}})
    course.fill_in(SHEET, {"id": "a_11", "exercise": "q1"}, {"call": "f(x)"})
    course.grade()
    course.grade()
    assert (course.answers(), course.judged) == ({"a_11": [1, None], "b_12": [None, None]}, [])


def test_only_an_answer_found_by_name_outlives_a_change_to_another_exercise(course):
    course.grade(files={"ada.py": {"q1": 1}, "bo.py": {"my_q1": 1}})
    text = (course.path / "own.py").read_text()
    course.write("own.py", text.removesuffix("1.0\n") + "2.0\n")
    course.grade()
    assert course.judged == ["q2", "q1", "q2"]


@pytest.mark.parametrize("call", ["-f(x)", "f(x); =1+1", "mar1", "θ(x)", "f(x)['a']"])
def test_a_found_call_stays_text_and_stays_ours(course, monkeypatch, call):
    found = Binding(call, None, "search")
    monkeypatch.setitem(course._run.__globals__, "Binding", lambda *_: found)
    course.grade(files=CLASS)
    cell = calls(course)[0]
    assert not any(part.strip().startswith(("-", "=", "mar1")) for part in cell.split(";"))
    rows = course.rows(SHEET)
    rows[0]["call"] = cell.removeprefix("'").encode("ascii", "replace").decode()
    course.save(SHEET, rows)
    course.grade()
    assert (course.judged, course.rows(SHEET)[0]["found by"]) == ([], "search")


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("009,q1,f(x)", "row 2: '009' matches no submission"),
        ("007,q3,f(x)", "row 2: no exercise is called 'q3'"),
        ("007,q1,f(x)\n7,q1,g(x)", "row 3: row 2 gives '007' another call for q1"),
    ],
)
def test_a_bad_row_is_named_before_anything_is_judged(course, rows, cause):
    course.write(f"out/{SHEET}", f"id,exercise,call\n{rows}\n")
    with pytest.raises(InputError, match=cause):
        course.grade(files=CLASS)
    assert course.judged == []


def test_ids_that_a_spreadsheet_rounded_are_found_again(course):
    course.set_points(clarity=5)
    ids = ["202600010071", "202600010072"]
    course.grade(files={f"{id}.py": {"f": 1} for id in ids})
    course.fill_in(SHEET, {"id": ids[1], "exercise": "q1"}, {"call": "f(x)"})
    for id, mark in zip(ids, "43", strict=True):
        course.fill_in("marks.csv", {"id": id}, {"clarity (out of 5)": mark})
    for name in SHEET, "marks.csv":
        course.save(name, [row | {"id": "2.026E+11"} for row in course.rows(name)])
    results = course.grade()
    assert [(each.marks[0].score, each.score) for each in results.submissions] == [(4, 4), (3, 4)]
    assert [row["id"] for row in course.rows("marks.csv")] == ids


def test_typographic_spaces_and_quotes_are_made_plain(course):
    course.write(f"out/{SHEET}", "id,exercise,call\n8,q1,f(x\N{NO-BREAK SPACE})[“a”]\n")
    assert course.grade(files=CLASS).submissions[1].exercises[0].binding.call == 'f(x )["a"]'
