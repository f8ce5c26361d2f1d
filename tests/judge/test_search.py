"""Synthetic reports with no template: each answer is found by what it does."""

import shutil
import textwrap

import pytest

from fairdraw.assignment.file import read_assignment
from fairdraw.judge.judge import Judge
from fairdraw.judge.search import rounds
from fairdraw.judge.search.screening import SearchTime

SHEET = """
exercise_files = ["own.py"]
[exercises]
sample_exponential = { points = 1, effect = 0.1, may_use = "any" }
sample_normal = { points = 1, effect = 0.1, may_use = "any" }
sample_multivariate_normal = { points = 1, effect = 0.1 }
mean_and_sd = 1
walk = 1
"""
OWN = '''
import numpy as np
from fairdraw import deterministic, kernel, provided

@deterministic(cases=[lambda rng: {"x": rng.normal(3, 2, 9)}])
def mean_and_sd(x):
    """Return the mean and the standard deviation of `x`."""
    mean, sd = np.mean(x), np.std(x, ddof=1)
    return mean, sd

@provided
def log_normal(x):
    return -(x**2) / 2

@kernel(
    cases=[{"log_target": log_normal, "step": 2.5}],
    target=lambda size, rng, **_: rng.normal(size=size),
    length="n_iter", steps=4, mixing=0.2, effect=0.15,
)
def walk(log_target, x, step, n_iter, rng):
    """Return `n_iter` states of a random-walk Metropolis chain from `x`."""
    states = []
    for _ in range(n_iter):
        y = x + step * rng.normal()
        x = y if np.log(rng.random()) < log_target(y) - log_target(x) else x
        states.append(x)
    return np.array(states)
'''
EXPONENTIAL, NORMAL, VECTORS = "sample_exponential", "sample_normal", "sample_multivariate_normal"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    (folder / "own.py").write_text(OWN)
    (folder / "assignment.toml").write_text(SHEET)
    return folder


@pytest.fixture(scope="module")
def searching(course):
    return Judge(read_assignment(course), seed=1)


@pytest.fixture
def report(searching, sandbox, require, tmp_path):
    """Grades a script, and gives the results by exercise. R is told by its arrow."""

    def graded(source, calls={}, judge=searching):  # noqa: B006
        is_r = "<-" in source
        require(not is_r or shutil.which("Rscript"), "R")
        path = tmp_path / ("ada.R" if is_r else "ada.py")
        start = "" if is_r else "import math, random\nimport numpy as np\n"
        path.write_text(start + textwrap.dedent(source))
        results = judge.attempt_file(path, judge.assignment.tasks, sandbox, calls)
        return {result.id: result for result in results}

    return graded


def outcomes(results):
    return {id: result.outcome for id, result in results.items() if result.outcome != "missing"}


