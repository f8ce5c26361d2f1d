"""What every kind of exercise has: one decorated function, its mistakes and its right answers."""

import inspect
import keyword
import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import Any, Self, TypeVar, overload

from numpy.random import Generator

from fairdraw.checks.brief import Brief
from fairdraw.checks.calls import require_plain
from fairdraw.checks.classes import class_of, with_class
from fairdraw.checks.compiled import Checkable, Compiled, Part
from fairdraw.checks.custom import Custom
from fairdraw.checks.result_names import result_names
from fairdraw.checks.seeds import derive
from fairdraw.errors import did_you_mean
from fairdraw.sandbox.conversions import Conversions, converted
from fairdraw.sandbox.families import family_of
from fairdraw.sandbox.limits import Limits
from fairdraw.sandbox.runner import RemoteFunction, fresh
from fairdraw.sandbox.worker.plain import in_order, without_tensors
from fairdraw.stats.budget import ALPHA

Body = Callable[..., Any]
Variant = TypeVar("Variant", bound=Body)
Kind = TypeVar("Kind", bound="Exercise")


@dataclass(frozen=True)
class CommonOptions:
    """What every decorator that declares an exercise takes."""

    cases: Sequence[Any]
    hidden: Sequence[Any]
    hidden_weight: float | None
    may_use: Iterable[str] | None
    globals: Mapping[str, Any] | None
    returns: Sequence[str] | None = None


class Exercise(Checkable):
    """One exercise, declared by one function.

    The docstring is the statement, the signature is the template, the body is the solution.
    """

    is_random = True

    def __init__(self, solution: Body, options: CommonOptions) -> None:
        if inspect.isclass(solution):
            raise TypeError(f"{solution.__name__} is a class, so it needs @used_by right above it")
        statement = inspect.getdoc(solution)
        if not statement:
            raise ValueError(f"{solution.__name__} needs a docstring, which is its statement")
        if re.search(r"[\a\b\f\r\v]|\S *\t[a-z]", solution.__doc__ or ""):
            raise ValueError(f'{solution.__name__} has TeX in its docstring, so begin it with r"""')
        self.brief = Brief(
            solution.__name__,
            statement,
            _parameters(solution),
            families(options.may_use),
            result_names=result_names(solution, options.returns),
            globals=options.globals or {},
            usage=getattr(solution, "usage", None),
        )
        self.solution = solution
        #: The solution's parameters. An assignment may leave some of them out of the brief's.
        self.parameters = self.brief.parameters
        self.cases, self.hidden = options.cases, options.hidden
        self.hidden_weight = options.hidden_weight
        #: What the solution's arguments are turned into. An assignment may alter the brief's.
        self.conversions: Conversions = {}
        self.mistakes: list[Body] = []
        self.right_answers: list[Body] = []
        self.customs: list[Custom] = []
        #: The chance that the check of `cases` fails a right answer.
        self.alpha = ALPHA
        #: The exercise before an assignment altered it, and that assignment's file.
        self.original = self
        self.altered_by: Path | None = None
        #: The arguments that the assignment gave one value, in place of passing them.
        self.fixed: Mapping[str, Any] = {}
        #: Whether the assignment asks for less, so that some declared mistakes may be none.
        self.is_narrowed = False
        #: Those of a student's answer, from which the limits on the author's own code follow.
        self.limits = Limits()
        #: The arguments that `example` gave for a starter's example call.
        self.example: Mapping[str, Any] = {}
        self._validate()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return (class_of(self.solution) or self.solution)(*args, **kwargs)

    def __mro_entries__(self, bases: object) -> tuple[type, ...]:
        """Lets a mistake inherit from an exercise that is a class."""
        if cls := class_of(self.solution):
            return (cls,)
        raise TypeError(f"{self.id} is a function, so no class can inherit from it")

    @property
    def all_cases(self) -> list[Any]:
        return [*self.cases, *self.hidden]

    @property
    def draws_many(self) -> bool:
        """Whether the solution returns `size` draws."""
        return False

    @property
    def watched(self) -> tuple[str, ...]:
        """The arguments whose use is itself checked, which must therefore be passed."""
        return ()

    def mistake(self, body: Variant) -> Variant:
        """Declare a wrong answer. Its docstring is what a student who makes it will read.

        It names the arguments that it uses, and may take the others as `**rest`.
        """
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

    def variant(self, body: Body) -> Body:
        """The solution, a mistake or a right answer, as a check calls it.

        It takes all the plain arguments by name, and gives named results in the exercise's order.
        """
        if isinstance(body, RemoteFunction):  # Its worker does all this.
            return body
        taken = inspect.signature(body).parameters
        takes_rest = any(p.kind is p.VAR_KEYWORD for p in taken.values())
        names = self.brief.result_names

        @wraps(body)
        def call(**arguments: Any) -> Any:
            if not takes_rest and len(arguments) > len(taken):
                arguments = {name: arguments[name] for name in taken}
            if self.conversions:
                result = body(**converted(arguments, self.conversions))
                return without_tensors(in_order(result, names))
            return in_order(body(**arguments), names)

        return call

    def set_conversions(self, conversions: Conversions) -> None:
        """Say what the solution's arguments, and students', are turned into."""
        self.conversions = conversions
        self.brief = replace(self.brief, conversions=conversions)

    def as_answer(self, body: Body) -> Body:
        """A variant with the signature that students are asked for."""
        variant, parameters = self.variant(body), self.brief.parameters
        if isinstance(variant, RemoteFunction) and not (self.fixed or self.brief.one_draw):
            return variant

        def answer(*args: Any, **kwargs: Any) -> Any:
            arguments = dict(zip(parameters, args, strict=False), **kwargs, **fresh(self.fixed))
            if self.brief.one_draw:
                return variant(**arguments, size=1)[0]
            return variant(**arguments)

        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        vars(answer)["__signature__"] = inspect.Signature(
            [inspect.Parameter(name, kind) for name in parameters]
        )
        return answer

    def with_arguments(self, values: Mapping[str, Any]) -> Self:
        """A copy in which every case has these values."""
        return self.altered(
            cases=having(self.cases, values),
            hidden=having(self.hidden, values),
            fixed={**self.fixed, **values},
        )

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
        solution = self.variant(self.solution)
        return parts + [custom.part(self.brief, solution, seed) for custom in self.customs]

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
        require_globals(self.brief.globals, self.id)
        if self.customs and (self.brief.fixed or self.brief.one_draw):
            raise ValueError(f"{self.id} has checks of its own, which pass all its arguments")
        if self.brief.usage and self.brief.parameters != self.parameters:
            raise ValueError(f"{self.id} is a class, whose usage takes all its arguments")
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
        wanted = [name for name in self.parameters if name not in supplied]
        if set(case) != set(wanted):
            raise ValueError(
                f"a case of {self.id} gives ({', '.join(case)}), but needs ({', '.join(wanted)})"
            )

    def _checked(self, body: Body) -> Body:
        if inspect.isclass(body) != bool(self.brief.usage):
            wanted = "class" if self.brief.usage else "function"
            raise TypeError(f"{body.__name__} must be a {wanted}, as {self.id} is")
        if self.brief.usage and inspect.isclass(body):
            return with_class(self.solution, self.brief.usage.name, body)
        for p in inspect.signature(body).parameters.values():
            by_name = p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)
            if p.kind is not p.VAR_KEYWORD and not (by_name and p.name in self.parameters):
                wanted = ", ".join(self.parameters)
                raise ValueError(
                    f"{body.__name__} must take some of ({wanted}), as {self.id} names them, and"
                    f" perhaps **rest. It takes {p}"
                )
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


