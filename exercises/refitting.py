"""Fitting again and again: EM and its bootstrap, an autoregression, and three groups."""

from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import optimize, stats

from fairdraw import estimator, from_scratch, in_r, unchecked, variable
from fairdraw.reference import bootstrap, em, refitting
from fairdraw.reference.arrays import FloatArray, IntArray

Pair = tuple[FloatArray, FloatArray]
Spread = tuple[FloatArray, FloatArray, float]


def _maxima(rng: Generator, rates: tuple[float, float] = (3.0, 5.5)) -> dict[str, Any]:
    x, y = rng.exponential(np.divide(1, rates), (80, 2)).T
    return {"z": np.maximum(x, y).round(3) + 0.001, "u": (x >= y).astype(int)}


_SHEET = _maxima(np.random.default_rng(1977))


@from_scratch("optimisers")
@unchecked("that the maximum is found by EM")
@variable(cases=[_SHEET, _maxima], rtol=0.005)
def em_rates(z: FloatArray, u: IntArray) -> FloatArray:
    """Store the maximum-likelihood estimates of two exponential rates, by EM, in `em_rates`.

    X and Y are independent exponentials with the rates λ0 and λ1. Of each of 80 such pairs we see
    only z = max(X, Y), and u, which is 1 if X ≥ Y and else 0. Given that it lies below z, a draw of
    rate λ has the mean 1/λ − z / (exp(λz) − 1).

    Iterate from any start until the vector (λ0, λ1) is right to within 0.5%.
    """
    return refitting.fit_maxima(z, u)


@em_rates.mistake
def indicator_reversed(z: FloatArray, u: IntArray) -> FloatArray:
    """Your two rates have changed places. Where u is 1, z is the value of X, whose rate is λ0."""
    return refitting.fit_maxima(z, 1 - u)


@em_rates.mistake
def hidden_draw_not_truncated(z: FloatArray, u: IntArray) -> FloatArray:
    """You give the hidden draw the mean 1/λ. It is known to lie below z, which lowers its mean."""
    return np.array([1 / z[u == 1].mean(), 1 / z[u == 0].mean()])


@em_rates.also_correct
def a_fixed_number_of_steps(z: FloatArray, u: IntArray) -> FloatArray:
    return em.fit_exponential_maxima(np.ones(2), z, 1 - u, 100)[0]


def _spread(replicates: FloatArray, estimates: FloatArray) -> Spread:
    bias = replicates.mean(axis=0) - estimates
    return replicates.std(axis=0, ddof=1), bias, stats.pearsonr(*replicates.T).statistic


@from_scratch("resampling")
@variable(
    cases=[_SHEET, _maxima(np.random.default_rng(1979), (0.6, 0.4))],
    returns=("standard_errors", "bias", "correlation"),
)
def em_bootstrap(z: FloatArray, u: IntArray, rng: Generator) -> Spread:
    """Bootstrap the estimates of two exponential rates, and store what you find in `em_bootstrap`.

    X and Y are independent exponentials with the rates λ0 and λ1. Of each of 80 such pairs we see
    only z = max(X, Y), and u, which is 1 if X ≥ Y and else 0. Find the maximum-likelihood estimate
    of (λ0, λ1) in each of at least 1,000 resamples of the pairs (z, u).

    Store (standard_errors, bias, correlation). The first two hold a number for each rate, and the
    last is the correlation of the two estimates. The bias is the resamples' mean estimate less the
    data's own.
    """
    replicates = refitting.fit_maxima(z, u, refitting.row_weights(len(z), 1000, rng))
    return _spread(replicates, refitting.fit_maxima(z, u))


@em_bootstrap.mistake
def estimate_not_subtracted(z: FloatArray, u: IntArray, rng: Generator) -> Spread:
    """Your bias is the resamples' mean estimate. Subtract the estimate from the data themselves."""
    errors, bias, correlation = em_bootstrap(z, u, rng)
    return errors, bias + refitting.fit_maxima(z, u), correlation


@em_bootstrap.mistake
def errors_of_the_mean(z: FloatArray, u: IntArray, rng: Generator) -> Spread:
    """You divide by the root of the number of resamples. Their spread is the standard error."""
    errors, bias, correlation = em_bootstrap(z, u, rng)
    return errors / 1000**0.5, bias, correlation


@em_bootstrap.also_correct
def by_roots_of_the_score(z: FloatArray, u: IntArray, rng: Generator) -> Spread:
    def fit(z: FloatArray, is_seen: Any) -> Any:
        def score(rates: FloatArray) -> Any:
            terms = np.where(is_seen, 1 / rates[:, None] - z, z / np.expm1(rates[:, None] * z))
            return terms.sum(axis=1)

        return optimize.newton(score, 1 / z.mean(axis=1))

    rows = np.vstack([np.arange(len(z)), rng.choice(len(z), (1000, len(z)))])
    rates = np.column_stack([fit(z[rows], u[rows] == 1), fit(z[rows], u[rows] == 0)])
    return _spread(rates[1:], rates[0])


def _series(beta: tuple[float, float], start: tuple[float, float], n: int) -> FloatArray:
    """Its start is far out, so that it matters where a resample begins."""
    innovations = np.random.default_rng(n).exponential(1.5, (1, n - 2)) - 1
    return bootstrap.run_ar2(np.array(beta), np.array(start), innovations).ravel().round(2)


def _bias_and_variance(replicates: FloatArray, series: FloatArray) -> Pair:
    return replicates.mean(axis=0) - bootstrap.fit_ar2(series)[0], replicates.var(axis=0, ddof=1)


