"""A judge on a Dask worker's machine, in a process of its own.

There it has a core to itself, and no module of an earlier run's exercises lingers. It reads the
setup and then requests, which the worker pickles and no student's code can reach.
"""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import IO, NamedTuple

from fairdraw.assignment.file import read_assignment
from fairdraw.assignment.packing import PINNED, files_of
from fairdraw.errors import InputError
from fairdraw.grading.judging import Job, JudgedResult, Setup, attempt_job
from fairdraw.judge.confining import confined_plan
from fairdraw.judge.imported.solutions import require_solutions_to_pass
from fairdraw.judge.judge import Judge
from fairdraw.reports.files import write_atomically
from fairdraw.sandbox.sandbox import Sandbox
from fairdraw.submissions import copying

MOST_BYTES = 1_000_000_000


@dataclass(frozen=True)
class PackedSetup:
    """A setup as it travels: the assignment's own files, for the worker to compile."""

    #: By their paths from a folder that holds them all. The assignment file is the first.
    files: dict[str, bytes]
    #: Of each exercise, by id.
    fingerprints: dict[str, str]
    versions: dict[str, str]
    seed: int
    trust_submissions: bool

    @classmethod
    def of(cls, setup: Setup) -> "PackedSetup":
        files = files_of(setup.assignment)
        if sum(path.stat().st_size for path in files.values()) > MOST_BYTES:
            sheet = setup.assignment.sources[0]
            raise InputError(f"{sheet}: its files are over 1 GB, too much to send to a cluster.")
        return cls(
            {name: path.read_bytes() for name, path in files.items()},
            {task.exercise.id: task.fingerprint for task in setup.assignment.tasks},
            {name: version(name) for name in ("fairdraw", *PINNED)},
            setup.seed,
            setup.trust_submissions,
        )

    def unpack(self, home: Path) -> Setup:
        """The setup again, or an InputError if it would not give the same results here."""
        for name, wanted in self.versions.items():
            if version(name) != wanted:
                raise InputError(f"it has {name} {version(name)}. Install {wanted}, as here.")
        for name, content in self.files.items():
            write_atomically(home / name, content)
        assignment = read_assignment(home / next(iter(self.files)))
        for task in assignment.tasks:
            if task.fingerprint != self.fingerprints[task.exercise.id]:
                raise InputError(
                    f"its code for {task.exercise.id} differs from this machine's. Install the same"
                    " fairdraw and packs of exercises on both."
                )
        return Setup(assignment, self.seed, self.trust_submissions)


class PackedJob(NamedTuple):
    submission: list[copying.Item]
    exercises: list[str]
    calls: dict[str, str]


class JudgeProcess:
    """The worker's end."""

    def __init__(self, packed: PackedSetup) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import main; main()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )
        self._unsent = [packed]

    def ask(self, request: PackedJob) -> list[JudgedResult] | InputError | None:
        """The verdicts, why this machine cannot give any, or None if the judge has died."""
        assert self._process.stdin
        assert self._process.stdout
        try:
            for message in *self._unsent, request:
                pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()
            self._unsent = []
            reply: list[JudgedResult] | InputError = pickle.load(self._process.stdout)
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
    packed = pickle.load(sys.stdin.buffer)
    # However the worker ends, its pipes close, and the copies of solutions and submissions go.
    with (
        tempfile.TemporaryDirectory(prefix="fairdraw-") as home,
        suppress(EOFError, BrokenPipeError),
    ):
        tempfile.tempdir = home
        for reply in _replies(packed, sys.stdin.buffer, Path(home)):
            pickle.dump(reply, replies)
            replies.flush()
        # After a refusal the worker ends this process, which must not cut the removal short.
        replies.close()
        sys.stdin.buffer.read()


def _replies(
    packed: PackedSetup, requests: IO[bytes], home: Path
) -> Iterator[list[JudgedResult] | InputError]:
    request: PackedJob = pickle.load(requests)
    try:
        assignment, seed, trust = packed.unpack(home / "assignment")
        tasks = {task.exercise.id: task for task in assignment.tasks}
        with (
            confined_plan(assignment, [], trust_submissions=trust) as (plan, confinement),
            Sandbox(plan) as sandbox,
        ):
            require_solutions_to_pass(assignment, plan)
            judge = Judge(assignment, seed, prepare=[])
            while True:
                with tempfile.TemporaryDirectory() as folder:
                    for item in request.submission:
                        copying.write(item, Path(folder))
                    path = Path(folder, request.submission[0].parts[0])
                    due = [tasks[id] for id in request.exercises]
                    results = attempt_job(Job(path, due, request.calls), judge, sandbox)
                yield [JudgedResult(result, confinement) for result in results]
                request = pickle.load(requests)
    except InputError as error:
        yield InputError(str(error))
