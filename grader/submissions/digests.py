"""Tells whether two submissions are the same, ignored files aside. Nothing here raises."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from fairdraw.submissions.files import File, list_files
from fairdraw.submissions.limits import Allowance
from fairdraw.submissions.program import Unreadable


class Digests(NamedTuple):
    #: Of the files' names and contents.
    whole: str
    #: Of the contents alone, since a platform names the same upload in several ways.
    content: str


def digests(path: Path) -> Digests:
    allowance = Allowance()
    try:
        files = {file.name: file_digest(file, allowance) for file in list_files(path)}
    except Unreadable as refusal:
        files = {"": str(refusal)}
    return Digests(_hash(ascii(files).encode()), _hash(ascii(sorted(files.values())).encode()))


def file_digest(file: File, allowance: Allowance) -> str:
    try:
        allowance.expanded.spend(file.size, file.name)
        return _hash(file.read())
    except Unreadable as refusal:
        return _hash(ascii((str(refusal), file.size)).encode())


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
