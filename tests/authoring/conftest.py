import sys
import textwrap

import pytest

from fairdraw.assignment.file import read_assignment
from fairdraw.judge.judge import Judge
from fairdraw.sandbox.sandbox import Sandbox, unconfined_plan


@pytest.fixture
def course(tmp_path, monkeypatch):
    """Writes an exercise file and an assignment file, and reads the assignment."""
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def course(exercises, source=None, settings="", **files):
        folder = tmp_path / "course"
        folder.mkdir(exist_ok=True)
        if source:
            files["own"] = "import numpy as np\nfrom fairdraw import *\n" + textwrap.dedent(source)
            settings += '\nexercise_files = ["own.py"]'
        for name, text in files.items():
            sys.modules.pop(name, None)
            (folder / f"{name}.py").write_text(text, "utf-8")
        (folder / "assignment.toml").write_text(f"{settings}\n[exercises]\n{exercises}", "utf-8")
        return read_assignment(folder)

    return course


@pytest.fixture(scope="session")
def sandbox():
    with unconfined_plan({}) as plan, Sandbox(plan) as sandbox:
        yield sandbox


@pytest.fixture
def grade(sandbox, tmp_path):
    """The first exercise's result for each of some answers."""

    def grade(assignment, *answers):
        judge, results = Judge(assignment, seed=1), []
        for answer in answers:
            (path := tmp_path / "work.py").write_text("import numpy as np\n" + answer, "utf-8")
            results.append(judge.grade_file("work", path, sandbox).exercises[0])
        return results

    return grade
