"""A binomial random walk, as for the Tokyo rainfall."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw import in_r, kernel, preserves, public
from fairdraw.reference import hierarchical
from fairdraw.reference.arrays import FloatArray, IntArray, join
from fairdraw.reference.hierarchical import (
    binomial_log_ratio,
    draw_walk_variance,
    logits_given_neighbours,
)
from fairdraw.reference.metropolis import accept_or_stay

public(join)  # It solves nothing, and the target below needs it.


def _joint(size: int, rng: Generator, trials: IntArray, prior: FloatArray) -> dict[str, Any]:
    """A flat prior cannot be drawn from. But given the first count, the first chance is a beta."""
    first = rng.integers(1, trials[0], size)
    level = special.logit(rng.beta(first, trials[0] - first))
    variance = prior[1] / rng.standard_gamma(prior[0], size)
    increments = rng.normal(0, np.sqrt(variance)[:, None], (size, len(trials) - 1))
    logits = join(level, increments).cumsum(axis=1)
    later = rng.binomial(trials[1:], special.expit(logits[:, 1:]))
    return {"x": join(variance, logits), "successes": np.column_stack([first, later])}


def _of_a_walk(x: FloatArray, successes: IntArray, trials: IntArray, **_: Any) -> dict[str, Any]:
    variance, logits = x[:, 0], x[:, 1:]
    squares = np.diff(logits) ** 2
    return {
        "log σ²": np.log(variance),
        "the log of the sum of squared increments": np.log(squares.sum(axis=1)),
        "the log of that sum over σ²": np.log(squares.sum(axis=1) / variance),
        "the size of the first increment": np.sqrt(squares[:, 0]),
        "the size of the last increment": np.sqrt(squares[:, -1]),
        "the mean logit": logits.mean(axis=1),
        "the log-likelihood": np.sum(successes * logits - trials * np.logaddexp(0, logits), axis=1),
    }


@in_r(
    wording={
        "on η[0]": "on η[1]",
        "η[0], …, η[n − 1]": "η[1], …, η[n]",
        "the odd days t = 1, 3, 5": "the even days t = 2, 4, 6",
        "the even days t = 0, 2, 4": "the odd days t = 1, 3, 5",
    }
)
@preserves("successes", "trials", "prior")
@kernel(
    cases=[
        {"trials": np.array([4, 2, 5, 3, 2]), "prior": np.array([3.0, 0.8])},
        {"trials": np.array([39, 1]), "prior": np.array([6.0, 0.3])},
    ],
    target=_joint,
    summary=_of_a_walk,
    shadow=lambda x, rng, **given: hierarchical.binomial_walk_step(x=x, rng=rng, **given),
)
def binomial_walk_step(
    successes: IntArray, trials: IntArray, prior: FloatArray, x: FloatArray, rng: Generator
) -> FloatArray:
    """Take one sweep for a chance of rain that drifts from day to day. Return the new vector x.

    On day t of n ≥ 2, successes[t] ~ Binomial(trials[t], 1 / (1 + exp(−η[t]))). The n − 1
    increments η[t + 1] − η[t] are independent N(0, σ²), the prior on η[0] is flat, and the last day
    is no neighbour of the first. A priori 1 / σ² is gamma, and `prior` holds its shape and rate.
    The state is x = (σ², η[0], …, η[n − 1]). Each day has at least one trial.

    In this order, and always given the latest values:
    1. For the even days t = 0, 2, 4, …, and then for the odd days t = 1, 3, 5, …, take one
       Metropolis–Hastings step on η[t]. Propose from its normal law under the walk alone, given σ²
       and its neighbours. The first and last days have only one neighbour.
    2. Draw σ² from its full conditional, under which 1 / σ² is gamma.
    """
    return hierarchical.binomial_walk_step(successes, trials, prior, x, rng)


def _sweep(
    successes: IntArray,
    trials: IntArray,
    x: FloatArray,
    rng: Generator,
    *,
    sd_power: int = 1,
    walk_in_ratio: bool = False,
) -> FloatArray:
    """The logits after step 1, with the faults that the options name."""
    logits = x[1:].copy()
    for days in slice(0, None, 2), slice(1, None, 2):
        means, sds = logits_given_neighbours(logits, x[0])
        proposal = rng.normal(means, sds**sd_power)
        log_ratio = binomial_log_ratio(successes, trials, logits, proposal)
        if walk_in_ratio:
            log_ratio += ((logits - means) ** 2 - (proposal - means) ** 2) / (2 * sds**2)
        logits[days] = accept_or_stay(logits, proposal, log_ratio, rng)[days]
    return logits


def _day_by_day(
    days: Iterable[int],
    successes: IntArray,
    trials: IntArray,
    prior: FloatArray,
    x: FloatArray,
    rng: Generator,
) -> FloatArray:
    variance, *eta = x.tolist()
    wet, total, n = successes.tolist(), trials.tolist(), len(trials)

    def log_likelihood(t: int, value: float) -> float:
        return float(wet[t] * value - total[t] * math.log1p(math.exp(value)))

    for t in days:
        near = [eta[s] for s in (t - 1, t + 1) if 0 <= s < n]
        new = rng.normal(sum(near) / len(near), math.sqrt(variance / len(near)))
        if math.log(rng.random()) < log_likelihood(t, new) - log_likelihood(t, eta[t]):
            eta[t] = new
    squares = sum((eta[t + 1] - eta[t]) ** 2 for t in range(n - 1))
    return np.array([1 / rng.gamma(prior[0] + (n - 1) / 2, 1 / (prior[1] + squares / 2)), *eta])


@binomial_walk_step.mistake
def walk_counted_twice(prior: FloatArray, rng: Generator, **rest: Any) -> FloatArray:
    """Your walk is too smooth. The proposal cancels the prior: accept by the likelihood alone."""
    logits = _sweep(rng=rng, walk_in_ratio=True, **rest)
    return join(draw_walk_variance(prior, logits, rng), logits)


@binomial_walk_step.mistake
def variance_for_sd(prior: FloatArray, rng: Generator, **rest: Any) -> FloatArray:
    """Your proposals take σ² / 2, or σ² at an end, for their sd. Take the square root."""
    logits = _sweep(rng=rng, sd_power=2, **rest)
    return join(draw_walk_variance(prior, logits, rng), logits)


@binomial_walk_step.mistake
def precision_returned(prior: FloatArray, rng: Generator, **rest: Any) -> FloatArray:
    """Your state starts with the gamma draw, which is 1 / σ². Return its reciprocal."""
    logits = _sweep(rng=rng, **rest)
    return join(1 / draw_walk_variance(prior, logits, rng), logits)


@binomial_walk_step.mistake
def days_in_order(trials: IntArray, **rest: Any) -> FloatArray:
    """You update the days in order, from first to last. That is a valid sampler, but not the one
    asked for: take every other day from the first, and then the days between."""
    return _day_by_day(range(len(trials)), trials=trials, **rest)


@binomial_walk_step.also_correct
def day_by_day(trials: IntArray, **rest: Any) -> FloatArray:
    days = [*range(0, len(trials), 2), *range(1, len(trials), 2)]
    return _day_by_day(days, trials=trials, **rest)
