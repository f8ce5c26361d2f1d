import math

import numpy as np
import pytest
from scipy import integrate, special, stats
from sklearn.linear_model import LogisticRegression
from statsmodels.api import Logit
from statsmodels.tsa.statespace.structural import UnobservedComponents

from fairdraw.reference.approximations import (
    laplace_approximation,
    laplace_logistic,
    nested_laplace_smoother,
    rejection_abc,
)


@pytest.mark.parametrize("start", [0.01, 4.0, 500.0])
def test_laplace_on_the_gamma_integral_is_stirlings_formula(start):
    mode, covariance, log_integral = laplace_approximation(
        lambda x: 10 * math.log(x[0]) - x[0] if x[0] > 0 else math.nan,
        lambda x: 10 / x - 1,
        lambda x: np.diag(-10 / x**2),
        np.array([start]),
    )
    assert (mode.item(), covariance.item()) == pytest.approx((10, 10))
    assert math.exp(log_integral) == pytest.approx(3598695.6187)


def regression(n, d):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, d))
    return X, rng.binomial(1, special.expit(X.sum(axis=1)))


def test_laplace_logistic_agrees_with_scikit_learn_and_statsmodels():
    X, y = regression(60, 3)
    mode, covariance, _ = laplace_logistic(X, y, 0.7)
    ridge = LogisticRegression(C=0.49, fit_intercept=False, solver="newton-cholesky", tol=1e-12)
    assert mode == pytest.approx(ridge.fit(X, y).coef_[0], rel=1e-8)
    assert np.linalg.inv(covariance) == pytest.approx(np.eye(3) / 0.49 - Logit(y, X).hessian(mode))


def test_laplace_logistic_is_close_to_the_evidence_by_quadrature():
    X, y = regression(400, 1)
    grid = np.linspace(0, 2.5, 400)
    log_joint = [Logit(y, X).loglike([t]) for t in grid] + stats.norm.logpdf(grid, scale=2)
    evidence = integrate.trapezoid(np.exp(log_joint), grid)
    assert laplace_logistic(X, y, 2)[2] == pytest.approx(math.log(evidence), abs=0.01)


def test_the_nested_smoother_agrees_with_statsmodels_kalman_smoother():
    y = np.sin(np.arange(25) / 3) + np.random.default_rng(1).normal(0, 0.6, 25)
    precisions = np.linspace(0.5, 30, 15)
    model = UnobservedComponents(y, "smooth trend", use_exact_diffuse=True)
    fits = [model.smooth([0.6**2, 1 / precision]) for precision in precisions]
    weights = special.softmax([fit.llf for fit in fits] - 0.2 * precisions)
    mean = weights @ [fit.level.smoothed for fit in fits]
    square = weights @ [fit.level.smoothed_cov + fit.level.smoothed**2 for fit in fits]

    found = nested_laplace_smoother(y, 0.6, precisions, 0.2)
    for ours, theirs in zip(found, (weights, mean, np.sqrt(square - mean**2)), strict=True):
        assert ours == pytest.approx(theirs, rel=1e-6)


def coin(tolerance, size, observed=4, **options):
    model = lambda rng: rng.random(), lambda theta, rng: [rng.binomial(6, theta)]
    rng = np.random.default_rng(2)
    return rejection_abc(*model, np.array([observed]), tolerance, size, rng, **options)


@pytest.mark.parametrize(("tolerance", "counts"), [(0, [4]), (1, [3, 4, 5])])
def test_abc_mixes_the_posteriors_of_the_counts_within_the_tolerance(tolerance, counts):
    def cdf(theta):
        return np.mean([stats.beta.cdf(theta, 1 + k, 7 - k) for k in counts], axis=0)

    assert stats.kstest(coin(tolerance, 5000), cdf).pvalue > 1e-3


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("hessian", lambda: laplace_approximation(np.sum, np.ones_like, np.diag, np.ones(1))),
        ("prior_sd", lambda: laplace_logistic(*regression(5, 2), 0)),
        ("y", lambda: laplace_logistic(np.eye(2), np.array([1, -1]), 1)),
        ("y", lambda: nested_laplace_smoother(np.ones(2), 1, np.ones(1), 1)),
        ("precisions", lambda: nested_laplace_smoother(np.ones(5), 1, np.arange(3.0), 1)),
        ("tolerance", lambda: coin(-1, 1)),
        ("tolerance", lambda: coin(0.1, 1, observed=4.5, patience=100)),
    ],
)
def test_impossible_arguments_are_named(name, call):
    with pytest.raises(ValueError, match=f"^{name} "):
        call()
