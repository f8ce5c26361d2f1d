"""Optimisation from one batch of the data at a time."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw import deterministic, from_scratch, in_r, provided
from fairdraw.reference import stochastic_optimisers as optimisers
from fairdraw.reference.arrays import FloatArray

Gradient = Callable[[FloatArray, FloatArray], FloatArray]


def _path(path: FloatArray, **arguments: object) -> dict[str, FloatArray]:
    return {"The path of x[0] and x[1]": path[:, :2]}


@provided
def logistic_gradient(x: FloatArray, batch: FloatArray) -> FloatArray:
    """Each row holds the features, and then the response."""
    X, y = np.asarray(batch)[:, :-1], np.asarray(batch)[:, -1]
    gradient: FloatArray = X.T @ (special.expit(X @ x) - y) / len(y)
    return gradient


def _run(
    rng: Generator, d: int, n_steps: int, ranges: dict[str, tuple[float, float]]
) -> dict[str, object]:
    X = rng.uniform(-2, 2, (n_steps, 3, d)).round(2)
    y = rng.random((n_steps, 3)) < special.expit(X.sum(axis=2))
    problem = {"x0": rng.uniform(-1, 1, d).round(2), "batches": np.dstack([X, y])}
    settings = {name: round(rng.uniform(*limits), 3) for name, limits in ranges.items()}
    return {"gradient": logistic_gradient, **problem, **settings}


def _cases(**ranges: tuple[float, float]) -> list[Callable[[Generator], dict[str, object]]]:
    ranges["step_size"] = (0.1, 0.4)
    return [
        partial(_run, d=2, n_steps=4, ranges=ranges),
        partial(_run, d=5, n_steps=40, ranges=ranges),
        partial(_run, d=3, n_steps=1, ranges=ranges),
    ]


#: Far above the usual 1e-8, so that its place in a formula shows.
_EPSILON = (0.01, 0.05)


_BATCHES_IN_R = {"holds T batches:": "holds T matrices, `batches[t, , ]`:"}


@from_scratch("optimisers")
@in_r(wording=_BATCHES_IN_R | {"batches[t − 1]": "batches[t, , ]"})
@deterministic(cases=_cases(decay=(0.55, 0.95)), floor=1e-10, plot=_path)
def sgd(
    gradient: Gradient, x0: FloatArray, batches: FloatArray, step_size: float, decay: float
) -> FloatArray:
    """Minimise a loss by stochastic gradient descent, and return the path.

    `x0` is a NumPy array of shape (d,), and so is `gradient(x, batch)`, the gradient of the mean
    loss over one batch. `batches` holds T batches: use each once, in order. Starting from x = x0,
    step t = 1, …, T is

        x ← x − step_size / t^decay · gradient(x, batches[t − 1])

    Return an array of shape (T + 1, d): `x0`, and then x after each step. T may be 1, and `decay`
    lies between ½ and 1.
    """
    return optimisers.sgd(gradient, x0, batches, step_size, decay)


@sgd.mistake
def constant_steps(
    gradient: Gradient, x0: FloatArray, batches: FloatArray, step_size: float
) -> FloatArray:
    """Your steps never shrink. Divide the size of step t by t^decay."""
    return optimisers.sgd(gradient, x0, batches, step_size)


@sgd.mistake
def decay_compounds(
    gradient: Gradient, x0: FloatArray, batches: FloatArray, step_size: float, decay: float
) -> FloatArray:
    """Your steps shrink too fast. Divide the original `step_size` by t^decay, not the last one."""
    path = [x0]
    for t, batch in enumerate(batches, start=1):
        step_size /= t**decay
        path.append(path[-1] - step_size * gradient(path[-1], batch))
    return np.array(path)


@sgd.mistake
def averaged_twice(batches: FloatArray, step_size: float, **rest: Any) -> FloatArray:
    """Your steps are divided by the batch's size. `gradient` already returns a mean."""
    return optimisers.sgd(batches=batches, step_size=step_size / len(batches[0]), **rest)


@sgd.also_correct
def by_index(
    gradient: Gradient, x0: FloatArray, batches: FloatArray, step_size: float, decay: float
) -> FloatArray:
    path = np.zeros((len(batches) + 1, len(x0)))
    path[0] = x0
    for i in range(len(batches)):
        path[i + 1] = path[i] - step_size * (i + 1) ** -decay * gradient(path[i], batches[i])
    return path


