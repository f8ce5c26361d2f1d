"""What every platform's reader takes and gives."""

from pathlib import Path
from typing import NamedTuple

from fairdraw.reports.records import HandIn
from fairdraw.submissions.files import list_files
from fairdraw.submissions.program import Unreadable
from fairdraw.submissions.text import decode


class Entry(NamedTuple):
    """A file or folder at the top of a download."""

    name: str
    is_folder: bool
    path: Path

    def text(self) -> str:
        """Empty unless it is a regular file that can be read."""
        try:
            return "" if self.is_folder else decode(list_files(self.path)[0].read())
        except (Unreadable, IndexError):
            return ""


class Parcel(NamedTuple):
    """One student's or group's latest attempt."""

    id: str
    hand_in: HandIn
    #: Each entry by the name that the student gave it. A folder under "" gives its contents.
    contents: list[tuple[str, Entry]]
    #: Rises with each upload, on a platform that gives no time.
    serial: int = 0


#: The parcels that a platform's reader found, and the entries that are not the platform's.
Sorted = tuple[list[Parcel], list[Entry]]
