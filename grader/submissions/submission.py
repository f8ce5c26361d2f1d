"""One student's work: what it defines, and the program that each function needs."""

import hashlib
import re
from collections import defaultdict
from difflib import get_close_matches
from functools import cached_property, partial
from pathlib import Path

from fairdraw.errors import did_you_mean
from fairdraw.submissions import ipython, limits
from fairdraw.submissions.answers import Answer, Standing, answer_in, answers
from fairdraw.submissions.data import data_files
from fairdraw.submissions.documents import Cell, extension, may_hold_code, read_cells
from fairdraw.submissions.files import File, Refused, list_files, neighbours
from fairdraw.submissions.flow import Flow
from fairdraw.submissions.limits import Budget
from fairdraw.submissions.notes import notes_on
from fairdraw.submissions.packages import package_folders
from fairdraw.submissions.pieces import Piece, pieces_of
from fairdraw.submissions.program import Missing, Program, Unreadable
from fairdraw.submissions.project import Project
from fairdraw.submissions.scripts import Script
from fairdraw.submissions.slicing import Slice
from fairdraw.submissions.text import printable


class Submission:
    """The code of a submission, parsed once for all its exercises."""

    def __init__(self, name: str, files: list[File], project: Project) -> None:
        self._name = name
        self._files = files
        self._project = project
        self._flows: dict[Script, Flow] = {}

    @cached_property
    def functions(self) -> set[str]:
        """The top-level names that may be functions, templates and unparsable ones among them."""
        return {
            name
            for script in self._project.scripts.values()
            for name in script.binders
            if (answer := answer_in(self._project, script, name))
            and answer.standing not in (Standing.IMPORTED, Standing.DATA)
        }

    def program(self, function: str) -> Program:
        """What one function needs. Raises `Missing`, `Unparsable` or `Unreadable`."""
        found = answers(self._project, function)
        self._require_answer(function, found)
        script = found[0].script
        try:
            needed = Slice(function, script, self._project, self._flow, _steps())
        except RecursionError:
            raise Unreadable(f"{self._name}: its imports are nested too deeply.") from None
        modules = [needed.main, *filter(None, needed.modules.values())]
        lost = list(self._project.unreadable.values())
        return Program(
            function,
            needed.main.statements(),
            {name: m.statements() if m else [] for name, m in sorted(needed.modules.items())},
            sorted(needed.imports),
            data_files(self._files, [p for module in modules for p in module.kept], script.path),
            [printable(note) for note in notes_on(function, found, modules, lost)],
        )

    def _require_answer(self, function: str, found: list[Answer]) -> None:
        if found and found[0].standing < Standing.IMPORTED:
            return
        for refusal in self._project.unreadable.values():
            raise Unreadable(*refusal.args)
        if found and found[0].standing < Standing.TEMPLATE:
            return
        if found:
            raise Missing(f"{function} is still the template, at {found[0].piece.location}.")
        in_r = re.compile(rf"\b{re.escape(function)} *<- *function\b")
        scripts = self._project.scripts.values()
        for cell in {piece.cell for script in scripts for piece in script.pieces}:
            if in_r.search(cell.text):
                raise Unreadable(f"{self._name}: {function} is in R, and only Python is graded.")
        near = [name for name in self.functions if _is_near(name, function)]
        raise Missing(f"{self._name} does not define {function}.{did_you_mean(function, near)}")

    def _flow(self, script: Script) -> Flow:
        if script not in self._flows:
            self._flows[script] = Flow(script, partial(self._project.stateful, script), _steps())
        return self._flows[script]


def _is_near(name: str, function: str) -> bool:
    """Near enough to be the same function, where other exercises' names share a first word."""
    name, function = name.lower(), function.lower()
    if 3 < len(name) < 100 and (name in function or function in name):
        return True
    return bool(get_close_matches(function, [name], cutoff=0.8))


def _steps() -> Budget:
    return Budget(limits.STEPS, "its statements depend on one another in too many ways to follow.")


def read_submission(path: Path, *, own: bool = False) -> Submission:
    """Read a file, folder or zip. Raises `Unreadable` if none of its code can be read.

    One's `own` file may use the modules and data beside it. In a class, those are classmates'.
    """
    name = printable(path.name or path.absolute().name)
    files = list_files(path)
    reader = _Reader(package_folders(file.name for file in files))
    scripts: list[Script] = []
    unreadable = {}
    for file in files:
        is_lone_text = len(files) == 1 and extension(file.name) in ("", ".txt")
        if may_hold_code(file.name) or isinstance(file, Refused) or is_lone_text:
            try:
                scripts += reader.scripts(file, must_define=is_lone_text)
            except Unreadable as refusal:
                unreadable[file.name] = refusal
    if not scripts:
        for reason in unreadable.values():
            raise reason
        if [file.name for file in files] == [name]:
            raise Unreadable(f"{name}: it holds no Python code. Hand in a script or a notebook.")
        held = ", ".join(file.name for file in files[:3]) + (" and others" if files[3:] else "")
        raise Unreadable(f"{name}: it holds no Python code{f', only {held}' if held else ''}.")
    if own and [file.name for file in files] == [name]:
        files += neighbours(path)
        modules = {file.name[:-3]: file for file in files[1:] if file.name.endswith(".py")}
        for script in scripts:  # The list grows as the modules that it imports are read.
            for imported in sorted(modules.keys() & _imported_words(script)):
                scripts += reader.scripts(modules.pop(imported), must_define=False)
    return Submission(name, files, Project(scripts, unreadable))


def _imported_words(script: Script) -> set[str]:
    text = "\n".join(cell.text for cell in {piece.cell for piece in script.pieces})
    return set(re.findall(r"^\s*(?:from|import|%run) +(\w+)", text, re.MULTILINE))


class _Reader:
    """Turns files into scripts, within limits that they all share."""

    def __init__(self, packages: set[str]) -> None:
        self._packages = packages
        self._allowance = limits.Allowance()

    def scripts(self, file: File, *, must_define: bool) -> list[Script]:
        """The file's own script, and those that its `%%writefile` cells would save."""
        self._allowance.expanded.spend(file.size, file.name)
        cells = read_cells(file.name, file.read(), self._allowance)
        self._allowance.code.spend(sum(len(cell.text) for cell in cells), file.name)
        if must_define and file.size and not any("def " in cell.text for cell in cells):
            return []
        by_path: dict[str, list[Piece]] = defaultdict(list)
        for cell in cells:
            path, content = ipython.written_file(cell) or (file.name, cell)
            by_path[path] += self._pieces(content)
        return [Script(path, pieces) for path, pieces in by_path.items()]

    def _pieces(self, cell: Cell) -> list[Piece]:
        pieces = []
        for piece in pieces_of(cell, self._packages):
            self._allowance.statements.spend(1, cell.file)
            pieces.append(piece)
        is_prose = cell.dormant and any(piece.fault for piece in pieces)
        return [] if is_prose else pieces


def digest(path: Path) -> str:
    """A hash of the names and contents in a submission, litter aside. It never raises."""
    total = hashlib.sha256()
    room = limits.Allowance().expanded
    try:
        files = list_files(path)
    except Unreadable as refusal:
        return hashlib.sha256(str(refusal).encode()).hexdigest()
    for file in files:
        try:
            room.spend(file.size, file.name)
            content = file.read()
        except Unreadable as refusal:
            content = f"{refusal} {file.size}".encode()
        total.update(f"{file.name}\0{len(content)}\0".encode())
        total.update(content)
    return total.hexdigest()
