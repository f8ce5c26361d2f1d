"""A file's top-level expressions, each of which can be kept or left by itself."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from fairdraw.reports.records import Location
from fairdraw.submissions.documents import Cell
from fairdraw.submissions.faults import Fault, fault_at
from fairdraw.submissions.limits import Allowance, Budget
from fairdraw.submissions.program import Statement, Unparsable
from fairdraw.submissions.r.parsing import DEFINITION, Expression, parse
from fairdraw.submissions.r.syntax import Call, Constant, Function, Name, Node, Text, callee
from fairdraw.submissions.r.usage import ATTACHING, Scope

_PACKAGE = re.compile(r"[A-Za-z][A-Za-z0-9.]*[A-Za-z0-9]")
_UNWRITTEN = re.compile(r"not (yet )?(written|implemented)", re.IGNORECASE)
_ASSIGNED = re.compile(r"([\w.]++)\s*+(?:<?<-|=(?!=))")
_CHANGED = re.compile(r"(?<![\w.$])([\w.]++)(?:\[[^\n=<]{0,200}+|\$[\w.]++ *+)(?:<?<-|=(?!=))")
_CALLED = re.compile(r"(?<![\w.])([\w.]++)\(")


@dataclass(eq=False)
class Piece:
    """An expression, or text that did not parse. `cell` holds it alone."""

    cell: Cell
    scope: Scope
    fault: Fault | None = None
    #: The package that it attaches, if that is all it does.
    package: str | None = None

    @property
    def location(self) -> Location:
        return Location(self.cell.file, self.cell.number, self.cell.line)

    @property
    def sources(self) -> list[str]:
        return self.scope.now.sources + self.scope.later.sources

    @cached_property
    def is_definition(self) -> bool:
        """Whether it only defines functions, so that running it runs none of them."""
        values = self.scope.binds.values()
        return bool(values) and all(isinstance(value, Function) for value in values)

    @property
    def is_declaration(self) -> bool:
        return self.is_definition or bool(self.package or self.fault or self.sources)

    @cached_property
    def is_placeholder(self) -> bool:
        """Whether it is an untouched template."""
        match list(self.scope.binds.values()):
            case [Function(body=body)]:
                return not self.fault and _is_filler(body)
        return False

    def statement(self) -> Statement:
        if self.fault:
            raise Unparsable(f"Syntax error: {self.fault.message}", self.fault.location)
        return Statement.at(self.location, self.cell.text)


def _is_filler(node: Node) -> bool:
    match node:
        case Constant("NULL") | Name("..."):
            return True
        case Call(Name("{" | "return" | ".NotYetImplemented"), parts, named) if not named:
            return all(map(_is_filler, parts))
        case Call(Name("stop"), [Text(message)]):
            return bool(_UNWRITTEN.match(message))
    return False


def pieces_of(cells: Iterable[Cell], allowance: Allowance) -> list[Piece]:
    """The pieces of one file."""
    pieces: list[Piece] = []
    strings: dict[str, Iterable[str]] = {}
    for cell in cells:
        for expression in _expressions(cell, allowance.tokens):
            allowance.statements.spend(1, cell.file)
            piece = _piece(expression)
            if piece.fault and cell.dormant and not piece.is_definition:
                continue  # It is prose, or a sketch.
            attached = list(_attachments(piece, strings))
            pieces += attached + [piece] * bool(piece.scope.binds or not attached)
            strings |= dict.fromkeys(piece.scope.binds, piece.scope.now.strings.values())
    return pieces


def _expressions(cell: Cell, tokens: Budget) -> Iterator[Expression]:
    """Braces at top level only make several expressions run at one keystroke."""
    for whole in parse(cell, tokens):
        text = whole.cell.text
        is_block = text.startswith("{") and callee(whole.node) == "{"
        inside = parse(whole.cell._replace(text=text[1:-1]), tokens) if is_block else [whole]
        yield from [whole] if any(part.fault for part in inside) else inside


def _piece(expression: Expression) -> Piece:
    cell, node, fault, _ = expression
    try:
        return _broken(cell, fault) if fault else Piece(cell, Scope(node, is_top=True))
    except RecursionError:
        return _broken(cell, fault_at(cell, 1, "the code is nested too deeply"))


def _broken(cell: Cell, fault: Fault) -> Piece:
    """Text that does not parse, with the names that it appears to define or change."""
    scope = Scope()
    if defined := DEFINITION.match(cell.text):
        scope.binds[defined[2]] = Function({}, Constant("NULL"))
    else:
        if assigned := _ASSIGNED.match(cell.text):
            scope.binds[assigned[1]] = None
        scope.now.changes = set(_CHANGED.findall(cell.text))
        scope.now.calls = {name: set() for name in _CALLED.findall(cell.text)}
    scope.certain = dict.fromkeys(scope.binds)
    return Piece(cell, scope, fault)


def _attachments(piece: Piece, strings: dict[str, Iterable[str]]) -> Iterator[Piece]:
    """A plain call for each package that a piece attaches, without the installing around it.

    `strings` are those in each variable, since packages are often attached from a list.
    """
    now, later = piece.scope.now, piece.scope.later
    used = {*now.calls, *now.reads} | (set() if piece.is_definition else {*later.calls})
    if used.isdisjoint(ATTACHING) and "pacman" not in now.packages:
        return
    named = now.packages - {"pacman"}
    if "character.only" in piece.cell.text or not named:
        named = named.union(now.strings.values(), *(strings.get(name, ()) for name in now.reads))
    for package in sorted(filter(_PACKAGE.fullmatch, named), key=piece.cell.text.find):
        yield Piece(piece.cell._replace(text=f'library("{package}")'), Scope(), package=package)
