"""Views turn draws into named scalar quantities, each of which is iid when the draws are right.

The first quantity of a view is its primary one, for which a pass states what it rules out.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import combinations, pairwise
from typing import Protocol

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw.stats import rounding
from fairdraw.stats.draws import Draws, FloatArray, is_single_precision
from fairdraw.stats.table import LARGEST_DIVIDED, MODULUS, LawTable

Quantities = dict[str, FloatArray]

DRAWS = "the draws"
RADIUS = "the squared radius after whitening"
REMAINDER = f"the remainder on division by {MODULUS}"
WHITENED = "the whitened coordinates"

#: Of more coordinates than this, an even spread is watched for dependence.
_MOST_COLUMNS = 256


class View(Protocol):
    def quantities(self, draws: Draws, rng: Generator) -> Quantities: ...

    def objection(self, draws: Draws) -> str | None:
        """A constraint on whole draws that one of them clearly breaks."""
        return None

    def noise(self, quantity: str) -> float:
        """The absolute rounding error of a derived quantity, such as a sum that should be 0."""
        return 0.0

    def columns(self, draws: Draws, quantities: Quantities) -> Quantities:
        """The numbers of each draw whose dependence on each other is tested."""
        return quantities


def view_of(pilot: Draws) -> View:
    """The view of draws with no known law."""
    if pilot.dtype.names:
        return Records.fit(pilot)
    if pilot.dtype == object:
        return ListSummaries.fit(pilot)
    if pilot.ndim > 1:
        return VectorSummaries.fit(pilot)
    is_whole = np.all((pilot == pilot.round()) & (np.abs(pilot) < LARGEST_DIVIDED))
    is_wide = is_whole and len(np.unique(pilot)) > 200 and not is_single_precision(pilot)
    return WholeNumbers() if is_wide else Scalars()


class Scalars(View):
    def quantities(self, draws: Draws, rng: Generator) -> Quantities:
        return {DRAWS: draws}


class WholeNumbers(View):
    """Views whole numbers by their remainders too.

    For a law so wide that a cell holds many values, and would hide that half are never drawn.
    """

    def quantities(self, draws: Draws, rng: Generator) -> Quantities:
        remainders = np.nan_to_num(draws.astype(float).round() % MODULUS)
        if is_single_precision(draws):
            lost = np.abs(draws) > 2**24  # Their last digits were rounded away.
            remainders[lost] = rng.integers(MODULUS, size=np.count_nonzero(lost))
        return {DRAWS: draws, REMAINDER: remainders}


@dataclass(frozen=True)
class Records(View):
    #: The rounding error of each field that should be zero.
    errors: dict[str, float] = field(default_factory=dict)

    @classmethod
    def fit(cls, pilot: Draws) -> "Records":
        fields = cls().quantities(pilot, np.random.default_rng(0))
        errors = rounding.cancelled(np.column_stack(list(fields.values())))
        return cls(errors=dict(zip(fields, errors.tolist(), strict=True)))

    def noise(self, quantity: str) -> float:
        return self.errors.get(quantity, 0.0)

    def columns(self, draws: Draws, quantities: Quantities) -> Quantities:
        return quantities

    def quantities(self, draws: Draws, rng: Generator) -> Quantities:
        return {name: draws[name].ravel() for name in draws.dtype.names or ()}


class _Rosenblatt(View):
    """Reduces each draw to independent standard normals."""

    def columns(self, draws: Draws, quantities: Quantities) -> Quantities:
        normals = _coordinates(quantities[WHITENED].reshape(len(draws), -1), _MOST_COLUMNS)
        return {f"whitened {name}": values for name, values in normals.items()}


@dataclass(frozen=True)
class Whitened(_Rosenblatt):
    """The Rosenblatt transform of a multivariate normal, whose covariance may be singular."""

    mean: FloatArray
    #: draws = mean + z @ colouring, for independent standard normal z.
    colouring: FloatArray
    whitening: FloatArray

    def quantities(self, draws: Draws, rng: Generator) -> Quantities:
        centred = draws - self.mean
        if is_single_precision(draws):  # Far from zero, its lattice would show through.
            spacing = np.spacing(np.abs(draws).astype(np.float32))
            centred += spacing * rng.uniform(-0.5, 0.5, draws.shape)
        fixed = set(map(coordinate, np.flatnonzero(~self.colouring.any(axis=0)).tolist()))
        varying = {name: x for name, x in _coordinates(draws).items() if name not in fixed}
        return _of_independent_normals(centred @ self.whitening) | varying

    def objection(self, draws: Draws) -> str | None:
        if not np.isfinite(draws).all():
            return "a draw is infinite"
        if len(self.colouring) == len(self.mean):
            return None
        centred = draws - self.mean
        residual = centred - centred @ self.whitening @ self.colouring
        # Factoring a singular matrix leaves errors of the square root of the rounding error.
        size = np.abs(self.colouring).max() + 1e-3 * np.abs(self.mean)
        if np.any(np.abs(residual) > 1e-3 * size):
            return "a draw lies off the subspace to which the singular covariance confines it"
        return None


@dataclass(frozen=True)
class StickBreaking(_Rosenblatt):
    """The Rosenblatt transform of a Dirichlet law: each part's share of what is left is beta."""

    shares: list[LawTable]

    #: The absolute error of a share, in double and single precision, while enough is left.
    SHARE_ERRORS = 1e-9, 2e-5

    def quantities(self, draws: Draws, rng: Generator) -> Quantities:
        left = np.cumsum(draws[:, ::-1], axis=1)[:, ::-1]
        uniforms = rng.random((len(draws), len(self.shares)))
        least = 2e-2 if is_single_precision(draws) else 1e-6
        for i, table in enumerate(self.shares):
            # Where too little is left to divide accurately, the fresh uniform stays.
            known = left[:, i] > least
            cells = table.cells_for(draws)
            uniforms[known, i] = cells.uniforms(cells.locate(draws[known, i] / left[known, i]), rng)
        normals = special.ndtri(np.clip(uniforms, 2.0**-53, 1 - 2.0**-53))
        return _of_independent_normals(normals) | _coordinates(draws)

    def objection(self, draws: Draws) -> str | None:
        totals = draws.sum(axis=1)
        worst = totals[np.argmax(np.abs(totals - 1))]
        if abs(worst - 1) < 1e-5:
            return None
        return f"a draw sums to {worst:.6g}, not to 1"


