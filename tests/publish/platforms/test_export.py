"""What `fairdraw export` writes, and what it refuses."""

import json
import struct
import zlib
from pathlib import Path
from zipfile import ZipFile

import pytest

from fairdraw.publish.platforms import contents
from fairdraw.publish.wheel import zipped


@pytest.fixture
def untried(monkeypatch):
    """Skips the trial in a fresh Python, which takes seconds and has a test of its own."""
    monkeypatch.setattr(contents, "try_elsewhere", lambda *_: None)


def seed_in(name):
    return json.loads(ZipFile(name).read("autograder.json"))["seed"]


def test_gradescope_gets_its_two_scripts_and_the_course(export, untried):
    Path("set1/last-year.ipynb").write_text("{}")
    done = export("Gradescope set1 --out a.zip --with statsmodels")
    assert "5 as the autograder's points" in done.out
    assert "discussion (4)" in done.out
    archive = ZipFile("a.zip")
    for name in "setup.sh", "run_autograder":
        assert archive.getinfo(name).external_attr >> 16 & 0o111
        assert b"\r" not in archive.read(name)
    packed = {name[7:] for name in archive.namelist() if name.startswith("course/")}
    assert packed == {"assignment.toml", "own.py", "units.py", "data/two.txt"}
    assert b"numpy==" in archive.read("requirements.txt")
    assert archive.read("requirements.txt").endswith(b"\nstatsmodels\n")


def test_exporting_again_keeps_the_seed_unless_told(export, untried):
    export("gradescope set1 --out a.zip")
    first = Path("a.zip").read_bytes()
    export("gradescope set1 --out a.zip")
    export("gradescope set1 --out b.zip")
    assert Path("a.zip").read_bytes() == first
    assert seed_in("a.zip") != seed_in("b.zip")
    export("gradescope set1 --out a.zip --seed 0")
    assert seed_in("a.zip") == 0


def test_exercise_files_keep_their_place_beside_the_assignment(export, untried):
    Path("set2").mkdir()
    sheet = "exercise_files = ['../set1/own.py']\n[exercises]\ndoubled_size = 1"
    Path("set2/a.toml").write_text(sheet)
    export("gradescope set2/a.toml --out a.zip")
    assert {"course/set2/a.toml", "course/set1/own.py"} <= set(ZipFile("a.zip").namelist())


#: The path of factor.txt, in a form that no search of the source would find.
_UNSPELT = "__file__.replace('units.py', 'factor') + '.txt'"


def test_a_file_that_is_read_at_loading_is_packed(export, untried):
    Path("set1/factor.txt").write_text("2")
    Path("set1/units.py").write_text(f"FACTOR = float(open({_UNSPELT}).read())")
    export("gradescope set1 --out a.zip")
    assert "course/factor.txt" in ZipFile("a.zip").namelist()


@pytest.mark.slow
def test_a_file_that_would_be_left_behind_is_named(export):
    Path("set1/factor.txt").write_text("..")
    Path("set1/units.py").write_text(f"import os\nFACTOR = os.path.getsize({_UNSPELT})")
    refused = export("gradescope set1 --out a.zip")
    assert (refused.status, Path("a.zip").exists()) == (2, False)
    assert "factor.txt" in refused.err
    assert "--include" in refused.err
    assert export("gradescope set1 --out a.zip --include set1/factor.txt").status == 0


def test_a_prairielearn_question_keeps_its_identity_and_the_instructors_edits(export, untried):
    assert export("prairielearn set1 --out q --image someone/grader").status == 0
    info, page, settings = Path("q/info.json"), Path("q/question.html"), "q/tests/autograder.json"
    first, seed = json.loads(info.read_text()), json.loads(Path(settings).read_text())["seed"]
    assert {"uuid", "type", "title", "topic"} <= first.keys()
    assert first["externalGradingOptions"].keys() == {"image", "entrypoint", "timeout"}
    assert "\\frac{{|x|}}{1}" in page.read_text().split("{{=<%fd fd%>=}}")[1]
    info.write_text(json.dumps(first | {"topic": "Simulation"}))
    page.write_text("<p>Good luck.</p>" + page.read_text())

    Path("set1/assignment.toml").write_text("[exercises]\nsample_exponential = 1")
    assert export("prairielearn set1 --out q --minutes 2").status == 0
    options = first["externalGradingOptions"] | {"timeout": 120}
    edited = first | {"topic": "Simulation", "externalGradingOptions": options}
    assert json.loads(info.read_text()) == edited
    assert json.loads(Path(settings).read_text())["seed"] == seed
    assert page.read_text().startswith("<p>Good luck.</p>")
    assert "doubled_size" not in page.read_text()
    assert not Path("q/tests/course/own.py").exists()


