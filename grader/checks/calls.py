"""Calls and their arguments, written as a student would type them."""

from typing import Any

import numpy as np

from fairdraw.sandbox.runner import Arguments


def show_call(function: str, arguments: Arguments) -> str:
    """The call on one line, with long arguments left as `...`."""
    shown = {name: show_value(value) for name, value in arguments.items()}
    listed = ", ".join(
        f"{name}={text if len(text) <= 40 else '...'}" for name, text in shown.items()
    )
    return f"{function}({listed})"


def name_of(function: object, otherwise: str) -> str:
    name = getattr(function, "__name__", "")
    return name if name.isidentifier() else otherwise


def show_value(value: Any) -> str:
    if callable(value):
        return name_of(value, "...")
    if isinstance(value, np.ndarray | np.generic):
        if value.size > 60:
            return np.array2string(np.asarray(value), threshold=60, precision=6, separator=", ")
        value = value.tolist()
    if isinstance(value, list | tuple):
        items = ", ".join([*map(show_value, value[:60]), *["..."] * (len(value) > 60)])[:2000]
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    return repr(float(f"{value:.12g}")) if isinstance(value, float) else repr(value)[:2000]
