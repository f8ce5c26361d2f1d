"""Taking things back, the guards, identity under a changing roster, and the lock."""

import shutil
import threading

import pytest

from fairdraw.errors import InputError
from fairdraw.grading.changes import note_sent
from fairdraw.grading.decisions import history_lines
from fairdraw.grading.journal import locked
from fairdraw.grading.marks import current_results
from fairdraw.lms.matching import identify
from fairdraw.lms.roster import Roster, Student
from fairdraw.reports.html.dashboard import attention_sections

ROSTER = (
    "Student ID,Name,LMS ID,Group\n10001,Ada King,11,Red\n10002,Bo Li,12,Red\n10003,Cy Ng,13,\n"
)


def everyone(value, size=2, serial=500, name="a.py", exercise="q1"):
    return {f"s{n}_{n + 11}_{serial + n}_{name}": {exercise: value} for n in range(size)}


def comments(results):
    return {each.id: each.comment for each in results.submissions}


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        (everyone(0, serial=900), "2 of 2 submissions would lose points"),
        (everyone(1, serial=900, exercise="other"), "answers none of the exercises"),
        (everyone(1, serial=900, name="b.py", exercise="other"), "answers none of the exercises"),
    ],
)
def test_the_wrong_download_is_stopped_and_if_forced_can_be_withdrawn(course, wrong, cause):
    course.grade(files=everyone(1))
    before = course.snapshot()
    with pytest.raises(InputError, match=cause):
        course.grade(files=wrong)
    assert course.snapshot() == before

    forced = course.grade(force=True)
    assert course.grade().submissions == forced.submissions
    assert [each.score for each in course.withdraw("week").submissions] == [1, 1]
    assert [each.score for each in course.grade().submissions] == [1, 1]
    assert list(history_lines(course.out, None)) == [
        "download-1: week, 2 uploads",
        "download-2: week, 2 uploads (withdrawn)",
    ]
    assert course.restore("download-2").submissions == forced.submissions


def test_fewer_points_or_a_few_worse_resubmissions_stop_nothing(course):
    course.grade(files=everyone(1, size=20))
    course.set_points(q1=0.5)
    course.grade("late", everyone(0, size=4, serial=900))
    with pytest.raises(InputError, match="5 of 16"):
        course.grade("later", everyone(0, size=9, serial=950))


def test_another_assignment_is_not_graded_into_the_folder(course):
    course.grade(files=everyone(1))
    before = course.snapshot()
    course.write("b.toml", "title = 'Set 1'\n[exercises]\nsample_exponential = 1")
    course.write("c.toml", (course.path / "a.toml").read_text().replace("Set 1", "Resit"))
    for other in "b.toml", "c.toml":
        with pytest.raises(InputError, match="holds the grades of 'Set 1'"):
            course.grade(assignment=other)
    assert course.snapshot() == before
    course.set_points(title="Problem set 1")
    assert course.grade().title == "Problem set 1"


def test_dropping_names_whom_it_drops_and_keeps_their_work_and_marks(course):
    course.grade(files={"ada.py": {"q1": 1}, "cy.py": {"q1": 2}})
    course.grade("late", {"di.py": {"q1": 3}})
    course.fill_in("marks.csv", {"id": "di"}, {"comment": "Late"})
    shutil.rmtree("late")
    course.grade(files={"ada.py": {"q1": 1}}, drop_missing=True)
    assert (list(course.answers()), course.notes[0]) == (["ada"], "No longer counted: cy, di.")
    assert comments(current_results(course.out)) == {"ada": ""}
    assert comments(course.restore("di")) == {"ada": "", "di": "Late"}
    course.grade(drop_missing=True)
    course.restore("download-1")
    assert course.answers() == {"ada": [1, None], "cy": [2, None]}


def test_dropping_most_of_a_class_is_stopped(course):
    course.grade(files=everyone(1, size=8))
    with pytest.raises(InputError, match="7 of 8"):
        course.grade("late", everyone(2, size=1, serial=900), drop_missing=True)


def test_a_withdrawn_student_stays_out_until_restored_and_a_partner_keeps_the_grade(course):
    course.grade(files={"10001.py": {"q1": 1}, "10003.py": {"q1": 2}}, roster=ROSTER)
    course.fill_in("marks.csv", {"id": "Red"}, {"comment": "Good"})
    course.write("out/overrides.csv", "id,exercise,score,reason\n10003,q2,1,Appeal\n")
    course.withdraw("ada king")
    course.withdraw("10003")
    results = course.grade(roster=ROSTER.replace("10003", "10033"))
    assert (comments(results), results.absent) == ({"10002": "Good"}, [])
    course.restore("10001")
    assert [each.score for each in course.restore("Cy Ng").submissions] == [2, 1]
    assert course.people() == {"10033": ["10033"], "Red": ["10001", "10002"]}
    for id in "Red", "10033":
        course.withdraw(id)
    assert course.answers() == {}
    assert comments(course.restore("Red")) == {"Red": "Good"}


@pytest.mark.parametrize("command", ["withdraw", "restore"])
def test_an_unknown_name_changes_nothing(course, command):
    course.grade(files={"ada.py": {"q1": 1}})
    before = course.snapshot()
    with pytest.raises(InputError, match="called 'adda'"):
        getattr(course, command)("adda")
    assert course.snapshot() == before


