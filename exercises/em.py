"""EM for grouped and censored data."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy
from numpy.random import Generator
from scipy import special

from fairdraw import deterministic, in_r, preserves
from fairdraw.exercises._model_inputs import responses
from fairdraw.reference import em
from fairdraw.reference.arrays import FloatArray, IntArray

Fit = tuple[float, FloatArray]


def _trace(fit: tuple[FloatArray, ...], **arguments: object) -> dict[str, FloatArray]:
    return {"The log-likelihood": fit[-1]}


def _log_coefficient(counts: IntArray) -> float:
    return float(special.gammaln(counts.sum() + 1) - special.gammaln(counts + 1).sum())


def _linkage(rng: Generator, n_steps: int) -> dict[str, object]:
    counts = rng.integers([60, 5, 5, 10], [130, 25, 25, 40])
    return {"theta": round(rng.uniform(0.05, 0.3), 2), "counts": counts, "n_steps": n_steps}


_RAO = np.array([125, 18, 20, 34])


@preserves("counts")
@deterministic(
    cases=[
        partial(_linkage, n_steps=3),
        {"theta": 0.5, "counts": _RAO, "n_steps": 12},
        {"theta": (15 + math.sqrt(53809)) / 394, "counts": _RAO, "n_steps": 2},  # The optimum.
    ],
    extreme=[{"theta": 0.9, "counts": np.array([9, 0, 3, 0]), "n_steps": 1}],
    up_to_constant=("theta",),
    plot=_trace,
    returns=("theta", "trace"),
)
def fit_linkage(theta: float, counts: IntArray, n_steps: int) -> Fit:
    """Estimate the parameter of the genetic linkage model by EM.

    `counts` is a NumPy array of four multinomial counts, with the probabilities ½ + θ/4, (1 − θ)/4,
    (1 − θ)/4 and θ/4. The missing datum is how many of the first count fall in the part of
    probability θ/4 rather than ½. Take exactly `n_steps` EM steps from θ = `theta`. Some counts may
    be 0, but θ stays between 0 and 1, and `n_steps` is at least 1.

    Return `(theta, trace)`. `trace` is an array of n_steps + 1 log-likelihoods: at the start, and
    then after each step. They are those of the four counts, with the multinomial coefficient.
    """
    return em.fit_linkage(theta, counts, n_steps)


@fit_linkage.mistake
def linkage_without_coefficient(theta: float, counts: IntArray, n_steps: int) -> Fit:
    """Your trace lacks the multinomial coefficient. Add log n! − Σ log counts[k]!."""
    theta, trace = em.fit_linkage(theta, counts, n_steps)
    return theta, trace - _log_coefficient(counts)


@fit_linkage.mistake
def trace_without_start(theta: float, counts: IntArray, n_steps: int) -> Fit:
    """Your steps are right, but the trace must begin with the log-likelihood at the start."""
    theta, trace = em.fit_linkage(theta, counts, n_steps)
    return theta, trace[1:]


@fit_linkage.mistake
def wrong_part(theta: float, counts: IntArray, n_steps: int) -> Fit:
    """Your E-step counts the part of probability ½. The other has the share θ / (2 + θ)."""
    thetas = [theta]
    for _ in range(n_steps):
        hidden = counts[0] * 2 / (2 + thetas[-1])
        thetas.append((hidden + counts[3]) / (hidden + counts[1:].sum()))
    return thetas[-1], np.concatenate([em.fit_linkage(theta, counts, 0)[1] for theta in thetas])


@fit_linkage.also_correct
def split_the_first_cell(theta: float, counts: IntArray, n_steps: int) -> Fit:
    a, b, c, d = counts
    thetas = [theta]
    for _ in range(n_steps):
        hidden = a * (theta / 4) / (1 / 2 + theta / 4)
        theta = (hidden + d) / (hidden + b + c + d)
        thetas.append(theta)
    cells = [[1 / 2 + t / 4, (1 - t) / 4, (1 - t) / 4, t / 4] for t in thetas]
    return theta, scipy.stats.multinomial.logpmf(counts, a + b + c + d, cells)


def _moths(rng: Generator, n_steps: int) -> dict[str, object]:
    p_c, p_i = rng.uniform([0.3, 0.1], [0.5, 0.28]).round(2).tolist()
    counts = rng.integers([20, 50, 100], [90, 200, 400])
    return {"p_c": p_c, "p_i": p_i, "counts": counts, "n_steps": n_steps}


@preserves("counts")
@deterministic(
    cases=[
        partial(_moths, n_steps=3),
        {"p_c": 1 / 3, "p_i": 1 / 3, "counts": np.array([85, 196, 341]), "n_steps": 10},
        {"p_c": 0.2, "p_i": 0.3, "counts": np.array([36, 39, 25]), "n_steps": 2},  # The optimum.
    ],
    extreme=[{"p_c": 0.9, "p_i": 0.09, "counts": np.array([1, 7000, 52000]), "n_steps": 1}],
    up_to_constant=("p_c", "p_i"),
    plot=_trace,
    returns=("p_c", "p_i", "trace"),
)
def fit_moth_alleles(
    p_c: float, p_i: float, counts: IntArray, n_steps: int
) -> tuple[float, float, FloatArray]:
    """Estimate the allele frequencies of peppered moths by EM.

    Each moth has two independent alleles: C, I or T, with probabilities p_c, p_i and 1 − p_c − p_i.
    `counts` is a NumPy array of how many are black (CC, CI or CT), mottled (II or IT) and pale
    (TT), in that order. The missing data are the counts of the six genotypes. Take exactly
    `n_steps` EM steps from the given `p_c` and `p_i`. Each count lies between 1 and 100,000, no
    frequency is 0, and `n_steps` is at least 1.

    Return `(p_c, p_i, trace)`. `trace` is an array of n_steps + 1 log-likelihoods: at the start,
    and then after each step. They are those of the three counts, with the multinomial coefficient.
    """
    frequencies = np.array([p_c, p_i, 1 - p_c - p_i])
    frequencies, trace = em.fit_allele_frequencies(frequencies, counts, n_steps)
    return frequencies[0], frequencies[1], trace


@fit_moth_alleles.mistake
def moths_without_coefficient(
    p_c: float, p_i: float, counts: IntArray, n_steps: int
) -> tuple[float, float, FloatArray]:
    """Your trace lacks the multinomial coefficient. Add log n! − Σ log counts[k]!."""
    p_c, p_i, trace = fit_moth_alleles(p_c, p_i, counts, n_steps)
    return p_c, p_i, trace - _log_coefficient(counts)


@fit_moth_alleles.mistake
def one_order_of_alleles(
    p_c: float, p_i: float, counts: IntArray, n_steps: int
) -> tuple[float, float, FloatArray]:
    """Your E-step gives CI the probability p_c·p_i. Its alleles come in two orders: double it."""
    trace = [*fit_moth_alleles(p_c, p_i, counts, 0)[2]]
    for _ in range(n_steps):
        cc, ii = counts[0] * p_c, counts[1] * p_i / (1 - p_c)
        ci = counts[0] * p_i
        p_c, p_i = np.array([counts[0] + cc, counts[1] + ii + ci]) / (2 * counts.sum())
        trace += [*fit_moth_alleles(p_c, p_i, counts, 0)[2]]
    return p_c, p_i, np.array(trace)


@fit_moth_alleles.also_correct
def genotype_by_genotype(
    p_c: float, p_i: float, counts: IntArray, n_steps: int
) -> tuple[float, float, FloatArray]:
    n, trace = sum(counts), []
    for step in range(n_steps + 1):
        p_t = 1 - p_c - p_i
        black, mottled = p_c**2 + 2 * p_c * p_i + 2 * p_c * p_t, p_i**2 + 2 * p_i * p_t
        trace.append(scipy.stats.multinomial.logpmf(counts, n, [black, mottled, p_t**2]))
        if step < n_steps:
            cc, ci, ct = counts[0] * np.array([p_c**2, 2 * p_c * p_i, 2 * p_c * p_t]) / black
            ii, it = counts[1] * np.array([p_i**2, 2 * p_i * p_t]) / mottled
            p_c, p_i = (2 * cc + ci + ct) / (2 * n), (2 * ii + it + ci) / (2 * n)
    return p_c, p_i, np.array(trace)


def _lifetimes(rng: Generator, n: int, n_steps: int) -> dict[str, object]:
    rate, times = round(rng.uniform(1.5, 3), 2), rng.uniform(1, 6, n).round(2)
    return {"rate": rate, "times": times, "censored": responses(rng, n), "n_steps": n_steps}


@preserves("times", "censored")
@deterministic(
    cases=[
        partial(_lifetimes, n=5, n_steps=3),
        partial(_lifetimes, n=41, n_steps=15),
        # The optimum.
        {
            "rate": 0.25,
            "times": np.array([1.5, 4, 2.5]),
            "censored": np.array([0, 1, 0]),
            "n_steps": 2,
        },
    ],
    extreme=[
        {"rate": 2.0, "times": np.array([1.5, 4, 1.5]), "censored": np.full(3, flag), "n_steps": 1}
        for flag in (0, 1)
    ],
    plot=_trace,
    returns=("rate", "trace"),
)
def fit_censored_exponential(
    rate: float, times: FloatArray, censored: IntArray, n_steps: int
) -> Fit:
    """Estimate the rate of exponential lifetimes by EM, when some of them are censored.

    `times` and `censored` are NumPy arrays of shape (n,). Lifetime i equals times[i] if censored[i]
    is 0, and is known only to exceed it if censored[i] is 1. The missing data are the censored
    lifetimes. Take exactly `n_steps` EM steps from the given `rate`, which is 1 / mean. Any number
    of the lifetimes may be censored, from none to all, and `n_steps` is at least 1.

    Return `(rate, trace)`. `trace` is an array of n_steps + 1 log-likelihoods: at the start, and
    then after each step. An observed lifetime adds its log-density, and a censored one the
    log-probability of exceeding its time.
    """
    return em.fit_censored_exponential(rate, times, censored, n_steps)


def _with_censored_trace(rates: list[float], times: FloatArray, censored: IntArray) -> Fit:
    return rates[-1], np.sum(1 - censored) * np.log(rates) - np.multiply(rates, times.sum())


@fit_censored_exponential.mistake
def flags_reversed(rate: float, times: FloatArray, censored: IntArray, n_steps: int) -> Fit:
    """Your fit reads `censored` backwards. A 1 marks a lifetime that was not seen to end."""
    return em.fit_censored_exponential(rate, times, 1 - censored, n_steps)


@fit_censored_exponential.mistake
def time_survived_dropped(rate: float, times: FloatArray, censored: IntArray, n_steps: int) -> Fit:
    """Your E-step gives a censored lifetime the mean 1 / rate. Add the time it has survived."""
    rates = [rate]
    for _ in range(n_steps):
        rates.append(1 / np.where(censored, 1 / rates[-1], times).mean())
    return _with_censored_trace(rates, times, censored)


@fit_censored_exponential.mistake
def straight_to_the_optimum(
    rate: float, times: FloatArray, censored: IntArray, n_steps: int
) -> Fit:
    """Your first step jumps to the maximum-likelihood estimate. EM only approaches it."""
    optimum = float(np.sum(1 - censored) / times.sum())
    return _with_censored_trace([rate] + [optimum] * n_steps, times, censored)


@fit_censored_exponential.also_correct
def fill_in_each_lifetime(rate: float, times: FloatArray, censored: IntArray, n_steps: int) -> Fit:
    rates = [rate]
    for _ in range(n_steps):
        total = 0.0
        for time, is_censored in zip(times, censored, strict=True):
            total += time + 1 / rates[-1] if is_censored else time
        rates.append(len(times) / total)
    return _with_censored_trace(rates, times, censored)


def _maxima(rng: Generator, n: int, n_steps: int, outlier: float = 0.0) -> dict[str, object]:
    rates, maxima = rng.uniform([0.3, 2], [0.8, 4]).round(2), rng.uniform(0.6, 3, n).round(2)
    maxima[0] += outlier
    return {"rates": rates, "maxima": maxima, "which": responses(rng, n), "n_steps": n_steps}


def _maxima_at_the_optimum(rng: Generator) -> dict[str, object]:
    maxima, which = rng.uniform(0.6, 3, 6).round(2), rng.permutation([0, 0, 0, 0, 1, 1])
    rates, _ = em.fit_exponential_maxima(np.ones(2), maxima, which, n_steps=60)
    return {"rates": rates, "maxima": maxima, "which": which, "n_steps": 2}


@preserves("maxima", "which")
@in_r(
    indices=["which"],
    wording={
        "1 with rate rates[1]": "2 with rate rates[2]",
        "0 with rate rates[0]": "1 with rate rates[1]",
    },
)
@deterministic(
    cases=[
        partial(_maxima, n=5, n_steps=3),
        partial(_maxima, n=41, n_steps=15),
        _maxima_at_the_optimum,
    ],
    extreme=[
        partial(_maxima, n=5, n_steps=3, outlier=3000),
        lambda rng: _maxima(rng, n=3, n_steps=1) | {"which": np.ones(3, np.int64)},
    ],
    plot=_trace,
    returns=("rates", "trace"),
)
def fit_exponential_maxima(
    rates: FloatArray, maxima: FloatArray, which: IntArray, n_steps: int
) -> tuple[FloatArray, FloatArray]:
    """Estimate two exponential rates by EM, when only the larger of each pair of draws is seen.

    Pair i holds independent exponential draws, number 0 with rate rates[0] and number 1 with rate
    rates[1]. `maxima[i]` is the larger, and `which[i]` its number. All three are NumPy arrays. The
    missing data are the smaller draws. Given that it lies below z, a draw of rate λ has the mean
    1/λ − z / (exp(λz) − 1). Take exactly `n_steps` EM steps from the given `rates`, at least one.
    The same number may be the larger in every pair.

    Return `(rates, trace)`. `trace` is an array of n_steps + 1 log-likelihoods: at the start, and
    then after each step. Each pair adds the log-density of the larger draw at its value, and the
    log-probability that the other lies below it. For full marks, stay finite when λz exceeds 800.
    """
    return em.fit_exponential_maxima(rates, maxima, which, n_steps)


def _fit_maxima_with(
    hidden: Callable[[FloatArray], FloatArray],
    rates: FloatArray,
    maxima: FloatArray,
    which: IntArray,
    n_steps: int,
) -> tuple[FloatArray, FloatArray]:
    """A fit whose E-step takes `hidden(rates of the smaller draws)` for their means."""
    path = [rates]
    for _ in range(n_steps):
        draws = np.where(which == [[0], [1]], maxima, hidden(path[-1][1 - which]))
        path.append(1 / draws.mean(axis=1))
    trace = [em.fit_exponential_maxima(rates, maxima, which, 0)[1][0] for rates in path]
    return path[-1], np.array(trace)


@fit_exponential_maxima.mistake
def bound_ignored(**rest: Any) -> tuple[FloatArray, FloatArray]:
    """Your E-step gives the smaller draw the mean 1/λ. It is known to lie below the maximum."""
    return _fit_maxima_with(np.reciprocal, **rest)


@fit_exponential_maxima.mistake
def numbers_reversed(which: IntArray, **rest: Any) -> tuple[FloatArray, FloatArray]:
    """Your fit reads `which` backwards. It is the number of the larger draw, the one observed."""
    return em.fit_exponential_maxima(which=1 - which, **rest)


@fit_exponential_maxima.also_correct
def pair_by_pair(
    rates: FloatArray, maxima: FloatArray, which: IntArray, n_steps: int
) -> tuple[FloatArray, FloatArray]:
    path, trace = [rates], []
    for _ in range(n_steps + 1):
        rates, totals, log_likelihood = path[-1], np.zeros(2), 0.0
        for z, k in zip(maxima, which, strict=True):
            above = math.exp(-rates[1 - k] * z)
            totals[k] += z
            totals[1 - k] += 1 / rates[1 - k] - z * above / (1 - above)
            log_likelihood += math.log(rates[k]) - rates[k] * z + math.log(1 - above)
        path.append(len(maxima) / totals)
        trace.append(log_likelihood)
    return rates, np.array(trace)
