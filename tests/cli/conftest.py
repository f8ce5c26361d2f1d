import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from fairdraw.cli.main import main

RIGHT = """import os, time, numpy as np
def sample_exponential(rate, size, rng):
    return -np.log(rng.random(size)) / rate
"""


@pytest.fixture
def course(tmp_path, monkeypatch):
    """The working folder: an assignment, and a class with a right and a wrong answer."""
    (tmp_path / "a.toml").write_text("[exercises]\nsample_exponential = 2")
    (tmp_path / "class").mkdir()
    (tmp_path / "class" / "ada.py").write_text(RIGHT)
    (tmp_path / "class" / "bob.py").write_text(RIGHT.replace("/", "*"))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def add_student(course):
    """Hands in the right answer, preceded by one more line."""

    def add(id, line):
        (course / "class" / f"{id}.py").write_text(RIGHT.replace("return", f"{line}\n    return"))

    return add


@pytest.fixture
def fairdraw(course, monkeypatch, capsys):
    """Runs a command in this process, which saves importing SciPy each time."""

    def run(command):
        monkeypatch.setattr(sys, "argv", ["fairdraw", *command.split()])
        with pytest.raises(SystemExit) as exit:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(status=exit.value.code or 0, out=out, err=err)

    return run


@pytest.fixture
def start(course):
    """Starts a command as a process, after `prelude`, with `temporary` for its temporary files."""
    started = []
    (course / "temporary").mkdir()

    def start(command, prelude="", wrapper=(), **environment):
        script = f"{prelude}\nfrom fairdraw.cli.main import main\nmain()"
        process = subprocess.Popen(
            [*wrapper, sys.executable, "-c", script, *command.split()],
            env=os.environ | {"TMPDIR": str(course / "temporary")} | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        started.append(process)
        return process

    yield start
    for process in started:
        process.kill()
        process.communicate()
