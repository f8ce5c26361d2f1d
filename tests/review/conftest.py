"""A synthetic class that a stand-in judge has graded, and markers who call the server directly."""

import csv
import html
import io
import json
import re
import shutil

import pytest
from marking_class import DERIVATIONS, DISCUSSIONS, SAMPLERS, notebook, write_class

from fairdraw.assignment.file import read_assignment
from fairdraw.grading import decisions, run
from fairdraw.grading.judging import JudgedResult
from fairdraw.reports.records import Binding, Location
from fairdraw.review.layout import Site
from fairdraw.review.refreshing import Refresher
from fairdraw.review.report import Report, key_of
from fairdraw.review.server import Gate, application
from fairdraw.review.work import WorkReader
from fairdraw.submissions.files import list_files

ORIGIN = "http://127.0.0.1:8000"
EXERCISE = "sample_exponential"
ROSTER = """id,name,group
s1,Østby Example,
s2,Second Sample,
s3,,
s4,,
s5,,
s6,,Pair
s7,,Pair
s8,,
"""


def read_answers(setup, jobs, **_):
    for number, job in enumerate(jobs):
        [task], file = job.tasks, list_files(job.path)[0]
        code, call = file.read().decode(errors="replace"), job.calls.get(EXERCISE)
        result = task.exercise.brief.result("passed", "Right.")
        brief, location = task.exercise.brief, Location(file.name, 1, 4)
        if "exponential_waits" in code:
            found_by = "search" if call is None else "instructor"
            binding = Binding(call or "exponential_waits(size, rate)", location, found_by)
            outcome = "passed" if "1 / rate" in binding.call else "failed"
            doubt = "It was the nearest." if call is None else None
            result = brief.result(outcome, f"It {outcome}.", binding=binding, doubt=doubt)
        elif "* rate" in code:
            binding = Binding(f"{EXERCISE}(rate, size, rng)", location, "name")
            result = brief.result("failed", "Off.", diagnosis="Scale for rate.", binding=binding)
        yield number, [JudgedResult(result, None)]


class Course:
    def __init__(self, path):
        self.path, self.out = path, path / "report"

    def hand_in(self, id, sampler=SAMPLERS[0], discussion=DISCUSSIONS[0]):
        work = notebook(sampler, DERIVATIONS[0], discussion)
        (self.path / "class" / f"{id}.ipynb").write_text(work, "utf-8")

    def grade(self, judge=read_answers, **more):
        """The run's notes."""
        assignment, notes = read_assignment(self.path / "assignment.toml"), []
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(run, "judge_here", judge)
            options = {"jobs": 1, "roster": self.path / "roster.csv", "note": notes.append}
            run.grade_class(assignment, self.path / "class", self.out, **options, **more)
        return notes

    def regrade(self):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(run, "judge_here", read_answers)
            return decisions.decide(self.out, None, jobs=1)

    def rows(self, name, **dialect):
        text = (self.out / name).read_bytes().decode("utf-8-sig")
        return {row["id"]: row for row in csv.DictReader(io.StringIO(text, newline=""), **dialect)}

    def save(self, name, rows, **dialect):
        with (self.out / name).open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, next(iter(rows.values())), **dialect)
            writer.writeheader()
            writer.writerows(rows.values())

    def marks(self):
        """Those for Mixing, as marks.csv has them."""
        marks = {id: row["Mixing (out of 5)"] for id, row in self.rows("marks.csv").items()}
        return {id: float(mark) for id, mark in marks.items() if mark}


class Marker:
    """Has a server to themselves, and presses what its pages offer."""

    def __init__(self, out):
        self.report, self.gate = Report(out), Gate(8000)
        self.site = Site(self.report, WorkReader(), Refresher(self.report))
        self.app = application(self.site, self.gate)
        self.app.config |= {"SERVER_NAME": "127.0.0.1:8000", "TESTING": True}
        self.client = self.app.test_client()
        self.client.get(self.gate.link)

    def page(self, address, **options):
        reply = self.client.get(address, follow_redirects=True, **options)
        assert reply.status_code == 200, reply.text
        return reply.text

    def answer(self, id):
        return self.page(f"/questions/2/{key_of(id)}")

    def student(self, id):
        return self.page(f"/students/{key_of(id)}")

    def text(self, page):
        return html.unescape(re.sub(r"<[^>]*>", "", page))

    def offered(self, page, do):
        actions = (html.unescape(each) for each in re.findall(r'data-action="([^"]*)"', page))
        return [action for action in map(json.loads, actions) if action["do"] == do]

    def send(self, action, status=200):
        reply = self.client.post("/save", json=action, headers={"Origin": ORIGIN})
        assert reply.status_code == status, reply.text
        return reply.json

    def press(self, page, do, number=0, status=200, **typed):
        return self.send(self.offered(page, do)[number] | typed, status)

    def post(self, address, **form):
        return self.client.post(address, data=form, headers={"Origin": ORIGIN})


@pytest.fixture(scope="session")
def graded(tmp_path_factory):
    """s2 and s4 share a mistake, the call for s5 is in doubt, and the pair's attempts conflict."""
    course = Course(tmp_path_factory.mktemp("graded"))
    write_class(course.path, 0)
    (course.path / "roster.csv").write_text(ROSTER, "utf-8")
    for number, sampler in enumerate([*SAMPLERS[:6], SAMPLERS[1]]):
        course.hand_in(f"s{number + 1}", sampler, f"{DISCUSSIONS[number % 3]} Seed {number}.")
    course.grade()
    return course.path


@pytest.fixture
def course(graded, tmp_path):
    return Course(shutil.copytree(graded, tmp_path / "course"))


@pytest.fixture
def new_marker(course):
    markers = []

    def new_marker(out=course.out):
        markers.append(Marker(out))
        return markers[-1]

    yield new_marker
    for marker in markers:
        marker.site.reader.pdf.close()


@pytest.fixture
def marker(new_marker):
    return new_marker()


@pytest.fixture(scope="session")
def stand_in_judge():
    return read_answers


@pytest.fixture(scope="session")
def course_in():
    return Course
