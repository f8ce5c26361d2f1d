"""Settles whose an upload is. This is the one place that matches a download to the roster.

The platform says what to look a sender up by. A clue counts only if it fits one student, and two
accounts that fit the same student are both left unmatched: namesakes are never guessed between.
"""

import dataclasses
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from fairdraw.errors import InputError
from fairdraw.lms.platforms import platform_called
from fairdraw.lms.roster import Roster, Student
from fairdraw.lms.sheets import GradeSheet
from fairdraw.lms.tables import Row
from fairdraw.lms.uploads import Upload
from fairdraw.reports.records import HandIn, Person


class Owners(NamedTuple):
    """Whose an upload is."""

    #: The students whom the upload itself names, one by one or as a group.
    senders: tuple[Student, ...]
    #: They and the rest of their groups, in order of id.
    students: tuple[Student, ...]
    #: Those whom it names, and who could not be found in the roster.
    strangers: tuple[Person, ...]
    #: The id to report it under: the group's name, the students' ids, or else the upload's own.
    name: str
    hand_in: HandIn


def match(uploads: Collection[Upload], roster: Roster | None) -> dict[Upload, Owners]:
    """Find the owners of each upload."""
    if roster is None:
        return {each: Owners((), (), each.people, each.id, each.hand_in()) for each in uploads}
    roster = _with_confirmed_groups(roster, uploads)
    owners = {upload: _owners(upload, roster) for upload in uploads}

    accounts = defaultdict(set)
    for upload, own in owners.items():
        accounts[own.senders, _account_scope(upload)].add(upload.account)
    for upload, own in owners.items():
        is_shared = len(accounts[own.senders, _account_scope(upload)]) > 1
        if is_shared and len(own.senders) == 1 and not upload.lists_partners:
            owners[upload] = _unmatched(upload)
    return owners


def identify(person: Person, hand_in: HandIn, roster: Roster) -> Student | None:
    """Find one of the people of an upload, or of a result that was graded with any roster."""
    if (student := roster.find(person.id, ["id"])) and student.id == person.id:
        return student
    platform = platform_called(hand_in.platform)
    if len(hand_in.people) == 1:
        clues = platform.clues(person, hand_in.platform_id, roster)
    else:  # The platform's id is the uploader's, which says nothing of the partners.
        clues = platform.partner_clues(person)
    for text, fields in clues:
        if student := roster.find(text, fields):
            return student
    return None


def rows_for(student: Student, hand_in: HandIn | None, sheet: GradeSheet) -> list[Row]:
    """A student's row in a platform's sheet. For a group that only the sheet knows, its rows."""
    listed = sheet.roster
    if members := sheet.claimed_groups.members(student.name):
        if hand_in and not hand_in.platform_id:
            return []
        return [sheet.rows[member.line] for member in members]
    student = dataclasses.replace(student, lms_id=_lms_id(student, hand_in, sheet))
    found = listed.find(student.lms_id, ["lms_id"]) or listed.find(student.username, ["username"])
    if not found:
        found = _by_other_clues(student, hand_in, listed)
    return [sheet.rows[found.line]] if found else []


def is_for_another_assignment(
    sheet: GradeSheet, graded: Iterable[tuple[Student, HandIn | None]]
) -> bool:
    """Whether a sheet that belongs to one assignment has none of the ids in this one's uploads."""
    if not sheet.is_for_one_assignment:
        return False
    ids = []
    for student, hand_in in graded:
        if not sheet.claimed_groups.members(student.name):
            ids.append(_lms_id(student, hand_in, sheet))
    return any(ids) and not any(sheet.roster.matches(id, ["lms_id"]) for id in ids)


def _lms_id(student: Student, hand_in: HandIn | None, sheet: GradeSheet) -> str:
    """The platform's id for a student.

    That of a hand-in is the uploader's, so it serves only if the student worked alone.
    """
    if hand_in and [person.id for person in hand_in.people] == [student.id]:
        return sheet.lms_id(student, hand_in)
    return sheet.lms_id(student, None)


def _by_other_clues(student: Student, hand_in: HandIn | None, listed: Roster) -> Student | None:
    """Find a student in a sheet that has neither their platform id nor username."""
    found = identify(student.person, HandIn(people=[student.person]), listed)
    if not found and hand_in and hand_in.people == [student.person]:
        # Its name may be spelt in the platform's way. Its id there may be one in another sheet.
        found = identify(student.person, replace(hand_in, platform_id=""), listed)
    return None if found is None or _are_namesakes(student, found) else found


