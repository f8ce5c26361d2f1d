"""Monte Carlo estimates and their standard errors."""

import math
import statistics
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw import deterministic, preserves, provided, sampler
from fairdraw.reference import continuous, monte_carlo
from fairdraw.reference.arrays import Elementwise, FloatArray, Sampler

Pair = tuple[float, float]

# Dividing by n or by n − 1 shifts the standard error's law by about 1/√(2n) of its spread, so no
# affordable n lets both pass. The statements fix n − 1, and n is small enough to name the other.


def _estimate_and_error(draw: FloatArray, **case: object) -> dict[str, float]:
    numbers = np.ravel(draw).tolist()
    if len(numbers) != 2:
        raise ValueError("two numbers are needed: the estimate and its standard error")
    estimate, error = numbers
    if error <= 0:
        raise ValueError("the standard error must be positive")
    return {
        "the estimate": estimate,
        "the standard error": error,
        "the estimate over its standard error": estimate / error,
    }


@provided
def square(x: FloatArray) -> FloatArray:
    return x**2


@provided
def damped(x: FloatArray) -> FloatArray:
    return 3 * np.exp(-2 * x)


@provided
def sample_near_three(size: int, rng: Generator) -> FloatArray:
    return rng.normal(3.0, 0.8, size)


@provided
def sample_unit_interval(size: int, rng: Generator) -> FloatArray:
    return rng.random(size)


@sampler(
    cases=[
        {"h": damped, "sample": sample_unit_interval, "n": 5},
        {"h": square, "sample": sample_near_three, "n": 12},
    ],
    summary=_estimate_and_error,
    effect=0.05,
    returns=("estimate", "standard_error"),
)
def monte_carlo_estimate(h: Elementwise, sample: Sampler, n: int, rng: Generator) -> Pair:
    """Estimate the expectation of h(X) from `n` draws of X, with a standard error.

    `sample(n, rng)` returns a vector of n independent draws of X, even when n is 1. `h` takes a
    number or a NumPy array, and acts on each element.

    Return the pair (estimate, standard error). The estimate is the mean of the n ≥ 2 values of h.
    Its standard error is s / √n, where s is the standard deviation of those same values, with n − 1
    in the denominator (`ddof=1`).
    """
    return monte_carlo.plain(h, sample, n, rng)


@monte_carlo_estimate.mistake
def spread_of_one_term(h: Elementwise, sample: Sampler, n: int, rng: Generator) -> Pair:
    """Your standard error is the spread of a single value of h. For their mean, divide by √n."""
    estimate, error = monte_carlo.plain(h, sample, n, rng)
    return estimate, error * math.sqrt(n)


@monte_carlo_estimate.mistake
def variance_of_the_mean(h: Elementwise, sample: Sampler, n: int, rng: Generator) -> Pair:
    """Your standard error is the estimate's variance, s² / n. Take its square root."""
    estimate, error = monte_carlo.plain(h, sample, n, rng)
    return estimate, error**2


@monte_carlo_estimate.mistake
def no_root_of_n(h: Elementwise, sample: Sampler, n: int, rng: Generator) -> Pair:
    """Your standard error is s / n. Divide s by √n."""
    estimate, error = monte_carlo.plain(h, sample, n, rng)
    return estimate, error / math.sqrt(n)


@monte_carlo_estimate.mistake
def divides_by_n(h: Elementwise, sample: Sampler, n: int, rng: Generator) -> Pair:
    """Your standard error is a little small: divide the variance by n − 1 (NumPy: `ddof=1`)."""
    estimate, error = monte_carlo.plain(h, sample, n, rng)
    return estimate, error * math.sqrt(1 - 1 / n)


@monte_carlo_estimate.also_correct
def running_sums(h: Elementwise, sample: Sampler, n: int, rng: Generator) -> Pair:
    total = total_of_squares = 0.0
    for _ in range(n):
        value = h(sample(1, rng))[0]
        total += value
        total_of_squares += value**2
    variance = (total_of_squares - total**2 / n) / (n - 1)
    return total / n, math.sqrt(variance / n)


@sampler(
    cases=[{"threshold": 4.0, "rate": 2.5, "n": 6}, {"threshold": 1.5, "rate": 0.8, "n": 11}],
    summary=_estimate_and_error,
    effect=0.05,
    returns=("estimate", "standard_error"),
)
def importance_normal_tail(threshold: float, rate: float, n: int, rng: Generator) -> Pair:
    """Estimate P(Z > threshold) for a standard normal Z by importance sampling.

    Draw `n` independent proposals X = threshold + E, where E is exponential with mean 1 / rate.
    Their density is g(x) = rate·exp(−rate·(x − threshold)). Give each the weight φ(X) / g(X), where
    φ is the standard normal density. `threshold` and `rate` are positive, and n ≥ 2.

    Return the pair (estimate, standard error). The estimate is the mean of the n weights. Its
    standard error is s / √n, where s is the standard deviation of those same weights, with n − 1 in
    the denominator (`ddof=1`).
    """
    return monte_carlo.normal_tail(threshold, rate, n, rng)


