"""Mutants: a function with one operator, constant, comparison or pair of arguments changed."""

import ast
import inspect
import sys
import textwrap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, FrameType

_OPERATORS: dict[type[ast.AST], list[type[ast.AST]]] = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div],
    ast.Div: [ast.Mult],
    ast.FloorDiv: [ast.Mult],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.Lt: [ast.LtE, ast.GtE],
    ast.LtE: [ast.Lt, ast.Gt],
    ast.Gt: [ast.GtE, ast.LtE],
    ast.GtE: [ast.Gt, ast.Lt],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
}


@dataclass(frozen=True)
class Mutant:
    module: str
    function: str
    #: The whole definition, changed.
    source: str
    #: Where the change is, and the line before and after it.
    place: str
    before: str
    after: str


def called_code(run: Callable[[], object], folder: Path | None) -> list[CodeType]:
    """The top-level functions that `run` calls in the reference, or in files beside `folder`'s."""
    called: dict[CodeType, None] = {}

    def record(frame: FrameType, event: str, _: object) -> None:
        code, module = frame.f_code, frame.f_globals.get("__name__", "")
        if event == "call" and code.co_qualname.isidentifier() and code not in called:
            public_reference = module.startswith("fairdraw.reference.") and "._" not in module
            if public_reference or Path(code.co_filename).parent == folder:
                called[code] = None

    previous = sys.getprofile()
    sys.setprofile(record)
    try:
        run()
    finally:
        sys.setprofile(previous)
    return list(called)


def mutants(code: CodeType) -> Iterator[Mutant]:
    """Every mutant of a top-level function. Each change is made in its tree, and then undone."""
    lines, first = inspect.getsourcelines(code)
    definition = ast.parse(textwrap.dedent("".join(lines))).body[0]
    module = inspect.getmodule(code)
    if not isinstance(definition, ast.FunctionDef) or not module or code.co_freevars:
        return
    definition.decorator_list = []
    original = ast.unparse(definition).splitlines()
    for node in list(_mutable_nodes(definition.body)):
        for changes in _changes(node):
            kept = {name: getattr(node, name) for name in changes}
            vars(node).update(changes)
            source = ast.unparse(definition)
            vars(node).update(kept)
            place = f"{Path(code.co_filename).name}, line {first + node.lineno - 1}"
            for before, after in zip(original, source.splitlines(), strict=True):
                if before != after:
                    yield Mutant(
                        module.__name__, code.co_name, source, place, before.strip(), after.strip()
                    )


def _mutable_nodes(nodes: list[ast.stmt] | Iterator[ast.AST]) -> Iterator[ast.expr | ast.stmt]:
    for node in nodes:
        if not _is_validation(node) and not isinstance(node, ast.arguments):
            if isinstance(node, ast.expr | ast.stmt):
                yield node
            yield from _mutable_nodes(ast.iter_child_nodes(node))


def _is_validation(node: ast.AST) -> bool:
    """Whether it checks the arguments. The cases are valid, so a change there shows nothing."""
    match node:
        case ast.Assert() | ast.Raise() | ast.If(body=[ast.Raise()], orelse=[]):
            return True
        case ast.Call(func=function):
            return ast.unparse(function).rpartition(".")[2].startswith("require")
    return False


def _changes(node: ast.AST) -> Iterator[Mapping[str, object]]:
    """Each change to one node, as new values for its fields."""
    match node:
        case ast.BinOp(op=op) | ast.AugAssign(op=op):
            yield from ({"op": other()} for other in _OPERATORS.get(type(op), []))
        case ast.Compare(ops=[op, *rest]):
            yield from ({"ops": [other(), *rest]} for other in _OPERATORS.get(type(op), []))
        case ast.UnaryOp(op=ast.USub()):
            yield {"op": ast.UAdd()}
        case ast.Constant(value=int() | float() as value):
            yield {"value": not value if isinstance(value, bool) else value + 1}
        case ast.Call(args=[first, second, *rest]):
            yield {"args": [second, first, *rest]}
