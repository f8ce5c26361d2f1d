"""Reads R's top-level statements from an outline, which R's own parser makes in a worker."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate

from msgspec import Struct

from fairdraw.submissions.documents import Cell
from fairdraw.submissions.statements import Kind, OwnCall, Statement, fault_at


class NameUsage(Struct):
    """The names that some R code uses."""

    reads: set[str] = set()
    called: set[str] = set()
    assigned: set[str] = set()
    #: Assigned with `<<-`: as `x <<- c(x, ...)` for `appends`, and in any other way for `outer`.
    outer: set[str] = set()
    appends: set[str] = set()
    #: What it attaches and sources.
    packages: list[str] = []
    sources: set[str] = set()
    calls: list[OwnCall] = []


class OutlinedStatement(Struct):
    line: int
    source: str
    kind: Kind
    returns: bool
    sets: set[str]
    #: What it uses when it runs, and what the functions within it use.
    now: NameUsage
    body: NameUsage


class OutlinedCell(Struct):
    statements: list[OutlinedStatement] = []
    #: R's message, if the cell does not parse.
    error: str | None = None


class Outline(Struct):
    cells: list[OutlinedCell]
    #: Those of the names in the cells that R itself defines.
    builtins: set[str]
    #: Those that each attached package gives, if it is installed.
    exports: dict[str, set[str]]
    version: str


#: Has R outline some texts. It raises `Unreadable` where there is no R.
Outliner = Callable[[Sequence[str]], Outline]

#: Calls that set names which their own text does not show.
_EXTENDS_CLASS = re.compile(r"([\w.]+)\$(methods|fields|set)\(")
_WILDCARDS = {"assign", "attach", "data", "library", "list2env", "load", "p_load", "require"}
#: Calls whose result changes in place, unlike any other value in R.
_ENVIRONMENTS = {"as.environment", "environment", "list2env", "new.env"}
_CONSTANTS = {"pi", "T", "F"}


def statements_of(
    cells: list[Cell], outline: Outliner
) -> tuple[list[Statement], set[str], tuple[int, ...]]:
    """The statements of R cells, which of the names in them are R's own, and R's version."""
    cells = [cell._replace(text=_tidy(cell.text)) for cell in cells]
    first = outline([cell.text for cell in cells])
    outlined = dict(zip(cells, first.cells, strict=True))
    # A syntax error must cost only the statement that holds it, so such cells are read in pieces.
    pieces = {cell: list(_pieces(cell)) for cell in cells if outlined[cell].error}
    builtins, exports = first.builtins, first.exports
    if again := [piece for found in pieces.values() for piece in found]:
        second = outline([piece.text for piece in again])
        outlined |= zip(again, second.cells, strict=True)
        builtins |= second.builtins
        exports = {name: exports.get(name, set()) | new for name, new in second.exports.items()}
        exports = first.exports | exports

    found = [s for cell in outlined.values() for s in cell.statements]
    own = {name for s in found for name in s.sets | s.now.assigned | s.now.outer | s.body.outer}
    functions = {name for s in found if s.kind in ("function", "stub") for name in s.sets}
    # `gamma <- 0.5` does not hide R's function. Any other name that is called may be a package's.
    generics = builtins & _generics_with_methods(functions, cells)
    uncalled = builtins.difference(functions, generics, *exports.values())
    unread = _CONSTANTS - own
    statements: list[Statement] = []
    for cell in (piece for whole in cells for piece in pieces.get(whole, [whole])):
        if error := outlined[cell].error:
            broken = _broken(cell, error)
            if not cell.dormant or broken.kind == "function":  # Or it is prose, or a sketch.
                statements.append(broken)
        for each in outlined[cell].statements:
            place = cell._replace(text=each.source, line=cell.line + each.line - 1)
            for package in each.now.packages:
                statements.append(_attaching(package, place, exports[package] - own))
            if each.now.called & {"rm", "remove"} and not each.sets:
                statements += _unmasking(each, place, own & builtins)
            elif each.sets or not each.now.packages:
                statements.append(_statement(each, place, uncalled, unread))
    for statement in statements:
        if statement.kind == "function":  # A method changes what its generic does.
            statement.changes |= generics & {name.rpartition(".")[0] for name in statement.sets}
    return statements, builtins, tuple(map(int, first.version.split(".")))


def _tidy(text: str) -> str:
    """Text that was pasted from a web page has no-break spaces, which no editor shows."""
    return text.replace("\N{NO-BREAK SPACE}", " ").replace("\0", "")


def _generics_with_methods(functions: set[str], cells: list[Cell]) -> set[str]:
    """The `mean` of a function `mean.box`, if "box" is among the strings and so may be a class."""
    strings = {name for cell in cells for name in re.findall(r"""["'](\w+)["']""", cell.text)}
    return {name.rpartition(".")[0] for name in functions if name.rpartition(".")[2] in strings}


def _statement(
    outlined: OutlinedStatement, cell: Cell, uncalled: set[str], unread: set[str]
) -> Statement:
    now, body = outlined.now, outlined.body
    statement = Statement(
        cell,
        outlined.kind,
        reads=(now.reads - unread) | (now.called - uncalled),
        sets=outlined.sets,
        changes=now.assigned | now.outer | now.appends,
        body_reads=(body.reads - unread) | (body.called - uncalled),
        body_changes=body.outer | body.appends,
        body_appends=body.appends - body.outer,
        is_mutable=bool(now.called & _ENVIRONMENTS),
        loads=(now.sources | body.sources) - {""},
        calls=now.calls + body.calls,
        returns=outlined.returns,
    )
    if extended := _EXTENDS_CLASS.match(cell.text):
        statement.changes.add(extended[1])
    if not statement.is_declaration:  # Other code may call its own functions at once.
        statement.reads |= statement.body_reads - now.assigned
        statement.changes |= statement.body_changes
        statement.is_wildcard = bool(_WILDCARDS & (now.called | body.called)) or bool(
            now.reads & {"library", "require"}  # As in `lapply(packages, library, ...)`.
        )
    return statement


def _attaching(package: str, cell: Cell, exports: set[str]) -> Statement:
    """A plain call that attaches one package, without any installing around it."""
    name = re.sub(r"[^\w.]", "", package)
    cell = cell._replace(text=f'library("{name}")')
    return Statement(cell, "import", sets=exports, is_wildcard=True)


def _unmasking(removal: OutlinedStatement, cell: Cell, masked: set[str]) -> list[Statement]:
    """What stands for `rm`, which matters only where it brings back a name of R's own."""
    names = sorted(masked if "ls" in removal.now.called else masked & removal.now.reads)
    if not names:
        return []
    source = f"rm({', '.join(f'`{name}`' for name in names)})"
    return [Statement(cell._replace(text=source), "constant", sets=set(names))]


_TEXT_OR_COMMENT = re.compile(r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|#.*""")
_STARTS = re.compile(r"(?!else\b)[^\s#{]")
_GOES_ON = re.compile(r"([-+*/^,=~|&>%]|<-)\s*$")
_DEFINED = re.compile(r"\s*`?([\w.]++)`?\s*+(?:<?<-|=(?!=))\s*+(function\b|\\)?")
_CHANGED = re.compile(r"(?<![\w.$])([\w.]++)(?:\[[^\n=<]{0,200}+|\$[\w.]++ *+)(?:<?<-|=(?!=))")


def _pieces(cell: Cell) -> Iterator[Cell]:
    """A cell, cut before each line that starts at the margin and outside all brackets."""
    lines = cell.text.split("\n")
    bare = [_TEXT_OR_COMMENT.sub(lambda found: found[0][0].strip("#"), line) for line in lines]
    opened = [sum(map(line.count, "([{")) - sum(map(line.count, ")]}")) for line in bare]
    depths = list(accumulate(opened, initial=0))  # At the start of each line.
    least_ahead = list(accumulate(reversed(depths), min))[::-1]
    start, above = 0, ""
    for number, line in enumerate(bare):
        is_outside = depths[number] <= depths[start]
        # A closing bracket belongs to the code above it, unless that is closed already.
        is_closing = line.startswith(("}", ")", "]")) and above.strip() != "}"
        never_closes = least_ahead[number] > depths[start]
        goes_on = is_closing or _GOES_ON.search(above) or not is_outside
        if above and _STARTS.match(line) and (not goes_on or (never_closes and not is_closing)):
            yield cell._replace(text="\n".join(lines[start:number]), line=cell.line + start)
            start = number
        if line.strip():
            above = line
    yield cell._replace(text="\n".join(lines[start:]), line=cell.line + start)


def _broken(cell: Cell, error: str) -> Statement:
    """Text that does not parse, with the names that it appears to set or change."""
    placed = re.match(r":?(\d+):\d+: (.*)", error)
    line, message = (int(placed[1]), placed[2]) if placed else (1, error.partition("\n")[0])
    if message == "unexpected end of input":
        line, message = 1, "a bracket is never closed"
    elif message.startswith("contextstack overflow"):
        message = "the code is nested too deeply"
    elif message == "unexpected INCOMPLETE_STRING":
        message = "a string is never closed"
    code = _TEXT_OR_COMMENT.sub("", cell.text)
    defined = _DEFINED.match(code)
    statement = Statement(cell, "code", fault=fault_at(cell, line, message))
    if defined:
        statement.sets = {defined[1]}
    if defined and defined[2]:
        statement.kind, statement.returns = "function", True
    else:
        statement.reads = set(re.findall(r"(?<![\w.])([\w.]++)\(", code))
        statement.changes = set(_CHANGED.findall(code))
    return statement
