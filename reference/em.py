"""The EM algorithm, and four classic problems of missing data.

The E-step finds what the missing data are expected to be under the current parameters. The M-step
fits the parameters as if that had been observed. The likelihood of the real data never falls.

A fit returns its estimate and a trace: the log-likelihood at the start and after each step. It
takes `n_steps` steps, or stops once a step changes the log-likelihood by less than `tolerance`.
"""

import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np
from scipy import special

from fairdraw.reference._arguments import (
    require_below_one,
    require_counts,
    require_distribution,
    require_indices,
    require_integer,
    require_positive,
    require_positive_vector,
    require_shape,
    require_that,
)
from fairdraw.reference.arrays import FloatArray, IntArray

Parameters = TypeVar("Parameters")
Expectations = TypeVar("Expectations")


def run_em(
    e_step: Callable[[Parameters], tuple[Expectations, float]],
    m_step: Callable[[Expectations], Parameters],
    parameters: Parameters,
    n_steps: int,
    tolerance: float = 0.0,
) -> tuple[Parameters, FloatArray]:
    """Alternate the two steps. `e_step` also gives the log-likelihood, found on its way."""
    require_integer(0, n_steps=n_steps)
    require_that(tolerance >= 0, f"tolerance must not be negative, but is {tolerance}")
    expectations, log_likelihood = e_step(parameters)
    trace = [log_likelihood]
    for _ in range(n_steps):
        parameters = m_step(expectations)
        expectations, log_likelihood = e_step(parameters)
        trace.append(log_likelihood)
        if abs(trace[-1] - trace[-2]) < tolerance:
            break
    return parameters, np.array(trace)


def fit_linkage(
    theta: float, counts: IntArray, n_steps: int, tolerance: float = 0.0
) -> tuple[float, FloatArray]:
    """Rao's genetic linkage: four counts with probabilities (2 + θ, 1 − θ, 1 − θ, θ) / 4.

    The first cell is split into parts of probability ½ and θ/4. Given the count of the second
    part, θ is a binomial proportion.
    """
    require_positive(theta=theta)
    require_below_one(theta=theta)
    require_counts(4, counts=counts)

    def e_step(theta: float) -> tuple[float, float]:
        cells = np.array([2 + theta, 1 - theta, 1 - theta, theta]) / 4
        return counts[0] * theta / (2 + theta), _log_multinomial(counts, cells)

    def m_step(hidden: float) -> float:
        return float((hidden + counts[3]) / (hidden + counts[1] + counts[2] + counts[3]))

    return run_em(e_step, m_step, theta, n_steps, tolerance)


def fit_allele_frequencies(
    frequencies: FloatArray, counts: IntArray, n_steps: int, tolerance: float = 0.0
) -> tuple[FloatArray, FloatArray]:
    """Gene counting for alleles in order of dominance, such as the peppered moth's C, I and T.

    An individual has two independent alleles and shows the more dominant one: `counts[k]` show
    allele k. The E-step shares each count among the ordered pairs of alleles that show it, and the
    M-step counts the alleles in those pairs.
    """
    require_distribution(frequencies=frequencies)
    require_positive_vector(frequencies=frequencies)
    require_counts(len(frequencies), counts=counts)
    alleles = np.arange(len(counts))
    shown = np.minimum.outer(alleles, alleles)

    def e_step(frequencies: FloatArray) -> tuple[FloatArray, float]:
        genotypes = np.outer(frequencies, frequencies)
        phenotypes = np.bincount(shown.ravel(), genotypes.ravel()).astype(float)
        scale = np.divide(counts, phenotypes, out=np.zeros(len(counts)), where=phenotypes > 0)
        return genotypes * scale[shown], _log_multinomial(counts, phenotypes)

    def m_step(pairs: FloatArray) -> FloatArray:
        frequencies: FloatArray = pairs.sum(axis=1) / pairs.sum()
        return frequencies

    return run_em(e_step, m_step, frequencies, n_steps, tolerance)


def fit_censored_exponential(
    rate: float, times: FloatArray, censored: IntArray, n_steps: int, tolerance: float = 0.0
) -> tuple[float, FloatArray]:
    """Exponential lifetimes, of which those with censored[i] = 1 only exceed times[i].

    The law has no memory, so each of those is expected to last another 1 / rate.
    """
    require_positive(rate=rate)
    require_positive_vector(times=times)
    require_shape((len(times),), censored=censored)
    require_that(np.isin(censored, (0, 1)).all(), "censored must hold 0 and 1 only")
    n, n_censored, exposure = len(times), int(np.count_nonzero(censored)), float(np.sum(times))

    def e_step(rate: float) -> tuple[float, float]:
        return exposure + n_censored / rate, (n - n_censored) * math.log(rate) - rate * exposure

    return run_em(e_step, lambda total: n / total, rate, n_steps, tolerance)


def fit_exponential_maxima(
    rates: FloatArray, maxima: FloatArray, which: IntArray, n_steps: int, tolerance: float = 0.0
) -> tuple[FloatArray, FloatArray]:
    """Pairs of independent exponentials, of which only the larger is seen, and `which` it was.

    The other, of rate λ, lies below the maximum z. It has probability 1 − e^(−λz) of doing so, and
    then has mean 1/λ − z·e^(−λz) / (1 − e^(−λz)).
    """
    require_shape((2,), rates=rates)
    require_positive_vector(rates=rates, maxima=maxima)
    require_shape((len(maxima),), which=which)
    require_indices(2, which=which)
    larger, smaller, z = np.asarray(which), np.subtract(1, which), np.asarray(maxima)

    def e_step(rates: FloatArray) -> tuple[FloatArray, float]:
        seen, unseen = rates[larger], rates[smaller]
        below = -np.expm1(-unseen * z)
        hidden = 1 / unseen - z * np.exp(-unseen * z) / below
        totals = np.bincount(larger, z, minlength=2) + np.bincount(smaller, hidden, minlength=2)
        return totals.astype(float), float(np.sum(np.log(seen * below) - seen * z))

    return run_em(e_step, lambda totals: len(z) / totals, np.asarray(rates), n_steps, tolerance)


def _log_multinomial(counts: IntArray, probs: FloatArray) -> float:
    terms = special.xlogy(counts, probs) - special.gammaln(np.add(counts, 1))
    return float(math.lgamma(sum(counts) + 1) + terms.sum())
