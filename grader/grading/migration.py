"""Turns the journal of format 1, `memory.json`, into a record.

That journal held the latest attempt of each sender in each download, with the number of the run
that first met it, and absolute paths. Its copies of students' work stay where they are.
"""

import json
import os
from collections import defaultdict
from pathlib import Path

import msgspec
from msgspec import Struct

from fairdraw.grading.record import Attempt, Decided, Download, Record, Reported
from fairdraw.lms.matching import upload_of
from fairdraw.reports.records import HandIn, Results


class _StoredWork(Struct, frozen=True):
    id: str
    hand_in: HandIn
    key: str
    content: str
    source: str
    run: int
    serial: int = 0


class _Memory(Struct, frozen=True):
    seed: int | None = None
    assignment: str = ""
    roster: str | None = None
    individual: bool = False
    works: list[_StoredWork] = []
    counted: dict[str, str] = {}
    dated: dict[str, str] = {}


def migrated(data: bytes, out: Path, assignment: Path | None) -> Record:
    """The record that a journal of format 1 stands for, less what `add_results` adds.

    `assignment` is where that file lies today, which shows where the rest has gone if the course
    was copied or moved.
    """
    memory = msgspec.convert(json.loads(data), _Memory)

    def relative(path: str) -> str:
        return relative_to(_moved_along(Path(path), Path(memory.assignment), assignment), out)

    record = Record(seed=memory.seed, individual=memory.individual)
    if memory.assignment:
        record.assignment = relative(memory.assignment)
    if memory.roster:
        record.roster = relative(memory.roster)

    accounts, by_run = {}, defaultdict(list)
    for number, work in enumerate(memory.works, 1):
        upload = upload_of(work.hand_in, id=work.id, serial=work.serial)
        record.attempts.append(Attempt(upload, work.key, work.content))
        accounts[work.id] = upload.account
        by_run[work.run, work.source].append(number)
    in_place: dict[str, tuple[int, ...]] = defaultdict(tuple)
    for (_, source), numbers in sorted(by_run.items()):
        in_place[source] = tuple(sorted([*in_place[source], *numbers]))
        record.events.append(Download(relative(source), in_place[source]))
        if not memory.works[numbers[0] - 1].hand_in.kept:
            record.download = len(record.events)

    record.reported = {id: Reported((), files) for id, files in memory.counted.items()}
    for id_and_time, content in memory.dated.items():
        id, _, time = id_and_time.rpartition(" ")
        if id in accounts:
            record.dated.setdefault(accounts[id], {})[time] = content
    return record


def add_results(record: Record, results: Results) -> None:
    """Add what format 1 kept in the results alone: who is behind each id, and the marks."""
    accounts = {each.upload.id: each.upload.account for each in record.attempts}
    for submission in results.submissions:
        download_id = submission.hand_in.download_id if submission.hand_in else ""
        # If the journal is lost, the id is all that is known.
        account = accounts.get(download_id or submission.id, f"id:{submission.id}")
        record.names[submission.id] = account
        record.decided[account] = Decided.shown_in(submission)
        if reported := record.reported.get(submission.id):
            record.reported[submission.id] = Reported((account,), reported.files)


def relative_to(path: Path, out: Path) -> str:
    """The way from the report folder to a path."""
    try:
        return Path(os.path.relpath(path.resolve(), out.resolve())).as_posix()
    except ValueError:  # On Windows it may be on another drive.
        return str(path.resolve())


def _moved_along(path: Path, assignment_then: Path, assignment_now: Path | None) -> Path:
    if assignment_now is None or assignment_now.name != assignment_then.name:
        return path
    moved = assignment_now.parent / relative_to(path, assignment_then.parent)
    return moved if moved.exists() else path
