"""Resampling from a fitted model, from its residuals, and from a null hypothesis."""

import math
import statistics
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw import example, from_scratch, in_r, preserves, provided, public, resampler
from fairdraw.reference import bootstrap
from fairdraw.reference.arrays import FloatArray
from fairdraw.reference.bootstrap import Statistic, TwoSampleStatistic

Pair = tuple[float, float]

_rng = np.random.default_rng(1986)


@public
def _require_like(resample: FloatArray, original: FloatArray, name: str) -> None:
    if resample.shape != original.shape:
        raise ValueError(
            f"`statistic` got shape {resample.shape} for `{name}`, not {original.shape}"
        )


def fitted_rate(data: FloatArray) -> float:
    return float(len(data) / data.sum())


def largest(data: FloatArray) -> float:
    return float(data.max())


def _simulated(resample: FloatArray, data: FloatArray, **case: object) -> dict[str, float] | None:
    _require_like(resample, data, "data")
    ordered, observed = sorted(resample.tolist()), sorted(data.tolist())
    if ordered == observed:
        return None
    if set(ordered) <= set(observed):
        raise ValueError("a data set holds nothing but values of `data`")
    mean = sum(ordered) / len(ordered)
    return {
        "a data set's mean": mean,
        "its smallest value": ordered[0],
        "its largest value over its mean": ordered[-1] / mean,
    }


def _bias_and_sds(
    values: FloatArray, statistic: Statistic, data: FloatArray, **case: object
) -> list[Pair]:
    return [(values.mean() - statistic(data), values.std(ddof=ddof)) for ddof in (1, 0)]


@provided
def _average(data: FloatArray) -> float:
    return float(np.mean(data))


@example(statistic=_average)
@preserves("data")
@from_scratch("resampling")
@resampler(
    cases=[
        {"statistic": fitted_rate, "data": np.array([0.4, 7.1, 2.6, 1.2, 3.9]), "n_resamples": 200},
        {"statistic": largest, "data": _rng.exponential(0.4, 14).round(3), "n_resamples": 300},
    ],
    summary=_simulated,
    answers=_bias_and_sds,
    returns=("bias", "standard_error"),
)
def parametric_bootstrap(
    statistic: Statistic, data: FloatArray, n_resamples: int, rng: Generator
) -> Pair:
    """Estimate a statistic's bias and standard error by simulating from a fitted exponential law.

    `data` is a NumPy vector of n ≥ 2 positive waiting times. The fitted law is the exponential
    whose mean is the mean of `data`. `statistic` takes one vector of n values, and returns a
    number.

    Call `statistic` on each of `n_resamples` data sets, each of n independent draws from the fitted
    law. Return (bias, standard error). The bias is the mean of those values minus
    `statistic(data)`. The standard error is their standard deviation, with either n_resamples − 1
    or n_resamples in the denominator.
    """
    return bootstrap.parametric(statistic, data, n_resamples, rng)


def _bias_and_sd(statistic: Statistic, data: FloatArray, resamples: FloatArray) -> Pair:
    values = np.array([statistic(resample) for resample in resamples])
    return values.mean() - statistic(data), values.std(ddof=1)


@parametric_bootstrap.mistake
def rate_as_scale(statistic: Statistic, data: FloatArray, n_resamples: int, rng: Generator) -> Pair:
    """Your draws have mean 1 / mean(data). NumPy's sampler takes the mean, and R's the rate."""
    return _bias_and_sd(statistic, data, rng.exponential(1 / data.mean(), (n_resamples, len(data))))


@parametric_bootstrap.mistake
def data_resampled(
    statistic: Statistic, data: FloatArray, n_resamples: int, rng: Generator
) -> Pair:
    """Your data sets reuse the observed values. Draw new ones from the fitted law."""
    return _bias_and_sd(statistic, data, rng.choice(data, (n_resamples, len(data))))


@parametric_bootstrap.mistake
def bias_negated(statistic: Statistic, data: FloatArray, n_resamples: int, rng: Generator) -> Pair:
    """Your bias has the wrong sign. Subtract `statistic(data)` from the mean of the values."""
    bias, error = bootstrap.parametric(statistic, data, n_resamples, rng)
    return -bias, error


