"""The one folder in which a worker may write. Nothing in it outlives the job."""

import os
import shutil
import sys
import tempfile
import uuid
from pathlib import Path

from fairdraw.sandbox.limits import LARGEST_SCRATCH, MOST_SCRATCH_ENTRIES


class Scratch:
    def __init__(self, root: Path) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="scratch-", dir=root))
        self._data = root / "data"

    def furnish(self) -> None:
        """Put the assignment's data files where the student's code looks for them."""
        for entry in self._data.iterdir():
            if sys.platform == "win32":  # Links need a privilege there.
                (shutil.copytree if entry.is_dir() else shutil.copy)(entry, self.path / entry.name)
            else:
                (self.path / entry.name).symlink_to(Path("..", "data", entry.name))

    def is_overfull(self) -> bool:
        size, entries, folders = 0, 0, [self.path]
        while folders:
            try:
                for entry in list(os.scandir(folders.pop())):
                    size, entries = size + entry.stat(follow_symlinks=False).st_size, entries + 1
                    if size > LARGEST_SCRATCH or entries > MOST_SCRATCH_ENTRIES:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(Path(entry))
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:  # Too deep or closed to us, and so it could hide anything.
                return True
        return False

    def empty(self) -> None:
        """Folders are moved up before they are emptied, so no depth or permission can stop this."""
        while entries := list(self.path.iterdir()):
            for entry in filter(_unlink_or_open, entries):
                for child in filter(_unlink_or_open, list(entry.iterdir())):
                    child.rename(self.path / uuid.uuid4().hex)
                entry.rmdir()


def _unlink_or_open(path: Path) -> bool:
    """Remove a file or link. Make a folder accessible instead, and say that it is one."""
    if path.is_symlink() or not path.is_dir():
        path.unlink()
        return False
    path.chmod(0o700)
    return True
