"""Decides whose each submission is, which attempt counts, and who is missing."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from fairdraw.errors import InputError
from fairdraw.lms.matching import match, upload_of
from fairdraw.lms.roster import Roster, Student
from fairdraw.lms.uploads import Upload
from fairdraw.reports.records import HandIn, Person


class Attempt(Struct, frozen=True, kw_only=True):
    """One attempt, as one download gave it."""

    #: What the download calls it.
    id: str
    hand_in: HandIn
    #: A digest of its files, and one that leaves out their names.
    key: str
    content: str
    #: Where the download lay, and the number of the run that first met it.
    source: str
    run: int
    #: Rises with each upload, on a platform that gives no time.
    serial: int = 0


class Attribution(NamedTuple):
    #: The work that counts, by the id under which it is reported.
    works: dict[str, Attempt]
    absent: list[Person]
    unknown: list[str]


def attribute(works: list[Attempt], roster: Roster | None) -> Attribution:
    by_id = defaultdict(list)
    for work in works:
        by_id[work.id].append(work)
    latest = [_latest(attempts) for attempts in by_id.values()]
    if roster is None:
        return Attribution({work.id: work for work in sorted(latest, key=lambda w: w.id)}, [], [])

    uploads = [_upload(work) for work in latest]
    owners = match(uploads, roster)
    teams: dict[_Team, list[Attempt]] = defaultdict(list)
    unmatched: list[Attempt] = []
    for work, upload in zip(latest, uploads, strict=True):
        (teams[owners[upload].students] if owners[upload].students else unmatched).append(work)
    _refuse_overlaps(teams)
    _refuse_other_groups(teams, roster)
    by_work = {work.id: owners[upload] for work, upload in zip(latest, uploads, strict=True)}
    counted: dict[str, Attempt] = {}
    unknown = []
    for attempts in [*teams.values(), *([work] for work in unmatched)]:
        work = _latest(attempts)
        own = by_work[work.id]
        id = own.name
        while id in counted:
            id += "+"
        hand_in = replace(
            work.hand_in,
            people=own.hand_in.people,
            platform_id=own.hand_in.platform_id,
            download_id=work.id,
            time=work.hand_in.time or own.hand_in.time,
            feedback_names=[name for each in attempts for name in each.hand_in.feedback_names],
        )
        counted[id] = replace(work, hand_in=hand_in)
        unknown += [id] if own.strangers else []
    present = {student for team in teams for student in team}
    absent = [student.person for student in roster.students if student not in present]
    return Attribution(dict(sorted(counted.items())), absent, sorted(unknown))


_Team = tuple[Student, ...]


def _upload(work: Attempt) -> Upload:
    return upload_of(work.hand_in, id=work.id, source=f"{work.source} {work.hand_in.kept}")


def without_stale_times(attribution: Attribution, dated: dict[str, str]) -> Attribution:
    """An old worksheet must not give a resubmission the time of the attempt before it.

    `dated` remembers the content of the work that each participant's time first went with.
    """
    works = dict(attribution.works)
    for id, work in attribution.works.items():
        is_dated = work.hand_in.platform == "moodle" and work.hand_in.time
        when = f"{work.id} {work.hand_in.time}"
        if is_dated and dated.setdefault(when, work.content) != work.content:
            works[id] = replace(work, hand_in=replace(work.hand_in, time=None))
    return attribution._replace(works=works)


def _latest(attempts: list[Attempt]) -> Attempt:
    """By the platform's own order where it has one, and else from the latest download."""
    platforms = {work.hand_in.platform for work in attempts}
    # A commit's time is whatever the student's clock said.
    is_ordered = len(platforms) == 1 and "git" not in platforms

    def order(work: Attempt) -> tuple[float, int]:
        if is_ordered and work.hand_in.time:
            return datetime.fromisoformat(work.hand_in.time).timestamp(), work.run
        return work.serial if is_ordered else 0, work.run

    last = max(attempts, key=lambda work: (order(work), not work.hand_in.kept))
    for rival in attempts:
        if rival.content != last.content and order(rival) == order(last):
            raise InputError(
                f"{last.id} and {rival.id} are one group's but differ, and the download does not"
                " say which is later. Remove one and pass --drop-missing, or pass --individual to"
                " grade each student alone."
            )
    count = max(len({w.content for w in attempts}), *(w.hand_in.attempts for w in attempts))
    same = [work.hand_in for work in attempts if work.content == last.content]
    return replace(last, hand_in=replace(as_first_handed_in(last.hand_in, same), attempts=count))


def as_first_handed_in(hand_in: HandIn, copies: list[HandIn]) -> HandIn:
    """Handing the same work in again does not make it late."""
    every = [hand_in, *(copy for copy in copies if copy.platform == hand_in.platform)]
    times = [each.time for each in every if each.time]
    return replace(
        hand_in,
        time=min(times, key=lambda time: datetime.fromisoformat(time).timestamp(), default=None),
        late=all(each.late for each in every),
    )


def _refuse_overlaps(teams: dict[_Team, list[Attempt]]) -> None:
    seen: dict[Student, Attempt] = {}
    for team, (work, *_) in teams.items():
        for student in team:
            if (other := seen.setdefault(student, work)) is not work:
                advice = " --drop-missing forgets earlier downloads." * (other.run != work.run)
                raise InputError(
                    f"{student.id} is in two groups: those of the submissions {other.id} and"
                    f" {work.id}.{advice}"
                )


def _refuse_other_groups(teams: dict[_Team, list[Attempt]], roster: Roster) -> None:
    """The teams of a project must not be made to share a problem set that each did alone."""
    groups = [
        {work.content for work in attempts} for team, attempts in teams.items() if len(team) > 1
    ]
    divided = sum(len(contents) > 1 for contents in groups)
    # Counted in submissions, since a "group" may be a tutorial of fifty.
    passed_over = sum(len(contents) - 1 for contents in groups)
    if passed_over >= 3 and divided * 2 > len(groups):
        raise InputError(
            f"{roster.path}: in {divided} of {len(groups)} groups, members handed in different"
            " work. Pass --individual to grade each student alone, or leave one submission a group."
        )
