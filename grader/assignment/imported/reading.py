"""Tells which tool a document was written for, and makes exercises of its tests."""

from dataclasses import replace
from pathlib import Path

from fairdraw.assignment.document import SourceDocument
from fairdraw.assignment.imported.nbgrader import is_for_nbgrader, read_nbgrader
from fairdraw.assignment.imported.otter import is_for_otter, read_otter
from fairdraw.assignment.imported.source import ImportedSource
from fairdraw.checks.imported import ImportedQuestion, TestSuite
from fairdraw.errors import InputError, did_you_mean, require_file


def read_source(document: SourceDocument) -> ImportedSource | None:
    """Read an Otter or nbgrader assignment. None if it was written for neither tool."""
    if is_for_otter(document):
        return read_otter(document)
    return read_nbgrader(document) if is_for_nbgrader(document) else None


class ImportedQuestions:
    """The questions of an assignment's source notebooks, each of which is read once."""

    def __init__(self, grading_files: dict[str, Path]) -> None:
        self._grading_files = grading_files
        self._notebooks: dict[Path, dict[str, ImportedQuestion]] = {}
        #: All the files that they are made from, none of which students may have.
        self.sources = [*grading_files.values()]

    def find(self, name: str, path: Path) -> ImportedQuestion:
        if path not in self._notebooks:
            if any(other.name == path.name for other in self._notebooks):
                raise InputError(f"two notebooks with tests are named {path.name}. Rename one.")
            self._notebooks[path] = self._read(path)
        if name not in (known := self._notebooks[path]):
            hint = did_you_mean(name, known)
            raise InputError(f"{path.name} has no question {name} with tests.{hint}")
        return known[name]

    def _read(self, path: Path) -> dict[str, ImportedQuestion]:
        document = SourceDocument(path)
        if not (source := read_source(document)):
            return {}
        own = {name: require_file(path.parent / name) for name in source.student_files}
        self.sources += [path, *own.values()]
        suite = replace(
            source.suite, files=_contents(self._grading_files), solution_files=_contents(own)
        )
        return {
            name: ImportedQuestion(suite, name, prompt)
            for name, prompt in _prompts(document, suite).items()
        }


def _contents(files: dict[str, Path]) -> dict[str, bytes]:
    return {name: path.read_bytes() for name, path in files.items()}


def _prompts(document: SourceDocument, suite: TestSuite) -> dict[str, str]:
    """For each question, the prompt of the last answer above its tests."""
    by_place = {}
    for asked in document.questions().values():
        block = asked.lines[0].block
        by_place[block.number or 0, block.line] = asked.prompt
    prompts = {}
    for name, group in suite.groups.items():
        test = group.tests[0].code
        above = [place for place in by_place if place < (test.cell or 0, test.line)]
        prompts[name] = by_place[max(above)] if above else ""
    return prompts
