"""Function arguments that travel to the worker, so that calling them costs no round trip."""

import ast
import builtins
import dis
import inspect
import textwrap
from collections.abc import Callable, Collection, Iterator
from numbers import Real
from types import CodeType, FunctionType
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

#: The global names that a provided function may use, and the modules that they stand for.
MODULES = {"np": "numpy", "math": "math", "special": "scipy.special"}
MODULES |= {"torch": "torch", "jnp": "jax.numpy"}


def provided(function: Function) -> Function:
    """Mark a function argument as public and pure, which lets its source be sent to the worker.

    It may use only its arguments, builtins, `np`, `math`, `special` (scipy.special), `torch` and
    `jnp` (jax.numpy).
    """
    function.__dict__["provided_source"] = ast.unparse(_pure_definition(function))
    return function


def source_to_show(function: object) -> str | None:
    """Source that runs by itself, for a function that is provided or is the open catalogue's."""
    module = getattr(function, "__module__", None) or ""
    if source_of(function) or not module.startswith("fairdraw.exercises."):
        return source_of(function)
    assert isinstance(function, FunctionType)
    enclosed = inspect.getclosurevars(function).nonlocals
    numbers = {name: value for name, value in enclosed.items() if isinstance(value, Real)}
    try:
        definition = _pure_definition(function, numbers)
    except (ValueError, OSError):
        return None
    settings = "\n".join(f"{name} = {value}" for name, value in numbers.items())
    definition.body[:0] = ast.parse(settings).body
    return ast.unparse(definition)


def _pure_definition(function: Callable[..., Any], known: Collection[str] = ()) -> ast.FunctionDef:
    definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    if not isinstance(definition, ast.FunctionDef):
        raise ValueError("a provided function must be written with def")
    # The worker evaluates the defaults too.
    defaults = filter(None, [*definition.args.defaults, *definition.args.kw_defaults])
    outside = {n.id for default in defaults for n in ast.walk(default) if isinstance(n, ast.Name)}
    outside |= {*_global_names(function.__code__), *function.__code__.co_freevars}
    if stray := sorted(outside - {*MODULES, *dir(builtins), function.__name__, *known}):
        raise ValueError(
            f"the provided function {function.__name__} uses {stray[0]!r}, but may use only its"
            f" arguments, builtins and {', '.join(MODULES)}"
        )
    definition.decorator_list = []
    return definition


def source_of(function: object) -> str | None:
    source: str | None = getattr(function, "provided_source", None)
    return source


def _global_names(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_GLOBAL":
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _global_names(instruction.argval)
