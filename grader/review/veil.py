"""Finds the words that would tell a marker whose work this is, in HTML or in plain text."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping

from markupsafe import escape

BLANK = "▇▇▇"
_TAG = re.compile(r"(<[^>]*>)")
#: Letters with any accents, or else one of HTML's entities.
_WORD = re.compile(r"&#?\w+;|(?:[^\W\d_]|[\u0300-\u036f])+")
#: A user's own folder, as in `setwd("C:/Users/name/lab")`.
_HOME = re.compile(r"[/\\](?:Users|home)[/\\]+([\w.-]+)")
#: A word in lower case that is no longer than this stays, or Max's code would lose its `max`.
_LONGEST_CODE_WORD = 4
#: Letters that Unicode does not write as a plain letter with a mark.
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "ı": "i"}
)


class Veil:
    def __init__(self, blanks: Mapping[str, str], names: Collection[str]) -> None:
        """`blanks` stand in for exact texts. `names` are `searchable` words, in any spelling."""
        self._blanks = {**blanks, **{str(escape(text)): it for text, it in blanks.items()}}
        self._names = names
        longest_first = "|".join(map(re.escape, sorted(self._blanks, key=len, reverse=True)))
        self._exact = re.compile(rf"(?<![^\W_])(?<![&#])(?:{longest_first})(?![^\W_])")

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        """Where the telling words stand. They may overlap."""
        for found in self._exact.finditer(text) if self._blanks else ():
            yield found.span()
        for found in _HOME.finditer(text):
            yield found.span(1)
        for found in _WORD.finditer(text):
            may_be_code = found[0].islower() and len(found[0]) <= _LONGEST_CODE_WORD
            if searchable(found[0]) in self._names and not may_be_code:
                yield found.span()

    def over_html(self, html: str) -> str:
        pieces = _TAG.split(html)
        pieces[::2] = map(self._over_text, pieces[::2])
        return "".join(pieces)

    def _over_text(self, text: str) -> str:
        pieces: list[str] = []
        done = 0
        for start, end in sorted(self.spans(text), key=lambda span: (span[0], -span[1])):
            if start >= done:
                pieces += text[done:start], str(escape(self._blanks.get(text[start:end], BLANK)))
            done = max(done, end)
        return "".join(pieces) + text[done:]


def searchable(text: str) -> str:
    """Text as one would type it in a hurry: in lower case, and with no accents."""
    letters = unicodedata.normalize("NFKD", text.casefold().translate(_PLAIN_LETTERS))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def words_of(name: str) -> list[str]:
    return _WORD.findall(searchable(name))
