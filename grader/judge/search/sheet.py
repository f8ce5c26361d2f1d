"""What the whole class was given, as against what one student wrote."""

import re
from functools import cached_property

from fairdraw.assignment.document import SourceDocument
from fairdraw.assignment.tasks import Assignment
from fairdraw.submissions.code import Code
from fairdraw.submissions.statements import Statement

_LOOP = re.compile(r"\s*(for|while|repeat)\b")


class Sheet:
    def __init__(self, assignment: Assignment, code: Code) -> None:
        self._assignment, self._code = assignment, code

    def holds(self, statement: Statement) -> bool:
        """Whether a statement stands in what students get of the lecturer's document."""
        lines = statement.cell.text.split("\n")
        return all(line.strip() in self._given_lines for line in lines if line.strip())

    def names(self, id: str) -> bool:
        """Whether the student was told to write a function of this name."""
        if self._document:
            given = [line for line in self._document.lines if line.role == "given"]
            said = [line.text for line in given if line.block.kind == "text" or line.is_comment]
            return id in re.findall(r"\w+(?:\.\w+)*", "\n".join(said))
        # With no sheet to read, any one of its names shows that the student had them.
        return any(map(self._code.definitions, self._assignment.exercises))

    def own_loops(self) -> list[Statement]:
        """The student's loops outside any function, which is how a script does its work."""
        loops = []
        for document in self._code.project.documents.values():
            for statement in document.statements:
                is_own = statement not in self._code.handed_out
                if _LOOP.match(statement.cell.text) and is_own and not self.holds(statement):
                    loops.append(statement)
        return loops

    @cached_property
    def _document(self) -> SourceDocument | None:
        path = self._assignment.document
        return SourceDocument(path) if path else None

    @cached_property
    def _given_lines(self) -> set[str]:
        lines = self._document.lines if self._document else []
        return {line.text.strip() for line in lines if line.role == "given"}
