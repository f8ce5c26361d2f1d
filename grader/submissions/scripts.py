"""One file of a submission, and which of its statements give each name its value."""

import ast
import builtins
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

from fairdraw.submissions.limits import Budget
from fairdraw.submissions.pieces import Definition, Piece
from fairdraw.submissions.usage import Import, callee

_GENERATORS = {"default_rng", "Generator", "RandomState", "Random", "SeedSequence"}


class Effects(NamedTuple):
    """What running a statement does, through the student's functions that it calls too."""

    reads: set[str]
    #: The reads that fail unless the name is bound by then.
    requires: set[str]
    changes: set[str]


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
        self.lazy_annotations = Import("__future__", "annotations", "annotations") in (
            self.imports.get("annotations", ())
        )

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
        self._aliases: dict[str, set[str]] = {}
        binders = {name: set(found) for name, found in script.binders.items()}
        events = defaultdict(list)
        for piece in script.pieces:
            effects = self.effects[piece] = self._effects(piece)
            bound = {name for name in piece.scope.now.binds if piece in binders[name]}
            self._remember(piece, bound)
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
        return changed.union(*(self._aliases.get(name, ()) for name in changed))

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
                self._aliases.pop(name, None)
            elif code and not self._is_inert(name):
                self._code.setdefault(name, set()).update(code)
        if isinstance(piece.node, ast.Assign):
            for part, whole in now.aliases:
                self._aliases[part] = {whole, *self._aliases.get(whole, ())}
                self._steps.spend(len(self._aliases[part]), self.script.path)


def _holds_code(piece: Piece) -> bool:
    later = piece.scope.later
    return bool(later.reads or later.changes or later.changes_argument)


class History:
    """The statements that matter to each name, once the demos of one function are set aside."""

    def __init__(self, flow: Flow, function: str, steps: Budget) -> None:
        self._flow = flow
        self._position = flow.script.position
        self._steps = steps
        self._demos = _demos(flow, function)
        self._events: dict[str, list[Piece]] = {}

    def before(self, name: str, reader: Piece) -> list[Piece]:
        """What gives a name the value that a statement sees as it runs."""
        events = self._of(name)
        end = bisect_left(events, self._position[reader], key=self._position.__getitem__)
        found = self._back(name, events, end)
        if end and any(self._binds(name, piece) for piece in events[:1] + found):
            return found
        if name not in self._flow.effects[reader].requires or hasattr(builtins, name):
            return found
        # The cells were run in another order than they stand in.
        self._steps.spend(len(events), name)
        if any(self._binds(name, piece) for piece in events[:end]):
            return found
        later = [piece for piece in events[end:] if piece is not reader]
        if name in reader.scope.now.binds | self._flow.effects[reader].changes:
            return found + [piece for piece in later if self._binds(name, piece)][:1]
        return found + later

    def finally_(self, name: str, reader: Piece | None) -> list[Piece]:
        """What gives a name the value that a function sees when it is called after loading."""
        events = self._of(name)
        self._steps.spend(len(events), name)
        defined = len(self._position) if reader is None else self._position[reader]
        early = [piece for piece in events if self._position[piece] <= defined]
        is_called_builtin = bool(
            reader and name in reader.scope.later.calls and hasattr(builtins, name)
        )
        if is_called_builtin:  # A later `sum = 0` is not meant for a function that calls `sum`.
            events = early + [p for p in events[len(early) :] if _is_declaration(p)]
        elif any(self._binds(name, piece) and not piece.is_placeholder for piece in early):
            events = early + [p for p in events[len(early) :] if not self._is_scratch(name, p)]
        found = self._back(name, events, len(events))
        if found and reader and not _is_declaration(found[-1]):
            # Should a later assignment fail for want of a file or of time, this one stands.
            found += self._back(name, early, len(early))
        return found

    def _of(self, name: str) -> list[Piece]:
        if name not in self._events:
            events = self._flow.events.get(name, [])
            real = [piece for piece in events if piece not in self._demos]
            is_bound = any(self._binds(name, piece) for piece in real)
            is_bound_by_demo = any(self._binds(name, piece) for piece in events)
            self._events[name] = real if is_bound or not is_bound_by_demo else events
        return self._events[name]

    def _back(self, name: str, events: list[Piece], end: int) -> list[Piece]:
        """The events before `end`, latest first, as far back as they can matter."""
        found = []
        for index in reversed(range(end)):
            piece = events[index]
            found.append(piece)
            if name in self._flow.effects[piece].reads:
                break  # It asks for the earlier ones itself.
            if _replaces(name, piece):
                if index and not self._binds(name, events[0]) and piece is self._first(name):
                    found += events[:index]  # Changes that stand above the name's first binding.
                break
        self._steps.spend(len(found), name)
        return found

    def _first(self, name: str) -> Piece:
        return self._flow.script.binders[name][0]

    def _binds(self, name: str, piece: Piece) -> bool:
        return name in piece.scope.now.binds and not isinstance(piece.node, ast.AugAssign)

    def _is_scratch(self, name: str, piece: Piece) -> bool:
        """Whether a piece merely borrows a name, for a loop or under the main guard."""
        if name in self._flow.effects[piece].reads or _is_declaration(piece):
            return False
        return name in piece.scope.scratch or (piece.guarded and name in piece.scope.certain)


def _is_declaration(piece: Piece) -> bool:
    return isinstance(piece.node, Definition | ast.Import | ast.ImportFrom)


def _replaces(name: str, piece: Piece) -> bool:
    if isinstance(piece.node, ast.Import):  # `import a.b` and `import a.c` add up.
        return piece.node.names[0].asname is not None
    return name in piece.scope.certain or (
        piece.fault is not None and name in piece.scope.now.binds
    )


def _demos(flow: Flow, function: str) -> set[Piece]:
    """The statements that try the function out, or use what came of that."""
    demos = set()
    results: set[str] = set()
    for piece, effects in flow.effects.items():
        now = piece.scope.now
        if function in now.binds | now.changes:  # It defines, wraps or equips the function.
            tries = function in now.calls and function in now.reads
        else:
            tries = function in now.calls or (bool(now.calls) and function in effects.reads)
            tries = tries or not results.isdisjoint(effects.reads)
        if tries and not _is_declaration(piece):
            demos.add(piece)
            results |= now.binds - {function}
        else:
            results.difference_update(piece.scope.certain)
    return demos
