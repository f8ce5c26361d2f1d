"""A kernel's target: exact starts, and the quantities of a state that are tested."""

import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw.checks.exercise import Body
from fairdraw.sandbox.runner import Arguments
from fairdraw.stats.chain_scores import Scale
from fairdraw.stats.draws import FloatArray
from fairdraw.stats.views import Quantities, VectorSummaries, coordinate

#: The arguments that differ from chain to chain, with one row for each.
Starts = dict[str, np.ndarray]

#: The exact draws on which a target is fitted.
PILOT = 6000
_MOST_COORDINATES = 64
_MOST_RESIDUALS = 6
_MOST_DATA, _MOST_LINEAR = 1000, 200


@dataclass(frozen=True)
class Target:
    """`sample(size, rng, **case)` draws exact states, or states together with their data.

    `summary(states, **case, **data)` names the quantities to test. By default they are the
    coordinates and their combinations.
    """

    case: Arguments
    state: str
    sample: Body
    summary: Body | None = None
    #: Whether to test, too, what the data leave unexplained of the first few quantities.
    residuals: bool = False
    #: The least and the greatest value of a state that is one number, where the law says.
    support: tuple[float, float] = (-np.inf, np.inf)

    # The rest is fitted on a pilot sample.

    #: Each tested quantity's name and scale.
    scales: dict[str, Scale] = field(default_factory=dict)
    has_data: bool = False
    #: How many coordinates a state has, and whether it may hold more numbers or fewer.
    width: int = 0
    is_ragged: bool = False
    may_be_none: bool = False
    _view: VectorSummaries | None = None
    _regression: "_Regression | None" = None

    def fitted(self, pilot: Starts) -> "Target":
        states = pilot[self.state]
        target = replace(self, has_data=len(pilot) > 1)._with_layout(states)
        numbers = target.coordinates(states)
        if not np.isfinite(numbers).all():
            raise ValueError("the target's sampler returned NaN or infinity")
        if target.width > 1 and not self.summary:
            target = replace(target, _view=VectorSummaries.fit(numbers))
        quantities = target._quantities(states, numbers, pilot)
        for name, values in quantities.items():
            if values.shape != (len(states),) or np.isnan(values).any():
                raise ValueError(f"summary must give one number, not NaN, as {name!r} of a state")
        if self.residuals and target.has_data:
            plain = [name for name in quantities if not target._view or name.startswith("x[")]
            explained = {name: quantities[name] for name in plain[:_MOST_RESIDUALS]}
            regression = _Regression.fit(explained, self.data(pilot))
            target = replace(target, _regression=regression)
            quantities |= regression.residuals(quantities, regression.predict(self.data(pilot)))
        scales = {}
        for name, values in quantities.items():
            scales[name] = Scale.fit(values, target._view.noise(name) if target._view else 0.0)
        return replace(target, scales=scales)

    def starts(self, size: int, rng: Generator) -> Starts:
        drawn = self.sample(size, rng, **self.case)
        named = drawn if isinstance(drawn, Mapping) else {self.state: drawn}
        starts = {name: np.asarray(rows) for name, rows in named.items()}
        if any(rows.shape[:1] != (size,) for rows in starts.values()):
            raise ValueError(f"the target's sampler must return {size} draws, one per row")
        return starts

    def data(self, starts: Starts) -> Starts:
        return {name: rows for name, rows in starts.items() if name != self.state}

    def coordinates(self, states: np.ndarray) -> FloatArray:
        """A row of numbers for each state. A ragged one is padded, and ends with its length."""
        if states.dtype != object:
            return states.astype(float, copy=False).reshape(len(states), -1)
        if not self.width:
            return np.empty((len(states), 0))
        rows = [list(leaves(state)) for state in states]
        if not self.is_ragged:
            return np.array(rows, dtype=float).reshape(len(states), self.width)
        return np.column_stack([_padded(rows, self.width - 1), [len(row) for row in rows]])

    def measure(self, paths: np.ndarray, numbers: FloatArray, starts: Starts) -> FloatArray:
        """The tested quantities along paths, with shape (quantities, chains, states).

        `numbers` are the states' coordinates. The quantities are NaN at a state that the target
        rules out.
        """
        predicted = self._regression.predict(self.data(starts)) if self._regression else {}
        values = np.empty((len(self.scales), *paths.shape[:2]))
        for step, states in enumerate(paths.swapaxes(0, 1)):
            found = self._quantities(states, numbers[:, step], starts)
            found |= _Regression.residuals(found, predicted)
            values[..., step] = [found[name] for name in self.scales]
        if paths.ndim == 2 and paths.dtype != object:
            low, high = self.support
            slack = 1e-2 * next(iter(self.scales.values())).tolerance
            values[:, (paths < low - slack) | (paths > high + slack)] = np.nan
        return values

    def exact(self, size: int, rng: Generator) -> FloatArray:
        """The tested quantities of fresh exact draws, with shape (quantities, size)."""
        return self.at(self.starts(size, rng))

    def at(self, starts: Starts) -> FloatArray:
        states = starts[self.state]
        return self.measure(states[:, None], self.coordinates(states)[:, None], starts)[..., 0]

    def coordinate_name(self, i: int) -> str:
        if self.is_ragged and i == self.width - 1:
            return "the state's length"
        return f"{self.state}[{i}]" if self.width > 1 else self.state

    @np.errstate(all="ignore")
    def _quantities(self, states: np.ndarray, numbers: FloatArray, starts: Starts) -> Quantities:
        if self.summary:
            named = self.summary(states, **self.case, **self.data(starts))
            return {name: np.asarray(values, dtype=float) for name, values in named.items()}
        if not self._view:
            return {self.state: numbers[:, 0]}
        found = self._view.quantities(numbers, _UNUSED)
        found |= {coordinate(i): numbers[:, i] for i in spaced(self.width, _MOST_COORDINATES)}
        if self.is_ragged:
            found["the state's length"] = found.pop(coordinate(self.width - 1))
        return found

    def _with_layout(self, states: np.ndarray) -> "Target":
        if states.dtype != object:
            return replace(self, width=states[0].size)
        target = replace(self, may_be_none=any(state is None for state in states))
        if self.summary:  # It alone says what matters in such a state.
            return target
        rows = [list(leaves(state)) for state in states]
        for leaf in (leaf for row in rows for leaf in row if not isinstance(leaf, int | float)):
            raise TypeError(f"give a summary for states that hold a {type(leaf).__name__}")
        lengths = [len(row) for row in rows]
        if min(lengths) == max(lengths):
            return replace(target, width=lengths[0])
        return replace(target, width=min(max(lengths), _MOST_COORDINATES) + 1, is_ragged=True)


