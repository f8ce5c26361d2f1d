"""Says how far a student's loop had got when its call was given up."""

import ast
from collections.abc import Mapping
from traceback import walk_tb

import numpy as np

from fairdraw.submissions.program import Snippet


def progress(error: BaseException, statements: Mapping[str, Snippet]) -> str:
    """The counter of the outermost loop that was running, as in "i = 3,412", or nothing."""
    for frame, line in walk_tb(error.__traceback__):
        if not (statement := statements.get(frame.f_code.co_filename)):
            continue
        for node in ast.walk(ast.parse(statement.source)):
            if isinstance(node, ast.For | ast.While) and node.lineno <= line <= _last_line(node):
                heading = node.target if isinstance(node, ast.For) else node.test
                for name in (each.id for each in ast.walk(heading) if isinstance(each, ast.Name)):
                    value = frame.f_locals.get(name)
                    if isinstance(value, int | np.integer) and _is_assigned(name, node):
                        return f"{name[:60]} = {int(value):,}" if abs(int(value)) < 2**63 else ""
    return ""


def _last_line(node: ast.stmt) -> int:
    return node.end_lineno or node.lineno


def _is_assigned(name: str, loop: ast.stmt) -> bool:
    names = (each for each in ast.walk(loop) if isinstance(each, ast.Name))
    return any(each.id == name and isinstance(each.ctx, ast.Store) for each in names)
