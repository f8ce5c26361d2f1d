"""Names report files so that any file system can hold them, and writes them atomically."""

import errno
import filecmp
import hashlib
import os
import re
import sys
import time
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from fairdraw.reports.records import Results
from fairdraw.reports.text import visible


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace `path` with `content` in one step. Text is written as UTF-8."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        move(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def move(source: Path, target: Path) -> None:
    """Rename a file or folder, over any file that is there.

    Windows refuses while either is open. A virus scanner soon lets go, and a spreadsheet does not.
    """
    for pause in 0.01, 0.1, 0.5, 1, 0:
        try:
            source.replace(target)
            return
        except PermissionError:
            if sys.platform != "win32":
                raise
            with suppress(OSError):
                if filecmp.cmp(source, target, shallow=False):
                    return
            time.sleep(pause)
    cause = "it is read-only, or open in another program: close it, and try again"
    raise PermissionError(errno.EACCES, cause, str(target))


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
    """A key that is equal for any two names that Windows or macOS takes for one file."""
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", name).upper().casefold())
