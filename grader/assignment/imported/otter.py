"""Reads an Otter assignment: a notebook or R Markdown file, in either of Otter's formats.

In the present format, raw cells or comments begin and end each question and its tests. In the one
before Otter 4, a question begins at a fence in a text cell, and a test's first line says `# TEST`.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any, TypeVar

import msgspec
import yaml
from msgspec import Struct

from fairdraw.assignment.document import SourceDocument
from fairdraw.assignment.imported.source import ImportedSource, Points, is_run, snippet_of
from fairdraw.assignment.markers import Line, by_block
from fairdraw.checks.imported import ImportedTest, Step, TestGroup, TestSuite
from fairdraw.errors import InputError
from fairdraw.sandbox.messages import CellStyle
from fairdraw.submissions.blocks import Block
from fairdraw.submissions.text import decode

Settings = TypeVar("Settings")

_HEADING = re.compile(
    r"\W*(BEGIN QUESTION|END QUESTION|ASSIGNMENT CONFIG|BEGIN ASSIGNMENT)\W*", re.IGNORECASE
)
_OLD_TEST = re.compile(r"##? *(hidden *)?test", re.IGNORECASE)
_TEST_SETTINGS = re.compile(
    r"\s*.*# *BEGIN TEST CONFIG.*\n((?:.*\n)*?).*# *END TEST CONFIG.*", re.IGNORECASE
)
#: The settings that bear on grades, and have no counterpart here.
_NOT_FOLLOWED = "plugins", "score_threshold", "points_possible", "grade_from_log", "show_hidden"


class _QuestionSettings(Struct):
    name: str | int | float
    manual: bool = False
    points: Points | list[Points] | dict[str, Points] | None = None
    all_or_nothing: bool = False


class _TestSettings(Struct):
    hidden: bool | None = None
    points: Points | None = None
    success_message: str | None = None
    failure_message: str | None = None


class _Seed(Struct):
    variable: str | None = None
    autograder_value: int | None = None
    student_value: int | None = None


class _Generate(Struct):
    seed: int | None = None
    seed_variable: str | None = None
    files: list[str] = []


class _Tests(Struct):
    ok_format: bool = True


class _AssignmentSettings(Struct):
    config_file: str | None = None
    files: list[str] = []
    autograder_files: list[str] = []
    student_files: list[str] = []
    seed: _Seed | int | None = None
    generate: _Generate | bool | None = None
    tests: _Tests = msgspec.field(default_factory=_Tests)


@dataclass
class _Question:
    settings: _QuestionSettings
    first: Line
    #: In the old format nothing marks its end: that is after its answer and the tests that follow.
    is_old: bool
    tests: list[Block] = field(default_factory=list)

    @property
    def name(self) -> str:
        return str(self.settings.name)


def is_for_otter(document: SourceDocument) -> bool:
    return any("QUESTION" in heading and text for heading, _, text in _headings(document.lines))


def student_seed(document: SourceDocument) -> tuple[str, int] | None:
    """The variable that holds a seed, and the value that it has in what students get."""
    seed = _Reader(document).settings.seed if is_for_otter(document) else None
    if isinstance(seed, _Seed) and seed.variable and seed.student_value is not None:
        return seed.variable, seed.student_value
    return None


def read_otter(document: SourceDocument) -> ImportedSource:
    reader = _Reader(document)
    groups, manual, unstated, notes = {}, {}, [], reader.notes
    for name, question in reader.questions.items():
        place, points = question.first.place, question.settings.points
        if question.tests:
            groups[name] = reader.group_of(question)
            if question.settings.manual:
                notes.append(
                    f"{place}: {name} is graded by its tests. To mark it by hand as well, give it"
                    " an item under [manual]."
                )
        elif question.settings.manual:
            manual[name] = points if isinstance(points, float) else 1.0
            if not isinstance(points, float):
                unstated.append(name)
        else:
            notes.append(f"{place}: {name} has no tests and is not manual, so nothing grades it.")
    if unstated:
        notes.append(f"manual questions that state no points are worth 1: {', '.join(unstated)}.")

    whole, settings = document.whole, reader.settings
    solution = [step for step in reader.steps if not isinstance(step, str) or step in groups]
    preamble = _seeding(settings, whole.language)
    suite = TestSuite("Otter", whole.name, whole.language, groups, solution, preamble=preamble)
    for_grading = [*settings.autograder_files, *filter(None, [settings.config_file])]
    if isinstance(settings.generate, _Generate):
        for_grading += settings.generate.files
    return ImportedSource(suite, manual, notes, settings.files, for_grading, settings.student_files)


def _headings(lines: list[Line]) -> Iterator[tuple[str, Line, str]]:
    """Each marker of a question or of the assignment, with its line and the YAML below it."""
    for own in by_block(lines):
        for line in own:
            if line.role == "marker" and (found := _HEADING.fullmatch(line.text)):
                below = takewhile(_is_setting, own[line.number + 1 :])
                text = "" if "-->" in line.text else "\n".join(each.text for each in below)
                yield found[1].upper(), line, text.strip("\n")


def _is_setting(line: Line) -> bool:
    return line.role == "marker" and not line.text.lstrip().startswith(("-->", "```", "<!--"))


class _Reader:
    """Reads the blocks from the top, into questions and the steps of the lecturer's own run."""

    def __init__(self, document: SourceDocument) -> None:
        self._document, self._language = document, document.whole.language
        self.settings = _AssignmentSettings()
        self.questions: dict[str, _Question] = {}
        self.steps: list[Step] = []
        self.notes: list[str] = []
        self._open: _Question | None = None
        for lines in by_block(document.lines):
            if lines[0].block.kind == "code":
                self._read_code(lines)
            for heading, line, text in _headings(lines):
                if "ASSIGNMENT" in heading:
                    self._read_settings(line, text)
                else:
                    self._end_question()
                if heading == "BEGIN QUESTION" and text:
                    self._begin_question(line, text)
        self._end_question()

    def _read_code(self, lines: list[Line]) -> None:
        block, question = lines[0].block, self._open
        is_old = question is not None and question.is_old
        if any(line.role == "test" for line in lines) or (is_old and _OLD_TEST.match(block.text)):
            # An old question may have ended before a test that is plainly its own.
            if not (question := question or self.questions.get(lines[0].name)):
                raise self._error(lines[0].place, "this test is outside any question")
            self._open = question
            if block.text.strip():
                question.tests.append(block)
            return
        if question and is_old and question.tests:
            self._end_question()
        is_ignored = "otter_ignore" in str(block.metadata.get("tags"))
        if is_run(block, self._language) and not is_ignored:
            kept = ["" if line.role in ("private", "comment") else line.text for line in lines]
            self.steps.append(snippet_of(block, "\n".join(kept)))

    def _begin_question(self, line: Line, text: str) -> None:
        settings = self._converted(self._loaded(text, line.place), _QuestionSettings, line.place)
        self._open = question = _Question(settings, line, is_old="#" not in line.text)
        if re.search(r"[/\\]", question.name) or not question.name.strip():
            raise self._error(line.place, f"{question.name!r} cannot be a question's name")
        if earlier := self.questions.get(question.name):
            question.tests = earlier.tests
            self.notes.append(f"{line.place}: {question.name} is named twice, and counts once.")
        self.questions[question.name] = question

    def _end_question(self) -> None:
        if self._open:
            self.steps.append(self._open.name)
        self._open = None

    def _read_settings(self, line: Line, text: str) -> None:
        given = self._loaded(text, line.place)
        if name := given.get("config_file"):
            file = self._document.path.parent / str(name)
            if not file.is_file():
                raise self._error(line.place, f"its config_file, {name}, is not there")
            given = self._loaded(decode(file.read_bytes()), line.place) | given
        self.settings = self._converted(given, _AssignmentSettings, line.place)
        every = given | (given["generate"] if isinstance(given.get("generate"), dict) else {})
        if lost := [key for key in _NOT_FOLLOWED if every.get(key)]:
            self.notes.append(f"{line.place}: grading does not follow {', '.join(lost)}.")
        if every.get("requirements") or every.get("environment"):
            self.notes.append(f"{line.place}: install its requirements yourself, beside fairdraw.")
        if any(every.get(key) for key in ("export_cell", "solutions_pdf", "template_pdf", "pdf")):
            self.notes.append(f"{line.place}: no PDF or zip is made: hand in the document itself.")

    def group_of(self, question: _Question) -> TestGroup:
        tests, own_points = zip(*map(self._test, question.tests), strict=True)
        total = question.settings.points
        if question.is_old and self._language == "r" and total is None:
            total = float(len(tests))
        try:
            points = _shared(total, list(own_points))
        except ValueError as error:
            raise self._error(question.first.place, f"{question.name} {error}") from None
        # Otter's tests in R always earn their points one by one.
        all_or_nothing = question.settings.all_or_nothing and self._language == "python"
        shares = [replace(test, points=share) for test, share in zip(tests, points, strict=True)]
        return TestGroup(shares, all_or_nothing)

    def _test(self, block: Block) -> tuple[ImportedTest, float | None]:
        """A test, and the points that it states for itself."""
        text, settings = block.text, _TestSettings()
        first = text.lstrip().partition("\n")[0]
        is_hidden = first.startswith("#") and bool(re.search(r"(?i)\bhidden", first))
        if found := _TEST_SETTINGS.match(text):
            given = self._loaded(found[1], block.place)
            settings = self._converted(given, _TestSettings, block.place)
            text = "\n" * found[0].count("\n") + text[found.end() :]
            is_hidden = bool(settings.hidden)
        elif is_hidden or _OLD_TEST.match(first):
            text = text.replace(first, "", 1)
        test = ImportedTest(
            snippet_of(block, text),
            self._style(text, block),
            points=0.0,
            hidden_lines=frozenset(range(1, text.count("\n") + 2) if is_hidden else ()),
            expected=_saved_output(block) if self._language == "python" else "",
            failure_message=settings.failure_message or "",
            success_message=settings.success_message or "",
        )
        return test, settings.points

    def _style(self, text: str, block: Block) -> CellStyle:
        if self._language == "r":
            return "cell"
        try:
            statements = ast.parse(text).body
        except (SyntaxError, ValueError) as error:
            raise self._error(block.place, f"this test is not valid Python ({error})") from None
        if self.settings.tests.ok_format:
            return "doctest"
        if not (0 < len(statements) <= 2 and isinstance(statements[0], ast.FunctionDef)):
            raise self._error(
                block.place, "with ok_format off, a test is one function and its call"
            )
        return "function"

    def _loaded(self, text: str, place: str) -> dict[str, Any]:
        try:
            loaded = yaml.safe_load(text) or {}
        except (yaml.YAMLError, RecursionError, ValueError) as error:
            cause = getattr(error, "problem", None) or error
            raise self._error(place, f"its settings are not valid YAML ({cause})") from None
        if not isinstance(loaded, dict):
            raise self._error(place, "its settings must be lines such as `points: 2`")
        return {key: value for key, value in loaded.items() if value is not None}

    def _converted(self, given: dict[str, Any], kind: type[Settings], place: str) -> Settings:
        try:
            return msgspec.convert(given, kind)
        except msgspec.ValidationError as error:
            raise self._error(place, f"its settings are not valid ({error})") from None

    def _error(self, place: str, cause: str) -> InputError:
        return InputError(f"{self._document.whole.name}, {place}: {cause}.")


