"""The bootstrap over rows: a standard error, and two intervals.

Write each function's body, and check it with `fairdraw check bootstrap.py`.
"""

import numpy as np


def bootstrap_standard_error(statistic, data, n_resamples, rng):
    """Estimate the standard error of a statistic by the bootstrap.

    `data` is a NumPy array of n observations: a vector, or a matrix with one in each row. A
    resample is n of them, drawn independently and with replacement. `statistic(resample)` takes
    one array shaped like `data`, and returns a number.

    Call `statistic` on each of `n_resamples` independent resamples. Return the standard deviation
    of those values, with either n_resamples − 1 or n_resamples in the denominator.

    Write the method yourself: a library's ready-made resampling methods
    (`scipy.stats.bootstrap`, `scipy.stats.permutation_test` and the like) are refused. Helpers,
    such as linear algebra, special functions and densities, are allowed.
    """
    raise NotImplementedError


def percentile_interval(statistic, data, level, n_resamples, rng):
    """Compute the bootstrap percentile interval for a statistic.

    `data` is a NumPy array of n observations: a vector, or a matrix with one in each row. A
    resample is n of them, drawn independently and with replacement. `statistic(resample)` takes
    one array shaped like `data`, and returns a number.

    Call `statistic` on each of `n_resamples` independent resamples. Return (lower, upper), the
    (1 − level) / 2 and (1 + level) / 2 quantiles of those values: for a level of 0.9, the 0.05 and
    0.95 quantiles. `level` need not be a whole percentage, and leaves several values in each tail.
    Any method of `np.quantile` is accepted.

    Write the method yourself: a library's ready-made resampling methods
    (`scipy.stats.bootstrap`, `scipy.stats.permutation_test` and the like) are refused. Helpers,
    such as linear algebra, special functions and densities, are allowed.
    """
    raise NotImplementedError


def bca_interval(statistic, data, level, n_resamples, rng):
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

    Write the method yourself: a library's ready-made resampling methods
    (`scipy.stats.bootstrap`, `scipy.stats.permutation_test` and the like) are refused. Helpers,
    such as linear algebra, special functions and densities, are allowed.
    """
    raise NotImplementedError
