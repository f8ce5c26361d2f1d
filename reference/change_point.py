"""A Poisson process on (0, horizon) whose rate changes once, as in the coal-mining disasters.

The state is x = (t, β, λ₀, λ₁): the rate is λ₀ before time t, and λ₁ from then on. A priori t is
uniform, each rate is Gamma(2, β), and β is gamma with the shape and rate in `beta_prior`. That
shape may be 0, which is improper but leaves the posterior proper.

Every one of `dates` counts as an event. Where a record's first and last dates only mark its ends,
leave them out. Each step also takes a batch of states, with shared dates or a row for each.
"""

import math
from bisect import bisect_left

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw.reference._arguments import (
    require_all_positive,
    require_integer,
    require_positive,
    require_rows_of,
    require_shape,
    require_that,
)
from fairdraw.reference.arrays import FloatArray, join
from fairdraw.reference.hierarchical import draw_gamma_rate
from fairdraw.reference.metropolis import random_walk_step

RATE_SHAPE = 2


def single_site_step(
    dates: FloatArray,
    horizon: float,
    beta_prior: FloatArray,
    step_size: float,
    x: FloatArray,
    rng: Generator,
) -> FloatArray:
    """Move t by a random walk given the rates. Then draw the rates, and then β."""
    require_model(dates, horizon, beta_prior, x)
    t, beta, rates = parts(x)
    t = random_walk_step(lambda t: log_likelihood(dates, horizon, t, rates), t, step_size, rng)
    rates = draw_rates(dates, horizon, t, beta, rng)
    return join(t, draw_gamma_rate(beta_prior, RATE_SHAPE, rates, rng), rates)


def block_step(
    dates: FloatArray,
    horizon: float,
    beta_prior: FloatArray,
    step_size: float,
    x: FloatArray,
    rng: Generator,
) -> FloatArray:
    """Propose t by a random walk, with rates from their law given it. Accept all three or none.

    The rates' proposal cancels their part of the posterior, so the ratio is that of t's marginal
    density, and they need only be drawn once t has moved. Last, draw β.
    """
    require_model(dates, horizon, beta_prior, x)
    t, beta, rates = parts(x)
    new_t = random_walk_step(lambda t: log_marginal(dates, horizon, t, beta), t, step_size, rng)
    rates = np.where((new_t == t)[..., None], rates, draw_rates(dates, horizon, new_t, beta, rng))
    return join(new_t, draw_gamma_rate(beta_prior, RATE_SHAPE, rates, rng), rates)


def chain(
    dates: FloatArray,
    horizon: float,
    beta_prior: FloatArray,
    step_size: float,
    n_iter: int,
    rng: Generator,
) -> FloatArray:
    """The states after each of `n_iter` single-site sweeps. Plain numbers make one chain quick."""
    t, beta, early, late = horizon / 2, 1.0, 1.0, 1.0
    require_model(dates, horizon, beta_prior, np.array([t, beta, early, late]))
    require_integer(1, n_iter=n_iter)
    times, (shape, rate), states = sorted(map(float, dates)), map(float, beta_prior), []
    before = bisect_left(times, t)
    for move in rng.normal(0, step_size, n_iter).tolist():
        crossed = bisect_left(times, t + move) - before
        log_ratio = crossed * math.log(early / late) - move * (early - late)
        if 0 < t + move < horizon and -rng.standard_exponential() < log_ratio:
            t, before = t + move, before + crossed
        early = rng.standard_gamma(RATE_SHAPE + before) / (beta + t)
        late = rng.standard_gamma(RATE_SHAPE + len(times) - before) / (beta + horizon - t)
        beta = rng.standard_gamma(shape + 2 * RATE_SHAPE) / (rate + early + late)
        states.append((t, beta, early, late))
    return np.array(states)


def posterior_moments(
    dates: FloatArray, horizon: float, beta_prior: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """The means and sds of x, by a grid over t and log β. Given those, the rates are gammas."""
    t = horizon * (np.arange(2000)[:, None] + 0.5) / 2000
    beta = np.geomspace(1e-3, 1e3, 50) / beta_prior[1]
    log_prior = (beta_prior[0] + 2 * RATE_SHAPE) * np.log(beta) - beta_prior[1] * beta
    weights = special.softmax(log_marginal(dates, horizon, t, beta) + log_prior)
    shapes, exposures = rates_given(dates, horizon, t, beta)
    t, beta = np.broadcast_arrays(t, beta)
    means = np.tensordot(weights, join(t, beta, shapes / exposures))
    squares = np.tensordot(weights, join(t**2, beta**2, shapes * (shapes + 1) / exposures**2))
    return means, np.sqrt(squares - means**2)


def parts(x: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """t, β and the pair of rates."""
    x = np.asarray(x, dtype=float)
    return x[..., 0], x[..., 1], x[..., 2:]


def periods(dates: FloatArray, horizon: float, t: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The numbers of events before and after t, and the lengths of those two periods.

    A t outside (0, horizon) gives lengths of NaN, so that no step accepts it.
    """
    t = np.where((t > 0) & (t < horizon), t, np.nan)[..., None]
    before = np.sum(dates < t, axis=-1, keepdims=True)
    counts = np.concatenate([before, np.shape(dates)[-1] - before], axis=-1)
    return counts, np.concatenate([t, horizon - t], axis=-1)


def log_likelihood(
    dates: FloatArray, horizon: float, t: FloatArray, rates: FloatArray
) -> FloatArray:
    """Σ nₖ·log λₖ − λₖ·lengthₖ, over the two periods."""
    counts, lengths = periods(dates, horizon, t)
    return np.asarray(np.sum(counts * np.log(rates) - rates * lengths, axis=-1))


def rates_given(
    dates: FloatArray, horizon: float, t: FloatArray, beta: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """The shapes 2 + nₖ and the rates β + lengthₖ of the gamma laws of λ₀ and λ₁."""
    counts, lengths = periods(dates, horizon, t)
    return RATE_SHAPE + counts, beta[..., None] + lengths


def draw_rates(
    dates: FloatArray, horizon: float, t: FloatArray, beta: FloatArray, rng: Generator
) -> FloatArray:
    shapes, exposures = rates_given(dates, horizon, t, beta)
    return rng.standard_gamma(shapes) / exposures


def log_marginal(dates: FloatArray, horizon: float, t: FloatArray, beta: FloatArray) -> FloatArray:
    """The log-density of t given β, up to a constant, with the rates integrated out."""
    shapes, exposures = rates_given(dates, horizon, t, beta)
    return np.asarray(np.sum(special.gammaln(shapes) - shapes * np.log(exposures), axis=-1))


def require_model(dates: FloatArray, horizon: float, beta_prior: FloatArray, x: FloatArray) -> None:
    require_positive(horizon=horizon)
    require_shape((2,), beta_prior=beta_prior)
    require_that(
        beta_prior[0] >= 0 and beta_prior[1] > 0,
        "beta_prior must hold a shape of at least 0 and a positive rate",
    )
    require_that(
        np.all(np.greater_equal(dates, 0) & np.less_equal(dates, horizon)),
        "dates must lie between 0 and horizon",
    )
    require_rows_of(4, x=x)
    require_all_positive(x=x)
    require_that((np.asarray(x)[..., 0] < horizon).all(), "t, which is x[0], must be below horizon")
