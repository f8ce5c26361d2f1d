"""Slips: the mistakes that any sampler invites, made by handing the solution altered arguments."""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
from numpy.random import PCG64, Generator

from fairdraw.sandbox.runner import Arguments
from fairdraw.stats.laws import Law

#: Compiles a law from a case's number and its altered arguments, sharp enough for a number of
#: draws. It may raise anything.
LawOf = Callable[[int, Arguments, int], Law]

#: Enough to name a glaring slip, which is found in the first 2,000 draws or so.
_RECORDED_DRAWS = 4096

_OF_NUMBERS: list[tuple[Callable[[float], float], str]] = [
    (lambda x: 1 / x, "1 / `{0}` in place of `{0}`. Did you mix up a rate and a scale?"),
    (math.sqrt, "the square root of `{0}` in its place. Did you mix up a variance and an sd?"),
    (lambda x: x * x, "the square of `{0}` in its place. Did you mix up a variance and an sd?"),
    (lambda x: x - 1, "`{0}` - 1 in place of `{0}`. Does a loop or a formula stop one short?"),
    (lambda x: x + 1, "`{0}` + 1 in place of `{0}`. Does a loop or a formula go one too far?"),
    (lambda x: 1 - x, "1 - `{0}` in place of `{0}`. Is a comparison the wrong way round?"),
    (lambda x: -x, "-`{0}` in place of `{0}`. Check its sign."),
    (lambda x: type(x)(1), "`{0}` = 1, whatever is passed. Is `{0}` unused or overwritten?"),
    (lambda x: type(x)(0), "`{0}` = 0, whatever is passed. Is `{0}` unused or overwritten?"),
]


@dataclass(frozen=True)
class Slip:
    message: str
    cases: list[Arguments]
    law_of: LawOf
    _laws: dict[int, list[Law] | None] = field(default_factory=dict)

    def laws(self, size: int) -> Sequence[Law] | None:
        size = 4 ** math.ceil(math.log(size, 4))  # A few sizes serve a whole class.
        if size not in self._laws:
            try:
                with warnings.catch_warnings(action="ignore"):
                    self._laws[size] = [self.law_of(*case, size) for case in enumerate(self.cases)]
            except Exception:  # The altered arguments make no sense, so no one made this slip.
                self._laws[size] = None
        return self._laws[size]

    def recorded(self) -> "RecordedSlip | None":
        """The slip without the solution. Only laws of one number are small enough to hand out."""
        glanced = self.laws(256)
        if not glanced or any(len(law.tables) > 1 for law in glanced):
            return None
        laws = self.laws(_RECORDED_DRAWS) if any(law.pools for law in glanced) else glanced
        return RecordedSlip(self.message, laws) if laws else None


@dataclass(frozen=True)
class RecordedSlip:
    message: str
    known: Sequence[Law]

    def laws(self, size: int) -> Sequence[Law] | None:
        too_many = size > _RECORDED_DRAWS and any(law.pools for law in self.known)
        return None if too_many else self.known


class _Rationed(Generator):
    ration: int

    def __getattribute__(self, name: str) -> Any:
        state = object.__getattribute__(self, "__dict__")
        state["ration"] -= 1
        if state["ration"] < 0:
            raise TimeoutError
        return super().__getattribute__(name)


def rationed(seed: int, size: int) -> Generator:
    """A generator that can be used only so often, since altered arguments may never finish."""
    rng = _Rationed(PCG64(seed))
    rng.ration = 300 * (size + 1000)
    return rng


def slips(cases: Sequence[Arguments], law_of: LawOf) -> list[Slip]:
    """Every slip that changes the cases, less those that change them as an earlier one does."""
    found: list[Slip] = []
    seen = [_numbers(cases)]
    for message, altered in alterations(cases):
        if _numbers(altered) not in seen:
            seen.append(_numbers(altered))
            found.append(Slip(f"Your draws match {message}", altered, law_of))
    return found


def unseen_slips(cases: Sequence[Arguments]) -> list[str]:
    """The slips that leave every case as it is, such as 1 / rate when the only rate is 1."""
    return [
        message.split(". ")[0]
        for message, altered in alterations(cases)
        if _numbers(altered) == _numbers(cases)
    ]


def alterations(cases: Sequence[Arguments]) -> Iterator[tuple[str, list[Arguments]]]:
    names = [name for name in cases[0] if all(_is_number(case[name]) for case in cases)]
    for name in names:
        for alter, message in _OF_NUMBERS:
            try:
                yield message.format(name), [{**c, name: alter(c[name])} for c in cases]
            except (ValueError, ZeroDivisionError):
                continue
    for a, b in combinations(names, 2):
        message = f"`{a}` and `{b}` the other way round. Check the order of the arguments."
        yield message, [{**case, a: case[b], b: case[a]} for case in cases]


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.number) and not isinstance(value, bool)


def _numbers(cases: Sequence[Arguments]) -> list[list[Any]]:
    return [[value for value in case.values() if _is_number(value)] for case in cases]