@parametric_bootstrap.also_correct
def draw_by_draw(statistic: Statistic, data: FloatArray, n_resamples: int, rng: Generator) -> Pair:
    mean, values = sum(data) / len(data), []
    for _ in range(n_resamples):
        values.append(statistic(np.array([rng.exponential(mean) for _ in data])))
    return sum(values) / n_resamples - statistic(data), statistics.pstdev(values)


def lag_one_slope(series: FloatArray) -> float:
    return float(series[1:] @ series[:-1] / (series[:-1] @ series[:-1]))


def _series(beta: Pair, n: int) -> FloatArray:
    """The innovations are skewed and have mean 0.5, so that normal or uncentred ones show."""
    innovations = _rng.exponential(1.5, (1, n - 2)) - 1
    return bootstrap.run_ar2(np.array(beta), np.array([1.3, -0.8]), innovations).ravel().round(2)


@public
def _whitening(series: FloatArray) -> FloatArray:
    """The filter of three taps, the first of them 1, that leaves the least of the series."""
    windows = np.column_stack([series[2:], series[1:-1], series[:-2]])
    taps: FloatArray = np.linalg.inv(windows.T @ windows)[0]
    return taps / taps[:1]


def _innovations(x: FloatArray, series: FloatArray, **case: object) -> dict[str, float] | None:
    _require_like(x, series, "series")
    if x.tobytes() == series.tobytes():
        return None
    taps = _whitening(series)
    innovations, residuals = np.convolve(x, taps, "valid"), np.convolve(series, taps, "valid")
    residuals -= residuals.sum() / len(residuals)
    nearest = np.abs(innovations[:, None] - residuals).argmin(axis=1)
    drawn, gap = nearest.tolist(), max(np.abs(innovations - residuals[nearest]).tolist())
    # Three decimals leave room for coefficients that a numerical optimiser found.
    return {
        "the mean position of the residuals drawn": sum(drawn) / len(drawn),
        "the number of distinct residuals": len(set(drawn)),
        "the count of the first residual": drawn.count(0),
        "the count of the last residual": drawn.count(len(residuals) - 1),
        "the position of the first residual drawn": drawn[0],
        "the gap between an innovation and the nearest centred residual": round(gap, 3),
        "the change in the first two values": round(math.dist(x[:2], series[:2]), 3),
    }


def _sds(values: FloatArray, **case: object) -> list[float]:
    return [values.std(ddof=1), values.std()]


@example(statistic=_average)
@preserves("series")
@from_scratch("resampling")
@in_r(wording={"t = 2, …, n − 1": "t = 3, …, n", "x[0] and x[1]": "x[1] and x[2]"})
@resampler(
    cases=[
        {"statistic": lag_one_slope, "series": _series((0.6, -0.5), 16), "n_resamples": 200},
        {"statistic": largest, "series": _series((-0.4, 0.3), 25), "n_resamples": 300},
    ],
    summary=_innovations,
    answers=_sds,
)
def ar2_residual_bootstrap(
    statistic: Statistic, series: FloatArray, n_resamples: int, rng: Generator
) -> float:
    """Estimate the standard error of a statistic of a time series by resampling residuals.

    `series` is a NumPy vector x of n ≥ 10 values. Fit x[t] = β₁·x[t−1] + β₂·x[t−2] + e[t] by least
    squares over t = 2, …, n − 1, with no intercept and without centring x. Then centre the n − 2
    residuals, by subtracting their mean.

    A resample is a new series of n values that starts with x[0] and x[1]. Each later value is β₁
    times its own previous value, plus β₂ times the one before that, plus an innovation: a centred
    residual, drawn independently and with replacement.

    `statistic` takes one series and returns a number. Call it on each of `n_resamples` independent
    resamples. Return the standard deviation of those values, with either n_resamples − 1 or
    n_resamples in the denominator.
    """
    return bootstrap.ar2_standard_error(statistic, series, n_resamples, rng)


def _sd(statistic: Statistic, resamples: FloatArray) -> float:
    return float(np.std([statistic(resample) for resample in resamples], ddof=1))


