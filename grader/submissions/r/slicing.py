"""From one function outwards to every expression that it needs."""

from collections import deque
from collections.abc import Iterator

from fairdraw.submissions.limits import Budget
from fairdraw.submissions.ordering import in_order
from fairdraw.submissions.r import names
from fairdraw.submissions.r.history import History
from fairdraw.submissions.r.pieces import Piece
from fairdraw.submissions.r.scripts import Script, binds_anew
from fairdraw.submissions.r.usage import ANY_NAME, Usage


class Slice:
    """Everything in `script` that the name `function` needs."""

    def __init__(self, function: str, script: Script, steps: Budget, *, literal: bool) -> None:
        self.script = script
        self._steps = steps
        self._history = History(script, function, steps, literal=literal)
        #: Each piece that is kept, with those that must run before it.
        self._kept: dict[Piece, list[Piece]] = {}
        self._pending: deque[Piece] = deque()
        #: All that the kept pieces do.
        self.usage = Usage()
        #: The names that nothing here binds, and whether each is called. Most are R's own.
        self.unbound: dict[str, bool] = {}

        is_called = bool(script.functions(function))
        self._keep(self._history.after_loading(function, None, is_called=is_called))
        while self._pending:
            while self._pending:
                self._follow(self._pending.popleft())
            self._keep(list(self._unnamed()))

    def pieces(self) -> list[Piece]:
        """The packages first, since any expression may need them."""
        displays = any(map(names.DISPLAYING.fullmatch, self.unbound.keys() - {"plot"}))
        packages: dict[str, Piece] = {}
        for piece in self.script.pieces:
            if piece.package and (displays or piece.package not in names.DISPLAY_PACKAGES):
                packages.setdefault(piece.package, piece)
        return [*packages.values(), *in_order(self._kept, self.script.position)]

    def choices(self) -> Iterator[tuple[str, Piece]]:
        """Each name that the functions use and that has several definitions, with the one kept."""
        for name in sorted({name for p in self._kept for name, _ in _lookups(p.scope.later)}):
            rivals = [p for p in self.script.binders.get(name, []) if binds_anew(name, p)]
            if rivals[1:] and (kept := [piece for piece in rivals if piece in self._kept]):
                yield name, kept[-1]

    def _keep(self, pieces: list[Piece]) -> None:
        self._steps.spend(1 + len(pieces), self.script.path)
        for piece in pieces:
            if piece not in self._kept:
                self._kept[piece] = []
                self._pending.append(piece)

    def _follow(self, piece: Piece) -> None:
        if piece.fault:
            return
        for name, is_called in _lookups(self.script.effects[piece]):
            sources = self._history.on_running(name, piece, is_called=is_called)
            self._kept[piece] += [source for source in sources if source is not piece]
            self._found(name, is_called, sources)
        for name, is_called in _lookups(piece.scope.later):
            sources = self._history.after_loading(name, piece, is_called=is_called)
            self._found(name, is_called, sources)
        self.usage.absorb(piece.scope.now, set())
        self.usage.absorb(piece.scope.later, set())

    def _found(self, name: str, is_called: bool, sources: list[Piece]) -> None:
        self._keep(sources)
        if not sources:
            self.unbound[name] = is_called

    def _unnamed(self) -> Iterator[Piece]:
        """What is needed though no kept piece reads or calls it by name."""
        if any(not called and name not in names.MASKED for name, called in self.unbound.items()):
            yield from (p for p in self.script.events.get(ANY_NAME, []) if not p.fault)
        strings = {*self.usage.strings.values(), "default"}
        used = {*self.usage.calls, *self.usage.reads, "Ops", "Math"}
        self._steps.spend(len(self.script.binders), self.script.path)
        for name in self.script.binders:
            # As in `do.call("helper", ...)`, or the method `print.chain` of a class "chain".
            splits = [(name[:at], name[at + 1 :]) for at, c in enumerate(name[:200]) if c == "."]
            is_method = any(
                (kind in strings and generic in used) or self._dispatches(generic)
                for generic, kind in splits
            )
            if is_method or name in strings or name in self.usage.shadowed:
                found = self._history.after_loading(name, None, is_called=True)
                yield from (p for p in found if p.is_definition and not p.fault)

    def _dispatches(self, generic: str) -> bool:
        binders = self.script.binders.get(generic, [])
        return any(p in self._kept and "UseMethod" in p.scope.later.calls for p in binders)


def _lookups(usage: Usage) -> list[tuple[str, bool]]:
    """Each name that is looked up, and whether as a function."""
    reads = sorted(usage.reads | usage.changes - {ANY_NAME})
    return [(name, False) for name in reads] + [(name, True) for name in sorted(usage.calls)]
