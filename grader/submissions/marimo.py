"""The cells of a marimo notebook, which is a script that keeps each cell in a function.

marimo runs a cell after those that define what it uses, wherever they stand. A name that starts
with an underscore belongs to its cell alone, so those that several cells use are renamed apart.
"""

import ast
import re
import textwrap
import warnings
from collections import Counter
from graphlib import CycleError, TopologicalSorter

from fairdraw.submissions.chunks import Chunk
from fairdraw.submissions.headings import Headings
from fairdraw.submissions.program import Unreadable
from fairdraw.submissions.versions import needed_version

_APP = re.compile(r"^app *+= *+marimo\.App\(", re.MULTILINE)
_PRIVATE = re.compile(r"(?<![\w.'\"])_[^\W_]\w*+")
_MARKDOWN = re.compile(r'\s*+mo\.md\(\s*+[rf]*+"""(.*)"""', re.DOTALL)
_FUNCTIONS = ast.FunctionDef, ast.AsyncFunctionDef


def is_marimo(script: str) -> bool:
    return "marimo" in script and bool(_APP.search(script))


def marimo_cells(script: str, name: str) -> list[Chunk]:
    """A marimo notebook's cells, in the order in which they run."""
    statements, lines = _parsed(script, name).body, script.split("\n")
    private = {statement: _private_names(statement) for statement in statements}
    users = Counter(name for names in private.values() for name in names)
    cells, headings = {}, Headings()
    for statement in statements:
        code, line = _code_of(statement, lines)
        if prose := _MARKDOWN.match(code):
            headings.read(textwrap.dedent(prose[1]))
        elif code:
            shared = {name for name in private[statement] if users[name] > 1}
            cells[statement] = Chunk(_renamed(code, shared, line), line, "python", headings.trail())
    return [cells[statement] for statement in _in_running_order(statements) if statement in cells]


def _parsed(script: str, name: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(script)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        # marimo saves valid Python even where a cell is not.
        version = needed_version(script, "python")
        cause = f"needs Python {version} or later" if version else "is damaged"
        raise Unreadable(f"{name}: the marimo notebook {cause}.") from None


def _kind(statement: ast.stmt) -> str | None:
    """The `cell` of `@app.cell(hide_code=True)`, the `setup` of `with app.setup`, and so on."""
    match statement:
        case ast.With(items=[ast.withitem(context_expr=marker)]) | ast.Expr(value=marker):
            pass
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() if (
            statement.decorator_list
        ):
            marker = statement.decorator_list[0]
        case _:
            return None
    match marker.func if isinstance(marker, ast.Call) else marker:
        case ast.Attribute(value=ast.Name(id="app"), attr=kind):
            return kind
    return None


def _code_of(statement: ast.stmt, lines: list[str]) -> tuple[str, int]:
    """What the student wrote in it, and its first line. marimo's own statements hold nothing."""
    kind = _kind(statement)
    first, last = _first_line(statement), statement.end_lineno
    match statement:
        case ast.Expr(value=ast.Call(args=[ast.Constant(value=str(code))])) if kind:
            return textwrap.dedent(code), first + 1  # A cell with a syntax error is kept as text.
        case ast.With() | ast.FunctionDef() | ast.AsyncFunctionDef() if kind in ("cell", "setup"):
            body = [inner for inner in statement.body if not isinstance(inner, ast.Return)]
            if not body:
                return "", first
            first, last, margin = _first_line(body[0]), body[-1].end_lineno, body[0].col_offset
            rest = [
                line.removeprefix(lines[first - 1][:margin]) for line in lines[first - 1 : last]
            ]
            return "\n".join(rest), first
    if kind in ("function", "class_definition"):
        first += 1
    code = "\n".join(lines[first - 1 : last])
    is_marimos = code.startswith(("import marimo", "__generated_with", "if __name__"))
    return "" if is_marimos or _APP.match(code) else code, first


def _first_line(statement: ast.stmt) -> int:
    decorators: list[ast.expr] = getattr(statement, "decorator_list", [])
    return decorators[0].lineno if decorators else statement.lineno


def _private_names(statement: ast.stmt) -> set[str]:
    """The names with one leading underscore that a cell defines."""
    if _kind(statement) != "cell":
        return set()
    names = set()
    for node in ast.walk(statement):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
            names.add(node.name)
        elif isinstance(node, ast.alias) and node.asname:
            names.add(node.asname)
    return set(filter(_PRIVATE.fullmatch, names))


def _renamed(code: str, names: set[str], line: int) -> str:
    return _PRIVATE.sub(lambda name: f"{name[0]}_{line}" if name[0] in names else name[0], code)


def _in_running_order(statements: list[ast.stmt]) -> list[ast.stmt]:
    """A cell's parameters name what it takes from the cells that return them."""
    cells = [s for s in statements if isinstance(s, _FUNCTIONS) and _kind(s) == "cell"]
    givers: dict[str, ast.stmt] = {}
    for cell in cells:
        if isinstance(cell.body[-1], ast.Return):
            givers |= {n.id: cell for n in ast.walk(cell.body[-1]) if isinstance(n, ast.Name)}
    needs: dict[ast.stmt, list[ast.stmt]] = {}
    for cell in cells:
        needs[cell] = [givers[name.arg] for name in cell.args.args if name.arg in givers]
    others = [statement for statement in statements if statement not in needs]
    try:
        return [*others, *TopologicalSorter(needs).static_order()]
    except CycleError:
        return [*others, *cells]
