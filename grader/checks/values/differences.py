"""How wrong values differ from the right ones, in terms that need no declaration.

Each finding must hold on every example, so that chance on one input names no mistake.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from fairdraw.checks.values.examples import Answer, Example
from fairdraw.reports.differences import ordinal
from fairdraw.reports.records import Difference, DifferenceKind
from fairdraw.stats.draws import FloatArray

#: An error below this share of a result's largest value may be rounding, and is not called wrong.
_ROUNDING = 5e-4

_OF_NUMBERS: dict[DifferenceKind, Callable[[FloatArray], FloatArray]] = {
    "exponential": np.exp,
    "logarithm": np.log,
    "square": np.square,
    "square root": np.sqrt,
    "reciprocal": np.reciprocal,
}


class ExampleResult(NamedTuple):
    """What the function returned on one example, in the shapes of the right result."""

    example: Example
    result: Answer
    #: The same, as it is compared.
    answer: Answer

    @property
    def is_right(self) -> bool:
        return self.example.accepts(self.answer)

    @property
    def right(self) -> Answer:
        """The right result, by the convention that comes closest."""
        if self.example.compare:
            return self.example.result
        return min(self.example.right, key=lambda right: _count_unequal(self.result, right))

    def wrong_entries(self, part: int) -> np.ndarray:
        """Which entries of one result are outside the tolerance."""
        got, wanted, tolerance = self.result[part], self.right[part], self.example.tolerance
        if got.shape != wanted.shape:
            return np.ones(got.shape, dtype=bool)
        slack = tolerance.slack[part] if tolerance.slack and not self.example.compare else 0
        rtol = max(tolerance.rtol, 1e-5) if got.dtype == np.float32 else tolerance.rtol
        atol = np.max(tolerance.atol) + slack
        return np.asarray(~np.isclose(got.astype(float), wanted, rtol, atol))

    def is_plainly_wrong(self, part: int) -> bool:
        got, wanted, wrong = self.result[part], self.right[part], self.wrong_entries(part)
        if got.shape != wanted.shape:
            return True
        margin = _ROUNDING * np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
        return not np.allclose(got[wrong], wanted[wrong], 0, margin)


def part_names(names: Sequence[str], count: int) -> list[str]:
    """What each result is called. A single one needs no name."""
    if count == 1:
        return [""]
    if len(names) != count:
        names = [""] * count
    return [name or f"the {ordinal(part)} result" for part, name in enumerate(names)]


def wrong_parts(returned: Sequence[ExampleResult]) -> list[int]:
    """The results that are plainly wrong on some example or, failing that, wrong at all."""
    parts = range(len(returned[0].result))
    plainly = [part for part in parts if any(r.is_plainly_wrong(part) for r in returned)]
    return plainly or [p for p in parts if any(r.wrong_entries(p).any() for r in returned)]


def right_parts(returned: Sequence[ExampleResult]) -> list[int]:
    parts = range(len(returned[0].result))
    return [part for part in parts if not any(r.wrong_entries(part).any() for r in returned)]


def departure(returned: Sequence[ExampleResult], part: int, name: str) -> Difference | None:
    """How far along its first axis one result is right on every example, if that says much."""
    firsts, longest = [], 0
    for each in returned:
        wrong = each.wrong_entries(part)
        if not wrong.ndim:
            return None
        longest = max(longest, len(wrong))
        if wrong.any():
            firsts.append(int(np.argwhere(wrong)[0, 0]))
    if not firsts or longest < 3:
        return None
    if all(_begins_with_an_argument(each, part) for each in returned):
        if min(firsts):
            return Difference("first wrong step", name, min(firsts))
        return None
    # Where the first wrong entry moves about, those before it are right only by chance.
    if min(firsts) and len(firsts) > 1 and np.median(firsts) == min(firsts):
        return Difference("first wrong entry", name, min(firsts) + 1)
    return None


def _begins_with_an_argument(returned: ExampleResult, part: int) -> bool:
    """Whether a result is a path, whose first row is the start that was passed."""
    right = returned.right[part]
    given = returned.example.arguments.values()
    return len(right) > 1 and any(np.array_equal(right[0], v) for v in given if _is_floats(v))


def _is_floats(value: Any) -> bool:
    return isinstance(value, float) or (isinstance(value, np.ndarray) and value.dtype.kind == "f")


@np.errstate(all="ignore")
def slips(returned: Sequence[ExampleResult], names: Sequence[str]) -> list[Difference]:
    """The slip that accounts for all the results, or else those that account for one each."""
    if returned[0].example.compare:  # Other values than the solution's may be right too.
        return []
    every = range(len(returned[0].result))
    if slip := next(_slips(returned, every, ""), None):
        return [slip]
    parts = wrong_parts(returned) if len(every) > 1 else []
    found = [next(_slips(returned, [part], names[part]), None) for part in parts]
    return [slip for slip in found if slip]


@np.errstate(all="ignore")
def is_whole_slip(returned: Sequence[ExampleResult]) -> bool:
    """Whether the right results could be recovered from these, which are thus an attempt."""
    if returned[0].example.compare:
        return False
    found = _slips(returned, range(len(returned[0].result)), "")
    return any(slip.kind not in ("whole numbers", "equal rows") for slip in found)


def _slips(
    returned: Sequence[ExampleResult], parts: Sequence[int], of: str
) -> Iterator[Difference]:
    """The slips that any formula invites and that fit these results, the most specific first."""
    theirs = [tuple(each.result[part] for part in parts) for each in returned]
    ours = [tuple(each.example.result[part] for part in parts) for each in returned]
    got, wanted = flat(theirs), flat(ours)
    if not np.isfinite(got).all() or len(np.unique(wanted)) < 3 or _close(got, wanted):
        return
    if _close(got, -wanted):
        yield Difference("factor", of, -1)
    counts = _lengths([each.example for each in returned], ours)
    for n in counts:
        by_length: dict[DifferenceKind, FloatArray] = {"mean for sum": 1 / n, "sum for mean": n}
        for kind, factor in by_length.items():
            if _close(got, factor * wanted):
                yield Difference(kind, of)
        # A variance has the factor itself, and an sd its root.
        for power in 1, 0.5:
            if _close(got, wanted * (1 - 1 / n) ** power):
                yield Difference("n for n - 1", of)
            if _close(got, wanted / (1 - 1 / n) ** power):
                yield Difference("n - 1 for n", of)
    for kind, function in _OF_NUMBERS.items():
        if got.any() and _close(got, function(wanted)):
            yield Difference(kind, of)
    yield from _by_a_constant(got, wanted, counts, of)
    if len(parts) == 1:
        yield from _of_matrices([each[0] for each in theirs], [each[0] for each in ours], of)
    conventions = zip(*(each.example.right for each in returned), strict=True)
    rights = [flat([tuple(one[part] for part in parts) for one in each]) for each in conventions]
    is_whole = np.all(got == got.round()) and len(np.unique(got)) > 1
    if is_whole and all(np.mean(right % 1 != 0) > 0.25 for right in rights):
        yield Difference("whole numbers", of)


def _by_a_constant(
    got: FloatArray, wanted: FloatArray, counts: list[FloatArray], of: str
) -> Iterator[Difference]:
    gap = got - wanted
    for n in counts:
        if gap[0] and len(np.unique(n)) > 1 and _close(gap / n, gap[0] / n[0]):
            yield Difference("offset per observation", of, _short(gap[0] / n[0]))
    if gap[0] and _close(gap, gap[0]) and _close(got - gap[0], wanted):
        yield Difference("offset", of, _short(gap[0]))
    largest = np.argmax(abs(wanted))
    factor = got[largest] / wanted[largest]
    if factor and _close(got, factor * wanted):
        yield Difference("factor", of, _short(factor))


def _of_matrices(
    got: Sequence[FloatArray], wanted: Sequence[FloatArray], of: str
) -> Iterator[Difference]:
    pairs = list(zip(got, wanted, strict=True))
    if any(right.ndim != 2 for right in wanted):
        return
    if all(len(right) == len(right.T) for right in wanted):
        if all(_close(theirs, right.T) for theirs, right in pairs):
            yield Difference("transpose", of)
        with suppress(np.linalg.LinAlgError):
            if all(_close(theirs, np.linalg.inv(right).astype(float)) for theirs, right in pairs):
                yield Difference("matrix inverse", of)
    should_differ = any(len(right) > 2 and np.any(right != right[0]) for right in wanted)
    if should_differ and all(np.all(theirs == theirs[0]) for theirs in got):
        yield Difference("equal rows", of)


def flat(answers: Sequence[Answer]) -> FloatArray:
    return np.concatenate([part.ravel() for answer in answers for part in answer], dtype=float)


def _close(got: FloatArray, wanted: FloatArray | float) -> bool:
    """Whether they agree to five digits, or are both what is left of a cancellation."""
    noise = 1e-13 * np.median(np.abs(got))
    return bool(np.allclose(got, wanted, rtol=1e-5, atol=noise))


def _count_unequal(result: Answer, right: Answer) -> int:
    pairs = zip(result, right, strict=True)
    return sum(np.sum(~np.isclose(a, b)) if a.shape == b.shape else a.size for a, b in pairs)


def _short(number: float) -> float:
    return float(f"{number:.6g}")


def _lengths(examples: Sequence[Example], results: Sequence[Answer]) -> list[FloatArray]:
    """For each array argument, its length beside every element of the results."""
    sizes = [sum(part.size for part in result) for result in results]
    lengths = []
    for name in examples[0].arguments:
        values = [example.arguments[name] for example in examples]
        if all(map(_has_rows, values)):
            lengths.append(np.repeat([float(len(value)) for value in values], sizes))
    return lengths


def _has_rows(value: Any) -> bool:
    return isinstance(value, list) or (isinstance(value, np.ndarray) and value.ndim > 0)
