"""A course's files, as people save them and get them wrong, and the gradebook that is written."""

import os
import re
from pathlib import Path

import pytest

from fairdraw.errors import InputError
from fairdraw.gradebook.course import read_course

HEADER = "id,item,extension,excused,handed in,free days,score,reason\n"


@pytest.mark.parametrize("extension", ["3", "+3 days", "13.10.2025", "10/13/2025 11:59 PM"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_adjustments_as_a_spreadsheet_saves_them(peking, extension, encoding):
    before = peking.totals()
    rows = [
        "Høsten 2025;;;;",
        "",
        "Student ID;Assignment;EXTENSION;Excused;free_days",
        "4;PS1;;;3",
        ";;;;",
        "4;Problem set 3;;;3,0",
        "6;ps3;;SANN;",
        f"7;ps1;{extension};;",
    ]
    peking.write("adjustments.csv", "\r\n".join(rows), encoding)
    assert peking.totals() == before


@pytest.mark.parametrize(
    "due", ["2025-10-10", "2025-10-10T15:59:00Z", '"10.10.2025 23:59"', '"Oct 10, 2025 11:59 pm"']
)
def test_a_deadline_however_it_is_spelt(peking, due):
    before = read_course(peking.path).due
    peking.edit("course.toml", 'due = "2025-10-10 23:59"', f"Due = {due}")
    peking.edit("course.toml", "Asia/Shanghai", "asia/shanghai")
    assert read_course(peking.path).due == before


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("course.toml", "weight = 15", "weight = 10", "weights add up to 95"),
        ("course.toml", "Shanghai", "Shangai", "Did you mean 'Asia/Shanghai'"),
        ("course.toml", 'time_zone = "Asia/Shanghai"', "", "deadlines need a time zone"),
        ("course.toml", "most_days", "max_days", "unknown key 'max_days'"),
        ("course.toml", '["talk"]', '["tlak"]', "depends on 'tlak'.*Did you mean 'talk'"),
        ("course.toml", "2025-10-10", "10/11/2025", "due for ps1.*ambiguous"),
        ("course.toml", "out_of = 100", "", "proposal needs out_of"),
        ("course.toml", 'results = "ps1"', 'results = "ps0"', "ps0: there is no such"),
        ("teams.csv", "005,B", "005,B\n5,C", "row 7: 005 is also in 'B', in row 6"),
        ("teams.csv", "005,B", "005,A", "team 'A' has 5 members, and proposal allows 4"),
        ("ps1/results.json", '[{"id": "008', '[{"id": "088', r"json: '088' matches nobody"),
        ("project.csv", "B,80", "D,80", "row 3: proposal has no team 'D'"),
        ("project.csv", "B,80", "B,101", "row 3, column 'proposal': 101 is above the maximum"),
        ("project.csv", "B,80", "a,80", "row 3.*already has a mark in row 2"),
        ("project.csv", "absent", "ill", "row 3.*'ill' is not a mark"),
        ("project.csv", "talk", "speech", "no column is called 'talk'"),
        ("adjustments.csv", "extension", "extention", "Did you mean 'extension'"),
        ("ps1/results.json", "]\n}", "", r"results\.json: it is damaged"),
    ],
)
def test_a_mistake_is_named(peking, name, old, new, cause):
    peking.edit(name, old, new)
    with pytest.raises(InputError, match=cause):
        peking.totals()


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("999,ps1,2,,,,,", "row 2: '999' matches nobody"),
        ("001,ps9,2,,,,,", "row 2: no item is called 'ps9'"),
        ("001,ps1,,,,,,Ill", "row 2: it changes nothing"),
        ("001,ps1,11/12/2025,,,,,", "row 2.*ambiguous"),
        ("001,ps1,45943,,,,,", "row 2.*whole days or a date"),
        ("001,ps1,2024-10-13,,,,,", "row 2.*before the deadline"),
        ("001,talk,2,,,,,", "row 2: talk has no deadline"),
        ("001,ps1,,maybe,,,,", "row 2.*yes or no"),
        ("001,ps1,,,,,21,Appeal", "row 2.*above the maximum of 20"),
        ("001,ps1,,,,,19,", "row 2: a score needs a reason"),
        ("001,write-up,,,,1,,", "row 2.*above the maximum of 0"),
        ("001,ps1,2,,,,,\n1,ps1,3,,,,,", "row 3.*row 2 sets this for 001 too"),
        ("001,ps1,,,,4,,\n001,ps2,,,,4,,", "001 spends 8 free days, and has only 7"),
    ],
)
def test_a_bad_adjustment_is_named(peking, rows, cause):
    peking.write("adjustments.csv", HEADER + rows)
    with pytest.raises(InputError, match=cause):
        peking.totals()


