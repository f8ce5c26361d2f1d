"""Continuous laws by inversion and transformation.

If U is uniform on (0, 1) and F is a distribution function, then F⁻¹(U) has the law F. Laws whose
F⁻¹ has no formula are often sums or transforms of laws that have one.
"""

import math

import numpy as np
from numpy.random import Generator

from fairdraw.reference._arguments import (
    require_finite,
    require_integer,
    require_interval,
    require_positive,
)
from fairdraw.reference.arrays import FloatArray


def uniform(low: float, high: float, size: int, rng: Generator) -> FloatArray:
    """Uniform(low, high), as low + (high − low)·U."""
    require_finite(low=low, high=high)
    require_interval(low, high)
    require_integer(0, size=size)
    return low + (high - low) * rng.random(size)


def exponential(rate: float, size: int, rng: Generator) -> FloatArray:
    """Exp(rate), as −log(1 − U) / rate. U may be 0 but never 1, so every draw is finite."""
    require_positive(rate=rate)
    require_integer(0, size=size)
    return -np.log1p(-rng.random(size)) / rate


def cauchy(size: int, rng: Generator) -> FloatArray:
    """The standard Cauchy law, as the tangent of an angle uniform on (−π/2, π/2)."""
    return np.tan(uniform(-np.pi / 2, np.pi / 2, size, rng))


def logistic(location: float, scale: float, size: int, rng: Generator) -> FloatArray:
    """The logistic law, as location + scale·log(U / (1 − U))."""
    require_finite(location=location)
    require_positive(scale=scale)
    u = uniform(math.ulp(0), 1, size, rng)
    return np.asarray(location + scale * (np.log(u) - np.log1p(-u)))


def power_exponential(alpha: float, size: int, rng: Generator) -> FloatArray:
    """The density c·x^(α−1) below 1 and c·e^(−x) above, where 1/c = 1/α + 1/e.

    Its distribution function is c·x^α/α below 1 and 1 − c·e^(−x) above. Each piece is inverted.
    """
    require_positive(alpha=alpha)
    c = 1 / (1 / alpha + 1 / math.e)
    u = uniform(0, 1, size, rng)
    draws = np.log(c / (1 - u))
    below = u < c / alpha
    draws[below] = (alpha * u[below] / c) ** (1 / alpha)
    return draws


def standard_normal(size: int, rng: Generator) -> FloatArray:
    """N(0, 1), by Box–Muller.

    A point whose angle is uniform and whose squared radius is Exp(1/2) has two independent
    standard normal coordinates.
    """
    require_integer(0, size=size)
    n_pairs = (size + 1) // 2
    radius = np.sqrt(exponential(1 / 2, n_pairs, rng))
    angle = uniform(0, 2 * np.pi, n_pairs, rng)
    return np.concatenate([radius * np.cos(angle), radius * np.sin(angle)])[:size]


def normal(mean: float, sd: float, size: int, rng: Generator) -> FloatArray:
    """N(mean, sd²), as mean + sd·Z."""
    require_finite(mean=mean)
    require_positive(sd=sd)
    return mean + sd * standard_normal(size, rng)


def erlang(shape: int, rate: float, size: int, rng: Generator) -> FloatArray:
    """Gamma(shape, rate) for an integer shape, as the sum of that many Exp(rate) draws."""
    require_integer(1, shape=shape)
    total = exponential(rate, size, rng)
    for _ in range(shape - 1):
        total += exponential(rate, size, rng)
    return total


def chi_square(df: int, size: int, rng: Generator) -> FloatArray:
    """χ²(df), as the sum of `df` squared standard normals."""
    require_integer(1, df=df)
    total = standard_normal(size, rng) ** 2
    for _ in range(df - 1):
        total += standard_normal(size, rng) ** 2
    return total


def gamma_half_integer(n: int, rate: float, size: int, rng: Generator) -> FloatArray:
    """Gamma(n/2, rate), by rescaling χ²(n), which is Gamma(n/2, 1/2)."""
    require_integer(1, n=n)
    require_positive(rate=rate)
    return chi_square(n, size, rng) / (2 * rate)
