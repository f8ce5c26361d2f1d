"""Finds what an exercise depends on: functions, values and files."""

import ast
import dis
import gc
import hashlib
import linecache
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from copy import deepcopy
from functools import cache
from importlib import import_module
from importlib.util import find_spec, source_from_cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from fairdraw.checks.exercise import Exercise

#: What every student has, besides the standard library.
_INSTALLED = {"fairdraw", "numpy", "pandas", "pytest", "scipy"}
_SOLUTIONS = {"exercises", "reference"}

Definition = ast.FunctionDef | ast.Lambda


def is_library(module: str) -> bool:
    """Whether a student who has installed a release can import it."""
    top, *inner = module.split(".")
    if top == "fairdraw" and inner and inner[0] in _SOLUTIONS:
        return False
    return top in _INSTALLED or (top in sys.stdlib_module_names and top != "__main__")


def references(function: FunctionType) -> dict[str, Any]:
    """Its globals and enclosed variables. A module of the course is cut down to what is used."""
    code, scope = function.__code__, function.__globals__
    found = {name: scope[name] for name in _operands(code, "LOAD_GLOBAL") if name in scope}
    cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
    found |= {name: cell.cell_contents for name, cell in cells}
    attributes = {*_operands(code, "LOAD_ATTR"), *_operands(code, "LOAD_METHOD")}
    return {name: _narrowed(value, attributes) for name, value in found.items()}


def imported(function: FunctionType) -> list[str]:
    """The modules that it imports as it runs."""
    return list(_operands(function.__code__, "IMPORT_NAME"))


def leads(value: Any) -> list[Any]:
    """Whatever code could be reached by way of a value, one step on."""
    if isinstance(value, FunctionType):
        if is_library(value.__module__):  # It may be a library's wrapper round the course's own.
            return [getattr(value, "__wrapped__", None)]
        code = value.__code__
        names = {
            n for kind in ("IMPORT_FROM", "LOAD_ATTR", "LOAD_METHOD") for n in _operands(code, kind)
        }
        modules = [
            name for name in imported(value) if name and not is_library(name) and find_spec(name)
        ]
        inner = [_narrowed(import_module(name), names) for name in modules]
        return [references(value), value.__defaults__, value.__kwdefaults__, inner]
    if isinstance(value, type):
        return [] if is_library(value.__module__) else [vars(value), value.__bases__]
    if isinstance(value, Mapping | list | tuple | set):
        return list(value.values() if isinstance(value, Mapping) else value)
    if isinstance(value, ModuleType):
        return []
    # Instances, partials, bound methods, properties and vectorised functions.
    return gc.get_referents(value)


def bare_source(function: FunctionType) -> str | None:
    """Its definition, without decorators, annotations or defaults, which would need other names."""
    if not (node := deepcopy(definition(function))):
        return None
    node.args.defaults, node.args.kw_defaults = [], [None] * len(node.args.kwonlyargs)
    if isinstance(node, ast.FunctionDef):
        node.decorator_list = []
    return ast.unparse(node)


def definition(function: FunctionType) -> Definition | None:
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
    """By name and first line, outermost first."""
    found: dict[tuple[str, int], list[Definition]] = {}
    for node in ast.walk(ast.parse(text, filename)):
        if isinstance(node, ast.FunctionDef):
            first = min([node.lineno, *(line.lineno for line in node.decorator_list)])
            found.setdefault((node.name, first), []).append(node)
        elif isinstance(node, ast.Lambda):
            found.setdefault(("<lambda>", node.lineno), []).append(node)
    return found


def _operands(code: CodeType, operation: str) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname == operation:
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _operands(instruction.argval, operation)


def _narrowed(value: Any, attributes: set[str]) -> Any:
    if not isinstance(value, ModuleType) or is_library(value.__name__):
        return value
    used = sorted(attributes & vars(value).keys())
    return SimpleNamespace(**{n: _narrowed(vars(value)[n], attributes - {n}) for n in used})


_reader: ContextVar[Path | None] = ContextVar("reader", default=None)
_opened: defaultdict[Path, set[str]] = defaultdict(set)
_listed: defaultdict[Path, set[str]] = defaultdict(set)

