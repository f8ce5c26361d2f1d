"""The folder that `grade` leaves behind."""

import os
from pathlib import Path

from fairdraw.reports.files import write_atomically
from fairdraw.reports.html import class_page, student_page
from fairdraw.reports.jsonfile import to_json
from fairdraw.reports.names import page_names
from fairdraw.reports.records import Results
from fairdraw.reports.spreadsheet import grades_csv


def write_reports(results: Results, out: Path) -> None:
    # First, because all the rest can be made again from it.
    write_atomically(out / "results.json", to_json(results))
    write_atomically(out / "grades.csv", grades_csv(results))
    names = page_names(results)
    for submission in results.submissions:
        page = out / "students" / names[submission.id]
        write_atomically(page, student_page(results, submission).encode() + _stamp(page))
    write_atomically(out / "index.html", class_page(results))
    current = set(names.values())
    for page in list(out.glob("students/*.html")):
        if page.name not in current and _is_ours(page):
            page.unlink()


def _stamp(page: Path) -> bytes:
    """A page's last line. It holds the name, so a copy under another name is the user's own."""
    return b"<!-- fairdraw grade wrote %b -->\n" % os.fsencode(page.name)


def _is_ours(page: Path) -> bool:
    try:
        return page.is_file() and not page.is_symlink() and page.read_bytes().endswith(_stamp(page))
    except OSError:
        return False
