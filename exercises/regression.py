"""Fitting linear and generalised linear models."""

import math
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw import deterministic, from_scratch, preserves, unchecked
from fairdraw.exercises._model_inputs import (
    balanced_design,
    binary_regression,
    huge_predictors,
    numbers,
)
from fairdraw.reference import glm, regression
from fairdraw.reference.arrays import FloatArray, IntArray


def _design(rng: Generator, n: int, p: int) -> FloatArray:
    """Its first p rows are dominated by their diagonal, so the columns are far from dependent."""
    X = numbers(rng, -1, 1, n, p)
    X[:p] = numbers(rng, -0.2, 0.2, p, p) + np.eye(p)
    return X.round(2)


def _noisy_plane(rng: Generator, n: int, p: int) -> dict[str, object]:
    return {"X": _design(rng, n, p), "y": numbers(rng, -9, 9, n)}


def _nearly_collinear(rng: Generator) -> dict[str, object]:
    """A condition number near 10⁸. The fit is close, or no method could find theta accurately."""
    X = _design(rng, 8, 3)
    X[:, 2] = X[:, 0] + X[:, 1] + 1e-7 * X[:, 2]
    return {"X": X, "y": X @ numbers(rng, 1, 3, 3) + 1e-8 * numbers(rng, -1, 1, 8)}


def _whole_numbers(rng: Generator) -> dict[str, object]:
    """Arrays of integers, with a column of ones, and only one row more than columns."""
    X = np.vander(np.sort(rng.choice(np.arange(-4, 5), 4, replace=False)), 3, increasing=True)
    return {"X": X, "y": np.array([1, -1, 1, -1]) * rng.integers(1, 10, 4)}


@preserves("X", "y")
@from_scratch("least_squares", "models", "optimisers")
@deterministic(
    cases=[
        partial(_noisy_plane, n=4, p=1),
        partial(_noisy_plane, n=5, p=2),
        partial(_noisy_plane, n=40, p=4),
    ],
    extreme=[_nearly_collinear, _whole_numbers],
    floor=1e-7,
    returns=("theta", "sd"),
)
def fit_linear(X: FloatArray, y: FloatArray) -> tuple[FloatArray, float]:
    """Fit a linear regression with normal errors by maximum likelihood.

    `X` has shape (n, p) and independent columns, and `y` has shape (n,). Both are NumPy arrays.
    They may hold integers, and n > p ≥ 1. Do not add an intercept.

    Return `(theta, sd)`. `theta`, of shape (p,), minimises the sum of the squared residuals
    `y - X @ theta`, and `sd` is the square root of that sum divided by n (not by n − p).

    For full marks it must stay accurate when the columns are nearly collinear, with a condition
    number of 10⁸. Forming XᵀX squares that number and loses every digit, so use a QR or singular
    value decomposition of `X` itself, as `np.linalg.lstsq` does.
    """
    return regression.fit_linear(X, y)


@fit_linear.mistake
def unbiased_variance(X: FloatArray, y: FloatArray) -> tuple[FloatArray, float]:
    """Your `sd` divides by n − p, as the unbiased variance does. Maximum likelihood uses n."""
    (n, p), (theta, sd) = X.shape, regression.fit_linear(X, y)
    return theta, sd * math.sqrt(n / (n - p))


@fit_linear.mistake
def variance_for_sd(X: FloatArray, y: FloatArray) -> tuple[FloatArray, float]:
    """Your second value is the variance. Return its square root."""
    theta, sd = regression.fit_linear(X, y)
    return theta, sd**2


@fit_linear.mistake
def residuals_centred(X: FloatArray, y: FloatArray) -> tuple[FloatArray, float]:
    """Your `sd` subtracts the residuals' mean, as an sd does. Take their root mean square."""
    theta = regression.least_squares(X, y)
    return theta, float(np.std(y - X @ theta))


