"""Which file holds the answer, when several define the function."""

import ast
import re
from enum import IntEnum
from typing import NamedTuple

from fairdraw.submissions.pieces import Piece
from fairdraw.submissions.project import Project
from fairdraw.submissions.scripts import Script

_SIDELINE = re.compile(
    r"(?<![a-z])(backup|bak|copy|draft|old|scratch|starter|template|tests?|untitled)(?![a-z])"
)
_DATA = ast.Constant | ast.List | ast.Tuple | ast.Dict | ast.Set | ast.ListComp | ast.JoinedStr


class Standing(IntEnum):
    """How good an answer is, best first."""

    WRITTEN = 0
    BROKEN = 1
    DORMANT = 2
    IMPORTED = 3  # From a library, or from a file that was not handed in.
    DATA = 4
    TEMPLATE = 5


class Answer(NamedTuple):
    """A script that offers the function, and the piece that defines it, perhaps in another."""

    script: Script
    piece: Piece
    standing: Standing


def answers(project: Project, function: str) -> list[Answer]:
    """Every file's answer, best first."""

    def preference(answer: Answer) -> tuple[bool, bool, Standing, bool]:
        return (
            answer.standing > Standing.BROKEN,
            answer.standing <= Standing.BROKEN
            and bool(_SIDELINE.search(answer.script.path.lower())),
            answer.standing,
            answer.piece in answer.script.position,  # An import tells which version is meant.
        )

    found = (answer_in(project, script, function) for script in project.scripts.values())
    return sorted(filter(None, found), key=preference)


def answer_in(project: Project, script: Script, name: str) -> Answer | None:
    """What a script means by a name, following imports between the student's files."""
    holder = script
    for _ in range(20):  # Imports may go round in a circle.
        if name not in holder.binders:
            starred = [source for source in project.stars(holder) if name in source.binders]
            if not starred:
                return None
            holder = starred[-1]
        binders = holder.binders[name]
        piece = next((p for p in reversed(binders) if not p.is_placeholder), binders[-1])
        if not isinstance(piece.node, ast.Import | ast.ImportFrom):
            return Answer(script, piece, _standing(name, piece))
        (found,) = piece.scope.now.imports
        source = project.peek(found.module, holder)
        if source is None or found.member is None:
            return Answer(script, piece, Standing.IMPORTED)
        holder, name = source, found.member
    return None


def _standing(name: str, piece: Piece) -> Standing:
    if piece.is_placeholder:
        return Standing.TEMPLATE
    if piece.fault:
        return Standing.BROKEN
    is_literal = isinstance(getattr(piece.node, "value", None), _DATA)
    if name in piece.scope.scratch or (is_literal and len(piece.scope.now.binds) == 1):
        return Standing.DATA
    return Standing.DORMANT if piece.cell.dormant else Standing.WRITTEN
