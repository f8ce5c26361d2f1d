"""Normalising flows: planar and coupling layers, their inverses, and the densities they give."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import scipy
from numpy.random import Generator
from scipy import optimize

from fairdraw import deterministic, in_r, preserves
from fairdraw.exercises._model_inputs import numbers
from fairdraw.exercises._network_inputs import forward_row, normals, small_network
from fairdraw.reference import flows
from fairdraw.reference.arrays import FloatArray
from fairdraw.reference.flows import Mapped, standard_normal_log_density
from fairdraw.reference.networks import Network


def _planar_layer(rng: Generator, d: int, gain: float) -> tuple[FloatArray, FloatArray, float]:
    """A layer in which w·u is within 0.01 of `gain`."""
    u, w = numbers(rng, -1, 1, d), numbers(rng, 0.5, 1.2, d) * rng.choice([-1, 1], d)
    u[0] = round(u[0] + (gain - w @ u) / w[0], 2)
    return u, w, numbers(rng, 0.2, 1).item() * int(rng.choice([-1, 1]))


def _planar(rng: Generator, points: str, n: int, d: int, gain: float) -> dict[str, object]:
    u, w, b = _planar_layer(rng, d, gain)
    return {"u": u, "w": w, "b": b, points: normals(rng, n, d)}


_PLANAR_SIZES = [(3, 2, 0.6), (6, 3, -0.97), (10, 4, 4.9)]


@preserves("u", "w")
@deterministic(
    cases=[partial(_planar, points="Z", n=n, d=d, gain=gain) for n, d, gain in _PLANAR_SIZES],
    extreme=[partial(_planar, points="Z", n=1, d=3, gain=2)],
    floor=1e-9,
    returns=("X", "log_dets"),
)
def planar_flow(u: FloatArray, w: FloatArray, b: float, Z: FloatArray) -> Mapped:
    """Apply the planar layer f(z) = z + u·tanh(w·z + b) to each row of `Z`.

    `u` and `w` have shape (d,) and `Z` (n, d), all NumPy arrays, and `b` is a number. Here n may be
    1, and d ≥ 2. The inner product w·u exceeds −1, so f is invertible: use `u` as it is.

    Return `(X, log_dets)`. Row i of `X` is f(Z[i]), and `log_dets`, of shape (n,), holds
    log |det ∂f/∂z| at each row of `Z`.
    """
    return flows.planar_flow(u, w, b, Z)


@planar_flow.mistake
def tanh_for_its_slope(u: FloatArray, w: FloatArray, b: float, Z: FloatArray) -> Mapped:
    """Your determinant uses h = tanh(w·z + b) where its slope 1 − h² belongs."""
    return flows.planar_flow(u, w, b, Z)[0], np.log(abs(1 + w @ u * np.tanh(Z @ w + b)))


@planar_flow.mistake
def diagonal_alone(u: FloatArray, w: FloatArray, b: float, Z: FloatArray) -> Mapped:
    """Your determinant multiplies the diagonal of a full matrix. det(I + a·bᵀ) is 1 + a·b."""
    diagonals = 1 + np.outer(1 - np.tanh(Z @ w + b) ** 2, u * w)
    return flows.planar_flow(u, w, b, Z)[0], np.log(abs(diagonals)).sum(axis=1)


@planar_flow.mistake
def slope_at_the_image(u: FloatArray, w: FloatArray, b: float, Z: FloatArray) -> Mapped:
    """Your determinant is taken at f(z). Compute it before you move the points."""
    X, _ = flows.planar_flow(u, w, b, Z)
    return X, flows.planar_flow(u, w, b, X)[1]


@planar_flow.also_correct
def whole_jacobians(u: FloatArray, w: FloatArray, b: float, Z: FloatArray) -> Mapped:
    log_dets = np.zeros(len(Z))
    for i, z in enumerate(Z):
        jacobian = np.eye(len(z)) + np.outer(u, w) / math.cosh(w @ z + b) ** 2
        log_dets[i] = math.log(abs(np.linalg.det(jacobian)))
        z += u * math.tanh(w @ z + b)
    return Z, log_dets


@preserves("u", "w")
@deterministic(
    cases=[partial(_planar, points="X", n=n, d=d, gain=gain) for n, d, gain in _PLANAR_SIZES],
    extreme=[partial(_planar, points="X", n=1, d=3, gain=2)],
    floor=1e-5,
)
def planar_flow_inverse(u: FloatArray, w: FloatArray, b: float, X: FloatArray) -> FloatArray:
    """Invert the planar layer f(z) = z + u·tanh(w·z + b) at each row of `X`.

    `u` and `w` have shape (d,) and `X` (n, d), all NumPy arrays, and `b` is a number. Here n may be
    1, and d ≥ 2. The inner product w·u lies between −1 and 5. There is no closed form, but the
    inner product of x = f(z) with w gives one equation in the number a = w·z + b. Its root is
    unique, and lies within |w·u| of w·x + b. Find it to within 1e-8, by any method; SciPy's root
    finders are allowed.

    Return `Z`, of shape (n, d), such that f(Z[i]) = X[i].
    """
    return flows.planar_flow_inverse(u, w, b, X)[0]


@planar_flow_inverse.mistake
def shift_at_the_image(u: FloatArray, w: FloatArray, b: float, X: FloatArray) -> FloatArray:
    """You subtract u·tanh(w·x + b). The shift was taken at z, so solve for w·z + b first."""
    return X - np.outer(np.tanh(X @ w + b), u)


@planar_flow_inverse.mistake
def bias_dropped(u: FloatArray, w: FloatArray, X: FloatArray) -> FloatArray:
    """Your equation has lost `b`. With a = w·z + b, it is a + (w·u)·tanh(a) = w·x + b."""
    return flows.planar_flow_inverse(u, w, 0, X)[0]


@planar_flow_inverse.also_correct
def root_by_root(u: FloatArray, w: FloatArray, b: float, X: FloatArray) -> FloatArray:
    def excess(h: float, x: FloatArray) -> float:
        return h - math.tanh(w @ (x - h * u) + b)

    return np.array([x - u * optimize.brentq(excess, -1, 1, args=(x,), xtol=1e-8) for x in X])


def _planar_layers(rng: Generator, n: int, d: int, gains: list[float]) -> dict[str, object]:
    U, W, b = map(np.array, zip(*(_planar_layer(rng, d, gain) for gain in gains), strict=True))
    return {"U": U, "W": W, "b": b, "X": normals(rng, n, d)}


@preserves("U", "W", "b")
@in_r(wording={"0, …, L − 1": "1, …, L", "U[j]": "U[j, ]", "W[j]": "W[j, ]"})
@deterministic(
    cases=[
        partial(_planar_layers, n=3, d=2, gains=[0.6]),
        partial(_planar_layers, n=8, d=4, gains=[4.9, -0.9, 1]),
    ],
    rtol=1e-5,
    atol=1e-5,
    up_to_constant=("X",),
)
def planar_flow_log_density(
    U: FloatArray, W: FloatArray, b: FloatArray, X: FloatArray
) -> FloatArray:
    """Compute the log-density of a planar flow at each row of `X`.

    A draw starts as z ~ N(0, I), and goes through layers j = 0, …, L − 1 in that order. Layer j
    maps z to z + U[j]·tanh(W[j]·z + b[j]). `U` and `W` have shape (L, d), `b` (L,) and `X` (n, d),
    all NumPy arrays. L may be 1, and n and d are at least 2. Each inner product W[j]·U[j] lies
    between −1 and 5, so each layer has an inverse: solve for W[j]·z + b[j] to within 1e-8. SciPy's
    root finders are allowed.

    Return the n log-densities of the result, with every constant, as an array of shape (n,).
    """
    return flows.planar_flow_log_density(U, W, b, X)


def _planar_start(U: FloatArray, W: FloatArray, b: FloatArray, X: FloatArray) -> FloatArray:
    """The standard normal log-density of the z from which each row came."""
    for j in reversed(range(len(b))):
        X, _ = flows.planar_flow_inverse(U[j], W[j], b[j], X)
    return standard_normal_log_density(X)


@planar_flow_log_density.mistake
def determinants_added(U: FloatArray, W: FloatArray, b: FloatArray, X: FloatArray) -> FloatArray:
    """You add the layers' log-determinants. Subtract them: stretching thins the density."""
    return 2 * _planar_start(U, W, b, X) - flows.planar_flow_log_density(U, W, b, X)


