"""The call that a starter gives for each exercise, for a student to try their function on."""

import ast
import textwrap
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from fairdraw.checks.brief import Brief
from fairdraw.checks.calls import require_plain
from fairdraw.checks.compiled import Check
from fairdraw.checks.exercise import Exercise, Kind
from fairdraw.checks.r_snippets import in_r
from fairdraw.checks.seeds import PUBLIC_SEED, stream
from fairdraw.checks.snippets import snippet
from fairdraw.sandbox.provided import source_of
from fairdraw.submissions.program import Language

_WIDTH = 88


def example(**arguments: Any) -> Callable[[Kind], Kind]:
    """Give some arguments for a starter's example call of the exercise declared below.

    The others come from a public case. Use it where that has long data, or a function that is
    secret or too involved for R. A function here must be marked `@provided`.
    """

    def declare(exercise: Kind) -> Kind:
        if not isinstance(exercise, Exercise):
            raise TypeError("@example goes above the decorator that declares the exercise")
        for name, value in arguments.items():
            if name not in exercise.parameters or name == "rng":
                raise ValueError(f"@example names {name!r}, which is no argument of {exercise.id}")
            if callable(value) and not source_of(value):
                raise ValueError(f"@example writes `{name}` out, so it must be marked @provided")
            require_plain(name, value)
        exercise.example = arguments
        return exercise

    return declare


def example_calls(exercise: Exercise, check: Check[Any]) -> dict[Language, str]:
    """The shortest call on the check's cases, in each language that can say one."""
    brief = exercise.brief
    calls = check.small_calls(stream(PUBLIC_SEED, brief.id, "example"))
    written = []
    for call in calls:
        given = call.arguments if callable(exercise.cases[0]) else exercise.cases[0]
        drawn = {name: _rounded(v) for name, v in call.arguments.items() if name not in given}
        written.append(snippet(brief, {**call.arguments, **drawn, **exercise.example}))
    # The result is shown as it is, and a function that was written for the example needs no shift.
    as_they_are = {"return", *(name for name, value in exercise.example.items() if callable(value))}
    indices = frozenset(p for p in brief.indices if p.partition(".")[0] not in as_they_are)
    examples: dict[Language, str] = {}
    for code in sorted(filter(None, written), key=len):
        statements = [s for s in ast.parse(code).body if not _is_numpy_import(s)]
        examples.setdefault("python", _wrapped(_by_name(statements, brief)))
        others = [s for s in statements if not isinstance(s, ast.Import | ast.ImportFrom)]
        binding = f"{{ {'; '.join(brief.usage.in_r(brief.id))} }}" if brief.usage else None
        if translated := in_r(others, replace(brief, indices=indices), binding):
            examples.setdefault("r", _wrapped(translated))
    return examples


def _rounded(value: Any) -> Any:
    """What a check has drawn, such as a kernel's state, with few enough digits to read."""
    if not isinstance(value, np.ndarray | float) or np.asarray(value).dtype.kind != "f":
        return value
    return np.vectorize(lambda number: float(f"{number:.3g}"), otypes=[float])(value)


def _is_numpy_import(statement: ast.stmt) -> bool:
    """Every starter begins with it."""
    return ast.unparse(statement) == "import numpy as np"


def _by_name(statements: list[ast.stmt], brief: Brief) -> str:
    """The snippet with each argument under its name, as the stub beside it spells them."""
    match statements:
        case [*definitions, ast.Expr(ast.Call(args=[ast.Call(args=values)]))]:
            name = "use" if brief.usage else brief.id
            if brief.usage:
                definitions += ast.parse(brief.usage.as_function(brief.id)).body
            elif brief.method:
                name = "{}().{}".format(*brief.method)
            pairs = zip(brief.parameters, map(ast.unparse, values), strict=True)
            call = f"{name}({', '.join(f'{key}={value}' for key, value in pairs)})"
            return "\n".join([*map(ast.unparse, definitions), f"print({call})"])
    raise AssertionError("a snippet ends by printing its call")


def _wrapped(code: str) -> str:
    """The code, with the call on its last line broken after commas."""
    *definitions, call = filter(None, code.split("\n"))
    if "'" not in call and '"' not in call:  # A break within text would change it.
        glued = call.replace(" ", "\0").replace(",\0", ", ")
        lines = textwrap.wrap(
            glued, _WIDTH, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
        )
        call = "\n".join(lines).replace("\0", " ")
    return "\n".join([*definitions, call])