@from_scratch("resampling")
@in_r(wording={"t = 2, …, n − 1": "t = 3, …, n"})
@estimator(
    cases=[
        {"series": _series((1.1, -0.4), (9.0, 14.0), 30), "n_resamples": 2000},
        {"series": _series((-0.4, 0.3), (1.3, -0.8), 21), "n_resamples": 2000},
    ],
    returns=("bias", "variance"),
)
def ar2_bootstrap(series: FloatArray, n_resamples: int, rng: Generator) -> Pair:
    """Estimate the bias and variance of an AR(2) fit, by resampling residuals from random starts.

    `series` is a vector x of n ≥ 20 values. Fit x[t] = β₁·x[t−1] + β₂·x[t−2] + e[t] by least
    squares over t = 2, …, n − 1, with no intercept and without centring x. Centre the residuals.

    A resample is a new series of n values. It starts with two successive values of x, from a place
    that is drawn uniformly. It goes on by the fitted recursion, with centred residuals that are
    drawn with replacement. Fit each of `n_resamples` resamples in the same way.

    Return (bias, variance), each with a number for β₁ and one for β₂. The bias is the resamples'
    mean estimate less the data's own.
    """
    return _bias_and_variance(refitting.ar2_replicates(series, n_resamples, rng), series)


@ar2_bootstrap.mistake
def always_the_first_two(series: FloatArray, n_resamples: int, rng: Generator) -> Pair:
    """Every resample of yours starts as the data do. Draw the place of its start afresh."""
    beta, residuals = bootstrap.fit_ar2(series)
    innovations = rng.choice(residuals - residuals.mean(), (n_resamples, len(residuals)))
    resamples = bootstrap.run_ar2(beta, series[:2], innovations)
    return _bias_and_variance(refitting.ar2_coefficients(resamples), series)


@ar2_bootstrap.mistake
def standard_errors(series: FloatArray, n_resamples: int, rng: Generator) -> Pair:
    """You return the standard deviations of the estimates. Square them."""
    bias, variance = ar2_bootstrap(series, n_resamples, rng)
    return bias, np.sqrt(variance)


@ar2_bootstrap.mistake
def bias_negated(series: FloatArray, n_resamples: int, rng: Generator) -> Pair:
    """Your bias has the wrong sign. Subtract the data's estimate from the resamples' mean."""
    bias, variance = ar2_bootstrap(series, n_resamples, rng)
    return -bias, variance


@ar2_bootstrap.also_correct
def by_cramers_rule(series: FloatArray, n_resamples: int, rng: Generator) -> Pair:
    beta, residuals = bootstrap.fit_ar2(series)
    places = rng.integers(1, len(series), n_resamples)
    x = [series[places - 1], series[places]]
    while len(x) < len(series):
        noise = rng.choice(residuals, n_resamples) - residuals.mean()
        x.append(beta[0] * x[-1] + beta[1] * x[-2] + noise)
    windows = np.array([x[2:], x[1:-1], x[:-2]])
    s = np.einsum("itb,jtb->ijb", windows, windows)
    fits = np.array([s[0, 1] * s[2, 2] - s[0, 2] * s[1, 2], s[0, 2] * s[1, 1] - s[0, 1] * s[1, 2]])
    fits /= s[1, 1] * s[2, 2] - s[1, 2] ** 2
    return fits.mean(axis=1) - beta, fits.var(axis=1)


def _three_groups(sizes: list[int], means: list[float], outlier: float) -> dict[str, Any]:
    groups = np.repeat([1, 2, 3], sizes)
    values = np.random.default_rng(1935).lognormal(np.repeat(means, sizes), 0.5)
    values[0] += outlier  # With one, the F law of the tables is far from the permutations' own.
    return {"values": values.round(3), "groups": groups, "n_resamples": 4000}


@from_scratch("resampling")
@estimator(
    cases=[_three_groups([4, 11, 15], [-1, 0, 0], 25), _three_groups([11, 10, 8], [0, 0, 0.4], 0)]
)
def permutation_f_test(
    values: FloatArray, groups: IntArray, n_resamples: int, rng: Generator
) -> float:
    """Compute the p-value of a permutation test of whether three groups come from one law.

    `groups` holds the label 1, 2 or 3 of each of the `values`. The groups may differ in size, and
    each has at least four values. The statistic is the F of a one-way analysis of variance.

    Deal the values at random among the labels `n_resamples` times, and let k count the deals whose
    F is at least that of the data. Return k / n_resamples, or (k + 1) / (n_resamples + 1).
    """
    return refitting.permutation_f_test(values, groups, n_resamples, rng)


@permutation_f_test.mistake
def lower_tail(**rest: Any) -> float:
    """You count the deals whose F is smaller. It is a large F that speaks against one law."""
    return 1 - refitting.permutation_f_test(**rest)


@permutation_f_test.mistake
def labels_move_with_the_values() -> float:
    """Every deal has the data's own F. Shuffle the values or the labels, but not both together."""
    return 1.0


@permutation_f_test.mistake
def from_the_tables(values: FloatArray, groups: IntArray) -> float:
    """That is the p-value of the F law, which needs normal data. Compare with the deals' F."""
    return float(stats.f.sf(refitting.f_statistic(values, groups), 2, len(values) - 3))


@permutation_f_test.also_correct
def labels_shuffled(
    values: FloatArray, groups: IntArray, n_resamples: int, rng: Generator
) -> float:
    # F rises with the sum over the groups of total² / size, since all else in it is fixed.
    labels = np.vstack([groups, groups[rng.random((n_resamples, len(groups))).argsort()]])
    sums = np.sum([((labels == k) @ values) ** 2 / np.sum(groups == k) for k in (1, 2, 3)], axis=0)
    return float(np.mean(sums[1:] >= sums[0]))
