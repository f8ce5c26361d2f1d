"""What works in a self-check works at grading, and what grading forbids a self-check reports."""

import shutil

import numpy as np
import pytest

from fairdraw.sandbox.runner import Stopped
from fairdraw.sandbox.sandbox import self_check_sandbox


@pytest.fixture(params=["worker", "self_checking"])
def either(request, require, worker):
    require(worker.holds, "a host that can confine")
    return request.getfixturevalue(request.param)


@pytest.fixture
def r(either, require):
    require(shutil.which("Rscript"), "R")
    return either.in_r()


POOLS = """
import concurrent.futures as futures, multiprocessing as mp, multiprocessing.dummy, joblib
from multiprocessing.pool import ThreadPool
def draw(rng): return rng.random()
def f(rng):
    rngs = {rngs}
    return list({body})
"""
PROCESSES = [
    "mp.Pool(2).map(draw, rngs)",
    "mp.get_context('spawn').Pool().imap_unordered(draw, rngs, chunksize=1)",
    "mp.Pool(2).starmap_async(draw, zip(rngs)).get(timeout=9)",
    "[mp.Pool(2, int).apply_async(draw, [each], callback=abs).get() for each in rngs]",
    "futures.ProcessPoolExecutor(2).map(draw, rngs)",
    "[t.result() for t in futures.as_completed("
    "futures.ProcessPoolExecutor().submit(draw, each) for each in rngs)]",
    "joblib.Parallel(n_jobs=-1)(joblib.delayed(draw)(each) for each in rngs)",
    "joblib.Parallel(2, 'loky')(joblib.delayed(draw)(each) for each in rngs)",
]
THREADS = [
    "ThreadPool(2).map(draw, rngs)",
    "mp.dummy.Pool(2).map(draw, rngs)",
    "futures.ThreadPoolExecutor(2).map(draw, rngs)",
    "joblib.Parallel(2, prefer='threads')(joblib.delayed(draw)(each) for each in rngs)",
]


@pytest.mark.parametrize("body", PROCESSES)
def test_processes_work_and_each_gets_a_copy_of_its_generator(either, body):
    for rngs, different in ("rng.spawn(3)", 3), ("[rng] * 3", 1):
        draws = either.call(POOLS.format(rngs=rngs, body=body))
        assert (len(draws), len(set(draws))) == (3, different)


@pytest.mark.parametrize("body", THREADS)
def test_threads_share_a_generator(either, body):
    assert len(set(either.call(POOLS.format(rngs="[rng] * 3", body=body)))) == 3


def test_a_tasks_error_is_the_calls(either):
    with pytest.raises(Stopped, match="raised AttributeError"):
        either.call(POOLS.format(rngs="[0]", body=PROCESSES[2]))


def test_scikit_learn_counts_its_threads_and_cores(either):
    source = """
        import sklearn.cluster, sklearn.ensemble
        def f():
            x = np.array([[0.0], [1], [10], [11]])
            sklearn.ensemble.RandomForestRegressor(2, n_jobs=-1).fit(x, x[:, 0])
            return np.sort(sklearn.cluster.KMeans(2).fit(x).cluster_centers_[:, 0])
    """
    assert either.call(source).tolist() == [0.5, 10.5]


