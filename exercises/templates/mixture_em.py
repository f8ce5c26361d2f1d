"""EM for Gaussian mixtures.

Write each function's body, and check it with `fairdraw check mixture_em.py`.
"""

import numpy as np


def gmm_em_step(weights, means, sds, Y):
    """Take one EM step for a mixture of spherical Gaussians.

    `weights` and `sds` have shape (K,), `means` (K, d) and `Y` (n, d), all NumPy arrays. Each row
    of `Y` picks component k with probability weights[k], and is then normal with mean means[k] and
    covariance sds[k]²·I. The missing data are the components that were picked. K is at least 2, d
    may be 1, and no component shrinks onto a single row.

    Return the new `(weights, means, sds)`, in the same shapes, with the components in any order.
    They maximise the expected complete-data log-likelihood: add no regularisation. For full marks,
    stay accurate when a row lies so far from every mean that its densities underflow to 0.

    Leave `Y` unchanged: the caller still needs it.

    Write the method yourself: a library's ready-made models (`sklearn.linear_model`,
    `statsmodels.discrete` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError


def fit_gmm(weights, means, sds, Y, n_steps):
    """Fit a mixture of spherical Gaussians by EM, and trace its log-likelihood.

    `weights` and `sds` have shape (K,), `means` (K, d) and `Y` (n, d), all NumPy arrays. Each row
    of `Y` picks component k with probability weights[k], and is then normal with mean means[k] and
    covariance sds[k]²·I. Take exactly `n_steps` EM steps from these parameters, with no
    regularisation and no early stop. K is at least 2, d and `n_steps` may be 1, and no component
    shrinks onto a single row.

    Return `(weights, means, sds, trace)`, with the components in any order. `trace` is an array of
    n_steps + 1 log-likelihoods of `Y`: at the start, and then after each step. Each is a sum over
    the rows, with every constant.

    Leave `Y` unchanged: the caller still needs it.

    Write the method yourself: a library's ready-made models (`sklearn.linear_model`,
    `statsmodels.discrete` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError
