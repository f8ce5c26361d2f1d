"""Starts a Python or R worker through a fork server. `fresh.py` does without one."""

import os
import site
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
import psutil

from fairdraw.sandbox.confinement.plan import Plan
from fairdraw.sandbox.limits import MEGABYTE, OWN_FOLDERS, Limits
from fairdraw.sandbox.messages import Unload
from fairdraw.sandbox.protocol import FREE, Channel
from fairdraw.sandbox.scratch import Scratch

#: Nothing else of the instructor's environment is passed on.
_INHERITED = (
    *("PATH", "PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH"),
    # What Windows's own libraries, and those that ask who and where they are, count on.
    *("COMSPEC", "PROCESSOR_ARCHITECTURE", "SYSTEMDRIVE", "SYSTEMROOT", "USERNAME", "WINDIR"),
    # Set on processors that OpenBLAS misjudges, where it would compute wrongly without them.
    *("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"),
)

#: Libraries that are slow to import, so the server imports them when a job first needs them.
WARM = (
    "matplotlib.pyplot",
    "pandas",
    "scipy.integrate",
    "scipy.linalg",
    "scipy.optimize",
    "scipy.special",
    "scipy.stats",
    "seaborn",
    "sklearn",
    "statsmodels.api",
    "sympy",
    "torch._dynamo",
    "tqdm",
)

#: A fork's limits hold for its whole life. So it is kept for another job only while it has used
#: next to nothing of them: less than this much CPU time, and this much more memory than its server.
_MOST_KEPT_SECONDS = 2.0
_MOST_KEPT_GROWTH = 32 * MEGABYTE


class SandboxError(Exception):
    """A worker could not start or finish, through no fault of the student's."""


@dataclass(frozen=True)
class Worker:
    channel: Channel
    process: psutil.Process
    #: Kills whatever is left, and returns the exit status: negative for a signal.
    end: Callable[[], int]
    #: Asks the worker to undo its job. If it does, its process is kept for the next.
    unload: Callable[[], None] = lambda: None
    #: The CPU seconds that the process had used before this job.
    cpu_before: float = 0.0


def can_fork() -> bool:
    """Only Linux does. On macOS, NumPy loads system libraries that may crash after a fork."""
    return sys.platform == "linux" and not os.environ.get("FAIRDRAW_NO_FORK")


class Launcher:
    """Starts one worker at a time, in a clean environment."""

    def __init__(self, plan: Plan, environment: Mapping[str, str] | None = None) -> None:
        self.scratch = Scratch(Path(plan.root))
        self._environment = {**(environment or {})}
        if plan.own_folders:
            self._environment[OWN_FOLDERS] = os.pathsep.join(plan.own_folders)
        self._closed = False

    def start(self, limits: Limits, imports: Iterable[str]) -> Worker:
        raise NotImplementedError

    def end_kept(self) -> None:
        """End the process that was kept for another job, if one was."""

    def close(self) -> None:
        """Kill the running worker. Another thread may call this, to cut a job short."""
        self._closed = True

    def _unloads(self, channel: Channel, process: psutil.Process, most_bytes: int) -> bool:
        """Ask a worker to undo its job. Say if it did, and now holds at most this much memory."""
        with suppress(OSError, psutil.Error):
            channel.send(Unload())
            if channel.incoming.read(len(FREE)) == FREE and process.memory_info().rss <= most_bytes:
                self.scratch.empty()  # On Windows this fails if it still has a file open.
                return True
        return False

    def _spawn(self, command: list[str], **options: object) -> subprocess.Popen[bytes]:
        if self._closed:
            raise CancelledError
        home = str(self.scratch.path)
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ} | {
            **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"), home),
            # A second BLAS thread would spin on the CPU clock, and hang under a process limit.
            # Each of Numba's would have a generator of its own, which nothing could seed.
            **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")},
            "VECLIB_MAXIMUM_THREADS": "1",
            "JOBLIB_MULTIPROCESSING": "0",
            "MALLOC_ARENA_MAX": "1",  # Or each thread would reserve 64 MB of the memory limit.
            "MPLBACKEND": "Agg",
            "PYTHONHASHSEED": "0",
            "PYTHONUSERBASE": site.getuserbase(),
            "PYTHONUTF8": "1",
            **self._environment,
        }
        # Ctrl-C is for the judge alone. In a worker it would look like the student's error.
        if sys.platform == "win32":
            options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP
        popen: Callable[..., subprocess.Popen[bytes]] = subprocess.Popen
        return popen(command, env=environment, cwd=home, start_new_session=True, **options)


