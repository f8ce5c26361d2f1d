"""Cloned repositories. Git is never run and `.git/config` never read: either can start programs."""

import os
from contextlib import closing
from datetime import datetime, timedelta, timezone
from pathlib import Path

from fairdraw.lms.downloads.parcels import Entry, Parcel, Sorted
from fairdraw.reports.records import HandIn, Person
from fairdraw.submissions.files import is_folder


def read(entries: list[Entry]) -> Sorted:
    clones = {entry for entry in entries if entry.is_folder and is_folder(entry.path / ".git")}
    return [_parcel(e) for e in entries if e in clones], [e for e in entries if e not in clones]


def _parcel(entry: Entry) -> Parcel:
    time = _commit_time(entry.path / ".git")
    hand_in = HandIn(
        people=[Person(id=entry.name)], platform="git", platform_id=entry.name, time=time
    )
    return Parcel(entry.name, hand_in, [("", entry)])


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
        return all(
            _is_plain(e.path)
            if e.is_dir(follow_symlinks=False)
            else e.is_file(follow_symlinks=False)
            for e in entries
        )
