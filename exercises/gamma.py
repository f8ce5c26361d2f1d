"""Gamma and beta distributions."""

import math

import numpy as np
from numpy.random import Generator
from scipy import stats

from fairdraw import GAMMAS, UNIFORMS, sampler
from fairdraw.reference import continuous, gammas, multivariate
from fairdraw.reference.arrays import FloatArray


@sampler(
    law=lambda shape, rate: stats.gamma(shape, scale=1 / rate),
    cases=[{"shape": 2, "rate": 0.3}, {"shape": 7, "rate": 3.0}, {"shape": 1, "rate": 250.0}],
    shares=[4, 2, 1],
    may_use=UNIFORMS,
)
def sample_erlang(shape: int, rate: float, size: int, rng: Generator) -> FloatArray:
    """Draw `size` values from Gamma(shape, rate), where `shape` is a positive integer.

    `shape` may be 1, and `rate` is positive. The mean is shape / rate. Each draw is the sum of
    `shape` independent Exp(rate) draws.
    """
    return continuous.erlang(shape, rate, size, rng)


@sample_erlang.mistake
def gaps_have_mean_rate(shape: int, rate: float, size: int, rng: Generator) -> FloatArray:
    """Your draws have mean shape·rate. Divide by `rate` instead of multiplying."""
    return continuous.erlang(shape, 1 / rate, size, rng)


@sample_erlang.mistake
def one_term_short(shape: int, rate: float, size: int, rng: Generator) -> FloatArray:
    """Your draws match shape − 1 exponentials. Does your loop stop one short?"""
    return continuous.erlang(shape - 1, rate, size, rng) if shape > 1 else np.zeros(size)


@sample_erlang.mistake
def one_term_repeated(shape: int, rate: float, size: int, rng: Generator) -> FloatArray:
    """Your draws have the right mean, but are exponential. Draw each term of the sum afresh."""
    return shape * continuous.exponential(rate, size, rng)


@sample_erlang.also_correct
def log_of_a_product(shape: int, rate: float, size: int, rng: Generator) -> FloatArray:
    return np.array([-math.log(math.prod(rng.random(shape))) / rate for _ in range(size)])


@sampler(
    law=lambda shape, rate: stats.gamma(shape, scale=1 / rate),
    cases=[
        {"shape": 0.05, "rate": 2.0},
        {"shape": 0.6, "rate": 5.0},
        {"shape": 1.0, "rate": 0.4},
        {"shape": 1.7, "rate": 0.5},
        {"shape": 4.5, "rate": 3.0},
        {"shape": 2000.0, "rate": 25.0},
    ],
    shares=[2, 2, 1, 1, 3, 1],
    may_use=UNIFORMS,
)
def sample_gamma(shape: float, rate: float, size: int, rng: Generator) -> FloatArray:
    """Draw `size` values from Gamma(shape, rate), for any shape from 0.05 to 2,000.

    The density is proportional to x^(shape − 1)·exp(−rate·x), and the mean is shape / rate. Draw at
    rate 1, then rescale.

    For shape ≤ 1 use rejection, under the envelope that is x^(shape − 1) below 1 and exp(−x) above.

    For shape > 1 use the ratio of uniforms around the mode m = shape − 1. With
    f(x) = (x/m)^m·exp(m − x), draw U uniformly on (0, 1), and V uniformly between the two values
    that (x − m)·√f(x) takes at x = shape ± √(2·shape − 1). Accept X = m + V/U if X > 0 and
    U ≤ √f(X). Work with log f, since powers overflow at large shapes.
    """
    return gammas.gamma(shape, rate, size, rng)


@sample_gamma.mistake
def rate_as_scale(shape: float, rate: float, size: int, rng: Generator) -> FloatArray:
    """Your draws have mean shape·rate. Divide by `rate` instead of multiplying."""
    return gammas.gamma(shape, 1 / rate, size, rng)


@sample_gamma.mistake
def no_square_root(shape: float, rate: float, size: int, rng: Generator) -> FloatArray:
    """Above shape 1 your draws follow f², which is too narrow. Accept when U ≤ √f(X), not f(X)."""
    if shape <= 1:
        return gammas.gamma(shape, rate, size, rng)
    return gammas.gamma(2 * shape - 1, 2 * rate, size, rng)


