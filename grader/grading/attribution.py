"""Decides whose the standing uploads are, and who is missing.

`lms.matching` matches one upload to one roster. This module adds what only the record knows:
who was withdrawn, and whom an upload belonged to under an earlier roster.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from fairdraw.errors import InputError
from fairdraw.grading.record import ReceivedAttempt
from fairdraw.lms.matching import Owners, match, refuse_unlisted_groups
from fairdraw.lms.roster import Field, Roster, Student, folded
from fairdraw.lms.uploads import Upload
from fairdraw.reports.records import HandIn, Person


@dataclass
class Team:
    """A student, or the partners who share a submission, with all their attempts."""

    id: str
    people: list[Person]
    #: The earliest first.
    attempts: list[ReceivedAttempt]
    #: By attempt: what the platform and the roster say of it.
    hand_ins: dict[int, HandIn]
    #: Whether any of its people is not in the roster.
    has_strangers: bool
    #: The accounts under which the same work went before.
    former_accounts: list[str] = field(default_factory=list)


class Attribution(NamedTuple):
    #: By id, in order.
    teams: dict[str, Team]
    absent: list[Person]


def attribute(
    standing: Sequence[ReceivedAttempt],
    rosters: Sequence[Roster],
    withdrawn: Collection[str] = (),
    *,
    expects_groups: bool = False,
) -> Attribution:
    """Gather attempts by team. The last of the `rosters` is today's."""
    roster = rosters[-1] if rosters else None
    # Two files in one download are two people's, whereas a file may be renamed between downloads.
    uploads = {each.number: replace(each.upload, source=str(each.seen)) for each in standing}
    matched = match(list(uploads.values()), roster)
    if roster:
        matched |= _through_earlier_rosters(matched, rosters)
        if expects_groups:
            refuse_unlisted_groups(matched, roster)
    owners = {number: matched[upload] for number, upload in uploads.items()}

    gone = _withdrawn_ids(withdrawn, matched, rosters)
    for number, own in owners.items():
        if own.senders and all(student.id in gone for student in own.senders):
            owners[number] = own._replace(hand_in=_without_account(own.hand_in))
    teams = _one_team_each(_teams(standing, owners, has_roster=bool(roster)), gone)
    by_id: dict[str, Team] = {}
    for team in sorted(teams, key=lambda team: (team.has_strangers, team.id)):
        while team.id in by_id:
            team.id += "+"
        by_id[team.id] = team

    present = {student.id for own in owners.values() for student in own.students} | gone
    students = roster.students if roster else []
    absent = [student.person for student in students if student.id not in present]
    return Attribution(dict(sorted(by_id.items())), absent)


def in_order(attempts: Iterable[ReceivedAttempt]) -> list[ReceivedAttempt]:
    """The earliest first: by the platform's word where it has one, and else as they were met."""
    ordered: list[ReceivedAttempt] = []
    for new in sorted(attempts, key=lambda each: (each.met, each.seen, each.attempt.version)):
        later = (n for n, each in enumerate(ordered) if each.upload.outranks(new.upload))
        ordered.insert(next(later, len(ordered)), new)
    return ordered


def is_known_later(later: ReceivedAttempt, earlier: ReceivedAttempt) -> bool:
    """Whether anything but chance has put these two in this order."""
    if later.upload.outranks(earlier.upload):
        return True
    return (later.met, later.seen) != (earlier.met, earlier.seen)


def _teams(
    standing: Sequence[ReceivedAttempt], owners: dict[int, Owners], *, has_roster: bool
) -> list[Team]:
    """Group the attempts by their owners."""
    # A platform keeps an account when its name changes, and a submission when its partners do.
    ordered = sorted(standing, key=lambda each: (each.met, each.seen))
    latest = {_lasting_id(each.upload): each for each in ordered}
    by_owner = defaultdict(list)
    for each in ordered:
        last = latest[_lasting_id(each.upload)]
        own = owners[each.number]
        if each.upload.lists_partners or not own.students:
            own = owners[last.number]
        by_owner[own.students or own.name].append(each)

    teams = []
    for unordered in by_owner.values():
        attempts = in_order(unordered)
        own = owners[attempts[-1].number]
        hand_ins = {each.number: owners[each.number].hand_in for each in attempts}
        has_strangers = has_roster and bool(own.strangers)
        teams.append(Team(own.name, own.hand_in.people, attempts, hand_ins, has_strangers))
    return teams


def _lasting_id(upload: Upload) -> tuple[str | None, str]:
    """What stays the same in an upload when its sender's name or partners change."""
    return upload.platform, upload.platform_id if upload.lists_partners else upload.account


