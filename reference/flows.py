"""Normalising flows: invertible maps that carry z ~ N(0, I) to x = f(z).

By the change of variables, log p(x) = log N(z; 0, I) − log |det ∂f/∂z| at z = f⁻¹(x). The layers
are built so that this determinant is cheap. Each maps all the rows of a matrix, and returns their
images with the log-determinant of the map that it applied.
"""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from fairdraw.reference._arguments import (
    require_finite,
    require_integer,
    require_shape,
    require_that,
)
from fairdraw.reference.arrays import FloatArray
from fairdraw.reference.networks import (
    Network,
    backpropagate,
    outputs,
    random_network,
    require_network,
    train,
)

Mapped = tuple[FloatArray, FloatArray]
"""Points of shape (n, d), and a log-determinant for each."""


def standard_normal_log_density(Z: FloatArray) -> FloatArray:
    """log N(z; 0, I) for each row."""
    log_densities: FloatArray = -np.sum(np.square(Z) + np.log(2 * np.pi), axis=-1) / 2
    return log_densities


def planar_flow(u: FloatArray, w: FloatArray, b: float, Z: FloatArray) -> Mapped:
    """x = z + u·tanh(w·z + b). Its Jacobian I + tanh′·u·wᵀ has determinant 1 + tanh′·w·u."""
    _require_planar(u, w, b, Z=Z)
    h = np.tanh(np.dot(Z, w) + b)
    return Z + np.outer(h, u), np.log1p(np.dot(w, u) * (1 - h**2))


def planar_flow_inverse(u: FloatArray, w: FloatArray, b: float, X: FloatArray) -> Mapped:
    """a = w·z + b solves a + (w·u)·tanh(a) = w·x + b, and then z = x − u·tanh(a).

    The left side rises with a, and is within |w·u| of it, so bisection cannot fail.
    """
    _require_planar(u, w, b, X=X)
    gain, target = np.dot(w, u), np.dot(X, w) + b
    a, step = target, abs(gain)
    while (step := step / 2) > 1e-16:
        a = a - step * np.sign(a + gain * np.tanh(a) - target)
    Z = X - np.outer(np.tanh(a), u)
    return Z, -planar_flow(u, w, b, Z)[1]


def planar_flow_log_density(
    U: FloatArray, W: FloatArray, b: FloatArray, X: FloatArray
) -> FloatArray:
    """log p(x) for each row, where z has gone through the layers (U[j], W[j], b[j]) in order."""
    require_shape((None,), b=b)
    require_shape((None, None), X=X)
    require_shape((len(b), np.shape(X)[1]), U=U, W=W)
    total = np.zeros(len(X))
    for j in reversed(range(len(b))):
        X, log_dets = planar_flow_inverse(U[j], W[j], b[j], X)
        total += log_dets
    return standard_normal_log_density(X) + total


def coupling_flow(network: Network, Z: FloatArray) -> Mapped:
    """Keep as many leading coordinates as the network has inputs; the rest become z·exp(s) + t.

    The network maps the kept ones to s and then t. So the Jacobian is triangular, with diagonal
    1, …, 1, exp(s), however complicated the network.
    """
    _require_coupling(network, Z=Z)
    kept, rest, s, t = coupling_parts(network, Z)
    return np.hstack([kept, rest * np.exp(s) + t]), s.sum(axis=1)


def coupling_flow_inverse(network: Network, X: FloatArray) -> Mapped:
    """The kept coordinates give s and t again, so the network itself is never inverted."""
    _require_coupling(network, X=X)
    kept, rest, s, t = coupling_parts(network, X)
    return np.hstack([kept, (rest - t) * np.exp(-s)]), -s.sum(axis=1)


def coupling_parts(
    network: Network, X: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
    """The kept coordinates, the rest, and the log-scales s and shifts t of the rest."""
    kept, rest = np.hsplit(np.asarray(X), [len(network[0])])
    s, t = np.hsplit(outputs(network, kept), 2)
    return kept, rest, s, t


def coupling_flow_log_density(networks: Sequence[Network], X: FloatArray) -> FloatArray:
    """log p(x) for each row, where each coupling layer is followed by reversing the coordinates."""
    require_shape((None, None), X=X)
    total = np.zeros(len(X))
    for network in reversed(networks):
        X, log_dets = coupling_flow_inverse(network, np.fliplr(X))
        total += log_dets
    return standard_normal_log_density(X) + total


def coupling_flow_gradient(networks: Sequence[Network], X: FloatArray) -> list[Network]:
    """The gradient of the loss −Σ log p(x) = Σ (|z|² / 2 + Σ s) + constant, in each network."""
    layers = []
    for network in reversed(networks):
        X, _ = coupling_flow_inverse(network, np.fliplr(X))
        layers.append((network, X))
    gradients, dZ = [], X
    for network, Z in reversed(layers):
        kept, rest, s, _ = coupling_parts(network, Z)
        d_kept, d_rest = np.hsplit(dZ, [kept.shape[1]])
        ds, dt = 1 - d_rest * rest, -d_rest * np.exp(-s)
        gradient, through_network = backpropagate(network, kept, np.hstack([ds, dt]))
        gradients.append(gradient)
        dZ = np.fliplr(np.hstack([d_kept + through_network, -dt]))
    return gradients


def fit_coupling_flow(
    X: FloatArray,
    n_layers: int,
    rng: Generator,
    *,
    n_hidden: int = 16,
    n_steps: int = 1000,
    batch_size: int = 64,
    step_size: float = 0.01,
) -> list[Network]:
    """The layers' networks, by maximum likelihood. The defaults suit data of scale near 1."""
    require_shape((None, None), X=X)
    require_integer(1, n_layers=n_layers)
    d = np.shape(X)[1]
    require_that(d > 1, "X must have at least two columns")
    start = [random_network(d // 2, n_hidden, 2 * (d - d // 2), rng) for _ in range(n_layers)]
    return train(coupling_flow_gradient, start, X, rng, n_steps, batch_size, step_size)


def sample_coupling_flow(networks: Sequence[Network], size: int, rng: Generator) -> FloatArray:
    """`size` draws from the flow, one per row."""
    require_that(len(networks) > 0, "networks must hold at least one network")
    require_network(None, None, network=networks[0])
    require_integer(0, size=size)
    W, _, _, c = networks[0]
    X = rng.standard_normal((size, len(W) + len(c) // 2))
    for network in networks:
        X = np.fliplr(coupling_flow(network, X)[0])
    return X


def _require_planar(u: FloatArray, w: FloatArray, b: float, **points: FloatArray) -> None:
    require_shape((None,), u=u)
    require_shape((len(u),), w=w)
    require_finite(b=b)
    require_shape((None, len(u)), **points)
    require_that(-1 < np.dot(w, u) < np.inf, "w·u must exceed −1, for the flow to be invertible")


def _require_coupling(network: Network, **points: FloatArray) -> None:
    require_network(None, None, network=network)
    W, _, _, c = network
    require_that(len(c) % 2 == 0, "network must have an even number of outputs, s and then t")
    require_shape((None, len(W) + len(c) // 2), **points)
