"""Names that share an object, so that a change made through one shows through another."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from fairdraw.submissions.limits import Budget
from fairdraw.submissions.pieces import Piece
from fairdraw.submissions.usage import callee

#: A name, and the statement that gave it its object.
_Binding = tuple[str, Piece | None]


class Sharing:
    """Follows a script from top to bottom."""

    def __init__(self, steps: Budget, path: str) -> None:
        self._steps = steps
        self._path = path
        self._binders: dict[str, Piece] = {}
        self._shows_in: dict[_Binding, list[_Binding]] = defaultdict(list)

    def record(self, piece: Piece) -> None:
        now = piece.scope.now
        wholes = [(part, self._binding(whole)) for part, whole in now.aliases]
        held = [self._binding(name) for name in _held(piece.node) if name in now.reads]
        self._binders.update(dict.fromkeys(piece.scope.certain, piece))
        for part, whole in wholes:
            if part in piece.scope.certain or part not in piece.scope.scratch:
                self._shows_in[self._binding(part)].append(whole)
        self._steps.spend(len(held) * len(now.binds), self._path)
        for binding in held:
            self._shows_in[binding] += map(self._binding, now.binds)

    def affected(self, changed: set[str]) -> set[str]:
        """The names through which a change to these may show."""
        reached = set(map(self._binding, changed))
        pending = list(reached)
        while pending:
            others = self._shows_in.get(pending.pop(), [])
            self._steps.spend(len(others), self._path)
            new = set(others) - reached
            reached |= new
            pending += new
        return {name for name, binder in reached if self._binders.get(name) is binder}

    def _binding(self, name: str) -> _Binding:
        return name, self._binders.get(name)


def _held(statement: ast.stmt | None) -> Iterator[str]:
    """The names whose very objects a statement stores, as `pair = [a, b]` or a default does."""
    pending: list[ast.AST | None] = [statement]
    while pending:
        match node := pending.pop():
            case ast.Name():
                yield node.id
            case ast.Assign() | ast.AnnAssign() | ast.keyword():
                pending.append(node.value)
            case ast.FunctionDef() | ast.Lambda():
                pending += [*node.args.defaults, *node.args.kw_defaults]
            case ast.ClassDef():
                pending += node.body
            case ast.If():
                pending += [*node.body, *node.orelse]
            case ast.List() | ast.Tuple():
                pending += node.elts
            case ast.Dict():
                pending += node.values
            case ast.Call() if callee(node) in ("dict", "partial") or callee(node)[:1].isupper():
                pending += [*node.args, *node.keywords]
