"""Spreads jobs over several judges, each with a sandbox of its own."""

import multiprocessing
import signal
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import (
    BrokenExecutor,
    Executor,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
    as_completed,
)
from contextlib import closing
from typing import Any, TypeVar

from fairdraw.sandbox.confinement.plan import Plan
from fairdraw.sandbox.launch import can_fork
from fairdraw.sandbox.sandbox import Sandbox

Result = TypeVar("Result")

#: Does the job that has this number.
Work = Callable[[int, Sandbox], Result]
#: Told how many jobs are done, of how many.
Progress = Callable[[int, int], None]

_own = threading.local()


class Pool:
    """The sandboxes start at once, so that they are warm by the time that the work is ready."""

    def __init__(self, plan: Plan, size: int) -> None:
        self._plan, self._size = plan, size
        self._sandboxes = [Sandbox(plan) for _ in range(size)]

    def close(self) -> None:
        while self._sandboxes:
            self._sandboxes.pop().close()

    def run(
        self, work: Work[Result], count: int
    ) -> Generator[tuple[int, Result | None], None, None]:
        """Do `work` for each number below `count`, yielding results as they come.

        A job that kills its judge, even when tried again alone, yields None.
        """
        pending = list(range(count))
        while pending:
            yield from self._until_broken(work, pending)
            # Jobs start in order, so whichever broke the pool is among the first that are left.
            for suspect in pending[: self._size]:
                pending.remove(suspect)
                yield suspect, dict(self._until_broken(work, [suspect])).get(suspect)

    def _until_broken(self, work: Work[Result], pending: list[int]) -> Iterator[tuple[int, Result]]:
        """Yield results, taking each job off `pending`, until none is left or a judge dies."""
        if not self._sandboxes:
            self._sandboxes = [Sandbox(self._plan) for _ in pending[: self._size]]
        others = set(multiprocessing.active_children())
        executor = _executor(work, [*self._sandboxes])
        try:
            futures = {executor.submit(_do, number): number for number in pending}
            for future in as_completed(futures):
                if not isinstance(future.exception(), BrokenExecutor):
                    number = futures.pop(future)  # Or every result would stay in memory.
                    pending.remove(number)
                    yield number, future.result()
        except BrokenExecutor:
            return
        finally:
            if pending:  # After an interruption, do not wait for the jobs in hand.
                for judge in set(multiprocessing.active_children()) - others:
                    judge.kill()
            executor.shutdown(wait=can_fork(), cancel_futures=True)
            self.close()
            executor.shutdown()


def run_jobs(
    work: Work[Result], count: int, plan: Plan, jobs: int
) -> Generator[tuple[int, Result | None], None, None]:
    """As `Pool.run`, in a new pool of at most `jobs` judges."""
    with closing(Pool(plan, min(jobs, count))) as pool:
        yield from pool.run(work, count)


def _executor(work: Work[Any], sandboxes: list[Sandbox]) -> Executor:
    """One judge for each sandbox."""
    if not can_fork():
        # Starting a fresh Python for every job costs far more than judging it, so threads do.
        return ThreadPoolExecutor(len(sandboxes), "judge", _start, (work, sandboxes.pop))

    context = multiprocessing.get_context("fork")
    numbers = context.SimpleQueue()
    for number in range(len(sandboxes)):
        numbers.put(number)
    # Forked judges share the compiled exercises, which need never be pickled.
    setting = work, lambda: sandboxes[numbers.get()]
    return ProcessPoolExecutor(len(sandboxes), context, _start_forked, setting)


def _start_forked(work: Work[Any], take_sandbox: Callable[[], Sandbox]) -> None:
    from fairdraw.sandbox.confinement.kernel import die_with_parent

    die_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _start(work, take_sandbox)


def _start(work: Work[Any], take_sandbox: Callable[[], Sandbox]) -> None:
    _own.work, _own.sandbox = work, take_sandbox()


def _do(number: int) -> Any:
    return _own.work(number, _own.sandbox)
