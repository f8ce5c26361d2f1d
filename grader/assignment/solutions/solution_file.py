"""Reads a lecturer's document, and selects the statements that one of its names needs."""

import ast
import hashlib
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from fairdraw.assignment.document import SourceDocument
from fairdraw.assignment.solutions.helper_calls import OURS, FrameColumns, with_helpers
from fairdraw.assignment.solutions.workers import (
    LecturersJob,
    Unsuitable,
    failure,
    loaded,
    outline_r,
)
from fairdraw.errors import InputError, did_you_mean, require_file
from fairdraw.reports.records import Location
from fairdraw.sandbox.limits import Limits
from fairdraw.sandbox.messages import Conversion
from fairdraw.submissions.blocks import FORMATS
from fairdraw.submissions.code import Code, Definition
from fairdraw.submissions.data import mentioned_files
from fairdraw.submissions.documents import extension, may_hold_code
from fairdraw.submissions.files import File
from fairdraw.submissions.program import Program, Snippet, Unparsable, Unreadable
from fairdraw.submissions.programs import Programs
from fairdraw.submissions.scripts import Scripts, is_placeholder
from fairdraw.submissions.selector import Document, Selection
from fairdraw.submissions.statements import Statement
from fairdraw.submissions.submission import read_submission

_SEEDED = r"\brandom\.(?:seed|Random)|\b(?:default_rng|RandomState|PCG64|MT19937|Philox|SFC64)"
_SEEDING = re.compile(
    rf"(?:{_SEEDED}|(?:\.|with_|local_|manual_)seed)\(\s*[^\s)]|\brandom_state *= *\d"
)
#: The usual ways to set a seed, and what stands for each where none must be set.
_UNSEEDINGS = {
    re.compile(r"(?:base::)?\bset\.seed\("): "list(",
    re.compile(r"\btorch\.manual_seed\("): "repr(",
    re.compile(rf"({_SEEDED})\((?:[^()]|\([^()]*\))+\)"): r"\1()",
    re.compile(r"\b(random_state *= *)\d+"): r"\1None",
}
_BY_HAND = re.compile(rb"(?i)by\s+hand|manually|calculator|(on|and)\s+paper|read\s+(it\s+)?off")
_COMMENT = re.compile(r"#.*")


