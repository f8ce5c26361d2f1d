"""Starts workers where there is no fork: each is a new Python or R, started before it is needed."""

import ctypes
import os
import secrets
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from weakref import WeakSet

import psutil
from platformdirs import user_cache_path

from fairdraw.sandbox.confinement.plan import Plan
from fairdraw.sandbox.installation import R_WORKER, RInstallation
from fairdraw.sandbox.launch import Launcher, SandboxError, Worker, kill, python_command, to_warm
from fairdraw.sandbox.limits import MEGABYTE, Limits
from fairdraw.sandbox.protocol import Channel

#: Seconds to wait for another process or thread to get on.
_PATIENCE = 0.2
#: On Windows, an exit status from here on is a fault that the system met, such as a bad address.
_WINDOWS_FAULTS = 0xC0000000
#: A worker that holds more memory than this between jobs would take from the next one's limit.
_MOST_KEPT_BYTES = 400 * MEGABYTE


@dataclass
class _Started:
    """A process that is, or will be, a worker."""

    popen: subprocess.Popen[bytes]
    #: Its channel or, for an R that has yet to call, where it will call and with what password.
    link: Channel | tuple[socket.socket, bytes]

    def kill(self) -> None:
        """Kill the process and all that it has started, as on Windows Rscript starts R."""
        if sys.platform == "win32":
            with suppress(psutil.Error):
                psutil.wait_procs(kill(psutil.Process(self.popen.pid)), timeout=5)
        elif self.popen.returncode is None:
            with suppress(OSError):
                os.killpg(self.popen.pid, signal.SIGKILL)

    def end(self) -> int:
        self.kill()
        (self.link if isinstance(self.link, Channel) else self.link[0]).close()
        status = self.popen.wait()
        return -signal.SIGSEGV if status >= _WINDOWS_FAULTS else status


class FreshLauncher(Launcher):
    def __init__(self, plan: Plan, environment: Mapping[str, str]) -> None:
        super().__init__(plan, environment)
        self._ahead: _Started | None = None
        #: The process that has a job, and the one that waits for the same student's next.
        self._busy: _Started | None = None
        self._kept: _Started | None = None
        self._is_first = True
        _launchers.add(self)
        _watch_for_ctrl_c()

    def start(self, limits: Limits, imports: Iterable[str]) -> Worker:
        started = self._busy = self._take()
        try:
            channel = self._prepare(started, limits, imports)
            process = psutil.Process(int(channel.incoming.readline()))
            cpu_before = sum(process.cpu_times()[:2])
        except (OSError, ValueError, psutil.Error):
            raise SandboxError(f"a worker stopped as it started (status {started.end()})") from None

        def unload() -> None:
            if self._unloads(channel, process, _MOST_KEPT_BYTES):
                self._kept = started

        def end() -> int:
            self._busy = None
            return 0 if self._kept is started else started.end()

        return Worker(channel, process, end, unload, cpu_before)

    def end_kept(self) -> None:
        if kept := self._kept:
            self._kept = None
            kept.end()

    def start_ahead(self) -> None:
        self._ahead = self._ahead or self._begin()

    def kill_busy(self) -> None:
        if busy := self._busy:
            busy.kill()

    def close(self) -> None:
        super().close()
        self.kill_busy()
        self.end_kept()
        if ahead := self._ahead:
            self._ahead = None
            ahead.end()

    def _take(self) -> _Started:
        if (kept := self._kept) and kept.popen.poll() is None:
            self._kept = None
            return kept
        self.end_kept()
        taken, self._ahead = self._ahead or self._begin(), None
        if not self._is_first:  # A self-check seldom needs a second.
            self.start_ahead()
        self._is_first = False
        return taken

    def _begin(self) -> _Started:
        raise NotImplementedError

    def _prepare(self, started: _Started, limits: Limits, imports: Iterable[str]) -> Channel:
        """Tell the process of its job. It answers with its id when it is ready."""
        raise NotImplementedError


