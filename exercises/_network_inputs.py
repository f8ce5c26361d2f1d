"""Fresh networks for the generative models, and the plain loops that their right answers share."""

import numpy as np
from numpy.random import Generator

from fairdraw.exercises._model_inputs import numbers
from fairdraw.reference.arrays import FloatArray
from fairdraw.reference.networks import Network


def small_network(rng: Generator, p: int, m: int, q: int) -> Network:
    return (
        numbers(rng, -1, 1, p, m),
        numbers(rng, -1, 1, m),
        numbers(rng, -0.8, 0.8, m, q),
        numbers(rng, -0.5, 0.5, q),
    )


def normals(rng: Generator, n: int, k: int) -> FloatArray:
    return rng.standard_normal((n, k)).round(2)


def forward_row(network: Network, x: FloatArray) -> FloatArray:
    W, b, V, c = network
    return np.tanh(x @ W + b) @ V + c


def zeros_like(network: Network) -> Network:
    W, b, V, c = network
    return 0 * W, 0 * b, 0 * V, 0 * c


def backward_row(network: Network, x: FloatArray, d_out: FloatArray, total: Network) -> FloatArray:
    """Add one row's derivatives in the parameters to `total`, and return those in `x`."""
    (W, b, V, _), (dW, db, dV, dc), dx = network, total, np.zeros(len(x))
    dc += d_out
    for j, activation in enumerate(x @ W + b):
        slope = V[j] @ d_out / np.cosh(activation) ** 2
        dV[j] += np.tanh(activation) * d_out
        db[j] += slope
        dW[:, j] += slope * x
        dx += slope * W[:, j]
    return dx
