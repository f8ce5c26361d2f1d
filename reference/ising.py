"""An image of 0s and 1s under an Ising prior, seen through normal noise.

The prior is ∝ exp(coupling · the number of equal pairs of neighbours), and a pixel is observed as
N(its value, sd²). The black squares of a chessboard are independent given the white ones, so a
Gibbs sweep takes two steps. The rows form a Markov chain, so a narrow image can be summed exactly.
"""

from itertools import product

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw.reference._arguments import (
    require_finite,
    require_integer,
    require_positive,
    require_shape,
    require_that,
)
from fairdraw.reference.arrays import FloatArray

MAX_COLUMNS = 10
"""The exact sum has a term for every two rows that could be: 4 to the power of the columns."""


def evidence_for_one(image: FloatArray, sd: float) -> FloatArray:
    """Each pixel's log-likelihood if it is 1, less that if it is 0."""
    require_shape((None, None), image=image)
    require_positive(sd=sd)
    return (np.asarray(image) - 0.5) / sd**2


def grid_neighbours(rows: int, columns: int) -> FloatArray:
    """1 for two cells that share a side, and else 0. The cells are numbered row by row."""
    places = np.indices((rows, columns)).reshape(2, -1).T
    return np.asarray(abs(places[:, None] - places).sum(axis=2) == 1, dtype=float)


def gibbs_marginals(
    image: FloatArray, coupling: float, sd: float, n_sweeps: int, rng: Generator
) -> FloatArray:
    """The share of sweeps after which each pixel is 1, leaving out the first tenth."""
    require_finite(coupling=coupling)
    require_integer(1, n_sweeps=n_sweeps)
    evidence = evidence_for_one(image, sd)
    is_black = np.indices(evidence.shape).sum(axis=0) % 2 == 0
    # The pixels are held as ±1, inside a frame of 0s that favours neither.
    framed = np.pad(np.sign(evidence), 1)
    pixels, ones, burn_in = framed[1:-1, 1:-1], np.zeros(evidence.shape), n_sweeps // 10
    for sweep in range(n_sweeps):
        leanings = evidence + rng.logistic(size=evidence.shape)
        for turn in is_black, ~is_black:
            votes = framed[:-2, 1:-1] + framed[2:, 1:-1] + framed[1:-1, :-2] + framed[1:-1, 2:]
            np.copysign(1, coupling * votes + leanings, out=pixels, where=turn)
        if sweep >= burn_in:
            ones += pixels > 0
    return ones / (n_sweeps - burn_in)


def exact_marginals(image: FloatArray, coupling: float, sd: float) -> FloatArray:
    """Each pixel's posterior probability of 1, by a pass down the rows and a pass back up."""
    evidence = evidence_for_one(image, sd)
    n_rows, n_columns = evidence.shape
    require_that(n_columns <= MAX_COLUMNS, f"image must have at most {MAX_COLUMNS} columns")
    states = np.array(list(product((0, 1), repeat=n_columns)))
    own = evidence @ states.T + coupling * np.sum(states[:, 1:] == states[:, :-1], axis=1)
    between = coupling * np.sum(states[:, None] == states, axis=2)
    above, below = np.zeros(own.shape), np.zeros(own.shape)
    for row in range(1, n_rows):
        above[row] = special.logsumexp(between + above[row - 1] + own[row - 1], axis=1)
        below[-1 - row] = special.logsumexp(between + below[-row] + own[-row], axis=1)
    return np.asarray(special.softmax(above + own + below, axis=1) @ states)
