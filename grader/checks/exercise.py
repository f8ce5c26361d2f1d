"""What every kind of exercise has: one decorated function, its mistakes and its right answers."""

import inspect
import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Any, Self, TypeVar, overload

from numpy.random import Generator

from fairdraw.checks.brief import Brief
from fairdraw.checks.calls import require_plain
from fairdraw.checks.compiled import Checkable, Compiled, Part
from fairdraw.checks.custom import Custom
from fairdraw.checks.seeds import derive
from fairdraw.errors import did_you_mean
from fairdraw.sandbox.families import family_of
from fairdraw.stats.budget import ALPHA

Body = Callable[..., Any]
Variant = TypeVar("Variant", bound=Body)


class Exercise(Checkable):
    """The docstring is the statement, the signature is the template, the body is the solution."""

    is_random = True

    def __init__(
        self,
        solution: Body,
        may_use: Iterable[str] | None,
        cases: Sequence[Any],
        hidden: Sequence[Any],
        hidden_weight: float | None,
    ) -> None:
        statement = inspect.getdoc(solution)
        if not statement:
            raise ValueError(f"{solution.__name__} needs a docstring, which is its statement")
        if re.search(r"[\a\b\f\r\v]|\S *\t[a-z]", solution.__doc__ or ""):
            raise ValueError(f'{solution.__name__} has TeX in its docstring, so begin it with r"""')
        self.brief = Brief(solution.__name__, statement, _parameters(solution), families(may_use))
        self.solution = solution
        self.cases, self.hidden, self.hidden_weight = cases, hidden, hidden_weight
        self.mistakes: list[Body] = []
        self.right_answers: list[Body] = []
        self.customs: list[Custom] = []
        #: The chance that the check of `cases` fails a right answer.
        self.alpha = ALPHA
        #: The exercise before an assignment altered it, and that assignment's file.
        self.original = self
        self.altered_by: Path | None = None
        self._validate()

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

    @overload
    def check(self, body: Variant, /) -> Variant: ...

    @overload
    def check(
        self, /, *, weight: float | None = None, hidden: bool = False
    ) -> Callable[[Variant], Variant]: ...

    def check(
        self, body: Body | None = None, /, *, weight: float | None = None, hidden: bool = False
    ) -> Body:
        """Declare a check of your own: `body(function)` calls the student's function, and asserts.

        Its docstring is what a student who fails it will read. `weight` is its own share of the
        points. A `hidden` check is left out of a release, and its details out of feedback.
        """

        def declare(body: Variant) -> Variant:
            self.customs.append(Custom(body, weight, hidden))
            self._validate()
            return body

        return declare(body) if body else declare

    def altered(self, **attributes: Any) -> Self:
        """A copy with other cases, another brief or another sensitivity."""
        twin = copy(self)
        vars(twin).update(attributes)
        twin._validate()
        return twin

    def parts(self, seed: int) -> list[Part]:
        # Two sets of cases share the one chance in a million.
        shown = self.altered(alpha=self.alpha / 2) if self.hidden else self
        parts = [Part(shown.compile(seed))]
        if self.hidden:
            unseen = shown.with_cases(self.hidden).compile(derive(seed, "hidden"))
            parts.append(Part(unseen, "the hidden cases", self.hidden_weight, hidden=True))
        return parts + [custom.part(self.brief, self.solution, seed) for custom in self.customs]

    def with_cases(self, cases: Sequence[Any]) -> Self:
        """A copy that is checked on these cases alone."""
        return self.altered(cases=cases)

    @abstractmethod
    def compile(self, seed: int) -> Compiled[Any]:
        """The check of `cases`."""

    @abstractmethod
    def _supplied(self, case: Mapping[str, Any]) -> Iterable[str]:
        """The arguments that the check itself adds to a case."""

    def _validate(self) -> None:
        for name, cases in ("cases", self.cases), ("hidden", self.hidden):
            if not isinstance(cases, list | tuple):
                raise TypeError(f"{name} must be a list of dictionaries, not {cases!r:.60}")
            for case in cases:
                self._check_case(case)
        if not self.cases:
            raise ValueError(f"{self.id} needs at least one case")
        given = [self.hidden_weight, *(custom.weight for custom in self.customs)]
        weights = [weight for weight in given if weight is not None]
        if min(weights, default=1) <= 0 or sum(weights) >= 1:
            raise ValueError(
                f"a weight is a share of {self.id}'s points: each must be above 0, and together"
                " they must stay below 1"
            )

    def _check_case(self, case: Any) -> None:
        if not isinstance(case, Mapping):
            raise TypeError(f"a case must be a dictionary of arguments, not {case!r:.60}")
        for name, value in case.items():
            require_plain(name, value)
        supplied = set(self._supplied(case))
        wanted = [name for name in self.brief.parameters if name not in supplied]
        if set(case) != set(wanted):
            raise ValueError(
                f"a case of {self.id} gives ({', '.join(case)}), but needs ({', '.join(wanted)})"
            )

    def _checked(self, body: Body) -> Body:
        if _parameters(body) != self.brief.parameters:
            wanted = ", ".join(self.brief.parameters)
            raise ValueError(f"{body.__name__} must take ({wanted}), as {self.id} does")
        return body


def families(may_use: Iterable[str] | None) -> frozenset[str] | None:
    """The families of draws that these names allow. A misspelt one would refuse right answers."""
    if may_use is None:
        return None
    known = {family_of(name) for name in dir(Generator) if name[0] != "_"}
    allowed = frozenset(map(family_of, [may_use] if isinstance(may_use, str) else may_use))
    for name in sorted(allowed - known):
        hint = did_you_mean(name, known) or " Use the names of NumPy's samplers."
        raise ValueError(f"may_use names {name!r}, which is no family of draws.{hint}")
    return allowed


def explanation(mistake: Body) -> str:
    return " ".join((mistake.__doc__ or "").split())


def only(explanations: Sequence[str]) -> str | None:
    """A mistake is named only when no other explains what was seen."""
    return explanations[0] if len(explanations) == 1 else None


def _parameters(body: Body) -> tuple[str, ...]:
    return tuple(inspect.signature(body).parameters)
