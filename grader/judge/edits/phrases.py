"""Writes small expressions in Python or R, with just the brackets that they need."""

import re
from typing import NamedTuple

from fairdraw.submissions.program import Language
from fairdraw.submissions.syntax import IN_R, Node

COMPARISONS = "<", "<=", ">", ">=", "==", "!="

#: How tightly each operator binds.
_LEVELS = {
    "or": 1,
    "and": 2,
    **dict.fromkeys(COMPARISONS, 4),
    "|": 5,
    "&": 6,
    **dict.fromkeys("+-", 7),
    **dict.fromkeys(["*", "/", "@", "//", "%"], 8),
    "^": 12,
}
_LEVELS_IN_R = _LEVELS | {"|": 1, "&": 2, "@": 9, "//": 9, "%": 9, ":": 10}
_NOT, _NEGATIVE, _ATOM = 3, 11, 13
_ATOMS = "name", "number", "flag", "call", "index", "attribute"

_IN_PYTHON = {
    "abs": "abs",
    "float": "1.0 * np.array",
    "root": "np.linalg.cholesky",
    "solve": "np.linalg.inv",
    "t": "np.transpose",
}
_OPENED = re.compile(r"\(\s*\Z")
_CLOSED = re.compile(r"\s*\)")


class Phrase(NamedTuple):
    text: str
    level: int = _ATOM

    def within(self, level: int) -> str:
        """The text, for a place that binds this tightly."""
        return self.text if self.level >= level else f"({self.text})"


class Phrases:
    """Writes expressions in one language, and quotes them from one source."""

    def __init__(self, source: str, language: Language) -> None:
        self._source, self._is_r = source, language == "r"
        self._levels = _LEVELS_IN_R if self._is_r else _LEVELS
        self._places: dict[Node, int] = {}

    def of(self, node: Node) -> Phrase:
        text = self._source[node.start : node.end]
        if node.kind in _ATOMS or node.word in ("list", "listcomp"):
            return Phrase(text)
        if "\n" in text or node.kind not in ("binary", "unary"):
            return Phrase(text, 0)
        if node.kind == "binary":
            return Phrase(text, self._levels[node.word])
        return Phrase(text, _NEGATIVE if node.word == "-" else _NOT)

    def number(self, value: float) -> Phrase:
        return Phrase(f"{value:.12g}", _NEGATIVE if value < 0 else _ATOM)

    def flag(self, value: bool) -> Phrase:
        return Phrase(str(value).upper() if self._is_r else str(value))

    def binary(self, left: Phrase, operator: str, right: Phrase) -> Phrase:
        before, after = self._sides(operator)
        spelt = IN_R.get(operator, operator) if self._is_r else operator.replace("^", "**")
        gap = "" if spelt in ("^", ":") else " "
        text = f"{left.within(before)}{gap}{spelt}{gap}{right.within(after)}"
        return Phrase(text, self._levels[operator])

    def negative(self, operand: Phrase) -> Phrase:
        return Phrase(f"-{operand.within(_NEGATIVE)}", _NEGATIVE)

    def opposite(self, condition: Phrase) -> Phrase:
        return Phrase(f"{'!' if self._is_r else 'not '}{condition.within(_ATOM)}", _NOT)

    def call(self, function: str, argument: Phrase) -> Phrase:
        """A call of the function that R knows by this name, or of NumPy's counterpart."""
        if function == "root" and self._is_r:
            return Phrase(f"t(chol({argument.text}))")
        name = function if self._is_r else _IN_PYTHON.get(function, f"np.{function}")
        return Phrase(f"{name}({argument.text})", self._levels["*"] if "*" in name else _ATOM)

    def sizes(self, array: Phrase) -> list[Phrase]:
        """Expressions for an array's length, and its numbers of rows and columns."""
        if self._is_r:
            return [self.call(name, array) for name in ("length", "nrow", "ncol")]
        return [Phrase(f"len({array.text})"), Phrase(f"{array.text}.shape[1]")]

    def index(self, indexed: Phrase, subscript: str) -> Phrase:
        return Phrase(f"{indexed.within(_ATOM)}[{subscript}]")

    def in_place_of(self, node: Node, phrase: Phrase) -> str:
        """The text with which the phrase can take a node's place."""
        if node not in self._places:
            self._places[node] = self._level_at(node)
        if "\n" in phrase.text and phrase.level < _ATOM:
            return f"({phrase.text})"
        return phrase.within(self._places[node])

    def _level_at(self, node: Node) -> int:
        """How tightly a node's place binds."""
        parent = node.parent
        if self._is_bracketed(node) or not parent:
            return 0
        is_first = node is parent.children[0]
        if parent.kind == "binary":
            return self._sides(parent.word)[not is_first]
        if parent.kind == "unary":
            return _NEGATIVE if parent.word == "-" else _NOT
        if parent.kind in ("attribute", "call", "index") and is_first:
            return _ATOM
        return 0

    def _is_bracketed(self, node: Node) -> bool:
        before = self._source[max(0, node.start - 40) : node.start]
        return bool(_CLOSED.match(self._source, node.end) and _OPENED.search(before))

    def _sides(self, operator: str) -> tuple[int, int]:
        """How tightly an operator holds what stands on its left, and on its right."""
        level = self._levels[operator]
        return (level + 1, _NEGATIVE) if operator == "^" else (level, level + 1)
