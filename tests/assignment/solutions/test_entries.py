"""The keys of an entry that names a solution, and what is refused."""

import json

import numpy as np
import pytest

from fairdraw.assignment.file import read_assignment
from fairdraw.assignment.instructor_code import compile_parts
from fairdraw.assignment.solutions import observing
from fairdraw.errors import InputError

SQUARE = "def f(x, power=2):\n    return x**power\nf(3)\n"
LEAST = "cpu_seconds = 1"


def test_a_python_function_grades_answers_under_other_parameter_names(sheet, grade):
    assignment = sheet("s.py", SQUARE, keys="cases = [{ x = 3 }, 'f(2**0.5, power=3)']")
    assert assignment.tasks[0].declared.cases == [{"x": 3, "power": 2}, {"x": 2**0.5, "power": 3}]
    results = grade(assignment, "def f(a, b): return a**b", "def f(a, b): return a*a")
    assert [result.outcome for result in results] == ["passed", "failed"]


def test_a_study_is_kept_until_the_code_changes(sheet, monkeypatch):
    first = sheet("s.py", SQUARE).tasks[0].fingerprint
    with monkeypatch.context() as patch:
        patch.setattr(observing, "Solution", None)
        assert sheet("s.py", SQUARE).tasks[0].fingerprint == first
    assert sheet("s.py", SQUARE.replace("f(3)", "f(4)")).tasks[0].fingerprint != first


@pytest.mark.parametrize(
    ("source", "keys", "message"),
    [
        (SQUARE, "case = []", "unknown key 'case' for f. Did you mean 'cases'"),
        (SQUARE, "kind = 'mcmc'", "kind for f: it must be one of values, sampler"),
        (SQUARE, "kind = 'Sampler'", "s.py, line 1: `f` draws nothing, so it is no sampler"),
        (SQUARE, "cases = [{ z = 1 }]", "cases for f: case 1 raised TypeError"),
        (SQUARE, "given = 'y'", "given: s.py has nothing named y"),
        ("def ff(x): return x", "", "s.py has no solution named f. Did you mean 'ff'"),
        ("def f(x): return x", "", "`f` needs a value for x, and the document's own calls give"),
        ("def f(x): return x\ndef f(x): return -x", "", "line 2: `f` was defined differently"),
        ("def f(x:\n", "", "s.py, line 1: there is a syntax error"),
        (
            "from numpy.random import *\ndef f():\n  return Generator(PCG64(int('1'))).random()",
            "",
            "s.py, line 3: `f` sets a seed",
        ),
        ("def f(): print(1)", "", "`f` returns no numbers"),
        ("a = 2\na /= 0\ndef f(): return a", "", "s.py, line 2: `f` needs this line, which raised"),
        (
            "import random\ny = random.random()\ndef f(): return y",
            "",
            "s.py, line 2: `f` is not repeatable: it reads `y`",
        ),
    ],
)
def test_what_cannot_be_an_exercise_is_refused_with_its_cause(sheet, source, keys, message):
    with pytest.raises(InputError) as error:
        sheet("s.py", source, keys=keys)
    assert message in str(error.value)


def test_the_solution_cannot_be_handed_out_and_its_data_must_be(sheet, tmp_path):
    with pytest.raises(InputError, match=r"data_files would let students read s\.py"):
        sheet("s.py", SQUARE, settings="data_files = ['s.py']")
    (tmp_path / "y.txt").write_text("5")
    source = "y = float(open('y.txt').read())\ndef f(): return y"
    with pytest.raises(InputError, match=r'Add "y\.txt" to data_files'):
        sheet("s.py", source)
    assignment = sheet("s.py", source, keys="given = ['y']")
    assert assignment.tasks[0].exercise.brief.globals == {"y": 5.0}
    assert tmp_path / "y.txt" in assignment.sources


@pytest.mark.slow
def test_a_solution_that_never_finishes_is_stopped_at_its_line(sheet, r):
    source = "f <- function(x) {\n  while (TRUE) {\n    x <- abs(x)\n  }\n}\n"
    with pytest.raises(InputError, match=r"s\.R, line [1-3]: `f` was still running after 2 s"):
        sheet("s.R", source, keys="cases = ['f(1)']", settings=LEAST)


