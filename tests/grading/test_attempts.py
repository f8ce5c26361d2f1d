"""Which of a student's or a group's uploads count."""

import json
import re

import pytest

from fairdraw.errors import InputError
from fairdraw.grading.decisions import history_lines
from fairdraw.grading.journal import counted_work

PAIR = "Student ID,Name,Username,LMS ID,Group\n1,Ada King,ada,11,Red\n2,Bo Li,bo,12,Red\n"
BOTH = {"q1": 1, "q2": 1}
TEMPLATE = 'def {}(x):\n    """Return 1."""\n    raise NotImplementedError\n'


def blackboard(who, day, name="a.py"):
    return f"PS1_{who}_attempt_2026-10-0{day}-10-00-00_{name}"


def moodle(who, name="a.py"):
    return f"{who}_assignsubmission_file/{name}"


def gradescope(*submissions):
    """Each is its number, its submitters, the days of it and of its history, and its answer."""
    files, metadata = {}, "---\n"
    for number, people, (day, *history), value in submissions:
        files[f"submission_{number}/a.py"] = {"q1": value}
        metadata += f"submission_{number}:\n  :submitters:\n"
        metadata += "".join(f"  - :name: {id}\n    :sid: '{id}'\n" for id in people)
        metadata += f"  :created_at: 2026-10-0{day} 10:00:00.000000000 Z\n  :history:\n"
        for other in history:
            metadata += f"  - :created_at: 2026-10-0{other} 10:00:00.000000000 Z\n"
    return files | {"submission_metadata.yml": metadata}


def names(course, id):
    return sorted(path.name for path in counted_work(course.out)[id][1].rglob("*.*"))


@pytest.mark.parametrize(
    ("later", "answers", "files"),
    [
        ({"plots.py": "x = 1"}, [1, 1], ["a.py", "plots.py", "tools.py"]),
        ({"report.pdf": "%PDF"}, [1, 1], ["a.py", "report.pdf", "tools.py"]),
        ({"a.py": {"q1": 2}}, [2, None], ["a.py", "tools.py"]),
        ({"a-1.py": {"q1": 2, "q2": 2}}, [2, 2], ["a.py", "tools.py"]),
        ({"tools-1.py": {"helper": 2}}, [1, 1], ["a.py", "tools.py"]),
        ({"b.py": {"q1": 2, "q2": 2}, "c.py": {"helper": 2}}, [2, 2], ["b.py", "c.py"]),
        ({"fix.py": {"q2": 2}}, None, ["a.py", "fix.py", "tools.py"]),
    ],
)
def test_a_later_upload_replaces_what_it_redoes_and_adds_to_the_rest(course, later, answers, files):
    first = {blackboard("ada", 1): BOTH, blackboard("ada", 1, "tools.py"): {"helper": 1}}
    course.grade(files=first | {blackboard("ada", 2, name): later[name] for name in later})
    assert (course.answers(), names(course, "ada")) == ({"ada": answers}, files)


def test_a_report_by_email_adds_to_the_code(course):
    course.grade(files={"ada.py": BOTH})
    course.grade(files={"ada.pdf": "%PDF"})
    assert (course.answers(), names(course, "ada")) == ({"ada": [1, 1]}, ["ada.pdf", "ada.py"])


def test_a_file_that_the_instructor_deletes_from_a_folder_is_gone(course):
    course.grade(files={"ada/a.py": {"q1": 1}, "ada/b.py": {"q2": 1}})
    course.grade(files={"ada/a.py": {"q1": 1}})
    assert course.answers() == {"ada": [1, None]}


def test_a_renamed_report_with_its_own_names_replaces_the_old_one(course):
    course.grade(files={"ada.py": {"f": 1, "g": 1, "my_q1": 1}})
    course.grade("late", {"ada/final.py": {"f": 1, "my_q1": 2}})
    assert course.answers() == {"ada": [2, None]}


