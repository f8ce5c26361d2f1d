"""The one interface through which a check calls the code under test, and the ways a call can stop.

One call may run many short Markov chains where the kernel is, so that no step costs a round trip.
"""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from typing import Any, Protocol, TypedDict

import numpy as np
from numpy.random import Generator

from fairdraw.reports.records import Location, Outcome
from fairdraw.sandbox.tapes import GivenGenerator, Tape, drawing_from, playing


class Chains(TypedDict):
    #: The arguments that differ from chain to chain, one row for each. The state is among them.
    starts: dict[str, np.ndarray]
    state: str
    steps: int
    #: Whether one call returns all the steps, and not just the next.
    whole: bool


Arguments = Mapping[str, Any]
_OF_NUMPY = np.ndarray, np.generic


class Stopped(Exception):
    """A call gave no result. The message goes on from the call: "raised KeyError: 3"."""

    outcome: Outcome = "crashed"

    def __init__(self, message: str, location: Location | None = None, exception: str = "") -> None:
        super().__init__(message)
        self.location = location
        #: The name of the exception's class, if the student's code raised one.
        self.exception = exception


class Overflowed(Stopped):
    """It raised an arithmetic error, as `math.exp(800)` and `math.log(0)` do."""


class MetNaN(Overflowed):
    """R stopped on a NaN, or on an NA, where Python would have carried it on to the result."""


class TimedOut(Stopped):
    outcome = "timeout"


class GivenUp(TimedOut):
    """A screening call outlasted the judge's patience. The worker can take the next."""


class Undefined(Stopped):
    """It lacked a name, which a statement that was not run might have defined."""


class Forbidden(Stopped):
    outcome = "failed"


class Unanswered(Stopped):
    outcome = "missing"


class Runner(Protocol):
    #: The CPU seconds that the latest call took in a worker, to about a twentieth of a second.
    latest_seconds: float = 0.0

    def call(
        self,
        arguments: Arguments,
        *,
        repeat: int | None = None,
        chains: Chains | None = None,
    ) -> Any:
        """Call the function, adding its `rng`, and return plain data or raise Stopped.

        With `repeat`, call it that many times and return the results together. With `chains`,
        return what `run_chains` does. A `Tape` as the argument `rng` gives each call its numbers.
        """


class Returning(Runner):
    """Answers any call with a result that has been given already."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def call(self, arguments: Arguments, **options: Any) -> Any:
        return self._value


class RemoteFunction(ABC):
    """A trusted function that runs in a worker, and so takes a runner's whole request at once."""

    #: Where it is written, and a digest of all that decides what it does.
    location: Location
    fingerprint: str

    @abstractmethod
    def run(
        self, arguments: Arguments, rng: Generator | None, repeat: int | None, chains: Chains | None
    ) -> Any:
        """As `Runner.call`, with random numbers that follow from `rng`."""


class LocalRunner(Runner):
    """Calls a trusted function in this process. Whatever it raises is the caller's to see."""

    def __init__(
        self,
        function: Callable[..., Any],
        rng: Generator | None,
        names: dict[str, Any] | None = None,
    ) -> None:
        """`names` are globals, among which may be generators that a tape must stand in for."""
        self._function, self._names = function, names or {}
        self._rng = {} if rng is None else {"rng": rng}

    def call(
        self,
        arguments: Arguments,
        *,
        repeat: int | None = None,
        chains: Chains | None = None,
    ) -> Any:
        if isinstance(self._function, RemoteFunction):
            return self._function.run(arguments, self._rng.get("rng"), repeat, chains)
        if "rng" in arguments:
            return self._call_on_tape(repeat, chains, **arguments)
        if chains:
            return run_chains(lambda own: self._function(**own, **self._rng), {**arguments}, chains)
        if repeat is None:
            return self._function(**fresh(arguments), **self._rng)
        results = (self._function(**own, **self._rng) for own in copies(arguments, repeat))
        # One's own sampler may fill the same buffer again.
        return [result.copy() if isinstance(result, np.ndarray) else result for result in results]

    def _call_on_tape(
        self, repeat: int | None, chains: Chains | None, /, rng: Tape, **arguments: Any
    ) -> Any:
        def call(**own: Any) -> Any:
            generator.next_row()
            return self._function(**own, rng=generator)

        try:
            with playing(rng, self._rng["rng"].bit_generator, self._names) as generator:
                given = GivenGenerator(generator)
                arguments = {name: drawing_from(given, arguments[name]) for name in arguments}
                return LocalRunner(call, None).call(arguments, repeat=repeat, chains=chains)
        except Exception as error:  # It may be the tape's doing, so it is not the caller's to see.
            raise Stopped(f"raised {error!r} on a tape") from error


def run_chains(
    call: Callable[[dict[str, Any]], Any], arguments: dict[str, Any], chains: Chains
) -> dict[str, Any]:
    """Either the `paths`, of shape (chains, steps, *state), or the first `misfit` of a result."""
    state, starts = chains["state"], chains["starts"]
    first = starts[state]
    dtype = float if first.dtype.kind == "f" else first.dtype
    paths = np.empty((len(first), chains["steps"], *first.shape[1:]), dtype)
    for number, path in enumerate(paths):
        own = arguments | {name: rows[number] for name, rows in starts.items()}
        # A step is a view into the path, so filling it in fills the path.
        for step in [path] if chains["whole"] else (path[i, ...] for i in range(len(path))):
            result = call(fresh(own))
            if first.dtype == object:
                step[()] = own[state] = deepcopy(result)
            elif _fill(step, result):
                own[state] = step
            else:
                return {"misfit": result}
    return {"paths": paths}


def _fill(step: np.ndarray, result: Any) -> bool:
    """Store a result, if it is finite, and of the state's shape and kind."""
    try:
        array = as_array(result, dtype=float if step.dtype.kind == "f" else None)
        if array.shape != step.shape and array.squeeze().shape == step.squeeze().shape:
            array = array.reshape(step.shape)
        if array.shape != step.shape or not np.isfinite(array).all():
            return False
        step[...] = array
    except (TypeError, ValueError, OverflowError):
        return False
    return step.dtype.kind == "f" or bool((step == array).all())


def as_array(value: Any, dtype: type | None = None) -> np.ndarray:
    """`np.asarray`, also for a tensor that requires a gradient, or a list of such."""
    try:
        return np.asarray(value, dtype)
    except RuntimeError:
        if hasattr(value, "detach"):
            return np.asarray(value.detach(), dtype)
        if isinstance(value, list | tuple):
            return np.asarray([as_array(item) for item in value], dtype)
        raise


def fresh(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Arguments for one call, which it may change without affecting the next."""
    return {name: _copy(value) for name, value in arguments.items()}


def copies(arguments: Mapping[str, Any], count: int) -> Iterator[dict[str, Any]]:
    """Fresh arguments for so many calls."""
    if are_numbers(arguments):
        return itertools.repeat(dict(arguments), count)
    return (fresh(arguments) for _ in range(count))


def are_numbers(arguments: Mapping[str, Any]) -> bool:
    """Whether all are plain numbers, which no call can change."""
    return all(type(value) in (int, float, bool) for value in arguments.values())


def _copy(value: Any) -> Any:
    if type(value) in (int, float, bool):
        return value
    if isinstance(value, _OF_NUMPY):
        return value.copy() if value.ndim else value.item()
    return value if callable(value) else deepcopy(value)
