"""Doing the work is part of the answer: a library's ready-made method is refused."""

import shutil

import pytest

from fairdraw import deterministic, from_scratch, unchecked
from fairdraw.assignment.catalogue import catalogue
from fairdraw.assignment.file import read_assignment
from fairdraw.errors import InputError
from fairdraw.judge.judge import Judge
from fairdraw.sandbox.sandbox import Sandbox, unconfined_plan

ACF = "from statsmodels.tsa.stattools import acf\n"
OWN_ACF = """
import numpy as np
def autocorrelation(chain, max_lag):
    d = chain - chain.mean()
    return np.correlate(d, d, "full")[len(d) - 1 :][: max_lag + 1] / (d @ d)
"""
R_ACF = "autocorrelation <- function(chain, max_lag) c(acf(chain, max_lag, plot = FALSE)$acf)"
OWN_R_ACF = """
autocorrelation <- function(chain, max_lag) {
  d <- chain - mean(chain)
  sapply(0:max_lag, function(k) sum(head(d, length(d) - k) * tail(d, length(d) - k))) / sum(d^2)
}
"""

# The exercise, what is refused, an import, and the body.
SHORTCUTS = [
    ("autocorrelation", "stattools.acf", ACF, "acf(chain, nlags=max_lag)"),
    (
        "linear_discriminant",
        "LinearDiscriminantAnalysis.fit",
        "from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as L\nmodel = L()",
        "model.fit(X, y).predict_proba(X_new)",
    ),
    (
        "nearest_neighbours",
        "KNeighborsClassifier",
        "from sklearn import neighbors",
        "neighbors.KNeighborsClassifier(k).fit(X, y).predict(X_new)",
    ),
    ("fit_logistic", "BinaryModel", "import statsmodels.api as sm", "sm.Logit(y, X).fit().params"),
    ("fit_glm", "GLM", "import statsmodels.api as sm", "sm.GLM(y, X).fit().params"),
    ("fit_linear", "OLS", "import statsmodels.api as sm", "sm.OLS(y, X).fit().params"),
    ("fit_logistic", "minimize", "from scipy import optimize", "optimize.minimize(sum, X[0]).x"),
    ("fit_gmm", "GaussianMixture", "from sklearn import mixture", "mixture.GaussianMixture()"),
    (
        "logistic_log_likelihood",
        "log_loss",
        "from sklearn import metrics",
        "metrics.log_loss(y, y)",
    ),
    (
        "logistic_gradient",
        "approx_fprime",
        "from scipy.optimize import approx_fprime",
        "approx_fprime(theta, sum)",
    ),
    ("split_r_hat", "rhat", "from arviz_stats import base", "base.array_stats.rhat(chains)"),
    ("bca_interval", "bootstrap", "from scipy import stats", "stats.bootstrap((data,), statistic)"),
    (
        "permutation_test",
        "scipy.stats.permutation_test",
        "from scipy.stats import permutation_test as theirs",
        "theirs((x, y), statistic)",
    ),
]
R_SHORTCUTS = [
    ("fit_logistic", "glm", "coef(glm(y ~ X - 1, family = binomial))"),
    ("fit_logistic", "optim", "try(stats::optim(X[1, ], sum)$par)"),
    ("fit_linear", "lm", "coef(lm(y ~ X - 1))"),
    ("linear_discriminant", "MASS::lda", "predict(MASS::lda(X, y), X_new)$posterior"),
    ("linear_discriminant", "MASS::lda", "{ library(MASS); predict(lda(X, y), X_new)$posterior }"),
]


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """Grades one file on an assignment's one exercise. Its libraries stay out of other tests."""
    with unconfined_plan({}) as plan, Sandbox(plan) as sandbox:

        def graded(sheet, source, name="ada.py"):
            folder = tmp_path_factory.mktemp("course")
            (folder / "a.toml").write_text(sheet if "[" in sheet else f"[exercises]\n{sheet} = 1")
            (folder / name).write_text(source)
            judge = Judge(read_assignment(folder / "a.toml"), seed=1)
            return judge.grade_file("ada", folder / name, sandbox).exercises[0]

        yield graded


@pytest.fixture
def in_r(graded, require):
    require(shutil.which("Rscript"), "R")
    return lambda sheet, source: graded(sheet, source, "ada.R")


@pytest.mark.slow
@pytest.mark.parametrize(("id", "used", "imports", "body"), SHORTCUTS)
def test_a_library_that_does_the_whole_exercise_is_refused(graded, id, used, imports, body):
    parameters = ", ".join(catalogue()[id].parameters)
    result = graded(id, f"{imports}\ndef {id}({parameters}):\n    return {body}\n")
    assert (result.outcome, result.score) == ("failed", 0)
    assert f"{used}`, but this exercise asks you to write the method yourself" in result.message
    assert result.location.code == f"return {body}"