@pytest.mark.parametrize(
    "files",
    [
        {"kingada_11_500_q1.py": {"q1": 1}, "libo_12_501_q2.py": {"q2": 2}},
        {moodle("Ada King_11"): {"q1": 1}, moodle("Bo Li_12"): {"q2": 2}},
        {"ada.py": {"q1": 1}, "bo.py": {"q1": 1, "q2": 2}},
        {
            "kingada_11_500_a.py": "def q1(x):\n    return 1\n" + TEMPLATE.format("q2"),
            "libo_12_501_a.py": "def q2(x):\n    return 2\n" + TEMPLATE.format("q1"),
        },
    ],
)
def test_partners_may_each_upload_a_part(course, files):
    course.grade(files=files, roster=PAIR)
    assert course.answers() == {"Red": [1, 2]}


def test_a_groups_latest_attempt_counts_even_from_an_older_download(course):
    course.grade(files={blackboard("ada", 2): {"q1": 2}}, roster=PAIR)
    [red] = course.grade("older", {blackboard("bo", 1): {"q1": 1}}).submissions
    assert (course.answers(), red.hand_in.attempts) == ({"Red": [2, None]}, 2)


def test_rival_attempts_wait_for_the_instructor_unless_graded_individually(course):
    [red] = course.grade(files={"ada.py": {"q1": 1}, "bo.py": {"q1": 2}}, roster=PAIR).submissions
    assert (red.score, course.judged) == (None, [])
    assert course.notes[1:3] == ["  1: ada in week (ada.py)", "  2: bo in week (bo.py)"]
    for number in 2, 1:
        course.choose("Bo Li", number)
        course.grade()
        assert course.answers() == {"Red": [number, None]}
    with pytest.raises(InputError, match="Red has no attempt 3, only 1, 2"):
        course.choose("Red", 3)
    course.grade("late", {"bo.py": {"q1": 3}})
    assert course.answers() == {"Red": [3, None]}
    assert len(list(history_lines(course.out, "1"))) == 3
    course.withdraw("late")
    course.grade(individual=True)
    assert course.answers() == {"1": [1, None], "2": [2, None]}


def test_an_emailed_fix_beside_the_download_is_asked_about_and_after_it_counts(course):
    download = {"kingada_11_500_a.py": {"q1": 0}, "libo_12_501_a.py": BOTH}
    course.grade(files=download | {"1.py": {"q1": 1}}, roster=PAIR, individual=True)
    assert course.answers()["1"] is None
    course.grade(files=download)
    course.grade(files=download | {"1.py": {"q1": 2}})
    assert course.answers()["1"] == [2, None]


def test_teams_that_worked_alone_are_not_made_to_share(course):
    teams = "username,team\n" + "".join(f"s{n},T{n // 2}\n" for n in range(6))
    with pytest.raises(InputError, match="in 3 of 3 groups"):
        course.grade(files={blackboard(f"s{n}", n + 1): {"q1": n} for n in range(6)}, roster=teams)
    parts = {blackboard(f"s{n}", n + 1, f"{n}.py"): {f"q{n % 2 + 1}": n} for n in range(6)}
    course.grade(files=parts, roster=teams)
    assert course.answers() == {"T0": [0, 1], "T1": [2, 3], "T2": [4, 5]}


def test_a_tutorial_group_is_not_given_its_last_members_grade(course):
    files = {blackboard(id, n): {"q1": n} for n, id in enumerate("abcd", 1)}
    roster = "id,gruppe\na,G\nb,G\nc,G\nd,G"
    with pytest.raises(InputError, match="--individual"):
        course.grade(files=files, roster=roster)
    course.grade(files=dict(list(files.items())[:2]), roster=roster)
    assert course.people() == {"G": [*"abcd"]}


