"""Screens the drafts of a random answer against right answers, on the same random numbers.

Most students use their random numbers as some right answer does, given one of the habits that
`checks/pairing/rows.py` knows. Their code is then a deterministic function of a row of numbers, and
a row or two on which it goes wrong will drop nearly any draft. One that equals such a *twin* on
every row has been mended, however faint the fault was.
"""

import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from fairdraw.checks.compiled import Check
from fairdraw.checks.estimators.check import EstimatorCheck
from fairdraw.checks.exercise import Body, Exercise
from fairdraw.checks.kernels.check import KernelCheck
from fairdraw.checks.pairing.rows import Habit, Rows, TapeRunner, habits, random_rows
from fairdraw.checks.sampling.readers import SummaryReader
from fairdraw.checks.seeds import stream
from fairdraw.judge.lines.draft_runner import DraftRunner, Request, numbers_in
from fairdraw.judge.lines.screens import MendCriteria, Screen, Stage, are_close
from fairdraw.sandbox.runner import Arguments, Chains, LocalRunner, RemoteFunction, Runner, Stopped
from fairdraw.sandbox.tapes import STREAMS
from fairdraw.sandbox.worker.plain import plain
from fairdraw.stats.draws import FloatArray

#: The rows of each case's first block, and of its second, which is for faults that are rare.
_ROWS, _MORE_ROWS = 12, 60
#: A call that takes many random numbers is slow, and shows a fault in fewer rows.
_ROWS_IF_WIDE, _WIDE, _WIDEST = 2, 100, 50_000
#: The calls that a solution may make, as for random numbers, on arguments that were made smaller.
_MOST_CALLS = 200_000
#: Only a call that takes so few uniforms is tried with its pairs in the other order.
_FEW = 4
#: Draws whose ranks have this correlation are taken to come from the numbers in the same way.
_CORRELATION = 0.7
#: An answer that seems to follow no twin may yet be one of the commonest slips away from one.
RAREST_UNLESS_FOLLOWING = 3.0
#: The work that twins get before the law gets any: more, if the answer plainly follows one.
HEAD_START, _HEAD_START_IF_SURE = 120_000.0, 800_000.0
#: Equality leaves little doubt. The check is for faults that show only in a call for many draws.
_CONFIRMING = 60_000.0

#: A right answer, and the way in which it is dealt the numbers.
Twin = tuple[Body, Habit]


@dataclass
class _Block:
    """Some calls on one case, each with a row of random numbers and, for a kernel, a start."""

    arguments: Arguments
    rows: Rows
    chains: Chains | None
    seed: int
    #: Whether a result is a run that counts only by a summary, and may have a row more or less.
    is_loose: bool
    _right: dict[Twin, list[FloatArray]] = field(default_factory=dict)

    @property
    def every(self) -> range:
        return range(len(self.rows["uniform"]))

    def request(self, chosen: Sequence[int], habit: Habit | None = None) -> Request:
        rows = {name: numbers[list(chosen)] for name, numbers in self.rows.items()}
        if habit:
            rows = habit.applied(rows)
        asked = Request(self.arguments, len(chosen), None)
        if self.chains:
            starts = {name: each[list(chosen)] for name, each in self.chains["starts"].items()}
            asked = Request(self.arguments, None, self.chains | {"starts": starts})
        return Request.of(lambda runner: asked.put_to(TapeRunner(runner, rows, False, False)))

    @np.errstate(all="ignore")
    def right(self, twin: Twin) -> list[FloatArray]:
        """A twin's numbers for each row. They are worked out once, for a whole class."""
        if twin not in self._right:
            runner = LocalRunner(twin[0], stream(self.seed, "beyond the rows"))
            returned = None
            with suppress(Stopped):
                returned = self.request(self.every, twin[1]).put_to(runner)
            self._right[twin] = _by_row(_results(returned), len(self.every))
        return self._right[twin]

    def differing(self, own: list[FloatArray], twin: Twin, chosen: Sequence[int]) -> list[int]:
        """Those of the chosen rows on which a twin gives other results than these."""
        are_equal = _overlap if self.is_loose else _are_equal
        right = self.right(twin)
        return [row for row, one in zip(chosen, own, strict=True) if not are_equal(one, right[row])]

    def stage(self, chosen: Sequence[int], twins: list[Twin], equalled: list[Twin]) -> Stage:
        """A stage in which a draft must equal one of the twins on the chosen rows.

        The twins that it equals are added to `equalled`.
        """
        request = self.request(chosen)
        right = cache(lambda twin: self.joined(twin, chosen))

        def equals_a_twin(runner: Runner) -> bool:
            results = _results(request.put_to(runner))
            own = numbers_in(results)
            found = [twin for twin in twins if _are_equal(own, right(twin))]
            if self.is_loose and twins and len(own) != len(right(twins[0])):
                rows = _by_row(results, len(chosen))
                found = [twin for twin in twins if not self.differing(rows, twin, chosen)]
            equalled.extend(twin for twin in found if twin not in equalled)
            return bool(found)

        return Stage(equals_a_twin, work=30 + 2 * len(twins))

    def shares_a_draw(self, own: list[FloatArray], twin: Twin) -> bool:
        """Whether some number equals a twin's that is neither whole nor a start's."""
        ours, theirs = np.concatenate(own), self.joined(twin, self.every)
        if len(ours) != len(theirs):
            return False
        starts = numbers_in(self.chains["starts"] if self.chains else [])
        return bool(np.any(are_close(ours, theirs) & (ours % 1 > 0) & ~np.isin(ours, starts)))

    def joined(self, twin: Twin, chosen: Sequence[int]) -> FloatArray:
        right = self.right(twin)
        return np.concatenate([right[row] for row in chosen])


