"""EM for a source behind a background, and for a folded normal."""

from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import optimize, special

from fairdraw import deterministic, from_scratch, unchecked, variable
from fairdraw.reference import incomplete_data, optimisers
from fairdraw.reference.arrays import FloatArray, IntArray


def _detectors(rng: Generator) -> dict[str, object]:
    """The source is strong enough that its estimate is never 0."""
    exposure, background = rng.uniform(1, 3, 10).round(2), rng.uniform(1, 6, 10).round(2)
    counts = rng.poisson(exposure * rng.uniform(4, 7) + background)
    return {"exposure": exposure, "background": background, "counts": counts}


_DETECTORS: list[Any] = [_detectors(np.random.default_rng(1)), _detectors]


@from_scratch("optimisers")
@unchecked("that the maximum is found by EM")
@variable(cases=_DETECTORS, atol=1e-3)
def source_rate(exposure: FloatArray, background: FloatArray, counts: IntArray) -> float:
    """Store the maximum-likelihood estimate of a source's rate θ in `source_rate`.

    Ten detectors watch one source. Their `counts` are independent Poisson variables, with means
    exposureᵢ·θ + backgroundᵢ. Both `exposure` and `background` are known, and positive.

    Find θ to within 0.001 by EM, with the source's part of each count as the missing data.
    """
    return incomplete_data.fit_source_rate(exposure, background, counts)


@source_rate.mistake
def background_ignored(exposure: FloatArray, counts: IntArray) -> float:
    """You credit every count to the source. Its share is exposureᵢ·θ over the count's mean."""
    return float(counts.sum() / exposure.sum())


@source_rate.mistake
def one_step(**data: Any) -> float:
    """That is one step of EM from θ = 1. Repeat both steps until θ settles."""
    return incomplete_data.fit_source_rate(n_steps=1, **data)


@source_rate.also_correct
def until_it_settles(exposure: FloatArray, background: FloatArray, counts: IntArray) -> float:
    rate, previous = float(counts.mean()), 0.0
    while abs(rate - previous) > 1e-5:
        from_background = counts * background / (exposure * rate + background)
        previous, rate = rate, float(np.sum(counts - from_background) / exposure.sum())
    return rate


@variable(cases=_DETECTORS, rtol=1e-3)
def source_information(exposure: FloatArray, background: FloatArray, counts: IntArray) -> float:
    """Store the observed information about a source's rate θ in `source_information`.

    Ten detectors watch one source. Their `counts` are independent Poisson variables, with means
    exposureᵢ·θ + backgroundᵢ. Both `exposure` and `background` are known, and positive.

    Give minus the second derivative of the counts' log-likelihood at its maximum, to within 0.1%.
    You may work it out directly, or as the complete information less the missing.
    """
    rate = incomplete_data.fit_source_rate(exposure, background, counts)
    return incomplete_data.source_information(rate, exposure, background, counts)


@source_information.mistake
def complete_information(exposure: FloatArray, **rest: Any) -> float:
    """That is the information in the complete data. Take off what is missing."""
    return float(exposure.sum() / incomplete_data.fit_source_rate(exposure, **rest))


@source_information.mistake
def expected_information(exposure: FloatArray, background: FloatArray, counts: IntArray) -> float:
    """That is the expected information. The observed one keeps each count, and not its mean."""
    rate = incomplete_data.fit_source_rate(exposure, background, counts)
    return float(np.sum(exposure**2 / (exposure * rate + background)))


@source_information.also_correct
def by_louis(exposure: FloatArray, background: FloatArray, counts: IntArray) -> float:
    def score(rate: float) -> float:
        return float(np.sum(counts * exposure / (exposure * rate + background) - exposure))

    rate = optimize.brentq(score, 0, 100)
    share = exposure * rate / (exposure * rate + background)
    return float((counts @ share - counts @ (share * (1 - share))) / rate**2)


def _folded(rng: Generator, n: int, n_steps: int) -> dict[str, object]:
    y = abs(rng.normal(2, 1.5, n)).round(2)
    return {"y": y, "start": rng.uniform([0.5, 1.5], [1.5, 3]).round(2), "n_steps": n_steps}


def _path(path: FloatArray, **arguments: object) -> dict[str, FloatArray]:
    return {"The path of (μ, σ²)": path}