_launchers: WeakSet[FreshLauncher] = WeakSet()


@cache  # This also keeps the handler alive.
def _watch_for_ctrl_c() -> object:
    """Have Ctrl-C end the workers. On Windows it does not break off a wait for one."""

    def handle(event: int) -> bool:
        for launcher in [*_launchers]:
            # By then Python has noted the interruption, so the worker's death is no verdict.
            threading.Timer(_PATIENCE, launcher.kill_busy).start()
        return False  # Python's own handler comes next.

    handler = None
    if sys.platform == "win32":
        handler = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_ulong)(handle)
        ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, True)
    return handler


class FreshPython(FreshLauncher):
    def __init__(self, plan: Plan) -> None:
        # Or each worker would list this machine's fonts anew, which can take a minute.
        environment = {"MPLCONFIGDIR": str(user_cache_path("fairdraw") / "matplotlib")}
        self._command = [*python_command("worker"), str(os.getpid()), *plan.preload]
        if sys.platform == "win32" and sys.prefix != sys.base_prefix:
            # A virtual environment's python.exe only starts the real one, which hangs for ever if
            # that is killed half-way. `multiprocessing` passes it by in the same way.
            environment["__PYVENV_LAUNCHER__"] = sys.executable
            self._command[0] = vars(sys)["_base_executable"]
        super().__init__(plan, environment)
        self.start_ahead()

    def _begin(self) -> _Started:
        popen = self._spawn(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert popen.stdin
        assert popen.stdout
        return _Started(popen, Channel(popen.stdout, popen.stdin))

    def _prepare(self, started: _Started, limits: Limits, imports: Iterable[str]) -> Channel:
        assert isinstance(started.link, Channel)
        # A fork server imports PyTorch's compiler once, in case. Here it would be for every job.
        warm = [name for name in to_warm(imports) if name != "torch._dynamo"]
        started.link.say(f"{' '.join(warm)}\n".encode())
        return started.link


class FreshR(FreshLauncher):
    """Base R can write only text to standard output, so a worker calls back on a loopback port."""

    def __init__(self, plan: Plan, r: RInstallation) -> None:
        # R makes a temporary folder as it starts, when the scratch folder may be another job's.
        super().__init__(plan, r.environment | {"TMPDIR": plan.root})
        self._rscript = r.rscript
        self._warming = f"warm_up(rawToChar(as.raw(c{(*os.fsencode(r.bytecode),)})))"

    def _begin(self) -> _Started:
        popen = self._spawn(
            [self._rscript, "--vanilla", "-"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        listener, password = socket.create_server(("127.0.0.1", 0)), secrets.token_hex()
        life = f"{self._warming}; dial({listener.getsockname()[1]}, '{password}'); serve()"
        assert popen.stdin
        with suppress(OSError), popen.stdin as script:
            script.write(f"evalq({{ {life} }}, {R_WORKER})\n".encode())
        return _Started(popen, (listener, password.encode()))

    def _prepare(self, started: _Started, limits: Limits, imports: Iterable[str]) -> Channel:
        assert isinstance(started.link, tuple)
        listener, password = started.link
        with listener:
            started.link = channel = _answer(listener, started.popen, password)
        channel.say(b"%f\n" % limits.lifetime_seconds)
        return channel


def _answer(listener: socket.socket, popen: subprocess.Popen[bytes], password: bytes) -> Channel:
    """The channel to the caller that knows the password: anyone on this machine can call."""
    listener.settimeout(_PATIENCE)
    while popen.poll() is None:
        with suppress(OSError), listener.accept()[0] as caller:
            caller.settimeout(25 * _PATIENCE)
            if caller.recv(len(password)) == password:
                caller.settimeout(None)
                caller.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                return Channel(caller.makefile("rb"), caller.makefile("wb"))
    raise ConnectionError
