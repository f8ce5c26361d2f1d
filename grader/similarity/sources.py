"""The code to compare: what students handed in, what they were given, and the solutions."""

import ast
import inspect
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fairdraw.assignment.solutions.functions import LecturersAnswer
from fairdraw.assignment.tasks import Assignment
from fairdraw.checks.exercise import Exercise
from fairdraw.errors import InputError
from fairdraw.grading.journal import FOLDER, counted_work
from fairdraw.lms.downloads import latest_uploads, read_download
from fairdraw.lms.matching import upload_of
from fairdraw.lms.roster import Roster
from fairdraw.lms.uploads import LocatedUpload
from fairdraw.publish.handouts import handouts
from fairdraw.sandbox.provided import source_of
from fairdraw.submissions.documents import Cell, cells_of, code_files, may_hold_code, read_cells
from fairdraw.submissions.files import list_files
from fairdraw.submissions.limits import Allowance
from fairdraw.submissions.program import Unreadable


@contextmanager
def class_in(
    path: Path, out: Path, ignoring: list[Path], roster: Roster | None
) -> Iterator[dict[str, LocatedUpload]]:
    """The submissions of a download, or all that count in a folder that `grade` wrote."""
    if (path / FOLDER).is_dir():
        yield {
            id: LocatedUpload(upload_of(hand_in, id=id), files)
            for id, (hand_in, files) in counted_work(path).items()
        }
    elif out.resolve() == path.resolve():
        raise InputError(f"{out}: --out must not be the folder of submissions itself.")
    else:
        with read_download(path, [out, *ignoring], roster=roster) as found:
            yield latest_uploads(found)


def code_in(path: Path) -> tuple[list[Cell], list[str]]:
    """The cells of a file, folder or zip, and why any could not be read.

    `read_submission` would also parse them, which takes longer than all of the comparison.
    """
    try:
        files = list_files(path)
    except Unreadable as reason:
        return [], [str(reason)]
    cells, problems, allowance = [], [], Allowance()
    for file in code_files(files):
        try:
            cells += cells_of(file, allowance)
        except Unreadable as reason:
            problems.append(str(reason))
    if not cells and not problems:
        problems.append(f"{path.name}: it holds no Python or R code.")
    return cells, problems


def given_cells(assignment: Assignment) -> Iterator[Cell]:
    """The code in starters, statements and data files, and what checks pass to students'."""
    for name, text in handouts(assignment).items():
        if may_hold_code(name):
            yield from read_cells(name, text.encode(), Allowance())
    for task in assignment.without_imported().tasks:
        yield Cell(task.exercise.brief.statement, task.exercise.id)
        for value in _globals(task.declared.solution).values():
            if inspect.isfunction(value) and (source := source_of(value)):
                yield Cell(source, "")
    for name, path in assignment.data_files.items():
        if may_hold_code(name):
            yield from code_in(path)[0]


def solution_cells(assignment: Assignment) -> list[Cell]:
    """Each solution and other right answer, and whatever of ours or the instructor's they use."""
    cells: dict[Any, Cell] = {}

    def add(definition: Any, home: Path) -> None:
        lines, first = inspect.getsourcelines(definition)
        [node] = ast.parse(textwrap.dedent("".join(lines))).body
        assert isinstance(node, ast.FunctionDef | ast.ClassDef)
        source = textwrap.dedent("".join(lines[node.lineno - 1 :]))  # Less the decorators.
        path = Path(inspect.getfile(definition))
        name = f"{path.parent.name}/{path.name}"
        cells[definition] = Cell(source, name, line=first + node.lineno - 1)
        for used in _used(node.body, _globals(definition)):
            if used not in cells and _is_ours(used, home):
                add(used, home)

    for task in assignment.without_imported().tasks:
        for body in task.declared.solution, *task.declared.right_answers:
            if isinstance(body, LecturersAnswer):
                cells |= {cell: cell for cell in body.cells}
                continue
            add(inspect.unwrap(body), Path(inspect.getfile(inspect.unwrap(body))).parent)
    imported = []
    for suite in assignment.suites:
        for step in suite.solution:
            if not isinstance(step, str):
                cell = Cell(step.source, step.file, step.cell, step.line, language=suite.language)
                imported.append(cell)
    return [*cells.values(), *imported]


def _globals(definition: Any) -> dict[str, Any]:
    module = sys.modules.get(definition.__module__)
    return getattr(definition, "__globals__", vars(module) if module else {})


def _used(body: list[ast.stmt], namespace: dict[str, Any]) -> Iterator[Any]:
    """The functions and classes that these statements name, alone or as a module's attributes."""

    def resolved(node: ast.AST) -> Any:
        if isinstance(node, ast.Attribute) and inspect.ismodule(module := resolved(node.value)):
            return vars(module).get(node.attr)
        return namespace.get(node.id) if isinstance(node, ast.Name) else None

    for statement in body:
        for value in map(resolved, ast.walk(statement)):
            if isinstance(value, Exercise):
                value = value.solution
            if callable(value):
                value = inspect.unwrap(value)
            if inspect.isfunction(value) or inspect.isclass(value):
                yield value


def _is_ours(definition: Any, home: Path) -> bool:
    """Whether it is written with `def` or `class`, in the reference or beside the exercise."""
    try:
        folder = Path(inspect.getfile(definition)).parent
        is_ours = folder == home or definition.__module__.startswith("fairdraw.reference")
        return is_ours and definition.__name__ != "<lambda>" and bool(inspect.getsource(definition))
    except (TypeError, OSError):  # It is built in, or was made at run time.
        return False
