"""Discrete distributions."""

import math

import numpy as np
from numpy.random import Generator
from scipy import special, stats

from fairdraw import UNIFORMS, in_r, preserves, provided, sampler
from fairdraw.reference import discrete
from fairdraw.reference.arrays import FloatArray, IntArray
from fairdraw.reference.discrete import MassFunction


@preserves("values", "probs")
@in_r(wording={"probs[0]": "probs[1]"})
@sampler(
    law=lambda values, probs: stats.rv_discrete(values=(values, probs)),
    cases=[
        {"values": np.array([2.0, 5.0, 9.0]), "probs": np.array([0.5, 0.2, 0.3])},
        {
            "values": np.array([3.5, -1.0, 10.0, 0.25, 7.0, -6.0]),
            "probs": np.array([0.1043, 0.4462, 0.0, 0.4161, 0.0293, 0.0041]),
        },
    ],
    may_use=UNIFORMS,
)
def sample_discrete(values: FloatArray, probs: FloatArray, size: int, rng: Generator) -> FloatArray:
    """Draw `size` values from a finite law, which gives `values[i]` the probability `probs[i]`.

    Both are NumPy vectors of one length. The values are distinct numbers in any order. The
    probabilities sum to 1. They need not be round, and some may be 0.

    For each draw take a uniform U, and find the first i at which probs[0] + … + probs[i] exceeds U.
    """
    return discrete.finite(values, probs, size, rng)


@sample_discrete.mistake
def positions(probs: FloatArray, size: int, rng: Generator) -> FloatArray:
    """Your draws are the positions in `values`. Return `values[i]`, not i."""
    return discrete.categorical(probs, size, rng).astype(float)


@sample_discrete.mistake
def one_early(values: FloatArray, probs: FloatArray, size: int, rng: Generator) -> FloatArray:
    """Each value has the next one's probability. Stop at the first cumulative sum above U."""
    return discrete.finite(np.roll(values, 1), probs, size, rng)


@sample_discrete.mistake
def equal_chances(values: FloatArray, size: int, rng: Generator) -> FloatArray:
    """All your values are equally likely. Compare U with the cumulative sums of `probs`."""
    return values[rng.integers(len(values), size=size)]


@sample_discrete.mistake
def whole_percentages(
    values: FloatArray, probs: FloatArray, size: int, rng: Generator
) -> FloatArray:
    """Your probabilities are whole percentages, as in a table of 100. Use `probs` as it is."""
    percentages = np.floor(100 * probs)
    return discrete.finite(values, percentages / percentages.sum(), size, rng)


@sample_discrete.also_correct
def walk_the_list(values: FloatArray, probs: FloatArray, size: int, rng: Generator) -> FloatArray:
    draws = np.empty(size)
    for j in range(size):
        u, i = rng.random(), 0
        while u >= probs[i] and i < len(probs) - 1:
            u -= probs[i]
            i += 1
        draws[j] = values[i]
    return draws


@provided
def poisson_pmf(k: IntArray) -> FloatArray:
    """The Poisson law with mean 2.5."""
    log_factorial: FloatArray = special.gammaln(k + 1)
    return np.exp(k * math.log(2.5) - 2.5 - log_factorial)


@provided
def long_tailed_pmf(k: IntArray) -> FloatArray:
    """The trials up to the first success, when each succeeds with probability 0.03."""
    masses: FloatArray = (k > 0) * 0.03 / 0.97 * 0.97**k
    return masses


_LAW_OF_PMF = {poisson_pmf: stats.poisson(2.5), long_tailed_pmf: stats.geom(0.03)}


@in_r(wording={"an integer, or a NumPy array": "an integer, or a vector"})
@sampler(
    law=lambda pmf: _LAW_OF_PMF[pmf],
    cases=[{"pmf": pmf} for pmf in _LAW_OF_PMF],
    shares=[6, 1],
    may_use=UNIFORMS,
)
def sample_countable(pmf: MassFunction, size: int, rng: Generator) -> IntArray:
    """Draw `size` values from the law on 0, 1, 2, … whose mass function is `pmf`.

    `pmf(k)` is P(X = k). It takes an integer, or a NumPy array of them. There is no largest value,
    and some masses may be 0.

    For each draw take a uniform U, and find the first k at which pmf(0) + … + pmf(k) exceeds U.
    """
    return discrete.countable(pmf, size, rng)


@sample_countable.mistake
def one_step_too_far(pmf: MassFunction, size: int, rng: Generator) -> IntArray:
    """Your draws are one too large, and never 0. Return the k whose mass took the sum past U."""
    return discrete.countable(pmf, size, rng) + 1


@sample_countable.mistake
def table_of_100(pmf: MassFunction, size: int, rng: Generator) -> IntArray:
    """Your draws never exceed 100. A table of fixed length cuts the tail: sum until you pass U."""
    return np.minimum(discrete.countable(pmf, size, rng), 100)


