"""Sends jobs to a Dask scheduler, a few at a time, and takes their verdicts back."""

import asyncio
import logging
import secrets
import socket
import threading
import warnings
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from distributed import Client, Future, KilledWorker, WorkerPlugin, as_completed, get_worker
from distributed.client import ClosedClientError
from distributed.comm.core import CommClosedError

from fairdraw.assignment.instructor_code import try_solutions
from fairdraw.errors import InputError
from fairdraw.grading.cluster.outpost import Outpost, Request
from fairdraw.grading.cluster.shipment import Shipment
from fairdraw.grading.journal import Verdict
from fairdraw.grading.judging import KILLED, Job, Judging, Order, unjudged
from fairdraw.submissions import copying
from fairdraw.submissions.program import Unreadable

#: At most so many jobs are on their way at once: enough to make an adaptive cluster grow.
_BACKLOG = 1000
#: No more are sent while those on their way hold this many bytes.
_BACKLOG_BYTES = 100_000_000

#: The number and the size of each job that is on its way.
_Sent = dict["Future[Any]", tuple[int, int]]


class _Judges(WorkerPlugin):
    """A judge for each of a worker's threads. The scheduler gives this to workers as they join."""

    def __init__(self, shipment: Shipment) -> None:
        self._shipment = shipment
        self._outposts: dict[int, Outpost] = {}

    def judge(self, request: Request) -> list[Verdict] | InputError | None:
        thread = threading.get_ident()
        if thread not in self._outposts:
            self._outposts[thread] = Outpost(self._shipment)
        reply = self._outposts[thread].ask(request)
        if not isinstance(reply, list) and (outpost := self._outposts.pop(thread, None)):
            outpost.close()
        return reply

    async def teardown(self, worker: object) -> None:
        while self._outposts:
            await asyncio.to_thread(self._outposts.popitem()[1].close)


def _judge(run: str, request: Request) -> list[Verdict] | None:
    for _ in range(2):  # As on one machine, a job that kills its judge is tried once more.
        judges = get_worker().plugins[run]
        assert isinstance(judges, _Judges)
        reply = judges.judge(request)
        if isinstance(reply, InputError):
            raise InputError(f"the cluster's worker on {socket.gethostname()}: {reply}")
        if reply is not None:
            return reply
    return None


@contextmanager
def cluster_judges(order: Order, *, address: str) -> Iterator[Judging]:
    try_solutions(order.assignment.exercises.values(), order.seed)
    shipment, run = Shipment.of(order), f"fairdraw-{secrets.token_hex(8)}"
    # It logs tracebacks for a lost connection, which is reported here in one line.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        raise InputError(f"{address}: no Dask scheduler answers there ({error}).") from None
    with client:
        try:
            _install(client, shipment, run)
            yield partial(_judging, client, run)
        except (CancelledError, CommClosedError, ClosedClientError):
            raise InputError(
                f"{address}: the scheduler was lost. The same command resumes where this stopped."
            ) from None
        finally:
            if client.status == "running":
                with suppress(OSError, ValueError):
                    client.unregister_worker_plugin(run)


def _install(client: Client, shipment: Shipment, run: str) -> None:
    try:
        client.register_plugin(_Judges(shipment), name=run)
    except ImportError as error:
        raise InputError(f"the cluster's workers need fairdraw installed ({error}).") from None


def _judging(
    client: Client, run: str, jobs: Sequence[Job]
) -> Generator[tuple[int, list[Verdict]], None, None]:
    sent: _Sent = {}
    finished = as_completed(loop=client.loop)

    def receive() -> tuple[int, list[Verdict]]:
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
        request = Request(items, [task.exercise.id for task in job.tasks])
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


def _verdicts(future: "Future[Any]") -> list[Verdict] | None:
    try:
        verdicts: list[Verdict] | None = future.result()
    except KilledWorker:
        return None
    finally:
        future.release()
    return verdicts