@pytest.mark.parametrize(
    ("change", "clarity", "day"),
    [
        ("", 5, 1),
        ("\n  \n", 5, 1),
        ("# By Bo\n", None, 1),
        ("# It is biased\n", 5, 9),
        ("x = 1", None, 9),
    ],
)
def test_a_late_copy_of_the_same_answers_makes_nobody_late(course, change, clarity, day):
    course.set_points(clarity=clarity)
    code = "def q1(x):\n    return 1\n"
    files = {blackboard("ada", 1): code, blackboard("bo", 9): code + change}
    [red] = course.grade(files=files, roster=PAIR).submissions
    assert red.hand_in.time == f"2026-10-0{day}T10:00:00"


def test_running_a_notebook_again_is_not_late_but_a_late_part_is(course):
    def notebook(count):
        cell = {"cell_type": "code", "source": "def q1(x): return 1", "execution_count": count}
        return json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4})

    course.grade(files={"kingada_11_500_a.ipynb": notebook(1)}, roster=PAIR)
    [red] = course.grade("late", {"libo_LATE_12_600_a.ipynb": notebook(2)}).submissions
    assert not red.hand_in.late
    [red] = course.grade("later", {"libo_LATE_12_700_b.py": {"q2": 1}}).submissions
    assert red.hand_in.late


@pytest.mark.parametrize("order", ["abc", "cba", "bca", "acb"])
def test_the_attempt_that_was_made_active_again_counts_in_any_order(course, order):
    exports = {"a": (101, [1], 1), "b": (102, [2, 1], 2), "c": (101, [1, 2], 1)}
    for name in order:
        number, days, value = exports[name]
        course.grade(name, gradescope((number, ["ada"], days, value)))
    assert course.answers() == {"ada": [1, None]}


def test_partners_on_gradescope_may_change_but_not_overlap(course):
    course.grade(files=gradescope((1, ["a"], [1], 1), (2, ["b", "c"], [1], 2)))
    course.fill_in("marks.csv", {"id": "a"}, {"comment": "Good"})
    results = course.grade("next", gradescope((1, ["a", "d"], [1], 1), (3, ["c"], [2], 3)))
    assert course.people() == {"a+d": ["a", "d"], "b": ["b"], "c": ["c"]}
    assert course.answers() == {"a+d": [1, None], "b": [2, None], "c": [3, None]}
    assert results.submissions[0].comment == "Good"
    with pytest.raises(InputError, match="f is in two groups"):
        course.grade("odd", gradescope((4, ["e", "f"], [3], 1), (5, ["f", "g"], [4], 2)))


def test_a_return_to_earlier_work_counts_but_an_old_download_does_not(course):
    def grade(name, ada, bo):
        course.grade(name, {moodle("Ada_1"): {"q1": ada}, moodle("Bo_2"): {"q1": bo}})
        return [answers[0] for answers in course.answers().values()]

    assert grade("monday", 1, 1) == [1, 1]
    assert grade("tuesday", 2, 2) == grade("monday", 1, 1) == grade("backup", 1, 1) == [2, 2]
    assert grade("wednesday", 1, 2) == [1, 2]
    assert grade("thursday", 2, 2) == [2, 2]


def test_a_misfiled_file_leaves_its_first_owner_and_takes_its_mark_along(course):
    course.grade(files={"ada.py": {"q1": 1}, "bo.py": {"q1": 2}})
    course.grade("late", {"ada.py": {"q1": 3}, "unnamed.py": {"q1": 4}})
    course.fill_in("marks.csv", {"id": "unnamed"}, {"comment": "Name it"})
    results = course.grade("late", {"cy.py": {"q1": 3}, "di.py": {"q1": 4}})
    assert course.answers() == {"ada": [1, None], "bo": [2, None], "cy": [3, None], "di": [4, None]}
    assert [each.comment for each in results.submissions] == ["", "", "", "Name it"]
    assert any("unnamed" in note and "di" in note for note in course.notes)
    course.restore("unnamed")
    assert list(course.answers()) == ["ada", "bo", "cy", "di", "unnamed"]