@dataclass
class _Fork:
    channel: Channel
    process: psutil.Process
    limits: Limits
    #: The slow libraries that its server had imported.
    warm: frozenset[str]
    cpu_seconds: float = 0.0

    def suits(self, limits: Limits, warm: Iterable[str]) -> bool:
        """Whether another job would run here as it would in a new fork."""
        is_young = self.cpu_seconds < _MOST_KEPT_SECONDS
        return is_young and self.limits == limits and self.warm.issuperset(warm)


class ForkLauncher(Launcher):
    """Starts one worker at a time, each a fork of a warm and confined server."""

    def __init__(
        self,
        plan: Plan,
        server: str = "server",
        arguments: Sequence[str] = (),
        environment: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(plan, environment)
        self._control, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        with theirs:
            self._server = self._spawn(
                [*python_command(server), str(theirs.fileno()), *arguments],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self._errors,
            )
        own = msgspec.structs.replace(plan, scratch=self.scratch.path.name)
        self._control.send(msgspec.json.encode(own))
        self._server_process = psutil.Process(self._server.pid)
        self._warm: set[str] = set()
        #: The worker that waits for the same student's next job.
        self._kept: _Fork | None = None

    def start(self, limits: Limits, imports: Iterable[str]) -> Worker:
        fork = self._take(limits, to_warm(imports))

        def unload() -> None:
            with suppress(psutil.Error):
                most_bytes = self._server_process.memory_info().rss + _MOST_KEPT_GROWTH
                if self._unloads(fork.channel, fork.process, most_bytes):
                    fork.process.suspend()  # Nothing watches it until its next job.
                    fork.cpu_seconds = sum(fork.process.cpu_times()[:2])
                    self._kept = fork

        def end() -> int:
            return 0 if self._kept is fork else self._end(fork)

        return Worker(fork.channel, fork.process, end, unload, fork.cpu_seconds)

    def end_kept(self) -> None:
        if kept := self._kept:
            self._kept = None
            self._end(kept)

    def close(self) -> None:
        if kept := self._kept:
            self._kept = None
            kept.channel.close()
        self._control.close()
        self._server.kill()
        self._server.wait()
        self._errors.close()

    def _take(self, limits: Limits, warm: list[str]) -> _Fork:
        if (kept := self._kept) and kept.suits(limits, warm):
            with suppress(psutil.Error):
                kept.process.resume()
                self._kept = None
                return kept
        self.end_kept()
        return self._fork(limits, warm)

    def _fork(self, limits: Limits, warm: list[str]) -> _Fork:
        self._warm.update(warm)
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                process = psutil.Process(self._ask((limits, warm), theirs.fileno()))
            channel = Channel(ours.makefile("rb"), ours.makefile("wb"))
        fork = _Fork(channel, process, limits, frozenset(self._warm))
        if not channel.incoming.read(1):
            self._end(fork)
            raise SandboxError("a worker could not apply its limits")
        return fork

    def _end(self, fork: _Fork) -> int:
        fork.channel.close()
        return self._ask(0)

    def _ask(self, request: object, *descriptors: int) -> int:
        try:
            socket.send_fds(self._control, [msgspec.json.encode(request)], descriptors)
            return int(self._control.recv(32))
        except (OSError, ValueError):
            self._server.wait()
            self._errors.seek(0)
            cause = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise SandboxError(f"the fork server stopped: {cause or 'it was killed'}") from None


def to_warm(imports: Iterable[str]) -> list[str]:
    """The slow libraries that a job's imports lie in."""
    # These two load no submodule on demand, so what `import matplotlib` gives a student would
    # otherwise depend on what an earlier student imported.
    eager = {"matplotlib": "matplotlib.pyplot", "statsmodels": "statsmodels.api"}
    wanted = [eager.get(name.partition(".")[0], name) for name in imports]
    warm = []
    for library in WARM:
        if any(f"{name}.".startswith(f"{library}.") for name in wanted):
            warm.append(library)
    return warm


def python_command(module: str) -> list[str]:
    return [sys.executable, "-P", "-m", f"fairdraw.sandbox.{module}"]


def kill(process: psutil.Process) -> list[psutil.Process]:
    """Kill a process and all that it has started, and return them."""
    family = [process]
    with suppress(psutil.Error):
        family += process.children(recursive=True)
    for member in family:
        with suppress(psutil.Error):
            member.kill()
    return family
