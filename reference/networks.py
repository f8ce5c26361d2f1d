"""The network of `mlp` with several outputs, and its training: what generative models are made of.

A network `(W, b, V, c)` maps each row x to tanh(x·W + b)·V + c. With p inputs, m hidden units and q
outputs, W has shape (p, m), b (m,), V (m, q) and c (q,).
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator

from fairdraw.reference import mlp
from fairdraw.reference._arguments import require_integer, require_shape, require_that
from fairdraw.reference.arrays import FloatArray
from fairdraw.reference.stochastic_optimisers import adam

Network = tuple[FloatArray, FloatArray, FloatArray, FloatArray]
"""Parameters, or the derivatives of something in them."""


def random_network(n_inputs: int, n_hidden: int, n_outputs: int, rng: Generator) -> Network:
    """Varied hidden units, and outputs near 0."""
    require_integer(1, n_inputs=n_inputs, n_hidden=n_hidden, n_outputs=n_outputs)
    W = rng.normal(0, 1 / np.sqrt(n_inputs), (n_inputs, n_hidden))
    V = rng.normal(0, 0.1 / np.sqrt(n_hidden), (n_hidden, n_outputs))
    return W, rng.normal(size=n_hidden), V, np.zeros(n_outputs)


def outputs(network: Network, X: FloatArray) -> FloatArray:
    """One row for each row of `X`."""
    W, b, V, c = network
    return mlp.forward(W, b, V, 0, X)[1] + c


def backpropagate(
    network: Network, X: FloatArray, d_outputs: FloatArray
) -> tuple[Network, FloatArray]:
    """From a number's derivatives in the outputs, those in the parameters and in `X`."""
    W, b, V, _ = network
    H, _ = mlp.forward(W, b, V, 0, X)
    d_hidden = d_outputs @ np.transpose(V) * (1 - H**2)
    dW, dV = np.transpose(X) @ d_hidden, H.T @ d_outputs
    return (dW, d_hidden.sum(axis=0), dV, d_outputs.sum(axis=0)), d_hidden @ np.transpose(W)


def train(
    gradient: Callable[[list[Network], FloatArray], Sequence[Network]],
    networks: Sequence[Network],
    X: FloatArray,
    rng: Generator,
    n_steps: int,
    batch_size: int,
    step_size: float,
    beta1: float = 0.9,
) -> list[Network]:
    """Descend `gradient(networks, rows)` by Adam, on random rows of `X`.

    The result is the mean of the last tenth of the path, which smooths out the batches' noise.
    """
    require_integer(1, n_steps=n_steps, batch_size=batch_size)
    require_that(len(X) > 0, "X must have at least one row")

    def flat_gradient(theta: FloatArray, rows: FloatArray) -> FloatArray:
        return flatten(gradient(unflatten(theta, networks), rows))

    batches = rng.choice(X, (n_steps, batch_size))
    path = adam(flat_gradient, flatten(networks), batches, step_size, beta1)
    return unflatten(path[-1 - n_steps // 10 :].mean(axis=0), networks)


def flatten(networks: Sequence[Network]) -> FloatArray:
    """Every parameter in one vector, as an optimiser takes them."""
    return np.concatenate([np.ravel(array) for network in networks for array in network])


def unflatten(theta: FloatArray, like: Sequence[Network]) -> list[Network]:
    """The networks that `flatten` turns into `theta`."""
    arrays, start = [], 0
    for array in (array for network in like for array in network):
        arrays.append(theta[start : start + np.size(array)].reshape(np.shape(array)))
        start += np.size(array)
    return list(zip(arrays[::4], arrays[1::4], arrays[2::4], arrays[3::4], strict=True))


def require_network(n_inputs: int | None, n_outputs: int | None, /, **networks: Network) -> None:
    """Ask for layers that fit each other and these sizes, of which None stands for any."""
    for name, network in networks.items():
        require_that(len(network) == 4, f"{name} must be four arrays, (W, b, V, c)")
        W, b, V, c = network
        require_shape((n_inputs, None), **{f"W of {name}": W})
        require_shape((np.shape(W)[1],), **{f"b of {name}": b})
        require_shape((len(b), n_outputs), **{f"V of {name}": V})
        require_shape((np.shape(V)[1],), **{f"c of {name}": c})