_UNUSED = np.random.default_rng(0)


@dataclass(frozen=True)
class _Regression:
    """Predicts some quantities from the data. What is left shows a posterior's own spread."""

    #: How many numbers are read of each argument that holds data.
    widths: dict[str, int]
    coefficients: dict[str, FloatArray]

    @classmethod
    def fit(cls, quantities: Quantities, data: Starts) -> "_Regression":
        widths = {}
        for name, rows in data.items():
            most = max(map(len, _numbers_of(rows))) if rows.dtype == object else rows[0].size
            widths[name] = min(most, _MOST_DATA)
        responses = np.nan_to_num(np.column_stack([*quantities.values()]), posinf=0, neginf=0)
        coefficients = np.linalg.lstsq(_predictors(data, widths), responses)[0]
        return cls(widths, dict(zip(quantities, coefficients.T, strict=True)))

    def predict(self, data: Starts) -> Quantities:
        predictors = _predictors(data, self.widths)
        return {name: predictors @ weights for name, weights in self.coefficients.items()}

    @staticmethod
    def residuals(quantities: Quantities, predicted: Quantities) -> Quantities:
        return {
            f"{name} less its prediction from the data": quantities[name] - prediction
            for name, prediction in predicted.items()
        }


@np.errstate(all="ignore")
def _predictors(data: Starts, widths: dict[str, int]) -> FloatArray:
    """The first numbers of the data, their count and sum, and some sums of their products."""
    columns: list[Any] = []
    for name, rows in data.items():
        if rows.dtype == object:
            lists = _numbers_of(rows)
            table, counts = _padded(lists, widths[name]), [len(row) for row in lists]
        else:
            table = rows.reshape(len(rows), -1)[:, : widths[name]].astype(float)
            counts = [1] * len(rows)
        columns += [np.ones(len(rows)), counts, table.sum(axis=1), table[:, :_MOST_LINEAR]]
        # A regression's Σ x·y is at one of these lags, whether x and y are rows or columns.
        for lag in 0, 1, 2, widths[name] // 2, widths[name] // 3:
            columns.append(np.sum(table * np.roll(table, lag, axis=1), axis=1))
    predictors: FloatArray = np.column_stack(columns)
    return np.nan_to_num(predictors, posinf=0, neginf=0)


def _numbers_of(structures: np.ndarray) -> list[list[float]]:
    return [[x for x in leaves(each) if isinstance(x, int | float)] for each in structures]


def _padded(rows: list[list[float]], width: int) -> FloatArray:
    table = np.zeros((len(rows), width))
    for place, row in zip(table, rows, strict=True):
        place[: len(row)] = row[:width]
    return table


def spaced(count: int, most: int) -> list[int]:
    """All the numbers below `count`, or `most` of them, evenly spaced."""
    return [round(i) for i in np.linspace(0, count - 1, min(count, most))]


def leaves(state: Any) -> Iterator[Any]:
    """The numbers in a structure, in a fixed order, and whatever else it holds."""
    if is_dataclass(state) and not isinstance(state, type):
        state = {each.name: getattr(state, each.name) for each in fields(state)}
    if isinstance(state, Mapping):
        state = [state[key] for key in sorted(state, key=str)]
    if isinstance(state, set | frozenset):
        state = sorted(state, key=str)
    if isinstance(state, int | float):
        yield state
    elif state is None or isinstance(state, str):
        # Labels have no order, so any fixed one will do. A huge number would swamp any others.
        yield zlib.crc32(str(state).encode()) / 2**32
    elif isinstance(state, list | tuple):
        for part in state:
            yield from leaves(part)
    elif np.asarray(state).dtype.kind in "biuf":
        yield from np.ravel(state).tolist()
    else:
        yield state
