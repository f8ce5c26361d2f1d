"""Cheap tests that tell whether a draft is rid of the fault that the student's own code shows.

A deterministic function is called on an input that it got wrong.

A random one is drawn from in *rounds* of growing size, each on fixed random numbers. Each draw is
turned into scores whose mean is 0 under the right law, and a draft is dropped once a mean is
clearly not. Most edits are so wrong that a few draws do. The costly ones change little, and are
as wrong as the original. But on the same numbers their scores are nearly the original's, whose mean
is known from many draws. So that mean serves as a control variate, and they too go early.
"""

import math
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy import special

from fairdraw.checks.calls import as_asked
from fairdraw.checks.compiled import Compiled
from fairdraw.checks.kernels.check import KernelCheck
from fairdraw.checks.sampling.check import SamplerCheck
from fairdraw.checks.seeds import derive, stream
from fairdraw.checks.values.check import ValueCheck
from fairdraw.checks.values.examples import Example, arranged, orders
from fairdraw.judge.lines.bench import FIRST_ALLOWANCE, WORK, Bench, allowance_after
from fairdraw.sandbox.runner import Stopped, TimedOut
from fairdraw.stats.draws import FloatArray, Malformed
from fairdraw.stats.sequential import OutOfTime

#: The work that a call which never ends is taken to need.
_UNFINISHED = 3000.0
#: Odd, since some faults show only then.
_SIZES = 7, 25, 101, 401, 1601, 6401, 25_601
#: In standard errors: when the original's fault is plain, and when a draft is dropped.
_PLAIN, _DROPPED = 8.0, 3.8
#: The judge's own work for each quantity of a round, and for each of its values.
_QUANTITY, _VALUE = 150.0, 0.5
_MOST_ROWS = 40


class Screen(Protocol):
    #: Whether the student's own code fails it. If not, passing it means little.
    shows_fault: bool
    #: Why the student's own code stopped, if it did.
    stop: Stopped | None

    def passes(self) -> bool:
        """Whether the draft on the bench may be right."""


def screen_for(compiled: Compiled[Any], bench: Bench, seed: int) -> Screen | None:
    """A screen that has studied the student's own code, if this kind of check has one."""
    check = compiled.public
    if isinstance(check, ValueCheck):
        return ValueScreen(check, bench)
    if isinstance(check, KernelCheck):
        return StepScreen(check, bench, seed)
    if isinstance(check, SamplerCheck):
        return DrawScreen(check, bench, seed)
    return None


class ValueScreen:
    def __init__(self, check: ValueCheck, bench: Bench) -> None:
        self._check, self._bench = check, bench
        self.stop: Stopped | None = None
        #: Each example with a draft's allowance, the likeliest to drop a draft first.
        self._examples = [(each, FIRST_ALLOWANCE) for each in (*check.ordinary, *check.extreme)]
        # Four digits may do for a draft, unless the original's fault lies beyond them.
        self._is_lenient = check.lenient
        self.shows_fault = self._study()
        if self._is_lenient and not self.shows_fault:
            self._is_lenient = False
            self.shows_fault = self._study()

    def passes(self) -> bool:
        for place, (example, allowance) in enumerate(self._examples):
            with suppress(Stopped):
                if self._is_right(example, allowance):
                    continue
            self._examples.insert(0, self._examples.pop(place))
            return False
        return True

    def _study(self) -> bool:
        """Whether the original is wrong on some example."""
        for place, (example, _) in enumerate(self._examples):
            before = self._bench.work
            try:
                is_right = self._is_right(example, FIRST_ALLOWANCE)
            except Stopped as error:
                is_right, self.stop = False, error
            work = _UNFINISHED if isinstance(self.stop, TimedOut) else self._bench.work - before
            self._examples[place] = example, allowance_after(work)
            if not is_right:
                self._examples.insert(0, self._examples.pop(place))
                return True
        return False

    def _is_right(self, example: Example, allowance: float) -> bool:
        brief = self._check.brief
        self._bench.begin(allowance)
        self._bench.work += _QUANTITY
        value = as_asked(self._bench, brief).call(example.arguments)
        if self._bench.overwrites:
            return False
        for order in orders(value, brief.result_names):
            with suppress(Malformed):
                _, answer = example.read(arranged(value, order))
                if (
                    example.nearly_accepts(answer, 0)
                    if self._is_lenient
                    else example.accepts(answer)
                ):
                    return True
        return False


class _Round(NamedTuple):
    case: int
    size: int
    #: The original's scores, with a column for each draw, unless it gave none.
    scores: FloatArray | None
    allowance: float


