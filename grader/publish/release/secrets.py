"""What a release must not hold: solutions, whatever they call, mistakes and hidden cases."""

import ast
import inspect
import lzma
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import BuiltinFunctionType, FunctionType, ModuleType, NoneType, SimpleNamespace
from typing import Any

import numpy as np

from fairdraw.assignment import dependencies
from fairdraw.assignment.catalogue import exercises_in
from fairdraw.assignment.instructor_code import working_in
from fairdraw.assignment.pickling import Unportable
from fairdraw.assignment.tasks import Assignment
from fairdraw.checks.exercise import Exercise
from fairdraw.errors import InputError
from fairdraw.sandbox.provided import source_of

#: A body with fewer characters than this, such as `return x.mean()`, turns up by chance.
_TELLING = 24
#: The one module of the reference that solves nothing.
_PLUMBING = "fairdraw.reference.arrays"
_COLLECTION = Mapping, list, tuple
_PUNCTUATION = str.maketrans("", "", "\"',\\")


class Secrets:
    def __init__(self, assignment: Assignment) -> None:
        self._handed_out = {path.resolve() for path in assignment.data_files.values()}
        #: Why each secret object is one, by its identity. The object is kept so that this lasts.
        self._secrets: dict[int, tuple[str, object]] = {}
        self._bodies: dict[str, str] = {}
        chosen = [task.declared for task in assignment.tasks]
        # Next week's exercises may stand in the same file.
        modules = {inspect.getmodule(exercise.solution) for exercise in chosen}
        exercises = [*chosen, *(e for m in modules if m for e in exercises_in(m))]
        for exercise in exercises:
            self._add(exercise)
        #: What each list, array or dictionary holds that is an argument of a hidden or public case.
        self._hidden: list[Counter[object]] = []
        self._shown: list[Counter[object]] = []
        if hidden := [case for e in exercises for case in _made(e, e.hidden)]:
            shown = [c for e in chosen for c in _made(e, [*e.cases, *getattr(e, "extreme", ())])]
            self._hide(hidden, shown)
        #: The instructor's own functions that have been let through.
        self.released: set[str] = set()

    def inspect(self, value: object) -> None:
        """Raise Unportable if this very object is secret."""
        if isinstance(value, Exercise):
            raise Unportable(f"it calls the solution of {value.id}")
        if secret := self._secrets.get(id(value)):
            raise Unportable(f"it needs {secret[0]}")
        if isinstance(value, Path) and value.is_absolute():
            raise Unportable(f"it needs {value.name}, by a path of this machine")
        if not isinstance(value, FunctionType) or value.__module__ == _PLUMBING:
            return
        if not dependencies.is_library(value.__module__):
            named = dependencies.references(value)
            if "__file__" in named:
                raise Unportable(f"{value.__name__} looks beside its own file")
            defaults = *(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()
            if self._hidden and any(map(self._holds_hidden, [*named.values(), *defaults])):
                raise Unportable("it needs a hidden case")
        if value.__module__.startswith("fairdraw.reference"):
            raise Unportable(f"it needs {value.__name__}, from the library of solutions")

    def note(self, value: object) -> None:
        """Inspect what is being written, and remember the instructor's own functions."""
        self.inspect(value)
        if isinstance(value, FunctionType) and not dependencies.is_library(
            value.__module__.partition(".")[0]
        ):
            self.released.add(value.__name__)

    def search(self, folder: Path) -> None:
        """Look again, in the files as they were written, for the text of any secret function."""
        for name, content in _contents(folder):
            text = _squeezed(content.decode("latin-1"))
            if name.startswith(("fairdraw/exercises/", "fairdraw/reference/")):
                raise InputError(f"the release would hold {name}, so nothing was written.")
            # fairdraw's own code is public, and may happen to have a line in common with anyone's.
            for body, what in () if name.startswith("fairdraw/") else self._bodies.items():
                if body in text:
                    raise InputError(f"{name} would give away {what}, so nothing was written.")

    def _hide(self, hidden: list[Any], shown: list[Any]) -> None:
        public = {id(part) for case in shown for part in _within(case)}
        parts = [part for case in hidden for part in _within(case)]
        # Whatever keeps the whole of an array would take its hidden rows along.
        parts += [p.base for p in parts if isinstance(getattr(p, "base", None), np.ndarray)]
        self._secrets |= {id(p): ("a hidden case", p) for p in parts if id(p) not in public}
        self._shown = _arguments(shown)
        self._hidden = [values for values in _arguments(hidden) if values not in self._shown]

    def _holds_hidden(self, value: object) -> bool:
        """As the data does from which a hidden case was cut, unless a public case shows it all."""
        held = _values(value)
        return any(h <= held for h in self._hidden) and not any(held <= s for s in self._shown)

    def _add(self, exercise: Exercise) -> None:
        answers = [(exercise.solution, f"the solution of {exercise.original.id}")]
        answers += [(body, f"the answer {body.__name__}") for body in exercise.right_answers]
        answers += [(body, f"the mistake {body.__name__}") for body in exercise.mistakes]
        answers += [(c.body, "a hidden check") for c in exercise.customs if c.hidden]
        for body, what in answers:
            self._secrets[id(body)] = what, body
            for text in _body_texts(body):
                self._bodies.setdefault(text, what)
        for helper in self._reach(exercise.solution, {}):
            what = f"{helper.__name__}, which the solution of {exercise.original.id} calls"
            self._secrets.setdefault(id(helper), (what, helper))

    def _reach(self, value: Any, seen: dict[int, object]) -> Iterator[FunctionType]:
        """The course's functions that a value leads to, but those that students are given."""
        if id(value) in seen:
            return
        seen[id(value)] = value
        if isinstance(value, FunctionType) and not dependencies.is_library(value.__module__):
            is_given = Path(value.__code__.co_filename).resolve() in self._handed_out
            if is_given or source_of(value) or value.__module__ == _PLUMBING:
                return
            yield value
        for part in dependencies.leads(value):
            yield from self._reach(part, seen)


def _made(exercise: Exercise, cases: Iterable[Any]) -> Iterator[Any]:
    """The cases, and what each that is a function makes."""
    for case in cases:
        made = {}
        if callable(case):
            # Compiling reports a faulty case, if it is this assignment's.
            with suppress(Exception), working_in(exercise.folder):
                made = case(np.random.default_rng(0))
        yield from (case, made)


def _within(case: Any) -> Iterator[Any]:
    """A case, and the lists, arrays and dictionaries within it."""
    yield case
    for part in dependencies.leads(case) if isinstance(case, _COLLECTION) else ():
        if isinstance(part, np.ndarray) or (isinstance(part, _COLLECTION) and part):
            yield from _within(part)


def _arguments(cases: list[Any]) -> list[Counter[object]]:
    given = [value for case in cases if isinstance(case, Mapping) for value in case.values()]
    return [
        held for v in given if isinstance(v, (np.ndarray, *_COLLECTION)) and (held := _values(v))
    ]


def _values(data: object) -> Counter[object]:
    """The numbers and texts within some data, however it is arranged."""
    found: Counter[object] = Counter()
    pending, seen = [data], {}
    while pending:
        value = pending.pop()
        if isinstance(value, int | float | str):
            found[value if value == value else "NaN"] += 1
        elif id(value) not in seen:
            seen[id(value)] = value
            if isinstance(value, (*_COLLECTION, SimpleNamespace)):
                pending += dependencies.leads(value)
            elif hasattr(type(value), "__array__"):
                pending += np.asarray(value).ravel().tolist()
    return found


def refuse_unmarked(exercise: Exercise, inputs: Iterable[Mapping[str, Any]]) -> None:
    """A function in a case may be the secret of the exercise. Those of the catalogue are public."""
    if not exercise.solution.__module__.startswith("fairdraw.exercises."):
        for name, value in (item for case in inputs for item in case.items()):
            if callable(value) and not source_of(value) and not _is_librarys(value):
                raise Unportable(f"its argument `{name}` is not marked @provided")


def _is_librarys(function: object) -> bool:
    """Whether it is a library's own, such as `np.log`, and holds no values of the course's."""
    holds_values = not isinstance(getattr(function, "__self__", None), NoneType | ModuleType)
    is_plain = isinstance(function, FunctionType | BuiltinFunctionType | np.ufunc | type(np.mean))
    home = getattr(function, "__module__", None) or "builtins"
    return is_plain and not holds_values and dependencies.is_library(home)


def _body_texts(function: Any) -> Iterator[str]:
    """Its statements after the docstring, as they were typed and as Python rewrites them."""
    node = dependencies.definition(function) if isinstance(function, FunctionType) else None
    if isinstance(node, ast.FunctionDef) and (body := node.body[bool(ast.get_docstring(node)) :]):
        lines, first = inspect.getsourcelines(function)
        for text in "".join(lines[body[0].lineno - first :]), "".join(map(ast.unparse, body)):
            if len(text := _squeezed(text.encode().decode("latin-1"))) >= _TELLING:
                yield text


def _squeezed(text: str) -> str:
    """Without white space, even where JSON has spelt it out and quoted each line."""
    return "".join(text.replace("\\n", "").translate(_PUNCTUATION).split())


def _contents(folder: Path) -> Iterator[tuple[str, bytes]]:
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        name = path.relative_to(folder).as_posix()
        if path.suffix == ".checks":
            yield name, lzma.decompress(path.read_bytes())
        elif zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                yield from ((member, archive.read(member)) for member in archive.namelist())
        else:
            yield name, path.read_bytes()
