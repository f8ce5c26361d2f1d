"""Compares the code under test with a right answer on the same random numbers.

A pilot finds the partner that the code follows, if it follows any. Code that equals its partner on
every row passes early: on random rows, which bound the share of draws that could differ, and on
extreme ones, which cover the tails. Code that nearly equals it goes to the bettor, which fails it
only if the differences lean one way. Anything else is left to the ordinary tests.
"""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np

from fairdraw.checks.pairing.partners import (
    BLOCK_ROWS,
    EXTREMES,
    LARGE,
    LARGE_ROWS,
    PILOT,
    PILOT_ROWS,
    UNPAIRED,
    Bodies,
    Coupling,
    NotRecorded,
    PairedCase,
    Partner,
    Record,
    RightAnswer,
)
from fairdraw.sandbox.runner import Runner
from fairdraw.stats.budget import EFFECT, PAIRS_SHARE, Schedule
from fairdraw.stats.draws import Draws
from fairdraw.stats.pairs import Bettor, Levels

#: Over all cases: the most pairs that are bet on, and how many a self-check has of a slow partner.
_MOST_PAIRS = 24_000
_RECORDED_SINGLY = 6000
#: Enough to show, 98 times in 100, a difference in one draw of 600: a scale error of 0.5%.
LEAST_AGREEMENTS = 2400
#: Pairs that are further apart than this are no better than unpaired draws.
_CLOSE = 0.4
#: A case with less than this share of the draws is minor.
_MINOR_SHARE = 0.01


@dataclass(frozen=True)
class Divergence:
    """How some code's draws differ from its partner's, where they differ most."""

    case: int
    quantity: str
    #: The pilot's values of that quantity.
    theirs: np.ndarray
    right: np.ndarray
    #: The levels of all the pairs that were bet on.
    their_levels: Levels
    right_levels: Levels


@dataclass
class PairedResult:
    """What pairing found."""

    outcome: Literal["agreed", "differed", "undecided"] = "undecided"
    draws: int = 0
    #: By case: the blocks of draws from random rows that equal the partner's.
    agreeing: dict[int, list[Draws]] = field(default_factory=dict)
    #: Whether it follows a partner in any case.
    follows: bool = False
    #: A valid p-value for the code's having the right law, and the level at which it rejects.
    p_value: float = 1.0
    level: float = 0.0
    divergence: Divergence | None = None
    #: Whether a self-check stopped for want of recorded pairs.
    ran_out: bool = False

    @property
    def agreements(self) -> int:
        return sum(len(block) for blocks in self.agreeing.values() for block in blocks)