def test_a_student_in_two_submissions_is_an_error(ntnu, results, submission):
    ntnu.record("ex1", results(submission("x", people=["001", "002"]), submission("002")))
    with pytest.raises(InputError, match="both 'x' and '002' would count for 002"):
        ntnu.totals()


def test_teams_may_come_from_the_roster(peking):
    before = peking.totals()
    course = (peking / "course.toml").read_text().replace('"teams.csv"', "true")
    peking.write("course.toml", course.replace("roster.csv", "teams.csv"))
    assert peking.totals() == before


def test_an_override_made_since_grading_reaches_the_total(peking):
    peking.write("ps4/overrides.csv", "id,exercise,score,reason\n8,problem,10,Read on paper\n")
    assert peking.totals()["008"] == 84


def test_the_gradebook_explains_each_total_and_keeps_students_apart(peking, run):
    roster = peking.rows("roster.csv")
    peking.save("roster.csv", [row | {"name": f"=<b>No{row['id']}"} for row in roster])
    assert "7 complete, 1 incomplete" in run("gradebook", peking.path)
    rows = peking.rows("gradebook/totals.csv")
    assert (rows[1]["name"], rows[1]["total"]) == ("'=<b>No002", "79.5")
    assert rows[1]["explanation"].startswith("ps1: 5 (earned 10) of 20 × 15% = 3.75. Due ")
    assert (rows[7]["ps4"], rows[7]["total"]) == ("pending", "incomplete")
    page = (peking / "gradebook/students/006.html").read_text("utf-8")
    assert "Illness" in page
    assert "Conference" not in page
    assert "<b>No0" not in page
    assert set(re.findall(r"No(\d+)", page)) == {"006"}


def test_a_student_who_withdraws_leaves_the_gradebook(peking, run):
    run("gradebook", peking.path)
    peking.edit("roster.csv", "007\n", "")
    peking.edit("course.toml", "[late]", "ignore = [7]\n[late]")
    run("gradebook", peking.path)
    assert len(peking.rows("gradebook/totals.csv")) == 7
    assert not (peking / "gradebook/students/007.html").exists()


def test_another_folders_pages_are_not_overwritten(peking, run):
    peking.write("ps1/index.html", "The class page")
    with pytest.raises(InputError, match="would overwrite"):
        run("gradebook", peking.path, "--out", peking / "ps1")


def test_the_manuals_course_file_loads(folder):
    manual = (Path(__file__).parents[2] / "docs" / "gradebook.md").read_text("utf-8")
    text = re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1]
    assert read_course(folder.write("course.toml", text)).free_days == 7


@pytest.mark.parametrize("example", ["peking", "ntnu"])
def test_a_course_of_workbooks_in_a_moved_folder_has_the_same_totals(request, example):
    course = request.getfixturevalue(example)
    before = course.totals()
    for table in course.path.glob("*.csv"):
        course.workbook(f"{table.stem}.xlsx", table.read_text("utf-8-sig"))
        table.unlink()
    course.write("course.toml", (course / "course.toml").read_text().replace(".csv", ".xlsx"))
    course.path = course.path.rename(course.path.with_name("moved"))
    assert course.totals() == before


def test_edits_that_were_saved_to_a_workbook_are_not_missed(peking):
    workbook = peking.workbook("project.xlsx", (peking / "project.csv").read_text())
    os.utime(workbook, (2**31 - 1, 2**31 - 1))
    with pytest.raises(InputError, match=r"project\.xlsx: it is newer"):
        peking.totals()


def test_a_rounded_number_gives_way_to_the_name_beside_it(folder):
    folder.write("roster.csv", "id,name\n202600010071,Ada King\n202600010072,Bo Li")
    folder.write("exam.csv", "id,name,mark\n2.026E+11,Bo Li,3\n2.026E+11,Ada King,4")
    item = '[items.exam]\nweight = 100\nmarks = "exam.csv"\nout_of = 5'
    folder.write("course.toml", f'roster = "roster.csv"\n{item}')
    assert folder.totals() == {"202600010071": 80, "202600010072": 60}
    folder.write("exam.csv", "id,mark\n2.026E+11,3")
    with pytest.raises(InputError, match="rounded"):
        folder.totals()