@pytest.mark.slow
def test_cases_in_r_keep_their_types(sheet, r):
    source = """
        rain <- c(1.5, 0, 2)
        f <- function(y, method, m, frame) sum(y) + nchar(method) + m[1, 2] + frame$b[2]
    """
    keys = """cases = [
        { y = "rain", method = "euler", m = [[1, 2], [3, 4]], frame = "data.frame(b = c(5, 6))" },
        "list(rain / 3, 'a b', diag(2), data.frame(b = 1:2, g = c('u', 'v')))",
    ]"""
    exercise = sheet("s.R", source, keys=keys).tasks[0].declared
    first, second = exercise.cases
    assert (first["method"], first["m"].tolist()) == ("euler", [[1, 2], [3, 4]])
    assert np.array_equal(second["y"], np.array([1.5, 0, 2]) / 3)
    assert second["frame"]["g"] == ["u", "v"]
    examples = compile_parts(exercise, 0)[0].compiled.public.ordinary
    assert [each.result[0] for each in examples] == pytest.approx([16.5, 3.5 / 3 + 5])


@pytest.mark.slow
def test_markers_say_which_draws_are_a_variables_data(sheet, grade):
    cells = [
        "import numpy as np\nnp.random.seed(1)\ny = np.random.normal(10, 1, 9000)",
        "# BEGIN SOLUTION\ncentre = y.mean()\n# END SOLUTION",
    ]
    notebook = {"cells": [{"cell_type": "code", "source": cell} for cell in cells], "nbformat": 4}
    assignment = sheet("s.ipynb", json.dumps(notebook), "centre")
    given = assignment.tasks[0].exercise.brief.globals["y"]
    assert np.array_equal(given, np.random.RandomState(1).normal(10, 1, 9000))
    results = grade(assignment, "centre = sum(y) / len(y)", "centre = y[:100].mean()")
    assert [result.outcome for result in results] == ["passed", "failed"]


@pytest.mark.slow
def test_an_exercise_file_in_r_holds_solutions(tmp_path, grade, r):
    (tmp_path / "mine.R").write_text("half.of <- function(x) x / 2\nhalf.of(3)")
    (tmp_path / "assignment.toml").write_text(
        'exercise_files = ["mine.R"]\n[exercises]\nhalf_of = 1'
    )
    [result] = grade(read_assignment(tmp_path), "def half_of(x): return x * 0.5")
    assert result.outcome == "passed"


@pytest.mark.slow
def test_a_kernel_with_a_target_may_take_any_step(sheet, grade):
    source = """
        import numpy as np
        def step(x, memory):
            return memory * x + np.sqrt(1 - memory**2) * np.random.randn()
        def exact(n):
            return np.random.randn(n)
    """
    keys = "target = 'exact'\ncases = [{ x = 0, memory = 0.5 }]\neffect = 0.15"
    other = "def step(x, memory): return -0.6 * x + {} * np.random.randn()"
    results = grade(sheet("s.py", source, "step", keys), other.format(0.8), other.format(1.2))
    assert [result.outcome for result in results] == ["passed", "failed"]


@pytest.mark.slow
def test_a_mixture_that_is_simulated_within_c_is_data(sheet, r):
    data = "set.seed(1)\ny <- c(rnorm(4000), rnorm(6000, 3))\n"
    assignment = sheet("s.R", f"{data}# BEGIN SOLUTION\nf <- median(y)\n# END SOLUTION")
    assert assignment.tasks[0].exercise.brief.globals["y"][0] == pytest.approx(-0.6264538)
    with pytest.raises(InputError, match=r'line 2: `f` depends on `y`.*given = \["y"\]'):
        sheet("s.R", f"{data}f <- median(y)")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "call", "message"),
    [
        ("x + 1 if np.random.rand() < 0.5 else x", "f(0.5)", 'add kind = "kernel".*`target`'),
        ("x * np.random.rand(len(x))", "f(np.tile([-1, 1], 500))", "differs from row to row"),
    ],
)
def test_what_only_the_lecturer_can_know_is_asked(sheet, body, call, message):
    with pytest.raises(InputError, match=message):
        sheet("s.py", f"import numpy as np\ndef f(x): return {body}\n{call}")
