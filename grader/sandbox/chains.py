"""Runs many short Markov chains where the kernel is, so that no step costs a round trip."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any, TypedDict

import numpy as np


class Chains(TypedDict):
    #: The arguments that differ from chain to chain, one row for each. The state is among them.
    starts: dict[str, np.ndarray]
    state: str
    steps: int
    #: Whether one call returns all the steps, and not just the next.
    whole: bool


def run_chains(
    call: Callable[[dict[str, Any]], Any], arguments: dict[str, Any], chains: Chains
) -> dict[str, Any]:
    """Either the `paths`, of shape (chains, steps, *state), or the first `misfit` of a result."""
    state, starts = chains["state"], chains["starts"]
    first = starts[state]
    dtype = float if first.dtype.kind == "f" else first.dtype
    paths = np.empty((len(first), chains["steps"], *first.shape[1:]), dtype)
    for number, path in enumerate(paths):
        own = arguments | {name: rows[number] for name, rows in starts.items()}
        # A step is a view into the path, so filling it in fills the path.
        for step in [path] if chains["whole"] else (path[i, ...] for i in range(len(path))):
            result = call(fresh(own))
            if first.dtype == object:
                step[()] = own[state] = deepcopy(result)
            elif _fill(step, result):
                own[state] = step
            else:
                return {"misfit": result}
    return {"paths": paths}


def _fill(step: np.ndarray, result: Any) -> bool:
    """Store a result, if it is finite, and of the state's shape and kind."""
    try:
        array = as_array(result, dtype=float if step.dtype.kind == "f" else None)
        if array.shape != step.shape and array.squeeze().shape == step.squeeze().shape:
            array = array.reshape(step.shape)
        if array.shape != step.shape or not np.isfinite(array).all():
            return False
        step[...] = array
    except (TypeError, ValueError, OverflowError):
        return False
    return step.dtype.kind == "f" or bool((step == array).all())


def as_array(value: Any, dtype: type | None = None) -> np.ndarray:
    """`np.asarray`, also for a tensor that requires a gradient, or a list of such."""
    try:
        return np.asarray(value, dtype)
    except RuntimeError:
        if hasattr(value, "detach"):
            return np.asarray(value.detach(), dtype)
        if isinstance(value, list | tuple):
            return np.asarray([as_array(item) for item in value], dtype)
        raise


def fresh(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Arguments for one call, which it may change without affecting the next."""
    return {name: _copy(value) for name, value in arguments.items()}


def _copy(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.copy() if value.ndim else value.item()
    return value if callable(value) or isinstance(value, float | int) else deepcopy(value)
