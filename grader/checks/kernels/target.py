"""A kernel's target: exact starts, and the quantities of a state that are tested."""

import zlib
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, is_dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw.checks.exercise import Body
from fairdraw.sandbox.runner import Arguments
from fairdraw.stats.draws import FloatArray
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
    view: VectorSummaries | None = None
    _regression: np.ndarray | None = None

    def fitted(self, rng: Generator) -> "Target":
        """The same target, with its default quantities standardised on a pilot sample."""
        starts = self.starts(_PILOT, rng)
        try:
            numbers = self.numbers(starts[self.state])
        except ValueError:
            raise ValueError("give a summary for states whose size varies") from None
        if not np.isfinite(numbers).all():
            raise ValueError("the target's sampler returned NaN or infinity")
        if self.summary:
            with np.errstate(all="ignore"):
                quantities = self.quantities(starts[self.state], starts)
            for name, values in quantities.items():
                if values.shape != (_PILOT,) or np.isnan(values).any():
                    raise ValueError(
                        f"summary must give one number, not NaN, as {name!r} of a state"
                    )
            return self
        view = VectorSummaries.fit(numbers) if numbers.shape[1] > 1 else None
        regression = None
        if len(starts) > 1:
            regression = np.linalg.lstsq(self._predictors(starts), numbers[:, :6])[0]
        return replace(self, view=view, _regression=regression)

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
            named = self.summary(states, **self.case, **data)
            return {name: np.asarray(values, dtype=float) for name, values in named.items()}
        numbers = self.numbers(states)
        found: Quantities = {"the state": numbers[:, 0]}
        if self.view:
            found = self.view.quantities(numbers, np.random.default_rng(0))
        if self._regression is not None:
            residuals = numbers[:, :6] - self._predictors(starts) @ self._regression
            for i, column in enumerate(residuals.T):
                name = coordinate(i) if self.view else "the state"
                found[f"{name} less its linear prediction from the data"] = column
        return found

    def _predictors(self, starts: Starts) -> FloatArray:
        columns: list[Any] = [np.ones((len(starts[self.state]), 1))]
        for name, rows in starts.items():
            if name != self.state:
                flat = _as_table(rows) if rows.dtype == object else rows.reshape(len(rows), -1)
                columns.append(flat[:, :_MOST_PREDICTORS])
        predictors: FloatArray = np.hstack(columns, dtype=float)
        return np.nan_to_num(predictors, posinf=0, neginf=0)


def leaves(state: Any) -> Iterator[Any]:
    """The numbers in a structure, in a fixed order, and whatever else it holds."""
    if is_dataclass(state) and not isinstance(state, type):
        state = asdict(state)
    if isinstance(state, Mapping):
        state = [state[key] for key in sorted(state, key=str)]
    if isinstance(state, str):
        yield zlib.crc32(state.encode())  # Labels have no order, so any fixed one will do.
    elif isinstance(state, list | tuple):
        for part in state:
            yield from leaves(part)
    elif np.asarray(state).dtype.kind in "biuf":
        yield from np.ravel(state).tolist()
    else:
        yield state


def _as_table(data: np.ndarray) -> FloatArray:
    """Structured data as a table: its count and sum of numbers, and the first few of them."""
    table = np.zeros((len(data), 2 + 30))
    for row, structure in zip(table, data, strict=True):
        numbers = [leaf for leaf in leaves(structure) if isinstance(leaf, int | float)]
        head = [len(numbers), sum(numbers), *numbers][: len(row)]
        row[: len(head)] = head
    return table
