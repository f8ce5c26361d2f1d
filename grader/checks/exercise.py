"""What every kind of exercise has: one decorated function, its mistakes and its right answers."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from numpy.random import Generator

from fairdraw.checks.brief import Brief
from fairdraw.reports.records import ExerciseResult
from fairdraw.sandbox.runner import Arguments, Runner

Body = Callable[..., Any]
Variant = TypeVar("Variant", bound=Body)
Private = TypeVar("Private")


class Check(ABC, Generic[Private]):
    """The public part of a compiled exercise: plain data that a student may hold."""

    brief: Brief

    @abstractmethod
    def judge(self, runner: Runner, rng: Generator, private: Private | None) -> ExerciseResult:
        """Call the code under test and weigh what it returns. `rng` is the judge's own."""

    @abstractmethod
    def inputs(self) -> Sequence[Arguments]:
        """The arguments that the check calls with, less any size and generator."""

    def blind_spots(self) -> list[str]:
        """Warnings of mistakes that these cases cannot tell from a right answer."""
        return []


@dataclass(frozen=True)
class Compiled(Generic[Private]):
    public: Check[Private]
    #: Whatever the check can use that needs the live solution.
    private: Private

    def judge(self, runner: Runner, rng: Generator) -> ExerciseResult:
        return self.public.judge(runner, rng, self.private)


class Exercise(ABC):
    """The docstring is the statement, the signature is the template, the body is the solution."""

    def __init__(self, solution: Body, may_use: Iterable[str] | None) -> None:
        self.solution = solution
        self.mistakes: list[Body] = []
        self.right_answers: list[Body] = []
        statement = inspect.getdoc(solution)
        if not statement:
            raise ValueError(f"{solution.__name__} needs a docstring, which is its statement")
        allowed = None if may_use is None else frozenset(may_use)
        self.brief = Brief(solution.__name__, statement, _parameters(solution), allowed)

    @property
    def id(self) -> str:
        return self.brief.id

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.solution(*args, **kwargs)

    def mistake(self, body: Variant) -> Variant:
        """Declare a wrong answer. Its docstring is what a student who makes it will read."""
        if not body.__doc__:
            raise ValueError(f"the mistake {body.__name__} needs a docstring for the student")
        self.mistakes.append(self._checked(body))
        return body

    def also_correct(self, body: Variant) -> Variant:
        """Declare another right answer, which an audit requires to pass."""
        self.right_answers.append(self._checked(body))
        return body

    @abstractmethod
    def compile(self, seed: int) -> Compiled[Any]:
        """Tabulate, simulate and record all that a run with this seed needs."""

    def _checked(self, body: Body) -> Body:
        if _parameters(body) != self.brief.parameters:
            wanted = ", ".join(self.brief.parameters)
            raise ValueError(f"{body.__name__} must take ({wanted}), as {self.id} does")
        return body

    def _check_case(self, case: Iterable[str], supplied: set[str]) -> None:
        wanted = [name for name in self.brief.parameters if name not in supplied]
        if set(case) != set(wanted):
            raise ValueError(
                f"a case of {self.id} gives ({', '.join(case)}), but needs ({', '.join(wanted)})"
            )


def explanation(mistake: Body) -> str:
    return " ".join((mistake.__doc__ or "").split())


def only(explanations: Sequence[str]) -> str | None:
    """A mistake is named only when no other explains what was seen."""
    return explanations[0] if len(explanations) == 1 else None


def _parameters(body: Body) -> tuple[str, ...]:
    return tuple(inspect.signature(body).parameters)
