"""A zip of the students' pages, each under the name by which its platform takes it back."""

import io
import zipfile
from pathlib import Path, PurePosixPath

from fairdraw.reports.files import file_names
from fairdraw.reports.html.pages import student_page
from fairdraw.reports.records import Results

_STAMP = b"fairdraw feedback"


def feedback_zip(results: Results) -> tuple[bytes, list[str]]:
    """The zip, and the submissions that no platform has a name for. They go by their ids."""
    plain = file_names(submission.id for submission in results.submissions)
    content, nameless = io.BytesIO(), []
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = _STAMP
        for submission in results.submissions:
            offered = submission.hand_in.feedback_names if submission.hand_in else []
            names = [n for n in offered if ".." not in PurePosixPath(n.replace("\\", "/")).parts]
            nameless += [submission.id] * (not names)
            page = student_page(results, submission)
            for name in names or [plain[submission.id]]:
                archive.writestr(name, page)
    return content.getvalue(), nameless


def is_replaceable(path: Path) -> bool:
    """Whether nothing is there but an earlier zip of feedback: not the download, above all."""
    if not zipfile.is_zipfile(path):
        return not path.exists()
    with zipfile.ZipFile(path) as archive:
        return archive.comment == _STAMP
