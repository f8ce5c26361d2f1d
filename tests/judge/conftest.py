import textwrap

import pytest
from nbformat import v4

from fairdraw.assignment.catalogue import catalogue
from fairdraw.assignment.file import Assignment, Task
from fairdraw.judge.judge import Judge
from fairdraw.sandbox.limits import Limits
from fairdraw.sandbox.probe import confine
from fairdraw.sandbox.sandbox import Sandbox, unconfined_plan


@pytest.fixture(scope="session")
def sandbox():
    with unconfined_plan({}) as bare, Sandbox(confine(bare, [])[0]) as sandbox:
        yield sandbox


@pytest.fixture(scope="session")
def judge():
    ids = "sample_exponential", "logistic_log_likelihood"
    return Judge(Assignment("Test", [Task(catalogue()[id]) for id in ids]), seed=1)


@pytest.fixture
def grade(judge, sandbox, tmp_path, monkeypatch):
    """Grades a script, a list of cells, or a folder's files by name. Gives both results."""

    def grade(work, name=None, **limits):
        if isinstance(work, list):
            cells = [v4.new_code_cell(textwrap.dedent(cell).strip()) for cell in work]
            work, name = v4.writes(v4.new_notebook(cells=cells)), "ada.ipynb"
        path = tmp_path / (name or ("ada" if isinstance(work, dict) else "ada.py"))
        files = (
            {path / n: text for n, text in work.items()} if isinstance(work, dict) else {path: work}
        )
        for file, content in files.items():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
        tasks = [Task(task.exercise, 1, Limits(**limits)) for task in judge.assignment.tasks]
        monkeypatch.setattr(judge, "assignment", Assignment("Test", tasks))
        return judge.grade_file("ada", path, sandbox).exercises

    return grade
