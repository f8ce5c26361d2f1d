"""Tells one student's folder from a folder of students, as late work comes in either.

Names decide where they can: that of the folder, or those of its entries, are known students'.
Failing that, several students define the same functions, and one student's files do not.
"""

import re
from collections import Counter
from collections.abc import Collection

from fairdraw.lms.matching import match
from fairdraw.lms.platforms import PLAIN_FILES
from fairdraw.lms.platforms.base import DownloadedFile
from fairdraw.lms.platforms.plain import stem
from fairdraw.lms.roster import Roster
from fairdraw.reports.records import Person

_BATCH = re.compile(
    r"(late|e-?mail(ed)?|(re)?submissions)([ _-]*(work|submissions?|hand[ _-]?ins?|\d+))?", re.I
)
_DEFINITION = re.compile(r"\bdef (\w+)|\b(\w+) *(?:<-|=) *function\b")


def is_batch_name(name: str) -> bool:
    """Whether a folder is called `late` or the like, which is nobody's name."""
    return _BATCH.fullmatch(name) is not None


class KnownStudents:
    """The students of the roster, and those whose work has been graded."""

    def __init__(self, ids: Collection[str], roster: Roster | None) -> None:
        self._ids, self._roster = set(ids), roster

    def has(self, name: str) -> bool:
        """Whether a plain file of this name would be a known student's or group's."""
        if name in self._ids:
            return True
        upload = PLAIN_FILES.upload(name, [Person(id=name)])
        return bool(match([upload], self._roster)[upload].students)

    def are_all(self, files: list[DownloadedFile]) -> bool:
        """Whether the files are named after students, and after more than one."""
        names = {stem(file) for file in files}
        return len(names) > 1 and all(map(self.has, names))

    def is_one_student(self, name: str, files: list[DownloadedFile], *, is_wrapped: bool) -> bool:
        """Whether a whole download is one student's work.

        `is_wrapped` says that `name` is not its own, but that of the only folder in its zip.
        """
        if not files or is_batch_name(name) or any(self.has(stem(file)) for file in files):
            return False
        if self.has(name):
            return True
        # With nobody known yet, this is the first download, and so a class.
        if not is_wrapped or not (self._ids or self._roster):
            return False
        are_bundles = all(file.is_folder or file.name.lower().endswith(".zip") for file in files)
        return not are_bundles and not define_the_same(files)


def define_the_same(files: list[DownloadedFile]) -> bool:
    """Whether two of these files or folders define a function of one name."""
    definers: Counter[tuple[str, str]] = Counter()
    for file in files:
        texts = [each.text() for each in (file, *file.children())]
        definers.update({name for text in texts for name in _DEFINITION.findall(text)})
    return any(count > 1 for count in definers.values())
