"""Fitting again and again: EM and its bootstrap, an autoregression, and three groups.

Write each function's body, and check it with `fairdraw check refitting.py`.
"""

import numpy as np

# Store the maximum-likelihood estimates of two exponential rates, by EM, in `em_rates`.
#
# X and Y are independent exponentials with the rates λ0 and λ1. Of each of 80 such pairs we see
# only z = max(X, Y), and u, which is 1 if X ≥ Y and else 0. Given that it lies below z, a draw of
# rate λ has the mean 1/λ − z / (exp(λz) − 1).
#
# Iterate from any start until the vector (λ0, λ1) is right to within 0.5%.
#
# Work it out from `z` and `u`: your code is also run on other values.
#
# Write the method yourself: a library's ready-made optimisers (`scipy.optimize`,
# `torch.optim` and the like) are refused. Helpers, such as linear algebra, special functions
# and densities, are allowed.
z = np.array([0.065, 0.869, 1.331, 0.033, 0.232, 0.843, 0.322, 0.259, 0.65, 0.215,
    0.17200000000000001, 0.62, 0.82, 0.995, 0.239, 0.097, 0.856, 0.397, 0.744, 0.128, 0.702,
    0.834, 0.245, 0.241, 0.376, 0.416, 0.505, 0.255, 0.142, 1.4829999999999999, 0.11, 0.36,
    0.351, 0.04, 0.135, 0.239, 0.353, 0.381, 0.042, 1.043, 0.188, 0.165, 0.372, 0.242,
    0.743, 0.127, 0.35, 0.346, 1.138, 0.182, 0.184, 0.68, 0.094, 0.415, 0.498, 0.309, 0.199,
    0.41, 0.15, 0.254, 0.718, 0.108, 0.238, 0.136, 0.093, 0.121, 0.506, 2.001, 0.362, 0.849,
    0.415, 0.152, 1.0779999999999998, 0.587, 0.08600000000000001, 0.725, 0.042, 0.356, 0.39,
    0.356])
u = np.array([0, 1, 1, 0, 1, 1, 1, 0, 0, 1, 0, 1, 1, 1, 0, 1, 1, 1, 1, 1, 0, 1, 0, 1, 0, 1,
    1, 0, 1, 0, 0, 1, 1, 1, 1, 1, 0, 1, 1, 1, 0, 1, 1, 0, 1, 1, 1, 0, 1, 0, 0, 1, 0, 1, 1,
    1, 0, 1, 0, 1, 1, 1, 0, 1, 0, 0, 1, 1, 1, 1, 0, 1, 1, 0, 1, 0, 0, 1, 1, 1])
em_rates = ...

# Bootstrap the estimates of two exponential rates, and store what you find in `em_bootstrap`.
#
# X and Y are independent exponentials with the rates λ0 and λ1. Of each of 80 such pairs we see
# only z = max(X, Y), and u, which is 1 if X ≥ Y and else 0. Find the maximum-likelihood estimate
# of (λ0, λ1) in each of at least 1,000 resamples of the pairs (z, u).
#
# Store (standard_errors, bias, correlation). The first two hold a number for each rate, and the
# last is the correlation of the two estimates. The bias is the resamples' mean estimate less the
# data's own.
#
# Work it out from `z` and `u`: your code is also run on other values.
#
# Write the method yourself: a library's ready-made resampling methods
# (`scipy.stats.bootstrap`, `scipy.stats.permutation_test` and the like) are refused. Helpers,
# such as linear algebra, special functions and densities, are allowed.
z = np.array([0.065, 0.869, 1.331, 0.033, 0.232, 0.843, 0.322, 0.259, 0.65, 0.215,
    0.17200000000000001, 0.62, 0.82, 0.995, 0.239, 0.097, 0.856, 0.397, 0.744, 0.128, 0.702,
    0.834, 0.245, 0.241, 0.376, 0.416, 0.505, 0.255, 0.142, 1.4829999999999999, 0.11, 0.36,
    0.351, 0.04, 0.135, 0.239, 0.353, 0.381, 0.042, 1.043, 0.188, 0.165, 0.372, 0.242,
    0.743, 0.127, 0.35, 0.346, 1.138, 0.182, 0.184, 0.68, 0.094, 0.415, 0.498, 0.309, 0.199,
    0.41, 0.15, 0.254, 0.718, 0.108, 0.238, 0.136, 0.093, 0.121, 0.506, 2.001, 0.362, 0.849,
    0.415, 0.152, 1.0779999999999998, 0.587, 0.08600000000000001, 0.725, 0.042, 0.356, 0.39,
    0.356])
u = np.array([0, 1, 1, 0, 1, 1, 1, 0, 0, 1, 0, 1, 1, 1, 0, 1, 1, 1, 1, 1, 0, 1, 0, 1, 0, 1,
    1, 0, 1, 0, 0, 1, 1, 1, 1, 1, 0, 1, 1, 1, 0, 1, 1, 0, 1, 1, 1, 0, 1, 0, 0, 1, 0, 1, 1,
    1, 0, 1, 0, 1, 1, 1, 0, 1, 0, 0, 1, 1, 1, 1, 0, 1, 1, 0, 1, 0, 0, 1, 1, 1])
em_bootstrap = ...


def ar2_bootstrap(series, n_resamples, rng):
    """Estimate the bias and variance of an AR(2) fit, by resampling residuals from random starts.

    `series` is a vector x of n ≥ 20 values. Fit x[t] = β₁·x[t−1] + β₂·x[t−2] + e[t] by least
    squares over t = 2, …, n − 1, with no intercept and without centring x. Centre the residuals.

    A resample is a new series of n values. It starts with two successive values of x, from a place
    that is drawn uniformly. It goes on by the fitted recursion, with centred residuals that are
    drawn with replacement. Fit each of `n_resamples` resamples in the same way.

    Return (bias, variance), each with a number for β₁ and one for β₂. The bias is the resamples'
    mean estimate less the data's own.

    Write the method yourself: a library's ready-made resampling methods
    (`scipy.stats.bootstrap`, `scipy.stats.permutation_test` and the like) are refused. Helpers,
    such as linear algebra, special functions and densities, are allowed.
    """
    raise NotImplementedError


def permutation_f_test(values, groups, n_resamples, rng):
    """Compute the p-value of a permutation test of whether three groups come from one law.

    `groups` holds the label 1, 2 or 3 of each of the `values`. The groups may differ in size, and
    each has at least four values. The statistic is the F of a one-way analysis of variance.

    Deal the values at random among the labels `n_resamples` times, and let k count the deals whose
    F is at least that of the data. Return k / n_resamples, or (k + 1) / (n_resamples + 1).

    Write the method yourself: a library's ready-made resampling methods
    (`scipy.stats.bootstrap`, `scipy.stats.permutation_test` and the like) are refused. Helpers,
    such as linear algebra, special functions and densities, are allowed.
    """
    raise NotImplementedError
