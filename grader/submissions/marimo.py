"""marimo notebooks, which keep each cell in a function of its own."""

import ast
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from fairdraw.submissions.usage import root


def unwrap(body: Sequence[ast.stmt]) -> list[ast.stmt]:
    """A module's statements, with those of its cells brought to the top level."""
    statements: list[ast.stmt] = []
    cells: list[ast.FunctionDef] = []
    for node in body:
        match node:
            case ast.With(items=[item]) if _marker(item.context_expr) == "setup":
                statements += node.body
            case ast.FunctionDef(decorator_list=[first]) if _marker(first) == "cell":
                cells.append(node)
            case (
                ast.FunctionDef(decorator_list=[first, *rest])
                | ast.ClassDef(decorator_list=[first, *rest])
            ) if _marker(first) in ("function", "class_definition"):
                node.decorator_list = rest
                statements.append(node)
            case _:
                statements.append(node)
    inside = (node for cell in _in_running_order(cells) for node in cell.body)
    return statements + [node for node in inside if not isinstance(node, ast.Return)]


def _marker(node: ast.expr) -> str | None:
    """The `cell` of `app.cell` or `app.cell(hide_code=True)`."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) and root(node) == "app" else None


def _in_running_order(cells: list[ast.FunctionDef]) -> list[ast.FunctionDef]:
    """A cell's parameters name what it takes from the cells that return them."""
    givers = {
        node.id: cell
        for cell in cells
        if isinstance(cell.body[-1], ast.Return)
        for node in ast.walk(cell.body[-1])
        if isinstance(node, ast.Name)
    }
    needs = {cell: [givers[p.arg] for p in cell.args.args if p.arg in givers] for cell in cells}
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError:
        return cells
