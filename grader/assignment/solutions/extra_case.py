"""Adds a case for the arguments that have one value in all the lecturer's own calls.

Without it, an answer that ignores such an argument passes. The arguments are moved one after
another, the largest first. A move is kept only if the solution's result changes, and nothing
suggests that the sheet rules the new value out. What is not moved is told to the lecturer.
"""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from fairdraw.assignment.solutions.helper_calls import same
from fairdraw.assignment.solutions.kinds import SolutionForm, SolutionRuns
from fairdraw.assignment.solutions.nearby_values import nearby, numbers_in
from fairdraw.assignment.solutions.workers import SolutionFailed, Unsuitable
from fairdraw.stats.draws import FloatArray
from fairdraw.submissions.scripts import written_numbers

Case = dict[str, Any]

#: The usual names of a location or a scale, which is no bound on another argument.
_UNBOUNDED = re.compile(r"(?i)(mu|mean|loc|location|sigma|sd|var|scale|rate|lambda|tau)_?\d?")
#: A value must change by this share, which is well beyond the four digits that an answer needs.
_REAL_CHANGE = 2e-3
#: The draws by which two runs of a sampler are compared, and the correlation of those in step.
_DRAWS, _IN_STEP = 400, 0.5


def really_differ(one: Sequence[FloatArray], other: Sequence[FloatArray]) -> bool:
    """Whether a second result is clean, and would be no right answer in place of the first."""
    if not all(np.isfinite(part).all() for part in other) or not any(p.any() for p in other):
        return False
    for first, second in zip(one, other, strict=True):
        if first.shape != second.shape or not np.allclose(first, second, _REAL_CHANGE, 1e-4):
            return True
    return False


def may_be_out_of_range(moves: Case) -> bool:
    """Whether a number was moved that is neither a location nor a scale."""
    numbers = [name for name, value in moves.items() if isinstance(value, int | float)]
    return not all(map(_UNBOUNDED.fullmatch, numbers))


class ExtraCaseFinder:
    def __init__(self, trials: SolutionRuns, form: SolutionForm, code: Sequence[str]) -> None:
        """`code` is all that makes the solution."""
        self._trials, self._form = trials, form
        self._has_comparison = any(re.search(r"<(?!<?-)|(?<![-|%])>", text) for text in code)
        without_squares = [re.sub(r"(\^|\*\*) *2\b", "", text) for text in code]
        self._has_constants = not {*written_numbers(without_squares)} <= {0, 1}

    def moves(self, case: Case, names: Collection[str]) -> Case:
        """New values for those of the named arguments that can take one."""
        count = self._form.count
        moves: Case = {}
        if count and self._form.is_sized:
            case = case | {count: _DRAWS}
        for group in _groups(case, names):
            for value in nearby(case[group[0]]):
                move = dict.fromkeys(group, value)
                if self._keeps_bounds(case | moves, move) and self._tells(case | moves, move):
                    moves |= move
                    break
        return moves if moves and self._keeps_kind(case | moves) else {}

    def _keeps_bounds(self, case: Case, move: Case) -> bool:
        """Whether each argument stays the other's length, and above or below it, as it was."""
        name, value = next(iter(move.items()))
        for other in case.keys() - {*move, self._form.count}:
            before, theirs = numbers_in(case[name]), numbers_in(case[other])
            if before is None or theirs is None:
                continue
            if _UNBOUNDED.fullmatch(name) or _UNBOUNDED.fullmatch(other):
                continue
            if before.ndim == 0 and before.item() in theirs.shape:
                return False
            if _order(before, theirs) not in (None, _order(np.asarray(value), theirs)):
                return False
        return True

    def _tells(self, case: Case, move: Case) -> bool:
        """Whether the solution gives another result, and can be trusted to give a right one."""
        with suppress(SolutionFailed, Unsuitable, ValueError):
            before, after = self._run(case), self._run(case | move)
            if not really_differ(before, after) or self._may_be_a_code(case, move, after):
                return False
            return not self._may_need_its_envelope(case, before, after)
        return False

    def _may_be_a_code(self, case: Case, move: Case, after: list[FloatArray]) -> bool:
        """Whether a whole number may be one of a few, such as a method's number or an outcome."""
        name, value = next(iter(move.items()))
        if not isinstance(value, int | float) or value % 1 or _UNBOUNDED.fullmatch(name):
            return False
        further = self._run(case | dict.fromkeys(move, nearby(value)[0]))
        if not really_differ(after, further):
            return True
        if self._form.kind == "values" and case[name] in (0, 1):
            # A formula for an outcome of 0 or 1 takes any number. That for a scale breaks at 0.
            with suppress(SolutionFailed):
                at_zero = self._run(case | dict.fromkeys(move, type(value)(0)))
                return all(np.isfinite(part).all() for part in at_zero)
        return False

    def _run(self, case: Case) -> list[FloatArray]:
        if self._form.kind in ("sampler", "kernel") and not self._form.is_sized:
            return [self._trials.draws(case, self._form.keys, _DRAWS)]
        return self._trials.values(case, self._form.keys)

    def _may_need_its_envelope(
        self, case: Case, before: list[FloatArray], after: list[FloatArray]
    ) -> bool:
        """Whether the move decides what a sampler rejects, by a bound that may not move with it.

        Such a solution runs cleanly where its bound no longer holds, and draws from a wrong law.
        Other rejections put two runs from one seed out of step.
        """
        arguments = case.keys() - {self._form.count}
        has_bound = self._has_constants or len(arguments) > 1
        if self._form.kind != "sampler" or not (self._has_comparison and has_bound):
            return False
        if before[0].shape != after[0].shape:
            return True
        ends = [run[0].ravel(order="F")[-_DRAWS // 2 :] for run in (before, after)]
        ranks = [np.searchsorted(np.sort(end), end) for end in ends]
        return not (all(map(np.any, ranks)) and np.min(np.corrcoef(ranks)) > _IN_STEP)

    def _keeps_kind(self, case: Case) -> bool:
        """Whether the solution is of the same kind on this case: a chain still settles, say."""
        with suppress(SolutionFailed, Unsuitable):
            kind = self._form.kind
            return kind in ("values", "sampler") or self._trials.form([case]).kind == kind
        return False


def _groups(case: Case, names: Collection[str]) -> list[list[str]]:
    """The names, the largest value's first. Equal ones move together, as either may be a bound."""
    groups: list[list[str]] = []
    for name in names:
        if equal := [group for group in groups if same(case[group[0]], case[name])]:
            equal[0].append(name)
        else:
            groups.append([name])

    def largest(group: list[str]) -> float:
        numbers = numbers_in(case[group[0]])
        return 0.0 if numbers is None else float(numbers.max(initial=0))

    return sorted(groups, key=largest, reverse=True)


def _order(one: np.ndarray, other: np.ndarray) -> str | None:
    """Whether one lies below or above the other: entry by entry, if they have the same shape."""
    if not (one.size and other.size):
        return None
    if one.shape != other.shape:
        one, other = np.array([[one.min()], [one.max()]]), np.array([other.min(), other.max()])
    if np.all(one <= other):
        return "below" if np.any(one < other) else "equal"
    return "above" if np.all(one >= other) else None
