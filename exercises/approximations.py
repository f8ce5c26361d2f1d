"""Posteriors without a Markov chain."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import optimize, special

from fairdraw import deterministic, in_r, preserves, provided, sampler, unchecked
from fairdraw.exercises._model_inputs import balanced_design, numbers, responses
from fairdraw.reference import approximations
from fairdraw.reference.arrays import FloatArray, IntArray

Laplace = tuple[FloatArray, FloatArray, float]
Smoothed = tuple[FloatArray, FloatArray, FloatArray]
Prior = Callable[[Generator], float]
Simulator = Callable[[float, Generator], FloatArray]


def _regression(rng: Generator, n: int, d: int, sd: float) -> dict[str, object]:
    prior_sd = round(sd * rng.uniform(1, 1.3), 5)
    return {"X": numbers(rng, -2, 2, n, d), "y": responses(rng, n), "prior_sd": prior_sd}


@preserves("X", "y")
@deterministic(
    cases=[
        partial(_regression, n=4, d=2, sd=1.5),
        partial(_regression, n=30, d=3, sd=0.5),
        lambda rng: balanced_design(rng, effects=(-1, 0)) | {"prior_sd": 10.0},
    ],
    extreme=[partial(_regression, n=5, d=70, sd=0.001)],
    rtol=1e-4,
    atol=2e-4,
    returns=("mode", "covariance", "log_marginal_likelihood"),
)
def laplace_logistic(X: FloatArray, y: IntArray, prior_sd: float) -> Laplace:
    """Approximate the posterior of a logistic regression by Laplace's method.

    `X` is a NumPy array of shape (n, d), to which no intercept is added, and `y` holds n 0s and 1s.
    Given θ, y[i] is 1 with probability 1 / (1 + exp(−X[i] @ θ)). The prior is N(0, prior_sd²·I),
    with prior_sd from 0.001 to 10. Some coordinates of the mode may be 0, and d ≥ 2. Let f(θ) be
    the log-likelihood plus the log-density of the prior, with every constant.

    Return a tuple of three:

    1. The mode m of f, of shape (d,), to six decimals or better. Newton's method from 0 will do.
    2. The covariance Σ, of shape (d, d): the inverse of minus the Hessian of f at m.
    3. The estimate of the log marginal likelihood, f(m) + (d/2)·log(2π) + ½·log det Σ.

    For full marks it must stay finite for d = 70 and prior_sd = 0.001, where det Σ underflows.
    """
    return approximations.laplace_logistic(X, y, prior_sd)


@laplace_logistic.mistake
def precision_for_covariance(X: FloatArray, y: IntArray, prior_sd: float) -> Laplace:
    """Your matrix is minus the Hessian, which is the precision. Invert it."""
    mode, covariance, log_evidence = approximations.laplace_logistic(X, y, prior_sd)
    return mode, np.linalg.inv(covariance).astype(float), log_evidence


@laplace_logistic.mistake
def sd_for_variance(X: FloatArray, y: IntArray, prior_sd: float) -> Laplace:
    """Your prior has the variance prior_sd. Square it."""
    return approximations.laplace_logistic(X, y, math.sqrt(prior_sd))


@laplace_logistic.mistake
def prior_not_normalised(X: FloatArray, y: IntArray, prior_sd: float) -> Laplace:
    """Your marginal likelihood lacks the prior's constant, −(d/2)·log(2π·prior_sd²)."""
    mode, covariance, log_evidence = approximations.laplace_logistic(X, y, prior_sd)
    return mode, covariance, log_evidence + len(mode) / 2 * math.log(2 * math.pi * prior_sd**2)


@laplace_logistic.mistake
def determinant_underflows(X: FloatArray, y: IntArray, prior_sd: float) -> Laplace:
    """Your determinant is out of a float's range. Take its log directly, from a Cholesky factor."""
    mode, covariance, log_evidence = approximations.laplace_logistic(X, y, prior_sd)
    return mode, covariance, log_evidence if np.linalg.det(covariance) else -math.inf


@laplace_logistic.also_correct
def newton_by_rows(X: FloatArray, y: IntArray, prior_sd: float) -> Laplace:
    d = X.shape[1]
    theta = np.zeros(d)
    for _ in range(20):
        gradient, precision, log_likelihood = -theta / prior_sd**2, np.eye(d) / prior_sd**2, 0.0
        for row, response in zip(X, y, strict=True):
            p = 1 / (1 + math.exp(-row @ theta))
            gradient += (response - p) * row
            precision += p * (1 - p) * np.outer(row, row)
            log_likelihood += math.log(p if response else 1 - p)
        theta += np.linalg.solve(precision, gradient)
    log_prior = -theta @ theta / (2 * prior_sd**2) - d * math.log(prior_sd)
    log_evidence = log_likelihood + log_prior - np.log(np.linalg.eigvalsh(precision)).sum() / 2
    return theta, np.linalg.inv(precision).astype(float), float(log_evidence)


