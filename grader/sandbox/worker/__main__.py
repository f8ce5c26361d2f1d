"""A worker started afresh, where there is no fork. It speaks over standard input and output."""

import os
import threading

import psutil

from fairdraw.sandbox.worker.session import serve


def _die_with(parent: psutil.Process) -> None:
    parent.wait()
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_die_with, args=[psutil.Process(os.getppid())], daemon=True).start()
    serve(0, 1, os.open(os.devnull, os.O_RDWR))
