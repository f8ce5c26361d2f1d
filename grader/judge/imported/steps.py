"""Lays out the run of a student's notebook: their cells, and where each question's tests come.

The tests are always the lecturer's. What a student's notebook holds only says when they run.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fairdraw.assignment.imported.nbgrader import grade_id
from fairdraw.assignment.imported.source import is_run, snippet_of
from fairdraw.checks.imported import Step, TestSuite
from fairdraw.submissions.blocks import FORMATS, Block, read_document
from fairdraw.submissions.data import mentioned_files, read_files
from fairdraw.submissions.documents import extension, may_hold_code
from fairdraw.submissions.files import File
from fairdraw.submissions.limits import Allowance
from fairdraw.submissions.program import Snippet, Unreadable
from fairdraw.submissions.submission import Submission
from fairdraw.submissions.text import decode

#: A line that checks one question: Otter's in Python or in R, or that of our own release.
_CHECK = re.compile(
    r"""(?: [\w.]+\ *(?:=|<-)\ * | print\( )?
        (?: [\w.]+(?:\.|::) | (?:if\ .*\{\ )? source\("check\.R"\);\ )
        check\(\ *["'] (?:tests/)? ([^"']+?) (?:\.R|\.py)? ["'] [ );}]+ (?:\#.*)?""",
    re.VERBOSE,
)
#: How many copies of the assignment in one submission are tried.
_MOST_COPIES = 3


class Layout(NamedTuple):
    #: The document's file name.
    name: str
    steps: list[Step]
    #: The student's own files that lie beside the notebook.
    files: dict[str, bytes]


def layouts_of(suite: TestSuite, submission: Submission) -> list[Layout]:
    """A layout for each copy of the assignment, the likeliest first.

    Raises `Unreadable` if there is none.
    """
    handed_out = {file.name for file in submission.handouts}
    written = {cell.file for cell in submission.cells if cell.language == suite.language}
    steps = {
        file: _steps(suite, _blocks(file))
        for file in submission.files
        if file.name in written - handed_out and extension(file.name) in FORMATS
    }

    def likeness(file: File) -> tuple[int, ...]:
        placed = len({step for step in steps[file] if isinstance(step, str)})
        is_namesake = posixpath.basename(file.name).lower() == suite.name.lower()
        is_alike = extension(file.name) == extension(suite.name)
        return placed > 0, is_namesake, placed, is_alike, len(steps[file])

    ranked = sorted(steps, key=likeness, reverse=True)
    copies = [file for file in ranked if any(isinstance(step, str) for step in steps[file])]
    if not copies:
        # The assignment may be in a file that could not be read.
        for refusal in submission.unreadable.values():
            raise Unreadable(*refusal.args)
    if not ranked:
        language = suite.language.title()
        raise Unreadable(f"{submission.name}: it holds no notebook or script in {language}.")
    layouts = []
    for file in copies[:_MOST_COPIES] or ranked[:1]:
        beside = _files_beside(file, steps[file], submission.files)
        layouts.append(Layout(file.name, _with_the_rest(suite, steps[file]), beside))
    return layouts


def _blocks(file: File) -> list[Block]:
    return read_document(file.name, decode(file.read()), Allowance()).blocks


def _steps(suite: TestSuite, blocks: list[Block]) -> list[Step]:
    if suite.tool == "nbgrader":
        return list(_nbgrader_steps(suite, blocks))
    return [step for block in blocks for step in _otter_steps(suite, block)]


def _otter_steps(suite: TestSuite, block: Block) -> Iterator[Step]:
    """Tests run where the notebook checks them, or after a cell whose metadata names them."""
    metadata = block.metadata.get("otter")
    if not isinstance(metadata, dict):
        metadata = {}
    if metadata.get("ignore") or "otter_ignore" in str(block.metadata.get("tags")):
        return
    if block.kind == "code":
        lines, start = block.text.split("\n"), 0
        for number, line in enumerate([*lines, ""]):
            found = _CHECK.fullmatch(line[:300])
            name = found and found[1]
            if name in suite.groups or number == len(lines):
                code = "\n".join(lines[start:number])
                if code.strip() and is_run(block, suite.language):
                    yield Snippet(code, block.file, block.number, block.line + start)
                if name:
                    yield name
                start = number + 1
    if isinstance(named := metadata.get("tests"), list):
        yield from (name for name in map(str, named) if name in suite.groups)


def _nbgrader_steps(suite: TestSuite, blocks: list[Block]) -> Iterator[Step]:
    """Tests and read-only cells are the lecturer's, and a deleted test is put back."""
    # Of cells that were copied along with their id, the last keeps it.
    holders = {grade_id(block): block for block in blocks}
    restored: dict[str, list[str]] = {}
    deleted: list[str] = []
    for id in suite.cells:
        if id in holders:
            restored[id], deleted = deleted, []
        elif id in suite.groups:
            deleted.append(id)
    for block in blocks:
        id = grade_id(block) if holders[grade_id(block)] is block else ""
        yield from restored.get(id, [])
        if id in suite.groups:
            yield id
        elif read_only := suite.cells.get(id):
            yield snippet_of(block, read_only.source)
        elif is_run(block, suite.language):
            yield snippet_of(block)


def _with_the_rest(suite: TestSuite, steps: list[Step]) -> list[Step]:
    """Tests that have no place run at the end, in the order in which their tool would run them."""
    names = sorted(suite.groups) if suite.tool == "Otter" else suite.groups
    return [*steps, *(name for name in names if name not in steps)]


def _files_beside(document: File, steps: Sequence[Step], files: list[File]) -> dict[str, bytes]:
    """The data that the code mentions, and the scripts that it could import or source."""
    sources = [step.source for step in steps if isinstance(step, Snippet)]
    beside = mentioned_files(files, sources, document.name)
    folder = posixpath.join(posixpath.dirname(document.name), "")
    for file in files:
        is_script = may_hold_code(file.name) and extension(file.name) in (".py", ".r")
        if is_script and file.name.startswith(folder) and file is not document:
            beside[file.name.removeprefix(folder)] = file
    return read_files(beside)
