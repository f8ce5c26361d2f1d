"""Estimators through real workers: found under other names, and timed."""

import re
import shutil

import pytest

from fairdraw import estimator
from fairdraw.assignment.tasks import Assignment, Task
from fairdraw.judge.judge import Judge
from fairdraw.sandbox.limits import Limits


@estimator(
    cases=[{"centre": 3.0, "n_iter": 2000}],
    summary=lambda chain, **case: {"the mean": chain[len(chain) // 2 :].mean(axis=0)},
)
def run_chain(centre, n_iter, rng):
    """Run a chain on a normal in the plane, with means `centre` and 0."""
    return rng.normal([centre, 0], 1, (n_iter, 2))


def graded(path, source, sandbox, **limits):
    path.write_text(source)
    judge = Judge(Assignment("Test", [Task(run_chain, 1, Limits(**limits))]), seed=1)
    return judge.grade_file("ada", path, sandbox).exercises[0]


@pytest.mark.slow
def test_a_long_chain_is_found_under_any_name_and_run_once(tmp_path, sandbox):
    source = """
import time
import numpy as np
def walk(steps, mu):
    end = time.process_time() + steps / 2000
    while time.process_time() < end:
        pass
    return np.random.normal([mu, 0], 1, (steps, 2)).T, 0.4
"""
    result = graded(tmp_path / "ada.py", source, sandbox)
    assert (result.outcome, result.draws) == ("passed", 1)
    assert result.binding.call.startswith("np.transpose(walk(n_iter, centre)[0]")


@pytest.mark.slow
@pytest.mark.parametrize(("sd", "outcome"), [("1", "passed"), ("30", "failed")])
def test_a_chain_in_r_may_be_a_data_frame_in_a_list(tmp_path, sandbox, require, sd, outcome):
    require(shutil.which("Rscript"), "R")
    frame = f"data.frame(a = rnorm(N, mu, {sd}), b = rnorm(N))"
    source = f"my.chain <- function(N, mu) list(draws = {frame}, accepted = 0.4)"
    assert graded(tmp_path / "ada.R", source, sandbox).outcome == outcome


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "source"),
    [
        (
            "ada.py",
            "def sweep():\n    for day in range(10**5): pass\n"
            "def run_chain(centre, n_iter, rng):\n    for step in range(n_iter): sweep()",
        ),
        (
            "ada.R",
            "sweep <- function() for (day in 1:1e6) day\n"
            "run_chain <- function(centre, n_iter) {\n  for (k in 1:2) k\n"
            "  for (step in 1:n_iter) sweep()\n}",
        ),
    ],
)
def test_a_chain_that_cannot_finish_says_how_far_it_got(tmp_path, sandbox, require, name, source):
    require(name == "ada.py" or shutil.which("Rscript"), "R")
    result = graded(tmp_path / name, source, sandbox, cpu_seconds=1)
    assert result.outcome == "timeout"
    assert re.search(r"running after 1 s, and had got as far as step = [\d,]+\.$", result.message)


@pytest.mark.slow
def test_a_chain_that_never_varies_is_shown_to_the_instructor_under_any_name(tmp_path, sandbox):
    source = "import numpy as np\ndef walk(centre, n_iter):\n    np.random.seed(1)\n"
    source += "    return np.random.normal([centre, 0], 1, (n_iter, 2))"
    result = graded(tmp_path / "ada.py", source, sandbox)
    assert (result.outcome, "same result in every run" in result.doubt) == ("passed", True)
