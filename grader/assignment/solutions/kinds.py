"""Works out from a few runs what sort of thing a solution does, and so how to judge an answer.

- It uses no random number: its *values* are compared.
- It returns as many rows as one argument says, and they are independent: a *sampler*.
- It returns a long series that settles down: a *chain*, judged by where it does.
- Its result varies less as a count grows, or varies little after many draws: an *estimator*.
- It makes a short result from few random numbers: a *sampler* of one draw for each call. A
  *kernel* is such a one, whose draw is the next state.

To judge an estimate as a draw would fail right answers, and the other way round would pass wrong
ones. So whatever fits none of these is refused until the assignment states its kind. No decision
depends on the clock or on the run's seed.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairdraw.assignment.solutions import series
from fairdraw.assignment.solutions.functions import Key, Layout, LecturersAnswer
from fairdraw.assignment.solutions.helper_calls import decoded, helper, same
from fairdraw.assignment.solutions.helpers import MOST_DRAWS
from fairdraw.assignment.solutions.options import Kind, SolutionOptions
from fairdraw.assignment.solutions.series import ChainSummary
from fairdraw.assignment.solutions.workers import SolutionFailed, Unsuitable, failure
from fairdraw.errors import did_you_mean
from fairdraw.reports.records import Location
from fairdraw.sandbox.runner import Arguments
from fairdraw.stats.draws import FloatArray

Shapes = dict[Key, tuple[int, ...] | None]

#: The usual names of a parameter that counts draws or steps.
COUNT = re.compile(r"(?i)[nmbr]|[nm]_?\w{0,12}|\w*(iter|sampl|sim|draw|step|rep|size|count|len)\w*")
#: Those of a result that counts the work, in which right answers may differ.
_WORK = re.compile(r"(?i).*(iter|steps|tries|trials|attempts|eval|converge|elapsed).*")
#: Those of them that a sampler may have for each of its draws.
_TRIES = re.compile(r"(?i).*(tries|trials|attempts).*")

#: A result with this many rows is a series, and a draw has no more numbers than that.
_LONG = 200
_SHORT = 100
#: The rows on which independence is tested, and the largest count with which anything is tried.
_TESTED_ROWS = 4001
_LARGEST_COUNT = 200_000
#: A call that uses this many random numbers is no simple draw.
_MANY = 400
#: Without a count to vary, an estimate's sd must be below this share of its value.
_PRECISE = 0.04
_RUNS = 24
#: The seconds for a call with a value that the parameter may not be meant for.
_GLANCE_SECONDS = 2.0


@dataclass(frozen=True)
class SolutionForm:
    kind: Kind
    #: The parts of the result that are judged, and those that are not.
    keys: Sequence[Key]
    others: Sequence[Key] = ()
    layout: Layout = "apart"
    #: The parameter that counts the draws or the steps.
    count: str | None = None
    #: Whether the result is `count` independent draws. For a variable: the fewest that will do.
    is_sized: bool = False
    least: int | None = None
    #: Whether each draw or step takes dozens of random numbers.
    is_costly: bool = False
    #: Whether the parts of one draw differ in shape.
    is_uneven: bool = False
    #: Whether one draw has a whole number beside fractions, which may be a count of tries.
    has_whole_number: bool = False
    chain: ChainSummary | None = None
    #: Whether what is judged as a chain shows no dependence.
    looks_independent: bool = False

    @property
    def is_as_returned(self) -> bool:
        """Whether a result like the lecturer's can be judged as it comes."""
        if len(self.keys) > 1:
            return self.layout == "apart"
        return self.keys[0] is None and self.layout != "transposed"


def is_count(value: Any) -> bool:
    return isinstance(value, int) and not isinstance(value, bool) and value > 0


