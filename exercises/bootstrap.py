"""The bootstrap over rows: a standard error, and two intervals."""

import math
import statistics
from itertools import product
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw import example, from_scratch, in_r, provided, resampler
from fairdraw.reference import bootstrap
from fairdraw.reference.arrays import FloatArray
from fairdraw.reference.bootstrap import Statistic


def mean(data: FloatArray) -> float:
    return float(data.sum() / len(data))


def ratio(data: FloatArray) -> float:
    return float(data[:, 1].sum() / data[:, 0].sum())


# With 32 rows or more, a resample holds every row once with probability below 10⁻¹². The values
# are unrounded, so no replicate ties with the data's own, and skewed, so BCa's corrections show.
# They are sorted by their first column, which tells the rows apart.
_rng = np.random.default_rng(1979)
_INCOMES = np.sort(_rng.lognormal(0, 1.2, 32))
_PAIRS = np.sort(_rng.uniform(1, 3, 37))[:, None] * np.c_[np.ones(37), _rng.lognormal(0, 1, 37)]
_VECTOR = {"statistic": mean, "data": _INCOMES, "n_resamples": 250}
_MATRIX = {"statistic": ratio, "data": _PAIRS, "n_resamples": 199}


def _row_counts(resample: FloatArray, data: FloatArray, **case: object) -> dict[str, float] | None:
    n = len(data)
    if resample.ndim != data.ndim or resample.shape[1:] != data.shape[1:]:
        raise ValueError("a resample must have the same columns as `data`")
    keys, found = (data, resample) if data.ndim == 1 else (data[:, 0], resample[:, 0])
    rows = keys[:-1].searchsorted(found)
    if (data[rows] != resample).any():
        raise ValueError("a resample holds a row that is not in `data`")
    counts = np.bincount(rows, minlength=n)
    distinct = np.count_nonzero(counts)
    if distinct == len(rows) >= n - 1:  # The data themselves, or a jackknife sample.
        return None
    if len(rows) != n:
        raise ValueError(f"a resample has {len(rows)} rows, but `data` has {n}")
    return {
        "the mean row number": rows.sum() / n,
        "the number of distinct rows": distinct,
        "the count of the first row": counts[0],
        "the count of the last row": counts[-1],
    }


def _sds(values: FloatArray, **case: object) -> list[float]:
    return [values.std(ddof=1), values.std()]


@provided
def _average(data: FloatArray) -> float:
    return float(np.mean(data))


_EXAMPLE = example(statistic=_average, data=np.array([0.4, 7.1, 2.6, 1.2, 3.9, 0.8, 5.5, 2.2]))


@_EXAMPLE
@from_scratch("resampling")
@in_r(wording={"is a NumPy array of n": "holds n"})
@resampler(cases=[_VECTOR, _MATRIX], summary=_row_counts, answers=_sds)
def bootstrap_standard_error(
    statistic: Statistic, data: FloatArray, n_resamples: int, rng: Generator
) -> float:
    """Estimate the standard error of a statistic by the bootstrap.

    `data` is a NumPy array of n observations: a vector, or a matrix with one in each row. A
    resample is n of them, drawn independently and with replacement. `statistic(resample)` takes
    one array shaped like `data`, and returns a number.

    Call `statistic` on each of `n_resamples` independent resamples. Return the standard deviation
    of those values, with either n_resamples − 1 or n_resamples in the denominator.
    """
    return bootstrap.standard_error(statistic, data, n_resamples, rng)


@bootstrap_standard_error.mistake
def divided_by_root(n_resamples: int, **rest: Any) -> float:
    """You divide by √n_resamples. The spread of the values is already the standard error."""
    return bootstrap.standard_error(n_resamples=n_resamples, **rest) / math.sqrt(n_resamples)


@bootstrap_standard_error.mistake
def variance(statistic: Statistic, data: FloatArray, n_resamples: int, rng: Generator) -> float:
    """You return the variance of the values. Take its square root."""
    return bootstrap.standard_error(statistic, data, n_resamples, rng) ** 2


@bootstrap_standard_error.mistake
def without_replacement(
    statistic: Statistic, data: FloatArray, n_resamples: int, rng: Generator
) -> float:
    """`statistic` never saw a resample. Draw with replacement: reordered data do not count."""
    return float(np.std([statistic(rng.permutation(data)) for _ in range(n_resamples)]))


@bootstrap_standard_error.mistake
def columns_apart(
    statistic: Statistic, data: FloatArray, n_resamples: int, rng: Generator
) -> float:
    """Do you resample each column on its own? Draw row numbers, so that rows stay together."""
    draws = rng.integers(len(data), size=(n_resamples, *data.shape))
    return float(np.std([statistic(np.take_along_axis(data, rows, axis=0)) for rows in draws]))


