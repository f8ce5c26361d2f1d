"""Runs a lecturer's code in workers that no student's code shares, and confined where that can be.

A process keeps one worker alive for each role, since a check calls a solution again and again. A
process that forks ends those first, and its child starts sandboxes of its own.
"""

import atexit
import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import takewhile
from multiprocessing.util import Finalize
from pathlib import Path
from typing import Any, Literal

import numpy as np

from fairdraw.errors import InputError
from fairdraw.reports.records import Location
from fairdraw.sandbox.confinement.plan import Plan
from fairdraw.sandbox.conversions import Conversions
from fairdraw.sandbox.launch import SandboxError
from fairdraw.sandbox.limits import Limits
from fairdraw.sandbox.messages import Load
from fairdraw.sandbox.probe import confine
from fairdraw.sandbox.remote import RemoteRunner
from fairdraw.sandbox.runner import Stopped
from fairdraw.sandbox.sandbox import Sandbox, unconfined_plan
from fairdraw.submissions.program import Program, Unreadable
from fairdraw.submissions.r import Outline

#: A check calls an answer, which calls a function that it was passed. Each needs its own worker.
Role = Literal["answer", "passed", "check"]

#: No loop's work is counted here.
ANY_WORK = 1e300


class Unsuitable(InputError):
    """A name in the lecturer's document makes no exercise as it stands."""


class SolutionFailed(InputError, ValueError):
    """The lecturer's code raised an error, never finished, or is not repeatable.

    It is a ValueError since a declared mistake may raise one, and so may a solution that is tried
    on arguments which no case has.
    """


class Unavailable(InputError, OSError):
    """The lecturer's code cannot be run on this host. No check blames a student for an OSError."""


@dataclass(frozen=True, eq=False)
class LecturersJob:
    """A program of the lecturer's, and what it is loaded with."""

    program: Program
    limits: Limits
    #: Globals that are set before it runs.
    given: Mapping[str, Any] = field(default_factory=dict)
    conversions: Conversions = field(default_factory=dict)
    role: Role = "answer"
    #: The seed of its top-level code.
    seed: int = 0


class _Place:
    """A sandbox, with the worker that is alive in it."""

    def __init__(self) -> None:
        self.sandbox = Sandbox(_plan())
        self._stack = ExitStack()
        self._job: LecturersJob | None = None
        self._runner: RemoteRunner
        #: The time on its clock after which a worker is replaced.
        self._renewal = 0.0

    def runner(self, job: LecturersJob) -> RemoteRunner:
        """A worker with the job loaded, and with time left for the longest call."""
        if self._job is not job or self._runner.is_dead or self._runner.seconds > self._renewal:
            self.end_worker()
            seconds = job.limits.cpu_seconds
            load = Load(
                job.program, [], job.seed, None, [], call="0", conversions={**job.conversions}
            )
            limits = Limits(2 * seconds + 1, job.limits.memory_mb)
            self._runner = self._stack.enter_context(
                self.sandbox.runner(load, limits, np.random.default_rng(0), job.given)
            )
            self._runner.statement_seconds, self._runner.counts_tape = seconds, True
            self._runner.amend([], ANY_WORK, None)
            self._job, self._renewal = job, self._runner.seconds + seconds / 4
        return self._runner

    def end_worker(self) -> None:
        self._job = None
        self._stack.close()


_turn = threading.RLock()
_places: dict[Role, _Place] = {}
#: A parent's sandboxes, which its child must neither use nor close.
_inherited: list[_Place] = []


@contextmanager
def loaded(job: LecturersJob) -> Iterator[RemoteRunner]:
    """The worker for a job. Whatever stops a call within the context is the caller's to word."""
    with _place(job.role) as place:
        try:
            runner = place.runner(job)
        except Stopped as error:
            raise failure(error.location or job.program.snippets[-1].file, "it", error) from None
        try:
            yield runner
        finally:
            if runner.trouble:
                raise runner.trouble


def outline_r(texts: Sequence[str]) -> Outline:
    with _place("answer") as place:
        place.end_worker()
        return place.sandbox.outline_r(texts)


def failure(where: Location | str, subject: str, what: object) -> SolutionFailed:
    message = f"{where}: {subject} {what}"
    return SolutionFailed(message if message.endswith((".", "?")) else f"{message}.")


def with_earlier_causes(
    error: SolutionFailed, job: LecturersJob, before: Location | None = None
) -> SolutionFailed:
    """The error, and what had failed as the job was loaded, which may be why."""
    with loaded(job) as runner:
        earlier = list(takewhile(lambda place: place != before, runner.failed))
        causes = [f" Before that, {place} {runner.failed[place]}." for place in earlier]
    return SolutionFailed(str(error) + "".join(causes[:3]))


@contextmanager
def _place(role: Role) -> Iterator[_Place]:
    with _turn:
        try:
            if not Path(_plan().root).is_dir():  # It lay in the folder of an earlier command.
                _plan.cache_clear()
                for each in [*_places]:
                    _close(each)
            if role not in _places:
                _places[role] = _Place()
                _at_exit(partial(_close, role), priority=1)
            yield _places[role]
        except (SandboxError, Unreadable) as error:
            _close(role)
            raise Unavailable(f"the solution cannot be run: {error}") from None


@cache
def _plan() -> Plan:
    """The confinement of the lecturer's code.

    Its folder is apart from that of any student's worker. Forked judges share it.
    """
    stack = ExitStack()
    bare = stack.enter_context(unconfined_plan({}))
    _at_exit(stack.close, priority=0)
    return confine(bare, [Path.home()])[0]


def _at_exit(action: Callable[[], None], priority: int) -> None:
    """A judge that `multiprocessing` forked has only its finalisers. Each runs only once."""
    atexit.register(Finalize(None, action, exitpriority=priority))


def _close(role: Role) -> None:
    if place := _places.pop(role, None):
        with suppress(SandboxError, OSError):
            place.end_worker()
        place.sandbox.close()


def _before_fork() -> None:
    """End the workers before this process forks.

    A worker's watchdog is a thread, and a child would hold its channel open.
    """
    _turn.acquire()
    for place in _places.values():
        with suppress(SandboxError, OSError):
            place.end_worker()


def _in_child() -> None:
    global _turn
    _turn = threading.RLock()
    _inherited.extend(_places.values())
    _places.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=lambda: _turn.release(), after_in_child=_in_child
    )
