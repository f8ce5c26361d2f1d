"""A failed answer is shown its faulty line, and only the instructor sees the edit."""

import shutil
import subprocess
import sys
import textwrap
import weakref
from pathlib import Path

import cloudpickle
import numpy as np
import pytest
from nbformat import v4

import fairdraw
from fairdraw.assignment.cache import recall
from fairdraw.assignment.catalogue import catalogue
from fairdraw.assignment.tasks import assignment_of
from fairdraw.checks.sampling.check import SamplerCheck
from fairdraw.judge.edits.splices import spliced
from fairdraw.judge.judge import Judge, results_of
from fairdraw.judge.lines import draft_runner, pointing, search, starting, twins
from fairdraw.judge.lines.drafts import Draft, Drafts
from fairdraw.judge.selfcheck import SelfCheck
from fairdraw.reports import jsonfile, text
from fairdraw.reports.html.pages import class_page, exercise_fragment, student_page
from fairdraw.reports.records import Location, Repair
from fairdraw.sandbox.sandbox import self_check_sandbox
from fairdraw.submissions.program import Program, Snippet

SHEET = """
    @deterministic(cases=[{"x": np.array([1.0, 2.5, 4, 9])}, {"x": np.array([0.3, -2, 7])}])
    def variance(x):
        "The unbiased variance."
        return np.var(x, ddof=1)

    @deterministic(cases=[{"x": np.array([1.0, 2.5, 4, 9])}, {"x": np.array([0.3, -2, 7])}])
    def standard_error(x):
        "The standard error of the mean."
        return np.sqrt(np.var(x, ddof=1) / len(x))

    @deterministic(cases=[{"a": 2.0}, {"a": 3.0}], hidden=[{"a": -7.25}])
    def cube(a):
        "The cube."
        return a**3
"""
VARIANCE = """import numpy as np

def variance(x):
    centred = x - np.mean(x)  # <b>é</b>
    total = np.sum(centred**2)
    return total / len(x)
"""
STANDARD_ERROR = """
def standard_error(x):
    return np.sqrt(variance(x) / len(x))
"""


@pytest.fixture(autouse=True)
def _searching(monkeypatch):
    monkeypatch.setattr(pointing, "SLOWEST_LOADING", 2.0)
    monkeypatch.setattr(pointing, "EXCUSED", draft_runner.OutOfWork)
    monkeypatch.setattr(draft_runner, "_SECONDS", 60)  # So that a busy machine changes nothing.


@pytest.fixture
def graded(course, sandbox, tmp_path, require):
    def graded(work, exercises="variance = 1", name="ada.py", settings=""):
        if name.endswith(".R"):
            require(shutil.which("Rscript"), "R")
        (tmp_path / name).write_text(textwrap.dedent(work), "utf-8")
        assignment = course(exercises, SHEET, settings)
        submission = Judge(assignment, seed=1).grade_file("ada", tmp_path / name, sandbox)
        return results_of(assignment, 1, [submission])

    return graded


def only(results):
    [result] = results.submissions[0].exercises
    return result


def test_the_student_sees_the_line_and_the_instructor_the_edit(graded):
    results = graded(VARIANCE)
    result = only(results)
    assert (result.outcome, result.score) == ("failed", 0)
    assert result.location == Location("ada.py", None, 6, "return total / len(x)")
    assert result.repair == Repair(
        "    return total / len(x)", "    return total / (len(x) - 1)", passes=True
    )
    assert "Look at ada.py, line 6:\n  | return total / len(x)" in text.explain(result)
    assert "<ins>    return total / (len(x) - 1)" in class_page(results)

    page = student_page(results, results.submissions[0])
    assert '<mark class="code-line" data-line="6">    <span class="keyword">return</span>' in page
    assert "&lt;b&gt;é&lt;/b&gt;" in page
    for shown in page, exercise_fragment(result), text.explain(result):
        assert "len(x) - 1" not in shown
        assert "One edit" not in shown


@pytest.mark.slow
def test_a_self_check_has_the_line_and_no_edit(course, tmp_path):
    (tmp_path / "ada.py").write_text(VARIANCE, "utf-8")
    with self_check_sandbox() as sandbox:
        results = SelfCheck(tmp_path / "ada.py", course("variance = 1", SHEET), 1, sandbox).run()
    assert only(results).location.line == 6
    assert b"len(x) - 1" not in jsonfile.to_json(results)


