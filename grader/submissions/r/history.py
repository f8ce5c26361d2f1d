"""Which expressions give a name its value, once the demos of the graded function are set aside."""

from bisect import bisect_left

from fairdraw.submissions.limits import Budget
from fairdraw.submissions.r.names import MASKED
from fairdraw.submissions.r.pieces import Piece
from fairdraw.submissions.r.scripts import Script, binds_anew, is_function
from fairdraw.submissions.r.syntax import Constant, Function
from fairdraw.submissions.r.usage import ANY_NAME, Shape


class History:
    """The *events* of a name are the expressions that bind or change it.

    A document reuses its names from one question to the next. So the function gets the values
    that it had when the student last tried it, or else the last that are not another function's.
    On a `literal` reading it simply gets the last.
    """

    def __init__(self, script: Script, function: str, steps: Budget, *, literal: bool) -> None:
        self._literal = literal
        self._script = script
        self._function = function
        self._position = script.position
        self._steps = steps
        self._demos, tries = _demos(script, function)
        self._known: dict[tuple[str, bool], list[Piece]] = {}
        self._removals: list[Piece] = []
        defined = max(map(self._position.__getitem__, self._events(function, True)), default=-1)
        self._defined_at = defined
        self._removals = [
            piece
            for piece in script.pieces[: max(defined, 0)]
            if piece.scope.removes and not piece.cell.dormant
        ]
        tried = max((self._position[p] for p in tries if not p.cell.dormant), default=-1)
        self._tried_at = tried if tried > defined else None

    def on_running(self, name: str, reader: Piece, *, is_called: bool) -> list[Piece]:
        """What gives a name the value that an expression sees as it runs."""
        events = self._events(name, is_called)
        above = events[: self._count_above(events, self._position[reader])]
        if name in MASKED or any(name in piece.scope.binds for piece in above):
            return self._back(name, above)
        # It is not bound yet, so the chunks were run in another order than they stand in.
        below = [piece for piece in events if piece is not reader]
        first = [piece for piece in below if name in piece.scope.binds][:1]
        return first + above if reader in events else self._back(name, below)

    def after_loading(self, name: str, reader: Piece | None, *, is_called: bool) -> list[Piece]:
        """What gives a name the value that a function sees when it is called at last."""
        events = self._events(name, is_called)
        if reader is None or self._literal:
            return self._back(name, events)
        self._steps.spend(len(events), self._script.path)
        early = events[: self._count_above(events, self._position[reader] + 1)]
        is_bound = any(name in piece.scope.binds for piece in early)
        late = [p for p in events[len(early) :] if self._is_meant(name, p, reader, is_bound)]
        if self._tried_at is not None:
            seen = [piece for piece in early + late if self._position[piece] < self._tried_at]
            if name in MASKED or any(name in piece.scope.binds for piece in seen):
                unseen = (early + late)[len(seen) :]
                return self._back(name, seen + [p for p in unseen if seen and self._mends(name, p)])
        if is_bound and early[-1].scope.binds.get(name) not in (Constant("NULL"), Constant("NA")):
            late = self._until_reused(name, late)
        found = self._back(name, early + late)
        if late and not late[-1].is_definition:
            # Should a later assignment fail for want of a file or of time, this one stands.
            found += self._back(name, early)
        return found

    def _is_meant(self, name: str, piece: Piece, reader: Piece, is_bound: bool) -> bool:
        """Whether a piece below a function is for it, or just takes a name that it uses."""
        if is_bound:
            return name not in piece.scope.scratch or name in piece.scope.now.reads
        value = piece.scope.binds.get(name)
        uses = reader.scope.later
        if name in uses.flags:
            return False
        if name in MASKED and isinstance(value, Function) and not piece.fault:
            return all(_accepts(value, shape) for shape in uses.calls.get(name, ()))
        return name != "pi"

    def _until_reused(self, name: str, late: list[Piece]) -> list[Piece]:
        """Those above the piece that binds a name anew for the sake of a later function.

        A use at top level shows nothing, since the student may be trying a correction.
        """
        places = (self._position[piece] for piece in late if binds_anew(name, piece))
        anew = [place for place in places if place > self._defined_at]
        below = self._script.pieces[anew[0] :] if anew else []
        self._steps.spend(len(below), self._script.path)
        for other in below:
            uses = {*other.scope.later.calls, *other.scope.later.reads} - other.scope.binds.keys()
            is_apart = other.is_definition and not other.cell.dormant and self._function not in uses
            if is_apart and name in uses:
                theirs = max(place for place in anew if place <= self._position[other])
                return late[: self._count_above(late, theirs)]
        return late

    def _mends(self, name: str, piece: Piece) -> bool:
        """Whether a helper is defined anew for no other question's sake."""
        if not piece.is_definition:
            return False
        start = self._position[piece]
        others = self._script.pieces[self._tried_at : start] + self._script.pieces[start + 1 :]
        self._steps.spend(len(others), self._script.path)
        return not any(
            name in usage.calls or name in usage.reads
            for other in others[1:]
            for usage in (other.scope.now, other.scope.later)
        )

    def _events(self, name: str, is_called: bool) -> list[Piece]:
        """Demos count only if nothing else binds the name."""
        if (name, is_called) not in self._known:
            every = self._script.events.get(name, [])
            every = every[self._count_above(every, self._unmasked_at(name)) :]
            if is_called:
                functions = set(self._script.functions(name))
                every = [p for p in every if p in functions or _equips(name, p, functions)]
            real = [piece for piece in every if piece not in self._demos]
            is_bound = name in MASKED or any(name in piece.scope.binds for piece in real)
            self._known[name, is_called] = real if is_bound else every
        self._steps.spend(1 + len(self._known[name, is_called]) // 100, self._script.path)
        return self._known[name, is_called]

    def _unmasked_at(self, name: str) -> int:
        """Where `rm` last brings back a name of R's own. Elsewhere it is taken to do nothing."""
        removals = self._removals if name in MASKED else []
        places = (self._position[p] for p in removals if p.scope.removes & {name, ANY_NAME})
        return max(places, default=0)

    def _count_above(self, events: list[Piece], position: int) -> int:
        return bisect_left(events, position, key=self._position.__getitem__)

    def _back(self, name: str, events: list[Piece]) -> list[Piece]:
        """The events, latest first, as far back as they can matter."""
        first = next((piece for piece in events if name in piece.scope.binds), None)
        found = []
        for piece in reversed(events):
            found.append(piece)
            if name in self._script.effects[piece].reads and piece is not first:
                break  # It asks for the earlier ones itself.
            # Changes that stand above the first binding were run after it.
            if name in piece.scope.certain and piece is not first:
                break
        self._steps.spend(len(found), self._script.path)
        return found


def _accepts(function: Function, shape: Shape) -> bool:
    """Whether R can match a call's arguments, whose names may be cut short, to a function."""
    count, labels = shape
    parameters = function.parameters
    if count < sum(not default for name, default in parameters.items() if name != "..."):
        return False
    is_known = (any(name.startswith(label) for name in parameters) for label in labels)
    return "..." in parameters or (count <= len(parameters) and all(is_known))


def _equips(name: str, piece: Piece, functions: set[Piece]) -> bool:
    """Whether a piece changes a part of a function, such as its defaults."""
    parts = {"formals<-", "body<-", "environment<-", "attr<-"}
    now = piece.scope.now
    return bool(functions) and name in now.changes and not parts.isdisjoint(now.calls)


def _demos(script: Script, function: str) -> tuple[set[Piece], list[Piece]]:
    """The pieces that try the function out or use what came of that, and those that try it."""
    demos, tries = set(), []
    results: set[str] = set()
    for piece, effects in script.effects.items():
        scope = piece.scope
        if function in scope.binds or function in scope.now.changes:  # It wraps or equips it.
            is_try = function in scope.now.calls and not is_function(function, piece)
        else:
            is_handed = function in effects.reads and bool(scope.now.calls)
            is_try = not piece.is_definition and (function in effects.calls or is_handed)
        if is_try or not (piece.is_definition or results.isdisjoint(effects.reads)):
            demos.add(piece)
            tries += [piece] * is_try
            results |= scope.binds.keys() - {function}
        else:
            results.difference_update(scope.certain)
    return demos, tries
