"""The screen of a random answer that is held only to the right law.

It is drawn from in *rounds* of growing size, each on fixed random numbers. Each draw is turned into
scores whose mean is 0 under the right law, and a draft is dropped once a mean is clearly not. Most
edits are so wrong that a few draws do. The costly ones change little, and are as wrong as the
original. But on the same numbers their scores are nearly the original's, whose mean is known from
many draws. So that mean serves as a control variate, and they too go early.
"""

import math
from abc import ABC, abstractmethod
from functools import partial
from itertools import pairwise

import numpy as np
from scipy import special

from fairdraw.checks.calls import as_asked
from fairdraw.checks.kernels.check import KernelCheck
from fairdraw.checks.sampling.check import SamplerCheck
from fairdraw.checks.sampling.readers import SummaryReader
from fairdraw.checks.sampling.resampling import ResampleReader
from fairdraw.checks.seeds import derive, stream
from fairdraw.judge.lines.draft_runner import DraftRunner
from fairdraw.judge.lines.screens import FIRST_ALLOWANCE, RAREST_BY_LAW, MendCriteria, Screen, Stage
from fairdraw.sandbox.runner import Arguments, Runner
from fairdraw.stats.draws import FloatArray, Malformed

#: Odd, since some faults show only then.
_SIZES = 7, 25, 101, 401, 1601, 6401, 25_601
#: From this round on, a resampler is called just as its case says.
_WHOLE_CALL = _SIZES[2]
#: In standard errors: when the original's fault is plain, and when a draft is dropped.
_PLAIN, _DROPPED = 8.0, 3.8
#: No further round of the original is begun after one that took this much work.
_LAST_ROUND = 70_000.0
#: A case that costs this many times as much as another is not drawn from further.
_COSTLY = 8
_LEAST_ROUNDS = 3
#: The least work that the real check may do.
_CONFIRMING = 100_000.0
#: The judge's own work for each quantity of a round, for each of its values, and for a summary.
_QUANTITY, _VALUE, _SUMMARY = 150.0, 0.5, 30.0
#: A kernel has hundreds of scores. Drafts are held to the few that show the fault.
_MOST_ROWS = 40


def law_screen(
    check: SamplerCheck | KernelCheck, runner: DraftRunner, is_endless: bool, seed: int
) -> Screen | None:
    if isinstance(check, KernelCheck):
        return _Steps(check, seed).screen(runner, is_endless)
    if isinstance(check.reader, ResampleReader):
        return _Resamples(check, check.reader, seed).screen(runner, is_endless)
    return _Draws(check, seed).screen(runner, is_endless)


