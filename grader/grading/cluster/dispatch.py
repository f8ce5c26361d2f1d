"""Sends jobs to a Dask scheduler, a few at a time, and takes their verdicts back."""

import asyncio
import logging
import secrets
import socket
import threading
import warnings
from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from typing import Any

from distributed import Client, Future, KilledWorker, WorkerPlugin, as_completed, get_worker
from distributed.client import ClosedClientError
from distributed.comm.core import CommClosedError

from fairdraw.assignment.compiling import compile_all
from fairdraw.checks.exercise import Exercise
from fairdraw.errors import InputError
from fairdraw.grading.cluster.judge_process import JudgeProcess, PackedJob, PackedSetup
from fairdraw.grading.judging import (
    KILLED,
    Finished,
    Job,
    JudgedResult,
    Setup,
    due_exercises,
    unjudged,
)
from fairdraw.submissions import copying
from fairdraw.submissions.program import Unreadable

#: At most so many jobs are on their way at once: enough to make an adaptive cluster grow.
_BACKLOG = 1000
#: No more are sent while those on their way hold this many bytes.
_BACKLOG_BYTES = 100_000_000

#: The number and the size of each job that is on its way.
_Sent = dict["Future[Any]", tuple[int, int]]


class _JudgePlugin(WorkerPlugin):
    """A judge for each of a worker's threads. The scheduler gives this to workers as they join."""

    def __init__(self, packed: PackedSetup) -> None:
        self._packed = packed
        self._processes: dict[int, JudgeProcess] = {}

    def judge(self, request: PackedJob) -> list[JudgedResult] | InputError | None:
        thread = threading.get_ident()
        if thread not in self._processes:
            self._processes[thread] = JudgeProcess(self._packed)
        reply = self._processes[thread].ask(request)
        if not isinstance(reply, list) and (process := self._processes.pop(thread, None)):
            process.close()
        return reply

    async def teardown(self, worker: object) -> None:
        while self._processes:
            await asyncio.to_thread(self._processes.popitem()[1].close)


def _judge(run: str, request: PackedJob) -> list[JudgedResult] | None:
    for _ in range(2):  # As on one machine, a job that kills its judge is tried once more.
        plugin = get_worker().plugins[run]
        assert isinstance(plugin, _JudgePlugin)
        reply = plugin.judge(request)
        if isinstance(reply, InputError):
            raise InputError(f"the cluster's worker on {socket.gethostname()}: {reply}")
        if reply is not None:
            return reply
    return None


def judge_on_cluster(setup: Setup, jobs: Sequence[Job], *, address: str) -> Finished:
    """Judge jobs on the workers of the scheduler at `address`."""
    # The instructor's own exercises, and those that they altered, must pass their solutions.
    exercises = setup.assignment.exercises
    due = [
        id for id in due_exercises(setup.assignment, jobs) if isinstance(exercises[id], Exercise)
    ]
    compile_all(setup.assignment, due, setup.seed)
    packed, run = PackedSetup.of(setup), f"fairdraw-{secrets.token_hex(8)}"
    # It logs tracebacks for a lost connection, which is reported here in one line.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        raise InputError(f"{address}: no Dask scheduler answers there ({error}).") from None
    with client:
        try:
            _install(client, packed, run)
            yield from _dispatch(client, run, jobs)
        except (CancelledError, CommClosedError, ClosedClientError):
            raise InputError(
                f"{address}: the scheduler was lost. The same command resumes where this stopped."
            ) from None
        finally:
            if client.status == "running":
                with suppress(OSError, ValueError):
                    client.unregister_worker_plugin(run)


def _install(client: Client, packed: PackedSetup, run: str) -> None:
    try:
        client.register_plugin(_JudgePlugin(packed), name=run)
    except ImportError as error:
        raise InputError(f"the cluster's workers need fairdraw installed ({error}).") from None


def _dispatch(client: Client, run: str, jobs: Sequence[Job]) -> Finished:
    sent: _Sent = {}
    finished = as_completed(loop=client.loop)

    def receive() -> tuple[int, list[JudgedResult]]:
        future = next(finished)
        number, _ = sent.pop(future)
        return number, _verdicts(future) or unjudged(jobs[number], KILLED)

    for number, job in enumerate(jobs):
        try:
            items = copying.packed(job.path)
        except (Unreadable, OSError) as error:
            # Not the student's fault: a run on this machine may well manage it.
            yield number, unjudged(job, OSError(f"it could not be sent to the cluster: {error}"))
            continue
        request = PackedJob(items, [task.exercise.id for task in job.tasks], dict(job.calls))
        with warnings.catch_warnings():
            # Data in the task itself outlives any worker, which scattered data would not.
            warnings.filterwarnings("ignore", "Sending large graph")
            future = client.submit(partial(_judge, run, request), key=f"{run}-{number}")
        sent[future] = number, sum(len(c) for _, c in items if isinstance(c, bytes))
        finished.add(future)
        while finished.has_ready() or _is_full(sent):
            yield receive()
    while sent:
        yield receive()


def _is_full(sent: _Sent) -> bool:
    return len(sent) >= _BACKLOG or sum(size for _, size in sent.values()) > _BACKLOG_BYTES


def _verdicts(future: "Future[Any]") -> list[JudgedResult] | None:
    try:
        verdicts: list[JudgedResult] | None = future.result()
    except KilledWorker:
        return None
    finally:
        future.release()
    return verdicts
