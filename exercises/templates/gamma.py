"""Gamma and beta distributions.

Write each function's body, and check it with `fairdraw check gamma.py`.
"""

import numpy as np


def sample_erlang(shape, rate, size, rng):
    """Draw `size` values from Gamma(shape, rate), where `shape` is a positive integer.

    `shape` may be 1, and `rate` is positive. The mean is shape / rate. Each draw is the sum of
    `shape` independent Exp(rate) draws.

    Use only uniform draws (`rng.random`, `rng.uniform`, `rng.integers` and the like), and your
    own functions in the same submission. A library's other samplers and quantile functions are
    refused. Within that, any exact method passes.
    """
    raise NotImplementedError


def sample_gamma(shape, rate, size, rng):
    """Draw `size` values from Gamma(shape, rate), for any shape from 0.05 to 2,000.

    The density is proportional to x^(shape − 1)·exp(−rate·x), and the mean is shape / rate. Draw at
    rate 1, then rescale.

    For shape ≤ 1 use rejection, under the envelope that is x^(shape − 1) below 1 and exp(−x) above.

    For shape > 1 use the ratio of uniforms around the mode m = shape − 1. With
    f(x) = (x/m)^m·exp(m − x), draw U uniformly on (0, 1), and V uniformly between the two values
    that (x − m)·√f(x) takes at x = shape ± √(2·shape − 1). Accept X = m + V/U if X > 0 and
    U ≤ √f(X). Work with log f, since powers overflow at large shapes.

    Use only uniform draws (`rng.random`, `rng.uniform`, `rng.integers` and the like), and your
    own functions in the same submission. A library's other samplers and quantile functions are
    refused. Within that, any exact method passes.
    """
    raise NotImplementedError


def sample_beta(a, b, size, rng):
    """Draw `size` values from Beta(a, b), whose mean is a / (a + b).

    `a` and `b` are positive, and may be below 1. If X and Y are independent gamma draws with shapes
    `a` and `b` and the same rate, then X / (X + Y) has this law.

    Use only uniform and gamma draws (`rng.random`, `rng.uniform`, `rng.integers`, `rng.gamma`
    and the like), and your own functions in the same submission. A library's other samplers and
    quantile functions are refused. Within that, any exact method passes.
    """
    raise NotImplementedError