class _Rounds(ABC):
    def __init__(self, cases: int, seed: int, most: float = math.inf) -> None:
        """No round has more than the `most` draws."""
        self._cases, self._seed = cases, seed
        self._sizes = [size for size in _SIZES if size <= max(most, _SIZES[1])]
        self._stages: dict[tuple[int, int], Stage] = {}
        self._costs: dict[tuple[int, int], float] = {}
        #: The original's scores, by case and size, with a column for each draw.
        self._original: dict[tuple[int, int], FloatArray] = {}
        #: By case: the rows that count, their means in all rounds, and those means' variances.
        self._known: dict[int, tuple[np.ndarray, FloatArray, FloatArray]] = {}

    def screen(self, runner: DraftRunner, is_endless: bool) -> Screen | None:
        start = runner.work
        runner.begin(None, 0)  # Starting a worker is no part of what the first case costs.
        worst = self._worst_case(runner, is_endless)
        if worst is None:
            return None
        for case in {case for case, _ in self._original}:
            scores = self._all_scores(case)
            rows = np.argsort(abs(scores.mean(axis=1)))[-_MOST_ROWS:]
            variances = scores[rows].var(axis=1) / scores.shape[1]
            self._known[case] = rows, scores[rows].mean(axis=1), variances
        # A gross fault shows in few draws, but more are needed to tell that a draft is right.
        for size in self._sizes[:_LEAST_ROUNDS]:
            if (worst, size) not in self._stages:
                self._stages[worst, size] = self._stage(worst, size)
        for size, larger in pairwise(self._sizes):  # A round may cost little more than a smaller.
            if self._costs.get((worst, larger), math.inf) < 1.4 * self._costs.get((worst, size), 0):
                del self._stages[worst, size]
        order = sorted(self._stages, key=lambda key: key[1] * (1 if key[0] == worst else 5))
        stages = [self._stages[key] for key in order]
        confirming = max(_CONFIRMING, 2 * (runner.work - start))
        # Many a wrong edit ends an endless loop, and a few small rounds would not tell.
        criteria = MendCriteria.of(stages[0].original)
        return Screen(stages, criteria, confirming, RAREST_BY_LAW, is_blunt=is_endless)

    def _worst_case(self, runner: DraftRunner, is_endless: bool) -> int | None:
        """Draw from the original until its fault is plain, and give the case that shows it best."""
        cases, errors = list(range(self._cases)), {0: 0.0}
        for size in self._sizes:
            for case in cases:
                if not self._try_original(case, size, runner, is_endless):
                    return case
                errors[case] = _worst_z(self._all_scores(case))
                if errors[case] > _PLAIN:
                    return case
            worst = max(errors, key=errors.__getitem__)
            cheapest = min(self._costs[case, size] for case in cases)
            if errors[worst] > _DROPPED + 1 and size > _SIZES[0]:
                cases = [worst]
            else:
                cases = [case for case in cases if self._costs[case, size] < _COSTLY * cheapest]
            if sum(self._costs.get((case, size), _LAST_ROUND) for case in cases) >= _LAST_ROUND:
                break
        return worst if errors[worst] > _DROPPED + 2 else None

    def _try_original(self, case: int, size: int, runner: DraftRunner, is_endless: bool) -> bool:
        """Whether the original gives scores in a round."""
        stage = self._stages[case, size] = self._stage(case, size)
        before, recording = runner.work, partial(self._record, case, size)
        test, stage.test = stage.test, recording
        allowance = FIRST_ALLOWANCE if size == _SIZES[0] else 3 * FIRST_ALLOWANCE
        gives_scores = stage.try_original(runner, is_endless, allowance)
        stage.test, self._costs[case, size] = test, runner.work - before
        if not gives_scores:
            stage.ticks += 50 * size
        return gives_scores

    def _all_scores(self, case: int) -> FloatArray:
        return np.hstack([scores for (own, _), scores in self._original.items() if own == case])

    def _stage(self, case: int, size: int) -> Stage:
        seed = derive(self._seed, case, size, "worker") % 2**31
        return Stage(partial(self._test, case, size), seed, self._work(case, size))

    def _record(self, case: int, size: int, runner: Runner) -> bool:
        self._original[case, size] = self._scores(runner, case, size)
        return True

    def _test(self, case: int, size: int, runner: Runner) -> bool:
        scores = self._scores(runner, case, size)
        if (case, size) not in self._original:
            return _worst_z(scores) < _DROPPED + 2
        rows, means, variances = self._known[case]
        return not _is_off(scores[rows], self._original[case, size][rows], means, variances)

    @abstractmethod
    def _scores(self, runner: Runner, case: int, size: int) -> FloatArray:
        """Rows of scores, with a column for each draw."""

    @abstractmethod
    def _work(self, case: int, size: int) -> float:
        """The judge's own work to find the scores."""


class _Draws(_Rounds):
    def __init__(self, check: SamplerCheck, seed: int) -> None:
        self._check = check
        # A law that is known only by a pool of draws would seem wrong to a larger sample.
        most = [len(pool) / 5 for law in check.laws for pool in law.pools.values()]
        if isinstance(check.reader, SummaryReader):
            most.append(check.reader.at_once)
        super().__init__(len(check.cases), seed, min(most, default=math.inf))

    def _arguments(self, case: int, size: int) -> Arguments:
        return self._check.cases[case]

    def _work(self, case: int, size: int) -> float:
        summaries = size * _SUMMARY if isinstance(self._check.reader, SummaryReader) else 0
        return summaries + len(self._check.laws[case].tables) * (_QUANTITY + _VALUE * size)

    def _scores(self, runner: Runner, case: int, size: int) -> FloatArray:
        """How large each draw is, how far out, and how like the next. Each score has sd 1."""
        check, rng = self._check, stream(self._seed, case, size)
        law, runner = check.laws[case], as_asked(runner, check.brief)
        draws = law.read(check.reader.draw(runner, self._arguments(case, size), size, rng), size)
        if law.view.objection(draws):
            raise Malformed("gave an impossible draw", "")
        rows = []
        for name, values in law.view.quantities(draws, rng).items():
            table = law.tables[name]
            if table.support.objection(values):
                raise Malformed("gave an impossible draw", "")
            cells = table.cells_for(values)
            normal = special.ndtri(cells.uniforms(cells.locate(values), rng)).clip(-4, 4)
            for score in normal, (abs(normal) - 0.7979) / 0.6028:
                # A draw may have many values of one quantity.
                rows.append(score.reshape(size, -1).sum(axis=1) / math.sqrt(len(score) / size))
        return np.array([*rows, np.clip(rows[0] * np.roll(rows[0], 1), -3, 3)])


