"""What names say: which parameter is which, and which exercise a function was written for."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from difflib import SequenceMatcher
from functools import lru_cache

from fairdraw.sandbox.signatures import bare
from fairdraw.submissions.statements import Statement

#: A clue that is worth some trouble, and one that is enough to take a function for the answer.
SOME_CLUE = 0.2
PLAIN_CLUE = 0.5

#: The field's usual names for one thing.
_SYNONYMS = [
    "size n m num count nsamples nsample nsim ndraws draws samples samplesize numsamples",
    "niter nsteps ndraws n iter iters iterations steps nstep maxiter tmax",
    "dimension d dim k p n",
    "mean mu m loc location",
    "sd sigma std stdev s scale",
    "cov covariance sigma s",
    "rate lambda lam lamb lmbda lamda l beta",
    "shape alpha a k",
    "a alpha shape1",
    "b beta shape2",
    "low a lower min",
    "high b upper max",
    "p prob probs probabilities",
    "x start x0 init initial current theta0",
    "theta par params parameters param beta",
    "x y data sample obs",
    "tolerance tol eps epsilon",
    "stepsize step eps epsilon lr eta sigma",
    "horizon t time tmax",
]
_GROUPS = [set(group.split()) for group in _SYNONYMS]
#: Words that any function's name may hold.
_EMPTY_WORDS = {"", "by", "of", "the", "and", "to", "in", "fun", "func", "function", "sample"}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\WA-Z\d_]*|\d+")


@lru_cache(maxsize=4096)
def name_affinity(theirs: str, ours: str) -> float:
    """1 for the same name, less for a usual synonym or a shortening, and else 0."""
    theirs, ours = bare(theirs), bare(ours)
    if not theirs or not ours:
        return 0.0
    if theirs == ours:
        return 1.0
    if any(theirs in group and ours in group for group in _GROUPS):
        return 0.6
    shorter, longer = sorted([theirs, ours], key=len)
    return 0.6 if len(shorter) > 2 and shorter in longer else 0.0


def is_size(name: str) -> bool:
    """Whether a parameter is plainly the number of draws. An `m` is as often a mean or a bound."""
    return bare(name) in _GROUPS[0] - {"m"}


def names_the_answer(key: str, id: str) -> bool:
    """Whether the name of one part of a result says that it is the answer to an exercise."""
    title = _words(id)
    if bare(key) in {"draws", "samples", *_initials(id)}:
        return True
    return any(_is_alike(ours, theirs) for ours in title for theirs in _words(key))


class Clues:
    """Weighs the words around a function against each exercise's. A rare word says most."""

    def __init__(self, statements: Mapping[str, str]) -> None:
        """`statements` has the first paragraph of each exercise, by its id."""
        self._titles = {id: _words(id) for id in statements}
        self._texts = {id: _words(text) for id, text in statements.items()}
        self._initials = {id: _initials(id) | _initials(text) for id, text in statements.items()}
        counts = Counter(word for id in statements for word in self._titles[id] | self._texts[id])
        self._weights = {word: 1 / math.sqrt(count) for word, count in counts.items()}

    def strength(self, name: str, statement: Statement, id: str) -> float:
        """From 0 to 1: how plainly a function is meant for an exercise."""
        if bare(name) == bare(id):
            return 1.0
        cell = statement.cell
        remarks = re.findall(r'#.*|"""[^"]*"""', cell.text)
        own, around = _words(name), _words(" ".join([cell.file, cell.heading, *remarks]))
        own = own.union(_initials(name), *(self._initials[id].get(word, ()) for word in own))
        title, text = self._titles[id], self._texts[id]
        total = sum(self._weights[word] for word in title) or 1.0
        in_name = self._found(title, own)
        elsewhere = self._found(title, around - own) * (total - in_name) / total
        further = self._found({word for word in text - title if len(word) > 3}, own)
        return min(1.0, 0.8 * (in_name + 0.5 * elsewhere) / total + 0.25 * min(further, 1.0))

    def _found(self, wanted: set[str], among: set[str]) -> float:
        return sum(self._weights[w] for w in wanted if any(_is_alike(w, word) for word in among))


def _words(text: str) -> set[str]:
    """`myvar` says what `my_var` does."""
    return {word.lower().removeprefix("my") for word in _WORD.findall(text)} - _EMPTY_WORDS


def _initials(text: str) -> dict[str, list[str]]:
    """The words that some letters stand for, as MH does for Metropolis–Hastings."""
    words = [word.lower() for word in _WORD.findall(text) if len(word) > 2]
    words = [word for word in words if word not in _EMPTY_WORDS]
    runs = [words[start : start + n] for n in (2, 3) for start in range(len(words) - n + 1)]
    return {"".join(word[0] for word in run): run for run in runs}


@lru_cache(maxsize=2**16)
def _is_alike(ours: str, theirs: str) -> bool:
    """Whether a word is ours, shortened, run together with another, or spelt a little otherwise."""
    if min(len(ours), len(theirs)) < 3:
        return ours == theirs
    if ours.startswith(theirs) or theirs.startswith(ours[:5]) or (len(ours) > 3 and ours in theirs):
        return True
    matcher = SequenceMatcher(None, ours, theirs)
    return matcher.real_quick_ratio() > 0.75 and matcher.ratio() > 0.75
