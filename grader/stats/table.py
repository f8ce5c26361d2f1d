"""A univariate law as a table of cells: all that the judge needs to know about it."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from fairdraw.stats.draws import is_single_precision
from fairdraw.stats.grid import FloatArray, IntArray

#: Repeats are counted only where no single value has more than this probability.
LARGEST_POINT_MASS = 2.0**-22


@dataclass(frozen=True)
class Cells:
    """Cell j holds the values in (edges[j - 1], edges[j]]. The first and the last are unbounded."""

    edges: FloatArray
    #: The probability below each cell, and then 1.
    cumulative: FloatArray
    #: The cells in which every value has less than LARGEST_POINT_MASS.
    diffuse: NDArray[np.bool_]

    @classmethod
    def lumpy(cls, edges: FloatArray, below: FloatArray) -> "Cells":
        """Cells in which values may repeat, from the probability `below` each edge."""
        cumulative = np.maximum.accumulate(np.concatenate([[0], np.clip(below, 0, 1), [1]]))
        return cls(edges, cumulative, np.zeros(len(edges) + 1, dtype=bool))

    def locate(self, values: FloatArray) -> IntArray:
        return np.searchsorted(self.edges, values)

    def uniforms(self, cells: IntArray, rng: Generator) -> FloatArray:
        """The probability integral transform, randomised within each cell, so exactly uniform."""
        masses = np.diff(self.cumulative)
        return self.cumulative[cells] + masses[cells] * rng.random(len(cells))

    def cdf(self, values: FloatArray) -> FloatArray:
        """The distribution function, interpolated between edges. It serves plots, not tests."""
        return np.interp(values, np.nan_to_num(self.edges), self.cumulative[1:-1])

    def quantile(self, levels: FloatArray) -> FloatArray:
        """The first edge with at least each level's probability below it."""
        return self.edges[np.searchsorted(self.cumulative[1:-2], levels)]


@dataclass(frozen=True)
class Support:
    """The values that a law can take."""

    low: float = -np.inf
    high: float = np.inf
    #: The law's own scale, against which a rounding error near zero is measured.
    scale: float = 0.0
    #: If set, values lie a whole number away from this one.
    lattice: float | None = None
    #: If set, every possible value, in order.
    atoms: FloatArray | None = None

    def objection(self, values: FloatArray) -> str | None:
        """Why some value is clearly impossible, or None if all could be rounded true ones."""
        precision = 1e-6 if is_single_precision(values) else 1e-12
        least, most = float(values.min()), float(values.max())
        if least < self.low - precision * (abs(self.low) + self.scale):
            return f"the smallest value drawn was {least:.8g}, but none can be below {self.low:.8g}"
        if most > self.high + precision * (abs(self.high) + self.scale):
            return f"the largest value drawn was {most:.8g}, but none can be above {self.high:.8g}"
        if self.lattice is None and self.atoms is None:
            return None
        finite = values[np.isfinite(values)].astype(float)
        stray = np.abs(finite - self._nearest(finite)) > precision * (np.abs(finite) + self.scale)
        if stray.any():
            return f"{finite[stray][0]:.8g} was drawn, which is not a possible value"
        return None

    def _nearest(self, values: FloatArray) -> FloatArray:
        if self.atoms is not None:
            return self.atoms[np.searchsorted((self.atoms[:-1] + self.atoms[1:]) / 2, values)]
        offset = self.lattice or 0.0
        return np.round(values - offset) + offset


@dataclass(frozen=True)
class Table:
    double: Cells
    #: The same for float32 draws, whose wider rounding blurs more edges.
    single: Cells
    support: Support = Support()
    #: For plots of a law with few likely values: those values, each alone in its cell.
    likely: FloatArray | None = None

    def cells_for(self, values: FloatArray) -> Cells:
        return self.single if is_single_precision(values) else self.double

    def uniforms(self, values: FloatArray, rng: Generator) -> FloatArray:
        cells = self.cells_for(values)
        return cells.uniforms(cells.locate(values), rng)
