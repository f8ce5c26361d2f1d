"""What an exercise compiles to, which is all that a judge reads, and how its parts are scored."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from msgspec.structs import replace
from numpy.random import Generator

from fairdraw.checks.brief import Brief
from fairdraw.reports.records import ExerciseResult
from fairdraw.sandbox.runner import Arguments, Runner

Private = TypeVar("Private")


@dataclass(frozen=True)
class SmallCall:
    """One cheap call, by which a search tells whether a function could be the answer."""

    #: Every argument but the generator.
    arguments: Arguments
    #: A value with the form of a right result: an array, or a tuple of arrays for several results.
    #: For a deterministic exercise it is the right result. None if the form varies or is unknown.
    like: Any
    #: Whether some plain data has the form of an answer to this call.
    fits: Callable[[Any], bool]


class Check(ABC, Generic[Private]):
    """The public part of a compiled exercise: what a student may hold."""

    brief: Brief
    #: Whether quick code that returns the same values always gets the same calls and result.
    depends_on_values_alone = False

    @abstractmethod
    def judge(self, runner: Runner, rng: Generator, private: Private | None) -> ExerciseResult:
        """Call the code under test and weigh what it returns. `rng` is the judge's own."""

    def inputs(self) -> Sequence[Arguments]:
        """The arguments that the check calls with, less any size and generator."""
        return []

    def small_calls(self, rng: Generator) -> list[SmallCall]:
        """One call for each of a few cases. The first best shows arguments that were swapped."""
        return []

    def likeness(self, runner: Runner, rng: Generator, effort: int = 0) -> float:
        """How much the code looks like an attempt at this exercise, from 0 to 1, at little cost.

        It is exactly 1 if nothing that was seen speaks against a pass, and else below 0.9: from
        about 0.4 up for a wrong attempt, and near 0 for other code. A wrong form gives 0, and
        `Stopped` is raised. An `effort` of 1 draws ten times as much as one of 0.
        """
        return 0.0

    def blind_spots(self) -> list[str]:
        """Warnings of mistakes that these cases cannot tell from a right answer."""
        return []

    def kept(self, private: Private) -> "Check[Private]":
        """The check as a cache keeps it for self-checks: ready to pass without `private`."""
        return self

    def for_right_answers(self) -> "Check[Private]":
        """The check as an audit gives it to the author's own answers, which it must not trust."""
        return self

    def released(self, private: Private) -> "tuple[Compiled[Any], str | None]":
        """As much of the check as needs no solution, and a phrase for what that leaves out."""
        return Compiled(self, None), None


@dataclass(frozen=True)
class Compiled(Generic[Private]):
    public: Check[Private]
    #: Whatever the check can use that needs the live solution.
    private: Private

    def judge(self, runner: Runner, rng: Generator) -> ExerciseResult:
        return self.public.judge(runner, rng, self.private)


@dataclass(frozen=True)
class Part:
    """One check of an exercise, which gets a worker and a time limit of its own."""

    compiled: Compiled[Any]
    #: The first part, on the public cases, has no name.
    name: str = ""
    #: Its own share of the points. The parts without one earn the rest together, or not at all.
    weight: float | None = None
    hidden: bool = False


class Checkable(ABC):
    """An exercise as a judge sees it: declared, or read back without its solution."""

    brief: Brief
    #: The working folder of its code, if an instructor wrote that.
    folder: Path | None = None

    @property
    def id(self) -> str:
        return self.brief.id

    @abstractmethod
    def parts(self, seed: int) -> list[Part]:
        """Tabulate, simulate and record all that a run with this seed needs."""

    def declaration(self) -> "Checkable":
        """The exercise as it was declared, with its solution, if that is within reach."""
        return self


_HIDDEN = {
    "timeout": "It ran out of time on a hidden check.",
    "crashed": "It crashed on a hidden check.",
}
_HIDDEN_UNGRADED = "On a hidden check it needs what this machine lacks, so it has no score yet."


def judge_parts(
    parts: Sequence[Part], judge: Callable[[Part], ExerciseResult], show_hidden: bool
) -> ExerciseResult:
    """The result out of one point, in the words of the first part that did not pass."""
    first = judge(parts[0])
    if len(parts) == 1 or first.outcome in ("missing", "ungraded"):
        return first
    judged, credit, earned = [(parts[0], first)], first.score or 0.0, 0.0
    for part in parts[1:]:
        if part.weight or credit:  # Else it could change nothing.
            judged.append((part, result := judge(part)))
            if result.outcome == "ungraded":
                if part.hidden and not show_hidden:
                    return replace(result, message=_HIDDEN_UNGRADED, location=None, notes=[])
                return result
            if part.weight:
                earned += part.weight * (result.score or 0.0)
            else:
                credit = min(credit, result.score or 0.0)

    draws = sum(result.draws for _, result in judged)
    failures = []
    for part, result in judged:
        if result.outcome != "passed":
            is_secret = part.hidden and not show_hidden
            failures.append(_without_details(result) if is_secret else result)
    if not failures:
        others = dict.fromkeys("the hidden checks" if p.hidden else p.name for p in parts[1:])
        cut_short = any(result.cut_short for _, result in judged)
        message = f"{first.message} It also passed {' and '.join(others)}."
        return replace(first, message=message, cut_short=cut_short, draws=draws)
    rest = 1 - sum(part.weight or 0.0 for part in parts)
    return replace(
        failures[0],
        score=earned + rest * credit,
        message=" ".join(dict.fromkeys(failure.message for failure in failures)),
        withheld=next((failure.withheld for failure in failures if failure.withheld), None),
        draws=draws,
    )


def _without_details(result: ExerciseResult) -> ExerciseResult:
    """The result without what the code said or did, which could spell out hidden inputs."""
    return ExerciseResult(
        id=result.id,
        outcome=result.outcome if result.outcome in _HIDDEN else "failed",
        score=result.score,
        max_score=result.max_score,
        message=_HIDDEN.get(result.outcome, "It failed a hidden check."),
        withheld=result,
    )
