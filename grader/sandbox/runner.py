"""The one interface through which a check calls the code under test."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

from numpy.random import Generator

from fairdraw.reports.records import Location, Outcome
from fairdraw.sandbox.chains import Chains, fresh, run_chains

Arguments = Mapping[str, Any]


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
    def call(
        self,
        arguments: Arguments,
        *,
        repeat: int | None = None,
        chains: Chains | None = None,
    ) -> Any:
        """Call the function, adding its `rng`, and return plain data or raise Stopped.

        With `repeat`, call it that many times and return the results together. With `chains`,
        return what `run_chains` does.
        """


class LocalRunner(Runner):
    """Calls a trusted function in this process. Whatever it raises is the caller's to see."""

    def __init__(self, function: Callable[..., Any], rng: Generator | None) -> None:
        self._function = function
        self._rng = {} if rng is None else {"rng": rng}

    def call(
        self,
        arguments: Arguments,
        *,
        repeat: int | None = None,
        chains: Chains | None = None,
    ) -> Any:
        if chains:
            return run_chains(lambda own: self._function(**own, **self._rng), {**arguments}, chains)
        if repeat is None:
            return self._function(**fresh(arguments), **self._rng)
        return [self._function(**fresh(arguments), **self._rng) for _ in range(repeat)]
