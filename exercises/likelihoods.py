"""Log-likelihoods."""

import math
from functools import partial
from typing import Any

import numpy as np
import scipy
from numpy.random import Generator
from scipy import special

from fairdraw import deterministic, from_scratch, in_r, preserves
from fairdraw.exercises._model_inputs import (
    binary_regression,
    huge_predictors,
    numbers,
    probabilities,
)
from fairdraw.reference import mixtures, regression
from fairdraw.reference.arrays import FloatArray, IntArray

# Ordinary inputs are bounded, so that no naive formula overflows on them. Every sd exceeds
# 1/√(2π), so that all terms are negative and a relative tolerance never meets a total near 0.


def _linear(rng: Generator, n: int, p: int, outlier: float = 0.0) -> dict[str, object]:
    theta, X, sd = numbers(rng, -2, 2, p), numbers(rng, -2, 2, n, p), numbers(rng, 1.3, 3).item()
    y = X @ theta + sd * numbers(rng, -3, 3, n)
    y[0] += outlier * sd
    return {"theta": theta, "sd": sd, "X": X, "y": y.round(2)}


def _quadratic_in_years(rng: Generator) -> dict[str, object]:
    """An ill-conditioned design: terms in the millions cancel to leave a predictor below 100."""
    X = np.vander(np.arange(1990.0, 2011.0), 3, increasing=True)
    theta = rng.uniform(0.5, 1) * np.array([2000.0**2, -2 * 2000.0, 1.0])
    return {"theta": theta, "sd": 0.8, "X": X, "y": X @ theta + numbers(rng, -2, 2, len(X))}


@preserves("theta", "X", "y")
@from_scratch("least_squares", "models")
@deterministic(
    cases=[partial(_linear, n=3, p=2), partial(_linear, n=40, p=4), partial(_linear, n=5, p=1)],
    extreme=[
        partial(_linear, n=3, p=2, outlier=60),
        _quadratic_in_years,
        partial(_linear, n=1, p=3),
    ],
    up_to_constant=("theta", "sd"),
)
def linear_log_likelihood(theta: FloatArray, sd: float, X: FloatArray, y: FloatArray) -> float:
    """Compute the log-likelihood of a linear regression with normal errors.

    `X` has shape (n, p), `theta` (p,) and `y` (n,), all NumPy arrays. The y[i] are independent and
    normal, with mean `X[i] @ theta` and standard deviation `sd`. Do not add an intercept. Either n
    or p may be 1, and `sd` is positive.

    Return the sum of the n log-densities, with every constant. For full marks it must stay accurate
    with an outlier 60 standard deviations away, and when the columns of `X` are nearly collinear.
    """
    return regression.linear_log_likelihood(theta, sd, X, y)


@linear_log_likelihood.mistake
def no_two_pi(theta: FloatArray, sd: float, X: FloatArray, y: FloatArray) -> float:
    """Your value is too high by n·log(2π) / 2. Keep the density's factor 1 / √(2π)."""
    return regression.linear_log_likelihood(theta, sd, X, y) + len(y) * math.log(2 * math.pi) / 2


@linear_log_likelihood.mistake
def exponent_only(theta: FloatArray, sd: float, X: FloatArray, y: FloatArray) -> float:
    """Your value holds only the squared residuals. Each observation also adds −log(sd·√(2π))."""
    return float(-np.sum(((y - X @ theta) / sd) ** 2) / 2)


@linear_log_likelihood.mistake
def sd_as_variance(theta: FloatArray, sd: float, X: FloatArray, y: FloatArray) -> float:
    """Your value treats `sd` as the variance. The variance is sd²."""
    return regression.linear_log_likelihood(theta, math.sqrt(sd), X, y)


@linear_log_likelihood.mistake
def log_of_the_density(theta: FloatArray, sd: float, X: FloatArray, y: FloatArray) -> float:
    """Your value is −∞, as an outlier's density underflows to 0. Write out its logarithm."""
    with np.errstate(divide="ignore"):
        return float(np.log(scipy.stats.norm.pdf(y, X @ theta, sd)).sum())


@linear_log_likelihood.also_correct
def row_by_row(theta: FloatArray, sd: float, X: FloatArray, y: FloatArray) -> float:
    total = 0.0
    for row, response in zip(X, y, strict=True):
        residual = response - sum(row * theta)
        total -= math.log(2 * math.pi * sd**2) / 2 + residual**2 / (2 * sd**2)
    return total


