"""The cells of [0, 1] on which the battery counts, so that a look costs the same at any n.

There are 1,024 equal cells, with the two outermost cut further, half-dyadically, down to 2⁻²⁴.
"""

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.intp]

EQUAL_CELLS = 1024
DEEPEST_TAIL = 24

_TAIL = 2.0 ** -np.arange(DEEPEST_TAIL, 10, -0.5)
LEVELS: FloatArray = np.unique(
    np.concatenate([_TAIL, np.linspace(0, 1, EQUAL_CELLS + 1), 1 - _TAIL])
)
WIDTHS: FloatArray = np.diff(LEVELS)


def equal_cell(uniforms: FloatArray) -> IntArray:
    """Which of the equal cells holds each value. Shifting the index right gives wider bins."""
    return np.minimum((uniforms * EQUAL_CELLS).astype(np.intp), EQUAL_CELLS - 1)


def count_cells(uniforms: FloatArray, equal: IntArray) -> IntArray:
    """How many of `uniforms` lie in each cell of the grid, given their `equal_cell`."""
    cells = equal + len(_TAIL)
    outermost = np.flatnonzero((equal == 0) | (equal == EQUAL_CELLS - 1))
    cells[outermost] = LEVELS[1:-1].searchsorted(uniforms[outermost], side="right")
    return np.bincount(cells, minlength=len(WIDTHS))


def position(levels: NDArray[np.floating]) -> IntArray:
    """Where each of `levels`, which must be edges of the grid, stands in LEVELS."""
    return np.searchsorted(LEVELS, levels)
