"""An instructor's week: a download, a late one, a corrected exercise, and an appeal."""

import json
import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest

from fairdraw.assignment import compiling
from fairdraw.judge import judge

EXERCISES = '''
from fairdraw import deterministic

@deterministic(cases=[{"x": 3.0}])
def twice(x):
    """Double it."""
    return 2 * x

@deterministic(cases=[{"x": 3.0}])
def square(x):
    """Square it."""
    return x * 2
'''
SHEET = "exercise_files = ['own.py']\n[exercises]\ntwice = 1\nsquare = 2\n"
RIGHT = "def twice(x): return x + x\ndef square(x): return x * x\n"
WRONG = RIGHT.replace("*", "+")


def download(name, files):
    shutil.rmtree(name, ignore_errors=True)
    Path(name).mkdir()
    for file, code in files.items():
        Path(name, file).write_text(code)


def scores():
    submissions = json.loads(Path("out/results.json").read_bytes())["submissions"]
    return {submission["id"]: submission["score"] for submission in submissions}


@pytest.fixture
def grade(fairdraw, monkeypatch):
    """Grades a download. The run also says which exercises were compiled, and what was judged."""
    Path("own.py").write_text(EXERCISES)
    Path("a.toml").write_text(SHEET)
    download("week", {"kingada_11_500_ps1.py": RIGHT, "libo_12_501_ps1.py": WRONG})
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    compile_parts, attempt_file = compiling.compile_parts, judge.Judge.attempt_file

    def log(*lines):
        with Path("log").open("a") as file:  # The judges are other processes.
            file.writelines(f"{line}\n" for line in lines)

    def compile(exercise, seed):
        log(f"compile {exercise.id}")
        return compile_parts(exercise, seed)

    def attempting(self, path, tasks, *rest):
        log(*(task.exercise.id for task in tasks))
        return attempt_file(self, path, tasks, *rest)

    monkeypatch.setattr(compiling, "compile_parts", compile)
    monkeypatch.setattr(judge.Judge, "attempt_file", attempting)

    def run(arguments="week", status=0):
        Path("log").write_text("")
        done = fairdraw(f"grade a.toml {arguments} --out out --jobs 1 --trust-submissions")
        assert done.status == status, done.err
        done.work = Path("log").read_text().splitlines()
        return done

    return run


def test_only_what_changed_is_redone_and_every_move_is_listed(grade):
    grade()
    first = Path("out/results.json").read_bytes()
    assert (grade().work, Path("out/results.json").read_bytes()) == ([], first)

    Path("own.py").write_text(EXERCISES.replace("x * 2", "x**2"))
    corrected = grade()
    assert corrected.work == ["compile square", "square", "square"]
    assert "2 grades moved:\n  kingada_11, square: from 0 to 2\n  libo_12, square" in corrected.out

    Path("a.toml").write_text(SHEET.replace("square = 2", "square = 5"))
    reweighted = grade()
    assert (reweighted.work, scores()) == ([], {"kingada_11": 6, "libo_12": 1})
    assert "1 grade moved" in reweighted.out

    download("late", {"ngcy_13_502_ps1.py": RIGHT + "# Late."})
    assert grade("late").work == ["twice", "square"]
    assert set(grade("late --redo").work[:2]) == {"compile twice", "compile square"}


@pytest.mark.slow
def test_a_late_download_loses_nobody_and_is_never_lost(grade):
    Path("roster.csv").write_text("Student ID;Name\n007;Ada King\n008;Bo Li\n009;Cy Ng\n010;Di Om")
    assert "by 2 students:\n  009 (Cy Ng)" in grade("week --roster roster.csv").out
    download("late", {"libo_LATE_12_600_ps1.py": RIGHT, "guest_LATE_99_601_ps2.py": WRONG})
    late = grade("late")
    assert scores() == {"007": 1, "008": 1, "guest_99": 3}
    assert "Kept from earlier downloads: 007." in late.out
    assert "not matched to the roster:\n  guest_99" in late.out

    shutil.rmtree("late")
    Path("own.py").write_text(EXERCISES.replace("x * 2", "x**2"))
    grade("week")
    assert scores() == {"007": 3, "008": 3, "guest_99": 1}
    grade("week --drop-missing")
    assert scores() == {"007": 3, "008": 1}
    assert len(list(Path("out/.journal/work").iterdir())) == 3  # Nothing is deleted.


