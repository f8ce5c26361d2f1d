"""A network with one hidden layer: a logistic regression on features that are themselves learnt.

The hidden units are H = tanh(X·W + b), and the log-odds of y = 1 are η = H·v + c. With n rows, p
inputs and m units, X has shape (n, p), W (p, m), and b and v (m,).
"""

import numpy as np
from scipy import special

from fairdraw.reference._arguments import require_finite, require_shape, require_zeros_and_ones
from fairdraw.reference.arrays import FloatArray, IntArray

Gradient = tuple[FloatArray, FloatArray, FloatArray, float]
"""Derivatives in W, b, v and c, each with the shape of its parameter."""


def mlp_log_likelihood(
    W: FloatArray, b: FloatArray, v: FloatArray, c: float, X: FloatArray, y: IntArray
) -> float:
    """Σ log P(yᵢ), where P(1) = 1 / (1 + e^(−η)) and P(0) = 1 / (1 + e^η)."""
    _require_network(W, b, v, c, X, y)
    _, eta = forward(W, b, v, c, X)
    return float(-np.logaddexp(0, np.where(y, -eta, eta)).sum())


def mlp_gradient(
    W: FloatArray, b: FloatArray, v: FloatArray, c: float, X: FloatArray, y: IntArray
) -> Gradient:
    """The log-likelihood's gradient by backpropagation: the chain rule, from η back to W."""
    _require_network(W, b, v, c, X, y)
    H, eta = forward(W, b, v, c, X)
    d_eta = y - special.expit(eta)
    d_activations = np.outer(d_eta, v) * (1 - H**2)  # tanh′ = 1 − tanh².
    return np.transpose(X) @ d_activations, d_activations.sum(axis=0), d_eta @ H, float(d_eta.sum())


def forward(
    W: FloatArray, b: FloatArray, v: FloatArray, c: float, X: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """The hidden units H and the log-odds η."""
    H = np.tanh(np.dot(X, W) + b)
    return H, H @ v + c


def _require_network(
    W: FloatArray, b: FloatArray, v: FloatArray, c: float, X: FloatArray, y: IntArray
) -> None:
    require_shape((None, None), X=X)
    n, p = np.shape(X)
    require_shape((p, None), W=W)
    require_shape((np.shape(W)[1],), b=b, v=v)
    require_finite(c=c)
    require_shape((n,), y=y)
    require_zeros_and_ones(y=y)
