"""One student's jobs may share a process. Nothing carries over between them."""

import sys
import time
from contextlib import contextmanager
from importlib import import_module
from importlib.machinery import SourceFileLoader

import numpy as np
import psutil
import pytest
from msgspec.structs import replace

from fairdraw.sandbox import fresh, launch, patches
from fairdraw.sandbox.families import UNIFORMS
from fairdraw.sandbox.limits import Limits
from fairdraw.sandbox.messages import Load
from fairdraw.sandbox.runner import Forbidden, GivenUp, Stopped
from fairdraw.sandbox.sharing import only_computes
from fairdraw.submissions.program import Program, Snippet

NORMAL = "import random, numpy as np\ndef f(): return np.random.default_rng().normal()"


def program(source, **fields):
    return Program("f", [Snippet(source, "ada.py")], **fields)


@pytest.fixture(params=["unforked", "worker"])
def sandbox(request):
    return request.getfixturevalue(request.param).sandbox


@pytest.fixture
def job(sandbox):
    """Loads a program, and notes the process that it runs in."""

    @contextmanager
    def load(source, may_use=None, packages=None, is_hidden=False, memory_mb=2048, **fields):
        job = Load(program(source, **fields), [], 1, may_use, [], packages=packages)
        job, limits = replace(job, is_hidden=is_hidden), Limits(memory_mb=memory_mb)
        with sandbox.runner(job, limits, np.random.default_rng(0)) as runner:
            runner.signatures()
            load.processes.append(runner._worker.process)
            yield runner

    load.processes = []
    return load


def result(job, source, **options):
    with job(source, **options) as runner:
        return runner.call({})


def test_a_students_next_job_finds_nothing_of_the_last(sandbox, job):
    helper = {"helper": [Snippet("VALUE = 7", "helper.py")]}
    with sandbox.one_student():
        first = result(job, NORMAL)
        with job(NORMAL, may_use=UNIFORMS, packages=["numpy", "random"]) as runner:
            with pytest.raises(Forbidden):
                runner.call({})
            runner.amend([], 1e6, None)
        assert result(job, NORMAL) == first

        writing = "import helper\nfile = open('left', 'w')\ndef f(): return helper.VALUE"
        assert result(job, writing, modules=helper) == 7
        assert result(job, "import math\ndef f(): return math.floor(1.5)") == 1
        for trace in "import helper", "open('left')", "np.pi", "file":
            with job(f"def f(): {trace}") as runner, pytest.raises(Stopped):
                runner.call({})
    assert len(set(job.processes)) == 1


def test_a_job_leaves_numpy_no_stricter_about_errors(sandbox, job):
    strict = "import numpy as np\nSTRICT = np.errstate(all='raise')\ndef f(): STRICT.__enter__()"
    with sandbox.one_student():
        result(job, strict)
        assert result(job, "import numpy as np\ndef f(): return np.log(0.0)") == -np.inf
    assert len(set(job.processes)) == 1


def test_two_students_never_share_a_process(sandbox, job):
    for _ in range(2):
        with sandbox.one_student():
            result(job, NORMAL)
    assert len(set(job.processes)) == 2
    assert not any(process.is_running() for process in job.processes)


def test_a_job_that_changed_a_library_or_was_broken_off_is_its_processs_last(sandbox, job):
    with sandbox.one_student():
        result(job, "import math\nmath.pi = 3\ndef f(): pass")
        with job("import math\ndef f():\n while math.pi != 3: pass") as runner:
            runner.patience = 0.05
            with pytest.raises(GivenUp):
                runner.call({})
        result(job, NORMAL)
    assert len(set(job.processes)) == 3


def test_no_job_follows_a_hidden_one(sandbox, job):
    with sandbox.one_student():
        result(job, "import math\ndef f(): getattr(math, '__di' + 'ct__')['s'] = 7", is_hidden=True)
        assert result(job, "import math\ndef f(): return hasattr(math, 's')") is False


@pytest.mark.parametrize("sandbox", ["worker"], indirect=True)
def test_a_fork_waits_stopped_and_serves_only_under_its_own_limits(sandbox, job):
    large = "import numpy as np\ndef f(): return np.empty(50_000_000).size"
    patience = time.process_time() + 5
    with sandbox.one_student():
        result(job, NORMAL, memory_mb=200)
        while job.processes[0].status() != psutil.STATUS_STOPPED:  # A signal takes a moment.
            assert time.process_time() < patience
        assert result(job, large) == 50_000_000
        with pytest.raises(Stopped, match="out of memory"):
            result(job, large, memory_mb=200)


def test_a_job_has_all_its_memory_whatever_the_last_one_held(sandbox, job, monkeypatch):
    with sandbox.one_student():
        with job("import numpy as np\nDATA = np.ones(20_000_000)\ndef f(): pass"):
            held = job.processes[0].memory_info().rss
        assert held - job.processes[0].memory_info().rss > 15_000_000 * 8
        monkeypatch.setattr(fresh, "_MOST_KEPT_BYTES", 0)
        monkeypatch.setattr(launch, "_MOST_KEPT_GROWTH", -(2**40))
        result(job, NORMAL)
        assert not job.processes[0].is_running()


@pytest.mark.slow
def test_a_job_does_not_draw_on_the_last_ones_figure(sandbox, job):
    start = "import matplotlib.pyplot as plt\ndef f():\n "
    with sandbox.one_student():
        result(job, start + "plt.axes(projection='3d')")
        assert result(job, start + "return len(plt.get_fignums())") == 0
    assert len(set(job.processes)) == 1


def test_an_import_hook_runs_once_its_module_has_and_not_after_an_undo(tmp_path, monkeypatch):
    for name in "hooked", "unhooked":
        (tmp_path / f"{name}.py").write_text("VALUE = 7")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path, object()])
    seen = []
    for name in "hooked", "unhooked", "absent":
        patches.when_imported(name, lambda module: seen.append(module.VALUE))
    assert type(import_module("hooked").__loader__) is SourceFileLoader
    assert sys.meta_path[0].find_spec("absent", None) is None
    patches.undo()
    import_module("unhooked")
    assert seen == [7]


@pytest.mark.parametrize(
    ("source", "is_harmless"),
    [
        ("x = np.zeros(3); x[0] += 1; seen = set()", True),
        ("class A:\n def set(self): self.x = 1; self.y[0] = 2", True),
        ("np.random.seed(1); warnings.filterwarnings('ignore')", True),
        ("np.random.seed = 1", False),
        ("def f(): del stats.norm.pdf", False),
        ("np.seterr(all='raise')", False),
        ("from numpy import seterr as quiet", False),
        ("setattr(np, 'pi', 3)", False),
        ("np.__dict__.update(pi=3)", False),
        ("pd.options.mode.copy_on_write = True", False),
        ("plt.rcParams['backend'] = 'TkAgg'", False),
        ("exec(code)", False),
        ("def f(:", False),
    ],
)
def test_code_that_might_change_a_library_is_told_apart(source, is_harmless):
    assert only_computes(program(source), ["numpy.random", "scipy.stats"]) == is_harmless
    in_module = program("", modules={"helper": [Snippet(source, "helper.py")]})
    assert only_computes(in_module, []) == is_harmless


@pytest.mark.parametrize("library", ["os", "sys", "torch", "threading", "decimal", "matplotlib"])
def test_a_library_with_a_state_of_its_own_is_not_shared(library):
    assert not only_computes(program(""), ["numpy", library])