def test_the_prairielearn_image_holds_nothing_of_the_course(export, untried):
    export("prairielearn set1 --out q --image someone/grader")
    names = {path.name for path in Path("q/image").iterdir() if path.suffix != ".whl"}
    assert names == {
        "Dockerfile",
        "setup.sh",
        "python-version",
        "requirements.txt",
        "r-packages.txt",
        "r-version",
    }


def test_the_classroom_bundle_holds_no_secret(export):
    done = export("classroom-50 set1 --out bundle")
    assert "provisional" in done.out
    assert "Left for grading, in doubled_size" in done.out
    assert json.loads(Path("bundle/autograder.json").read_text())["seed"] is None
    for name, data in contents.read_files(Path("bundle")).items():
        if name.endswith(".whl"):
            assert not [n for n in ZipFile(f"bundle/{name}").namelist() if "/reference/" in n]
        else:
            plain = zlib.decompress(data) if name.endswith(".checks") else data
            assert b"secret_magnitude" not in plain
            assert b"8675.309" not in plain
            assert struct.pack(">d", -8675.309) not in plain


def test_checks_that_do_not_fit_the_classroom_bundle_are_left_for_grading(export, monkeypatch):
    export("classroom50 set1 --out bundle")
    monkeypatch.setattr(
        contents, "_ROOM", len(zipped(contents.read_files(Path("bundle/release")))) - 2000
    )
    assert (
        "sample_exponential would take the bundle past"
        in export("classroom50 set1 --out bundle").out
    )
    assert [path.stem for path in Path("bundle").rglob("*.checks")] == ["doubled_size"]
    blank = json.loads(Path("bundle/autograder.json").read_text("utf-8"))["blank"]
    assert blank["at_grading"]["sample_exponential"] == "everything"
    assert blank["submissions"][0]["max_score"] <= 3
    monkeypatch.setattr(contents, "_ROOM", 1000)
    assert "no exercise's checks fit" in export("classroom50 set1 --out bundle").err


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("gradscope set1 --out a.zip", "Did you mean 'gradescope'?"),
        ("canvas set1 --out a.zip", "Choose from gradescope"),
        ("gradescope set1 --out a", "must end in .zip"),
        ("gradescope set1 --out a.zip --minutes 41", "from 1 to 40"),
        ("gradescope set1 --out a.zip --image x", "PrairieLearn alone"),
        ("gradescope set1 --out a.zip --include absent", "absent: there is no such file"),
        ("gradescope set1 --out mine.zip", "not an earlier export"),
        ("prairielearn set1 --out a", "--image"),
        ("prairielearn set1 --out set1 --image x", "not an earlier export"),
        ("classroom50 set1 --out set1", "not an earlier export"),
        ("classroom50 set1 --out mine.zip", "not an earlier export"),
        ("classroom50 set1 --out a --seed 1", "public"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(export, course, arguments, complaint):
    def files():
        return {n: d for n, d in contents.read_files(course).items() if "__pycache__" not in n}

    Path("mine.zip").write_text("precious")
    before = files()
    refused = export(arguments)
    assert (refused.status, files()) == (2, before)
    assert complaint in refused.err


def test_every_export_installs_the_declared_packages(export, untried):
    sheet = Path("set1/assignment.toml")
    declared = 'packages = ["torch>=2"]\nr_packages = ["coda", "stats"]\n'
    sheet.write_text(declared + sheet.read_text())
    export("gradescope set1 --out a.zip --with tqdm")
    export("prairielearn set1 --out q --image someone/grader")
    export("classroom50 set1 --out c")
    assert ZipFile("a.zip").read("requirements.txt").endswith(b"\ntorch>=2\ntqdm\n")
    assert ZipFile("a.zip").read("r-packages.txt") == b"coda\n"
    assert Path("q/image/r-packages.txt").read_text() == "coda\n"
    for name in "q/image/requirements.txt", "c/requirements.txt":
        assert Path(name).read_text().endswith("torch>=2\n")
