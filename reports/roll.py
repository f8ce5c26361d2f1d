"""The roll call in a terminal: what was read, who is missing or unknown, and what moved."""

from collections import Counter
from collections.abc import Iterator

from fairdraw.reports.people import Move, Person
from fairdraw.reports.records import Results
from fairdraw.reports.text import counted, points, printable

_SOURCES = {
    "canvas": "Canvas",
    "moodle": "Moodle",
    "blackboard": "Blackboard",
    "gradescope": "Gradescope",
    "git": "Git repositories",
    None: "plain files",
}
#: Of a list that asks nothing of the instructor, so many are named.
_NAMED = 5


def roll_call(results: Results) -> list[str]:
    parts = _hand_ins, _strays, _moves, _unmarked
    return [printable(line) for part in parts for line in part(results)]


def _hand_ins(results: Results) -> Iterator[str]:
    hand_ins = {s.id: s.hand_in for s in results.submissions if s.hand_in}
    sources = Counter(hand_in.platform for hand_in in hand_ins.values() if not hand_in.kept)
    if any(sources):
        parts = (f"{count:,} from {_SOURCES.get(p, p)}" for p, count in sources.most_common())
        yield f"Read {' and '.join(parts)}."
    if kept := [id for id, hand_in in hand_ins.items() if hand_in.kept]:
        yield f"Kept from earlier downloads: {_some(kept)}. --drop-missing goes by this one alone."
    if repeated := [id for id, hand_in in hand_ins.items() if hand_in.attempts > 1]:
        yield f"Graded on the latest of several attempts: {_some(repeated)}."
    if late := [id for id, hand_in in hand_ins.items() if hand_in.late]:
        yield f"Marked late: {_some(late)}."


def _strays(results: Results) -> Iterator[str]:
    if results.absent:
        yield f"Nothing handed in by {counted(len(results.absent), 'student')}:"
        yield from (f"  {_called(person)}" for person in results.absent)
    if results.unknown:
        yield f"{counted(len(results.unknown), 'submission')} not matched to the roster:"
        yield from (f"  {id}" for id in results.unknown)


def _moves(results: Results) -> Iterator[str]:
    if results.moved:
        yield f"{counted(len(results.moved), 'grade')} moved:"
        yield from map(_move, results.moved)


def _unmarked(results: Results) -> Iterator[str]:
    if left := sum(any(mark.score is None for mark in s.marks) for s in results.submissions):
        yield f"Still to be marked in marks.csv: {counted(left, 'submission')}."
    if results.rewritten:
        yield f"Changed since they were marked in marks.csv: {_some(results.rewritten)}."


def _move(move: Move) -> str:
    before, after = ("no score" if s is None else points(s) for s in (move.before, move.after))
    return f"  {move.submission}, {move.exercise}: from {before} to {after}"


def _called(person: Person) -> str:
    return f"{person.id} ({person.name})" if person.name not in ("", person.id) else person.id


def _some(ids: list[str]) -> str:
    more = len(ids) - _NAMED
    return ", ".join(ids[:_NAMED]) + (f" and {more:,} more" if more > 0 else "")
