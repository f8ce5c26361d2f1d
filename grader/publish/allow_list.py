"""The one rule for what a release may hold.

A check goes out with the functions that its exercise hands to it: `compare`, `summary`, `target`,
a custom check and the like. Each may use only its arguments, libraries and what is public. Public
is what the author has marked, what a handed-out module defines, and what a public case shows. A
helper that is public is held to the same rule. Anything else keeps the check for grading.

Two kinds of function are not let through just because the check was handed them: those that the
solution calls, and those in a case, since either may be the secret of the exercise.
"""

import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from types import BuiltinFunctionType, FunctionType, ModuleType, NoneType, SimpleNamespace
from typing import Any

import numpy as np

from fairdraw.assignment import dependencies
from fairdraw.assignment.dependencies import is_library, reach
from fairdraw.assignment.pickling import Unportable
from fairdraw.assignment.public import SHAREABLE, is_marked, key
from fairdraw.assignment.solutions.functions import LecturersCode
from fairdraw.assignment.tasks import Assignment
from fairdraw.checks.exercise import Exercise
from fairdraw.publish.secrets import answers, exercises_beside
from fairdraw.sandbox.provided import source_of


class AllowList:
    def __init__(self, assignment: Assignment) -> None:
        self._handed_out = {path.resolve() for path in assignment.data_files.values()}
        exercises = exercises_beside(assignment)
        #: What each solution, mistake, right answer and hidden check is, by the function.
        self._answers = {body: what for e in exercises for body, what in answers(e)}
        #: The exercise whose solution calls each helper.
        self._callers: dict[FunctionType, str] = {}
        #: The author's own `functools.partial`s, as against those that a check makes of a case.
        self._partials: set[partial[Any]] = set()
        for exercise in exercises:
            for value in reach(exercise.solution):
                if isinstance(value, FunctionType):
                    self._callers.setdefault(value, exercise.original.id)
            self._partials |= {value for value in reach(exercise) if isinstance(value, partial)}
        #: What students have anyway, by `key`.
        self._given = {key(name, value): value for name, value in self._given_values(assignment)}
        #: The names of the instructor's own functions that have been written.
        self.released: set[str] = set()

    def inspect(self, value: object) -> None:
        """Raise Unportable if this object, met while a check is stored, may not go out."""
        if isinstance(value, Exercise):
            raise Unportable(f"it calls the solution of {value.id}")
        if isinstance(value, LecturersCode) and not value.is_public:
            raise Unportable(f"it needs {value.name}, from your document")
        if isinstance(value, Path) and value.is_absolute():
            raise Unportable(f"it needs {value.name}, by a path of this machine")
        if isinstance(value, partial) and value in self._partials and not is_marked("", value):
            raise Unportable("it needs a `functools.partial` that is not marked public")
        if isinstance(value, FunctionType) and not is_library(value.__module__):
            self._inspect_function(value)

    def note(self, value: object) -> None:
        """Inspect what is being written, and remember the instructor's own functions."""
        self.inspect(value)
        if isinstance(value, FunctionType) and not is_library(value.__module__.partition(".")[0]):
            self.released.add(value.__name__)
        if isinstance(value, LecturersCode):
            self.released.add(value.name)

    def inspect_inputs(self, exercise: Exercise, inputs: Iterable[Mapping[str, Any]]) -> None:
        """Refuse a function in a case that is not public. The catalogue's are open to all."""
        if exercise.solution.__module__.startswith("fairdraw.exercises."):
            return
        for case in *inputs, exercise.brief.globals:
            for name, value in case.items():
                if isinstance(value, LecturersCode):
                    if not value.is_public:
                        raise Unportable(f"its argument `{name}` is no R function under `given`")
                elif callable(value) and not self._is_public(name, value):
                    raise Unportable(f"its argument `{name}` is not marked @provided or @public")

    def _inspect_function(self, function: FunctionType) -> None:
        name = function.__name__
        if function in self._answers:
            raise Unportable(f"it needs {self._answers[function]}")
        if not self._is_public(name, function):
            if caller := self._callers.get(function):
                raise Unportable(f"it needs {name}, which the solution of {caller} calls")
            if function.__module__.startswith("fairdraw.reference"):
                raise Unportable(f"it needs {name}, from the library of solutions")
        enclosed = function.__code__.co_freevars if is_marked(name, function) else ()
        used = dependencies.references(function) | dependencies.borrowed_defaults(function)
        if not source_of(function):
            used |= vars(function)
        if "__file__" in used:
            raise Unportable(f"{name} looks beside its own file")
        for other, value in used.items():
            if value is not function and (other not in enclosed or callable(value)):
                self._require_public(other, value, name)

    def _require_public(self, name: str, value: object, user: str) -> None:
        if self._is_public(name, value):
            return
        if isinstance(value, SimpleNamespace):  # As much of a course's module as is used.
            for attribute, part in vars(value).items():
                self._require_public(attribute, part, user)
            return
        self.inspect(value)  # If it is a secret, that is the better reason.
        mark = "put @public above it" if callable(value) else f"write {name} = public(...)"
        raise Unportable(
            f"{user} uses {name}, which is not marked public. If students may read it, {mark}"
        )

    def _is_public(self, name: str, value: Any) -> bool:
        if is_marked(name, value) or source_of(value) or key(name, value) in self._given:
            return True
        if hasattr(type(value), "cache_info"):
            return self._is_public(name, value.__wrapped__)
        if isinstance(value, FunctionType) and not is_library(value.__module__):
            return Path(value.__code__.co_filename).resolve() in self._handed_out
        return _is_librarys(value)

    def _given_values(self, assignment: Assignment) -> Iterator[tuple[str, object]]:
        """The data of the handed-out modules, of the public cases and of the sheet's globals."""
        holders: list[Any] = []
        for module in list(sys.modules.values()):
            file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
            if file and self._handed_out and Path(file).resolve() in self._handed_out:
                holders.append(vars(module))
        for task in assignment.tasks:
            exercise = task.declared
            holders += [*exercise.cases, *getattr(exercise, "extreme", ()), exercise.brief.globals]
        for holder in holders:
            if isinstance(holder, Mapping):
                for name, value in holder.items():
                    if not callable(value):
                        yield name, value


def _is_librarys(value: Any) -> bool:
    """Whether it is a library's own, as `np.log` and `math.pi` are, with nothing of a course's."""
    if isinstance(value, ModuleType):
        return is_library(value.__name__)
    if isinstance(value, SHAREABLE) and not isinstance(value, float):
        return False
    owner = getattr(value, "__self__", None)
    if callable(value) and not isinstance(owner, NoneType | ModuleType):
        return _is_librarys(owner)
    if isinstance(value, BuiltinFunctionType | np.ufunc):
        return is_library(getattr(value, "__module__", None) or "builtins")
    libraries = [module for name, module in sys.modules.items() if is_library(name)]
    return any(value is own for m in libraries for own in getattr(m, "__dict__", {}).values())
