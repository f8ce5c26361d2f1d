"""Runs the drafts of one program in a worker, and keeps the account of the work.

Work is counted in guessed microseconds, from the ticks of the code and the sizes of its calls. It
depends on the seed alone, so a search that is repeated tries the same drafts. CPU time is only a
backstop: it can end a search early, and cannot change what a search finds.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from typing import Any, NamedTuple

import numpy as np

from fairdraw.judge.lines.drafts import Draft, Drafts
from fairdraw.reports.records import Location
from fairdraw.sandbox.messages import Try
from fairdraw.sandbox.remote import RemoteRunner
from fairdraw.sandbox.runner import Arguments, Chains, GivenUp, Runner, Stopped
from fairdraw.stats.draws import FloatArray
from fairdraw.submissions.program import Program, Snippet

#: All the work for one answer, and the CPU seconds after which the search ends in any case.
WORK = 1_200_000.0
_SECONDS = 3.5
_MOST_WORKERS = 3


class _Costs(NamedTuple):
    """The work around a student's code."""

    worker: float
    #: Of a request, and besides for one on a tape.
    request: float
    tape: float
    draft: float
    #: For each character of a statement that is compiled.
    character: float


_COSTS = {
    "python": _Costs(20_000, 400, 400, 130, 0.5),
    "r": _Costs(60_000, 1000, 2000, 250, 0.1),
}
#: The work around each of many calls in one request, and for each number that is returned.
_REPEAT, _NUMBER = 15.0, 0.1
#: An operation takes twice its least time on arrays of this length. A larger count is no length.
_DOUBLING, _LONGEST = 700, 20_000


class OutOfWork(Exception):
    """The search has used all that it may."""


class Request(NamedTuple):
    """What one call of a runner asks for."""

    arguments: Arguments
    repeat: int | None
    chains: Chains | None

    @staticmethod
    def of(calling: Callable[[Runner], object]) -> "Request":
        """The request that a function would first make of a runner."""
        try:
            calling(_Asking())
        except _Asked as asked:
            return asked.request
        raise ValueError("it made no call")

    def put_to(self, runner: Runner) -> Any:
        return runner.call(self.arguments, repeat=self.repeat, chains=self.chains)

    @property
    def length(self) -> int:
        """A guess at the length of the arrays that a call works on."""
        values = self.arguments.values()
        return max((v if type(v) is int else getattr(v, "size", 0) for v in values), default=0)

    @property
    def calls(self) -> int:
        if not self.chains:
            return self.repeat or 1
        starts = len(self.chains["starts"][self.chains["state"]])
        return starts if self.chains["whole"] else starts * self.chains["steps"]


class _Asked(BaseException):
    def __init__(self, request: Request) -> None:
        self.request = request


class _Asking(Runner):
    def call(
        self, arguments: Arguments, *, repeat: int | None = None, chains: Chains | None = None
    ) -> Any:
        raise _Asked(Request(arguments, repeat, chains))


class DraftResult(NamedTuple):
    value: Any
    #: Whether the call changed an argument that an answer must leave as it is.
    overwrites: bool


