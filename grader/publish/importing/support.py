"""Finds the files beside a source notebook that it needs, and which of them students may have."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from fairdraw.assignment.document import SourceDocument
from fairdraw.assignment.imported.source import ImportedSource
from fairdraw.checks.imported import TestSuite
from fairdraw.errors import InputError
from fairdraw.publish.documents.links import links_in
from fairdraw.submissions import limits
from fairdraw.submissions.program import Snippet
from fairdraw.submissions.text import decode

_SCRIPTS = ".py", ".r"
#: Another document may be next week's source, or a solution.
_DOCUMENTS = ".ipynb", ".rmd", ".qmd"


class SupportFiles(NamedTuple):
    """Files and folders, by their path from the notebook's."""

    handed_out: list[str]
    #: What only solutions and hidden tests use.
    for_grading: list[str]
    unused: list[str]


def support_of(document: SourceDocument, source: ImportedSource) -> SupportFiles:
    folder = document.path.parent
    listed = *source.files, *source.grading_files, *source.student_files
    for name in listed:
        if Path(name).is_absolute() or ".." in Path(name).parts or not (folder / name).exists():
            raise InputError(f"{document.path}: its settings list {name}, which is not beside it.")
    declared = {part for name in listed for part in Path(name).parts[:1]}
    # What the lecturer's own run has saved is an answer, which each student must make anew.
    first = {link.name: link for link in reversed([*links_in(document.lines, folder)])}
    saved = {name for name, link in first.items() if link.is_saved}
    others = [
        entry
        for entry in sorted(folder.iterdir())
        if entry.name not in declared and _is_kept(entry) and entry.suffix.lower() not in _DOCUMENTS
    ]
    public = [line.text for line in document.lines if line.role == "given"]
    public += [test.code.source for test in source.suite.released().tests]
    public += _scripts_in(folder / name for name in source.files)
    code = [line.text for line in document.lines if line.block.kind == "code"]
    code += _scripts_in(folder / name for name in source.grading_files)

    given = [entry for entry in others if entry.name not in saved]
    mentioned = _mentioned(given, public)
    for_grading = _mentioned([entry for entry in given if entry not in mentioned], code)
    unused = [entry for entry in others if entry not in (*mentioned, *for_grading)]
    # A folder, or a pattern such as "*.csv", may take in the answers that a hidden test reads.
    keys = _keys(mentioned, source.suite, [*public, *_scripts_in(mentioned)])
    handed_out = [each for entry in mentioned for each in _without(entry, keys)]

    def names(entries: Iterable[Path]) -> list[str]:
        return [entry.relative_to(folder).as_posix() for entry in entries]

    return SupportFiles(
        [*source.files, *names(handed_out)],
        [*source.grading_files, *names([*for_grading, *keys])],
        names(unused),
    )


def _keys(entries: list[Path], suite: TestSuite, public: list[str]) -> list[Path]:
    """The files among these that hidden tests name, and neither students' text nor the solution."""
    solution = [step.source for step in suite.solution if isinstance(step, Snippet)]
    open_text = "\n".join([*public, *solution])
    tests = "\n".join(test.code.source for test in suite.tests)
    keys = []
    for file in (file for entry in entries for file in _files_in(entry)):
        if re.search(_name(file), tests) and not re.search(_name(file), open_text):
            keys.append(file)
    return keys


def _without(entry: Path, keys: list[Path]) -> list[Path]:
    """A file or a folder, less the keys. A folder that holds one is listed entry by entry."""
    if entry in keys:
        return []
    if not any(entry in key.parents for key in keys):
        return [entry]
    inside = [each for each in sorted(entry.iterdir()) if _is_kept(each)]
    return [kept for each in inside for kept in _without(each, keys)]


def contents(folder: Path, names: Iterable[str]) -> dict[str, bytes]:
    files = [file for name in names for file in _files_in(folder / name)]
    if sum(file.stat().st_size for file in files) > limits.EXPANDED_BYTES:
        most = limits.EXPANDED_BYTES // limits.MB
        raise InputError(f"{folder}: the files that the notebook uses are over {most} MB.")
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def _mentioned(entries: list[Path], texts: list[str]) -> list[Path]:
    """The entries that the texts name, and those that the scripts among them name in turn."""
    found: list[Path] = []
    text = "\n".join(texts)
    while new := [e for e in entries if e not in found and re.search(_mention(e), text)]:
        found += new
        text = "\n".join(_scripts_in(new))
    return found


def _mention(entry: Path) -> str:
    """A pattern for the ways in which code or prose would name a file or a folder."""
    name = re.escape(entry.name)
    imported = rf"\b(import|from) +{re.escape(entry.name.removesuffix('.py'))}\b"
    if entry.is_dir() or not entry.suffix:
        return rf"""{imported}|(?<![\w.-]){name}[/\\]|["']{name}["']"""
    ways = _name(entry)
    if entry.suffix.lower() in _SCRIPTS:
        return f"{ways}|{imported}"
    return rf"""{ways}|[*}}]{re.escape(entry.suffix)}["']"""  # Such as "*.csv" and f"{year}.csv".


def _name(file: Path) -> str:
    """A pattern for a file's whole name."""
    return rf"(?<![\w.-]){re.escape(file.name)}(?![\w-])"


def _scripts_in(entries: Iterable[Path]) -> list[str]:
    files = [file for entry in entries for file in _files_in(entry)]
    return [decode(file.read_bytes()) for file in files if file.suffix.lower() in _SCRIPTS]


def _files_in(entry: Path) -> list[Path]:
    if not entry.is_dir():
        return [entry] if entry.is_file() else []
    inside = [each for each in sorted(entry.iterdir()) if _is_kept(each)]
    plain = [each for each in inside if not (each.is_symlink() and each.is_dir())]
    return [file for each in plain for file in _files_in(each)]


def _is_kept(entry: Path) -> bool:
    return not entry.name.startswith(".") and entry.name != "__pycache__"
