"""The statements in a lecturer's document, each with its lines, and stubs for those that go."""

import ast
import re
from collections.abc import Iterable, Sequence

from fairdraw.assignment.document import SourceDocument
from fairdraw.assignment.markers import Line, by_block
from fairdraw.assignment.solutions.workers import outline_r
from fairdraw.errors import InputError
from fairdraw.submissions import ipython, python, r
from fairdraw.submissions.chunk_options import is_on
from fairdraw.submissions.documents import Cell
from fairdraw.submissions.program import Unreadable
from fairdraw.submissions.statements import Statement

GAP = "# YOUR CODE HERE"
#: What stands in a function's body, and for a variable's value.
UNWRITTEN = {"python": "raise NotImplementedError", "r": 'stop("not implemented")'}
BLANK = {"python": "= ...", "r": "<- NULL"}

_R_TOKEN = re.compile(r""""(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'|#.*|[()]""")


class Statements:
    def __init__(self, document: SourceDocument) -> None:
        blocks = list(by_block(document.lines))
        # Each cell is numbered by its place among the blocks, which leads back to its lines.
        cells = [_cell(own[0], number) for number, own in enumerate(blocks)]
        found = _read([cell for cell in cells if cell])
        found.sort(key=lambda statement: (statement.cell.number, statement.cell.line))
        #: In the document's order.
        self.lines: dict[Statement, list[Line]] = {}
        for statement in found:
            cell = statement.cell
            last = cell.line + cell.text.rstrip().count("\n")
            self.lines[statement] = blocks[cell.number or 0][cell.line - 1 : last]
        self.imported = {name for s in found if s.kind == "import" for name in s.sets}
        #: The document's own names.
        self.names = {name for s in found for name in s.sets | s.changes} - self.imported
        self.functions = {name for s in found if is_function(s) for name in s.sets}

    def writers(self, id: str) -> list[Statement]:
        """The statements that set or change an exercise's name, which in R may have dots."""
        names = {name for name in self.names if as_id(name) == as_id(id)}
        return [s for s in self.lines if names & (s.sets | s.changes)]

    def has_solution(self, statement: Statement) -> bool:
        return any(line.is_solution for line in self.lines[statement])

    def is_hidden(self, statement: Statement) -> bool:
        """Whether students see nothing of it."""
        return not any(line.role == "given" and line.text.strip() for line in self.lines[statement])

    def needed_by(self, roots: Iterable[Statement]) -> set[Statement]:
        """The statements, and any that write a name which they read, at any remove."""
        needed = set(roots)
        names: set[str] = set()
        while more := {name for s in needed for name in s.reads | s.body_reads} - names:
            names |= more
            needed.update(s for s in self.lines if more & self.names & (s.sets | s.changes))
        return needed

    def answer_names(self) -> set[str]:
        """The names whose values come from a solution, wherever in the document that stands."""
        names: set[str] = set()
        reached = [s for s in self.lines if self.has_solution(s) or self.is_hidden(s)]
        while more := {name for s in reached for name in s.sets | s.changes} & self.names - names:
            names |= more
            reached = [s for s in self.lines if more & (s.reads | s.body_reads)]
        return names


def as_id(name: str) -> str:
    return name.replace(".", "_")


def names_in(code: str) -> set[str]:
    """The words that may be names in either language."""
    return {*re.findall(r"[\w.]+", code), *re.findall(r"\w+", code)}


def is_function(statement: Statement) -> bool:
    return statement.kind in ("function", "class")


def gives_result(function: Statement) -> bool:
    """Whether a function may return something, and does not only print or plot."""
    if function.cell.language == "r":
        return function.returns
    return bool(re.search(r"\breturn\b[ \t]*[^\s#]|\blambda\b", function.cell.text))


def _cell(first: Line, number: int) -> Cell | None:
    block = first.block
    if block.kind != "code" or block.language not in ("python", "r"):
        return None
    is_off = is_on(block.options.get("eval"), {}) is False
    cell = Cell(block.text, block.file, number, dormant=is_off)
    if block.language == "r":
        return cell._replace(language="r")
    written = ipython.written_file(cell)
    return written[1] if written else cell


def _read(cells: list[Cell]) -> list[Statement]:
    found = list(python.statements_of(cell for cell in cells if cell.language == "python"))
    python.mark_settings(found)
    if in_r := [cell for cell in cells if cell.language == "r"]:
        try:
            found += r.statements_of(in_r, outline_r)[0]
        except Unreadable as refusal:
            raise InputError(f"{in_r[0].file}: {refusal}") from None
    return found


def function_stub(statement: Statement) -> list[str]:
    """The lines of a definition with only its signature left. None, if it does not parse."""
    if statement.fault:
        return []
    name, source = min(statement.sets), statement.cell.text
    if statement.cell.language == "r":
        header = f"{r_name(name)} <- function{_r_parameters(source)} {{"
        return [*header.split("\n"), f"  {GAP}", f"  {UNWRITTEN['r']}", "}"]
    [node] = ast.parse(source).body
    if isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda):
        [node] = ast.parse(f"def {name}({ast.unparse(node.value.args)}): pass").body
    _empty([node])
    return ast.unparse(node).split("\n")


def r_name(name: str) -> str:
    return name if re.fullmatch(r"[^\W\d_][\w.]*", name) else f"`{name}`"


def _empty(nodes: Sequence[ast.stmt]) -> None:
    for node in nodes:
        if isinstance(node, ast.ClassDef):
            node.body = [n for n in node.body if isinstance(n, ast.FunctionDef)] or [ast.Pass()]
            _empty(node.body)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            node.body = ast.parse(UNWRITTEN["python"]).body


def _r_parameters(source: str) -> str:
    """A function's parameters, in their brackets."""
    opening = re.search(r"(?:\bfunction|\\)\s*(?=\()", source)
    start, depth = opening.end() if opening else len(source), 0
    for token in _R_TOKEN.finditer(source, start):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if depth == 0:
            return source[start : token.end()]
    return "(...)"
