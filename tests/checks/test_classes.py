"""Exercises whose answer is a class, and functions that an assignment asks for as methods."""

import shutil
import subprocess

import pytest

from fairdraw.assignment.file import read_assignment
from fairdraw.errors import InputError
from fairdraw.judge.audit.audit import audit
from fairdraw.judge.judge import Judge
from fairdraw.publish.release import release

SMOOTHER = '''
def _smoothing(rate, xs):
    smoother = Smoother(rate)
    for x in xs:
        smoother.update(x)
    return smoother.value()

@deterministic(cases=[{"rate": 0.25, "xs": np.array([[1.0, 2], [4, 8], [0, 3]])}])
@used_by(_smoothing)
class Smoother:
    """An exponential moving average, which starts at 0."""

    def __init__(self, rate):
        self.rate, self.level = rate, 0

    def update(self, x):
        """Move the share `rate` of the way to `x`."""
        self.level = self.level + self.rate * (x - self.level)

    def value(self):
        return self.level

@Smoother.mistake
class Reversed(Smoother):
    """`rate` is the weight of the new value."""

    def __init__(self, rate):
        super().__init__(1 - rate)
'''

WALK = '''
def _walking(step, n, rng):
    walk = Walk(step)
    return [walk.move(rng) for _ in range(n)]

@sampler(cases=[{"step": 2.0, "n": 3}], effect=0.2)
@used_by(_walking)
class Walk:
    """A normal random walk in the plane, from the origin."""

    def __init__(self, step):
        self.step, self.x = step, np.zeros(2)

    def move(self, rng):
        self.x = self.x + self.step * rng.normal(size=2)
        return self.x[0]
'''

ANSWER = """
class %s:
    def __init__(self, a): self.a, self.s = %s, np.zeros(2)
    def update(self, y): self.s = (1 - self.a) * self.s + self.a * y
    def value(self): return self.s
"""

IN_R = {
    "closures": """Smoother <- function(a) {
          s <- 0
          list(update = function(y) s <<- s + a * (y - s), value = function() s)
        }""",
    "environment": """Smoother <- function(a) {
          s <- 0
          update <- function(y) s <<- s + a * (y - s)
          value <- function() s
          environment()
        }""",
    "S3": """Smoother <- function(a) structure(list(a = a, s = 0), class = "ema")
        value <- function(o) UseMethod("value")
        update.ema <- function(o, y) { o$s <- o$s + o$a * (y - o$s); o }
        value.ema <- function(o) o$s""",
    "reference class": """Smoother <- setRefClass("Smoother", c("a", "s"), methods = list(
          initialize = function(a) { a <<- a; s <<- 0 },
          update = function(y) s <<- s + a * (y - s),
          value = function() s
        ))""",
    "added later": """Smoother <- setRefClass("Smoother", list(rate = "numeric", s = "numeric"))
        Smoother$methods(update = function(y) s <<- if (length(s)) s + rate * (y - s) else rate * y)
        Smoother$methods(value = function() s)""",
}


@pytest.fixture
def smoother(course):
    return course("Smoother = 1", SMOOTHER)


@pytest.fixture
def grade_r(sandbox, tmp_path, require):
    require(shutil.which("Rscript"), "R")

    def grade(assignment, answer):
        (path := tmp_path / "work.R").write_text(answer)
        return Judge(assignment, seed=1).grade_file("work", path, sandbox).exercises[0]

    return grade


def test_a_class_is_built_and_called_and_its_mistake_named(smoother, grade, capsys):
    brief = smoother.tasks[0].exercise.brief
    trials = "smoother = Smoother(1)\nsmoother.update(print(7))\nSmoother(1).update(print(7))"
    answers = ANSWER % ("Smoother", "a") + trials, ANSWER % ("Smoother", "1 - a"), brief.template
    right, wrong, untouched = grade(smoother, *answers)
    assert (right.outcome, wrong.outcome, untouched.outcome) == ("passed", "failed", "missing")
    assert "does not need it: the top-level code in work.py, lines 7–9" in right.notes[0]
    assert wrong.diagnosis == "`rate` is the weight of the new value."
    assert "still the template" in untouched.message
    exec(f"import numpy as np{answers[1]}{wrong.call}", {})
    assert "0.796875" in capsys.readouterr().out


