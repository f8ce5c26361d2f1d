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
from typing import Any, TypeVar

from fairdraw.sandbox.confinement.plan import Plan
from fairdraw.sandbox.launch import can_fork
from fairdraw.sandbox.sandbox import Sandbox

Result = TypeVar("Result")

#: Told how many jobs are done, of how many.
Progress = Callable[[int, int], None]

_own = threading.local()


def run_jobs(
    work: Callable[[int, Sandbox], Result], count: int, plan: Plan, jobs: int
) -> Generator[tuple[int, Result | None], None, None]:
    """Do `work` for each number below `count`, yielding results as they come.

    A job that kills its judge, even when tried again alone, yields None.
    """
    pending = list(range(count))
    while pending:
        yield from _until_broken(work, pending, plan, min(jobs, len(pending)))
        # Jobs start in order, so whichever broke the pool is among the first that are left.
        for suspect in pending[:jobs]:
            pending.remove(suspect)
            yield suspect, dict(_until_broken(work, [suspect], plan, 1)).get(suspect)


def _until_broken(
    work: Callable[[int, Sandbox], Result], pending: list[int], plan: Plan, jobs: int
) -> Iterator[tuple[int, Result]]:
    """Yield results, taking each job off `pending`, until none is left or a judge dies."""
    others = set(multiprocessing.active_children())
    sandboxes: list[Sandbox] = []  # Those of this process's own threads.
    executor = _executor(jobs, work, plan, sandboxes)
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
        for sandbox in sandboxes:
            sandbox.close()
        executor.shutdown()


def _executor(jobs: int, *setting: Any) -> Executor:
    if not can_fork():
        # Starting a fresh Python for every job costs far more than judging it, so threads do.
        return ThreadPoolExecutor(jobs, initializer=_start, initargs=setting)
    # Forked judges share the compiled exercises, which need never be pickled.
    return ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), _start_forked, setting)


def _start_forked(*setting: Any) -> None:
    from fairdraw.sandbox.confinement.kernel import die_with_parent

    die_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _start(*setting)


def _start(work: Callable[[int, Sandbox], Any], plan: Plan, sandboxes: list[Sandbox]) -> None:
    _own.work, _own.sandbox = work, Sandbox(plan)
    sandboxes.append(_own.sandbox)


def _do(number: int) -> Any:
    return _own.work(number, _own.sandbox)
