"""Exercises whose answer is a class.

The author writes a short *usage*: a function that builds an object and calls its methods. With the
author's class in it, that function is the solution, so any kind of exercise can check a class. For
a student's class, the usage is rewritten as one expression of their language, which is the binding.
"""

import ast
import inspect
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from types import CellType, FunctionType
from typing import Any

from fairdraw.sandbox.signatures import variable
from fairdraw.submissions.program import Language

Body = Callable[..., Any]

_ALLOWED = (
    "A usage may assign to new names, call the class, its methods and the arguments, loop over an"
    " argument or a range, and return a call, a list comprehension or a tuple of those"
)


@dataclass(frozen=True)
class Method:
    name: str
    #: Without `self`.
    parameters: tuple[str, ...]
    description: str

    def parameters_in(self, language: Language) -> str:
        taken = [name for name in self.parameters if name != "rng" or language == "python"]
        return ", ".join(variable(name, language) for name in taken)


@dataclass(frozen=True)
class Usage:
    """What a student is told of a class: its constructor and methods, and how they are called."""

    #: The class's name in the script.
    name: str
    parameters: tuple[str, ...]
    script: str
    constructor: Method
    methods: tuple[Method, ...]

    @property
    def variables(self) -> set[str]:
        """The names that the script sets."""
        names = [node for node in ast.walk(ast.parse(self.script)) if isinstance(node, ast.Name)]
        return {name.id for name in names if isinstance(name.ctx, ast.Store)}

    def binding(self, name: str, language: Language) -> str:
        """The script as one expression, for a student's class of this name."""
        if language == "r":
            return f"{{ {'; '.join(_InR(self, name, is_binding=True).lines())} }}"
        return f"({', '.join(map(_as_expression, self._statements(name)))},)[-1]"

    def in_r(self, name: str) -> list[str]:
        """The script's lines, as they would use a list of functions."""
        return _InR(self, name, is_binding=False).lines()

    def as_function(self, name: str) -> str:
        """The script as a Python function called `use`."""
        body = "\n".join(map(ast.unparse, self._statements(name)))
        return f"def use({', '.join(self.parameters)}):\n{textwrap.indent(body, '    ')}"

    def paragraphs(self, name: str, language: Language) -> list[str]:
        """What a statement says of the class."""
        items = []
        for method in self.constructor, *self.methods:
            called = name if method is self.constructor else method.name
            item = f"- `{called}({method.parameters_in(language)})`"
            if method.description:
                item += f": {method.description}"
            items.append(textwrap.fill(item, 92, subsequent_indent="  "))
        if language == "r":
            opening = (
                f"`{name}` returns a list of functions, an environment or an S3 object, or is a"
                " reference class. It is used like this:"
            )
            lines = self.in_r(name)
        else:
            opening = "Your class is used like this:"
            lines = [ast.unparse(statement) for statement in self._statements(name)]
        script = textwrap.indent("\n".join(lines), "    ")
        return ["\n".join(items), textwrap.fill(opening, 92), script]

    def python_stubs(self) -> str:
        """The methods of a template."""
        stubs = []
        for method in self.constructor, *self.methods:
            parameters = ", ".join(["self", *method.parameters])
            stubs.append(
                f"    def {method.name}({parameters}):\n        raise NotImplementedError\n"
            )
        return "\n".join(stubs)

    def r_stub(self) -> str:
        """The function of a template."""
        stubs = [
            f"    {variable(method.name, 'r')} = function({method.parameters_in('r')}) {{\n"
            '      stop("not implemented")\n    }'
            for method in self.methods
        ]
        parameters, listed = self.constructor.parameters_in("r"), ",\n".join(stubs)
        return f"function({parameters}) {{\n  list(\n{listed}\n  )\n}}"

    def _statements(self, name: str) -> list[ast.stmt]:
        module = ast.parse(self.script)
        for node in ast.walk(module):
            if isinstance(node, ast.Name) and node.id == self.name:
                node.id = name
        return module.body


def used_by(usage: Body) -> Callable[[type], Body]:
    """Make the class declared below an exercise's answer. This goes below the exercise's decorator.

    `usage` takes a case's arguments, builds an object of the class, calls its methods and returns
    what is to be checked. Students see it. The class's docstring is the statement, and its methods'
    are added to that. A mistake or another right answer is a class too, and may inherit from this.
    """

    def declare(cls: type) -> Body:
        if not inspect.isclass(cls):
            raise TypeError("@used_by goes right above a class")
        solution = with_class(usage, cls.__name__, cls)
        vars(solution)["usage"] = _read(usage, cls)
        return solution

    return declare


def with_class(usage: Body, name: str, cls: type) -> Body:
    """A copy of the usage in which `name` is this class. It has the class's docstring."""
    code = usage.__code__
    cells = tuple(CellType(cls) for _ in code.co_freevars)  # It can refer to nothing else.
    body = FunctionType(code, {**usage.__globals__, name: cls}, cls.__name__, None, cells)
    body.__doc__, body.__module__, body.__qualname__ = cls.__doc__, cls.__module__, cls.__qualname__
    vars(body)["used_class"] = cls
    return body


def class_of(body: object) -> type | None:
    """The class that a solution or a variant stands for, if it does for one."""
    cls: type | None = getattr(body, "used_class", None)
    return cls


