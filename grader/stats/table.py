"""A univariate law as a table of cells, built from a SciPy law or from a sample.

The table cuts the line at edges near the law's quantiles, and keeps the probability below each
edge. A draw becomes a uniform by finding its cell, and then choosing a point at random within that
cell's range of probability. This is exact for continuous, discrete and mixed laws alike.

Edges need only be near the quantiles: validity rests on the distribution function at them alone.
An edge is dropped where rounding could carry a noticeable mass across it.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from fairdraw.stats import rounding, scipy_laws
from fairdraw.stats.draws import FloatArray, IntArray, is_single_precision
from fairdraw.stats.tally import DEEPEST_TAIL

#: The probability that rounding may heap on one value, in double and in single precision. The
#: first allows for uniforms of 24 bits, and the second for a few more digits lost in a subtraction.
_POINT_MASS = {np.float64: 2.0**-22, np.float32: 2.0**-18}
#: The chance of a far draw. Most of it allows for a uniform of 32 bits that is exactly 0, whose
#: logarithm is infinite.
FAR_MASS = 2.0**-30
#: The remainders of a wide law on the whole numbers are tested too, since its cells hide them.
MODULUS = 60
#: Larger numbers that are worked out in floats have too few digits left for a fair remainder.
LARGEST_DIVIDED = 2.0**36
#: Fewer values than this are not worth a guide, which is also large to store.
_FEW_VALUES = 1000
_BUCKETS = 2**14


@dataclass(frozen=True)
class Cells:
    """The line cut into cells, with the probability of each.

    Cell j holds the values in (edges[j - 1], edges[j]]. The first and the last are unbounded.
    """

    edges: FloatArray
    #: The probability below each cell, and then 1.
    cumulative: FloatArray
    #: The cells in which no value has more than `point_mass`, so that repeats are counted.
    diffuse: NDArray[np.bool_]
    point_mass: float = 1.0

    @classmethod
    def lumpy(cls, edges: FloatArray, below: FloatArray) -> "Cells":
        """Cells in which values may repeat, from the probability `below` each edge."""
        cumulative = np.maximum.accumulate(np.concatenate([[0], np.clip(below, 0, 1), [1]]))
        return cls(edges, cumulative, np.zeros(len(edges) + 1, dtype=bool))

    def locate(self, values: FloatArray) -> IntArray:
        """Each value's cell. Most are read off the guide, five times as fast as a search."""
        if len(values) < _FEW_VALUES:
            return self.edges.searchsorted(values)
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
    """Each value's bucket. However it rounds, it grows with the value, so the guide is exact."""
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
    #: The law puts at most an eighth of FAR_MASS beyond each of these.
    far: tuple[float, float] = (-np.inf, np.inf)
    #: Well before these its density falls below the least float, so no uniform leads there.
    absurd: tuple[float, float] = (-np.inf, np.inf)

    def count_far(self, values: FloatArray) -> int:
        """Float32 draws count for none: their uniforms are 0 too often."""
        if is_single_precision(values):
            return 0
        return int(np.count_nonzero((values < self.far[0]) | (values > self.far[1])))

    def count_absurd(self, values: FloatArray) -> int:
        """An infinity is merely far, since a uniform of exactly 0 does lead there."""
        low, high = np.array(self.absurd)
        return int(np.isfinite(values[(values < low) | (values > high)]).sum())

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
    #: For a wide law on the whole numbers: the chance of each remainder on division by MODULUS.
    remainders: FloatArray | None = None

    def cells_for(self, values: FloatArray) -> Cells:
        return self.single if is_single_precision(values) else self.double

    def uniforms(self, values: FloatArray, rng: Generator) -> FloatArray:
        cells = self.cells_for(values)
        return cells.uniforms(cells.locate(values), rng)


# Quantiles can be slow, so few are computed, and the edges between them are interpolated.
_TAIL = 2.0 ** -np.arange(DEEPEST_TAIL, 6, -0.5)
_KNOTS = np.concatenate([_TAIL, np.arange(1, 64) / 64, 1 - _TAIL[::-1]])
_EDGES_PER_KNOT = 8

#: An edge is dropped when rounding could move this much mass across it, per √(tail mass).
_TOLERATED_BLUR = 5e-4


def tabulate(law: Any, absolute_errors: tuple[float, float] = (0, 0)) -> LawTable:
    """The table of a univariate SciPy law: frozen, or one of the random-variable classes.

    Draws are taken to have small relative errors, and besides, in double and in single precision,
    these `absolute_errors`.
    """
    try:
        low, high = np.asarray(law.support(), dtype=float)
    except TypeError as error:
        raise ValueError("law needs its parameters, as in stats.gamma(3)") from error
    if np.size(low) != 1:
        raise ValueError(f"law must be one distribution, not an array of shape {np.shape(low)}")
    if np.isnan(low) or np.isnan(high):
        raise ValueError("law has parameters that are NaN or out of range")
    support = Support(low.item(), high.item())
    with np.errstate(all="ignore"):
        if hasattr(scipy_laws.family_of(law), "xk"):
            return _listed(law, support)
        if scipy_laws.is_discrete(law):
            return _lattice(*scipy_laws.unshifted(law))
        return _continuous(law, support, absolute_errors)


