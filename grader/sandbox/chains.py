"""Runs many short Markov chains where the kernel is, so that no step costs a round trip."""

from collections.abc import Callable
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
    kind, shape = starts[state].dtype.kind, starts[state].shape[1:]
    paths = np.empty(
        (len(starts[state]), chains["steps"], *shape), object if kind == "O" else float
    )
    for number, path in enumerate(paths):
        own = arguments | {name: rows[number] for name, rows in starts.items()}
        # A step is a view into the path, so filling it in fills the path.
        for step in [path] if chains["whole"] else (path[i, ...] for i in range(len(path))):
            result = call({name: _copy(value) for name, value in own.items()})
            if kind == "O":
                step[()] = own[state] = deepcopy(result)
            elif _fill(step, result):
                whole_numbers = kind in "biu" and np.all(step == step.round())
                own[state] = step.astype(starts[state].dtype) if whole_numbers else step
            else:
                return {"misfit": result}
    return {"paths": paths}


def _fill(step: np.ndarray, result: Any) -> bool:
    try:
        array = np.asarray(result, dtype=float)
    except (TypeError, ValueError):
        return False
    if array.shape != step.shape:
        if array.squeeze().shape != step.squeeze().shape:
            return False
        array = array.reshape(step.shape)
    step[...] = array
    return bool(np.isfinite(array).all())


def _copy(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.copy() if value.ndim else value.item()
    return value if callable(value) or isinstance(value, float | int) else deepcopy(value)
