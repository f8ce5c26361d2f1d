"""Sequential looks: fail at the first rejection, and pass once every rival is ruled out.

Passing early can only lower the chance of failing right draws.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from fairdraw.stats.battery import Test
from fairdraw.stats.budget import EFFECT_MISS, MISTAKE_MISS, Schedule, Stream
from fairdraw.stats.draws import Draws
from fairdraw.stats.rivals import Rival, stated_effects
from fairdraw.stats.trial import Finding, Trial

#: Gives a case's next batch. Its arguments are the case, the batch's size and the look's number.
Source = Callable[[int, int, int], Draws]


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
) -> Conclusion:
    """Draw until there is a verdict. OutOfTime escapes only if too little was seen for one."""
    primaries: list[Stream] = [(case, law.primary) for case, law in enumerate(trial.laws)]
    effects = stated_effects(schedule.effect, primaries, schedule.looks[-1])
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
        if (
            total >= schedule.earliest_pass
            and all(ratio <= math.log(MISTAKE_MISS) for ratio in ratios)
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
