"""Finds the passages that two bodies of code share, and weighs them by how rare they are.

A fingerprint weighs 1 if few submissions have it, less as more do, and nothing if it was handed out
or most have it. Textbook answers are short and common, so they never add up to much.

A pair is listed on either of two grounds. Long passages match, whatever else the two hold. Or one
is a whole copy: several passages match, however short, and they are most of what it has of its own.
Two students may well write one short answer alike, but not nearly all of them.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fairdraw.similarity.passages import Integers, Passage

#: Two passages match if what they share is this share of the lighter one.
_LEAST_SHARE = 0.5
#: A match is long from this weight, and a pair is listed from this weight in long matches.
_LONG_MATCH, _LEAST_PAIR = 25, 120
#: A whole copy has this many matches, with this weight in all, which is this share of its own.
_COPY_MATCHES, _COPY_WEIGHT, _COPY_SHARE = 3, 30, 0.7
#: Lighter fingerprints are dropped. They say next to nothing, and would take most of the time.
_LIGHTEST = 0.05

Weights = NDArray[np.float64]
PassagePair = tuple[Passage, Passage]


class Match(NamedTuple):
    left: Passage
    right: Passage
    #: The shared fingerprints that count.
    prints: Integers


class SimilarPair(NamedTuple):
    """Two submissions by their places in the class. The place after the last is the solutions'."""

    left: int
    right: int
    weight: float
    matches: list[Match]


class Index:
    """A sparse matrix of which passage holds which fingerprint. Its products find the matches."""

    def __init__(
        self, works: Sequence[list[Passage]], solutions: list[Passage], given: list[Passage]
    ) -> None:
        self._works, self._size = works, len(works)
        everything = [*works, solutions, given]
        self._passages = [passage for passages in everything for passage in passages]
        self._bounds = [0, *accumulate(map(len, everything))]
        self._owners = np.repeat(np.arange(len(everything)), np.diff(self._bounds))
        self._prints, self._held = _incidence(self._passages)
        owned = sparse.eye_array(len(everything), dtype=bool, format="csc")[:, self._owners]
        self._by_owner = owned.tocsr() @ self._held
        self._holders = self._by_owner[: self._size].sum(axis=0)
        self._in_solutions, is_given = self._by_owner[self._size :].toarray()
        self._is_discounted = is_given | (self._holders > max(3, self._size / 2))

    def among_themselves(self) -> Iterator[SimilarPair]:
        """Each pair once. What is in the solutions does not tie their copiers to each other."""
        weights = self._weights(few=self._size / 100) * ~self._in_solutions
        own = self._by_owner @ weights
        for left, right, passage_pairs in self._candidates(weights, self._owners < self._size):
            weight, matches = self._weighed(passage_pairs, weights, least=_LIGHTEST)
            if weight >= _copy_weight(own[left], own[right]) and len(matches) >= _COPY_MATCHES:
                matches += self._discounted(left, right, matches)
                yield SimilarPair(left, right, weight, matches)
            elif pair := self._in_long_matches(left, right, passage_pairs, weights):
                yield pair

    def with_solutions(self) -> Iterator[SimilarPair]:
        """Each submission that matches the solutions.

        Only long matches count, since a short solution is the textbook's answer.
        """
        # Anyone can find a public solution, so many copies of it are no sign of innocence.
        weights = self._weights(few=self._size / 10)
        for left, right, passage_pairs in self._candidates(weights, self._owners == self._size):
            if pair := self._in_long_matches(left, right, passage_pairs, weights):
                yield pair

    def _weights(self, few: float) -> Weights:
        """Each fingerprint's weight: 1 if a `few` others hold it, and less as more do."""
        weights = np.minimum(1, max(2, few) / np.maximum(self._holders - 1, 1))
        return np.where(self._is_discounted | (weights < _LIGHTEST), 0, weights)

    def _candidates(
        self, weights: Weights, wanted: NDArray[np.bool_]
    ) -> Iterator[tuple[int, int, list[PassagePair]]]:
        """Each submission against the `wanted` passages of those after it.

        It gives the pairs that may be listed, each with its matching passages, the heaviest first.
        """
        totals, own = self._held @ weights, self._by_owner @ weights
        weighted = (self._held.T * weights[:, None] * wanted).tocsr()
        weighted.eliminate_zeros()
        for left, (first, end) in enumerate(pairwise(self._bounds[: self._size + 1])):
            product = (self._held[first:end] @ weighted).tocoo()
            ours, theirs, shared = first + product.row, product.col, product.data
            owners = self._owners[theirs]
            alike = shared >= _LEAST_SHARE * np.minimum(totals[ours], totals[theirs])
            alike &= owners > left
            in_all = np.bincount(owners, shared * alike)[owners]
            in_long = np.bincount(owners, shared * alike * (shared >= _LONG_MATCH))[owners]
            alike &= (in_long >= _LEAST_PAIR) | (in_all >= _copy_weight(own[left], own[owners]))

            passage_pairs = defaultdict(list)
            for at in np.flatnonzero(alike)[np.argsort(-shared[alike], kind="stable")]:
                passage_pair = self._passages[ours[at]], self._passages[theirs[at]]
                passage_pairs[int(owners[at])].append(passage_pair)
            for right in passage_pairs:
                yield left, right, passage_pairs[right]

    def _in_long_matches(
        self, left: int, right: int, passage_pairs: list[PassagePair], weights: Weights
    ) -> SimilarPair | None:
        weight, matches = self._weighed(passage_pairs, weights, least=_LONG_MATCH)
        if weight >= _LEAST_PAIR:
            return SimilarPair(left, right, weight, matches)
        return None

    def _weighed(
        self, passage_pairs: list[PassagePair], weights: Weights, least: float
    ) -> tuple[float, list[Match]]:
        """The total weight of the pairs that weigh `least` or more, and their matches.

        Each fingerprint counts once, however many drafts of a function hold it.
        """
        total, matches, seen = 0.0, [], set[int]()
        for left, right in passage_pairs:
            prints = np.intersect1d(left.prints, right.prints)
            own = weights[self._prints.searchsorted(prints)]
            weight = own[[each not in seen for each in prints.tolist()]].sum()
            if weight >= least:
                total += weight
                seen.update(prints.tolist())
                matches.append(Match(left, right, prints[own > 0]))
        return total, matches

    def _discounted(self, left: int, right: int, matches: list[Match]) -> list[Match]:
        """The rest of a whole copy: passages that are the same in both, but add no weight."""
        matched = {each.left for each in matches}
        theirs = {passage.prints.tobytes(): passage for passage in self._works[right]}
        rest = []
        for passage in self._works[left]:
            if passage not in matched and (twin := theirs.get(passage.prints.tobytes())):
                rest.append(Match(passage, twin, np.empty(0, np.int64)))
        return rest


def _copy_weight(one: Weights, other: Weights) -> Weights:
    """What two submissions of these weights must share, for one to be a whole copy."""
    return np.maximum(_COPY_WEIGHT, _COPY_SHARE * np.minimum(one, other))


def _incidence(passages: list[Passage]) -> tuple[Integers, sparse.csr_array]:
    """Every fingerprint in order, and for each passage a row that says which of them it holds."""
    held = [np.empty(0, np.int64), *(passage.prints for passage in passages)]
    prints, columns = np.unique(np.concatenate(held), return_inverse=True)
    ends = np.cumsum([len(each) for each in held])
    matrix = sparse.csr_array(
        (np.ones(len(columns), bool), columns, ends), (len(passages), len(prints))
    )
    matrix.sum_duplicates()
    return prints, matrix
