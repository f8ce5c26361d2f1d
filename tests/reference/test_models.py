"""Densities and log-likelihoods, against other programs and published values."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from sklearn.mixture import GaussianMixture

from fairdraw.reference.densities import normalising_constant, transformed_density
from fairdraw.reference.mixtures import gmm_log_likelihood
from fairdraw.reference.regression import linear_log_likelihood, logistic_log_likelihood

generators = st.integers(0, 2**32).map(np.random.default_rng)
sizes = st.integers(1, 5)


def test_transformed_density_of_rising_and_falling_maps():
    y = np.linspace(0.1, 5, 20)
    lognormal = transformed_density(stats.norm.pdf, np.log, np.reciprocal, y)
    assert lognormal == pytest.approx(stats.lognorm(1).pdf(y))
    inverse_gamma = transformed_density(stats.gamma(3).pdf, np.reciprocal, lambda y: -1 / y**2, y)
    assert inverse_gamma == pytest.approx(stats.invgamma(3).pdf(y))


@given(st.floats(1, 40), st.floats(1, 40))
def test_the_constant_of_a_beta_core(a, b):
    constant = normalising_constant(lambda x: x ** (a - 1) * (1 - x) ** (b - 1), 0, 1)
    assert constant == pytest.approx(1 / special.beta(a, b), rel=1e-6)


def test_the_constant_of_the_normal_core():
    constant = normalising_constant(lambda x: np.exp(-(x**2) / 2), -np.inf, np.inf)
    assert constant == pytest.approx(1 / np.sqrt(2 * np.pi))


@given(generators, sizes, sizes, st.floats(0.01, 100))
def test_linear_log_likelihood_agrees_with_scipy(rng, n, p, sd):
    theta, X, y = rng.normal(size=p), rng.normal(size=(n, p)), rng.normal(size=n)
    expected = stats.norm.logpdf(y, X @ theta, sd).sum()
    assert linear_log_likelihood(theta, sd, X, y) == pytest.approx(expected)


def test_linear_log_likelihood_agrees_with_statsmodels_on_longley(shared_data):
    table = np.loadtxt(shared_data / "longley.csv", delimiter=",", skiprows=1)
    y, X = table[:, 0], sm.add_constant(table[:, 1:])
    fit = sm.OLS(y, X).fit()
    sd = np.sqrt(fit.ssr / len(y))
    assert linear_log_likelihood(fit.params, sd, X, y) == pytest.approx(fit.llf, rel=1e-9)


@given(generators, sizes)
def test_logistic_log_likelihood_agrees_with_statsmodels(rng, p):
    theta, X, y = rng.normal(size=p), rng.normal(size=(30, p)), rng.integers(2, size=30)
    assert logistic_log_likelihood(theta, X, y) == pytest.approx(sm.Logit(y, X).loglike(theta))


def test_logistic_log_likelihood_is_exact_at_huge_predictors():
    theta, X = np.array([800.0]), np.array([[1.0], [-1.0]])
    assert logistic_log_likelihood(theta, X, np.array([1, 0])) == 0
    assert logistic_log_likelihood(theta, X, np.array([0, 1])) == -1600


def test_gmm_log_likelihood_of_old_faithful(shared_data):
    waiting = np.loadtxt(shared_data / "faithful.csv", delimiter=",", skiprows=1)[:, 1:]
    weights, means = np.array([0.3608498, 0.6391502]), np.array([[54.61364], [80.09031]])
    total = gmm_log_likelihood(weights, means, np.full(2, 5.869089), waiting)
    assert total == pytest.approx(-1034.002, abs=5e-4)


@given(generators, sizes, sizes, st.sampled_from([1, 1000]))
def test_gmm_log_likelihood_agrees_with_scikit_learn_near_and_far(rng, k, d, spread):
    weights, means = rng.dirichlet(np.ones(k)), rng.normal(size=(k, d))
    sds, Y = rng.uniform(0.2, 3, k), spread * rng.normal(size=(10, d))
    model = GaussianMixture(k, covariance_type="spherical")
    model.weights_, model.means_, model.precisions_cholesky_ = weights, means, 1 / sds
    assert gmm_log_likelihood(weights, means, sds, Y) == pytest.approx(model.score_samples(Y).sum())


@pytest.mark.filterwarnings("error")
def test_an_empty_component_changes_nothing():
    total = gmm_log_likelihood([1, 0], [[0], [5]], [2, 1], np.array([[5.0]]))
    assert total == pytest.approx(stats.norm.logpdf(5, scale=2))


@pytest.mark.parametrize(
    ("function", "arguments", "name"),
    [
        (normalising_constant, (np.exp, 1, 0), "high"),
        (normalising_constant, (np.negative, 0, 1), "core"),
        (linear_log_likelihood, ([1], 0, [[1]], [1]), "sd"),
        (linear_log_likelihood, ([1, 2], 1, [[1]], [1]), "theta"),
        (linear_log_likelihood, ([1], 1, [1], [1]), "X"),
        (linear_log_likelihood, ([1], 1, [[1]], [[1]]), "y"),
        (linear_log_likelihood, ([1], 1, [[1]], [np.nan]), "y"),
        (logistic_log_likelihood, ([1], [[1]], [-1]), "y"),
        (gmm_log_likelihood, ([0.5], [[0]], [1], [[0]]), "weights"),
        (gmm_log_likelihood, ([1], [0], [1], [[0]]), "means"),
        (gmm_log_likelihood, ([1], [[0]], [0], [[0]]), "sds"),
        (gmm_log_likelihood, ([1], [[0]], [1], [[0, 0]]), "Y"),
    ],
)
def test_an_impossible_argument_is_named(function, arguments, name):
    with pytest.raises(ValueError, match=f"^{name} must"):
        function(*arguments)