def test_an_upload_that_cannot_be_read_hides_the_earlier_work_only_while_it_is_the_last(course):
    course.grade(files={"ada.py": {"q1": 1}})
    course.download("late", {"ada.zip": "Not a zip"})
    course.grade("late")
    assert course.answers() == {"ada": None}
    course.grade("later", {"ada.pdf": "%PDF"})
    assert course.answers() == {"ada": [1, None]}


@pytest.mark.parametrize(
    ("later", "answers"),
    [
        ({"report.pdf": "%PDF"}, [1, None]),
        ({"plots.py": {"plot": 1}}, [1, None]),
        ({"b.py": {"q2": 2}}, [1, 2]),
        ({"a.py": {"q2": 2}}, [1, 2]),
        ({"b.py": {"q1": 2}}, [2, None]),
    ],
)
def test_a_part_adds_up_even_where_the_platform_keeps_only_the_last_upload(course, later, answers):
    course.grade(files={moodle("Ada_1"): {"q1": 1}})
    course.grade(files={moodle("Ada_1", name): later[name] for name in later})
    assert course.answers() == {"Ada_1": answers}


def test_a_whole_resubmission_leaves_no_old_file_and_nor_does_a_return(course):
    first = {moodle("Ada_1"): {"q1": 1}, moodle("Ada_1", "draft.pdf"): "%PDF"}
    course.grade(files=first)
    course.grade(files={moodle("Ada_1", "b.py"): {"q1": 2}, moodle("Ada_1", "c.py"): {"q2": 2}})
    assert names(course, "Ada_1") == ["b.py", "c.py"]
    course.grade(files=first)
    assert course.answers() == {"Ada_1": [1, None]}


def test_a_clone_counts_as_it_is_checked_out(course):
    course.grade(files={"ada/.git/HEAD": "", "ada/a.py": {"q1": 1}, "ada/b.py": {"q2": 1}})
    course.grade("deadline", {"ada/.git/HEAD": "", "ada/c.py": {"q1": 2}})
    assert course.answers() == {"ada": [2, None]}


def test_partners_on_gradescope_may_each_upload_a_part(course):
    course.grade(files=gradescope((1, ["a", "b"], [1], 1)))
    second = gradescope((2, ["a", "b"], [2, 1], 0)) | {"submission_2/a.py": {"q2": 2}}
    course.grade("second", second)
    assert course.answers() == {"a+b": [1, 2]}
    course.grade("reactivated", gradescope((1, ["a", "b"], [1, 2], 1)))
    assert course.answers() == {"a+b": [1, None]}


@pytest.mark.parametrize("day", [1, 3])
def test_one_who_joins_a_partners_submission_brings_their_work(course, day):
    part = {"submission_2/a.py": {"q2": 2}}
    course.grade(files=gradescope((1, ["a"], [2], 1), (2, ["b"], [day], 0)) | part)
    course.grade("joined", gradescope((2, ["a", "b"], [day], 0)) | part)
    assert course.answers() == {"a+b": [1, 2]}


@pytest.mark.parametrize("name", ["q", "my_q"])
def test_an_emailed_answer_leaves_the_others_standing(course, name):
    course.grade(files={"ada.py": {f"{name}1": 1, f"{name}2": 0}})
    [ada] = course.grade("late", {"ada.py": {f"{name}2": 2}}).submissions
    assert course.answers() == {"ada": [1, 2]}
    assert [bool(result.doubt) for result in ada.exercises] == [True, False]
    course.fill_in("bindings.csv", {"exercise": "q1"}, {"call": "none"})
    course.grade("late")
    assert course.answers()["ada"][1] == 2
    assert course.rows("grades.csv")[0]["q1"] == "0"


def test_partners_with_the_same_helpers_lose_no_answer(course):
    shared = {"f": 1, "g": 1}
    files = {
        "kingada_11_500_a.py": shared | {"my_q1": 1},
        "libo_12_501_b.py": shared | {"my_q2": 2},
    }
    course.grade(files=files, roster=PAIR)
    assert course.answers() == {"Red": [1, 2]}
    course.choose("Red", 2)
    assert course.answers() == {"Red": [None, 2]}


