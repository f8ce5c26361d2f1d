"""Names report files so that any file system can hold them, and writes them atomically."""

import hashlib
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from fairdraw.reports.records import Results
from fairdraw.reports.text import visible


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace `path` with `content` in one step. Text is written as UTF-8."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


_LONGEST_BYTES = 120
# What Windows forbids, a leading dot (which hides a file), and the mark of a name that we made.
_UNSAFE = re.compile(r'[<>:"/\\|?*\t\n\r~]|^[. ]')
_DEVICE = re.compile(r"(?=(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[\d¹²³]) *(\.|$))", re.I)


def page_names(results: Results) -> dict[str, str]:
    return file_names(submission.id for submission in results.submissions)


def file_names(ids: Iterable[str]) -> dict[str, str]:
    """A page's name for each id: the id, or else a safe and distinct form of it, with a digest."""
    ids = list(ids)
    counts = Counter(map(_folded, ids))
    return {id: f"{_stem(id, shared=counts[_folded(id)] > 1)}.html" for id in ids}


def _stem(id: str, *, shared: bool) -> str:
    safe = _UNSAFE.sub("_", visible(id)).encode()[:_LONGEST_BYTES].decode(errors="ignore")
    if not safe or _DEVICE.match(safe):
        safe = f"_{safe}"
    if safe == id and not shared:
        return id
    return f"{safe}~{hashlib.sha256(id.encode(errors='surrogatepass')).hexdigest()[:12]}"


def _folded(name: str) -> str:
    """Equal for any two names that Windows or macOS would take for one file."""
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", name).upper().casefold())
