"""What is counted of a kernel's single steps: hundreds of events, each plain to say.

A step of any valid kernel enters each region of a quantity as often as it leaves it. Where the
algorithm is fixed, every event must also be as common as in the reference's steps, and so more are
counted: what moves, how far, and how one coordinate's move hangs on the others. The last shows the
order of a sweep, since a coordinate's old value can sway only the updates that come before its own.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fairdraw.checks.kernels.target import Starts, Target, spaced
from fairdraw.checks.kernels.walks import Walks
from fairdraw.stats.chain_scores import Scale
from fairdraw.stats.draws import FloatArray, IntArray

Kind = Literal["enters", "leaves", "outside", "moves", "jumps", "lands", "hangs on"]

_TAILS = np.array([0, 0.0006, 0.0015, 0.004, 0.01, 0.03, 0.1, 0.25])
_REGION_LEVELS = np.concatenate([_TAILS, [0.5], 1 - _TAILS[::-1]])
_JUMP_LEVELS = np.array([0, 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98, 1])
#: In standard deviations. None is 0, at which a rounding error could tip a constant.
_LANDING_CUTS = np.array([-2, -1, 0.01, 1, 2])
_MOST_WATCHED = 10


class Event(NamedTuple):
    kind: Kind
    #: The quantity or coordinate that it is about. Empty for the whole state.
    of: str
    #: A clause that "in 5% of its steps" can follow.
    words: str
    is_of_a_coordinate: bool = False


@dataclass(frozen=True)
class Events:
    """The events of one case. `_packed` and `describe` list them in the same order."""

    target: Target
    #: For each tested quantity, the cuts that make its regions.
    region_cuts: FloatArray
    #: The coordinates that are watched one by one, with their scales.
    watched: dict[int, Scale]
    #: For the change in each quantity and watched coordinate, its size, and the step's length.
    jump_cuts: FloatArray | None = None
    #: Take the scores of the watched coordinates, before and after a step, and a 1, to what the
    #: others leave unexplained: of each before the step, and of each after it.
    residuals: FloatArray | None = None

    @classmethod
    def fit(cls, target: Target, pilot: Starts) -> "Events":
        """The events that need no reference."""
        values, numbers = target.at(pilot), target.coordinates(pilot[target.state])
        scales = zip(target.scales.values(), values, strict=True)
        cuts = np.array([scale.cuts(row, _REGION_LEVELS) for scale, row in scales])
        return cls(
            target, cuts, {i: Scale.fit(numbers[:, i]) for i in spaced(target.width, _MOST_WATCHED)}
        )

    def with_reference(self, steps: Walks) -> "Events":
        """All the events, fitted to some steps of a right kernel."""
        changes, scores = self._changes(steps), self._scores(steps)
        cuts = []
        tolerances = _with_sizes(self._tolerances)
        for row, tolerance in zip(_with_sizes(changes), tolerances, strict=True):
            sizes = row[abs(row) > tolerance]
            if not len(sizes):
                sizes = np.zeros(1)
            cuts.append(Scale.fit(sizes, tolerance).cuts(sizes, _JUMP_LEVELS))
        half = len(self.watched)
        before = np.insert(_unexplained(scores[:half]), [half] * half, 0, axis=1)
        residuals = np.vstack([before, _unexplained(scores)[half:]])
        return replace(self, jump_cuts=np.array(cuts), residuals=residuals)

    @property
    def regions(self) -> int:
        """The first so many events enter a region, and the next as many leave it."""
        return len(self.region_cuts) * (len(_REGION_LEVELS) + len(_TAILS))

    @property
    def outside(self) -> int:
        """Which event is that of leaving the target."""
        return 2 * self.regions

    @property
    def moves(self) -> int:
        """Which event is that of moving at all."""
        return self.outside + 1

    @property
    def lengths_of_steps(self) -> slice:
        """Which events are about the step's length."""
        assert self.jump_cuts is not None
        end = self.moves + 1 + len(self.watched) + self.jump_cuts.size
        return slice(end - len(_JUMP_LEVELS), end)

    def count(self, steps: Walks) -> IntArray:
        """How often each event happens in these single steps."""
        return np.asarray(np.bitwise_count(self._packed(steps)).sum(axis=1, dtype=np.intp))

    def happened(self, steps: Walks) -> np.ndarray:
        """A row for each event, with a 1 for each step in which it happens."""
        return np.unpackbits(self._packed(steps), axis=1, count=len(steps.states))

    @np.errstate(all="ignore")
    def _packed(self, steps: Walks) -> np.ndarray:
        was, now = (self._regions(steps.values[..., i]) for i in (0, 1))
        changes = self._changes(steps)
        moved = abs(changes) > self._tolerances[:, None]
        found = [~was & now, was & ~now, _bits(steps.outside[:, 1]), _bits(moved.any(axis=0))]
        if self.jump_cuts is not None and self.residuals is not None:
            coordinates = slice(len(self.target.scales), -1)
            scores = self._scores(steps)
            residuals = self.residuals[:, :-1] @ scores + self.residuals[:, -1:]
            before, after = np.split(residuals, 2)
            rises = _bits(moved & (changes > 0))[coordinates]
            falls = _bits(moved & (changes < 0))[coordinates]
            high = _bits(before > 0.01)
            found.append(rises | falls)
            found.append(_bits(_with_sizes(changes)[:, None] > self.jump_cuts[..., None]))
            found.append(_bits(after[:, None] > _LANDING_CUTS[:, None]))
            for i, j in permutations(range(len(high)), 2):
                found.append(rises[i] & high[j] | falls[i] & ~high[j])
                found.append(rises[i] & ~high[j] | falls[i] & high[j])
                found.append(rises[i] & rises[j] | falls[i] & falls[j])
        return np.concatenate([bits.reshape(-1, was.shape[-1]) for bits in found])

    def describe(self) -> list[Event]:
        events = [*self._crossings("enters"), *self._crossings("leaves")]
        events.append(Event("outside", "", "your chain reaches a state that the target rules out"))
        events.append(Event("moves", "", "your chain moves"))
        if self.jump_cuts is None:
            return events
        names = [self.target.coordinate_name(i) for i in self.watched]
        events += [Event("moves", name, f"{name} moves", True) for name in names]
        subjects = [
            (name, f"{what} in {name}")
            for what in ("the change", "the size of the change")
            for name in (*self.target.scales, *names)
        ]
        subjects.append(("", "the step's length"))
        for (name, subject), cuts in zip(subjects, self.jump_cuts, strict=True):
            for cut in cuts:
                events.append(Event("jumps", name, f"{subject} is above {cut:.3g}", name in names))
        for name in names:
            for cut in _LANDING_CUTS:
                place = f"{cut:+.0f} sd from what" if abs(cut) >= 1 else "what"
                words = f"the new {name} is above {place} the rest of the step predicts"
                events.append(Event("lands", name, words))
        for name, other in permutations(names, 2):
            for words in (
                f"{name} rises if the old {other} is high for its state, or falls if it is low,",
                f"{name} falls if the old {other} is high for its state, or rises if it is low,",
                f"{name} and {other} move the same way",
            ):
                events.append(Event("hangs on", name, words))
        return events

    @np.errstate(all="ignore")
    def lengths(self, steps: Walks) -> FloatArray:
        """The lengths of the steps that move."""
        lengths = self._changes(steps)[-1]
        return np.asarray(lengths[lengths > self._tolerances[-1]])

    def _crossings(self, kind: Kind) -> Iterator[Event]:
        rises, goes = ("rises above", "leaves") if kind == "enters" else ("falls below", "enters")
        for name, cuts in zip(self.target.scales, self.region_cuts, strict=True):
            for cut in cuts:
                yield Event(kind, name, f"{name} {rises} {cut:.3g}")
            for low, high in zip(cuts[: len(_TAILS)], cuts[::-1], strict=False):
                yield Event(kind, name, f"{name} {goes} the range from {low:.3g} to {high:.3g}")

    def _regions(self, values: FloatArray) -> np.ndarray:
        """Whether each value is above each cut, and then whether it is in either of two tails."""
        # NumPy compares contiguous numbers several times as fast.
        above = _bits(np.ascontiguousarray(values)[:, None] > self.region_cuts[..., None])
        # Their padding is true, both before a step and after it, and so is never a crossing.
        tails = ~above[:, : len(_TAILS)] | above[:, ::-1][:, : len(_TAILS)]
        return np.concatenate([above, tails], axis=1)

    @np.errstate(all="ignore")
    def _changes(self, steps: Walks) -> FloatArray:
        """A row for each quantity and each watched coordinate, and one for the step's length."""
        before, after = steps.coordinates.transpose(1, 2, 0)
        moves = np.subtract(after, before, order="C")
        quantities = np.nan_to_num(steps.values[..., 1] - steps.values[..., 0])
        length = np.linalg.norm(moves if len(moves) else quantities, axis=0)
        return np.vstack([quantities, moves[list(self.watched)], length])

    @property
    def _tolerances(self) -> FloatArray:
        each = [scale.tolerance for scale in (*self.target.scales.values(), *self.watched.values())]
        return np.array([*each, max(each[len(self.target.scales) :] or each)])

    def _scores(self, steps: Walks) -> FloatArray:
        """A row for each watched coordinate before the step, and then for each after it."""
        rows = []
        for numbers in steps.coordinates.swapaxes(0, 1):
            rows += [scale.scores(numbers[:, i]) for i, scale in self.watched.items()]
        return np.reshape(rows, (len(rows), len(steps.states)))


def _with_sizes(changes: FloatArray) -> FloatArray:
    """Each change with its sign, then each without it, and then the step's length."""
    return np.concatenate([changes[:-1], abs(changes)])


def _unexplained(scores: FloatArray) -> FloatArray:
    """The matrix that takes rows, and a 1, to each row's standardised residual on the others."""
    means = scores.mean(axis=1, keepdims=True)
    covariance = (scores - means) @ (scores - means).T / scores.shape[1]
    # The ridge keeps a row that the others fix from magnifying rounding errors.
    precision = np.linalg.inv(covariance + 1e-4 * np.eye(len(scores)))
    weights = precision / np.sqrt(np.diag(precision))[:, None]
    return np.hstack([weights, -weights @ means])


def _bits(flags: ArrayLike) -> np.ndarray:
    """Eight steps to a byte. The padding is false, and stays so under `&` with anything."""
    return np.packbits(np.asarray(flags), axis=-1)
