"""Runs a notebook once, in one worker, and notes what became of each test.

A cell that raises or runs out of time is left behind, as in Jupyter. If one takes the worker down,
the run starts again without it.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from msgspec.structs import replace

from fairdraw.assignment.imported.libraries import imports_of
from fairdraw.checks.imported import ImportedQuestion, ImportedTest, Step, TestSuite
from fairdraw.judge.running import SOLUTIONS
from fairdraw.reports.records import Location, Need
from fairdraw.sandbox.limits import Limits
from fairdraw.sandbox.messages import CellStyle, Load, Ran, RunCell
from fairdraw.sandbox.runner import Stopped, TimedOut
from fairdraw.sandbox.sandbox import Sandbox
from fairdraw.sandbox.worker.cells import Cells
from fairdraw.submissions import ipython
from fairdraw.submissions.documents import Cell
from fairdraw.submissions.parsing import without_magics
from fairdraw.submissions.program import Program, Snippet

#: A whole notebook may take as long as this many cells that each use all their time.
CELLS_OF_TIME = 10
_MOST_RESTARTS = 3


@dataclass(frozen=True)
class CellEvent:
    """What became of one cell or test."""

    ran: Ran
    #: The innermost line, outside the tests, at which it stopped. For a test, also its own line.
    location: Location | None = None
    line: int | None = None
    #: Why the worker went down, in the judge's own words.
    death: str = ""
    #: The worker had been given something secret, so no student may read what it says.
    is_secret: bool = False


@dataclass
class QuestionRun:
    """A question's turn in the run."""

    #: One for each of its tests.
    events: list[CellEvent] = field(default_factory=list)
    #: The cells that failed since the question before.
    errors: list[CellEvent] = field(default_factory=list)
    #: All that the notebook had lacked by its end.
    needs: list[Need] = field(default_factory=list)


@dataclass
class NotebookRun:
    #: By question. One that the run did not get through has none.
    questions: dict[str, QuestionRun] = field(default_factory=dict)
    #: Every cell that failed.
    errors: list[CellEvent] = field(default_factory=list)
    needs: list[Need] = field(default_factory=list)
    cpu_seconds: float = 0.0


@dataclass(frozen=True)
class _Entry:
    code: Snippet
    request: RunCell
    #: For a test: its question, and its place among that question's tests.
    test: ImportedTest | None = None
    question: str = ""
    index: int = 0


def run_notebook(
    suite: TestSuite,
    steps: Sequence[Step],
    files: Mapping[str, bytes],
    limits: Limits,
    seed: int,
    sandbox: Sandbox,
) -> NotebookRun:
    """`limits` are those of each cell, and `files` are the student's own."""
    entries = list(_entries(suite, steps, limits.cpu_seconds))
    code = "\n".join(entry.request.source for entry in entries if not entry.test)
    imports = imports_of(code) if suite.language == "python" else []
    program = Program("", [], {}, imports, {**files, **suite.files}, language=suite.language)
    job = Load(program, [], seed, None, list(SOLUTIONS), call="", is_notebook=True)
    seconds_left = CELLS_OF_TIME * limits.cpu_seconds
    # The last cell may start just in time, and then have to be killed.
    whole = replace(limits, cpu_seconds=seconds_left + 3 * limits.cpu_seconds)
    deaths: dict[int, Stopped] = {}
    while True:
        log = _Log(suite, entries)
        with sandbox.runner(job, whole, np.random.default_rng(seed)) as runner:
            runner.patience = limits.cpu_seconds
            for number, entry in enumerate(entries):
                if runner.seconds > seconds_left:
                    return log.run
                if number in deaths:
                    log.add_death(entry, deaths[number])
                    continue
                try:
                    log.add(entry, runner.run_cell(entry.request), runner.absent)
                except Stopped as death:
                    deaths[number] = death
                    break
            else:
                log.run.cpu_seconds = runner.cpu_seconds
                return log.run
        seconds_left -= runner.seconds
        if len(deaths) > _MOST_RESTARTS:
            return log.run