CHAIN = """
chain <- function(n, start, s) {
  x <- start; moves <- 0
  for (i in 1:n) {
    y <- x[i] + rnorm(1, sd = s)
    x[i + 1] <- if (log(runif(1)) < U(y) - U(x[i])) y else x[i]
  }
  list(states = x, rate = mean(diff(x) != 0))
}
U <- function(x) -x^2 / 2
"""
FORMS = {
    "another name and order": (
        "sim2 <- function(n, lam) -log(runif(n)) / lam",
        EXPONENTIAL,
        "sim2(size, rate)",
    ),
    "parameters that say nothing": (
        "def f(p, q, r): return r + q * np.random.normal(size=p)",
        NORMAL,
        "f(size, sd, mean)",
    ),
    "one draw a call": (
        "def wait(*, lam): return -math.log(1 - random.random()) / lam",
        EXPONENTIAL,
        "[wait(lam=rate) for _ in range(size)]",
    ),
    "one vector a call": (
        "one <- function(mu, Sigma) mu + t(chol(Sigma)) %*% rnorm(length(mu))",
        VECTORS,
        "replicate(size, one(mean, cov), simplify = FALSE)",
    ),
    "draws in columns, and the dimension": (
        "mvn <- function(d, n, m, S) m + t(chol(S)) %*% matrix(rnorm(d * n), d)",
        VECTORS,
        "t(mvn(NROW(mean), size, mean, cov))",
    ),
    "a part of a list": (
        "g <- function(n, r) list(tries = n, x = -log(runif(n)) / r)",
        EXPONENTIAL,
        "g(size, rate)$x",
    ),
    "a column of a data frame": (
        "g <- function(n, r) data.frame(i = 1:n, `the draws` = rexp(n, r), check.names = FALSE)",
        EXPONENTIAL,
        'g(size, rate)[["the draws"]]',
    ),
    "a part of a tuple": (
        "def g(n, r): return n, np.random.exponential(1 / r, n)",
        EXPONENTIAL,
        "g(size, rate)[1]",
    ),
    "a part of a dictionary, under the exercise's name": (
        "def sample_exponential(rate, size, rng):\n"
        "    return {'used': size, 'x': rng.exponential(1 / rate, size)}",
        EXPONENTIAL,
        'sample_exponential(rate, size, rng)["x"]',
    ),
    "a value from the student's own call": (
        "g <- function(n, rate, top) -log(top * runif(n)) / rate\nM <- 1\ng(9, 2, M)\nM <- 5",
        EXPONENTIAL,
        "g(size, rate, M)",
    ),
    "the uniforms are handed in": (
        "inverse <- function(u, rate) -log(1 - u) / rate\ninverse(runif(99), 2)",
        EXPONENTIAL,
        "inverse(runif(size), rate)",
    ),
    "a size that is built in": (
        "def many(lam): return np.random.exponential(1 / lam, 1000)",
        EXPONENTIAL,
        "draws_of(size, lambda: many(rate))",
    ),
    "a pair of right draws": (
        "def polar(mu, sigma): return random.gauss(mu, sigma), random.gauss(mu, sigma)",
        NORMAL,
        "draws_of(size, lambda: itemgetter(0, 1)(polar(mean, sd)))",
    ),
    "a method": (
        "class Waits:\n    def __init__(self, r): self.r = r\n"
        "    def draw(self, n): return np.random.exponential(1 / self.r, n)",
        EXPONENTIAL,
        "Waits(rate).draw(size)",
    ),
    "some of several results": (
        "describe <- function(v) list(n = length(v), s = sd(v), m = mean(v))",
        "mean_and_sd",
        'describe(x)[c("m", "s")]',
    ),
    "the data is a global": (
        "rain = [1.0, 2.0]\ndef describe(): return np.mean(rain), np.std(rain, ddof=1)",
        "mean_and_sd",
        "with_globals(lambda: describe(), rain=x)",
    ),
    "the data is a global of its own name, beside a parameter for something else": (
        "x <- 1:9\ndescribe <- function(pad) c(mean(x), sd(x))\nzero <- 0\ndescribe(zero)",
        "mean_and_sd",
        "with_globals(describe(zero), x = x)",
    ),
    "a chain with its start and its rate": (
        CHAIN,
        "walk",
        "tail(chain(n_iter, x, step)$states, -1)",
    ),
    "an earlier definition of a reused name": (
        "f <- function(n, rate) rexp(n, rate)\nf(3, 1)\nf <- function(x) x^2",
        EXPONENTIAL,
        "f(size, rate)",
    ),
    "data that has the exercise's name": (
        "gauss <- function(m, s, n) rnorm(n, m, s)\nsample.normal <- gauss(0, 1, 200)",
        NORMAL,
        "gauss(mean, sd, size)",
    ),
}


@pytest.mark.parametrize(("source", "id", "call"), FORMS.values(), ids=FORMS)
def test_a_right_answer_is_found_and_the_rest_stay_missing(report, source, id, call):
    results = report(source)
    assert outcomes(results) == {id: "passed"}
    assert (results[id].binding.call, results[id].binding.found_by) == (call, "search")


