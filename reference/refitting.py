"""Resampling that fits a model afresh to each resample, with all the resamples fitted at once.

A resample of rows is held as the number of times that it has each row. Those numbers weight the
log-likelihood, so one array of weights stands for many data sets: a row of ones for the data, and
ones with a single 0 for the jackknife. `replicates` have a row for each resample.
"""

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw.reference import bootstrap
from fairdraw.reference._arguments import (
    require_integer,
    require_positive_vector,
    require_shape,
    require_tallies,
    require_that,
    require_zeros_and_ones,
)
from fairdraw.reference.arrays import FloatArray, IntArray

MAX_STEPS = 1000


def row_weights(n: int, n_resamples: int, rng: Generator) -> FloatArray:
    """How often each of n rows is drawn, in n draws with replacement."""
    require_integer(2, n=n, n_resamples=n_resamples)
    rows = rng.integers(n, size=(n_resamples, n)) + n * np.arange(n_resamples)[:, None]
    return np.bincount(rows.ravel(), minlength=rows.size).reshape(rows.shape).astype(float)


def fit_binomial(
    x: FloatArray, m: IntArray, y: IntArray, weights: FloatArray | float = 1.0
) -> FloatArray:
    """(β₀, β₁) for y ~ Binomial(m, expit(β₀ + β₁·x)), by Newton's method."""
    require_shape((None,), x=x)
    require_tallies(m, y=y)
    X = np.column_stack([np.ones(len(x)), x])
    trials, successes = weights * m, weights * y
    beta = np.zeros((*successes.shape[:-1], 2))
    for _ in range(MAX_STEPS):
        chances = special.expit(beta @ X.T)
        information = (trials * chances * (1 - chances)) @ np.column_stack([X, X[:, 1:] * X])
        score = (successes - trials * chances) @ X
        step = np.linalg.solve(information.reshape(*beta.shape, 2), score[..., None])[..., 0]
        beta = beta + step
        if abs(step).max() < 1e-4:  # What error remains is about the square of that.
            return beta
    raise ValueError("y must not be separated by x: the likelihood has no maximum")


def binomial_replicates(
    x: FloatArray, m: IntArray, y: IntArray, n_resamples: int, rng: Generator
) -> FloatArray:
    return fit_binomial(x, m, y, row_weights(len(x), n_resamples, rng))


def percentile_intervals(replicates: FloatArray, level: float) -> FloatArray:
    """A row (lower, upper) for each column of the replicates."""
    return np.asarray(np.quantile(replicates, bootstrap.equal_tails(level), axis=0).T)


def bca_intervals(
    replicates: FloatArray, estimates: FloatArray, jackknife: FloatArray, level: float
) -> FloatArray:
    """The same with Efron's corrections. `jackknife` has the estimates without each row."""
    intervals = []
    for values, estimate, a in zip(replicates.T, estimates, accelerations(jackknife), strict=True):
        tails = bootstrap.bca_tails(level, bootstrap.median_bias(values, estimate), a)
        intervals.append(np.quantile(values, tails))
    return np.array(intervals)


def accelerations(jackknife: FloatArray) -> FloatArray:
    d = jackknife.mean(axis=0) - jackknife
    return np.asarray(np.sum(d**3, axis=0) / (6 * np.sum(d**2, axis=0) ** 1.5))


def fit_maxima(z: FloatArray, u: IntArray, weights: FloatArray | float = 1.0) -> FloatArray:
    """The rates of exponentials X and Y by EM, from z = max(X, Y) and u, which is 1 where X ≥ Y."""
    require_positive_vector(z=z)
    require_shape((len(z),), u=u)
    require_zeros_and_ones(u=u)
    weights = weights * np.ones(len(z))
    rates = []
    for is_seen in u == 1, u == 0:  # The likelihood has a factor for each rate.
        seen_total = weights[..., is_seen] @ z[is_seen]
        bounds, hidden_weights = z[~is_seen], weights[..., ~is_seen]
        rate = np.asarray(weights.sum(axis=-1) / (weights @ z))
        for _ in range(MAX_STEPS):
            hidden = 1 / rate[..., None] - bounds / np.expm1(rate[..., None] * bounds)
            total = seen_total + np.sum(hidden_weights * hidden, axis=-1)
            previous, rate = rate, np.asarray(weights.sum(axis=-1) / total)
            if abs(rate / previous - 1).max() < 1e-6:
                break
        else:
            raise ValueError("u must hold both 0s and 1s: the likelihood has no maximum")
        rates.append(rate)
    return np.stack(rates, axis=-1)


def ar2_coefficients(series: FloatArray) -> FloatArray:
    """Least squares for xₜ = β₁·xₜ₋₁ + β₂·xₜ₋₂ + eₜ, in each row."""
    lags = np.stack([series[:, 1:-1], series[:, :-2]], axis=1)
    return np.asarray(np.linalg.solve(lags @ lags.swapaxes(1, 2), lags @ series[:, 2:, None]))[
        ..., 0
    ]


def ar2_replicates(series: FloatArray, n_resamples: int, rng: Generator) -> FloatArray:
    """The residual bootstrap, in which each series starts from two successive values at random."""
    require_integer(2, n_resamples=n_resamples)
    beta, residuals = bootstrap.fit_ar2(series)
    starts = series[rng.integers(len(series) - 1, size=(n_resamples, 1)) + np.arange(2)]
    innovations = rng.choice(residuals - residuals.mean(), (n_resamples, len(residuals)))
    return ar2_coefficients(bootstrap.run_ar2(beta, starts, innovations))


def f_statistic(values: FloatArray, groups: IntArray) -> FloatArray:
    """The F of a one-way analysis of variance, for each row of values."""
    members = np.equal.outer(groups, np.unique(groups))
    n, k = members.shape
    require_that(1 < k < n, "groups must hold at least two labels, and one of them twice")
    centred = values - values.mean(axis=-1, keepdims=True)
    between = np.sum((centred @ members) ** 2 / members.sum(axis=0), axis=-1)
    within = np.sum(centred**2, axis=-1) - between
    return np.asarray(between / (k - 1) / (within / (n - k)))


def permutation_f_test(
    values: FloatArray, groups: IntArray, n_resamples: int, rng: Generator
) -> float:
    """The p-value of the hypothesis that all the groups share one law."""
    require_integer(1, n_resamples=n_resamples)
    require_shape((len(groups),), values=values)
    deals = rng.permuted(np.tile(values, (n_resamples, 1)), axis=1)
    return bootstrap.upper_p_value(f_statistic(deals, groups), float(f_statistic(values, groups)))
