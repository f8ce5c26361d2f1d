"""Tests where a kernel's chains end up, and bounds the error that could have gone unseen.

From an exact start, every state of a valid chain has the target's law. So for any bounded f,

    D = (the mean of f along a chain) − c·f(its start) − (1 − c)·(the mean of f over exact draws)

has mean zero, whatever the kernel, the chain's length and c are. Chains are independent, so the
wealth ∏(1 + λ·D) of a bet on D is a martingale, and so is an average over many stakes λ. By Ville's
inequality it ever reaches 1/α with probability at most α. Each quantity has two such f: its normal
score, for its mean, and the square of that, for its sd.

A chain shows only part of an error in its long-run law, since it starts from the right law. Let the
long-run law be the target tilted along f, so that f's mean is off by δ. To first order, after t
steps f's mean is off by δ·γ(t) / γ(∞), where γ(t) = ½·E(f(X_t) − f(X_0))². The chains themselves
give γ. A pass waits until the likelihood ratio of that much drift has fallen far enough, as in
Wald's test, and the most chains that may be run must suffice to reject it.
"""

import math

import numpy as np
from scipy import special

from fairdraw.stats.budget import LONG_RUN_MISS, LONG_RUN_UNSEEN
from fairdraw.stats.draws import FloatArray

#: The stakes, as shares of the largest that can never lose everything.
_STAKES = 0.95 * 2.0 ** -np.arange(8)
#: Only this share of the predicted drift is counted on, since the prediction is of first order,
#: scores are clipped, and γ is estimated.
_MARGIN = 0.95
#: Past this error the first order says nothing.
LARGEST_EFFECT = 0.5


def has_settled(scores: FloatArray, own_laws: bool) -> bool:
    """Whether chains this long, with scores of shape (quantities, chains, states), roam widely.

    That takes about two autocorrelation times. They then cover much of the target, and are little
    wider than their halves. Where each has a law of its own, only the latter shows.
    """
    middle = scores.shape[2] // 2
    whole = scores.var(axis=2).mean(axis=1)
    halves = (scores[..., :middle].var(axis=2) + scores[..., middle:].var(axis=2)).mean(axis=1) / 2
    settled = halves >= 0.73 * whole if own_laws else (halves >= 0.66 * whole) & (whole >= 0.4)
    return bool(np.all(settled | (whole < 1e-20)))


class LongRunTest:
    """The bets on some quantities. Arrays have one row for each mean, and then one for each sd."""

    def __init__(self, pilot: FloatArray, extremes: FloatArray, is_settled_apart: bool) -> None:
        """`pilot` has the scores of chains that are not bet on, and `extremes` their limits.

        Chains that are settled apart each follow a posterior of their own, and have covered it.
        """
        self._is_settled_apart = is_settled_apart
        self._ranges = np.concatenate([np.ptp(extremes, axis=1), np.max(extremes**2, axis=1)])
        rows = len(self._ranges)
        self.chains = 0
        #: The sums of D and of its square.
        self._sums, self._squares = np.zeros(rows), np.zeros(rows)
        self._log_wealth = np.zeros((rows, 2 * len(_STAKES)))
        #: Sums over chains of γ averaged over the steps, of γ at the end, and of f's variance.
        self._along, self._at_end, self._variance = np.zeros((3, rows))
        self._ruled_out = np.full(rows, np.inf)
        paths = _with_squares(pilot)
        self._measure(paths, paths[..., 0])

    def add(self, scores: FloatArray, exact: FloatArray) -> None:
        """Bet on chains (quantities, chains, states), each with some exact draws of its own."""
        paths, exact = _with_squares(scores), _with_squares(exact)
        # The best c is the mean autocorrelation. It is taken from earlier chains alone.
        c = np.clip(1 - self._along / np.maximum(self._variance, 1e-300), 0, 1)[:, None]
        gaps = paths[..., 1:].mean(axis=2) - c * paths[..., 0] - (1 - c) * exact.mean(axis=2)
        for column, stake in enumerate([*_STAKES, *-_STAKES]):
            self._log_wealth[:, column] += np.log1p(stake * gaps / self._ranges[:, None]).sum(1)
        self.chains += gaps.shape[1]
        self._sums += gaps.sum(axis=1)
        self._squares += np.sum(gaps**2, axis=1)
        self._measure(paths, exact.reshape(len(exact), -1))
        # The least drift whose normal likelihood ratio to no drift is down to LONG_RUN_MISS.
        room = -2 * math.log(LONG_RUN_MISS) * self.chains * self._noise
        least = (abs(self._sums) + np.sqrt(self._sums**2 + room)) / self.chains
        self._ruled_out = np.minimum(self._ruled_out, least)

    @property
    def p_values(self) -> FloatArray:
        """Valid whenever they are read."""
        wealth = np.logaddexp.reduce(self._log_wealth, axis=1) - math.log(2 * len(_STAKES))
        return np.asarray(np.exp(-np.maximum(wealth, 0)))

    @property
    def z(self) -> FloatArray:
        """Each drift in standard errors. It describes, and never decides."""
        return np.asarray(self._sums / np.sqrt(self.chains * self._noise + 1e-300))

    def ruled_out(self) -> FloatArray:
        """The least long-run errors that the chains so far speak against."""
        return self._as_effects(self._ruled_out)

    def catchable(self, chains: int, level: float) -> FloatArray:
        """The least long-run errors that so many chains would all but surely reject."""
        stakes = _STAKES / self._ranges[:, None]
        needed = math.log(2 * len(_STAKES) / level)
        # A bet gains about λ·drift − λ²·variance / 2 in log wealth from each chain.
        drifts = np.min(needed / (chains * stakes) + stakes * self._noise[:, None] / 2, axis=1)
        luck = -special.ndtri(LONG_RUN_UNSEEN) * np.sqrt(self._noise / chains)
        return self._as_effects(drifts + luck)

    @property
    def _noise(self) -> FloatArray:
        return np.maximum(self._squares / self.chains - (self._sums / self.chains) ** 2, 0)

    def _measure(self, paths: FloatArray, exact: FloatArray) -> None:
        gamma = np.sum((paths[..., 1:] - paths[..., :1]) ** 2, axis=1) / 2
        self._along += gamma.mean(axis=1)
        self._at_end += gamma[:, -1]
        self._variance += exact.var(axis=1) * paths.shape[1]

    def _as_effects(self, drifts: FloatArray) -> FloatArray:
        """For each drift of D, the error in the mean (in sd), or in the sd, that would make it."""
        limit = self._at_end if self._is_settled_apart else self._variance
        with np.errstate(all="ignore"):
            errors = drifts / (_MARGIN * np.minimum(self._along / limit, 1))
        # The square of a score with two values of one size has no error to show.
        errors[self._variance < 1e-9 * self.chains] = 0
        means, squares = np.split(np.nan_to_num(errors, nan=np.inf, posinf=np.inf), 2)
        return np.concatenate([means, 1 - np.sqrt(np.maximum(1 - squares, 0))])


def _with_squares(scores: FloatArray) -> FloatArray:
    return np.concatenate([scores, scores**2])