@fit_linear.mistake
def normal_equations(X: FloatArray, y: FloatArray) -> tuple[FloatArray, float]:
    """Your `theta` solves the normal equations, which lose twice the digits. Factorise X by QR."""
    theta = np.linalg.solve(X.T @ X, X.T @ y).astype(float)
    return theta, math.sqrt(np.mean((y - X @ theta) ** 2))


@fit_linear.also_correct
def gram_schmidt(X: FloatArray, y: FloatArray) -> tuple[FloatArray, float]:
    n, p = X.shape
    columns, R = [*X.T, y], np.zeros((p, p + 1))
    for j in range(p):
        unit = columns[j] / math.hypot(*columns[j])
        for k in range(j, p + 1):
            R[j, k] = unit @ columns[k]
            columns[k] = columns[k] - R[j, k] * unit
    theta = np.zeros(p)
    for j in reversed(range(p)):
        theta[j] = (R[j, p] - R[j, :p] @ theta) / R[j, j]
    return theta, math.hypot(*columns[p]) / math.sqrt(n)


@preserves("theta", "X", "y")
@unchecked("that the derivatives are exact, and not finite differences")
@from_scratch("derivatives", "models")
@deterministic(
    cases=[
        partial(binary_regression, n=3, p=2),
        partial(binary_regression, n=40, p=4),
        partial(binary_regression, n=5, p=1),
    ],
    extreme=[huge_predictors, partial(binary_regression, n=1, p=3)],
    floor=1e-9,
)
def logistic_gradient(theta: FloatArray, X: FloatArray, y: IntArray) -> FloatArray:
    """Compute the gradient in `theta` of a logistic regression's log-likelihood.

    `X` has shape (n, p), `theta` (p,) and `y` (n,), all NumPy arrays. The y[i] are independent, and
    each is 1 with probability 1 / (1 + exp(−η)), where η is `X[i] @ theta`, and 0 otherwise. The
    log-likelihood is the sum of their n log-probabilities. Do not add an intercept. Either n or p
    may be 1.

    Return the p exact partial derivatives, not finite differences. For full marks they must stay
    finite and accurate when η is around ±800, where exp(η) overflows.
    """
    return regression.logistic_gradient(theta, X, y)


@logistic_gradient.mistake
def no_sigmoid(theta: FloatArray, X: FloatArray, y: IntArray) -> FloatArray:
    """Your residuals are y − η, as in linear regression. Subtract the probability of a 1."""
    return X.T @ (y - X @ theta)


@logistic_gradient.mistake
def probability_of_zero(theta: FloatArray, X: FloatArray, y: IntArray) -> FloatArray:
    """Your residuals subtract the probability of a 0. That of a 1 has exp(−η) in it, not exp(η)."""
    return regression.logistic_gradient(-theta, X, y)


@logistic_gradient.mistake
def slope_kept(theta: FloatArray, X: FloatArray, y: IntArray) -> FloatArray:
    """Your residuals carry the sigmoid's slope μ·(1 − μ). The logarithm's derivative cancels it."""
    mu: FloatArray = special.expit(X @ theta)
    return X.T @ ((y - mu) * mu * (1 - mu))


@logistic_gradient.mistake
def exp_overflows(theta: FloatArray, X: FloatArray, y: IntArray) -> FloatArray:
    """Your gradient is NaN, as exp(η) / (1 + exp(η)) becomes ∞ / ∞. Use 1 / (1 + exp(−η))."""
    with np.errstate(over="ignore", invalid="ignore"):
        odds: FloatArray = np.exp(X @ theta)
        return X.T @ (y - odds / (1 + odds))


@logistic_gradient.also_correct
def row_by_row(theta: FloatArray, X: FloatArray, y: IntArray) -> FloatArray:
    gradient = np.zeros(len(theta))
    for row, response in zip(X, y, strict=True):
        probability = (1 + math.tanh(sum(row * theta) / 2)) / 2
        gradient += (response - probability) * row
    return gradient


