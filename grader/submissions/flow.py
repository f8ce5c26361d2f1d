"""What each top-level statement reads and changes, through the functions that it calls too."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from fairdraw.submissions.limits import Budget
from fairdraw.submissions.pieces import Definition, Piece
from fairdraw.submissions.scripts import Script
from fairdraw.submissions.sharing import Sharing
from fairdraw.submissions.usage import Import, callee

_GENERATORS = {"default_rng", "Generator", "RandomState", "Random", "SeedSequence"}


class Effects(NamedTuple):
    """What running a statement does."""

    reads: set[str]
    #: The reads that fail unless the name is bound by then.
    requires: set[str]
    changes: set[str]


class Flow:
    """How values pass between the statements of a script."""

    def __init__(
        self, script: Script, stateful: Callable[[Import], str | None], steps: Budget
    ) -> None:
        """`stateful` names the student's module behind an import, if its calls have effects."""
        self.script = script
        self._steps = steps
        self.effects: dict[Piece, Effects] = {}
        self._origins = {
            name: origin
            for name, imports in script.imports.items()
            for found in sorted(imports, key=str)
            if (origin := stateful(found))
        }
        # The functions that calling each name may run. Cells may have been run out of order.
        self._code = {
            name: {found[0]} for name, found in script.binders.items() if _holds_code(found[0])
        }
        self._sharing = Sharing(steps, script.path)
        binders = {name: set(found) for name, found in script.binders.items()}
        events = defaultdict(list)
        for piece in script.pieces:
            effects = self.effects[piece] = self._effects(piece)
            bound = {name for name in piece.scope.now.binds if piece in binders[name]}
            self._remember(piece, bound)
            self._sharing.record(piece)
            for name in bound | effects.changes:
                first = script.binders.get(name, [piece])[0]
                if name in bound or not piece.cell.dormant or first.cell.dormant:
                    events[name].append(piece)
        #: The pieces that bind or change each name, in order.
        self.events = dict(events)

    def _effects(self, piece: Piece) -> Effects:
        now = piece.scope.now
        if not now.calls:
            return Effects(now.reads, now.reads, self._changed(now.changes, now.touches))
        called = self._run(now.calls, piece)
        # A function that is only handed on may be called or not.
        handed = self._run(() if isinstance(piece.node, Definition) else now.reads, piece)
        usages = [code.scope.later for code in called | handed]
        if not isinstance(piece.node, Definition):
            usages.append(piece.scope.later)
        reads = now.reads.union(*(usage.reads for usage in usages))
        requires = now.reads.union(*(code.scope.later.reads for code in called))
        changes = now.changes.union(*(usage.changes for usage in usages))
        touches = now.touches.union(*(usage.touches for usage in usages))
        for usage in (now, *usages):
            self._steps.spend(len(usage.arguments), self.script.path)
            touches |= {name for called, name in usage.arguments if self._alters(called)}
        if origins := {self._origins[name] for name in now.calls & self._origins.keys()}:
            self._steps.spend(len(self._origins), self.script.path)
            changes |= {name for name, origin in self._origins.items() if origin in origins}
        return Effects(reads, requires - now.binds | now.reads, self._changed(changes, touches))

    def _run(self, names: Iterable[str], piece: Piece) -> set[Piece]:
        found: set[Piece] = set()
        pending = list(names)
        while pending:
            for code in self._code.get(pending.pop(), set()) - found:
                found.add(code)
                pending += code.scope.later.reads
                self._steps.spend(1 + len(code.scope.later.reads), piece.cell.file)
        return found

    def _alters(self, function: str) -> bool:
        """Whether a function, or one that it calls, may change its arguments."""
        if function in self._origins:
            return True
        reached = self._run([function], self.script.pieces[0])
        return any(code.scope.later.changes_argument for code in reached)

    def _changed(self, changes: set[str], touches: set[str]) -> set[str]:
        changed = changes | {name for name in touches if not self._is_inert(name)}
        return self._sharing.affected(changed)

    def _is_inert(self, name: str) -> bool:
        """Seeding, drawing and plotting leave nothing behind that a sampler needs."""
        if name not in self.script.binders:
            return False
        last = self.script.binders[name][-1]
        if imports := [found for found in last.scope.now.imports if found.name == name]:
            return name not in self._origins and not (imports[0].member or "").isupper()
        return callee(getattr(last.node, "value", None)) in _GENERATORS

    def _remember(self, piece: Piece, bound: set[str]) -> None:
        now = piece.scope.now
        code = {piece} if _holds_code(piece) else set()
        for name in now.reads:
            # A call's result holds no code, unless it is an instance.
            held = self._code.get(name, set())
            self._steps.spend(len(held), self.script.path)
            code |= {c for c in held if name not in now.calls or isinstance(c.node, ast.ClassDef)}
        self._steps.spend(len(code) * (len(bound) + len(now.changes)), self.script.path)
        for name in bound | now.changes | now.touches & self.script.binders.keys():
            if name in piece.scope.certain:
                self._code[name] = set(code)
            elif code and not self._is_inert(name):
                self._code.setdefault(name, set()).update(code)


def _holds_code(piece: Piece) -> bool:
    later = piece.scope.later
    return bool(later.reads or later.changes or later.changes_argument)
