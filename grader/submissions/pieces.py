"""A file's top-level statements, each of which can be kept or left by itself."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from fairdraw.reports.records import Location
from fairdraw.submissions import ipython, packages
from fairdraw.submissions.documents import Cell
from fairdraw.submissions.faults import Fault, fault_at
from fairdraw.submissions.parsing import MAIN_GUARD, Block, parse
from fairdraw.submissions.scope import CHANGING_METHODS, Scope
from fairdraw.submissions.usage import callee

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


@dataclass(eq=False)
class Piece:
    """A statement, whose `node` counts lines from the top of `cell`, or text that did not parse."""

    cell: Cell
    #: The cell's lines in UTF-8, which is what a node's columns count.
    lines: list[bytes]
    node: ast.stmt | None
    scope: Scope
    fault: Fault | None = None
    #: It stands under `if __name__ == "__main__":`.
    guarded: bool = False

    @property
    def first_line(self) -> int:
        if self.node is None:
            return 1
        decorators = getattr(self.node, "decorator_list", [])
        line: int = decorators[0].lineno if decorators else self.node.lineno
        while decorators and line > 1 and not self.lines[line - 1].lstrip().startswith(b"@"):
            line -= 1
        return line

    @property
    def location(self) -> Location:
        return Location(self.cell.file, self.cell.number, self.cell.line + self.first_line - 1)

    @property
    def is_declaration(self) -> bool:
        return isinstance(self.node, Definition | ast.Import | ast.ImportFrom | None)

    @cached_property
    def is_placeholder(self) -> bool:
        """Whether it is an untouched template, or a name set to None."""
        match self.node:
            case ast.FunctionDef(body=body):
                return all(map(_is_filler, body))
            case ast.Assign(value=ast.Constant(value=value)):
                return value is None or value is ...
        return False


def _is_filler(node: ast.stmt) -> bool:
    match node:
        case ast.Pass() | ast.Expr(value=ast.Constant()):
            return True
        case ast.Return(value=None | ast.Constant(value=None)):
            return True
        case ast.Return(value=ast.Constant(value=value)):
            return value is ...
        case ast.Raise(exc=error):
            return (callee(error) or getattr(error, "id", "")) == "NotImplementedError"
    return False


def pieces_of(cell: Cell, folders: set[str]) -> Iterator[Piece]:
    """The statements of a cell that holds Python or IPython. `folders` are the packages."""
    python = ipython.python_cell(cell)
    if python is None:
        return
    open_function: Piece | None = None
    for block in parse(python):
        for piece in _block_pieces(block, folders):
            if isinstance(piece.node, ast.FunctionDef):
                complete = isinstance(piece.node.body[-1], ast.Return | ast.Raise)
                open_function = None if complete or piece.is_placeholder else piece
            elif open_function and (fault := _stray_return(piece)):
                # The end of the function has lost its indentation.
                open_function.node, open_function.fault = None, fault
                open_function = None
            yield piece


def _stray_return(piece: Piece) -> Fault | None:
    if isinstance(piece.node, ast.Return):
        return fault_at(piece.cell, piece.node.lineno, "'return' outside function")
    text = piece.cell.text
    if piece.fault and not _DEFINED.search(text) and re.search(r"(?m)^[ \t]*+return\b", text):
        return piece.fault
    return None


def _block_pieces(block: Block, folders: set[str]) -> Iterator[Piece]:
    if block.fault:
        yield _broken(block.cell, block.fault)
        return
    lines = block.cell.text.encode().split(b"\n")
    if re.search(r"\bfrom[ \t]*+\.", block.cell.text):
        packages.make_absolute(block.body, block.cell.file, folders)
    for node, guarded in _top_level(block.body, lines, block.guarded):
        if code := _exported_magic(node):
            yield from pieces_of(
                block.cell._replace(text=code, line=block.cell.line + node.lineno - 1), folders
            )
            continue
        try:
            yield Piece(block.cell, lines, node, Scope([node]), guarded=guarded)
        except RecursionError:
            text = b"\n".join(lines[node.lineno - 1 : node.end_lineno]).decode()
            cell = block.cell._replace(text=text, line=block.cell.line + node.lineno - 1)
            yield _broken(cell, fault_at(cell, 1, "the code is nested too deeply"))


def _top_level(
    body: Sequence[ast.stmt], lines: list[bytes], guarded: bool
) -> Iterator[tuple[ast.stmt, bool]]:
    for node in body:
        match node:
            case ast.If() if MAIN_GUARD.match(lines[node.lineno - 1].decode()):
                yield from _top_level(node.orelse, lines, guarded)
                yield from _top_level(node.body, lines, True)
            case ast.Import():
                # One missing package must not take down the others on its line.
                for alias in node.names:
                    yield ast.copy_location(ast.Import([alias]), alias), guarded
            case ast.ImportFrom():
                for alias in node.names:
                    yield ast.copy_location(ast.ImportFrom(node.module, [alias], 0), alias), guarded
            case ast.Pass() | ast.Expr(value=ast.Constant()):
                pass
            case _:
                yield node, guarded


def _exported_magic(node: ast.stmt) -> str | None:
    """The code of a `%%time` cell, which nbconvert exports as a string."""
    match node:
        case ast.Expr(
            value=ast.Call(
                func=ast.Attribute(attr="run_cell_magic" | "run_line_magic"),
                args=[ast.Constant(value="time" | "capture"), *_, ast.Constant(value=str(code))],
            )
        ) if "_magic" not in code:
            return code.replace("\r", "").encode(errors="replace").decode()
    return None


_DEFINED = re.compile(r"^[ \t]*+(?:async +)?(?:def|class) +(\w+)", re.MULTILINE)
_ASSIGNED = re.compile(r"^([\w, \t]++)(?::[^=\n]*+)?=(?!=)", re.MULTILINE)
_IMPORTED = re.compile(r"^(?:from +[\w.]+ +)?import +(.*)", re.MULTILINE)
_CHANGED = re.compile(
    rf"^[ \t]*+(\w++)(?:\[[^=\n]*+=(?!=)| *[-+*/]=|\.(?:{'|'.join(CHANGING_METHODS)})\()",
    re.MULTILINE,
)


def _broken(cell: Cell, fault: Fault) -> Piece:
    """Text that does not parse, with the names that it appears to define or change."""
    scope = Scope([])
    first = _DEFINED.search(cell.text)
    if first and not re.search(r"(?m)^(if|try|with|for|while)\b", cell.text[: first.start()]):
        scope.now.binds = {first[1]}
    else:
        targets = " ".join(_ASSIGNED.findall(cell.text) + _IMPORTED.findall(cell.text))
        scope.now.binds = {*_DEFINED.findall(cell.text), *re.findall(r"\w+", targets)}
        scope.now.changes = set(_CHANGED.findall(cell.text))
        scope.now.calls = set(re.findall(r"\b(\w++)\(", cell.text)) - scope.now.binds
    return Piece(cell, [], None, scope, fault)
