"""Blackboard: `<title>_<username>_<"attempt", translated>_<time>_<original name>`.

Each attempt has a receipt. Its labels are translated too, so only its layout is relied on.
"""

import re
from collections import defaultdict
from datetime import datetime
from itertools import pairwise, takewhile

from fairdraw.lms.downloads.parcels import Entry, Parcel, Sorted
from fairdraw.reports.records import HandIn, Person

_PATTERN = re.compile(
    r"(?P<head>[^_]*_.+?)_(?P<word>[^_]+)_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<original>.+))",
    re.S,
)
_SENDER = re.compile(r"[^:：]*[:：]\s*(?P<name>.*?)\s*[(（](?P<username>[^()（）]+)[)）]\s*")

#: An attempt's entries by their original names. The receipt has None.
_Attempt = dict[str | None, Entry]


def read(entries: list[Entry]) -> Sorted:
    by_head: dict[str, dict[datetime, _Attempt]] = defaultdict(lambda: defaultdict(dict))
    others = []
    for entry in entries:
        if (found := _PATTERN.fullmatch(entry.name)) and (time := _time(found["time"])):
            by_head[found["head"]][time][found["original"]] = entry
        else:
            others.append(entry)
    title = _title(list(by_head))
    if not title or len(others) * 2 > len(entries):
        return [], entries
    return [_parcel(head, title, attempts) for head, attempts in by_head.items()], others


def _time(stamp: str) -> datetime | None:
    try:
        return datetime.strptime(stamp, "%Y-%m-%d-%H-%M-%S")
    except ValueError:
        return None


def _title(heads: list[str]) -> str:
    """What all the names begin with. Both a title and a username may hold underscores."""
    columns = zip(*(head.split("_")[:-1] for head in heads), strict=False)
    return "".join(f"{same[0]}_" for same in takewhile(lambda c: len(set(c)) == 1, columns))


def _parcel(head: str, title: str, attempts: dict[datetime, _Attempt]) -> Parcel:
    time = max(attempts)
    receipt = attempts[time].get(None)
    lines = receipt.text().splitlines() if receipt else []
    sender = _SENDER.fullmatch(lines[0][:500]) if lines else None
    is_named = sender and head.endswith(f"_{sender['username']}")
    username = sender["username"] if sender and is_named else head.removeprefix(title)
    hand_in = HandIn(
        people=[Person(id=username, name=sender["name"] if sender else "")],
        platform="blackboard",
        platform_id=username,
        time=time.isoformat(),
        attempts=len(attempts),
    )
    # Blackboard mangles some names. The receipt gives each true one on the line above.
    values = [re.split("[:：]", line, maxsplit=1)[-1].strip() for line in lines]
    true_names = {below: above for above, below in pairwise(values) if _is_file_name(above)}
    files = [(true_names.get(e.name, name), e) for name, e in attempts[time].items() if name]
    return Parcel(username, hand_in, files or [("receipt.txt", attempts[time][None])])


def _is_file_name(text: str) -> bool:
    return re.fullmatch(r"[^/\\:\0]+\.\w+", text) is not None