@pytest.mark.slow
def test_a_self_check_searches_again_only_once_the_answer_has_changed(
    course, tmp_path, monkeypatch
):
    searches, run = [], search.LineSearch.run
    monkeypatch.setattr(search.LineSearch, "run", lambda *a: searches.append(a) or run(*a))
    lines, assignment = [], course("variance = 1", SHEET)
    for work in VARIANCE, VARIANCE, f"\n{VARIANCE}":
        (tmp_path / "ada.py").write_text(work, "utf-8")
        with self_check_sandbox() as sandbox:
            check = SelfCheck(tmp_path / "ada.py", assignment, None, sandbox)
            lines.append(only(check.run()).location.line)
    assert (lines, len(searches)) == ([6, 6, 7], 2)
    assert b"total / len(x)" in recall("the line of variance")
    assert b"len(x) - 1" not in recall("the line of variance")


@pytest.mark.slow
def test_a_self_check_does_not_import_the_search_until_an_answer_fails():
    code = "import sys, fairdraw.judge.selfcheck; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "fairdraw.judge.lines.pointing" in modules
    assert not {"fairdraw.judge.lines.drafts", "fairdraw.checks.kernels.check"} & {*modules}


@pytest.mark.parametrize(
    ("owner", "name"), [(starting, "Drafts"), (pointing, "listing_at"), (Draft, "repair")]
)
def test_an_error_in_looking_costs_no_grade(graded, monkeypatch, owner, name):
    monkeypatch.setattr(pointing, "EXCUSED", Exception)
    monkeypatch.setattr(owner, name, None)
    result = only(graded(VARIANCE))
    assert (result.outcome, result.score, result.location) == ("failed", 0, None)


def test_twins_give_up_arguments_on_which_a_solution_never_ends_and_go_with_their_check(
    course, monkeypatch
):
    sheet = """
        @sampler(cases=[{"mean": 100, "low": 99.5}])
        def mean_above(mean, low, rng):
            "The mean of some normal draws that are above `low`."
            kept = []
            while len(kept) < 50:
                draws = rng.normal(mean, 1, 200)
                kept += draws[draws > low].tolist()
            return np.mean(kept)
    """
    monkeypatch.setattr(twins, "_MOST_CALLS", 5000)
    [task] = course("mean_above = 1", sheet).tasks
    exercise = task.exercise
    check = SamplerCheck(exercise.brief, exercise.reader, exercise.cases, [], [], None)
    made = weakref.ref(starting._twins(task, check, seed=1))
    assert made()._small_call(0)[0] == {"mean": 100, "low": 99.5}
    del check
    assert made() is None


def test_drafts_that_are_sent_together_give_what_each_would_alone():
    source = "def g(x, y):\n    z = (x + 2) * y\n    return [-z / k for k in range(1, 3)]"
    snippet = Snippet(source, "ada.py")
    drafts = Drafts(Program("g", [snippet]), [snippet], sandbox=None)
    every = [draft for line in drafts.lines for draft in drafts.on(line, rarest=3.5)]
    ordered, sources = drafts.batch(every)
    assert sources.count("") > len(every) / 2

    def result(code, number):
        names = {"np": np, "_draft_": number, "_ticks_": lambda _, values: values}
        try:
            exec(code, names)
            return repr(names["g"](3.0, 7.0))
        except Exception as error:
            return type(error)

    together = compile(sources[0], "", "exec")
    for number, draft in enumerate(ordered[: sources.count("") + 1]):
        assert result(together, number) == result(spliced(source, draft.edit.splices), None)


def test_drafts_that_do_not_parse_together_are_tried_apart(graded):
    work = "def variance(x):\n    m = n = len(x)\n    return sum((x - sum(x) / m) ** 2) / (n + 1)"
    assert only(graded(work)).repair.after.endswith("(n - 1)")


def test_it_can_be_turned_off_and_changes_nothing_else(graded):
    found, off = (only(graded(VARIANCE, settings=s)) for s in ("", "find_lines = false"))
    assert (off.location, off.repair) == (None, None)
    assert (found.message, found.score, found.evidence) == (off.message, off.score, off.evidence)


def test_nothing_is_said_where_no_edit_mends(graded):
    result = only(graded("def variance(x):\n    return x[0] * 3"))
    assert (result.outcome, result.location, result.repair) == ("failed", None, None)


def test_the_search_ends_when_its_work_is_done(graded, monkeypatch):
    monkeypatch.setattr(draft_runner, "WORK", 20_000)
    assert only(graded(VARIANCE)).location is None


@pytest.mark.slow
def test_a_line_of_r_in_a_helper_behind_a_binding(graded):
    work = """
        middle <- function(v) {
        \tlabel <- "é"; sum(v) / (length(v) + 1)
        }
        my.var <- function(values) {
          total <- 0
          for (v in values) total <- total + (v - middle(values))^2
          list(variance = total / (length(values) - 1), n = length(values))
        }
    """
    result = only(graded(work, name="ada.R"))
    assert result.binding.found_by == "search"
    assert result.location.line == 3
    assert result.repair.after == '\tlabel <- "é"; sum(v) / (length(v) + 0)'
    assert result.listing.language == "r"