@preserves("theta", "X", "y")
@from_scratch("models")
@deterministic(
    cases=[
        partial(binary_regression, n=3, p=2),
        partial(binary_regression, n=40, p=4),
        partial(binary_regression, n=5, p=1),
    ],
    extreme=[huge_predictors, partial(binary_regression, n=1, p=3)],
)
def logistic_log_likelihood(theta: FloatArray, X: FloatArray, y: IntArray) -> float:
    """Compute the log-likelihood of a logistic regression.

    `X` has shape (n, p), `theta` (p,) and `y` (n,), all NumPy arrays. The y[i] are independent, and
    each is 1 with probability 1 / (1 + exp(−η)), where η is `X[i] @ theta`, and 0 otherwise. Do not
    add an intercept. Either n or p may be 1.

    Return the sum of the n log-probabilities. For full marks it must stay finite and accurate when
    η is around ±800, where exp(η) overflows.
    """
    return regression.logistic_log_likelihood(theta, X, y)


@logistic_log_likelihood.mistake
def exp_overflows(theta: FloatArray, X: FloatArray, y: IntArray) -> float:
    """Your value is −∞, as exp(η) overflows. Instead take max(η, 0) + log(1 + exp(−|η|))."""
    with np.errstate(over="ignore"):
        return float(np.sum(y * (X @ theta) - np.log(1 + np.exp(X @ theta))))


@logistic_log_likelihood.mistake
def probabilities_first(theta: FloatArray, X: FloatArray, y: IntArray) -> float:
    """Your value is NaN, as probabilities round to 0 or 1. Find their logs directly from η."""
    p = special.expit(X @ theta)
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(np.sum(y * np.log(p) + (1 - y) * np.log(1 - p)))


@logistic_log_likelihood.mistake
def no_normaliser(theta: FloatArray, X: FloatArray, y: IntArray) -> float:
    """Your value is the sum of y·η alone. Subtract log(1 + exp(η)) for each observation."""
    return float(y @ X @ theta)


@logistic_log_likelihood.mistake
def ones_only(theta: FloatArray, X: FloatArray, y: IntArray) -> float:
    """Your value covers only the rows where y is 1. Each other row adds log(1 − probability)."""
    return regression.logistic_log_likelihood(theta, X[y == 1], y[y == 1])


@logistic_log_likelihood.mistake
def responses_swapped(theta: FloatArray, X: FloatArray, y: IntArray) -> float:
    """Your value fits 1 − y instead of y. The probability of a 1 has exp(−η) in it, not exp(η)."""
    return regression.logistic_log_likelihood(theta, X, 1 - y)


@logistic_log_likelihood.also_correct
def by_sign(theta: FloatArray, X: FloatArray, y: IntArray) -> float:
    total = 0.0
    for eta, response in zip(X @ theta, y, strict=True):
        total += response * eta - max(eta, 0) - math.log1p(math.exp(-abs(eta)))
    return total


@preserves("theta", "X", "y")
@from_scratch("models")
@in_r(wording={"SciPy has a function for log Φ.": "`pnorm` can give log Φ."})
@deterministic(
    cases=[
        partial(binary_regression, n=3, p=2, limit=1),
        partial(binary_regression, n=40, p=4, limit=1),
        partial(binary_regression, n=5, p=1),
    ],
    extreme=[partial(huge_predictors, slope=6), partial(binary_regression, n=1, p=3, limit=1)],
)
def probit_log_likelihood(theta: FloatArray, X: FloatArray, y: IntArray) -> float:
    """Compute the log-likelihood of a probit regression.

    `X` has shape (n, p), `theta` (p,) and `y` (n,), all NumPy arrays. The y[i] are independent, and
    each is 1 with probability Φ(η), and 0 otherwise. Φ is the standard normal distribution
    function, and η is `X[i] @ theta`. Do not add an intercept. Either n or p may be 1.

    Return the sum of the n log-probabilities. For full marks it must stay finite and accurate when
    η is around ±50, where Φ(η) rounds to 0 or 1. SciPy has a function for log Φ.
    """
    return regression.probit_log_likelihood(theta, X, y)


@probit_log_likelihood.mistake
def logistic_link(theta: FloatArray, X: FloatArray, y: IntArray) -> float:
    """Your value is that of a logistic regression. The probability of a 1 is Φ(η) here."""
    return regression.logistic_log_likelihood(theta, X, y)


@probit_log_likelihood.mistake
def density_for_cdf(theta: FloatArray, X: FloatArray, y: IntArray) -> float:
    """Your value uses the normal density. Φ is the distribution function: `cdf`, not `pdf`."""
    density = scipy.stats.norm.pdf(X @ theta)
    with np.errstate(divide="ignore"):
        return float(np.log(np.where(y, density, 1 - density)).sum())


