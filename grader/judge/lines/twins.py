"""Screens the drafts of a random answer against right answers, on the same random numbers.

Most students use their random numbers as some right answer does. Their code is then a deterministic
function of a row of numbers, and a few rows on which it goes wrong will drop nearly any draft. One
that equals a right answer on every row has been mended, however faint the fault was.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np

from fairdraw.checks.compiled import Check
from fairdraw.checks.exercise import Body, Exercise
from fairdraw.checks.pairing.rows import Habit, Rows, TapeRunner, habits, random_rows
from fairdraw.checks.seeds import stream
from fairdraw.judge.lines.bench import FIRST_ALLOWANCE, Bench, allowance_after
from fairdraw.sandbox.runner import Arguments, LocalRunner, Runner, Stopped
from fairdraw.sandbox.tapes import STREAMS
from fairdraw.sandbox.worker.plain import plain
from fairdraw.stats.draws import FloatArray

#: A call that takes many random numbers is slow, and shows a fault in fewer rows.
_ROWS, _ROWS_IF_WIDE, _WIDE, _WIDEST = 24, 2, 100, 50_000
#: How many of the rows on which the original goes wrong a draft is first tried on.
_WITNESSES = 3
#: Only a call that takes so few uniforms is tried with its pairs in the other order.
_FEW = 4
#: Results whose ranks have this correlation are taken to come from the numbers in the same way.
_CORRELATION = 0.55

#: All the numbers that each call returned.
Results = list[FloatArray]
#: A right answer, and the way in which it is dealt the numbers.
Twin = tuple[Body, Habit]


@dataclass
class _Calls:
    """One input, its rows of random numbers, and what right answers have made of them."""

    arguments: Arguments
    rows: Rows
    right: dict[Twin, Results] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows["uniform"])


class Twins:
    """The right answers to one check. What they return is worked out once, for a whole class."""

    def __init__(self, exercise: Exercise, check: Check[Any], seed: int) -> None:
        self._seed = seed
        bodies = [exercise.as_answer(b) for b in (exercise.solution, *exercise.right_answers)]
        size = {"size": 1} if exercise.draws_many else {}
        self._inputs = [check.brief.passed({**each, **size}) for each in check.inputs()]
        self._solution = bodies[0]
        self._calls: dict[int, _Calls] = {}
        self._uniforms = 0
        #: A few rows cannot show whether an answer takes its numbers as a twin does.
        self.are_usable = len(self.calls(0)) == _ROWS
        ways = [habit for habit in habits(self._uniforms) if habit.stream == "uniform"]
        if self._uniforms > _FEW:
            ways = ways[:2]
        self.all: list[Twin] = list(product(bodies, ways))

    def __len__(self) -> int:
        return len(self._inputs)

    def calls(self, number: int) -> _Calls:
        if number not in self._calls:
            arguments, rng = self._inputs[number], stream(self._seed, number, "rows")
            rows = random_rows(_ROWS_IF_WIDE, dict.fromkeys(STREAMS, 2), rng)
            pilot = TapeRunner(LocalRunner(self._solution, rng), rows, strict=False, singly=False)
            pilot.call(arguments, repeat=_ROWS_IF_WIDE)
            used = {name: max(each[name] for each in pilot.used) for name in STREAMS}
            self._uniforms = self._uniforms or used["uniform"]
            is_wide = sum(used.values()) > _WIDE
            widths = {name: min(2 * used[name] + 16, _WIDEST) for name in STREAMS}
            rows = random_rows(_ROWS_IF_WIDE if is_wide else _ROWS, widths, rng)
            self._calls[number] = _Calls(arguments, rows)
        return self._calls[number]

    def right(self, twin: Twin, calls: _Calls) -> Results:
        if twin not in calls.right:
            body, habit = twin
            runner = LocalRunner(body, stream(self._seed, "beyond the rows"))
            with np.errstate(all="ignore"):
                calls.right[twin] = _results(runner, calls.arguments, habit.applied(calls.rows))
        return calls.right[twin]


class TwinScreen:
    def __init__(self, twins: Twins, bench: Bench, seed: int, has_stopped: bool) -> None:
        """`has_stopped` is whether the student's code gave no result in its check."""
        self._twins, self._bench, self._seed = twins, bench, seed % 2**31
        self.stop: Stopped | None = None
        self.shows_fault = False
        #: The twins that the original equals until it goes wrong, and where that is.
        self._candidates = twins.all
        self._number, self._witnesses = 0, [0]
        self._row_work = 1000.0
        try:
            self._study()
        except Stopped as error:
            self.stop, self.shows_fault = error, has_stopped

    def passes(self) -> bool:
        twins, alive = self._twins, self._candidates
        numbers = sorted(range(len(twins)), key=lambda number: number != self._number)
        for number, chosen in [(self._number, self._witnesses), *((n, None) for n in numbers)]:
            calls = twins.calls(number)
            rows = chosen or range(len(calls))
            try:
                own = self._run(calls, rows, allowance_after(self._row_work * len(rows)))
            except Stopped:
                return False
            alive = [t for t in alive if not _differing(own, twins.right(t, calls), rows)]
            if not alive or self._bench.overwrites:
                return False
        return True

    def _study(self) -> None:
        """Find the first input on which the original equals no twin."""
        twins = self._twins
        for self._number in range(len(twins)):
            calls, before = twins.calls(self._number), self._bench.work
            rows = range(len(calls))
            own = self._run(calls, rows, FIRST_ALLOWANCE)
            self._row_work = (self._bench.work - before) / len(calls)
            rights = [twins.right(twin, calls) for twin in self._candidates]
            wrong = [_differing(own, right, rows) for right in rights]
            if all(wrong):
                fewest = min(wrong, key=len)
                self._witnesses = fewest[: _WITNESSES if len(calls) > _WITNESSES else 1]
                follows = self._number or len(fewest) < len(calls)
                self.shows_fault = bool(follows) or any(_go_together(own, r) for r in rights)
                return
            pairs = zip(self._candidates, wrong, strict=True)
            self._candidates = [twin for twin, differing in pairs if not differing]

    def _run(self, calls: _Calls, rows: Sequence[int], allowance: float) -> Results:
        self._bench.begin(allowance, self._seed)
        chosen = {name: numbers[list(rows)] for name, numbers in calls.rows.items()}
        return _results(self._bench, calls.arguments, chosen)