@dataclass(frozen=True)
class Pairing:
    """An exercise's paired test."""

    cases: Sequence[PairedCase]
    shares: Sequence[float]
    alpha: float
    #: How many random rows must agree for a pass, or 0 if agreement is not enough.
    agreements: int
    #: How far into both tails, by the probability beyond, the extreme rows must reach.
    reach: float
    #: Whether the library's ready-made draws are taken to be right. A tape only imitates them.
    trusts_library: bool = True
    #: Whether the first case's agreement is sought in one large call, as some faults need one.
    calls_large: bool = False

    @classmethod
    def plan(
        cls,
        bodies: Sequence[RightAnswer],
        cases: Sequence[PairedCase],
        shares: Sequence[float],
        schedule: Schedule,
    ) -> Self:
        """The test that goes with a schedule of ordinary looks, which keep the rest of its α."""
        for case, share in zip(cases, shares, strict=True):
            due = LEAST_AGREEMENTS * share / sum(shares)
            case.block_rows = max(2 * PILOT_ROWS, math.ceil(due / math.ceil(due / BLOCK_ROWS)))
            case.is_minor = share / sum(shares) < _MINOR_SHARE
            case.find_partners(bodies)
        agreements = max(LEAST_AGREEMENTS, math.ceil(LEAST_AGREEMENTS * EFFECT / schedule.effect))
        return cls(cases, shares, schedule.alpha * PAIRS_SHARE, agreements, schedule.tail_cut / 2)

    def compare(self, runner: Runner, bodies: Bodies, sized: bool) -> PairedResult:
        """`sized` is whether the code makes many draws in one call."""
        session = _Session(self, runner, bodies, sized)
        try:
            session.run()
        except UNPAIRED as error:
            session.found.ran_out = isinstance(error, NotRecorded)
        return replace(session.found, divergence=session.divergence())

    @property
    def set_aside(self) -> list[int]:
        """The minor cases with no partner. Agreement leaves them to a few ordinary draws."""
        return [case.number for case in self.cases if case.is_minor and not case.partners]

    @property
    def compared(self) -> list[PairedCase]:
        """All the other cases."""
        return [case for case in self.cases if case.number not in self.set_aside]

    def blocks(self, case: PairedCase, pairs: int) -> range:
        """A case's share of so many pairs."""
        share = self.shares[case.number] / sum(self.shares)
        return range(math.ceil(round(pairs * share / case.block_rows, 6)))

    def agreement_blocks(self, case: PairedCase) -> Sequence[int]:
        if not (self.calls_large and self.agreements):
            return self.blocks(case, self.agreements)
        rest = self.blocks(case, max(self.agreements - LARGE_ROWS, 0))
        return [LARGE, *rest] if case.number == self.compared[0].number else rest or [0]

    def recorded(self, bodies: Sequence[RightAnswer], for_bets: bool) -> Self:
        """A copy that holds its partners' draws: enough for a pass, or `for_bets` too."""
        cases = []
        for case in self.cases:
            partners = [self._recorded(case, each, bodies, for_bets) for each in case.partners]
            cases.append(replace(case, partners=partners))
        return replace(self, cases=cases)

    def _recorded(
        self, case: PairedCase, partner: Partner, bodies: Sequence[RightAnswer], for_bets: bool
    ) -> Partner:
        if partner.number is None:
            return partner
        pairs = 0
        if for_bets:
            pairs = _RECORDED_SINGLY if partner.layout is None else _MOST_PAIRS
        compared = [EXTREMES, *self.agreement_blocks(case)]
        records = {PILOT: partner.records[PILOT]}
        for block in {*compared, *self.blocks(case, pairs)}:
            with suppress(*UNPAIRED):
                record = case.right(partner, block, lambda: bodies)
                record = replace(record, draws=np.empty(0), values=np.empty(0))
                if block not in compared:
                    record = replace(record, prints=np.empty(0), usage={})
                records[block] = record
        return replace(partner, records=records)

    def with_first_partner(self) -> Self:
        """The test for the right answers themselves, which must not pass by agreeing."""
        cases = [replace(case, partners=case.partners[:1]) for case in self.cases]
        return replace(self, cases=cases, agreements=0)


