"""From a source notebook to a release and a graded class, by the commands."""

import json
import shutil
import subprocess
import sys
import tomllib
import zlib

import numpy as np
import pytest

import fairdraw
from fairdraw.assignment.document import SourceDocument
from fairdraw.assignment.file import read_assignment
from fairdraw.assignment.imported.nbgrader import grade_id
from fairdraw.assignment.imported.reading import read_source
from fairdraw.errors import InputError
from fairdraw.publish.documents.stripping import StudentCopy
from fairdraw.publish.importing.support import support_of
from fairdraw.publish.platforms.running import autograde, require_gradable
from fairdraw.publish.proposing import write_course_from

SETTINGS = """# ASSIGNMENT CONFIG
autograder_files: [key.txt]
seed: {variable: seed, autograder_value: 4217, student_value: 9}"""
SAMPLER = "def draw(size, rng):\n    return rng.exponential(2, size) # SOLUTION"


def run(*arguments, folder):
    command = [sys.executable, "-m", "fairdraw", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return " ".join(done.stdout.split())


def test_only_what_students_see_named_is_handed_out(cells, tmp_path):
    for name in "y.csv", "key.csv", "helpers.py", "table.txt", "notes.txt", "out.csv", "next.ipynb":
        (tmp_path / name).write_text("open('table.txt')" if name == "helpers.py" else "")
    source = [
        cells.code("import helpers\nopen('y.csv')\nopen('out.csv', 'w')"),
        cells.test("t", "### BEGIN HIDDEN TESTS\nopen('key.csv')\n### END HIDDEN TESTS"),
    ]
    document = SourceDocument(cells.write(tmp_path / "hw.ipynb", source))
    assert support_of(document, read_source(document)) == (
        ["helpers.py", "y.csv", "table.txt"],
        ["key.csv"],
        ["notes.txt", "out.csv"],
    )


def test_a_hidden_tests_key_is_not_handed_out_with_its_folder_or_its_kind(cells, tmp_path):
    (tmp_path / "data").mkdir()
    for name in "data/y.txt", "data/key.txt", "1990.csv", "answers.csv":
        (tmp_path / name).touch()
    hidden = "open('data/key.txt'), open('answers.csv'), open('data/y.txt')"
    source = [
        cells.code("folder, name = 'data/', f'{1990}.csv'"),
        cells.answer("a", "open(folder + 'y.txt')"),
        cells.test("t", f"### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS"),
    ]
    document = SourceDocument(cells.write(tmp_path / "hw.ipynb", source))
    support = support_of(document, read_source(document))
    assert support == (["1990.csv", "data/y.txt"], ["answers.csv", "data/key.txt"], [])


def test_other_machines_install_what_the_notebook_imports(cells, graded, tmp_path):
    start = "import os, numpy, otter, helpers\nfrom yaml import safe_load"
    graded([cells.code(start), cells.test("t", "import psutil")], {"t": 1})
    assert read_assignment(tmp_path / "course").requirements == ("PyYAML", "psutil")


@pytest.mark.slow
def test_gradescope_gets_an_assignment_that_was_moved(cells, tmp_path):
    hidden = "### BEGIN HIDDEN TESTS\nassert x == int(open('key.txt').read())\n### END HIDDEN TESTS"
    source = [
        cells.code("!pip install psutil"),
        cells.answer("a", "x = 7351"),
        cells.test("t1", "assert x", 2),
        cells.test("t2", hidden, 3),
    ]
    path = cells.write(tmp_path / "old/hw.ipynb", source)
    (tmp_path / "old/key.txt").write_text("7351")
    notes = write_course_from(path, tmp_path / "course")
    assert "Cell 1: grading skips shell commands and magics." in notes
    run("export", "gradescope", "course/assignment.toml", "--out", "out.zip", folder=tmp_path)
    shutil.unpack_archive(tmp_path / "out.zip", tmp_path / "source")
    cells.write(tmp_path / "submission/hw.ipynb", [cells.answer("a", "x = 1")])
    out = tmp_path / "results/results.json"
    assert autograde(tmp_path / "source", tmp_path / "submission", out)
    assert [test["score"] for test in json.loads(out.read_text())["tests"]] == [2, 0]
    assert "key.txt" not in out.read_text()

    # An image in which the solution fails is not built.
    (tmp_path / "source/course/key.txt").write_text("0")
    with pytest.raises(InputError, match="the solution fails its own tests"):
        require_gradable(tmp_path / "source")


def test_a_notebook_that_was_made_for_students_is_refused(cells, tmp_path):
    asked = cells.text("<!--\nBEGIN QUESTION\nname: q1\n-->")
    path = cells.write(tmp_path / "hw.ipynb", [asked, cells.code('grader.check("q1")')])
    with pytest.raises(InputError, match="Otter made this for students"):
        write_course_from(path, tmp_path / "course")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        ("x = 1 / 0", r"fails its own tests. hw.ipynb, cell 2, line 1.*cell 1, line 1 raised Zero"),
        ("import absent_here\nx = 1", "needs the Python package absent_here"),
        # The first run draws a number above a half, and the second one below.
        ("import random\nx = random.random() > 0.5", "only in some runs. hw.ipynb, cell 2"),
    ],
)
def test_a_broken_solution_stops_the_move(cells, tmp_path, answer, complaint):
    source = [cells.answer("a", answer), cells.test("t", "assert x")]
    with pytest.raises(InputError, match=complaint):
        write_course_from(cells.write(tmp_path / "old/hw.ipynb", source), tmp_path / "course")
    assert not (tmp_path / "course").exists()