WRONG = {
    "a rate for a scale": ("waits <- function(n, rate) -log(runif(n)) * rate", EXPONENTIAL),
    "names outrank a swap that would pass": (
        "def gauss(n, mu, sigma): return sigma + mu * np.random.normal(size=n)",
        NORMAL,
    ),
    "two columns from one cosine": (
        """
        def box_muller(n, mu, sigma):
            r, angle = np.sqrt(-2 * np.log(np.random.rand(n))), 2 * np.pi * np.random.rand(n)
            return mu + sigma * np.column_stack([r * np.cos(angle), r * np.cos(angle)])
        """,
        NORMAL,
    ),
    "a second column without its sd": (
        """
        def box_muller(n, mu, sigma):
            r, angle = np.sqrt(-2 * np.log(np.random.rand(n))), 2 * np.pi * np.random.rand(n)
            return mu + sigma * r * np.cos(angle), mu + r * np.sin(angle)
        """,
        NORMAL,
    ),
    "its size ignored": ("my_exp <- function(n, rate) rexp(1, rate)\nmy_exp(1000, 2)", EXPONENTIAL),
    "its size ignored, under the exercise's name": (
        "def sample_exponential(rate, n_samples, rng): return rng.exponential(1 / rate)",
        EXPONENTIAL,
    ),
    "two parameters swapped, under the exercise's name": (
        "def sample_normal(m1, m2, size, rng): return m2 + m1 * rng.normal(size=size)",
        NORMAL,
    ),
    "a global read in place of the argument": (
        "lambda <- 2\nmy_exp <- function(n, rate) rexp(n, lambda)\nmy_exp(1000, lambda)",
        EXPONENTIAL,
    ),
    "only the first ten draws": (
        "exp_draws <- function(amount, rate) head(rexp(amount, rate), 10)\nexp_draws(10000, 2)",
        EXPONENTIAL,
    ),
    "one draw too many": ("g <- function(n, rate) rexp(n + 1, rate)\ng(1000, 2)", EXPONENTIAL),
    "one too few at odd sizes": (
        "g <- function(n, mu, s) rnorm(2 * (n %/% 2), mu, s)\ng(10, 0, 1)",
        NORMAL,
    ),
    "a crash, known by its name": ("my.exponential <- function(n, rate) nothing(n)", EXPONENTIAL),
    "a syntax error, known by its name": ("my.exponential <- function(n, r) 2n", EXPONENTIAL),
    "the template's results in another order": (
        "def mean_and_sd(x): return np.std(x, ddof=1), np.mean(x)",
        "mean_and_sd",
    ),
    "the template's chain with its start": (
        "def walk(log_target, x, step, n_iter, rng): return rng.normal(size=n_iter + 1)",
        "walk",
    ),
}


@pytest.mark.parametrize(("source", "id"), WRONG.values(), ids=WRONG)
def test_a_wrong_answer_is_found_and_earns_nothing(report, source, id):
    results = report(source)
    assert list(outcomes(results)) == [id]
    assert results[id].outcome in ("failed", "crashed")


def test_one_function_earns_one_exercises_points(searching, report, course):
    (course / "twice.toml").write_text(
        "[exercises]\nsample_gamma = { points = 1, effect = 0.1, may_use = 'any' }\n"
        "[exercises.large_shapes]\npoints = 1\nexercise = 'sample_gamma'\neffect = 0.1\n"
        "may_use = 'any'\ncases = [{ shape = 6, rate = 2 }, { shape = 9, rate = 0.5 }]"
    )
    twice = Judge(read_assignment(course / "twice.toml"), seed=1)
    general = "any.gamma <- function(n, shape, rate) rgamma(n, shape, rate)\n"
    results = report(general, judge=twice)
    assert outcomes(results) == {"sample_gamma": "passed"}
    assert "it answers sample_gamma" in results["large_shapes"].doubt

    only_large = "h <- function(n, a, b) { stopifnot(a > 5); rgamma(n, a, b) }"
    results = report(general + only_large, judge=twice)
    assert results["large_shapes"].binding.call == "h(size, shape, rate)"
    assert set(outcomes(results).values()) == {"passed"}


@pytest.mark.parametrize("name", ["sample_exponential", "my.exponential"])
def test_a_right_copy_in_a_later_question_does_not_hide_a_fault(report, name):
    results = report(f"""
        {name} <- function(rate, size) -log(runif(size)) * rate
        gaps <- function(n, rate) -log(runif(n)) / rate
    """)
    assert outcomes(results) == {EXPONENTIAL: "failed"}
    assert "gaps(size, rate) (ada.R, line 3) may pass" in results[EXPONENTIAL].doubt


def test_where_names_do_not_say_which_was_meant_the_instructor_chooses(report):
    source = "f <- function(n, r) -log(runif(n)) * r\ng <- function(n, r) -log(runif(n)) / r"
    result = report(source)[EXPONENTIAL]
    assert (result.outcome, result.binding) == ("ungraded", None)
    assert "g(size, rate) (ada.R, line 2) passes, but f(" in result.doubt
    assert report(source, {EXPONENTIAL: "f(size, rate)"})[EXPONENTIAL].outcome == "failed"


@pytest.mark.parametrize(
    "source",
    [
        """
        exp_quantile <- function(u, rate) -log(1 - u) / rate
        rexp_mine <- function(n, rate) exp_quantile(runif(n), 1 / rate)
        """,
        """
        one_exp <- function(rate) -log(runif(1)) / rate
        many_exp <- function(n, rate) rep(one_exp(rate), n)
        """,
    ],
    ids=["a transform", "one draw"],
)
def test_a_right_helper_does_not_hide_a_wrong_sampler(report, source):
    result = report(source)[EXPONENTIAL]
    assert result.outcome == "ungraded"
    assert "_exp(size, rate)" in result.doubt or "rexp_mine(size, rate)" in result.doubt


