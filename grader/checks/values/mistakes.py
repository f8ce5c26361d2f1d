"""Names the declared mistake behind wrong values, if one accounts for every answer."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fairdraw.checks.exercise import only
from fairdraw.checks.values.examples import Answer, Example, as_answer, through

_OVERFLOW = (
    "Your formula is right, but on this input it overflows, underflows or divides 0 by 0. Stay on"
    " the log scale where you can, and subtract the largest term before you take `exp`."
)
_INACCURATE = (
    "Your code fails only on an unusual input. Look for a step that loses accuracy there, for"
    " clipping or an added ε, or for a limit or a special case that it runs into."
)


def declared_mistakes(examples: Sequence[Example], answers: Sequence[Answer]) -> list[str]:
    """The declared mistakes that give every one of these answers."""
    pairs = list(zip(examples, answers, strict=True))
    named = []
    for mistake in examples[0].mistaken:
        if all(example.gives(mistake, answer) for example, answer in pairs):
            named.append(mistake)
    return named


def diagnose_shape(example: Example, value: Any) -> str | None:
    """The declared mistake that returns this same value of the wrong shape."""
    try:
        # Several values come back from a worker as a list.
        several = len(example.result) > 1 and isinstance(value, list)
        result = as_answer(tuple(value) if several else value)
        answer = through(example.compare, result, example.arguments)
    except Exception:  # The exercise's `compare` cannot be expected to take every wrong value.
        return None
    return only([mistake for mistake in example.mistaken if example.gives(mistake, answer)])


def diagnose_extreme(ordinary: Sequence[Example], failed: Example, answer: Answer | None) -> str:
    """The explanation of a wrong answer, or of an arithmetic error, on an extreme input alone."""
    named = []
    for mistake in failed.mistaken:
        if failed.gives(mistake, answer) and all(e.accepts(e.mistaken[mistake]) for e in ordinary):
            named.append(mistake)
    finite = answer and all(np.isfinite(part).all() for part in answer)
    return only(named) or (_INACCURATE if finite else _OVERFLOW)
