"""Whole runs: seeds, order, resuming, and judges that die."""

import os
import signal
import sys

import pytest
from msgspec.structs import replace

from fairdraw.assignment.file import read_assignment
from fairdraw.grading.run import grade_class
from fairdraw.judge.judge import Judge

EXERCISE = '''
from fairdraw import sampler
from scipy import stats

@sampler(law=lambda: stats.uniform(), cases=[{}], effect=0.2)
def sample_unit(size, rng):
    """Draw uniforms."""
    return rng.random(size)
'''
BODIES = {
    "ada": "rng.random(size)",
    "bob": "np.random.rand(size) ** 1.2",
    "cy": "os._exit(1)",
    "di": "np.random.default_rng().random(size)",
}


class Interrupted(Exception):
    pass


@pytest.fixture
def course(tmp_path):
    (tmp_path / "unit.py").write_text(EXERCISE)
    (tmp_path / "a.toml").write_text('exercise_files = ["unit.py"]\n[exercises]\nsample_unit = 2')
    (tmp_path / "class").mkdir()
    for id, body in BODIES.items():
        source = f"import os, numpy as np\ndef sample_unit(size, rng): return {body}"
        (tmp_path / "class" / f"{id}.py").write_text(source)
    return tmp_path


def run(course, out="out", jobs=1, stop_at=None, **options):
    """The results, and how many of them were found already done."""
    counts = []

    def progress(done, total):
        counts.append(done)
        if done == stop_at:
            raise Interrupted

    assignment = read_assignment(course / "a.toml")
    options |= {"jobs": jobs, "progress": progress, "trust_submissions": True}
    return grade_class(assignment, course / "class", course / out, **options), counts[0]


def test_a_seed_gives_the_same_results_whatever_the_jobs_and_the_order(course):
    first, _ = run(course, seed=5)
    assert [s.score for s in first.submissions[::2]] == [2, 0]
    for id, name in zip(BODIES, "4321", strict=True):
        (course / "class" / f"{id}.py").rename(course / "class" / f"{name}.py")
    second, found_done = run(course, jobs=3, drop_missing=True)  # It takes the recorded seed.
    assert found_done == 0

    def verdicts(submissions):  # A binding holds the file's name.
        return [[replace(e, binding=None) for e in s.exercises] for s in submissions]

    assert verdicts(second.submissions[::-1]) == verdicts(first.submissions)


@pytest.mark.parametrize(("changed", "kept"), [(None, 2), ("class/ada.py", 1), ("unit.py", 0)])
def test_resuming_keeps_what_is_finished_unless_it_has_changed(course, changed, kept):
    with pytest.raises(Interrupted):
        run(course, seed=5, stop_at=2)
    if changed:
        with (course / changed).open("a") as file:
            file.write("\nCHANGED = True\n")
    results, found_done = run(course)
    assert (found_done, results.seed, len(results.submissions)) == (kept, 5, 4)


@pytest.mark.skipif(sys.platform != "linux", reason="judges are threads elsewhere")
def test_a_judge_that_dies_costs_one_submission(course, monkeypatch):
    attempt_file = Judge.attempt_file

    def fatal(judge, path, *rest):
        if path.stem == "bob":
            os.kill(os.getpid(), signal.SIGKILL)
        return attempt_file(judge, path, *rest)

    monkeypatch.setattr(Judge, "attempt_file", fatal)
    results, _ = run(course, seed=5, jobs=2)
    assert [s.score for s in results.submissions] == [2, None, 0, 2]
    assert results.submissions[1].exercises[0].grader_fault

    monkeypatch.undo()
    results, found_done = run(course)
    assert (found_done, results.submissions[1].exercises[0].outcome) == (3, "failed")