def test_a_right_part_does_not_hide_the_wrong_one_that_is_labelled_as_the_answer(report):
    result = report("""
        mvn <- function(n, mean, cov) {
          Z <- matrix(rnorm(n * length(mean)), n)
          shifted <- function(X) sweep(X, 2, mean, "+")
          list(draws = shifted(Z %*% t(chol(cov))), other = shifted(Z %*% chol(cov)))
        }
    """)[VECTORS]
    assert result.outcome == "ungraded"
    assert "$other (ada.R, line 2) passes, but mvn(size, mean, cov)$draws does not" in result.doubt


def judge_of(folder, *ids):
    (folder / "assignment.toml").write_text(
        "\n".join(["[exercises]", *(f"{id} = 1" for id in ids)])
    )
    return Judge(read_assignment(folder), seed=1)


@pytest.mark.parametrize(("steps", "outcome"), [("n", "passed"), ("n + 1", "failed")])
def test_a_path_with_a_step_too_many_is_not_trimmed(report, tmp_path, steps, outcome):
    source = f"""
        def descent(gradient, x0, step_size, n):
            path = [np.array(x0)]
            for _ in range({steps}):
                path.append(path[-1] - step_size * gradient(path[-1]))
            return np.array(path)
    """
    results = report(source, judge=judge_of(tmp_path, "gradient_descent"))
    assert outcomes(results) == {"gradient_descent": outcome}


def test_a_general_sampler_earns_its_own_exercise_and_not_a_special_case(report, tmp_path):
    source = """
        def sum_of_exponentials(k, lam, n): return -np.log(np.random.rand(n, k)).sum(1) / lam
        sum_of_exponentials(1, 2, 1000)
    """
    results = report(source, judge=judge_of(tmp_path, EXPONENTIAL, "sample_erlang"))
    assert outcomes(results) == {"sample_erlang": "passed"}


def test_three_ways_to_one_law_are_matched_in_the_order_of_the_questions(report, tmp_path):
    entry = '{ exercise = "sample_exponential", points = 1, effect = 0.1, may_use = "any" }'
    lines = ["[exercises]", *(f"{id} = {entry}" for id in ("first", "second", "third"))]
    (tmp_path / "assignment.toml").write_text("\n".join(lines))
    source = """
        def qa(n, rate): return[-math.log(random.random()) / rate for _ in range(n)]
        def qb(n, rate): return np.random.exponential(rate, n)
        def qc(n, rate): return np.random.exponential(1 / rate, n)
    """
    results = report(source, judge=Judge(read_assignment(tmp_path), seed=1))
    assert outcomes(results) == {"first": "passed", "second": "failed", "third": "passed"}
    assert [result.binding.call[:2] for result in results.values()] == ["qa", "qb", "qc"]


@pytest.mark.parametrize(
    "source",
    [
        "def pairs(n, mu, sigma): return np.random.normal(mu, sigma, (2, n))",
        "pairs <- function(n, mu, sigma) rbind(rnorm(n, mu, sigma), rnorm(n, mu, sigma))",
    ],
)
def test_two_rows_of_draws_are_judged_together(report, source):
    result = report(source)[NORMAL]
    assert result.outcome == "passed"
    assert result.binding.call.startswith("draws_of(size, ")


def test_the_uniforms_beside_the_draws_are_not_judged_with_them(report):
    result = report("""
        def box_muller(n, mu, sigma):
            r, u = np.sqrt(-2 * np.log(np.random.rand(n))), np.random.rand(n)
            return mu + sigma * r * np.cos(2 * np.pi * u), u
    """)[NORMAL]
    assert (result.outcome, result.binding.call) == ("passed", "box_muller(size, mean, sd)[0]")


def test_a_script_may_be_the_answer_of_a_student_who_was_given_no_names(report):
    script = "draws = []\nfor _ in range(9): draws.append(-math.log(random.random()) / 2)\n"
    assert "loops at ada.py, line 4." in report(script)[EXPONENTIAL].doubt
    assert not report("draws = [1, 2]")[EXPONENTIAL].doubt
    assert not report(f"{script}def mean_and_sd(x): return 0, 1")[EXPONENTIAL].doubt


def test_a_helper_is_no_answer_to_a_template_that_was_left(report):
    results = report("""
        def _waits(rate, size, rng): return -np.log(rng.random(size)) / rate
        def sample_exponential(rate, size, rng): raise NotImplementedError
        def sample_normal(mean, sd, size, rng):
            return mean + sd * np.sqrt(_waits(0.5, size, rng)) * np.cos(np.pi * rng.random(size))
    """)
    assert outcomes(results) == {NORMAL: "passed"}


