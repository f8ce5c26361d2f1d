"""Finds the data files that some code mentions, and leads the student's own paths to them."""

import posixpath
import re
from collections.abc import Collection, Iterable

from fairdraw.submissions import limits
from fairdraw.submissions.disk import storable
from fairdraw.submissions.documents import may_hold_code
from fairdraw.submissions.files import File

_STRING = re.compile(r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'""")
#: A folder on the student's own computer, or on Colab.
_OWN_FOLDER = re.compile(r"(~|[A-Za-z]:|/(content|home|Users|kaggle|mnt))(/[^*?]*)?")


def mentioned_files(files: list[File], sources: Iterable[str], graded: str) -> dict[str, File]:
    """The data files that some code mentions.

    Each by its path from the `graded` file's folder, by its name, and as the code spells it.
    """
    candidates = [file for file in files if not may_hold_code(file.name)]
    if not candidates:
        return {}
    strings = {_path_in(string) for source in sources for string in _STRING.findall(source)}
    paths = {posixpath.normpath(string) for string in strings}
    # `*.csv`, and the end of `f"{name}.csv"`, mention every file of the kind.
    endings = {re.split(r"[/*}]", string)[-1].lower() for string in strings} - {""}
    folder = posixpath.join(posixpath.dirname(graded), "")
    found: dict[str, File] = {}
    for file in sorted(candidates, key=lambda file: not file.name.startswith(folder)):
        parts = file.name.split("/")
        if endings & {parts[-1].lower(), posixpath.splitext(file.name)[1].lower()}:
            tails = {"/".join(parts[start:]) for start in range(len(parts))}
            for path in sorted({file.name.removeprefix(folder), parts[-1], *(tails & paths)}):
                found.setdefault(path, file)
    return found


def read_files(files: dict[str, File]) -> dict[str, bytes]:
    most = limits.DATA_BYTES
    room = limits.Budget(most, f"the function mentions over {most // limits.MB} MB of data.")
    for file in set(files.values()):
        room.spend(file.size, file.name)
    contents = {file: file.read() for file in set(files.values())}
    return {path: contents[file] for path, file in files.items()}


def with_local_paths(source: str, present: Collection[str]) -> str:
    """The source, with each path on the student's computer replaced by one that is `present`."""

    def local(found: re.Match[str]) -> str:
        path, quote = _path_in(found[0]), found[0][0]
        if posixpath.normpath(path) in present and storable(path) != path:
            return f"{quote}{storable(path)}{quote}"
        # What starts with one slash and has no other is joined to a folder, as "/data.csv" is.
        if posixpath.normpath(path) in present or re.fullmatch(r"/[^/]*\.\w+", path):
            return found[0]
        ends = [name for name in present if f"/{path}".lower().endswith(f"/{name}".lower())]
        if ends and not re.search(r"""["'\\{}]""", "".join(ends)):
            return f"{quote}{storable(max(ends, key=len))}{quote}"
        if _OWN_FOLDER.fullmatch(path) and not posixpath.splitext(path)[1]:
            return f"{quote}./{quote}" if path.endswith("/") else f"{quote}.{quote}"
        return found[0]

    return _STRING.sub(local, source) if present else source


def _path_in(string: str) -> str:
    return re.sub(r"\\+", "/", string[1:-1])
