"""A judge on a Dask worker's machine, in a process of its own.

There it has a core to itself, and no module of an earlier run's exercises lingers. It reads a
shipment and then requests, which the worker pickles and no student's code can reach.
"""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from fairdraw.errors import InputError
from fairdraw.grading.cluster.shipment import Shipment
from fairdraw.grading.journal import Verdict
from fairdraw.judge.confining import confined_plan
from fairdraw.judge.judge import Judge
from fairdraw.sandbox.sandbox import Sandbox
from fairdraw.submissions import copying


class Request(NamedTuple):
    submission: list[copying.Item]
    exercises: list[str]


class Outpost:
    """The worker's end."""

    def __init__(self, shipment: Shipment) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import main; main()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )
        self._unsent = [shipment]

    def ask(self, request: Request) -> list[Verdict] | InputError | None:
        """The verdicts, why this machine cannot give any, or None if the judge has died."""
        assert self._process.stdin
        assert self._process.stdout
        try:
            for message in *self._unsent, request:
                pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()
            self._unsent = []
            reply: list[Verdict] | InputError = pickle.load(self._process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            return None
        return reply

    def close(self) -> None:
        """Another thread may call this, to cut a job short."""
        self._process.terminate()
        self._process.wait()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # An exercise file may print.
    shipment = pickle.load(sys.stdin.buffer)
    # However the worker ends, its pipes close, and the copies of solutions and submissions go.
    with (
        tempfile.TemporaryDirectory(prefix="fairdraw-") as home,
        suppress(EOFError, BrokenPipeError),
    ):
        tempfile.tempdir = home
        for reply in _replies(shipment, sys.stdin.buffer, Path(home)):
            pickle.dump(reply, replies)
            replies.flush()


def _replies(
    shipment: Shipment, requests: IO[bytes], home: Path
) -> Iterator[list[Verdict] | InputError]:
    request: Request = pickle.load(requests)
    try:
        assignment, seed, trust = shipment.unpack(home / "assignment")
        tasks = {task.exercise.id: task for task in assignment.tasks}
        with (
            confined_plan(assignment, [], trust_submissions=trust) as (plan, confinement),
            Sandbox(plan) as sandbox,
        ):
            judge = Judge(assignment, seed)
            while True:
                with tempfile.TemporaryDirectory() as folder:
                    for item in request.submission:
                        copying.write(item, Path(folder))
                    path = Path(folder, request.submission[0].parts[0])
                    due = [tasks[id] for id in request.exercises]
                    results = judge.attempt_file(path, due, sandbox)
                yield [Verdict(result, confinement) for result in results]
                request = pickle.load(requests)
    except InputError as error:
        yield InputError(str(error))