@pytest.mark.slow
@pytest.mark.parametrize(("id", "used", "body"), R_SHORTCUTS)
def test_so_is_one_in_r(in_r, id, used, body):
    parameters = ", ".join(catalogue()[id].parameters)
    result = in_r(id, f"{id} <- function({parameters}) {{\n  {body}\n}}\n")
    assert (result.outcome, result.location.line) == ("failed", 2)
    assert f"used `{used}`, but this exercise asks you to write" in result.message


@pytest.mark.slow
def test_a_library_that_is_first_imported_inside_the_function_is_watched_too(graded):
    source = "def fit_logistic(X, y):\n    o = __import__('scipy.optimize').optimize\n"
    result = graded("fit_logistic", f"{source}    return o.minimize(sum, X[0]).x")
    assert "used `scipy.optimize.minimize`" in result.message


@pytest.mark.slow
@pytest.mark.parametrize("name", ["autocorrelation", "my_acf"])
def test_comparing_with_the_library_elsewhere_is_not_refused(graded, name):
    source = f"""{ACF}{OWN_ACF.replace("autocorrelation", name)}
def theirs(chain, max_lag):
    return acf(chain, nlags=max_lag)
x = np.random.normal(size=50)
print({name}(x, 5), theirs(x, 5))
"""
    result = graded("autocorrelation", source)
    assert result.outcome == "passed"
    assert result.binding.call.startswith(name)


def test_comparing_is_not_refused_in_r_either(in_r):
    source = f"{OWN_R_ACF}x <- rnorm(50)\nprint(autocorrelation(x, 5) - acf(x, 5)$acf)"
    assert in_r("autocorrelation", source).outcome == "passed"


@pytest.mark.slow
def test_what_does_only_a_part_of_the_work_is_a_helper(graded, in_r):
    source = """
import numpy as np, statsmodels.api as sm
from scipy import special, stats
def fit_logistic(X, y):
    theta = np.zeros(X.shape[1])
    for _ in range(30):
        mu = stats.logistic.cdf(X @ theta)
        w = mu * special.expit(-X @ theta)
        theta = theta + sm.WLS((y - mu) / w, X, w).fit().params
    return theta
"""
    assert graded("fit_logistic", source).outcome == "passed"
    source = """fit_logistic <- function(X, y) {
      X <- as.matrix(X)
      theta <- numeric(ncol(X))
      for (i in 1:30) {
        w <- c(dlogis(X %*% theta))
        theta <- theta + lm.wfit(X, c(y - plogis(X %*% theta)) / w, w)$coefficients
      }
      unname(theta)
    }"""
    assert in_r("fit_logistic", source).outcome == "passed"


@pytest.mark.parametrize(
    ("sheet", "outcome"),
    [
        ("[exercises]\nautocorrelation = 1", "failed"),
        ("from_scratch = false\n[exercises]\nautocorrelation = 1", "passed"),
        ("[exercises]\nautocorrelation = { points = 1, from_scratch = false }", "passed"),
        ("[exercises]\nautocorrelation = { points = 1, from_scratch = ['Models'] }", "passed"),
        ("[exercises]\nautocorrelation = { points = 1, may_use = 'any' }", "passed"),
        (
            "from_scratch = false\n[exercises]\nautocorrelation = {points=1, from_scratch=true}",
            "failed",
        ),
    ],
)
def test_an_assignment_may_allow_them(in_r, sheet, outcome):
    assert in_r(sheet, R_ACF).outcome == outcome


def test_the_statement_says_what_is_refused_in_each_language(tmp_path):
    brief = catalogue()["autocorrelation"].brief
    assert "(`statsmodels.tsa.stattools.acf`," in " ".join(brief.statement.split())
    assert "ready-made autocorrelations (`acf`," in " ".join(brief.statement_in("r").split())
    (tmp_path / "a.toml").write_text("from_scratch = false\n[exercises]\nautocorrelation = 1")
    [task] = read_assignment(tmp_path / "a.toml").tasks
    assert "refused" not in task.exercise.brief.statement


def test_a_misspelt_kind_is_an_error(tmp_path):
    with pytest.raises(ValueError, match=r"Did you mean 'optimisers'\?"):
        from_scratch("optimizers")
    (tmp_path / "a.toml").write_text("[exercises]\nadam = { points = 1, from_scratch = 'model' }")
    with pytest.raises(InputError, match=r"from_scratch for adam: .* Did you mean 'models'\?"):
        read_assignment(tmp_path / "a.toml")


def test_what_is_not_checked_is_for_the_instructor_and_not_in_the_statement():
    @unchecked("that it has no loop.")
    @deterministic(cases=[{"x": 1.0}])
    def double(x):
        """Twice x."""
        return 2 * x

    assert (double.brief.unchecked, double.brief.statement) == ("that it has no loop", "Twice x.")
