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
    """0s and 1s, with at least one of each."""
    return rng.permutation(np.append([0, 1], rng.integers(2, size=n - 2)))


def binary_regression(rng: Generator, n: int, p: int, limit: float = 2) -> dict[str, object]:
    X = numbers(rng, -limit, limit, n, p)
    return {"theta": numbers(rng, -1, 1, p), "X": X, "y": responses(rng, n)}


def huge_predictors(rng: Generator, slope: float = 100) -> dict[str, object]:
    """Predictors near ±8·slope, each with either response."""
    X = np.column_stack([numbers(rng, -2, 2, 4), [8, 8, -8, -8]])
    return {"theta": np.append(numbers(rng, -1, 1), slope), "X": X, "y": np.array([1, 0, 1, 0])}
