"""Grading on a real Dask cluster: a scheduler and worker processes that the tests start."""

import json
import shutil
import socket
import sys
import time
from pathlib import Path

import psutil
import pytest
from nbformat import v4

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="confines")]

ON_LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
OWN = '''
from fairdraw import deterministic
from factor import FACTOR

@deterministic(cases=[{"x": 3.0}])
def scale(x):
    """Scale it."""
    return FACTOR * x
'''

EVERY_KIND = {
    "a.toml": """
        exercise_files = ["kinds.py"]
        data_files = ["waits.txt"]
        [exercises]
        sample_exponential = 1
        gibbs_bivariate_normal_step = 1
        bootstrap_standard_error = 1
        mean_of_squares = 1
        rate_hat = 1
        Counter = 1
        tested = { points = 1, tests = "source.ipynb" }
        spread = { points = 1, solution = "solutions.R", cases = [{ x = [1.0, 4.0, 2.5] }] }
    """,
    "waits.txt": "1\n3\n",
    "solutions.R": 'source("centring.R")\nspread <- function(x) sum(centred(x)^2)',
    "centring.R": "centred <- function(x) x - mean(x)",
    "kinds.py": '''
import numpy as np
from fairdraw import deterministic, estimator, used_by, variable

@estimator(cases=[{"n": 400}])
def mean_of_squares(n, rng):
    """Estimate the mean of a squared uniform."""
    return np.mean(rng.random(n) ** 2)

@variable(rtol=1e-3)
def rate_hat():
    """Store the rate of the waits."""
    return 1 / np.loadtxt("waits.txt").mean()

def counting(xs):
    counter = Counter()
    return [counter.add(x) for x in xs]

@deterministic(cases=[{"xs": [1.0, 4.0]}])
@used_by(counting)
class Counter:
    """Keeps a total."""

    def __init__(self):
        self.total = 0

    def add(self, x):
        """Add x, and return the total."""
        self.total += x
        return self.total
''',
}
ANSWERS = """import numpy as np
def sample_exponential(rate, size, rng):
    return -np.log(rng.random(size)) / rate
def gibbs_bivariate_normal_step(rho, x, rng):
    first = rng.normal(rho * x[1], np.sqrt(1 - rho**2))
    return np.array([first, rng.normal(rho * first, np.sqrt(1 - rho**2))])
def bootstrap_standard_error(statistic, data, n_resamples, rng):
    rows = rng.integers(len(data), size=(n_resamples, len(data)))
    return np.std([statistic(data[each]) for each in rows])
def mean_of_squares(n, rng):
    return np.mean(rng.random(n) ** 2)
rate_hat = 1 / np.loadtxt("waits.txt").mean()
class Counter:
    total = 0
    def add(self, x):
        self.total += x
        return self.total
def spread(x):
    mean = np.mean(x)
    return np.sum((x - mean) ** 2)
answer = 42
"""
#: The first is too slight for any test but the paired one.
SLIPS = {
    "/ rate": "/ rate * 1.005",
    "rho * first": "rho * x[0]",
    "integers(len(data)": "integers(len(data) - 1",
    "(n) ** 2": "(n)",
    "= 1 /": "= 2 /",
    "total += x": "total -= x",
    "mean) ** 2": "mean) ** 3",
    "= 42": "= 41",
}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    from distributed import LocalCluster

    temporary = tmp_path_factory.mktemp("workers")
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        local_directory=str(tmp_path_factory.mktemp("dask")),
        env={"TMPDIR": str(temporary)},
        **ON_LOOPBACK,
    ) as cluster:
        cluster.temporary = temporary
        yield cluster


def results(out):
    return json.loads(Path(out, "results.json").read_bytes())


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def test_workers_confine_and_agree_with_this_machine(
    cluster, course, fairdraw, add_student, monkeypatch
):
    monkeypatch.setattr("fairdraw.judge.lines.pointing.SLOWEST_LOADING", 2.0)  # As on the workers.
    Path("exercises").mkdir()
    Path("exercises/own.py").write_text(OWN)
    Path("exercises/factor.py").write_text("FACTOR = 2")
    Path("given.csv").write_text("2")
    Path("a.toml").write_text(
        "exercise_files = ['exercises/own.py']\ndata_files = ['given.csv']\n"
        "[exercises]\nsample_exponential = 2\nscale = 1"
    )
    Path("class/cy").mkdir()
    Path("class/cy/main.py").write_text("from tools import by\ndef scale(x): return by() * x")
    Path("class/cy/tools.py").write_text("def by(): return float(open('given.csv').read())")
    Path("class/di.pdf").write_text("%PDF")
    add_student("reader", f"open({str(course / 'a.toml')!r})")
    on_cluster = f"grade a.toml class --out far --seed 5 --scheduler {cluster.scheduler_address}"

    assert fairdraw("grade a.toml class --out near --seed 5").status == 0
    assert fairdraw(on_cluster).status == 0
    assert results("far") == results("near")
    assert all(results("far")["confinement"]["stopped"].values())
    assert [s["score"] for s in results("far")["submissions"]] == [2, 0, 1, None, 0]
    assert not list(cluster.temporary.glob("fairdraw-*"))
    assert not [name for name in cluster.scheduler.worker_plugins if "fairdraw" in name]

    Path("far/bindings.csv").write_text("id,exercise,call\ncy,scale,by() * x + 1\n")
    assert "cy, scale: from 1 to 0" in fairdraw(on_cluster).out
    Path("far/bindings.csv").write_text("id,exercise,call\ncy,scale,by() * x\n")
    assert "cy, scale: from 0 to 1" in fairdraw(on_cluster).out
    assert results("far")["submissions"][2]["exercises"][1]["binding"]["found_by"] == "instructor"

    # The workers live on, and must not remember the module as it was.
    Path("exercises/factor.py").write_text("FACTOR = 3")
    assert "cy, scale: from 1 to 0" in fairdraw(on_cluster).out


