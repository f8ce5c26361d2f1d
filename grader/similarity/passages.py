"""Code cut into passages, and a fingerprint of every run of tokens in each.

A variable is known not by its name, but by how far back in the run it was last used (Baker's
parameterised matching). So renaming changes no fingerprint, yet `a + a` differs from `a + b`.
"""

import builtins
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fairdraw.similarity.lexing import Token, tokens_of
from fairdraw.submissions.documents import Cell

Integers = NDArray[np.int64]

#: The tokens in a run. Short runs survive small edits. Long ones are rare even where every line
#: is common, so they show who put the same lines together.
RUNS = 12, 36
_BUILTINS = frozenset(dir(builtins))
_DEFINITIONS = {"def", "class", "function"}
_LINE_END = re.compile(r"[ \t]*(#|$)", re.MULTILINE)
_POWERS = np.cumprod(np.full(max(RUNS), 6364136223846793005))  # Modulo 2⁶⁴.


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
    parts = [(cell, part) for cell in cells for part in _parts(cell.text, tokens_of(cell))]
    own = _r_functions(part for cell, part in parts if cell.language == "r")
    passages = filter(None, (_passage(cell, part, own) for cell, part in parts))
    # A cell that was pasted many times need be compared only once.
    return list({passage.prints.tobytes(): passage for passage in passages}.values())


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


def _parts(source: str, tokens: list[Token]) -> Iterator[list[Token]]:
    starts = [
        index
        for index, token in enumerate(tokens)
        if not index or (source[token.start - 1] == "\n" and token.text not in (")", "]", "else"))
    ]
    cuts, after_definition = [], True
    for start, end in pairwise([*starts, len(tokens)]):
        defines = any(token.text in _DEFINITIONS for token in tokens[start:end][:3])
        if defines or after_definition:
            cuts.append(start)
        after_definition = defines
    return (tokens[start:end] for start, end in pairwise([*cuts, len(tokens)]))


def _r_functions(parts: Iterable[list[Token]]) -> set[str]:
    return {
        name.text
        for part in parts
        for name, _, value in zip(part, part[1:], part[2:], strict=False)
        if value.text == "function"
    }


def _without_signatures(tokens: list[Token]) -> list[Token]:
    """The template gives the signatures, and their annotations are easily added or dropped."""
    kept, depth, ending = [], 0, ""
    for token in tokens:
        if ending:
            depth += (token.text in ("(", "[")) - (token.text in (")", "]"))
            ending = "" if token.text == ending and not depth else ending
        else:
            kept.append(token)
            ending = "" if token.is_name else {"def": ":", "function": ")"}.get(token.text, "")
    return kept


def _without_wrapping(source: str, tokens: list[Token]) -> list[Token]:
    """Formatters add and remove last commas, and parentheses around the whole of a value."""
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
    """A variable's symbol is the distance to its last use, and any other token's is negative."""
    texts = [token.text for token in tokens] + ["", ""]
    symbols, last_use, depth = [], dict[str, int](), 0
    for index, (text, is_name, _, _) in enumerate(tokens):
        depth += (text == "(") - (text == ")")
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
