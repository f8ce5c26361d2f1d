"""Arguments that arrive as tensors, data frames and fitted models."""

import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest

from fairdraw import built, deterministic, passed_as
from fairdraw.errors import InputError
from fairdraw.judge.audit.audit import audit
from fairdraw.judge.judge import Judge
from fairdraw.sandbox.probe import confine
from fairdraw.sandbox.sandbox import Sandbox, unconfined_plan
from fairdraw.submissions.program import Program, Snippet

TABLE = '''
DATA = {"dose": [0.0, 1, 2, 3], "y": np.array([1, 3, 4, 9]), "site": ["a", "b", "a", "b"]}

@passed_as(data=%s)
@deterministic(cases=[{"data": DATA}], returns=("first", "total"))
def sums(data):
    """Return the total of `y` at site a, and in all."""
    return data.y[data.site == "a"].sum(), data.y.sum()

@sums.mistake
def other_site(data):
    """That is site b."""
    return data.y[data.site == "b"].sum(), data.y.sum()
'''
FRAME = TABLE % '"data frame"'
MODEL = TABLE % 'built(r="glm(y ~ site, poisson, data)")'

SLOPE = '''
def curve(x):
    return np.sum(np.sin(x) ** 2)

@deterministic(cases=[{"f": curve, "x": np.array([0.3, -2.0])}], rtol=1e-8)
def slope(f, x):
    """Return the gradient of `f` at `x`."""
    return np.sin(2 * x)
'''


@pytest.fixture
def grade_r(sandbox, tmp_path, require):
    require(shutil.which("Rscript"), "R")

    def grade(assignment, answer):
        (path := tmp_path / "work.R").write_text(answer)
        return Judge(assignment, seed=1).grade_file("work", path, sandbox).exercises[0]

    return grade


@pytest.fixture
def grade_confined(tmp_path):
    def grade(assignment, answer):
        (path := tmp_path / "work.py").write_text(answer)
        with unconfined_plan({}) as bare, Sandbox(confine(bare, [])[0]) as sandbox:
            return Judge(assignment, seed=1).grade_file("work", path, sandbox).exercises

    return grade


@pytest.mark.slow
def test_a_data_frame_goes_in_and_a_series_comes_back_by_its_labels(course, grade):
    answer = """import pandas as pd
def sums(d): return pd.Series({"total": d["y"].sum(), "first": d.groupby("site").y.sum()[%r]})"""
    sheet = course("sums = 1", FRAME)
    right, wrong = grade(sheet, answer % "a", answer % "b")
    assert "You get `data` as a pandas data frame." in sheet.tasks[0].exercise.brief.statement
    assert (right.outcome, wrong.outcome) == ("passed", "failed")
    assert wrong.diagnosis == "That is site b."
    assert "sums(pd.DataFrame({'dose'" in wrong.call


def test_r_gets_a_data_frame(course, grade_r):
    answer = 'sums <- function(d) c(sum(d[d$site == "%s", "y"]), sum(d$y) * nrow(d) / 4)'
    sheet = course("sums = 1", FRAME)
    assert grade_r(sheet, answer % "a").outcome == "passed"
    assert grade_r(sheet, answer % "b").diagnosis == "That is site b."


def test_r_gets_a_fitted_model_that_it_can_refit(course, grade_r):
    answer = """sums <- function(fit) {
      w <- c(1, 0, 1, 0)
      at_a <- update(fit, . ~ 1, data = fit$data[w == 1, ])
      c(sum(fitted(at_a)), sum(fitted(update(fit, . ~ . + dose))))
    }"""
    sheet = course("sums = 1", MODEL)
    assert grade_r(sheet, answer).outcome == "passed"
    assert "the value of `glm(y ~ site" in sheet.tasks[0].exercise.brief.statement_in("r")


def test_an_authors_faulty_expression_is_no_zero(course, grade_r):
    sheet = course("sums = 1", TABLE % 'built(r="glm(y ~ absent, poisson, data)")')
    result = grade_r(sheet, "sums <- function(fit) c(5, 17)")
    assert (result.outcome, result.score) == ("ungraded", None)
    assert "`data` could not be made" in result.message


@pytest.mark.slow
def test_a_global_can_be_a_data_frame(course, grade, grade_r):
    source = '@deterministic(cases=[{}])\ndef days():\n    """Count them."""\n    return 3'
    table = 'days = { points = 1, passed_as = { rain = "data frame" } }'
    sheet = course(table, source, "globals = { rain = { day = [1, 2, 3] } }")
    assert grade(sheet, "def days(): return rain.shape[0]")[0].outcome == "passed"
    assert grade_r(sheet, "days <- function() nrow(rain)").outcome == "passed"


