"""Suspects: wrong laws that a failed sampler may be drawing from, each with its explanation."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.random import Generator

from fairdraw.stats.draws import Draws, shape_of
from fairdraw.stats.laws import Law, law_of_sample
from fairdraw.stats.trial import Trial

#: The level at which draws must pass under a suspect. The battery's true size is well below it.
_FIT_LEVEL = 0.005
_GLANCE = 256


class Suspect(Protocol):
    @property
    def message(self) -> str: ...

    def laws(self, size: int) -> Sequence[Law] | None:
        """Each case's law, sharp enough to judge `size` draws; None if it has no such laws."""


@dataclass(frozen=True)
class Declared:
    """A declared mistake, known by what it drew."""

    message: str
    #: How it fails: a trial's symptom, or a way of being malformed.
    symptom: str
    samples: list[Draws]
    _laws: list[Law] = field(default_factory=list)

    def laws(self, size: int) -> Sequence[Law] | None:
        # A pool is costly to sort, and most runs never need it.
        if not self._laws:
            self._laws.extend(law_of_sample(s, np.random.default_rng(0)) for s in self._draws())
        return self._laws or None

    def packed(self) -> "Declared":
        """With half the draws, in a form that compresses well. It serves only to name a failure."""
        return _Packed(
            self.message, self.symptom, [_packed(s[: len(s) // 2]) for s in self.samples]
        )

    def _draws(self) -> list[Draws]:
        return self.samples


class _Packed(Declared):
    def _draws(self) -> list[Draws]:
        return [np.random.default_rng(0).permutation(sample) for sample in self.samples]


def _packed(draws: Draws) -> Draws:
    """Rounded to single precision's digits, but not to its range. Plain numbers are sorted."""
    if draws.dtype.hasobject or draws.dtype.kind not in "fV" or draws.itemsize % 8:
        return draws
    fractions, exponents = np.frexp(np.ascontiguousarray(draws).view(float))
    rounded = np.ldexp(fractions.astype(np.float32).astype(float), exponents).view(draws.dtype)
    return np.sort(rounded) if rounded.ndim == 1 else rounded


def fits(suspect: Suspect, draws: Sequence[Draws], rng: Generator) -> bool:
    """Whether the draws pass the battery under the suspect. Most suspects fall at a glance."""
    glanced = suspect.laws(_GLANCE)
    if not glanced or not passes([draws[0][:_GLANCE]], glanced[:1], rng, level=1e-4):
        return False
    laws = suspect.laws(max(map(len, draws)))
    return laws is not None and passes(draws, laws, rng)


def passes(
    draws: Sequence[Draws], laws: Sequence[Law], rng: Generator, level: float = _FIT_LEVEL
) -> bool:
    shapes = [shape_of(batch) for batch in draws]
    return shapes == [law.shape for law in laws] and Trial.of(draws, laws, rng).passes(level)