class SolutionFile:
    """The document, and perhaps a file of `extras` that goes on where it ends."""

    def __init__(
        self, path: Path, extras: Path | None = None, data_files: Mapping[str, Path] = {}
    ) -> None:
        self.path, self._extras = path, extras
        #: The document as it was read before, if more was marked in it then.
        self.source: SourceDocument | None = None
        for each in filter(None, [path, extras]):
            if not require_file(each).is_file() or not may_hold_code(each.name):
                raise InputError(f"{each}: it must be a .R, .Rmd, .qmd, .py or .ipynb file.")
        try:
            self._submission = submission = read_submission(path, own=True)
            if extras and extras.name not in {cell.file for cell in submission.cells}:
                submission.cells += read_submission(extras).cells
        except Unreadable as refusal:
            raise InputError(str(refusal)) from None
        for reason in submission.unreadable.values():
            raise InputError(str(reason))
        #: Where each file lies that the code may open.
        self._paths = {file.name: path.parent / file.name for file in submission.files}
        for name in sorted(data_files.keys() - self._paths.keys()):
            file = self._paths[name] = data_files[name]
            submission.files.append(File(name, file.stat().st_size, file.read_bytes))
        if extras:
            self._paths[extras.name] = extras

    @cached_property
    def code_files(self) -> list[Path]:
        """The document, and the code that it sources or imports."""
        return list(dict.fromkeys(self._paths[cell.file] for cell in self._submission.cells))

    def data_files(self, texts: Iterable[str]) -> list[Path]:
        """Those that some code mentions."""
        mentioned = mentioned_files(self._submission.files, texts, self.path.name)
        return sorted({self._paths[file.name] for file in mentioned.values()})

    @cached_property
    def texts(self) -> list[str]:
        return [cell.text for cell in self._submission.cells]

    def digest(self, more: Iterable[str]) -> str:
        """Of all the code, some `more` of it, and the data that any of that mentions."""
        texts = [*self.texts, *more]
        digest = hashlib.sha256(ascii(texts).encode())
        for path in self.data_files(texts):
            digest.update(hashlib.sha256(path.read_bytes()).digest())
        return digest.hexdigest()

    @property
    def layout(self) -> list[object]:
        """Where its code stands, and what is a solution by its markers."""
        return [self._submission.cells, sorted(self._marked, key=str)]

    @property
    def speaks_of_hand_work(self) -> bool:
        return bool(_BY_HAND.search(self.path.read_bytes()))

    def is_given(self, statement: Statement) -> bool | None:
        """Whether students are handed a statement. None if the document has no markers to say."""
        cell = statement.cell
        if not self._marked or cell.file != self.path.name:
            return None
        lines = range(cell.line, cell.line + cell.text.count("\n") + 1)
        return not any((cell.number, line) in self._marked for line in lines)

    @property
    def marked_functions(self) -> set[str]:
        """The names of the functions that markers call solutions, whether graded or not."""
        functions = [s for each in self.documents for s in each.statements if s.kind == "function"]
        return {name for s in functions if self.is_given(s) is False for name in s.sets}

    @cached_property
    def _marked(self) -> set[tuple[int | None, int]]:
        """The cell and line of all the code that markers call a solution."""
        if extension(self.path.name) not in FORMATS:
            return set()
        source = self.source or SourceDocument(self.path)
        lines = [line for line in source.lines if line.block.kind == "code"]
        return {(x.block.number, x.block.line + x.number) for x in lines if x.is_solution}

    def may_define(self, name: str) -> bool:
        """By a glance at the text, for which R need not start."""
        spelt = re.escape(name).replace("_", "[_.]")
        pattern = re.compile(rf"^\s*(def +{spelt}\b|`?{spelt}`? *(<-|=))", re.MULTILINE)
        return any(pattern.search(text) for text in self.texts)

    @cached_property
    def code(self) -> Code:
        code = Code(self._submission, outline_r)
        for reason in code.unreadable.values():
            raise InputError(f"{self.path}: {reason}")
        return code

    @cached_property
    def documents(self) -> list[Document]:
        """The document in each language that it uses, with the extras at its end."""
        found = []
        every = self.code.project.documents
        for (name, language), main in every.items():
            if name == self.path.name:
                extras = every.get((self._extras.name, language)) if self._extras else None
                more = [s for s in extras.statements if s not in main.position] if extras else []
                found.append(Document(name, language, [*main.statements, *more], main.builtins))
        return found

    def comment_above(self, statement: Statement) -> str:
        """The words of the comment that ends on the line before a statement."""
        place = statement.cell
        for cell in self._submission.cells:
            lines = cell.text.split("\n")
            is_there = (cell.file, cell.number) == (place.file, place.number)
            if is_there and 0 <= place.line - cell.line < len(lines):
                above = "".join(f"{line}\n" for line in lines[: place.line - cell.line])
                comment = re.search(r"(?m)(^[ \t]*#.*\n)*\Z", above)
                return " ".join(re.sub(r"(?m)^\s*#+'?", "", comment[0] if comment else "").split())
        return ""

    def definition(self, name: str) -> Definition:
        """A function's one definition, or the last statement that writes a variable."""
        for document in self.documents:
            spellings = [each for each in document.writers if each.replace(".", "_") == name]
            for spelt in [name] if name in document.writers else spellings:
                writers = [s for s in document.writers[spelt] if not is_placeholder(s)]
                if writers and writers[-1].kind not in ("import", "stub"):
                    return Definition(spelt, _chosen(spelt, writers, document), document)
        known = [name for document in self.documents for name in document.writers]
        raise Unsuitable(
            f"{self.path.name} has no solution named {name}.{did_you_mean(name, known)}"
        )


def _chosen(name: str, writers: list[Statement], document: Document) -> Statement:
    last = writers[-1]
    if last.fault:
        raise failure(last.fault.location, "there is a syntax error:", last.fault.message)
    if last.kind == "class":
        raise Unsuitable(f"{last.location}: `{name}` is a class, which needs an exercise file.")
    if last.kind != "function":
        return last
    copies = [statement for statement in writers if statement.kind == "function"]
    for other in copies:
        if _squeezed(other) != _squeezed(last):
            raise Unsuitable(
                f"{last.location}: `{name}` was defined differently at {other.location}, so it is"
                " not clear which is the solution. Rename the other."
            )
    # An appendix may list the function again.
    return [last, *(copy for copy in copies if document.uses_of(name, copy))][-1]


def _squeezed(statement: Statement) -> str:
    return "".join(_COMMENT.sub("", statement.cell.text).split())


