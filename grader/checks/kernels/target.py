"""A kernel's target: exact starts, and the quantities of a state that are tested."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw.checks.exercise import Body
from fairdraw.sandbox.runner import Arguments
from fairdraw.stats.grid import FloatArray
from fairdraw.stats.views import Quantities, VectorSummaries, coordinate

#: The arguments that differ from chain to chain, with one row for each.
Starts = dict[str, np.ndarray]

_PILOT = 2000
_MOST_PREDICTORS = 200


@dataclass(frozen=True)
class Target:
    """`sample(size, rng, **case)` draws exact states, or states together with their data.

    `summary(states, **case, **data)` names the quantities to test. By default they are the
    coordinates and their combinations and, given data, what the data leave unexplained of each.
    """

    case: Arguments
    state: str
    sample: Body
    summary: Body | None = None
    #: How a state becomes a row of numbers, if it is not one.
    flatten: Body | None = None
    _view: VectorSummaries | None = None
    _regression: np.ndarray | None = None

    def fitted(self, rng: Generator) -> "Target":
        """The same target, with its default quantities standardised on a pilot sample."""
        starts = self.starts(_PILOT, rng)
        numbers = self.numbers(starts[self.state])
        if not np.isfinite(numbers).all():
            raise ValueError("the target's sampler returned NaN or infinity")
        view = VectorSummaries.fit(numbers) if numbers.shape[1] > 1 else None
        regression = None
        if len(starts) > 1:
            regression = np.linalg.lstsq(self._predictors(starts), numbers[:, :6])[0]
        return replace(self, _view=view, _regression=regression)

    def starts(self, size: int, rng: Generator) -> Starts:
        drawn = self.sample(size, rng, **self.case)
        named = drawn if isinstance(drawn, Mapping) else {self.state: drawn}
        starts = {name: np.asarray(rows) for name, rows in named.items()}
        if any(rows.shape[:1] != (size,) for rows in starts.values()):
            raise ValueError(f"the target's sampler must return {size} draws, one per row")
        return starts

    def numbers(self, states: np.ndarray) -> FloatArray:
        rows = [self.flatten(state) for state in states] if self.flatten else states
        return np.asarray(rows, dtype=float).reshape(len(states), -1)

    def quantities(self, states: np.ndarray, starts: Starts) -> Quantities:
        """The tested quantities of `states`, each beside the data of the same row of `starts`."""
        data = {name: rows for name, rows in starts.items() if name != self.state}
        if self.summary:
            if starts[self.state].dtype.kind in "iu":
                states = states.astype(starts[self.state].dtype)
            named = self.summary(states, **self.case, **data)
            return {name: np.asarray(values, dtype=float) for name, values in named.items()}
        numbers = self.numbers(states)
        found: Quantities = {"the state": numbers[:, 0]}
        if self._view:
            found = self._view.quantities(numbers, np.random.default_rng(0))
        if self._regression is not None:
            residuals = numbers[:, :6] - self._predictors(starts) @ self._regression
            for i, column in enumerate(residuals.T):
                name = coordinate(i) if self._view else "the state"
                found[f"{name} less its linear prediction from the data"] = column
        return found

    def _predictors(self, starts: Starts) -> FloatArray:
        columns: list[Any] = [np.ones((len(starts[self.state]), 1))]
        for name, rows in starts.items():
            if name != self.state and rows.dtype != object:
                columns.append(rows.reshape(len(rows), -1)[:, :_MOST_PREDICTORS])
        return np.hstack(columns, dtype=float)
