"""The scores that the last run reported, and which of them a regrade has moved."""

from pathlib import Path

import msgspec

from fairdraw.errors import InputError
from fairdraw.grading.scores import RESULTS, Scores, SubmissionScore
from fairdraw.reports.jsonfile import from_json
from fairdraw.reports.records import FORMAT, Move, Person, SubmissionResult

_ADVICE = "Move it away, or choose another --out."


class Earlier(Scores, frozen=True):
    seed: int
    absent: tuple[Person, ...] = ()


def read_earlier(out: Path) -> Earlier | None:
    """The results in `out`, if any. Files there that are not ours are not to be replaced."""
    path = out / RESULTS
    if not path.exists():
        for name in "grades.csv", "index.html":
            if (out / name).exists():
                raise InputError(f"{out / name}: grading would overwrite this file. {_ADVICE}")
        return None
    data = path.read_bytes()
    try:
        earlier = msgspec.json.decode(data, type=Earlier)
        if earlier.format == FORMAT:
            return earlier
    except (msgspec.DecodeError, RecursionError):
        pass
    try:  # The whole reader knows every format, and can say what is wrong.
        return msgspec.convert(from_json(data), Earlier, from_attributes=True)
    except ValueError as error:
        raise InputError(f"{path}: {str(error).removesuffix('.')}. {_ADVICE}") from None


def moves(earlier: Earlier | None, submissions: list[SubmissionResult]) -> list[Move]:
    olds = earlier.submissions if earlier else []
    by_person = {person.id: old for old in olds for person in old.origin.people}
    by_name = {name: old for old in olds for name in _names(old)}
    moved = []
    for new in submissions:
        people = new.hand_in.people if new.hand_in else []
        # A group's members may come from several, and its name may have been another's.
        theirs = [by_person[person.id] for person in people if person.id in by_person]
        for old in theirs or [by_name[name] for name in _names(new) if name in by_name][:1]:
            before, after = _scores(old), _scores(new)
            # The first mark for an item is no news, and a class's would bury what is.
            first = {mark.item for mark in new.marks if before.get(mark.item) is None}
            moved += [
                Move(submission=new.id, exercise=id, before=before.get(id), after=after.get(id))
                for id in after | before
                if before.get(id) != after.get(id) and id not in first
            ]
    return list(dict.fromkeys(moved))


def _names(submission: SubmissionScore | SubmissionResult) -> list[tuple[str | None, str]]:
    """What it is known by from run to run: a new roster may change its id and its people's."""
    names: list[tuple[str | None, str]] = [("id", submission.id)]
    if (hand_in := submission.hand_in) and hand_in.platform_id:
        names.append((hand_in.platform, hand_in.platform_id))
    return names


def _scores(submission: SubmissionScore | SubmissionResult) -> dict[str, float | None]:
    marks = {mark.item: mark.score for mark in submission.marks}
    return {exercise.id: exercise.score for exercise in submission.exercises} | marks