def seeding_in(snippet: Snippet) -> Location | None:
    """Where some code first sets a seed."""
    for number, line in enumerate(snippet.source.split("\n")):
        if _SEEDING.search(_COMMENT.sub("", line)):
            return Location(snippet.file, snippet.cell, snippet.line + number)
    return None


class Solution(Programs):
    """One name of a document, and the programs that are made for it."""

    def __init__(self, file: SolutionFile, name: str, limits: Limits) -> None:
        definition = file.definition(name)
        super().__init__(file.code, definition)
        self.file, self.limits, self.definition = file, limits, definition
        self.name, self.document = definition.name, definition.document
        self.language, self.location = self.document.language, definition.statement.location
        self.is_variable = definition.statement.kind != "function"
        self.uses = self._uses
        #: The moment whose globals it sees: that of its last call, as for a student's function.
        self.position = len(self.document.statements)
        if not self.is_variable:
            defined = self.document.position[definition.statement] + 1
            [self.position] = self._last_use(self.document) or [defined]

    @property
    def functions(self) -> list[Statement]:
        """Its own statement, and those of the document's functions that it calls."""
        needed = self.statements(())
        called = [s for s in needed if s.kind == "function" and s is not self.definition.statement]
        return [self.definition.statement, *called]

    @property
    def docstring(self) -> str:
        if self.language == "python":
            match ast.parse(self.definition.statement.cell.text).body:
                case [ast.FunctionDef() as function]:
                    return ast.get_docstring(function) or ""
        return ""

    def statements(self, settled: Collection[str]) -> list[Statement]:
        """What it needs, where the `settled` names have their values already."""
        if self.is_variable:
            return self.select([], [self.name], settled)
        return self.select([self.definition.statement], [], settled, skipped=self.uses)

    def select(
        self,
        roots: Iterable[Statement],
        names: Iterable[str],
        settled: Collection[str],
        position: int | None = None,
        skipped: Collection[Statement] = (),
    ) -> list[Statement]:
        at = self.position if position is None else position
        return self.document.select(roots, names, at, settled=settled, skipped=skipped).statements

    def program(
        self,
        statements: Sequence[Statement],
        before: Mapping[Statement, str] = {},
        after: Mapping[Statement, str] = {},
    ) -> Program:
        """The statements, with the helpers, and with some code of ours around some of them."""
        self._tried.clear()
        program = self._only(self._if_new(self._code.project, Selection([*statements]), ""))
        snippets = []
        for statement, snippet in zip(statements, program.snippets, strict=True):
            if statement in before:
                snippets.append(Snippet(before[statement], OURS))
            snippets.append(snippet)
            if statement in after:
                snippets.append(Snippet(after[statement], OURS))
        return with_helpers(replace(program, snippets=snippets))

    def script(self, given: Collection[str], inputs: Sequence[str]) -> Program:
        """A variable's script. It sets no seed, so that its runs show how much it varies."""
        scripts = Scripts(self._code, self.definition, (), given, inputs)
        program = self._only(scripts.selections())
        snippets = []
        for snippet in program.snippets:
            source = snippet.source
            for pattern, unseeded in _UNSEEDINGS.items():
                source = pattern.sub(unseeded, source)
            snippets.append(replace(snippet, source=source))
        return with_helpers(replace(program, snippets=snippets))

    def job(self, program: Program, given: Mapping[str, Any], **options: Any) -> LecturersJob:
        return LecturersJob(program, self.limits, given, frames_among([given]), **options)

    def _only(self, programs: Iterable[Program | Unparsable]) -> Program:
        program = next(iter(programs))
        if isinstance(program, Unparsable):
            raise failure(program.location, f"`{self.name}` needs code that has an error:", program)
        return program


def frames_among(holders: Iterable[Mapping[str, Any]]) -> dict[str, Conversion]:
    """The conversions that make data frames again of these arguments' or globals' tables."""
    names = [
        name for holder in holders for name in holder if isinstance(holder[name], FrameColumns)
    ]
    return dict.fromkeys(names, Conversion("data frame"))


def require_loading(job: LecturersJob, statements: Iterable[Statement], name: str) -> None:
    """Refuse a program of which a statement fails. A package that is absent may be for plots."""
    imports = {s.location for s in statements if s.kind == "import"}
    with loaded(job) as runner:
        for location, what in runner.failed.items():
            if replace(location, code="") not in imports:
                raise failure(location, f"`{name}` needs this line, which", what)
