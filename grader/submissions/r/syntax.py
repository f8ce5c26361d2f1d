"""R's grammar. As in R itself, whatever is not a name, a constant or a function is a call."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

from lark import Lark, Token, Transformer

# Operators are told apart only as far as that decides what parses and what is assigned.
# Where two readings are possible the parser takes the longer, as R does.
_GRAMMAR = """
?start: question _END
?question: equation | question HELP equation -> infix
?equation: value | value EQUALS equation -> infix
?value: sent | sent LEFT value -> infix
?sent: logic | sent RIGHT logic -> rightward
?logic: comparison | logic (LOGIC | TILDE) comparison -> chain
?comparison: arithmetic | arithmetic COMPARISON arithmetic -> chain
?arithmetic: operand | arithmetic (ARITHMETIC | SIGN) operand -> chain
?operand: postfix
    | (SIGN operand | NOT comparison | TILDE logic | HELP equation) -> prefix
    | REPEAT equation -> prefix
    | WHILE _LPAR value _RPAR equation -> prefix
    | FOR _LPAR name _IN value _RPAR equation -> prefix
    | IF _LPAR value _RPAR equation (_ELSE equation)? -> prefix
    | _FUNCTION _LPAR (parameter (_COMMA parameter)*)? _RPAR equation -> function
?postfix: word
    | (NUMBER | CONSTANT) -> constant
    | (word NAMESPACE word | postfix MEMBER word) -> infix
    | _LPAR question _RPAR
    | _LBRACE question? (_END question?)* _RBRACE -> block
    | postfix _LPAR _arguments _RPAR -> call
    | postfix (_LSQB _arguments | _DOUBLE_LSQB _arguments _RSQB) _RSQB -> index
_arguments: argument? (_COMMA argument?)*
?argument: value | (word | CONSTANT) EQUALS value? -> named
parameter: name (EQUALS value)? -> named
?word: name | STRING -> text
name: NAME
%declare _END HELP EQUALS LEFT RIGHT LOGIC TILDE COMPARISON ARITHMETIC SIGN NOT NAMESPACE MEMBER
%declare _FUNCTION IF _ELSE WHILE FOR _IN REPEAT NAME STRING NUMBER CONSTANT _COMMA
%declare _LPAR _RPAR _LBRACE _RBRACE _LSQB _DOUBLE_LSQB _RSQB
"""


@dataclass(slots=True)
class Name:
    name: str


@dataclass(slots=True)
class Text:
    value: str
    #: With its quotes and escapes.
    spelling: str


@dataclass(slots=True)
class Constant:
    spelling: str


@dataclass(slots=True)
class Function:
    #: Each with its default, if it has one.
    parameters: "dict[str, Node | None]"
    body: "Node"


@dataclass(slots=True)
class Call:
    function: "Node"
    arguments: "list[Node]"
    named: "dict[str, Node | None]" = field(default_factory=dict)


Node = Name | Text | Constant | Function | Call

#: What is called by a run of operators, such as `a + b * c`. Its operators are called within it.
CHAIN = "a chain"


def callee(node: Node | None) -> str:
    """The name that a call calls, less its package, or nothing if it is not such a call."""
    match node:
        case Call(Name(name)) | Call(Call(Name("::" | ":::"), [_, Name(name)])):
            return name
    return ""


class _Nodes(Transformer[Token, Node]):
    """Builds a node as each rule is matched, from the rule's parts."""

    def name(self, parts: list[Token]) -> Name:
        return Name(parts[0].strip("`"))

    def text(self, parts: list[Token]) -> Text:
        spelling = str(parts[0])
        if spelling[0] in "rR":
            return Text(spelling[2:-1].strip("-")[1:-1], spelling)
        return Text(spelling[1:-1].replace("\\\\", "\\"), spelling)

    def constant(self, parts: list[Token]) -> Constant:
        return Constant(str(parts[0]))

    def prefix(self, parts: list[Any]) -> Call:
        return Call(Name(str(parts[0])), parts[1:])

    def infix(self, parts: list[Any]) -> Call:
        return Call(Name(str(parts[1])), parts[::2])

    def rightward(self, parts: list[Any]) -> Call:
        return Call(Name("<-" if parts[1] == "->" else "<<-"), parts[::-2])

    def chain(self, parts: list[Any]) -> Call:
        """Flat, or a long sum would be a deep tree."""
        left, operator, right = parts
        chain: Call = left if callee(left) == CHAIN else Call(Name(CHAIN), [left])
        chain.arguments += Call(Name(str(operator)), []), right
        return chain

    def block(self, parts: list[Node]) -> Call:
        return Call(Name("{"), parts)

    def named(self, parts: list[Any]) -> tuple[str, Node | None]:
        label = parts[0].value if isinstance(parts[0], Text) else getattr(parts[0], "name", "")
        return label, parts[2] if parts[2:] else None

    def function(self, parts: list[Any]) -> Function:
        return Function(dict(parts[:-1]), parts[-1])

    def call(self, parts: list[Any]) -> Call:
        function = Name(parts[0].value) if isinstance(parts[0], Text) else parts[0]
        call = Call(function, [])
        for part in parts[1:]:
            if isinstance(part, tuple) and part[0] not in call.named:
                call.named[part[0]] = part[1]
            elif argument := part[1] if isinstance(part, tuple) else part:
                call.arguments.append(argument)
        return call

    def index(self, parts: list[Node]) -> Call:
        return self.call([Name("["), *parts])


@cache
def grammar() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic", transformer=_Nodes())
