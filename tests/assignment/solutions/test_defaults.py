"""What is added to the lecturer's own calls and data, so that idle answers do not pass."""

import numpy as np
import pytest

from fairdraw.assignment.solutions.nearby_values import nearby
from fairdraw.assignment.solutions.survey import survey
from fairdraw.errors import InputError
from fairdraw.judge.confining import confined_plan
from fairdraw.judge.judge import Judge
from fairdraw.sandbox.sandbox import Sandbox


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (2, [4]),
        (100, [120, 80]),
        (0.9, [0.72]),
        (-0.5, [-0.4, -0.6]),
        (1.1, [1.32]),
        (True, []),
        ("euler", []),
        ([0.2, 0.8], [[0.8, 0.2]]),
        ([0, 0, 0, 0, 1], [[0, 0, 1, 1, 1]]),
        ([[1, 0.5], [0.5, 1]], []),
        ([[0.9, 0.1], [0.1, 0.9]], []),
        ([[2, 1], [1, 3]], [[[4, 2], [2, 6]]]),
    ],
)
def test_a_nearby_value_is_of_the_same_sort(value, expected):
    assert nearby(value) == expected


def test_a_function_must_use_each_of_its_arguments(sheet, grade):
    source = """
        import numpy as np
        y = np.array([0.5, 2.5, 1.5])
        def f(y, mu, sigma, tol): return np.sum((y - mu) ** 2) / sigma**2 + tol
        f(y, 0, 1, 1e-8)
    """
    assignment = sheet("s.py", source)
    assert assignment.tasks[0].declared.cases[1]["tol"] == 1e-8
    bodies = "((y-mu)**2).sum() / sigma**2", "(y**2).sum() / sigma**2", "((y-mu)**2).sum()"
    bodies += ("((0.5-mu)**2 + (2.5-mu)**2 + (1.5-mu)**2) / sigma**2",)
    results = grade(assignment, *(f"def f(y, mu, sigma, tol): return {body}" for body in bodies))
    assert [result.outcome for result in results] == ["passed", "failed", "failed", "failed"]


@pytest.mark.slow
def test_a_function_for_the_sheets_one_value_passes_with_a_doubt(sheet, grade):
    source = "import numpy as np\ndef f(n, scale): return scale * np.random.rand(n)\nf(9, 2)"
    answers = {
        "def f(n, scale): return 2 * np.random.rand(n)": ("failed", False),
        "def f(m, width): return width * np.random.rand(m)": ("passed", False),
        "def mine(n): return 2 * np.random.rand(n)": ("passed", True),
        "def f(n): return 2 * np.random.rand(n)": ("passed", True),
    }
    assignment = sheet("s.py", source, keys="effect = 0.1")
    results = grade(assignment, *(f"import numpy as np\n{answer}" for answer in answers))
    assert verdicts(results) == list(answers.values())


def test_an_answer_that_may_be_right_within_the_sheets_range_waits(sheet, grade):
    source = "import math\ndef f(k): return math.log(math.factorial(k))\nf(10)"
    answers = {
        "assert k <= 10; return np.log(np.arange(1, k + 1)).sum()": "ungraded",
        "return np.log(np.arange(1, 11)).cumsum()[:k][-1] * (k <= 10)": "ungraded",
        "return 15.104412573": "failed",
        "assert k <= 10; return np.log(k)": "failed",
        "raise ValueError": "crashed",
    }
    results = grade(sheet("s.py", source), *(f"def f(k): {body}" for body in answers))
    assert [result.outcome for result in results] == list(answers.values())
    assert "f(k=12)" in results[0].doubt


def test_stated_cases_stay_as_stated(sheet):
    assignment = sheet("s.py", "def f(x): return x * x\nf(3)", keys="cases = [{ x = 5 }]")
    assert assignment.tasks[0].declared.cases == [{"x": 5}]


