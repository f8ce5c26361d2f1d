"""Runs the drafts of one program in a worker, and keeps the account of the work.

Work is counted in guessed microseconds, from the ticks of the code and the sizes of its calls. It
depends on the seed alone, so a search that is repeated tries the same drafts. CPU time is only a
backstop: it can end a search early, and cannot change what a search finds.
"""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from typing import Any

import numpy as np

from fairdraw.judge.lines.drafts import Draft, Drafts
from fairdraw.reports.records import Location
from fairdraw.sandbox.remote import RemoteRunner
from fairdraw.sandbox.runner import Arguments, Chains, Forbidden, GivenUp, Runner, Stopped
from fairdraw.submissions.program import Program, Snippet

#: All the work for one answer, and the CPU seconds after which the search ends in any case.
WORK = 2_200_000.0
_SECONDS = 4.0
_MOST_WORKERS = 4
#: The work of a message to a worker and its answer, and that for each character of a statement.
_ROUND_TRIP = {"python": 150.0, "r": 500.0}
_CHARACTER = 0.5
#: The work around each of many calls in one request, and for each number that is sent or returned.
_REPEAT, _NUMBER = 10.0, 0.1
#: The work allowed to one small call of the student's own code.
FIRST_ALLOWANCE = 200_000.0


def allowance_after(work: float) -> float:
    """For a draft, where the original did so much. A right answer may well do more."""
    return 5 * work + 5000


class OutOfWork(Exception):
    """The search has used all that it may, or has no purpose."""


class Bench(Runner):
    def __init__(
        self,
        program: Program,
        drafts: Drafts,
        start: Callable[[], AbstractContextManager[RemoteRunner]],
        started: float,
        preserved: frozenset[str],
    ) -> None:
        """`start` gives a new runner. `started` is this thread's clock when the search began.

        `preserved` are the arguments that an answer must leave as they are.
        """
        self._preserved = preserved
        self._drafts, self._start, self._started = drafts, start, started
        self._round_trip = _ROUND_TRIP[program.language]
        self._weight = drafts.weights.get(program.function, 0.0)
        self._stack = ExitStack()
        self._runner: RemoteRunner | None = None
        self._draft: Draft | None = None
        #: The edit that the worker has, and the seconds of the workers before it.
        self._loaded: Draft | None = None
        self._seconds = self._loading_seconds = 0.0
        self._workers = 0
        self.work = 0.0
        self._limit = self._unit_work = 0.0
        #: Whether this trial has refused a call, because it would have been too much work.
        self.is_cut_short = False
        #: Where the latest call that gave no result was running.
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
    def work_left(self) -> float:
        return WORK - self.work

    def put(self, draft: Draft | None) -> None:
        """Try this draft from now on, or the program as it was written."""
        self._draft = draft

    def begin(self, allowance: float, seed: int | None = None) -> None:
        """Start a trial that may do so much work. Raises Stopped if the draft does not load."""
        if self.work_left <= 0 or self._seconds_left() <= 0:
            raise OutOfWork
        statements = self._changes() if self._runner and not self._runner.is_dead else self._load()
        assert self._runner
        self._runner.patience = None
        self.work += self._round_trip + _CHARACTER * sum(len(s.source) for s in statements)
        allowance = min(allowance, self.work_left)
        self._limit, self._unit_work, self.is_cut_short = self.work + allowance, 0.0, False
        self._loaded = self._draft
        self._runner.amend(statements, allowance, seed)

    def call(
        self, arguments: Arguments, *, repeat: int | None = None, chains: Chains | None = None
    ) -> Any:
        runner = self._runner
        assert runner
        calls = repeat or 1
        if chains:
            calls = len(chains["starts"][chains["state"]]) * (chains["whole"] or chains["steps"])
        size = arguments.get("size")
        units = calls * (size if isinstance(size, int) else 1)
        if self.work + units * self._unit_work > self._limit:
            self.is_cut_short = True
            raise GivenUp("took too long")
        # A worker that does not give up by itself is killed after twice its patience.
        runner.patience = min(0.2 + 4e-6 * (self._limit - self.work), self._seconds_left() / 2)
        if runner.patience < 0.02:
            raise OutOfWork
        ticks, callbacks, result = runner.work, runner.callbacks, None
        try:
            result = runner.call(arguments, repeat=repeat, chains=chains)
        except Stopped as error:
            self.stopped_at = error.location
            if isinstance(error, Forbidden) and not self._draft:
                raise OutOfWork from None  # Its verdict already has the line.
            raise
        finally:
            work = runner.work - ticks + (runner.callbacks - callbacks) * self._round_trip / 2
            if result is not None:
                work += calls * (_REPEAT + self._weight) + _NUMBER * _count(result)
                self._unit_work = work / units if units > 50 else self._unit_work
            # R puts a stand-in in the place of each sampler, for a call on given random numbers.
            self.work += work + self._round_trip * (3 if "rng" in arguments else 1)
        return result

    def _changes(self) -> list[Snippet]:
        """The statements that differ between the worker's draft and the one to try."""
        if self._loaded is self._draft:
            return []
        statements, changes = self._drafts.statements, {}
        if self._loaded:
            changes[self._loaded.snippet] = statements[self._loaded.snippet].counting()
        if draft := self._draft:
            changes[draft.snippet] = statements[draft.snippet].counting(draft.edit.splices)
        return list(changes.values())

    def _load(self) -> list[Snippet]:
        """Start a worker, at first or after a draft has killed one."""
        self.close()
        self._workers += 1
        if self._workers > _MOST_WORKERS or self._seconds_left() < self._loading_seconds:
            raise OutOfWork
        self._runner = self._stack.enter_context(self._start())
        self._runner.signatures()
        self._loading_seconds, self._loaded = self._runner.loading_seconds, None
        self.work += 20_000
        counting = [each.counting() for each in self._drafts.statements.values() if each.ticks]
        return counting + self._changes()

    def _seconds_left(self) -> float:
        workers = self._seconds + (self._runner.cpu_seconds if self._runner else 0.0)
        return _SECONDS - workers - (time.thread_time() - self._started)


def _count(value: Any) -> int:
    """How many numbers there are in a result."""
    if isinstance(value, dict):
        value = list(value.values())
    return sum(map(_count, value)) if isinstance(value, list) else int(np.size(value))
