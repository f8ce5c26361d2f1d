"""An author's own check: a function that calls the student's, and asserts."""

import builtins
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numpy.random import Generator

from fairdraw.checks.brief import Brief
from fairdraw.checks.calls import call_source, require_plain, show_call
from fairdraw.checks.compiled import Check, Compiled, Part
from fairdraw.checks.seeds import stream
from fairdraw.reports.records import ExerciseResult
from fairdraw.sandbox.runner import Arguments, LocalRunner, Runner, Stopped
from fairdraw.sandbox.worker.plain import plain


@dataclass(frozen=True)
class Custom:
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
        # The solution passes, so that whatever goes wrong later is not the check's own fault.
        rng = stream(seed, brief.id, self.body.__name__)
        own = rng if "rng" in brief.parameters else None
        check.run(LocalRunner(lambda **given: plain(solution(**given)), own), rng, [])
        name = f"the check {self.body.__name__}"
        return Part(Compiled(check, None), name, self.weight, self.hidden)


@dataclass(frozen=True)
class CustomCheck(Check[None]):
    brief: Brief
    body: Callable[..., Any]
    #: The parameters that the body may pass by position, and what those that it leaves out get.
    order: list[str]
    defaults: Arguments

    def judge(self, runner: Runner, rng: Generator, private: None) -> ExerciseResult:
        import pytest

        wanted = " ".join((self.body.__doc__ or "").split())
        calls: list[Arguments] = [{}]
        try:
            self.run(runner, rng, calls)
        except Stopped as error:
            call = show_call(self.brief.id, calls[-1])
            return self.brief.stopped(call, error, call=call_source(self.brief, calls[-1]))
        except (AssertionError, pytest.fail.Exception) as error:
            seen = str(error).removesuffix(".")
        except Exception as error:
            seen = f"its result could not be used ({error})"
        else:
            return self.brief.result("passed", wanted)
        message = f"{show_call(self.brief.id, calls[-1])} fails this check: {wanted}"
        return self.brief.result(
            "failed",
            f"{message} Seen: {seen:.500}." if seen else message,
            call=call_source(self.brief, calls[-1]),
        )

    def run(self, runner: Runner, rng: Generator, calls: list[Arguments]) -> None:
        def function(*args: Any, **kwargs: Any) -> Any:
            given = {**self.defaults, **dict(zip(self.order, args, strict=False)), **kwargs}
            # The student's function has a generator of its own.
            calls[:] = [{name: value for name, value in given.items() if name != "rng"}]
            for name, value in calls[0].items():
                require_plain(name, value)
            try:
                return runner.call(calls[0])
            except Stopped as error:
                raise _as_raised(error) from None

        held = self.body(*[function, rng][: len(inspect.signature(self.body).parameters)])
        if held is not None and not held:
            raise AssertionError


def _as_raised(error: Stopped) -> Stopped:
    """The error, also of the built-in type that the function raised, for a check to catch.

    R's errors have no such type, and count as a ValueError.
    """
    if error.outcome != "crashed" or not str(error).startswith("raised "):
        return error
    name = re.split(r"\W", str(error))[1]
    kind = getattr(builtins, name, None)
    if not (isinstance(kind, type) and issubclass(kind, Exception)) or kind is Exception:
        kind = ValueError
    both: Stopped = type(name, (Stopped, kind), {"__str__": Stopped.__str__})(
        str(error), error.location
    )
    return both
