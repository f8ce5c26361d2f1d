"""One course in R Markdown, graded, audited, released and exported."""

import zlib
from contextlib import chdir

import pytest

from fairdraw.assignment.file import read_assignment
from fairdraw.assignment.released import read_release
from fairdraw.grading.cluster.judge_process import PackedSetup
from fairdraw.grading.judging import Setup
from fairdraw.judge.audit.audit import audit
from fairdraw.judge.confining import confined_plan
from fairdraw.judge.judge import Judge
from fairdraw.publish.release import release
from fairdraw.sandbox.sandbox import Sandbox

pytestmark = pytest.mark.slow

SOLUTIONS = """\
# Sampling

```{r}
sample_rayleigh <- function(n, scale) {
  uniforms_of_the_lecturer <- runif(n)
  scale * sqrt(-2 * log(uniforms_of_the_lecturer))
}
```

# Fitting

```{r}
set.seed(1)
y <- rexp(20)
fit <- function(start) list(rate = 1 / mean(y), se = 1 / mean(y) / sqrt(20), iterations = 3)
fit(1)
f <- function(x) x^2
integral <- function(g, n) mean(g(runif(n)))
integral(f, 2000)
pair <- function(n) { u <- runif(n); cbind(u, u + runif(n)) }
```
"""

EXTRAS = """\
# You took `scale` for a variance.
as_variance <- function(n, scale) sample_rayleigh(n, sqrt(scale))
by_normals <- function(n, scale) scale * sqrt(rnorm(n)^2 + rnorm(n)^2)
# Asked for no draws, it returns none.
takes_zero <- function(f) stopifnot(length(f(0, scale = 1)) == 0)
gap <- function(draw) c(gap = draw[[2]] - draw[[1]])
"""

ASSIGNMENT = """\
find_lines = false

[exercises.sample_rayleigh]
points = 2
solution = "solutions.Rmd"
cases = [{ scale = 0.5 }, { scale = 3 }]
extras = "extras.R"
mistakes = ["as_variance"]
also_correct = ["by_normals"]
checks = ["takes_zero"]
effect = 0.1

[exercises]
fit = { points = 1, solution = "solutions.Rmd" }
integral = { points = 1, solution = "solutions.Rmd" }

[exercises.pair]
points = 1
solution = "solutions.Rmd"
extras = "extras.R"
summary = "gap"
effect = 0.1
"""

ANSWERS = {
    "right.py": """
import numpy as np
def sample_rayleigh(n, scale): return np.random.rayleigh(scale, n)
def fit(x0): return {"se": 1 / y.mean() / 20**0.5, "rate": 1 / y.mean()}
def integral(g, n): return np.mean(g(np.random.rand(n)))
def pair(n): return np.random.rand(n, 2).cumsum(axis=1)
""",
    "right.R": """
rray <- function(m, sigma) sigma * sqrt(2 * rexp(m))
fit <- function(start) list(rate = 20 / sum(y), se = sqrt(20) / sum(y), iterations = 9)
integral <- function(g, n) { u <- runif(n / 2); mean(g(u) + g(1 - u)) / 2 }
pair <- function(n) { u <- runif(n); list(a = u, b = u + runif(n), tries = n) }
""",
    "wrong.R": """
sample_rayleigh <- function(n, scale) sqrt(-2 * scale * log(runif(n)))
fit <- function(start) list(rate = 20 / sum(y), se = 1 / sum(y))
integral <- function(g, n) mean(g(runif(n, 0, 2)))
pair <- function(n) cbind(runif(n), 2 * runif(n))
""",
    "from_one.R": "sample_rayleigh <- function(n, s) sapply(1:n, \\(i) s * sqrt(2 * rexp(1)))",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, r):
    folder = tmp_path_factory.mktemp("course")
    files = {"solutions.Rmd": SOLUTIONS, "extras.R": EXTRAS, "assignment.toml": ASSIGNMENT}
    for name, text in (files | ANSWERS).items():
        (folder / name).write_text(text, "utf-8")
    return folder


@pytest.fixture(scope="module")
def assignment(folder):
    return read_assignment(folder)


@pytest.fixture(scope="module")
def judge(assignment):
    return Judge(assignment, seed=1)


def outcomes(judge, path, sandbox):
    return [result.outcome for result in judge.grade_file("work", path, sandbox).exercises]


@pytest.mark.parametrize("name", ["right.py", "right.R"])
def test_right_answers_pass_in_either_language(judge, folder, sandbox, name):
    assert outcomes(judge, folder / name, sandbox) == ["passed"] * 4


def test_wrong_answers_fail_and_a_mistake_in_r_is_named(judge, folder, sandbox):
    results = judge.grade_file("work", folder / "wrong.R", sandbox).exercises
    assert [result.outcome for result in results] == ["failed"] * 4
    assert results[0].diagnosis == "You took `scale` for a variance."


def test_a_check_in_r_fails_an_answer_in_its_own_words(judge, folder, sandbox):
    [result] = judge.attempt_file(folder / "from_one.R", judge.assignment.tasks[:1], sandbox)
    assert result.outcome == "failed"
    assert "fails this check: Asked for no draws, it returns none." in result.message


def test_the_solution_is_out_of_a_students_reach(assignment, judge, folder, tmp_path, require):
    (path := tmp_path / "work.py").write_text(
        f"def fit(start): return open({str(folder / 'solutions.Rmd')!r}).read()"
    )
    with confined_plan(assignment, [], trust_submissions=True) as (plan, confinement):
        require(confinement.holds, "confinement")
        with Sandbox(plan) as sandbox:
            [result] = judge.attempt_file(path, assignment.tasks[1:2], sandbox)
    assert result.outcome == "crashed"
    assert "PermissionError" in result.message or "FileNotFoundError" in result.message


def test_an_audit_tries_mutants_of_the_r(assignment):
    [found] = audit(assignment.only(["sample_rayleigh"]), seed=0, jobs=1)
    assert found.sound
    assert [row.variant.role for row in found.declared][:2] == ["solution", "right answer"]
    caught = [row.variant.mutant for row in found.mutants if row.as_it_should]
    assert any(m.place == "solutions.Rmd, line 6" and m.after.startswith("scale /") for m in caught)


def test_a_release_checks_answers_and_holds_no_solution(assignment, folder, tmp_path, sandbox):
    bundle, *_ = release(assignment, tmp_path / "starter", "r", 1)
    assert bundle.checked == ["sample_rayleigh", "fit", "pair"]
    assert bundle.at_grading == {"integral": "everything"}
    assert bundle.functions == ["gap", "takes_zero"]
    for path in (tmp_path / "starter").rglob("*.checks"):
        content = zlib.decompress(path.read_bytes())
        assert b"of_the_lecturer" not in content
        assert b"mean(y)" not in content
        assert b"sqrt(scale)" not in content
    judge = Judge(read_release(tmp_path / "starter"), seed=2)
    assert outcomes(judge, folder / "right.py", sandbox) == ["passed"] * 3
    assert outcomes(judge, folder / "wrong.R", sandbox) == ["failed"] * 3


def test_another_machine_gets_all_that_it_needs(assignment, folder, tmp_path, sandbox):
    packed = PackedSetup.of(Setup(assignment, 1, False))
    assert set(packed.files) == {"assignment.toml", "solutions.Rmd", "extras.R"}
    with chdir(tmp_path):
        there = packed.unpack(tmp_path).assignment.only(["fit"])
    assert outcomes(Judge(there, 1), folder / "right.R", sandbox) == ["passed"]
