"""The tokens of Python or R, without what a copier changes at no cost: comments and layout."""

import re
from collections.abc import Iterator
from contextlib import suppress
from keyword import kwlist
from typing import NamedTuple

from fairdraw.submissions.documents import Cell
from fairdraw.submissions.r import tokens as r


class Token(NamedTuple):
    text: str
    is_name: bool
    start: int
    end: int


_STRING = (
    r"[rRbBfFuU]{0,2}(?:'{3}(?:[^'\\]++|\\.|'(?!''))*+'{0,3}"
    r'|"{3}(?:[^"\\]++|\\.|"(?!""))*+"{0,3}'
    r"""|'(?:[^'\\\n]++|\\.)*+'?|"(?:[^"\\\n]++|\\.)*+"?)"""
)
# The standard library's tokeniser stops at broken code, and Pygments is several times slower.
_PYTHON = re.compile(
    r"(?P<SKIPPED>#[^\n]*|^[%!][^\n]*|\\\n|;"  # Comments and IPython's magics,
    r"|^[ \t]*+(?:from [\w.]+ )?import (?:\([\w\s,]*\)|[^\n;]*)"  # imports,
    rf"|^[ \t]*+(?>{_STRING})[ \t]*$)"  # and docstrings.
    rf"|(?P<STRING>{_STRING})"
    r"|(?P<NUMBER>(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
    r"|(?P<NAME>\w+)"
    r"|(?P<OPERATOR>\*\*|//|[-+*/<>=!]=|\S)",
    re.DOTALL | re.MULTILINE,
)
_KEYWORDS = frozenset(kwlist)
_SYNONYMS = {"<-": "=", "<<-": "=", "^": "**", "$": ".", "\\": "function"}


def tokens_of(cell: Cell) -> list[Token]:
    found = _r(cell.text) if cell.language == "r" else _python(cell.text)
    return [
        Token(_spelling(kind, text), kind == "NAME", start, start + len(text))
        for kind, text, start in found
    ]


def _python(source: str) -> Iterator[tuple[str, str, int]]:
    for found in _PYTHON.finditer(source):
        if (kind := found.lastgroup or "") != "SKIPPED":
            yield "KEYWORD" if found[0] in _KEYWORDS else kind, found[0], found.start()


def _r(source: str) -> Iterator[tuple[str, str, int]]:
    layout = "NEWLINE", "SEMICOLON", "LBRACE", "RBRACE"
    return (token for token in r.tokens(source) if token.kind not in layout)


def _spelling(kind: str, text: str) -> str:
    """One for each meaning: `1` and `1.0`, either kind of quote, R's `<-` and `=`."""
    if kind == "NUMBER":
        with suppress(ValueError):  # R has hexadecimal and imaginary numbers too.
            return str(float(text.removesuffix("L")))
    if kind == "STRING":
        # The fields of an f-string hold names.
        return re.sub(r"{[^{}]*}", "{}", text).replace("'", '"')
    return _SYNONYMS.get(text, text)
