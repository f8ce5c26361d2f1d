"""Runs in a worker, beside a lecturer's Python code. `helpers.R` does the same for R.

It is sent as text, since a confined worker cannot import fairdraw's files.
"""

import copy
import dataclasses
import inspect
import io
import json
import random
import sys
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any

import numpy as np

#: Random numbers are counted up to this many.
MOST_DRAWS = 5000
_MOST_PARTS = 12
_MOST_NUMBERS = 500_000
_GENERATORS = np.random.Generator, np.random.RandomState, random.Random
#: Which of one statement's calls are recorded.
_KEPT = 1, 2, 3, 4, 8, 16, 32, 64

_calls: list[Any] = []
_counts: list[int] = []
_state: dict[str, Any] = {"default_rng": np.random.default_rng}


def _document() -> dict[str, Any]:
    return vars(sys.modules["submission"])


# Values as JSON, which travels as its bytes: a worker's results are numbers alone.


def encoded(value: Any) -> np.ndarray:
    return _as_bytes(_tagged(value))


def _as_bytes(tagged: Any) -> np.ndarray:
    return np.frombuffer(json.dumps(tagged).encode(), np.uint8)


def _tagged(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, _GENERATORS):
        return {"generator": None}
    if hasattr(value, "columns"):
        return {"table": {str(name): _tagged(np.asarray(value[name])) for name in value.columns}}
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {"fields": {key: _tagged(item) for key, item in value.items()}}
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.size > _MOST_NUMBERS:
            return {"other": "very large array"}
        if kind := {"b": "bool", "i": "int", "u": "int", "f": "float"}.get(array.dtype.kind):
            return {"numbers": [kind, array.shape, array.ravel().tolist()]}
        value = array.tolist()
    if isinstance(value, list | tuple | range):
        return {"items": [_tagged(item) for item in value]}
    if callable(value):
        return {"function": _tagged(_portable(value))}
    return {"other": type(value).__name__}


def _portable(passed: Callable[..., Any]) -> dict[str, Any]:
    """A function as code that runs by itself, and the document's names that went into that."""
    import cloudpickle

    names = [name for name, value in _document().items() if value is passed]
    uses = set(names)

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            # A copy of a generator would give the same numbers wherever it went.
            if isinstance(value, np.random.Generator):
                return np.random.default_rng, ()
            if isinstance(value, _GENERATORS):
                return type(value), ()
            if isinstance(value, FunctionType):
                uses.update([value.__name__, *value.__code__.co_names])
            return super().reducer_override(value)

    cloudpickle.register_pickle_by_value(sys.modules["submission"])
    Pickler(stream := io.BytesIO()).dump(passed)
    source = f"import pickle\npassed = pickle.loads({stream.getvalue()!r})"
    return {"source": source, "names": names, "uses": [*uses], "parameters": [*parameters(passed)]}


# Recording calls.


class EnoughCalls(BaseException):
    """Ends a statement that has shown enough calls, and whose result nothing needs."""


def parameters(defined: Callable[..., Any]) -> dict[str, bool]:
    """Whether each parameter is required."""
    try:
        taken = inspect.signature(defined).parameters.values()
    except ValueError:  # A compiled function may not say.
        return {}
    named = [p for p in taken if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    return {p.name: p.default is p.empty for p in named}


def _arguments_of(original: Callable[..., Any] | None, args: Any, kwargs: Any) -> Any:
    if original is None:
        return _tagged({"passed": kwargs, "defaults": {}})
    signature = inspect.signature(original)
    passed = dict(signature.bind_partial(*args, **kwargs).arguments)
    left = [p for p in signature.parameters.values() if p.name not in passed]
    defaults = {p.name: p.default for p in left if p.default is not p.empty}
    return _tagged({"passed": passed, "defaults": defaults})


def noting(original: Callable[..., Any] | None) -> Callable[..., None]:
    """A function that records its arguments as `original` would take them, and does no more."""
    return lambda *args, **kwargs: _calls.append(_arguments_of(original, args, kwargs))


def recorded() -> np.ndarray:
    return _as_bytes({"items": _calls})


def allow(most: float) -> None:
    """Let the next statement make so many calls."""
    _state.update(most=most, count=0, is_inside=False)


def recording(original: Callable[..., Any]) -> Callable[..., Any]:
    """The function, which now records some of the calls that succeed, but not its own."""

    def recorder(*args: Any, **kwargs: Any) -> Any:
        if _state["is_inside"]:
            return original(*args, **kwargs)
        _state["count"] += 1
        arguments = _arguments_of(original, args, kwargs) if _state["count"] in _KEPT else None
        _state["is_inside"] = True
        try:
            result = original(*args, **kwargs)
        finally:
            _state["is_inside"] = False
        if arguments:
            _calls.append(arguments)
        if _state["count"] >= _state["most"]:
            raise EnoughCalls
        return result

    return recorder


# Counting random numbers: where a generator's next number lies in the stream that it had at first.


def restart(seed: int) -> None:
    """Give each of the document's own generators a stream of its own, from this seed."""
    for number, value in enumerate(v for v in _document().values() if isinstance(v, _GENERATORS)):
        if isinstance(value, random.Random):
            value.seed(f"{seed} {number}")
        else:
            _bits(value).state = type(_bits(value))([seed, number]).state
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)


