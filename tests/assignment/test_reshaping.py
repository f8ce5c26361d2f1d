"""An assignment asks for less than a catalogue exercise does, and keeps its known mistakes."""

import numpy as np
import pytest

from fairdraw.assignment.released import read_release
from fairdraw.errors import InputError
from fairdraw.judge.audit.audit import audit
from fairdraw.publish.release import release

RESHAPED = """
[exercises.unit_gauss]
exercise = "sample_normal"
points = 1
fixed = { mean = 0, sd = 1 }
effect = 0.2

[exercises.sample_exponential]
points = 1
parameters = ["rate"]
effect = 0.2

[exercises.low_shape]
exercise = "sample_gamma"
points = 1
statement = "Draw `size` gammas whose `shape` is below 1."
cases = [{ shape = 0.3 }, { shape = 0.6 }]
fixed = { rate = 2 }
effect = 0.2

[exercises.gibbs_bivariate_normal_step]
points = 1
any_kernel = true
effect = 0.3

[exercises.leapfrog]
points = 1
fixed = { n_steps = 3 }
"""


def brief_of(assignment):
    return assignment.tasks[0].exercise.brief


@pytest.mark.parametrize(
    "options",
    ["fixed = { mean = 0, sd = 3 }", 'parameters = ["size"], cases = [{mean = 0, sd = 3}]'],
)
def test_an_argument_with_one_value_is_left_out(course, grade, options):
    assignment = course(
        f'sample_normal = {{ points = 1, may_use = "any", effect = 0.1, {options} }}'
    )
    answer = "def sample_normal(n): return np.random.normal(0, %s, n)"
    right, wrong = grade(assignment, answer % 3, answer % 3**0.5)
    assert (right.score, wrong.score) == (1, 0)
    assert wrong.message.startswith("sample_normal():")
    assert "variance" in wrong.diagnosis
    brief = brief_of(assignment)
    assert brief.template.startswith("def sample_normal(size, rng):")
    assert "sample_normal <- function(size) {" in brief.template_in("r")
    assert "`sd` is always 3.0" in " ".join(brief.statement_in("r").split())


def test_one_draw_per_call(course, grade):
    assignment = course('sample_exponential = { points = 1, parameters = ["rate"], effect = 0.1 }')
    answer = "def sample_exponential(lam): return -np.log(np.random.random()) %s lam"
    right, wrong = grade(assignment, answer % "/", answer % "*")
    assert (right.score, wrong.score) == (1, 0)
    assert "mean `rate`" in wrong.diagnosis
    assert "each call returns one draw" in brief_of(assignment).statement
    check = assignment.tasks[0].declared.compile(0).public
    call = check.small_calls(np.random.default_rng(0))[0]
    assert (list(call.arguments), call.fits(0.5), call.fits(np.ones(7))) == (["rate"], True, False)


def test_one_exercise_under_two_names_with_statements_of_their_own(course):
    assignment = course(
        """low = { exercise = "sample_gamma", points = 1, statement = "Shapes below 1." }
        high = { exercise = "sample_gamma", points = 2, cases = [{ shape = 6, rate = 2 }] }"""
    )
    low, high = (task.declared for task in assignment.tasks)
    assert (low.id, low.brief.summary, high.id) == ("low", "Shapes below 1.", "high")
    assert low.mistakes == high.mistakes != []


@pytest.mark.slow
def test_any_valid_kernel_passes_but_one_that_hardly_moves_does_not(course, grade):
    entry = "gibbs_bivariate_normal_step = { points = 1%s }"
    solution = course(entry % "").tasks[0].declared
    head = f"def {solution.id}({', '.join(solution.parameters)}):\n    "
    backwards = """for i in 1, 0:
        x[i] = rng.normal(rho * x[1 - i], np.sqrt(1 - rho**2))
    return x"""
    bodies = [backwards, "return x", "return x + 1e-9 * rng.normal()", "return rng.normal(size=2)"]
    assert grade(course(entry % ""), head + backwards)[0].score == 0
    results = grade(course(entry % ", any_kernel = true"), *(head + body for body in bodies))
    assert [result.score for result in results] == [1, 0, 0, 0]
    assert "never moved" in results[1].message


def test_a_fixed_function_and_a_sheets_data_are_globals(course):
    brief = brief_of(
        course(
            """[exercises.metropolis_step]
            points = 1
            cases = [{ step_size = 1 }]
            parameters = ["x", "step_size"]
            globals = { rain = [1, 0, 2] }"""
        )
    )
    assert brief.parameters == ("x", "step_size", "rng")
    assert (brief.globals["rain"].sum(), callable(brief.globals["log_target"])) == (3, True)
    assert "may use `rain` and `log_target`" in brief.statement


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ('sample_normal = { parameters = ["size"]', "give it one value under `fixed`"),
        ('sample_normal = { parameters = ["mean", "sd", "sd"]', "must list mean, sd and may"),
        ("sample_normal = { fixed = { men = 0 }", "Did you mean 'mean'?"),
        ('sample_normal = { fixed = { sd = "one" }', "sd must be a number"),
        ("sample_normal = { fixed = { sd = 1 }, cases = [{ mean = 0, sd = 2 }]", "sd is fixed"),
        ("sample_normal = { any_kernel = true", "only a kernel exercise"),
        ('sample_normal = { statement = " "', "it is empty"),
        ('sample_normal = { globals = { "a b" = 1 }', "cannot be the name of a global"),
        ("sample_normal = { globals = { day = 2024-01-01 }", "holds a date"),
        ('twice = { exercise = "sample_gama"', "Did you mean 'sample_gamma'?"),
        ('percentile_interval = { parameters = ["data", "level"]', "must list statistic"),
    ],
)
def test_a_faulty_reshaping_is_refused_with_its_cause(course, entry, words):
    with pytest.raises(InputError) as error:
        course(entry + ", points = 1 }")
    assert words in str(error.value)


@pytest.mark.slow
def test_reshaped_exercises_pass_their_audit_and_can_be_released(course, grade, tmp_path):
    assignment = course(RESHAPED)
    audits = audit(assignment, seed=1, jobs=1, mutate=False)
    assert [a.id for a in audits if not a.sound] == []
    assert any(row.passes_a_narrower_task for row in audits[0].declared)

    release(assignment, tmp_path / "starter", "python", jobs=1)
    released = read_release(tmp_path / "starter")
    assert len(released.tasks) == 5
    answer = "def sample_exponential(rate): return -np.log(np.random.random()) / rate"
    assert grade(released.only(["sample_exponential"]), answer)[0].score == 1
