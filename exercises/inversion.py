"""Sampling by inversion."""

import math

import numpy as np
from numpy.random import Generator
from scipy import stats

from fairdraw import UNIFORMS, sampler
from fairdraw.reference import continuous
from fairdraw.reference.arrays import FloatArray


@sampler(
    law=lambda low, high: stats.uniform(low, high - low),
    cases=[{"low": -2.0, "high": 5.0}, {"low": 3.0, "high": 3.5}],
    may_use=UNIFORMS,
)
def sample_uniform(low: float, high: float, size: int, rng: Generator) -> FloatArray:
    """Draw `size` real numbers uniformly between `low` and `high`.

    Either end may be negative, and low < high. Stretch and shift uniform draws from (0, 1).
    """
    return continuous.uniform(low, high, size, rng)


@sample_uniform.mistake
def high_as_width(low: float, high: float, size: int, rng: Generator) -> FloatArray:
    """Your draws run from `low` to low + high. Stretch by the width, high − low."""
    return low + high * rng.random(size)


@sample_uniform.mistake
def not_shifted(low: float, high: float, size: int, rng: Generator) -> FloatArray:
    """Your draws have the right spread, but start at 0. Add `low`."""
    return continuous.uniform(0, high - low, size, rng)


@sample_uniform.also_correct
def between_the_ends(low: float, high: float, size: int, rng: Generator) -> FloatArray:
    return np.array([u * low + (1 - u) * high for u in rng.random(size)])


@sampler(
    law=lambda rate: stats.expon(scale=1 / rate),
    cases=[{"rate": 0.4}, {"rate": 7.0}],
    may_use=UNIFORMS,
)
def sample_exponential(rate: float, size: int, rng: Generator) -> FloatArray:
    """Draw `size` values from Exp(rate), whose mean is 1 / rate.

    Its distribution function is F(x) = 1 − exp(−rate·x) for x ≥ 0, and `rate` is positive. Solve
    F(x) = U for x, where U is uniform on (0, 1).
    """
    return continuous.exponential(rate, size, rng)


@sample_exponential.mistake
def rate_as_scale(rate: float, size: int, rng: Generator) -> FloatArray:
    """Your draws have mean `rate`, not 1 / rate. Did you multiply where you should divide?"""
    return continuous.exponential(1 / rate, size, rng)


@sample_exponential.mistake
def sign_lost(rate: float, size: int, rng: Generator) -> FloatArray:
    """Your draws are negative, as log(U) is. Put a minus sign in front."""
    return -continuous.exponential(rate, size, rng)


@sample_exponential.mistake
def not_inverted(rate: float, size: int, rng: Generator) -> FloatArray:
    """Your draws match F(U), which stays below 1. Apply the inverse of F instead."""
    return 1 - np.exp(-rate * rng.random(size))


@sample_exponential.also_correct
def one_at_a_time(rate: float, size: int, rng: Generator) -> FloatArray:
    return np.array([-math.log(rng.random()) / rate for _ in range(size)])


@sampler(law=lambda: stats.cauchy(), may_use=UNIFORMS)
def sample_cauchy(size: int, rng: Generator) -> FloatArray:
    """Draw `size` values from the standard Cauchy law, with density 1 / (π·(1 + x²)).

    Invert its distribution function, F(x) = 1/2 + arctan(x) / π.
    """
    return continuous.cauchy(size, rng)


@sample_cauchy.mistake
def pi_left_out(size: int, rng: Generator) -> FloatArray:
    """Your draws stay within ±0.55, as tan(U − 1/2) does. Multiply the angle by π."""
    return np.tan(rng.random(size) - 0.5)


@sample_cauchy.mistake
def half_subtracted_late(size: int, rng: Generator) -> FloatArray:
    """Your draws are centred on −1/2. Subtract 1/2 from U, inside the tangent."""
    return continuous.cauchy(size, rng) - 0.5


@sample_cauchy.mistake
def positive_half(size: int, rng: Generator) -> FloatArray:
    """Your draws are never negative. The angle must cover all of (−π/2, π/2)."""
    return np.abs(continuous.cauchy(size, rng))


@sample_cauchy.also_correct
def slope_in_a_disc(size: int, rng: Generator) -> FloatArray:
    slopes: list[float] = []
    while len(slopes) < size:
        x, y = rng.uniform(-1, 1), rng.uniform(-1, 1)
        if x * x + y * y < 1:
            slopes.append(y / x)
    return np.array(slopes)


def _mass_below_one(alpha: float) -> float:
    return math.e / (alpha + math.e)


