"""The programs that work out one of a document's variables, so that it can be run like a function.

Such a program is a *script*: its imports run once, and its other statements at every call. The
exercise's inputs get their values from the call. For that, a statement that fetches the value is
put at the top, and after each place where the document defines an input. The selector then leaves
those definitions out, as it does any value that is replaced before it is read.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from fairdraw.submissions.code import Code, Definition
from fairdraw.submissions.documents import Cell
from fairdraw.submissions.program import INPUTS, Language, Program, Unparsable
from fairdraw.submissions.programs import Programs
from fairdraw.submissions.selector import Document, Selection
from fairdraw.submissions.statements import Statement

_PLACEHOLDER = re.compile(r"[\w.`]+ *(:[^=]*)?(=|<-) *(\.\.\.|None|NULL|NA)")
_NUMBER = re.compile(r"(?<![\w.])(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_FETCHING = {"python": '{0} = _given_("{0}")', "r": '`{0}` <- .given("{0}")'}


def variables_in(code: Code) -> list[Definition]:
    """Each document's variables, with the last statement that writes each, the likeliest first."""
    found = []
    for document in code.project.documents.values():
        for name, writers in document.writers.items():
            own = [s for s in writers if s not in code.handed_out or is_placeholder(s)]
            written = [statement for statement in own if not is_placeholder(statement)] or own
            if written and written[-1].kind in ("code", "constant", "stub"):
                found.append(Definition(name, written[-1], document))
    return sorted(found, key=code.preference)


def earlier_values(variable: Definition) -> list[Definition]:
    """A variable's values before its last, the latest first, each by its last writer.

    Reports often use one name, such as `x`, for question after question.
    """
    name, document = variable.name, variable.document
    writers = [s for s in document.writers[name] if not is_placeholder(s)]
    found = [
        Definition(name, writer, document)
        for writer, following in pairwise(writers)
        if name in following.sets - following.reads and writer.kind in ("code", "constant")
    ]
    return found[::-1]


def up_to(value: Definition) -> Definition:
    """An earlier value, in a document that ends where its name is set anew."""
    whole, start = value.document, value.document.position[value.statement]
    end = next(n for s in whole.writers[value.name] if (n := whole.position[s]) > start)
    part = Document(whole.path, whole.language, whole.statements[:end], whole.builtins)
    return Definition(value.name, value.statement, part)


def is_placeholder(statement: Statement) -> bool:
    """Whether it is an untouched template, such as `x = ...`."""
    return bool(_PLACEHOLDER.fullmatch(statement.cell.text.strip()))


def written_numbers(code: Iterable[str]) -> list[float]:
    """The numbers that stand in some code, outside its comments, and without their signs."""
    return [float(each) for text in code for each in _NUMBER.findall(re.sub("#.*", "", text))]


class Scripts(Programs):
    def __init__(
        self,
        code: Code,
        definition: Definition,
        names: Collection[str],
        provided: Collection[str],
        inputs: Sequence[str],
    ) -> None:
        """The answer is read from `names`, as they stand at the document's end."""
        super().__init__(code, definition, names, provided)
        self._names.add(definition.name)
        self._inputs = inputs
        self._fetchings: dict[tuple[str, Statement | None], Statement] = {}

    def selections(self) -> Iterator[Program | Unparsable]:
        """Only what the variable needs.

        Code that changes an input may be part of the answer, as centring is, or of the input's
        definition, as filling it in a loop is. So it is first kept, and then left out.
        """
        for keeps_changes in True, False:
            document = self._with_inputs(keeps_changes)
            yield from self._script(self._needed(document, []), "")

    def whole_run(self, only_for_own_calls: bool) -> Iterator[Program | Unparsable]:
        """The document from the top to the last use of what the variable needs, past any errors.

        The student's own functions are the likeliest to change something where no syntax shows it.
        """
        document = self._with_inputs(keeps_changes=True)
        kept = self._needed(document, []).statements
        users = document.users({name for s in kept if s.is_mutable for name in s.sets})
        last = max(document.position[statement] for statement in [*kept, *users])
        checks = document.users(["fairdraw"])
        above = document.statements[: last + 1]
        above = [s for s in above if not (s in checks or s.fault or s.cell.dormant)]
        has_own_call = any(s.reads & document.functions for s in users.difference(kept))
        if has_own_call or not only_for_own_calls:
            self._tried.clear()  # The same statements are worth a run past their errors.
            note = "The document was run from top to bottom."
            for program in self._script(self._needed(document, above), note):
                if isinstance(program, Program):
                    yield replace(program, is_tolerant=True)

    def _needed(self, document: Document, also: Sequence[Statement]) -> Selection:
        end = len(document.statements)
        settled = set(self._provided).difference(self._inputs, self._names)
        return document.select(also, self._names, end, settled=settled)

    def _script(self, selection: Selection, note: str) -> Iterator[Program | Unparsable]:
        imports = [s for s in selection.statements if s.kind == "import"]
        rest = [s for s in selection.statements if s.kind != "import"]
        ordered = Selection([*imports, *rest], selection.unknown)
        for program in self._if_new(self._code.project, ordered, note):
            if isinstance(program, Unparsable):
                yield program
            elif not program.resets:  # A script starts afresh anyway.
                yield replace(program, script_start=len(program.snippets) - len(rest))

    def _with_inputs(self, keeps_changes: bool) -> Document:
        """The document with its inputs fetched, and without a template that follows the answer."""
        original, answer = self._definition.document, self._definition.statement
        statements = [self._fetching(name, None) for name in self._inputs]
        for statement in original.statements:
            is_later = original.position[statement] > original.position[answer]
            if is_later and statement.sets & self._names and is_placeholder(statement):
                continue
            statements.append(statement)
            if keeps_changes:
                written = statement.sets - statement.reads
            else:
                written = statement.sets | statement.changes
            if statement.kind != "import":
                statements += [self._fetching(n, statement) for n in self._inputs if n in written]
        return Document(original.path, original.language, statements, original.builtins)

    def _fetching(self, name: str, after: Statement | None) -> Statement:
        """Equal places give the same statement, so that equal selections are tried only once."""
        if (name, after) not in self._fetchings:
            language: Language = self._definition.document.language
            cell = Cell(_FETCHING[language].format(name), INPUTS, language=language)
            self._fetchings[name, after] = Statement(cell, "constant", sets={name})
        return self._fetchings[name, after]