class SolutionRuns:
    """Runs of a solution, which takes the arguments under the lecturer's own names."""

    def __init__(
        self, answer: LecturersAnswer, options: SolutionOptions, seeding: Location | None
    ) -> None:
        """`seeding` is where the function sets a seed, if it does."""
        self._answer, self._options, self._seeding = answer, options, seeding
        self._stated = options.stated_kind

    def form(self, cases: Sequence[Arguments]) -> SolutionForm:
        cases = [_affordable(case) for case in cases]
        shapes = self._shapes(cases[0])
        keys = self._judged(shapes)
        random = [case for case in cases if self._is_random(case, keys)]
        if random:
            form = self._random_form(random[0], keys)
        elif self._stated in (None, "values", "estimator"):
            form = SolutionForm(self._stated or "values", self._without_work(keys, shapes))
        else:
            raise self._unsuitable(f"draws nothing, so it is no {self._stated}")
        others = [key for key in shapes if key not in form.keys]
        if others and len(form.keys) > 1 and isinstance(form.keys[0], int):
            raise self._unsuitable(
                f"returns a value number {int(others[0] or 0) + 1} that cannot be judged beside the"
                " others. Give its results names"
            )
        return replace(form, others=others)

    def values(self, case: Arguments, keys: Sequence[Key], seed: int = 0) -> list[FloatArray]:
        answer = replace(self._answer, keys=keys, layout="numbers")
        result = answer.evaluate(answer.binding, case, seed)
        try:
            return [np.asarray(part, float) for part in (result if len(keys) > 1 else [result])]
        except (TypeError, ValueError):
            raise self._unsuitable("returns something other than numbers") from None

    def draws(self, case: Arguments, keys: Sequence[Key], count: int) -> FloatArray:
        """The first part of so many results from one stream. Raises ValueError if they differ."""
        answer = replace(self._answer, keys=keys[:1], layout="numbers")
        return np.asarray(answer.evaluate(answer.binding, case, 0, repeat=count), float)

    def _shapes(self, case: Arguments, seconds: float | None = None) -> Shapes:
        expression = helper("shapes", self._answer.language, self._answer.call)
        found = decoded(self._answer.evaluate(expression, case, 0, seconds=seconds))
        return {key: None if shape is None else tuple(shape) for key, shape in found}

    def _drawn(self, case: Arguments, seed: int = 0) -> int:
        """How many random numbers a call uses, up to `MOST_DRAWS`."""
        answer, language = self._answer, self._answer.language
        answer.evaluate(helper("start", language, *["rng"] * (language == "python")), case, seed)
        return int(answer.evaluate(helper("drawn", language, answer.call), case))

    def _judged(self, shapes: Shapes) -> list[Key]:
        keys = [key for key, shape in shapes.items() if shape is not None]
        if not keys:
            verb = "holds" if self._answer.is_variable else "returns"
            raise self._unsuitable(f"{verb} no numbers that could be judged")
        for name in self._options.returns or ():
            if name not in keys:
                hint = did_you_mean(name, map(str, keys))
                raise Unsuitable(f"returns: `{self._answer.name}` has no numbers {name!r}.{hint}")
        return [*(self._options.returns or keys)]

    def _without_work(self, keys: Sequence[Key], shapes: Shapes) -> Sequence[Key]:
        kept = [key for key in keys if shapes[key] or not _WORK.fullmatch(str(key))]
        return keys if self._options.returns else kept or keys

    def _is_random(self, case: Arguments, keys: Sequence[Key]) -> bool:
        """Refuses a solution whose runs could not be made again, or that always draws the same."""
        first, other, again = (self.values(case, keys, seed) for seed in (0, 1, 0))
        name = f"`{self._answer.name}`"
        if not same(first, again):
            raise failure(
                self._answer.location,
                f"{name} is not repeatable:",
                "it gave two results from the same seed. Does it use the clock, or keep something"
                " from one call to the next?",
            )
        varies = not same(first, other)
        if self._stated == "values":
            if varies:
                raise self._unsuitable('draws at random, so its kind cannot be "values"')
            return False
        if self._seeding and not varies:
            raise failure(
                self._seeding,
                f"{name} sets a seed,",
                "so every call gives the same draws, which only the very same code could match."
                " Set the seed on a line of its own, outside any function",
            )
        return varies or self._drawn(case) > 0

    def _random_form(self, case: Arguments, keys: Sequence[Key]) -> SolutionForm:
        shapes = self._shapes(case)
        for name in _counts_in(case):
            if form := self._series_by(name, case, keys):
                return form
        long = [key for key in keys if max(shapes[key] or [0]) >= _LONG]
        if long and (form := self._series_of_fixed_length(case, long)):
            return form
        keys = self._without_work(keys, shapes)
        is_uneven = len({shapes[key] for key in keys}) > 1
        is_long = sum(np.prod(shapes[key] or ()) for key in keys) > _SHORT
        if self._stated in ("sampler", "kernel") and not self._answer.is_variable:
            if is_long and not (self._options.summary or self._options.target):
                raise self._unsuitable("gives long draws: name a `summary` that reduces each")
            return SolutionForm(self._stated, keys, is_uneven=is_uneven)
        count = next((name for name in _counts_in(case) if self._shrinks(name, case, keys)), None)
        if count or self._stated == "estimator":
            return SolutionForm(
                "estimator", keys, count=count, is_costly=self._is_costly(count, case)
            )
        drawn = min(self._drawn(case, seed) for seed in range(4))
        is_simple = drawn < _MANY and (not is_long or self._options.summary)
        if self._stated is None and is_simple and not self._answer.is_variable:
            kind: Kind = "kernel" if self._stays_put(case, keys) else "sampler"
            has_whole = self._has_whole_number(case, keys)
            return SolutionForm(kind, keys, is_uneven=is_uneven, has_whole_number=has_whole)
        if self._stated is None and drawn >= _MANY and self._is_precise(case, keys):
            return SolutionForm("estimator", keys)
        if is_long and self._stated is None:
            raise self._unsuitable(
                "gives a series that is neither independent draws nor a chain that settles down."
                ' If it is a slow chain, give it more steps, or add kind = "chain". If it is one'
                ' path, add kind = "sampler" and a `summary`'
            )
        raise self._unsuitable(
            "is random, and its runs do not show how to judge it. If it is an estimate that any"
            ' method may make, add kind = "estimator". If it is to follow the very law of this'
            ' solution, add kind = "sampler"'
        )

    def _series_by(self, count: str, case: Arguments, keys: Sequence[Key]) -> SolutionForm | None:
        """The form of a result whose length grows with this parameter, if it has a series'."""
        for size in dict.fromkeys([min(case[count], 2000), case[count]]):
            sizes = size, size + size // 2 + 3
            seconds = None if COUNT.fullmatch(count) else _GLANCE_SECONDS
            with suppress(SolutionFailed):
                small, large = (self._shapes({**case, count: n}, seconds) for n in sizes)
                break
        else:
            return None
        grown = [key for key in keys if _grows(small.get(key), large.get(key), sizes)]
        if not self._options.returns:
            grown = [key for key in grown if not _TRIES.fullmatch(str(key))] or grown
        if not grown:
            return None
        axis = _axis_of(sizes, [(small[key], large[key]) for key in grown])
        layout: Layout = "transposed" if axis == -1 else "columns"
        is_costly = self._is_costly(count, case)
        if axis is not None and self._stated in (None, "sampler"):
            rows = _TESTED_ROWS // 4 if is_costly else _TESTED_ROWS
            if self._are_draws(replace(self._answer, keys=grown, layout=layout), case, count, rows):
                return SolutionForm("sampler", grown, (), layout, count, True, is_costly=is_costly)
        length = max(max(large[key] or [0]) for key in grown) * case[count] / sizes[1]
        is_series = length >= _LONG or self._stated in ("chain", "estimator")
        if not (is_series or self._has_rejections({**case, count: _TESTED_ROWS // 4}, grown)):
            return None
        form = self._chain(case, grown)
        return form and replace(form, count=count, is_costly=is_costly)

    def _are_draws(self, answer: LecturersAnswer, case: Arguments, count: str, rows: int) -> bool:
        """Whether its rows are independent, with one law however many are asked for."""
        try:
            many = np.asarray(answer.evaluate(answer.binding, {**case, count: rows}, 0), float)
            few = answer.evaluate(answer.binding, {**case, count: 7}, 1, repeat=rows // 28)
            few = np.concatenate(few).astype(float)
        except (TypeError, ValueError):  # A chain may need more steps than its burn-in.
            return False
        return series.look_independent(many) and series.look_alike(many, few)

    def _series_of_fixed_length(self, case: Arguments, keys: Sequence[Key]) -> SolutionForm | None:
        if self._answer.is_variable and len(keys) == 1 and self._stated in (None, "sampler"):
            one, other, third = (self._series(case, keys, seed) for seed in range(3))
            is_sample = series.look_alike(one, other) and series.look_unrelated(one, other)
            if is_sample and series.look_independent(one):
                is_fixed = len(one) == len(other) == len(third)
                return SolutionForm("sampler", keys, least=len(one) if is_fixed else len(one) // 2)
        return self._chain(case, keys)

    def _chain(self, case: Arguments, keys: Sequence[Key]) -> SolutionForm | None:
        if self._stated in ("sampler", "kernel", "values"):
            return None
        runs = [self._series(case, keys, seed) for seed in range(4)]
        has_rejections = series.has_rejections(runs[0])
        if not (self._stated or has_rejections) and series.differ_by_row(*runs[:2]):
            raise self._unsuitable(
                "gives draws whose law differs from row to row. If an argument has a value for"
                " each draw, write `cases` in which it has one for all. Or else add"
                ' kind = "sampler" and a `summary`'
            )
        if not (self._stated or has_rejections or series.settle(runs)):
            return None
        names = [key if isinstance(key, str) else "" for key in keys]
        is_whole = np.mean(runs[0] % 1 == 0, axis=0).max() > 0.1
        has_memory = not (self._stated or has_rejections or is_whole)
        settled = ChainSummary(names, not is_whole, has_memory)
        is_independent = series.look_independent(runs[0])
        return SolutionForm("chain", keys, chain=settled, looks_independent=is_independent)

    def _series(self, case: Arguments, keys: Sequence[Key], seed: int) -> FloatArray:
        """One run, with a row for each step."""
        parts = [np.atleast_1d(part) for part in self.values(case, keys, seed)]
        parts = [np.moveaxis(part, int(np.argmax(part.shape)), 0) for part in parts]
        rows = min(map(len, parts))
        if rows < 8:
            raise self._unsuitable("gives too short a series to judge: call it with more steps")
        return np.hstack([part[:rows].reshape(rows, -1) for part in parts])

    def _has_rejections(self, case: Arguments, keys: Sequence[Key]) -> bool:
        with suppress(SolutionFailed, Unsuitable):
            return series.has_rejections(self._series(case, keys, 0))
        return False

    def _runs(self, case: Arguments, keys: Sequence[Key]) -> FloatArray:
        """A row of numbers for each of some runs. Raises ValueError if they differ in length."""
        runs = [self.values(case, keys, seed) for seed in range(_RUNS)]
        return np.array([np.concatenate([part.ravel() for part in run]) for run in runs])

    def _shrinks(self, count: str, case: Arguments, keys: Sequence[Key]) -> bool:
        """Whether 16 times the count costs more draws, and brings some result nearer its centre."""
        small = {**case, count: min(max(case[count] // 64, 10), 250)}
        large = {**case, count: 16 * small[count]}
        if not COUNT.fullmatch(count):
            return False
        try:
            if self._drawn(large) < min(4 * self._drawn(small) + 1, MOST_DRAWS):
                return False
            wide, narrow = (self._runs(each, keys) for each in (small, large))
            moved = abs(wide.mean(axis=0) - narrow.mean(axis=0))
            spread = wide.std(axis=0)
            return bool(np.any((spread > 2 * narrow.std(axis=0)) & (moved < 1.5 * spread)))
        except ValueError:
            return False

    def _is_costly(self, count: str | None, case: Arguments) -> bool:
        with suppress(SolutionFailed):
            return not count or self._drawn({**case, count: 10}) >= _MANY
        return False

    def _is_precise(self, case: Arguments, keys: Sequence[Key]) -> bool:
        with suppress(ValueError):
            runs = self._runs(case, keys)
            spread, size = runs.std(axis=0), abs(runs.mean(axis=0))
            return bool(np.any((spread > 0) & (spread < _PRECISE * size)) or not spread.any())
        return False

    def _has_whole_number(self, case: Arguments, keys: Sequence[Key]) -> bool:
        with suppress(ValueError):
            is_whole = np.all(self._runs(case, keys) % 1 == 0, axis=0)
            return bool(is_whole.any() and not is_whole.all())
        return False

    def _stays_put(self, case: Arguments, keys: Sequence[Key]) -> bool:
        """Whether it sometimes returns one of its arguments, as a step that is rejected does."""
        states = [np.ravel(v) for v in case.values() if isinstance(v, float | np.ndarray)]
        runs = [
            self.values(case, keys[:1], seed)[0].ravel() for seed in range(_RUNS * bool(states))
        ]
        return any(np.array_equal(run, state) and run.any() for run in runs for state in states)

    def _unsuitable(self, why: str) -> Unsuitable:
        return Unsuitable(f"{self._answer.location}: `{self._answer.name}` {why}.")


def _affordable(case: Arguments) -> Arguments:
    large = [name for name in _counts_in(case) if COUNT.fullmatch(name)]
    return {**case, **{name: min(case[name], _LARGEST_COUNT) for name in large}}


def _counts_in(case: Arguments) -> list[str]:
    """The arguments that may count draws or steps, the likeliest first."""
    # One that is the length of another argument cannot be varied by itself.
    lengths = [np.size(v) for v in case.values() if isinstance(v, np.ndarray) and v.size > _SHORT]
    whole = [name for name, value in case.items() if is_count(value) and value not in lengths]
    return sorted(whole, key=lambda name: (not COUNT.fullmatch(name), -case[name]))


def _grows(small: Any, large: Any, sizes: tuple[int, int]) -> bool:
    least = 1 + (sizes[1] / sizes[0] - 1) / 2
    return small is not None and bool(large) and np.prod(large) > least * np.prod(small)


def _axis_of(sizes: tuple[int, int], shapes: list[Any]) -> int | None:
    """The axis along which each part has just so many draws: the first or the last."""
    for axis in 0, -1:
        if all(((small or (1,))[axis], large[axis]) == sizes for small, large in shapes):
            return axis
    return None
