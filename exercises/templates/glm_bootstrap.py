"""The bootstrap of a fitted logistic regression.

Write each function's body, and check it with `fairdraw check glm_bootstrap.py`.
"""

import numpy as np


def bootstrap_glm(model, n_resamples, rng):
    """Bootstrap the coefficients of a logistic regression, by resampling its rows.

    `model` has the columns `x`, `m` and `y`. In each of its 20 rows, y of m trials succeeded, each
    with the chance 1 / (1 + exp(−β0 − β1·x)). A resample is as many rows, drawn with replacement.

    Return a matrix with a row for each of `n_resamples` resamples, which holds that resample's
    maximum-likelihood estimate (β0, β1). A library may fit the model.

    You get `model` as a pandas data frame.

    Write the method yourself: a library's ready-made resampling methods
    (`scipy.stats.bootstrap`, `scipy.stats.permutation_test` and the like) are refused. Helpers,
    such as linear algebra, special functions and densities, are allowed.
    """
    raise NotImplementedError

# Store the bootstrap variances of a logistic regression's coefficients in `glm_variances`.
#
# In each of 20 rows, y of m trials succeeded, each with the chance 1 / (1 + exp(−β0 − β1·x)).
# Find the maximum-likelihood estimate in each of at least 4,000 resamples of the rows. Store the
# variance of β0's estimates, and then that of β1's.
#
# Work it out from `x`, `m` and `y`: your code is also run on other values.
#
# Write the method yourself: a library's ready-made resampling methods
# (`scipy.stats.bootstrap`, `scipy.stats.permutation_test` and the like) are refused. Helpers,
# such as linear algebra, special functions and densities, are allowed.
x = np.array([0.1, 0.5, 0.7, 0.9, 0.9, 0.9, 1.0, 1.0, 1.1, 1.1, 1.1, 1.5, 1.5, 1.8, 2.0,
    2.3, 2.6, 2.9, 3.1, 4.0])
m = np.array([31, 29, 21, 23, 32, 29, 27, 23, 34, 24, 23, 37, 21, 20, 32, 30, 16, 17, 24,
    35])
y = np.array([9, 8, 6, 13, 6, 10, 11, 16, 11, 6, 8, 9, 13, 9, 15, 15, 11, 10, 19, 15])
glm_variances = ...

# Store the bootstrap's estimate of a logistic regression's bias in `glm_bias`.
#
# In each of 20 rows, y of m trials succeeded, each with the chance 1 / (1 + exp(−β0 − β1·x)).
# Find the maximum-likelihood estimate in each of at least 4,000 resamples of the rows. For β0 and
# then β1, store the resamples' mean estimate less the data's own.
#
# Work it out from `x`, `m` and `y`: your code is also run on other values.
#
# Write the method yourself: a library's ready-made resampling methods
# (`scipy.stats.bootstrap`, `scipy.stats.permutation_test` and the like) are refused. Helpers,
# such as linear algebra, special functions and densities, are allowed.
x = np.array([0.1, 0.5, 0.7, 0.9, 0.9, 0.9, 1.0, 1.0, 1.1, 1.1, 1.1, 1.5, 1.5, 1.8, 2.0,
    2.3, 2.6, 2.9, 3.1, 4.0])
m = np.array([31, 29, 21, 23, 32, 29, 27, 23, 34, 24, 23, 37, 21, 20, 32, 30, 16, 17, 24,
    35])
y = np.array([9, 8, 6, 13, 6, 10, 11, 16, 11, 6, 8, 9, 13, 9, 15, 15, 11, 10, 19, 15])
glm_bias = ...

# Store 95% percentile intervals for a logistic regression's coefficients in `glm_percentiles`.
#
# In each of 20 rows, y of m trials succeeded, each with the chance 1 / (1 + exp(−β0 − β1·x)).
# Find the maximum-likelihood estimate in each of at least 4,000 resamples of the rows. Store a
# matrix with the row (lower, upper) for β0, and then that for β1. Any rule for quantiles will do.
#
# Work it out from `x`, `m` and `y`: your code is also run on other values.
#
# Write the method yourself: a library's ready-made resampling methods
# (`scipy.stats.bootstrap`, `scipy.stats.permutation_test` and the like) are refused. Helpers,
# such as linear algebra, special functions and densities, are allowed.
x = np.array([0.1, 0.5, 0.7, 0.9, 0.9, 0.9, 1.0, 1.0, 1.1, 1.1, 1.1, 1.5, 1.5, 1.8, 2.0,
    2.3, 2.6, 2.9, 3.1, 4.0])
m = np.array([31, 29, 21, 23, 32, 29, 27, 23, 34, 24, 23, 37, 21, 20, 32, 30, 16, 17, 24,
    35])
y = np.array([9, 8, 6, 13, 6, 10, 11, 16, 11, 6, 8, 9, 13, 9, 15, 15, 11, 10, 19, 15])
glm_percentiles = ...

# Store 95% BCa intervals for a logistic regression's coefficients in `glm_bca`.
#
# In each of 20 rows, y of m trials succeeded, each with the chance 1 / (1 + exp(−β0 − β1·x)).
# Find the maximum-likelihood estimate in each of at least 4,000 resamples of the rows. For each
# coefficient, with Φ the standard normal distribution function:
#
# - z₀ is Φ⁻¹ of the share of those estimates that lie below the data's own.
# - a is Σ dᵢ³ / (6·(Σ dᵢ²)^1.5). Here tᵢ is the estimate without row i, and dᵢ is the mean of the
#   values of t, minus tᵢ.
# - The ends are the estimates' quantiles at Φ(z₀ + (z₀ + z) / (1 − a·(z₀ + z))), for z = ±1.96.
#
# Store a matrix with the row (lower, upper) for β0, and then that for β1.
#
# Work it out from `x`, `m` and `y`: your code is also run on other values.
#
# Write the method yourself: a library's ready-made resampling methods
# (`scipy.stats.bootstrap`, `scipy.stats.permutation_test` and the like) are refused. Helpers,
# such as linear algebra, special functions and densities, are allowed.
x = np.array([0.1, 0.5, 0.7, 0.9, 0.9, 0.9, 1.0, 1.0, 1.1, 1.1, 1.1, 1.5, 1.5, 1.8, 2.0,
    2.3, 2.6, 2.9, 3.1, 4.0])
m = np.array([31, 29, 21, 23, 32, 29, 27, 23, 34, 24, 23, 37, 21, 20, 32, 30, 16, 17, 24,
    35])
y = np.array([9, 8, 6, 13, 6, 10, 11, 16, 11, 6, 8, 9, 13, 9, 15, 15, 11, 10, 19, 15])
glm_bca = ...