def _are_namesakes(student: Student, found: Student) -> bool:
    """Whether their numbers show them to be two people, whatever their names."""
    if student.email and student.email.casefold() == found.email.casefold():
        return False
    number = "" if found.id == found.lms_id else found.id
    if student.id.isdigit() and number.isdigit():
        return student.id.lstrip("0") != number.lstrip("0")
    return bool(student.lms_id and found.lms_id)


def upload_of(hand_in: HandIn, *, id: str, serial: int = 0, source: str = "") -> Upload:
    """Make the upload that a journal of format 1 holds as a hand-in and a serial number."""
    platform = platform_called(hand_in.platform)
    return platform.upload(
        id,
        hand_in.people,
        hand_in.platform_id,
        source=source,
        time=hand_in.time,
        late=hand_in.late,
        order=serial or platform.order(hand_in.time),
        attempts=hand_in.attempts,
        feedback_names=tuple(hand_in.feedback_names),
    )


def refuse_unlisted_groups(owners: Mapping[Upload, Owners], roster: Roster) -> None:
    """Stop if the work is groups', and the roster has none."""
    if roster.groups:
        return
    names = {}
    for upload, own in owners.items():
        platform = platform_called(upload.platform)
        if own.senders and (name := platform.unlisted_group(upload, roster)):
            names[upload.account] = name
    accounts = {upload.account for upload in owners if upload.has_account}
    present = {student for own in owners.values() for student in own.students}
    absent = len(roster.students) - len(present)
    # A few names are always spelt otherwise in a roster, but then nobody is missing for it.
    if names and len(names) * 5 >= len(accounts) and absent >= len(names):
        raise InputError(
            f"{roster.path}: Canvas has work under names such as {min(names.values())!r}, which"
            " look like groups', and their other members would get nothing. Add a column called"
            " Group, or pass --individual."
        )


def _with_confirmed_groups(roster: Roster, uploads: Collection[Upload]) -> Roster:
    """The roster in which a claimed group counts if an upload is named after it."""
    if not any(student.claimed_group for student in roster.students):
        return roster
    claimed, confirmed = roster.with_claimed_groups(), set()
    for upload in uploads:
        if members := platform_called(upload.platform).group(upload, claimed, is_student=False):
            confirmed.add(members[0].group)
    return roster.with_claimed_groups(confirmed)


def _account_scope(upload: Upload) -> tuple[str | None, str]:
    """The scope within which two accounts are two people.

    A platform keeps an account's id for good. A file may be renamed between downloads.
    """
    return (upload.platform, "") if upload.has_account else (None, upload.source)


def _owners(upload: Upload, roster: Roster) -> Owners:
    hand_in = upload.hand_in()
    found = {person: identify(person, hand_in, roster) for person in upload.people}
    senders = tuple(dict.fromkeys(student for student in found.values() if student))
    strangers = tuple(person for person, student in found.items() if not student)
    if group := platform_called(upload.platform).group(upload, roster, is_student=bool(senders)):
        senders, strangers = tuple(group), ()
        if upload.has_account:  # The id is no member's that we know of, but could pass for one.
            hand_in = replace(hand_in, platform_id="")
    if not senders:
        return _unmatched(upload)

    mates = {mate for sender in senders for mate in roster.members(sender.group) or [sender]}
    students = tuple(sorted(mates, key=lambda student: student.id))
    hand_in = replace(
        hand_in,
        people=[*(student.person for student in students), *strangers],
        download_id=upload.id,
        time=upload.time or _time_in_roster(hand_in.platform_id, students),
    )
    return Owners(senders, students, strangers, _name(students, roster), hand_in)


def _unmatched(upload: Upload) -> Owners:
    hand_in = replace(upload.hand_in(), download_id=upload.id)
    return Owners((), (), upload.people, upload.id, hand_in)


def _name(students: tuple[Student, ...], roster: Roster) -> str:
    """The id to report a team under: its group's name, or else its students' ids."""
    members = roster.members(students[0].group)
    if len(students) > 1 and set(students) == set(members):
        return members[0].group
    return "+".join(student.id for student in students)


def _time_in_roster(platform_id: str, students: tuple[Student, ...]) -> str | None:
    """The time that a worksheet gives. It is this assignment's only if it has the upload's id."""
    for student in students:
        if platform_id and student.lms_id == platform_id:
            return student.time
    return None
