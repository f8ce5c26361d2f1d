"""A small course, and readers that hold each platform's results to its documented format."""

import sys
from types import SimpleNamespace
from typing import Annotated, Any, Literal

import msgspec
import pytest
from msgspec import Meta, Struct

from fairdraw.cli.main import main

EXERCISES = '''
from pathlib import Path
from fairdraw import deterministic
from units import FACTOR

@deterministic(cases=[{"x": 1.0}, {"x": 2.5}], hidden=[{"x": -8675.309}], hidden_weight=0.5)
def doubled_size(x):
    """Return twice $\\\\frac{{|x|}}{1}$."""
    secret_magnitude = max(x, -x) * FACTOR
    return secret_magnitude + 0.0 * FACTOR
'''
ASSIGNMENT = """
title = "Set 1"
exercise_files = ["own.py"]
data_files = ["data/two.txt"]
[exercises]
doubled_size = 3
sample_exponential = 2
[manual]
discussion = 4
"""
RIGHT = """import numpy as np
def doubled_size(x):
    return abs(x) * float(open("data/two.txt").read())
def sample_exponential(rate, size, rng):
    return -np.log(rng.random(size)) / rate
"""


@pytest.fixture
def course(tmp_path, monkeypatch):
    """The working folder, with the assignment in `set1/`."""
    (tmp_path / "set1/data").mkdir(parents=True)
    files = {"assignment.toml": ASSIGNMENT, "own.py": EXERCISES, "units.py": "FACTOR = 2.0"}
    for name, text in (files | {"data/two.txt": "2"}).items():
        (tmp_path / "set1" / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield tmp_path
    sys.modules.pop("units", None)


@pytest.fixture(scope="session")
def answers():
    """`partly` is right on all but the hidden case, which it prints."""
    partly = RIGHT.replace("return abs(x)", "print(x)\n    return x")
    return SimpleNamespace(right=RIGHT, partly=partly)


@pytest.fixture
def export(course, monkeypatch, capsys):
    def run(arguments):
        monkeypatch.setattr(sys, "argv", ["fairdraw", "export", *arguments.split()])
        with pytest.raises(SystemExit) as exit:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(status=exit.value.code or 0, out=out, err=err)

    return run


Format = Literal["text", "html", "simple_format", "md", "ansi"]
Visibility = Literal["visible", "hidden", "after_due_date", "after_published"]
Count = Annotated[int, Meta(ge=0)]
Word = Annotated[str, Meta(min_length=1)]


class GradescopeTest(Struct, forbid_unknown_fields=True):
    score: float = None
    max_score: float = None
    status: Literal["passed", "failed"] = None
    name: str = ""
    output: str = ""


class Gradescope(Struct, forbid_unknown_fields=True):
    score: float = None
    output: str = ""
    output_format: Format = "simple_format"
    test_output_format: Format = "text"
    test_name_format: Format = "text"
    stdout_visibility: Visibility = "hidden"
    extra_data: dict[str, Any] = {}
    tests: list[GradescopeTest] = []

    def __post_init__(self):
        assert self.score is not None or all(test.score is not None for test in self.tests)


class PrairieLearnTest(Struct, forbid_unknown_fields=True):
    name: str
    points: float
    max_points: float
    message: str = ""


class PrairieLearn(Struct, forbid_unknown_fields=True):
    gradable: bool = True
    score: Annotated[float, Meta(ge=0, le=1)] = None
    format_errors: str | list[str] = []
    message: str = ""
    tests: list[PrairieLearnTest] = []

    def __post_init__(self):
        assert (self.score is not None) == self.gradable


class ClassroomTest(Struct, rename="kebab"):
    test_name: Word
    passed: bool
    score: Count
    max_score: Count


class Classroom(Struct, forbid_unknown_fields=True, rename={"max_score": "max-score"}):
    schema: Literal["classroom50/result/v1"]
    classroom: Word
    assignment: Word
    assignment_type: Literal["individual", "group", "team"]
    owner: Word
    submission: Annotated[str, Meta(pattern="^submit/")]
    commit: Word
    release: Word
    review: Word
    datetime: Annotated[str, Meta(pattern=r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$")]
    score: Count
    max_score: Count
    tests: list[ClassroomTest]

    def __post_init__(self):
        assert all(test.score <= test.max_score for test in self.tests)
        assert self.score == sum(test.score for test in self.tests)
        assert self.max_score == sum(test.max_score for test in self.tests)


@pytest.fixture(scope="session")
def read():
    kinds = {"gradescope": Gradescope, "prairielearn": PrairieLearn, "classroom50": Classroom}

    def strictly(platform, data):
        assert platform != "prairielearn" or len(data) <= 2**20
        return msgspec.json.decode(data, type=kinds[platform])

    return strictly


@pytest.fixture(scope="session")
def classroom_environment():
    repository = "https://example.org/course/stats-set1-student"
    return {
        "CLASSROOM": "stats",
        "ASSIGNMENT": "set1",
        "ASSIGNMENT_TYPE": "individual",
        "OWNER": "student",
        "SUBMISSION_TAG": "submit/2026-06-01T14-32-05Z-a1b2c3d",
        "COMMIT_URL": f"{repository}/commit/a1b2c3d",
        "RELEASE_URL": f"{repository}/releases/tag/submit",
    }