class Twins:
    """The right answers to one check."""

    def __init__(self, exercise: Exercise, check: Check[Any], seed: int) -> None:
        self._check, self._seed = check, seed
        self._bodies = [exercise.as_answer(b) for b in (exercise.solution, *exercise.right_answers)]
        size = {"size": 1} if exercise.draws_many else {}
        if isinstance(check, KernelCheck):
            rows = {check.length: check.steps} if check.length else {}
            self._cases = [check.brief.passed({**t.case, **rows}) for t in check.targets]
        else:
            self._cases = [check.brief.passed({**each, **size}) for each in check.inputs()]
        is_summarised = isinstance(getattr(check, "reader", None), SummaryReader) and not size
        self._is_loose = is_summarised or isinstance(check, EstimatorCheck)
        self._calls: dict[int, tuple[Arguments, dict[str, int]]] = {}
        self._blocks: dict[tuple[int, int], _Block | None] = {}

    def screen(self, runner: DraftRunner, is_endless: bool, has_stopped: bool) -> Screen | None:
        """A screen from the first block on which the original equals no twin.

        It `has_stopped` if it gave no result in its check. If not, to stop is the tape's doing.
        """
        twins, has_agreed = self._all(), False
        if not twins:
            return None
        for block in self._each_block((_ROWS, _MORE_ROWS)):
            whole = block.stage(block.every, twins, [])
            passes = whole.try_original(runner, is_endless)
            if runner.overwrites or (whole.original is None and not has_stopped):
                return None
            own = _by_row(_results(whole.original), len(block.every))
            wrong = {twin: block.differing(own, twin, block.every) for twin in twins}
            if not passes:
                return self._screen(block, whole, own, wrong, has_agreed)
            twins, has_agreed = [twin for twin in twins if not wrong[twin]], True
        return None

    def _screen(
        self,
        block: _Block,
        whole: Stage,
        own: list[FloatArray],
        wrong: dict[Twin, list[int]],
        has_agreed: bool,
    ) -> Screen:
        twins = sorted(wrong, key=lambda twin: _distance(own, block.right(twin)))
        # A few rows such that the original differs from each twin on at least one.
        witnesses: list[int] = []
        for twin in twins:
            if wrong[twin] and not {*witnesses} & {*wrong[twin]}:
                witnesses.append(wrong[twin][0])
        equalled: list[Twin] = []
        # Most drafts that get past the witnesses accept or reject everything.
        mixed = [row for row in block.every if row not in wrong[twins[0]]][:2]
        stages = []
        for chosen in witnesses, [*mixed, wrong[twins[0]][-1]], block.every[-5:]:
            stages.append(block.stage(chosen, twins, []))
            stages[-1].ticks = whole.ticks * min(1, 2 * len(chosen) / len(block.every))
        stages.append(block.stage(block.every, twins, equalled))
        # Where a fault only tips some decisions, an edit may get a few of them right by chance.
        is_faint = len(wrong[twins[0]]) < 0.75 * len(block.every)
        more = self._each_block([_ROWS, _MORE_ROWS] if is_faint else [_ROWS])
        stages += [each.stage(each.every, equalled, []) for each in more if each is not block]

        criteria = MendCriteria.of(
            [own[row] for row in witnesses], block.joined(twins[0], witnesses)
        )
        # No one draft need tip the decisions of several rows.
        criteria.wrong[len(own[witnesses[0]]) :] = False
        # A kernel's check would take longer than the whole search.
        confirming = 0 if isinstance(self._check, KernelCheck) else _CONFIRMING
        if has_agreed or block.shares_a_draw(own, twins[0]):
            return Screen(stages, criteria, confirming, head_start=_HEAD_START_IF_SURE)
        may_follow = any(_go_together(own, block.right(twin)) for twin in twins)
        if may_follow or block.is_loose or block.chains:
            return Screen(stages, criteria, confirming, head_start=HEAD_START)
        return Screen(stages, criteria, confirming, RAREST_UNLESS_FOLLOWING, HEAD_START)

    def _all(self) -> list[Twin]:
        if not self._block_of(_ROWS, 0):
            return []
        uniforms = self._calls[0][1]["uniform"]
        ways = [habit for habit in habits(uniforms) if habit.stream == "uniform"]
        return list(product(self._bodies, ways if uniforms <= _FEW else ways[:2]))

    def _each_block(self, counts: Sequence[int]) -> Iterator[_Block]:
        for count, case in product(counts, range(len(self._cases))):
            if block := self._block_of(count, case):
                yield block

    def _block_of(self, count: int, case: int) -> _Block | None:
        if (count, case) not in self._blocks:
            self._blocks[count, case] = self._new_block(count, case)
        return self._blocks[count, case]

    def _new_block(self, count: int, case: int) -> _Block | None:
        if case not in self._calls:
            self._calls[case] = self._small_call(case)
        arguments, used = self._calls[case]
        is_wide = sum(used.values()) > _WIDE
        if not 0 < sum(used.values()) < _WIDEST or (is_wide and count > _ROWS):
            return None
        widths = {name: 4 * used[name] + 16 for name in STREAMS}
        return self._with_rows(case, arguments, _ROWS_IF_WIDE if is_wide else count, widths)

    def _small_call(self, case: int) -> tuple[Arguments, dict[str, int]]:
        """A case's arguments, made smaller if they take many numbers, and their usage."""
        arguments = self._cases[case]
        used = self._usage(case, arguments)
        may_shrink = sum(used.values()) > _WIDE and not isinstance(self._check, KernelCheck)
        small = _shrunk(arguments)
        if may_shrink and any(small[name] is not arguments[name] for name in small):
            # The solution may never end on such arguments. One in a worker has its time limit.
            with nullcontext() if isinstance(self._bodies[0], RemoteFunction) else _limited():
                less = self._usage(case, small)
            return (small, less) if less else (arguments, used)
        return arguments, used

    def _usage(self, case: int, arguments: Arguments) -> dict[str, int]:
        """How many numbers of each stream the solution takes, or nothing if it stops."""
        pilot = self._with_rows(case, arguments, 1, dict.fromkeys(STREAMS, 2))
        request = pilot.request(pilot.every)
        try:
            request.put_to(LocalRunner(self._bodies[0], stream(self._seed, "pilot")))
        except Stopped:
            return {}
        used = request.arguments["rng"].used
        return {name: max(each[name] for each in used) for name in STREAMS}

    def _with_rows(
        self, case: int, arguments: Arguments, count: int, widths: dict[str, int]
    ) -> _Block:
        check, rng, chains = self._check, stream(self._seed, case, count), None
        if isinstance(check, KernelCheck):
            target, steps = check.targets[case], check.steps if check.length else 1
            starts = target.starts(count, rng)
            chains = Chains(
                starts=starts, state=target.state, steps=steps, whole=bool(check.length)
            )
        return _Block(
            arguments, random_rows(count, widths, rng), chains, self._seed, self._is_loose
        )


