"""Sampling by inversion.

Write each function's body, and check it with `fairdraw check inversion.py`.
"""

import numpy as np


def sample_uniform(low, high, size, rng):
    """Draw `size` real numbers uniformly between `low` and `high`.

    Either end may be negative, and low < high. Stretch and shift uniform draws from (0, 1).

    Use only uniform draws (`rng.random`, `rng.uniform`, `rng.integers` and the like), and your
    own functions in the same submission. A library's other samplers and quantile functions are
    refused. Within that, any exact method passes.
    """
    raise NotImplementedError


def sample_exponential(rate, size, rng):
    """Draw `size` values from Exp(rate), whose mean is 1 / rate.

    Its distribution function is F(x) = 1 − exp(−rate·x) for x ≥ 0, and `rate` is positive. Solve
    F(x) = U for x, where U is uniform on (0, 1).

    Use only uniform draws (`rng.random`, `rng.uniform`, `rng.integers` and the like), and your
    own functions in the same submission. A library's other samplers and quantile functions are
    refused. Within that, any exact method passes.
    """
    raise NotImplementedError


def sample_cauchy(size, rng):
    """Draw `size` values from the standard Cauchy law, with density 1 / (π·(1 + x²)).

    Invert its distribution function, F(x) = 1/2 + arctan(x) / π.

    Use only uniform draws (`rng.random`, `rng.uniform`, `rng.integers` and the like), and your
    own functions in the same submission. A library's other samplers and quantile functions are
    refused. Within that, any exact method passes.
    """
    raise NotImplementedError


def sample_by_inversion(alpha, size, rng):
    """Draw `size` values from a density that is a power below 1 and an exponential above.

    For 0 < alpha < 1 the density is

        g(x) = c·x^(alpha − 1)   for 0 < x < 1,
        g(x) = c·exp(−x)         for x ≥ 1,

    and 0 elsewhere. Find the constant c and the distribution function, and invert each piece.

    Use only uniform draws (`rng.random`, `rng.uniform`, `rng.integers` and the like), and your
    own functions in the same submission. A library's other samplers and quantile functions are
    refused. Within that, any exact method passes.
    """
    raise NotImplementedError


def sample_logistic(location, scale, size, rng):
    """Draw `size` values from the logistic law, by inversion.

    With z = (x − location) / scale, its density is c·exp(z) / (1 + exp(z))². `location` is any
    number, and `scale` is positive. Find the constant c and the distribution function, and invert.

    Use only uniform draws (`rng.random`, `rng.uniform`, `rng.integers` and the like), and your
    own functions in the same submission. A library's other samplers and quantile functions are
    refused. Within that, any exact method passes.
    """
    raise NotImplementedError