def _overlapping_classes(rng: Generator, n: int, p: int) -> dict[str, object]:
    """The first p rows recur with the other response, so a maximum always exists."""
    X = _design(rng, n - p, p)
    y = rng.binomial(1, special.expit(X @ numbers(rng, -2, 2, p)))
    return {"X": np.vstack([X, X[:p]]), "y": np.append(y, 1 - y[:p])}


@preserves("X", "y")
@from_scratch("models", "optimisers")
@deterministic(
    cases=[
        partial(_overlapping_classes, n=6, p=1),
        partial(_overlapping_classes, n=12, p=2),
        partial(_overlapping_classes, n=80, p=4),
        partial(balanced_design, effects=(-1, 0)),
        partial(balanced_design, effects=(1, -1)),
    ],
    floor=1e-5,
)
def fit_logistic(X: FloatArray, y: IntArray) -> FloatArray:
    """Fit a logistic regression by iteratively reweighted least squares.

    `X` has shape (n, p) and `y`, of 0s and 1s, shape (n,). Both are NumPy arrays. The y[i] are
    independent, and each is 1 with probability μ[i] = 1 / (1 + exp(−`X[i] @ theta`)). Do not add an
    intercept or a penalty. The likelihood has one maximum, at which some coefficients may be 0, and
    p may be 1.

    Start from theta = 0. With the weights W = diag(μ·(1 − μ)), add (XᵀWX)⁻¹·Xᵀ(y − μ) to theta, and
    repeat until no coefficient moves by more than 10⁻⁸.

    Return the maximum-likelihood `theta`, of shape (p,). Any method of your own passes that comes
    within 10⁻⁵.
    """
    return glm.fit_logistic(X, y).theta


@fit_logistic.mistake
def one_step(X: FloatArray, y: IntArray) -> FloatArray:
    """Your `theta` is the first step from 0. Update μ and W, and repeat until theta settles."""
    return regression.least_squares(X, 4.0 * y - 2)


@fit_logistic.mistake
def linear_fit(X: FloatArray, y: IntArray) -> FloatArray:
    """Your `theta` regresses y itself on X. Regress the working response X·θ + W⁻¹(y − μ)."""
    return regression.least_squares(X, y.astype(float))


@fit_logistic.mistake
def ridge_penalty(X: FloatArray, y: IntArray) -> FloatArray:
    """Your `theta` is shrunk by a penalty ‖θ‖² / 2, scikit-learn's default. Use no penalty."""
    theta = np.zeros(X.shape[1])
    for _ in range(10):
        mu = special.expit(X @ theta)
        curvature = X.T * (mu * (1 - mu)) @ X + np.eye(len(theta))
        theta += np.linalg.solve(curvature, X.T @ (y - mu) - theta)
    return theta


@fit_logistic.mistake
def stops_when_one_settles(X: FloatArray, y: IntArray) -> FloatArray:
    """You stop as soon as one coefficient settles. Go on until the largest |change| is small."""
    theta, step = np.zeros(X.shape[1]), np.ones(X.shape[1])
    while min(abs(step)) > 1e-8:
        mu = special.expit(X @ theta)
        step[:] = np.linalg.solve(X.T * (mu * (1 - mu)) @ X, X.T @ (y - mu))
        theta += step
    return theta


@fit_logistic.also_correct
def newton(X: FloatArray, y: IntArray) -> FloatArray:
    p = X.shape[1]
    theta, step = np.zeros(p), np.ones(p)
    while max(abs(step)) > 1e-8:
        score, information = np.zeros(p), np.zeros((p, p))
        for row, response in zip(X, y, strict=True):
            mu = 1 / (1 + math.exp(-row @ theta))
            score += (response - mu) * row
            information += mu * (1 - mu) * np.outer(row, row)
        step = np.linalg.inv(information) @ score
        theta += step
    return theta


def _counts(rng: Generator, n: int, p: int, level: float = 1.0) -> dict[str, object]:
    """No count is 0 in the first p rows, so a maximum always exists."""
    X = _design(rng, n, p)
    X[:, 0] = 1
    y = rng.poisson(np.exp(level + X[:, 1:] @ numbers(rng, -0.4, 0.4, p - 1)))
    y[:p] += 1
    return {"X": X, "y": y}


