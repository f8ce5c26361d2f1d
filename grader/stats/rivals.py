"""Rival laws, which a pass must rule out first: the stated effects and the declared mistakes.

A likelihood ratio is a martingale with mean 1. By Ville's inequality, a rival's ratio to the null
ever falls to β with probability at most β if the rival is true, and ever reaches 1/α with
probability at most α if the null is.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import special

from fairdraw.stats.budget import Stream
from fairdraw.stats.grid import FloatArray, IntArray, position
from fairdraw.stats.tally import Tally

# Coarser cells than the battery's, so that a simulation can estimate a rival's masses.
_TAIL = 2.0 ** -np.arange(16, 5, -1)
_LEVELS = np.concatenate([[0], _TAIL, np.arange(1, 32) / 32, 1 - _TAIL[::-1], [1]])
_MASSES = np.diff(_LEVELS)
_STARTS = position(_LEVELS[:-1])


@dataclass(frozen=True)
class Rival:
    #: Its log-likelihood ratio to the null in each coarse cell, for some independent streams.
    log_ratios: dict[Stream, FloatArray]

    def log_likelihood_ratio(self, tallies: Mapping[Stream, Tally]) -> float:
        return sum(
            float(log_ratio @ _coarse(tallies[stream]))
            for stream, log_ratio in self.log_ratios.items()
        )


def stated_effects(effect: float, streams: list[Stream], most_draws: int) -> list[Rival]:
    """The normal scores shifted or scaled either way; and either tail cut off.

    The cut is as deep as `most_draws` could reveal. Without it, a pass could come before any draw
    was due out there.
    """
    z = special.ndtri(_LEVELS)
    moved = [z - effect, z + effect, z / (1 + effect), z / (1 - effect)]
    cut = np.where(_LEVELS[1:] <= 24 / most_draws, 1e-9, 1) * _MASSES
    laws = [*(np.diff(special.ndtr(edges)) for edges in moved), cut, cut[::-1]]
    return [Rival(dict.fromkeys(streams, _log_ratio(masses))) for masses in laws]


def estimate_rival(tallies: Mapping[Stream, Tally]) -> tuple[Rival, float]:
    """The rival whose simulated draws gave these tallies, and the evidence that they hold in nats.

    The streams of one case are dependent, so each case gives only its most telling one.
    """
    ranked = sorted(tallies.items(), key=lambda item: _evidence(item[1]))
    telling = {stream[0]: (stream, tally) for stream, tally in ranked}.values()
    # Shrinking towards the null keeps every ratio finite.
    smoothed = {stream: _coarse(tally) + 0.5 + 32 * _MASSES for stream, tally in telling}
    rival = Rival({stream: _log_ratio(counts) for stream, counts in smoothed.items()})
    return rival, sum(_evidence(tally) for _, tally in telling)


def _evidence(tally: Tally) -> float:
    """The tally's log-likelihood ratio for its own frequencies, less what chance would give."""
    divergence = special.rel_entr(_coarse(tally), tally.size * _MASSES).sum()
    return float(divergence - (len(_MASSES) - 1) / 2)


def _coarse(tally: Tally) -> IntArray:
    return np.add.reduceat(tally.cells, _STARTS)


def _log_ratio(weights: FloatArray) -> FloatArray:
    ratio: FloatArray = weights / weights.sum() / _MASSES
    return np.log(ratio)
