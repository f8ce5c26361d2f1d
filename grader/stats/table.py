"""A univariate law as a table of cells: all that the judge needs to know about it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import special

from fairdraw.stats.draws import is_single_precision
from fairdraw.stats.grid import FloatArray, IntArray

#: Repeats are counted only where no single value has more than this probability.
LARGEST_POINT_MASS = 2.0**-22
_BUCKETS = 2**14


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
        """Each value's cell. Most are read off the guide, five times as fast as a search."""
        low, scale, guide = self._guide
        cells = guide[_bucket(values, low, scale)].astype(np.intp)
        unsure = np.flatnonzero(cells < 0)
        cells[unsure] = self.edges.searchsorted(values[unsure])
        return cells

    def uniforms(self, cells: IntArray, rng: Generator) -> FloatArray:
        """The probability integral transform, randomised within each cell, so exactly uniform."""
        uniforms = rng.random(len(cells))
        uniforms *= self._masses[cells]
        uniforms += self.cumulative[cells]
        return uniforms

    @cached_property
    def resolution(self) -> float:
        """The share of a shift in the normal scores that still shows through the cells."""
        density = np.exp(-(special.ndtri(self.cumulative) ** 2) / 2) / np.sqrt(2 * np.pi)
        held = self._masses > 0
        return float(np.sum(np.diff(density)[held] ** 2 / self._masses[held]))

    def cdf(self, values: FloatArray) -> FloatArray:
        """The distribution function, interpolated between edges. It serves plots, not tests."""
        return np.interp(values, np.nan_to_num(self.edges), self.cumulative[1:-1])

    def quantile(self, levels: FloatArray) -> FloatArray:
        """The first edge with at least each level's probability below it."""
        return self.edges[np.searchsorted(self.cumulative[1:-2], levels)]

    @cached_property
    def _masses(self) -> FloatArray:
        return np.diff(self.cumulative)

    @cached_property
    def _guide(self) -> tuple[float, float, NDArray[np.int32]]:
        """Even buckets over the law's bulk, with the cell of each, or -1 where it holds an edge."""
        low, high = np.clip(self.quantile(np.array([0.01, 0.99])), -1e300, 1e300).tolist()
        scale = _BUCKETS / max(high - low, 1e-300)
        held = np.bincount(_bucket(self.edges, low, scale), minlength=_BUCKETS + 1)
        return low, scale, np.where(held, -1, np.cumsum(held)).astype(np.int32)


def _bucket(values: FloatArray, low: float, scale: float) -> IntArray:
    """It never decreases as a value grows, however it rounds, which makes the guide exact."""
    with np.errstate(over="ignore"):
        places = np.subtract(values, low, dtype=float)
        places *= scale
    return np.fmin(np.fmax(places, 0, out=places), _BUCKETS, out=places).astype(np.intp)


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
class LawTable:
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