@pytest.mark.slow
def test_without_times_the_download_that_brought_news_counts(grade):
    download("week", {"ada.py": RIGHT, "bo.py": RIGHT})
    download("late", {"ada.py": WRONG})
    for source in "week", "late", "week":
        grade(source)
    assert scores() == {"ada": 3, "bo": 1}


def test_results_are_not_lost_with_the_journal(grade):
    grade()
    shutil.rmtree("out/.journal")
    Path("week/libo_12_501_ps1.py").unlink()
    assert "the results of libo_12 would be lost" in grade(status=2).err


@pytest.mark.slow
def test_a_changed_seed_or_data_file_redoes_everything_as_does_redo(grade):
    Path("a.toml").write_text(f"data_files = ['given.csv']\n{SHEET}")
    Path("given.csv").write_text("1")
    everything = grade().work
    Path("given.csv").write_text("2")
    assert grade().work == grade("week --seed 1").work == grade("week --redo").work == everything


@pytest.mark.slow
def test_what_was_graded_on_trust_does_not_pass_for_confined(grade, fairdraw, monkeypatch):
    monkeypatch.setenv("FAIRDRAW_NO_FORK", "1")
    grade()
    assert "cannot be confined" in fairdraw("grade a.toml week --out out").err


@pytest.mark.slow
def test_an_appeal_replays_the_verdict_without_the_download(fairdraw, add_student):
    add_student("clock", "raise ValueError(time.time_ns())")
    fairdraw("grade a.toml class --out out --trust-submissions")
    shutil.rmtree("class")
    replayed = fairdraw("replay out BOB --trust-submissions")
    assert replayed.status == 0
    assert "Likely mistake" in replayed.out
    assert "exactly the recorded result" in replayed.out
    unsteady = fairdraw("replay out clock --trust-submissions")
    assert (unsteady.status, "depends on the clock" in unsteady.out) == (1, True)
    assert "Did you mean 'bob'?" in fairdraw("replay out bobb").err


@pytest.mark.slow
def test_an_old_worksheet_does_not_date_a_resubmission(grade):
    def time_of(code, modified):
        download("week", {"Ada King_31_assignsubmission_file_ps1.py": code})
        Path("sheet.csv").write_text(
            "Identifier,Full name,Status,Grade,Last modified (submission)\n"
            f"Participant 31,Ada King,,,{modified}"
        )
        grade("week --roster sheet.csv")
        [ada] = json.loads(Path("out/results.json").read_bytes())["submissions"]
        return ada["hand_in"]["time"]

    assert time_of(WRONG, "2026-10-05 12:00") == "2026-10-05T12:00:00"
    assert time_of(RIGHT, "2026-10-05 12:00") is None
    assert time_of(RIGHT, "2026-10-09 12:00") == "2026-10-09T12:00:00"


def test_marks_follow_a_submission_to_its_new_id_and_move_only_once_given(grade):
    Path("a.toml").write_text(f"{SHEET}[manual]\nclarity = 5\n")
    grade()
    Path("out/marks.csv").write_text("id,clarity\nkingada_11,4\n")
    Path("roster.csv").write_text("id,name\n007,Ada King\n008,Bo Li\n")
    assert "moved" not in grade("week --roster roster.csv").out
    assert scores() == {"007": 5, "008": None}
    Path("out/marks.csv").write_text("id,clarity\nkingada_11,3\n")
    assert "1 grade moved:\n  007, clarity: from 4 to 3" in grade().out


def pairs(*groups):
    rows = (f"{id},{group}\n" for id, group in zip(["ada", "bo", "cy", "di"], groups, strict=True))
    Path("roster.csv").write_text("".join(["id,group\n", *rows]))