SAMPLERS = """\
uniform <- function(n, a, b) a + (b - a) * runif(n)
uniform(10, 0.9, 1.05)
coin <- function(n, p) as.numeric(runif(n) < p)
coin(10, 0.5)
bounded <- function(n, a) {
  x <- runif(9 * n + 99)
  x[runif(length(x)) < dbeta(x, a, 2) / 1.5][1:n]
}
bounded(10, 2)
small_gamma <- function(n, shape) replicate(n, {
  repeat {
    x <- runif(1)^(1 / shape)
    y <- runif(1)^(1 / (1 - shape))
    if (x + y <= 1) break
  }
  rexp(1) * x / (x + y)
})
small_gamma(10, 0.9)
by_code <- function(n, method) if (method == 1) runif(n) else rexp(n)
by_code(10, 1)
bernoulli <- function(y, p) p^y * (1 - p)^(1 - y)
bernoulli(1, 0.3)
laplace <- function(x, b) exp(-abs(x) / b) / (2 * b)
laplace(0.5, 1)
"""


@pytest.mark.slow
def test_no_case_is_added_where_the_solution_may_be_wrong(tmp_path, r):
    (path := tmp_path / "s.R").write_text(SAMPLERS, "utf-8")
    found = {each.name: each for each in survey(path)}
    assert {name: each.calls[1:] for name, each in found.items()} == {
        "uniform": ["uniform(a=0.72, b=1.26)"],
        "coin": ["coin(p=0.4)"],
        "bounded": [],
        "small_gamma": ["small_gamma(shape=0.72)"],
        "by_code": [],
        "bernoulli": ["bernoulli(y=1, p=0.24)"],
        "laplace": ["laplace(x=0.4, b=3)"],
    }
    assert "p = 0.4" in found["coin"].assumptions[0]
    assert "One value of `a`" in found["bounded"].assumptions[0]


DATA = "y = [-1.2, 0.4, 2.9, -0.3, 0.8, -2.2, 0.1]\n"
MEAN = "sum(map(abs, y)) / len(y)"


def verdicts(results):
    return [(result.outcome, bool(result.doubt)) for result in results]


@pytest.mark.slow
def test_a_value_that_is_typed_in_fails_and_one_that_may_be_is_a_doubt(sheet, grade):
    assignment = sheet("s.py", f"{DATA}f = {MEAN}  # SOLUTION")
    answers = {
        f"{DATA}f = {MEAN}  # 1.128571": ("passed", False),
        f"{DATA}f = 1.128571": ("failed", False),
        f"{DATA}b = 1.128571\nf = round(b, 4) + 0 * max(y)": ("failed", False),
        f"{DATA}f = {MEAN}".replace("y", "mine"): ("passed", True),
        f"{DATA}f = 7.9 / 7": ("passed", True),
    }
    assert verdicts(grade(assignment, *answers)) == list(answers.values())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "keys", "typed"),
    [
        (f"{DATA}f = {MEAN}  # SOLUTION", "by_hand = true", 1.128571),
        (f"# Work it out by hand.\n{DATA}f = {MEAN}  # SOLUTION", "", 1.128571),
        (f"{DATA}f = max(y) - min(y)  # SOLUTION", "", 5.1),
        ("k = 3\nn = 7\nf = k / n  # SOLUTION", "", 0.428571),
    ],
)
def test_a_value_that_may_be_worked_out_by_hand_passes(sheet, grade, source, keys, typed):
    assert verdicts(grade(sheet("s.py", source, keys=keys), f"f = {typed}")) == [("passed", True)]


