"""Leaves no temporary file behind, even when the command is killed."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

# Its input ends once the command and every judge have died. The pause lets their workers follow.
_SWEEPER = """
import sys
sys.stdin.read()
import shutil, time
time.sleep(0.2)
shutil.rmtree(sys.argv[1], ignore_errors=True)
"""


@contextmanager
def own_temporary_folder() -> Iterator[None]:
    """Keep all temporary files, which include copies of students' work, in one watched folder."""
    with (
        tempfile.TemporaryDirectory(prefix="fairdraw-", ignore_cleanup_errors=True) as folder,
        subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _SWEEPER, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as sweeper,
    ):
        usual, tempfile.tempdir = tempfile.tempdir, folder
        try:
            yield
        finally:
            tempfile.tempdir = usual
            sweeper.kill()
