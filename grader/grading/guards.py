"""Stops a run that would take a grade from someone, and says how to go on if that is meant."""

from collections.abc import Iterable
from pathlib import Path

from fairdraw.errors import InputError
from fairdraw.grading.attribution import Attribution
from fairdraw.grading.earlier import Earlier
from fairdraw.grading.journal import FOLDER
from fairdraw.lms.roster import Roster
from fairdraw.reports.records import HandIn


def refuse_to_lose(earlier: Earlier, attribution: Attribution, out: Path) -> None:
    if lost := [old.id for old in earlier.submissions if old.id not in attribution.works]:
        raise InputError(
            f"{out}: the results of {lost[0]} would be lost, since this download lacks that work"
            f" and {FOLDER} is gone. Grade the whole class, or pass --drop-missing."
        )


def refuse_regrouping(earlier: Earlier, attribution: Attribution, roster: Roster) -> None:
    """The roster may have been edited for the next assignment."""
    before = _partners(old.origin for old in earlier.submissions)
    now = _partners(work.hand_in for work in attribution.works.values())
    now |= {person.id: {person.id} for person in attribution.absent}
    known = now.keys() & {*before, *(person.id for person in earlier.absent)}
    for id in sorted(known & before.keys()):
        if before[id] & known != now[id] & known:
            raise InputError(
                f"{roster.path}: {id} was graded {_company(id, before[id])}, and would now be"
                f" {_company(id, now[id])}. Give the --roster that this assignment had, or pass"
                " --regroup if the new groups are right for it."
            )


def _partners(hand_ins: Iterable[HandIn]) -> dict[str, set[str]]:
    """Less those on Gradescope, who choose each other anew with each attempt."""
    teams = [{p.id for p in each.people} for each in hand_ins if each.platform != "gradescope"]
    return {id: team for team in teams for id in team}


def _company(id: str, team: set[str]) -> str:
    return f"with {' and '.join(sorted(team - {id}))}" if len(team) > 1 else "alone"


def refuse_unlisted_groups(attribution: Attribution, roster: Roster) -> None:
    """Canvas files a group's work under the group's name and the account of one member."""
    if roster.groups:
        return
    uploads = [w.hand_in for w in attribution.works.values() if w.hand_in.platform == "canvas"]
    names = [
        name
        for each in uploads
        if each.people[0].name and each.people[0].id != each.download_id
        if (name := each.download_id.rpartition("_")[0]) != "anon"
        if not roster.matches(name, ["name"])
    ]
    # A few names are always spelt otherwise in a roster, but then nobody is missing for it.
    if names and len(names) * 5 >= len(uploads) and len(attribution.absent) >= len(names):
        raise InputError(
            f"{roster.path}: Canvas has work under names such as {names[0]!r}, which look like"
            " groups', and their other members would get nothing. Add a column called Group, or"
            " pass --individual."
        )