def test_a_notebook_names_the_cell(graded):
    cells = [v4.new_code_cell(source) for source in VARIANCE.split("\n\n")]
    result = only(graded(v4.writes(v4.new_notebook(cells=cells)), name="ada.ipynb"))
    assert result.location == Location("ada.ipynb", 2, 4, "return total / len(x)")


def test_an_answer_that_fails_through_another_is_told(graded):
    results = graded(VARIANCE + STANDARD_ERROR, "standard_error = 1\nvariance = 1")
    caller, helper = results.submissions[0].exercises
    assert (caller.caused_by, helper.caused_by) == ("variance", None)
    assert caller.location == helper.location
    assert "fails only because it calls your answer to `variance`" in text.explain(caller)


@pytest.mark.slow
def test_a_helper_is_not_blamed_for_all_where_the_caller_is_wrong_too(graded):
    work = VARIANCE + STANDARD_ERROR.replace("np.sqrt", "np.exp")
    caller, _ = graded(work, "standard_error = 1\nvariance = 1").submissions[0].exercises
    assert caller.caused_by is None
    assert "`variance`, which does not pass either" in caller.notes[0]


def test_the_line_of_a_hidden_failure_is_hidden_too(graded):
    results = graded("def cube(a):\n    size = abs(a)\n    return size**3", "cube = 1")
    result = only(results)
    assert (result.location, result.listing, result.repair) == (None, None, None)
    assert result.withheld.location.line == 2
    assert "abs" not in student_page(results, results.submissions[0])


def test_an_edit_is_not_said_to_pass_if_it_fails_a_hidden_case(graded):
    result = only(graded("def cube(a):\n    size = abs(a)\n    return size**2", "cube = 1"))
    assert (result.location.line, result.repair.passes) == (3, False)


@pytest.mark.parametrize(
    ("name", "work"),
    [
        (
            "ada.py",
            "def variance(x):\n    n = 0\n    while True:\n        for _ in x:\n            n = 1",
        ),
        (
            "ada.R",
            "variance <- function(x) {\n  n <- 0\n  repeat {\n    for (v in x) n <- 1\n  }\n}",
        ),
    ],
)
def test_a_timeout_shows_the_loop_that_was_running(graded, monkeypatch, name, work):
    monkeypatch.setattr(draft_runner, "WORK", 250_000)
    result = only(graded(work, name=name, settings="cpu_seconds = 0.2\nexact_names = true"))
    assert (result.outcome, result.location.line, result.line_is_faulty) == ("timeout", 3, False)
    assert f"It was running in {name}, line 3" in text.explain(result)


@pytest.mark.parametrize(
    ("name", "work"),
    [
        (
            "ada.py",
            "import numpy as np\ndef sample_exponential(rate, size, rng):\n"
            "    u = rng.random(size)\n    return -np.log(u) * rate",
        ),
        (
            "ada.R",
            "\nsample_exponential <- function(rate, size) {\nu <- runif(size)\n-log(u) * rate\n}",
        ),
    ],
)
@pytest.mark.slow
def test_a_sampler_gets_the_same_line_every_time(graded, name, work):
    first, second = (only(graded(work, "sample_exponential = 1", name)) for _ in range(2))
    assert first == second
    assert first.location.line == 4
    assert first.repair.after.endswith("log(u) / rate")


@pytest.mark.slow
@pytest.mark.parametrize(
    "draws", ["np.random.default_rng(1).random(size)", "rng.exponential(1, size)"]
)
def test_a_fixed_seed_or_a_forbidden_call_has_its_line_with_no_edit(graded, monkeypatch, draws):
    monkeypatch.delattr(draft_runner.DraftRunner, "results")
    work = f"import numpy as np\ndef sample_exponential(rate, size, rng):\n    u = {draws}\n"
    result = only(graded(f"{work}    return -np.log(u) / rate", "sample_exponential = 1"))
    assert (result.outcome, result.location.line, result.repair) == ("failed", 3, None)


@pytest.mark.slow
def test_a_kernel_in_r_is_shown_where_a_value_is_made_and_not_where_it_is_passed_on(graded):
    work = """
        log_scale_metropolis_step <- function(log_target, x, step_size) {
          y <- x * exp(step_size * rnorm(1))
          jacobian <- log(x) - log(y)
          if (log(runif(1)) < log_target(y) - log_target(x) + jacobian) y else x
        }
    """
    result = only(graded(work, "log_scale_metropolis_step = 1", "ada.R"))
    assert result.repair.after == "  jacobian <- log(y) - log(x)"


