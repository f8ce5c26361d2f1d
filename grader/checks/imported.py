"""Tests that were written for Otter or nbgrader, as a kind of exercise.

Unlike every other kind, they run beside the student's code, in one run of the whole notebook.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import msgspec

from fairdraw.checks.brief import Brief
from fairdraw.checks.compiled import Checkable, Part
from fairdraw.sandbox.messages import CellStyle
from fairdraw.submissions.program import Language, Snippet

#: A step of a notebook's run: some code, or the name of a question whose tests run there.
Step = Snippet | str


@dataclass(frozen=True)
class ImportedTest:
    code: Snippet
    style: CellStyle
    points: float
    #: The lines of its code that students must not see, from 1.
    hidden_lines: frozenset[int] = frozenset()
    #: What a doctest must print.
    expected: str = ""
    failure_message: str = ""
    success_message: str = ""

    def visible(self) -> "ImportedTest | None":
        """The part that students may see, if that holds any code."""
        numbered = enumerate(self.code.source.split("\n"), 1)
        lines = ["" if number in self.hidden_lines else line for number, line in numbered]
        if self.hidden_lines and all(line.lstrip()[:1] in ("", "#") for line in lines):
            return None
        code = Snippet("\n".join(lines), self.code.file, self.code.cell, self.code.line)
        return replace(self, code=code, hidden_lines=frozenset())


@dataclass(frozen=True)
class TestGroup:
    """The tests of one question."""

    tests: Sequence[ImportedTest]
    all_or_nothing: bool = False

    @property
    def points(self) -> float:
        return round(sum(test.points for test in self.tests), 6)


@dataclass(frozen=True)
class TestSuite:
    """All the tests of one source notebook, and how its tool would run a student's."""

    tool: Literal["Otter", "nbgrader"]
    #: The source notebook's file name.
    name: str
    language: Language
    groups: Mapping[str, TestGroup]
    #: The lecturer's own run. A release has none.
    solution: Sequence[Step]
    #: nbgrader's cells by id, in order, each with its code if that is read-only.
    cells: Mapping[str, Snippet | None] = field(default_factory=dict)
    #: Runs before every cell, as Otter's seeding does.
    preamble: str = ""
    #: Files that lie beside the notebook only at grading.
    files: Mapping[str, bytes] = field(default_factory=dict)
    #: The lecturer's own of the files that students hand in.
    solution_files: Mapping[str, bytes] = field(default_factory=dict)

    @property
    def tests(self) -> list[ImportedTest]:
        return [test for group in self.groups.values() for test in group.tests]

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self, order="sorted")).hexdigest()

    def released(self) -> "TestSuite":
        """A copy without the solution, the hidden tests, the seed and the grading files."""
        groups = {}
        for name, group in self.groups.items():
            if tests := [visible for test in group.tests if (visible := test.visible())]:
                groups[name] = replace(group, tests=tests)
        return replace(self, groups=groups, solution=[], preamble="", files={}, solution_files={})


class ImportedQuestion(Checkable):
    def __init__(self, suite: TestSuite, name: str, statement: str) -> None:
        self.suite, self.brief = suite, Brief(name, statement, ())

    @property
    def group(self) -> TestGroup:
        return self.suite.groups[self.id]

    def parts(self, seed: int) -> list[Part]:
        return []

    def released(self) -> "ImportedQuestion | None":
        """The question with its visible tests alone. None if it has none."""
        suite = self.suite.released()
        if self.id not in suite.groups:
            return None
        return ImportedQuestion(suite, self.id, self.brief.task)
