"""Subtly wrong samplers, each with the law that it should follow and the one that it does."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special, stats

NORMAL, UNIFORM = stats.norm(), stats.uniform()


@dataclass(frozen=True)
class Wrong:
    name: str
    law: Any
    sample: Callable[[int, np.random.Generator], np.ndarray]
    #: The draws' true distribution function.
    cdf: Callable[[np.ndarray], np.ndarray]
    is_parameter: bool = False
    #: Whether the draws are independent, so that their distribution function says everything.
    independent: bool = True


def instead(name, law, actual, **options):
    return Wrong(
        name, law, lambda n, rng: actual.rvs(size=n, random_state=rng), actual.cdf, **options
    )


def by_density(name, law, density, low, high):
    x = np.linspace(low, high, 400_001)
    below = np.concatenate([[0.0], np.cumsum(density((x[1:] + x[:-1]) / 2))])
    below /= below[-1]
    return Wrong(
        name,
        law,
        lambda n, rng: np.interp(rng.random(n), below, x),
        lambda t: np.interp(t, x, below),
    )


def by_quantiles(name, law, quantile):
    u = np.linspace(0, 1, 2_000_001)
    return Wrong(
        name, law, lambda n, rng: quantile(rng.random(n)), lambda t: np.interp(t, quantile(u), u)
    )


def _twelve_uniforms(size, rng):
    return rng.random((12, size)).sum(axis=0) - 6


def _short_envelope(x):
    return np.minimum(NORMAL.pdf(x), 0.9 * np.sqrt(2 * np.e / np.pi) * stats.laplace.pdf(x))


def _contaminated(size, rng):
    return rng.standard_normal(size) * np.where(rng.random(size) < 0.01, 3, 1)


def _correlated_pairs(size, rng):
    z = rng.standard_normal((size // 2 + 1, 2))
    z[:, 1] = 0.05 * z[:, 0] + np.sqrt(1 - 0.05**2) * z[:, 1]
    return z.ravel()[:size]


def _ripple(depth, periods):
    return lambda u: 1 + depth * np.sin(2 * np.pi * periods * u)


#: The mistakes that were known when the battery was designed.
KNOWN = [
    instead("Normal, sd +2%", NORMAL, stats.norm(0, 1.02), is_parameter=True),
    instead("Normal, mean +0.02", NORMAL, stats.norm(0.02), is_parameter=True),
    Wrong("Sum of 12 uniforms", NORMAL, _twelve_uniforms, stats.irwinhall(12, loc=-6).cdf),
    instead("t(30) for a normal", NORMAL, stats.t(30)),
    instead("Gamma(3), shape +2%", stats.gamma(3), stats.gamma(3.06), is_parameter=True),
    by_density("Laplace envelope 10% short", NORMAL, _short_envelope, -8, 8),
    by_density("Normal cut off at 3.5", NORMAL, NORMAL.pdf, -3.5, 3.5),
    instead("Poisson(10), mean +1%", stats.poisson(10), stats.poisson(10.1), is_parameter=True),
    instead(
        "Binomial(100, 0.3), 99 trials",
        stats.binom(100, 0.3),
        stats.binom(99, 0.3),
        is_parameter=True,
    ),
    Wrong(
        "Normal with 1% from sd 3",
        NORMAL,
        _contaminated,
        lambda x: 0.99 * NORMAL.cdf(x) + 0.01 * NORMAL.cdf(x / 3),
    ),
    by_density("Uniform, 5% ripple of 20 periods", UNIFORM, _ripple(0.05, 20), 0, 1),
    Wrong(
        "Normal rounded to 2 decimals",
        NORMAL,
        lambda n, rng: rng.standard_normal(n).round(2),
        lambda x: NORMAL.cdf(np.floor(100 * x) / 100 + 0.005),
        independent=False,  # They are, but no likelihood ratio exists between the two laws.
    ),
    Wrong(
        "Each value twice",
        NORMAL,
        lambda n, rng: rng.standard_normal(n // 2 + 1).repeat(2)[:n],
        NORMAL.cdf,
        independent=False,
    ),
    Wrong("Pairs correlated at 0.05", NORMAL, _correlated_pairs, NORMAL.cdf, independent=False),
]

_BYTE_DIE = stats.rv_discrete(values=(np.arange(6), np.bincount(np.arange(256) % 6) / 256))

#: Written after the battery was fixed, and never used to tune it.
NEW = [
    instead("Weibull(1.02) for an exponential", stats.expon(), stats.weibull_min(1.02)),
    instead("Logistic for a normal", NORMAL, stats.logistic(0, np.sqrt(3) / np.pi)),
    Wrong(
        "Rounded normal for Poisson(100)",
        stats.poisson(100),
        lambda n, rng: rng.normal(100, 10, n).round(),
        lambda k: stats.norm(100, 10).cdf(np.floor(k) + 0.5),
    ),
    instead("A die from one byte, modulo 6", stats.randint(0, 6), _BYTE_DIE),
    by_density("Uniform with a gap of 0.003", UNIFORM, lambda u: abs(u - 0.37) > 0.0015, 0, 1),
    by_density("Uniform, 6% ripple of 7 periods", UNIFORM, _ripple(0.06, 7), 0, 1),
    by_density(
        "Uniform, 10% sawtooth of 13 teeth", UNIFORM, lambda u: 0.9 + 0.2 * (13 * u % 1), 0, 1
    ),
    by_quantiles("Cauchy with 3.1 for π", stats.cauchy(), lambda u: np.tan(3.1 * (u - 0.5))),
    by_quantiles(
        "Wilson–Hilferty for chi-square(4)",
        stats.chi2(4),
        lambda u: (
            4 * np.maximum(1 - 1 / 18 + special.ndtri(u.clip(1e-12, 1 - 1e-12)) / 18**0.5, 0) ** 3
        ),
    ),
    instead("Bernoulli(0.3) with p = 0.31", stats.bernoulli(0.3), stats.bernoulli(0.31)),
]

#: The draws that the released battery needs, by the method and the seeds of `power.py`.
RELEASED = {
    "Normal, sd +2%": 56_513,
    "Normal, mean +0.02": 102_987,
    "Sum of 12 uniforms": 95_107,
    "t(30) for a normal": 15_586,
    "Gamma(3), shape +2%": 30_521,
    "Laplace envelope 10% short": 48_636,
    "Normal cut off at 3.5": 59_587,
    "Poisson(10), mean +1%": 44_010,
    "Binomial(100, 0.3), 99 trials": 9_688,
    "Normal with 1% from sd 3": 4_220,
    "Uniform, 5% ripple of 20 periods": 126_456,
    "Normal rounded to 2 decimals": 63,
    "Each value twice": 4,
    "Pairs correlated at 0.05": 35_793,
    "Weibull(1.02) for an exponential": 67_794,
    "Logistic for a normal": 2_737,
    "Rounded normal for Poisson(100)": 28_061,
    "A die from one byte, modulo 6": 467_228,
    "Uniform with a gap of 0.003": 80_668,
    "Uniform, 6% ripple of 7 periods": 67_136,
    "Uniform, 10% sawtooth of 13 teeth": 53_706,
    "Cauchy with 3.1 for π": 2_576,
    "Wilson–Hilferty for chi-square(4)": 18_723,
    "Bernoulli(0.3) with p = 0.31": 121_379,
}