class DraftRunner(Runner):
    """A runner that can swap one draft of the program for another, and counts the work."""

    def __init__(
        self,
        program: Program,
        drafts: Drafts,
        start: Callable[[], AbstractContextManager[RemoteRunner]],
        preserved: frozenset[str],
    ) -> None:
        """`start` gives a new runner. `preserved` are the arguments not to be overwritten."""
        self._drafts, self._start, self._preserved = drafts, start, preserved
        self._started = time.thread_time()
        self._costs = _COSTS[program.language]
        self._weight = drafts.weights.get(program.function, 0.0)
        self._stack = ExitStack()
        self._runner: RemoteRunner | None = None
        #: The draft that the worker holds, and the seconds of the workers before it.
        self._loaded: Draft | None = None
        self._seconds = self._loading_seconds = 0.0
        self._workers = 0
        self.work = 0.0
        #: The work at which this trial ends.
        self._limit = 0.0
        #: The work that this trial last took for one draw, and for one call that has no size.
        self._unit_work = self._call_work = 0.0
        #: Whether this trial ran out of work, though its code is seen to end.
        self.is_cut_short = False
        #: What this trial's ticks have counted, and its latest result.
        self.ticks = 0.0
        self.latest: Any = None
        #: Where the student's own code was running when it first gave no result.
        self.stopped_at: Location | None = None

    def close(self) -> None:
        if self._runner:
            self._seconds += self._runner.cpu_seconds
        self._runner = None
        self._stack.close()

    @property
    def overwritten(self) -> set[str]:
        return self._runner.overwritten if self._runner else set()

    @property
    def overwrites(self) -> bool:
        return bool(self.overwritten & self._preserved)

    @property
    def batch_work(self) -> float:
        """The work that a batch should take, for its request to count for little."""
        return 10 * (self._costs.request + self._costs.tape)

    # One draft at a time, for as many calls as a trial makes

    def begin(self, draft: Draft | None, allowance: float, seed: int | None = None) -> None:
        """Start a trial of a draft, or of the program as written. Raises Stopped if it fails."""
        runner = self._live_runner()
        statements = self._drafts.changes(self._loaded, draft)
        self.work += self._costs.request + self._compiling(statements)
        self._limit, self.is_cut_short = self.work + allowance, False
        self._unit_work = self._call_work = 0.0
        self._loaded, self.ticks, self.latest = draft, 0.0, None
        runner.patience = None
        runner.amend(statements, allowance, seed)

    def call(
        self, arguments: Arguments, *, repeat: int | None = None, chains: Chains | None = None
    ) -> Any:
        runner, request = self._runner, Request(arguments, repeat, chains)
        assert runner
        size = arguments.get("size")
        units = request.calls * (size if isinstance(size, int) else 1)
        if self.work + max(units * self._unit_work, self._call_work) > self._limit:
            self.is_cut_short = True
            raise GivenUp("took too long")
        runner.patience = self._patience(self._limit - self.work)
        ticks, self.latest = runner.work, None
        try:
            self.latest = runner.call(arguments, repeat=repeat, chains=chains)
        except Stopped as error:
            if not self._loaded:
                self.stopped_at = self.stopped_at or error.location
            # A costlier case may use up what the calls that ended have left.
            self.is_cut_short = isinstance(error, GivenUp) and self.ticks > 0
            raise
        finally:
            self.ticks += runner.work - ticks
            work = runner.work - ticks + self._work_beside_ticks(request, self.latest)
            if units > 50:
                self._unit_work = work / units
            elif size is None and request.calls == 1:
                self._call_work = work
            self.work += work + self._request_work(request)
        return self.latest

    # Many drafts at once, for one call

    def results(
        self, allowances: Mapping[Draft, float], request: Request, seed: int | None
    ) -> dict[Draft, DraftResult]:
        """What the drafts return, each within its allowance. Those that stop are left out."""
        results: dict[Draft, DraftResult] = {}
        pending = list(allowances)
        while pending:
            if self._loaded:
                self.begin(None, 0)
            runner = self._live_runner()
            pending, sources = self._drafts.batch(pending)
            self._try(runner, pending, sources, allowances, request, seed)
            again = pending[len(runner.tried) + 1 :]  # Those after one that killed the worker.
            for draft, (tried, value) in zip(pending, runner.tried, strict=False):
                self.work += self._costs.draft + tried.work
                self.work += self._work_beside_ticks(request, value)
                if tried.outcome == "returned":
                    overwrites = not self._preserved.isdisjoint(tried.overwritten)
                    results[draft] = DraftResult(value, overwrites)
                elif tried.outcome == "unparsable" and self._drafts.set_apart(draft):
                    again.append(draft)
            pending = again
        return results

    def _try(
        self,
        runner: RemoteRunner,
        drafts: Sequence[Draft],
        sources: Sequence[str],
        allowances: Mapping[Draft, float],
        request: Request,
        seed: int | None,
    ) -> None:
        edited = list(dict.fromkeys(draft.snippet for draft in drafts))
        encoded = [source.encode() for source in sources]
        message = Try(
            statements=[self._drafts.statements[each].with_ticks() for each in edited],
            places=[edited.index(draft.snippet) for draft in drafts],
            sizes=[len(source) for source in encoded],
            most_work=[allowances[draft] for draft in drafts],
            seed=seed,
            pure=[name for name, value in request.arguments.items() if _is_pure(value)],
        )
        runner.patience = self._patience(max(message.most_work))
        with suppress(Stopped):
            runner.try_drafts(message, b"".join(encoded), *request)
        self.work += self._request_work(request) + self._costs.character * sum(message.sizes)

    # The account

    def _request_work(self, request: Request) -> float:
        return self._costs.request + (self._costs.tape if "rng" in request.arguments else 0)

    def _work_beside_ticks(self, request: Request, value: Any) -> float:
        weight = self._weight * (1 + min(request.length, _LONGEST) / _DOUBLING)
        if value is None:
            return weight / 2
        return request.calls * (_REPEAT + weight) + _NUMBER * _count(value)

    def _compiling(self, statements: list[Snippet]) -> float:
        return self._costs.character * sum(len(each.source) for each in statements)

    def _patience(self, work: float) -> float:
        """The CPU seconds for a call. A worker that does not give up is killed after twice that."""
        seconds = 0.1 + 4e-6 * work
        if self._seconds_left() < seconds / 2:
            raise OutOfWork
        return min(seconds, self._seconds_left() / 2)

    def _live_runner(self) -> RemoteRunner:
        """The worker's runner. One is started at first, and after a draft has killed one."""
        if self.work >= WORK:
            raise OutOfWork
        if self._runner and not self._runner.is_dead:
            return self._runner
        self.close()
        self._workers += 1
        if self._workers > _MOST_WORKERS or self._seconds_left() < self._loading_seconds:
            raise OutOfWork
        runner = self._runner = self._stack.enter_context(self._start())
        runner.signatures()
        statements = self._drafts.statements.values()
        runner.amend([each.with_ticks() for each in statements if each.ticks], WORK, None)
        self._loading_seconds, self._loaded = runner.loading_seconds, None
        self.work += self._costs.worker
        return runner

    def _seconds_left(self) -> float:
        workers = self._seconds + (self._runner.cpu_seconds if self._runner else 0.0)
        return _SECONDS - workers - (time.thread_time() - self._started)


def numbers_in(value: Any) -> FloatArray:
    """All the numbers of a result, in order. NaN stands for anything else."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple) or getattr(value, "dtype", None) == np.dtype(object):
        return np.concatenate([np.empty(0), *map(numbers_in, value)])
    if isinstance(value, np.ndarray | np.generic | int | float):
        return np.asarray(value, float).ravel()
    return np.full(1, np.nan)


def _count(value: Any) -> int:
    """How many numbers a result holds."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return sum(map(_count, value))
    return getattr(value, "size", 1)


def _is_pure(value: Any) -> bool:
    """Whether it is a function that draws nothing."""
    code = getattr(value, "__code__", None)
    return code is not None and "rng" not in code.co_varnames
