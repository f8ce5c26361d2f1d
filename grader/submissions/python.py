"""All the Python of a submission, and the program that each function needs of it."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property, partial

from fairdraw.submissions import ipython, limits
from fairdraw.submissions.answers import Answer, Reading, Selection, Standing
from fairdraw.submissions.data import data_files
from fairdraw.submissions.documents import Cell
from fairdraw.submissions.files import File
from fairdraw.submissions.flow import Flow
from fairdraw.submissions.given import Given
from fairdraw.submissions.packages import package_folders
from fairdraw.submissions.pieces import Piece, pieces_of
from fairdraw.submissions.program import Program, Unreadable
from fairdraw.submissions.project import Project
from fairdraw.submissions.scripts import Script
from fairdraw.submissions.slicing import Slice

_DATA = ast.Constant | ast.List | ast.Tuple | ast.Dict | ast.Set | ast.ListComp | ast.JoinedStr


class PythonCode:
    def __init__(
        self,
        files: list[File],
        unreadable: dict[str, Unreadable],
        allowance: limits.Allowance,
        given: Mapping[str, str],
    ) -> None:
        self._given = given
        self._files = files
        self._unreadable = unreadable
        self._allowance = allowance
        self._packages = package_folders(file.name for file in files)
        self._scripts: list[Script] = []
        self._flows: dict[Script, Flow] = {}

    def add(self, cells: list[Cell]) -> set[str]:
        """A file is one script, and each of its `%%writefile` cells is another."""
        by_path: dict[str, list[Piece]] = defaultdict(list)
        for cell in cells:
            path, content = ipython.written_file(cell) or (cell.file, cell)
            by_path[path] += self._pieces(content)
        self._scripts += [Script(path, pieces) for path, pieces in by_path.items()]
        text = "\n".join(cell.text for cell in cells)
        imported = re.findall(r"^\s*(?:from|import|%run) +(\w+)", text, re.MULTILINE)
        return {f"{module}.py" for module in imported}

    def names(self) -> set[str]:
        return {name for script in self._scripts for name in script.binders}

    def answers(self, function: str) -> Iterator[Answer]:
        for script in self._project.scripts.values():
            if found := self._meaning(script, function):
                piece, standing = found
                select = partial(self._select, script, function)
                yield Answer(script.path, piece, standing, piece not in script.position, select)

    @cached_property
    def _project(self) -> Project:
        return Project(self._scripts, self._unreadable)

    def _pieces(self, cell: Cell) -> list[Piece]:
        pieces = []
        for piece in pieces_of(cell, self._packages):
            self._allowance.statements.spend(1, cell.file)
            pieces.append(piece)
        is_prose = cell.dormant and any(piece.fault for piece in pieces)
        return [] if is_prose else pieces

    def _meaning(self, holder: Script, name: str) -> tuple[Piece, Standing] | None:
        """What a script means by a name, following imports between the student's files."""
        for _ in range(20):  # Imports may go round in a circle.
            if name not in holder.binders:
                starred = [found for found in self._project.stars(holder) if name in found.binders]
                if not starred:
                    return None
                holder = starred[-1]
            binders = holder.binders[name]
            piece = next((p for p in reversed(binders) if not p.is_placeholder), binders[-1])
            if not isinstance(piece.node, ast.Import | ast.ImportFrom):
                return piece, _standing(name, piece)
            (found,) = piece.scope.now.imports
            source = self._project.peek(found.module, holder)
            if source is None or found.member is None:
                return piece, Standing.IMPORTED
            holder, name = source, found.member
        return None

    def _select(self, script: Script, function: str, reading: Reading) -> Selection:
        steps = limits.steps()
        needed = Slice(function, script, self._project, self._flow, steps, literal=reading.literal)
        modules = [needed.main, *filter(None, needed.modules.values())]
        kept = [piece for module in modules for piece in module.kept]
        given = Given(self._given, function, script.path, restored=reading.restored)
        program = Program(
            function,
            given.statements(needed.main),
            {name: given.statements(m) if m else [] for name, m in sorted(needed.modules.items())},
            sorted(needed.imports),
            data_files(self._files, _literals(kept), script.path),
            list(dict.fromkeys(given.notes)),
        )
        pieces = [p for m in modules for p in m.script.pieces if p not in given.covered]
        return Selection(program, pieces, set(kept))

    def _flow(self, script: Script) -> Flow:
        if script not in self._flows:
            stateful = partial(self._project.stateful, script)
            self._flows[script] = Flow(script, stateful, limits.steps())
        return self._flows[script]


def _standing(name: str, piece: Piece) -> Standing:
    if piece.is_placeholder:
        return Standing.TEMPLATE
    if piece.fault:
        return Standing.BROKEN
    is_literal = isinstance(getattr(piece.node, "value", None), _DATA)
    if name in piece.scope.scratch or (is_literal and len(piece.scope.now.binds) == 1):
        return Standing.DATA
    return Standing.DORMANT if piece.cell.dormant else Standing.WRITTEN


def _literals(pieces: list[Piece]) -> Iterator[str]:
    for node in (node for piece in pieces if piece.node for node in ast.walk(piece.node)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value
