"""The judge's two ways to start a Python or R worker: through a fork server, or afresh."""

import os
import secrets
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
from fairdraw.sandbox.installation import R_WORKER, RInstallation, find_r
from fairdraw.sandbox.limits import OWN_FOLDERS, Limits
from fairdraw.sandbox.protocol import Channel
from fairdraw.sandbox.scratch import Scratch
from fairdraw.submissions.program import Unreadable

#: Nothing else of the instructor's environment is passed on.
_INHERITED = (
    *("PATH", "PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH", "SYSTEMROOT"),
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


#: Seconds between looks at whether a fresh R is still starting.
_PATIENCE = 0.2


class SandboxError(Exception):
    """A worker could not start or finish, through no fault of the student's."""


@dataclass(frozen=True)
class Worker:
    channel: Channel
    #: The worker's processes as they are now.
    processes: Callable[[], list[psutil.Process]]
    #: Kills whatever is left, and returns the exit status: negative for a signal.
    end: Callable[[], int]


def can_fork() -> bool:
    """Forking a process that has loaded macOS's system libraries is unsafe, so only Linux does."""
    return sys.platform == "linux" and not os.environ.get("FAIRDRAW_NO_FORK")


class Launcher:
    """Starts one worker at a time, each a fresh Python."""

    def __init__(self, plan: Plan, environment: Mapping[str, str] | None = None) -> None:
        self.scratch = Scratch(Path(plan.root))
        self._environment = {**(environment or {})}
        if plan.own_folders:
            self._environment[OWN_FOLDERS] = os.pathsep.join(plan.own_folders)
        self._latest: subprocess.Popen[bytes] | None = None
        self._closed = False

    def start(self, limits: Limits, imports: Iterable[str]) -> Worker:
        process = self._spawn(_python("worker"), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert process.stdin
        assert process.stdout
        return self._worker(process, Channel(process.stdout, process.stdin))

    def close(self) -> None:
        """Kill the running worker. Another thread may call this, to cut a job short."""
        self._closed = True
        if self._latest:
            self._latest.kill()

    def _worker(self, process: subprocess.Popen[bytes], channel: Channel) -> Worker:
        root = psutil.Process(process.pid)

        def processes() -> list[psutil.Process]:
            # On Windows, a virtual environment's Python is a launcher with a child.
            return [root, *root.children(recursive=True)]

        def end() -> int:
            with suppress(psutil.Error):
                kill(processes())
            if sys.platform != "win32":
                with suppress(OSError):
                    os.killpg(process.pid, 9)
            channel.close()
            return process.wait()

        return Worker(channel, processes, end)

    def _spawn(self, command: list[str], **options: object) -> subprocess.Popen[bytes]:
        if self._closed:
            raise CancelledError
        home = str(self.scratch.path)
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ} | {
            **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), home),
            # A second BLAS thread would spin on the CPU clock, and hang under a process limit.
            # Each of Numba's would have a generator of its own, which nothing could seed.
            **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")},
            "JOBLIB_MULTIPROCESSING": "0",
            "MALLOC_ARENA_MAX": "1",  # Or each thread would reserve 64 MB of the memory limit.
            "MPLBACKEND": "Agg",
            "PYTHONHASHSEED": "0",
            "PYTHONUSERBASE": site.getuserbase(),
            "PYTHONUTF8": "1",
            **self._environment,
        }
        popen: Callable[..., subprocess.Popen[bytes]] = subprocess.Popen
        self._latest = popen(command, env=environment, cwd=home, start_new_session=True, **options)
        return self._latest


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
                [*_python(server), str(theirs.fileno()), *arguments],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self._errors,
            )
        own = msgspec.structs.replace(plan, scratch=self.scratch.path.name)
        self._control.send(msgspec.json.encode(own))

    def start(self, limits: Limits, imports: Iterable[str]) -> Worker:
        warm = _to_warm(imports)
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                worker = psutil.Process(self._ask((limits, warm), theirs.fileno()))
            channel = Channel(ours.makefile("rb"), ours.makefile("wb"))

        def end() -> int:
            channel.close()
            return self._ask(0)

        if not channel.incoming.read(1):
            end()
            raise SandboxError("a worker could not apply its limits")
        return Worker(channel, lambda: [worker], end)

    def close(self) -> None:
        self._control.close()
        self._server.kill()
        self._server.wait()
        self._errors.close()

    def _ask(self, request: object, *descriptors: int) -> int:
        try:
            socket.send_fds(self._control, [msgspec.json.encode(request)], descriptors)
            return int(self._control.recv(32))
        except (OSError, ValueError):
            self._server.wait()
            self._errors.seek(0)
            cause = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise SandboxError(f"the fork server stopped: {cause or 'it was killed'}") from None


def _to_warm(imports: Iterable[str]) -> list[str]:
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


def launch_r(plan: Plan) -> Launcher:
    r = find_r()
    if can_fork() and r.shared_library.exists():
        return ForkLauncher(
            msgspec.structs.replace(plan, preload=[]),
            "r.server",
            [str(r.shared_library)],
            r.environment,
        )
    if plan.method != "none":
        raise Unreadable(
            f"This is R code, but the R in {r.home} has no shared library, so it cannot be"
            " confined. Install your system's R, as with `sudo apt-get install r-base-core`."
        )
    return RscriptLauncher(plan, r)


class RscriptLauncher(Launcher):
    """Starts one worker at a time, each a fresh R.

    Base R can write only text to standard output, so the worker calls back on a loopback socket.
    """

    def __init__(self, plan: Plan, r: RInstallation) -> None:
        super().__init__(plan, r.environment)
        self._rscript = r.rscript

    def start(self, limits: Limits, imports: Iterable[str]) -> Worker:
        password = secrets.token_hex()
        with socket.create_server(("127.0.0.1", 0)) as listener:
            process = self._spawn(
                [self._rscript, "--vanilla", "-"],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            assert process.stdin
            with suppress(OSError), process.stdin as script:
                dial = f"dial({listener.getsockname()[1]}, '{password}')"
                life = f"{dial}; setTimeLimit(cpu = {limits.lifetime_seconds}); serve()"
                script.write(f"evalq({{ {life} }}, {R_WORKER})\n".encode())
            return self._worker(process, _answer(listener, process, password.encode()))


def _answer(listener: socket.socket, process: subprocess.Popen[bytes], password: bytes) -> Channel:
    """The channel to the caller that knows the password: anyone on this machine can call."""
    listener.settimeout(_PATIENCE)
    while process.poll() is None:
        with suppress(OSError), listener.accept()[0] as caller:
            caller.settimeout(25 * _PATIENCE)
            if caller.recv(len(password)) == password:
                caller.settimeout(None)
                caller.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                return Channel(caller.makefile("rb"), caller.makefile("wb"))
    raise SandboxError(f"R stopped as it started (status {process.returncode})")


def _python(module: str) -> list[str]:
    return [sys.executable, "-P", "-m", f"fairdraw.sandbox.{module}"]


def kill(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