def tabulate_sample(sample: FloatArray, noise: float = 0.0) -> LawTable:
    """An approximate table, in which values within rounding error or `noise` are ties."""
    ordered = np.sort(sample[np.isfinite(sample)].astype(float))
    if not len(ordered):
        ordered = np.zeros(1)
    values, repeats = np.unique(ordered, return_counts=True)
    marks = np.unique(np.quantile(ordered, _between(_KNOTS), method="nearest"))
    edges = np.unique(rounding.margins_around(marks, ordered, noise))
    counts = np.bincount(np.searchsorted(edges, sample), minlength=len(edges) + 1) + 1e-3
    cells = Cells.lumpy(edges, np.cumsum(counts)[:-1] / counts.sum())
    return LawTable(
        cells, cells, likely=_if_few(values) if np.sum(repeats == 1) < 0.01 * len(sample) else None
    )


def _if_few(values: FloatArray) -> FloatArray | None:
    distinct = np.unique(values)
    return distinct if len(distinct) <= 80 else None


def _knots(law: Any) -> FloatArray:
    quantiles = scipy_laws.quantiles(law, _KNOTS)
    if not np.isfinite(quantiles).any():
        raise ValueError("law has parameters that are NaN or out of range")
    return np.sort(quantiles[np.isfinite(quantiles)])


def _between(knots: FloatArray) -> FloatArray:
    steps = np.arange((len(knots) - 1) * _EDGES_PER_KNOT + 1) / _EDGES_PER_KNOT
    return np.interp(steps, np.arange(len(knots)), knots)


