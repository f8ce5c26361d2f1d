"""Fresh inputs that the exercises on several models share."""

import numpy as np
from numpy.random import Generator

from fairdraw.reference.arrays import FloatArray, IntArray


def numbers(rng: Generator, low: float, high: float, *shape: int) -> FloatArray:
    """Uniform numbers with two decimals, which a message can show in full."""
    return rng.uniform(low, high, shape).round(2)


def probabilities(rng: Generator, k: int) -> FloatArray:
    """A law on k values, with two decimals and none below 0.05."""
    return (5 + rng.multinomial(100 - 5 * k, rng.dirichlet(np.ones(k)))) / 100


def responses(rng: Generator, n: int) -> IntArray:
    """0s and 1s, with at least one of each if there is room."""
    return rng.permutation(np.append([0, 1], rng.integers(2, size=max(n - 2, 0))))[:n]


def binary_regression(rng: Generator, n: int, p: int, limit: float = 2) -> dict[str, object]:
    X = numbers(rng, -limit, limit, n, p)
    return {"theta": numbers(rng, -1, 1, p), "X": X, "y": responses(rng, n)}


def huge_predictors(rng: Generator, slope: float = 100) -> dict[str, object]:
    """Predictors near ±8·slope, each with either response."""
    X = np.column_stack([numbers(rng, -2, 2, 4), [8, 8, -8, -8]])
    return {"theta": np.append(numbers(rng, -1, 1), slope), "X": X, "y": np.array([1, 0, 1, 0])}


def balanced_design(rng: Generator, effects: tuple[int, int]) -> dict[str, object]:
    """A logistic regression on an intercept and three factors, in which Newton's method is uneven.

    The first and the last coefficient are 0 from the first step on. Each of the other two is 0 as
    well, or needs several steps to a large value with the sign of its effect.
    """
    X = np.array([[1.0, a, b, c] for a in (-1, 1) for b in (-1, 1) for c in (-1, 1)])
    repeats = int(rng.integers(6, 10))
    # Where the effects cancel, a cell has half 1s. Elsewhere all but one go the effects' way.
    ones = repeats + (repeats - 1) * np.sign(X[:, 1:3] @ effects)
    y = np.arange(2 * repeats) < ones[:, None]
    return {"X": X.repeat(2 * repeats, axis=0), "y": y.ravel().astype(np.int64)}
