"""Writes calls of the helpers in either language, and reads the values that they send back."""

import json
import keyword
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any

import numpy as np
from msgspec.structs import replace

from fairdraw.sandbox.attributes import attributes_of, with_attributes
from fairdraw.sandbox.signatures import variable
from fairdraw.submissions.program import Language, Program, Snippet

#: The file of the statements that are ours, and not the lecturer's.
OURS = "fairdraw"

_MODULE = "_fairdraw"
_CONSTANTS = {None: "NULL", True: "TRUE", False: "FALSE"}


class FrameColumns(dict[str, Any]):
    """A data frame's columns."""


@dataclass(frozen=True)
class Opaque:
    """Something that cannot leave its worker, by the name of its class."""

    kind: str


GENERATOR = Opaque("generator")


def with_helpers(program: Program) -> Program:
    """The program with the helpers put first.

    They are run from a text, so that no error is traced to a line of theirs.
    """
    text = json.dumps(_helpers(program.language))
    if program.language == "r":  # Out of the reach of the document's own names.
        home = ".fairdraw <- new.env(parent = baseenv())"
        first = f"{home}; eval(str2expression({text}), .fairdraw)"
    else:
        first = f"import {_MODULE}"
        modules = {**program.modules, _MODULE: [Snippet(f"exec({text})", _MODULE)]}
        program = replace(program, modules=modules)
    if program.script_start is not None:
        program = replace(program, script_start=program.script_start + 1)
    return replace(program, snippets=[Snippet(first, OURS, line=0), *program.snippets], notes=[])


@cache
def _helpers(language: Language) -> str:
    name = "helpers.R" if language == "r" else "helpers.py"
    return (resources.files(__package__) / name).read_text("utf-8")


def helper(name: str, language: Language, *arguments: str) -> str:
    owner = ".fairdraw$" if language == "r" else f"{_MODULE}."
    return f"{owner}{name}({', '.join(arguments)})"


def global_named(name: str, language: Language) -> str:
    """A name of the document's, even where an argument has the same."""
    if language == "r":
        return f".GlobalEnv${variable(name, 'r')}"
    return f"globals()[{name!r}]"


def named(sources: Mapping[str, str], language: Language) -> str:
    return ", ".join(f"{variable(name, language)}={source}" for name, source in sources.items())


def mapping(sources: Mapping[str, str], language: Language) -> str:
    """A named list, or a dictionary."""
    if language == "r":
        return f"base::list({named(sources, 'r')})"
    return f"{{{', '.join(f'{name!r}: {source}' for name, source in sources.items())}}}"


def identifier(name: str) -> str:
    """A name, such as R's `n.iter` or `lambda`, as Python can spell it.

    Students' own spellings still match.
    """
    name = re.sub(r"\W", "_", name)
    return f"{name}_" if keyword.iskeyword(name) else name


def literal(value: Any, language: Language) -> str:
    """Plain data as code. A regular list of numbers is an array."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return mapping({name: literal(item, language) for name, item in value.items()}, language)
    if isinstance(value, list):
        items = ", ".join(literal(item, language) for item in value)
        depth = _depth(value)
        if language == "r":
            return f"base::{({1: 'c', 2: 'rbind'}).get(depth, 'list')}({items})"
        return f"__import__('numpy').array([{items}])" if depth else f"[{items}]"
    if isinstance(value, float) and not math.isfinite(value):
        return f"as.numeric('{value}')" if language == "r" else f"float('{value}')"
    if language == "r" and (value is None or isinstance(value, bool)):
        return _CONSTANTS[value]
    if isinstance(value, str | int | float | None):
        if isinstance(value, str):
            return json.dumps(value, ensure_ascii=False)
        return repr(value)
    return json.dumps(str(value))  # A date or a time.


def _depth(items: list[Any]) -> int:
    """How many axes a list has as an array of numbers, or 0 if it is none."""
    try:
        array = np.array(items)
    except ValueError:
        return 0
    return array.ndim if array.dtype.kind in "biuf" else 0


def decoded(sent: Any, function: Callable[[dict[str, Any]], Any] = dict) -> Any:
    """What the helpers' `encoded` made bytes of. `function` gets the fields of each function."""

    def read(value: Any) -> Any:
        match value:
            case {"numbers": [kind, shape, numbers]}:
                array = np.array(numbers, kind).reshape(shape)
                return array if shape else array.item()
            case {"items": items}:
                return [read(item) for item in items]
            case {"labelled": [entries, attributes]}:
                return with_attributes(read(entries), attributes)
            case {"fields": fields}:
                return {name: read(item) for name, item in fields.items()}
            case {"table": columns}:
                return FrameColumns({name: read(column) for name, column in columns.items()})
            case {"function": fields}:
                return function(read(fields))
            case {"generator": _}:
                return GENERATOR
            case {"other": kind}:
                return Opaque(kind)
        return value

    return read(json.loads(np.asarray(sent, np.uint8).tobytes()))


def opaque_in(value: Any, but: Opaque | None = None) -> Opaque | None:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return next(filter(None, (opaque_in(item, but) for item in value)), None)
    return value if isinstance(value, Opaque) and value != but else None


def same(one: Any, other: Any) -> bool:
    """Whether two values are equal, bit for bit."""
    if attributes_of(one) != attributes_of(other):
        return False
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same(one[key], other[key]) for key in one)
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(same, one, other))
    if isinstance(one, np.ndarray | float) and isinstance(other, np.ndarray | float):
        return bool(np.array_equal(one, other, equal_nan=True))
    return type(one) is type(other) and bool(one == other)