@laplace_logistic.also_correct
def library_optimiser(X: FloatArray, y: IntArray, prior_sd: float) -> Laplace:
    def loss(z: FloatArray) -> float:
        return float(np.logaddexp(0, (1 - 2 * y) * (X @ z) * prior_sd).sum() + z @ z / 2)

    found = optimize.minimize(loss, np.zeros(X.shape[1]), tol=1e-6)
    p = special.expit(X @ found.x * prior_sd)
    relative = np.eye(X.shape[1]) + prior_sd**2 * X.T @ np.diag(p * (1 - p)) @ X
    log_evidence = -found.fun - math.log(np.linalg.det(relative)) / 2
    return found.x * prior_sd, prior_sd**2 * np.linalg.inv(relative), log_evidence


def _series(rng: Generator, n: int, n_grid: int, height: float = 2) -> dict[str, object]:
    return {
        "y": np.round(height * (np.sin(np.arange(n) / 2) + rng.normal(0, 0.4, n)), 2),
        "noise_sd": round(rng.uniform(0.4, 0.8), 2),
        "precisions": np.arange(1, n_grid + 1) * round(rng.uniform(0.3, 0.6), 2),
        "prior_rate": round(rng.uniform(0.3, 0.7), 2),
    }


def _curves(result: Smoothed, **arguments: object) -> dict[str, FloatArray]:
    names = "The weight of each precision", "The posterior means", "The posterior sds"
    return dict(zip(names, result, strict=True))


@preserves("y")
@in_r(wording={"t = 2, …, n − 1": "t = 3, …, n", "three arrays": "three vectors"})
@deterministic(
    cases=[partial(_series, n=4, n_grid=3), partial(_series, n=20, n_grid=12)],
    extreme=[partial(_series, n=40, n_grid=4, height=60), partial(_series, n=3, n_grid=2)],
    floor=1e-9,
    plot=_curves,
    returns=("weights", "mean", "sd"),
)
def nested_laplace_smoother(
    y: FloatArray, noise_sd: float, precisions: FloatArray, prior_rate: float
) -> Smoothed:
    """Smooth a series by nested Laplace approximation, with a second-order random walk.

    `y` is a NumPy array of n ≥ 3 observations, independent given η, with y[t] ~ N(η[t], noise_sd²).
    Given a precision θ, the prior density of η is proportional to
    θ^((n − 2)/2) · exp(−θ/2 · Σ (η[t] − 2η[t−1] + η[t−2])²), summed over t = 2, …, n − 1. The prior
    of θ is exponential with rate `prior_rate`. `precisions` holds two or more evenly spaced θs.

    1. For each θ of the grid, find the law of η given θ and y. It is normal.
    2. Give θ a weight proportional to p(θ)·p(η | θ)·p(y | η) / p(η | θ, y), which is the same for
       any η. Scale the weights to sum to 1, with no special treatment of the grid's ends.
    3. The posterior of η is the mixture of those normal laws, with those weights.

    Return a tuple of three arrays: the weights, and the mixture's mean and sd of each η[t]. For
    full marks it must cope with a series so rough that every unscaled weight underflows to 0.
    """
    return approximations.nested_laplace_smoother(y, noise_sd, precisions, prior_rate)


def _fits(y: FloatArray, noise_sd: float, precisions: FloatArray) -> list[FloatArray]:
    fits = [approximations.smooth(y, noise_sd, precision) for precision in precisions]
    return [np.array(column) for column in zip(*fits, strict=True)]


def _mixed(weights: FloatArray, means: FloatArray, variances: FloatArray) -> Smoothed:
    mean = weights @ means
    return weights, mean, np.sqrt(weights @ (variances + (means - mean) ** 2))


@nested_laplace_smoother.mistake
def full_rank(precisions: FloatArray, prior_rate: float, **rest: Any) -> Smoothed:
    """Your weights have θ^(n/2). There are only n − 2 second differences."""
    logs, means, variances = _fits(precisions=precisions, **rest)
    weights = special.softmax(logs + np.log(precisions) - prior_rate * precisions)
    return _mixed(weights, means, variances)


@nested_laplace_smoother.mistake
def no_denominator(
    y: FloatArray, noise_sd: float, precisions: FloatArray, prior_rate: float
) -> Smoothed:
    """Your weights are not divided by p(η | θ, y). Even at its mode, that depends on θ."""
    logs, means, variances = _fits(y, noise_sd, precisions)
    roughness = np.linalg.svd(np.diff(np.eye(len(y)), 2), compute_uv=False) ** 2
    logs += np.log1p(noise_sd**2 * np.outer(precisions, roughness)).sum(axis=1) / 2
    return _mixed(special.softmax(logs - prior_rate * precisions), means, variances)


