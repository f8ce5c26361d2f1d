"""One syntax tree for Python and R, whose nodes know their place in the source.

It has only what the two languages share. Brackets that merely group are left out.

| Kind | Word | Children |
| --- | --- | --- |
| name, number, flag | Its text | |
| binary | The operator, as in `_OPERATORS` | Left, right |
| unary | "-" or "not" | The operand |
| attribute | The name after the dot | What stands before it |
| call | The function's last name | The function, then the arguments |
| keyword | An argument's name | Its value |
| index | | What is indexed, then the subscripts |
| slice | | The bounds that are given |
| assign | "" or, as in `+=`, the operator | The target, the value |
| function | | The parameters, then the body |
| parameter | Its name | Its default, if it has one |
| if | | The condition, then the branches |
| while | | The condition, unless it is `repeat`, then the body |
| for, each | | The variable, its values, then the body, which a comprehension's `each` lacks |
| jump | "break" or "continue" | |
| block, other | | Statements; whatever it holds |
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate


@dataclass(eq=False)
class Node:
    kind: str
    start: int
    end: int
    word: str = ""
    children: list["Node"] = field(default_factory=list)
    parent: "Node | None" = field(default=None, repr=False)

    def __post_init__(self) -> None:
        for child in self.children:
            child.parent = self

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def ancestors(self) -> Iterator["Node"]:
        """The nodes around this one, from the nearest outwards."""
        node = self.parent
        while node:
            yield node
            node = node.parent


_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Pow: "^",
    ast.MatMult: "@",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.And: "and",
    ast.Or: "or",
    ast.BitAnd: "&",
    ast.BitOr: "|",
}
#: R's spelling of the operators that it spells otherwise.
IN_R = {"@": "%*%", "//": "%/%", "%": "%%", "and": "&&", "or": "||"}
_OF_R = {word: word for word in [*_OPERATORS.values(), ":"] if word not in IN_R}
_OF_R |= {spelt: word for word, spelt in IN_R.items()} | {"**": "^"}


def python_tree(source: str) -> Node:
    """The block of a source's statements. Raises SyntaxError."""
    return _PythonReader(source).block(ast.parse(source).body)


class _PythonReader:
    def __init__(self, source: str) -> None:
        self._source, self._lines = source, source.split("\n")
        self._starts = _line_starts(source)

    def block(self, statements: list[ast.stmt]) -> Node:
        nodes = [self._node(statement) for statement in statements]
        return Node("block", nodes[0].start, nodes[-1].end, "", nodes)

    def _offset(self, line: int, column: int) -> int:
        """The place in the source of a line and a column, which Python counts in bytes."""
        return self._starts[line - 1] + len(self._lines[line - 1].encode()[:column].decode())

    def _node(self, node: ast.stmt | ast.expr | ast.keyword | ast.arg) -> Node:
        if isinstance(node, ast.Expr):
            return self._node(node.value)
        start = self._offset(node.lineno, node.col_offset)
        end = self._offset(node.end_lineno or 1, node.end_col_offset or 0)
        kind, word, parts = self._described(node, self._source[start:end])
        children = [part if isinstance(part, Node) else self._node(part) for part in parts if part]
        return Node(kind, start, end, word, children)

    def _described(self, node: ast.AST, text: str) -> tuple[str, str, list]:  # type: ignore[type-arg]
        match node:
            case ast.Name() | ast.Attribute(value=ast.Name(id="self")):
                return "name", text, []
            case ast.Constant(value=bool()):
                return "flag", text, []
            case ast.Constant(value=int() | float()):
                return "number", text, []
            case (
                ast.BinOp(left, op, right)
                | ast.Compare(left, [op], [right])
                | ast.BoolOp(op, [left, right])
            ) if type(op) in _OPERATORS:
                return "binary", _OPERATORS[type(op)], [left, right]
            case ast.UnaryOp(ast.USub() | ast.Not() as sign, operand):
                return "unary", "not" if isinstance(sign, ast.Not) else "-", [operand]
            case ast.Attribute(value, name):
                return "attribute", name, [value]
            case ast.Call(function, arguments, keywords):
                name = getattr(function, "attr", None) or getattr(function, "id", "")
                return "call", str(name), [function, *arguments, *keywords]
            case ast.keyword(name, value):
                return "keyword", name or "", [value]
            case ast.Subscript(value, ast.Tuple(subscripts)):
                return "index", "", [value, *subscripts]
            case ast.Subscript(value, subscript):
                return "index", "", [value, subscript]
            case ast.Slice(lower, upper, step):
                return "slice", "", [lower, upper, step]
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                return "assign", "", [target, value]
            case ast.AugAssign(target, op, value) if type(op) in _OPERATORS:
                return "assign", _OPERATORS[type(op)], [target, value]
            case ast.FunctionDef(args=taken, body=body):
                return "function", "", [*self._parameters(taken), self.block(body)]
            case ast.Lambda(taken, result):
                return "function", "", [*self._parameters(taken), result]
            case ast.If(test, body, orelse):
                return "if", "", [test, self.block(body), orelse and self.block(orelse)]
            case ast.IfExp(test, yes, no):
                return "if", "", [test, yes, no]
            case ast.While(test, body):
                return "while", "", [test, self.block(body)]
            case ast.For(target, values, body):
                return "for", "", [target, values, self.block(body)]
            case ast.Break() | ast.Continue():
                return "jump", text, []
            case ast.JoinedStr() | ast.Assert() | ast.Raise():
                return "other", type(node).__name__.lower(), []
        return "other", type(node).__name__.lower(), list(self._within(node))

    def _within(self, node: ast.AST) -> Iterator[Node]:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.comprehension):
                parts = [self._node(child.target), self._node(child.iter)]
                yield Node("each", parts[0].start, parts[1].end, "", parts)
                yield from map(self._node, child.ifs)
            elif isinstance(child, ast.stmt | ast.expr):
                yield self._node(child)

    def _parameters(self, taken: ast.arguments) -> Iterator[Node]:
        by_position = [*taken.posonlyargs, *taken.args]
        defaults = [None] * (len(by_position) - len(taken.defaults)) + [*taken.defaults]
        pairs = zip([*by_position, *taken.kwonlyargs], [*defaults, *taken.kw_defaults], strict=True)
        for parameter, default in pairs:
            place = self._node(parameter)
            given = [self._node(default)] if default else []
            yield Node("parameter", place.start, place.end, parameter.arg, given)


