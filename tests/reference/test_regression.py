"""Fitted regressions and the network, against statsmodels, scikit-learn and NIST."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special
from sklearn.neural_network import MLPClassifier

from fairdraw.reference.glm import fit_logistic, fit_poisson
from fairdraw.reference.mlp import mlp_gradient, mlp_log_likelihood
from fairdraw.reference.regression import fit_linear, logistic_gradient, probit_log_likelihood

generators = st.integers(0, 2**32).map(np.random.default_rng)
sizes = st.integers(1, 5)
quick = settings(max_examples=25)


def test_fit_linear_reproduces_the_certified_longley_coefficients(shared_data):
    table = np.loadtxt(shared_data / "longley.csv", delimiter=",", skiprows=1)
    certified = [
        -3482258.63459582,
        15.0618722713733,
        -0.0358191792925910,
        -2.02022980381683,
        -1.03322686717359,
        -0.0511041056535807,
        1829.15146461355,
    ]
    theta, _ = fit_linear(sm.add_constant(table[:, 1:]), table[:, 0])
    assert theta == pytest.approx(certified, rel=1e-9)


@quick
@given(generators, sizes)
def test_fit_linear_agrees_with_statsmodels_in_any_units(rng, p):
    X, y, units = rng.normal(size=(12, p)), rng.normal(size=12), 10 ** rng.uniform(-12, 12, p)
    theta, sd = fit_linear(X * units, y)
    expected = sm.OLS(y, X).fit()
    assert theta * units == pytest.approx(expected.params)
    assert sd**2 == pytest.approx(expected.ssr / 12)


@quick
@given(generators, sizes)
def test_the_logistic_gradient_and_probit_agree_with_statsmodels(rng, p):
    theta, X, y = rng.uniform(-1, 1, p), rng.uniform(-1, 1, (30, p)), rng.integers(2, size=30)
    assert logistic_gradient(theta, X, y) == pytest.approx(sm.Logit(y, X).score(theta))
    assert probit_log_likelihood(theta, X, y) == pytest.approx(sm.Probit(y, X).loglike(theta))


@pytest.mark.filterwarnings("error")
def test_huge_predictors_overflow_nothing():
    theta, X, y = np.array([800.0]), np.array([[1.0], [-1.0]]), np.array([0, 0])
    assert logistic_gradient(theta, X, y) == -1
    mills = -(800**2) / 2 - np.log(800 * np.sqrt(2 * np.pi))
    assert probit_log_likelihood(theta, X, y) == pytest.approx(mills, abs=1e-5)


def assert_fits_alike(fit, X, y, family):
    expected = sm.GLM(y, X, family).fit(tol=1e-10, tol_criterion="params")
    assert fit.theta == pytest.approx(expected.params, abs=1e-9)
    assert fit.information == pytest.approx(np.linalg.inv(expected.cov_params()))


@quick
@given(generators, sizes)
def test_fit_logistic_agrees_with_statsmodels(rng, p):
    X = rng.normal(size=(200, p))
    y = rng.binomial(1, special.expit(X @ rng.uniform(-1, 1, p)))
    assert_fits_alike(fit_logistic(X, y), X, y, sm.families.Binomial())


@quick
@given(generators, sizes, st.sampled_from([0, 2, 9]))
def test_fit_poisson_agrees_with_statsmodels_on_small_and_large_counts(rng, p, intercept):
    X = sm.add_constant(rng.normal(size=(60, p)))
    y = rng.poisson(np.exp(X @ np.append(intercept, rng.uniform(-0.5, 0.5, p))))
    assert_fits_alike(fit_poisson(X, y), X, y, sm.families.Poisson())


@pytest.mark.filterwarnings("error")
def test_a_row_that_is_certain_changes_no_logistic_fit():
    X, y = np.array([[1.0], [1.0], [1.0], [5000.0]]), np.array([1, 1, 0, 1])
    assert fit_logistic(X, y).theta == pytest.approx(np.log(2))


@quick
@given(generators, sizes, sizes)
def test_the_network_agrees_with_scikit_learn(rng, p, m):
    X, y = rng.normal(size=(20, p)), rng.integers(2, size=20)
    model = MLPClassifier([m], "tanh", solver="sgd", alpha=0, momentum=0, random_state=0)
    model.partial_fit(X, y, classes=[0, 1])

    def parameters():
        (W, v), (b, c) = model.coefs_, model.intercepts_
        return W.copy(), b.copy(), v[:, 0].copy(), c[0]

    before = parameters()
    model.partial_fit(X, y)  # One plain step down the gradient of the mean loss.
    assert mlp_log_likelihood(*before, X, y) == pytest.approx(-20 * model.loss_)
    for part, old, new in zip(mlp_gradient(*before, X, y), before, parameters(), strict=True):
        assert part == pytest.approx(20 * (new - old) / model.learning_rate_init, abs=1e-9)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("function", "arguments", "complaint"),
    [
        (fit_linear, ([[1, 2]], [1]), "X must have at least as many rows"),
        (fit_linear, ([[1, 2], [2, 4], [3, 6]], [1, 2, 4]), "X must have linearly independent"),
        (fit_linear, ([[1], [2]], [1]), "y must have shape"),
        (logistic_gradient, ([1], [[1]], [2]), "y must hold 0 and 1"),
        (probit_log_likelihood, ([1], [[1]], [-1]), "y must hold 0 and 1"),
        (fit_logistic, ([[1], [2]], [0, 0.5]), "y must hold 0 and 1"),
        (fit_logistic, ([[-1], [2]], [0, 1]), "y must not be separated"),
        (fit_logistic, ([[1, 0], [1, 0], [1, 1]], [0, 1, 1]), "y must not be separated"),
        (fit_poisson, ([[1], [2]], [0, 0]), "y must not be separated"),
        (fit_poisson, ([[1], [2]], [1, -1]), "y must hold counts"),
        (fit_poisson, ([[1], [2]], [1, 1.5]), "y must hold counts"),
        (fit_poisson, ([1, 2], [1, 1]), "X must have shape"),
        (mlp_gradient, ([[1], [1]], [0], [1], 0, [[1]], [1]), "W must have shape"),
        (mlp_gradient, ([[1]], [0], [1, 1], 0, [[1]], [1]), "v must have shape"),
        (mlp_log_likelihood, ([[1]], [0], [1], np.nan, [[1]], [1]), "c must be finite"),
    ],
)
def test_an_impossible_argument_is_named(function, arguments, complaint):
    with pytest.raises(ValueError, match=f"^{complaint}"):
        function(*arguments)
