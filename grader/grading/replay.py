"""Judges one graded submission again, for an appeal. Nothing on disk changes."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from fairdraw.errors import InputError
from fairdraw.grading.decisions import assignment_of, open_report, submission_of
from fairdraw.grading.journal import read_results
from fairdraw.grading.judging import (
    Job,
    JudgeInput,
    Setup,
    VerdictStore,
    from_earlier_attempt,
    judge_here,
    unless_overlooked,
)
from fairdraw.grading.marks import automatic
from fairdraw.grading.record import Decided
from fairdraw.judge.judge import total
from fairdraw.reports.jsonfile import compact
from fairdraw.reports.records import ExerciseResult, SubmissionResult

_UNSTEADY = "the code depends on the clock, on its time limit, or on chance that no seed fixes"
_CHANGED = "the exercise, its data or the installed packages have changed since"


class Replay(NamedTuple):
    submission: SubmissionResult
    #: The exercises whose result is not the recorded one, and the likely reason for each.
    differences: dict[str, str]


def replay_submission(out: Path, who: str, ids: list[str], *, trust_submissions: bool) -> Replay:
    journal, results = open_report(out)
    id = submission_of(who, results, out)
    if (reported := journal.record.reported.get(id)) is None:
        raise InputError(f"{out}: its reports are out of date. Run `grade` first.")
    if reported.is_waiting:
        raise InputError(f"{out}: the attempts of {id} conflict. Run `fairdraw choose` first.")
    assignment = assignment_of(journal)
    tasks = assignment.only(ids).tasks if ids else assignment.tasks
    calls = journal.record.decided.get(journal.record.names[id], Decided()).calls
    setup = Setup(assignment, results.seed, trust_submissions)
    by_files = defaultdict(list)
    for task in tasks:
        by_files[reported.earlier.get(task.exercise.id, reported.files)].append(task)
    jobs = [Job(journal.path(files), own, calls) for files, own in by_files.items()]
    found = {}
    for _, verdicts in judge_here(setup, jobs, cores=1, private=[out]):
        for verdict in verdicts:
            result = unless_overlooked(verdict.result)
            is_earlier = result.id in reported.earlier
            found[result.id] = from_earlier_attempt(result) if is_earlier else result
    replayed = total(id, tasks, [found[task.exercise.id] for task in tasks])

    [recorded] = [each for each in read_results(out, evidence=True).submissions if each.id == id]
    by_exercise = {result.id: automatic(result) for result in recorded.exercises}
    unchanged = VerdictStore(journal, setup).of(JudgeInput.of(reported.files, calls))
    differences = {}
    for result in replayed.exercises:
        is_unchanged = result.id in unchanged
        if not _is_same(result, by_exercise.get(result.id), in_detail=is_unchanged):
            differences[result.id] = _UNSTEADY if is_unchanged else _CHANGED
    return Replay(replayed, differences)


def _is_same(new: ExerciseResult, old: ExerciseResult | None, *, in_detail: bool) -> bool:
    """Whether they agree. Across an upgrade the wording may differ, and only the verdict counts."""
    if old is None:
        return False
    if not in_detail:
        return (new.outcome, new.score, new.draws) == (old.outcome, old.score, old.draws)
    # Compared as text, since a statistic may be NaN. What the code printed may hold a timing.
    return compact(replace(new, output="")) == compact(replace(old, output=""))
