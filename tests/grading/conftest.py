"""A course on disk, graded by a stand-in judge that only reads which answers the files hold."""

import csv
import io
import re
import shutil
from pathlib import Path

import pytest

from fairdraw.assignment.file import read_assignment
from fairdraw.grading import decisions, run
from fairdraw.grading.journal import hand_in_of, read_results
from fairdraw.grading.judging import JudgedResult, unjudged
from fairdraw.reports.records import Binding
from fairdraw.submissions.files import list_files
from fairdraw.submissions.program import Unreadable

EXERCISES = "from fairdraw import deterministic\n" + "".join(
    f'@deterministic(cases=[{{"x": 1.0}}])\ndef {id}(x):\n    """Return 1."""\n    return 1.0\n'
    for id in ("q1", "q2")
)


def read_answers(setup, jobs, **_):
    """An answer is `def q1(x): return N`, or `my_q1` for one that is searched for. 0 is wrong."""
    for number, job in enumerate(jobs):
        try:
            code = "\n".join(file.read().decode(errors="replace") for file in list_files(job.path))
        except Unreadable as error:
            yield number, unjudged(job, error)
            continue
        yield number, [JudgedResult(_result(task, code, job.calls), None) for task in job.tasks]


def _result(task, code, calls):
    brief = task.exercise.brief
    call = calls.get(brief.id)
    wanted = f"(?:my_)?{brief.id}" if call is None else re.escape(call.partition("(")[0])
    found = re.findall(rf"def ({wanted})\(x\):\s+return (\d+)", code)
    if not found:
        is_near = call is None and f"def near_{brief.id}" in code
        return brief.result("missing", "", doubt="One is near." if is_near else None)
    found_by = "name" if found[0][0] == brief.id else "search"
    binding = Binding(call or f"{found[0][0]}(x)", None, "instructor" if call else found_by)
    values = sorted({value for _, value in found})
    outcome = "failed" if values == ["0"] else "passed"
    return brief.result(outcome, " ".join(values), binding=binding)


class Course:
    def __init__(self, path):
        self.path, self.out = path, path / "out"
        #: Of the last run: each exercise that was judged, and what the instructor was told.
        self.judged, self.notes = [], []
        self.write("own.py", EXERCISES)
        self.set_points()

    def set_points(self, q1=1, q2=2, clarity=None, title="Set 1"):
        text = (
            f"title = '{title}'\nexercise_files = ['own.py']\n[exercises]\nq1 = {q1}\nq2 = {q2}\n"
        )
        self.write("a.toml", text + (f"[manual]\nclarity = {clarity}\n" if clarity else ""))

    def write(self, name, text, encoding="utf-8"):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_bytes(text.encode(encoding))

    def download(self, name, files):
        """Each file is its text, or the value of each of its functions."""
        shutil.rmtree(self.path / name, ignore_errors=True)
        for file, content in files.items():
            if isinstance(content, dict):
                content = "".join(f"def {id}(x):\n    return {n}\n" for id, n in content.items())
            self.write(f"{name}/{file}", content)

    def grade(self, name="week", files=None, **options):
        if files:
            self.download(name, files)
        if roster := options.pop("roster", None):
            self.write("roster.csv", roster)
            options["roster"] = self.path / "roster.csv"
        assignment = read_assignment(self.path / options.pop("assignment", "a.toml"))
        return self._run(run.grade_class, assignment, self.path / name, self.out, **options)

    def withdraw(self, what):
        return self._decide(decisions.withdrawal, what)

    def restore(self, what):
        return self._decide(decisions.restoration, what)

    def choose(self, who, *numbers):
        return self._decide(decisions.choice, who, numbers)

    def answers(self):
        """By id: the value of the answer that counts for each exercise, or None if it waits."""
        return {
            each.id: None
            if each.exercises[0].outcome == "ungraded"
            else [int(result.message) if result.message else None for result in each.exercises]
            for each in read_results(self.out).submissions
        }

    def people(self):
        submissions = read_results(self.out).submissions
        return {each.id: [p.id for p in hand_in_of(each).people] for each in submissions}

    def snapshot(self):
        """All in the report folder that is not a mere store of verdicts and files."""
        paths = [*self.out.glob("*.*"), *self.out.glob("students/*"), *self.out.glob("*/*.json")]
        return {path: path.read_bytes() for path in paths if path.is_file()}

    def rows(self, name, **dialect):
        text = (self.out / name).read_bytes().decode("utf-8-sig")
        return list(csv.DictReader(io.StringIO(text, newline=""), **dialect))

    def save(self, name, rows, encoding="utf-8", **dialect):
        text = io.StringIO()
        writer = csv.DictWriter(text, dict.fromkeys(key for row in rows for key in row), **dialect)
        writer.writeheader()
        writer.writerows(rows)
        self.write(f"out/{name}", text.getvalue(), encoding)

    def fill_in(self, name, where, cells, **saved):
        rows = self.rows(name)
        [row] = [row for row in rows if where.items() <= row.items()]
        row |= cells
        self.save(name, rows, **saved)

    def _decide(self, decision, *arguments):
        return self._run(decisions.decide, self.out, lambda *state: decision(*arguments, *state))

    def _run(self, command, *arguments, **options):
        def judge(setup, jobs, **_):
            self.judged += [task.exercise.id for job in jobs for task in job.tasks]
            return read_answers(setup, jobs)

        self.judged, self.notes = [], []
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(run, "judge_here", judge)
            patch.setattr("sys.dont_write_bytecode", True)
            return command(*arguments, jobs=1, note=self.notes.append, **options)


@pytest.fixture(scope="session")
def course_in():
    return Course


@pytest.fixture
def course(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Course(Path(tmp_path))
