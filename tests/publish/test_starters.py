"""A starter agrees with grading, gives a call to try, and never passes by checking nothing."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pytest

from fairdraw.assignment.catalogue import topics
from fairdraw.assignment.file import assignment_from, read_assignment
from fairdraw.errors import InputError
from fairdraw.judge.audit.audit import declared, stand_in_plan
from fairdraw.judge.judge import Judge
from fairdraw.judge.selfcheck import SelfCheck
from fairdraw.publish.bundle import write_bundle
from fairdraw.publish.handouts import handouts, starter_files
from fairdraw.publish.release import release
from fairdraw.sandbox.sandbox import Sandbox, self_check_sandbox
from fairdraw.submissions.prose import HandedOutText, written_answers

R_ANSWERS = Path(__file__).parents[1] / "exercises" / "r" / "answers"

SOURCE = '''
@provided
def square(x):
    return x * x

def secret(x):
    return 17.5 * x

@deterministic(cases=[{"f": square, "x": np.array([2.0, 3.0])}])
def twice_at(f, x):
    """Return twice f(x)."""
    return 2 * f(x)

@example(f=square)
@deterministic(cases=[{"f": secret}])
def at_five(f):
    """Return f(5)."""
    return f(5.0)
'''
BOTH = "twice_at = 1\nat_five = 1"


# Training takes long, so it has a shorter test of its own.
LEFT_OUT = {"training"}
# Each of these takes 20 to 45 CPU seconds, and has only kinds of exercise that other topics have.
if not os.environ.get("FAIRDRAW_EVERY_STARTER"):
    LEFT_OUT |= {
        "change_point",
        "hierarchical",
        "langevin",
        "monte_carlo",
        "processes",
        "tree_mcmc",
    }
TOPICS = [topic for topic in topics() if topic.name not in LEFT_OUT]
# Each release starts three servers, so several topics share one.
STARTERS = 10


@pytest.mark.slow
@pytest.mark.parametrize("number", range(STARTERS))
def test_a_starter_catches_every_declared_mistake_and_its_examples_run(
    number, tmp_path, require, capsys
):
    """`release` itself requires that the solutions pass, the stubs do not, and no secret is in."""
    chosen = TOPICS[number::STARTERS]
    assignment = assignment_from(None).only(e.id for topic in chosen for e in topic.exercises)
    bundle = release(assignment, tmp_path, "python", jobs=1)[0]
    assert bundle.at_grading.keys() <= set(bundle.checked) == set(assignment.exercises)
    _judge_the_mistakes(assignment, tmp_path)
    for topic in chosen:
        _run_the_examples(topic, bundle, require, capsys)


def _judge_the_mistakes(assignment, out):
    judge = Judge(read_assignment(out), seed=0)
    with stand_in_plan(assignment) as plan, Sandbox(plan) as sandbox:
        for variant in (each for task in assignment.tasks for each in declared(task)):
            if variant.role == "mistake":
                result = judge.run(variant.task, variant.program, sandbox, hidden=())
                assert result.outcome in ("failed", "crashed"), (result.id, variant.name)


def _run_the_examples(topic, bundle, require, capsys):
    """In Python, and in R."""
    functions = [exercise for exercise in topic.exercises if _can_be_written(exercise.brief)]
    assert [e for e in topic.exercises if bundle.examples.get(e.id)] == functions
    if not functions:
        return
    for exercise in functions:
        names = {"np": np, exercise.id: exercise.as_answer(exercise.solution)}
        exec(bundle.examples[exercise.id]["python"], names)
        assert re.fullmatch(r"(?s)(?!.*nan).*\S.*", capsys.readouterr().out), exercise.id
    calls = [bundle.examples[exercise.id]["r"] for exercise in functions]
    printed = run_r(require, (R_ANSWERS / f"{topic.name}.R").read_text("utf-8"), *calls)
    assert printed
    assert not re.search("NA|NaN|NULL", printed)


def _can_be_written(brief):
    """A variable has no call, and a fitted model is no literal."""
    return not (brief.is_variable or any(each.r for each in brief.conversions.values()))


def run_r(require, *code):
    command = [require(shutil.which("Rscript"), "R"), "-"]
    script = "\n".join(["pdf(NULL)", *code])  # Or an answer's plots would leave a file behind.
    run = subprocess.run(
        command, input=script, capture_output=True, encoding="utf-8", check=False, timeout=120
    )
    assert not run.returncode, run.stderr
    return run.stdout


def switched_on(text):
    """As a student does it: take one # off each line of each example."""

    def uncommented(example):
        return re.sub(r"(?m)^( *)# ", r"\1", example[0])

    return re.sub(r"(?m)^ *# # A call to try.*(\n *# .*)+", uncommented, text)


