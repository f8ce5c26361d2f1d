"""An instructor's code runs in the assignment's folder, wherever the command was typed."""

import threading
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

#: A process has one working folder, so its threads take turns.
_turn = threading.RLock()


@contextmanager
def working_in(folder: Path | None) -> Iterator[None]:
    """Without a folder, nothing changes and nobody waits."""
    if folder is None:
        yield
    else:
        with _turn, chdir(folder):
            yield
