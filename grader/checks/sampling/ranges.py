"""Finds the range of values in which wrong draws are most plainly too many or too few.

The line is cut near the target's quantiles, at numbers that are short to write. Draws are counted
against those very numbers, so that a sentence, a plot and a snippet all say the same true thing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from fairdraw.stats.draws import FloatArray, IntArray
from fairdraw.stats.laws import Law
from fairdraw.stats.table import LawTable

Trend = Literal["too large", "too small", "too wide", "too narrow", "shape"]

_NONE = np.empty(0)
_TAIL = 4.0 ** -np.arange(12, 0, -1)
#: Ways to cut the line: into equally likely bins, or with the far tails apart.
_LEVELS = [np.arange(1, bins) / bins for bins in (8, 16, 32, 64, 256)]
_LEVELS.append(np.concatenate([_TAIL, [0.5], 1 - _TAIL[::-1]]))


class Cut(NamedTuple):
    #: As it is written, and the largest value that counts as at most that, given rounding errors.
    text: str
    edge: float
    #: The target's probability up to it.
    below: float


@dataclass(frozen=True)
class Bins:
    """The line, cut into one more bin than there are cuts."""

    cuts: Sequence[Cut]

    @classmethod
    def at(cls, levels: FloatArray, law: Law, quantity: str, ordered: FloatArray = _NONE) -> "Bins":
        """Near the target's quantiles. Rounding takes no cut across many of the `ordered` draws."""
        table = law.tables[quantity]
        edges = np.unique(table.double.quantile(levels))
        edges = edges[np.isfinite(edges)]
        below = table.double.cumulative[table.double.locate(edges) + 1]
        gaps = np.diff(below, prepend=0, append=1)
        cuts: dict[str, Cut] = {}
        # A table that was made from a sample knows its tails only roughly.
        leeways = np.maximum(np.minimum(gaps[:-1], gaps[1:]) / 8, 1e-3 if law.pools else 0)
        for edge, leeway in zip(edges, leeways, strict=True):
            cut = _at_an_atom(table, edge) or _rounded(table, edge, leeway, ordered)
            corrected = law.corrected(quantity, np.array([cut.below]))
            cuts[cut.text] = cut._replace(below=float(corrected[0]))
        return cls(sorted(cuts.values(), key=lambda cut: cut.edge))

    @property
    def masses(self) -> FloatArray:
        below = np.array([0, *(cut.below for cut in self.cuts), 1], dtype=float)
        return np.diff(below).clip(0)

    def locate(self, values: FloatArray) -> IntArray:
        return np.searchsorted([cut.edge for cut in self.cuts], values)

    def counts(self, values: FloatArray) -> IntArray:
        return np.bincount(self.locate(values), minlength=len(self.cuts) + 1)


def _at_an_atom(table: LawTable, edge: float) -> Cut | None:
    """The cut at the one value that the cell below an edge holds, if it holds only one."""
    cells = table.double
    [cell] = cells.locate(np.array([edge]))
    below = float(cells.cumulative[cell + 1])
    if table.support.atoms is not None:
        atoms = table.support.atoms
        return Cut(f"{atoms[max(int(np.searchsorted(atoms, edge)) - 1, 0)]:.12g}", edge, below)
    if table.support.lattice is not None:
        return Cut(f"{edge - 0.5:.17g}".removesuffix(".0"), edge, below)
    low, spread = cells.edges[max(cell - 1, 0)], np.ptp(cells.quantile(np.array([0.01, 0.99])))
    is_heavy = edge - low <= 1e-3 * spread and below - cells.cumulative[cell] > 0.004
    is_likely = table.likely is not None and np.any((low < table.likely) & (table.likely <= edge))
    if cell and (is_heavy or is_likely) and not cells.diffuse.any():
        texts = ["0", *(f"{(low + edge) / 2:.{digits}g}" for digits in range(1, 18))]
        return Cut(_plain(next(t for t in texts if low <= float(t) <= edge)), edge, below)
    return None


def _rounded(table: LawTable, edge: float, leeway: float, ordered: FloatArray) -> Cut:
    """The cut at the shortest number that has about as much probability below it as the edge."""
    texts = ["0", *(f"{edge:.{digits}g}" for digits in range(1, 18))]
    numbers = np.array(list(map(float, texts)))
    below = table.double.cdf(numbers)
    drawn = ordered.searchsorted(numbers, side="right")
    few = 0.1 * min(drawn[-1], len(ordered) - drawn[-1])
    # Beyond the table's ends every number has the same probability, however far out it is.
    reach = 0.1 * np.ptp(table.double.quantile(np.array([0.01, 0.99]))) or np.inf
    is_near = (abs(below - below[-1]) <= leeway) & (abs(numbers - edge) <= reach)
    best = int(np.argmax(is_near & (abs(drawn - drawn[-1]) <= few)))
    return Cut(_plain(texts[best]), float(numbers[best]), float(below[best]))


def _plain(text: str) -> str:
    """20 for 2e+01."""
    return repr(float(text)).removesuffix(".0")


def surprise(seen: FloatArray | IntArray, due: FloatArray) -> FloatArray:
    """Each count's part of the deviance, which chance makes about 1."""
    due = np.maximum(due, 1e-6)
    return np.asarray(2 * special.kl_div(seen, due))