@dataclass(frozen=True)
class VectorSummaries(View):
    """Summaries of vectors with no known law. `centre` and `scale` come from a pilot sample."""

    centre: FloatArray
    scale: FloatArray
    #: The rounding error of each coordinate that should be zero.
    errors: dict[str, float]

    @classmethod
    def fit(cls, pilot: FloatArray) -> "VectorSummaries":
        finite = np.where(np.isfinite(pilot), pilot, 0)
        centre = np.median(finite, axis=0)
        scale = np.mean(np.abs(finite - centre), axis=0)
        errors = rounding.cancelled(pilot)
        varies = (scale > 1e-12 * np.abs(centre)) & (errors == 0)
        # A constant is measured in units so large that its errors stay within `noise`.
        scale = np.where(varies, scale, np.abs(centre) + 1 + 1e6 * errors)
        zeros = np.flatnonzero(errors).tolist()
        return cls(centre, scale, {coordinate(i): float(errors[i]) for i in zeros})

    def columns(self, draws: Draws, quantities: Quantities) -> Quantities:
        return _coordinates(draws, _MOST_COLUMNS)

    def noise(self, quantity: str) -> float:
        if quantity in ("the smallest coordinate", "the largest coordinate"):
            return max(self.errors.values(), default=0.0)
        if "standardised" not in quantity:
            return self.errors.get(quantity, 0.0)
        return 1e-6 * (1 + float(np.max(np.abs(self.centre) / self.scale)))

    def quantities(self, draws: Draws, rng: Generator) -> Quantities:
        standard = (draws - self.centre) / self.scale
        summaries = {
            "the mean of the standardised coordinates": standard.mean(axis=1),
            **_coordinates(draws, most=12),
            "the smallest coordinate": draws.min(axis=1),
            "the largest coordinate": draws.max(axis=1),
            "the standardised radius": np.linalg.norm(standard, axis=1),
            "the mean step between standardised coordinates": np.abs(np.diff(standard)).mean(1),
        }
        for i, j in _pairs(draws.shape[1], most=6):
            summaries[f"the product of standardised x[{i}] and x[{j}]"] = (
                standard[:, i] * standard[:, j]
            )
        return summaries


