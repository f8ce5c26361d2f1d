"""Discrete distributions.

Write each function's body, and check it with `fairdraw check discrete.py`.
"""

import numpy as np


def sample_discrete(values, probs, size, rng):
    """Draw `size` values from a finite law, which gives `values[i]` the probability `probs[i]`.

    Both are NumPy vectors of one length. The values are distinct numbers in any order. The
    probabilities sum to 1. They need not be round, and some may be 0.

    For each draw take a uniform U, and find the first i at which probs[0] + … + probs[i] exceeds U.

    Leave `values` and `probs` unchanged: the caller still needs them.

    Use only uniform draws (`rng.random`, `rng.uniform`, `rng.integers` and the like), and your
    own functions in the same submission. A library's other samplers and quantile functions are
    refused. Within that, any exact method passes.
    """
    raise NotImplementedError


def sample_countable(pmf, size, rng):
    """Draw `size` values from the law on 0, 1, 2, … whose mass function is `pmf`.

    `pmf(k)` is P(X = k). It takes an integer, or a NumPy array of them. There is no largest value,
    and some masses may be 0.

    For each draw take a uniform U, and find the first k at which pmf(0) + … + pmf(k) exceeds U.

    Use only uniform draws (`rng.random`, `rng.uniform`, `rng.integers` and the like), and your
    own functions in the same submission. A library's other samplers and quantile functions are
    refused. Within that, any exact method passes.
    """
    raise NotImplementedError


def sample_dice_sum(size, rng):
    """Draw `size` values of the sum of two fair dice.

    The dice are independent, and their faces are 1 to 6.

    Use only uniform draws (`rng.random`, `rng.uniform`, `rng.integers` and the like), and your
    own functions in the same submission. A library's other samplers and quantile functions are
    refused. Within that, any exact method passes.
    """
    raise NotImplementedError


def sample_bernoulli(p, size, rng):
    """Draw `size` values that are 1 with probability `p`, and 0 otherwise.

    `p` is any number between 0 and 1, and may be below 0.01. Compare a uniform draw with it.

    Use only uniform draws (`rng.random`, `rng.uniform`, `rng.integers` and the like), and your
    own functions in the same submission. A library's other samplers and quantile functions are
    refused. Within that, any exact method passes.
    """
    raise NotImplementedError


def sample_binomial(n, p, size, rng):
    """Draw `size` values from Binomial(n, p).

    Each is the number of successes in `n` independent trials that succeed with probability `p`. `n`
    runs from 1 to 200, and `p` is any number between 0 and 1.

    Use only uniform draws (`rng.random`, `rng.uniform`, `rng.integers` and the like), and your
    own functions in the same submission. A library's other samplers and quantile functions are
    refused. Within that, any exact method passes.
    """
    raise NotImplementedError
