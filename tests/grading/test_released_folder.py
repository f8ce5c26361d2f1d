"""A report folder as the first release wrote it opens whole.

`released_course.zip` holds a synthetic course that commit 5869208 graded: a Blackboard download, a
late download that is gone, a group, marks and an override. `COURSE` stands for its own path.
"""

import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest
from typer.testing import CliRunner

from fairdraw.cli.main import app
from fairdraw.grading.journal import read_results

TRUST = "--trust-submissions"
SCORES = {"003": 4.5, "004": 8, "005": 6, "Red": 7}


@pytest.fixture
def fairdraw(tmp_path, monkeypatch):
    home = tmp_path / "course"
    with ZipFile(Path(__file__).with_name("released_course.zip")) as archive:
        archive.extractall(home)
    memory = home / "report/.journal/memory.json"
    memory.write_text(memory.read_text().replace("COURSE", home.as_posix()))
    monkeypatch.chdir(home)

    def run(command):
        outcome = CliRunner().invoke(app, command.split(), catch_exceptions=False)
        assert outcome.exit_code == 0, outcome.output
        return outcome.output

    return run


def scores():
    return {each.id: each.score for each in read_results(Path("report")).submissions}


def test_a_regrade_keeps_every_grade_mark_and_override(fairdraw):
    kept = ["grades.csv", "marks.csv", "overrides.csv"]
    before = [Path("report", name).read_bytes() for name in kept], read_results(Path("report"))
    for _ in range(2):
        assert "moved" not in fairdraw(f"grade assignment.toml week --out report -j 1 {TRUST}")
        assert [Path("report", name).read_bytes() for name in kept] == before[0]
    after = read_results(Path("report"))
    assert (scores(), after.seed, after.absent) == (SCORES, 7, before[1].absent)
    for old, new in zip(before[1].submissions, after.submissions, strict=True):
        assert (new.hand_in, new.marks, new.comment) == (old.hand_in, old.marks, old.comment)


def test_a_copy_uses_its_own_roster_and_lost_sheets_are_made_again(fairdraw, monkeypatch):
    monkeypatch.chdir(shutil.copytree(".", "../copy"))
    Path("roster.csv").write_text(Path("roster.csv").read_text().replace("003", "033"))
    for name in "marks.csv", "overrides.csv":
        Path("report", name).unlink()
    fairdraw(f"grade assignment.toml week --out report -j 1 {TRUST}")
    assert scores() == {"004": 8, "005": 6, "033": 4.5, "Red": 7}


def test_its_late_download_can_be_withdrawn(fairdraw):
    fairdraw(f"withdraw report late -j 1 {TRUST}")
    assert scores() == {"003": 4.5, "004": 6, "Red": 7}
    fairdraw(f"restore report late -j 1 {TRUST}")
    assert scores() == SCORES


def test_the_other_commands_read_it_as_it_is(fairdraw):
    assert "recorded result" in fairdraw(f"replay report 005 {TRUST}")
    assert "student_d in late" in fairdraw("history report 004")

    marks = Path("report/marks.csv")
    marks.write_bytes(marks.read_bytes().replace(b",2.5,", b",3.5,"))
    Path("course.toml").write_text(
        "roster = 'roster.csv'\n[items.set1]\nweight = 100\nresults = 'report'\n"
    )
    fairdraw("gradebook course.toml")
    totals = [line.split(",")[:3] for line in Path("gradebook/totals.csv").read_text().splitlines()]
    assert [score for _, _, score in totals[1:6]] == ["7", "7", "5.5", "8", "6"]

    fairdraw("feedback report --out pages.zip")
    with ZipFile("pages.zip") as pages:
        assert b"Well done" in pages.read("Red.html")
        assert b"Half on appeal" in pages.read("003.html")
    assert "4 submissions" in fairdraw("similarity assignment.toml report --out alike")
    assert not Path("report/.journal/record.json").exists()
