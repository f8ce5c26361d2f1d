"""Minimisers of a loss that is a mean over the data, which see one batch of them at each step.

Step t = 1, 2, … follows g = gradient(x, batches[t − 1]). A batch is whatever `gradient` takes, such
as rows of data or their numbers: `rng.integers(n, size=(n_steps, batch_size))` draws those. Each
function returns its path, of shape (len(batches) + 1, d). Squares and roots act on each coordinate.
"""

from collections.abc import Callable, Collection
from typing import TypeVar

import numpy as np

from fairdraw.reference._arguments import require_below_one, require_positive, require_probability
from fairdraw.reference.arrays import FloatArray
from fairdraw.reference.optimisers import start_path

Batch = TypeVar("Batch")

BatchGradient = Callable[[FloatArray, Batch], FloatArray]
"""`gradient(x, batch)`: the gradient at x of the mean loss over one batch."""


def sgd(
    gradient: BatchGradient[Batch],
    x0: FloatArray,
    batches: Collection[Batch],
    step_size: float,
    decay: float = 0.0,
) -> FloatArray:
    """x ← x − step_size·g / t^decay. Robbins and Monro's conditions hold for ½ < decay ≤ 1."""
    require_probability(decay=decay)
    return _descend(gradient, x0, batches, step_size, lambda g, t: g / t**decay)


def adagrad(
    gradient: BatchGradient[Batch],
    x0: FloatArray,
    batches: Collection[Batch],
    step_size: float,
    epsilon: float = 1e-8,
) -> FloatArray:
    """x ← x − step_size·g / (√G + ε), where G is the sum of every g² so far."""
    require_positive(epsilon=epsilon)
    total = np.zeros(np.shape(x0))

    def direction(g: FloatArray, t: int) -> FloatArray:
        nonlocal total
        total += g**2
        return g / (np.sqrt(total) + epsilon)

    return _descend(gradient, x0, batches, step_size, direction)


def rmsprop(
    gradient: BatchGradient[Batch],
    x0: FloatArray,
    batches: Collection[Batch],
    step_size: float,
    beta: float = 0.9,
    epsilon: float = 1e-8,
) -> FloatArray:
    """x ← x − step_size·g / (√v + ε), where v ← β·v + (1 − β)·g² forgets old gradients."""
    require_below_one(beta=beta)
    require_positive(epsilon=epsilon)
    v = np.zeros(np.shape(x0))

    def direction(g: FloatArray, t: int) -> FloatArray:
        nonlocal v
        v = beta * v + (1 - beta) * g**2
        return g / (np.sqrt(v) + epsilon)

    return _descend(gradient, x0, batches, step_size, direction)


def adam(
    gradient: BatchGradient[Batch],
    x0: FloatArray,
    batches: Collection[Batch],
    step_size: float,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-8,
) -> FloatArray:
    """x ← x − step_size·m̂ / (√v̂ + ε), where m and v are moving averages of g and g².

    Both start at 0, so their weights sum to only 1 − βᵗ. Dividing by that gives m̂ and v̂.
    """
    require_below_one(beta1=beta1, beta2=beta2)
    require_positive(epsilon=epsilon)
    m = v = np.zeros(np.shape(x0))

    def direction(g: FloatArray, t: int) -> FloatArray:
        nonlocal m, v
        m = beta1 * m + (1 - beta1) * g
        v = beta2 * v + (1 - beta2) * g**2
        return m / (1 - beta1**t) / (np.sqrt(v / (1 - beta2**t)) + epsilon)

    return _descend(gradient, x0, batches, step_size, direction)


def _descend(
    gradient: BatchGradient[Batch],
    x0: FloatArray,
    batches: Collection[Batch],
    step_size: float,
    direction: Callable[[FloatArray, int], FloatArray],
) -> FloatArray:
    """x ← x − step_size·direction(g, t), for each batch in turn."""
    require_positive(step_size=step_size)
    path = start_path(x0, len(batches))
    for t, batch in enumerate(batches, start=1):
        x = path[t - 1]
        path[t] = x - step_size * direction(gradient(x, batch), t)
    return path