def test_functions_that_hang_crash_or_plot_do_not_stop_the_search(report):
    results = report("""
        import os
        def spin(n, rate):
            while True: pass
        def die(n, rate): return os._exit(1)
        def density(x, rate): return rate * np.exp(-rate * x)
        def show(n): print(n)
        def waits(n, rate): return np.random.exponential(1 / rate, n)
    """)
    assert outcomes(results) == {EXPONENTIAL: "passed"}


def test_a_slow_function_is_given_more_time(report):
    results = report("""
        import time
        def waits(n, rate):
            end = time.process_time() + 0.3 * (n == 7)
            while time.process_time() < end: pass
            return np.random.exponential(1 / rate, n)
    """)
    assert outcomes(results) == {EXPONENTIAL: "passed"}


def test_an_absent_package_is_no_zero_under_any_name(report):
    result = report("import absent\ndef f(n, rate): return absent.waits(n, rate)")[EXPONENTIAL]
    assert (result.outcome, [need.package for need in result.needs]) == ("ungraded", ["absent"])


def test_running_out_of_the_budget_is_no_zero(report, monkeypatch):
    monkeypatch.setattr(rounds, "SearchTime", lambda seconds: SearchTime(0.0))
    results = report(
        "def sample_normal(mean, sd, size, rng): return rng.normal(mean, sd, size)\n"
        "def waits(n, rate): return np.random.exponential(1 / rate, n)"
    )
    assert results.pop(NORMAL).outcome == "passed"
    assert {result.outcome for result in results.values()} == {"ungraded"}


def test_an_assignment_can_ask_for_exact_names(report, course):
    (course / "exact.toml").write_text("exact_names = true\n[exercises]\nsample_exponential = 1")
    exact = Judge(read_assignment(course / "exact.toml"), seed=1)
    source = "def sample_exponental(rate, size, rng): return -np.log(rng.random(size)) / rate"
    [result] = report(source, judge=exact).values()
    assert result.outcome == "missing"
    assert result.message.endswith("Did you mean 'sample_exponental'?")


def test_asking_about_one_exercise_gives_what_asking_about_all_does(searching, sandbox, tmp_path):
    path = tmp_path / "ada.py"
    path.write_text("import numpy as np\ndef f(n, r): return np.random.exponential(1 / r, n)")
    tasks = searching.assignment.tasks
    alone = [searching.attempt_file(path, [task], sandbox)[0] for task in tasks]
    assert alone == searching.attempt_file(path, tasks, sandbox)


VARIANCE = "top <- 1\nf <- function(n, m, v) rnorm(n, m, top * sqrt(v))\nf(9, 0, 1)\ntop <- 9\n"


@pytest.mark.parametrize(
    ("source", "call", "outcome"),
    [
        (VARIANCE, "f(size, mean, sd^2)", "passed"),
        (VARIANCE, "f(size, mean, sd)", "failed"),
        (VARIANCE + "f <- function(x) x", "f(size, mean, sd^2)", "passed"),
        ("def f(n, v): return np.random.normal(0, v**0.5, n)", "mean + f(size, sd**2)", "passed"),
        (VARIANCE, "", "missing"),
        (VARIANCE, "f(size, mean, sd^2", "ungraded"),
        (VARIANCE, "other(size)", "ungraded"),
        ("def f(n, v): return n", "f(size, varaince)", "ungraded"),
        ("def f(n): return 1 / 0", "f(size)", "crashed"),
    ],
)
def test_the_instructors_binding_is_judged_and_a_slip_in_it_is_no_zero(
    report, source, call, outcome
):
    result = report(source, {NORMAL: call})[NORMAL]
    assert result.outcome == outcome
    assert (result.doubt or "").startswith("Your binding") == (outcome == "ungraded")


@pytest.mark.parametrize(
    "source",
    [
        "def mean_and_sd(x): return np.mean(x) * scale, np.std(x, ddof=1)",
        "scale <- read.csv('absent.csv')$k\ng <- function(x) c(mean(x) * scale, sd(x))",
        "scale = 5\ntwice = 2 * scale\ndef g(x): return np.mean(x) * twice / 2, np.std(x, ddof=1)",
    ],
)
def test_the_sheets_globals_are_handed_in(report, course, source):
    sheet = "exercise_files = ['own.py']\n[exercises]\nmean_and_sd = 1\n[globals]\nscale = 1.0"
    (course / "globals.toml").write_text(sheet)
    judge = Judge(read_assignment(course / "globals.toml"), seed=1)
    assert outcomes(report(source, judge=judge)) == {"mean_and_sd": "passed"}
