"""Code cut into passages, and a fingerprint of every run of tokens in each.

The tokens leave out what a copier changes at no cost: comments, layout, imports and signatures.
A variable is known not by its name, but by how far back in the run it was last used (Baker's
parameterised matching). So renaming changes no fingerprint, yet `a + a` differs from `a + b`.

No library does this job: copydetect compares every pair in turn, and does not discount what a class
shares. The tokens come from regular expressions, since Pygments is slower than all the rest.
"""

import builtins
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from keyword import kwlist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fairdraw.submissions.documents import Cell

Integers = NDArray[np.int64]

#: The tokens in a run. Short runs survive small edits. Long ones are rare even where every line
#: is common, so they show who put the same lines together.
RUNS = 12, 36
_BUILTINS = frozenset(dir(builtins))
_DEFINITIONS = {"def", "class", "function"}
_SIGNATURE_ENDS = {"def": ":", "function": ")"}
_LINE_END = re.compile(r"[ \t]*(#|$)", re.MULTILINE)
_POWERS = np.cumprod(np.full(max(RUNS), 6364136223846793005))  # Modulo 2⁶⁴.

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


class Token(NamedTuple):
    text: str
    is_name: bool
    start: int
    end: int


@dataclass(frozen=True, eq=False)
class Passage:
    """A top-level definition, or the statements between two. Moving one changes nothing in it."""

    cell: Cell
    #: Where it starts and ends in the cell's text, and where each of its tokens does.
    extent: tuple[int, int]
    spans: NDArray[np.int32]
    #: The fingerprint of each run that has a variable, and that run's first token and length.
    prints: Integers
    runs: NDArray[np.int32]

    def covered(self, prints: Integers) -> NDArray[np.bool_]:
        """Which tokens lie in a run that has one of these fingerprints."""
        covered = np.zeros(len(self.spans), dtype=bool)
        for start, length in self.runs[np.isin(self.prints, prints)].tolist():
            covered[start : start + length] = True
        return covered


def passages_of(cells: Iterable[Cell]) -> list[Passage]:
    pieces = [(cell, piece) for cell in cells for piece in _pieces(cell.text, _tokens(cell))]
    own = _r_functions(piece for cell, piece in pieces if cell.language == "r")
    passages = filter(None, (_passage(cell, piece, own) for cell, piece in pieces))
    # A cell that was pasted many times need be compared only once.
    return list({passage.prints.tobytes(): passage for passage in passages}.values())


def _tokens(cell: Cell) -> list[Token]:
    pattern, keywords = (_R, _R_KEYWORDS) if cell.language == "r" else (_PYTHON, _PYTHON_KEYWORDS)
    tokens = []
    for found in pattern.finditer(cell.text):
        kind, text = found.lastgroup, found[0]
        if kind != "SKIPPED":
            is_name = kind == "NAME" and text not in keywords
            tokens.append(Token(_normalised(kind, text), is_name, found.start(), found.end()))
    return tokens


def _normalised(kind: str | None, text: str) -> str:
    """Spell alike what means the same: `1` and `1.0`, either kind of quote, `<-` and `=`."""
    if kind == "NUMBER":
        with suppress(ValueError):  # R has hexadecimal and imaginary numbers too.
            return str(float(text.removesuffix("L")))
    if kind == "STRING":
        # The fields of an f-string hold names.
        return re.sub(r"{[^{}]*}", "{}", text).replace("'", '"')
    return _SYNONYMS.get(text, text)


def _passage(cell: Cell, tokens: list[Token], r_functions: set[str]) -> Passage | None:
    unsigned = _without_signatures(tokens)
    body = _without_wrapping(cell.text, unsigned)
    if len(body) < RUNS[0]:
        return None
    if cell.language == "r":
        # R's library has too many functions to list, so the author's own are listed instead.
        own = r_functions | {token.text for token in {*tokens} - {*unsigned}}
        symbols = _symbols(body, lambda name: name not in own)
    else:
        symbols = _symbols(body, _BUILTINS.__contains__)
    runs = np.concatenate([_fingerprints(symbols, length) for length in RUNS])
    spans = np.array([[token.start for token in body], [token.end for token in body]], np.int32)
    extent = tokens[0].start, tokens[-1].end
    return Passage(cell, extent, spans.T, runs[:, 0].copy(), runs[:, 1:].astype(np.int32))