@sample_gamma.mistake
def overflows(shape: float, rate: float, size: int, rng: Generator) -> FloatArray:
    """Your draws are not finite at large shapes, where powers overflow. Work on the log scale."""
    if shape * math.log(shape) > math.log(np.finfo(float).max):
        return np.full(size, np.nan)
    return gammas.gamma(shape, rate, size, rng)


@sample_gamma.mistake
def never_rejects(shape: float, rate: float, size: int, rng: Generator) -> FloatArray:
    """Up to shape 1 your draws follow the envelope. Keep each with probability core / envelope."""
    if shape <= 1:
        return continuous.power_exponential(shape, size, rng) / rate
    return gammas.gamma(shape, rate, size, rng)


@sample_gamma.also_correct
def one_at_a_time(shape: float, rate: float, size: int, rng: Generator) -> FloatArray:
    def by_rejection() -> float:
        c = 1 / (1 / shape + 1 / math.e)
        while True:
            u = rng.random()
            x: float = (shape * u / c) ** (1 / shape) if u < c / shape else math.log(c / (1 - u))
            if rng.random() <= (math.exp(-x) if x < 1 else x ** (shape - 1)):
                return x

    def log_f(x: float) -> float:
        return (shape - 1) * math.log(x / (shape - 1)) + shape - 1 - x

    def by_ratio_of_uniforms() -> float:
        ends = shape - math.sqrt(2 * shape - 1), shape + math.sqrt(2 * shape - 1)
        low, high = ((x - shape + 1) * math.exp(log_f(x) / 2) for x in ends)
        while True:
            u = 1 - rng.random()
            x = shape - 1 + rng.uniform(low, high) / u
            if x > 0 and 2 * math.log(u) <= log_f(x):
                return x

    draw = by_rejection if shape <= 1 else by_ratio_of_uniforms
    return np.array([draw() / rate for _ in range(size)])


@sample_gamma.also_correct
def uncentred_and_boosted(shape: float, rate: float, size: int, rng: Generator) -> FloatArray:
    # Gamma(shape + 1)·U^(1/shape) is Gamma(shape), so the plain ratio of uniforms serves any shape.
    log_u_max = shape / 2 * (math.log(shape) - 1)
    log_v_max = (shape + 2) / 2 * (math.log(shape + 2) - 1)
    draws: list[float] = []
    while len(draws) < size:
        log_u = log_u_max + math.log(rng.random())
        log_x = log_v_max + math.log(rng.random()) - log_u
        if 2 * log_u <= shape * log_x - math.exp(log_x):
            draws.append(math.exp(log_x) * rng.random() ** (1 / shape) / rate)
    return np.array(draws)


@sampler(
    law=lambda a, b: stats.beta(a, b),
    cases=[{"a": 2.5, "b": 6.0}, {"a": 0.7, "b": 0.4}],
    may_use=UNIFORMS | GAMMAS,
)
def sample_beta(a: float, b: float, size: int, rng: Generator) -> FloatArray:
    """Draw `size` values from Beta(a, b), whose mean is a / (a + b).

    `a` and `b` are positive, and may be below 1. If X and Y are independent gamma draws with shapes
    `a` and `b` and the same rate, then X / (X + Y) has this law.
    """
    return multivariate.beta(a, b, size, rng)


@sample_beta.mistake
def other_share(a: float, b: float, size: int, rng: Generator) -> FloatArray:
    """Your draws match Beta(b, a). The gamma draw with shape `a` goes in the numerator."""
    return multivariate.beta(b, a, size, rng)


@sample_beta.mistake
def numerator_drawn_again(a: float, b: float, size: int, rng: Generator) -> FloatArray:
    """Some of your draws exceed 1. Draw X once, and use it both above and below the line."""
    return rng.gamma(a, size=size) / rng.gamma(a + b, size=size)


@sample_beta.mistake
def shapes_as_scales(a: float, b: float, size: int, rng: Generator) -> FloatArray:
    """Your draws match gammas of shape 1 with scales `a` and `b`. Pass them as the shapes."""
    x, y = rng.gamma(1, a, size), rng.gamma(1, b, size)
    return x / (x + y)


@sample_beta.also_correct
def ready_made_gammas(a: float, b: float, size: int, rng: Generator) -> FloatArray:
    x, y = rng.gamma(a, size=size), rng.gamma(b, size=size)
    return x / (x + y)


@sample_beta.also_correct
def from_the_odds(a: float, b: float, size: int, rng: Generator) -> FloatArray:
    return np.array([1 / (1 + rng.gamma(b, 2) / rng.gamma(a, 2)) for _ in range(size)])
