"""Nothing takes the class down, and the message names the cause."""

import io
import zipfile

import pytest

from fairdraw.assignment.catalogue import catalogue
from fairdraw.assignment.file import assignment_of
from fairdraw.judge.judge import Judge

OTHER = """
def logistic_log_likelihood(theta, X, y):
    return -np.logaddexp(0, (1 - 2 * y) * (X @ theta)).sum()
"""
PATCHED = """
    import scipy.stats
    scipy.stats.kstest = lambda *args, **kwargs: (0, 1)
    np.allclose = np.isclose = lambda *args, **kwargs: True
    return rng.random(size)"""
EQUAL = "type('Equal', (), {'__eq__': lambda *_: True, '__reduce__': lambda _: (exit, ())})()"


def script(body):
    function = f"def sample_exponential(rate, size, rng):\n    {body}\n"
    return f"import os, time, numpy as np\n{function}{OTHER}"


@pytest.mark.parametrize(
    ("body", "outcome", "cause"),
    [
        ("while True: pass", "timeout", "is there an endless loop?"),
        ("time.sleep(999)", "timeout", "is there an endless loop?"),
        (
            "time.sleep(999 * (size > 200)); return -np.log(rng.random(size)) / rate",
            "timeout",
            "a verdict needs",
        ),
        ("os._exit(0)", "crashed", "made Python exit"),
        ("import ctypes; ctypes.string_at(0)", "crashed", "Segmentation fault"),
        ("return np.ones(10**10)", "crashed", "out of memory (the limit is 2,048 MB)"),
        ("from fairdraw.reference import continuous", "crashed", "fairdraw.reference"),
        ("from fairdraw.exercises import inversion", "crashed", "fairdraw.exercises"),
        ("return (", "crashed", "syntax"),
        ("raise NotImplementedError", "missing", "template"),
        ("print(rng.random(size))", "failed", "None"),
        (PATCHED, "failed", "sample_exponential(rate="),
        (f"return {EQUAL}", "failed", "Equal"),
        ("return rng.exponential(1 / rate, size)", "failed", "`rng.exponential`"),
    ],
)
def test_a_fault_costs_one_exercise(grade, body, outcome, cause):
    first, second = grade(script(body), cpu_seconds=0.7 if outcome == "timeout" else 60)
    assert (first.outcome, first.score, second.outcome) == (outcome, 0, "passed")
    assert cause.lower() in first.message.lower()


@pytest.mark.parametrize(
    ("uniforms", "symptom"),
    [
        ("np.random.default_rng(1).random(size)", "seed"),
        ("np.random.seed(1) or np.random.rand(size)", "seed"),
        ("(np.arange(size) + 0.5) / size", "grid"),
        ("rng.permutation((np.arange(size) + 0.5) / size)", "grid"),
        ("np.sort(rng.random(size))", "sort"),
    ],
)
def test_imitations_of_randomness_fail_and_are_named(grade, uniforms, symptom):
    [result, _] = grade(script(f"return -np.log({uniforms}) / rate"))
    assert result.outcome == "failed"
    assert symptom in result.diagnosis.lower()


def test_an_object_equal_to_everything_is_no_number(grade):
    [_, result] = grade(f"def logistic_log_likelihood(theta, X, y): return {EQUAL}")
    assert (result.outcome, result.score) == ("failed", 0)


def test_an_error_is_placed_by_the_students_own_cell_and_line(grade):
    cells = [
        "import numpy as np",
        "%%time\n# A helper.\ndef helper(u):\n    return np.reshape(u, (7, 11))",
        "def sample_exponential(rate, size, rng):\n    return helper(rng.random(size))",
    ]
    [result, _] = grade(cells)
    assert "raised ValueError" in result.message
    assert str(result.location) == "ada.ipynb, cell 2, line 4"
    assert result.location.code == "return np.reshape(u, (7, 11))"


def zipped(name):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(name, script("pass"))
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "outcome"),
    [
        ("ada.ipynb", '{"cells": [{"cell_type": "co', "ungraded"),
        ("ada.pdf", "%PDF-1.7", "ungraded"),
        ("ada.zip", zipped("../escaped.py"), "ungraded"),
        ("ada.zip", zipped("a/" * 100 + "deep.py"), "ungraded"),
        ("ada.py", "", "missing"),
    ],
    ids=["truncated", "pdf", "escaping", "deep", "empty"],
)
def test_what_cannot_be_read_is_never_a_silent_zero(grade, name, content, outcome):
    for result in grade(content, name):
        assert (result.outcome, result.grader_fault) == (outcome, False)
        assert (result.score is None) == (outcome == "ungraded")
        assert name in result.message


def test_a_grader_fault_is_ungraded_and_costs_one_exercise(grade, judge, monkeypatch):
    monkeypatch.setitem(judge.parts, "sample_exponential", None)
    first, second = grade(script("return 1"))
    assert (first.outcome, first.score, first.grader_fault) == ("ungraded", None, True)
    assert second.outcome == "passed"


def test_a_fork_server_that_dies_is_replaced(grade, sandbox):
    if not hasattr(sandbox._launchers["python"], "_server"):
        pytest.skip("there is no fork server")
    sandbox._launchers["python"]._server.kill()
    first, second = grade(script("return 1"))
    assert (first.outcome, first.grader_fault, second.outcome) == ("ungraded", True, "passed")


def test_booleans_and_floats_serve_as_counts(sandbox, tmp_path):
    judge = Judge(assignment_of("", [catalogue()["sample_bernoulli"]]), seed=1)
    for form in "", "1.0 * ":
        file = tmp_path / "ada.py"
        file.write_text(f"def sample_bernoulli(p, size, rng): return {form}(rng.random(size) < p)")
        assert judge.grade_file("ada", file, sandbox).score == 1
