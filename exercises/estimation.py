"""Estimates by any valid method: a normal tail, and the linkage posterior."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw import estimator, from_scratch, public, unchecked
from fairdraw.reference import estimation
from fairdraw.reference.arrays import FloatArray, IntArray
from fairdraw.reference.estimation import Interval, interval, tail_weights

_RESULTS = "estimate", "lower", "upper"
_EVEN = (np.arange(100_000) + 0.5) / 100_000


def _tail(threshold: float, **case: object) -> float:
    return float(special.ndtr(-threshold))


def _with_reach(result: Interval, factor: float) -> Interval:
    reach = factor * (result.upper - result.estimate)
    return Interval(result.estimate, result.estimate - reach, result.estimate + reach)


@public
def _has_many_hits(threshold: float, n: int) -> bool:
    """With few draws in the tail, the usual interval does not have its level."""
    return bool(n * special.ndtr(-threshold) >= 50)


def _counted(result: Sequence[FloatArray], threshold: float, n: int) -> dict[str, Any]:
    estimate, lower, upper = result
    if not _has_many_hits(threshold, n):
        return {"the estimate": estimate}
    return {"the estimate": estimate, "the interval": [lower, upper]}


@estimator(
    cases=[{"threshold": 1.5, "n": 2000}, {"threshold": 4.0, "n": 100_000}],
    summary=_counted,
    truth=_tail,
    within=lambda threshold, n: 5 * math.sqrt(_tail(threshold) / n),
    intervals=lambda **case: {"the estimate": "the interval"} if _has_many_hits(**case) else {},
    returns=_RESULTS,
)
def tail_by_counting(threshold: float, n: int, rng: Generator) -> Interval:
    """Estimate P(Z > threshold) by plain Monte Carlo, from `n` standard normal draws Z.

    Return (estimate, lower, upper), where the last two are the ends of a 95% confidence interval.
    Any usual interval will do. It is judged by its coverage, where enough draws lie in the tail.
    """
    return estimation.tail_by_counting(threshold, n, rng)


@tail_by_counting.mistake
def both_tails(threshold: float, n: int, rng: Generator) -> Interval:
    """Your estimate is twice too large. Count Z > threshold, and not |Z| > threshold."""
    return interval((abs(rng.standard_normal(n)) > threshold).astype(float))


@tail_by_counting.mistake
def spread_of_one_draw(n: int, **rest: Any) -> Interval:
    """Your interval has the spread of a single draw. For a mean of n, divide that by √n."""
    return _with_reach(tail_by_counting(n=n, **rest), math.sqrt(n))


@tail_by_counting.mistake
def one_standard_error(**rest: Any) -> Interval:
    """Your interval reaches one standard error each way. For 95%, it takes 1.96 of them."""
    return _with_reach(tail_by_counting(**rest), 1 / 1.96)


@tail_by_counting.also_correct
def exact_binomial_interval(threshold: float, n: int, rng: Generator) -> Interval:
    hits = int(np.sum(rng.normal(size=n) > threshold))
    lower = special.betaincinv(hits, n - hits + 1, 0.025) if hits else 0.0
    return Interval(hits / n, lower, special.betaincinv(hits + 1, n - hits, 0.975))


@estimator(
    cases=[{"threshold": 4.0, "n": 2000}, {"threshold": 2.5, "n": 1000}],
    truth=_tail,
    within=lambda threshold, n: 5 * tail_weights(threshold, _EVEN).std() / math.sqrt(n),
    intervals={"estimate": ("lower", "upper")},
    returns=_RESULTS,
)
def tail_by_weighting(threshold: float, n: int, rng: Generator) -> Interval:
    """Estimate P(Z > threshold) for a standard normal Z by importance sampling, from `n` draws.

    Draw them by inversion from the density g(x) = c·x·exp(−x² / 2) on x > threshold, where c makes
    it integrate to 1. Any estimator passes that is about as precise as the mean of the weights.

    Return (estimate, lower, upper), where the last two are the ends of a 95% confidence interval.
    """
    return estimation.tail_by_weighting(threshold, n, rng)


@tail_by_weighting.mistake
def proposal_not_normalised(threshold: float, n: int, rng: Generator) -> Interval:
    """Your weights leave out the proposal's constant, c = exp(threshold² / 2)."""
    return interval(tail_weights(threshold, rng.random(n)) * math.exp(threshold**2 / 2))


@tail_by_weighting.mistake
def normal_not_normalised(threshold: float, n: int, rng: Generator) -> Interval:
    """Your estimate is too large by a factor of √(2π). φ(x) is exp(−x² / 2) / √(2π)."""
    return interval(tail_weights(threshold, rng.random(n)) * math.sqrt(2 * math.pi))


