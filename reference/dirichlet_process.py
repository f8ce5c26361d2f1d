"""Two views of the Dirichlet process with concentration alpha.

A draw from the process is a discrete law, and stick-breaking gives the weights of its atoms. Draws
from that law fall into groups of equal values, and the Chinese restaurant gives those groups with
the weights integrated out.
"""

import numpy as np
from numpy.random import Generator

from fairdraw.reference._arguments import require_integer, require_positive
from fairdraw.reference.arrays import FloatArray, IntArray
from fairdraw.reference.continuous import exponential, uniform


def sample_chinese_restaurant(
    alpha: float, n_customers: int, size: int, rng: Generator
) -> IntArray:
    """Each customer's table, with one seating per row and tables numbered as they open.

    With i customers seated, the next opens a table with probability alpha / (i + alpha). Otherwise
    they sit by one of the i, chosen uniformly, which favours each table in proportion to its size.
    """
    require_positive(alpha=alpha)
    require_integer(1, n_customers=n_customers)
    require_integer(0, size=size)
    tables = np.zeros((size, n_customers), dtype=np.int64)
    n_tables = np.ones(size, dtype=np.int64)
    for i in range(1, n_customers):
        neighbour = uniform(0, i + alpha, size, rng)
        joins = neighbour < i
        tables[:, i] = n_tables
        tables[joins, i] = tables[joins, neighbour[joins].astype(np.int64)]
        n_tables += ~joins
    return tables


def sample_stick_breaking(alpha: float, n_weights: int, size: int, rng: Generator) -> FloatArray:
    """The first weights Vₖ·(1 − V₁)⋯(1 − Vₖ₋₁), where each V is Beta(1, alpha); one stick per row.

    −log(1 − V) is Exp(alpha), so on the log scale the stick shrinks by exponential steps.
    """
    require_positive(alpha=alpha)
    require_integer(1, n_weights=n_weights)
    require_integer(0, size=size)
    steps = exponential(alpha, size * n_weights, rng).reshape(size, n_weights)
    weights: FloatArray = -np.expm1(-steps)
    weights[:, 1:] *= np.exp(-np.cumsum(steps[:, :-1], axis=1))
    return weights
