"""The source of a piece, made to compile by itself with every line where the student left it."""

import ast
from collections.abc import Iterator

from fairdraw.submissions.parsing import Fault, compiled
from fairdraw.submissions.pieces import Piece
from fairdraw.submissions.program import Statement, Unparsable


def unparsable(fault: Fault) -> Unparsable:
    return Unparsable(f"SyntaxError: {fault.message}", fault.location)


def statement_of(piece: Piece, *, lazy_annotations: bool) -> Statement:
    """Raises `Unparsable`, since some errors show only when a statement is compiled."""
    if piece.fault:
        raise unparsable(piece.fault)
    node = piece.node
    assert node is not None
    line = piece.location.line
    if isinstance(node, ast.Import | ast.ImportFrom):
        source = ast.unparse(node)
    else:
        source = _source(piece, node, lazy_annotations)
        if source[0] in " \t":
            # Removing the indentation would change multi-line strings.
            source, line = f"if True:\n{source}", line - 1
    if isinstance(fault := compiled(piece.cell._replace(text=source, line=line)), Fault):
        raise unparsable(fault)
    return Statement(source, piece.cell.file, piece.cell.number, line)


def _source(piece: Piece, node: ast.stmt, lazy_annotations: bool) -> str:
    is_compound = hasattr(node, "body") or isinstance(node, ast.Match)
    position = (piece.first_line, 0 if is_compound else node.col_offset)
    parts = []
    for old, new in sorted(_edits(piece, node, lazy_annotations), key=lambda e: _start(e[0])):
        parts += [_between(piece.lines, position, _start(old)), new]
        position = _end(old)
    return "".join([*parts, _between(piece.lines, position, _end(node))]).lstrip("\f")


def _edits(
    piece: Piece, node: ast.stmt, lazy_annotations: bool
) -> Iterator[tuple[ast.stmt | ast.expr, str]]:
    if not (lazy_annotations or piece.scope.now.imports or piece.scope.later.imports):
        return
    for inner in ast.walk(node):
        if isinstance(inner, ast.ImportFrom) and inner.level:
            absolute = ast.unparse(ast.ImportFrom(inner.module, inner.names, 0))
            yield inner, absolute + "\n" * (_end(inner)[0] - inner.lineno)
        hint = getattr(inner, "annotation", None) or getattr(inner, "returns", None)
        if hint and lazy_annotations:
            # `from __future__ import annotations` reaches no statement but its own.
            text = _between(piece.lines, _start(hint), _end(hint))
            breaks = "\n" * text.count("\n")
            yield hint, f"({f'({text})'!r}{breaks})" if breaks else repr(text)


def _start(node: ast.stmt | ast.expr) -> tuple[int, int]:
    return node.lineno, node.col_offset


def _end(node: ast.stmt | ast.expr) -> tuple[int, int]:
    return node.end_lineno or node.lineno, node.end_col_offset or 0


def _between(lines: list[bytes], start: tuple[int, int], end: tuple[int, int]) -> str:
    first, *rest = lines[start[0] - 1 : end[0]]
    if not rest:
        return first[start[1] : end[1]].decode()
    return b"\n".join([first[start[1] :], *rest[:-1], rest[-1][: end[1]]]).decode()
