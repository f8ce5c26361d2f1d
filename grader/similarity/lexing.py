"""The tokens of Python or R, without what a copier changes at no cost: comments and layout."""

import re
from contextlib import suppress
from keyword import kwlist
from typing import NamedTuple

from fairdraw.submissions.documents import Cell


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
_R = re.compile(
    r"(?P<SKIPPED>#[^\n]*|[;{}])"  # Comments, and what is only layout.
    r"""|(?P<STRING>[rR](?P<quote>["'])(?P<dashes>-*+)[(\[{].*?(?:[)\]}](?P=dashes)(?P=quote)|\Z)"""
    r"""|"(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?)"""
    r"|(?P<NUMBER>(?:0[xX][0-9a-fA-F]++|(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?)[Li]?)"
    r"|(?P<NAME>(?:[^\W\d_]|\.)[\w.]*+|`[^`\n]++`)"
    r"|(?P<OPERATOR><<?-|->>?|[<>=!:]=|\*\*|%[^%\n]*+%|\|[>|]|&&|:::?|\[\[|\S)",
    re.DOTALL,
)
_PYTHON_KEYWORDS = frozenset(kwlist)
_R_KEYWORDS = frozenset(
    "if else for in while repeat function break next TRUE FALSE NULL NA NaN Inf"
    " NA_integer_ NA_real_ NA_character_ NA_complex_".split()
)
_SYNONYMS = {"<-": "=", "<<-": "=", "^": "**", "$": ".", "\\": "function"}


def tokens_of(cell: Cell) -> list[Token]:
    pattern, keywords = (_R, _R_KEYWORDS) if cell.language == "r" else (_PYTHON, _PYTHON_KEYWORDS)
    tokens = []
    for found in pattern.finditer(cell.text):
        kind, text = found.lastgroup, found[0]
        if kind != "SKIPPED":
            is_name = kind == "NAME" and text not in keywords
            tokens.append(Token(_spelling(kind, text), is_name, found.start(), found.end()))
    return tokens


def _spelling(kind: str | None, text: str) -> str:
    """One for each meaning: `1` and `1.0`, either kind of quote, R's `<-` and `=`."""
    if kind == "NUMBER":
        with suppress(ValueError):  # R has hexadecimal and imaginary numbers too.
            return str(float(text.removesuffix("L")))
    if kind == "STRING":
        # The fields of an f-string hold names.
        return re.sub(r"{[^{}]*}", "{}", text).replace("'", '"')
    return _SYNONYMS.get(text, text)
