"""The last look at a release: a search of its finished files for the text of any answer."""

import ast
import inspect
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import FunctionType
from typing import Any

from fairdraw.assignment import dependencies
from fairdraw.assignment.catalogue import exercises_in
from fairdraw.assignment.solutions.functions import LecturersAnswer
from fairdraw.assignment.tasks import Assignment
from fairdraw.checks.classes import class_of
from fairdraw.checks.exercise import Body, Exercise
from fairdraw.errors import InputError

#: A body with fewer characters than this, such as `return x.mean()`, turns up by chance.
_TELLING = 24
_IGNORED = b"\"',\\ \t\n\r\v\f\x1c\x1d\x1e\x1f\x85\xa0"


def search_for_secrets(assignment: Assignment, folder: Path, more: Mapping[str, str] = {}) -> None:
    """Raise an InputError if a file in `folder`, or in an archive there, gives an answer away.

    `more` has further texts to search for, each with a phrase for what it is.
    """
    secrets = {squeezed: what for text, what in more.items() for squeezed in _telling(text)}
    for exercise in exercises_beside(assignment):
        for body, what in answers(exercise):
            # A class's usage is in its statement, and its methods are the secret.
            for function in vars(cls).values() if (cls := class_of(body)) else [body]:
                for text in _body_texts(function):
                    secrets.setdefault(text, what)
    for name, content in _contents(folder):
        if name.startswith(("fairdraw/exercises/", "fairdraw/reference/")):
            raise InputError(f"the release would hold {name}, so nothing was written.")
        # fairdraw's own code is public, and may happen to have a line in common with anyone's.
        if name.startswith("fairdraw/"):
            continue
        text = _squeezed(content)
        for secret, what in secrets.items():
            if secret in text:
                raise InputError(f"{name} would give away {what}, so nothing was written.")


def exercises_beside(assignment: Assignment) -> list[Exercise]:
    """The assignment's exercises, and then all those in their files, which may be next week's."""
    chosen = [task.declared for task in assignment.without_imported().tasks]
    modules = dict.fromkeys(inspect.getmodule(exercise.solution) for exercise in chosen)
    return [*chosen, *(e for module in modules if module for e in exercises_in(module))]


def answers(exercise: Exercise) -> Iterator[tuple[Body, str]]:
    """Each function that no mark can make public, with a phrase for it."""
    yield exercise.solution, f"the solution of {exercise.original.id}"
    for body in exercise.right_answers:
        yield body, f"the answer {body.__name__}"
    yield from ((body, f"the mistake {body.__name__}") for body in exercise.mistakes)
    for custom in exercise.customs:
        if custom.hidden:
            yield custom.body, "a hidden check"


def _body_texts(function: Any) -> Iterator[bytes]:
    """Its statements after the docstring, as they were typed and as Python rewrites them."""
    if isinstance(function, LecturersAnswer):
        yield from _telling(function.cells[0].text)
    node = dependencies.definition(function) if isinstance(function, FunctionType) else None
    if not isinstance(node, ast.FunctionDef):
        return
    body = node.body[1:] if ast.get_docstring(node) else node.body
    if not body:
        return
    lines, first = inspect.getsourcelines(function)
    for text in "".join(lines[body[0].lineno - first :]), "".join(map(ast.unparse, body)):
        yield from _telling(text)


def _telling(text: str) -> Iterator[bytes]:
    squeezed = _squeezed(text.encode())
    if len(squeezed) >= _TELLING:
        yield squeezed


def _squeezed(text: bytes) -> bytes:
    """The text without white space, even where JSON has spelt it out and quoted each line."""
    return text.replace(b"\\n", b"").translate(None, _IGNORED)


def _contents(folder: Path) -> Iterator[tuple[str, bytes]]:
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        name = path.relative_to(folder).as_posix()
        if path.suffix == ".checks":
            yield name, zlib.decompress(path.read_bytes())
        elif zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                for member in archive.namelist():
                    yield member, archive.read(member)
        else:
            yield name, path.read_bytes()
