"""A student's copy of a module that the assignment hands out.

The assignment's own runs whole in its place, and then whatever the student added to it.
"""

from collections.abc import Mapping
from functools import cache

from fairdraw.submissions.documents import Cell
from fairdraw.submissions.pieces import Piece, pieces_of
from fairdraw.submissions.program import Statement
from fairdraw.submissions.slicing import Module


class Given:
    """Puts the assignment's files, by name, in place of the copies that one function needs."""

    def __init__(self, texts: Mapping[str, str], function: str, graded: str) -> None:
        self._texts, self._function, self._graded = texts, function, graded
        #: The pieces of the copies that the assignment's files stood in for.
        self.replaced: set[Piece] = set()
        self.notes: list[str] = []

    def statements(self, module: Module) -> list[Statement]:
        if not (name := self._original(module.script.path)):
            return module.statements()
        given, theirs = _pieces(name, self._texts[name]), module.script.pieces
        texts = {_text(piece) for piece in given}
        own = [piece for piece in theirs if not piece.guarded and _text(piece) not in texts]
        blanks = _names([piece for piece in given if piece.is_placeholder and piece.is_declaration])
        if (blanks & _names(own)) or self._function in _names(given):
            return module.statements()  # It was handed out to be filled in.
        taken = _names([piece for piece in given if not piece.is_placeholder])
        changed = [p for p in own if p.scope.now.binds & taken and not p.scope.now.imports]
        replaced = {piece for piece in theirs if _text(piece) in texts}.union(changed)
        self.replaced |= replaced
        if own or texts - {_text(piece) for piece in theirs}:
            lost = ", ".join(sorted(_names(changed) & taken)[:6])
            self.notes.append(
                f"Your {name} differs from the assignment's, which was run in its place, and then"
                " what you added." + (f" Your changes to {lost} were not used." if lost else "")
            )
        return [Statement(self._texts[name], name), *module.statements(without=replaced)]

    def _original(self, path: str) -> str | None:
        """A copy lies under its own name in the graded file's folder, or in one above."""
        for name in self._texts:
            if f"/{path}".endswith(f"/{name}") and self._graded.startswith(path[: -len(name)]):
                return name
        return None


@cache
def _pieces(name: str, text: str) -> list[Piece]:
    return [piece for piece in pieces_of(Cell(text, name), set()) if not piece.guarded]


def _text(piece: Piece) -> bytes:
    end = piece.node.end_lineno if piece.node else None
    return b"\n".join(line.rstrip() for line in piece.lines[piece.first_line - 1 : end])


def _names(pieces: list[Piece]) -> set[str]:
    return {name for piece in pieces for name in piece.scope.now.binds}