@ar2_residual_bootstrap.mistake
def not_centred(
    statistic: Statistic, series: FloatArray, n_resamples: int, rng: Generator
) -> float:
    """Your residuals are not centred. With no intercept, their mean is not 0: subtract it."""
    beta, residuals = bootstrap.fit_ar2(series)
    innovations = rng.choice(residuals, (n_resamples, len(residuals)))
    return _sd(statistic, bootstrap.run_ar2(beta, series[:2], innovations))


@ar2_residual_bootstrap.mistake
def observed_lags(
    statistic: Statistic, series: FloatArray, n_resamples: int, rng: Generator
) -> float:
    """You add residuals to the fitted values. Build each value on the new series' own last two."""
    _, residuals = bootstrap.fit_ar2(series)
    innovations = rng.choice(residuals - residuals.mean(), (n_resamples, len(residuals)))
    return _sd(statistic, series + np.pad(innovations - residuals, [(0, 0), (2, 0)]))


@ar2_residual_bootstrap.mistake
def residuals_shuffled(
    statistic: Statistic, series: FloatArray, n_resamples: int, rng: Generator
) -> float:
    """Each of your series uses every residual once. Draw them with replacement."""
    beta, residuals = bootstrap.fit_ar2(series)
    innovations = rng.permuted(np.tile(residuals - residuals.mean(), (n_resamples, 1)), axis=1)
    return _sd(statistic, bootstrap.run_ar2(beta, series[:2], innovations))


@ar2_residual_bootstrap.also_correct
def step_by_step(
    statistic: Statistic, series: FloatArray, n_resamples: int, rng: Generator
) -> float:
    lags = np.array([[series[t - 1], series[t - 2]] for t in range(2, len(series))])
    beta = np.linalg.inv(lags.T @ lags) @ lags.T @ series[2:]
    residuals = series[2:] - lags @ beta
    residuals -= residuals.mean()
    values = []
    for _ in range(n_resamples):
        x = [series[0], series[1]]
        while len(x) < len(series):
            x.append(beta[0] * x[-1] + beta[1] * x[-2] + rng.choice(residuals))
        values.append(statistic(np.array(x)))
    return statistics.stdev(values)


def difference_of_means(x: FloatArray, y: FloatArray) -> float:
    return float(x.sum() / len(x) - y.sum() / len(y))


def excess_of_positives(x: FloatArray, y: FloatArray) -> float:
    return float(np.count_nonzero(x > 0) - np.count_nonzero(y > 0))


def _deal(
    first: FloatArray, second: FloatArray, x: FloatArray, y: FloatArray, **case: object
) -> dict[str, float] | None:
    _require_like(first, x, "x")
    _require_like(second, y, "y")
    pooled = np.concatenate([x, y])
    order = pooled.argsort(kind="stable")
    if (np.sort(np.concatenate([first, second])) != pooled[order]).any():
        raise ValueError("the two groups do not hold each of the pooled values exactly once")
    if sorted(first.tolist()) == sorted(x.tolist()):
        return None
    # Equal values all count as the same one of them.
    dealt = order[pooled.searchsorted(first, sorter=order)]
    stayed = np.count_nonzero(dealt < len(x))
    return {
        "the first group's mean position in the pool": dealt.sum() / len(x),
        "the number of values of x in the first group": stayed,
        "the count of x[0] in the first group": 0 in dealt,
        "the count of y[-1] in the first group": len(pooled) - 1 in dealt,
    }


def _p_values(
    values: FloatArray, statistic: TwoSampleStatistic, x: FloatArray, y: FloatArray, **case: object
) -> list[float]:
    return [bootstrap.upper_p_value(values, statistic(x, y))]


def _groups(n_x: int, n_y: int, decimals: int) -> dict[str, FloatArray]:
    """So many values that no deal restores the observed groups."""
    x, y = _rng.normal(0.3, 1, n_x), _rng.normal(0, 1, n_y)
    return {"x": x.round(decimals), "y": y.round(decimals)}


@provided
def _gap(x: FloatArray, y: FloatArray) -> float:
    return float(np.mean(x) - np.mean(y))


