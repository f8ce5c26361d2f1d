"""Synthetic submissions, and a stand-in for the worker that runs their programs."""

import __future__

import io
import itertools
import json
import sys
import zipfile
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from textwrap import dedent

import pytest

from fairdraw.submissions.submission import read_submission


def _bytes(content):
    return content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode()


@pytest.fixture(scope="session")
def notebook():
    """A notebook's bytes, from cells given as code or as whole dictionaries."""

    def build(*cells, **fields):
        cells = [
            {"cell_type": "code", "source": dedent(cell).strip("\n").splitlines(keepends=True)}
            if isinstance(cell, str)
            else cell
            for cell in cells
        ]
        return json.dumps({"cells": cells, "nbformat": 4, **fields}, ensure_ascii=False).encode()

    return build


@pytest.fixture(scope="session")
def zipped():
    def build(files, compression=zipfile.ZIP_DEFLATED):
        stream = io.BytesIO()
        with zipfile.ZipFile(stream, "w", compression) as archive:
            for name, content in files.items():
                # A fixed date keeps the bytes the same from run to run.
                info = zipfile.ZipInfo(name) if isinstance(name, str) else name
                archive.writestr(info, _bytes(content), compression)
        return stream.getvalue()

    return build


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    """Save a file's content, or a folder's files by name, and give the path."""
    top, numbers = tmp_path_factory.mktemp("submissions"), itertools.count()

    def write(content, name=None):
        is_folder = isinstance(content, dict)
        path = top / str(next(numbers)) / (name or ("ada" if is_folder else "ada.py"))
        (path if is_folder else path.parent).mkdir(parents=True)
        for inner, data in content.items() if is_folder else [("", content)]:
            (path / inner).parent.mkdir(parents=True, exist_ok=True)
            (path / inner).write_bytes(_bytes(data))
        return path

    return write


@pytest.fixture(scope="session")
def program(save):
    return lambda content, name=None: read_submission(save(content, name)).program("f")


def _execute(statements, namespace):
    for statement in statements:
        source = "\n" * (statement.line - 1) + statement.source
        flags = __future__.annotations.compiler_flag
        exec(compile(source, statement.file, "exec", flags), namespace)


class _Finder(MetaPathFinder, Loader):
    def __init__(self, modules):
        self.modules = modules

    def find_spec(self, name, path=None, target=None):
        if name not in self.modules:
            return None
        is_package = any(other.startswith(f"{name}.") for other in self.modules)
        return ModuleSpec(name, self, is_package=is_package)

    def exec_module(self, module):
        _execute(self.modules[module.__name__], vars(module))


@pytest.fixture(scope="session")
def run():
    """Call a program's function. Unlike the worker it skips nothing, so a kept demo raises."""

    def call(program):
        sys.meta_path.insert(0, _Finder(program.modules))
        try:
            namespace = {"__name__": "builtins"}
            _execute(program.statements, namespace)
            return namespace[program.function]()
        finally:
            del sys.meta_path[0]
            for name in program.modules:
                sys.modules.pop(name, None)

    return call


@pytest.fixture(scope="session")
def result(program, run):
    """What `f()` returns in a submission."""
    return lambda content, name=None: run(program(content, name))