@bootstrap_standard_error.mistake
def last_row_never_drawn(
    statistic: Statistic, data: FloatArray, n_resamples: int, rng: Generator
) -> float:
    """You never draw the last row. Each of the n rows must be as likely as the others."""
    draws = rng.integers(len(data) - 1, size=(n_resamples, len(data)))
    return float(np.std([statistic(data[rows]) for rows in draws]))


@bootstrap_standard_error.also_correct
def row_by_row(statistic: Statistic, data: FloatArray, n_resamples: int, rng: Generator) -> float:
    values = []
    for _ in range(n_resamples):
        resample = [data[int(rng.random() * len(data))] for _ in range(len(data))]
        values.append(statistic(np.array(resample)))
    return statistics.pstdev(values)


@bootstrap_standard_error.also_correct
def multinomial_counts(
    statistic: Statistic, data: FloatArray, n_resamples: int, rng: Generator
) -> float:
    n, observed = len(data), statistic(data)
    counts = rng.multinomial(n, np.full(n, 1 / n), n_resamples)
    return statistics.stdev(statistic(data.repeat(count, axis=0)) - observed for count in counts)


_INTERPOLATIONS: tuple[Any, ...] = (
    "linear",
    "hazen",
    "weibull",
    "midpoint",
    "median_unbiased",
    "normal_unbiased",
    "interpolated_inverted_cdf",
)


def _quantiles(values: FloatArray, tails: FloatArray) -> list[FloatArray]:
    """By each rule that interpolates, and by each that picks a sorted value next to the place."""
    ranks = (len(values) * tails).astype(int)[:, None] + [-1, 0, 1]
    picked = product(*np.sort(values).take(ranks, mode="clip"))
    interpolated = [np.quantile(values, tails, method=method) for method in _INTERPOLATIONS]
    return [*interpolated, *map(np.array, picked)]


def _percentile_intervals(values: FloatArray, level: float, **case: object) -> list[FloatArray]:
    return _quantiles(values, bootstrap.equal_tails(level))


# No tail holds a whole number of resamples, where rounding would decide between two ranks.
_INTERVALS = [{**_VECTOR, "level": 0.9}, {**_MATRIX, "level": 0.827}]


@_EXAMPLE
@from_scratch("resampling")
@in_r(wording={"is a NumPy array of n": "holds n"})
@resampler(
    cases=_INTERVALS, summary=_row_counts, answers=_percentile_intervals, returns=("lower", "upper")
)
def percentile_interval(
    statistic: Statistic, data: FloatArray, level: float, n_resamples: int, rng: Generator
) -> FloatArray:
    """Compute the bootstrap percentile interval for a statistic.

    `data` is a NumPy array of n observations: a vector, or a matrix with one in each row. A
    resample is n of them, drawn independently and with replacement. `statistic(resample)` takes
    one array shaped like `data`, and returns a number.

    Call `statistic` on each of `n_resamples` independent resamples. Return (lower, upper), the
    (1 − level) / 2 and (1 + level) / 2 quantiles of those values: for a level of 0.9, the 0.05 and
    0.95 quantiles. `level` need not be a whole percentage, and leaves several values in each tail.
    Any method of `np.quantile` is accepted.
    """
    return bootstrap.percentile_interval(statistic, data, level, n_resamples, rng)


@percentile_interval.mistake
def tails_not_halved(level: float, **rest: Any) -> FloatArray:
    """Your interval leaves out 1 − level at each end. The two ends share it: halve it."""
    return bootstrap.percentile_interval(level=2 * level - 1, **rest)


@percentile_interval.mistake
def fractions_as_percentages(level: float, **rest: Any) -> FloatArray:
    """Both ends lie in the lowest 1%. A percentile counts to 100, and a quantile to 1."""
    values = bootstrap.replicates(**rest)
    return np.percentile(values, bootstrap.equal_tails(level))


@percentile_interval.mistake
def always_95(
    statistic: Statistic, data: FloatArray, n_resamples: int, rng: Generator
) -> FloatArray:
    """Your interval runs from the 0.025 quantile to the 0.975 quantile. Use `level`."""
    return bootstrap.percentile_interval(statistic, data, 0.95, n_resamples, rng)


@percentile_interval.mistake
def basic_interval(statistic: Statistic, data: FloatArray, **rest: Any) -> FloatArray:
    """You reflect the quantiles about the estimate, which gives the basic interval. Leave them."""
    ends = bootstrap.percentile_interval(statistic, data, **rest)
    return 2 * statistic(data) - ends[::-1]


