"""A class's mistakes, in clusters: by the name that the check gave, or else by their differences.

Two failures can be alike only if they are of the same `kind`. Within a kind, `gap` is at most 1
when chance or rounding would explain the difference between them.
"""

import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import accumulate, pairwise, product
from typing import NamedTuple, Self

from fairdraw.reports.differences import names_a_mistake
from fairdraw.reports.records import (
    Comparison,
    Difference,
    EcdfDifference,
    ExerciseResult,
    Histogram,
    MassFunction,
    Pairs,
    Results,
    SubmissionResult,
)
from fairdraw.reports.text import cut, visible

_FAILURES = "failed", "crashed", "timeout"
_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:,\d{3})*\.?\d*(?:e[-+]?\d+)?")
# Names that a student chose, and the many spellings of one forbidden function.
_INCIDENTAL = re.compile(r"`[^`]*`|(?:name|variable|object|function) ['\"][^'\"]*['\"]")
#: Bins of the target's quantiles. The tails have their own, where subtle faults show.
_LEVELS = 0, 1 / 64, 1 / 16, 1 / 4, 1 / 2, 3 / 4, 15 / 16, 63 / 64, 1
_OF_THE_LAW = "too large", "too small", "too wide", "too narrow", "shape", "impossible"
#: Draws that depend on each other vary about this many times as much as independent ones.
_OVERDISPERSION = 3
#: Two estimates of one factor or offset agree to within this share.
_ESTIMATED = 0.25


class Behaviour:
    """How a failure behaves. A crash or a refusal has no differences, only its error's text."""

    #: How much was seen. The best-known failure stands for its cluster.
    size = 0

    def __init__(self, result: ExerciseResult) -> None:
        self.kind: Hashable = result.outcome, _kinds(result) or _gist(result)

    def gap(self, other: Self) -> float:
        return 0


class NamedMistake(Behaviour):
    def __init__(self, result: ExerciseResult) -> None:
        self.kind = result.diagnosis


class Estimated(Behaviour):
    """Draws that are off by a factor or an offset, which is known only roughly."""

    def __init__(self, difference: Difference) -> None:
        self.kind = difference.kind, difference.of
        self.error = (difference.amount or 0) - (0 if difference.kind == "offset" else 1)

    def gap(self, other: Self) -> float:
        largest = max(abs(self.error), abs(other.error))
        return abs(self.error - other.error) / (_ESTIMATED * largest) if largest else 0


class WrongValue(Behaviour):
    """A wrong answer, which is like another if it differs in the same ways on the same call."""

    def __init__(self, result: ExerciseResult, figure: Comparison) -> None:
        self.kind = *figure.arguments.values(), _kinds(result)
        self.amounts = [each.amount or 0 for each in result.differences]

    def gap(self, other: Self) -> float:
        pairs = zip(self.amounts, other.amounts, strict=True)
        same = all(math.isclose(a, b, rel_tol=1e-5, abs_tol=1e-12) for a, b in pairs)
        return 0 if same else math.inf


class WrongCounts(Behaviour):
    """Draws in bins, which are like others if a two-sample chi-square test cannot part them."""

    def __init__(
        self, result: ExerciseResult, shares: Sequence[float], due: Sequence[float]
    ) -> None:
        # Twice the root of a share has the variance 1 / size, whatever the share (Freeman–Tukey).
        self.roots = [2 * math.sqrt(max(share, 0)) for share in shares]
        target = [2 * math.sqrt(share) for share in due]
        self.limit = _chi_square_limit(len(shares) - 1)
        #: The bins hardly show the fault, so only the tests that saw it can tell it from another.
        self.faint = self.size * math.dist(self.roots, target) ** 2 < 2 * self.limit
        rejections = {(t.name, t.value > 0) for t in result.statistics if t.p_value <= t.level > 0}
        self.signs: set[Hashable] = {*rejections} or {_kinds(result)}

    def gap(self, other: Self) -> float:
        if (self.faint or other.faint) and self.signs.isdisjoint(other.signs):
            return math.inf
        noise = 1 / self.size + 1 / other.size
        return math.dist(self.roots, other.roots) ** 2 / noise / self.limit


