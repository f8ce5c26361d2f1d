"""One R file with the files that it sources, as the run of expressions that R would see."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile

from fairdraw.submissions.limits import Budget
from fairdraw.submissions.r import names
from fairdraw.submissions.r.pieces import Piece
from fairdraw.submissions.r.syntax import Constant, Function, Name, Text, callee
from fairdraw.submissions.r.usage import Usage


def meant_path(spelt: str, reader: str, paths: list[str]) -> str | None:
    """The file whose path ends most like `spelt`, which may start on the student's computer."""
    wanted = spelt.replace("\\", "/").lower().split("/")[::-1]

    def fit(path: str) -> tuple[int, int]:
        parts = path.lower().removesuffix(".txt").split("/")[::-1]
        shared = _agreement(wanted, parts)
        return shared, _agreement(reader.split("/"), path.split("/"))

    best = max((path for path in paths if path != reader), key=fit, default=None)
    return best if best and fit(best)[0] else None


def _agreement(one: list[str], other: list[str]) -> int:
    """How many parts are the same, from the first on."""
    return sum(takewhile(bool, map(str.__eq__, one, other)))


class Script:
    """The pieces in the order that they run, with the bindings among them."""

    def __init__(self, path: str, files: dict[str, list[Piece]], steps: Budget) -> None:
        self.path = path
        self._files = files
        self._steps = steps
        #: The file that each `source()` names, or None if there is no such file.
        self.sourced: dict[str, str | None] = {}
        self.pieces = list(self._inlined(path, {path}))
        self.position = {piece: position for position, piece in enumerate(self.pieces)}
        binders = defaultdict(list)
        for piece in self.pieces:
            for name in piece.scope.binds:
                binders[name].append(piece)
        #: The pieces that bind each name, less those that a better one makes void.
        self.binders = {name: self._best(name, found) for name, found in binders.items()}

    def _inlined(self, path: str, seen: set[str]) -> Iterator[Piece]:
        self._steps.spend(len(self._files[path]), self.path)
        for piece in self._files[path]:
            for spelt in piece.sources:
                self._steps.spend(len(self._files), self.path)
                found = self.sourced[spelt] = meant_path(spelt, path, list(self._files))
                if found and found not in seen:
                    seen.add(found)
                    yield from self._inlined(found, seen)
            yield piece

    @staticmethod
    def _best(name: str, binders: list[Piece]) -> list[Piece]:
        """R would not run what does not parse, and a template is no answer."""

        def rank(piece: Piece) -> tuple[bool, bool, bool]:
            return piece.is_placeholder, piece.cell.dormant, bool(piece.fault)

        # Data never replaces a function, which R looks up apart.
        best: dict[bool, tuple[bool, bool, bool]] = {}
        for piece in binders:
            kind = is_function(name, piece)
            best[kind] = min(rank(piece), best.get(kind, rank(piece)))
        return [piece for piece in binders if rank(piece) == best[is_function(name, piece)]]

    def functions(self, name: str) -> list[Piece]:
        """The binders that a call may find."""
        binders = self.binders.get(name, [])
        has_sure = any(is_function(name, p) and not p.is_placeholder for p in binders)
        return [
            piece
            for piece in binders
            if is_function(name, piece) or self._may_be_function(name, piece, has_sure=has_sure)
        ]

    def _may_be_function(self, name: str, piece: Piece, *, has_sure: bool) -> bool:
        """Once a name `has_sure` function, only another function or a wrapper replaces it."""
        value, now = piece.scope.binds[name], piece.scope.now
        if isinstance(value, Constant | Text) or name in piece.scope.scratch or name in now.calls:
            return False
        if isinstance(value, Name):
            known = self.binders.get(value.name, [])
            return not (has_sure and known) or any(is_function(value.name, p) for p in known)
        if has_sure and (name not in now.reads or piece.fault):
            return False
        makers = [p for p in self.binders.get(callee(value), []) if p.is_definition]
        if makers:
            return len(names.MAKES_FUNCTION.findall(makers[-1].cell.text)) > 1
        if has_sure:  # Unlike `integrate(f, 0, 1)`, a wrapper holds a function of its own.
            return bool(names.MAKES_FUNCTION.search(piece.cell.text))
        return not names.GIVES_DATA.fullmatch(callee(value))

    @cached_property
    def effects(self) -> dict[Piece, Usage]:
        """What running each piece does, through the functions that it calls too."""
        return {piece: self._effects(piece) for piece in self.pieces}

    def _effects(self, piece: Piece) -> Usage:
        total = Usage()
        total.absorb(piece.scope.now, set())
        if piece.scope.binds and all(is_function(name, piece) for name in piece.scope.binds):
            return total
        total.absorb(piece.scope.later, set())
        # A function that is only handed on may be called or not.
        pending = [*total.reads, *total.calls, *total.strings.values()]
        seen = set(pending)
        while pending:
            name = pending.pop()
            for binder in self._in_force(name, piece):
                later = binder.scope.later
                reached = {*later.reads, *later.calls, *binder.scope.now.reads} - seen
                self._steps.spend(1 + len(later.reads) + len(later.calls), self.path)
                total.absorb(later, set())
                seen |= reached
                pending += reached
        if total.calls.keys() - {"[", "[<-", "$<-"}:
            total.changes |= (total.reads & self._environments) - piece.scope.binds.keys()
        return total

    def _in_force(self, name: str, reader: Piece) -> list[Piece]:
        """The definitions that a name has when a piece runs. Cells may be run out of order."""
        binders = self.binders.get(name, [])
        self._steps.spend(len(binders), self.path)
        code = [piece for piece in binders if is_function(name, piece) or piece.scope.later.calls]
        above = [piece for piece in code if self.position[piece] < self.position[reader]]
        last_whole = max((n for n, p in enumerate(above) if p.is_definition), default=0)
        return above[last_whole:] or code[:1]

    @cached_property
    def _environments(self) -> set[str]:
        return {
            name
            for name, binders in self.binders.items()
            if any(callee(piece.scope.binds[name]) in names.GIVES_ENVIRONMENT for piece in binders)
        }

    @cached_property
    def events(self) -> dict[str, list[Piece]]:
        """The pieces that bind or change each name, in order."""
        binders = {name: set(found) for name, found in self.binders.items()}
        events = defaultdict(list)
        for piece, effects in self.effects.items():
            bound = {name for name in piece.scope.binds if piece in binders[name]}
            for name in bound | effects.changes:
                first = self.binders.get(name, [piece])[0]
                if name in bound or not piece.cell.dormant or first.cell.dormant:
                    events[name].append(piece)
        return dict(events)


def binds_anew(name: str, piece: Piece) -> bool:
    """Whether a piece is sure to give a name a value that owes nothing to its last."""
    return name in piece.scope.certain and name not in piece.scope.now.reads


def is_function(name: str, piece: Piece) -> bool:
    """Whether a piece is sure to bind a name to a function."""
    value = piece.scope.binds.get(name)
    return isinstance(value, Function) or callee(value) in names.GIVES_FUNCTION