def test_the_examples_run_where_they_stand_and_are_nobodys_written_answer(
    course, tmp_path, require, capsys, monkeypatch
):
    assignment = course(BOTH, SOURCE)
    bundle = write_bundle(assignment, tmp_path / "out")
    files = starter_files(assignment, bundle, "python") | starter_files(assignment, bundle, "r")
    assert "print(twice_at(f=given_f, x=np.array([2.0, 3.0])))" in files["answers.py"]
    assert "print(twice_at(f = given_f, x = c(2, 3)))" in files["answers.R"]

    def filled(text, stub, *bodies):
        for body in bodies:
            text = text.replace(stub, body, 1)
        return switched_on(text)

    monkeypatch.setattr("fairdraw.check", lambda function: "")
    cells = nbformat.reads(files["answers.ipynb"], as_version=4).cells
    notebook = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    for code in files["answers.py"], notebook:
        code = filled(code, "raise NotImplementedError", "return 2 * f(x)", "return f(5)")
        exec(code, {"__name__": "__main__"})
        assert capsys.readouterr().out.split() == ["[", "8.", "18.]", "25"]

    chunks = "\n".join(re.findall(r"(?s)```\{r\}\n(.*?)```", files["answers.Rmd"]))
    console = "interactive <- function() TRUE; check <- source <- function(...) invisible()"
    for code in files["answers.R"], chunks:
        code = filled(code, 'stop("not implemented")', "2 * f(x)", "f(5)")
        assert run_r(require, console, code).split() == ["[1]", "8", "18", "[1]", "25"]

    for name in "answers.py", "answers.ipynb", "answers.R", "answers.Rmd":
        (tmp_path / name).write_text(files[name], "utf-8")
        assert written_answers(tmp_path / name, HandedOutText(handouts(assignment))) == ""


def test_a_secret_function_is_in_no_example(course, tmp_path):
    bundle = write_bundle(course("at_five = 1", SOURCE.replace("@example(f=square)", "")), tmp_path)
    assert bundle.examples == {"at_five": {}}
    with pytest.raises(InputError, match="`f` out, so it must be marked @provided"):
        course("at_five = 1", SOURCE.replace("f=square", "f=secret"))


@pytest.fixture
def starter(course, tmp_path):
    """One in which `twice_at` is answered, and `at_five` is checked only at grading."""
    write_bundle(course(BOTH, SOURCE), out := tmp_path / "out")
    (out / "test_answers.py").write_text("import fairdraw\nexercises = fairdraw.Suite()")
    (out / "answers.py").write_text("def twice_at(f, x):\n    return 2 * f(x)\n")
    return out


def run(folder, *arguments):
    command = [sys.executable, "-m", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


@pytest.mark.slow
def test_checking_nothing_is_no_success(starter):
    whole, nothing = (run(starter, "fairdraw", "check", *ids) for ids in ([], ["-e", "at_five"]))
    assert (whole.returncode, nothing.returncode) == (0, 2)
    assert "The total leaves out 1 exercise." in whole.stdout
    assert "nothing was checked: only grading checks at_five" in nothing.stderr
    whole, nothing = (run(starter, "pytest", *ids) for ids in ([], ["-k", "at_five"]))
    assert (whole.returncode, nothing.returncode) == (0, 1)
    assert "1 passed, 1 skipped" in whole.stdout
    assert "nothing was checked" in nothing.stdout


@pytest.mark.parametrize(
    "other",
    ["def twice_at(f, x): return f(x)", "twice_at = lambda f, x: f(x)"],
    ids=["def", "lambda"],
)
def test_of_two_files_that_answer_it_says_which_it_took(starter, other):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(other)])
    nbformat.write(notebook, starter / "answers.ipynb")
    with self_check_sandbox() as sandbox:
        check = SelfCheck(starter, read_assignment(starter), 1, sandbox)
        [result] = check.run().submissions[0].exercises
    assert result.outcome == "passed"
    assert result.notes == [
        "Graded the twice_at at answers.py, line 1, not the one at answers.ipynb, cell 1, line 1."
    ]


@pytest.mark.slow
def test_pytest_says_so_too(starter):
    shutil.copy(starter / "answers.py", starter / "draft.py")
    assert "not the one at draft.py, line 1" in run(starter, "pytest").stdout


def test_a_manual_items_prompt_is_in_the_starter_and_is_nobodys_written_answer(course, tmp_path):
    manual = 'manual = { style = 1, why = { points = 2, prompt = "Why is it so?\\nSay how." } }'
    assignment = course("sample_exponential = 1", settings=manual)
    assert assignment.manual == {"style": 1, "why": 2}
    files = handouts(assignment)
    assert "# Why is it so?\n# Say how.\n" in files["answers.py"]
    for name in "answers.py", "answers.ipynb", "r/answers.Rmd":
        assert "Say how." in files[name]
        (path := tmp_path / Path(name).name).write_text(files[name], "utf-8")
        assert written_answers(path, HandedOutText(files)) == ""
