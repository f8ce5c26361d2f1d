"""What a run has changed: the scores that moved, and the pages that must be sent again."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from fairdraw.errors import InputError
from fairdraw.grading.journal import Journal, hand_in_of
from fairdraw.grading.sheets import SubmissionIndex, tag
from fairdraw.reports.records import Move, Results, SubmissionResult

#: By exercise, or by item that is marked by hand.
Scores = dict[str, float | None]
Held = TypeVar("Held")


class PageDigest(Struct, frozen=True):
    """What a student was told."""

    scores: Scores
    #: A digest of whose it is, and of the instructor's words.
    words: str


def predecessors(
    earlier: Results | None, index: SubmissionIndex
) -> dict[str, list[SubmissionResult]]:
    """For each submission, the last run's results of the same people or else of the same work."""
    by_person: dict[str, SubmissionResult] = {}
    by_work = defaultdict(list)
    if earlier:
        for old in earlier.submissions:
            by_person |= {person.id: old for person in hand_in_of(old).people}
            by_work[index.today(old.id)].append(old)
    found = {}
    for id, hand_in in index.hand_ins.items():
        theirs = [by_person[person.id] for person in hand_in.people if person.id in by_person]
        found[id] = list({old.id: old for old in theirs or by_work[id]}.values())
    return found


def moves(results: Results, before: dict[str, list[SubmissionResult]]) -> list[Move]:
    """Each score that differs from the last run's."""
    moved = []
    for new in results.submissions:
        for old in before[new.id]:
            moved += _moves(new, _scores(old), first_marks=False)
    return list(dict.fromkeys(moved))


def unsent_pages(
    journal: Journal, results: Results, before: dict[str, list[SubmissionResult]]
) -> dict[str, list[Move]]:
    """The pages that differ from those that students may have, each with its moves.

    Once `feedback` has zipped the pages, they are compared with those. Until then, they are
    compared with what they said before they first moved, which this notes in the record.
    """
    record, sent = journal.record, _sent(journal)
    moved = {move.submission for move in results.moved}
    unsent = {}
    for new in results.submissions:
        accounts = record.reported[new.id].accounts
        if sent:
            page = _first_held(sent, accounts)
            if page != _page(new):
                unsent[new.id] = _moves(new, page.scores, first_marks=True) if page else []
            continue
        first = _first_held(record.first_scores, accounts)
        if new.id in moved:
            first = _scores(before[new.id][0]) | (first or {})
            marks = {mark.item for mark in new.marks}
            first = {id: old for id, old in first.items() if old is not None or id not in marks}
            record.first_scores[accounts[0]] = first
        if first is not None and (own := _moves(new, first, first_marks=False)):
            unsent[new.id] = own
    return unsent


def note_sent(folder: Path, results: Results) -> None:
    """Remember that the pages of these results have gone to the students."""
    journal = Journal(folder, results)
    sent = _sent(journal)
    for submission in results.submissions:
        if reported := journal.record.reported.get(submission.id):
            sent |= dict.fromkeys(reported.accounts, _page(submission))
    if sent:
        with suppress(InputError):  # The folder may be another's, and only lent for reading.
            journal.cache("sent", "pages", sent)


def _sent(journal: Journal) -> dict[str, PageDigest]:
    return journal.cached("sent", "pages", dict[str, PageDigest]) or {}


def _first_held(by_account: Mapping[str, Held], accounts: Iterable[str]) -> Held | None:
    """What the first of these accounts to hold anything holds."""
    return next((by_account[account] for account in accounts if account in by_account), None)


def _moves(new: SubmissionResult, before: Scores, *, first_marks: bool) -> list[Move]:
    after = _scores(new)
    # The first mark for an item is no news, and a class's would bury what is.
    unmarked = {mark.item for mark in new.marks if before.get(mark.item) is None}
    moved = []
    for id in after | before:
        then, now = before.get(id), after.get(id)
        if then != now and (first_marks or id not in unmarked):
            moved.append(Move(submission=new.id, exercise=id, before=then, after=now))
    return moved


def _scores(submission: SubmissionResult) -> Scores:
    marks = {mark.item: mark.score for mark in submission.marks}
    return {exercise.id: exercise.score for exercise in submission.exercises} | marks


def _page(submission: SubmissionResult) -> PageDigest:
    words = [submission.comment, *(mark.comment for mark in submission.marks)]
    words += [item.text for mark in submission.marks for item in mark.rubric]
    words += [each.override.reason for each in submission.exercises if each.override]
    words.append(str(len(hand_in_of(submission).people)))
    return PageDigest(_scores(submission), tag("|".join(words)))
