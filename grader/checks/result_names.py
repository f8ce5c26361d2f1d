"""Names the results of a solution that returns several: as declared, or as its source does."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Sequence
from typing import Any

from fairdraw.sandbox.worker.plain import bare_name


def result_names(solution: Callable[..., Any], declared: Sequence[str] | None) -> tuple[str, ...]:
    """One name for each result, or none for a single result. A nameless result gets ""."""
    if declared is None:
        names = _returned_names(solution)
        if len(names) < 2:
            return ()
        # Students' names are matched in any letter case, so `X` and `x` would be confused.
        bare = [bare_name(name) for name in names]
        return tuple(name if bare.count(bare_name(name)) == 1 else "" for name in names)
    if isinstance(declared, str) or not all(isinstance(name, str) for name in declared):
        raise TypeError(f'returns must be a tuple of names, as in ("mean", "sd"), not {declared!r}')
    if len({bare_name(name) for name in declared} - {""}) < max(len(declared), 2):
        raise ValueError("returns needs two or more names, which differ by more than letter case")
    return tuple(declared)


def _returned_names(solution: Callable[..., Any]) -> list[str]:
    """Read the solution's last statement, if it returns a tuple, a dictionary or a namedtuple."""
    try:
        definition = ast.parse(textwrap.dedent(inspect.getsource(solution))).body[0]
    except (OSError, TypeError, SyntaxError):  # It has no source of its own.
        return []
    match definition:
        case ast.FunctionDef(body=[*_, ast.Return(value=value)]):
            pass
        case _:
            return []
    match value:
        case ast.Tuple(elts=parts) if not any(isinstance(part, ast.Starred) for part in parts):
            return [part.id if isinstance(part, ast.Name) else "" for part in parts]
        case ast.Dict(keys=keys) | ast.Call(ast.Attribute(attr="DataFrame"), [ast.Dict(keys)]):
            return [str(key.value) if isinstance(key, ast.Constant) else "" for key in keys]
        case ast.Call(func=ast.Name(id="dict"), keywords=keywords):
            return [keyword.arg or "" for keyword in keywords]
        case ast.Call(func=ast.Name(id=name)):
            return list(getattr(inspect.unwrap(solution).__globals__.get(name), "_fields", ()))
    return []
