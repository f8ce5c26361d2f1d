"""An author's own check: a function that calls the student's, and asserts."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numpy.random import Generator

from fairdraw.checks.brief import Brief
from fairdraw.checks.calls import call_source, show_call
from fairdraw.checks.compiled import Check, Compiled, Part
from fairdraw.checks.seeds import stream
from fairdraw.reports.records import ExerciseResult
from fairdraw.sandbox.runner import Arguments, LocalRunner, Runner, Stopped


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
        order = [name for name in inspect.signature(solution).parameters if name != "rng"]
        check = CustomCheck(brief, self.body, order)
        # The solution passes, so that whatever goes wrong later is not the check's own fault.
        rng = stream(seed, brief.id, self.body.__name__)
        check.run(LocalRunner(solution, rng if "rng" in brief.parameters else None), rng, [])
        name = f"the check {self.body.__name__}"
        return Part(Compiled(check, None), name, self.weight, self.hidden)


@dataclass(frozen=True)
class CustomCheck(Check[None]):
    brief: Brief
    body: Callable[..., Any]
    #: The parameters that the body may pass by position.
    order: list[str]

    def judge(self, runner: Runner, rng: Generator, private: None) -> ExerciseResult:
        wanted = " ".join((self.body.__doc__ or "").split())
        calls: list[Arguments] = [{}]
        try:
            self.run(runner, rng, calls)
        except Stopped as error:
            call = show_call(self.brief.id, calls[-1])
            return self.brief.stopped(call, error, call=call_source(self.brief, calls[-1]))
        except AssertionError as error:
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
            calls[:] = [dict(zip(self.order, args, strict=False)) | kwargs]
            return runner.call(calls[0])

        self.body(*[function, rng][: len(inspect.signature(self.body).parameters)])