@deterministic(
    cases=[partial(_folded, n=6, n_steps=2), partial(_folded, n=100, n_steps=20)], plot=_path
)
def folded_normal_em(y: FloatArray, start: FloatArray, n_steps: int) -> FloatArray:
    """Fit a folded normal by EM, and return the path.

    Each of `y` is |x|, for an independent x ~ N(μ, σ²) whose sign is the missing data. `start`
    holds μ and σ², both positive. Take exactly `n_steps` steps of EM from there, at least 2.

    Return n_steps + 1 rows of (μ, σ²): `start`, and then the values after each step.
    """
    return incomplete_data.folded_em(y, start, n_steps)


def _as_a_mixture(
    y: FloatArray, start: FloatArray, n_steps: int, odds: float = 2, is_stale: bool = False
) -> FloatArray:
    path = [start]
    for _ in range(n_steps):
        old, variance = path[-1]
        positive = special.expit(odds * old * y / variance)
        mu = np.mean(positive * y - (1 - positive) * y)
        centre = old if is_stale else mu
        squares = positive * (y - centre) ** 2 + (1 - positive) * (y + centre) ** 2
        path.append(np.array([mu, squares.mean()]))
    return np.array(path)


@folded_normal_em.mistake
def old_mean(**arguments: Any) -> FloatArray:
    """Your σ² measures the spread about the old μ. The M-step uses the new one."""
    return _as_a_mixture(is_stale=True, **arguments)


@folded_normal_em.mistake
def half_the_log_odds(**arguments: Any) -> FloatArray:
    """Your signs are too uncertain. The log-odds of x = y against x = −y are 2·μ·y / σ²."""
    return _as_a_mixture(odds=1, **arguments)


@folded_normal_em.also_correct
def weighting_both_signs(**arguments: Any) -> FloatArray:
    return _as_a_mixture(**arguments)


def _folded_run(rng: Generator, n: int, n_steps: int) -> dict[str, object]:
    return _folded(rng, n, n_steps) | {"step_size": round(rng.uniform(0.1, 0.25), 2)}


@from_scratch("optimisers")
@deterministic(
    cases=[partial(_folded_run, n=6, n_steps=2), partial(_folded_run, n=100, n_steps=20)],
    atol=1e-4,
    plot=_path,
)
def folded_normal_descent(
    y: FloatArray, start: FloatArray, step_size: float, n_steps: int
) -> FloatArray:
    """Fit a folded normal by gradient descent, and return the path.

    Each of `y` is |x|, for an independent x ~ N(μ, σ²). The loss is minus the mean of their log
    densities, as a function of μ and σ². From (μ, σ²) = `start`, subtract `step_size` times the
    loss's gradient, `n_steps` times. There are at least 2 steps, and σ² stays positive.

    Return n_steps + 1 rows of (μ, σ²): `start`, and then the values after each step.
    """
    gradient = partial(incomplete_data.folded_gradient, y)
    return optimisers.gradient_descent(gradient, start, step_size, n_steps)


@folded_normal_descent.mistake
def fold_ignored(y: FloatArray, start: FloatArray, **rest: Any) -> FloatArray:
    """You fit a plain normal. The density of y is the sum of the normal's at y and at −y."""

    def gradient(point: FloatArray) -> FloatArray:
        errors, variance = y - point[0], point[1]
        return np.array(
            [-errors.mean() / variance, np.mean(variance - errors**2) / 2 / variance**2]
        )

    return optimisers.gradient_descent(gradient, start, **rest)


@folded_normal_descent.mistake
def slope_in_the_sd(y: FloatArray, start: FloatArray, **rest: Any) -> FloatArray:
    """You move σ² along the derivative in σ. Differentiate with respect to σ² itself."""

    def gradient(point: FloatArray) -> FloatArray:
        in_mu, in_variance = incomplete_data.folded_gradient(y, point)
        return np.array([in_mu, 2 * np.sqrt(point[1]) * in_variance])

    return optimisers.gradient_descent(gradient, start, **rest)


@folded_normal_descent.also_correct
def by_differences(y: FloatArray, start: FloatArray, **rest: Any) -> FloatArray:
    def loss(point: FloatArray) -> float:
        mu, variance = point
        both = np.logaddexp(-((y - mu) ** 2) / 2 / variance, -((y + mu) ** 2) / 2 / variance)
        return float(np.log(variance) / 2 - both.mean())

    def gradient(point: FloatArray) -> FloatArray:
        return np.array([(loss(point + h) - loss(point - h)) / 2e-5 for h in 1e-5 * np.eye(2)])

    return optimisers.gradient_descent(gradient, start, **rest)
