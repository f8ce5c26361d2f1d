"""A live function as source text, and the values that its text refers to."""

import ast
import dis
import gc
import linecache
import sys
from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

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
