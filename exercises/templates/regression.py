"""Fitting linear and generalised linear models.

Write each function's body, and check it with `fairdraw check regression.py`.
"""

import numpy as np


def fit_linear(X, y):
    """Fit a linear regression with normal errors by maximum likelihood.

    `X` has shape (n, p) and independent columns, and `y` has shape (n,). Both are NumPy arrays.
    They may hold integers, and n > p ≥ 1. Do not add an intercept.

    Return `(theta, sd)`. `theta`, of shape (p,), minimises the sum of the squared residuals
    `y - X @ theta`, and `sd` is the square root of that sum divided by n (not by n − p).

    For full marks it must stay accurate when the columns are nearly collinear, with a condition
    number of 10⁸. Forming XᵀX squares that number and loses every digit, so use a QR or singular
    value decomposition of `X` itself, as `np.linalg.lstsq` does.

    Leave `X` and `y` unchanged: the caller still needs them.

    Write the method yourself: a library's ready-made regression fits (`sklearn.linear_model`,
    `statsmodels.regression` and the like), models (`sklearn.linear_model`,
    `statsmodels.discrete` and the like) and optimisers (`scipy.optimize`, `torch.optim` and the
    like) are refused. Helpers, such as linear algebra, special functions and densities, are
    allowed.
    """
    raise NotImplementedError


def logistic_gradient(theta, X, y):
    """Compute the gradient in `theta` of a logistic regression's log-likelihood.

    `X` has shape (n, p), `theta` (p,) and `y` (n,), all NumPy arrays. The y[i] are independent, and
    each is 1 with probability 1 / (1 + exp(−η)), where η is `X[i] @ theta`, and 0 otherwise. The
    log-likelihood is the sum of their n log-probabilities. Do not add an intercept. Either n or p
    may be 1.

    Return the p exact partial derivatives, not finite differences. For full marks they must stay
    finite and accurate when η is around ±800, where exp(η) overflows.

    Leave `theta`, `X` and `y` unchanged: the caller still needs them.

    Write the method yourself: a library's ready-made numerical derivatives
    (`scipy.differentiate`, `scipy.optimize.approx_fprime` and the like) and models
    (`sklearn.linear_model`, `statsmodels.discrete` and the like) are refused. Helpers, such as
    linear algebra, special functions and densities, are allowed.
    """
    raise NotImplementedError


def fit_logistic(X, y):
    """Fit a logistic regression by iteratively reweighted least squares.

    `X` has shape (n, p) and `y`, of 0s and 1s, shape (n,). Both are NumPy arrays. The y[i] are
    independent, and each is 1 with probability μ[i] = 1 / (1 + exp(−`X[i] @ theta`)). Do not add an
    intercept or a penalty. The likelihood has one maximum, at which some coefficients may be 0, and
    p may be 1.

    Start from theta = 0. With the weights W = diag(μ·(1 − μ)), add (XᵀWX)⁻¹·Xᵀ(y − μ) to theta, and
    repeat until no coefficient moves by more than 10⁻⁸.

    Return the maximum-likelihood `theta`, of shape (p,). Any method of your own passes that comes
    within 10⁻⁵.

    Leave `X` and `y` unchanged: the caller still needs them.

    Write the method yourself: a library's ready-made models (`sklearn.linear_model`,
    `statsmodels.discrete` and the like) and optimisers (`scipy.optimize`, `torch.optim` and the
    like) are refused. Helpers, such as linear algebra, special functions and densities, are
    allowed.
    """
    raise NotImplementedError


def fit_glm(X, y):
    """Fit a Poisson regression by Fisher scoring, and give its information matrix.

    `X` has shape (n, p) and the counts `y` shape (n,). Both are NumPy arrays. The y[i] are
    independent and Poisson, with mean μ[i] = exp(`X[i] @ theta`). Do not add an intercept: the
    first column of `X` holds ones already. Counts may be 0. The likelihood has one maximum, at
    which some coefficients may be 0.

    The Fisher information is I = Xᵀ·diag(μ)·X. Add I⁻¹·Xᵀ(y − μ) to theta, and repeat until no
    coefficient moves by more than 10⁻⁸.

    Return `(theta, information)`: the maximum-likelihood estimate, of shape (p,), and I at that
    estimate, of shape (p, p). For full marks it must work with counts in the thousands, where a
    start at 0 overflows. The least-squares fit of log(y + ½) on `X` is a safe start. Any
    method of your own passes that comes within 10⁻⁵.

    Leave `X` and `y` unchanged: the caller still needs them.

    Write the method yourself: a library's ready-made models (`sklearn.linear_model`,
    `statsmodels.discrete` and the like) and optimisers (`scipy.optimize`, `torch.optim` and the
    like) are refused. Helpers, such as linear algebra, special functions and densities, are
    allowed.
    """
    raise NotImplementedError
