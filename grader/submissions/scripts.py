"""One file of a submission, and the statements that bind each of its names."""

import ast
from collections import defaultdict
from functools import cached_property

from fairdraw.submissions.pieces import Piece
from fairdraw.submissions.usage import Import


class Script:
    """The pieces of a file, in order, with the imports and bindings among them."""

    def __init__(self, path: str, pieces: list[Piece]) -> None:
        self.path = path
        self.pieces = pieces
        self.position = {piece: position for position, piece in enumerate(pieces)}
        binders = defaultdict(list)
        #: The imports, inside functions too, by the name that each binds. A star binds `*`.
        self.imports: dict[str, set[Import]] = defaultdict(set)
        for piece in pieces:
            for name in piece.scope.now.binds:
                binders[name].append(piece)
            for found in piece.scope.now.imports | piece.scope.later.imports:
                self.imports[found.name].add(found)
        #: The pieces that bind each name, less those that a better one makes void.
        self.binders = {name: _best(found) for name, found in binders.items()}

    @cached_property
    def exports(self) -> set[str] | None:
        """The names in `__all__`, if it is written out."""
        match self.binders.get("__all__"):
            case [Piece(node=ast.Assign(value=ast.List(elts=names) | ast.Tuple(elts=names)))]:
                return {str(name.value) for name in names if isinstance(name, ast.Constant)}
        return None

    def offers(self, name: str) -> bool:
        """Whether `import *` would take a name, if the script has it."""
        return not name.startswith("_") if self.exports is None else name in self.exports

    @cached_property
    def has_effects(self) -> bool:
        """Whether calling one of its functions may change a global or an argument."""
        usages = [piece.scope.later for piece in self.pieces]
        return any(u.changes or u.changes_argument or u.touches - set(self.imports) for u in usages)


def _best(binders: list[Piece]) -> list[Piece]:
    """Jupyter would not run a cell that does not parse, and a template is no answer."""

    def rank(piece: Piece) -> int:
        if piece.is_placeholder and isinstance(piece.node, ast.FunctionDef):
            return 4
        if piece.is_placeholder:
            return 3
        return 2 if piece.cell.dormant else 1 if piece.fault else 0

    best = min(map(rank, binders))
    # `table = None` may be the start that a later conditional statement relies on.
    starts = [p for p in binders if best == 0 and rank(p) == 3 and not p.cell.dormant][:1]
    return [piece for piece in binders if rank(piece) == best or piece in starts]
