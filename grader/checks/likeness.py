"""Helps a search for a student's answer: which calls to try, and how near a wrong result comes.

Nothing here decides a grade. The scores only rank functions that all fail, so that the student's
attempt at an exercise is preferred to code that has nothing to do with it.
"""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np

from fairdraw.checks.compiled import SmallCall
from fairdraw.sandbox.runner import Arguments
from fairdraw.stats.draws import FloatArray
from fairdraw.stats.tally import LEVELS, Tally
from fairdraw.stats.trial import Trial

#: A right answer has a likeness below 1 with at most this probability.
LEVEL = 1e-8
#: The draws from each case, at an effort of 0 and of 1.
DRAWS = 60, 600

#: The likeness of a declared mistake, which no other wrong answer exceeds; of a slip; of a result
#: that breaks the rule that a declared mistake breaks, or some other rule; and of code that ignores
#: the problem.
KNOWN_MISTAKE = 0.85
SLIP = 0.75
KNOWN_SYMPTOM = 0.6
BROKEN_RULE = 0.4
INERT = 0.02

_MOST_CALLS = 3
_QUANTILES = np.arange(1, 20) / 20


def most_telling(calls: Sequence[SmallCall]) -> list[SmallCall]:
    """The first few calls, led by those whose numbers differ from each other and from 0 and 1."""

    def coincidences(call: SmallCall) -> tuple[int, int]:
        numbers = [v for v in call.arguments.values() if isinstance(v, int | float | np.number)]
        return len(numbers) - len(set(numbers)), sum(number in (0, 1) for number in numbers)

    return sorted(calls, key=coincidences)[:_MOST_CALLS]


def unmistakable_size(arguments: Arguments, shape: Sequence[Any]) -> int:
    """A small odd size that equals no argument, and no dimension of an argument or of a draw."""
    taken = {*shape, *_numbers_and_dimensions(list(arguments.values()))}
    return next(size for size in count(7, 2) if size not in taken)


def _numbers_and_dimensions(values: Sequence[Any]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, int | float | np.number):
            yield value
        elif isinstance(value, np.ndarray):
            yield from value.shape
        elif isinstance(value, list | tuple):
            yield len(value)


def may_pass(trial: Trial, effort: int) -> bool:
    """Whether the draws may be right. Most are so far off that the battery need not be run."""
    for tally in trial.tallies.values():
        # The Dvoretzky–Kiefer–Wolfowitz bound, at half the level.
        bound = np.sqrt(np.log(4 * len(trial.tallies) / LEVEL) / (2 * tally.size))
        if _largest_gap(tally) > bound:
            return False
    return not trial.impossible and (not effort or trial.passes(LEVEL / 2))


@np.errstate(all="ignore")
def of_draws(trial: Trial) -> float:
    """The likeness of rejected draws: they overlap the right law, or have its shape elsewhere."""
    scores, constants = [], []
    for case, law in enumerate(trial.laws):
        for name, values in law.view.quantities(trial.draws(case), trial.rng).items():
            cells = law.tables[name].double
            got = np.quantile(values.astype(float), _QUANTILES, method="nearest")
            right = cells.quantile(_QUANTILES)
            if got[0] == got[-1] and not np.isclose(right[0], right[-1]):
                low, high = cells.quantile(np.array([0.001, 0.999]))
                constants.append(got[0] if low <= got[0] <= high else np.nan)
                scores.append(0.0)
            else:
                overlap = 1 - distance(trial.tallies[case, name])
                # Many laws have nearly one shape, so that says less of impossible draws.
                shape = _same_shape(got, right) * (0.65 if trial.impossible else 1)
                scores.append(max(overlap**3, shape))
    # A likely draw for every case, repeated, is what comes of setting a seed in each call.
    if len(set(constants)) > 1 and not np.isnan(constants).any():
        return max(BROKEN_RULE, KNOWN_MISTAKE * float(np.mean(scores)))
    return KNOWN_MISTAKE * float(np.mean(scores))


def of_chains(gap: float, chains: int) -> float:
    """The likeness of rejected chains, by the Kolmogorov–Smirnov distance of their ends."""
    worst = max(0.0, gap - chains**-0.5)
    return KNOWN_MISTAKE * float(np.exp(-((worst / 0.45) ** 2)))


def distance(tally: Tally) -> float:
    """The Kolmogorov–Smirnov distance from the right law, less what chance would give."""
    return max(0.0, _largest_gap(tally) - float(tally.size**-0.5))


def _largest_gap(tally: Tally) -> float:
    below = np.concatenate([[0], tally.cells.cumsum()]) / tally.size
    return float(abs(below - LEVELS).max())


def _same_shape(got: FloatArray, right: FloatArray) -> float:
    """How straight a Q–Q plot is, under either sign, discounted by the way back to the diagonal."""
    spreads = np.ptp(got), np.ptp(right)
    if not (np.isfinite(spreads).all() and min(spreads) > 0):
        return 0.0
    scores = []
    for quantiles in got, -got[::-1]:
        correlation = np.corrcoef(quantiles / spreads[0], right / spreads[1])[0, 1]
        shift = abs(np.median(quantiles) - np.median(right)) / max(spreads)
        # Slips often scale draws by a factor of 10 or 100, and seldom shift them so far.
        way_back = (np.log10(spreads[0] / spreads[1]) / 2) ** 2 + np.log10(1 + shift) ** 2
        scores.append(np.exp(-(1 - correlation**2) / 0.12 - way_back))
    return float(np.nan_to_num(max(scores)))


def of_values(theirs: FloatArray, ours: FloatArray) -> float:
    """The likeness of wrong values, those of all the inputs end to end.

    Half is for lying near the right values, and half for rising and falling with them.
    """
    if len(np.unique(theirs)) == 1:
        return 0.0
    with np.errstate(all="ignore"):
        errors = np.where(theirs == ours, 0, abs(theirs - ours) / (abs(theirs) + abs(ours)))
        nearness = np.nan_to_num(np.exp(-4 * errors)).mean()
        correlation = np.nan_to_num(np.corrcoef(np.arcsinh(theirs), np.arcsinh(ours))[0, 1])
    # Among few values, some correlation comes by chance.
    chance = min(0.9, 2 / len(ours))
    agreement = max(0.0, correlation**2 - chance) / (1 - chance)
    return SLIP * float(nearness + agreement) / 2
