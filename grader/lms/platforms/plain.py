"""Plain files and folders, each named after its student."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePath
from typing import ClassVar

from fairdraw.lms.platforms.base import Claimed, Clue, DownloadedFile, Platform, UploadFiles
from fairdraw.lms.roster import Roster, endings
from fairdraw.reports.records import Person

_REPORTS = ".pdf", ".html", ".doc", ".docx", ".odt", ".tex"


class PlainFiles(Platform):
    name: ClassVar[str | None] = None
    has_account = False

    def claim(self, files: list[DownloadedFile]) -> Claimed:
        reports = _reports_beside(files)
        names = Counter(name for file in reports for name in {file.name, stem(file)})
        found = []
        for file, beside in reports.items():
            # `ada.py` is `ada`, unless there is an `ada.qmd` too.
            id = stem(file) if names[stem(file)] == 1 else file.name
            own = [("", file), *((report.name, report) for report in beside)]
            found.append(UploadFiles(self.upload(id, [Person(id=id)]), own))
        return found, []

    def clues(self, person: Person, platform_id: str, roster: Roster) -> Iterator[Clue]:
        yield from super().clues(person, platform_id, roster)
        for number in re.findall(r"\d{5,}", person.id):
            yield number, ["id"]
        for ending in endings(person.id):
            yield ending, ["username", "id"]


def stem(file: DownloadedFile) -> str:
    return file.name if file.is_folder else PurePath(file.name).stem


def _reports_beside(files: list[DownloadedFile]) -> dict[DownloadedFile, list[DownloadedFile]]:
    """Each submission, with the reports that have its name: `007.pdf` goes with `007.py`."""
    code = {stem(file): file for file in files if not _is_report(file)}
    reports: dict[DownloadedFile, list[DownloadedFile]] = {}
    for file in files:
        if _is_report(file) and stem(file) in code:
            reports.setdefault(code[stem(file)], []).append(file)
        else:
            reports.setdefault(file, [])
    return reports


def _is_report(file: DownloadedFile) -> bool:
    return PurePath(file.name).suffix.lower() in _REPORTS
