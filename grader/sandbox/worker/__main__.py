"""A worker started afresh, where there is no fork. It speaks over standard input and output.

Its arguments are the judge's process id, and the modules that every job will import. Before each
job it reads a line of further modules, and answers with its own id.
"""

import gc

gc.disable()  # All that the imports make will stay.

import os
import sys
import threading
import time

from fairdraw.sandbox.patches import import_ahead
from fairdraw.sandbox.protocol import Channel
from fairdraw.sandbox.worker.jobs import do_and_undo
from fairdraw.sandbox.worker.session import serve


def _do_jobs(channel: Channel) -> None:
    import_ahead(sys.argv[2:])
    while request := channel.incoming.readline():
        import_ahead(request.decode().split())
        gc.enable()
        channel.say(b"%d\n" % os.getpid())
        if not do_and_undo(channel):
            return


def _die_with(judge: int) -> None:
    """Wait for the judge's process to end, and then exit.

    To import psutil for this would add a tenth to the time that a worker takes to start.
    """
    if sys.platform == "win32":
        import _winapi

        handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, judge)
        _winapi.WaitForSingleObject(handle, _winapi.INFINITE)
    else:
        while os.getppid() == judge:
            time.sleep(0.1)
    os._exit(1)


if __name__ == "__main__":
    gc.freeze()
    threading.Thread(target=_die_with, args=[int(sys.argv[1])], daemon=True).start()
    serve(_do_jobs, 0, 1, os.open(os.devnull, os.O_RDWR))
