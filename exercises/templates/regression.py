"""Fitting linear and generalised linear models.

Write each function's body, and check it with `fairdraw check regression.py`.
"""

import numpy as np


def fit_linear(X, y):
    """Fit a linear regression with normal errors by maximum likelihood.

    `X` has shape (n, p) and independent columns, and `y` has shape (n,). Both are NumPy arrays. Do
    not add an intercept.

    Return `(theta, sd)`. `theta`, of shape (p,), minimises the sum of the squared residuals
    `y - X @ theta`, and `sd` is the square root of that sum divided by n (not by n − p).

    For full marks it must stay accurate when the columns are nearly collinear, with a condition
    number of 10⁸. Forming XᵀX squares that number and loses every digit, so use a QR or singular
    value decomposition of `X` itself, as `np.linalg.lstsq` does.
    """
    raise NotImplementedError


def logistic_gradient(theta, X, y):
    """Compute the gradient in `theta` of a logistic regression's log-likelihood.

    `X` has shape (n, p), `theta` (p,) and `y` (n,), all NumPy arrays. The y[i] are independent, and
    each is 1 with probability 1 / (1 + exp(−η)), where η is `X[i] @ theta`, and 0 otherwise. The
    log-likelihood is the sum of their n log-probabilities. Do not add an intercept.

    Return the p exact partial derivatives, not finite differences. For full marks they must stay
    finite and accurate when η is around ±800, where exp(η) overflows.
    """
    raise NotImplementedError


def fit_logistic(X, y):
    """Fit a logistic regression by iteratively reweighted least squares.

    `X` has shape (n, p) and `y`, of 0s and 1s, shape (n,). Both are NumPy arrays. The y[i] are
    independent, and each is 1 with probability μ[i] = 1 / (1 + exp(−`X[i] @ theta`)). Do not add an
    intercept or a penalty. The likelihood has one maximum.

    Start from theta = 0. With the weights W = diag(μ·(1 − μ)), add (XᵀWX)⁻¹·Xᵀ(y − μ) to theta, and
    repeat until no coefficient moves by more than 10⁻⁸.

    Return the maximum-likelihood `theta`, of shape (p,). Any method passes that comes within 10⁻⁵.
    """
    raise NotImplementedError


def fit_glm(X, y):
    """Fit a Poisson regression by Fisher scoring, and give its information matrix.

    `X` has shape (n, p) and the counts `y` shape (n,). Both are NumPy arrays. The y[i] are
    independent and Poisson, with mean μ[i] = exp(`X[i] @ theta`). Do not add an intercept: the
    first column of `X` holds ones already. The likelihood has one maximum.

    The Fisher information is I = Xᵀ·diag(μ)·X. Add I⁻¹·Xᵀ(y − μ) to theta, and repeat until no
    coefficient moves by more than 10⁻⁸.

    Return `(theta, information)`: the maximum-likelihood estimate, of shape (p,), and I at that
    estimate, of shape (p, p). For full marks it must work with counts in the thousands, where a
    start at 0 overflows. The least-squares fit of log(y + ½) on `X` is a safe start. Any
    method passes that comes within 10⁻⁵.
    """
    raise NotImplementedError
