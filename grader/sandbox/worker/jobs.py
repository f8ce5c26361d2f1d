"""Does one student's jobs in turn, and undoes each, so that the next finds nothing of it."""

import gc
import os
import sys
import warnings

import numpy as np

from fairdraw.sandbox.patches import undo
from fairdraw.sandbox.protocol import FREE, Channel
from fairdraw.sandbox.worker.calling import compiled_binding
from fairdraw.sandbox.worker.cells import close_figures
from fairdraw.sandbox.worker.session import do_job


def do_jobs(channel: Channel) -> None:
    while do_and_undo(channel):
        pass


def do_and_undo(channel: Channel) -> bool:
    """Do one job, and return whether this process is fit for another."""
    path, finders = [*sys.path], [*sys.meta_path]
    with warnings.catch_warnings(), np.errstate(**np.geterr()):
        if not do_job(channel):
            return False
    undo()
    sys.path[:], sys.meta_path[:] = path, finders
    sys.path_importer_cache.pop(os.getcwd(), None)  # noqa: PTH109
    compiled_binding.cache_clear()  # It would keep the student's globals alive.
    close_figures()  # pandas may have drawn one.
    gc.collect()  # This closes the files that the code left open, which Windows could not delete.
    channel.say(FREE)
    return True
