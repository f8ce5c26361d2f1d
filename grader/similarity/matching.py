"""Finds the passages that two bodies of code share, and weighs them by how rare they are.

A fingerprint weighs 1 if few submissions have it, less as more do, and nothing if it was handed out
or most have it. Textbook answers are short and common, so they never add up to much.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fairdraw.similarity.passages import Integers, Passage

#: Two passages match if what they share has this weight, and is this share of the lighter one.
_LEAST_PASSAGE, _LEAST_SHARE = 25, 0.5
#: Two submissions are listed if their matches have this weight in all: 83 tokens in a row.
_LEAST_PAIR = 120
#: Lighter fingerprints are dropped. They say next to nothing, and would take most of the time.
_LIGHTEST = 0.05

Weights = NDArray[np.float64]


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
        self._size = len(works)
        everything = [*works, solutions, given]
        self._passages = [passage for passages in everything for passage in passages]
        self._bounds = [0, *accumulate(map(len, everything))]
        self._owners = np.repeat(np.arange(len(everything)), np.diff(self._bounds))
        self._prints, self._held = _incidence(self._passages)
        by_owner = sparse.eye_array(len(everything), dtype=bool, format="csc")[:, self._owners]
        by_owner = by_owner.tocsr() @ self._held
        self._holders = by_owner[: self._size].sum(axis=0)
        self._in_solutions, is_given = by_owner[self._size :].toarray()
        self._is_discounted = is_given | (self._holders > max(3, self._size / 2))

    def among_themselves(self) -> Iterator[SimilarPair]:
        """Each pair once. What is in the solutions does not tie their copiers to each other."""
        weights = self._weights(few=self._size / 100) * ~self._in_solutions
        return self._pairs(weights, self._owners < self._size)

    def with_solutions(self) -> Iterator[SimilarPair]:
        # Anyone can find a public solution, so many copies of it are no sign of innocence.
        return self._pairs(self._weights(few=self._size / 10), self._owners == self._size)

    def _weights(self, few: float) -> Weights:
        weights = np.minimum(1, max(2, few) / np.maximum(self._holders - 1, 1))
        return np.where(self._is_discounted | (weights < _LIGHTEST), 0, weights)

    def _pairs(self, weights: Weights, wanted: NDArray[np.bool_]) -> Iterator[SimilarPair]:
        """Each submission against the `wanted` passages of those after it."""
        totals = self._held @ weights
        weighted = (self._held.T * weights[:, None] * wanted).tocsr()
        weighted.eliminate_zeros()
        for left, (first, end) in enumerate(pairwise(self._bounds[: self._size + 1])):
            product = (self._held[first:end] @ weighted).tocoo()
            ours, theirs, shared = first + product.row, product.col, product.data
            least = np.maximum(
                _LEAST_PASSAGE, _LEAST_SHARE * np.minimum(totals[ours], totals[theirs])
            )
            owners = self._owners[theirs]
            alike = (shared >= least) & (owners > left)
            alike &= np.bincount(owners, shared * alike)[owners] >= _LEAST_PAIR

            couples = defaultdict(list)
            for at in np.flatnonzero(alike)[np.argsort(-shared[alike], kind="stable")]:
                couples[int(owners[at])].append(
                    (self._passages[ours[at]], self._passages[theirs[at]])
                )
            for right, candidates in couples.items():
                weight, matches = self._weighed(candidates, weights)
                if weight >= _LEAST_PAIR:
                    yield SimilarPair(left, right, weight, matches)

    def _weighed(
        self, couples: list[tuple[Passage, Passage]], weights: Weights
    ) -> tuple[float, list[Match]]:
        """The couples' total weight, and their matches.

        Each fingerprint counts once, however many drafts of a function hold it.
        """
        total, matches, seen = 0.0, [], set[int]()
        for left, right in couples:
            prints = np.intersect1d(left.prints, right.prints)
            own = weights[self._prints.searchsorted(prints)]
            weight = own[[each not in seen for each in prints.tolist()]].sum()
            if weight >= _LEAST_PASSAGE:
                total += weight
                seen.update(prints.tolist())
                matches.append(Match(left, right, prints[own > 0]))
        return total, matches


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
