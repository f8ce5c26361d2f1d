"""The judge's two ways to start an R worker: through a fork server, or afresh."""

import secrets
import socket
import subprocess
from collections.abc import Iterable
from contextlib import suppress

from msgspec.structs import replace

from fairdraw.sandbox.confinement.plan import Plan
from fairdraw.sandbox.launch import ForkLauncher, Launcher, SandboxError, Worker, can_fork
from fairdraw.sandbox.limits import LOADING_SECONDS, Limits
from fairdraw.sandbox.protocol import Channel
from fairdraw.sandbox.r.installation import WORKER, Installation, find_r
from fairdraw.submissions.program import Unreadable

_PATIENCE = 0.2


def launch_r(plan: Plan) -> Launcher:
    r = find_r()
    if can_fork() and r.shared_library.exists():
        return ForkLauncher(
            replace(plan, preload=[]), "r.server", [str(r.shared_library)], r.environment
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

    def __init__(self, plan: Plan, r: Installation) -> None:
        super().__init__(plan, r.environment)
        self._rscript = r.rscript

    def start(self, limits: Limits, imports: Iterable[str]) -> Worker:
        password = secrets.token_hex()
        # The judge keeps the time. This limit ends a worker whose judge was killed.
        seconds = limits.cpu_seconds + LOADING_SECONDS + 10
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
                life = f"{dial}; setTimeLimit(cpu = {seconds}); serve()"
                script.write(f"evalq({{ {life} }}, {WORKER})\n".encode())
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
