"""Runs a kernel from exact starts, requires that it returns states, and measures them."""

from copy import deepcopy
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from fairdraw.checks.calls import show_value
from fairdraw.checks.exercise import Body
from fairdraw.checks.kernels.target import Starts, Target
from fairdraw.sandbox.runner import Arguments, Chains, Runner
from fairdraw.stats.draws import FloatArray, Malformed, WrongForm, as_floats

#: One request asks for no more steps than this, and no more numbers.
_MOST_STEPS, _MOST_NUMBERS = 20_000, 2_000_000


class Outside(Malformed):
    """A chain reached a state that the target rules out."""

    def __init__(self, states: np.ndarray | None = None) -> None:
        example = ""
        if states is not None and states.dtype != object:
            digits = [float(f"{number:.3g}") for number in states[0].ravel()]
            example = f", such as {show_value(digits if states.ndim > 1 else digits[0]):.100}"
        super().__init__(f"reached a state that the target rules out{example}", "outside")


@dataclass(frozen=True)
class Walks:
    """Some chains of equal length."""

    starts: Starts
    #: With shape (chains, states, *a state's shape). The first state of each is its start.
    states: np.ndarray
    #: The same as numbers, with shape (chains, states, coordinates).
    coordinates: FloatArray
    #: The tested quantities, with shape (quantities, chains, states).
    values: FloatArray

    @property
    def outside(self) -> np.ndarray:
        """Whether the target rules out each state."""
        return np.asarray(np.isnan(self.values).any(axis=0))


@dataclass
class Walker:
    """Runs one kernel on one case, and counts its steps."""

    runner: Runner
    target: Target
    #: The judge's own.
    rng: Generator
    #: For a function that returns a whole chain: its argument for the rows, and how many it gets.
    length: tuple[str, int] | None = None
    steps_taken: int = 0

    def batches(self, chains: int, steps: int) -> list[int]:
        """Numbers of chains that add up to `chains`, each small enough for one request."""
        most = max(1, min(_MOST_STEPS, _MOST_NUMBERS // max(self.target.width, 1)) // steps)
        return [min(most, chains - done) for done in range(0, chains, most)]

    def walk(self, chains: int, steps: int, starts: Starts | None = None) -> Walks:
        """Chains that stay within the target. By default they start from fresh exact draws."""
        starts = starts or self.target.starts(chains, self.rng)
        parts = [starts[self.target.state][:, None]]
        while sum(part.shape[1] for part in parts) <= steps:
            latest = starts | {self.target.state: parts[-1][:, -1]}
            parts.append(self._paths(latest, self.length[1] if self.length else steps))
        walks = self._measured(starts, np.concatenate(parts, axis=1)[:, : steps + 1])
        if walks.outside.any():
            raise Outside(walks.states[walks.outside][:1])
        return walks

    def single_steps(self, count: int, starts: Starts | None = None) -> Walks:
        """Independent steps from states that have the target's law. Some may end outside it."""
        starts = starts or self.target.starts(count, self.rng)
        if self.length:
            # A whole chain may begin after a burn-in, so only the steps between its rows are known.
            return self._measured(starts, self._paths(starts, self.length[1])[:, -2:])
        first = starts[self.target.state][:, None]
        return self._measured(starts, np.concatenate([first, self._paths(starts, 1)], axis=1))

    def _measured(self, starts: Starts, states: np.ndarray) -> Walks:
        numbers = self._coordinates(states)
        try:
            return Walks(starts, states, numbers, self.target.measure(states, numbers, starts))
        except (ValueError, IndexError) as error:
            if states.dtype == object:  # These are one's own states, and one's own summary.
                raise
            raise Outside from error

    def _paths(self, starts: Starts, steps: int) -> np.ndarray:
        """The states after each step from each start, checked to be states."""
        target = self.target
        chains = Chains(starts=starts, state=target.state, steps=steps, whole=bool(self.length))
        arguments = {**target.case, self.length[0]: steps} if self.length else target.case
        result = self.runner.call(arguments, chains=chains)
        first = starts[target.state]
        self.steps_taken += len(first) * steps
        paths = result.get("paths") if isinstance(result, dict) else None
        if isinstance(paths, np.ndarray) and paths.shape == (len(first), steps, *first.shape[1:]):
            return paths
        wanted = (steps, *first.shape[1:]) if self.length else first.shape[1:]
        misfit = as_floats(result.get("misfit") if isinstance(result, dict) else None, wanted)
        _require_finite(misfit)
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

    def _coordinates(self, paths: np.ndarray) -> FloatArray:
        """Structured states must hold finite numbers too, and as many as the target's do."""
        states = paths.reshape(-1, *paths.shape[2:])
        may_be_none = self.target.may_be_none
        if paths.dtype == object and not may_be_none and any(state is None for state in states):
            raise Malformed("returned None", "type")
        try:
            numbers = self.target.coordinates(states)
        except (TypeError, ValueError):
            raise Malformed("changed the state's shape", "shape") from None
        _require_finite(numbers)
        return numbers.reshape(*paths.shape[:2], self.target.width)


def _require_finite(numbers: FloatArray) -> None:
    if np.isnan(numbers).any():
        raise Malformed("returned NaN", "NaN")
    if np.isinf(numbers).any():
        raise Malformed("returned an infinite state", "infinite")


@dataclass(frozen=True)
class ShadowRunner(Runner):
    """Runs a kernel that takes one step from every row at once, as a shadow does."""

    shadow: Body
    rng: Generator

    def call(
        self, arguments: Arguments, *, repeat: int | None = None, chains: Chains | None = None
    ) -> dict[str, np.ndarray]:
        assert chains
        data = dict(chains["starts"])
        first = states = data.pop(chains["state"])
        paths = np.empty((len(first), chains["steps"], *first.shape[1:]), first.dtype)
        for step in range(chains["steps"]):
            paths[:, step] = self.shadow(deepcopy(states), self.rng, **arguments, **data)
            states = paths[:, step]
        return {"paths": paths}
