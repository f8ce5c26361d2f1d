"""Turns short chains from exact starts into draws for the battery.

Invariance: after any number of steps of a valid kernel, the state still follows the target.
Shadowing: where the algorithm is fixed, each step's rank among reference steps from the same state
is uniform, and independent of all before it, however badly the chain mixes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from fairdraw.checks.calls import show_value
from fairdraw.checks.exercise import Body
from fairdraw.checks.kernels.target import Starts, Target
from fairdraw.checks.sampling.readers import Reader
from fairdraw.sandbox.runner import Arguments, Chains, Runner
from fairdraw.stats.draws import Draws, FloatArray, Malformed, WrongForm, as_floats
from fairdraw.stats.laws import Law, law_of_sample, uniform_table
from fairdraw.stats.views import Quantities, Records

SHADOWS = 15
_MOST_SHADOWED = 8
_MOST_AT_ONCE = 2000
_STEP_LENGTH = "the step's length"


@dataclass(frozen=True)
class StepReader(Reader):
    """Reads a kernel's short chains as independent draws.

    A draw is the tested quantities at the end of one short chain, and its steps' ranks.
    """

    targets: Sequence[Target]
    steps: int
    #: For a function that returns a whole chain: the name of its argument for the length.
    length: str | None = None
    #: `shadow(states, rng, **case, **data)` takes one reference step from each of many states.
    shadow: Body | None = None

    def draw(self, runner: Runner, case: Arguments, size: int, rng: Generator) -> Draws:
        target = self._target(case)
        parts = []
        for done in range(0, size, _MOST_AT_ONCE):
            starts = target.starts(min(_MOST_AT_ONCE, size - done), rng)
            paths = self.paths(runner, target, starts, self.steps)
            parts.append(self.read(target, starts, paths, rng))
        return np.concatenate(parts)

    def arguments(self, case: Arguments, size: int, rng: Generator) -> Arguments:
        """One call from an exact start. A whole chain is asked for the reader's own steps."""
        starts = self._target(case).starts(1, rng)
        length = {self.length: self.steps} if self.length else {}
        return {**case, **length} | {name: rows[0] for name, rows in starts.items()}

    def _target(self, case: Arguments) -> Target:
        return next(target for target in self.targets if target.case is case)

    def law(self, target: Target, pool_size: int, rng: Generator) -> Law:
        starts = target.starts(pool_size, rng)
        exact = law_of_sample(
            _records(target.quantities(starts[target.state], starts)),
            rng,
            Records(target.view, every_step=True),
        )
        if self.shadow:  # An error of the shadow's own must show now, and not be blamed on a step.
            few = {name: rows[:8] for name, rows in starts.items()}
            self._ranks(self.shadow, target, few, np.stack([few[target.state]] * 2, axis=1), rng)
        ranks = [_rank_name(name) for name in self._shadowed(list(exact.tables))]
        tables = exact.tables | dict.fromkeys(ranks, uniform_table())
        return Law(tuple(tables), exact.view, tables, exact.pools)

    def paths(self, runner: Runner, target: Target, starts: Starts, steps: int) -> np.ndarray:
        """The states after each step from each start, checked to be states."""
        chains = Chains(starts=starts, state=target.state, steps=steps, whole=bool(self.length))
        length = {self.length: steps} if self.length else {}
        result = runner.call({**target.case, **length}, chains=chains)
        first = starts[target.state]
        paths = result.get("paths") if isinstance(result, dict) else None
        if isinstance(paths, np.ndarray) and paths.shape == (len(first), steps, *first.shape[1:]):
            if first.dtype == object:
                _require_like(target, first, paths.ravel())
            return paths
        wanted = (steps, *first.shape[1:]) if self.length else first.shape[1:]
        misfit = as_floats(result.get("misfit") if isinstance(result, dict) else None, wanted)
        if np.isnan(misfit).any():
            raise Malformed("returned NaN", "NaN")
        if np.isinf(misfit).any():
            raise Malformed("returned an infinite state", "infinite")
        if misfit.squeeze().shape == np.empty(wanted).squeeze().shape:
            raise Malformed(
                f"returned {show_value(misfit):.80}, but states are whole numbers", "kind"
            )
        if self.length:
            symptom = f"{np.sign(len(np.atleast_1d(misfit)) - steps)} rows"
            raise WrongForm(f"returned a chain of shape {misfit.shape}, not {wanted}", symptom)
        raise WrongForm(
            f"changed the state's shape from {first.shape[1:]} to {misfit.shape}:"
            f" it returned {show_value(misfit):.80}",
            "shape",
        )

    @np.errstate(all="ignore")
    def read(self, target: Target, starts: Starts, paths: np.ndarray, rng: Generator) -> Draws:
        try:
            found = target.quantities(paths[:, -1], starts)
            if self.shadow:
                found |= self._ranks(self.shadow, target, starts, paths, rng)
        except (ValueError, IndexError) as error:
            if paths.dtype == object:  # These are one's own states, and one's own summary.
                raise
            raise outside_target() from error
        if any(np.isnan(values).any() for values in found.values()):
            raise outside_target()
        return _records(found)

    def _shadowed(self, names: list[str]) -> list[str]:
        return [*names[:_MOST_SHADOWED], _STEP_LENGTH] if self.shadow else []

    def _ranks(
        self, shadow: Body, target: Target, starts: Starts, paths: np.ndarray, rng: Generator
    ) -> Quantities:
        """For each quantity, a row for each chain with the randomised rank of each of its steps."""
        first = starts[target.state]
        # A whole chain may begin after a burn-in, so only the steps between its rows are known.
        visited = paths if self.length else np.concatenate([first[:, None], paths], axis=1)
        chains, steps = len(first), visited.shape[1] - 1
        before, after = (v.reshape(-1, *first.shape[1:]) for v in (visited[:, :-1], visited[:, 1:]))
        data = {name: rows.repeat(steps, axis=0) for name, rows in starts.items()}
        data[target.state] = before = before.astype(first.dtype)
        others = {name: rows for name, rows in data.items() if name != target.state}
        origin = target.numbers(before)

        def measure(states: np.ndarray) -> Quantities:
            found = target.quantities(states, data)
            found[_STEP_LENGTH] = np.linalg.norm(target.numbers(states) - origin, axis=1)
            return found

        theirs = measure(after)
        ours = [
            measure(shadow(before.copy(), rng, **target.case, **others)) for _ in range(SHADOWS)
        ]
        ranks = {}
        for name in self._shadowed([name for name in theirs if name != _STEP_LENGTH]):
            values = np.array([theirs[name], *(found[name] for found in ours)])
            rank = _rank(values, size=origin if name == _STEP_LENGTH else values, rng=rng)
            ranks[_rank_name(name)] = rank.reshape(chains, steps)
        return ranks