def test_a_tensor_that_requires_a_gradient_is_its_value(worker):
    source = """
        class Tensor:
            def __init__(self, value): self.detach = lambda: np.array(value)
            def __array__(self, *_, **__): raise RuntimeError("it requires grad")
        def f(x): return {"one": Tensor(x), "many": [Tensor(1.0), Tensor(2.0)]}
        def g(x): return Tensor(x + 1)
    """
    result = worker.call(source, {"x": 3.0})
    assert (result["one"], *result["many"]) == (3, 1, 2)
    with worker.load(source + "\n        f = g", ["x"]) as runner:
        chains = {"starts": {"x": np.zeros(1)}, "state": "x", "steps": 2, "whole": False}
        assert runner.call({}, chains=chains)["paths"].tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        ("np.save(os.path.join(folder, 'draws.npy'), 1)", "only its own files"),
        ("open(os.path.join(folder, 'data.csv'))", "only its own files"),
        ("os.mkdir(os.path.join(folder, 'figures'))", "only its own files"),
        ("import subprocess; subprocess.run([sys.executable, '-V'])", "cannot start a process"),
        ("import multiprocessing as m; m.Process(target=int).start()", "cannot start a process"),
        ("import socket; socket.socket()", "open a connection"),
    ],
)
def test_what_is_forbidden_is_reported(either, tmp_path, body, rule):
    (tmp_path / "data.csv").touch()
    with pytest.raises(Stopped, match=rule):
        either.call(f"folder = {str(tmp_path)!r}\ndef f(): {body}")
    assert [path.name for path in tmp_path.iterdir()] == ["data.csv"]


def test_own_files_and_plots_are_allowed(either):
    source = """
        import shutil, tempfile, matplotlib.pyplot
        def f():
            os.system("clear")
            os.makedirs("figures/old")
            matplotlib.pyplot.title("a")
            matplotlib.pyplot.savefig("figures/a.png")
            shutil.rmtree("figures")
            with tempfile.TemporaryDirectory() as folder:
                return np.loadtxt(shutil.copy("data/given.csv", folder)).sum()
    """
    assert either.call(source) == 7


@pytest.mark.parametrize(
    "body",
    [
        "parallel::mclapply(1:3, draw, mc.cores = parallel::detectCores() - 1)",
        "library(parallel); mcmapply(draw, 1:3, mc.cores = 2)",
        "library(parallel); cl <- makeCluster(2); on.exit(stopCluster(cl));"
        " clusterExport(cl, 'draw'); clusterSetRNGStream(cl); parLapply(cl, 1:3, draw)",
        "parallel::clusterApplyLB(parallel::makePSOCKcluster(4), 1:3, draw)",
    ],
)
def test_rs_pools_work(r, body):
    source = f"draw <- function(i) i + runif(1)\n\nf <- function() unlist({{ {body} }})"
    with r.load(source) as runner:
        first, second = runner.call({}), runner.call({})
    assert first.astype(int).tolist() == [1, 2, 3]
    assert len({*(first % 1), *(second % 1)}) == 6


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        ("saveRDS(1, file.path(folder, 'draws.rds'))", "only its own files"),
        ("write.csv(1, file.path(folder, 'draws.csv'))", "only its own files"),
        ("readLines(file.path(folder, 'data.csv'))", "only its own files"),
        ("system('true', intern = TRUE)", "cannot start a process"),
        ("pipe('true', 'r')", "cannot start a process"),
    ],
)
def test_what_is_forbidden_in_r_is_reported(r, tmp_path, body, rule):
    (tmp_path / "data.csv").touch()
    with pytest.raises(Stopped, match=rule):
        r.call(f"folder <- '{tmp_path.as_posix()}'\n\nf <- function() {body}")


def test_rs_own_files_are_allowed(r):
    source = """
        f <- function() {
          system("true"); library(splines); data(cars); plot(cars)
          saveRDS(scan("data/given.csv"), path <- tempfile())
          sum(readRDS(path))
        }
    """
    assert r.call(source) == 7


def test_a_self_check_reports_the_same_where_nothing_forks(under, monkeypatch, require, tmp_path):
    require(shutil.which("Rscript"), "R")
    monkeypatch.setenv("FAIRDRAW_NO_FORK", "1")
    path = (tmp_path / "draws").as_posix()
    with under(self_check_sandbox()) as worker:
        with pytest.raises(Stopped, match="only its own files"):
            worker.call(f"def f(): open('own', 'w'); open('{path}', 'w')")
        with pytest.raises(Stopped, match="only its own files"):
            worker.in_r().call(f"f <- function() saveRDS(1, '{path}')")
    with under(self_check_sandbox(tmp_path)) as worker:
        assert worker.call(f"def f(): return open('{path}', 'w').write('1')") == 1