@tail_by_weighting.mistake
def no_two_in_the_inverse(threshold: float, n: int, rng: Generator) -> Interval:
    """Your draws lie too near the threshold. Inverting g gives √(threshold² − 2·log U)."""
    return interval(tail_weights(threshold, 1 - np.sqrt(rng.random(n))))


@tail_by_weighting.also_correct
def weights_one_by_one(threshold: float, n: int, rng: Generator) -> Interval:
    weights = []
    for u in rng.random(n).tolist():
        x = math.sqrt(threshold**2 - 2 * math.log(1 - u))
        proposal = x * math.exp((threshold**2 - x**2) / 2)
        weights.append(math.exp(-(x**2) / 2) / math.sqrt(2 * math.pi) / proposal)
    mean, reach = float(np.mean(weights)), 2 * float(np.std(weights)) / math.sqrt(n)
    return Interval(mean, mean - reach, mean + reach)


def _error_of_pairs(threshold: float, n: int) -> float:
    weights = tail_weights(threshold, _EVEN)
    return float(np.std((weights + weights[::-1]) / 2)) / math.sqrt(n)


def _with_width(result: Sequence[FloatArray], **case: object) -> dict[str, Any]:
    estimate, lower, upper = result
    return {"the estimate": estimate, "the interval": [lower, upper], "its width": upper - lower}


@estimator(
    cases=[{"threshold": 4.0, "n": 2000}, {"threshold": 2.5, "n": 1000}],
    summary=_with_width,
    truth=_tail,
    within=lambda **case: 8 * _error_of_pairs(**case),
    at_most=lambda **case: {"its width": 1.25 * 2 * 1.96 * _error_of_pairs(**case)},
    intervals={"the estimate": "the interval"},
    returns=_RESULTS,
)
def tail_by_pairing(threshold: float, n: int, rng: Generator) -> Interval:
    """Estimate P(Z > threshold) for a standard normal Z from `n` antithetic pairs.

    Use importance sampling from the density g(x) = c·x·exp(−x² / 2) on x > threshold, by inversion.
    Each uniform U gives a pair of draws: one from U, and one from 1 − U.

    Return (estimate, lower, upper), where the last two are the ends of a 95% confidence interval.
    It must be as narrow as the pairs allow.
    """
    return estimation.tail_by_pairing(threshold, n, rng)


@tail_by_pairing.mistake
def pairs_counted_as_independent(threshold: float, n: int, rng: Generator) -> Interval:
    """Your interval is that of 2n independent draws. Use U and 1 − U, and the n pairs' means."""
    u = rng.random(n)
    return interval(tail_weights(threshold, np.concatenate([u, 1 - u])))


@tail_by_pairing.mistake
def pairs_summed(threshold: float, n: int, rng: Generator) -> Interval:
    """Your estimate is twice too large. Take the mean of each pair, and not its sum."""
    u = rng.random(n)
    return interval(tail_weights(threshold, u) + tail_weights(threshold, 1 - u))


@tail_by_pairing.mistake
def root_of_twice_n(**rest: Any) -> Interval:
    """Your standard error divides by √(2n). There are only n independent pairs."""
    return _with_reach(tail_by_pairing(**rest), math.sqrt(0.5))


@tail_by_pairing.also_correct
def variance_by_covariance(threshold: float, n: int, rng: Generator) -> Interval:
    u = rng.random(n)
    weights = np.array([tail_weights(threshold, u), tail_weights(threshold, 1 - u)])
    mean, reach = weights.mean(), 1.96 * math.sqrt(np.cov(weights).sum() / 4 / n)
    return Interval(mean, mean - reach, mean + reach)


# The large counts are Rao's. With the small ones the prior matters, and so does a Jacobian.
_ANIMALS = np.array([125, 18, 20, 34])
_FEW_ANIMALS = np.array([14, 0, 1, 5])


@unchecked("that the estimate comes from n draws")
@estimator(
    cases=[
        {"counts": _ANIMALS, "prior": [1.0, 5.0], "n": 5000},
        {"counts": _FEW_ANIMALS, "prior": [3.0, 2.0], "n": 5000},
    ],
    truth=lambda counts, prior, n: estimation.linkage_moments(counts, prior)[0],
    within=lambda counts, prior, n: 12 * estimation.linkage_moments(counts, prior)[1] / n**0.5,
)
def linkage_posterior_mean(
    counts: IntArray, prior: Sequence[float], n: int, rng: Generator
) -> float:
    """Estimate the posterior mean in the genetic linkage model, from `n` draws.

    The four `counts` are multinomial, with probabilities ½ + θ/4, (1 − θ)/4, (1 − θ)/4 and θ/4.
    `prior` holds the two shapes (a, b) of θ's beta prior.

    One way is to draw from the posterior under a uniform prior by rejection, and reweight. Any
    method passes whose error is within 12 posterior standard deviations over √n.
    """
    return estimation.linkage_mean(counts, prior, n, rng)


