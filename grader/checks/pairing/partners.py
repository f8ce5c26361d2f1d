"""Runs code on given rows of random numbers, and keeps what right answers made of them.

A *partner* is a right answer that the code under test is compared with. Its draws are worked out
a block at a time, when first wanted, and are then shared by a whole class. A self-check holds only
those that were recorded beforehand.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Protocol

import numpy as np
from numpy.random import Generator

from fairdraw.checks.exercise import Body
from fairdraw.checks.pairing.rows import (
    Habit,
    Rows,
    TapeRunner,
    Usage,
    Widths,
    extreme_rows,
    habits,
    laid_out,
    layouts,
    random_rows,
    uniforms,
)
from fairdraw.checks.seeds import stream
from fairdraw.sandbox.runner import LocalRunner, Runner, Stopped
from fairdraw.sandbox.tapes import STREAMS
from fairdraw.stats.draws import Draws, FloatArray, Malformed
from fairdraw.stats.laws import Law
from fairdraw.stats.pairs import Levels, levels_of

#: The blocks of rows are numbered from 0. These come before them.
LARGE, PILOT, EXTREMES = -3, -2, -1
LARGE_ROWS, PILOT_ROWS, BLOCK_ROWS = 2501, 25, 400
#: A right answer that takes more numbers than this for one draw is no partner.
_WIDEST = 1024
#: Nor is one that takes more than this, in a minor case.
_COSTLY = 512
#: A block in which some loop outruns its row gets longer rows, of up to so many numbers in all.
_MOST_NUMBERS = 2_000_000
_MOST_QUANTITIES = 8
_ROUNDING = 1e-8


@dataclass(frozen=True)
class Batched:
    """A right answer, with a runner that may make the same of a whole block in one call."""

    body: Body
    runner: Callable[[Generator], Runner]


RightAnswer = Body | Batched
#: Gives the right answers, in order, or none where they are not at hand.
Bodies = Callable[[], Sequence[RightAnswer]]


class Draw(Protocol):
    def __call__(self, runner: Runner, case: int, size: int, rng: Generator) -> Draws:
        """Valid draws from one case. Equal generators must give equal inputs."""


@dataclass(frozen=True)
class Record:
    """What some code made of a block of rows."""

    draws: Draws
    levels: Levels
    #: One number for each draw, which changes if any part of the draw does.
    prints: FloatArray
    #: The quantities that `levels` stand for.
    values: FloatArray
    #: The lesser of the two tails that the draws reached into, by the probability beyond them.
    reach: float
    usage: Usage
    #: The length of the rows, in each stream.
    widths: Widths

    @property
    def fits(self) -> np.ndarray:
        """For each row, whether it held all the numbers that its draw used."""
        return np.asarray(np.all([self.usage[s] <= self.widths[s] for s in STREAMS], axis=0))

    def agrees(self, other: "Record") -> np.ndarray:
        """For each row, whether the two draws are the same but for rounding."""
        same_levels = np.all(self.levels == other.levels, axis=1)
        agrees: np.ndarray = same_levels & (abs(self.prints - other.prints) < _ROUNDING)
        return agrees

    def distance(self, other: "Record") -> float:
        """How far apart the draws are: 0 if equal, and about 1 if they have nothing in common."""
        ours, theirs = self.levels.astype(float), other.levels.astype(float)
        unrelated = np.abs(ours[:, None] - theirs).mean()
        return float(np.abs(ours - theirs).mean() / max(unrelated, 1))


@dataclass
class Partner:
    #: Its place among the exercise's right answers, or None for inversion of the law's own table.
    number: int | None
    #: If every draw takes as many numbers: the streams that one large call reads by columns.
    layout: frozenset[str] | None = None
    #: Whether it is `Batched`, and makes the same draws in that way as it does singly.
    is_batched: bool = False
    records: dict[int, Record] = field(default_factory=dict)


@dataclass(frozen=True)
class Coupling:
    """The partner that some code follows most closely, and how."""

    partner: Partner
    habit: Habit
    #: The code's own draws from the pilot's rows.
    pilot: Record

    @property
    def distance(self) -> float:
        return self.pilot.distance(self.partner.records[PILOT])

    @property
    def is_exact(self) -> bool:
        return bool(self.pilot.agrees(self.partner.records[PILOT]).all())


@dataclass
class PairedCase:
    """One case's rows of random numbers, and its partners."""

    number: int
    law: Law
    draw: Draw
    #: Whether a right answer makes many draws in one call.
    sized: bool
    seed: int
    #: Fewer, for a case with a small share of the draws.
    block_rows: int = BLOCK_ROWS
    #: Whether that share is so small that it may go unpaired, if its draws are costly.
    is_minor: bool = False
    widths: Widths = field(default_factory=lambda: dict.fromkeys(STREAMS, 2))
    partners: list[Partner] = field(default_factory=list)
    habits: list[Habit] = field(default_factory=list)
    #: The names of a record's columns.
    quantities: list[str] = field(default_factory=list)

    def find_partners(self, bodies: Sequence[RightAnswer]) -> None:
        """Make the rows wide enough, and keep the right answers that differ in more than habit."""
        if self.is_minor and self._is_costly(bodies[0]):
            return
        runners = {}
        most_uniforms = 0
        candidates: dict[int | None, RightAnswer] = dict(enumerate(bodies))
        if self.law.shape == () and len(self.law.tables) == 1 and not self.law.pools:
            # An answer that inverts exactly is then never held to a rough solution.
            candidates[None] = self._by_inversion
        for number, body in candidates.items():
            runner = self._runner_of(body, PILOT)
            with suppress(*UNPAIRED):
                usage = self.singly(runner, PILOT).usage
                if max(used.max() for used in usage.values()) <= _WIDEST:
                    runners[number] = runner
                    most_uniforms = max(most_uniforms, usage["uniform"].max())
                    self.widths = {s: max(self.widths[s], _width(usage[s])) for s in STREAMS}
        self.habits = habits(most_uniforms)
        for number, runner in runners.items():
            with suppress(*UNPAIRED):
                closest = self.couple(runner)[0] if self.partners else None
                if not (closest and closest.is_exact):
                    self.add_partner(number, candidates[number])
                elif number and closest.partner.number == 0 and self._is_slow(closest.partner):
                    self.partners[0] = self._partner(number, candidates[number])

    def add_partner(self, number: int | None, body: RightAnswer) -> None:
        self.partners.append(self._partner(number, body))

    def _is_slow(self, solution: Partner) -> bool:
        """Whether the solution would be slow to call for one draw at a time.

        A solution is written for many draws at once. A plain loop makes single ones faster.
        """
        return self.sized and solution.layout is None

    def _is_costly(self, body: RightAnswer) -> bool:
        """Whether one draw takes hundreds of random numbers."""
        rows = self._rows(PILOT, self.widths)
        taped = TapeRunner(self._runner_of(body, PILOT), rows, False, self.sized)
        with suppress(*UNPAIRED):
            self._record(taped, PILOT, 1, self.widths)
        return any(sum(used.values()) > _COSTLY for used in taped.used)

    def _partner(self, number: int | None, body: RightAnswer) -> Partner:
        runner = self._runner_of(body, PILOT)
        pilot = self.singly(runner, PILOT)
        partner = Partner(number, records={PILOT: pilot})
        if self.sized and all(np.ptp(used) == 0 for used in pilot.usage.values()):
            partner.layout = self.layout(runner, Coupling(partner, Habit(), pilot))
        if isinstance(body, Batched):
            with suppress(*UNPAIRED):
                partner.records[EXTREMES] = self.singly(self._runner_of(body, EXTREMES), EXTREMES)
                partner.is_batched = all(
                    self._in_a_batch(body, block).agrees(record).all()
                    for block, record in partner.records.items()
                )
        return partner

    def couple(self, runner: Runner, likeliest: Habit | None = None) -> tuple[Coupling, int]:
        """The closest partner and habit, and how many draws it took to find them."""
        tried: list[Coupling] = []
        for habit in sorted(self.habits, key=lambda habit: habit != likeliest):
            pilot = self.singly(runner, PILOT, habit)
            tried += [Coupling(partner, habit, pilot) for partner in self.partners]
            if any(coupling.is_exact for coupling in tried):
                break
        best = min(tried, key=lambda coupling: (not coupling.is_exact, coupling.distance))
        return best, PILOT_ROWS * len(tried) // len(self.partners)

    def layout(self, runner: Runner, coupling: Coupling) -> frozenset[str] | None:
        """How one call of the code makes all the pilot's draws, if any usual way does."""
        right = coupling.partner.records[PILOT]
        if not right.fits.all():
            return None
        for layout in layouts(coupling.habit.moved(right.usage)):
            try:
                drawn = self.at_once(
                    runner, PILOT, coupling.habit, right.usage, layout, right.widths
                )
            except UNPAIRED:
                continue
            if drawn.agrees(right).all():
                return layout
        return None

    def right(self, partner: Partner, block: int, bodies: Bodies) -> Record:
        """The partner's draws from a block. Raises `NotRecorded` if they cannot be had."""
        if block not in partner.records:
            if partner.number is not None and not bodies():
                raise NotRecorded
            body = self._by_inversion if partner.number is None else bodies()[partner.number]
            partner.records[block] = self._quickly(body, partner, block)
        return partner.records[block]

    def _quickly(self, body: RightAnswer, partner: Partner, block: int) -> Record:
        runner = self._runner_of(body, block)
        if partner.is_batched and isinstance(body, Batched):
            with suppress(Stopped):
                return self._in_a_batch(body, block)
        if partner.layout is not None and block != EXTREMES:
            pilot = partner.records[PILOT].usage
            usage = {name: np.full(self.count(block), used[0]) for name, used in pilot.items()}
            with suppress(Stopped):  # A draw may take more numbers than any in the pilot did.
                return self.at_once(runner, block, Habit(), usage, partner.layout, self.widths)
        record = self.singly(runner, block)
        while block != EXTREMES and (widths := _widened(record)) != record.widths:
            record = self.singly(runner, block, widths=widths)
        return record

    def _in_a_batch(self, body: Batched, block: int) -> Record:
        return self.singly(body.runner(self._beyond_the_rows(block)), block)

    def singly(
        self,
        runner: Runner,
        block: int,
        habit: Habit | None = None,
        strict: bool = False,
        widths: Widths | None = None,
    ) -> Record:
        """One call for each row of a block."""
        widths = widths or self.widths
        rows = (habit or Habit()).applied(self._rows(block, widths))
        taped = TapeRunner(runner, rows, strict, singly=self.sized)
        record = self._record(taped, block, len(rows["uniform"]), widths)
        usage = {name: np.array([used[name] for used in taped.used]) for name in STREAMS}
        return replace(record, usage=usage)

    def at_once(
        self,
        runner: Runner,
        block: int,
        habit: Habit,
        usage: Usage,
        layout: frozenset[str],
        widths: Widths,
    ) -> Record:
        """One call for a whole block, on just the numbers that its draws use."""
        rows = habit.applied(self._rows(block, widths))
        flat = laid_out(rows, habit.moved(usage), layout)
        taped = TapeRunner(runner, flat, strict=True, singly=False)
        return replace(self._record(taped, block, len(rows["uniform"]), widths), usage=usage)

    def _by_inversion(self, rng: Generator, size: int | None = None, **_: Any) -> FloatArray:
        """Draws that lie in the right cells of the law's table."""
        cells = self.law.tables[self.law.primary].single
        tops: FloatArray = np.append(cells.edges, np.inf)
        return np.take(tops, np.searchsorted(cells.cumulative[1:-1], rng.random(size)))

    def count(self, block: int) -> int:
        """The number of rows in a block of random ones."""
        return {PILOT: PILOT_ROWS, LARGE: LARGE_ROWS}.get(block, self.block_rows)

    def _rows(self, block: int, widths: Widths) -> Rows:
        """Rows that are longer than usual begin in the same way."""
        count = self.count(block)
        rows = dict(_block_of_rows(self.seed, self.number, block, count, *self.widths.values()))
        for name in STREAMS:
            if more := widths[name] - self.widths[name]:
                columns = uniforms((more, count), stream(self.seed, self.number, block, name))
                rows[name] = np.hstack([rows[name], columns.T])
        return rows

    def _runner_of(self, body: RightAnswer, block: int) -> Runner:
        function = body.body if isinstance(body, Batched) else body
        return LocalRunner(function, self._beyond_the_rows(block))

    def _beyond_the_rows(self, block: int) -> Generator:
        return stream(self.seed, self.number, block, "beyond the rows")

    @np.errstate(all="ignore")
    def _record(self, runner: Runner, block: int, size: int, widths: Widths) -> Record:
        rng = stream(self.seed, self.number, block, "inputs")
        draws = self.draw(runner, self.number, size, rng)
        found = self.law.view.quantities(draws, rng)
        self.quantities = [name for name in found if len(found[name]) == size][:_MOST_QUANTITIES]
        parts = np.hstack([values.reshape(size, -1) for values in found.values()])
        weights = np.sqrt(np.linspace(1, 2, parts.shape[1])) / np.sqrt(parts.shape[1])
        cells = self.law.tables[self.law.primary].single
        reached = cells.locate(found[self.law.primary])
        return Record(
            draws,
            np.column_stack([levels_of(found[q], self.law.tables[q]) for q in self.quantities]),
            np.arcsinh(np.nan_to_num(parts.astype(float))) @ weights,
            np.column_stack([found[name] for name in self.quantities]),
            max(cells.cumulative[reached.min()], 1 - cells.cumulative[reached.max() + 1]),
            usage={},
            widths=widths,
        )


class NotRecorded(Exception):
    """A self-check has come to the end of a partner's recorded draws."""


#: What ends a paired call without a verdict. The ordinary calls then tell whether it is a fault.
UNPAIRED = Stopped, Malformed, NotRecorded


@lru_cache(maxsize=64)
def _block_of_rows(seed: int, case: int, block: int, count: int, *columns: int) -> Rows:
    rng, widths = stream(seed, case, block, "rows"), dict(zip(STREAMS, columns, strict=True))
    if block == EXTREMES:
        return extreme_rows(widths, rng)
    return random_rows(count, widths, rng)


def _widened(record: Record) -> Widths:
    """Longer rows for each stream that a draw outran. No other code could repeat such a draw."""
    widths = dict(record.widths)
    for name, used in record.usage.items():
        if used.max() > widths[name] and 4 * widths[name] * len(used) <= _MOST_NUMBERS:
            widths[name] *= 4
    return widths


def _width(used: np.ndarray) -> int:
    """Room for the longest loop that is at all likely, in an even number of columns."""
    most = int(used.max())
    if used.min() < most:
        most = min(8 * most, _WIDEST)
    return most + 2 + most % 2