def _continuous(law: Any, support: Support, errors: tuple[float, float]) -> LawTable:
    knots = _knots(law)
    edges = _between(knots)
    scale = float(knots[len(knots) * 5 // 8] - knots[len(knots) * 3 // 8])
    return LawTable(
        double=_sharp_cells(law, edges, np.float64, errors[0], 0.0),
        single=_sharp_cells(law, edges, np.float32, errors[1], scale),
        support=_with_reach(replace(support, scale=max(scale, errors[0] * 2**52)), law, knots),
    )


def _sharp_cells(
    law: Any, edges: FloatArray, precision: type[np.floating], error: float, scale: float
) -> Cells:
    """Cells on those edges across which rounding to `precision` moves no noticeable mass.

    Dropping the others folds atoms, underflow and the floats next to a pole into wider cells.
    A draw may also be the small difference of numbers some dozens of times the `scale`.
    """
    limits, point_mass = np.finfo(precision), _POINT_MASS[precision]
    rounded = np.unique(np.clip(edges, limits.min / 2, limits.max / 2).astype(precision))
    # Near zero, a step of the calculation may have underflowed before the result would.
    ulp = np.maximum(np.spacing(np.abs(rounded)), max(float(limits.tiny) * 2**20, error)).astype(
        float
    )
    edges = rounded.astype(float)
    # Draws that round to an edge reach half a unit past it, hence the lopsided window.
    before, after = law.cdf(edges - 2 * ulp), law.cdf(edges + 3 * ulp)
    below, blur = (before + after) / 2, np.abs(after - before)
    density = blur / (5 * ulp)
    moved = np.maximum(blur, point_mass * np.minimum(density * scale, 1))
    sharp = moved < _TOLERATED_BLUR * np.sqrt(np.minimum(below, 1 - below))
    if not sharp.any():
        return Cells.lumpy(np.array([np.inf]), np.ones(1))
    # A cell is diffuse when its own two edges are, and no blurred edge was dropped between them.
    kept = np.flatnonzero(sharp)
    fine = (blur[kept] <= _POINT_MASS[np.float64]) & (not scipy_laws.may_have_atoms(law))
    diffuse = np.concatenate([[False], fine[:-1] & fine[1:] & (np.diff(kept) == 1), [False]])
    return replace(Cells.lumpy(edges[kept], below[kept]), diffuse=diffuse, point_mass=point_mass)


def _with_reach(support: Support, law: Any, knots: FloatArray, loc: float = 0.0) -> Support:
    """Add the far and the absurd limit of each tail that has no end."""
    middle = knots[len(knots) // 2]
    below, above = (-np.inf, -np.inf), (np.inf, np.inf)
    if support.low == -np.inf:
        below = scipy_laws.reach(law, middle, knots[0] - middle, FAR_MASS / 8)
    if support.high == np.inf:
        above = scipy_laws.reach(law, middle, knots[-1] - middle, FAR_MASS / 8)
    far, absurd = ((low + loc, high + loc) for low, high in zip(below, above, strict=True))
    return replace(support, far=far, absurd=absurd)


def _listed(law: Any, support: Support) -> LawTable:
    """A law given as `rv_discrete(values=...)`, whose values need not be whole."""
    listing = scipy_laws.family_of(law)
    possible = listing.pk > 0
    atoms = (listing.xk + (support.low - listing.xk[0]))[possible].astype(float)
    cells = Cells.lumpy(
        np.append((atoms[:-1] + atoms[1:]) / 2, np.inf), np.cumsum(listing.pk[possible])
    )
    scale = float(np.diff(atoms).min(initial=1.0))
    return LawTable(cells, cells, replace(support, scale=scale, atoms=atoms), _if_few(atoms))


def _lattice(law: Any, loc: float) -> LawTable:
    """A law on the whole numbers, shifted by `loc`."""
    low, high = map(float, law.support())
    median, atoms = float(np.median(_sample(law, 15))), None
    if law.pmf(median) < 1e-5:
        marks = np.floor(np.quantile(_sample(law, 2**14), _between(_KNOTS)))
        values, masses = _ends(law, low, high)
    else:
        values, masses = _bulk(law, median, low, high)
        below = law.cdf(values[0] - 1) + np.cumsum(masses)
        marks = values[np.searchsorted(below[:-1], _between(_KNOTS))]
        # A mass that has merely underflowed does not make its value impossible.
        whole = masses.sum() > 1 - 1e-15 and masses[masses > 0].min() > 1e-200
        if whole and masses[0] == masses[-1] == 0:
            atoms = values[masses > 0] + loc
    tops = np.unique(np.concatenate([marks - 1, marks]))
    below, peak = law.cdf(tops), float(max(law.pmf(tops).max(), masses.max(initial=0)))
    # SciPy's laws are smooth, but a user's own may have a heavy value between the marks.
    is_wide = peak < 0.01 and not scipy_laws.may_have_atoms(law)

    def cells_within(largest: float) -> Cells:
        # Past `largest` neighbouring whole numbers merge, which matters only if they have weight.
        exact = (np.abs(tops) < largest) | (peak < 1e-9)
        cells = Cells.lumpy(np.append(tops[exact] + loc + 0.5, np.inf), np.append(below[exact], 1))
        merged = max(1.0, 2 * float(np.abs(tops + loc).max()) / largest)
        point_mass = 1.1 * peak * merged + _POINT_MASS[np.float64]
        return replace(cells, diffuse=np.full(len(cells.diffuse), is_wide), point_mass=point_mass)

    support = Support(low + loc, high + loc, scale=1 + abs(loc), lattice=loc % 1, atoms=atoms)
    remainders = None
    if is_wide and loc % 1 == 0 and np.abs(marks + loc).max() < LARGEST_DIVIDED:
        # What is left of the law is smooth, and so gives each remainder the same.
        remainders = np.full(MODULUS, (1 - masses.sum()) / MODULUS)
        np.add.at(remainders, ((values + loc) % MODULUS).astype(int), masses)
    return LawTable(
        cells_within(2.0**52),
        cells_within(2.0**24),
        _with_reach(support, law, marks, loc),
        _if_few(marks + loc),
        remainders,
    )


def _sample(law: Any, size: int) -> FloatArray:
    """Draws that stand in for SciPy's discrete quantiles, which can be NaN or take for ever."""
    try:
        return scipy_laws.draw_from(law, size, np.random.default_rng(0)).astype(float)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"law has parameters beyond what SciPy can draw from: {error}") from None


def _ends(law: Any, low: float, high: float) -> tuple[FloatArray, FloatArray]:
    """The values next to each end of a very wide law, with masses that fade away from that end."""
    steps = np.arange(50 * MODULUS)
    ends = [end + side * steps for end, side in ((low, 1), (high, -1)) if np.isfinite(end)]
    values = np.concatenate([[], *ends])
    return values, law.pmf(values) * np.tile(1 - steps / len(steps), len(ends))


def _bulk(law: Any, median: float, low: float, high: float) -> tuple[FloatArray, FloatArray]:
    """The values around the median that hold all but the far tails, and their masses."""
    for reach in 2**8, 2**13, 2**18:
        values = np.arange(max(median - reach, low - 1), min(median + reach, high + 1) + 0.5)
        masses = law.pmf(values)
        if masses.sum() > 1 - 2.0**-DEEPEST_TAIL:
            break
    return values, masses
