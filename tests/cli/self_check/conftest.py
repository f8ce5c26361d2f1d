import shutil
import subprocess
import sys

import pytest

from fairdraw.assignment.file import read_assignment
from fairdraw.publish.release import release
from fairdraw.publish.scaffold import write_course


@pytest.fixture(scope="session")
def course(tmp_path_factory):
    """A new course, with its release in `starter`."""
    write_course(folder := tmp_path_factory.mktemp("course"))
    release(read_assignment(folder), folder / "starter", "python", jobs=1)
    return folder


@pytest.fixture
def starter(course, tmp_path, monkeypatch):
    """The working folder: a student's copy of the release."""
    monkeypatch.chdir(folder := shutil.copytree(course / "starter", tmp_path / "starter"))
    return folder


@pytest.fixture
def answer(course, starter):
    """Fills in the script, with the course's "right" or "wrong" synthetic answers."""
    return lambda which: shutil.copy(course / f"submissions/synthetic_{which}.py", "answers.py")


@pytest.fixture
def python():
    def python(*arguments, **options):
        command = [sys.executable, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False, **options)

    return python
