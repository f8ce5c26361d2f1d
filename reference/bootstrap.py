"""Resampling: how a statistic varies is read from its values on data sets that might have been.

The bootstrap draws those from an estimate of the data's law: the rows themselves, a fitted model,
or a model's residuals. A permutation test draws them from the null hypothesis. The statistic's
values on them are called replicates.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw.reference import continuous
from fairdraw.reference._arguments import require_integer, require_shape, require_that
from fairdraw.reference.arrays import FloatArray

Statistic = Callable[[FloatArray], float]
TwoSampleStatistic = Callable[[FloatArray, FloatArray], float]


def replicates(
    statistic: Statistic, data: FloatArray, n_resamples: int, rng: Generator
) -> FloatArray:
    """The statistic of each resample, which is n of the n rows, drawn with replacement."""
    require_integer(2, n_resamples=n_resamples)
    require_that(np.ndim(data) > 0 and len(data) > 1, "data must have at least two rows")
    data, n = np.asarray(data), len(data)
    resamples = (data.take(rng.integers(n, size=n), axis=0) for _ in range(n_resamples))
    return np.array([statistic(resample) for resample in resamples])


def standard_error(
    statistic: Statistic, data: FloatArray, n_resamples: int, rng: Generator
) -> float:
    """The standard deviation of the replicates."""
    return float(replicates(statistic, data, n_resamples, rng).std(ddof=1))


def equal_tails(level: float) -> FloatArray:
    """The two probabilities that have `level` between them, and as much below as above."""
    require_that(0 < level < 1, f"level must lie strictly between 0 and 1, not {level}")
    return np.array([(1 - level) / 2, (1 + level) / 2])


def percentile_interval(
    statistic: Statistic, data: FloatArray, level: float, n_resamples: int, rng: Generator
) -> FloatArray:
    """The ends of the central share `level` of the replicates."""
    tails = equal_tails(level)
    return np.quantile(replicates(statistic, data, n_resamples, rng), tails)


def bca_interval(
    statistic: Statistic, data: FloatArray, level: float, n_resamples: int, rng: Generator
) -> FloatArray:
    """Efron's percentile interval, with its probabilities corrected for bias and skewness."""
    values = replicates(statistic, data, n_resamples, rng)
    tails = bca_tails(level, median_bias(values, statistic(data)), acceleration(statistic, data))
    return np.quantile(values, tails)


def bca_tails(level: float, z0: float, a: float) -> FloatArray:
    """Φ(z₀ + (z₀ + z) / (1 − a·(z₀ + z))), for the normal quantile z of each equal tail."""
    shifted = z0 + special.ndtri(equal_tails(level))
    return np.asarray(special.ndtr(z0 + shifted / (1 - a * shifted)))


def median_bias(values: FloatArray, observed: float) -> float:
    """z₀ = Φ⁻¹(the share of replicates below the observed value), counting a tie as a half."""
    share = np.mean(values < observed) + np.mean(values == observed) / 2
    require_that(0 < share < 1, "the statistic of data must lie among its replicates")
    return float(special.ndtri(share))


def acceleration(statistic: Statistic, data: FloatArray) -> float:
    """a = Σ dᵢ³ / (6·(Σ dᵢ²)^1.5), where dᵢ is the jackknife's mean less its value without i."""
    jackknife = np.array([statistic(np.delete(data, i, axis=0)) for i in range(len(data))])
    require_that(np.ptp(jackknife) > 0, "statistic must change when some row of data is left out")
    d = jackknife.mean() - jackknife
    return float(np.sum(d**3) / (6 * np.sum(d**2) ** 1.5))


def parametric(
    statistic: Statistic, data: FloatArray, n_resamples: int, rng: Generator
) -> tuple[float, float]:
    """The statistic's bias and standard error, under the exponential law with rate 1 / mean."""
    require_integer(2, n_resamples=n_resamples)
    require_shape((None,), data=data)
    require_that(np.any(data) and np.min(data) >= 0, "data must be non-negative, and not all 0")
    rate = 1 / float(np.mean(data))
    resamples = (continuous.exponential(rate, len(data), rng) for _ in range(n_resamples))
    values = np.array([statistic(resample) for resample in resamples])
    return float(values.mean() - statistic(data)), float(values.std(ddof=1))


def fit_ar2(series: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Least squares for xₜ = β₁·xₜ₋₁ + β₂·xₜ₋₂ + eₜ: the two coefficients, and the residuals."""
    require_shape((None,), series=series)
    require_that(len(series) > 4, "series must hold at least five values")
    lags = np.column_stack([series[1:-1], series[:-2]])
    beta = np.linalg.lstsq(lags, series[2:])[0].astype(np.float64)
    return beta, series[2:] - lags @ beta


def run_ar2(beta: FloatArray, start: FloatArray, innovations: FloatArray) -> FloatArray:
    """The series that begins with the two values `start`, one for each row of innovations."""
    x = np.empty((len(innovations), 2 + innovations.shape[1]))
    x[:, :2] = start
    for t, innovation in enumerate(innovations.T, start=2):
        x[:, t] = beta[0] * x[:, t - 1] + beta[1] * x[:, t - 2] + innovation
    return x


def ar2_standard_error(
    statistic: Statistic, series: FloatArray, n_resamples: int, rng: Generator
) -> float:
    """The residual bootstrap: rerun the fitted AR(2), driven by its resampled, centred residuals.

    The values of a series are dependent, so resampling them would destroy what is being measured.
    """
    require_integer(2, n_resamples=n_resamples)
    beta, residuals = fit_ar2(series)
    innovations = rng.choice(residuals - residuals.mean(), (n_resamples, len(residuals)))
    return float(np.std([statistic(x) for x in run_ar2(beta, series[:2], innovations)], ddof=1))


def permutation_replicates(
    statistic: TwoSampleStatistic, x: FloatArray, y: FloatArray, n_resamples: int, rng: Generator
) -> FloatArray:
    """The statistic of each random deal of the pooled values into groups of the same sizes."""
    require_integer(1, n_resamples=n_resamples)
    require_that(len(x) > 0 and len(y) > 0, "x and y must each hold at least one value")
    pooled = np.concatenate([x, y])
    deals = (rng.permutation(pooled) for _ in range(n_resamples))
    return np.array([statistic(deal[: len(x)], deal[len(x) :]) for deal in deals])


def upper_p_value(values: FloatArray, observed: float) -> float:
    """(1 + the number of replicates at least as large as the observed value) / (1 + their number).

    Under the null hypothesis the observed value is one more replicate, so it counts too.
    """
    require_that(not np.isnan(np.append(values, observed)).any(), "statistic must not return NaN")
    # The same groups in another order give the same value only up to rounding.
    tied = np.isclose(values, observed, rtol=1e-12, atol=0)
    return float((1 + np.sum((values > observed) | tied)) / (1 + len(values)))


def permutation_test(
    statistic: TwoSampleStatistic, x: FloatArray, y: FloatArray, n_resamples: int, rng: Generator
) -> float:
    """The p-value of the hypothesis that x and y share one law, if large statistics oppose it."""
    return upper_p_value(permutation_replicates(statistic, x, y, n_resamples, rng), statistic(x, y))