def _pieces(source: str, tokens: list[Token]) -> Iterator[list[Token]]:
    """Cut before and after each top-level definition."""
    starts = []
    for index, token in enumerate(tokens):
        is_unindented = source[token.start - 1] == "\n" and token.text not in (")", "]", "else")
        if index == 0 or is_unindented:
            starts.append(index)
    cuts, after_definition = [], True
    for start, end in pairwise([*starts, len(tokens)]):
        defines = any(token.text in _DEFINITIONS for token in tokens[start:end][:3])
        if defines or after_definition:
            cuts.append(start)
        after_definition = defines
    return (tokens[start:end] for start, end in pairwise([*cuts, len(tokens)]))


def _r_functions(pieces: Iterable[list[Token]]) -> set[str]:
    """The names to which R code assigns a function."""
    names = set()
    for piece in pieces:
        for name, value in zip(piece, piece[2:], strict=False):
            if value.text == "function":
                names.add(name.text)
    return names


def _without_signatures(tokens: list[Token]) -> list[Token]:
    """Leave out signatures: the template gives them, and annotations are easily changed."""
    kept, depth, ending = [], 0, ""
    for token in tokens:
        if ending:
            if token.text in ("(", "["):
                depth += 1
            elif token.text in (")", "]"):
                depth -= 1
            if token.text == ending and not depth:
                ending = ""
        else:
            kept.append(token)
            if not token.is_name:
                ending = _SIGNATURE_ENDS.get(token.text, "")
    return kept


def _without_wrapping(source: str, tokens: list[Token]) -> list[Token]:
    """Leave out what formatters change: last commas, and parentheses around a whole value."""
    idle, opened = set(), []
    for index, token in enumerate(tokens):
        if token.text == "(":
            opened.append(index)
        elif token.text in (")", "]", "}"):
            if tokens[index - 1].text == ",":
                idle.add(index - 1)
            if token.text == ")" and opened:
                start = opened.pop()
                if tokens[start - 1].text in ("=", "return") and _LINE_END.match(source, token.end):
                    idle |= {start, index}
    return [token for index, token in enumerate(tokens) if index not in idle]


def _symbols(tokens: list[Token], is_library: Callable[[str], bool]) -> Integers:
    """The tokens as numbers that do not depend on the variables' names.

    A variable's symbol is the distance to its last use, and any other token's is negative.
    """
    texts = [token.text for token in tokens] + ["", ""]
    symbols, last_use, depth = [], dict[str, int](), 0
    for index, (text, is_name, _, _) in enumerate(tokens):
        if text == "(":
            depth += 1
        elif text == ")":
            depth -= 1
        if (
            not is_name
            or (texts[index - 1] == "." and texts[index - 2] != "self")
            or (texts[index + 1] == "(" and is_library(text))
        ):
            symbols.append(-1 - abs(hash(text) // 2))
        elif depth and texts[index + 1] == "=" and texts[index - 1] in ("(", ","):
            symbols.append(0)  # An argument's keyword is not the variable of that name.
        else:
            symbols.append(index - last_use.get(text, index))
            last_use[text] = index
    return np.array(symbols)


def _fingerprints(symbols: Integers, length: int) -> Integers:
    """A row for each run of this length: its fingerprint, its first token, and its length."""
    places = np.arange(length)
    runs = symbols[np.arange(len(symbols) - length + 1)[:, None] + places]
    runs[runs > places] = 0  # That use lies before the run.
    # A run with no variable is data, which anyone may paste.
    starts = np.flatnonzero((runs >= 0).any(axis=1))
    prints = runs[starts] @ _POWERS[:length] + length
    return np.column_stack([prints, starts, np.full_like(starts, length)])