class _PowerExponential(stats.rv_continuous):  # type: ignore[misc]
    """The law of `sample_by_inversion`, as a mixture of its two pieces."""

    def _pdf(self, x: FloatArray, alpha: float) -> FloatArray:
        return alpha * _mass_below_one(alpha) * np.where(x < 1, x ** (alpha - 1), np.exp(-x))

    def _cdf(self, x: FloatArray, alpha: float) -> FloatArray:
        below = _mass_below_one(alpha)
        return np.where(x < 1, below * x**alpha, 1 - (1 - below) * np.exp(1 - x))

    def _ppf(self, u: FloatArray, alpha: float) -> FloatArray:
        below = _mass_below_one(alpha)
        return np.where(u < below, (u / below) ** (1 / alpha), 1 + np.log((1 - below) / (1 - u)))


@sampler(
    law=lambda alpha: _PowerExponential(a=0, name="power_exponential")(alpha),
    cases=[{"alpha": 0.3}, {"alpha": 0.8}],
    may_use=UNIFORMS,
)
def sample_by_inversion(alpha: float, size: int, rng: Generator) -> FloatArray:
    """Draw `size` values from a density that is a power below 1 and an exponential above.

    For 0 < alpha < 1 the density is

        g(x) = c·x^(alpha − 1)   for 0 < x < 1,
        g(x) = c·exp(−x)         for x ≥ 1,

    and 0 elsewhere. Find the constant c and the distribution function, and invert each piece.
    """
    return continuous.power_exponential(alpha, size, rng)


@sample_by_inversion.mistake
def pieces_equally_likely(alpha: float, size: int, rng: Generator) -> FloatArray:
    """Half of your draws lie below 1. That piece has probability c / alpha, not 1/2."""
    u, v = rng.random(size), rng.random(size)
    return np.where(u < 0.5, v ** (1 / alpha), 1 - np.log1p(-v))


@sample_by_inversion.mistake
def power_not_inverted(alpha: float, size: int, rng: Generator) -> FloatArray:
    """Your draws below 1 lie too close to 1. To invert x^alpha, raise to the power 1 / alpha."""
    x = continuous.power_exponential(alpha, size, rng)
    return np.where(x < 1, x ** (alpha**2), x)


@sample_by_inversion.mistake
def tail_starts_at_zero(alpha: float, size: int, rng: Generator) -> FloatArray:
    """Too few of your draws exceed 1. The exponential piece starts at 1, not at 0."""
    x = continuous.power_exponential(alpha, size, rng)
    return np.where(x < 1, x, x - 1)


@sample_by_inversion.also_correct
def choose_a_piece(alpha: float, size: int, rng: Generator) -> FloatArray:
    draws = np.empty(size)
    for i in range(size):
        if rng.random() < _mass_below_one(alpha):
            draws[i] = rng.random() ** (1 / alpha)
        else:
            draws[i] = 1 - math.log(rng.random())
    return draws


@sampler(
    law=lambda location, scale: stats.logistic(location, scale),
    cases=[{"location": 0.0, "scale": 0.4}, {"location": -3.0, "scale": 2.5}],
    may_use=UNIFORMS,
)
def sample_logistic(location: float, scale: float, size: int, rng: Generator) -> FloatArray:
    """Draw `size` values from the logistic law, by inversion.

    With z = (x − location) / scale, its density is c·exp(z) / (1 + exp(z))². `location` is any
    number, and `scale` is positive. Find the constant c and the distribution function, and invert.
    """
    return continuous.logistic(location, scale, size, rng)


@sample_logistic.mistake
def divided_by_scale(location: float, scale: float, size: int, rng: Generator) -> FloatArray:
    """Your draws have the scale 1 / scale. Solving for x gives location + scale·z."""
    return continuous.logistic(location, 1 / scale, size, rng)


@sample_logistic.mistake
def odds_not_logged(location: float, scale: float, size: int, rng: Generator) -> FloatArray:
    """No draw lies below `location`. U / (1 − U) is exp(z), so take its logarithm."""
    return location + scale * np.exp(continuous.logistic(0, 1, size, rng))


@sample_logistic.mistake
def two_uniforms(location: float, scale: float, size: int, rng: Generator) -> FloatArray:
    """Your draws have a Laplace law. Use the same U above and below the line in U / (1 − U)."""
    return location + scale * np.log(rng.random(size) / (1 - rng.random(size)))


@sample_logistic.also_correct
def from_the_upper_tail(location: float, scale: float, size: int, rng: Generator) -> FloatArray:
    return location - scale * np.log(1 / (1 - rng.random(size)) - 1)