def outside_target() -> Malformed:
    return Malformed("reached a state that the target rules out", "outside")


def _rank(values: FloatArray, size: FloatArray, rng: Generator) -> FloatArray:
    """The randomised rank of the first row among all the rows, column by column.

    A step that stays put may return exp(log(x)), so values are first rounded to a grid, which is
    fine beside their spread and coarse beside rounding errors in numbers of this `size`.
    """
    low, high = np.quantile(np.nan_to_num(values), [0.05, 0.95], method="nearest")
    magnitude = float(np.median(np.abs(np.nan_to_num(size))))
    spacing = max(1e-3 * (high - low), 1e-12 * magnitude) if high > low else 1e-4 * magnitude
    first, *others = np.floor(values / (spacing or 1e-300) + rng.random(values.shape[1]))
    below, ties = np.sum(others < first, axis=0), np.sum(others == first, axis=0)
    rank: FloatArray = (below + rng.random(len(first)) * (ties + 1)) / len(values)
    return rank


def _require_like(target: Target, starts: np.ndarray, states: np.ndarray) -> None:
    """Require that structured states hold finite numbers, as many as the target's do."""
    if any(state is None for state in states):
        raise Malformed("returned None", "type")
    try:
        numbers = target.numbers(np.concatenate([starts[:1], states]))
    except (TypeError, ValueError):
        raise Malformed("changed the state's shape", "shape") from None
    if not np.isfinite(numbers).all():
        raise Malformed("returned NaN" if np.isnan(numbers).any() else "returned infinity", "NaN")


def _rank_name(quantity: str) -> str:
    return f"{quantity} (ranked among right steps from the same state)"


def _records(columns: Quantities) -> Draws:
    fields = [(name, float, values.shape[1:]) for name, values in columns.items()]
    records = np.empty(len(next(iter(columns.values()))), fields)
    for name, values in columns.items():
        records[name] = values
    return records