def _results(returned: Any) -> Any:
    """The result of each call, unless some step of a kernel gave no state."""
    return returned.get("paths") if isinstance(returned, dict) else returned


def _by_row(results: Any, count: int) -> list[FloatArray]:
    if isinstance(results, list | np.ndarray) and np.iterable(results) and len(results) == count:
        return [numbers_in(plain(each)) for each in results]
    return [np.full(1, np.nan)] * count


def _shrunk(arguments: Arguments) -> Arguments:
    """The arguments with small counts in the place of large ones, in the same order of size."""
    counts = {name: value for name, value in arguments.items() if type(value) is int and value > 9}
    return {**arguments, **{name: round(3 * math.log(n)) + 3 for name, n in counts.items()}}


@contextmanager
def _limited() -> Iterator[None]:
    """Raise TimeoutError in the code within, once it has made too many calls."""
    calls = 0

    def count(*_: object) -> None:
        nonlocal calls
        calls += 1
        if calls > _MOST_CALLS:
            raise TimeoutError

    usual = sys.gettrace()
    sys.settrace(count)
    try:
        yield
    finally:
        sys.settrace(usual)


def _are_equal(one: FloatArray, other: FloatArray) -> bool:
    if len(one) != len(other):
        return False
    # The last numbers nearly always settle it, and far more quickly.
    may_be = not len(one) or math.isclose(one[-1], other[-1], rel_tol=1e-6, abs_tol=1e-10)
    return may_be and bool(are_close(one, other).all())


def _overlap(one: FloatArray, other: FloatArray) -> bool:
    """Whether two runs are equal, but perhaps for a short piece at one end."""
    short, long = sorted((one, other), key=len)
    if len(long) > 1.2 * len(short):
        return False
    return _are_equal(short, long[: len(short)]) or _are_equal(short, long[-len(short) :])


def _distance(own: list[FloatArray], right: list[FloatArray]) -> float:
    """The share of the numbers that differ, over all rows."""
    pairs = (pair for pair in zip(own, right, strict=True) if len(pair[0]) == len(pair[1]) > 0)
    return 1 - sum(float(are_close(*pair).mean()) for pair in pairs) / len(own)


@np.errstate(all="ignore")
def _go_together(own: list[FloatArray], right: list[FloatArray]) -> bool:
    """Whether many numbers are equal, or the first ones rise and fall together or apart."""
    if _distance(own, right) < 0.5:
        return True
    firsts = np.array([[each[0] if len(each) else 0 for each in side] for side in (own, right)])
    ranks = [np.sort(side).searchsorted(side) for side in firsts]
    return len(own) > _ROWS_IF_WIDE and bool(abs(np.corrcoef(ranks)).min() > _CORRELATION)
