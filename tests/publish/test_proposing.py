"""`new --from` makes a course of a lecturer's document, which then releases and grades."""

import json
import shutil
import tomllib

import nbclient
import nbformat
import pytest
from nbformat import v4

from fairdraw.assignment.file import read_assignment
from fairdraw.errors import InputError
from fairdraw.publish.proposing import write_course_from
from fairdraw.publish.release import release

pytestmark = pytest.mark.slow

UNMARKED = [
    v4.new_markdown_cell("# Waiting times\n\n![The queue](figures/queue.png)"),
    v4.new_code_cell("import numpy as np\n\nwaits = np.loadtxt('waits.csv')"),
    v4.new_markdown_cell("## The likelihood (4 points)\n\nWrite it. Why is it concave?"),
    v4.new_code_cell(
        "def total(x):\n    return np.sum(x)\n\n\n"
        "def log_likelihood(rate, x):\n    return len(x) * np.log(rate) - rate * total(x)"
    ),
    v4.new_code_cell("log_likelihood(0.5, waits)", outputs=[v4.new_output("stream", text="-5.1")]),
    v4.new_markdown_cell("Its second derivative is negative."),
    v4.new_markdown_cell("## The estimate\n\nStore that of the `simulated` data in `rate_hat`."),
    v4.new_code_cell("rng = np.random.default_rng(1)\nsimulated = rng.exponential(2, 30)"),
    v4.new_code_cell("mean = simulated.mean()\nrate_hat = 1 / mean"),
    v4.new_markdown_cell("## A picture\n\nPlot the likelihood."),
    v4.new_code_cell("for rate in 1, 2:\n    print(rate * '*')"),
]


def test_an_unmarked_notebook_becomes_a_starter_that_runs(tmp_path):
    nbformat.write(v4.new_notebook(cells=UNMARKED), tmp_path / "lab.ipynb")
    (tmp_path / "waits.csv").write_text("1.5\n0.25\n4\n")
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures/queue.png").write_bytes(b"picture")
    write_course_from(tmp_path / "lab.ipynb", course := tmp_path / "course")
    sheet = tomllib.loads((course / "assignment.toml").read_text("utf-8"))
    assert (sheet["title"], sheet["data_files"]) == ("Waiting times", ["waits.csv"])
    assert sheet["exercises"] == {
        "log_likelihood": {"points": 2, "solution": "lab.ipynb"},
        "rate_hat": {"points": 1, "solution": "lab.ipynb"},
    }
    assert sheet["manual"] == {"The likelihood": 2, "A picture, code": 1}

    release(read_assignment(course), starter := tmp_path / "starter", None, jobs=1)
    assert (starter / "figures/queue.png").exists()
    text = (starter / "lab.ipynb").read_text("utf-8")
    for secret in "np.log", "total", "-5.1", "second derivative", "mean", "'*'":
        assert secret not in text
    notebook = nbformat.reads(text.replace("rate_hat = ...", "rate_hat = 30 / sum(simulated)"), 4)
    nbclient.execute(notebook, cwd=starter)
    checks = [json.dumps(c.outputs) for c in notebook.cells if "fairdraw.check" in c.source]
    assert ["<passed:" in each for each in checks] == [False, True]
    assert "log_likelihood is still the template" in checks[0]


def test_a_solution_that_fails_stops_the_command_with_its_line(tmp_path):
    (script := tmp_path / "lab.py").write_text(
        "def half(x):\n    return x / 2\n\n\ndef third(x):\n    return x / three\n\n\n"
        "half(3)\nthird(3)\n"
    )
    with pytest.raises(InputError, match=r"lab.py, line 6.*--leave-out third"):
        write_course_from(script, course := tmp_path / "course")
    assert not course.exists()
    write_course_from(script, course, ["third"])
    assert list(read_assignment(course).exercises) == ["half"]


def test_files_that_may_hold_answers_are_not_proposed_as_data(tmp_path):
    for name in "data.csv", "expected.csv", "answers.csv":
        (tmp_path / name).write_text("1")
    (script := tmp_path / "lab.py").write_text(
        "x = len(open('data.csv').read()) + 1  # SOLUTION\nopen('answers.csv')\n"
        "# BEGIN HIDDEN TESTS\nopen('expected.csv')\n# END HIDDEN TESTS\n"
    )
    assert "Students get these data_files: data.csv." in write_course_from(script, tmp_path / "c")
    assert list(read_assignment(tmp_path / "c").data_files) == ["data.csv"]


def test_a_step_on_the_way_is_no_exercise_and_what_was_assumed_is_written(tmp_path):
    cells = [
        v4.new_markdown_cell("## A step\n\nWrite `step`, which moves on from `x`."),
        v4.new_code_cell(
            "import numpy as np\ndef step(x):\n    return x + (np.random.rand() < 0.5)\nstep(0.5)"
        ),
        v4.new_markdown_cell("## An integral\n\nStore an estimate in `area`."),
        v4.new_code_cell("x = np.random.rand(9000) ** 2\narea = x.mean()"),
    ]
    nbformat.write(v4.new_notebook(cells=cells), tmp_path / "lab.ipynb")
    write_course_from(tmp_path / "lab.ipynb", course := tmp_path / "course")
    assert list(read_assignment(course).exercises) == ["step", "area"]
    text = (course / "assignment.toml").read_text("utf-8")
    assert "# Assumed: The sheet fixes the step." in text
    assert "# Assumed: Students draw `x` themselves." in text


def test_a_function_that_a_later_question_builds_on_is_still_an_exercise(tmp_path):
    def solved(prompt, code):
        return f"{prompt}\n\n```{{python}}\n# BEGIN SOLUTION\n{code}\n# END SOLUTION\n```\n\n"

    (document := tmp_path / "lab.qmd").write_text(
        solved("1. Halve.", "def two(): return 2\ndef half(x): return x / two()\nhalf(3)")
        + solved("2. Quarter.", "def quarter(x): return half(half(x))\nquarter(3)")
    )
    write_course_from(document, course := tmp_path / "course")
    assert list(read_assignment(course).exercises) == ["half", "quarter"]


def test_the_starter_spells_a_name_as_the_document_does(tmp_path, require):
    require(shutil.which("Rscript"), "R")
    (document := tmp_path / "lab.Rmd").write_text(
        "Halve.\n\n```{r}\nmy.half <- function(x) {\n  x / 2 # SOLUTION\n}\nmy.half(3)\n```\n"
    )
    write_course_from(document, course := tmp_path / "course")
    release(read_assignment(course), tmp_path / "starter", None, jobs=1)
    assert "check(my.half)" in (tmp_path / "starter/lab.Rmd").read_text("utf-8")