@importance_normal_tail.mistake
def proposal_not_shifted(threshold: float, rate: float, n: int, rng: Generator) -> Pair:
    """Your weights divide by rate·exp(−rate·x). The proposal's density has x − threshold in it."""
    estimate, error = monte_carlo.normal_tail(threshold, rate, n, rng)
    return estimate * math.exp(rate * threshold), error * math.exp(rate * threshold)


@importance_normal_tail.mistake
def core_for_density(threshold: float, rate: float, n: int, rng: Generator) -> Pair:
    """Your estimate is too large by a factor of √(2π). φ(x) is exp(−x² / 2) / √(2π)."""
    estimate, error = monte_carlo.normal_tail(threshold, rate, n, rng)
    return estimate * math.sqrt(2 * math.pi), error * math.sqrt(2 * math.pi)


@importance_normal_tail.mistake
def rate_as_scale(threshold: float, rate: float, n: int, rng: Generator) -> Pair:
    """Your proposals exceed the threshold by `rate` on average, not by 1 / rate."""
    x = threshold + continuous.exponential(1 / rate, n, rng)
    return monte_carlo.average(monte_carlo.normal_tail_weights(x, threshold, rate))


@importance_normal_tail.mistake
def spread_of_one_weight(threshold: float, rate: float, n: int, rng: Generator) -> Pair:
    """Your standard error is the spread of a single weight. For their mean, divide by √n."""
    estimate, error = monte_carlo.normal_tail(threshold, rate, n, rng)
    return estimate, error * math.sqrt(n)


@importance_normal_tail.mistake
def weights_divided_by_n(threshold: float, rate: float, n: int, rng: Generator) -> Pair:
    """Your standard error is a little small: divide the variance by n − 1 (NumPy: `ddof=1`)."""
    estimate, error = monte_carlo.normal_tail(threshold, rate, n, rng)
    return estimate, error * math.sqrt(1 - 1 / n)


@importance_normal_tail.also_correct
def weight_by_weight(threshold: float, rate: float, n: int, rng: Generator) -> Pair:
    weights = []
    for _ in range(n):
        x = threshold + rng.exponential(1 / rate)
        target = math.exp(-(x**2) / 2) / math.sqrt(2 * math.pi)
        weights.append(target / (rate * math.exp(-rate * (x - threshold))))
    return sum(weights) / n, statistics.stdev(weights) / math.sqrt(n)


@provided
def quarter_circle(x: FloatArray) -> FloatArray:
    return 4 * np.sqrt(1 - x**2)


@sampler(
    cases=[{"h": damped, "n_pairs": 5}, {"h": quarter_circle, "n_pairs": 12}],
    summary=_estimate_and_error,
    effect=0.05,
    returns=("estimate", "standard_error"),
)
def antithetic_estimate(h: Elementwise, n_pairs: int, rng: Generator) -> Pair:
    """Estimate the integral of `h` over (0, 1) from antithetic pairs, with a standard error.

    Draw `n_pairs` ≥ 2 independent uniforms U, and evaluate h at each U and at its partner 1 − U.
    `h` takes a number or a NumPy array, and acts on each element.

    Return the pair (estimate, standard error). The estimate is the mean of all 2·n_pairs values.
    Partners are dependent, so the standard error is s / √n_pairs, where s is the standard deviation
    of the pairs' means, with n_pairs − 1 in the denominator (`ddof=1`).
    """
    return monte_carlo.antithetic(h, n_pairs, rng)


@antithetic_estimate.mistake
def pairing_ignored(h: Elementwise, n_pairs: int, rng: Generator) -> Pair:
    """Your standard error treats all the values as independent. Average each pair first."""
    u = rng.random(n_pairs)
    return monte_carlo.average(h(np.append(u, 1 - u)))


@antithetic_estimate.mistake
def partners_drawn_afresh(h: Elementwise, n_pairs: int, rng: Generator) -> Pair:
    """Your partners are independent, so nothing cancels. Use the same U in h(U) and h(1 − U)."""
    return monte_carlo.average((h(rng.random(n_pairs)) + h(1 - rng.random(n_pairs))) / 2)


@antithetic_estimate.mistake
def values_counted(h: Elementwise, n_pairs: int, rng: Generator) -> Pair:
    """Your standard error is too small by a factor of √2. Divide by √n_pairs, not √(2·n_pairs)."""
    estimate, error = monte_carlo.antithetic(h, n_pairs, rng)
    return estimate, error / math.sqrt(2)


@antithetic_estimate.mistake
def pairs_divided_by_n(h: Elementwise, n_pairs: int, rng: Generator) -> Pair:
    """Your standard error is a little small: divide the variance by n − 1 (NumPy: `ddof=1`)."""
    estimate, error = monte_carlo.antithetic(h, n_pairs, rng)
    return estimate, error * math.sqrt(1 - 1 / n_pairs)


