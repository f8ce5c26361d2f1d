"""The test of single steps from exact starts, by counts of events.

Every test is an exact binomial one. A case's steps double from look to look. It passes at the
first look, after the planned steps, at which no count is even suspicious, so that a faint fault
draws on until it is proved, and a right kernel seldom does.

The reference is known only by a recording: how often each event happened in its steps. A count is
tested against the nearest rate that the recording allows. So one recording serves any number of
checks, and can be handed to students.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from fairdraw.checks.kernels.events import Event, Events
from fairdraw.checks.kernels.walks import Walker, Walks
from fairdraw.stats import chain_counts
from fairdraw.stats.budget import KERNEL_SHARES
from fairdraw.stats.draws import FloatArray, IntArray

#: Code that runs out of time passes, flagged, if each case got through the second look.
_EARLY_LOOKS = 200, 1000
#: About this share of right kernels' cases are suspicious at a look.
_SUSPICION = 0.1
_LENGTHS_KEPT = 4000


@dataclass
class Counts:
    """What some single steps of one kernel did on one case."""

    size: int = 0
    events: IntArray = field(default_factory=lambda: np.zeros(1, dtype=np.intp))
    #: How often each coordinate moved at all.
    moves: IntArray = field(default_factory=lambda: np.zeros(1, dtype=np.intp))
    #: The median length of the steps that move, among the first few thousand.
    step: float | None = None
    #: A state that the target rules out, if one was reached.
    outside: np.ndarray | None = None

    def extend(self, size: int, walker: Walker, events: Events) -> "Counts":
        """Take further steps, up to `size` in all."""
        for count in walker.batches(size - self.size, 1):
            steps = walker.single_steps(count)
            before, after = steps.coordinates.swapaxes(0, 1)
            self.moves = self.moves + np.sum(~np.isclose(after, before, 1e-12, 0), axis=0)
            self.events = self.events + events.count(steps)
            if self.size < _LENGTHS_KEPT and len(lengths := events.lengths(steps)):
                self.step = float(np.median(lengths))
            if self.outside is None and steps.outside.any():
                self.outside = steps.states[steps.outside][:1]
            self.size += count
        return self

    def differences(self, other: "Counts") -> FloatArray:
        return chain_counts.differences(self.events, self.size, other.events, other.size)


class Finding(NamedTuple):
    """The strongest evidence of one test."""

    #: The event, or for a coordinate that never moves, the coordinate.
    place: int
    p_value: float
    level: float

    @property
    def rejects(self) -> bool:
        return self.p_value <= self.level


class Findings(NamedTuple):
    balance: Finding
    rates: Finding
    stuck: Finding


_NOTHING = Finding(0, 1.0, 0.0)


@dataclass(frozen=True)
class StepTest:
    """The test of one case."""

    events: Events
    #: The reference's counts, where the algorithm is fixed.
    recording: Counts | None
    #: The coordinates that any right kernel moves, where it is not.
    must_move: list[int]
    #: The steps after which it may pass, and its share of the check's α.
    planned: int
    alpha: float

    @cached_property
    def described(self) -> list[Event]:
        return self.events.describe()

    @cached_property
    def looks(self) -> list[int]:
        most = 8 * self.planned
        if self.must_move:
            level = self.alpha * KERNEL_SHARES["stuck"] / len(self.must_move)
            most = max(most, math.ceil(-math.log(level) / self.least_moves))
        looks = [*(size for size in _EARLY_LOOKS if size < self.planned), self.planned]
        while looks[-1] < most:
            looks.append(2 * looks[-1])
        return looks

    @property
    def least_moves(self) -> float:
        """The least share of its steps in which a right kernel moves each coordinate."""
        return min(1e-3, 1 / (20 * self.events.target.width))

    def examine(self, counts: Counts, alpha: float | None = None) -> Findings:
        """By default at the level of one look."""
        alpha = alpha or self.alpha / len(self.looks)
        balance = chain_counts.balance_p_values(*self._crossings(counts))
        rates = stuck = _NOTHING
        if self.recording:
            p_values = chain_counts.rate_p_values(counts.events, counts.size, *self._bounds)
            rates = _strongest(p_values, alpha * KERNEL_SHARES["rates"])
        if still := [i for i in self.must_move if not counts.moves[i]]:
            # A coordinate that is still at one look was at all before, so looks cost nothing.
            level = self.alpha * KERNEL_SHARES["stuck"] / len(self.must_move)
            stuck = Finding(still[0], (1 - self.least_moves) ** counts.size, level)
        return Findings(_strongest(balance, alpha * KERNEL_SHARES["balance"]), rates, stuck)

    def fails(self, counts: Counts, alpha: float | None = None) -> bool:
        return counts.outside is not None or any(f.rejects for f in self.examine(counts, alpha))

    def is_cleared(self, counts: Counts) -> bool:
        """Whether the planned steps are taken, and nothing in them is suspicious."""
        if counts.size < self.planned or not counts.moves[self.must_move].all():
            return False
        if self.is_unbalanced(counts):
            return False
        threshold = -special.ndtri(_SUSPICION / 2 / len(counts.events))
        return not self.recording or bool(abs(self.departures(counts)).max() < threshold)

    def never_rejects(self, counts: Counts) -> bool:
        """Whether every step moved, although the reference often stays put."""
        right, moves = self.recording, self.events.moves
        if not right or right.events[moves] > 0.95 * right.size:
            return False
        return bool(counts.events[moves] > 0.995 * counts.size)

    def is_unbalanced(self, counts: Counts) -> bool:
        """Whether some region seems to be entered more often than left, or less."""
        balance = chain_counts.balance_p_values(*self._crossings(counts))
        return bool(balance.min() < _SUSPICION / len(balance))

    def departures(self, counts: Counts) -> FloatArray:
        """How far each count is from right, in standard errors. They guide, and never reject."""
        if self.recording:
            return counts.differences(self.recording)
        entries, exits = self._crossings(counts)
        z = (entries - exits) / np.sqrt(np.maximum(entries + exits, 1))
        return np.concatenate([z, -z, np.sqrt(counts.events[self.events.outside, None]), [0]])

    def scores(self, steps: Walks) -> FloatArray:
        """A row for each common event, whose mean is 0 and sd about 1 if the steps are right."""
        happened = self.events.happened(steps).astype(float)
        if not self.recording:
            entries, exits = np.split(happened[: 2 * self.events.regions], 2)
            crossings = np.maximum(np.mean(entries + exits, axis=1, keepdims=True), 0.05)
            return np.asarray((entries - exits) / np.sqrt(crossings))
        rates = self.recording.events / self.recording.size
        # An event that always happens, or never, is as telling as any.
        kept = (abs(rates - 0.5) < 0.45) | (abs(rates - 0.5) == 0.5)
        sds = np.sqrt(np.maximum(rates * (1 - rates), 0.05))
        return np.asarray(((happened - rates[:, None]) / sds[:, None])[kept])

    def has_seen_enough(self, counts: Counts) -> bool:
        """Whether code that ran out of time after these steps may pass."""
        return counts.size >= min(_EARLY_LOOKS[-1], self.planned)

    def _crossings(self, counts: Counts) -> tuple[IntArray, IntArray]:
        regions = self.events.regions
        return counts.events[:regions], counts.events[regions : 2 * regions]

    @cached_property
    def _bounds(self) -> tuple[FloatArray, FloatArray]:
        assert self.recording
        level = self.alpha * KERNEL_SHARES["recording"]
        return chain_counts.rate_bounds(self.recording.events, self.recording.size, level)


def _strongest(p_values: FloatArray, level: float) -> Finding:
    index = int(p_values.argmin())
    return Finding(index, float(p_values[index]), level / len(p_values))
