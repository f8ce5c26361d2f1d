"""The functions that are passed to R code. `handles.R` is the worker's side."""

from collections.abc import Callable
from functools import partial
from typing import Any

from fairdraw.sandbox.handles import Handles
from fairdraw.sandbox.messages import Handle, Value
from fairdraw.sandbox.provided import source_of
from fairdraw.sandbox.r.values import EachRow, FunctionArgument


class RHandles(Handles):
    _LANGUAGE = "r"

    def pack(self, function: Any) -> Value:
        """A handle even for a provided function, since R cannot run its source."""
        if not callable(function) or self.lecturers_source(function):
            return super().pack(function)
        if isinstance(function, FunctionArgument):
            given = function
        else:
            given = FunctionArgument(function, (), ())
        number = self._add(given)
        if not source_of(given.function):
            return Handle(number)
        return Handle(number, pure=not given.draws, each=self._add(EachRow(given)))

    def _evaluate(self, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        if isinstance(function, EachRow):
            return function(partial(self._evaluate, function.given), args, kwargs or {})
        assert isinstance(function, FunctionArgument)
        args = function.arguments(args, kwargs or {})
        return function.result(super()._evaluate(function.function, args, {}))