#: A row of R's `getParseData`: the first and last line and column, an id, and the parent's id.
ParseRow = tuple[int, int, int, int, int, int]


def for_r_parser(source: str) -> str:
    """The source with one column for each character, which is not so for a tab or in UTF-8."""
    return re.sub(r"[^\x00-\x7f]", "x", source).replace("\t", " ")


def r_tree(source: str, rows: list[ParseRow]) -> Node:
    """The block of a source's statements, from what R's own parser made of it."""
    starts = _line_starts(source)
    spans: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
    for first, left, last, right, id, parent in sorted(rows):
        start, end = starts[first - 1] + left - 1, starts[last - 1] + right
        if source[start] != "#":
            spans[parent].append((start, end, id))

    def read(start: int, end: int, id: int) -> Node:
        if not spans[id]:
            return Node("token", start, end, source[start:end])
        return _r_node(start, end, [read(*span) for span in spans[id]])

    statements = [read(*span) for span in spans[0]]
    return Node("block", 0, len(source), "", [s for s in statements if s.kind != "token"])


def _r_node(start: int, end: int, parts: list[Node]) -> Node:
    """The node that some tokens and nodes make up."""
    shape = [part.word if part.kind == "token" else None for part in parts]
    inner = [part for part in parts if part.kind != "token"]
    kind, word = "other", ""
    match shape:
        case ["(", None, ")"]:
            return inner[0]
        case ["break" | "next" as jump]:
            kind, word = "jump", "break" if jump == "break" else "continue"
        case ["TRUE" | "FALSE" | "T" | "F" as word]:
            kind = "flag"
        case [str(word)] if re.fullmatch(r"[\d.]+([eE][-+]?\d+)?L?", word) and word.strip("."):
            kind = "number"
        case [str(word)] | [_, "::", str(word)] if word[0] not in "\"'" and word != "...":
            kind = "name"
        case ["-" | "!" as sign, None]:
            kind, word = "unary", "-" if sign == "-" else "not"
        case [None, "<-" | "=" | "<<-", None]:
            kind = "assign"
        case [None, "->", None]:
            kind, inner = "assign", inner[::-1]
        case [None, str(operator), None] if operator in _OF_R:
            kind, word = "binary", _OF_R[operator]
        case [None, "$", str(word)]:
            kind = "attribute"
        case [None, "(" | "[" | "[[" as bracket, *_]:
            kind, word = ("call", inner[0].word) if bracket == "(" else ("index", "")
            inner = [inner[0], *_r_arguments(parts[2:])]
        case ["function" | "\\", "(", *_]:
            kind, inner = "function", [*_r_parameters(parts[1:-1]), inner[-1]]
        case ["{", *_]:
            kind = "block"
            # Statements that semicolons join come as one more list.
            inner = [s for n in inner for s in (n.children if n.word == ";" else [n])]
        case [*_] if ";" in shape:
            word = ";"
            inner = [s for n in inner for s in (n.children if n.word == ";" else [n])]
        case ["if", *_]:
            kind = "if"
        case ["while" | "repeat", *_]:
            kind = "while"
        case ["(", str(name), "in", None, ")"]:
            inner = [Node("name", parts[1].start, parts[1].end, name), *inner]
        case ["for", None, None]:
            kind, inner = "for", [*inner[0].children, inner[1]]
    return Node(kind, start, end, word, inner)


def _r_arguments(parts: list[Node]) -> Iterator[Node]:
    for place, part in enumerate(parts):
        if part.kind == "token":
            continue
        if place >= 2 and parts[place - 1].kind == "token" and parts[place - 1].word == "=":
            name = parts[place - 2]
            # The value may stand in brackets, which end where the next token starts.
            yield Node("keyword", name.start, parts[place + 1].start, name.word, [part])
        else:
            yield part


def _r_parameters(parts: list[Node]) -> Iterator[Node]:
    for place, part in enumerate(parts[1:-1], 1):
        before = parts[place - 1]
        if before.kind == "token" and before.word in ("(", ","):
            default = [parts[place + 2]] if parts[place + 1].word == "=" else []
            yield Node("parameter", part.start, part.end, part.word, default)


def _line_starts(source: str) -> list[int]:
    return list(accumulate((len(line) + 1 for line in source.split("\n")), initial=0))
