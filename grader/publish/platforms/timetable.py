"""Shares a platform's time among the exercises. One that overruns it shows no result at all."""

import signal
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TypeVar

from fairdraw.judge.pool import run_jobs
from fairdraw.sandbox.confinement.plan import Plan
from fairdraw.sandbox.sandbox import Sandbox

Result = TypeVar("Result")

#: Nothing is started with less time than this.
_LEAST_SECONDS = 1.0


class _Overrun(BaseException):
    """Not an `Exception`, so that nothing that it interrupts takes it for a fault of its own."""


def in_turn(
    work: Callable[[str, Sandbox], Result], ids: Sequence[str], plan: Plan, deadline: float
) -> Iterator[tuple[str, Result | None]]:
    """Do `work` for as many ids as can be by `deadline`. One whose judge is killed yields None.

    Each first gets an equal share of the time that is left, so that slow functions cannot keep the
    others from being seen. Any that needs more starts afresh at the end. No limit of an exercise's
    own is lowered, so a verdict is the one that `grade` gives.
    """
    waiting, put_off = list(ids), set[str]()
    while waiting and deadline - time.monotonic() > _LEAST_SECONDS:
        batch = waiting.copy()

        def job(number: int, sandbox: Sandbox, batch: list[str] = batch) -> Result:
            return work(batch[number], sandbox)

        with closing(run_jobs(job, len(batch), plan, 1)) as finished:
            try:
                while waiting:
                    shares = 1 if waiting[0] in put_off else len(waiting)
                    with _alarm(max((deadline - time.monotonic()) / shares, _LEAST_SECONDS)):
                        number, result = next(finished)
                    waiting.remove(batch[number])
                    yield batch[number], result
                    if time.monotonic() > deadline:
                        return
            except _Overrun:
                put_off.add(waiting[0])
                waiting.append(waiting.pop(0))


@contextmanager
def _alarm(seconds: float) -> Iterator[None]:
    def ring(*_: object) -> None:
        raise _Overrun

    usual = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, usual)
