"""The random numbers that two programs share, and the ways to lay them out for one of them.

Right answers differ in small habits: U or 1 − U, the radius before the angle or after it, a loop
or one vector at a time. A `Habit` or a layout rearranges a right answer's numbers to suit the code
under test. Each leaves them independent and uniform, so it cannot make right code wrong.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw.sandbox.runner import Arguments, Chains, Runner
from fairdraw.sandbox.tapes import STREAMS, Tape
from fairdraw.stats.draws import FloatArray, IntArray

#: For each stream of a tape: uniforms, with a row for each draw and an even number of columns.
Rows = dict[str, FloatArray]
#: For each stream: how many of its numbers each draw used.
Usage = dict[str, IntArray]
#: For each stream: the length of a row.
Widths = dict[str, int]

EXTREME_ROWS = 96
_DEEPEST = 20


def random_rows(count: int, widths: Mapping[str, int], rng: Generator) -> Rows:
    return {stream: uniforms((count, widths[stream]), rng) for stream in STREAMS}


def uniforms(shape: tuple[int, int], rng: Generator) -> FloatArray:
    return np.maximum(rng.random(shape), 2.0**-53)


def extreme_rows(widths: Mapping[str, int], rng: Generator) -> Rows:
    """Rows that begin with a run of numbers near 0, 1 or 1/2, to reach tails and long loops.

    Even and odd columns are chosen apart, since they often make a proposal and its verdict.
    """
    rows = random_rows(EXTREME_ROWS, widths, rng)
    patterns = list(product(range(4), repeat=2))  # Any number, or one near 0, 1 or 1/2.
    repeats = EXTREME_ROWS // len(patterns)
    kinds = np.repeat(patterns, repeats, axis=0)
    for stream, width in widths.items():
        runs = np.tile(np.geomspace(2, 2 * width, repeats), len(patterns))
        kind = np.where(np.arange(width) < runs[:, None], np.tile(kinds, width // 2), 0)
        depths = np.tile(rng.uniform(4, _DEEPEST, kinds.shape), width // 2)
        tiny = 2.0**-depths * (1 + rows[stream]) / 2
        rows[stream] = rng.permutation(np.choose(kind, [rows[stream], tiny, 1 - tiny, 0.5 + tiny]))
    return rows


@dataclass(frozen=True)
class Habit:
    """How the code under test uses the numbers that a right answer takes from the uniforms."""

    #: Whether it has 1 − U for U, in the even columns and in the odd ones.
    mirrors: tuple[bool, bool] = (False, False)
    #: Whether it takes each pair of them in the other order.
    swaps: bool = False
    #: The stream from which it takes them: it may transform a normal, where the other inverts.
    stream: str = "uniform"

    def applied(self, rows: Rows) -> Rows:
        pairs = rows["uniform"].reshape(len(rows["uniform"]), -1, 2)
        pairs = np.where(self.mirrors, 1 - pairs, pairs)
        if self.swaps:
            pairs = pairs[:, :, ::-1]
        return self.moved(rows | {"uniform": pairs.reshape(len(pairs), -1)})

    def moved(self, streams: dict[str, Any]) -> dict[str, Any]:
        return streams | {"uniform": streams[self.stream], self.stream: streams["uniform"]}


def habits(most_uniforms: int) -> list[Habit]:
    """The habits worth trying, if right answers take at most so many uniforms a draw."""
    found = [Habit()]
    if most_uniforms:
        found.append(Habit((True, True)))
    if most_uniforms > 1:
        found += [Habit((True, False)), Habit((False, True))]
        found += [Habit(habit.mirrors, swaps=True) for habit in found]
    if most_uniforms == 1:
        found += [Habit(habit.mirrors, stream=s) for s in ("normal", "other") for habit in found]
    return found


def layouts(usage: Usage) -> list[frozenset[str]]:
    """The ways in which one call may make many draws: the streams that it reads by columns."""
    either = [s for s in STREAMS if usage[s].min() == usage[s].max() > 1]
    choices = product([True, False], repeat=len(either))
    return [frozenset(np.compress(choice, either).tolist()) for choice in choices]


def laid_out(rows: Rows, usage: Usage, by_columns: frozenset[str]) -> Rows:
    """One row that holds just the numbers that the draws used, for one call to make them all."""
    flat = {}
    for stream, numbers in rows.items():
        is_used = np.arange(numbers.shape[1]) < usage[stream][:, None]
        flat[stream] = (numbers.T[is_used.T] if stream in by_columns else numbers[is_used])[None]
    return flat


class TapeRunner(Runner):
    """Hands a function the rows in turn, one for each call."""

    def __init__(self, runner: Runner, rows: Rows, strict: bool, singly: bool) -> None:
        """If it calls `singly`, a call for `size` draws becomes as many calls for one."""
        self._runner, self._strict, self._singly = runner, strict, singly
        self._rows = rows | {"normal": special.ndtri(rows["normal"])}
        self._next = 0
        #: What each call asked for, if it ran in this process.
        self.used: list[dict[str, int]] = []

    def call(
        self, arguments: Arguments, *, repeat: int | None = None, chains: Chains | None = None
    ) -> Any:
        if self._singly and not (repeat or chains):
            results = self.call({**arguments, "size": 1}, repeat=arguments["size"])
            return _one_draw_each(results)
        calls = repeat or 1
        if chains:
            calls = len(chains["starts"][chains["state"]])
            calls *= 1 if chains["whole"] else chains["steps"]
        own = {stream: rows[self._next : self._next + calls] for stream, rows in self._rows.items()}
        tape, self._next = Tape(own, self._strict), self._next + calls
        result = self._runner.call({**arguments, "rng": tape}, repeat=repeat, chains=chains)
        self.used += tape.used
        return result


def _one_draw_each(results: Any) -> Any:
    """The results of calls for one draw, without their axis of length 1, which R may drop."""
    if isinstance(results, np.ndarray):
        return results[:, 0] if results.ndim > 1 and results.shape[1] == 1 else results
    if not isinstance(results, list):
        return results
    return [each[0] if _is_batch_of_one(each) else each for each in results]


def _is_batch_of_one(result: Any) -> bool:
    if isinstance(result, np.ndarray):
        return result.ndim > 0 and len(result) == 1
    return isinstance(result, list | tuple) and len(result) == 1