class DependentDraws(WrongCounts):
    def __init__(self, result: ExerciseResult, figure: Pairs) -> None:
        side, total = len(figure.counts), max(sum(map(sum, figure.counts)), 1)
        self.kind, self.size = figure.axes, max(total // _OVERDISPERSION, 1)
        shares, spread = [0.0] * 16, max(4 // side, 1)
        # A coarser grid than 4 × 4 is spread evenly over that.
        for first, second in product(range(side * spread), repeat=2):
            count = figure.counts[first // spread][second // spread] / spread**2
            shares[4 * (4 * first // (side * spread)) + 4 * second // (side * spread)] += (
                count / total
            )
        super().__init__(result, shares, [1 / 16] * 16)


class WrongMargin(WrongCounts):
    """Draws from a wrong law. On the target's quantiles, even different calls can be compared."""

    def __init__(
        self, result: ExerciseResult, ecdf: EcdfDifference, values: Histogram | MassFunction
    ) -> None:
        self.subject, self.size = ecdf.subject, max(sum(values.observed) + values.outside, 1)
        self.kind = "margin", ecdf.quantity
        last = len(ecdf.differences) - 1
        below = [level + ecdf.differences[round(level * last)] for level in _LEVELS[1:-1]]
        shares = [b - a for a, b in pairwise([0, *below, 1])]
        super().__init__(result, shares, [b - a for a, b in pairwise(_LEVELS)])
        #: So many draws lie beyond the target that its quantiles cannot say where.
        self.astray = max(shares[0], shares[-1]) > 0.9
        self.quantiles = [_quantile_range(values, level, self.size) for level in (0.1, 0.5, 0.9)]

    def gap(self, other: Self) -> float:
        if (gap := super().gap(other)) > 1:
            return gap
        if self.subject != other.subject:
            return math.inf if self.astray else gap
        ranges = zip(self.quantiles, other.quantiles, strict=True)
        if all(a[0] <= b[1] and b[0] <= a[1] for a, b in ranges):
            return gap
        return math.inf


def behaviour_of(result: ExerciseResult) -> Behaviour:
    named = [each for each in result.differences if names_a_mistake(each)]
    # Estimates of one factor differ, and so do the sentences that give them.
    if result.draws and any(each.amount is not None for each in named):
        return Estimated(named[0])
    if result.diagnosis:
        return NamedMistake(result)
    match result.evidence if result.outcome == "failed" else []:
        case [Comparison() as figure, *_] if result.differences:
            return WrongValue(result, figure)
        case [Pairs() as pairs, *_]:
            return DependentDraws(result, pairs)
        case [*_, Histogram() | MassFunction() as values, EcdfDifference() as ecdf] if all(
            each.kind in _OF_THE_LAW for each in result.differences
        ):
            return WrongMargin(result, ecdf, values)
    return Behaviour(result)


def _kinds(result: ExerciseResult) -> tuple[tuple[str, str], ...]:
    return tuple((each.kind, each.of) for each in result.differences)


def _gist(result: ExerciseResult) -> str:
    """The message without what differs by chance: the call, the place, numbers and names."""
    words = result.message.replace(result.subject, "")
    if result.location:
        words = words.replace(str(result.location), "").replace(result.location.file, "")
    return _NUMBER.sub("#", _INCIDENTAL.sub("#", words))


def _chi_square_limit(freedom: int) -> float:
    """What chance exceeds about once in 10,000 times, by Wilson and Hilferty's formula."""
    spread = 2 / (9 * freedom)
    return freedom * (1 - spread + 3.72 * math.sqrt(spread)) ** 3


def _quantile_range(
    figure: Histogram | MassFunction, level: float, size: int
) -> tuple[float, float]:
    """Bounds on a quantile of the draws' own law. Those in no bin may lie on either side."""
    if isinstance(figure, Histogram):
        lows, highs = figure.edges[:-1], figure.edges[1:]
    else:
        lows = highs = figure.values
    below = list(accumulate(figure.observed))
    rank, slack = level * size, 4 * math.sqrt(size * level * (1 - level))
    least, most = rank - slack - figure.outside, rank + slack
    return (
        lows[bisect_left(below, least)] if least > 0 else -math.inf,
        highs[bisect_left(below, most)] if most < size - figure.outside else math.inf,
    )


class Failure(NamedTuple):
    submission: SubmissionResult
    result: ExerciseResult
    #: The student was told only that a hidden check failed, and `result` is the rest.
    hidden: bool


class Cluster(NamedTuple):
    """Failures of one exercise. The first is the example, and all the others are like it."""

    failures: list[Failure]

    @property
    def example(self) -> Failure:
        return self.failures[0]

    @property
    def is_stray(self) -> bool:
        return len(self.failures) == 1 and not self.example.result.diagnosis


def clusters(results: Results) -> list[Cluster]:
    """Every failure, crash and timeout in exactly one cluster. The largest come first."""
    kinds: dict[tuple[str, type, Hashable], list[tuple[Behaviour, Failure]]] = defaultdict(list)
    for failure in _failures(results):
        behaviour = behaviour_of(failure.result)
        kinds[failure.result.id, type(behaviour), behaviour.kind].append((behaviour, failure))
    found = [cluster for kind in kinds.values() for cluster in _gather(kind)]
    return sorted(found, key=lambda cluster: -len(cluster.failures))


def _failures(results: Results) -> Iterator[Failure]:
    for submission in results.submissions:
        for result in submission.exercises:
            if result.outcome in _FAILURES:
                details = _details(result)
                yield Failure(submission, details, details is not result)


def _details(result: ExerciseResult) -> ExerciseResult:
    """The result itself, unless it says only that a hidden check failed."""
    is_told = result.diagnosis or result.evidence or result.location or result.call
    return result if is_told else result.withheld or result


def mistake_in(result: ExerciseResult) -> str:
    """The words by which `overrides.csv` knows a failure's mistake, wherever its line stands."""
    if result.outcome not in _FAILURES:
        return ""
    details = _details(result)
    words = details.diagnosis or details.message.replace(str(details.location or ""), "")
    return cut(" ".join(visible(words).split()), 240)


def _gather(failures: list[tuple[Behaviour, Failure]]) -> list[Cluster]:
    """Cluster failures of one kind.

    Whatever is like no earlier example becomes one. Then the rest join their nearest.
    Likeness to any member would not do: a chain of small steps joins quite different mistakes.
    """
    found: dict[Behaviour, Cluster] = {}
    for behaviour, failure in sorted(failures, key=lambda each: -each[0].size):
        if all(behaviour.gap(example) > 1 for example in found):
            found[behaviour] = Cluster([failure])
    for behaviour, failure in failures:
        if behaviour not in found:
            found[min(found, key=behaviour.gap)].failures.append(failure)
    return list(found.values())
