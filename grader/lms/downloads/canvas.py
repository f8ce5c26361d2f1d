"""Canvas: `<name>_[LATE_]<user id>_<attachment id>_<original name>`, all in one folder."""

import re
from collections import defaultdict

from fairdraw.lms.downloads.parcels import Entry, Parcel, Sorted
from fairdraw.reports.records import HandIn, Person

_REST = r"_(?:(?P<attachment>\d{1,20})_(?P<original>.+)|(?P<entry>text|link)\.html)"
_ANONYMOUS = re.compile(rf"(?P<late>(?i:late)_)?(?P<name>anon)_(?P<user>[^\W_]+){_REST}", re.S)
# A group may be called Team_1, and that number is too short for a user's.
_NAME = r"(?P<name>[^\sA-Z]*?(?P<number>_\d\d?(?=_\d{3,}_\d{3,}_))?)"
_NAMED = re.compile(rf"{_NAME}_(?P<late>(?i:late)_)?(?P<user>[1-9]\d*){_REST}", re.S)
_RESUBMITTED = re.compile(r"(.+)-\d{1,2}(\.\w+)")

_Upload = tuple[re.Match[str], Entry]


def read(entries: list[Entry]) -> Sorted:
    by_user: dict[str, list[_Upload]] = defaultdict(list)
    others = []
    for entry in entries:
        found = _ANONYMOUS.fullmatch(entry.name) or _NAMED.fullmatch(entry.name)
        if found and not entry.is_folder:
            by_user[found["user"]].append((found, entry))
        else:
            others.append(entry)
    # Canvas's ids are long. `ps_1_20260042_ada.py` is the first problem set, not the first user.
    is_numbered = bool(by_user) and all(len(user) == 1 for user in by_user)
    if len(by_user) == 1:  # Nor is `ps_1_2026_20260042_ada.py` by one user, of the group ps_1.
        [[(first, _), *_]] = by_user.values()
        is_numbered |= bool(first.groupdict().get("number"))
    if (
        is_numbered
        or len(others) * 2 > len(entries)
        or not all(map(_is_one_user, by_user.values()))
    ):
        return [], entries
    return [_parcel(uploads) for uploads in by_user.values()], others


def _is_one_user(uploads: list[_Upload]) -> bool:
    """`hw_2026_10_ada.py` and `hw_2026_10_bo.py` fit the pattern, and are not one student's."""
    names = {found["name"] for found, _ in uploads}
    attachments = {found["attachment"] or found["entry"] for found, _ in uploads}
    return len(names) == 1 and len(attachments) == len(uploads)


def _parcel(uploads: list[_Upload]) -> Parcel:
    uploads.sort(key=lambda upload: int(upload[0]["attachment"] or 0))
    last = uploads[-1][0]
    # Of two downloads unzipped into one folder, the later upload of a name takes its place.
    files = {found["original"] or f"{found['entry']}.html": entry for found, entry in uploads}
    id = f"{last['name']}_{last['user']}"
    hand_in = HandIn(
        people=[Person(id=id, name="" if last.re is _ANONYMOUS else last["name"])],
        platform="canvas",
        platform_id=last["user"],
        late=bool(last["late"]),
        feedback_names=[f"{id}_{last['attachment'] or 0}_feedback.html"],
    )
    return Parcel(id, hand_in, _with_own_names(files), int(last["attachment"] or 0))


def _with_own_names(files: dict[str, Entry]) -> list[tuple[str, Entry]]:
    """Canvas calls a resubmitted `tools.py` `tools-1.py`, which the other files cannot import."""
    renamed = [found for name in files if (found := _RESUBMITTED.fullmatch(name))]
    if len(files) == 1 or not renamed:
        return list(files.items())
    texts = {name: entry.text() for name, entry in files.items() if _may_mention(name)}
    for found in renamed:
        others = "\n".join(text for name, text in texts.items() if name != found[0])
        stem, own = re.escape(found[1]), found[1] + found[2]
        mention = rf"(import|from|%run) +{stem}\b" if found[2] == ".py" else re.escape(own)
        if found[0] not in others and re.search(mention, others):
            files[own] = files.pop(found[0])
    return list(files.items())


def _may_mention(name: str) -> bool:
    return name.lower().endswith((".py", ".ipynb", ".r", ".rmd", ".qmd", ".md"))
