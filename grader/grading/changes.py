"""What a run has changed: the scores that moved, and the pages that must be sent again."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from fairdraw.errors import InputError
from fairdraw.grading.journal import Journal, hand_in_of
from fairdraw.grading.sheets import SubmissionIndex, tag
from fairdraw.reports.records import Move, Results, SubmissionResult

#: By exercise, or by item that is marked by hand.
Scores = dict[str, float | None]


class PageDigest(Struct, frozen=True):
    """What a student was told."""

    scores: Scores
    #: A digest of whose it is, and of the instructor's words.
    words: str


def predecessors(
    earlier: Results | None, directory: SubmissionIndex
) -> dict[str, list[SubmissionResult]]:
    """For each submission, the last run's results of the same people or else of the same work."""
    by_person: dict[str, SubmissionResult] = {}
    by_work = defaultdict(list)
    for old in earlier.submissions if earlier else []:
        by_person |= {person.id: old for person in hand_in_of(old).people}
        by_work[directory.today(old.id)].append(old)
    found = {}
    for id, hand_in in directory.hand_ins.items():
        theirs = [by_person[person.id] for person in hand_in.people if person.id in by_person]
        found[id] = list({old.id: old for old in theirs or by_work[id]}.values())
    return found


def moves(results: Results, before: dict[str, list[SubmissionResult]]) -> list[Move]:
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
            page = next((sent[account] for account in accounts if account in sent), None)
            if page != _page(new):
                unsent[new.id] = _moves(new, page.scores, first_marks=True) if page else []
            continue
        first = next((record.first_scores[a] for a in accounts if a in record.first_scores), None)
        if new.id in moved:
            first = _scores(before[new.id][0]) | (first or {})
            marks = {mark.item for mark in new.marks}
            first = {id: s for id, s in first.items() if s is not None or id not in marks}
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


def _moves(new: SubmissionResult, before: Scores, *, first_marks: bool) -> list[Move]:
    after = _scores(new)
    # The first mark for an item is no news, and a class's would bury what is.
    unmarked = {mark.item for mark in new.marks if before.get(mark.item) is None}
    return [
        Move(submission=new.id, exercise=id, before=before.get(id), after=after.get(id))
        for id in after | before
        if before.get(id) != after.get(id) and (first_marks or id not in unmarked)
    ]


def _scores(submission: SubmissionResult) -> Scores:
    marks = {mark.item: mark.score for mark in submission.marks}
    return {exercise.id: exercise.score for exercise in submission.exercises} | marks


def _page(submission: SubmissionResult) -> PageDigest:
    words = [submission.comment, *(mark.comment for mark in submission.marks)]
    words += [item.text for mark in submission.marks for item in mark.rubric]
    words += [each.override.reason for each in submission.exercises if each.override]
    words.append(str(len(hand_in_of(submission).people)))
    return PageDigest(_scores(submission), tag("|".join(words)))