@planar_flow_log_density.mistake
def no_determinants(U: FloatArray, W: FloatArray, b: FloatArray, X: FloatArray) -> FloatArray:
    """Your values are the log-densities of z. Subtract each layer's log-determinant."""
    return _planar_start(U, W, b, X)


@planar_flow_log_density.mistake
def first_layer_first(U: FloatArray, W: FloatArray, b: FloatArray, X: FloatArray) -> FloatArray:
    """You undo layer 0 first. The last layer to be applied is the first to be undone."""
    return flows.planar_flow_log_density(U[::-1], W[::-1], b[::-1], X)


@planar_flow_log_density.also_correct
def back_and_forth(U: FloatArray, W: FloatArray, b: FloatArray, X: FloatArray) -> FloatArray:
    for j in reversed(range(len(b))):
        X = root_by_root(U[j], W[j], b[j], X)
    log_densities: FloatArray = scipy.stats.norm.logpdf(X).sum(axis=1)
    for j in range(len(b)):
        X, log_dets = whole_jacobians(U[j], W[j], b[j], X)
        log_densities -= log_dets
    return log_densities


def _coupling(rng: Generator, points: str, n: int, d: int, k: int) -> dict[str, object]:
    return {"network": small_network(rng, k, 3, 2 * (d - k)), points: normals(rng, n, d)}


