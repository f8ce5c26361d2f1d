"""Resampling from a fitted model, from its residuals, and from a null hypothesis.

Write each function's body, and check it with `fairdraw check resampling.py`.
"""

import numpy as np


def parametric_bootstrap(statistic, data, n_resamples, rng):
    """Estimate a statistic's bias and standard error by simulating from a fitted exponential law.

    `data` is a NumPy vector of n ≥ 2 positive waiting times. The fitted law is the exponential
    whose mean is the mean of `data`. `statistic` takes one vector of n values, and returns a
    number.

    Call `statistic` on each of `n_resamples` data sets, each of n independent draws from the fitted
    law. Return (bias, standard error). The bias is the mean of those values minus
    `statistic(data)`. The standard error is their standard deviation, with either n_resamples − 1
    or n_resamples in the denominator.

    Leave `data` unchanged: the caller still needs it.

    Write the method yourself: a library's ready-made resampling methods
    (`scipy.stats.bootstrap`, `scipy.stats.permutation_test` and the like) are refused. Helpers,
    such as linear algebra, special functions and densities, are allowed.
    """
    raise NotImplementedError


def ar2_residual_bootstrap(statistic, series, n_resamples, rng):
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

    Leave `series` unchanged: the caller still needs it.

    Write the method yourself: a library's ready-made resampling methods
    (`scipy.stats.bootstrap`, `scipy.stats.permutation_test` and the like) are refused. Helpers,
    such as linear algebra, special functions and densities, are allowed.
    """
    raise NotImplementedError


def permutation_test(statistic, x, y, n_resamples, rng):
    """Compute the p-value of a permutation test of whether two samples come from one law.

    `x` and `y` are NumPy vectors, which may differ in length, and may hold equal values.
    `statistic(x, y)` takes two such vectors and returns a number. Large values speak against the
    hypothesis: the test is one-sided.

    A resample deals the pooled values at random, without replacement, into a first group as long as
    `x` and a second as long as `y`. Call `statistic` on each of `n_resamples` independent
    resamples, and let k count the values that are at least `statistic(x, y)`, ties included. Return
    (k + 1) / (n_resamples + 1), in which the observed data count as one more resample.

    Write the method yourself: a library's ready-made resampling methods
    (`scipy.stats.bootstrap`, `scipy.stats.permutation_test` and the like) are refused. Helpers,
    such as linear algebra, special functions and densities, are allowed.
    """
    raise NotImplementedError
