"""All the code of a submission, in both languages: the functions that it defines."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from fairdraw.reports.records import Need
from fairdraw.submissions import ipython, limits, python, r
from fairdraw.submissions.documents import Cell
from fairdraw.submissions.program import Language, Unparsable, Unreadable
from fairdraw.submissions.project import Files, Project
from fairdraw.submissions.selector import Document
from fairdraw.submissions.statements import Argument, OwnCall, Statement
from fairdraw.submissions.submission import Submission
from fairdraw.submissions.versions import needed_version

_LEADING_VARIABLE = re.compile(r"[^\W\d][\w.]*+(?!\()")
_VALUES = {"True", "False", "None", "lambda", "TRUE", "FALSE", "T", "F", "NULL", "Inf", "pi"}
_RETURNS = re.compile(r"\b(return\b[ \t]*[^\s#]|yield|lambda)")
_MOST_GLOBALS = 8
_MAKES_FUNCTION = re.compile(r"\b(def|function|import|lambda)\b|\\\(")
#: A file with such a word in its name is the last place to look for the answer.
_SET_ASIDE = re.compile(
    r"(?<![a-z])(backup|bak|copy|draft|old|scratch|starter|template|tests?|untitled)(?![a-z])"
)


@dataclass(frozen=True)
class Definition:
    """A statement that may make `name` a function, and the document in which it runs."""

    name: str
    statement: Statement
    document: Document

    @cached_property
    def is_helper(self) -> bool:
        """Whether the student's other functions call it, or it is handed to one among others.

        Code that only tries a function out, or plots it, does not make a helper of it.
        """
        for statement in self.document.statements:
            if statement is self.statement:
                continue
            if self.name in statement.body_reads and _returns_something(statement):
                return True
            for call in statement.calls:
                handed = [
                    source for _, source in call.arguments if source in self.document.functions
                ]
                if self.name in handed and len(handed) > 1:
                    return True
        return False

    @property
    def returns_something(self) -> bool:
        return _returns_something(self.statement)

    @cached_property
    def reached(self) -> set[Statement]:
        """The definitions of the student's functions that it calls, at any remove."""
        reached, pending = set(), [self.statement]
        for statement in pending:  # The list grows.
            for name in statement.body_reads:
                helpers = [s for s in self.document.writers.get(name, []) if s.is_declaration]
                pending += [helper for helper in helpers if helper not in reached]
                reached.update(helpers)
        return reached - {self.statement}

    @property
    def globals(self) -> dict[str, bool]:
        """A few of the globals that it reads, and whether each is a function of the student's."""
        found = {}
        helpers = sorted(self.reached, key=self.document.position.__getitem__)
        for statement in self.statement, *helpers:
            for name in sorted(statement.body_reads - {self.name}):
                kinds = {writer.kind for writer in self.document.writers.get(name, [])}
                is_builtin = self.document.language == "python" and name in python.BUILTINS
                if "import" not in kinds and (kinds or not is_builtin) and name.isidentifier():
                    found[name] = "function" in kinds
        return dict(islice(found.items(), _MOST_GLOBALS))

    @property
    def own_calls(self) -> list[OwnCall]:
        """The student's calls of it, the latest at top level first."""
        uses = self.document.uses_of(self.name, self.statement)
        helpers = [s for s in self.document.statements if self.name in s.body_reads]
        calls = []
        for caller in reversed([*helpers, *uses]):
            for call in reversed(caller.calls):
                if call.function == self.name and caller is not self.statement:
                    arguments = [_unless_local(argument, caller) for argument in call.arguments]
                    calls.append(OwnCall(self.name, arguments))
        return calls


def _returns_something(statement: Statement) -> bool:
    if statement.cell.language == "r":
        return statement.returns
    return bool(_RETURNS.search(statement.cell.text))


def _unless_local(argument: Argument, caller: Statement) -> Argument:
    """An argument without its source, if that starts with a variable of the caller's own."""
    variable = _LEADING_VARIABLE.match(argument.source)
    if variable and variable[0].partition(".")[0] not in _VALUES:
        globals = caller.reads | caller.body_reads
        if variable[0] not in globals and variable[0].partition(".")[0] not in globals:
            return argument._replace(source="")
    return argument