def _one_team_each(teams: list[Team], withdrawn: set[str]) -> list[Team]:
    """Leave out who is withdrawn, and leave whoever changed partners with the latest ones."""
    by_person = defaultdict(list)
    for team in teams:
        for person in team.people:
            by_person[person.id].append(team)

    left = []
    for team in teams:
        people = [person for person in team.people if person.id not in withdrawn]
        homes = [_team_of(person, team, by_person[person.id]) for person in people]
        staying = [person for person, home in zip(people, homes, strict=True) if home is team]
        if staying and staying != team.people:
            team.id = "+".join(person.id for person in staying)
        if staying:
            team.people = staying
            left.append(team)
        elif people == team.people and all(home is homes[0] for home in homes):
            # They have all joined other partners, and bring their work along.
            homes[0].attempts[:0] = team.attempts
            homes[0].hand_ins |= team.hand_ins
        elif homes:
            homes[0].former_accounts += [each.upload.account for each in team.attempts]
    return left


def _team_of(person: Person, team: Team, candidates: list[Team]) -> Team:
    """The team that a person belongs to, of those that name them."""
    if len(candidates) == 1 or not any(t.attempts[-1].upload.lists_partners for t in candidates):
        return team
    by_attempt = {each.attempts[-1].number: each for each in candidates}
    *_, rival, last = in_order(each.attempts[-1] for each in candidates)
    if rival.seen == last.seen:
        raise InputError(
            f"{person.id} is in two groups: those of the submissions {rival.upload.id} and"
            f" {last.upload.id}."
        )
    # A submission keeps its time when it gains a partner, whose own then leaves the downloads.
    has_changed = len({each.upload.account for each in by_attempt[rival.number].attempts}) > 1
    is_left_behind = rival.upload.order in last.upload.inactive
    if has_changed and rival.met > last.seen and not is_left_behind:
        return by_attempt[rival.number]
    return by_attempt[last.number]


def _through_earlier_rosters(
    matched: dict[Upload, Owners], rosters: Sequence[Roster]
) -> dict[Upload, Owners]:
    """Find the owners of uploads that name a former number, a former group or one who has left."""
    *earlier, roster = rosters
    lost = [upload for upload, own in matched.items() if not own.students]
    found = {}
    for old in reversed(earlier):
        for upload, then in match(lost, old).items():
            if then.students:
                lost.remove(upload)
                if now := _owners_today(then, old, roster):
                    found[upload] = now
    return found


def _owners_today(then: Owners, old: Roster, roster: Roster) -> Owners | None:
    """Who an upload's former owners are today, if they are still one team."""
    senders = _successors(then.senders, old, roster)
    if [(s.id, s.group) for s in senders] == [(s.id, s.group) for s in then.senders]:
        return None  # They are listed as before, so the roster now tells them from the sender.
    students = senders or _successors(then.students, old, roster)
    stand_ins = [Upload(id=each.id, people=(each.person,), account=each.id) for each in students]
    owners = list(match(stand_ins, roster).values())
    if len({own.students for own in owners}) != 1:
        return None
    hand_in = replace(then.hand_in, people=owners[0].hand_in.people)
    if not senders:
        hand_in = _without_account(hand_in)
    return owners[0]._replace(hand_in=hand_in)


def _successors(students: Iterable[Student], old: Roster, roster: Roster) -> list[Student]:
    """Those of an old roster's students who are in today's, as it lists them."""
    return [now for student in students if (now := _successor(student, old, roster))]


def _without_account(hand_in: HandIn) -> HandIn:
    """The hand-in, less what would send a grade or a page to an uploader who has left."""
    return replace(hand_in, platform_id="", feedback_names=[])


def _successor(student: Student, old: Roster, roster: Roster) -> Student | None:
    """The same student in today's roster, even if their number has been corrected."""
    if same := _with_id(student.id, roster):
        return same
    clues: list[Field] = ["email", "username", "lms_id", "name"]
    for clue in clues:
        text = getattr(student, clue)
        found = roster.find(text, [clue]) if text else None
        if found and not _with_id(found.id, old) and not _are_namesakes(student, found):
            return found
    return None


def _with_id(id: str, roster: Roster) -> Student | None:
    return next((student for student in roster.matches(id, ["id"]) if student.id == id), None)


def _are_namesakes(one: Student, other: Student) -> bool:
    """Whether their addresses or usernames show them to be two people."""
    pairs = [(one.email, other.email), (one.username, other.username)]
    same = [folded(first) == folded(second) for first, second in pairs if first and second]
    return bool(same) and not any(same)


def _withdrawn_ids(
    withdrawn: Collection[str], matched: dict[Upload, Owners], rosters: Sequence[Roster]
) -> set[str]:
    """The withdrawn ids, and those that a roster has given the same people since."""
    ids = set(withdrawn)
    for upload, own in matched.items():
        if upload.id in withdrawn:
            ids |= {student.id for student in own.senders}
    for old in rosters[:-1]:
        for id in withdrawn:
            if (then := _with_id(id, old)) and (now := _successor(then, old, rosters[-1])):
                ids.add(now.id)
    return ids
