"""The fork server: a warm Python that forks throwaway workers, one at a time.

It is started by exec with a clean environment, and is never told a seed or a line of anyone's
code, because a forked child could read even what the server has deleted. It confines itself once,
and each worker inherits that and adds its own limits.
"""

import gc
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NoReturn

import msgspec

from fairdraw.sandbox.confinement.plan import Plan
from fairdraw.sandbox.confinement.restrict import Restrictions
from fairdraw.sandbox.limits import Limits
from fairdraw.sandbox.patches import import_ahead

_LONGEST_REQUEST = 2**20

#: A worker's life, given the descriptors for each way of its channel, and for the null device.
Serve = Callable[[int, int, int], NoReturn]


def main(serve: Serve) -> None:
    with suppress(ConnectionError):
        _fork_workers(serve)


def _fork_workers(serve: Serve) -> None:
    """Each request brings the descriptor of a new worker's channel, or ends the present worker."""
    control = socket.socket(fileno=int(sys.argv[1]))
    plan = msgspec.json.decode(control.recv(_LONGEST_REQUEST), type=Plan)
    restrictions = Restrictions(plan)
    gc.freeze()  # A collection would touch, and so copy, every page that a worker shares.
    while True:
        request, descriptors, *_ = socket.recv_fds(control, _LONGEST_REQUEST, 1)
        if not request:
            return
        limits, warm = msgspec.json.decode(request, type=tuple[Limits, list[str]])
        import_ahead([*warm, *plan.preload])
        restrictions.prepare()
        if not (worker := os.fork()):
            control.close()
            _work(serve, descriptors[0], restrictions, limits)
        os.close(descriptors[0])
        try:
            control.send(b"%d" % worker)
            control.recv(1)
        finally:
            # Until it is reaped, the worker's id cannot be given to any other process.
            os.kill(worker, signal.SIGKILL)
            with suppress(ProcessLookupError):
                os.killpg(worker, signal.SIGKILL)
            _, status = os.waitpid(worker, 0)
        control.send(b"%d" % os.waitstatus_to_exitcode(status))


def _work(serve: Serve, channel: int, restrictions: Restrictions, limits: Limits) -> NoReturn:
    try:
        os.setsid()
        restrictions.impose(limits)
        os.write(channel, b"\n")  # Tells the judge that whatever happens next is the student's.
        serve(channel, channel, sys.stdin.fileno())
    finally:
        os._exit(1)


if __name__ == "__main__":
    from fairdraw.sandbox.worker import jobs, session

    main(partial(session.serve, jobs.do_jobs))
