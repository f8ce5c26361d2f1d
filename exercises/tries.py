"""Rejection samplers, and the tries that they take."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import integrate, special

from fairdraw import UNIFORMS, estimator, sampler, unchecked, variable
from fairdraw.reference import continuous, estimation, tries
from fairdraw.reference.arrays import FloatArray, IntArray
from fairdraw.reference.tries import Counted

_RESULTS = "draws", "tries"


def _draws_and_tries(result: Sequence[FloatArray], shape: float, n: int) -> dict[str, Any]:
    draws, count = result
    if len(draws) != n:
        raise ValueError(f"there are {len(draws):,} draws, and not {n:,}")
    deciles = special.gammaincinv(shape, np.arange(1, 10) / 10)
    is_low = draws < deciles[4]
    return {
        "the mean of the draws": draws.mean(),
        "the share of draws below each decile": np.mean(draws[:, None] < deciles, axis=0),
        "the share of steps that cross the median": np.mean(is_low[1:] != is_low[:-1]),
        "the number of tries per draw": count / n,
    }


def _truth(shape: float, mean_tries: float) -> dict[str, Any]:
    return {
        "the mean of the draws": shape,
        "the share of draws below each decile": np.arange(1, 10) / 10,
        "the share of steps that cross the median": 0.5,
        "the number of tries per draw": mean_tries,
    }


def _within(shape: float, n: int, mean_tries: float) -> dict[str, Any]:
    """Four standard errors of each quantity."""
    shares = np.arange(1, 10) / 10
    variances: dict[str, Any] = {
        "the mean of the draws": shape,
        "the share of draws below each decile": shares * (1 - shares),
        "the share of steps that cross the median": 0.25,
        "the number of tries per draw": mean_tries * (mean_tries - 1),
    }
    return {name: 4 * np.sqrt(variance / n) for name, variance in variances.items()}


@estimator(
    cases=[{"shape": 0.6, "n": 10_001}, {"shape": 0.05, "n": 2000}, {"shape": 0.95, "n": 2000}],
    summary=_draws_and_tries,
    truth=lambda shape, n: _truth(shape, tries.mean_tries_by_rejection(shape)),
    within=lambda shape, n: _within(shape, n, tries.mean_tries_by_rejection(shape)),
    may_use=UNIFORMS,
    returns=_RESULTS,
)
def gamma_by_rejection(shape: float, n: int, rng: Generator) -> Counted:
    """Draw `n` values from Gamma(shape, 1) by rejection, and count the tries.

    `shape` is from 0.05 to 0.95, and the density is proportional to f(x) = x^(shape − 1)·exp(−x).
    Use the envelope that is x^(shape − 1) below 1 and exp(−x) above, and draw from it by inversion.

    Return (draws, tries). `tries` is the number of proposals, accepted or not, up to the one that
    gave the last draw.
    """
    return tries.gamma_by_rejection(shape, n, rng)


@gamma_by_rejection.mistake
def rejections_counted(shape: float, n: int, rng: Generator) -> Counted:
    """You count only the rejections. A proposal that is accepted is a try too."""
    draws, count = tries.gamma_by_rejection(shape, n, rng)
    return Counted(draws, count - n)


@gamma_by_rejection.mistake
def never_rejects(shape: float, n: int, rng: Generator) -> Counted:
    """Your draws follow the envelope. Keep each with probability f(x) / envelope(x)."""
    return Counted(continuous.power_exponential(shape, n, rng), n)


@gamma_by_rejection.mistake
def one_ratio_for_both_pieces(shape: float, n: int, rng: Generator) -> Counted:
    """You accept with probability exp(−x) everywhere. Above 1 the ratio is x^(shape − 1)."""

    def propose(size: int) -> tuple[FloatArray, FloatArray]:
        x = continuous.power_exponential(shape, size, rng)
        return x, -x

    return tries.accept_until(n, propose, rng)


@gamma_by_rejection.also_correct
def piece_by_piece(shape: float, n: int, rng: Generator) -> Counted:
    draws: list[float] = []
    count = 0
    while len(draws) < n:
        count += 1
        piece, u, height = rng.random(3).tolist()
        if piece < math.e / (math.e + shape):
            x = u ** (1 / shape)
            chance = math.exp(-x)
        else:
            x = 1 - math.log(1 - u)
            chance = x ** (shape - 1)
        if height < chance:
            draws.append(x)
    return Counted(np.array(draws), count)


@estimator(
    cases=[{"shape": 4.5, "n": 10_001}, {"shape": 1.1, "n": 2000}, {"shape": 2000.0, "n": 500}],
    summary=_draws_and_tries,
    truth=lambda shape, n: _truth(shape, tries.mean_tries_by_ratio(shape)),
    within=lambda shape, n: _within(shape, n, tries.mean_tries_by_ratio(shape)),
    may_use=UNIFORMS,
    returns=_RESULTS,
)
def gamma_by_ratio(shape: float, n: int, rng: Generator) -> Counted:
    """Draw `n` values from Gamma(shape, 1) by the ratio of uniforms, and count the tries.

    `shape` is from 1.1 to 2,000. With f(x) = x^(shape − 1)·exp(−x), let a be the largest value of
    √f(x), and b that of x·√f(x). A try draws U uniformly on (0, a) and V on (0, b), and accepts
    X = V/U if U ≤ √f(X). Work with logarithms, since a and b overflow at large shapes.

    Return (draws, tries). `tries` is the number of tries, accepted or not, up to the one that gave
    the last draw.
    """
    return tries.gamma_by_ratio(shape, n, rng)


@gamma_by_ratio.mistake
def only_failures_counted(shape: float, n: int, rng: Generator) -> Counted:
    """You count only the rejections. A point that is accepted is a try too."""
    draws, count = tries.gamma_by_ratio(shape, n, rng)
    return Counted(draws, count - n)


@gamma_by_ratio.mistake
def box_too_low(shape: float, n: int, rng: Generator) -> Counted:
    """Your box cuts off the large draws. x·√f(x) is largest at shape + 1, and not at shape − 1."""
    log_a = tries.log_box(shape)[0]

    def propose(size: int) -> tuple[FloatArray, FloatArray]:
        u, v = 1 - rng.random((2, size))
        x = (shape - 1) * v / u
        return x, np.where(2 * (log_a + np.log(u)) <= (shape - 1) * np.log(x) - x, 0, -np.inf)

    return tries.accept_until(n, propose, rng)


@gamma_by_ratio.also_correct
def scaled_to_peak_at_one(shape: float, n: int, rng: Generator) -> Counted:
    def root_f(x: Any) -> Any:
        return np.exp(((shape - 1) * np.log(x / (shape - 1)) + shape - 1 - x) / 2)

    draws, count = np.empty(0), 0
    while len(draws) < n:  # No batch can give more draws than are still needed.
        u, v = 1 - rng.random((2, n - len(draws)))
        x = (shape + 1) * root_f(shape + 1) * v / u
        draws, count = np.append(draws, x[u <= root_f(x)]), count + len(x)
    return Counted(draws, count)


_ANIMALS = np.array([125, 18, 20, 34])
_FEW_ANIMALS = np.array([14, 0, 1, 5])


@unchecked("that the draws are made by rejection")
@sampler(cases=[{"counts": _ANIMALS}, {"counts": _FEW_ANIMALS}], may_use=UNIFORMS, effect=0.05)
def sample_linkage(counts: IntArray, size: int, rng: Generator) -> FloatArray:
    """Draw `size` values from the posterior of the genetic linkage model, by rejection.

    The four `counts` are multinomial, with probabilities ½ + θ/4, (1 − θ)/4, (1 − θ)/4 and θ/4.
    They sum to at most 200, and one of the middle two may be 0. θ has a uniform prior on (0, 1).
    Propose from that prior, and bound the likelihood by its maximum.
    """
    return estimation.sample_linkage(counts, size, rng)


@sample_linkage.mistake
def bound_too_low(counts: IntArray, size: int, rng: Generator) -> FloatArray:
    """Your draws have a flat top. The likelihood at θ = ½ is no bound: find its maximum."""
    bound = estimation.linkage_log_likelihood(0.5, counts)

    def propose(n: int) -> tuple[FloatArray, FloatArray]:
        theta = rng.random(n)
        return theta, estimation.linkage_log_likelihood(theta, counts) - bound

    return tries.accept_until(size, propose, rng).draws


@sample_linkage.mistake
def one_middle_count(counts: IntArray, size: int, rng: Generator) -> FloatArray:
    """Only one of the middle counts enters your likelihood. Both have the probability (1 − θ)/4."""
    return estimation.sample_linkage(counts * np.array([1, 0, 1, 1]), size, rng)


def _likelihood(theta: Any, counts: IntArray) -> Any:
    return (2 + theta) ** counts[0] * (1 - theta) ** (counts[1] + counts[2]) * theta ** counts[3]


@sample_linkage.also_correct
def without_logarithms(counts: IntArray, size: int, rng: Generator) -> FloatArray:
    bound, draws = _likelihood(estimation.linkage_mle(counts), counts), np.empty(0)
    while len(draws) < size:
        theta, height = rng.random((2, 4 * size))
        draws = np.append(draws, theta[bound * height < _likelihood(theta, counts)])
    return draws[:size]


@variable(
    cases=[{"counts": _ANIMALS}, {"counts": np.array([30, 9, 7, 4])}],
    truth=tries.mean_tries_for_linkage,
    within=lambda counts: 0.1 * tries.mean_tries_for_linkage(counts),
)
def proposals_per_draw(counts: IntArray, rng: Generator) -> float:
    """Store the mean number of proposals for one linkage draw in `proposals_per_draw`.

    The four `counts` are multinomial, with probabilities ½ + θ/4, (1 − θ)/4, (1 − θ)/4 and θ/4.
    A rejection sampler proposes θ uniformly on (0, 1), and accepts it with the probability
    likelihood(θ) / the likelihood's maximum.

    Count the proposals, accepted or not, over at least 5,000 draws, or integrate numerically. Your
    number must be right to within 10%.
    """
    return tries.linkage_by_rejection(counts, 5000, rng).tries / 5000


@proposals_per_draw.mistake
def acceptance_rate(counts: IntArray, rng: Generator) -> float:
    """That is the share of proposals that are accepted. Divide the proposals by the draws."""
    return 5000 / tries.linkage_by_rejection(counts, 5000, rng).tries


@proposals_per_draw.mistake
def rejections_per_draw(counts: IntArray, rng: Generator) -> float:
    """You count only the rejections. The proposal that is accepted counts too."""
    return tries.linkage_by_rejection(counts, 5000, rng).tries / 5000 - 1


@proposals_per_draw.also_correct
def by_quadrature(counts: IntArray) -> float:
    bound = _likelihood(np.linspace(0, 1, 1001), counts).max()
    return float(1 / integrate.quad(lambda theta: _likelihood(theta, counts) / bound, 0, 1)[0])