@example(statistic=_gap, x=np.array([4.1, 6.3, 5.2, 7.7]), y=np.array([3.4, 5.6, 2.9]))
@from_scratch("resampling")
@resampler(
    cases=[
        # Rounding must never decide a tie: no two deals have equal means, and counts are exact.
        {"statistic": difference_of_means, **_groups(20, 26, decimals=15), "n_resamples": 199},
        {"statistic": excess_of_positives, **_groups(28, 19, decimals=1), "n_resamples": 300},
    ],
    summary=_deal,
    answers=_p_values,
)
def permutation_test(
    statistic: TwoSampleStatistic, x: FloatArray, y: FloatArray, n_resamples: int, rng: Generator
) -> float:
    """Compute the p-value of a permutation test of whether two samples come from one law.

    `x` and `y` are NumPy vectors, which may differ in length, and may hold equal values.
    `statistic(x, y)` takes two such vectors and returns a number. Large values speak against the
    hypothesis: the test is one-sided.

    A resample deals the pooled values at random, without replacement, into a first group as long as
    `x` and a second as long as `y`. Call `statistic` on each of `n_resamples` independent
    resamples, and let k count the values that are at least `statistic(x, y)`, ties included. Return
    (k + 1) / (n_resamples + 1), in which the observed data count as one more resample.
    """
    return bootstrap.permutation_test(statistic, x, y, n_resamples, rng)


@permutation_test.mistake
def observed_not_counted(
    statistic: TwoSampleStatistic, x: FloatArray, y: FloatArray, n_resamples: int, rng: Generator
) -> float:
    """You return k / n_resamples, which can be 0. Add 1 to both, for the observed data."""
    values = bootstrap.permutation_replicates(statistic, x, y, n_resamples, rng)
    return float(np.mean(values >= statistic(x, y)))


@permutation_test.mistake
def ties_not_counted(
    statistic: TwoSampleStatistic, x: FloatArray, y: FloatArray, **rest: Any
) -> float:
    """You leave out the values that equal the observed one. Compare with ≥, not >."""
    values = bootstrap.permutation_replicates(statistic, x, y, **rest)
    return float(np.sum(values > statistic(x, y)) + 1) / (len(values) + 1)


@permutation_test.mistake
def lower_tail(statistic: TwoSampleStatistic, x: FloatArray, y: FloatArray, **rest: Any) -> float:
    """You count the values below the observed one. Count those that are at least as large."""
    values = bootstrap.permutation_replicates(statistic, x, y, **rest)
    return bootstrap.upper_p_value(-values, -statistic(x, y))


@permutation_test.mistake
def two_sided(statistic: TwoSampleStatistic, x: FloatArray, y: FloatArray, **rest: Any) -> float:
    """You compare absolute values. The test is one-sided: compare the values as they are."""
    values = bootstrap.permutation_replicates(statistic, x, y, **rest)
    return bootstrap.upper_p_value(np.abs(values), abs(statistic(x, y)))


@permutation_test.mistake
def with_replacement(
    statistic: TwoSampleStatistic, x: FloatArray, y: FloatArray, n_resamples: int, rng: Generator
) -> float:
    """Do you draw with replacement, or each group on its own? Shuffle the pool, then cut it."""
    deals = rng.choice(np.append(x, y), (n_resamples, len(x) + len(y)))
    values = np.array([statistic(deal[: len(x)], deal[len(x) :]) for deal in deals])
    return bootstrap.upper_p_value(values, statistic(x, y))


@permutation_test.mistake
def shuffled_within_groups(
    statistic: TwoSampleStatistic, x: FloatArray, y: FloatArray, n_resamples: int, rng: Generator
) -> float:
    """`statistic` never saw a value change groups. Pool `x` and `y` before you shuffle."""
    values = [statistic(rng.permutation(x), rng.permutation(y)) for _ in range(n_resamples)]
    return bootstrap.upper_p_value(np.array(values), statistic(x, y))


@permutation_test.also_correct
def labels_shuffled(
    statistic: TwoSampleStatistic, x: FloatArray, y: FloatArray, n_resamples: int, rng: Generator
) -> float:
    pooled = np.concatenate([x, y])
    in_first = np.arange(len(pooled)) < len(x)
    count = 1
    for _ in range(n_resamples):
        rng.shuffle(in_first)
        if statistic(pooled[in_first], pooled[~in_first]) >= statistic(x, y):
            count += 1
    return count / (n_resamples + 1)