def write_nbgrader_source(answer):
    solution = f"### BEGIN SOLUTION\nanswer = {answer}\n### END SOLUTION"
    test = {"grade_id": "tested", "grade": True, "points": 1}
    cells = [
        v4.new_code_cell(solution, metadata={"nbgrader": {"grade_id": "q", "solution": True}}),
        v4.new_code_cell("assert answer == 42", metadata={"nbgrader": test}),
    ]
    Path("source.ipynb").write_text(v4.writes(v4.new_notebook(cells=cells)))


def test_every_kind_of_exercise_gets_the_same_results(cluster, start, require):
    require(shutil.which("Rscript"), "R")
    for name, text in EVERY_KIND.items():
        Path(name).write_text(text)
    write_nbgrader_source(42)
    Path("class/ada.py").write_text(ANSWERS)
    wrong = ANSWERS
    for right, slip in SLIPS.items():
        wrong = wrong.replace(right, slip)
    Path("class/bob.py").write_text(wrong)

    for where in "near", f"far --scheduler {cluster.scheduler_address}":
        process = start(f"grade a.toml class --seed 5 --out {where}")
        assert (process.communicate(timeout=300)[1], process.returncode) == ("", 0)
    assert results("far") == results("near")
    ada, bob = ({e["id"]: e for e in each["exercises"]} for each in results("far")["submissions"])
    assert {result["outcome"] for result in ada.values()} == {"passed"}
    assert {result["outcome"] for result in bob.values()} == {"failed"}
    for id in "sample_exponential", "gibbs_bivariate_normal_step":
        assert "same random numbers" in ada[id]["ruled_out"]
    assert "x - mean" in bob["spread"]["location"]["code"]

    write_nbgrader_source(41)
    process = start(f"grade a.toml class --out far --scheduler {cluster.scheduler_address}")
    assert "tested" in process.communicate(timeout=300)[1]
    assert process.returncode == 2


def test_killing_a_worker_loses_nothing(cluster, start, add_student):
    for number in range(6):
        pause = "time.sleep(0.3 * (open('started', 'a').tell() < 3))"
        add_student(f"s{number}", f"{pause}; print(end='.', file=open('started', 'a'))")
    process = start(f"grade a.toml class --out far --scheduler {cluster.scheduler_address}")

    def busy_worker():
        for nanny in cluster.workers.values():
            worker = psutil.Process(nanny.pid)
            try:
                if any(Path(p.cwd(), "started").exists() for p in worker.children(recursive=True)):
                    return worker
            except (psutil.Error, OSError):
                pass
        return None

    wait_until(busy_worker).kill()
    assert (process.communicate(timeout=200)[1], process.returncode) == ("", 0)
    assert [s["score"] for s in results("far")["submissions"]] == [2, 0, *[2] * 6]
    wait_until(lambda: not list(cluster.temporary.glob("fairdraw-*")))


def test_a_worker_with_other_code_is_refused(cluster, fairdraw, monkeypatch):
    monkeypatch.setattr("fairdraw.assignment.tasks.installed_code", lambda *_: "other")
    run = fairdraw(f"grade a.toml class --out far --scheduler {cluster.scheduler_address}")
    assert run.status == 2
    assert "its code for sample_exponential differs" in run.err


def test_no_scheduler(fairdraw):
    import dask

    with socket.socket() as ours, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        ours.bind(("127.0.0.1", 0))
        run = fairdraw(
            f"grade a.toml class --out far --scheduler 127.0.0.1:{ours.getsockname()[1]}"
        )
    assert (run.status, "no Dask scheduler answers" in run.err) == (2, True)
    assert not Path("far").exists()


def test_a_lost_scheduler_gets_one_line(start):
    from distributed import LocalCluster

    with LocalCluster(n_workers=0, **ON_LOOPBACK) as idle:
        process = start(f"grade a.toml class --out far --scheduler {idle.scheduler_address}")
        wait_until(lambda: len(idle.scheduler.tasks) == 2)
    [line] = process.communicate(timeout=200)[1].splitlines()
    assert (process.returncode, "the scheduler was lost" in line) == (2, True)
