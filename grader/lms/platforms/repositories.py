"""Cloned repositories. Git is never run and `.git/config` never read: either can start programs."""

import os
from contextlib import closing
from datetime import datetime, timedelta, timezone
from pathlib import Path

from fairdraw.lms.platforms.base import Claimed, DownloadedFile, UploadFiles
from fairdraw.lms.platforms.plain import PlainFiles
from fairdraw.reports.records import Person
from fairdraw.submissions.files import is_folder


class Repositories(PlainFiles):
    name = "git"
    is_whole = True
    holds_history = True

    def claim(self, files: list[DownloadedFile]) -> Claimed:
        found, others = [], []
        for file in files:
            if file.is_folder and is_folder(file.path / ".git"):
                time = _commit_time(file.path / ".git")
                upload = self.upload(file.name, [Person(id=file.name)], file.name, time=time)
                found.append(UploadFiles(upload, [("", file)]))
            else:
                others.append(file)
        return found, others

    def order(self, time: str | None) -> None:
        """None, since a commit's time is whatever the student's clock said."""


def _commit_time(git: Path) -> str | None:
    """When the commit that is checked out was made, by its committer's clock."""
    from dulwich.object_store import DiskObjectStore
    from dulwich.objects import Commit
    from dulwich.refs import HEADREF, DiskRefsContainer

    try:
        if not _is_plain(git):
            return None
        with closing(DiskObjectStore(git / "objects")) as store:
            commit = store[DiskRefsContainer(git)[HEADREF]]
            assert isinstance(commit, Commit)
            zone = timezone(timedelta(seconds=commit.commit_timezone))
            return datetime.fromtimestamp(commit.commit_time, zone).isoformat()
    except Exception:  # An empty or damaged history has no time, and its files are still graded.
        return None


def _is_plain(folder: str | Path) -> bool:
    """Whether it holds only files and folders: a link or a pipe could be read for ever."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                if not _is_plain(entry.path):
                    return False
            elif not entry.is_file(follow_symlinks=False):
                return False
    return True
