"""How each language spells the pieces of a binding. In a template, `□` stands for the call."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from fairdraw.sandbox.signatures import FRESH_SEED
from fairdraw.submissions.program import Language

CALL = "□"

#: How a part of a result is reached.
Access = Literal["name", "attribute", "position", "column", "row"]


@dataclass(frozen=True)
class CallSyntax:
    first_index: int
    length: str
    element: str
    vector: str
    uniform: str
    uniforms: str
    seed: str
    transposed: str
    #: Several parts of a result, as the columns of one array.
    side_by_side: str
    without_first: str
    last: str
    #: One draw from each call, and however many each call gives.
    replicated: str
    gathered: str


_PYTHON = CallSyntax(
    first_index=0,
    length="len({})",
    element="{}[{}]",
    vector="np.array([{}])",
    uniform="rng.random()",
    uniforms="rng.random(size)",
    seed=FRESH_SEED,
    transposed="np.transpose(□)",
    side_by_side="np.column_stack(□)",
    without_first="□[1:]",
    last="□[-1]",
    replicated="[□ for _ in range(size)]",
    gathered="draws_of(size, lambda: □)",
)
_R = CallSyntax(
    first_index=1,
    length="NROW({})",
    element="{}[{}]",
    vector="c({})",
    uniform="runif(1)",
    uniforms="runif(size)",
    seed="sample.int(1e9, 1)",
    transposed="t(□)",
    side_by_side="do.call(cbind, □)",
    without_first="tail(□, -1)",
    last="tail(□, 1)",
    replicated="replicate(size, □, simplify = FALSE)",
    gathered="draws_of(size, □)",
)
CALL_SYNTAX: dict[Language, CallSyntax] = {"python": _PYTHON, "r": _R}


def picking(access: Access, keys: Sequence[str | int], language: Language) -> str:
    """The template that takes one or several parts of a result. Positions count from 0."""
    first = CALL_SYNTAX[language].first_index
    spelt = [
        str(key + first) if isinstance(key, int) else json.dumps(key, ensure_ascii=False)
        for key in keys
    ]
    listed = ", ".join(spelt)
    if language == "r":
        index = listed if len(keys) == 1 else f"c({listed})"
        if access == "column":
            return f"□[, {index}]"
        if access == "row":
            return f"□[{index}, ]"
        if len(keys) > 1:
            return f"□[{index}]"
        if str(keys[0]).replace(".", "_").isidentifier():
            return f"□${keys[0]}"
        return f"□[[{index}]]"
    if access == "column":
        return f"np.asarray(□)[:, {listed if len(keys) == 1 else f'[{listed}]'}]"
    if access == "attribute":
        return f"□.{keys[0]}" if len(keys) == 1 else f"attrgetter({listed})(□)"
    return f"□[{listed}]" if len(keys) == 1 else f"itemgetter({listed})(□)"


def with_globals(template: str, values: dict[str, str], language: Language) -> str:
    """The template, evaluated while some of the student's globals hold other values."""
    if not values:
        return template
    if language == "r":
        listed = ", ".join(f"{name} = {value}" for name, value in values.items())
        return f"with_globals({template}, {listed})"
    listed = ", ".join(f"{name}={value}" for name, value in values.items())
    return f"with_globals(lambda: {template}, {listed})"
