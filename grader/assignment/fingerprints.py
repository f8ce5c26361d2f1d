"""Digests of the code that decides a result, so that what has not changed need not be redone."""

import ast
import hashlib
import re
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from fairdraw.assignment.catalogue import packs
from fairdraw.checks.exercise import Exercise

_OWN_CODE = "fairdraw", "fairdraw.exercises", "fairdraw.reference", "fairdraw.reports"


@cache
def code_digest(*packages: str) -> str:
    """Of the source of installed packages and modules, without importing them."""
    files: dict[Path, None] = {}
    for spec in filter(None, map(find_spec, dict.fromkeys(packages))):
        folders = map(Path, spec.submodule_search_locations or [])
        inside = [p for f in folders for p in sorted(f.rglob("*")) if p.suffix in (".py", ".R")]
        files |= dict.fromkeys(inside or [Path(spec.origin or "")])
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def installed_code() -> str:
    """A digest of fairdraw and of every pack of exercises."""
    return code_digest(*_OWN_CODE, *sorted({entry.module.partition(".")[0] for entry in packs()}))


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
