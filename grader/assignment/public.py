"""The mark for helpers and data that a release may hand to students."""

import dis
import sys
from types import FrameType
from typing import TypeVar

Value = TypeVar("Value")

#: Python may let two equal constants of these types be one object, which is then known by name too.
SHAREABLE = int, float, complex, str, bytes, tuple, type(None)

#: Each marked value by its `key`. Holding the value keeps its identity from being used again.
_marked: dict[tuple[int, str], object] = {}


def public(value: Value) -> Value:
    """Let a release hold a function or a value that one of your checks uses.

    Write `@public` above a function, or `GRID = public(...)` for data. A function that is made
    inside another takes the values that it encloses along.
    """
    name = _assigned_name(sys._getframe(1)) if isinstance(value, SHAREABLE) else ""
    _marked[key(name, value)] = value
    return value


def is_marked(name: str, value: object) -> bool:
    return key(name, value) in _marked


def key(name: str, value: object) -> tuple[int, str]:
    """What tells this value from any other, so that marking one 3 does not mark every 3."""
    return id(value), name if isinstance(value, SHAREABLE) else ""


def _assigned_name(caller: FrameType) -> str:
    """The name that is about to be given to the result of the call that `caller` is making."""
    later = (i for i in dis.get_instructions(caller.f_code) if i.offset > caller.f_lasti)
    following = next(i for i in later if i.opname != "EXTENDED_ARG")
    if not following.opname.startswith("STORE_"):
        raise ValueError("mark a number, a text or a tuple by itself, as in N = public(10)")
    return str(following.argval)