#: The last column has no effect, so its coefficient settles at once. Many counts are 0.
_BALANCED_COUNTS = {
    "X": np.array([[1.0, a, b] for b in (-1, 1) for a in (0, 0, 0, 1, 1, 1)]),
    "y": np.tile([0, 0, 5, 0, 1, 11], 2),
}


@preserves("X", "y")
@from_scratch("models", "optimisers")
@deterministic(
    cases=[partial(_counts, n=5, p=2), partial(_counts, n=60, p=4), _BALANCED_COUNTS],
    extreme=[partial(_counts, n=5, p=2, level=8)],
    rtol=1e-5,
    atol=1e-5,
    returns=("theta", "information"),
)
def fit_glm(X: FloatArray, y: IntArray) -> tuple[FloatArray, FloatArray]:
    """Fit a Poisson regression by Fisher scoring, and give its information matrix.

    `X` has shape (n, p) and the counts `y` shape (n,). Both are NumPy arrays. The y[i] are
    independent and Poisson, with mean μ[i] = exp(`X[i] @ theta`). Do not add an intercept: the
    first column of `X` holds ones already. Counts may be 0. The likelihood has one maximum, at
    which some coefficients may be 0.

    The Fisher information is I = Xᵀ·diag(μ)·X. Add I⁻¹·Xᵀ(y − μ) to theta, and repeat until no
    coefficient moves by more than 10⁻⁸.

    Return `(theta, information)`: the maximum-likelihood estimate, of shape (p,), and I at that
    estimate, of shape (p, p). For full marks it must work with counts in the thousands, where a
    start at 0 overflows. The least-squares fit of log(y + ½) on `X` is a safe start. Any
    method of your own passes that comes within 10⁻⁵.
    """
    return glm.fit_poisson(X, y)


@fit_glm.mistake
def covariance(X: FloatArray, y: IntArray) -> tuple[FloatArray, FloatArray]:
    """Your matrix is the estimate's covariance, the inverse of the information. Do not invert."""
    theta, information = glm.fit_poisson(X, y)
    return theta, np.linalg.inv(information).astype(float)


@fit_glm.mistake
def hessian(X: FloatArray, y: IntArray) -> tuple[FloatArray, FloatArray]:
    """Your matrix is the log-likelihood's Hessian. The information is its negative."""
    theta, information = glm.fit_poisson(X, y)
    return theta, -information


@fit_glm.mistake
def counts_as_weights(X: FloatArray, y: IntArray) -> tuple[FloatArray, FloatArray]:
    """Your information weights the rows by the counts y. Weight them by the fitted means μ."""
    return glm.fit_poisson(X, y).theta, X.T * y @ X


@fit_glm.mistake
def starts_at_zero(X: FloatArray, y: IntArray) -> tuple[FloatArray, FloatArray]:
    """Your fit is NaN, as the first step from 0 overflows. Start from a fit to log(y + ½)."""
    theta = np.zeros(X.shape[1])
    with np.errstate(over="ignore", invalid="ignore"):
        for _ in range(50):
            mu = np.exp(X @ theta)
            information = X.T * mu @ X
            theta += np.linalg.solve(information, X.T @ (y - mu))
    return theta, information


@fit_glm.also_correct
def from_the_mean_count(X: FloatArray, y: IntArray) -> tuple[FloatArray, FloatArray]:
    p = X.shape[1]
    theta, step = np.zeros(p), np.ones(p)
    theta[0] = math.log(y.mean())
    while max(abs(step)) > 1e-8:
        score, information = np.zeros(p), np.zeros((p, p))
        for row, count in zip(X, y, strict=True):
            mu = math.exp(row @ theta)
            score += (count - mu) * row
            information += mu * np.outer(row, row)
        step[:] = np.linalg.solve(information, score)
        theta += step
    return theta, information
