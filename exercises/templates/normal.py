"""The normal law and its squares.

Write each function's body, and check it with `fairdraw check normal.py`.
"""

import numpy as np


def sample_normal(mean, sd, size, rng):
    """Draw `size` values from the normal law with this mean and standard deviation.

    Use the Box–Muller transform: for independent uniforms U and V, and R = √(−2·log U), the numbers
    R·cos(2πV) and R·sin(2πV) are independent standard normals. Then scale them by `sd`, which is
    positive, and shift them.

    Return one vector of exactly `size` values, whether `size` is even or odd.

    Use only uniform draws (`rng.random`, `rng.uniform`, `rng.integers` and the like), and your
    own functions in the same submission. A library's other samplers and quantile functions are
    refused. Within that, any exact method passes.
    """
    raise NotImplementedError


def sample_chi_square(df, size, rng):
    """Draw `size` values from the chi-square law with `df` degrees of freedom.

    `df` is a positive integer. Each draw is the sum of the squares of `df` independent standard
    normals.

    Use only uniform and normal draws (`rng.random`, `rng.uniform`, `rng.integers`, `rng.normal`
    and the like), and your own functions in the same submission. A library's other samplers and
    quantile functions are refused. Within that, any exact method passes.
    """
    raise NotImplementedError


def sample_gamma_half_integer(n, rate, size, rng):
    """Draw `size` values from the gamma law with shape n/2 and this rate.

    `n` is a positive integer, `rate` is positive, and the mean is n / (2·rate). The sum of `n`
    squared standard normals has shape n/2 and rate 1/2: rescale it.

    Use only uniform and normal draws (`rng.random`, `rng.uniform`, `rng.integers`, `rng.normal`
    and the like), and your own functions in the same submission. A library's other samplers and
    quantile functions are refused. Within that, any exact method passes.
    """
    raise NotImplementedError
