"""Stores a compiled exercise whole, for another process that has read the same assignment.

Unlike a release's pickle, a snapshot holds secrets, and only this very Python can load it.

What was there before compiling, such as the exercise's functions and data, is not stored but
numbered, and found again by its number. That is sound only if it is the same in both processes,
which the same source does not ensure: it may draw its data without a seed. So a snapshot goes with
a digest of those objects, and none is taken if compiling has changed them, as a solution does that
sets a global for a check to read. A function that was made while compiling goes as its bytecode.
"""

import hashlib
import io
import marshal
import pickle
import sys
from contextlib import suppress
from functools import cache, reduce
from importlib import import_module
from random import Random
from types import CellType, FunctionType, MappingProxyType, ModuleType, NoneType, SimpleNamespace
from typing import Any

from numpy import ndarray
from numpy.random import Generator, RandomState

from fairdraw.assignment.dependencies import is_library, references
from fairdraw.checks.exercise import Exercise


class Snapshots:
    """Takes and restores them for one exercise."""

    def __init__(self, exercise: Exercise) -> None:
        self._exercise = exercise
        #: Of all that the exercise leads to. Without one, no snapshot can be taken.
        self.digest, self._declared = _walked(exercise)

    def take(self, value: object) -> bytes | None:
        """The value as bytes, or None if they would not do, as where it holds a lock."""
        is_ours = self._exercise.solution.__module__.startswith("fairdraw.")
        if not self.digest or not (is_ours or _walked(self._exercise)[0] == self.digest):
            return None
        numbers = {id(each): number for number, each in enumerate(self._declared)}

        class Pickler(pickle.Pickler):
            def persistent_id(self, value: object) -> int | None:
                return numbers.get(id(value))

            def reducer_override(self, value: Any) -> Any:
                return _reduce(value)

        stream = io.BytesIO()
        with suppress(Exception):
            Pickler(stream, protocol=5).dump(value)
            return stream.getvalue()
        return None

    def restore(self, snapshot: bytes) -> Any:
        declared = self._declared

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, number: int) -> object:
                return declared[number]

        return Unpickler(io.BytesIO(snapshot)).load()


@cache
def snapshots_of(exercise: Exercise) -> Snapshots:
    """Ask before compiling, which may change what the exercise holds."""
    return Snapshots(exercise)


def _walked(exercise: Exercise) -> tuple[str | None, list[object]]:
    """A digest of all that the exercise now leads to, if one can be had, and those objects."""
    digest = hashlib.sha256()
    walk = _Walk(SimpleNamespace(write=digest.update))
    with suppress(Exception):  # An author's objects may refuse a pickle in any way.
        walk.dump(exercise)
        return digest.hexdigest(), list(walk.met.values())
    return None, []


class _Walk(pickle.Pickler):
    """Writes an exercise, and all that its code uses, in the same way in every process."""

    def __init__(self, file: Any) -> None:
        super().__init__(file, protocol=4)
        #: The objects that have an identity of their own, in order.
        self.met: dict[int, object] = {}

    def persistent_id(self, value: object) -> bytes | None:
        # Which texts are one object, and the order of a set, differ from process to process.
        if isinstance(value, str):
            return ascii(value).encode()
        if isinstance(value, set | frozenset):
            return ascii(sorted(map(ascii, value))).encode()
        if isinstance(value, ModuleType) or (
            isinstance(value, type) and is_library(value.__module__)
        ):
            return value.__name__.encode()
        # Every SciPy law holds an unseeded one. What was drawn from it shows by itself.
        if isinstance(value, Generator | RandomState | Random):
            return b"a generator"
        if not isinstance(value, NoneType | int | float | bytes | tuple):
            self.met.setdefault(id(value), value)
        return None

    def reducer_override(self, value: Any) -> Any:
        """What is written is never loaded, so any class will do to stand for a function."""
        if isinstance(value, FunctionType):
            used: object = [cell.cell_contents for cell in value.__closure__ or ()]
            if not is_library(value.__globals__.get("__name__") or "builtins"):
                used = references(value), value.__defaults__, value.__kwdefaults__, vars(value)
            elif _is_importable(value):
                used = None
            return SimpleNamespace, (), (value.__qualname__, used)
        if isinstance(value, type):
            # From Python 3.14 on, a class's annotations are a function, which decides nothing.
            own = [each for name, each in vars(value).items() if not name.startswith("__annotate")]
            own = [getattr(each, "__func__", each) for each in own]
            plain = [each for each in own if isinstance(each, FunctionType | ndarray | float | int)]
            named = [each for name, each in vars(value).items() if not name.startswith("__")]
            stores = [each for each in named if isinstance(each, list | dict)]
            return SimpleNamespace, (), (value.__qualname__, value.__bases__, plain, stores)
        if hasattr(type(value), "cache_info"):
            return SimpleNamespace, (), [value.__wrapped__]
        if isinstance(value, MappingProxyType):
            return SimpleNamespace, (), [*value.items()]
        return NotImplemented


def _reduce(value: Any) -> Any:
    if isinstance(value, ModuleType):
        return import_module, (value.__name__,)
    if isinstance(value, MappingProxyType):
        return _read_only, (dict(value),)
    if isinstance(value, CellType):
        with suppress(ValueError):  # It is empty.
            return _cell, (), [value.cell_contents], None, None, _fill
        return _cell, ()
    if not isinstance(value, FunctionType) or _is_importable(value):
        return NotImplemented
    module = value.__globals__["__name__"]
    if vars(sys.modules[module]) is not value.__globals__:
        raise pickle.PicklingError(f"{value.__name__} belongs to no module")
    state = {name: getattr(value, name) for name in _OF_A_FUNCTION}
    arguments = marshal.dumps(value.__code__), module, value.__closure__
    return _function, arguments, state, None, None, _furnish


_OF_A_FUNCTION = """__name__ __qualname__ __module__ __doc__ __defaults__ __kwdefaults__
    __dict__""".split()


def _is_importable(function: FunctionType) -> bool:
    with suppress(KeyError, AttributeError):
        module: object = sys.modules[function.__module__]
        return reduce(getattr, function.__qualname__.split("."), module) is function
    return False


def _read_only(items: dict[Any, Any]) -> object:
    return MappingProxyType(items)


def _cell() -> CellType:
    return CellType()


def _fill(cell: CellType, contents: list[object]) -> None:
    [cell.cell_contents] = contents


def _function(code: bytes, module: str, closure: tuple[CellType, ...] | None) -> FunctionType:
    return FunctionType(marshal.loads(code), vars(import_module(module)), closure=closure)


def _furnish(function: FunctionType, state: dict[str, Any]) -> None:
    for name, value in state.items():
        setattr(function, name, value)