@pytest.mark.slow
def test_the_lecturers_copy_of_a_students_file_serves_the_solution_alone(cells, tmp_path, grade):
    source = [
        cells.raw("# ASSIGNMENT CONFIG\nstudent_files: [model.py]"),
        *cells.question("name: q1", cells.code("import model"), cells.code("assert model.x == 1")),
        *cells.question("name: q2", cells.code("y = 1 # SOLUTION"), cells.code("assert y == 2")),
    ]
    path = cells.write(tmp_path / "old/hw.ipynb", source)
    (tmp_path / "old/model.py").write_text("x = 1")
    write_course_from(path, tmp_path / "course", left_out=["q2"])
    assignment = read_assignment(tmp_path / "course")
    assert ([*assignment.exercises], assignment.data_files) == (["q1"], {})
    assert not grade(assignment, "import model")[0].score


@pytest.mark.slow
def test_an_otter_assignment_is_moved_released_and_graded(cells, tmp_path, monkeypatch):
    source = [
        cells.raw(SETTINGS),
        cells.code("import numpy as np\nseed = 4217"),
        *cells.question(
            "name: q1.1\npoints: 2",
            cells.code("total = sum(range(60)) # SOLUTION"),
            cells.code("total > 0", "True"),
            cells.code("# HIDDEN\nstr(total) == open('key.txt').read()", "True"),
        ),
        cells.code("total = None"),
        *cells.question(
            "name: q2",
            cells.code(SAMPLER),
            cells.code("# HIDDEN\nround(draw(5, np.random.default_rng(seed))[0], 3)", "FIRST"),
        ),
        *cells.question("name: why\nmanual: true\npoints: 3", cells.text("By symmetry.")),
    ]
    first = f"{np.random.default_rng(4217).exponential(2):.3f}"
    path = cells.write(tmp_path / "old/hw.ipynb", source)
    path.write_text(path.read_text().replace("FIRST", first))
    (tmp_path / "old/key.txt").write_text("1770")

    said = run("new", "course", "--from", path, folder=tmp_path)
    assert "3 points from tests, and 3 points to mark by hand" in said
    assert "beside the student's code" in said
    assert "Cell 20: a test of q2 compares seeded output" in said
    course = tmp_path / "course"
    sheet = (course / "assignment.toml").read_text()
    assert '# draw = { points = 1, solution = "hw.ipynb" }' in sheet
    assert tomllib.loads(sheet)["manual"] == {"why": 3}

    run("release", "assignment.toml", "--out", "starter", "--jobs", "1", folder=course)
    starter = course / "starter"
    handed_out = (starter / "hw.ipynb").read_text()
    checks = b"".join(zlib.decompress(p.read_bytes()) for p in starter.rglob("*.checks")).decode(
        errors="replace"
    )
    assert "total > 0" in checks
    for secret in "key.txt", "1770", "4217", first, "range(60)", "symmetry":
        assert secret not in handed_out + checks
    assert not (starter / "key.txt").exists()

    monkeypatch.chdir(starter)
    assert eval('fairdraw.check("q1.1")', {"fairdraw": fairdraw, "total": 5})
    assert not eval('fairdraw.check("q1.1")', {"fairdraw": fairdraw, "total": -5})

    for student, total in ("right", "1770"), ("wrong", "1"):
        notebook = json.loads(handed_out)
        gaps = [cell for cell in notebook["cells"] if "YOUR CODE" in "".join(cell["source"])]
        gaps[0]["source"], gaps[1]["source"] = f"total = {total}", SAMPLER
        cells.write(course / f"class/{student}.ipynb", notebook["cells"])
    run("grade", "assignment.toml", "class", "--out", "report", "--jobs", "1", folder=course)
    results = json.loads((course / "report/results.json").read_text())["submissions"]
    assert [[e["score"] for e in each["exercises"]] for each in results] == [[2, 1], [1, 1]]
    pages = [page.read_text() for page in (course / "report").rglob("wrong*.html")]
    assert pages
    assert not any("key.txt" in page or "in a million" in page for page in pages)


@pytest.mark.slow
def test_an_nbgrader_assignment_keeps_the_place_of_a_hidden_test(cells, tmp_path):
    ks = "assert stats.kstest(draws, 'uniform').pvalue > 1e-6"
    source = [
        cells.locked("start", "import numpy as np\nfrom scipy import stats"),
        cells.answer("a", "draws = np.random.rand(1000)"),
        cells.test("ks", f"### BEGIN HIDDEN TESTS\n{ks}\n### END HIDDEN TESTS"),
        cells.code("del draws"),
    ]
    notes = write_course_from(cells.write(tmp_path / "old/hw.ipynb", source), tmp_path / "course")
    assert any(note.startswith("Cell 3: a test of ks runs one KS test") for note in notes)
    copy = StudentCopy(read_assignment(tmp_path / "course")).document({}, [])
    assert [grade_id(block) for block in copy.blocks] == ["start", "a", "ks", ""]
    assert "kstest" not in copy.written()