class _Resamples(_Draws):
    """A resampler's draws are what it hands to its statistic, each by a call to the judge.

    A case asks for hundreds, which would leave work for only a few drafts. So a small round asks
    for no more than it uses.
    """

    def __init__(self, check: SamplerCheck, reader: ResampleReader, seed: int) -> None:
        super().__init__(check, seed)
        self._count = reader.count
        # A release can tell the right result only for the cases' own counts.
        self._asks_for_few = reader.answers is not None

    def _is_cut_down(self, size: int) -> bool:
        return self._asks_for_few and size < _WHOLE_CALL

    def _arguments(self, case: int, size: int) -> Arguments:
        arguments = super()._arguments(case, size)
        if self._is_cut_down(size):
            return {**arguments, self._count: size}
        return arguments

    def _stage(self, case: int, size: int) -> Stage:
        stage = super()._stage(case, size)
        stage.is_batched = False
        return stage

    def _try_original(self, case: int, size: int, runner: DraftRunner, is_endless: bool) -> bool:
        """Whether the original gives scores in a round.

        Right code may fail on so few resamples, so a fault must show in a whole call too.
        """
        if not self._is_cut_down(size):
            return super()._try_original(case, size, runner, is_endless)
        if super()._try_original(case, size, runner, is_endless):
            return True
        if not super()._try_original(case, _WHOLE_CALL, runner, is_endless):
            return False
        self._asks_for_few = False
        smaller = [each for each in self._stages if each[1] < _WHOLE_CALL]
        return all(self._try_original(*each, runner, is_endless) for each in smaller)

    def _scores(self, runner: Runner, case: int, size: int) -> FloatArray:
        try:
            return super()._scores(runner, case, size)
        except (ArithmeticError, LookupError, ValueError) as error:  # From the exercise's formula.
            raise Malformed("gave resamples from which no result follows", "") from error


class _Steps(_Rounds):
    def __init__(self, check: KernelCheck, seed: int) -> None:
        self._check = check
        super().__init__(len(check.tests), seed)

    def _work(self, case: int, size: int) -> float:
        return 800 + len(self._check.targets[case].scales) * (_QUANTITY + _VALUE * size)

    def _scores(self, runner: Runner, case: int, size: int) -> FloatArray:
        check, rng = self._check, stream(self._seed, case, size)
        steps = check.walkers(as_asked(runner, check.brief), rng)[case].single_steps(size)
        if steps.outside.any():
            raise Malformed("reached an impossible state", "")
        return check.tests[case].scores(steps)


def _worst_z(scores: FloatArray) -> float:
    """How many standard errors the worst mean is from 0."""
    return float(abs(scores.mean(axis=1)).max() * math.sqrt(scores.shape[1]))


def _is_off(
    scores: FloatArray, original: FloatArray, means: FloatArray, variances: FloatArray
) -> bool:
    """Whether some mean is not 0. The `original` scores are from the same random numbers."""
    size = scores.shape[1]
    if _worst_z(scores) > _DROPPED + 2 / math.sqrt(size):
        return True
    differences = scores - original
    if size <= _SIZES[0] and differences.any():
        return False  # So few say little of their own variance.
    errors = np.sqrt(differences.var(axis=1) / size + variances)
    # The last term allows for a draw or two on which they would differ, but which have not come.
    return bool(np.any(abs(differences.mean(axis=1) + means) > _DROPPED * errors + 6 / size))
