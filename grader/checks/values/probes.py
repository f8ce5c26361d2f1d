"""Finds an argument that has no effect on a wrong answer, though it has on a right one."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from fairdraw.checks.values.differences import flat
from fairdraw.checks.values.examples import Answer, Example
from fairdraw.sandbox.runner import Arguments, Stopped
from fairdraw.stats.draws import Malformed

#: One unchanged result may be chance.
_PROBES_EACH = 2
_MOST_TRIES = 4


class Probe(NamedTuple):
    """Another value for one argument of one example, with which the right answer changes."""

    example: int
    name: str
    value: Any


def probes_of(
    examples: Sequence[Example], solve: Callable[[Arguments], Answer | None]
) -> list[Probe]:
    """Two probes for each argument that has so many. `solve` gives the answer that is compared."""

    def matters(probe: Probe) -> bool:
        example = examples[probe.example]
        with suppress(Exception):  # The solution need not take arguments that no case has.
            answer = solve({**example.arguments, probe.name: probe.value})
            is_usable = answer and np.isfinite(flat([answer])).all()
            return bool(is_usable) and not example.nearly_accepts(answer, 0, widened=10)
        return False

    probes = []
    for name in examples[0].arguments:
        candidates = islice(_candidates(examples, name), _MOST_TRIES)
        found = list(islice(filter(matters, candidates), _PROBES_EACH))
        if len(found) == _PROBES_EACH:
            probes += found
    return probes


def _candidates(examples: Sequence[Example], name: str) -> Iterator[Probe]:
    """Probes that give one argument another value.

    They use only values that the exercise itself passes, since others may be outside its terms.
    """
    values = [example.arguments[name] for example in examples]
    for number, value in enumerate(values):
        for other in *values[number + 1 :], *values[:number]:
            if _form(other) == _form(value) and not _same(other, value):
                yield Probe(number, name, other)
                break


def _form(value: Any) -> object:
    if isinstance(value, list | tuple):
        return [_form(item) for item in value]
    return np.shape(value)


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, list | tuple):
        return all(map(_same, first, second))
    return callable(first) or isinstance(first, dict) or bool(np.array_equal(first, second))


def without_effect(
    probes: Sequence[Probe],
    results: Sequence[Answer],
    call: Callable[[Probe], Answer],
) -> list[Probe]:
    """A probe of each argument whose changes leave the function's `results` exactly as they are."""
    idle = []
    for name in dict.fromkeys(probe.name for probe in probes):
        own = [probe for probe in probes if probe.name == name]
        before = flat([results[probe.example] for probe in own])
        # A few labels, or an infinity, can stay the same by chance.
        is_telling = np.any(before % 1 != 0) or len(np.unique(before)) > 4
        if np.isfinite(before).all() and is_telling:
            with suppress(Stopped, Malformed):
                if all(_same(call(probe), results[probe.example]) for probe in own):
                    idle.append(own[0])
    return idle
