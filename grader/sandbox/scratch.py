"""The one folder in which a worker may write. Nothing in it outlives the job."""

import errno
import os
import shutil
import sys
import tempfile
import uuid
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from fairdraw.sandbox.limits import LARGEST_FILE, LARGEST_SCRATCH, MOST_SCRATCH_ENTRIES
from fairdraw.submissions.disk import storable


class Scratch:
    def __init__(self, root: Path) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="scratch-", dir=root))
        #: What `furnish` put here, which does not count against the student.
        self._given_bytes = self._given_entries = 0

    @cached_property
    def _data(self) -> list[Path]:
        data = self.path.parent / "data"
        return [file.relative_to(data) for file in data.rglob("*") if file.is_file()]

    def furnish(self, own_files: Mapping[str, bytes], *, as_copies: bool = False) -> None:
        """Lay out the assignment's data files and then, where there is room, the student's own.

        Only data files that are laid out `as_copies` can be written to.
        """
        self.empty()
        for name in self._data:
            place = self.path / name
            place.parent.mkdir(parents=True, exist_ok=True)
            if as_copies or sys.platform == "win32":  # Links need a privilege there.
                shutil.copyfile(self.path.parent / "data" / name, place)
            else:
                place.symlink_to(Path(*[".."] * len(name.parts), "data", name))
        for own, content in own_files.items():
            place = self.path / storable(own)
            with suppress(FileExistsError, NotADirectoryError):
                place.parent.mkdir(parents=True, exist_ok=True)
                with place.open("xb") as file:
                    file.write(content)
        given = list(self.path.rglob("*"))
        for path in given:
            if not path.is_symlink():
                path.chmod(0o777)  # The worker may be another user. No one else can get in here.
        self._given_bytes, self._given_entries = sum(p.lstat().st_size for p in given), len(given)

    def is_overfull(self) -> bool:
        size, entries, folders = -self._given_bytes, -self._given_entries, [self.path]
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

    def lacks_room(self) -> bool:
        """Whether the disk, or the instructor's share of it, has no room for a worker's file."""
        try:
            with tempfile.TemporaryFile(dir=self.path.parent, buffering=0) as trial:
                trial.write(bytes(8192))
            return shutil.disk_usage(self.path.parent).free < LARGEST_FILE
        except OSError as error:
            return error.errno in (errno.ENOSPC, errno.EDQUOT)

    def empty(self) -> None:
        """Remove everything in the folder.

        Folders are moved up before they are emptied, so no depth or permission can stop this.
        """
        while entries := list(self.path.iterdir()):
            for entry in filter(_unlink_or_open, entries):
                for child in filter(_unlink_or_open, list(entry.iterdir())):
                    child.rename(self.path / uuid.uuid4().hex)
                entry.rmdir()


def _unlink_or_open(path: Path) -> bool:
    """Remove a file or link. Make a folder accessible instead, and say that it is one."""
    if path.is_symlink() or not path.is_dir():
        if sys.platform == "win32" and not path.is_symlink():
            path.chmod(0o600)  # Windows does not delete what is read-only.
        path.unlink()
        return False
    path.chmod(0o700)
    return True
