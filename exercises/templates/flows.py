"""Normalising flows: planar and coupling layers, their inverses, and the densities they give.

Write each function's body, and check it with `fairdraw check flows.py`.
"""

import numpy as np


def planar_flow(u, w, b, Z):
    """Apply the planar layer f(z) = z + u·tanh(w·z + b) to each row of `Z`.

    `u` and `w` have shape (d,) and `Z` (n, d), all NumPy arrays, and `b` is a number. Here n may be
    1, and d ≥ 2. The inner product w·u exceeds −1, so f is invertible: use `u` as it is.

    Return `(X, log_dets)`. Row i of `X` is f(Z[i]), and `log_dets`, of shape (n,), holds
    log |det ∂f/∂z| at each row of `Z`.

    Leave `u` and `w` unchanged: the caller still needs them.
    """
    raise NotImplementedError


def planar_flow_inverse(u, w, b, X):
    """Invert the planar layer f(z) = z + u·tanh(w·z + b) at each row of `X`.

    `u` and `w` have shape (d,) and `X` (n, d), all NumPy arrays, and `b` is a number. Here n may be
    1, and d ≥ 2. The inner product w·u lies between −1 and 5. There is no closed form, but the
    inner product of x = f(z) with w gives one equation in the number a = w·z + b. Its root is
    unique, and lies within |w·u| of w·x + b. Find it to within 1e-8, by any method; SciPy's root
    finders are allowed.

    Return `Z`, of shape (n, d), such that f(Z[i]) = X[i].

    Leave `u` and `w` unchanged: the caller still needs them.
    """
    raise NotImplementedError


def planar_flow_log_density(U, W, b, X):
    """Compute the log-density of a planar flow at each row of `X`.

    A draw starts as z ~ N(0, I), and goes through layers j = 0, …, L − 1 in that order. Layer j
    maps z to z + U[j]·tanh(W[j]·z + b[j]). `U` and `W` have shape (L, d), `b` (L,) and `X` (n, d),
    all NumPy arrays. L may be 1, and n and d are at least 2. Each inner product W[j]·U[j] lies
    between −1 and 5, so each layer has an inverse: solve for W[j]·z + b[j] to within 1e-8. SciPy's
    root finders are allowed.

    Return the n log-densities of the result, with every constant, as an array of shape (n,).

    Leave `U`, `W` and `b` unchanged: the caller still needs them.
    """
    raise NotImplementedError


def coupling_flow(network, Z):
    """Apply an affine coupling layer f to each row of `Z`, of shape (n, d).

    `network` is four NumPy arrays `(W, b, V, c)`, and `W` has k rows, where 1 ≤ k < d. For a row z,
    the 2(d − k) numbers `tanh(z[:k] @ W + b) @ V + c` are s and then t, each of length d − k. f
    keeps z[:k], and replaces z[k:] by z[k:]·exp(s) + t, element by element.

    Return `(X, log_dets)`. Row i of `X` is f(Z[i]), and `log_dets`, of shape (n,), holds
    log |det ∂f/∂z| at each row of `Z`.

    Leave `network` unchanged: the caller still needs it.
    """
    raise NotImplementedError


def coupling_flow_inverse(network, X):
    """Invert an affine coupling layer f at each row of `X`, of shape (n, d).

    `network` is four NumPy arrays `(W, b, V, c)`, and `W` has k rows, where 1 ≤ k < d. For a row z,
    the 2(d − k) numbers `tanh(z[:k] @ W + b) @ V + c` are s and then t, each of length d − k. f
    keeps z[:k], and replaces z[k:] by z[k:]·exp(s) + t, element by element.

    Return `(Z, log_dets)`, where f(Z[i]) = X[i]. `log_dets`, of shape (n,), belongs to the inverse:
    it holds log |det ∂z/∂x| at each row of `X`.

    Leave `network` unchanged: the caller still needs it.
    """
    raise NotImplementedError


def coupling_flow_log_density(networks, X):
    """Compute the log-density of a flow of coupling layers at each row of `X`, of shape (n, d).

    A draw starts as z ~ N(0, I), and goes through one layer for each of `networks`, in their order.
    There may be only one. A network is four NumPy arrays `(W, b, V, c)`, and its layer's k is the
    number of rows of `W`, from 1 to d − 1. The 2(d − k) numbers `tanh(z[:k] @ W + b) @ V + c` are s
    and then t, each of length d − k. The layer keeps z[:k], replaces z[k:] by z[k:]·exp(s) + t, and
    then reverses the order of all d coordinates. The last layer reverses them too.

    Return the n log-densities of the result, with every constant, as an array of shape (n,). For
    full marks, stay finite far out in the tails, where the density underflows to 0.

    Leave `networks` unchanged: the caller still needs it.
    """
    raise NotImplementedError