def test_a_group_with_an_odd_name_is_asked_about_once(course):
    roster = "id,group\na,Bayesians\nb,Bayesians\nc,1\nd,1\ne,2\nf,2\n"
    with pytest.raises(InputError, match=r"is 'Bayesians' a group.*--force"):
        course.grade(files={"a.py": BOTH}, roster=roster)
    course.grade(roster=roster, force=True)
    course.grade()
    assert course.people() == {"Bayesians": ["a", "b"]}


@pytest.mark.parametrize(
    ("late", "message"),
    [
        ({"a.py": BOTH, "tools.py": "x = 1"}, r"a\.py: other students have a file of this name"),
        ({"ada.py": BOTH, "rest/bo.py": BOTH, "rest/cy.py": BOTH}, "rest: its files define"),
    ],
)
def test_late_work_in_an_unforeseen_shape_makes_no_students(course, late, message):
    course.grade(files={blackboard("ada", 1): BOTH})
    with pytest.raises(InputError, match=message):
        course.grade("more", late)
    course.grade("more", {"bo.py": BOTH, "cy/a.py": BOTH})
    assert list(course.answers()) == ["ada", "bo", "cy"]


@pytest.mark.parametrize("is_withdrawn", [True, False])
def test_a_partners_page_does_not_go_to_an_uploader_who_has_left(course, is_withdrawn):
    course.grade(files={"kingada_11_500_a.py": BOTH}, roster=PAIR)
    if is_withdrawn:
        [bo] = course.withdraw("Ada King").submissions
        assert re.search(
            r"(?s)>Withdrawn<.*Ada King", (course.out / "index.html").read_text("utf-8")
        )
    else:
        [bo] = course.grade(roster=PAIR.replace("1,Ada King,ada,11,Red\n", "")).submissions
    assert (bo.id, bo.score, bo.hand_in.feedback_names, bo.hand_in.platform_id) == ("2", 3, [], "")


@pytest.mark.parametrize("name", ["q1", "my_q1"])
@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("{0}.py", "{0}.py"),
        ("{0}_1{1}_50{1}_a.py", "{0}_LATE_1{1}_60{1}_b.py"),
        ("{0}_1{1}_50{1}_a.py", "{0}_1{1}_40{1}_a.py"),
        (moodle("{0}_1{1}"), moodle("{0}_2{1}")),
    ],
)
def test_another_assignments_download_is_stopped_and_a_resubmission_is_not(
    course, name, right, wrong
):
    def download(pattern, content):
        return {pattern.format(id, n): content for n, id in enumerate("abc")}

    course.grade(files=download(right, {name: 1}))
    before = course.snapshot()
    with pytest.raises(InputError, match="in 3 of 3 new uploads"):
        course.grade("other", download(wrong, {"gibbs": 1}))
    assert course.snapshot() == before
    course.grade("again", download(right, {name: 2}))
    assert [*course.answers().values()] == [[2, None]] * 3


def test_the_right_download_counts_after_a_wrong_first_one(course):
    course.grade("other", {"a_11_600_a.py": {"gibbs": 1}, "b_12_601_a.py": {"gibbs": 1}})
    course.grade(files={"a_11_500_a.py": BOTH, "b_12_501_a.py": BOTH})
    assert course.answers() == {"a_11": [1, 1], "b_12": [1, 1]}
    assert any("--drop-missing" in note for note in course.notes)


def test_a_file_that_was_overwritten_in_its_folder_lends_no_answer(course):
    course.grade(files={"ada/tools.py": {"helper": 1}})
    course.grade("late", {"ada.py": {"q1": 9, "q2": 9}})
    course.grade("late", {"ada.py": {"q1": 1}})
    assert course.answers() == {"ada": [1, None]}