def having(cases: Sequence[Any], values: Mapping[str, Any]) -> list[Any]:
    """The cases, or the functions that make them, with some arguments replaced."""

    def replaced(case: Any) -> Any:
        if callable(case):
            return lambda rng: {**case(rng), **values}
        return {**case, **values}

    return [replaced(case) for case in cases]


def require_globals(values: Any, id: str) -> None:
    """Refuse globals that could not be set in a student's code."""
    if not isinstance(values, Mapping):
        raise TypeError(f"globals must be a dictionary of names and values, not {values!r:.60}")
    for name, value in values.items():
        # R's names may have dots.
        is_name = isinstance(name, str) and name.replace(".", "_").isidentifier()
        if not is_name or keyword.iskeyword(name):
            raise ValueError(f"{name!r} cannot be the name of a global")
        if name == id:
            raise ValueError(f"{name} is the name of the exercise, so it cannot be a global")
        require_plain(name, value)


def explanation(mistake: Body) -> str:
    return " ".join((mistake.__doc__ or "").split())


def only(explanations: Sequence[str]) -> str | None:
    """The one explanation, or None if there are several: then no mistake is named."""
    return explanations[0] if len(explanations) == 1 else None


def _parameters(body: Body) -> tuple[str, ...]:
    return tuple(inspect.signature(body).parameters)


def in_r(
    *, indices: Iterable[str] = (), wording: Mapping[str, str] | None = None
) -> Callable[[Kind], Kind]:
    """Adapt the exercise that is declared below this decorator to students who write R.

    `indices` names what holds positions or labels that count from 0, and so from 1 in R: a
    parameter, `"return"` for the result or `"return.1"` for the second of several, and for a
    function argument `f`, its parameter `"f.name"` or its result `"f.return"`.

    `wording` maps passages of the statement to what R's says in their place, in order.
    """
    places = frozenset([indices] if isinstance(indices, str) else indices)

    def declare(exercise: Kind) -> Kind:
        if not isinstance(exercise, Exercise):
            raise TypeError("@in_r goes above the decorator that declares the exercise")
        brief = exercise.brief
        for place in sorted(places):
            if place.split(".")[0] not in brief.parameters and not _is_result(place):
                raise ValueError(f"indices names {place!r}, which {brief.id} does not take")
        passages = tuple((" ".join(old.split()), new) for old, new in (wording or {}).items())
        for passage, _ in passages:
            if passage not in " ".join(brief.task.split()):
                raise ValueError(f"wording names {passage!r}, which {brief.id} does not say")
        exercise.brief = replace(brief, indices=places, r_wording=passages)
        return exercise

    return declare


def _is_result(place: str) -> bool:
    return bool(re.fullmatch(r"return(\.\d+)?", place))