@sample_countable.also_correct
def term_by_term(pmf: MassFunction, size: int, rng: Generator) -> IntArray:
    u, draws = rng.random(size), np.zeros(size, dtype=np.int64)
    k = np.array(0)
    while (u := u - pmf(k)).max() >= 0:
        draws += u >= 0
        k += 1
    return draws


@sampler(
    law=lambda: stats.rv_discrete(values=(range(2, 13), np.convolve([1 / 6] * 6, [1 / 6] * 6))),
    may_use=UNIFORMS,
)
def sample_dice_sum(size: int, rng: Generator) -> IntArray:
    """Draw `size` values of the sum of two fair dice.

    The dice are independent, and their faces are 1 to 6.
    """
    return discrete.dice_sum(size, rng)


@sample_dice_sum.mistake
def no_sixes(size: int, rng: Generator) -> IntArray:
    """Your dice never show a 6. `integers(low, high)` leaves out `high`, so ask for 1 to 7."""
    return rng.integers(1, 6, size) + rng.integers(1, 6, size)


@sample_dice_sum.mistake
def faces_from_zero(size: int, rng: Generator) -> IntArray:
    """Your sums run from 0 to 10. ⌊6U⌋ runs from 0 to 5, so add 1 to each die."""
    return discrete.dice_sum(size, rng) - 2


@sample_dice_sum.mistake
def one_die_doubled(size: int, rng: Generator) -> IntArray:
    """Your sums are all even, like one die counted twice. Give each die its own uniform."""
    return 2 * discrete.die(size, rng)


@sample_dice_sum.mistake
def flat_sums(size: int, rng: Generator) -> IntArray:
    """Your sums are equally likely, but 7 arises in six ways and 2 in one. Roll both dice."""
    return rng.integers(2, 13, size)


@sample_dice_sum.also_correct
def one_of_36(size: int, rng: Generator) -> IntArray:
    outcomes = rng.integers(36, size=size)
    return outcomes // 6 + outcomes % 6 + 2


@sampler(
    law=lambda p: stats.bernoulli(p),
    cases=[{"p": 0.15}, {"p": 0.7}, {"p": 0.0038}],
    may_use=UNIFORMS,
)
def sample_bernoulli(p: float, size: int, rng: Generator) -> IntArray:
    """Draw `size` values that are 1 with probability `p`, and 0 otherwise.

    `p` is any number between 0 and 1, and may be below 0.01. Compare a uniform draw with it.
    """
    return discrete.bernoulli(p, size, rng)


@sample_bernoulli.mistake
def comparison_reversed(p: float, size: int, rng: Generator) -> IntArray:
    """Your draws are 1 with probability 1 − p. A success is U < p, not U > p."""
    return discrete.bernoulli(1 - p, size, rng)


@sample_bernoulli.mistake
def fair_coin(size: int, rng: Generator) -> IntArray:
    """Half of your draws are 1, whatever `p` is. Compare U with `p`, not with 0.5."""
    return discrete.bernoulli(0.5, size, rng)


@sample_bernoulli.also_correct
def shift_and_floor(p: float, size: int, rng: Generator) -> IntArray:
    return np.array([int(rng.random() + p) for _ in range(size)])


@sampler(
    law=lambda n, p: stats.binom(n, p),
    cases=[
        {"n": 6, "p": 0.3},
        {"n": 40, "p": 0.85},
        {"n": 1, "p": 0.6183},
        {"n": 200, "p": 0.0137},
    ],
    shares=[40, 7, 8, 1],
    may_use=UNIFORMS,
)
def sample_binomial(n: int, p: float, size: int, rng: Generator) -> IntArray:
    """Draw `size` values from Binomial(n, p).

    Each is the number of successes in `n` independent trials that succeed with probability `p`. `n`
    runs from 1 to 200, and `p` is any number between 0 and 1.
    """
    return discrete.binomial(n, p, size, rng)


@sample_binomial.mistake
def one_trial_short(n: int, p: float, size: int, rng: Generator) -> IntArray:
    """Your draws match n − 1 trials. Does your loop stop one short, as `range(1, n)` does?"""
    return discrete.binomial(n - 1, p, size, rng)


@sample_binomial.mistake
def counts_failures(n: int, p: float, size: int, rng: Generator) -> IntArray:
    """Your draws match the number of failures. A success is U < p, not U > p."""
    return discrete.binomial(n, 1 - p, size, rng)


@sample_binomial.mistake
def one_trial_repeated(n: int, p: float, size: int, rng: Generator) -> IntArray:
    """Your draws are all 0 or n, so the trials agree. Draw a new uniform for each trial."""
    return n * discrete.bernoulli(p, size, rng)


@sample_binomial.also_correct
def trial_by_trial(n: int, p: float, size: int, rng: Generator) -> IntArray:
    return np.array([sum(rng.random() < p for _ in range(n)) for _ in range(size)])
