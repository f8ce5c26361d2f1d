"""File names for the students' pages, which any file system can hold side by side."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from fairdraw.reports.records import Results
from fairdraw.reports.text import visible

_LONGEST_BYTES = 120
# What Windows forbids, a leading dot (which hides a file), and the mark of a name that we made.
_UNSAFE = re.compile(r'[<>:"/\\|?*\t\n\r~]|^[. ]')
_DEVICE = re.compile(r"(?=(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[\d¹²³]) *(\.|$))", re.I)


def page_names(results: Results) -> dict[str, str]:
    return file_names(submission.id for submission in results.submissions)


def file_names(ids: Iterable[str]) -> dict[str, str]:
    """By id: the id itself where it is safe and distinct, and else its likeness and a digest."""
    ids = list(ids)
    spellings = Counter(map(_folded, ids))
    return {id: f"{_stem(id, shared=spellings[_folded(id)] > 1)}.html" for id in ids}


def _stem(id: str, *, shared: bool) -> str:
    likeness = _UNSAFE.sub("_", visible(id)).encode()[:_LONGEST_BYTES].decode(errors="ignore")
    if not likeness or _DEVICE.match(likeness):
        likeness = f"_{likeness}"
    if likeness == id and not shared:
        return id
    return f"{likeness}~{hashlib.sha256(id.encode(errors='surrogatepass')).hexdigest()[:12]}"


def _folded(name: str) -> str:
    """Equal for any two names that Windows or macOS would take for one file."""
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", name).upper().casefold())
