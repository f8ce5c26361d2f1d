"""How one function is called and loaded: the instructor's bindings, methods, and whole runs."""

import shutil
import textwrap

import pytest

from fairdraw.assignment.file import read_assignment
from fairdraw.judge.judge import Judge
from fairdraw.sandbox.remote import RemoteRunner
from fairdraw.submissions.code import Code

SHEET = """
[exercises]
sample_exponential = { points = 1, effect = 0.1, hidden = [{ rate = 271.83 }] }
"""
ID = "sample_exponential"


@pytest.fixture(scope="module")
def one_task(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    (folder / "assignment.toml").write_text(SHEET)
    return Judge(read_assignment(folder), seed=1)


@pytest.fixture
def graded(one_task, sandbox, require, tmp_path):
    """Grades a script, by the instructor's `call` if there is one. R is told by its arrow."""

    def graded(source, call=None):
        is_r = "<-" in source
        require(not is_r or shutil.which("Rscript"), "R")
        path = tmp_path / ("ada.R" if is_r else "ada.py")
        path.write_text(("" if is_r else "import numpy as np\n") + textwrap.dedent(source))
        calls = {ID: call} if call else {}
        [result] = one_task.attempt_file(path, one_task.assignment.tasks, sandbox, calls)
        return result

    return graded


IN_R = """
draws <- function(n, l, unused) -log(runif(n)) / l
both <- function(n, l) list(values = draws(n, l), k = 1)
"""


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("draws(n, rate)", "object 'n' not found"),
        ("draws(size, inverse(rate))", 'could not find function "inverse"'),
        ("draws(size, rate[[2]])", "subscript out of bounds"),
        ("sapply(rep(1, size), draws, lambda)", "object 'lambda' not found"),
        ("draws(size)", 'argument "l" is missing'),
        ("both(l = rate)$values", 'argument "n" is missing'),
        ("both(size, rate)$x", "no part named x, only values, k"),
        ('both(size, rate)[["x"]]', "no part named x, only values, k"),
        ('draws(size, rate)["x"]', "no part named x"),
    ],
)
def test_a_slip_in_an_r_binding_is_no_zero(graded, call, cause):
    result = graded(IN_R, call)
    assert (result.outcome, result.score) == ("ungraded", None)
    assert cause in result.doubt


@pytest.mark.parametrize(
    "call",
    [
        "draws(size, rate, never_used)",
        "both(size, rate)$val",
        'both(size, rate)[["values"]][]',
        "cbind(draws(size, rate), 0)[, 1]",
        "cbind(0, draws(size, rate))[, 2, drop = TRUE]",
        "replicate(size, draws(1, rate), simplify = FALSE)",
        "draws_of(size, with_globals(draws(500, r), r = rate))",
        "{ x <- both(size, rate); names(x)[1] <- 'y'; (function(...) c(...))(x$y) }",
    ],
)
def test_a_right_r_binding_passes(graded, call):
    assert graded(IN_R, call).outcome == "passed"


@pytest.mark.parametrize(
    ("body", "call"),
    [
        ("runif(m)", "f(size, rate)"),
        ("runif(m)", "rev(f(size, rate))"),
        ("g(n)", "f(size, rate)"),
        ("stop('no')", "g(size, f(size, rate))$x"),
    ],
)
def test_a_crash_under_a_right_r_binding_is_the_students(graded, body, call):
    result = graded(f"g <- function(n, l) n / l\nf <- function(n, l) {{\n  {body}\n}}", call)
    assert (result.outcome, result.score) == ("crashed", 0)


def test_a_crash_on_a_hidden_check_is_the_students(graded):
    source = """
    def f(n, rate):
        assert rate < 200
        return -np.log(np.random.rand(n)) / rate
    """
    result = graded(source, "f(size, rate)")
    assert (result.outcome, result.message) == ("crashed", "It crashed on a hidden check.")


FILLED = """
import time
import numpy as np
def fill(settings): settings["k"] = 1
settings = {}
def sample_exponential(rate, size, rng):
    return -np.log(rng.random(size)) / rate * settings["k"]
"""


def test_a_whole_run_does_not_wait_for_code_that_has_no_bearing(graded):
    result = graded(FILLED + "fill(settings)\nwhile True: pass")
    assert result.outcome == "passed"
    assert "Skipped ada.py, line 10, which was still running after 1 s." in result.notes


def test_a_whole_run_waits_for_slow_code_that_the_answer_needs(grade):
    result, _ = grade(FILLED + "time.sleep(1.5) or fill(settings)")
    assert result.outcome == "passed"
    assert not any("Skipped" in note for note in result.notes)


def test_a_submission_waits_for_an_endless_statement_once(grade, monkeypatch):
    runners, close = {}, RemoteRunner.close

    def closing(runner):
        runners[runner] = runner.too_slow
        return close(runner)

    monkeypatch.setattr(RemoteRunner, "close", closing)
    other = "def logistic_log_likelihood(beta, X, y): return settings['k']\n"
    results = grade(FILLED + other + "while True: pass", cpu_seconds=1.5)
    assert [result.outcome for result in results] == ["crashed", "crashed"]
    waits = [note for too_slow in runners.values() for note in too_slow.values()]
    assert [note.partition("after ")[2] for note in waits] == ["1 s.", "1.5 s."]


@pytest.mark.parametrize(
    ("body", "returns"),
    [
        ("colSums(matrix(f(n), 2))", True),
        ("{ x <- f(n); hist(x); x }", True),
        ("{ x <- f(n); print(x) }", True),
        ("if (n > 1) f(n) + 1 else plot(1)", True),
        ("repeat if (f(1) > 0.5) return(1)", True),
        ("{ lambda <- f(n); hist(lambda) }", False),
        ("for (i in 1:n) print(f(i))", False),
        ("print(paste('mean', mean(f(n))))", False),
        ("{ p <- ggplot(f(n)) + geom_bar() + theme_bw() }", False),
    ],
)
def test_an_r_function_that_gives_a_result_makes_helpers(
    one_task, sandbox, require, tmp_path, body, returns
):
    require(shutil.which("Rscript"), "R")
    path = tmp_path / "ada.R"
    path.write_text(f"f <- function(n) runif(n)\ng <- function(n) {body}\nx <- replicate(3, g(2))")
    f, g = Code(one_task.assignment.read(path), sandbox.outline_r).functions
    assert (f.is_helper, g.returns_something, g.is_helper) == (returns, returns, False)


@pytest.mark.parametrize(
    ("decorator", "method", "call"),
    [
        ("", "__call__(self, n)", "Waits(rate)(size)"),
        ("", "draw(self, n)", "Waits(rate).draw(size)"),
        ("@staticmethod", "draw(n, lam)", "Waits.draw(size, rate)"),
        ("@classmethod", "draw(cls, n, lam)", "Waits.draw(size, rate)"),
    ],
)
def test_every_kind_of_method_is_found(graded, decorator, method, call):
    rate = "lam" if decorator else "self.lam"
    result = graded(f"""
    class Waits:
        def __init__(self, lam): self.lam = lam
        {decorator}
        def {method}: return -np.log(np.random.rand(n)) / {rate}
    """)
    assert (result.outcome, result.binding.call) == ("passed", call)