@from_scratch("optimisers")
@in_r(wording=_BATCHES_IN_R)
@deterministic(cases=_cases(epsilon=_EPSILON), floor=1e-10, plot=_path)
def adagrad(
    gradient: Gradient, x0: FloatArray, batches: FloatArray, step_size: float, epsilon: float
) -> FloatArray:
    """Minimise a loss by AdaGrad, and return the path.

    `x0` is a NumPy array of shape (d,), and so is `gradient(x, batch)`, the gradient of the mean
    loss over one batch. `batches` holds T batches: use each once, in order. Starting from x = x0
    and G = 0, each step takes g = gradient(x, batch) and then, coordinate by coordinate,

        G ← G + g²
        x ← x − step_size · g / (√G + epsilon)

    Dividing by √(G + epsilon) instead is accepted too.

    Return an array of shape (T + 1, d): `x0`, and then x after each step. T may be 1, and `epsilon`
    is positive.
    """
    return optimisers.adagrad(gradient, x0, batches, step_size, epsilon)


@adagrad.mistake
def no_memory(**rest: Any) -> FloatArray:
    """Your G holds the latest g² alone. Add each g² to the sum of those before it."""
    return optimisers.rmsprop(beta=0, **rest)


@adagrad.mistake
def one_sum_for_all(
    gradient: Gradient, x0: FloatArray, batches: FloatArray, step_size: float, epsilon: float
) -> FloatArray:
    """Your G is one number for all coordinates. Add the squares `g * g`, not their sum."""
    path, total = [x0], 0.0
    for batch in batches:
        g = gradient(path[-1], batch)
        total += float(g @ g)
        path.append(path[-1] - step_size * g / (np.sqrt(total) + epsilon))
    return np.array(path)


@adagrad.convention
def epsilon_under_the_sum(
    gradient: Gradient, x0: FloatArray, batches: FloatArray, step_size: float, epsilon: float
) -> FloatArray:
    path, total = [x0], np.zeros(len(x0))
    for batch in batches:
        g = gradient(path[-1], batch)
        total += g * g
        path.append(path[-1] - step_size * g / np.sqrt(total + epsilon))
    return np.array(path)


@adagrad.also_correct
def from_the_history(
    gradient: Gradient, x0: FloatArray, batches: FloatArray, step_size: float, epsilon: float
) -> FloatArray:
    path, history = [x0], []
    for batch in batches:
        history.append(gradient(path[-1], batch))
        rates = step_size / (np.linalg.norm(history, axis=0) + epsilon)
        path.append(path[-1] - rates * history[-1])
    return np.array(path)


@from_scratch("optimisers")
@in_r(wording=_BATCHES_IN_R)
@deterministic(cases=_cases(beta=(0.7, 0.95), epsilon=_EPSILON), floor=1e-10, plot=_path)
def rmsprop(
    gradient: Gradient,
    x0: FloatArray,
    batches: FloatArray,
    step_size: float,
    beta: float,
    epsilon: float,
) -> FloatArray:
    """Minimise a loss by RMSprop, and return the path.

    `x0` is a NumPy array of shape (d,), and so is `gradient(x, batch)`, the gradient of the mean
    loss over one batch. `batches` holds T batches: use each once, in order. Starting from x = x0
    and v = 0, each step takes g = gradient(x, batch) and then, coordinate by coordinate,

        v ← beta · v + (1 − beta) · g²
        x ← x − step_size · g / (√v + epsilon)

    Dividing by √(v + epsilon) instead is accepted too.

    Return an array of shape (T + 1, d): `x0`, and then x after each step. T may be 1, 0 < beta < 1,
    and `epsilon` is positive.
    """
    return optimisers.rmsprop(gradient, x0, batches, step_size, beta, epsilon)


@rmsprop.mistake
def weights_swapped(beta: float, **rest: Any) -> FloatArray:
    """Your average gives the new g² the weight beta. That weight belongs to the old v."""
    return optimisers.rmsprop(beta=1 - beta, **rest)


@rmsprop.mistake
def bias_corrected(beta: float, **rest: Any) -> FloatArray:
    """Your v is divided by 1 − beta^t, as in Adam. RMSprop makes no such correction."""
    return optimisers.adam(beta1=0, beta2=beta, **rest)


@rmsprop.convention
def epsilon_under_the_average(
    gradient: Gradient,
    x0: FloatArray,
    batches: FloatArray,
    step_size: float,
    beta: float,
    epsilon: float,
) -> FloatArray:
    path, v = [x0], np.zeros(len(x0))
    for batch in batches:
        g = gradient(path[-1], batch)
        v += (1 - beta) * (g * g - v)
        path.append(path[-1] - step_size * g / np.sqrt(v + epsilon))
    return np.array(path)