@dataclass(frozen=True)
class ListSummaries(View):
    """Summaries of lists of any length. One that a list is too short to have is -inf."""

    entry_error: float = 0.0

    @classmethod
    def fit(cls, pilot: Draws) -> "ListSummaries":
        entries = np.concatenate(list(pilot))
        if not len(entries):
            entries = np.zeros(1)
        size, spread = np.median(np.abs(entries)), np.ptp(entries)
        relative = float(min(1e-6 * size, 1e-4 * spread or np.inf))
        return cls(max(relative, rounding.error_at_zero(entries)))

    def noise(self, quantity: str) -> float:
        return 0.0 if quantity == "the length" else self.entry_error

    def quantities(self, draws: Draws, rng: Generator) -> Quantities:
        lengths = np.fromiter(map(len, draws), dtype=np.intp, count=len(draws))
        entries = np.concatenate(list(draws)).astype(float)
        ends = np.cumsum(lengths)
        starts = ends - lengths
        steps = np.delete(np.diff(entries, prepend=0.0), starts[lengths > 0])
        step_counts = np.maximum(lengths - 1, 0)
        return {
            "the length": lengths.astype(float),
            "the first entry": _fold(np.add, entries[starts[lengths > 0]], np.minimum(lengths, 1)),
            "the last entry": _fold(np.add, entries[ends[lengths > 0] - 1], np.minimum(lengths, 1)),
            "the mean entry": _fold(np.add, entries, lengths) / np.maximum(lengths, 1),
            "the smallest entry": _fold(np.minimum, entries, lengths),
            "the largest entry": _fold(np.maximum, entries, lengths),
            "the smallest step between entries": _fold(np.minimum, steps, step_counts),
            "the largest step between entries": _fold(np.maximum, steps, step_counts),
        }


def coordinate(i: int) -> str:
    return f"x[{i}]"


def _fold(operation: np.ufunc, flat: FloatArray, lengths: Draws) -> FloatArray:
    """Reduce each run of `flat`, where the runs have the given lengths."""
    folded = np.full(len(lengths), -np.inf)
    filled = lengths > 0
    folded[filled] = operation.reduceat(flat, (np.cumsum(lengths) - lengths)[filled])
    return folded


def _of_independent_normals(z: FloatArray) -> Quantities:
    """Quantities that are standard normal, but for the radius, when the columns of z are."""
    dimension = z.shape[1]
    quantities = {WHITENED: z.ravel()}
    if dimension > 1:
        quantities[RADIUS] = np.sum(z**2, axis=1)
        quantities["the scaled sum of the whitened coordinates"] = z.sum(axis=1) / dimension**0.5
        quantities |= {f"whitened x[{i}]": z[:, i] for i in _spaced(dimension, 32)}
    if dimension > 2:
        # Interleaved, two coordinates meet in the battery's tests of neighbouring pairs.
        for i, j in _pairs(dimension, most=15):
            quantities[f"whitened x[{i}] and x[{j}]"] = z[:, [i, j]].ravel()
    return quantities


def _coordinates(draws: Draws, most: int = 32) -> Quantities:
    return {coordinate(i): draws[:, i] for i in _spaced(draws.shape[1], most)}


def _spaced(count: int, most: int) -> Iterable[int]:
    return map(round, np.linspace(0, count - 1, min(count, most)))


def _pairs(count: int, most: int) -> list[tuple[int, int]]:
    """Every pair of coordinates if they are few, or else a spread of neighbours."""
    if count * (count - 1) // 2 <= most:
        return list(combinations(range(count), 2))
    neighbours = list(pairwise(range(count)))
    return [neighbours[i] for i in _spaced(len(neighbours), most)]