def _read(usage: Body, cls: type) -> Usage:
    definition = ast.parse(textwrap.dedent(inspect.getsource(usage))).body[0]
    if not isinstance(definition, ast.FunctionDef):
        raise ValueError("a usage must be written with def")
    body = definition.body[1:] if ast.get_docstring(definition) else definition.body
    if not body or not isinstance(body[-1], ast.Return):
        raise ValueError(f"the usage {usage.__name__} must end with return")
    called = [node for each in body for node in ast.walk(each) if isinstance(node, ast.Attribute)]
    called.sort(key=lambda node: (node.lineno, node.col_offset))
    read = Usage(
        cls.__name__,
        tuple(inspect.signature(usage).parameters),
        "\n".join(map(ast.unparse, body)),
        _method(cls, "__init__"),
        tuple(_method(cls, name) for name in dict.fromkeys(node.attr for node in called)),
    )
    if reassigned := read.variables & {*read.parameters, cls.__name__}:
        raise ValueError(f"the usage {usage.__name__} assigns to {min(reassigned)}. {_ALLOWED}")
    for language in "r", "python":  # Each refuses what it cannot say.
        read.binding(cls.__name__, language)
    return read


def _method(cls: type, name: str) -> Method:
    method = getattr(cls, name, None)
    if method is object.__init__:
        return Method(name, (), "")
    if not inspect.isfunction(method):
        raise ValueError(f"the usage calls `{name}`, which is no method of {cls.__name__}")
    _, *taken = inspect.signature(method).parameters.values()
    required = tuple(p.name for p in taken if p.default is p.empty)
    return Method(name, required, " ".join((method.__doc__ or "").split()))


def _as_expression(statement: ast.stmt) -> str:
    match statement:
        case ast.Assign([ast.Name(name)], value):
            return f"{name} := {_copying(value)}"
        case ast.For(ast.Name(name), source, body, []) if not any(map(_is_return, body)):
            steps = ", ".join(map(_as_expression, body))
            return f"[({steps}) for {name} in {ast.unparse(source)}]"
        case ast.Expr(value) | ast.Return(ast.expr() as value):
            return _copying(value)
    raise _refusal(statement)


def _copying(node: ast.expr) -> str:
    """An expression whose lists keep each result as it was: a method may reuse one array."""
    match node:
        case ast.Tuple(parts):
            return f"({', '.join(map(_copying, parts))},)"
        case ast.ListComp(item, [loop]):
            return f"[copy_of({ast.unparse(item)}){ast.unparse(loop)}]"
    return ast.unparse(node)


def _is_return(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Return)


def _refusal(node: ast.AST) -> ValueError:
    return ValueError(f"a usage cannot hold `{ast.unparse(node).splitlines()[0]}`. {_ALLOWED}")


@dataclass(frozen=True)
class _InR:
    """Writes a usage in R. A binding goes by way of the helpers in `objects.R`."""

    usage: Usage
    name: str
    is_binding: bool

    def lines(self) -> list[str]:
        return [self._statement(each) for each in ast.parse(self.usage.script).body]

    def _statement(self, node: ast.stmt) -> str:
        match node:
            case ast.Assign([ast.Name() as target], value):
                return f"{self._code(target)} <- {self._code(value)}"
            case ast.For(ast.Name() as target, source, body, []):
                steps = "; ".join(map(self._statement, body))
                return f"for ({self._code(target)} in {self._items(source)}) {{ {steps} }}"
            case ast.Expr(value) | ast.Return(ast.expr() as value):
                return self._code(value)
        raise _refusal(node)

    def _code(self, node: ast.expr) -> str:
        match node:
            case ast.Name(name) if name in {*self.usage.parameters, *self.usage.variables}:
                return variable(name, "r")
            case ast.Constant(int() | float() as number):
                return repr(number).upper()
            case ast.Tuple([*parts, ast.Starred(rest)]):
                return f"c({self._code(ast.Tuple(parts))}, {self._code(rest)})"
            case ast.Tuple(parts):
                return f"list({', '.join(map(self._code, parts))})"
            case ast.ListComp(item, [ast.comprehension(ast.Name() as target, source, [])]):
                each = f"function({self._code(target)}) {self._code(item)}"
                return f"lapply({self._items(source)}, {each})"
            case ast.Call(ast.Name(self.usage.name), arguments, []):
                return self._construction(arguments)
            case ast.Call(ast.Attribute(ast.Name() as owner, method), arguments, []):
                return f"{self._code(owner)}${variable(method, 'r')}({self._listed(arguments)})"
            case ast.Call(ast.Name(name) as given, arguments, []) if name in self.usage.parameters:
                return f"{self._code(given)}({self._listed(arguments)})"
        raise _refusal(node)

    def _construction(self, arguments: list[ast.expr]) -> str:
        cls = variable(self.name, "r")
        if not self.is_binding:
            return f"{cls}({self._listed(arguments)})"
        methods = ", ".join(f'"{method.name}"' for method in self.usage.methods)
        pairs = zip(self.usage.constructor.parameters, arguments, strict=False)
        named = [f"{variable(n, 'r')} = {self._code(a)}" for n, a in pairs if not _is_rng(a)]
        return f"new_object({cls}, list({', '.join(named)}), c({methods}))"

    def _listed(self, arguments: list[ast.expr]) -> str:
        return ", ".join(self._code(each) for each in arguments if not _is_rng(each))

    def _items(self, source: ast.expr) -> str:
        match source:
            case ast.Call(ast.Name("range"), [count], []):
                return f"seq_len({self._code(count)})"
        if self.is_binding:
            return f"items_of({self._code(source)})"
        return self._code(source)


def _is_rng(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) and node.id == "rng"
