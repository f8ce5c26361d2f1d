"""Shares out some work on an assignment's exercises between this process and helpers.

Each process takes the next exercise that nobody has claimed. So a helper that is slow to start, as
it is without fork, delays nothing. Whatever a helper fails at is done here after all, which also
raises its error in the usual way.
"""

import multiprocessing
import pickle
import signal
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from fairdraw.assignment.file import read_assignment
from fairdraw.assignment.needs import Reads, reads_of
from fairdraw.assignment.snapshots import snapshots_of
from fairdraw.assignment.tasks import Assignment, Task
from fairdraw.reports.files import write_atomically
from fairdraw.sandbox.launch import can_fork

#: It must be fit to pickle, and give the same value in any process.
Work = Callable[[Assignment, Task], Any]


class Done(NamedTuple):
    value: Any
    #: None if the value cannot be stored.
    snapshot: bytes | None
    #: All that the instructor's code had read by then, in the process that did the work.
    reads: Reads


def share_out(
    work: Work, assignment: Assignment, tasks: Sequence[Task], cores: int
) -> dict[str, Done]:
    """The work on each task, by id."""
    tasks = longest_first(tasks)
    ids = [task.exercise.id for task in tasks]
    digests = {task.exercise.id: snapshots_of(task.declared).digest for task in tasks}
    done = {}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        folder = Path(temporary)
        context: Any = multiprocessing.get_context("fork" if can_fork() else "spawn")
        source = assignment if can_fork() else assignment.sources[0]
        helpers = {}
        try:
            for number in range(1, min(cores, len(tasks))):
                own = folder / f"helper {number}"
                helpers[own] = context.Process(target=_help, args=(work, source, digests, own))
                helpers[own].start()
            for number in _claimed(range(len(tasks)), folder):
                done[ids[number]] = _do(work, assignment, tasks[number])
            for own, helper in helpers.items():
                if own.exists():  # Else it is still starting.
                    helper.join()
        finally:
            for helper in filter(lambda helper: helper.pid, helpers.values()):
                helper.kill()
                helper.join()
        for number, task in enumerate(tasks):
            if ids[number] not in done:
                done[ids[number]] = _fetch(folder, number, task) or _do(work, assignment, task)
    return done


def longest_first(tasks: Sequence[Task]) -> list[Task]:
    """An order that keeps all cores busy to the end, if sheets end with their hardest exercises."""
    return sorted(tasks, key=lambda task: task.declared.is_random)[::-1]


def _do(work: Work, assignment: Assignment, task: Task) -> Done:
    value = work(assignment, task)
    return Done(value, snapshots_of(task.declared).take(value), reads_of(assignment))


def _claimed(numbers: Iterable[int], folder: Path) -> Iterator[int]:
    for number in numbers:
        try:
            (folder / str(number)).mkdir()
        except FileExistsError:
            continue
        yield number


def _fetch(folder: Path, number: int, task: Task) -> Done | None:
    with suppress(Exception):
        snapshot, reads = pickle.loads((folder / str(number) / "done").read_bytes())
        return Done(snapshots_of(task.declared).restore(snapshot), snapshot, reads)
    return None


def _help(work: Work, source: Assignment | Path, digests: dict[str, str | None], own: Path) -> None:
    """Do the exercises that are still unclaimed, if they have these digests here too."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(Exception):
        if isinstance(source, Assignment):
            from fairdraw.sandbox.confinement.kernel import die_with_parent

            die_with_parent()
            assignment = source
        else:
            assignment = read_assignment(source)
        by_id = {task.exercise.id: task for task in assignment.tasks}
        tasks = [by_id[id] for id in digests]
        fit = []
        for number, task in enumerate(tasks):
            digest = snapshots_of(task.declared).digest
            if digest and digest == digests[task.exercise.id]:
                fit.append(number)
        own.mkdir()
        tempfile.tempdir = str(own)
        for number in _claimed(fit, own.parent):
            _, snapshot, reads = _do(work, assignment, tasks[number])
            if snapshot:
                write_atomically(own.parent / str(number) / "done", pickle.dumps((snapshot, reads)))