def try_tests(question: ImportedQuestion, names: dict[str, Any]) -> QuestionRun:
    """Run a question's tests in this process, among a notebook's global names."""
    entries = list(_entries(question.suite, [question.id], None))
    cells, log = Cells(names), _Log(question.suite, entries)
    for entry in entries:
        log.add(entry, cells.run(entry.request), [])
    return log.run.questions[question.id]


def _entries(suite: TestSuite, steps: Sequence[Step], seconds: float | None) -> Iterator[_Entry]:
    # Otter runs an R document as a script, and goes on after each expression that fails.
    usual: CellStyle = "expressions" if (suite.tool, suite.language) == ("Otter", "r") else "cell"
    number, previous = 0, None
    for step in steps:
        tests = suite.groups[step].tests if isinstance(step, str) else [None]
        for index, test in enumerate(tests):
            code = test.code if test else step
            assert isinstance(code, Snippet)
            source = _as_python(code) if suite.language == "python" else code.source
            # What goes on in the same cell is not seeded again.
            is_new_cell = not index and not _continues(code, previous)
            preamble = suite.preamble if is_new_cell else ""
            request = RunCell(number, source, test.style if test else usual, preamble, seconds)
            yield _Entry(code, request, test, step if isinstance(step, str) else "", index)
            number += 1
        if isinstance(step, Snippet):
            previous = step


def _continues(code: Snippet, previous: Snippet | None) -> bool:
    return bool(previous and code.cell and code.line > 1 and code.cell == previous.cell)


def _as_python(code: Snippet) -> str:
    cell = Cell(code.source, "")
    if written := ipython.written_file(cell):
        path, content = written
        text = content.text.partition("\n")[2]
        return f"__import__('pathlib').Path({path!r}).write_text({text!r})"
    python = ipython.python_cell(cell)
    return without_magics(python) if python else ""


class _Log:
    """Turns what a worker says, which cannot be trusted, into events."""

    def __init__(self, suite: TestSuite, entries: Sequence[_Entry]) -> None:
        self._suite, self._entries = suite, entries
        self.run = NotebookRun()
        self._is_secret = bool(suite.files)
        self._recent: list[CellEvent] = []
        self._question = QuestionRun()
        self._follows_test = False

    def add(self, entry: _Entry, ran: Ran, absent: Sequence[Need]) -> None:
        self._is_secret |= bool(entry.test and entry.test.hidden_lines)
        # Otter's R package only checks and exports, so grading does without it.
        self.run.needs = [need for need in absent if need.package != "ottr"]
        location = line = None
        for number, own_line in ran.trace:
            if number > entry.request.number:
                continue
            other = self._entries[number]
            if not other.test:
                location = location_in(other.code, own_line)
            elif other is entry and (not line or own_line in other.test.hidden_lines):
                line = own_line
        self._note(entry, CellEvent(ran, location, line, is_secret=self._is_secret))

    def add_death(self, entry: _Entry, death: Stopped) -> None:
        ran = Ran(str(death), is_slow=isinstance(death, TimedOut))
        location = None if entry.test else location_in(entry.code, 1)
        self._note(entry, CellEvent(ran, location, death=str(death), is_secret=self._is_secret))

    def _note(self, entry: _Entry, event: CellEvent) -> None:
        if not entry.test:
            if self._follows_test:
                self._recent, self._follows_test = [], False
            if event.ran.error or event.ran.is_slow:
                self._recent.append(event)
                self.run.errors.append(event)
            return
        if not entry.index:
            self._question = QuestionRun(errors=self._recent)
        self._question.events.append(event)
        self._question.needs, self._follows_test = self.run.needs, True
        # Of several checks of one question, the last counts.
        if len(self._question.events) == len(self._suite.groups[entry.question].tests):
            self.run.questions[entry.question] = self._question


def location_in(code: Snippet, line: int) -> Location:
    lines = code.source.split("\n")
    line = max(1, min(line, len(lines)))
    return Location(code.file, code.cell, code.line + line - 1, lines[line - 1].strip()[:200])
