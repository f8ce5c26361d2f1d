"""Canvas: `<name>_[LATE_]<user id>_<attachment id>_<original name>`, all in one folder."""

import re
from collections import defaultdict
from collections.abc import Iterator

from fairdraw.lms.platforms.base import Claimed, Clue, DownloadedFile, Platform, UploadFiles
from fairdraw.lms.roster import Roster
from fairdraw.lms.uploads import Upload
from fairdraw.reports.records import Person

_REST = r"_(?:(?P<attachment>\d{1,20})_(?P<original>.+)|(?P<entry>text|link)\.html)"
_ANONYMOUS = re.compile(rf"(?P<late>(?i:late)_)?(?P<name>anon)_(?P<user>[^\W_]+){_REST}", re.S)
# A group may be called Team_1, and that number is too short for a user's.
_NAME = r"(?P<name>[^\sA-Z]*?(?P<number>_\d\d?(?=_\d{3,}_\d{3,}_))?)"
_NAMED = re.compile(rf"{_NAME}_(?P<late>(?i:late)_)?(?P<user>[1-9]\d*){_REST}", re.S)
_RESUBMITTED = re.compile(r"(.+)-(?:\d{1,2}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(\.\w+)")

#: One user's files, each with the parts of its name.
_UserFiles = list[tuple[re.Match[str], DownloadedFile]]


class Canvas(Platform):
    name = "canvas"

    def claim(self, files: list[DownloadedFile]) -> Claimed:
        by_user: dict[str, _UserFiles] = defaultdict(list)
        others = []
        for file in files:
            parts = _ANONYMOUS.fullmatch(file.name) or _NAMED.fullmatch(file.name)
            if parts and not file.is_folder:
                by_user[parts["user"]].append((parts, file))
            else:
                others.append(file)
        if len(others) * 2 > len(files) or not _are_users(by_user):
            return [], files
        return [self._upload_of(own) for own in by_user.values()], others

    def _upload_of(self, own: _UserFiles) -> UploadFiles:
        own.sort(key=lambda each: int(each[0]["attachment"] or 0))
        last = own[-1][0]
        # Of two downloads unzipped into one folder, the later upload of a name takes its place.
        files = {parts["original"] or f"{parts['entry']}.html": file for parts, file in own}
        id, attachment = f"{last['name']}_{last['user']}", last["attachment"]
        upload = self.upload(
            id,
            [Person(id=id, name="" if last.re is _ANONYMOUS else last["name"])],
            last["user"],
            late=bool(last["late"]),
            order=int(attachment) if attachment else None,
            # Canvas takes feedback only for an attachment, and a text entry has none.
            feedback_names=(f"{id}_{attachment}_feedback.html",) if attachment else (),
        )
        return UploadFiles(upload, _with_own_names(files))

    def clues(self, person: Person, platform_id: str, roster: Roster) -> Iterator[Clue]:
        yield person.email, ["email"]
        yield platform_id, ["lms_id"]
        # A student of this name who has another id on Canvas is a namesake.
        if (student := roster.find(person.name, ["name"])) and not student.lms_id:
            yield person.name, ["name"]

    def unlisted_group(self, upload: Upload, roster: Roster) -> str | None:
        """Canvas files a group's work under the group's name and the account of one member."""
        name = upload.people[0].name
        return name if name and not roster.matches(name, ["name"]) else None


def _are_users(by_user: dict[str, _UserFiles]) -> bool:
    """Whether these are Canvas's users, and not plain names that happen to fit its pattern."""
    # Canvas's ids are long. `ps_1_20260042_ada.py` is the first problem set, not the first user.
    if all(len(user) == 1 for user in by_user):
        return False
    # Nor is `ps_1_2026_20260042_ada.py` by one user, of the group ps_1.
    first, _ = next(iter(by_user.values()))[0]
    if len(by_user) == 1 and first.groupdict().get("number"):
        return False
    return all(map(_is_one_user, by_user.values()))


def _is_one_user(own: _UserFiles) -> bool:
    """`hw_2026_10_ada.py` and `hw_2026_10_bo.py` fit the pattern, and are not one student's."""
    names = {parts["name"] for parts, _ in own}
    attachments = {parts["attachment"] or parts["entry"] for parts, _ in own}
    return len(names) == 1 and len(attachments) == len(own)


def _with_own_names(files: dict[str, DownloadedFile]) -> list[tuple[str, DownloadedFile]]:
    """Canvas calls a resubmitted `tools.py` `tools-1.py`, which the other files cannot import."""
    renamed = [found for name in files if (found := _RESUBMITTED.fullmatch(name))]
    if len(files) == 1 or not renamed:
        return list(files.items())
    texts = {name: file.text() for name, file in files.items() if _may_mention(name)}
    for found in renamed:
        others = "\n".join(text for name, text in texts.items() if name != found[0])
        stem, own = re.escape(found[1]), found[1] + found[2]
        mention = rf"(import|from|%run) +{stem}\b" if found[2] == ".py" else re.escape(own)
        if found[0] not in others and re.search(mention, others):
            files[own] = files.pop(found[0])
    return list(files.items())


def _may_mention(name: str) -> bool:
    return name.lower().endswith((".py", ".ipynb", ".r", ".rmd", ".qmd", ".md"))