class _Session:
    """One comparison under way."""

    def __init__(self, pairing: Pairing, runner: Runner, bodies: Bodies, sized: bool) -> None:
        self._pairing, self._runner, self._bodies, self._sized = pairing, runner, bodies, sized
        self.found = PairedResult(level=pairing.alpha)
        #: By case: the partner that the code follows, and what it drew from each block singly.
        self._couplings: dict[int, Coupling] = {}
        self._drawn: dict[tuple[int, int], Record] = {}
        self._leading: tuple[PairedCase, int] | None = None

    def run(self) -> None:
        cases, habit = self._pairing.compared, None
        for case in cases:
            if case.partners:
                coupling, draws = case.couple(self._runner, habit)
                self.found.draws += draws
                if coupling.distance < _CLOSE:
                    self._couplings[case.number], habit = coupling, coupling.habit
        self.found.follows = bool(self._couplings)
        if not self.found.follows:
            return
        self._break_ties()
        if any(self._may_differ(case) for case in cases if case.number in self._couplings):
            self._bet()
        elif len(self.found.agreeing) == len(cases) and all(map(self._agrees_at_extremes, cases)):
            self.found.outcome = "agreed"

    def _break_ties(self) -> None:
        """Where the code equals several partners on a pilot, take the one that most cases show."""
        equals = {}
        for number, coupling in self._couplings.items():
            rivals = [replace(coupling, partner=p) for p in self._pairing.cases[number].partners]
            equals[number] = [rival for rival in rivals if rival.is_exact]
        votes = Counter(each.partner.number for exact in equals.values() for each in exact)
        for number, exact in equals.items():
            if exact:
                self._couplings[number] = max(exact, key=lambda each: votes[each.partner.number])

    def _may_differ(self, case: PairedCase) -> bool:
        """Whether the code may differ from its partner, after a search for agreement."""
        coupling = self._couplings[case.number]
        if not coupling.is_exact:
            return True
        layout = None
        if self._sized:
            # Draws that are right one by one may still depend on each other within one call.
            layout = case.layout(self._runner, coupling)
            self.found.draws += PILOT_ROWS
            if layout is None:
                # A small error shows in every draw of a continuous law, but seldom in counts.
                return len(np.unique(coupling.pilot.prints)) < PILOT_ROWS
        blocks = self._pairing.agreement_blocks(case)
        return not all(self._agrees(case, block, layout) for block in blocks)

    def _agrees(self, case: PairedCase, block: int, layout: frozenset[str] | None) -> bool:
        right, habit = self._right(case, block), self._couplings[case.number].habit
        try:
            if layout is None:
                drawn = self._singly(case, block, strict=True)
            else:
                self.found.draws += case.count(block)
                drawn = case.at_once(self._runner, block, habit, right.usage, layout, right.widths)
        except UNPAIRED:
            return False
        if not drawn.agrees(right).all():
            return False
        self.found.agreeing.setdefault(case.number, []).append(drawn.draws)
        return True

    def _agrees_at_extremes(self, case: PairedCase) -> bool:
        right, habit = self._right(case, EXTREMES), self._couplings[case.number].habit
        if habit.moved(right.usage)["other"].any() and not self._pairing.trusts_library:
            return False
        if right.reach > self._pairing.reach:
            return False
        return bool(self._singly(case, EXTREMES).agrees(right)[right.fits].all())

    def _bet(self) -> None:
        """Bet on the most promising case, block by block, for as long as a win is within reach."""
        cases, needed = self._pairing.cases, -math.log(self._pairing.alpha)
        bettors = {number: Bettor() for number in self._couplings}
        left = {n: list(self._pairing.blocks(cases[n], _MOST_PAIRS)) for n in bettors}
        for number, coupling in self._couplings.items():
            bettors[number].add(coupling.pilot.levels, coupling.partner.records[PILOT].levels)
        log_wealth = 0.0
        while log_wealth < needed:
            hopes = {n: bettors[n].promise for n in bettors if left[n]}
            hoped = sum(hopes[n] * len(left[n]) * cases[n].block_rows for n in hopes)
            if log_wealth + hoped < needed:
                return
            case = cases[max(hopes, key=hopes.__getitem__)]
            block = left[case.number].pop(0)
            right = self._right(case, block)
            log_wealth += bettors[case.number].add(self._singly(case, block).levels, right.levels)
            self.found.p_value = math.exp(-max(log_wealth, 0))
            self._leading = case, bettors[case.number].quantity
        self.found.outcome = "differed"

    def divergence(self) -> Divergence | None:
        """The pairs of the case and the quantity that were last bet on."""
        if not self._leading:
            return None
        case, column = self._leading
        coupling = self._couplings[case.number]
        blocks = [block for number, block in self._drawn if number == case.number]
        return Divergence(
            case.number,
            case.quantities[column],
            coupling.pilot.values[:, column],
            coupling.partner.records[PILOT].values[:, column],
            np.concatenate([self._drawn[case.number, block].levels[:, column] for block in blocks]),
            np.concatenate([self._right(case, block).levels[:, column] for block in blocks]),
        )

    def _right(self, case: PairedCase, block: int) -> Record:
        return case.right(self._couplings[case.number].partner, block, self._bodies)

    def _singly(self, case: PairedCase, block: int, strict: bool = False) -> Record:
        if (case.number, block) not in self._drawn:
            habit, widths = self._couplings[case.number].habit, self._right(case, block).widths
            drawn = case.singly(self._runner, block, habit, strict, widths)
            self._drawn[case.number, block] = drawn
            self.found.draws += len(drawn.levels)
        return self._drawn[case.number, block]
