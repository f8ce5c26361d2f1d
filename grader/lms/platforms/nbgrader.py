"""nbgrader: `submitted/<student>/<assignment>/`, with the time in `timestamp.txt`."""

from datetime import UTC, datetime

from fairdraw.lms.numbers_and_dates import parse_time
from fairdraw.lms.platforms.base import Claimed, DownloadedFile, Platform, UploadFiles
from fairdraw.reports.records import Person

_TIMESTAMP = "timestamp.txt"


class Nbgrader(Platform):
    name = "nbgrader"
    is_whole = True

    def claim(self, files: list[DownloadedFile]) -> Claimed:
        folders = {file: [each for each in file.children() if each.is_folder] for file in files}
        # Work that was put there by hand has no time, but lies in a folder of the same name.
        assignments = set()
        for own in folders.values():
            for folder in own:
                if (folder.path / _TIMESTAMP).is_file():
                    assignments.add(folder.name)
        students = [file for file in files if any(f.name in assignments for f in folders[file])]
        if len(students) * 2 <= sum(file.is_folder for file in files):
            return [], files

        found = [self._upload_of(file.name, own) for file in students for own in folders[file]]
        # A student's folder may be empty, or hold only assignments that have no times.
        others = [file for file in files if not file.is_folder or _holds_files(file)]
        return found, sorted(set(others) - set(students))

    def _upload_of(self, student: str, folder: DownloadedFile) -> UploadFiles:
        files = {file.name: file for file in folder.children()}
        time = _time(files.pop(_TIMESTAMP).text()) if _TIMESTAMP in files else None
        upload = self.upload(student, [Person(id=student)], student, time=time)
        return UploadFiles(upload, list(files.items()), folder.name)


def _holds_files(folder: DownloadedFile) -> bool:
    return any(not file.is_folder for file in folder.children())


def _time(text: str) -> str | None:
    """nbgrader writes `2026-10-05 21:10:11.123456 UTC`, and takes a time with no zone for UTC."""
    try:
        time = parse_time(text[:100])
    except ValueError:
        return None
    if not isinstance(time, datetime):
        return None
    return time.replace(tzinfo=time.tzinfo or UTC).isoformat(timespec="seconds")