_COUPLING_SIZES = [(3, 2, 1), (6, 4, 1), (8, 5, 3)]


_COUPLING_IN_R = {
    "tanh(z[:k] @": "tanh(z[1:k] @",
    "keeps z[:k]": "keeps z[1:k]",
    "z[k:] by z[k:]": "z[-(1:k)] by z[-(1:k)]",
}


@preserves("network")
@in_r(wording=_COUPLING_IN_R)
@deterministic(
    cases=[partial(_coupling, points="Z", n=n, d=d, k=k) for n, d, k in _COUPLING_SIZES],
    floor=1e-9,
    returns=("X", "log_dets"),
)
def coupling_flow(network: Network, Z: FloatArray) -> Mapped:
    """Apply an affine coupling layer f to each row of `Z`, of shape (n, d).

    `network` is four NumPy arrays `(W, b, V, c)`, and `W` has k rows, where 1 ≤ k < d. For a row z,
    the 2(d − k) numbers `tanh(z[:k] @ W + b) @ V + c` are s and then t, each of length d − k. f
    keeps z[:k], and replaces z[k:] by z[k:]·exp(s) + t, element by element.

    Return `(X, log_dets)`. Row i of `X` is f(Z[i]), and `log_dets`, of shape (n,), holds
    log |det ∂f/∂z| at each row of `Z`.
    """
    return flows.coupling_flow(network, Z)


@coupling_flow.mistake
def shifted_first(network: Network, Z: FloatArray) -> Mapped:
    """Your layer shifts and then scales. It should multiply by exp(s), and then add t."""
    kept, rest, s, t = flows.coupling_parts(network, Z)
    return np.hstack([kept, (rest + t) * np.exp(s)]), s.sum(axis=1)


@coupling_flow.mistake
def scales_summed(network: Network, Z: FloatArray) -> Mapped:
    """Your log-determinant sums exp(s). It is the log of their product, the sum of s."""
    _, _, s, _ = flows.coupling_parts(network, Z)
    return flows.coupling_flow(network, Z)[0], np.exp(s).sum(axis=1)


@coupling_flow.also_correct
def entry_by_entry(network: Network, Z: FloatArray) -> Mapped:
    k, determinants = len(network[0]), np.ones(len(Z))
    for i, z in enumerate(Z):
        out = forward_row(network, z[:k])
        for j in range(len(z) - k):
            z[k + j] = z[k + j] * math.exp(out[j]) + out[len(z) - k + j]
            determinants[i] *= math.exp(out[j])
    return Z, np.log(determinants)


@preserves("network")
@in_r(wording=_COUPLING_IN_R)
@deterministic(
    cases=[partial(_coupling, points="X", n=n, d=d, k=k) for n, d, k in _COUPLING_SIZES],
    floor=1e-9,
    returns=("Z", "log_dets"),
)
def coupling_flow_inverse(network: Network, X: FloatArray) -> Mapped:
    """Invert an affine coupling layer f at each row of `X`, of shape (n, d).

    `network` is four NumPy arrays `(W, b, V, c)`, and `W` has k rows, where 1 ≤ k < d. For a row z,
    the 2(d − k) numbers `tanh(z[:k] @ W + b) @ V + c` are s and then t, each of length d − k. f
    keeps z[:k], and replaces z[k:] by z[k:]·exp(s) + t, element by element.

    Return `(Z, log_dets)`, where f(Z[i]) = X[i]. `log_dets`, of shape (n,), belongs to the inverse:
    it holds log |det ∂z/∂x| at each row of `X`.
    """
    return flows.coupling_flow_inverse(network, X)