_SYSTEM = sys.prefix, sys.base_prefix, "/dev", "/etc", "/proc", "/sys", "/usr"
_LIBRARIES = {"fairdraw", *sys.stdlib_module_names}


@contextmanager
def noting_reads(module: Path) -> Iterator[None]:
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


def _is_the_courses(path: Path, module: Path) -> bool:
    """Libraries read their own files too, and their settings and caches in hidden folders."""
    own = set(module.resolve().parents)
    apart = [folder for folder in path.parents if folder not in own]
    return not any(
        folder.name.startswith(".") or folder.name == "site-packages" or str(folder) in _SYSTEM
        for folder in apart
    )


@cache
def _listen() -> None:
    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", "os.listdir", "os.scandir") or not (module := _reader.get()):
            return
        if isinstance(arguments[0], int):
            return
        path = os.path.abspath(os.fsdecode(arguments[0] or ""))  # noqa: PTH100
        if event == "open":
            with suppress(ValueError):  # An import may open the bytecode alone.
                path = source_from_cache(path) if path.endswith(".pyc") else path
            if not arguments[2] & os.O_WRONLY:
                _opened[module].add(path)
        elif "importlib" not in sys._getframe(1).f_code.co_filename:  # It lists all of sys.path.
            _listed[module].add(path)

    sys.addaudithook(note)


def declaration_digest(exercise: Exercise) -> str:
    """Of an exercise's file, less the other exercises, and of the neighbours that it names."""
    path = Path(exercise.solution.__code__.co_filename)
    source = _without_others(ast.parse(path.read_bytes()), exercise.solution.__name__)
    total = hashlib.sha256(source.encode())
    for neighbour in named_neighbours(path, source):
        total.update(digest_of(neighbour))
    return total.hexdigest()


def digest_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def named_neighbours(path: Path, source: str | None = None) -> list[Path]:
    """The files beside an exercise file that its `source` names."""
    source = source or ast.unparse(ast.parse(path.read_bytes()))
    return list(_named(source, set(path.parent.iterdir()) - {path}))


def _without_others(module: ast.Module, name: str) -> str:
    """The module's source, less the functions that neither serve nor extend the one of `name`."""
    functions = [node for node in module.body if isinstance(node, ast.FunctionDef)]
    kept = [node for node in module.body if node not in functions]
    needed = {name, *_names(kept)}
    while more := [
        node
        for node in functions
        if node not in kept and (node.name in needed or _extends(node) & needed)
    ]:
        kept += more
        needed |= {*_names(more), *(node.name for node in more)}
    return "\n".join(ast.unparse(node) for node in module.body if node in kept)


def _extends(function: ast.FunctionDef) -> set[str]:
    """The exercises of which it is a mistake, a right answer or a check."""
    called = [d.func if isinstance(d, ast.Call) else d for d in function.decorator_list]
    return set(_names(d for d in called if isinstance(d, ast.Attribute)))


def _names(nodes: Iterable[ast.AST]) -> Iterator[str]:
    return (n.id for node in nodes for n in ast.walk(node) if isinstance(n, ast.Name))


def _named(source: str, neighbours: set[Path]) -> Iterator[Path]:
    """The modules that the source imports, and the files and folders that it names in quotes."""
    imported = " ".join(re.findall(r"^\s*(?:from|import) (.*)", source, re.MULTILINE))
    modules = set(re.findall(r"\w+", imported))
    for path in sorted(neighbours):
        is_imported = path.stem in modules and (path.suffix == ".py" or path.is_dir())
        if path in neighbours and (
            is_imported or re.search(f"['\"/]{re.escape(path.name)}['\"/]", source)
        ):
            neighbours.remove(path)
            for file in [path, *sorted(path.rglob("*"))]:
                if file.is_file() and "__pycache__" not in file.parts:
                    yield file
                    if file.suffix == ".py":
                        yield from _named(file.read_text("utf-8", "replace"), neighbours)


def imports_in(source: str) -> set[str]:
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
