"""What a reported interval or standard error should do: hold the truth as often as it claims.

An interval that is too narrow misses the truth too often. One that is too wide would show only in
misses that are rare already, so its middle half is watched instead, which then holds the truth too
often. Both rates are those of a normal estimate whose interval is off by a given factor.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from fairdraw.checks.estimators.quantities import Run
from fairdraw.checks.estimators.requirements import (
    MOST_SHOWN,
    Requirement,
    shown,
    spoken,
    stored,
    typical,
)
from fairdraw.reports.records import Difference, Estimates, Margin
from fairdraw.reports.text import percent
from fairdraw.stats.draws import FloatArray
from fairdraw.stats.rates import RateTest

#: A right interval may be this many times too narrow or too wide, and a pass rules out that many.
ALLOWED_FACTOR = 1.2
RIVAL_FACTOR = 1.4
#: An answer that runs out of time with a p-value this small gets no pass on its runs so far.
_SUSPICIOUS = 0.001


@dataclass(frozen=True)
class Coverage(Requirement):
    """Requires that the interval is not too narrow. `name` is the estimate's."""

    truth: float
    level: float
    #: The quantities that hold the interval's two ends, or else the standard error.
    reports: tuple[str, ...]
    is_standard_error: bool

    @property
    def rates(self) -> tuple[float, float]:
        return 1 - self._holding(1 / ALLOWED_FACTOR), 1 - self._holding(1 / RIVAL_FACTOR)

    def is_met(self, run: Run) -> bool:
        lower, upper = self.interval(run)
        return lower <= self.truth <= upper

    def is_settled_by(self, runs: Sequence[Run]) -> bool:
        return False

    def is_in_doubt(self, test: RateTest) -> bool:
        """A right interval's first runs often lean the wrong way, so it takes more than that."""
        return test.p_value <= _SUSPICIOUS

    def interval(self, run: Run) -> tuple[float, float]:
        if self.is_standard_error:
            estimate, reach = run[self.name].item(), self._z * run[self.reports[0]].item()
            return estimate - reach, estimate + reach
        lower, upper = (end for name in self.reports for end in run[name].ravel().tolist())
        return lower, upper

    def measure(self, run: Run) -> FloatArray:
        lower, upper = self.interval(run)
        return np.array(upper - lower)

    def wording(self, verb: str) -> str:
        report = "standard error" if self.is_standard_error else "interval"
        return f"the {report} {verb} of the right size"

    def failure(self, runs: Sequence[Run]) -> str:
        interval = "your interval"
        if self.is_standard_error:
            interval = f"{spoken(self.name)} ± {self._z:.3g} standard errors"
        return (
            f"{interval} held the true value, {shown(self.truth)}, in {self._held(runs):,} of"
            f" {len(runs):,} runs, where about {percent(self.level)} is right."
            f" {self.departure(runs)}"
        )

    @np.errstate(all="ignore")
    def departure(self, runs: Sequence[Run]) -> str:
        estimates = self.values(runs).ravel()
        widths = np.array([self.measure(run) for run in runs])
        if not np.isfinite([estimates, widths]).all():
            return "Some of its results were NaN or infinite."
        if np.ptp(estimates) == 0:
            return "The estimate was the same in every run, so it has no sampling error."
        if typical(widths) < 0:
            return "The interval's lower end is above its upper end."
        bias, spread = float(estimates.mean() - self.truth), float(estimates.std())
        is_biased = abs(bias) > spread / 2 + 3 * spread / len(runs) ** 0.5
        if is_biased and self._held(runs) < self.level * len(runs):
            side = "large" if bias > 0 else "small"
            return f"The estimate is too {side}, by {shown(abs(bias))} on average."
        reported = typical(widths) / (2 * self._z)
        if self.is_standard_error:
            side = "large" if reported > spread else "small"
            words = f"Your standard error is too {side}: it is typically {shown(reported)}"
        else:
            side = "wide" if reported > spread else "narrow"
            words = f"It is too {side}: it suits a standard error of {shown(reported)}"
        return f"{words}, but your estimates vary by {shown(spread)} from run to run."

    def difference(self, runs: Sequence[Run]) -> Difference:
        return Difference("too narrow", f"the interval for {self.name}")

    def hint(self) -> str:
        claim = f"hold the true value, {shown(self.truth)}, in about {percent(self.level)} of runs"
        if self.is_standard_error:
            return f"The estimate, give or take {self._z:.3g} standard errors, should {claim}."
        return f"The interval should {claim}."

    def margin(self, runs: Sequence[Run]) -> Margin:
        seen, limit = self.hits(runs) / len(runs), 1 - self.rates[0]
        return Margin(f"the coverage of {spoken(self.name)}", seen, limit, "at least")

    def figure(self, call: str, runs: Sequence[Run]) -> Estimates:
        lower, upper = np.transpose([self.interval(run) for run in runs[:MOST_SHOWN]])
        series = self.values(runs[:MOST_SHOWN]).ravel(), np.array([self.truth]), lower, upper
        return Estimates(call, spoken(self.name), "intervals", *map(stored, series))

    @cached_property
    def _z(self) -> float:
        return NormalDist().inv_cdf((1 + self.level) / 2)

    def _held(self, runs: Sequence[Run]) -> int:
        return sum(lower <= self.truth <= upper for lower, upper in map(self.interval, runs))

    def _holding(self, factor: float) -> float:
        """How often an interval holds the truth that is `factor` times as wide as a right one."""
        return 2 * NormalDist().cdf(factor * self._z) - 1


class Tightness(Coverage):
    """Requires that the interval is not too wide."""

    @property
    def rates(self) -> tuple[float, float]:
        return self._holding(ALLOWED_FACTOR / 2), self._holding(RIVAL_FACTOR / 2)

    def is_met(self, run: Run) -> bool:
        lower, upper = self.interval(run)
        return abs(self.truth - (lower + upper) / 2) > (upper - lower) / 4

    def difference(self, runs: Sequence[Run]) -> Difference:
        return Difference("too wide", f"the interval for {self.name}")

    def margin(self, runs: Sequence[Run]) -> Margin:
        what = f"the coverage of {spoken(self.name)} at half the width"
        return Margin(what, 1 - self.hits(runs) / len(runs), self.rates[0])