def unevenness(seen: IntArray, due: FloatArray) -> float:
    """The deviance of some counts, in standard deviations above what chance gives."""
    freedom = max(int(np.count_nonzero(due > 0.5)) - 1, 1)
    return float((surprise(seen, due).sum() - freedom) / np.sqrt(2 * freedom))


def telling_bins(values: FloatArray, law: Law, quantity: str) -> Bins:
    """The bins whose counts are least likely, of all the ways to cut the line."""
    cells, ordered = law.tables[quantity].double, np.sort(values)

    def score(levels: FloatArray) -> float:
        edges = np.unique(cells.quantile(levels))
        due = law.corrected(quantity, cells.cumulative[cells.locate(edges) + 1])
        seen = np.diff(ordered.searchsorted(edges, side="right"), prepend=0, append=len(values))
        return unevenness(seen, np.diff(due, prepend=0, append=1) * len(values))

    bins = Bins.at(max(_LEVELS, key=score), law, quantity, ordered)
    # Far bins that hold nothing, and should not, would only crowd a plot.
    seen, due = bins.counts(values), bins.masses * len(values)
    used = np.flatnonzero((seen > 0) | (due > 1))
    return Bins(bins.cuts[used[0] : used[-1]] or bins.cuts)


@dataclass(frozen=True)
class Range:
    """The bins from `start` up to but not including `end` or, if `is_outside`, all the others."""

    bins: Bins
    start: int
    end: int
    is_outside: bool = False

    @property
    def marked(self) -> list[int]:
        every = range(len(self.bins.cuts) + 1)
        return [bin for bin in every if (self.start <= bin < self.end) != self.is_outside]

    @property
    def mass(self) -> float:
        return float(self.bins.masses[self.marked].sum())

    def merged(self) -> "Range":
        """The same range, with no cut inside it, so that a plot shows it as one bar or two."""
        cuts, marked = self.bins.cuts, self.marked
        kept = [i for i in range(len(cuts)) if not (i in marked and i + 1 in marked)]
        start, end = (sum(i < bin for i in kept) for bin in (self.start, self.end))
        is_highest = self.end > len(cuts)
        bins = Bins([cuts[i] for i in kept])
        return Range(bins, start, len(kept) + 1 if is_highest else end, self.is_outside)

    def holds(self, values: FloatArray) -> np.ndarray:
        return np.isin(self.bins.locate(values), self.marked)

    @property
    def words(self) -> str:
        low, high = (cut and cut.text for cut in self._ends)
        if low and high and self.is_outside:
            return f"at most {low} or above {high}"
        if low and high:
            return f"above {low} but at most {high}"
        return f"above {low}" if low else f"at most {high}"

    def condition(self, name: str) -> str:
        """Python that says which of the values called `name` it holds."""
        low, high = (cut and cut.text for cut in self._ends)
        if low and high and self.is_outside:
            return f"({name} <= {low}) | ({name} > {high})"
        if low and high:
            return f"({name} > {low}) & ({name} <= {high})"
        return f"{name} > {low}" if low else f"{name} <= {high}"

    @property
    def _ends(self) -> tuple[Cut | None, Cut | None]:
        ends = [None, *self.bins.cuts, None]
        return ends[self.start], ends[self.end]


def worst_range(values: FloatArray, bins: Bins, trend: Trend) -> tuple[Range, Trend]:
    """The range whose count is least likely, of those that bear out the trend.

    If those are much less telling than some other, the trend was misread, and the shape is wrong.
    """
    count = len(bins.cuts) + 1
    seen_below = np.concatenate([[0], np.cumsum(bins.counts(values))]) / len(values)
    due_below = np.concatenate([[0], np.cumsum(bins.masses)])
    starts, ends = np.triu_indices(count + 1, k=1)
    seen, due = seen_below[ends] - seen_below[starts], due_below[ends] - due_below[starts]
    due = np.clip(due, 1e-12, 1 - 1e-12)
    score = special.rel_entr(seen, due) + special.rel_entr(np.maximum(1 - seen, 0), 1 - due)
    is_lowest, is_highest = starts == 0, ends == count
    # Of a range and its complement, prefer the smaller, and a simple range to a bounded one.
    score *= np.where(is_lowest | is_highest, 1.3, 1) * np.where(due <= 0.5, 1.01, 1)
    score[is_lowest & is_highest] = -1
    is_central = (due_below[starts] < 0.5) & (due_below[ends] > 0.5) & ~is_lowest & ~is_highest
    is_tail = (is_lowest | is_highest) & (due < 0.3)
    is_many = seen > due
    fitting = {
        "too large": (is_highest & is_many) | (is_lowest & ~is_many),
        "too small": (is_lowest & is_many) | (is_highest & ~is_many),
        "too wide": (is_central & ~is_many) | (is_tail & is_many),
        "too narrow": (is_central & is_many) | (is_tail & ~is_many),
    }.get(trend)
    best = int(np.argmax(score))
    if fitting is not None and np.max(score, where=fitting, initial=0) > 0.5 * score[best]:
        best = int(np.argmax(np.where(fitting, score, -1)))
    else:
        trend = "shape"
    is_outside = due[best] > 0.5 and not (is_lowest[best] or is_highest[best])
    return Range(bins, int(starts[best]), int(ends[best]), bool(is_outside)), trend