@probit_log_likelihood.mistake
def cdf_first(theta: FloatArray, X: FloatArray, y: IntArray) -> float:
    """Your value is NaN, as Φ rounds to 0 or 1. Use `norm.logcdf`, of η for a 1 and −η for a 0."""
    p = special.ndtr(X @ theta)
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(np.sum(y * np.log(p) + (1 - y) * np.log(1 - p)))


@probit_log_likelihood.also_correct
def either_tail(theta: FloatArray, X: FloatArray, y: IntArray) -> float:
    total = 0.0
    for eta, response in zip(X @ theta, y, strict=True):
        total += scipy.stats.norm.logcdf(eta) if response == 1 else scipy.stats.norm.logsf(eta)
    return total


def _mixture(rng: Generator, n: int, k: int, d: int, outlier: float = 0.0) -> dict[str, object]:
    weights = probabilities(rng, k)
    Y = numbers(rng, -3, 3, n, d)
    Y[0] += outlier
    means, sds = numbers(rng, -2, 2, k, d), numbers(rng, 0.6, 2.5, k)
    return {"weights": weights, "means": means, "sds": sds, "Y": Y}


@preserves("weights", "means", "sds", "Y")
@from_scratch("models")
@in_r(wording={"means[k]": "means[k, ]"})
@deterministic(
    cases=[
        partial(_mixture, n=3, k=2, d=1),
        partial(_mixture, n=4, k=3, d=2),
        partial(_mixture, n=30, k=4, d=3),
    ],
    extreme=[partial(_mixture, n=4, k=3, d=2, outlier=200)],
    up_to_constant=("means", "sds"),
)
def gmm_log_likelihood(
    weights: FloatArray, means: FloatArray, sds: FloatArray, Y: FloatArray
) -> float:
    """Compute the log-likelihood of a mixture of spherical Gaussians.

    `weights` and `sds` have shape (K,), `means` (K, d) and `Y` (n, d), all NumPy arrays. The rows
    of `Y` are independent. Each picks component k with probability weights[k], and is then normal
    with mean means[k] and covariance sds[k]²·I. The weights are positive and sum to 1. Here n and K
    are at least 2, and d may be 1.

    Return the sum of the n log-densities, with every constant. For full marks it must stay finite
    and accurate when a row lies so far from every mean that its densities underflow to 0.
    """
    return mixtures.gmm_log_likelihood(weights, means, sds, Y)


@gmm_log_likelihood.mistake
def complete_data(weights: FloatArray, means: FloatArray, sds: FloatArray, Y: FloatArray) -> float:
    """Your value is EM's expected complete-data log-likelihood. Sum over k, then take the log."""
    log_joint = mixtures.gmm_log_joint(weights, means, sds, Y)
    return float(np.sum(special.softmax(log_joint, axis=1) * log_joint))


@gmm_log_likelihood.mistake
def no_constant(weights: FloatArray, means: FloatArray, sds: FloatArray, Y: FloatArray) -> float:
    """Your value is too high by n·d·log(2π) / 2. Keep the density's factor (2π)^(−d/2)."""
    return mixtures.gmm_log_likelihood(weights, means, sds, Y) + Y.size * math.log(2 * math.pi) / 2


@gmm_log_likelihood.mistake
def constant_of_one_dimension(sds: FloatArray, Y: FloatArray, **rest: Any) -> float:
    """Your value is right only when d is 1. Raise the factor 1 / (sd·√(2π)) to the power d."""
    excess = (Y.shape[1] - 1) * np.log(sds * math.sqrt(2 * math.pi))
    log_joint = mixtures.gmm_log_joint(sds=sds, Y=Y, **rest) + excess
    return float(special.logsumexp(log_joint, axis=1).sum())


@gmm_log_likelihood.mistake
def sds_as_variances(sds: FloatArray, **rest: Any) -> float:
    """Your value treats `sds` as variances. Component k has covariance sds[k]²·I."""
    return mixtures.gmm_log_likelihood(sds=np.sqrt(sds), **rest)


@gmm_log_likelihood.mistake
def underflows(weights: FloatArray, means: FloatArray, sds: FloatArray, Y: FloatArray) -> float:
    """Your value is −∞, as far-off densities underflow to 0. Add their logs with `logsumexp`."""
    with np.errstate(divide="ignore"):
        return float(np.log(np.exp(mixtures.gmm_log_joint(weights, means, sds, Y)).sum(1)).sum())


@gmm_log_likelihood.also_correct
def component_by_component(
    weights: FloatArray, means: FloatArray, sds: FloatArray, Y: FloatArray
) -> float:
    log_terms = [
        math.log(weight) + scipy.stats.norm.logpdf(Y, mean, sd).sum(axis=1)
        for weight, mean, sd in zip(weights, means, sds, strict=True)
    ]
    return float(special.logsumexp(log_terms, axis=0).sum())
