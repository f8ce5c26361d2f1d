"""Sequential looks: fail at the first rejection, and pass once every rival is ruled out.

The battery runs at a few growing sample sizes, called looks, each with its own share of α. A pass
must first rule out the rivals: laws that are wrong by the stated effect, or by a declared mistake.
Passing early can only lower the chance of failing right draws.

A rival is weighed by its likelihood ratio, which is a martingale with mean 1. By Ville's
inequality, its ratio to the null ever falls to β with probability at most β if the rival is true,
and ever reaches 1/α with probability at most α if the null is.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from fairdraw.stats.battery import Test
from fairdraw.stats.budget import EFFECT_MISS, MISTAKE_MISS, Schedule, Stream
from fairdraw.stats.draws import Draws, FloatArray, IntArray
from fairdraw.stats.tally import Tally, position
from fairdraw.stats.trial import Finding, Trial

#: Gives a case's next batch. Its arguments are the case, the batch's size and the look's number.
Source = Callable[[int, int, int], Draws]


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


class OutOfTime(Exception):
    """A source can give no more draws."""


@dataclass(frozen=True)
class Conclusion:
    outcome: Literal["passed", "failed", "cut short"]
    #: The draws and the findings of the last look that was completed.
    draws: int
    findings: list[Finding]


def run_looks(
    trial: Trial,
    source: Source,
    schedule: Schedule,
    shares: Sequence[float],
    mistakes: Sequence[Rival] = (),
    is_settled: Callable[[int, bool], bool] | None = None,
) -> Conclusion:
    """Draw until there is a verdict. OutOfTime escapes only if too little was seen for one.

    After a look that finds no fault, `is_settled` may end the looks by other evidence. It is told
    the look's number, and whether a declared mistake is still possible.
    """
    primaries: list[Stream] = [(case, law.primary) for case, law in enumerate(trial.laws)]
    effects = stated_effects(schedule.effect, primaries, schedule.tail_cut)
    seen = Conclusion("passed", 0, [])
    for look, total in enumerate(schedule.looks):
        try:
            draw_up_to(total, trial, source, shares, look)
        except OutOfTime:
            if seen.draws < schedule.least_draws and not trial.impossible:
                raise
            return Conclusion(
                "failed" if trial.impossible else "cut short", seen.draws, seen.findings
            )
        findings = trial.examine(schedule.level(look))
        ratios = [mistake.log_likelihood_ratio(trial.tallies) for mistake in mistakes]
        # A mistake that was ranked among a pool has learnt that pool's noise, so its ratio is no
        # martingale. It may then delay a pass, but not reject.
        if ratios and not any(law.pools for law in trial.laws):
            test = Test("likelihood ratio", "margin", max(ratios), math.exp(-max(0.0, *ratios)))
            findings.append(
                Finding(next(iter(trial.shares)), test, schedule.rival_level(len(ratios)))
            )
        if trial.rejected(findings):
            return Conclusion("failed", trial.size, findings)
        seen = Conclusion("passed", trial.size, findings)
        suspects_mistake = any(ratio > math.log(MISTAKE_MISS) for ratio in ratios)
        if is_settled and is_settled(look, suspects_mistake):
            break
        if (
            total >= schedule.earliest_pass
            and not suspects_mistake
            and all(e.log_likelihood_ratio(trial.tallies) <= math.log(EFFECT_MISS) for e in effects)
        ):
            break
    return seen


def draw_up_to(
    total: int, trial: Trial, source: Source, shares: Sequence[float], look: int
) -> None:
    """Bring each case up to its share of `total` draws, by one batch of at least four."""
    for case, share in enumerate(shares):
        wanted = math.ceil(total * share / sum(shares)) - sum(map(len, trial.batches[case]))
        trial.add(case, source(case, max(wanted, 4), look))


def stated_effects(effect: float, streams: list[Stream], tail_cut: float) -> list[Rival]:
    """The normal scores shifted or scaled either way; and either tail cut off.

    Without the cut, a pass could come before any draw was due out there.
    """
    z = special.ndtri(_LEVELS)
    moved = [z - effect, z + effect, z / (1 + effect), z / (1 - effect)]
    cut = np.where(_LEVELS[1:] <= tail_cut, 1e-9, 1) * _MASSES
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
    return np.log(np.maximum(ratio, 1e-10))  # A large effect leaves nothing in a far cell.
