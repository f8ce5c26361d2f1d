"""A neural network with one hidden layer."""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw import deterministic, from_scratch, preserves, unchecked
from fairdraw.exercises._model_inputs import numbers, responses
from fairdraw.reference import mlp, regression
from fairdraw.reference.arrays import FloatArray, IntArray
from fairdraw.reference.mlp import Gradient


def _network(rng: Generator, n: int, p: int, m: int) -> dict[str, object]:
    W, b, v = numbers(rng, -1, 1, p, m), numbers(rng, -1, 1, m), numbers(rng, -2, 2, m)
    c, X = numbers(rng, -1, 1).item(), numbers(rng, -2, 2, n, p)
    return {"W": W, "b": b, "v": v, "c": c, "X": X, "y": responses(rng, n)}


def _confident_network(rng: Generator) -> dict[str, object]:
    """Log-odds near ±800, each with either response."""
    return _network(rng, n=4, p=1, m=2) | {
        "W": numbers(rng, 1, 1.5, 1, 2),
        "v": numbers(rng, 400, 420, 2),
        "X": np.array([[3.0], [3.5], [-3.0], [-3.5]]),
        "y": np.array([1, 0, 1, 0]),
    }


_CASES = [partial(_network, n=3, p=1, m=2), partial(_network, n=20, p=3, m=4)]
_one_row = partial(_network, n=1, p=2, m=3)


@preserves("W", "b", "v", "X", "y")
@from_scratch("models")
@deterministic(cases=_CASES, extreme=[_confident_network, _one_row])
def mlp_log_likelihood(
    W: FloatArray, b: FloatArray, v: FloatArray, c: float, X: FloatArray, y: IntArray
) -> float:
    """Compute the log-likelihood of a classifier with one hidden layer of m units.

    `X` has shape (n, p), `y` (n,), `W` (p, m), and `b` and `v` (m,), all NumPy arrays. `c` is a
    number. Either n or p may be 1, and m ≥ 2. Row i has the hidden units h = tanh(`X[i] @ W + b`)
    and the log-odds η = `h @ v + c`. The y[i] are independent, and each is 1 with probability
    1 / (1 + exp(−η)), and 0 otherwise.

    Return the sum of the n log-probabilities. For full marks it must stay finite and accurate when
    η is around ±800, where exp(η) overflows.
    """
    return mlp.mlp_log_likelihood(W, b, v, c, X, y)


@mlp_log_likelihood.mistake
def sigmoid_units(
    W: FloatArray, b: FloatArray, v: FloatArray, c: float, X: FloatArray, y: IntArray
) -> float:
    """Your hidden units are sigmoids. They should be tanh; only the output is a sigmoid."""
    H = np.column_stack([special.expit(X @ W + b), np.ones(len(X))])
    return regression.logistic_log_likelihood(np.append(v, c), H, y)


@mlp_log_likelihood.mistake
def no_output_bias(
    W: FloatArray, b: FloatArray, v: FloatArray, X: FloatArray, y: IntArray
) -> float:
    """Your value leaves out `c`. Add it to the log-odds."""
    return mlp.mlp_log_likelihood(W, b, v, 0, X, y)


@mlp_log_likelihood.mistake
def mean_cross_entropy(y: IntArray, **rest: Any) -> float:
    """Your value is the mean cross-entropy loss. The log-likelihood is −n times that."""
    return -mlp.mlp_log_likelihood(y=y, **rest) / len(y)


@mlp_log_likelihood.mistake
def probabilities_first(y: IntArray, **rest: Any) -> float:
    """Your value is NaN, as probabilities round to 0 or 1. Find their logs directly from η."""
    p = special.expit(mlp.forward(**rest)[1])
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(np.sum(y * np.log(p) + (1 - y) * np.log(1 - p)))


@mlp_log_likelihood.also_correct
def unit_by_unit(
    W: FloatArray, b: FloatArray, v: FloatArray, c: float, X: FloatArray, y: IntArray
) -> float:
    total = 0.0
    for row, response in zip(X, y, strict=True):
        eta = c
        for j in range(len(v)):
            eta += v[j] * math.tanh(sum(row * W[:, j]) + b[j])
        total += response * eta - max(eta, 0) - math.log1p(math.exp(-abs(eta)))
    return total


