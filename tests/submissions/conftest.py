"""Synthetic submissions, graded through real workers on one exercise: `f()` must return 7."""

import io
import itertools
import json
import zipfile
from pathlib import Path
from textwrap import dedent

import pytest

from fairdraw import deterministic
from fairdraw.assignment.tasks import Assignment, Task
from fairdraw.judge.judge import Judge
from fairdraw.sandbox.limits import Limits
from fairdraw.sandbox.probe import confine
from fairdraw.sandbox.sandbox import Sandbox, unconfined_plan
from fairdraw.submissions.code import Code
from fairdraw.submissions.program import Unparsable
from fairdraw.submissions.programs import Programs
from fairdraw.submissions.submission import read_submission


@deterministic(cases=[{}])
def f():
    """Return 7."""
    return 7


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
def sandbox():
    with unconfined_plan({}) as bare, Sandbox(confine(bare, [])[0]) as sandbox:
        yield sandbox


@pytest.fixture(scope="session")
def suffix():
    """That of a submission whose test gives it no name."""
    return ".py"


@pytest.fixture
def read_code(save, sandbox, suffix):
    def read(content, name=None, own=False):
        if not isinstance(content, Path):
            content = save(content, name or (None if isinstance(content, dict) else f"ada{suffix}"))
        return Code(read_submission(content, own=own), sandbox.outline_r)

    return read


@pytest.fixture
def program(read_code):
    """The likeliest program for a function."""

    def first(content, name=None, function="f", own=False):
        read = read_code(content, name, own)
        found = next(Programs(read, read.definitions(function)[0]).selections())
        if isinstance(found, Unparsable):
            raise found
        return found

    return first


@pytest.fixture(scope="session")
def judge():
    return Judge(Assignment("Test", [Task(f, 1, Limits(cpu_seconds=2))], exact_names=True), seed=1)


@pytest.fixture
def graded(read_code, judge, sandbox):
    return lambda *work, **options: judge.grade(
        "ada", read_code(*work, **options), sandbox
    ).exercises[0]


@pytest.fixture
def outcome(graded):
    """The word "passed", or else all that a failing test should show."""

    def of(*work, **options):
        result = graded(*work, **options)
        return "passed" if result.outcome == "passed" else (result.message, result.notes)

    return of
