"""A neural network with one hidden layer.

Write each function's body, and check it with `fairdraw check networks.py`.
"""

import numpy as np


def mlp_log_likelihood(W, b, v, c, X, y):
    """Compute the log-likelihood of a classifier with one hidden layer of m units.

    `X` has shape (n, p), `y` (n,), `W` (p, m), and `b` and `v` (m,), all NumPy arrays. `c` is a
    number. Either n or p may be 1, and m ≥ 2. Row i has the hidden units h = tanh(`X[i] @ W + b`)
    and the log-odds η = `h @ v + c`. The y[i] are independent, and each is 1 with probability
    1 / (1 + exp(−η)), and 0 otherwise.

    Return the sum of the n log-probabilities. For full marks it must stay finite and accurate when
    η is around ±800, where exp(η) overflows.

    Leave `W`, `b`, `v`, `X` and `y` unchanged: the caller still needs them.

    Write the method yourself: a library's ready-made models (`sklearn.linear_model`,
    `statsmodels.discrete` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError


def mlp_gradient(W, b, v, c, X, y):
    """Compute the gradient of a one-hidden-layer classifier's log-likelihood, by backpropagation.

    `X` has shape (n, p), `y` (n,), `W` (p, m), and `b` and `v` (m,), all NumPy arrays. `c` is a
    number. Either n or p may be 1, and m ≥ 2. Row i has the hidden units h = tanh(`X[i] @ W + b`)
    and the log-odds η = `h @ v + c`. The y[i] are independent, and each is 1 with probability
    1 / (1 + exp(−η)), and 0 otherwise. The log-likelihood is the sum of their n log-probabilities.

    Return `(dW, db, dv, dc)`, its exact derivatives in `W`, `b`, `v` and `c`, each with the shape
    of that parameter. For full marks they must stay finite and accurate when η is around ±800.

    Leave `W`, `b`, `v`, `X` and `y` unchanged: the caller still needs them.

    Write the method yourself: a library's ready-made numerical derivatives
    (`scipy.differentiate`, `scipy.optimize.approx_fprime` and the like) and models
    (`sklearn.linear_model`, `statsmodels.discrete` and the like) are refused. Helpers, such as
    linear algebra, special functions and densities, are allowed.
    """
    raise NotImplementedError
