"""The source of a piece, made to compile by itself with every line where the student left it."""

import ast

from fairdraw.reports.records import Need
from fairdraw.submissions.faults import Fault
from fairdraw.submissions.parsing import compiled
from fairdraw.submissions.pieces import Piece
from fairdraw.submissions.program import Statement, Unparsable
from fairdraw.submissions.versions import needed_version


def statement_of(piece: Piece) -> Statement:
    """Raises `Unparsable`, also for the errors that show only when a statement is compiled."""
    fault = piece.fault
    if piece.node:
        source, line = _source(piece, piece.node), piece.location.line
        code = compiled(piece.cell._replace(text=source, line=line))
        if not isinstance(code, Fault):
            return Statement(source, piece.cell.file, piece.cell.number, line)
        fault = code
    assert fault
    version = needed_version(piece.cell.text, "python") if piece.fault else None
    needs = Need("python", version=version) if version else None
    raise Unparsable(f"SyntaxError: {fault.message}", fault.location, needs)


def _source(piece: Piece, node: ast.stmt) -> str:
    if isinstance(node, ast.Import | ast.ImportFrom):
        return ast.unparse(node)
    first = piece.first_line
    lines = piece.lines[first - 1 : node.end_lineno]
    if len(lines) == 1 and not piece.scope.later.imports | piece.scope.now.imports:
        return lines[0][node.col_offset : node.end_col_offset].decode()
    lines[-1] = lines[-1][: node.end_col_offset]
    inner = list(ast.walk(node))
    relative = [found for found in inner if isinstance(found, ast.ImportFrom) and found.level]
    for found in sorted(relative, key=lambda n: (n.lineno, n.col_offset), reverse=True):
        _respell(found, lines, first)
    margin = piece.lines[node.lineno - 1][: node.col_offset]
    # Within a string, indentation is data.
    strings = (found for found in inner if isinstance(found, ast.Constant | ast.JoinedStr))
    quoted = {line for found in strings for line in range(found.lineno, found.end_lineno or 0)}
    rest = (
        line if above in quoted else line.removeprefix(margin)
        for above, line in enumerate(lines[1:], first)
    )
    return b"\n".join([lines[0].removeprefix(margin), *rest]).decode()


def _respell(node: ast.ImportFrom, lines: list[bytes], first: int) -> None:
    """Write a relative import as an absolute one, on as many lines as before."""
    start, end = node.lineno - first, (node.end_lineno or node.lineno) - first
    absolute = ast.unparse(ast.ImportFrom(node.module, node.names, 0)).encode()
    line = lines[start][: node.col_offset] + absolute + lines[end][node.end_col_offset :]
    lines[start : end + 1] = [line, *[b""] * (end - start)]
