"""Views turn draws into named scalar quantities, each of which is iid when the draws are right.

The first quantity of a view is its primary one, for which a pass states what it rules out.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import Protocol

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw.stats.draws import Draws
from fairdraw.stats.grid import FloatArray
from fairdraw.stats.table import Table

Quantities = dict[str, FloatArray]

DRAWS = "the draws"
RADIUS = "the squared radius after whitening"


class View(Protocol):
    def quantities(self, draws: Draws, rng: Generator) -> Quantities: ...

    def objection(self, draws: Draws) -> str | None:
        """A constraint on whole draws that one of them clearly breaks."""
        return None


class Scalars(View):
    def quantities(self, draws: Draws, rng: Generator) -> Quantities:
        return {DRAWS: draws}


class Records(View):
    def quantities(self, draws: Draws, rng: Generator) -> Quantities:
        return {name: draws[name].ravel() for name in draws.dtype.names or ()}


@dataclass(frozen=True)
class Whitened(View):
    """The Rosenblatt transform of a multivariate normal, whose covariance may be singular."""

    mean: FloatArray
    #: draws = mean + z @ colouring, for independent standard normal z.
    colouring: FloatArray
    whitening: FloatArray

    def quantities(self, draws: Draws, rng: Generator) -> Quantities:
        return _of_independent_normals((draws - self.mean) @ self.whitening) | _coordinates(draws)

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
class StickBreaking(View):
    """The Rosenblatt transform of a Dirichlet law: each part's share of what is left is beta."""

    shares: list[Table]

    def quantities(self, draws: Draws, rng: Generator) -> Quantities:
        left = np.cumsum(draws[:, ::-1], axis=1)[:, ::-1]
        uniforms = rng.random((len(draws), len(self.shares)))
        for i, table in enumerate(self.shares):
            # Where nothing is left to divide, the fresh uniform stays.
            known = left[:, i] > 0
            uniforms[known, i] = table.uniforms(draws[known, i] / left[known, i], rng)
        normals = special.ndtri(np.clip(uniforms, 2.0**-53, 1 - 2.0**-53))
        return _of_independent_normals(normals) | _coordinates(draws)

    def objection(self, draws: Draws) -> str | None:
        totals = draws.sum(axis=1)
        worst = totals[np.argmax(np.abs(totals - 1))]
        return None if abs(worst - 1) < 1e-5 else f"a draw sums to {worst:.6g}, not to 1"


@dataclass(frozen=True)
class VectorSummaries(View):
    """Summaries of vectors with no known law. `centre` and `scale` come from a pilot sample."""

    centre: FloatArray
    scale: FloatArray

    @classmethod
    def fit(cls, pilot: FloatArray) -> "VectorSummaries":
        centre = np.median(pilot, axis=0)
        scale = np.mean(np.abs(pilot - centre), axis=0)
        return cls(centre, np.where(scale > 1e-12 * np.abs(centre), scale, np.abs(centre) + 1))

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


class ListSummaries(View):
    """Summaries of lists of any length. One that a list is too short to have is -inf."""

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
    quantities = {"the whitened coordinates": z.ravel()}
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
