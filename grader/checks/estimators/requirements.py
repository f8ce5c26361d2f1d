"""What each run of an estimator should do: land within a tolerance, or beyond a threshold."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from fairdraw.checks.estimators.quantities import Run
from fairdraw.reports.records import Difference, Estimates, Margin
from fairdraw.stats.draws import FloatArray
from fairdraw.stats.rates import RateTest

#: A plot shows no more runs than this.
MOST_SHOWN = 60
#: An array of so many entries is plotted whole. Of any other, only the worst entry is.
_ENTRIES_SHOWN = range(10, 401)
#: The level of the t-test by which a noisy answer is found to be biased too.
_BIAS_LEVEL = 1e-4


@dataclass(frozen=True)
class Requirement(ABC):
    """Something that a right answer does in all but a known share of its runs."""

    #: The quantity that it is about.
    name: str

    @property
    def rates(self) -> tuple[float, float]:
        """How often a right answer may miss it, and how often one does that a pass rules out."""
        return 0.1, 0.5

    @abstractmethod
    def is_met(self, run: Run) -> bool: ...

    @abstractmethod
    def is_settled_by(self, runs: Sequence[Run]) -> bool:
        """Whether these few runs, which mostly meet it, will do where runs are long."""

    @abstractmethod
    def wording(self, verb: str) -> str:
        """What a run should do: "the mean", the verb, and "within 0.03 of 0.6667"."""

    @abstractmethod
    def departure(self, runs: Sequence[Run]) -> str:
        """Sentences on what these runs do instead."""

    @abstractmethod
    def difference(self, runs: Sequence[Run]) -> Difference:
        """The same, as data."""

    @abstractmethod
    def margin(self, runs: Sequence[Run]) -> Margin: ...

    @abstractmethod
    def figure(self, call: str, runs: Sequence[Run]) -> Estimates: ...

    def is_in_doubt(self, test: RateTest) -> bool:
        """Whether a test that has not ended stands in the way of a pass on fewer runs."""
        return not test.leans_right

    def hint(self) -> str:
        """What to look for in a few runs."""
        return f"Right: {self.wording('is')}.".replace("`", "")

    def measure(self, run: Run) -> FloatArray:
        """What tells one mistake from another."""
        return run[self.name]

    def slack(self, measure: FloatArray) -> FloatArray:
        """How far two methods with the same mistake may differ in their measure."""
        return 0.1 * abs(measure)

    def hits(self, runs: Sequence[Run]) -> int:
        return sum(map(self.is_met, runs))

    def values(self, runs: Sequence[Run]) -> FloatArray:
        """The quantity, with a row for each run and a column for each of its entries."""
        return np.array([run[self.name].ravel() for run in runs])

    def failure(self, runs: Sequence[Run]) -> str:
        share = round(10 * (1 - self.rates[0]))
        return (
            f"{self.wording('should be')} in at least {share} runs of 10, but was in"
            f" {self.hits(runs):,} of {len(runs):,}. {self.departure(runs)}"
        )


@dataclass(frozen=True)
class Tolerance(Requirement):
    #: Both have the quantity's shape.
    truth: FloatArray
    within: FloatArray
    #: Whether `within` only follows from the solution's precision, which the sheet may not demand.
    is_excusable: bool = False

    def is_met(self, run: Run) -> bool:
        return bool(self._errors([run]).max() <= 1)

    def is_settled_by(self, runs: Sequence[Run]) -> bool:
        return len(runs) > 1 or bool(self._errors(runs).max() <= 0.5)

    def slack(self, measure: FloatArray) -> FloatArray:
        return self.within / 2

    def may_be_missed_by_noise(self, runs: Sequence[Run]) -> bool:
        """Whether runs vary enough to miss it, about a mean that may meet it."""
        values, within = self.values(runs), self.within.ravel()
        if not np.isfinite(values).all():
            return False
        spread = values.std(axis=0, ddof=1)
        reach = -special.stdtrit(len(runs) - 1, _BIAS_LEVEL / 2 / within.size)
        bias = abs(values.mean(axis=0) - self.truth.ravel())
        is_centred = np.all(bias <= within + reach * spread / math.sqrt(len(runs)))
        return bool(is_centred and np.any(spread > within / 3))

    def wording(self, verb: str) -> str:
        if self.truth.size > 1:
            return f"every entry of {spoken(self.name)} {verb} within its tolerance"
        within = self.within.item()
        truth = shown(self.truth.item(), within)
        return f"{spoken(self.name)} {verb} within {shown(within)} of {truth}"

    def departure(self, runs: Sequence[Run]) -> str:
        entry = self._worst_entry(runs)
        truth, within = self.truth.flat[entry], self.within.flat[entry]
        sentences = []
        if self.truth.size > 1:
            sentences.append(
                f"The worst is entry {entry + 1:,} of {self.truth.size:,}, which should be within"
                f" {shown(within)} of {shown(truth, within)}."
            )
        values, difference = self.values(runs)[:, entry], self.difference(runs)
        if difference.kind == "not finite":
            sentences.append(_breakdown(values))
        elif difference.kind == "too wide":
            spread = shown(float(values.std()))
            sentences.append(f"It varies too much from run to run, with an sd of {spread}.")
        else:
            sentence = f"{_typically(values, within)}, which is {difference.kind}"
            ratio = typical(values) / truth if truth > 0 else 1
            if ratio > 0 and (factor := max(ratio, 1 / ratio)) >= 1.5:
                sentence += f" by a factor of {shown(factor)}"
            sentences.append(f"{sentence}.")
        return " ".join(sentences)

    @np.errstate(all="ignore")
    def difference(self, runs: Sequence[Run]) -> Difference:
        entry = self._worst_entry(runs)
        errors = self.values(runs)[:, entry] - self.truth.flat[entry]
        if not np.isfinite(errors).all():
            return Difference("not finite", self.name)
        if abs(errors.mean()) < 1.5 * errors.std() < np.inf and np.ptp(np.sign(errors)):
            return Difference("too wide", self.name)
        return Difference("too large" if typical(errors) > 0 else "too small", self.name)

    def margin(self, runs: Sequence[Run]) -> Margin:
        entry = self._worst_entry(runs)
        errors = abs(self.values(runs)[:, entry] - self.truth.flat[entry])
        seen, limit = stored([typical(errors), self.within.flat[entry]])
        return Margin(f"the error in {spoken(self.name)}", seen, limit)

    def figure(self, call: str, runs: Sequence[Run]) -> Estimates:
        values, truth, within = self.values(runs), self.truth.ravel(), self.within.ravel()
        if truth.size in _ENTRIES_SHOWN:
            series = np.median(values, axis=0), truth, truth - within, truth + within
            return Estimates(call, spoken(self.name), "entries", *map(stored, series))
        entry = self._worst_entry(runs)
        name = spoken(self.name) if truth.size == 1 else f"entry {entry + 1} of {spoken(self.name)}"
        right, reach = truth[entry : entry + 1], within[entry : entry + 1]
        series = values[:MOST_SHOWN, entry], right, right - reach, right + reach
        return Estimates(call, name, "runs", *map(stored, series))

    def _errors(self, runs: Sequence[Run]) -> FloatArray:
        """The errors, in units of the tolerance. That of NaN is infinite."""
        with np.errstate(all="ignore"):
            gaps = abs(self.values(runs) - self.truth.ravel())
            errors = np.where(gaps == 0, 0, gaps / self.within.ravel())
        return np.where(np.isnan(errors), np.inf, errors)

    def _worst_entry(self, runs: Sequence[Run]) -> int:
        return int(np.minimum(self._errors(runs), 1e6).mean(axis=0).argmax())


@dataclass(frozen=True)
class Centring(Tolerance):
    """A narrower tolerance that half of the runs must meet, which tells a bias from noise."""

    @property
    def rates(self) -> tuple[float, float]:
        return 0.5, 0.95

    def is_settled_by(self, runs: Sequence[Run]) -> bool:
        return self.hits(runs) > 0

    def is_in_doubt(self, test: RateTest) -> bool:
        """A few misses are no reason to refuse a slow answer its pass."""
        return False


@dataclass(frozen=True)
class Threshold(Requirement):
    side: Literal["at least", "at most"]
    limit: float

    def is_met(self, run: Run) -> bool:
        value = self._worst_values([run])[0]
        return bool(value >= self.limit if self.side == "at least" else value <= self.limit)

    def is_settled_by(self, runs: Sequence[Run]) -> bool:
        return True

    def measure(self, run: Run) -> FloatArray:
        """Two values that both meet it are alike, however they differ."""
        clip = np.minimum if self.side == "at least" else np.maximum
        return np.asarray(clip(run[self.name], self.limit))

    def wording(self, verb: str) -> str:
        return f"{spoken(self.name)} {verb} {self.side} {shown(self.limit)}"

    def departure(self, runs: Sequence[Run]) -> str:
        values = self._worst_values(runs)
        if not np.isfinite(values).all():
            return _breakdown(values)
        return f"{_typically(values, self.limit)}."

    def difference(self, runs: Sequence[Run]) -> Difference:
        return Difference("too small" if self.side == "at least" else "too large", self.name)

    def margin(self, runs: Sequence[Run]) -> Margin:
        [seen] = stored([typical(self._worst_values(runs))])
        return Margin(spoken(self.name), seen, self.limit, self.side)

    def figure(self, call: str, runs: Sequence[Run]) -> Estimates:
        lower, upper = ([self.limit], []) if self.side == "at least" else ([], [self.limit])
        values = stored(self._worst_values(runs)[:MOST_SHOWN])
        return Estimates(call, spoken(self.name), "runs", values, [], lower, upper)

    def _worst_values(self, runs: Sequence[Run]) -> FloatArray:
        values = self.values(runs)
        return np.asarray(values.min(axis=1) if self.side == "at least" else values.max(axis=1))


def _breakdown(values: FloatArray) -> str:
    if len(values) == 1:
        return "Yours is NaN or infinite."
    return f"It was NaN or infinite in {np.sum(~np.isfinite(values)):,} of them."


def _typically(values: FloatArray, scale: float) -> str:
    if len(values) == 1:
        return f"Yours is {shown(values[0], scale)}"
    how_often = "always" if np.ptp(values) == 0 else "typically"
    return f"Yours is {how_often} {shown(typical(values), scale)}"


def typical(values: FloatArray) -> float:
    return float(np.sort(values)[len(values) // 2])


def spoken(name: str) -> str:
    """A quantity's name within a sentence: one that names a result is code."""
    return f"`{name}`" if name.isidentifier() else name


def shown(value: float, scale: float = 0.0) -> str:
    """Three digits, or as many more as show a difference of a tenth of `scale`."""
    digits = 3
    if scale and 1 < abs(value / scale) < math.inf:
        digits = min(15, max(3, math.ceil(math.log10(abs(value / scale))) + 2))
    return f"{float(f'{value:.{digits}g}'):.15g}"


def stored(values: FloatArray | Sequence[float]) -> list[float]:
    """The values as JSON can hold them. What is not finite lies far off any scale."""
    finite = np.clip(np.nan_to_num(values, nan=1e300), -1e300, 1e300)
    return [float(f"{value:.10g}") for value in finite]