def _results(runner: Runner, arguments: Arguments, rows: Rows) -> Results:
    taped = TapeRunner(runner, rows, strict=False, singly=False)
    results = taped.call(arguments, repeat=len(rows["uniform"]))
    return [_numbers(plain(each)) for each in results] if np.iterable(results) else []


def _numbers(value: Any) -> FloatArray:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple) or getattr(value, "dtype", None) == np.dtype(object):
        return np.concatenate([np.empty(0), *map(_numbers, value)])
    if isinstance(value, np.ndarray | np.generic | int | float):
        return np.ravel(value).astype(float)
    return np.full(1, np.nan)


def _differing(own: Results, right: Results, rows: Sequence[int]) -> list[int]:
    """Those of the `rows` on which they differ. `own` has only these rows."""
    if len(own) != len(rows):
        return list(rows)
    return [row for row, one in zip(rows, own, strict=True) if not _are_equal(one, right[row])]


@np.errstate(all="ignore")
def _are_equal(one: FloatArray, other: FloatArray) -> bool:
    return len(one) == len(other) and bool((abs(one - other) <= 1e-7 * abs(other) + 1e-11).all())


@np.errstate(all="ignore")
def _go_together(own: Results, right: Results) -> bool:
    """Whether their first numbers rise and fall together, or against each other."""
    if len(own) != len(right):
        return False
    firsts = np.array([[each[0] if len(each) else 0 for each in side] for side in (own, right)])
    ranks = [np.sort(side).searchsorted(side) for side in firsts]
    return bool(abs(np.corrcoef(ranks)).min() > _CORRELATION)
