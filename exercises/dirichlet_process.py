"""The Dirichlet process."""

from collections import Counter
from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from fairdraw import sampler
from fairdraw.reference import dirichlet_process
from fairdraw.reference.arrays import FloatArray, IntArray


def _partition(tables: FloatArray, alpha: float, n_customers: int) -> dict[str, float]:
    """Features of who sits with whom, whatever the tables are called."""
    if np.shape(tables) != (n_customers,):
        raise ValueError(f"it must give a table for each of the {n_customers} customers")
    labels = tables.tolist()
    sizes = Counter(labels)
    return {
        "the number of tables": len(sizes),
        "the size of the largest table": max(sizes.values()),
        "the size of the first customer's table": sizes[labels[0]],
        "the size of the last customer's table": sizes[labels[-1]],
    }


@sampler(
    cases=[{"alpha": 0.6, "n_customers": 5}, {"alpha": 2.5, "n_customers": 9}],
    summary=_partition,
    effect=0.05,
)
def sample_chinese_restaurant(
    alpha: float, n_customers: int, size: int, rng: Generator
) -> IntArray:
    """Draw `size` independent seatings from the Chinese restaurant process.

    Two or more customers arrive one by one at an empty restaurant. When i are seated already, the
    next joins a table of m customers with probability m / (i + alpha), and opens a new table with
    probability alpha / (i + alpha), where `alpha` is positive.

    Return an integer array of shape (size, n_customers). Each row is one seating, and gives each
    customer's table, in order of arrival. Number the tables as you like: only who sits with whom
    counts.
    """
    return dirichlet_process.sample_chinese_restaurant(alpha, n_customers, size, rng)


def _seatings(opens: NDArray[np.bool], join: Callable[[IntArray], IntArray]) -> IntArray:
    """Customer i opens a table where opens[:, i] holds, and else goes to join(earlier tables)."""
    tables = np.zeros(opens.shape, dtype=np.int64)
    for i in range(1, opens.shape[1]):
        tables[:, i] = np.where(opens[:, i], tables.max(axis=1) + 1, join(tables[:, :i]))
    return tables


@sample_chinese_restaurant.mistake
def sizes_ignored(alpha: float, n_customers: int, size: int, rng: Generator) -> IntArray:
    """Your customers pick evenly among the occupied tables. Weight each table by its size."""
    opens = rng.random((size, n_customers)) < alpha / (np.arange(n_customers) + alpha)
    return _seatings(opens, lambda earlier: rng.integers(earlier.max(axis=1) + 1))


@sample_chinese_restaurant.mistake
def newcomer_counted(alpha: float, n_customers: int, size: int, rng: Generator) -> IntArray:
    """Your customers open too few tables. In alpha / (i + alpha), i leaves out the newcomer."""
    opens = rng.random((size, n_customers)) < alpha / (np.arange(n_customers) + 1 + alpha)
    return _seatings(opens, lambda earlier: rng.permuted(earlier, axis=1)[:, 0])


@sample_chinese_restaurant.also_correct
def table_by_table(alpha: float, n_customers: int, size: int, rng: Generator) -> IntArray:
    seatings = np.zeros((size, n_customers), dtype=np.int64)
    for seating in seatings:
        sizes: list[int] = []
        for i in range(n_customers):
            table = rng.choice(len(sizes) + 1, p=np.array([*sizes, alpha]) / (i + alpha))
            if table == len(sizes):
                sizes.append(0)
            sizes[table] += 1
            seating[i] = table + 1
    return seatings


@sampler(cases=[{"alpha": 0.7, "n_weights": 2}, {"alpha": 4.0, "n_weights": 4}], effect=0.03)
def sample_stick_breaking(alpha: float, n_weights: int, size: int, rng: Generator) -> FloatArray:
    """Draw the first `n_weights` weights of a Dirichlet process, `size` times independently.

    Start with a stick of length 1. Each step draws a new V from Beta(1, alpha), and breaks off that
    share of what is left. The weights are the lengths of the pieces, in the order broken off.
    `alpha` is positive, and `n_weights` at least 2.

    Return an array of shape (size, n_weights), with one stick in each row. Some of the stick
    remains, so a row sums to less than 1: do not normalise it, or add the rest to the last weight.
    """
    return dirichlet_process.sample_stick_breaking(alpha, n_weights, size, rng)


@sample_stick_breaking.mistake
def shares_as_weights(alpha: float, n_weights: int, size: int, rng: Generator) -> FloatArray:
    """Your weights are the shares V themselves. Multiply each by the length that is left."""
    return rng.beta(1, alpha, (size, n_weights))


@sample_stick_breaking.mistake
def beta_reversed(alpha: float, n_weights: int, size: int, rng: Generator) -> FloatArray:
    """Your shares follow Beta(alpha, 1). They should follow Beta(1, alpha)."""
    shares = rng.beta(alpha, 1, (size, n_weights))
    return -np.diff(np.cumprod(1 - shares, axis=1), prepend=1)


@sample_stick_breaking.mistake
def broken_too_early(alpha: float, n_weights: int, size: int, rng: Generator) -> FloatArray:
    """Your weights include their own factor 1 − V. Shorten the stick after taking the piece."""
    shares = rng.beta(1, alpha, (size, n_weights))
    return shares * np.cumprod(1 - shares, axis=1)


@sample_stick_breaking.mistake
def normalised(alpha: float, n_weights: int, size: int, rng: Generator) -> FloatArray:
    """Your rows are scaled to sum to 1. Leave them: the rest belongs to the later weights."""
    weights = dirichlet_process.sample_stick_breaking(alpha, n_weights, size, rng)
    weights /= weights.sum(axis=1, keepdims=True)
    return weights


@sample_stick_breaking.also_correct
def piece_by_piece(alpha: float, n_weights: int, size: int, rng: Generator) -> FloatArray:
    sticks = np.zeros((size, n_weights))
    for weights in sticks:
        left = 1.0
        for k in range(n_weights):
            weights[k] = left * rng.beta(1, alpha)
            left -= weights[k]
    return sticks
