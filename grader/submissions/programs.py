"""The programs with which to try one of a student's functions, the likeliest first.

Documents reuse names, so what a function's globals hold depends on when it is called. It is tried
as at the student's last call of it, as at the end, and as where it is defined. The last resort is
to run the whole document.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import product

from msgspec.structs import replace

from fairdraw.submissions import python
from fairdraw.submissions.code import Code, Definition
from fairdraw.submissions.data import mentioned_files, read_files, with_local_paths
from fairdraw.submissions.notes import notes_on
from fairdraw.submissions.program import Language, Program, Snippet, Unparsable, package_of
from fairdraw.submissions.project import Project, imported_names, words_in
from fairdraw.submissions.selector import Document, Selection
from fairdraw.submissions.statements import Statement
from fairdraw.submissions.text import spelt_out

_EMPTY = re.compile(r"[\w.]+ *(=|<-) *(\[\]|NULL|(c|list|numeric|vector)\(0?\))")


class Programs:
    def __init__(
        self,
        code: Code,
        definition: Definition,
        names: Collection[str] = (),
        provided: Collection[str] = (),
    ) -> None:
        """The call reads `names` too. The sheet's `provided` globals are set before all else."""
        self._code, self._definition = code, definition
        self._names = {name for name in names if name in definition.document.writers}
        self._names.discard(definition.name)
        self._provided = provided
        self._uses = definition.document.uses_of(definition.name, definition.statement)
        self._tried: list[object] = []

    def selections(self) -> Iterator[Program | Unparsable]:
        """Each selection that differs from those before it. May raise `Unreadable`."""
        projects = [self._code.project]
        if self._code.changed_copies:
            projects.append(self._code.restored)
        # The student's own value for one of the sheet's globals is the second choice.
        for project, settled in product(projects, dict.fromkeys([tuple(self._provided), ()])):
            document = project.documents[self._key]
            if self._definition.statement in document.position:
                for position, note in self._positions(document):
                    selection = self._select(document, [], position, settled)
                    yield from self._if_new(project, selection, note)

    def whole_runs(self, has_crashed: bool) -> Iterator[Program | Unparsable]:
        """The document from the top, if what was left out could matter.

        That is so after a crash, or where code that was left out is handed an object of the
        function's, as a training loop is handed a model. The function's own trials stay out.
        """
        name, document = self._definition.name, self._definition.document
        definition = self._definition.statement
        left_out = {*self._uses, *document.users(["fairdraw"])}
        left_out.update(s for s in document.writers[name] if name in s.sets and s is not definition)
        runnable = []
        for statement in document.statements:
            if not (statement in left_out or statement.fault or statement.cell.dormant):
                runnable.append(statement)
        for position in dict.fromkeys([*self._last_use(document), len(document.statements)]):
            kept = set(self._select(document, [], position, self._provided).statements)
            above = [s for s in runnable if document.position[s] < position]
            omitted = set(above) - kept
            if omitted and (has_crashed or omitted & _handed_objects_of(kept, document)):
                selection = self._select(document, above, position, self._provided)
                note = "The document was run from top to bottom."
                yield from self._if_new(self._code.project, selection, note)

    @property
    def _key(self) -> tuple[str, Language]:
        return self._definition.document.path, self._definition.document.language

    def _last_use(self, document: Document) -> list[int]:
        name = self._definition.name
        uses = [use for use in self._uses if use in document.position]
        direct = [use for use in uses if name in use.reads]
        return [document.position[use] for use in (direct or uses)[-1:]]

    def _positions(self, document: Document) -> Iterator[tuple[int, str]]:
        """The positions at which to take the values of names, the likeliest first.

        Each with a note for the student, which the likeliest does not need.
        """
        definition = self._definition.statement
        defined = document.position[definition] + 1
        where_defined = defined, "Each name has the value that it had at the function's definition."
        at_end = len(document.statements), "Each name has its last value, as at the document's end."
        if last_use := self._last_use(document):
            yield from [(last_use[0], ""), at_end, where_defined]
        else:
            yield from [(defined, ""), at_end]
        # A wrapper that is never called has its helper's last call to go by.
        helpers = [name for name in definition.body_reads if self._code.definitions(name)]
        helpers = [n for n in helpers if self._code.definitions(n)[0].statement.kind == "function"]
        if uses := [document.position[use] for use in document.users(helpers)]:
            yield max(uses), "Each name has the value that it had at the last call of its helper."

    def _select(
        self, document: Document, also: Sequence[Statement], position: int, settled: Collection[str]
    ) -> Selection:
        name, definition = self._definition.name, self._definition.statement
        # A name that is set only perhaps, or changed later, needs its other statements too.
        is_later = position > document.position[definition]
        others = [s for s in document.writers[name] if s.changes & {name} and s not in self._uses]
        roots = [s for s in others if is_later and document.position[s] < position]
        return document.select(
            [definition, *roots, *also], self._names, position, settled=settled, skipped=self._uses
        )

    def _if_new(
        self, project: Project, selection: Selection, note: str
    ) -> Iterator[Program | Unparsable]:
        document = project.documents[self._key]
        statements = [*self._borrowed(project, document, selection.unknown), *selection.statements]
        modules, imports = self._modules(project, document, statements)
        if (statements, modules) in self._tried:
            return
        self._tried.append((statements, modules))
        every = [*statements, *(s for module in modules.values() for s in module)]
        for statement in every:
            if statement.fault:
                yield self._code.unparsable(statement)
                return

        handed_out = self._code.submission.handouts
        files = [*handed_out, *self._code.submission.files]
        mentioned = mentioned_files(files, (s.cell.text for s in every), document.path)
        laid_out = {file.name for file in handed_out}

        def snippets(statements: list[Statement]) -> list[Snippet]:
            found = [statement.snippet for statement in statements]
            return [replace(s, source=with_local_paths(s.source, mentioned)) for s in found]

        notes = [note, *notes_on(self._code, project, self._definition, every)]
        program = Program(
            self._definition.name,
            snippets(statements),
            {name: snippets(module) for name, module in modules.items()},
            sorted(imports),
            read_files({path: file for path, file in mentioned.items() if path not in laid_out}),
            [spelt_out(note) for note in notes if note],
            document.language,
        )
        # A function that collects its results in a global list is right if it is called once.
        if collectors := _collectors(statements, document):
            yield replace(program, resets=snippets(collectors))
        yield program

    def _borrowed(self, project: Project, document: Document, unknown: set[str]) -> list[Statement]:
        """What only a file that is never imported or sourced defines, and all that this needs."""
        borrowed: list[Statement] = []
        unknown = unknown.difference(self._provided)
        if document.language == "r" and unknown:
            for statement in document.statements:
                for spelt in statement.loads:
                    project.require_readable(project.script(spelt, statement.cell.file))
        for lender in project.documents.values():
            names = unknown & lender.writers.keys()
            if names and lender is not document and lender.language == document.language:
                lent = lender.select([], names, len(lender.statements))
                borrowed = [s for s in lent.statements if s not in borrowed] + borrowed
                unknown = (unknown - names) | lent.unknown
        return borrowed

    def _modules(
        self, project: Project, main: Document, statements: list[Statement]
    ) -> tuple[dict[str, list[Statement]], set[str]]:
        """The student's modules that the statements import, and the outside ones.

        A module is cut down to the names that any kept code mentions, and what those need.
        """
        if main.language == "r":
            return {}, set()
        modules: dict[str, list[Statement]] = {}
        outside: set[str] = set()
        homes: dict[str, Document] = {}
        packages = {s: package_of(s.cell.file) for s in statements}
        read = 0
        while read < len(packages):  # Until a round keeps nothing new.
            for statement, package in list(packages.items())[read:]:
                read += 1
                for name in (
                    n for spelt in statement.loads for n in imported_names(spelt, package)
                ):
                    if home := project.module(name, statement.cell.file):
                        homes.setdefault(name, home)
                    elif project.is_folder(name):
                        modules.setdefault(name, [])
                    elif name.partition(".")[0] not in {*homes, *modules}:
                        outside.add(name)
            words = words_in((s.cell.text for s in packages), "python") if homes else set()
            for name, home in homes.items():
                modules[name] = self._cut_down(home, words)
                is_package = home.path.endswith("__init__.py")
                package = name if is_package else name.rpartition(".")[0]
                for statement in modules[name]:
                    packages.setdefault(statement, package or package_of(home.path))
        return modules, outside

    def _cut_down(self, module: Document, words: set[str]) -> list[Statement]:
        """The assignment's own statements all run, since they may do anything, such as seed."""
        guarded = {statement for statement in module.statements if statement.is_guarded}
        imported = [statement for statement in module.statements if statement not in guarded]
        module = Document(module.path, "python", imported, python.BUILTINS)
        roots = [s for s in imported if s in self._code.handed_out or s.is_wildcard]
        roots += module.writers.get("__all__", [])
        exported = words_in((s.cell.text for s in module.writers.get("__all__", [])), "python")
        names = (words | exported) & module.writers.keys()
        return module.select([s for s in roots if not s.fault], names, len(imported)).statements


def _handed_objects_of(kept: set[Statement], document: Document) -> set[Statement]:
    """The code that reads an object which the kept statements made, and so may change it."""
    objects = {name for s in kept if s.is_mutable for name in s.sets | s.changes}
    return document.users(objects)


def _collectors(statements: list[Statement], document: Document) -> list[Statement]:
    """The statements that make an empty list, to which only the function's calls then append."""
    appended = {name for statement in statements for name in statement.body_appends}
    for statement in statements:
        appended -= statement.body_changes - statement.body_appends
    appended = {name for name in appended if document.users([name]).isdisjoint(statements)}
    return [s for s in statements if s.sets & appended and _EMPTY.fullmatch(s.cell.text)]