@pytest.mark.parametrize(
    "red", ["10001.py", "kingada_11_500_a.py", "Red_7_assignsubmission_file_a.py"]
)
@pytest.mark.parametrize(
    ("old", "new", "ids"),
    [
        ("10003", "10033", ["10033", "Red"]),
        ("10001", "10011", ["10003", "Red"]),
        ("Red", "Blue", ["10003", "Blue"]),
        ("10001,Ada King,11,Red\n", "", ["10003", "10002"]),
    ],
)
def test_work_and_decisions_follow_a_corrected_roster(course, red, old, new, ids):
    course.set_points(clarity=5)
    course.grade(files={red: {"f": 1}}, roster=ROSTER)
    course.grade("late", {"10003.py": {"f": 2}})
    for id, mark in ("10003", "3"), ("Red", "4"):
        course.fill_in("marks.csv", {"id": id}, {"clarity (out of 5)": mark})
        course.fill_in("bindings.csv", {"id": id, "exercise": "q1"}, {"call": "f(x)"})
    course.write("out/overrides.csv", "id,exercise,score,reason\n10003,q2,1,Why\nRed,q2,2,Why\n")
    for _ in range(2):
        results = course.grade(roster=ROSTER.replace(old, new))
        assert {each.id: each.score for each in results.submissions} == {ids[0]: 5, ids[1]: 7}
        assert (results.unknown, results.absent) == ([], [])
    assert {row["id"] for row in course.rows("marks.csv")} == set(ids)


def test_a_guest_whom_the_roster_now_tells_from_a_namesake_is_unknown(course):
    course.grade(files={"ngcy_99_500_a.py": {"q1": 1}}, roster="Student ID,Name\n10003,Cy Ng")
    assert course.grade(roster=ROSTER).unknown == ["ngcy_99"]


def test_a_copied_course_uses_its_own_files(course, course_in, tmp_path_factory):
    course.grade(files={"10001.py": {"q1": 1}, "10004.py": {"q1": 2}}, roster=ROSTER)
    copy = course_in(shutil.copytree(course.path, tmp_path_factory.mktemp("copy") / "course"))
    copy.write("roster.csv", f"{ROSTER}10004,Di Om,14,\n")
    assert (copy.grade().unknown, course.grade().unknown) == ([], ["10004"])
    assert str(course.path) not in (course.out / ".journal/record.json").read_text()


def test_pages_stay_on_the_list_until_they_are_sent(course):
    def listed(results):
        sections = [each for each in attention_sections(results) if each.kind == "moved"]
        return {row.subject.id: row.detail for each in sections for row in each.rows}

    assert not listed(course.grade(files={"ada.py": {"q1": 0}, "bo.py": {"q1": 1}}))
    course.grade("late", {"ada.py": {"q1": 1}})
    assert listed(course.grade()) == {"ada": "`q1` 0 → 1"}
    note_sent(course.out, current_results(course.out))
    assert not listed(course.grade())
    course.fill_in("marks.csv", {"id": "bo"}, {"comment": "See me"})
    course.grade("late", {"cy.py": {"q1": 5}})
    assert list(listed(course.grade())) == ["bo", "cy"]


def test_two_runs_take_turns(course):
    course.grade(files={"ada.py": {"q1": 1}})
    course.download("late", {"bo.py": {"q1": 2}})
    is_waiting = threading.Event()
    second = threading.Thread(target=lambda: course.grade("late", on_waiting=is_waiting.set))
    with locked(course.out, on_waiting=pytest.fail):
        second.start()
        assert is_waiting.wait(60)
        assert list(course.answers()) == ["ada"]
    second.join()
    assert list(course.answers()) == ["ada", "bo"]


def test_a_damaged_or_newer_record_is_named(course):
    course.grade(files={"ada.py": {"q1": 1}})
    for text, cause in ("{", "damaged"), ("[]", "damaged"), ('{"format": 3}', "Upgrade"):
        course.write("out/.journal/record.json", text)
        with pytest.raises(InputError, match=f"record.json: .*{cause}"):
            course.grade()


def test_the_grade_of_a_partner_who_stays_does_not_go_to_the_uploaders_account(course):
    course.grade(files={"kingada_11_500_a.py": {"q1": 1}}, roster=ROSTER)
    withdrawn = course.withdraw("10001")
    course.restore("10001")
    left = course.grade(roster=ROSTER.replace("10001,Ada King,11,Red\n", ""))
    sheet = Roster([Student("x", "Ada King", lms_id="11"), Student("y", "Bo Li")], course.path)
    for results in withdrawn, left:
        hand_in = results.submissions[0].hand_in
        assert identify(hand_in.people[0], hand_in, sheet).id == "y"


def test_sheets_that_are_lost_while_a_student_is_withdrawn_lose_nothing_of_theirs(course):
    course.grade(files={"ada.py": {"f": 1}})
    course.fill_in("marks.csv", {"id": "ada"}, {"comment": "Good"})
    course.fill_in("bindings.csv", {"id": "ada", "exercise": "q1"}, {"call": "f(x)"})
    course.write("out/overrides.csv", "id,exercise,score,reason\nada,q2,1,Appeal\n")
    course.grade()
    course.withdraw("ada")
    for name in "marks.csv", "overrides.csv", "bindings.csv":
        (course.out / name).unlink()
    for points in 4, 6:
        course.set_points(q2=points)
        course.grade()
    [ada] = course.restore("ada").submissions
    assert ([each.score for each in ada.exercises], ada.comment) == ([1, 3], "Good")