BOOTSTRAP = """
    import numpy as np
    def bootstrap_standard_error(statistic, data, n_resamples, rng):
        n, values = len(data), []
        for _ in range(n_resamples):
            values.append(statistic(data[rng.choice(%s)]))
        return %s
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("parts", "line"),
    [(("n, n, replace=False", "np.std(values)"), 6), (("n, n", "np.var(values)"), 7)],
)
def test_a_resampler_is_shown_its_line_before_its_statistic_or_after(graded, parts, line):
    result = only(graded(BOOTSTRAP % parts, "bootstrap_standard_error = 1"))
    assert (result.location.line, result.line_is_faulty) == (line, True)


@pytest.mark.slow
def test_a_line_is_not_blamed_for_needing_more_than_a_few_resamples(graded, monkeypatch):
    monkeypatch.setattr(draft_runner, "WORK", 700_000)
    work = BOOTSTRAP % ("n - 1, n", "np.std(values) + 0 * values[30]")
    result = only(graded(work, "bootstrap_standard_error = 1"))
    assert result.outcome == "failed"
    assert result.location is None or result.location.line == 6


@pytest.mark.slow
def test_a_timeout_in_r_is_traced_after_drafts_have_been_tried(graded, monkeypatch):
    monkeypatch.setattr(draft_runner, "WORK", 400_000)
    work = """
        sample_exponential <- function(rate, size) {
          while (size > 5) rate <- rate
          runif(size) + 7
        }
    """
    settings = "cpu_seconds = 0.5\nexact_names = true"
    result = only(graded(work, "sample_exponential = 1", "ada.R", settings))
    assert (result.outcome, result.location.line) == ("timeout", 3)


def uniforms(size, rng):
    return rng.random(size) / 2


def waits(rate, size, rng):
    return -np.log(uniforms(size, rng)) / rate


@pytest.mark.slow
def test_a_live_function_is_shown_the_line_of_its_helper():
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    result = fairdraw.check(waits, "sample_exponential", seed=1).result
    assert (result.location.file, result.repair) == ("test_lines.py", None)
    assert result.location.code == "return rng.random(size) / 2"


def shifted(a, log="log.txt", thesis="thesis.txt"):
    Path(log).write_text("called", "utf-8")
    return a**3 + 10.5 * a


@pytest.mark.slow
def test_no_edit_of_a_live_function_changes_the_students_files(course, tmp_path, monkeypatch):
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    course("cube = 1", SHEET)
    monkeypatch.chdir(tmp_path)
    Path("thesis.txt").write_text("years of work", "utf-8")
    result = fairdraw.check(shifted, "cube", assignment="course", seed=1).result
    assert result.outcome == "failed"
    assert Path("log.txt").read_text("utf-8") == "called"
    assert Path("thesis.txt").read_text("utf-8") == "years of work"


@pytest.mark.slow
@pytest.mark.parametrize("has_solutions", [True, False])
def test_a_missing_jacobian_is_found_with_the_solution_and_without(
    graded, monkeypatch, has_solutions
):

    if not has_solutions:
        monkeypatch.setattr(starting, "_twins", lambda *_: None)
    work = """
        import numpy as np
        def log_scale_metropolis_step(log_target, x, step_size, rng):
            y = x * np.exp(step_size * rng.normal())
            log_ratio = log_target(y) - log_target(x)
            return y if np.log(rng.random()) < log_ratio else x
    """
    result = only(graded(work, "log_scale_metropolis_step = 1"))
    assert result.location.line == 5
    assert result.repair.after.endswith("+ np.log(y) - np.log(x)")


@pytest.mark.slow
def test_a_mend_stands_though_the_work_runs_out_within_a_costly_case(sandbox, tmp_path):
    (tmp_path / "ada.py").write_text(
        "import math\n"
        "def sample_poisson(rate, size, rng):\n"
        "    counts = []\n"
        "    for _ in range(size):\n"
        "        count, total = 0, math.log(rng.random())\n"
        "        while total > -rate:\n"
        "            count, total = count + 1, total + math.log(rng.random())\n"
        "        counts.append(count)\n"
        "    return sorted(counts)\n"
    )
    judge = Judge(assignment_of("", [catalogue()["sample_poisson"]]), seed=11)
    [result] = judge.grade_file("ada", tmp_path / "ada.py", sandbox).exercises
    assert (result.line_is_faulty, result.location.line) == (True, 9)
