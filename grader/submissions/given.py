"""The modules that an assignment hands out, and a student's copies of them.

They run whole, since the instructor's code may seed, or do anything else that slicing leaves out.
"""

import ast
import re
from collections.abc import Mapping
from functools import cache
from itertools import pairwise

from fairdraw.submissions.documents import Cell
from fairdraw.submissions.packages import TOP_PACKAGE
from fairdraw.submissions.pieces import Piece, pieces_of
from fairdraw.submissions.program import Statement
from fairdraw.submissions.slicing import Module


class Given:
    """The statements of the modules that one function needs, some of which may be copies."""

    def __init__(
        self, texts: Mapping[str, str], function: str, graded: str, *, restored: bool
    ) -> None:
        self._texts, self._function, self._graded = texts, function, graded
        self._restored = restored
        #: The pieces of the copies that are run, or stood in for, whether needed or not.
        self.covered: set[Piece] = set()
        self.notes: list[str] = []

    def statements(self, module: Module) -> list[Statement]:
        name = self._original(module.script.path)
        if not name or self._function in _names(given := _pieces(name, self._texts[name])):
            return module.statements()
        texts, theirs = {_text(piece) for piece in given}, module.script.pieces
        same = [piece for piece in theirs if piece.node and _text(piece) in texts]
        taken = _names([piece for piece in given if not piece.is_placeholder])
        own = [piece for piece in theirs if not piece.guarded and _text(piece) not in texts]
        changed = [p for p in own if p.scope.now.binds & taken and not p.scope.now.imports]
        self.covered.update(same)
        if changed or texts - {_text(piece) for piece in same}:
            differs = f"Your {name} differs from the assignment's"
            if not self._restored:
                self.notes.append(f"{differs}. Yours was used.")
                also = [piece for piece in same if not piece.guarded and not piece.is_placeholder]
                # The first statement tells the worker where the module lies.
                return [Statement("", name), *module.statements(also=also)]
            self.notes.append(f"{differs}, which was run in its place, and then what you added.")
        self.covered.update(changed)
        return [*whole(name, self._texts[name]), *module.statements(without={*same, *changed})]

    def _original(self, path: str) -> str | None:
        """A copy lies under its own name in the graded file's folder, or in one above."""
        for name in self._texts:
            if f"/{path}".endswith(f"/{name}") and self._graded.startswith(path[: -len(name)]):
                return name
        return None


@cache
def whole(name: str, text: str) -> list[Statement]:
    """A file's statements one by one, so that a failed import does not take down the rest."""
    try:
        nodes = [node for node in ast.parse(text).body if node.col_offset == 0]
    except SyntaxError:
        return [Statement(text, name)]  # The worker reports it.
    lines = re.split(r"\r\n?|\n", text)
    starts = [[*getattr(node, "decorator_list", []), node][0].lineno for node in nodes]
    spans = pairwise([*starts, len(lines) + 1])
    return [Statement("\n".join(lines[a - 1 : b - 1]), name, line=a) for a, b in spans]


def imports_of(name: str, text: str) -> set[str]:
    """The top-level names of the modules that a file imports, inside functions too."""
    imports = (p.scope.now.imports | p.scope.later.imports for p in _pieces(name, text))
    return {found.module.partition(".")[0] for found in set().union(*imports)} - {TOP_PACKAGE}


@cache
def _pieces(name: str, text: str) -> list[Piece]:
    return [piece for piece in pieces_of(Cell(text, name), set()) if not piece.guarded]


def _text(piece: Piece) -> bytes:
    end = piece.node.end_lineno if piece.node else None
    return b"\n".join(line.rstrip() for line in piece.lines[piece.first_line - 1 : end])


def _names(pieces: list[Piece]) -> set[str]:
    return {name for piece in pieces for name in piece.scope.now.binds}
