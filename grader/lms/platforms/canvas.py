"""Canvas.

Its download has `<name>_[LATE_]<user id>_<attachment id>_<original name>`, all in one folder, and
feedback goes back under the two ids. Its gradebook has each column's maximum in a row of its own.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from fairdraw.lms.platforms.base import Claimed, Clue, DownloadedFile, Platform, UploadFiles
from fairdraw.lms.roster import Roster, Student, folded, letters
from fairdraw.lms.sheets import GradeSheet
from fairdraw.lms.tables import Row, Table
from fairdraw.lms.uploads import Upload
from fairdraw.reports.records import HandIn, Person

_REST = r"_(?:(?P<attachment>\d{1,20})_(?P<original>.+)|(?P<entry>text|link)\.html)"
_ANONYMOUS = re.compile(rf"(?P<late>(?i:late)_)?(?P<name>anon)_(?P<user>[^\W_]+){_REST}", re.S)
# A group may be called Team_1, and that number is too short for a user's.
_NAME = r"(?P<name>[^\sA-Z]*?(?P<number>_\d\d?(?=_\d{3,}_\d{3,}_))?)"
_NAMED = re.compile(rf"{_NAME}_(?P<late>(?i:late)_)?(?P<user>[1-9]\d*){_REST}", re.S)
# Canvas adds -1 to -7 to the name of a file that is uploaded again, and after that a UUID.
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_RENAMED = re.compile(rf"(?P<stem>.+)-(?:\d\d?|(?P<uuid>{_UUID}))(?P<extension>(?:\.\w+)*)")
_TEST_STUDENT = "studenttest", "teststudent"

#: One user's files, each with the parts of its name.
_UserFiles = list[tuple[re.Match[str], DownloadedFile]]


class Canvas(Platform):
    name = "canvas"
    flags_lateness = True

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
        found = [self._upload_of(own) for own in by_user.values()]
        # The test student is no part of a class, but an instructor may try grading them alone.
        real = [each for each in found if each.upload.people[0].name not in _TEST_STUDENT]
        return real or found, others

    def _upload_of(self, own: _UserFiles) -> UploadFiles:
        own.sort(key=lambda each: int(each[0]["attachment"] or 0))
        last = own[-1][0]
        # Of two downloads unzipped into one folder, the later upload of a name takes its place.
        files = {parts["original"] or f"{parts['entry']}.html": file for parts, file in own}
        id, attachment = f"{last['name']}_{last['user']}", last["attachment"]
        # Canvas would take the 1 of `team_1` for the user's id.
        feedback = f"{last['name'].replace('_', '')}_{last['user']}_{attachment}_feedback.html"
        upload = self.upload(
            id,
            [Person(id=id, name="" if last.re is _ANONYMOUS else last["name"])],
            last["user"],
            late=bool(last["late"]),
            order=int(attachment) if attachment else None,
            # Canvas takes feedback only for an attachment, and a text entry has none.
            feedback_names=(feedback,) if attachment else (),
        )
        return UploadFiles(upload, _with_own_names(files))

    def clues(self, person: Person, platform_id: str, roster: Roster) -> Iterator[Clue]:
        yield person.email, ["email"]
        yield platform_id, ["lms_id"]
        # A student of this name who has another id on Canvas is a namesake.
        if (student := roster.find(person.name, ["name"])) and not student.lms_id:
            yield person.name, ["name"]

    def unlisted_group(self, upload: Upload, roster: Roster) -> str | None:
        """The upload's name, if no student has it.

        Canvas files a group's work under the group's name and the account of one member.
        """
        name = upload.people[0].name
        return name if name and not roster.matches(name, ["name"]) else None

    def takes_feedback(self, name: str) -> bool:
        """Whether a page of this name would reach its student.

        Results of format 1 may give a text entry the attachment 0, which Canvas passes over.
        """
        return super().takes_feedback(name) and not name.endswith("_0_feedback.html")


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
    """Whether files with one user id have one name, and an attachment id each.

    `hw_2026_10_ada.py` and `hw_2026_10_bo.py` fit the pattern, and are not one student's.
    """
    names = {parts["name"] for parts, _ in own}
    attachments = {parts["attachment"] or parts["entry"] for parts, _ in own}
    return len(names) == 1 and len(attachments) == len(own)


def _with_own_names(files: dict[str, DownloadedFile]) -> list[tuple[str, DownloadedFile]]:
    """Undo Canvas's `tools-1.py` for `tools.py`, which the other files could not import.

    A student may have chosen the name `set-2.csv`, so the other files must bear the change out.
    """
    renamed = [parts for name in files if (parts := _RENAMED.fullmatch(name))]
    texts = {}
    if renamed and len(files) > 1:
        texts = {name: file.text() for name, file in files.items() if _may_mention(name)}
    for parts in renamed:
        name, own = parts[0], parts["stem"] + parts["extension"]
        others = "\n".join(text for other, text in texts.items() if other != name)
        mention = re.escape(own)
        if parts["extension"] == ".py":
            mention += rf"|(import|from|%run) +{re.escape(parts['stem'])}\b"
        if name not in others and (parts["uuid"] or re.search(mention, others)):
            files[own] = files.pop(name)
    return list(files.items())


def _may_mention(name: str) -> bool:
    return name.lower().endswith((".py", ".ipynb", ".r", ".rmd", ".qmd", ".md"))


class CanvasGradebook(GradeSheet):
    excused = "EX"

    def __init__(self, table: Table) -> None:
        super().__init__(table)
        # "Points Possible", in any language, is the one row with no id and with a first cell.
        others = (row for row in table.rows if not row.text(self._columns["lms_id"]))
        self._maxima = next((row for row in others if row.text(0)), None)

    @classmethod
    def fits(cls, table: Table) -> bool:
        if table.column("id") is None or table.column("section") is None:
            return False
        has_maxima = any("points possible" in folded(" ".join(row.cells)) for row in table.rows[:3])
        return has_maxima or table.column("sis login id") is not None

    def _student_columns(self) -> dict[str, int | None]:
        return super()._student_columns() | {"lms_id": self.table.column("id")}

    def _student(self, row: Row, cells: dict[str, str]) -> Student | None:
        if not cells["lms_id"]:
            return None
        # The student of Canvas's "Student View" has a hash for a login, whatever they are called.
        name = letters(cells["name"] or cells["last"] + cells["first"])
        has_number = cells["id"] not in ("", cells["lms_id"])
        is_hashed = re.fullmatch(r"[0-9a-f]{40}", cells["username"]) and not has_number
        if name in _TEST_STUDENT or is_hashed:
            return None
        return super()._student(row, cells)

    def lms_id(self, student: Student, hand_in: HandIn | None) -> str:
        if hand_in and hand_in.platform == Canvas.name:
            return hand_in.platform_id
        return student.lms_id

    def maximum(self, column: int) -> float:
        stated = self._maxima.number(column) if self._maxima else None
        return super().maximum(column) if stated is None else stated

    def new_column(self, title: str, maximum: str) -> tuple[int, dict[int, str]]:
        column, cells = super().new_column(title, maximum)
        if self._maxima:
            cells[self._maxima.line] = maximum
        return column, cells

    def _titles(self, column: int) -> list[str]:
        is_read_only = self._maxima and self._maxima.text(column).startswith(("(", "（"))
        return [] if is_read_only else super()._titles(column)
