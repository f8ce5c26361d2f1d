"""The counts that the battery reads. They grow batch by batch, and add up across cases.

Uniforms are counted on a fixed grid of cells, so that a look costs the same at any n. The grid
cuts [0, 1] into 1,024 equal cells, and the two outermost further, half-dyadically, down to 2⁻²⁴.
Pairs and triples of draws are counted in coarser bins, for the tests of dependence.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from fairdraw.stats.agreements import JointCounts, LagCounts
from fairdraw.stats.draws import FloatArray, IntArray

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


PAIR_BINS = 32
TRIPLE_BINS = 16
#: No draw is in two pairs of one kind, so the pairs of each kind are independent.
PAIRINGS = ("neighbours", "neighbours, offset by one", "draws half a batch apart")


def _zeros(*shape: int) -> IntArray:
    return np.zeros(shape, dtype=np.intp)


@dataclass
class Tally:
    cells: IntArray = field(default_factory=lambda: _zeros(len(WIDTHS)))
    pairs: IntArray = field(default_factory=lambda: _zeros(len(PAIRINGS), PAIR_BINS**2))
    triples: IntArray = field(default_factory=lambda: _zeros(TRIPLE_BINS**3))
    #: Only a case's primary quantity has these, the second if its draws have several coordinates.
    lags: LagCounts | None = None
    joint: JointCounts | None = None
    #: How many draws lay far out in a tail, where next to none should, and how many absurdly far.
    far: int = 0
    absurd: int = 0
    #: How many draws were searched for repeats, and how many equalled an earlier one.
    compared: int = 0
    repeats: int = 0
    #: The largest probability that any of those draws had.
    point_mass: float = 0.0
    _values: FloatArray = field(default_factory=lambda: np.empty(0))

    @property
    def size(self) -> int:
        return int(self.cells.sum())

    def add(self, uniforms: FloatArray) -> None:
        equal = equal_cell(uniforms)
        self.cells += count_cells(uniforms, equal)

        bins = equal // (EQUAL_CELLS // PAIR_BINS)
        half = len(bins) // 2
        pairings = [
            (bins[:-1:2], bins[1::2]),
            (bins[1:-1:2], bins[2::2]),
            (bins[:half], bins[half : 2 * half]),
        ]
        for counts, (first, second) in zip(self.pairs, pairings, strict=True):
            counts += np.bincount(first * PAIR_BINS + second, minlength=len(counts))

        bins //= PAIR_BINS // TRIPLE_BINS
        cubes = (bins[:-2:3] * TRIPLE_BINS + bins[1:-1:3]) * TRIPLE_BINS + bins[2::3]
        self.triples += np.bincount(cubes, minlength=len(self.triples))
        if self.lags:
            self.lags.add(uniforms)

    def compare(self, values: FloatArray, diffuse: np.ndarray, point_mass: float) -> None:
        """Count repeats among the `diffuse` values, none of which is likelier than `point_mass`."""
        point_mass = max(self.point_mass, point_mass)
        # Past this many draws, chance repeats would drown any others.
        room = int(1 / (8 * point_mass)) - self.compared
        if room <= 0:
            return
        self.point_mass = point_mass
        self.compared += len(values[:room])
        self._values = np.concatenate([self._values, values[:room][diffuse[:room]]])
        self._values.sort()
        self.repeats = int(np.count_nonzero(self._values[1:] == self._values[:-1]))

    @classmethod
    def pooled(cls, tallies: Sequence["Tally"]) -> "Tally":
        """The cases together. Repeats and joint counts stay with their own case."""
        pooled = cls()
        for tally in tallies:
            pooled.cells += tally.cells
            pooled.pairs += tally.pairs
            pooled.triples += tally.triples
            pooled.far += tally.far
            pooled.absurd += tally.absurd
            if tally.lags:
                pooled.lags = tally.lags + pooled.lags if pooled.lags else tally.lags
        return pooled
