"""The files that go back to a platform. Those that stand for its downloads are synthetic."""

import zipfile

import pytest

from fairdraw.errors import InputError
from fairdraw.lms.tables import read_table

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Set 1 (501),Problem set 3 (503),Current Score
,,,,,Manual Posting,,
    Points Possible,,,,,10.00,20.00,(read only)
"One, S",41,001,s1,A,{},{},7.50
"Two, S",42,002,s2,A,{},{},
"Six, S",46,006,s6,A,{},{},
"Student, Test",99,,x,A,,,
"""
WORKSHEET = """\
\ufeffIdentifikator,Fullt navn,E-postadresse,Status,Karakter,Maksimal karakter,Sist endret,Kommentar
Deltaker 71,S One,s1@example.org,Levert,{},"100,00",-,=Bra
Deltaker 72,S Two,s2@example.org,Levert,{},"100,00",-,
"""
MOODLE = """\
First name,Last name,ID number,Assignment: Set 1 (Real),Assignment: Set 1 (Percentage),Downloaded
S,One,001,{},-,1760000000
S,Two,002,{},-,1760000000
"""
BRIGHTSPACE = """\
OrgDefinedId,Username,Last Name,First Name,Set 1 Points Grade <Numeric MaxPoints:5 Weight:10>,\
Set 1 Weighted Grade <Numeric MaxPoints:5 Weight:10>,End-of-Line Indicator
#001,#s1,One,S,{},,#
#002,#s2,Two,S,{},,#
"""
BLACKBOARD = """\
"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"Set 1 [Total Pts: 40 Score] |9001"\r
"One"\t"S"\t"s1"\t"001"\t"{}"\r
"Two"\t"S"\t"s2"\t"002"\t"{}"\r
"""


@pytest.fixture
def fill(folder, results, run):
    def fill_in(download, submissions, *options, encoding="utf-8"):
        folder.record("set", results(*submissions))
        path = folder.write("download.csv", download, encoding)
        said = run("fill", folder / "set", path, "--out", folder / "upload.csv", *options)
        return (folder / "upload.csv").read_bytes().decode(encoding), said

    return fill_in


def test_canvas_is_matched_by_its_own_ids_and_scaled(fill, submission):
    graded = [
        submission("ones_41", 15, platform="canvas", platform_id="41"),
        submission("twos_42", None, platform="canvas", platform_id="42"),
    ]
    upload, said = fill(CANVAS.format("3", "1", "4", "", "", ""), graded)
    assert upload == CANVAS.format("7.5", "1", "4", "", "", "")
    assert "scaled from 20" in said
    assert "replaced: 001 (3)" in said
    assert "not fully graded: 002" in said
    assert "nothing handed in: 006" in said


def test_canvas_maxima_are_found_whatever_their_row_is_called(fill, submission):
    download = CANVAS.format(*[""] * 6).replace("Points Possible", "Mulige poeng")
    assert "001,s1,A,10," in fill(download, [submission("001")])[0]


def test_an_excusal_made_in_canvas_stays(fill, submission):
    download = CANVAS.format("EX", *[""] * 5)
    assert fill(download, [submission("001")])[0] == download


def test_a_team_shares_the_grade_of_whoever_uploaded(fill, submission):
    team = submission("a", 10, people=["002", "006"], platform="canvas", platform_id="42")
    assert fill(CANVAS.format(*[""] * 6), [team])[0] == CANVAS.format("", "", "5", "", "5", "")


def test_a_moodle_worksheet_in_another_language(fill, submission):
    graded = [submission("S Two_72", 12.5, name="S Two", platform="moodle", platform_id="72")]
    assert fill(WORKSHEET.format("", ""), graded)[0] == WORKSHEET.format("", '"62,5"')


def test_another_assignments_worksheet_is_refused(fill, submission):
    graded = [submission("s2@example.org", platform="moodle", platform_id="15")]
    with pytest.raises(InputError, match="this assignment's"):
        fill(WORKSHEET.format("", ""), graded)


@pytest.mark.parametrize(("out_of", "grade"), [(20, "15"), (100, "75")])
def test_a_moodle_gradebook(fill, submission, out_of, grade):
    upload, _ = fill(MOODLE.format("-", "-"), [submission("1", 15)], "--out-of", out_of)
    assert upload == MOODLE.format(grade, "-")


@pytest.mark.parametrize(
    ("download", "cause"),
    [
        (MOODLE, "does not say"),
        (MOODLE.replace("(Real)", "(Letter)").replace("Set 1 (L", "Quiz (L"), "percentages"),
        (CANVAS.replace("10.00", ""), "does not say"),
        (CANVAS.replace("10.00,20.00", ","), "does not say"),
        (CANVAS.replace("10.00", "0.00"), "out of 0"),
        (BLACKBOARD.replace("Score", "Percentage"), "shown as 'Percentage'"),
        (BLACKBOARD.replace("Score", "Prozent"), "shown as 'Prozent'"),
        (BRIGHTSPACE.replace(" <Numeric MaxPoints:5 Weight:10>", ""), "does not say"),
    ],
)
def test_a_scale_is_never_guessed(fill, submission, folder, download, cause):
    download, graded = download.format(*[""] * 6), [submission("001", 15)]
    with pytest.raises(InputError, match=f"Set 1.*{cause}.*--out-of"):
        fill(download, graded)
    assert not (folder / "upload.csv").exists()
    assert "52.5" in fill(download, graded, "--out-of", 70)[0]


def test_a_percentage_out_of_100_needs_no_asking(fill, submission):
    download = BLACKBOARD.replace("40 Score", "100 Percentage")
    assert fill(download.format("", ""), [submission("s2", 15)])[0] == download.format("", "75")


def test_a_course_gives_the_maxima_that_a_gradebook_lacks(peking, run):
    peking.edit("course.toml", 'results = "ps1"', 'results = "ps1"\nlms_column = "set 1"')
    download = peking.write("moodle.csv", MOODLE.format("-", "-"))
    command = "fill", peking.path, download, "--out", peking / "up.csv", "--skip-unmatched"
    with pytest.raises(InputError, match=r"lms_out_of under \[items.ps1\]"):
        run(*command)
    peking.edit("course.toml", 'results = "ps1"', 'results = "ps1"\nlms_out_of = 40')
    run(*command)
    assert [row["Assignment: Set 1 (Real)"] for row in peking.rows("up.csv")] == ["40", "10"]


@pytest.mark.parametrize("name", ["S Two", "s2 S Two"])
def test_brightspace(fill, submission, name):
    graded = [submission(f"{name}_88", 15, name=name, platform="brightspace", platform_id="88")]
    assert fill(BRIGHTSPACE.format("", ""), graded)[0] == BRIGHTSPACE.format("", "3.75")


def test_brightspace_gets_its_total_before_the_end_of_the_line(peking, run):
    download = peking.write("d2l.csv", BRIGHTSPACE.format("", ""))
    run("fill", peking.path, download, "--out", peking / "up.csv", "--skip-unmatched")
    assert list(peking.rows("up.csv")[0].items())[-2:] == [
        ("Course grade Points Grade <Numeric MaxPoints:100>", "88.5"),
        ("End-of-Line Indicator", "#"),
    ]


@pytest.mark.parametrize("heading", ["ID", "Kennung"])
def test_a_blind_worksheet_whose_participants_have_any_heading(fill, submission, heading):
    download = (
        f"{heading},Stand,Bewertung,Bestwertung,Änderbar,Abgabe,Zuletzt\n"
        'Teilnehmer/in71,Abgegeben,{},"10,00",Ja,-,-\nTeilnehmer/in72,Keine,,"10,00",Ja,-,-\n'
    )
    graded = [submission("T_71", name="Teilnehmer-in", platform="moodle", platform_id="71")]
    assert fill(download.format(""), graded)[0] == download.format("10")


@pytest.mark.parametrize("kind", ["xlsx", "csv"])
def test_a_workbook_is_filled_in(folder, results, submission, run, kind):
    folder.record("set", results(submission("001", 15)))
    download = folder.workbook("download.xlsx", CANVAS.format(*[""] * 6))
    run("fill", folder / "set", download, "--out", folder / f"upload.{kind}")
    assert read_table(folder / f"upload.{kind}").raw[3][:6] == [
        *("One, S", "41", "001", "s1", "A", "7.5")
    ]


def test_blackboard_keeps_its_tabs_quotes_and_encoding(fill, submission):
    graded = [submission("s2", 15, platform="blackboard", platform_id="s2")]
    upload, _ = fill(BLACKBOARD.format("", "Needs Grading"), graded, encoding="utf-16")
    assert upload == BLACKBOARD.format("", "30")


def test_a_namesake_gets_nobody_elses_grade(fill, submission):
    graded = [submission("001"), submission("003", name="S Two")]
    arguments = MOODLE.format("-", "-"), graded, "--out-of", 20
    with pytest.raises(InputError, match="fits 003"):
        fill(*arguments)
    assert fill(*arguments, "--skip-unmatched")[0] == MOODLE.format("20", "-")


@pytest.mark.parametrize("column", ["Set 2", "Current Score", "SIS User ID"])
def test_a_column_that_takes_no_grades_is_refused(fill, submission, column):
    with pytest.raises(InputError, match="no grade column"):
        fill(CANVAS.format(*[""] * 6), [submission("001")], "--column", column)


def test_a_course_fills_its_items_and_adds_the_total(peking, run):
    peking.edit("course.toml", 'results = "ps1"', 'results = "ps1"\nlms_column = "set 1"')
    download = peking.write("canvas.csv", CANVAS.format(*[""] * 6))
    said = run("fill", peking.path, download, "--out", peking / "up.csv", "--skip-unmatched")
    filled = CANVAS.format("10", "16", "2.5", "16", "8", "EX").splitlines()
    added = ["Course grade", "", "100", "88.5", "79.5", "52", ""]
    lines = (peking / "up.csv").read_text().splitlines()
    assert lines == [f"{line},{cell}" for line, cell in zip(filled, added, strict=True)]
    assert "Talk: it has no column" in said


def test_one_item_of_a_course_has_its_penalty(peking, run):
    download = peking.write("bb.xls", BLACKBOARD.format("", ""))
    options = "--item", "ps1", "--column", "Set 1", "--skip-unmatched"
    run("fill", peking / "course.toml", download, "--out", peking / "up.xls", *options)
    assert (peking / "up.xls").read_bytes().decode() == BLACKBOARD.format("40", "10")


@pytest.mark.parametrize("command", ["fill", "feedback"])
def test_no_file_of_the_instructors_is_overwritten(folder, results, submission, run, command):
    folder.record("set", results(submission("001")))
    download = folder.write("download.csv", BLACKBOARD.format("", ""))
    with pytest.raises(InputError, match="it exists"):
        run(command, folder / "set", *[download][: command == "fill"], "--out", download)


def test_feedback_is_named_for_upload_and_has_the_latest_marks(folder, results, submission, run):
    moodle = "S One_71_assignsubmission_file/feedback.html"
    graded = (
        submission("001", feedback_names=[moodle]),
        submission("002", feedback_names=["../x.html"]),
        submission("003", platform="canvas", feedback_names=["three_43_0_feedback.html"]),
    )
    folder.record("set", results(*graded))
    run("feedback", folder / "set", "--out", folder / "feedback.zip")
    folder.write("set/marks.csv", "id,comment\n1,Typed since grading\n")
    run("feedback", folder / "set", "--out", folder / "feedback.zip")
    with zipfile.ZipFile(folder / "feedback.zip") as archive:
        assert archive.namelist() == [moodle, "002.html", "003.html"]
        assert b"Typed since grading" in archive.read(moodle)
        assert b"Typed since grading" not in archive.read("002.html")
        assert b"987654321" not in archive.read(moodle)


def test_a_second_gradebook_rewrites_only_the_pages_that_change(peking, run):
    def pages():
        run("gradebook", peking.path)
        return {page.stem: page.stat().st_ino for page in peking.path.glob("gradebook/students/*")}

    before = pages()
    peking.edit("project.csv", "absent", "50")
    assert {id for id, page in pages().items() if page != before[id]} == {"005", "006"}