@preserves("W", "b", "v", "X", "y")
@unchecked("that it backpropagates by hand, without finite differences or autograd")
@from_scratch("derivatives", "models")
@deterministic(
    cases=_CASES,
    extreme=[_confident_network, _one_row],
    floor=1e-9,
    returns=("dW", "db", "dv", "dc"),
)
def mlp_gradient(
    W: FloatArray, b: FloatArray, v: FloatArray, c: float, X: FloatArray, y: IntArray
) -> Gradient:
    """Compute the gradient of a one-hidden-layer classifier's log-likelihood, by backpropagation.

    `X` has shape (n, p), `y` (n,), `W` (p, m), and `b` and `v` (m,), all NumPy arrays. `c` is a
    number. Either n or p may be 1, and m ≥ 2. Row i has the hidden units h = tanh(`X[i] @ W + b`)
    and the log-odds η = `h @ v + c`. The y[i] are independent, and each is 1 with probability
    1 / (1 + exp(−η)), and 0 otherwise. The log-likelihood is the sum of their n log-probabilities.

    Return `(dW, db, dv, dc)`, its exact derivatives in `W`, `b`, `v` and `c`, each with the shape
    of that parameter. For full marks they must stay finite and accurate when η is around ±800.
    """
    return mlp.mlp_gradient(W, b, v, c, X, y)


def _backpropagated(
    slopes: FloatArray,
    W: FloatArray,
    b: FloatArray,
    v: FloatArray,
    c: float,
    X: FloatArray,
    y: IntArray,
) -> Gradient:
    """The gradient if `slopes` were the derivatives of η in the hidden units' inputs."""
    H, eta = mlp.forward(W, b, v, c, X)
    d_eta = y - special.expit(eta)
    return X.T * d_eta @ slopes, d_eta @ slopes, d_eta @ H, d_eta.sum()


@mlp_gradient.mistake
def sigmoid_slope(
    W: FloatArray, b: FloatArray, v: FloatArray, c: float, X: FloatArray, y: IntArray
) -> Gradient:
    """Your `dW` and `db` use the sigmoid's slope h·(1 − h). That of tanh is 1 − h²."""
    H = np.tanh(X @ W + b)
    return _backpropagated(v * H * (1 - H), W, b, v, c, X, y)


@mlp_gradient.mistake
def tanh_twice(W: FloatArray, b: FloatArray, v: FloatArray, X: FloatArray, **rest: Any) -> Gradient:
    """Your `dW` and `db` use the slope 1 − tanh(h)². h has been through tanh already: 1 − h²."""
    H = np.tanh(X @ W + b)
    return _backpropagated(v * (1 - np.tanh(H) ** 2), W, b, v, X=X, **rest)


@mlp_gradient.mistake
def output_weights_skipped(W: FloatArray, b: FloatArray, X: FloatArray, **rest: Any) -> Gradient:
    """Your `dW` and `db` lack the factor v[j], through which hidden unit j reaches η."""
    return _backpropagated(1 - np.tanh(X @ W + b) ** 2, W, b, X=X, **rest)


@mlp_gradient.mistake
def of_the_mean_loss(y: IntArray, **rest: Any) -> Gradient:
    """Your gradient is that of the mean cross-entropy loss. Multiply it by −n."""
    dW, db, dv, dc = mlp.mlp_gradient(y=y, **rest)
    return -dW / len(y), -db / len(y), -dv / len(y), -dc / len(y)


@mlp_gradient.also_correct
def row_by_row(
    W: FloatArray, b: FloatArray, v: FloatArray, c: float, X: FloatArray, y: IntArray
) -> Gradient:
    dW, db, dv, dc = np.zeros(W.shape), np.zeros(len(b)), np.zeros(len(v)), 0.0
    for row, response in zip(X, y, strict=True):
        inputs = row @ W + b
        error = response - (1 + math.tanh((np.tanh(inputs) @ v + c) / 2)) / 2
        dc += error
        for j in range(len(v)):
            dv[j] += error * math.tanh(inputs[j])
            db[j] += error * v[j] / math.cosh(inputs[j]) ** 2
            dW[:, j] += error * v[j] / math.cosh(inputs[j]) ** 2 * row
    return dW, db, dv, dc
