"""What each student did for an item, from a folder of results or from a table of marks."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from fairdraw.errors import InputError
from fairdraw.gradebook.course import Course
from fairdraw.gradebook.enrolment import WHO_HEADINGS, Enrolment, names_in
from fairdraw.grading.journal import RESULTS, hand_in_of
from fairdraw.grading.marks import current_results
from fairdraw.lms.tables import Row, Table, column_for, heading_key, mark_in, read_named
from fairdraw.reports.records import HandIn, SubmissionResult

_ANY_MARK = "score", "mark", "marks", "points", "grade"


class ItemWork(NamedTuple):
    kind: Literal["done", "missing", "excused"] = "done"
    #: None until it is fully graded, and then the note says what it waits for.
    score: float | None = None
    note: str = ""
    hand_in: HandIn | None = None


_UNMARKED = ItemWork(note="It has not been marked yet.")


@dataclass(frozen=True)
class ClassWork:
    """The class's work on one item."""

    max_score: float
    #: That of a student who has none in `by_student`.
    otherwise: ItemWork
    by_student: dict[str, ItemWork] = field(default_factory=dict)

    def of(self, student: str) -> ItemWork:
        return self.by_student.get(student, self.otherwise)


def read_work(course: Course, enrolment: Enrolment, id: str) -> ClassWork:
    item = course.items[id]
    most = item.out_of or 100
    if item.results:
        return _from_results(course.beside(item.results), enrolment, id)
    if item.marks:
        return ClassWork(most, _UNMARKED, _from_table(course, enrolment, id, most))
    return ClassWork(most, ItemWork(note="It has not been graded yet."))


def _from_results(folder: Path, enrolment: Enrolment, item: str) -> ClassWork:
    if folder.name == RESULTS:
        folder = folder.parent
    submissions, source = current_results(folder, evidence=False).submissions, folder / RESULTS
    maxima = {submission.max_score for submission in submissions}
    if len(maxima) != 1:
        cause = "its submissions have different maxima" if maxima else "it has no submissions"
        raise InputError(f"{source}: {cause}. Grade the class again.")
    class_work = ClassWork(maxima.pop(), ItemWork("missing", note="Nothing was handed in."))
    owners: dict[str, str] = {}
    for submission in submissions:
        hand_in = hand_in_of(submission)
        work = ItemWork("done", submission.score, _awaited(submission), hand_in)
        for student in enrolment.students_of(submission.id, hand_in, item, source):
            if (first := owners.setdefault(student.id, submission.id)) != submission.id:
                raise InputError(
                    f"{source}: both {first!r} and {submission.id!r} would count for {student.id}."
                    " Grade with a --roster that lists the teams, so that each has one submission."
                )
            class_work.by_student[student.id] = work
    return class_work


def _awaited(submission: SubmissionResult) -> str:
    """What a submission's score waits for. Empty if it has one."""
    if submission.score is not None:
        return ""
    ungraded = [each.id for each in submission.exercises if each.score is None]
    if ungraded:
        which = "It" if len(ungraded) == len(submission.exercises) else ", ".join(ungraded)
        return f"{which} could not be graded, and awaits the instructor."
    unmarked = [mark.item for mark in submission.marks if mark.score is None]
    return f"Still to be marked: {', '.join(unmarked)}."


def _from_table(course: Course, enrolment: Enrolment, id: str, most: float) -> dict[str, ItemWork]:
    item = course.items[id]
    table = read_named(course.beside(item.marks), [*WHO_HEADINGS, id, item.title, *_ANY_MARK])
    titles, comments = [id, item.title], [f"{id} comment"]
    if sum(other.marks == item.marks for other in course.items.values()) == 1:
        titles += _ANY_MARK
        comments += ["comment", "comments"]
    column, comment = _mark_column(table, titles), table.column(*comments)
    rows: dict[tuple[bool, str], tuple[Row, ItemWork]] = {}
    for row, name in names_in(table):
        students, as_team = enrolment.named(row, name, id)
        if row.text(column):
            work = _marked(row, column, most)._replace(note=row.text(comment))
            for student in students:
                first, _ = rows.setdefault((as_team, student.id), (row, work))
                if first is not row:
                    raise row.error(
                        f"{name.text!r} already has a mark in row {first.line}.", column
                    )
    # A student's own mark takes the place of their team's.
    return {student: rows[as_team, student][1] for as_team, student in sorted(rows, reverse=True)}


def _mark_column(table: Table, titles: list[str]) -> int:
    for title in titles:
        if (column := column_for(table, title)) is not None:
            return column
    return table.require(titles[0])


def _marked(row: Row, column: int, most: float) -> ItemWork:
    match heading_key(row.text(column)):
        case "absent" | "missing":
            return ItemWork("missing")
        case "excused" | "ex":
            return ItemWork("excused")
        case "pass" | "passed":
            return ItemWork(score=most)
        case "fail" | "failed":
            return ItemWork(score=0.0)
        case word if not any(map(str.isdigit, word)):
            advice = "Write a number, absent, excused, pass or fail."
            raise row.error(f"{row.text(column)!r} is not a mark. {advice}", column)
    return ItemWork(score=mark_in(row, column, most))
