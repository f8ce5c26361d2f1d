"""An author's own check: a function that calls the student's, and asserts."""

import builtins
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw.checks.brief import Brief
from fairdraw.checks.calls import require_plain, show_call
from fairdraw.checks.compiled import Check, Compiled, Part
from fairdraw.checks.seeds import stream
from fairdraw.checks.snippets import snippet
from fairdraw.reports.records import ExerciseResult
from fairdraw.sandbox.runner import Arguments, LocalRunner, Runner, Stopped
from fairdraw.sandbox.worker.plain import plain

Shape = tuple[int, ...] | None


@dataclass(frozen=True)
class Custom:
    """A check as its author declared it."""

    body: Callable[..., Any]
    weight: float | None
    hidden: bool

    def __post_init__(self) -> None:
        if not self.body.__doc__:
            raise ValueError(f"the check {self.body.__name__} needs a docstring for the student")
        if list(inspect.signature(self.body).parameters)[1:] not in ([], ["rng"]):
            raise ValueError(f"{self.body.__name__} must take the function, and perhaps an rng")

    def part(self, brief: Brief, solution: Callable[..., Any], seed: int) -> Part:
        taken = [p for p in inspect.signature(solution).parameters.values() if p.name != "rng"]
        defaults = {p.name: p.default for p in taken if p.default is not p.empty}
        check = CustomCheck(brief, self.body, [p.name for p in taken], defaults)
        name = f"the check {self.body.__name__}"
        # The solution passes, so that whatever goes wrong later is not the check's own fault.
        rng = stream(seed, brief.id, name)
        own = rng if "rng" in brief.parameters else None
        solution_calls = _Calls(check, LocalRunner(lambda **given: plain(solution(**given)), own))
        try:
            solution_calls.run(rng)
        except _failures() as error:
            cause = AssertionError(f"the solution fails {name}. {error}".strip())
            raise cause.with_traceback(error.__traceback__) from None
        check = replace(check, shapes=solution_calls.shapes)
        return Part(Compiled(check, None), name, self.weight, self.hidden)


@dataclass(frozen=True)
class CustomCheck(Check[None]):
    brief: Brief
    body: Callable[..., Any]
    #: The parameters that the body may pass by position, and what those that it leaves out get.
    order: list[str]
    defaults: Arguments
    #: The shape of the solution's result in each call, where that was an array.
    shapes: list[Shape] = field(default_factory=list)

    def judge(self, runner: Runner, rng: Generator, private: None) -> ExerciseResult:
        wanted, calls = " ".join((self.body.__doc__ or "").split()), _Calls(self, runner)
        try:
            calls.run(rng)
        except Stopped as error:
            call = show_call(self.brief, calls.latest)
            return self.brief.stopped(call, error, call=snippet(self.brief, calls.latest))
        except OSError:  # The check's own: whatever the function raises is Stopped.
            raise
        except _failures() as error:
            seen = str(error).removesuffix(".")
        except Exception as error:
            seen = f"its result could not be used ({error})"
        else:
            return self.brief.result("passed", wanted)
        call = show_call(self.brief, calls.latest)
        message = f"{call} fails this check: {wanted}"
        return self.brief.result(
            "failed",
            f"{message} Seen: {seen:.500}." if seen else message,
            subject=call,
            call=snippet(self.brief, calls.latest),
        )


class _Calls:
    """The function as a check's body sees it."""

    def __init__(self, check: CustomCheck, runner: Runner) -> None:
        self._check, self._runner = check, runner
        self.latest: Arguments = {}
        self.shapes: list[Shape] = []

    def run(self, rng: Generator) -> None:
        body = self._check.body
        held = body(self, rng) if "rng" in inspect.signature(body).parameters else body(self)
        if held is not None and not held:
            raise AssertionError

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        check = self._check
        given = {**check.defaults, **dict(zip(check.order, args, strict=False)), **kwargs}
        given.pop("rng", None)  # The function has a generator of its own.
        for name, value in given.items():
            require_plain(name, value)
        self.latest, turn = given, len(self.shapes)
        self.shapes.append(None)
        try:
            result = self._runner.call(given)
        except Stopped as error:
            raise _as_raised(error) from None
        if isinstance(result, dict) and check.brief.result_names:
            result = list(result.values())  # Its names are not the exercise's, so its order counts.
        wanted = check.shapes[turn] if turn < len(check.shapes) else None
        if result is None and wanted is not None:
            raise AssertionError("it returned nothing")
        if not isinstance(result, np.ndarray | np.generic | int | float):
            return result
        array = np.asarray(result)
        self.shapes[turn] = array.shape
        # As in every other check, axes of length 1 make no difference.
        if wanted is not None and array.squeeze().shape == tuple(n for n in wanted if n != 1):
            array = array.reshape(wanted)
        return array if array.ndim else array.item()


def _failures() -> tuple[type[BaseException], ...]:
    import pytest

    return AssertionError, pytest.fail.Exception


def _as_raised(error: Stopped) -> Stopped:
    """The error, also of the built-in type that the function raised, for a check to catch.

    R's errors have no such type, and count as a ValueError.
    """
    if error.outcome != "crashed" or not error.exception:
        return error
    name = error.exception
    kind = getattr(builtins, name, None)
    if not (isinstance(kind, type) and issubclass(kind, Exception)) or kind is Exception:
        kind = ValueError
    both: type[Stopped] = type(name, (Stopped, kind), {"__str__": Stopped.__str__})
    return both(str(error), error.location, name)
