"""Cells into top-level expressions, recovering from each syntax error at the next one."""

import re
from collections.abc import Callable
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

import lark

from fairdraw.submissions.documents import Cell
from fairdraw.submissions.faults import Fault, fault_at
from fairdraw.submissions.limits import Budget
from fairdraw.submissions.r.syntax import Call, Function, Node, grammar
from fairdraw.submissions.r.tokens import Token, tokens

#: A line that begins to define a function: its indentation, and the function's name.
DEFINITION = re.compile(r"""([ \t]*+)[`"']?([\w.%]++)[`"']?\s*+(?:<?<-|=)\s*+(?:function|\\) *\(""")
_LINE = re.compile(r"^([ \t]*+)(?!else\b)[^\s#{})\]]", re.MULTILINE)

_OPENED = {"LPAR": "(", "LSQB": "[", "DOUBLE_LSQB": "[[", "LBRACE": "{"}
_CLOSERS = {"RPAR", "RSQB", "RBRACE"}
#: The grammar marks with an underscore the tokens that it leaves out of the tree.
_TERMINALS = {kind: f"_{kind}" for kind in (*_OPENED, *_CLOSERS, "COMMA", "ELSE", "FUNCTION", "IN")}
_TERMINALS |= {"NEWLINE": "_END", "SEMICOLON": "_END"}
_UNEXPECTED = {
    "NAME": "unexpected symbol",
    "NUMBER": "unexpected numeric constant",
    "STRING": "unexpected string constant",
    "BAD_STRING": "a string is never closed, or has an unknown escape after a backslash",
}


class Expression(NamedTuple):
    """A top-level expression as a cell of its own, with its tree or its fault."""

    cell: Cell
    node: Node | None
    fault: Fault | None = None
    indent: int = 0


def parse(cell: Cell, budget: Budget) -> list[Expression]:
    """Every top-level expression of a cell. `budget` is of tokens."""
    # Pasted code has no-break spaces, which R accepts on some systems only.
    text = cell.text.replace("\xa0", " ")
    reader = _Reader(text, partial(budget.spend, name=cell.file))
    found: list[Expression] = []
    line, start, end = cell.line, 0, 0
    while first := next((t for t in tokens(text, end) if _TERMINALS.get(t.kind) != "_END"), None):
        line, start = line + text.count("\n", start, first.start), first.start
        margin = text[max(start - 100, 0) : start].rpartition("\n")[2]
        indent = len(margin) - len(margin.lstrip())
        node, last = reader.expression(start)
        end = last.start + len(last.text) if node else reader.resumption(start, last.start, indent)
        part = cell._replace(text=text[start:end].rstrip(), line=line)
        fault = None if node else _fault(part, last, last.start - start)
        if fault and (back := _cut_short(found, first)):
            found[-back:] = [found[-back]._replace(node=None, fault=fault)]
        else:
            found.append(Expression(part, node, fault, indent))
    return found


class _Reader(NamedTuple):
    text: str
    spend: Callable[[int], None]

    def expression(self, start: int) -> tuple[Node | None, Token]:
        """The expression at an offset and its last token, or None and the token that spoils it."""
        parser = grammar().parse_interactive()
        brackets: list[str] = []
        last, has_ended = None, False
        for token in chain(tokens(self.text, start), [Token("EOF", "", len(self.text))]):
            self.spend(1 + len(token.text) // 100)
            if token.kind == "NEWLINE":
                # A line's end ends an expression if that is whole, except within ( ) and [ ].
                is_whole = "_END" in parser.choices()  # type: ignore[no-untyped-call]
                has_ended = is_whole and brackets[-1:] in ([], ["{"])
                if brackets or not has_ended:
                    continue
            is_last = not brackets and token.kind in ("NEWLINE", "SEMICOLON", "EOF")
            try:
                if is_last or (has_ended and token.kind != "ELSE"):
                    parser.feed_token(lark.Token("_END", ""))
                if is_last and last:
                    return parser.feed_token(lark.Token("$END", "")), last
                parser.feed_token(lark.Token(_TERMINALS.get(token.kind, token.kind), token.text))
            except lark.UnexpectedToken:
                break
            last, has_ended = token, False
            if token.kind in _CLOSERS:
                brackets.pop()
            brackets += _OPENED.get(token.kind, "")
        return None, token

    def resumption(self, start: int, error: int, indent: int) -> int:
        """Where the expressions that follow a broken one begin."""
        # Braces tell where a body ends even if it is not indented. Failing them, indentation does.
        lines = _LINE.finditer(self.text, start + 1)
        outdented = (line.start() for line in lines if len(line[1]) <= indent)
        first, depth = 0, 0
        for above, below in pairwise(chain([start], outdented, [len(self.text)])):
            self.spend(1 + (below - above) // 5)
            first = first or below
            depth += _depth(self.text[above:below])
            if depth <= 0 and below > error:
                return below
            if DEFINITION.match(self.text, below):
                break
        return first


def _depth(code: str) -> int:
    # Line by line, or a stray quote would swallow the braces below it.
    lines = (line for line in code.split("\n") if "{" in line or "}" in line)
    kinds = [token.kind for line in lines for token in tokens(line)]
    return kinds.count("LBRACE") - kinds.count("RBRACE")


def _fault(part: Cell, token: Token, offset: int) -> Fault:
    if offset >= len(part.text):  # It ran on into the expressions below, or to the end.
        return fault_at(part, 1, "a bracket or a quote is never closed, or the end is missing")
    message = _UNEXPECTED.get(token.kind, f"unexpected '{token.text}'")
    return fault_at(part, part.text.count("\n", 0, offset) + 1, message)


def _cut_short(found: list[Expression], stray: Token) -> int:
    """How far back the expression is that a stray `else` or `}` belongs to, or 0."""
    if stray.kind == "ELSE":
        return int(bool(found) and "if" in found[-1].cell.text)
    for back, earlier in enumerate(reversed(found[-100:] if stray.kind == "RBRACE" else []), 1):
        match earlier.node:
            # A brace too many has closed a function early, and left the rest of its body outside.
            case Call(_, [_, Function()]) if back > 1 and earlier.indent < found[-1].indent:
                return back
        if earlier.indent == 0:
            break
    return 0
