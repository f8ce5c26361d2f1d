"""Summarises an upload's files, to tell a new version of a file from a file that adds to it.

Lines are matched, not parsed, so a file with a syntax error still shows what it was meant to hold.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from fairdraw.submissions.documents import cells_of, code_files, extension
from fairdraw.submissions.files import File, list_files
from fairdraw.submissions.limits import Allowance
from fairdraw.submissions.notebooks import notebook_cells
from fairdraw.submissions.program import Unreadable
from fairdraw.submissions.text import decode

_FUNCTION = re.compile(r"(?:def|class) +(\w+)|([\w.]+) *(?:<-|=) *(?:function\b|lambda\b|\\\()")
_VARIABLE = re.compile(r"([\w.]+) *(?:<-|=(?!=))")
_DOCSTRING = re.compile(r'""".*?"""', re.S)
_PLACEHOLDER = re.compile(r"pass|(return )?(\.\.\.|None|NULL|NA)|raise NotImplemented.*|stop\(.*")


class FileSummary(Struct, frozen=True):
    #: Digests of all that a file says, and of its code alone. Both are blind to blank lines.
    text: str
    code: str
    #: A digest of each top-level definition, but for those that are still templates.
    functions: dict[str, str] = {}
    variables: dict[str, str] = {}


def summarise(path: Path) -> dict[str, FileSummary]:
    """Each file that can be read, by its name. A zip stands for the files that it holds."""
    try:
        files = list_files(path)
    except Unreadable:
        return {}
    folders = {
        file.name[: slash.start()] for file in files for slash in re.finditer("/", file.name)
    }
    with_code = {file.name for file in code_files(files)}
    summaries, allowance = {}, Allowance()
    for file in files:
        if file.name not in folders:
            with suppress(Unreadable):
                summaries[file.name] = _summary(file, file.name in with_code, allowance)
    return summaries


def _summary(file: File, may_hold_code: bool, allowance: Allowance) -> FileSummary:
    data = file.read()
    if may_hold_code:
        with suppress(Unreadable):
            return _summary_of_code(file, decode(data), allowance)
    digest = hashlib.sha256(data).hexdigest()[:16]
    return FileSummary(digest, digest)


def _summary_of_code(file: File, text: str, allowance: Allowance) -> FileSummary:
    source = "\n".join(cell.text for cell in cells_of(file, allowance) if not cell.dormant)
    if extension(file.name) == ".ipynb":  # Running it again changes its outputs.
        text = "\n".join(cell[1] for cell in notebook_cells(file.name, text, Allowance()))
    lines = _filled(_DOCSTRING.sub("", source))
    code = [line for line in lines if not line.lstrip().startswith("#")]

    functions, variables = {}, {}
    for statement in _statements(code):
        if found := _FUNCTION.match(statement[0]):
            if not _is_template(statement):
                functions[found[1] or found[2]] = _digest(statement)
        elif found := _VARIABLE.match(statement[0]):
            value = statement[0][found.end() :].partition("#")[0].strip()
            if not _PLACEHOLDER.fullmatch(value):
                variables[found[1]] = _digest(statement)
    words = _digest(_filled(text))
    return FileSummary(words, _digest(code) if code else words, functions, variables)


def _statements(lines: list[str]) -> Iterator[list[str]]:
    """Each line at the margin, with the indented lines and closing brackets below it."""
    statement: list[str] = []
    for line in lines:
        if statement and line[0] not in " \t)]{}":
            yield statement
            statement = []
        statement.append(line)
    if statement:
        yield statement


def _is_template(function: list[str]) -> bool:
    """Whether its body is nothing, or one line that stands in for an answer."""
    lines = [line.partition("#")[0].strip() for line in function]
    opening = next((n for n, line in enumerate(lines) if line.endswith((":", "{"))), None)
    if opening is None:
        return False
    body = [line for line in lines[opening + 1 :] if line != "}"]
    return len(body) <= 1 and all(map(_PLACEHOLDER.fullmatch, body))


def _filled(text: str) -> list[str]:
    return [line.rstrip() for line in text.splitlines() if line.strip()]


def _digest(lines: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(lines).encode(errors="replace")).hexdigest()[:16]
