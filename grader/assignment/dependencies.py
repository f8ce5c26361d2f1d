"""Finds what an exercise depends on. Releases, regrades, exports and clusters all ask here.

Code is followed: `reach` walks from a live object to every function and value that it could use,
by the names in each function's bytecode. Files are observed: while an instructor's code runs, an
audit hook notes what it opens and lists. To those `files_of_code` adds the files that the walk
comes upon, which a branch that has not run yet may need.
"""

import ast
import builtins
import dis
import gc
import hashlib
import linecache
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import Context, ContextVar
from copy import deepcopy
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from fairdraw.assignment.packages import STUDENT_MODULES

Definition = ast.FunctionDef | ast.Lambda

_SOLUTIONS = {"exercises", "reference"}
_SYSTEM = sys.prefix, sys.base_prefix, "/dev", "/etc", "/proc", "/sys", "/usr"
_LIBRARIES = {"fairdraw", *sys.stdlib_module_names}

#: The exercise file whose code is running, and what has been opened and listed for each such file.
_reader: ContextVar[Path | None] = ContextVar("reader", default=None)
_opened: defaultdict[Path, set[str]] = defaultdict(set)
_listed: defaultdict[Path, set[str]] = defaultdict(set)


# Following code.


def is_library(module: str) -> bool:
    """Whether a student who has installed a release can import it."""
    top, *inner = module.split(".")
    if top == "fairdraw" and inner and inner[0] in _SOLUTIONS:
        return False
    return top in STUDENT_MODULES or (top in sys.stdlib_module_names and top != "__main__")


def reach(start: object, enters: Callable[[FunctionType], bool] = lambda _: True) -> Iterator[Any]:
    """Every object but a number that `start` leads to, and itself.

    It does not look inside a library's functions, nor inside any that `enters` turns down.
    """
    pending: list[Any] = [start]
    seen: dict[int, object] = {}
    while pending:
        value = pending.pop()
        if isinstance(value, int | float) or id(value) in seen:
            continue
        seen[id(value)] = value
        yield value
        if not isinstance(value, FunctionType):
            pending += _held_by(value)
        elif is_library(value.__module__ or "builtins"):
            pending.append(getattr(value, "__wrapped__", None))  # That may be the course's own.
        elif enters(value):
            pending += _used_by(value)


def references(function: FunctionType) -> dict[str, Any]:
    """A function's globals and enclosed variables, by name.

    A module of the course is cut down to what is used.
    """
    code, scope = function.__code__, function.__globals__
    found = {name: scope[name] for name in _operands(code, "LOAD_GLOBAL") if name in scope}
    cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
    found |= {name: cell.cell_contents for name, cell in cells}
    attributes = {*_operands(code, "LOAD_ATTR", "LOAD_METHOD")}
    return {name: _narrowed(value, attributes) for name, value in found.items()}


def borrowed_defaults(function: FunctionType) -> dict[str, Any]:
    """The values of its defaults that were not written out in place, by the names in them."""
    if not (node := definition(function)):
        return {}
    pairs = list(zip(node.args.defaults, function.__defaults__ or (), strict=False))
    for parameter, default in zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True):
        if default:
            pairs.append((default, (function.__kwdefaults__ or {}).get(parameter.arg)))
    borrowed = {}
    for default, value in pairs:
        if isinstance(default, ast.Name):
            borrowed[default.id] = value
            continue
        attributes = {n.attr for n in ast.walk(default) if isinstance(n, ast.Attribute)}
        for name in _names([default]):
            if name in function.__globals__:
                borrowed[name] = _narrowed(function.__globals__[name], attributes)
            elif not hasattr(builtins, name):  # A variable of the function that made it.
                borrowed[name] = value
    return borrowed


def imported(function: FunctionType) -> list[str]:
    """The modules that it imports as it runs."""
    return list(_operands(function.__code__, "IMPORT_NAME"))