@linkage_posterior_mean.mistake
def prior_ignored(counts: IntArray, n: int, rng: Generator) -> float:
    """Your estimate is the mean under a uniform prior. Weight each draw by the prior's density."""
    return estimation.linkage_mean(counts, (1, 1), n, rng)


@linkage_posterior_mean.mistake
def weights_not_normalised(
    counts: IntArray, prior: Sequence[float], n: int, rng: Generator
) -> float:
    """The weights are known only up to a constant. Divide by their sum, and not by n."""
    theta, (a, b) = estimation.sample_linkage(counts, n, rng), prior
    return float(np.mean(theta**a * (1 - theta) ** (b - 1)) / special.beta(a, b))


@linkage_posterior_mean.mistake
def shapes_swapped(prior: Sequence[float], **rest: Any) -> float:
    """Your prior has its shapes the wrong way round. Its density is ∝ θ^(a − 1)·(1 − θ)^(b − 1)."""
    return float(linkage_posterior_mean(prior=prior[::-1], **rest))


@linkage_posterior_mean.also_correct
def weighting_uniform_draws(
    counts: IntArray, prior: Sequence[float], n: int, rng: Generator
) -> float:
    theta, (a, b) = rng.random(n), prior
    weights = (2 + theta) ** counts[0] * (1 - theta) ** (counts[1] + counts[2] + b - 1)
    return float(np.average(theta, weights=weights * theta ** (counts[3] + a - 1)))


def _second_half(chain: FloatArray, **case: object) -> dict[str, float]:
    kept = chain[len(chain) // 2 :]
    return {"the mean of θ": float(kept.mean()), "the sd of θ": float(kept.std())}


def _walk(
    counts: IntArray, n_iter: int, rng: Generator, step: float, jacobian: bool = True
) -> FloatArray:
    """A random walk on the logit of θ."""

    def log_target(x: float) -> float:
        log_theta, log_rest = -math.log1p(math.exp(-x)), -math.log1p(math.exp(x))
        value = counts[0] * math.log(2 + math.exp(log_theta))
        value += (counts[1] + counts[2] + jacobian) * log_rest + (counts[3] + jacobian) * log_theta
        return float(value)

    chain, x, current = np.empty(n_iter), 0.0, log_target(0.0)
    for i, (move, u) in enumerate(
        zip(rng.normal(0, step, n_iter), rng.random(n_iter), strict=True)
    ):
        if math.log(1 - u) < (proposed := log_target(x + move)) - current:
            x, current = x + move, proposed
        chain[i] = x
    return np.asarray(special.expit(chain))


@from_scratch("mcmc")
@unchecked("that the values come from a Markov chain")
@estimator(
    cases=[{"counts": _FEW_ANIMALS, "n_iter": 20_000}, {"counts": _ANIMALS, "n_iter": 20_000}],
    summary=_second_half,
    truth=lambda counts, n_iter: estimation.linkage_moments(counts),
    within=lambda counts, n_iter: 20 * estimation.linkage_moments(counts)[1] / n_iter**0.5,
)
def linkage_chain(counts: IntArray, n_iter: int, rng: Generator) -> FloatArray:
    """Run a Markov chain for the genetic linkage model, from a start of your own.

    The four `counts` are multinomial, with probabilities ½ + θ/4, (1 − θ)/4, (1 − θ)/4 and θ/4.
    θ has a uniform prior. Use any algorithm, and return the `n_iter` values of θ.

    The second half of your chain must have the posterior's mean and standard deviation, each to
    within 20 / √n_iter of that standard deviation. One effective draw in 40 steps is enough.
    """
    return estimation.linkage_chain(counts, n_iter, rng)


@linkage_chain.mistake
def no_jacobian(counts: IntArray, n_iter: int, rng: Generator) -> FloatArray:
    """Your chain has a flat prior on the logit of θ. On that scale, multiply by θ·(1 − θ)."""
    return _walk(counts, n_iter, rng, 1.0, jacobian=False)


@linkage_chain.mistake
def first_count_not_split(counts: IntArray, n_iter: int, rng: Generator) -> FloatArray:
    """Your chain credits all of the first count to θ. Its probability is ½ + θ/4, and not θ/4."""
    return rng.beta(counts[0] + counts[3] + 1, counts[1] + counts[2] + 1, n_iter)


@linkage_chain.also_correct
def logit_walk(counts: IntArray, n_iter: int, rng: Generator) -> FloatArray:
    return _walk(counts, n_iter, rng, 1.0)