class _RandomScreen(ABC):
    def __init__(self, cases: int, bench: Bench, seed: int, most: float = math.inf) -> None:
        """No round has more than the `most` draws."""
        self._sizes = [size for size in _SIZES if size <= max(most, _SIZES[1])]
        self._cases, self._bench, self._seed = cases, bench, seed
        self.stop: Stopped | None = None
        self.shows_fault = False
        self._rounds: list[_Round] = []
        #: For each case: the original's scores in all its rounds.
        self._original: dict[int, FloatArray] = {}
        worst = self._study()
        self._rounds.sort(key=lambda each: each.size * (1 if each.case == worst else 5))

    def passes(self) -> bool:
        theirs: dict[int, list[FloatArray]] = {}
        for each in self._rounds:
            # A fault may spare the original most of the work, and few drafts get past one round.
            allowance = each.allowance + (FIRST_ALLOWANCE if theirs else 0)
            try:
                scores = self._scores(each.case, each.size, allowance)
            except (Stopped, Malformed):
                return False
            if each.scores is None:
                continue
            theirs.setdefault(each.case, []).append(scores)
            if _is_off(np.hstack(theirs[each.case]), self._original[each.case]):
                return False
        return True

    def _study(self) -> int:
        """Draw from the original until its fault is plain, and give the case that shows it best."""
        cases, errors, start = list(range(self._cases)), {0: 0.0}, self._bench.work
        for size in self._sizes:
            before_all = self._bench.work
            for case in cases:
                before = self._bench.work
                try:
                    scores = self._scores(case, size, max(FIRST_ALLOWANCE, 6 * (before - start)))
                except (Stopped, Malformed) as error:
                    self.stop = error if isinstance(error, Stopped) else None
                    allowance = allowance_after(
                        min(self._bench.work - before, _UNFINISHED) + 200 * size
                    )
                    self._rounds.append(_Round(case, size, None, allowance))
                    self.shows_fault = True
                    return case
                self._rounds.append(
                    _Round(case, size, scores, allowance_after(self._bench.work - before))
                )
                own = [each.scores for each in self._rounds if each.case == case]
                self._original[case] = np.hstack([each for each in own if each is not None])
                errors[case] = _error(self._original[case])
                if errors[case] > _PLAIN and size > _SIZES[0]:
                    break
            worst = max(errors, key=errors.__getitem__)
            if errors[worst] > _PLAIN and size > _SIZES[0]:
                break
            if errors[worst] > _DROPPED + 1 and size > _SIZES[0]:
                cases = [worst]
            if 4 * (self._bench.work - before_all) > WORK / 6:
                break
        self.shows_fault = errors[worst] > _DROPPED + 2
        return worst

    @abstractmethod
    def _scores(self, case: int, size: int, allowance: float) -> FloatArray:
        """Rows of scores, with a column for each draw."""


class DrawScreen(_RandomScreen):
    def __init__(self, check: SamplerCheck, bench: Bench, seed: int) -> None:
        self._check = check
        # A law that is known only by a pool of draws would seem wrong to a larger sample.
        pools = [len(pool) for law in check.laws for pool in law.pools.values()]
        super().__init__(len(check.cases), bench, seed, min(pools, default=math.inf) / 5)

    def _scores(self, case: int, size: int, allowance: float) -> FloatArray:
        """Two rows for each quantity: how large each draw is, and how far out. Each has sd 1."""
        check, rng = self._check, stream(self._seed, case, size)
        self._bench.begin(allowance, derive(self._seed, case, size, "worker") % 2**31)
        runner, law = as_asked(self._bench, check.brief), check.laws[case]
        try:
            draws = check.source(runner, rng)(case, size, look=2)
        except OutOfTime:
            raise TimedOut("took too long", self._bench.stopped_at) from None
        if law.view.objection(draws) or self._bench.overwrites:
            raise Malformed("gave an impossible draw", "")
        rows = []
        with np.errstate(all="ignore"):
            for name, values in law.view.quantities(draws, rng).items():
                table = law.tables[name]
                if table.support.objection(values):
                    raise Malformed("gave an impossible draw", "")
                cells = table.cells_for(values)
                normal = special.ndtri(cells.uniforms(cells.locate(values), rng)).clip(-4, 4)
                # A draw may have many values of one quantity.
                for score in normal, (abs(normal) - 0.7979) / 0.6028:
                    rows.append(score.reshape(size, -1).sum(axis=1) / math.sqrt(len(score) / size))
                self._bench.work += _QUANTITY + _VALUE * len(values)
        return np.array(rows)


class StepScreen(_RandomScreen):
    """A kernel has hundreds of scores. Drafts are held to the few that show the fault."""

    def __init__(self, check: KernelCheck, bench: Bench, seed: int) -> None:
        self._check = check
        self._rows: dict[int, np.ndarray] = {}
        super().__init__(len(check.tests), bench, seed)
        for case, scores in self._original.items():
            self._rows[case] = np.argsort(abs(scores.mean(axis=1)))[-_MOST_ROWS:]
            self._original[case] = scores[self._rows[case]]

    def _scores(self, case: int, size: int, allowance: float) -> FloatArray:
        check, rng = self._check, stream(self._seed, case, size)
        self._bench.begin(allowance, derive(self._seed, case, size, "worker") % 2**31)
        walker = check.walkers(as_asked(self._bench, check.brief), rng)[case]
        steps = walker.single_steps(size)
        if steps.outside.any() or self._bench.overwrites:
            raise Malformed("reached an impossible state", "")
        self._bench.work += len(steps.values) * (_QUANTITY + _VALUE * size)
        return check.tests[case].scores(steps)[self._rows.get(case, slice(None))]


def _error(scores: FloatArray) -> float:
    """How many standard errors the worst mean is from 0."""
    return float(abs(scores.mean(axis=1)).max() * math.sqrt(scores.shape[1]))


def _is_off(scores: FloatArray, original: FloatArray) -> bool:
    """Whether some mean is not 0. The original's first columns are from the same random numbers."""
    size = scores.shape[1]
    if _error(scores) > _DROPPED + 2 / math.sqrt(size):
        return True
    differences = scores - original[:, :size]
    if size <= _SIZES[0] and differences.any():
        return False  # So few say little of their own variance.
    means = differences.mean(axis=1) + original.mean(axis=1)
    variances = differences.var(axis=1) / size + original.var(axis=1) / original.shape[1]
    # The last term allows for a draw or two on which they would differ, but which have not come.
    return bool(np.any(abs(means) > _DROPPED * np.sqrt(variances) + 6 / size))