@antithetic_estimate.also_correct
def pair_by_pair(h: Elementwise, n_pairs: int, rng: Generator) -> Pair:
    means = []
    for _ in range(n_pairs):
        u = rng.uniform()
        means.append(h(np.array([u, 1 - u])).mean())
    return float(np.mean(means)), math.sqrt(np.var(means, ddof=1) / n_pairs)


def _weighted(rng: Generator, n: int, constant: float = 0.0) -> dict[str, object]:
    # Distinct values of one sign keep the estimate and its standard error away from 0.
    values = rng.choice(np.arange(50, 500), n, replace=False) / 100
    log_target, log_proposal = rng.uniform(-4, 0, (2, n)).round(2)
    return {"values": values, "log_target": log_target + constant, "log_proposal": log_proposal}


def _far_apart(rng: Generator) -> dict[str, object]:
    """The proposal's densities underflow too, and one weight is nothing beside the others."""
    log_proposal = rng.uniform(-1004, -1000, 3).round(2)
    log_target = np.append(rng.uniform(-4, 0, 2).round(2), -3000)
    return _weighted(rng, 3) | {"log_target": log_target, "log_proposal": log_proposal}


Weighted = tuple[FloatArray, float, float]


@preserves("values", "log_target", "log_proposal")
@deterministic(
    cases=[partial(_weighted, n=3), partial(_weighted, n=40)],
    extreme=[
        partial(_weighted, n=3, constant=-1000),
        partial(_weighted, n=5, constant=1000),
        _far_apart,
    ],
    returns=("weights", "estimate", "standard_error"),
)
def self_normalised_estimate(
    values: FloatArray, log_target: FloatArray, log_proposal: FloatArray
) -> Weighted:
    """Estimate E h(X) by importance sampling, when the target is known only up to a constant.

    The arguments are NumPy vectors with one entry for each draw x from the proposal: h(x), the log
    of the target's unnormalised density at x, and the log of the proposal's density at x.

    Return (weights, estimate, standard error). The weights w are proportional to target / proposal,
    and sum to 1. The estimate is μ = Σ w[i]·values[i], and its standard error is the square root of
    Σ w[i]²·(values[i] − μ)². For full marks they must stay accurate when some or all of the
    logarithms are in the thousands, of either sign, where their exponentials overflow or underflow.
    """
    log_weights = log_target - log_proposal
    estimate, error = monte_carlo.self_normalised(values, log_weights)
    return monte_carlo.normalised_weights(log_weights), estimate, error


def _from_weights(weights: FloatArray, values: FloatArray) -> Weighted:
    estimate = float(weights @ values)
    return weights, estimate, float(np.linalg.norm(weights * (values - estimate)))


@self_normalised_estimate.mistake
def ratio_upside_down(
    values: FloatArray, log_target: FloatArray, log_proposal: FloatArray
) -> Weighted:
    """Your weights are proportional to proposal / target. The target goes on top."""
    return _from_weights(monte_carlo.normalised_weights(log_proposal - log_target), values)


@self_normalised_estimate.mistake
def proposal_ignored(values: FloatArray, log_target: FloatArray) -> Weighted:
    """Your weights follow the target alone. Divide by the proposal's density."""
    return _from_weights(monte_carlo.normalised_weights(log_target), values)


@self_normalised_estimate.mistake
def weights_not_squared(values: FloatArray, **rest: Any) -> Weighted:
    """Your standard error is the spread of h under the target. Square the weights in its sum."""
    weights, estimate, _ = self_normalised_estimate(values, **rest)
    return weights, estimate, math.sqrt(weights @ (values - estimate) ** 2)


@self_normalised_estimate.mistake
def exp_overflows(values: FloatArray, log_target: FloatArray, log_proposal: FloatArray) -> Weighted:
    """Your weights are NaN, from 0 / 0 or ∞ / ∞. Subtract the largest log-weight before `exp`."""
    with np.errstate(all="ignore"):
        ratios = np.exp(log_target - log_proposal)
        return _from_weights(ratios / ratios.sum(), values)


@self_normalised_estimate.also_correct
def ratio_of_sums(values: FloatArray, log_target: FloatArray, log_proposal: FloatArray) -> Weighted:
    largest = max(log_target - log_proposal)
    ratios = [math.exp(t - p - largest) for t, p in zip(log_target, log_proposal, strict=True)]
    total = sum(ratios)
    estimate = sum(ratio * value for ratio, value in zip(ratios, values, strict=True)) / total
    squares = 0.0
    for ratio, value in zip(ratios, values, strict=True):
        squares += (ratio * (value - estimate)) ** 2
    return np.array(ratios) / total, estimate, math.sqrt(squares) / total