@coupling_flow_inverse.mistake
def unscaled_first(network: Network, X: FloatArray) -> Mapped:
    """Your inverse divides by exp(s) and then subtracts t. Undo the shift first."""
    kept, rest, s, t = flows.coupling_parts(network, X)
    return np.hstack([kept, rest * np.exp(-s) - t]), -s.sum(axis=1)


@coupling_flow_inverse.mistake
def forward_determinant(network: Network, X: FloatArray) -> Mapped:
    """Your log-determinants are those of f. The inverse's are their negatives."""
    Z, log_dets = flows.coupling_flow_inverse(network, X)
    return Z, -log_dets


@coupling_flow_inverse.also_correct
def row_by_row(network: Network, X: FloatArray) -> Mapped:
    k, log_dets = len(network[0]), np.zeros(len(X))
    for i, x in enumerate(X):
        s, t = np.split(forward_row(network, x[:k]), 2)
        x[k:] = (x[k:] - t) / np.exp(s)
        log_dets[i] = -sum(s)
    return X, log_dets


def _coupling_layers(
    rng: Generator, n: int, d: int, ks: list[int], scale: float = 1
) -> dict[str, object]:
    networks = tuple(small_network(rng, k, 2, 2 * (d - k)) for k in ks)
    return {"networks": networks, "X": (scale * normals(rng, n, d)).round(2)}


@preserves("networks")
@in_r(wording=_COUPLING_IN_R)
@deterministic(
    cases=[
        partial(_coupling_layers, n=3, d=2, ks=[1, 1]),
        partial(_coupling_layers, n=8, d=5, ks=[2, 3, 1]),
        partial(_coupling_layers, n=2, d=3, ks=[2]),
    ],
    extreme=[partial(_coupling_layers, n=3, d=2, ks=[1, 1], scale=100)],
    floor=1e-9,
    up_to_constant=("X",),
)
def coupling_flow_log_density(networks: Sequence[Network], X: FloatArray) -> FloatArray:
    """Compute the log-density of a flow of coupling layers at each row of `X`, of shape (n, d).

    A draw starts as z ~ N(0, I), and goes through one layer for each of `networks`, in their order.
    There may be only one. A network is four NumPy arrays `(W, b, V, c)`, and its layer's k is the
    number of rows of `W`, from 1 to d − 1. The 2(d − k) numbers `tanh(z[:k] @ W + b) @ V + c` are s
    and then t, each of length d − k. The layer keeps z[:k], replaces z[k:] by z[k:]·exp(s) + t, and
    then reverses the order of all d coordinates. The last layer reverses them too.

    Return the n log-densities of the result, with every constant, as an array of shape (n,). For
    full marks, stay finite far out in the tails, where the density underflows to 0.
    """
    return flows.coupling_flow_log_density(networks, X)


@coupling_flow_log_density.mistake
def scales_added(networks: Sequence[Network], X: FloatArray) -> FloatArray:
    """You add each layer's Σ s. Subtract it: stretching thins the density."""
    Z = X
    for network in reversed(networks):
        Z, _ = flows.coupling_flow_inverse(network, np.fliplr(Z))
    return 2 * standard_normal_log_density(Z) - flows.coupling_flow_log_density(networks, X)


@coupling_flow_log_density.mistake
def undone_in_order(networks: Sequence[Network], X: FloatArray) -> FloatArray:
    """You undo the first layer first. The last to be applied is the first to be undone."""
    return flows.coupling_flow_log_density(networks[::-1], X)


@coupling_flow_log_density.mistake
def reversed_too_late(networks: Sequence[Network], X: FloatArray) -> FloatArray:
    """You miss the last reversal. To undo a layer, first reverse the coordinates, then invert."""
    return flows.coupling_flow_log_density(networks, np.fliplr(X))


@coupling_flow_log_density.also_correct
def layer_by_layer(networks: Sequence[Network], X: FloatArray) -> FloatArray:
    log_densities = np.zeros(len(X))
    for network in networks[::-1]:
        X, log_dets = row_by_row(network, X[:, ::-1])
        log_densities += log_dets
    for i, z in enumerate(X):
        log_densities[i] += sum(-(value**2) / 2 - math.log(2 * math.pi) / 2 for value in z)
    return log_densities