def _shared(
    total: float | list[float] | dict[str, float] | None, own: list[float | None]
) -> list[float]:
    """Each test's points, by Otter's rules. Those that state none share what the others leave."""
    if isinstance(total, list):
        if len(total) != len(own):
            raise ValueError(f"lists {len(total)} points for its {len(own)} tests")
        return total
    if isinstance(total, dict):
        total = total.get("each", 1) * len(own)
    stated = sum(points or 0 for points in own)
    if total is None:
        total = stated or 1
    if stated > total + 1e-9:
        raise ValueError(f"is worth {total:g}, but its tests are worth {stated:g}")
    share = max(0, total - stated) / (own.count(None) or 1)
    return [share if points is None else points for points in own]


def _saved_output(block: Block) -> str:
    """What a cell printed, and then its value, when the lecturer last ran it."""
    texts = []
    for output in block.outputs:
        if output.get("name") == "stdout":
            texts.append(output.get("text"))
        elif output.get("output_type") == "execute_result" and isinstance(output.get("data"), dict):
            texts.append(output["data"].get("text/plain"))
    return "".join("".join(map(str, t)) if isinstance(t, list) else str(t or "") for t in texts)


def _seeding(settings: _AssignmentSettings, language: str) -> str:
    """The code by which Otter seeds each cell."""
    generate = settings.generate if isinstance(settings.generate, _Generate) else _Generate()
    seed, variable = generate.seed, generate.seed_variable
    if isinstance(settings.seed, _Seed) and settings.seed.variable:
        seed, variable = settings.seed.autograder_value, settings.seed.variable
    elif isinstance(settings.seed, int) and seed is None:
        seed = settings.seed
    if seed is None:
        return ""
    if variable:
        return f"{variable} = {seed}"
    if language == "r":
        return f"set.seed({seed})"
    return f"__import__('numpy').random.seed({seed}); __import__('random').seed({seed})"
