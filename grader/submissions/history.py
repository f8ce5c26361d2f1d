"""Which statements give a name its value, once the demos of the graded function are set aside."""

import ast
import builtins
from bisect import bisect_left

from fairdraw.submissions.flow import Flow
from fairdraw.submissions.limits import Budget
from fairdraw.submissions.pieces import Definition, Piece


class History:
    """The *events* of a name are the statements that bind or change it."""

    def __init__(self, flow: Flow, function: str, steps: Budget, *, literal: bool) -> None:
        self._literal = literal
        self._flow = flow
        self._script = flow.script
        self._position = flow.script.position
        self._steps = steps
        self._demos = _demos(flow, function)
        self._known: dict[str, tuple[list[Piece], int]] = {}
        definitions = (p for p in self._events(function)[0] if _binds(function, p))
        self._defined_at = max(map(self._position.__getitem__, definitions), default=-1)
        tries = (p for p in self._demos if function in flow.effects[p].reads)
        self._done_at = max([self._defined_at, *map(self._position.__getitem__, tries)])

    def on_running(self, name: str, reader: Piece) -> list[Piece]:
        """What gives a name the value that a statement sees as it runs."""
        events, first = self._events(name)
        end = bisect_left(events, self._position[reader], key=self._position.__getitem__)
        found = self._back(name, events, end, first)
        effects = self._flow.effects[reader]
        if first < end or name not in effects.requires or self._is_given(name, reader):
            return found
        # It is not bound yet, so the cells were run in another order than they stand in.
        is_event = end < len(events) and events[end] is reader
        self._steps.spend(1 if is_event else len(events), self._script.path)
        return found + (events[first : first + 1] if is_event else events[end:])

    def after_loading(self, name: str, reader: Piece | None) -> list[Piece]:
        """What gives a name the value that a function sees when it is called at last."""
        events, first = self._events(name)
        self._steps.spend(len(events), self._script.path)
        if reader is None:
            return self._back(name, events, len(events), first)
        defined = bisect_left(events, self._position[reader] + 1, key=self._position.__getitem__)
        early, late = events[:defined], events[defined:]
        if not self._literal:
            bound = [piece for piece in early if _binds(name, piece) and not piece.is_placeholder]
            late = [p for p in late if not self._is_borrowing(name, p, reader, bound)]
            late = self._until_reused(name, late) if bound else late
        found = self._back(name, early + late, defined + len(late), first)
        if late and not _is_declaration(late[-1]):
            # Should a later assignment fail for want of a file or of time, this one stands.
            found += self._back(name, early, defined, first)
        return found

    def _until_reused(self, name: str, late: list[Piece]) -> list[Piece]:
        """Less what a later function has of the name, below this one and its last try."""
        for index, piece in enumerate(late):
            is_anew = _replaces(name, piece) and name not in self._flow.effects[piece].reads
            if is_anew and self._position[piece] > self._done_at:
                below = self._script.pieces[self._position[piece] + 1 :]
                self._steps.spend(len(below), self._script.path)
                is_theirs = any(name in other.scope.later.reads for other in below)
                return late[:index] if is_theirs else late
        return late

    def _events(self, name: str) -> tuple[list[Piece], int]:
        """The events, with the index of the first that binds. Demos count if nothing else binds."""
        if name not in self._known:
            every = self._flow.events.get(name, [])
            real = [piece for piece in every if piece not in self._demos]
            self._known[name] = real, len(real)
            for events in (every, real):
                if binding := [index for index, piece in enumerate(events) if _binds(name, piece)]:
                    self._known[name] = events, binding[0]
        return self._known[name]

    def _back(self, name: str, events: list[Piece], end: int, first: int) -> list[Piece]:
        """The events before `end`, latest first, as far back as they can matter."""
        found = []
        for index in reversed(range(end)):
            piece = events[index]
            found.append(piece)
            if name in self._flow.effects[piece].reads:
                break  # It asks for the earlier ones itself.
            # Changes that stand above the first binding were run after it.
            if _replaces(name, piece) and index != first:
                break
        self._steps.spend(len(found), self._script.path)
        return found

    def _is_given(self, name: str, reader: Piece) -> bool:
        """Whether a name may have a value without any statement that names it."""
        stars = self._script.binders.get("*", [])[:1]
        has_star = any(self._position[star] < self._position[reader] for star in stars)
        return has_star or hasattr(builtins, name)

    def _is_borrowing(self, name: str, piece: Piece, reader: Piece, bound: list[Piece]) -> bool:
        """Whether a piece below a function takes a name that the function already had a use for."""
        if name not in piece.scope.now.binds or _is_code(piece):
            return False
        uses = reader.scope.later
        is_called = name in uses.calls and (name,) in uses.paths
        if not bound:
            # `sum = 0` or `gamma = 0.5` is not meant for a function that calls the name.
            is_number = isinstance(getattr(piece.node, "value", None), ast.Constant)
            is_hidden = hasattr(builtins, name) or is_number or name in piece.scope.scratch
            return is_called and is_hidden and self._is_given(name, reader)
        if name in self._flow.effects[piece].reads:
            return False
        if bound[-1].scope.now.imports and name in uses.calls:
            return True
        if self._position[piece] < self._defined_at:  # The student tried the function after it.
            return False
        return name in piece.scope.scratch or (piece.guarded and name in piece.scope.certain)


def _binds(name: str, piece: Piece) -> bool:
    return name in piece.scope.now.binds and not isinstance(piece.node, ast.AugAssign)


def _is_code(piece: Piece) -> bool:
    return _is_declaration(piece) or isinstance(getattr(piece.node, "value", None), ast.Lambda)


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
