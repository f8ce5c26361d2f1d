"""R's tokens, as its manual of the language defines them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_ESCAPE = r"""\\(?:[\n abfnrtv\\'"`0-7]|x[0-9a-fA-F]|[uU]\{?[0-9a-fA-F])"""
_RAW = r"""[rR](?P<quote>["'])(?P<dashes>-*+)(?:\(.*?\)|\[.*?]|\{.*?})(?P=dashes)(?P=quote)"""
_KINDS = {
    "NEWLINE": r"\n",
    "STRING": rf"""{_RAW}|"(?:[^"\\]++|{_ESCAPE})*+"|'(?:[^'\\]++|{_ESCAPE})*+'""",
    # A string with an unknown escape, such as a Windows path, or a raw one that is never closed.
    "BAD_STRING": r"""[rR]["']-*+[(\[{].*|"(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?""",
    "NUMBER": r"(?:0[xX][0-9a-fA-F.]++(?:[pP][-+]?\d++)?"
    r"|(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?)[Li]?",
    "NAME": r"(?:[^\W\d_]|\.)[\w.\u0300-\u036f]*+|`(?:[^`\\\n]|\\.)++`|_",
    "LEFT": r"<<-|<-|:=",
    "RIGHT": r"->>|->",
    "COMPARISON": r"[<>=!]=|[<>]",
    "ARITHMETIC": r"\*\*|[*/^]|%[^%\n]*+%|\|>|:(?!:)",
    "LOGIC": r"&&?|\|\|?",
    "NAMESPACE": r":::?",
    "MEMBER": r"[$@]",
    "SIGN": r"[-+]",
    "NOT": r"!",
    "TILDE": r"~",
    "HELP": r"\?",
    "EQUALS": r"=",
    "FUNCTION": r"\\",
    "COMMA": r",",
    "SEMICOLON": r";",
    "LPAR": r"\(",
    "RPAR": r"\)",
    "LBRACE": r"\{",
    "RBRACE": r"}",
    "DOUBLE_LSQB": r"\[\[",
    "LSQB": r"\[",
    "RSQB": r"]",
    "INVALID": r".",
}
_TOKEN = re.compile(
    r"(?:[^\S\n]++|#[^\n]*+)*+(?:" + "|".join(f"(?P<{k}>{v})" for k, v in _KINDS.items()) + ")",
    re.DOTALL,
)
_CONSTANTS = "TRUE FALSE NULL NA NaN Inf NA_integer_ NA_real_ NA_character_ NA_complex_ break next"
_RESERVED = dict.fromkeys(_CONSTANTS.split(), "CONSTANT") | {
    word: word.upper() for word in "if else for in while repeat function".split()
}


class Token(NamedTuple):
    kind: str
    text: str
    start: int


def tokens(text: str, start: int = 0) -> Iterator[Token]:
    """Every token from an offset on, without spaces and comments. Any text has tokens."""
    while found := _TOKEN.match(text, start):
        kind, start = found.lastgroup or "", found.end()
        yield Token(_RESERVED.get(found[kind], kind), found[kind], found.start(kind))