def test_new_pairs_rewrite_an_assignment_only_when_told_and_every_move_is_listed(grade):
    download("week", {"ada.py": RIGHT, "cy.py": WRONG})
    pairs("P1", "", "P2", "P2")
    grade("week --roster roster.csv")
    pairs("P1", "P1", "P2", "P2")
    assert "ada was graded alone" in grade(status=2).err
    grade("week --regroup")
    pairs("P1", "P2", "P2", "P1")
    assert "ada was graded with bo, and would now be with di" in grade(status=2).err
    moved = "2 grades moved:\n  P1, square: from 2 to 0\n  P2, square: from 0 to 2"
    assert moved in grade("week --regroup").out


def test_a_mark_does_not_pass_to_another_group_with_the_name(grade):
    download("week", {"ada.py": RIGHT, "cy.py": WRONG})
    pairs("P1", "P1", "P2", "P2")
    grade("week --roster roster.csv")
    Path("out/marks.csv").write_text("id,comment\nP1,\nP2,See me\n")
    grade()
    pairs("P2", "P2", "P1", "P1")
    assert "row 3: it was written for the work that is now 'P1'" in grade(status=2).err
    Path("out/marks.csv").write_text("id,comment\nP1,\ncy,See me\n")
    assert "moved" not in grade().out
    pages = [Path(f"out/students/{id}.html").read_text() for id in ("P1", "P2")]
    assert ["See me" in page for page in pages] == [True, False]


def test_canvas_groups_that_the_roster_lacks_are_not_left_with_nothing(grade):
    download("week", {"pair1_11_500_ps1.py": RIGHT})
    Path("roster.csv").write_text("id,name,canvas id\n007,Ada King,11\n008,Bo Li,12")
    assert "names such as 'pair1'" in grade("week --roster roster.csv", status=2).err
    grade("week --roster roster.csv --individual")
    assert scores() == {"007": 1}


def test_an_attempt_that_was_replaced_is_counted_and_old_files_are_no_new_one(grade):
    download("week", {"ada.py": RIGHT, "bo.py": RIGHT})
    grade()
    download("week", {"ada.py": RIGHT, "bo.py": WRONG})
    assert "several attempts: bo." in grade().out
    download("late", {"ada.py": WRONG})
    grade("late")
    shutil.copytree("week", "again")
    assert "several attempts: ada, bo." in grade("again").out
    assert scores() == {"ada": 3, "bo": 3}


def test_a_backup_does_not_undo_a_resubmission_but_a_file_put_back_does(grade):
    download("week", {"ada.py": RIGHT})
    grade()
    shutil.copytree("week", "backup")
    download("week", {"ada.py": WRONG})
    for source in "week", "backup":
        grade(source)
    assert scores() == {"ada": 3}
    download("week", {"ada.py": RIGHT})
    grade()
    assert scores() == {"ada": 1}


def test_partners_who_both_upload_the_work_share_a_row_and_each_get_the_page(grade, fairdraw):
    shutil.rmtree("week")
    for who in "ada_31", "bo_32":
        Path(f"week/{who}_assignsubmission_file").mkdir(parents=True)
        Path(f"week/{who}_assignsubmission_file/hw.py").write_text(RIGHT)
    Path("roster.csv").write_text("name,group\nada,P1\nbo,P1")
    grade("week --roster roster.csv --individual")
    grade("week --roster roster.csv --regroup")
    assert scores() == {"P1": 1}
    assert len(Path("out/marks.csv").read_text().splitlines()) == 2
    fairdraw("feedback out --out pages.zip")
    assert [name[:2] for name in ZipFile("pages.zip").namelist()] == ["ad", "bo"]


def test_a_new_report_under_an_old_mark_is_flagged(grade):
    Path("a.toml").write_text(f"{SHEET}[manual]\nreport = 5\n")
    download("week", {"ada.py": RIGHT, "ada.pdf": "%PDF draft"})
    grade()
    sheet = Path("out/marks.csv")
    sheet.write_bytes(sheet.read_bytes().replace(b",,,,", b",1,,,"))
    download("week", {"ada.py": RIGHT, "ada.pdf": "%PDF final"})
    assert "Changed since they were marked in marks.csv: ada." in grade().out
