"""The functions that are passed to code under test, such as a target's density.

One that is no secret is sent as source. Any other stays with the judge, and the worker gets a
*handle*: a number by which it asks the judge to make each call.
"""

import inspect
import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw.sandbox.messages import Callback, Handle, Other, Reply, Source, Value
from fairdraw.sandbox.protocol import Payload, ProtocolError
from fairdraw.sandbox.provided import source_of
from fairdraw.sandbox.tapes import GivenGenerator, TapeGenerator
from fairdraw.submissions.program import Language

#: The largest `size` that a handle will draw, which the judge's memory must hold.
_MOST_DRAWS = 10**7

_signature = lru_cache(inspect.signature)  # Reading one takes longer than a round trip.


class Handles:
    """The functions that one worker may call back."""

    _LANGUAGE: Language = "python"

    def __init__(self, rng: Generator) -> None:
        #: What the samplers among them draw from: the tape while one plays, and else `rng`.
        self.rng = rng
        self.taped: TapeGenerator | None = None
        self._functions: list[Callable[..., Any]] = []
        #: How many of them are globals, which outlast a call.
        self._lasting = 0

    def pack_globals(self, values: dict[str, Any], payload: Payload) -> Value:
        """Begin anew, with the globals of a worker that is about to load."""
        self._functions = []
        packed = payload.pack(values, self.pack)
        self._lasting = len(self._functions)
        return packed

    def start_call(self) -> None:
        """Forget the arguments of the call before."""
        del self._functions[self._lasting :]

    def pack(self, function: Any) -> Value:
        """What the worker is sent in a function's place."""
        if not callable(function):
            raise TypeError(f"a value of type {type(function).__name__} cannot be sent")
        if own := self.lecturers_source(function):
            return Source("passed", own)
        if source := source_of(function):
            return Source(function.__name__, source)
        return Handle(self._add(function))

    def lecturers_source(self, function: Any) -> str | None:
        """The code of a function of a lecturer's document, if it may run in this worker."""
        sources: dict[Language, str] = getattr(function, "sources", {})
        return sources.get(self._LANGUAGE)

    def serve(self, callback: Callback, payload: Payload) -> tuple[Reply, Payload]:
        """Make the call that the worker asks for."""
        args = payload.unpack(callback.positional, opaque)
        kwargs = payload.unpack(callback.keywords, opaque)
        if not (0 <= callback.handle < len(self._functions)):
            raise ProtocolError("a call to a function that it was not given")
        if self.taped and callback.row >= 0:
            self.taped.go_to_row(callback.row)
        result = Payload()
        try:
            with np.errstate(all="ignore"):
                value = self._evaluate(self._functions[callback.handle], args, kwargs)
            # This can fail too: the root of a negative number is complex, and so is not plain.
            return Reply(result.pack(value, self.pack)), result
        except Exception as error:
            reason = f"the function that you were given cannot take these arguments ({error})"
            return Reply(None, reason), Payload()

    def _add(self, function: Callable[..., Any]) -> int:
        self._functions.append(function)
        return len(self._functions) - 1

    def _evaluate(self, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        code = getattr(function, "__code__", None)
        if not code or "rng" not in code.co_varnames:
            return function(*args, **kwargs)
        bound = _signature(function).bind_partial(*args, **kwargs)
        if math.prod(np.ravel(bound.arguments.get("size", 1)).tolist()) > _MOST_DRAWS:
            raise ValueError(f"size is over {_MOST_DRAWS:,}")
        if "rng" in bound.signature.parameters:
            bound.arguments["rng"] = GivenGenerator(self.taped) if self.taped else self.rng
        return function(*bound.args, **bound.kwargs)


def opaque(value: object) -> Other:
    """What stands for a worker's text or function, which is only ever described, never used."""
    return value if isinstance(value, Other) else Other("something that is not plain data")