@pytest.mark.slow
def test_a_scripts_input_can_be_a_data_frame(course, grade, grade_r):
    source = '''
    @passed_as(rain="data frame")
    @variable(cases=[{"rain": {"mm": [1.0, 2.0]}}, {"rain": {"mm": [4.0, 7.0]}}])
    def total(rain):
        """Store the total in `total`."""
        return rain.mm.sum()
    '''
    sheet = course("total = 1", source)
    brief = sheet.tasks[0].exercise.brief
    assert "import pandas as pd\n\nrain = pd.DataFrame({'mm'" in brief.template
    assert "rain <- data.frame(list(" in brief.template_in("r")
    [result] = grade(sheet, f"{brief.template}\ntotal = rain.mm.sum()")
    assert result.outcome == "passed", result.message
    result = grade_r(sheet, f"{brief.template_in('r')}\ntotal <- sum(rain[, 'mm'])")
    assert result.outcome == "passed", result.message


@pytest.mark.slow
def test_python_can_get_a_fitted_model_and_the_audit_gives_it_once(course, grade):
    source = '''
    @passed_as(fit=built(python="smf.ols('y ~ x', data).fit()"))
    @deterministic(cases=[{"fit": {"x": [0.0, 1, 2], "y": [1.0, 3, 5]}}])
    def slope(fit):
        """Return the slope."""
        return fit.params["x"]
    '''
    sheet = course("slope = 1", source)
    assert sheet.requirements == ("statsmodels",)
    assert grade(sheet, "def slope(m): return 2 * m.nobs / 3")[0].outcome == "passed"
    assert audit(sheet, seed=1, jobs=1, mutate=False)[0].sound


@pytest.mark.slow
def test_an_absent_library_leaves_the_answer_ungraded(course):
    sheet = course('slope = { points = 1, passed_as = "jax" }', SLOPE, "packages = []")
    assert sheet.requirements == ("jax",)
    judge = Judge(sheet, seed=1)
    with unconfined_plan({}) as plan, Sandbox(plan) as sandbox:
        program = Program("slope", [Snippet("def slope(f, x): return x.at", "work.py")])
        result = judge.run(sheet.tasks[0], program, sandbox, hidden=("jax",))
    assert (result.outcome, [need.package for need in result.needs]) == ("ungraded", ["jax"])


@pytest.mark.slow
def test_an_assignment_hands_in_tensors_and_functions_of_them(course, grade_confined, require):
    require(find_spec("torch"), "PyTorch")
    answer = """import torch
def slope(f, x):
    x = (torch.eye(2) @ x).requires_grad_()
    return torch.autograd.grad(3 * f(x), x)[0] / 3
def logistic_log_likelihood(theta, X, y):
    return torch.nn.functional.logsigmoid((2 * y - 1) * torch.mv(X, theta.requires_grad_())).sum()
"""
    ids = "slope", "logistic_log_likelihood"
    sheet = course("\n".join(f'{id} = {{ points = 1, passed_as = "torch" }}' for id in ids), SLOPE)
    assert [r.outcome for r in grade_confined(sheet, answer)] == ["passed", "passed"]


@pytest.mark.slow
def test_jax_differentiates_and_compiles_a_given_function(course, grade_confined, require):
    require(find_spec("jax"), "JAX")
    answer = "import jax\ndef slope(f, x): return jax.jit(jax.vmap(jax.grad(f)))(x[None])[0]"
    [result] = grade_confined(course('slope = { points = 1, passed_as = "jax" }', SLOPE), answer)
    assert result.outcome == "passed", result.message


@pytest.mark.slow
def test_neither_library_is_imported_with_the_catalogue():
    code = (
        "import sys; from fairdraw.assignment.catalogue import catalogue; catalogue()\n"
        "sys.exit(bool({'torch', 'jax'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("named", "message"),
    [
        ({"z": "torch"}, "no argument or global 'z'"),
        ({"x": "dataframe"}, "Did you mean"),
        ({"x": built(r="lm(y ~ x, data)")}, "dictionary of columns"),
    ],
)
def test_a_faulty_declaration_is_refused(named, message):
    @deterministic(cases=[{"x": [1.0]}])
    def f(x):
        """Return it."""
        return x

    with pytest.raises(ValueError, match=message):
        passed_as(**named)(f)


def test_a_faulty_key_names_the_exercise(course):
    with pytest.raises(InputError, match="passed_as for slope: 'tensorflow' is no way"):
        course('slope = { points = 1, passed_as = "tensorflow" }', SLOPE)