@rmsprop.also_correct
def by_coordinate(
    gradient: Gradient,
    x0: FloatArray,
    batches: FloatArray,
    step_size: float,
    beta: float,
    epsilon: float,
) -> FloatArray:
    path, v = [x0], [0.0] * len(x0)
    for batch in batches:
        x = path[-1].copy()
        for j, slope in enumerate(gradient(x, batch)):
            v[j] = beta * v[j] + (1 - beta) * slope * slope
            x[j] -= step_size * slope / (v[j] ** 0.5 + epsilon)
        path.append(x)
    return np.array(path)


@from_scratch("optimisers")
@in_r(wording=_BATCHES_IN_R)
@deterministic(
    cases=_cases(beta1=(0.6, 0.9), beta2=(0.92, 0.999), epsilon=_EPSILON), floor=1e-10, plot=_path
)
def adam(
    gradient: Gradient,
    x0: FloatArray,
    batches: FloatArray,
    step_size: float,
    beta1: float,
    beta2: float,
    epsilon: float,
) -> FloatArray:
    """Minimise a loss by Adam, and return the path.

    `x0` is a NumPy array of shape (d,), and so is `gradient(x, batch)`, the gradient of the mean
    loss over one batch. `batches` holds T batches: use each once, in order. Starting from x = x0
    and m = v = 0, step t = 1, …, T takes g = gradient(x, batch) and then, coordinate by coordinate,

        m ← beta1 · m + (1 − beta1) · g          m̂ = m / (1 − beta1^t)
        v ← beta2 · v + (1 − beta2) · g²         v̂ = v / (1 − beta2^t)
        x ← x − step_size · m̂ / (√v̂ + epsilon)

    Dividing by √(v̂ + epsilon) instead is accepted too.

    Return an array of shape (T + 1, d): `x0`, and then x after each step. T may be 1, both betas
    lie between 0 and 1, and `epsilon` is positive.
    """
    return optimisers.adam(gradient, x0, batches, step_size, beta1, beta2, epsilon)


@adam.mistake
def no_correction(
    gradient: Gradient,
    x0: FloatArray,
    batches: FloatArray,
    step_size: float,
    beta1: float,
    beta2: float,
    epsilon: float,
) -> FloatArray:
    """Your steps use m and v as they are. Divide them by 1 − beta1^t and 1 − beta2^t first."""
    path, m, v = [x0], np.zeros(len(x0)), np.zeros(len(x0))
    for batch in batches:
        g = gradient(path[-1], batch)
        m, v = beta1 * m + (1 - beta1) * g, beta2 * v + (1 - beta2) * g**2
        path.append(path[-1] - step_size * m / (np.sqrt(v) + epsilon))
    return np.array(path)


@adam.mistake
def correction_stored(
    gradient: Gradient,
    x0: FloatArray,
    batches: FloatArray,
    step_size: float,
    beta1: float,
    beta2: float,
    epsilon: float,
) -> FloatArray:
    """Your corrections pile up. Keep m̂ and v̂ apart from the m and v that the next step updates."""
    path, m, v = [x0], np.zeros(len(x0)), np.zeros(len(x0))
    for t, batch in enumerate(batches, start=1):
        g = gradient(path[-1], batch)
        m = (beta1 * m + (1 - beta1) * g) / (1 - beta1**t)
        v = (beta2 * v + (1 - beta2) * g**2) / (1 - beta2**t)
        path.append(path[-1] - step_size * m / (np.sqrt(v) + epsilon))
    return np.array(path)


@adam.convention
def epsilon_under_the_root(
    gradient: Gradient,
    x0: FloatArray,
    batches: FloatArray,
    step_size: float,
    beta1: float,
    beta2: float,
    epsilon: float,
) -> FloatArray:
    path, m, v = [x0], np.zeros(len(x0)), np.zeros(len(x0))
    for t, batch in enumerate(batches, start=1):
        g = gradient(path[-1], batch)
        m, v = beta1 * m + (1 - beta1) * g, beta2 * v + (1 - beta2) * g**2
        m_hat, v_hat = m / (1 - beta1**t), v / (1 - beta2**t)
        path.append(path[-1] - step_size * m_hat / np.sqrt(v_hat + epsilon))
    return np.array(path)


@adam.also_correct
def corrected_averages(
    gradient: Gradient,
    x0: FloatArray,
    batches: FloatArray,
    step_size: float,
    beta1: float,
    beta2: float,
    epsilon: float,
) -> FloatArray:
    path, m_hat, v_hat = [x0], np.zeros(len(x0)), np.zeros(len(x0))
    for t, batch in enumerate(batches, start=1):
        g = gradient(path[-1], batch)
        m_hat += (g - m_hat) * (1 - beta1) / (1 - beta1**t)
        v_hat += (g * g - v_hat) * (1 - beta2) / (1 - beta2**t)
        path.append(path[-1] - step_size * m_hat / (v_hat**0.5 + epsilon))
    return np.array(path)
