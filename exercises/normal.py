"""The normal law and its squares."""

import math

import numpy as np
from numpy.random import Generator
from scipy import stats

from fairdraw import NORMALS, UNIFORMS, sampler
from fairdraw.reference import continuous
from fairdraw.reference.arrays import FloatArray


@sampler(
    law=lambda mean, sd: stats.norm(mean, sd),
    cases=[{"mean": 2.0, "sd": 0.4}, {"mean": -10.0, "sd": 3.0}],
    may_use=UNIFORMS,
)
def sample_normal(mean: float, sd: float, size: int, rng: Generator) -> FloatArray:
    """Draw `size` values from the normal law with this mean and standard deviation.

    Use the Box–Muller transform: for independent uniforms U and V, and R = √(−2·log U), the numbers
    R·cos(2πV) and R·sin(2πV) are independent standard normals. Then scale them by `sd`, which is
    positive, and shift them.

    Return one vector of exactly `size` values, whether `size` is even or odd.
    """
    return continuous.normal(mean, sd, size, rng)


@sample_normal.mistake
def twelve_uniforms(mean: float, sd: float, size: int, rng: Generator) -> FloatArray:
    """Your tails are too light, like those of a sum of 12 uniforms. Box–Muller is exact."""
    sums: FloatArray = rng.random((size, 12)).sum(axis=1)
    return mean + sd * (sums - 6)


@sample_normal.mistake
def cosine_twice(mean: float, sd: float, size: int, rng: Generator) -> FloatArray:
    """Each of your values appears twice. One of a pair takes the cosine, the other the sine."""
    return np.repeat(continuous.normal(mean, sd, (size + 1) // 2, rng), 2)[:size]


@sample_normal.mistake
def scaled_by_variance(mean: float, sd: float, size: int, rng: Generator) -> FloatArray:
    """Your draws have standard deviation sd². Multiply by `sd`, not by the variance."""
    return continuous.normal(mean, sd**2, size, rng)


@sample_normal.mistake
def sd_as_variance(mean: float, sd: float, size: int, rng: Generator) -> FloatArray:
    """Your draws have standard deviation √sd. `sd` is not the variance, so take no root of it."""
    return continuous.normal(mean, math.sqrt(sd), size, rng)


@sample_normal.mistake
def radius_without_the_two(mean: float, sd: float, size: int, rng: Generator) -> FloatArray:
    """Your draws have half the variance they should. The radius is √(−2·log U): is the 2 there?"""
    return continuous.normal(mean, sd / math.sqrt(2), size, rng)


@sample_normal.mistake
def whole_pairs_only(mean: float, sd: float, size: int, rng: Generator) -> FloatArray:
    """You return one value too few when `size` is odd. Make one more pair, and drop the spare."""
    return continuous.normal(mean, sd, size // 2 * 2, rng)


@sample_normal.also_correct
def polar_method(mean: float, sd: float, size: int, rng: Generator) -> FloatArray:
    z: list[float] = []
    while len(z) < size:
        x, y = 2 * rng.random() - 1, 2 * rng.random() - 1
        if 0 < (s := x * x + y * y) < 1:
            stretch = math.sqrt(-2 * math.log(s) / s)
            z += [x * stretch, y * stretch]
    return np.array([mean + sd * value for value in z[:size]])


@sampler(
    law=lambda df: stats.chi2(df),
    cases=[{"df": 1}, {"df": 4}, {"df": 9}],
    shares=[2, 2, 1],
    may_use=UNIFORMS | NORMALS,
)
def sample_chi_square(df: int, size: int, rng: Generator) -> FloatArray:
    """Draw `size` values from the chi-square law with `df` degrees of freedom.

    `df` is a positive integer. Each draw is the sum of the squares of `df` independent standard
    normals.
    """
    return continuous.chi_square(df, size, rng)


@sample_chi_square.mistake
def one_square_short(df: int, size: int, rng: Generator) -> FloatArray:
    """Your draws have df − 1 degrees of freedom. Does your loop stop one short?"""
    return continuous.chi_square(df - 1, size, rng) if df > 1 else np.zeros(size)


@sample_chi_square.mistake
def square_of_the_sum(df: int, size: int, rng: Generator) -> FloatArray:
    """Your draws match df times one squared normal. Square `df` different normals, then add."""
    return df * continuous.chi_square(1, size, rng)


@sample_chi_square.mistake
def not_squared(df: int, size: int, rng: Generator) -> FloatArray:
    """Your draws are normal, and half of them negative. Square each normal before you add."""
    return continuous.normal(0, math.sqrt(df), size, rng)


@sample_chi_square.also_correct
def squared_length(df: int, size: int, rng: Generator) -> FloatArray:
    return np.array([math.hypot(*rng.standard_normal(df)) ** 2 for _ in range(size)])


@sampler(
    law=lambda n, rate: stats.gamma(n / 2, scale=1 / rate),
    cases=[{"n": 1, "rate": 0.3}, {"n": 4, "rate": 5.0}, {"n": 7, "rate": 1.5}],
    may_use=UNIFORMS | NORMALS,
)
def sample_gamma_half_integer(n: int, rate: float, size: int, rng: Generator) -> FloatArray:
    """Draw `size` values from the gamma law with shape n/2 and this rate.

    `n` is a positive integer, `rate` is positive, and the mean is n / (2·rate). The sum of `n`
    squared standard normals has shape n/2 and rate 1/2: rescale it.
    """
    return continuous.gamma_half_integer(n, rate, size, rng)


@sample_gamma_half_integer.mistake
def not_halved(n: int, rate: float, size: int, rng: Generator) -> FloatArray:
    """Your draws are twice too large. The sum of squares has rate 1/2, so divide by 2·rate."""
    return continuous.chi_square(n, size, rng) / rate


@sample_gamma_half_integer.mistake
def rate_as_scale(n: int, rate: float, size: int, rng: Generator) -> FloatArray:
    """Your draws have mean n·rate / 2. Divide by `rate` instead of multiplying."""
    return continuous.gamma_half_integer(n, 1 / rate, size, rng)


@sample_gamma_half_integer.mistake
def shape_n(n: int, rate: float, size: int, rng: Generator) -> FloatArray:
    """Your draws have shape n, not n/2. Each squared normal adds 1/2, so use `n` of them."""
    return continuous.erlang(n, rate, size, rng)


@sample_gamma_half_integer.also_correct
def squares_rescaled(n: int, rate: float, size: int, rng: Generator) -> FloatArray:
    squares: FloatArray = np.sum(rng.standard_normal((size, n)) ** 2, axis=1)
    return squares / (2 * rate)


@sample_gamma_half_integer.also_correct
def exponentials_and_a_square(n: int, rate: float, size: int, rng: Generator) -> FloatArray:
    whole: FloatArray = -np.log(rng.random((size, n // 2))).sum(axis=1)
    return (whole + n % 2 * rng.normal(size=size) ** 2 / 2) / rate
