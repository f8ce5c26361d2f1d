"""Judges one graded submission again, for an appeal. Nothing on disk changes."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from fairdraw.assignment.file import read_assignment
from fairdraw.errors import InputError, did_you_mean
from fairdraw.grading.earlier import read_earlier
from fairdraw.grading.journal import Journal, encoded
from fairdraw.grading.judging import Job, Order, local_judges, verdict_keys
from fairdraw.judge.judge import total
from fairdraw.reports.records import ExerciseResult, SubmissionResult


class Replay(NamedTuple):
    submission: SubmissionResult
    #: The exercises whose result is not the recorded one, and the likely reason for each.
    differences: dict[str, str]


def replay_submission(out: Path, who: str, ids: list[str], *, trust_submissions: bool) -> Replay:
    journal = Journal(out)
    memory = journal.memory
    if memory.seed is None:
        raise InputError(f"{out}: no class was graded into this folder.")
    id = _submission_of(who, out, list(memory.counted))
    assignment = read_assignment(Path(memory.assignment))
    assignment = assignment.only(ids) if ids else assignment
    job = Job(journal.path(memory.counted[id]), assignment.tasks)
    order = Order(assignment, memory.seed, trust_submissions)
    with local_judges(order, count=1, private=[out]) as judging:
        [(_, verdicts)] = judging([job])

    recorded = journal.read(memory.counted[id])
    by_exercise = {verdict.result.id: verdict.result for verdict in recorded.values()}
    results = [verdict.result for verdict in verdicts]
    differences = {}
    for key, result in zip(verdict_keys(assignment, memory.seed), results, strict=True):
        if not _is_same(result, by_exercise.get(result.id)):
            differences[result.id] = (
                "the code depends on the clock, on its time limit, or on chance that no seed fixes"
                if key in recorded
                else "the exercise, its data or the installed packages have changed since"
            )
    return Replay(total(id, assignment.tasks, results), differences)


def _is_same(one: ExerciseResult, other: ExerciseResult | None) -> bool:
    """Compared as bytes, since a statistic may be NaN. What the code printed may hold a timing."""
    return len({encoded(result and replace(result, output="")) for result in (one, other)}) == 1


def _submission_of(who: str, out: Path, ids: list[str]) -> str:
    """A submission by its id, or by the id, name or email of anyone who shares its grade."""
    if who in ids:
        return who
    earlier = read_earlier(out)
    found = {
        submission.id
        for submission in (earlier.submissions if earlier else [])
        for person in (submission.hand_in.people if submission.hand_in else [])
        if who.casefold() in map(str.casefold, (person.id, person.name, person.email))
        if submission.id in ids
    }
    if len(found) > 1:
        raise InputError(f"{out}: {who!r} may mean {' or '.join(sorted(found))}.")
    if not found:
        raise InputError(f"{out}: it has no submission of {who!r}.{did_you_mean(who, ids)}")
    return found.pop()
