"""What a statement does with the names of its module, as far as its syntax shows."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple


class Import(NamedTuple):
    """`from module import member as name`, or `import module as name` if there is no member."""

    module: str
    member: str | None
    name: str


@dataclass
class Usage:
    """The names that some code uses. A file counts as a name, spelt `/table.csv`."""

    #: Read for the value that they had before the code ran.
    reads: set[str] = field(default_factory=set)
    binds: set[str] = field(default_factory=set)
    #: Changed in place, or through `global`.
    changes: set[str] = field(default_factory=set)
    #: Had a method called for its effect, which changes them unless they are modules or such.
    touches: set[str] = field(default_factory=set)
    calls: set[str] = field(default_factory=set)
    #: The names handed to each name that is called.
    arguments: set[tuple[str, str]] = field(default_factory=set)
    #: Pairs in which the first name may be the second's object, or a part of it.
    aliases: set[tuple[str, str]] = field(default_factory=set)
    #: Each name that is read, with the attributes that follow it.
    paths: set[tuple[str, ...]] = field(default_factory=set)
    imports: set[Import] = field(default_factory=set)
    changes_argument: bool = False

    def absorb(self, other: "Usage", hidden: set[str]) -> None:
        """Add what an inner scope does, except to its own `hidden` names."""
        self.reads |= other.reads - hidden
        self.changes |= other.changes - hidden
        self.touches |= other.touches - hidden
        self.calls |= other.calls - hidden
        self.arguments |= {pair for pair in other.arguments if pair[1] not in hidden}
        self.paths |= other.paths
        self.imports |= other.imports
        self.changes_argument |= other.changes_argument


def imports_of(node: ast.Import | ast.ImportFrom) -> Iterator[Import]:
    for alias in node.names:
        if isinstance(node, ast.ImportFrom):
            yield Import(node.module or "", alias.name, alias.asname or alias.name)
        else:
            yield Import(alias.name, None, alias.asname or alias.name.partition(".")[0])


def root(node: ast.AST) -> str | None:
    """The name at the start of an expression such as `table[k].rows`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Starred):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None


def callee(node: ast.AST | None) -> str:
    """The last word of what a call calls, or nothing if it is not a call."""
    function = node.func if isinstance(node, ast.Call) else None
    return getattr(function, "attr", None) or getattr(function, "id", None) or ""
