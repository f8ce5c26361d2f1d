"""Log-likelihoods.

Write each function's body, and check it with `fairdraw check likelihoods.py`.
"""

import numpy as np


def linear_log_likelihood(theta, sd, X, y):
    """Compute the log-likelihood of a linear regression with normal errors.

    `X` has shape (n, p), `theta` (p,) and `y` (n,), all NumPy arrays. The y[i] are independent and
    normal, with mean `X[i] @ theta` and standard deviation `sd`. Do not add an intercept. Either n
    or p may be 1, and `sd` is positive.

    Return the sum of the n log-densities, with every constant. For full marks it must stay accurate
    with an outlier 60 standard deviations away, and when the columns of `X` are nearly collinear.

    Leave `theta`, `X` and `y` unchanged: the caller still needs them.

    Write the method yourself: a library's ready-made regression fits (`sklearn.linear_model`,
    `statsmodels.regression` and the like) and models (`sklearn.linear_model`,
    `statsmodels.discrete` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError


def logistic_log_likelihood(theta, X, y):
    """Compute the log-likelihood of a logistic regression.

    `X` has shape (n, p), `theta` (p,) and `y` (n,), all NumPy arrays. The y[i] are independent, and
    each is 1 with probability 1 / (1 + exp(−η)), where η is `X[i] @ theta`, and 0 otherwise. Do not
    add an intercept. Either n or p may be 1.

    Return the sum of the n log-probabilities. For full marks it must stay finite and accurate when
    η is around ±800, where exp(η) overflows.

    Leave `theta`, `X` and `y` unchanged: the caller still needs them.

    Write the method yourself: a library's ready-made models (`sklearn.linear_model`,
    `statsmodels.discrete` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError


def probit_log_likelihood(theta, X, y):
    """Compute the log-likelihood of a probit regression.

    `X` has shape (n, p), `theta` (p,) and `y` (n,), all NumPy arrays. The y[i] are independent, and
    each is 1 with probability Φ(η), and 0 otherwise. Φ is the standard normal distribution
    function, and η is `X[i] @ theta`. Do not add an intercept. Either n or p may be 1.

    Return the sum of the n log-probabilities. For full marks it must stay finite and accurate when
    η is around ±50, where Φ(η) rounds to 0 or 1. SciPy has a function for log Φ.

    Leave `theta`, `X` and `y` unchanged: the caller still needs them.

    Write the method yourself: a library's ready-made models (`sklearn.linear_model`,
    `statsmodels.discrete` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError


def gmm_log_likelihood(weights, means, sds, Y):
    """Compute the log-likelihood of a mixture of spherical Gaussians.

    `weights` and `sds` have shape (K,), `means` (K, d) and `Y` (n, d), all NumPy arrays. The rows
    of `Y` are independent. Each picks component k with probability weights[k], and is then normal
    with mean means[k] and covariance sds[k]²·I. The weights are positive and sum to 1. Here n and K
    are at least 2, and d may be 1.

    Return the sum of the n log-densities, with every constant. For full marks it must stay finite
    and accurate when a row lies so far from every mean that its densities underflow to 0.

    Leave `weights`, `means`, `sds` and `Y` unchanged: the caller still needs them.

    Write the method yourself: a library's ready-made models (`sklearn.linear_model`,
    `statsmodels.discrete` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError
