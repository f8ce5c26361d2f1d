"""The student's data files that the kept statements mention."""

import posixpath
from collections.abc import Iterable

from fairdraw.submissions import limits
from fairdraw.submissions.documents import may_hold_code
from fairdraw.submissions.files import File


def data_files(files: list[File], literals: Iterable[str], graded: str) -> dict[str, bytes]:
    """Each file by its path from the `graded` file's folder, and as a string literal spells it."""
    candidates = [file for file in files if not may_hold_code(file.name)]
    if not candidates:
        return {}
    strings = {posixpath.normpath(literal.replace("\\", "/")) for literal in literals}
    # `*.csv`, and the end of `f"{name}.csv"`, mention every file of the kind.
    endings = {posixpath.basename(string).lstrip("*") for string in strings} - {""}
    most = limits.DATA_BYTES
    room = limits.Budget(most, f"the function mentions over {most // limits.MB} MB of data.")
    folder = posixpath.join(posixpath.dirname(graded), "")
    found: dict[str, bytes] = {}
    for file in sorted(candidates, key=lambda file: not file.name.startswith(folder)):
        parts = file.name.split("/")
        if parts[-1] in endings or posixpath.splitext(file.name)[1] in endings:
            tails = {"/".join(parts[start:]) for start in range(len(parts))}
            paths = ({file.name.removeprefix(folder)} | (tails & strings)) - found.keys()
            room.spend(file.size * len(paths), file.name)
            found |= dict.fromkeys(sorted(paths), file.read()) if paths else {}
    return found
