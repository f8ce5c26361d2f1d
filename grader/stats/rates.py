"""An exact sequential test that something goes wrong no more often than is allowed.

Each run is a hit or a miss, and a right answer misses with probability at most `allowed`. The
likelihood ratio of any higher rate to that one is then a supermartingale, and so is an average of
several. By Ville's inequality it ever reaches 1/α with probability at most α, and there the test
fails. Averaging over rates up to 1 lets it fail a gross error within a few runs.

It passes as Wald's test does: when the ratio for the `rival` rate has fallen to RATE_MISS. If
misses are at least that common, the same inequality bounds the chance of a pass by RATE_MISS. One
of the two ends always comes, so the number of runs needs no cap.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from fairdraw.stats.budget import RATE_MISS


@dataclass
class RateTest:
    #: The highest rate of misses that is right, and the lowest that a pass rules out.
    allowed: float
    rival: float
    alpha: float
    hits: int = 0
    misses: int = 0
    outcome: Literal["passed", "failed"] | None = None

    def add(self, missed: bool) -> None:
        """Count one more run, unless the test has already ended."""
        if self.outcome:
            return
        if missed:
            self.misses += 1
            if self.p_value <= self.alpha:
                self.outcome = "failed"
        else:
            self.hits += 1
            if self._log_ratio(self.rival) <= math.log(RATE_MISS):
                self.outcome = "passed"

    @property
    def runs(self) -> int:
        return self.hits + self.misses

    @property
    def p_value(self) -> float:
        """Valid whenever it is read."""
        ratios = [math.exp(min(self._log_ratio(rate), 700)) for rate in self._higher_rates]
        return 1 / max(1.0, sum(ratios) / len(ratios))

    @property
    def leans_right(self) -> bool:
        """Whether the runs so far are likelier at the allowed rate than at the rival."""
        return self._log_ratio(self.rival) < 0

    @property
    def runs_to_pass(self) -> float:
        """About how many runs a pass takes at just the allowed rate."""
        gain = (1 - self.allowed) * math.log((1 - self.allowed) / (1 - self.rival))
        if self.allowed:
            gain += self.allowed * math.log(self.allowed / self.rival)
        return -math.log(RATE_MISS) / gain if gain > 0 else math.inf

    @cached_property
    def _higher_rates(self) -> list[float]:
        return [self.rival**power for power in (1, 2 / 3, 1 / 3, 0)]

    def _log_ratio(self, rate: float) -> float:
        if self.hits and rate == 1:
            return -math.inf
        if self.misses and self.allowed == 0:
            return math.inf
        ratio = 0.0
        if self.hits:
            ratio += self.hits * math.log((1 - rate) / (1 - self.allowed))
        if self.misses:
            ratio += self.misses * math.log(rate / self.allowed)
        return ratio
