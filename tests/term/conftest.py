import csv
import io
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from fairdraw.cli.main import app
from fairdraw.gradebook.course import read_course
from fairdraw.gradebook.term import Term
from fairdraw.reports.jsonfile import to_json
from fairdraw.reports.records import ExerciseResult, HandIn, Person, Results, SubmissionResult

EXAMPLES = Path(__file__).parents[2] / "examples"


class Folder:
    """A folder of files to edit as an instructor would."""

    def __init__(self, path):
        self.path = path

    def __truediv__(self, name):
        return self.path / name

    def write(self, name, text, encoding="utf-8"):
        (self / name).parent.mkdir(parents=True, exist_ok=True)
        (self / name).write_bytes(text.encode(encoding))
        return self / name

    def edit(self, name, old, new):
        text = (self / name).read_text("utf-8")
        assert old in text
        self.write(name, text.replace(old, new, 1))

    def rows(self, name, **dialect):
        text = (self / name).read_bytes().decode("utf-8-sig")
        return list(csv.DictReader(io.StringIO(text, newline=""), **dialect))

    def save(self, name, rows, encoding="utf-8", **dialect):
        text = io.StringIO()
        writer = csv.DictWriter(text, dict.fromkeys(key for row in rows for key in row), **dialect)
        writer.writeheader()
        writer.writerows(rows)
        self.write(name, text.getvalue(), encoding)

    def record(self, name, results):
        self.write(f"{name}/results.json", to_json(results).decode())

    def standings(self, now=None):
        book = Term(read_course(self.path)).gradebook(now)
        return {standing.person.id: standing for standing in book.standings}

    def totals(self):
        return {id: standing.total for id, standing in self.standings().items()}

    def entry(self, student, item, now=None):
        return next(each for each in self.standings(now)[student].entries if each.item == item)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


@pytest.fixture
def peking(tmp_path):
    return _example("peking", tmp_path)


@pytest.fixture
def ntnu(tmp_path):
    return _example("ntnu", tmp_path)


def _example(name, tmp_path):
    left_over = shutil.ignore_patterns("gradebook")
    return Folder(shutil.copytree(EXAMPLES / name, tmp_path / name, ignore=left_over))


@pytest.fixture
def submission():
    """One with a single exercise, `f`, out of 20."""

    def make(id, score=20, *, people=None, name="", **hand_in):
        outcome = "ungraded" if score is None else "failed"
        result = ExerciseResult(id="f", outcome=outcome, score=score, max_score=20, message="")
        origin = HandIn(people=[Person(id=each, name=name) for each in people or [id]], **hand_in)
        return SubmissionResult(
            id=id, score=score, max_score=20, exercises=[result], hand_in=origin
        )

    return make


@pytest.fixture
def results():
    return lambda *each: Results(title="Set 1", seed=987654321, statements={}, submissions=[*each])


@pytest.fixture
def run():
    def invoke(*arguments):
        outcome = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert outcome.exit_code == 0, outcome.output
        return outcome.output

    return invoke
