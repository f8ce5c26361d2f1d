import re
import subprocess
import sys
from pathlib import Path

from fairdraw.judge.audit.mutants import mutants

OWN = '''
import numpy as np
from scipy import stats

from fairdraw import UNIFORMS, sampler
from helpers import invert


@sampler(law=lambda rate: stats.expon(scale=1 / rate), cases=[{"rate": 1.0}], may_use=UNIFORMS)
def sample_wait(rate, size, rng):
    """Draw waits."""
    return invert(rng.random(size)) / rate


@sample_wait.mistake
def rate_as_scale(rate, size, rng):
    """A scale."""
    return invert(rng.random(size)) * rate


@sample_wait.also_correct
def ready_made(rate, size, rng):
    return rng.exponential(1 / rate, size)
'''


def audit(folder, *arguments):
    command = [sys.executable, "-m", "fairdraw", "audit", "--jobs", "1", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_the_manuals_example_audits_clean(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "authoring.md").read_text("utf-8")
    (tmp_path / "rayleigh.py").write_text(
        re.findall(r"```python\n(.*?)```", manual, re.S)[0], "utf-8"
    )
    (tmp_path / "set.toml").write_text(
        'exercise_files = ["rayleigh.py"]\n[exercises]\nsample_rayleigh = 1'
    )
    run = audit(tmp_path, "set.toml")
    assert run.returncode == 0, run.stdout + run.stderr
    assert re.search(r"ok +mistake no_factor_of_two +failed +[\d,]+ +named", run.stdout)
    assert "warning" not in run.stdout


def test_faults_survivors_and_blind_spots_are_all_shown(tmp_path):
    (tmp_path / "waits.py").write_text(OWN)
    (tmp_path / "helpers.py").write_text(
        "import numpy as np\ndef invert(u):\n    return -np.log(1 - u)"
    )
    run = audit(tmp_path, "waits.py")
    assert run.returncode == 1, run.stdout + run.stderr
    assert re.search(r"FAULT +mistake rate_as_scale +passed", run.stdout)
    assert re.search(r"FAULT +right answer ready_made +failed", run.stdout)
    assert "no case can reveal 1 / `rate`" in run.stdout
    assert "+ return invert(rng.random(size)) * rate" in run.stdout
    assert "3 of 4 mutants" in run.stdout  # The helper's three, and the solution's one.


def test_mutants_change_one_thing_each_and_leave_validation_alone():
    def subject(a, b=3):
        """Not 1."""
        if a < 0:
            raise ValueError(1)
        return max(a, 2) if a < b else -a * b

    assert {mutant.after.removeprefix("return ") for mutant in mutants(subject.__code__)} == {
        "max(a, 2) if a <= b else -a * b",
        "max(a, 2) if a > b else -a * b",
        "max(2, a) if a < b else -a * b",
        "max(a, 3) if a < b else -a * b",
        "max(a, 2) if a < b else -a / b",
        "max(a, 2) if a < b else a * b",
    }


def test_a_solution_that_changes_its_arguments_audits_clean(tmp_path):
    (tmp_path / "doubling.py").write_text(
        "from fairdraw import deterministic\n"
        "@deterministic(cases=[lambda rng: {'x': rng.random(3)}])\n"
        "def double(x):\n"
        "    'Double x.'\n"
        "    x *= 2\n"
        "    return x\n"
    )
    run = audit(tmp_path, "doubling.py")
    assert run.returncode == 0, run.stdout + run.stderr