@percentile_interval.also_correct
def trimmed_at_both_ends(
    statistic: Statistic, data: FloatArray, level: float, n_resamples: int, rng: Generator
) -> tuple[float, float]:
    values = []
    for _ in range(n_resamples):
        values.append(statistic(rng.choice(data, len(data))))
    values.sort()
    outside = int(n_resamples * (1 - level) / 2)
    return values[outside], values[-1 - outside]


def _corrections(values: FloatArray, statistic: Statistic, data: FloatArray) -> tuple[float, float]:
    return bootstrap.median_bias(values, statistic(data)), bootstrap.acceleration(statistic, data)


def _bca_intervals(
    values: FloatArray, statistic: Statistic, data: FloatArray, level: float, **case: object
) -> list[FloatArray]:
    return _quantiles(values, bootstrap.bca_tails(level, *_corrections(values, statistic, data)))


@_EXAMPLE
@from_scratch("resampling")
@in_r(wording={"is a NumPy array of n": "holds n"})
@resampler(
    cases=_INTERVALS, summary=_row_counts, answers=_bca_intervals, returns=("lower", "upper")
)
def bca_interval(
    statistic: Statistic, data: FloatArray, level: float, n_resamples: int, rng: Generator
) -> FloatArray:
    """Compute the bias-corrected and accelerated (BCa) bootstrap interval for a statistic.

    `data` is a NumPy array of n observations: a vector, or a matrix with one in each row. A
    resample is n of them, drawn independently and with replacement. `statistic` takes one such
    array of observations, and returns a number. Call it on each of `n_resamples` independent
    resamples. With Φ the standard normal distribution function:

    - z₀ is Φ⁻¹ of the share of those values that lie below `statistic(data)`. None ties with it.
    - a is Σ dᵢ³ / (6·(Σ dᵢ²)^1.5). Here tᵢ is the statistic of the data without observation i, and
      dᵢ is the mean of the n values of t, minus tᵢ.

    Return (lower, upper), the quantiles of the resamples' values at the probabilities
    Φ(z₀ + (z₀ + z) / (1 − a·(z₀ + z))), for z = Φ⁻¹((1 − level) / 2) and z = Φ⁻¹((1 + level) / 2).
    `level` need not be a whole percentage. Any method of `np.quantile` is accepted.
    """
    return bootstrap.bca_interval(statistic, data, level, n_resamples, rng)


@bca_interval.mistake
def acceleration_negated(
    statistic: Statistic, data: FloatArray, level: float, n_resamples: int, rng: Generator
) -> FloatArray:
    """Your acceleration has the wrong sign. dᵢ is the jackknife's mean minus tᵢ, in that order."""
    values = bootstrap.replicates(statistic, data, n_resamples, rng)
    z0, a = _corrections(values, statistic, data)
    return np.quantile(values, bootstrap.bca_tails(level, z0, -a))


@bca_interval.mistake
def no_acceleration(
    statistic: Statistic, data: FloatArray, level: float, n_resamples: int, rng: Generator
) -> FloatArray:
    """Your interval is corrected for bias only, as if a were 0. Compute a by the jackknife."""
    values = bootstrap.replicates(statistic, data, n_resamples, rng)
    z0 = bootstrap.median_bias(values, statistic(data))
    return np.quantile(values, bootstrap.bca_tails(level, z0, 0))


@bca_interval.mistake
def bias_negated(statistic: Statistic, data: FloatArray, level: float, **rest: Any) -> FloatArray:
    """Your z₀ has the wrong sign. Count the values below `statistic(data)`, not those above."""
    values = bootstrap.replicates(statistic, data, **rest)
    z0, a = _corrections(values, statistic, data)
    return np.quantile(values, bootstrap.bca_tails(level, -z0, a))


@bca_interval.also_correct
def end_by_end(
    statistic: Statistic, data: FloatArray, level: float, n_resamples: int, rng: Generator
) -> list[float]:
    n, observed = len(data), statistic(data)
    values = sorted(statistic(data[rng.choice(n, n)]) for _ in range(n_resamples))
    z0 = special.ndtri(sum(value < observed for value in values) / n_resamples)
    left_out = [statistic(data[np.arange(n) != i]) for i in range(n)]
    d = [sum(left_out) / n - t for t in left_out]
    a = sum(x**3 for x in d) / (6 * sum(x**2 for x in d) ** 1.5)
    ends = []
    for z in special.ndtri([(1 - level) / 2, (1 + level) / 2]):
        probability = special.ndtr(z0 + (z0 + z) / (1 - a * (z0 + z)))
        ends.append(values[math.ceil(probability * n_resamples) - 1])
    return ends
