"""Moodle: `<full name>_<participant id>_assignsubmission_file`, as a folder or as a prefix."""

import re
from collections import defaultdict

from fairdraw.lms.downloads.parcels import Entry, Parcel, Sorted
from fairdraw.reports.records import HandIn, Person

PATTERN = re.compile(
    r"(?P<who>(?P<name>.*?)(?:_(?P<id>\d+))?)_assignsubmission_[a-z]+(?P<tail>_?)(?P<original>.*)",
    re.S,
)


def read(entries: list[Entry]) -> Sorted:
    by_who: dict[str, list[tuple[re.Match[str], Entry]]] = defaultdict(list)
    others = []
    for entry in entries:
        if found := PATTERN.fullmatch(entry.name):
            by_who[found["who"]].append((found, entry))
        else:
            others.append(entry)
    return [_parcel(who, parts) for who, parts in by_who.items()], others


def _parcel(who: str, parts: list[tuple[re.Match[str], Entry]]) -> Parcel:
    first = parts[0][0]
    joint = "_" if first["original"] else f"{first['tail']}/"
    hand_in = HandIn(
        people=[Person(id=who, name=first["name"])],
        platform="moodle",
        platform_id=first["id"] or "",
        feedback_names=[f"{who}_assignsubmission_file{joint}feedback.html"],
    )
    return Parcel(who, hand_in, [(found["original"], entry) for found, entry in parts])
