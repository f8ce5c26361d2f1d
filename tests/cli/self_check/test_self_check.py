"""A student's checks: in the terminal, as they save, and on a live function."""

import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

import fairdraw
from fairdraw.assignment import cache
from fairdraw.assignment.file import assignment_from
from fairdraw.assignment.tasks import BUNDLE
from fairdraw.errors import InputError
from fairdraw.judge.selfcheck import SelfCheck
from fairdraw.publish.bundle import Bundle
from fairdraw.publish.handouts import ANSWERS, starter_files
from fairdraw.sandbox.sandbox import Sandbox, self_check_sandbox, unconfined_plan
from fairdraw.submissions.code import Code
from fairdraw.submissions.programs import Programs
from fairdraw.submissions.submission import read_submission

CHECK = "-m", "fairdraw", "check"
# Tells, as the command exits, whether it had to import SciPy's laws.
SPYING = """import atexit, sys
atexit.register(lambda: print("slow" * ("scipy.stats" in sys.modules), file=sys.stderr))
from fairdraw.cli.main import main
main()"""


def test_a_new_courses_own_exercise_takes_under_15_lines(course):
    assert (
        len([line for line in (course / "my_exercises.py").read_text().splitlines() if line]) < 15
    )


def test_a_release_names_slips_and_mistakes_without_the_solutions(answer, python):
    answer("wrong")
    Path("answers.py").write_text(
        Path("answers.py").read_text().replace("scale * np.sqrt(-", "np.sqrt(-2 * scale * ")
    )
    run = python("-c", SPYING, "check", "--seed", "1")
    assert (run.returncode, run.stderr.strip()) == (1, "")
    assert "mean `rate`, not 1 / rate" in run.stdout
    assert "the square root of `scale`" in run.stdout
    assert "Checked only at grading, in sample_rayleigh: hidden checks." in run.stdout


def test_a_repeated_check_of_the_catalogue_needs_no_scipy_laws(course, python, tmp_path):
    (tmp_path / "a.py").write_bytes((course / "submissions/synthetic_right.py").read_bytes())
    python(*CHECK, tmp_path / "a.py")
    again = python("-c", SPYING, "check", tmp_path / "a.py")
    assert (again.returncode, again.stderr.strip()) == (0, "")


def test_the_cache_changes_no_result_and_may_be_damaged(tmp_path):
    source = "def sample_exponential(rate, size, rng): return -np.log(rng.random(size)) / rate**2"
    (path := tmp_path / "a.py").write_text(f"import numpy as np\n{source}")

    def run():
        with self_check_sandbox() as sandbox:
            return SelfCheck(path, None, 123_456_789, sandbox).run()

    kept = cache._folder() / "sample_exponential"
    kept.unlink(missing_ok=True)
    first, second = run(), run()
    kept.write_bytes(kept.read_bytes()[:1000])
    assert first == second == run()
    assert "square of `rate`" in first.submissions[0].exercises[0].diagnosis


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("sample_rayleigh.checks", b"x\x01", b"x\x02", "missing or damaged"),
        ("release.json", b'"made_by": "', b'"made_by": "0', "the fairdraw that comes with them"),
    ],
)
def test_a_damaged_release_says_what_to_do(starter, file, old, new, words):
    (path := starter / BUNDLE / file).write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(InputError, match=words):
        fairdraw.check(print, "sample_rayleigh")


def test_watching_checks_again_at_each_save(answer):
    command = [sys.executable, "-u", *CHECK, "--watch", "-e", "sample_exponential"]
    # A shell's background job ignores Ctrl+C, and its children would inherit that.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    signal.signal(signal.SIGINT, before)
    with process:
        try:
            lines = iter(process.stdout)
            assert "still the template" in "".join(iter(lambda: next(lines), _WAITING))
            answer("right")
            assert any("1 of 1 passed" in line for line in lines)
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait() == 0


_WAITING = "Waiting for you to save again. Ctrl+C stops.\n"


def test_a_live_function_is_held_to_the_rules_of_grading(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    uniforms = lambda size: 1 - np.random.rand(size)  # noqa: E731

    def sample_exponential(lam, n):
        return -np.log(uniforms(n)) / lam

    assert fairdraw.check(sample_exponential, seed=1)
    ready_made = fairdraw.check(
        lambda rate, size, rng: rng.exponential(1 / rate, size), "sample_exponential"
    )
    assert "used `rng.exponential`" in str(ready_made)
    assert np.random.default_rng(0).exponential() > 0


def test_the_released_notebook_runs_in_a_real_kernel_and_draws_its_plots(starter):
    notebook = nbformat.read("answers.ipynb", as_version=4)
    stub = next(cell for cell in notebook.cells if cell.source.startswith("def sample_exp"))
    stub.source = stub.source.replace("raise NotImplementedError", "return rng.random(size) / rate")
    assert any("$F(x)" in cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    NotebookClient(notebook, timeout=120).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    wrong, untouched = (output.data["text/html"] for output in outputs)
    assert "Failed" in wrong
    assert "<svg" in wrong
    assert "Missing" in untouched


@pytest.mark.parametrize("language", ["python", "r"])
def test_the_starters_own_cells_earn_no_note(require, language, tmp_path):
    require(language == "python" or shutil.which("Rscript"), "R")
    assignment = assignment_from(None).only(["sample_exponential"])
    bundle = Bundle(Path("any.whl"), checked=["sample_exponential"])
    files = starter_files(assignment, bundle, language)
    for name in ANSWERS[language]:
        filled = re.sub(
            r'raise NotImplementedError|stop\("not implemented"\)', "rate(size)", files[name]
        )
        (tmp_path / name).write_text(filled, "utf-8")
        with unconfined_plan({}) as plan, Sandbox(plan) as sandbox:
            code = Code(read_submission(tmp_path / name), sandbox.outline_r)
        [definition] = code.definitions("sample_exponential")
        assert next(Programs(code, definition).selections()).notes == []
