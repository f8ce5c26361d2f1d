"""What an instructor should see to before returning grades, and what to do about each."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from fairdraw.reports import overview
from fairdraw.reports.people import Move
from fairdraw.reports.records import Results, SubmissionResult
from fairdraw.reports.text import points

#: By kind, in order of urgency: a heading, and what to do.
_KINDS = {
    "ungraded": (
        "Ungraded",
        "These have no score, which is not a zero. Get a readable file and grade again, or set the"
        " score in `overrides.csv`.",
    ),
    "unknown": (
        "Not on the roster",
        "These grades reach nobody. Add the student to the roster, or give their row the name or id"
        " that the download uses.",
    ),
    "unmarked": ("Not marked yet", "Fill in `marks.csv` beside this page, and grade again."),
    "held-down": (
        "Held down by an override",
        "If the work or the exercise has changed since, delete the row from `overrides.csv`.",
    ),
    "rewritten": (
        "Changed since it was marked",
        "The old marks stand. Read the new answers in `marks.csv`, and delete the line above them.",
    ),
    "hard": (
        "Few passed",
        "Read the exercise beside its commonest mistake: its statement may allow another reading.",
    ),
    "moved": ("Grade moved", "This run changed these scores. Send their pages out again."),
    "absent": ("Nothing handed in", "Ask them, or record an extension or an excusal."),
    "nothing-found": ("Nothing found", "No exercise was attempted. Ask for the right file."),
    "kept": (
        "Not in this download",
        "Their results are carried over from an earlier one. Check that they were not withdrawn.",
    ),
    "crashed": (
        "Crashed",
        "One slip can cost a whole exercise. Override the score where the work deserves more.",
    ),
    "cut-short": (
        "Passed on few draws",
        "Time ran out early, so these passes rule out less. Raise `cpu_seconds` to see more.",
    ),
}
#: An exercise is suspect if under this share of those who tried it passed, and enough did try.
_HARD, _ENOUGH = 0.25, 8


class Entry(NamedTuple):
    #: A submission, or the name of a person or an exercise that has no page.
    subject: SubmissionResult | str
    scope: str = ""
    detail: str = ""
    #: The exercise at which to open the submission's page.
    exercise: str = ""


class Matter(NamedTuple):
    kind: str
    heading: str
    advice: str
    entries: list[Entry]


def matters(results: Results) -> list[Matter]:
    entries = defaultdict(list)
    for kind, entry in _entries(results):
        entries[kind].append(entry)
    return [Matter(kind, *words, entries[kind]) for kind, words in _KINDS.items() if entries[kind]]


def _entries(results: Results) -> Iterator[tuple[str, Entry]]:
    for concern in overview.concerns(results):
        reason = concern.reason * (concern.kind != "cut short")  # The advice already gives it.
        entry = Entry(concern.submission, concern.scope, reason, concern.exercises[0])
        yield concern.kind.replace(" ", "-"), entry
    for person in results.absent:
        details = dict.fromkeys(filter(None, [person.name, person.id, person.email]))
        name, *rest = details or [""]
        yield "absent", Entry(name, " · ".join(rest))
    for rate in overview.pass_rates(results):
        passed, tried = rate.outcomes["passed"], rate.graded - rate.outcomes["missing"]
        if tried >= _ENOUGH and passed < _HARD * tried:
            yield "hard", Entry(rate.exercise, f"{passed:,} of the {tried:,} who tried it")

    unknown, rewritten, moves = set(results.unknown), set(results.rewritten), defaultdict(list)
    for move in results.moved:
        moves[move.submission].append(_change(move))
    for submission in results.submissions:
        if submission.id in unknown:
            yield "unknown", Entry(submission, submission.id)
        if submission.id in rewritten:
            yield "rewritten", Entry(submission)
        if submission.id in moves:
            yield "moved", Entry(submission, detail="; ".join(moves[submission.id]))
        yield from _own_entries(submission)


def _own_entries(submission: SubmissionResult) -> Iterator[tuple[str, Entry]]:
    if unmarked := [mark.item for mark in submission.marks if mark.score is None]:
        yield "unmarked", Entry(submission, ", ".join(unmarked))
    if submission.hand_in and submission.hand_in.kept:
        yield "kept", Entry(submission)
    if crashed := [r for r in submission.exercises if r.outcome == "crashed" and not r.override]:
        scope = ", ".join(result.id for result in crashed)
        yield "crashed", Entry(submission, scope, crashed[0].message, crashed[0].id)


def _change(move: Move) -> str:
    before, after = ("no score" if s is None else points(s) for s in (move.before, move.after))
    return f"`{move.exercise}` {before} → {after}"