class Code:
    def __init__(self, submission: Submission, outline: r.Outliner) -> None:
        self.submission = submission
        #: Why each file that may hold code could not be read.
        self.unreadable = dict(submission.unreadable)
        self._builtins: dict[Language, set[str]] = {"python": {*python.BUILTINS}, "r": set()}
        self._outline = outline
        self._r_version: tuple[int, ...] = ()
        self._own = self._read(submission.cells)
        self._handouts = self._read(submission.handout_cells)
        #: The student's copy of each file that the assignment hands out, if they have one.
        self._copies = {key: self._copy_of(*key) for key in self._handouts}
        #: The statements that came with the assignment, in a copy too.
        self.handed_out = {s for statements in self._handouts.values() for s in statements}
        for key, copy in self._copies.items():
            given = {statement.cell.text for statement in self._handouts[key]}
            self.handed_out.update(s for s in self._own.get(copy, []) if s.cell.text in given)
        absent = {key: self._handouts[key] for key in self._handouts if key not in self._own}
        absent = {key: absent[key] for key in absent if self._copies[key] not in self._own}
        self.project = Project({**self._own, **absent}, self._builtins, self.unreadable)
        self._absent = absent

    def definitions(self, name: str) -> list[Definition]:
        """What may answer to a name, the likeliest first. A template comes only if it is alone.

        R's custom is dots between words, so `sample.normal` answers to `sample_normal`.
        """
        found = self._by_name.get(name.replace(".", "_"), [])
        written = [each for each in found if each.statement.kind != "stub"]
        return _that_run(written or found)

    def has_stub(self, name: str) -> bool:
        """Whether the name's template stands untouched, with no answer beside it."""
        return any(each.statement.kind == "stub" for each in self.definitions(name))

    @cached_property
    def functions(self) -> list[Definition]:
        """The student's own functions and classes, in order. Of equal copies, only the first."""
        found: dict[str, Definition] = {}
        for name in self._by_name:
            for each in self.definitions(name):
                statement = each.statement
                if statement.kind in ("function", "class") and statement not in self.handed_out:
                    found.setdefault("".join(statement.cell.text.split()), each)
        return sorted(found.values(), key=self._place)

    @cached_property
    def names(self) -> set[str]:
        """The names that may be functions' or templates', as an exercise would spell them."""
        return {
            name
            for name, found in self._by_name.items()
            if any(each.statement.kind != "import" for each in found)
        }

    @cached_property
    def changed_copies(self) -> dict[str, str]:
        """The name of the handed-out file of which each of these paths is a copy that differs."""
        changed = {}
        for key, copy in self._copies.items():
            if copy in self._own:
                theirs = [statement.cell.text for statement in self._own[copy]]
                if sorted(theirs) != sorted(s.cell.text for s in self._restored(key)):
                    changed[copy[0]] = key[0]
        return changed

    @cached_property
    def restored(self) -> Project:
        """The project with the assignment's files in place of the student's copies."""
        files = {**self._own, **self._absent}
        for key, copy in self._copies.items():
            if copy in self._own:
                files[copy] = self._restored(key)
        return Project(files, self._builtins, self.unreadable)

    def _restored(self, handout: tuple[str, Language]) -> list[Statement]:
        """A handed-out file's statements, and then those that the student's copy adds."""
        given, copy = self._handouts[handout], self._own[self._copies[handout]]
        taken = {name for s in given if s.kind not in ("stub", "import") for name in s.sets}
        return given + [s for s in copy if s not in self.handed_out and not s.sets & taken]

    def unparsable(self, statement: Statement) -> Unparsable:
        """The syntax error in a statement, which may be none in a newer version of its language."""
        assert statement.fault
        language = statement.cell.language
        version = needed_version(statement.cell.text, language, self._r_version)
        needs = Need(language, version=version) if version else None
        kind = "Syntax error" if language == "r" else "SyntaxError"
        return Unparsable(f"{kind}: {statement.fault.message}", statement.fault.location, needs)

    def _read(self, cells: list[Cell]) -> Files:
        by_file: dict[tuple[str, Language], list[Statement]] = defaultdict(list)
        by_path: dict[str, list[Cell]] = defaultdict(list)
        for cell in cells:
            if cell.language == "python":
                # Each `%%writefile` cell is a module of its own.
                path, content = ipython.written_file(cell) or (cell.file, cell)
                by_path[path].append(content)
        room = limits.Allowance().statements
        for path, own in by_path.items():
            for statement in python.statements_of(own):
                room.spend(1, path)
                by_file[path, "python"].append(statement)
            python.mark_settings(by_file[path, "python"])
        for statement in self._read_r([cell for cell in cells if cell.language == "r"]):
            room.spend(1, statement.cell.file)
            by_file[statement.cell.file, "r"].append(statement)
        return dict(by_file)

    def _read_r(self, cells: list[Cell]) -> list[Statement]:
        if not cells:
            return []
        try:
            statements, builtins, self._r_version = r.statements_of(cells, self._outline)
        except Unreadable as refusal:
            self.unreadable |= dict.fromkeys((cell.file for cell in cells), refusal)
            return []
        self._builtins["r"] |= builtins
        return statements

    def _copy_of(self, name: str, language: Language) -> tuple[str, Language]:
        paths = (path for path, _ in self._own if f"/{path}".lower().endswith(f"/{name}".lower()))
        return next(paths, ""), language

    @cached_property
    def _by_name(self) -> dict[str, list[Definition]]:
        found: dict[str, dict[Statement, Definition]] = defaultdict(dict)
        # A sourced statement runs in the document that sources it, which is the longer one.
        for document in sorted(self.project.documents.values(), key=lambda d: len(d.statements)):
            for each in self._definitions_in(document):
                found[each.name.replace(".", "_")][each.statement] = each
        return {name: sorted(found[name].values(), key=self.preference) for name in found}

    def _definitions_in(self, document: Document) -> Iterator[Definition]:
        for statement in document.statements:
            is_theirs = (statement.cell.file, document.language) in self._own
            is_package = statement.kind == "import" and statement.is_wildcard
            if statement.kind == "constant" or is_package:
                continue
            if is_theirs or statement.kind == "stub" or statement not in self.handed_out:
                # Under `if` or `try`, a function is defined only perhaps.
                perhaps = statement.changes if _MAKES_FUNCTION.search(statement.cell.text) else ()
                for name in statement.sets or perhaps:
                    yield Definition(name, statement, document)

    def preference(self, definition: Definition) -> tuple[object, ...]:
        statement = definition.statement
        return (
            bool(_SET_ASIDE.search(statement.cell.file.lower())),
            statement.fault is not None,
            statement.kind == "import",
            self._place(definition)[0],
            -self._place(definition)[1],
        )

    def _place(self, definition: Definition) -> tuple[int, int]:
        document = definition.document
        return self._numbers[document], document.position[definition.statement]

    @cached_property
    def _numbers(self) -> dict[Document, int]:
        return {document: n for n, document in enumerate(self.project.documents.values())}


def _that_run(definitions: list[Definition]) -> list[Definition]:
    """What is switched off, or does not parse, counts only if there is nothing else."""
    live = [each for each in definitions if not each.statement.cell.dormant] or definitions
    return [each for each in live if not each.statement.fault] or live
