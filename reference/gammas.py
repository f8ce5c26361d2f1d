"""The gamma law at any shape.

Up to shape 1 its core x^(shape−1)·e^(−x) falls from the start, under an envelope that can be
inverted. Above 1 it is a hump, which suits the ratio of uniforms. The rate only rescales.
"""

import numpy as np
from numpy.random import Generator

from fairdraw.reference._arguments import require_positive
from fairdraw.reference.arrays import FloatArray
from fairdraw.reference.continuous import exponential, power_exponential, uniform
from fairdraw.reference.rejection import collect


def gamma(shape: float, rate: float, size: int, rng: Generator) -> FloatArray:
    """Gamma(shape, rate), with density proportional to x^(shape−1)·e^(−rate·x)."""
    require_positive(shape=shape, rate=rate)
    survivors = _rejection if shape <= 1 else _ratio_of_uniforms
    return collect(lambda n: survivors(shape, n, rng), size) / rate


def log_gamma(shape: float, size: int, rng: Generator) -> FloatArray:
    """Logarithms of Gamma(shape, 1) draws, finite even where the draws would underflow to 0.

    Gamma(shape) has the law of Gamma(shape + 1)·U^(1/shape), and −log(U)/shape is Exp(shape).
    """
    require_positive(shape=shape)
    return np.log(gamma(shape + 1, 1, size, rng)) - exponential(shape, size, rng)


def _rejection(shape: float, n: int, rng: Generator) -> FloatArray:
    """The survivors of n proposals from the envelope x^(shape−1) below 1 and e^(−x) above."""
    x = power_exponential(shape, n, rng)
    # The envelope drops one factor of the core, and that factor is the chance of acceptance.
    acceptance = np.where(x < 1, np.exp(-x), np.maximum(x, 1) ** (shape - 1))
    return x[rng.random(n) < acceptance]


def _ratio_of_uniforms(shape: float, n: int, rng: Generator) -> FloatArray:
    """The survivors of n points (u, v) in a box around the region u² ≤ f(mode + v/u).

    For points uniform in that region, mode + v/u has a density proportional to f. With f scaled
    to peak at 1, u is at most 1, and v = (x − mode)·√f(x) is extreme at x = shape ± √(2·shape − 1).
    """
    mode = shape - 1

    def log_f(x: FloatArray) -> FloatArray:
        return mode * np.log(x / mode) - (x - mode)

    upper = shape + np.sqrt(2 * shape - 1)
    extremes = np.array([mode**2 / upper, upper])  # The product of the two is mode².
    v_min, v_max = (extremes - mode) * np.exp(log_f(extremes) / 2)
    u = 1 - rng.random(n)
    x = mode + uniform(v_min, v_max, n, rng) / u
    u, x = u[x > 0], x[x > 0]
    return x[2 * np.log(u) <= log_f(x)]