def start(*given: Any) -> int:
    """Count from here on, in the generators that are `given` and in all that the code can reach."""
    found = [*given, *(v for v in _document().values() if isinstance(v, _GENERATORS))]
    found += [vars(np.random.mtrand)["_rand"], vars(random)["_inst"]]
    _state["watched"] = {id(each): (each, copy.deepcopy(each)) for each in found}
    _replace(_state["default_rng"], _watched_default_rng)
    return 0


def drawn(result: Any = None) -> int:
    _replace(_watched_default_rng, _state["default_rng"])
    count = 0
    for generator, before in _state["watched"].values():
        [following], stream = _next(copy.deepcopy(generator), 1), _next(before, MOST_DRAWS)
        count += stream.index(following) if following in stream else MOST_DRAWS
    return min(count, MOST_DRAWS)


def note_drawn() -> None:
    _counts.append(drawn())


def all_drawn() -> np.ndarray:
    return encoded(_counts)


def _watched_default_rng(*args: Any, **kwargs: Any) -> Any:
    generator = _state["default_rng"](*args, **kwargs)
    _state["watched"].setdefault(id(generator), (generator, copy.deepcopy(generator)))
    return generator


def _replace(old: object, new: object) -> None:
    for names in vars(np.random), _document():
        names.update({name: new for name, value in names.items() if value is old})


def _bits(generator: Any) -> Any:
    is_new = isinstance(generator, np.random.Generator)
    return generator.bit_generator if is_new else generator._bit_generator


def _next(generator: Any, count: int) -> list[int]:
    if isinstance(generator, random.Random):
        return [generator.getrandbits(32) for _ in range(count)]
    return list(_bits(generator).random_raw(count).tolist())


# Reading results.


def _as_numbers(value: Any) -> np.ndarray | None:
    try:
        array = np.asarray(value.detach() if hasattr(value, "detach") else value)
    except ValueError:  # Its rows differ in length.
        return None
    return array if array.dtype.kind in "biuf" else None


def _parts(result: Any) -> Mapping[Any, Any]:
    """A result's parts, by name or by position. One that is a whole has the key None."""
    if isinstance(result, np.ndarray | float | int):
        return {None: result}
    if dataclasses.is_dataclass(result):
        return vars(result)
    if hasattr(result, "_asdict"):
        return dict(result._asdict())
    if isinstance(result, Mapping) and all(isinstance(key, str) for key in result):
        return result
    is_uneven = isinstance(result, list) and _as_numbers(result) is None
    if (isinstance(result, tuple) or is_uneven) and 0 < len(result) <= _MOST_PARTS:
        return dict(enumerate(result))
    return {None: result}


def shapes(result: Any) -> np.ndarray:
    """Each part's key, and its shape if it is numbers."""
    arrays = {key: _as_numbers(part) for key, part in _parts(result).items()}
    return encoded([[key, None if array is None else array.shape] for key, array in arrays.items()])


def read(result: Any, keys: list[Any], layout: str) -> Any:
    """Some parts of a result, laid out as `functions.Layout` says."""
    parts = [result] if keys == [None] else [_parts(result)[key] for key in keys]
    if layout == "transposed":
        parts = [np.transpose(part) for part in parts]
    if len(parts) == 1:
        return parts[0]
    return tuple(parts) if layout in ("apart", "numbers") else np.column_stack(parts)


def summaries(summary: Callable[..., Any], results: Any, arguments: dict[str, Any]) -> np.ndarray:
    """The names of a summary's numbers, and a row of those for each result."""
    names: list[str] = []
    rows = []
    for result in results:
        numbers = {}
        for key, part in _parts(summary(result, **arguments)).items():
            for place, number in enumerate(np.ravel(part)):
                numbers[f"{key}{place + 1}" if np.size(part) > 1 else str(key)] = number
            names = list(numbers) if isinstance(key, str) else []
        rows.append(list(numbers.values()))
    return encoded([names, np.array(rows, float)])
