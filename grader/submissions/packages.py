"""Relative imports, spelt out in full because the graded file runs outside any package."""

import ast
import posixpath
from collections.abc import Iterable, Sequence

#: The name under which a folder that has no usable name of its own is imported.
TOP_PACKAGE = "_submitted"


def package_folders(paths: Iterable[str]) -> set[str]:
    return {posixpath.dirname(path) for path in paths if path.endswith("/__init__.py")}


def make_absolute(body: Sequence[ast.stmt], file: str, folders: set[str]) -> None:
    """Fill in the modules. Each `level` stays, to mark the source that must be rewritten."""
    for node in (inner for statement in body for inner in ast.walk(statement)):
        if isinstance(node, ast.ImportFrom) and node.level:
            package = _package(file.split("/")[: -node.level], folders)
            node.module = f"{package}.{node.module}" if node.module else package


def _package(parts: list[str], folders: set[str]) -> str:
    names: list[str] = []
    while parts and parts[-1].isidentifier() and (not names or "/".join(parts) in folders):
        names.append(parts.pop())
    return ".".join(reversed(names)) or TOP_PACKAGE