def imports_in(source: str | bytes) -> set[str]:
    """The top-level names of the modules that some source imports, inside functions too."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except SyntaxError:
        return set()
    modules = []
    for node in nodes:
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            modules.append(node.module)
    return {module.partition(".")[0] for module in modules}


def _used_by(function: FunctionType) -> list[Any]:
    code = function.__code__
    used = [references(function), function.__defaults__, function.__kwdefaults__, code]
    attributes = {*_operands(code, "IMPORT_FROM", "LOAD_ATTR", "LOAD_METHOD")}
    for name in imported(function):
        if _is_importable_from_the_course(name):
            used.append(_narrowed(import_module(name), attributes))
    return used


def _held_by(value: Any) -> list[Any]:
    if isinstance(value, CodeType):
        return list(value.co_consts)
    if isinstance(value, type):
        return [] if is_library(value.__module__) else [vars(value), value.__bases__]
    if isinstance(value, Mapping):
        return list(value.values())
    if isinstance(value, ModuleType):
        return []
    # Lists, instances, partials, bound methods, properties and vectorised functions.
    return gc.get_referents(value)


def _is_importable_from_the_course(module: str) -> bool:
    """Whether it is the course's own, and not a package that may take seconds to import."""
    if not module or is_library(module):
        return False
    spec = find_spec(module.partition(".")[0])
    if not spec:
        return False
    return spec.name == "fairdraw" or "site-packages" not in Path(spec.origin or "").parts


def _operands(code: CodeType, *operations: str) -> Iterator[str]:
    """The names on which these instructions work, in inner functions too."""
    for instruction in _instructions(code):
        if instruction.opname in operations:
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _operands(instruction.argval, *operations)


@cache
def _instructions(code: CodeType) -> list[dis.Instruction]:
    return list(dis.get_instructions(code))


def _narrowed(value: Any, attributes: set[str]) -> Any:
    """A module of the course as a namespace of just these attributes. Else the value itself."""
    if not isinstance(value, ModuleType) or is_library(value.__name__):
        return value
    used = sorted(attributes & vars(value).keys())
    return SimpleNamespace(**{n: _narrowed(vars(value)[n], attributes - {n}) for n in used})


# The source of functions.


def bare_source(function: FunctionType) -> str | None:
    """A function's source, less its decorators and defaults, which would need other names."""
    if not (node := deepcopy(definition(function))):
        return None
    node.args.defaults, node.args.kw_defaults = [], [None] * len(node.args.kwonlyargs)
    if isinstance(node, ast.FunctionDef):
        node.decorator_list = []
    return ast.unparse(node)


def definition(function: FunctionType) -> Definition | None:
    """The syntax tree of a function's definition, if its source can be found."""
    code = function.__code__
    candidates = _definitions(code.co_filename, "".join(linecache.getlines(code.co_filename)))
    # Of several lambdas on one line, it is the innermost that holds all its instructions.
    spans = [s for s in code.co_positions() if s[2] is not None and s[2:] != (0, 0)]
    for node in reversed(candidates.get((code.co_name, code.co_firstlineno), [])):
        body = node.body
        if isinstance(body, list) or all(
            (body.lineno, body.col_offset) <= (line, column)
            and (end_line, end_column) <= (body.end_lineno, body.end_col_offset)
            for line, end_line, column, end_column in spans
        ):
            return node
    return None


@cache
def _definitions(filename: str, text: str) -> dict[tuple[str, int], list[Definition]]:
    """A file's function definitions by name and first line, outermost first."""
    found: dict[tuple[str, int], list[Definition]] = {}
    for node in ast.walk(ast.parse(text, filename)):
        if isinstance(node, ast.FunctionDef):
            first = min([node.lineno, *(line.lineno for line in node.decorator_list)])
            found.setdefault((node.name, first), []).append(node)
        elif isinstance(node, ast.Lambda):
            found.setdefault(("<lambda>", node.lineno), []).append(node)
    return found