@nested_laplace_smoother.mistake
def variance_within_only(
    y: FloatArray, noise_sd: float, precisions: FloatArray, prior_rate: float
) -> Smoothed:
    """Your sds are too small. A mixture's variance includes the spread of its components' means."""
    weights, mean, _ = approximations.nested_laplace_smoother(y, noise_sd, precisions, prior_rate)
    return weights, mean, np.sqrt(weights @ _fits(y, noise_sd, precisions)[2])


@nested_laplace_smoother.mistake
def weights_underflow(precisions: FloatArray, prior_rate: float, **rest: Any) -> Smoothed:
    """Your weights are 0/0. Subtract the largest log-weight before you exponentiate."""
    logs, means, variances = _fits(precisions=precisions, **rest)
    weights = np.exp(logs - prior_rate * precisions)
    with np.errstate(invalid="ignore"):
        return _mixed(weights / weights.sum(), means, variances)


@nested_laplace_smoother.also_correct
def evaluated_at_zero(
    y: FloatArray, noise_sd: float, precisions: FloatArray, prior_rate: float
) -> Smoothed:
    n, logs, means, squares = len(y), [], [], []
    for theta in precisions:
        Q = np.eye(n) / noise_sd**2
        for t in range(2, n):
            Q[t - 2 : t + 1, t - 2 : t + 1] += theta * np.outer([1, -2, 1], [1, -2, 1])
        mean = np.linalg.solve(Q, y / noise_sd**2)
        log_conditional = np.log(np.diag(np.linalg.cholesky(Q))).sum() - mean @ Q @ mean / 2
        logs.append((n - 2) / 2 * math.log(theta) - prior_rate * theta - log_conditional)
        means.append(mean)
        squares.append(np.diag(np.linalg.inv(Q)) + mean**2)
    weights = np.exp(np.array(logs) - max(logs))
    weights /= weights.sum()
    return weights, weights @ means, np.sqrt(weights @ squares - (weights @ means) ** 2)


@provided
def uniform_prior(rng: Generator) -> float:
    return rng.random()


@provided
def count_successes(theta: float, rng: Generator) -> FloatArray:
    return np.array([rng.binomial(6, theta)], dtype=float)


@provided
def measure_twice(theta: float, rng: Generator) -> FloatArray:
    return np.array([rng.normal(9 * theta), rng.normal(9 * theta)])


@unchecked("that each draw comes from simulating and comparing")
@sampler(
    cases=[
        {"sample_prior": uniform_prior, "simulate": simulate}
        | {"observed": np.array(observed), "tolerance": tolerance}
        for simulate, observed, tolerance in [
            (count_successes, [4.0], 1.0),
            (measure_twice, [3.0, 4.0], 3.0),
        ]
    ],
    effect=0.04,
)
def rejection_abc(
    sample_prior: Prior,
    simulate: Simulator,
    observed: FloatArray,
    tolerance: float,
    size: int,
    rng: Generator,
) -> FloatArray:
    """Draw `size` values of a parameter by approximate Bayesian computation.

    `sample_prior(rng)` returns one number θ. `simulate(θ, rng)` returns the summaries of one data
    set simulated under it: a 1-D NumPy array of the same length as `observed`, which may be 1. The
    summaries may be counts, and `tolerance` is positive.

    Draw θ, simulate once, and keep θ if the Euclidean distance between the summaries and `observed`
    is at most `tolerance`. Repeat with a new θ until `size` are kept, and return them as an array.
    """
    return approximations.rejection_abc(sample_prior, simulate, observed, tolerance, size, rng)


@rejection_abc.mistake
def strictly_within(tolerance: float, **rest: Any) -> FloatArray:
    """You reject a distance that equals the tolerance. For counts that matters: compare with ≤."""
    tolerance = math.nextafter(tolerance, 0)
    return approximations.rejection_abc(tolerance=tolerance, **rest)


@rejection_abc.mistake
def squared_distance(tolerance: float, **rest: Any) -> FloatArray:
    """You compare the squared distance with the tolerance. Take its square root."""
    tolerance = math.sqrt(tolerance)
    return approximations.rejection_abc(tolerance=tolerance, **rest)


@rejection_abc.mistake
def city_block_distance(
    simulate: Simulator, observed: FloatArray, rng: Generator, **rest: Any
) -> FloatArray:
    """Your distance is the sum of the absolute differences. Use the Euclidean distance."""

    def distance(theta: float, rng: Generator) -> FloatArray:
        return np.array([np.abs(simulate(theta, rng) - observed).sum()])

    return approximations.rejection_abc(simulate=distance, observed=np.zeros(1), rng=rng, **rest)


@rejection_abc.also_correct
def until_full(
    sample_prior: Prior,
    simulate: Simulator,
    observed: FloatArray,
    tolerance: float,
    size: int,
    rng: Generator,
) -> FloatArray:
    kept: list[float] = []
    while len(kept) < size:
        theta = sample_prior(rng)
        if np.sum((simulate(theta, rng) - observed) ** 2) <= tolerance**2:
            kept.append(theta)
    return np.array(kept)
