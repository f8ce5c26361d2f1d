"""An assignment fits a built-in exercise to an existing sheet."""

import pytest

from fairdraw.assignment.catalogue import catalogue
from fairdraw.errors import InputError


def test_an_existing_sheet_is_graded_unchanged(course, grade):
    assignment = course(
        """[exercises.sample_exponential]
        points = 2
        function = "my_exp"
        parameters = ["size", "rate"]
        cases = [{ rate = 2 }]
        may_use = "Any"
        effect = 0.1
        """
    )
    answer = "def my_exp(m, lam): return np.random.exponential(%s, m)"
    right, wrong = grade(assignment, answer % "1 / lam", answer % "lam")
    assert (right.id, right.score) == ("my_exp", 2)
    assert right.draws < 5000
    assert wrong.message.startswith("my_exp(rate=2.0)")
    assert "mean `rate`" in wrong.diagnosis
    assert assignment.tasks[0].exercise.brief.template.startswith("def my_exp(size, rate, rng)")
    assert "Use only" not in assignment.tasks[0].exercise.brief.statement
    assert catalogue()["sample_exponential"].brief.may_use == {"uniform"}


def test_lists_become_the_arrays_that_the_solution_takes(course, grade):
    assignment = course(
        """[exercises.logistic_log_likelihood]
        points = 1
        cases = [{ theta = [1, 2], X = [[1, 0], [0.5, 1]], y = [0, 1] }]
        rtol = 0.01
        """
    )
    answer = "def logistic_log_likelihood(theta, X, y):\n    t = X @ theta\n    return "
    answer += "%s * (y @ t - np.log1p(np.exp(t)).sum())"
    near, far = grade(assignment, answer % 1.001, answer % 1.1)
    assert (near.score, near.message, far.score) == (1, "Right on every input: 1 in all.", 0)


def test_a_case_keeps_the_functions_of_the_first(course):
    [task] = course("metropolis_step = { points = 1, cases = [{ step_size = 1 }] }").tasks
    original = catalogue()["metropolis_step"].cases[0]
    assert task.declared.cases == [original | {"step_size": 1.0}]


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("cases = [{ scale = 2 }]", "gives (scale), but needs (rate)"),
        ('cases = [{ rate = "two" }]', "rate must be a number"),
        ("cases = []", "at least one case"),
        ('function = "my exp"', "cannot be the name of a function"),
        ('parameters = ["n", "rate"]', "it must list rate and may list size"),
        ('may_use = ["normals"]', "Did you mean 'normal'?"),
        ("effect = 5", "between 0.001 and 0.5"),
        ("rtol = 0.1", "only a deterministic exercise"),
    ],
)
def test_a_faulty_override_names_the_file_the_key_and_the_cause(course, option, words):
    with pytest.raises(InputError) as error:
        course(f"sample_exponential = {{ points = 1, {option} }}")
    assert f"assignment.toml: {option.split()[0]} for sample_exponential: " in str(error.value)
    assert words in str(error.value)


def test_cases_that_the_law_refuses_are_bad_input(course, grade):
    with pytest.raises(InputError, match="cannot be compiled as the assignment sets it"):
        grade(course("sample_exponential = { points = 1, cases = [{ rate = -1 }] }"), "")


def test_a_sheets_order_outranks_names_that_mean_something_else_there(course, grade):
    options = 'parameters = ["size", "n", "p"], may_use = "any", effect = 0.1'
    answer = "def sample_binomial(n, size, p): return np.random.binomial(size, p, n)"
    assert grade(course(f"sample_binomial = {{ points = 1, {options} }}"), answer)[0].score == 1