def source_digest(solution: Callable[..., Any]) -> str:
    """A digest of an exercise's file, less the functions that only other exercises use.

    It goes by the text, since what only ran as the file was imported has left nothing to follow.
    """
    module = ast.parse(Path(solution.__code__.co_filename).read_bytes())
    left_out = [node for node in module.body if isinstance(node, ast.FunctionDef)]
    needed = {solution.__name__, *_names(node for node in module.body if node not in left_out)}
    while more := [node for node in left_out if node.name in needed or _extends(node) & needed]:
        for node in more:
            left_out.remove(node)
            needed |= {node.name, *_names([node])}
    source = "\n".join(ast.unparse(node) for node in module.body if node not in left_out)
    return hashlib.sha256(source.encode()).hexdigest()


def _extends(function: ast.FunctionDef) -> set[str]:
    """The exercises of which it is a mistake, a right answer or a check."""
    called = [d.func if isinstance(d, ast.Call) else d for d in function.decorator_list]
    return set(_names(d for d in called if isinstance(d, ast.Attribute)))


def _names(nodes: Iterable[ast.AST]) -> Iterator[str]:
    return (n.id for node in nodes for n in ast.walk(node) if isinstance(n, ast.Name))


# Files.


def files_of_code(start: object, module: Path) -> set[Path]:
    """The course's modules that `start` leads to, and the files beside `module` that it names."""

    def is_the_courses(function: FunctionType) -> bool:
        package = (function.__module__ or "builtins").partition(".")[0]
        file = Path(function.__code__.co_filename)
        return not is_library(package) and _is_the_courses(file, module)

    files, words = set(), set()
    for value in reach(start, is_the_courses):
        if isinstance(value, str | PurePath):
            words.update(str(value).split("/"))
        elif isinstance(value, FunctionType) and is_the_courses(value):
            files.add(Path(value.__code__.co_filename))
    # In a context of its own, or this listing would be put down to the exercise.
    for entry in Context().run(lambda: [*module.parent.iterdir()]):
        if entry.name in words:
            files |= {entry, *entry.rglob("*")}
    return {f for f in files - {module} if f.is_file() and "__pycache__" not in f.parts}


@contextmanager
def noting_reads(module: Path) -> Iterator[None]:
    """Put down what is opened and listed within the context to this exercise file."""
    _listen()
    token = _reader.set(module.resolve())
    try:
        yield
    finally:
        _reader.reset(token)


def files_read_by(module: Path) -> list[Path]:
    libraries = [m for name, m in sys.modules.items() if name.partition(".")[0] in _LIBRARIES]
    known = {str(module.resolve()), *(getattr(m, "__file__", None) for m in libraries)}
    paths = map(Path, sorted(_opened[module.resolve()] - known))
    return [path for path in paths if path.is_file() and _is_the_courses(path, module)]


def folders_listed_by(module: Path) -> list[Path]:
    folders = map(Path, sorted(_listed[module.resolve()]))
    return [folder for folder in folders if _is_the_courses(folder / "*", module)]


def digest_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _is_the_courses(path: Path, module: Path) -> bool:
    """Whether a file is the course's, and not a library's own, nor a setting or cache."""
    own = set(module.resolve().parents)
    apart = [folder for folder in path.parents if folder not in own]
    return not any(
        folder.name.startswith(".") or folder.name == "site-packages" or str(folder) in _SYSTEM
        for folder in apart
    )


@cache
def _listen() -> None:
    """Add the audit hook that notes what is opened and listed. It can never be removed."""

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", "os.listdir", "os.scandir") or not (module := _reader.get()):
            return
        if isinstance(arguments[0], int):
            return
        path = os.path.abspath(os.fsdecode(arguments[0] or ""))  # noqa: PTH100
        if event == "open":
            file = PurePath(path)
            if file.parent.name == "__pycache__":  # An import may open the bytecode alone.
                path = str(file.parents[1] / f"{file.name.partition('.')[0]}.py")
            if not arguments[2] & os.O_WRONLY:
                _opened[module].add(path)
        elif "importlib" not in sys._getframe(1).f_code.co_filename:  # It lists all of sys.path.
            _listed[module].add(path)

    sys.addaudithook(note)