def test_the_statement_shows_the_methods_and_their_use(smoother):
    brief = smoother.tasks[0].exercise.brief
    assert "- `update(x)`: Move the share" in brief.statement
    assert "    for x in xs:\n        smoother.update(x)" in brief.statement
    assert "    def value(self):\n" in brief.template
    assert "    for (x in xs) { smoother$update(x) }" in brief.statement_in("r")


def test_a_near_name_will_do_but_a_function_is_no_class(smoother, grade):
    function = "def smooth(rate, xs): return rate * (0.5625 * xs[0] + 0.75 * xs[1] + xs[2])"
    lacking = (ANSWER % ("Smoother", "a")).replace("value", "get")
    near, other, short = grade(smoother, ANSWER % ("MySmoother", "a"), function, lacking)
    assert (near.outcome, other.outcome, short.outcome) == ("passed", "missing", "crashed")
    assert "has no class Smoother" in other.message
    assert "no attribute 'value'" in short.message


def test_a_method_may_draw_and_reuse_its_array(course, grade):
    answer = """class Walk:
    def __init__(self, step): self.step, self.x = step, np.zeros(1)
    def move(self, rng):
        self.x += self.step * rng.normal()
        return self.x"""
    assert grade(course("Walk = 1", WALK), answer)[0].outcome == "passed"


@pytest.mark.slow
@pytest.mark.parametrize("kind", IN_R)
def test_each_kind_of_r_object_passes(smoother, grade_r, kind):
    result = grade_r(smoother, IN_R[kind])
    assert result.outcome == "passed", result.message


@pytest.mark.slow
def test_in_r_a_mistake_is_named_and_a_template_is_missing(smoother, grade_r):
    answer = IN_R["closures"].replace("a * (", "(1 - a) * (")
    wrong = grade_r(smoother, answer)
    assert wrong.diagnosis == "`rate` is the weight of the new value."
    shown = subprocess.check_output(["Rscript", "-"], input=f"{answer}\n{wrong.call}", text=True)
    assert "0.796875" in shown
    template = smoother.tasks[0].exercise.brief.template_in("r")
    assert "still the template" in grade_r(smoother, template).message


@pytest.mark.slow
def test_an_audit_mutates_the_methods(smoother):
    [found] = audit(smoother, seed=1, jobs=1)
    assert found.sound
    caught = {row.variant.mutant.function for row in found.mutants if row.as_it_should}
    assert caught == {"Smoother.__init__", "Smoother.update"}


@pytest.mark.slow
def test_a_release_checks_the_class_and_holds_none_of_its_code(smoother, grade, tmp_path):
    release(smoother, tmp_path / "starter", "python", jobs=1)
    assert "self.level" not in (tmp_path / "starter" / "answers.py").read_text()
    starter = read_assignment(tmp_path / "starter")
    right, wrong = grade(starter, ANSWER % ("Smoother", "a"), ANSWER % ("Smoother", "1 - a"))
    assert (right.outcome, wrong.diagnosis) == ("passed", "`rate` is the weight of the new value.")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("update(x)\n", "update(np.exp(x))\n", "calls `exp`, which is no method"),
        ("update(x)\n", "update(x + 1)\n", r"cannot hold `x \+ 1`"),
        ("@used_by(_smoothing)\n", "", "needs @used_by"),
        ("class Reversed(Smoother):", "def reversed(rate):", "must be a class"),
    ],
)
def test_a_faulty_declaration_is_refused(course, old, new, message):
    with pytest.raises(InputError, match=message):
        course("Smoother = 1", SMOOTHER.replace(old, new))


@pytest.mark.slow
def test_an_assignment_can_ask_for_a_method(course, grade):
    table = 'logistic_gradient = { points = 1, function = "Classifier.score" }'
    sheet = course(table, settings="exact_names = true")
    answer = """from scipy.special import expit
class Classifier:
    def __init__(self, theta): self.theta = theta
    def %s(self, X, y): return X.T @ (y * expit(-X @ self.theta) - (1 - y) * expit(X @ self.theta))
"""
    template = sheet.tasks[0].exercise.brief.template
    right, other, untouched, absent = grade(sheet, answer % "score", answer % "grad", template, "")
    assert [r.outcome for r in (right, other, untouched)] == ["passed", "missing", "missing"]
    assert right.binding.call == "Classifier(theta).score(X, y)"
    assert "Classifier has no method score" in other.message
    assert "has no method Classifier.score" in absent.message