@pytest.mark.slow
def test_data_from_a_file_may_be_read_again_under_another_name(sheet, tmp_path, r):
    (tmp_path / "d.csv").write_text("x,y,g\n1.5,2,a\n2.5,1,b\n4.1,7,a\n0.3,3,b\n5.5,4,a\n")
    given = 'my.data <- read.csv("d.csv")\n'
    source = f"{given}f <- cor(my.data$x, my.data$y) # SOLUTION"
    assignment = sheet("s.R", source, settings='data_files = ["d.csv"]')
    right = np.corrcoef([1.5, 2.5, 4.1, 0.3, 5.5], [2, 1, 7, 3, 4])[0, 1]
    judge, results = Judge(assignment, 1), []
    with confined_plan(assignment, [], trust_submissions=True) as (plan, _), Sandbox(plan) as box:
        for answer in "cor(my.data[1:2])[2]", 'with(read.csv("d.csv"), cor(x, y))', f"{right:.6f}":
            (path := tmp_path / "work.R").write_text(f"{given}f <- {answer}")
            results += judge.grade_file("work", path, box).exercises
    assert verdicts(results) == [("passed", False), ("passed", True), ("failed", False)]


LABELLED = {
    "a table, names and text": (
        'd <- data.frame(y = c(1.5, 2.5, 4.1), g = factor(c("b", "a", "b"), c("b", "a")))\n'
        'f <- function(d, p, tags) p[[2]] * sum(d$y[d$g == "b"]) + sum(tags == "u")\n'
        'f(d, c(mu = 1.5, sigma = 2.5), c("u", "v", "u"))',
        'function(d, p, tags) p["sigma"] * tapply(d$y, d$g, sum)[1] + table(tags)[["u"]]',
        'function(d, p, tags) p["sigma"] * tapply(d$y, d$g, sum)[2] + table(tags)[["u"]]',
    ),
    "each call's own levels": (
        'f <- function(g) nlevels(g)\nf(factor(c("a", "b", "c")))\nf(factor(c("a", "b", "b")))',
        "function(g) length(unique(g))",
        "function(g) 3",
    ),
    "each call's own names": (
        'f <- function(p) p[["a"]] / sum(p)\nf(c(a = 1, b = 3))\nf(c(b = 1, a = 3))',
        'function(p) p["a"] / sum(p)',
        "function(p) p[1] / sum(p)",
    ),
    "missing text": (
        'f <- function(g) mean(g == "a", na.rm = TRUE)\nf(c("a", NA, "b", "NA"))',
        'function(g) sum(g %in% "a") / sum(!is.na(g))',
        'function(g) mean(g %in% "a")',
    ),
    "a table with missing text": (
        "f <- function(d) mean(na.omit(d)$y)\n"
        'f(data.frame(y = c(1.5, 2.5, 4.1, 9.3), g = c("u", "v", NA, "u")))',
        "function(d) mean(d$y[!is.na(d$g)])",
        "function(d) mean(d$y)",
    ),
    "one missing text": (
        "f <- function(x, tag) x + is.na(tag) + is.character(tag)\nf(1.5, NA_character_)",
        "function(x, tag) x + 2 * identical(tag, NA_character_)",
        "function(x, tag) x + 1",
    ),
    "one entry of a factor": (
        'f <- function(k, x) as.integer(k) * x\nf(factor("b", c("a", "b")), 1.5)',
        "function(k, x) match(k, levels(k)) * x",
        "function(k, x) x",
    ),
    "a matrix that is moved": (
        "f <- function(m) sum(m[, 1])\nf(cbind(u = c(1.5, 2.5, 4), v = c(2.5, 1.5, 3)))",
        'function(m) sum(m[, "u"])',
        "function(m) 8",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize(("source", "right", "wrong"), LABELLED.values(), ids=LABELLED)
def test_arguments_in_r_keep_their_names_and_levels(sheet, tmp_path, r, source, right, wrong):
    assignment = sheet("s.R", source)
    judge, results = Judge(assignment, 1), []
    with confined_plan(assignment, [], trust_submissions=True) as (plan, _), Sandbox(plan) as box:
        for answer in right, wrong:
            (path := tmp_path / "work.R").write_text(f"f <- {answer}")
            results += judge.grade_file("work", path, box).exercises
    assert [result.outcome for result in results] == ["passed", "failed"]


@pytest.mark.parametrize(("marker", "is_secret"), [("", False), ("  # SOLUTION", True)])
def test_a_passed_function_that_is_marked_as_a_solution_stays_secret(sheet, marker, is_secret):
    source = f"def g(x):\n    return x * x{marker}\ndef f(h):\n    return h(3)  # SOLUTION\nf(g)"
    [case] = sheet("s.py", source).tasks[0].declared.cases
    assert case["h"].is_secret == is_secret


@pytest.mark.parametrize(
    ("task", "is_in_doubt"),
    [("Sum them.", True), ("<!-- f is old -->\nSum them.", True), ("Write `f`.", False)],
)
def test_a_script_is_in_doubt_unless_the_sheet_asks_for_a_function(sheet, grade, task, is_in_doubt):
    given = "for n in 1, 2: print(n)"
    source = f"{task}\n```{{python}}\n{given}\ndef f(x): return sum(x)  # SOLUTION\nf([1, 2])\n```"
    assignment = sheet("s.qmd", source, settings='document = "s.qmd"')
    results = grade(assignment, "total = 0\nfor x in 1, 2: total += x", given)
    assert verdicts(results) == [("missing", is_in_doubt), ("missing", False)]


@pytest.mark.slow
def test_a_rough_estimate_is_told_from_another_quantity(sheet, grade):
    """With 100 resamples, seven sds of the solution reach down to zero."""
    draw = "np.random.choice(x, (r, len(x))).mean(axis=1)"
    source = f"""
        import numpy as np
        def f(x, r): return {draw}.var()
        f(np.arange(200.0), 100)
    """
    answers = {
        f"def f(x, r): return {draw}.var(ddof=1)": "passed",
        f"def mine(x, r): return {draw}.std(), {draw}.var()": "passed",
        f"def f(x, r): return {draw}.std()": "ungraded",
        f"def f(x, r): return {draw}.var() / 3": "ungraded",
        f"def f(x, r): return {draw}.var() * 3": "failed",
    }
    results = grade(sheet("s.py", source), *answers)
    assert [result.outcome for result in results] == list(answers.values())
    assert results[1].binding.call == "mine(x, r)[1]"


@pytest.mark.slow
def test_a_noisier_estimate_waits_however_many_entries_it_has(sheet, grade):
    curve = "np.exp(np.outer(np.linspace(0.5, 1, 150), rng.random({}))).mean(axis=1)"
    source = f"""
        import numpy as np
        def f(n, rng): return {curve.format("n")}
        f(1000, np.random.default_rng(1))
    """
    [result] = grade(sheet("s.py", source), f"def f(n, rng): return {curve.format('1')}")
    assert result.outcome == "ungraded"


@pytest.mark.slow
def test_one_entry_of_a_factor_is_text_in_python_and_names_are_shown(sheet, grade, r):
    source = """
        f <- function(k, p) if (k == "b") p[["u"]] else 0
        f(factor("b", c("a", "b")), c(u = 1.5, v = 2.5))
    """
    answers = "def f(k, p): return p[0] * (k == 'b')", "def f(k, p): return p[1]"
    right, wrong = grade(sheet("s.R", source), *answers)
    assert (right.outcome, wrong.outcome) == ("passed", "failed")
    assert "f(k='b', p={'u': 1.5, 'v': 2.5})" in wrong.message


@pytest.mark.slow
def test_missing_text_is_none_in_python(sheet, grade, r):
    source = 'f <- function(tag, more) is.na(tag) + sum(is.na(more))\nf(NA_character_, c("a", NA))'
    [result] = grade(sheet("s.R", source), "def f(tag, more): return [tag, *more].count(None)")
    assert result.outcome == "passed"


@pytest.mark.slow
def test_a_state_with_names_is_refused_for_a_target(sheet, r):
    source = """
        draws <- function(n) cbind(rnorm(n), rnorm(n))
        f <- function(x) 0.6 * x + rnorm(2, 0, 0.8)
        f(c(mu = 0.5, tau = 1.5))
    """
    with pytest.raises(InputError, match="`x` has names, which the states that `target` draws"):
        sheet("s.R", source, keys='kind = "kernel"\ntarget = "draws"').tasks[0].declared.compile(1)
