"""A right answer passes in another form, and a wrong form is told what came and what was wanted."""

from collections import namedtuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from fairdraw import deterministic, sampler
from fairdraw.sandbox.runner import Stopped, TimedOut

Fit = namedtuple("Fit", "centre spread")


def data(rng):
    return {"x": rng.normal(5, 2, 6)}


def by_names(x):
    """Summarise."""
    mean, sd = x.mean(), x.std()
    return mean, sd


def by_dictionary(x):
    """Summarise."""
    return {"mean": x.mean(), "sd": x.std()}


def by_namedtuple(x):
    """Summarise."""
    return Fit(x.mean(), x.std())


def nameless(x):
    """Return (mean, sd)."""
    return x.mean(), x.std()


@pytest.mark.parametrize(
    ("solution", "names"),
    [
        (by_names, ("mean", "sd")),
        (by_dictionary, ("mean", "sd")),
        (by_namedtuple, ("centre", "spread")),
        (nameless, ("", "")),
    ],
)
def test_results_are_named_by_the_solution_and_never_by_the_statement(judge, solution, names):
    exercise = deterministic(cases=[data])(solution)
    assert exercise.brief.result_names == names
    compiled = exercise.compile(1)
    assert judge(compiled, lambda x: {"SD": x.std(), "m": x.mean()}).outcome == "passed"
    assert judge(compiled, lambda x: (x.std(), x.mean())).outcome == "failed"


def test_a_result_that_bears_one_of_the_exercises_names_is_held_to_it(judge):
    compiled = deterministic(cases=[data])(by_names).compile(1)
    assert judge(compiled, lambda x: {"sd": x.mean(), "m": x.std()}).outcome == "failed"


def test_a_students_own_name_means_the_same_on_every_input(judge):
    compiled = deterministic(cases=[data])(by_names).compile(1)
    keys = ["a", "b"]

    def wavering(x):
        keys.reverse()
        return dict(zip(keys, by_names(x), strict=True))

    assert judge(compiled, wavering).outcome == "failed"


@pytest.mark.parametrize("returns", ["mean", ("mean",), ("x", "X"), ("a", "")])
def test_faulty_names_of_results_are_refused(returns):
    with pytest.raises((TypeError, ValueError), match="returns"):
        deterministic(cases=[data], returns=returns)(nameless)


def log_sum_exp(x):
    """Return log Σ exp(x)."""
    return np.logaddexp.reduce(x)


def large(rng):
    return {"x": rng.normal(900, 2, 6)}


@given(st.integers(0, 10**6))
@pytest.mark.parametrize(
    "blur", [lambda v: round(v, 4), lambda v: float(f"{v:.4g}"), lambda v: v + 2e-5]
)
def test_four_digits_pass_with_a_note_and_two_do_not(judge, blur, seed):
    compiled = deterministic(cases=[data], extreme=[large])(log_sum_exp).compile(seed)
    near = judge(compiled, lambda x: blur(log_sum_exp(x)))
    assert (near.score, "four digits" in near.notes[0]) == (1, True)
    assert judge(compiled, log_sum_exp).notes == []
    assert judge(compiled, lambda x: 1.002 * log_sum_exp(x)).score == 0


@pytest.mark.parametrize("tolerance", [{"rtol": 1e-7}, {"atol": 1e-9}])
def test_an_exercises_own_tolerance_is_kept_to(judge, tolerance):
    compiled = deterministic(cases=[data], **tolerance)(log_sum_exp).compile(1)
    assert judge(compiled, lambda x: log_sum_exp(x) + 2e-5).score == 0


def test_four_digits_do_not_pass_where_a_known_mistake_has_them(judge):
    exercise = deterministic(cases=[data])(log_sum_exp)

    @exercise.mistake
    def padded(x):
        """Padded."""
        return log_sum_exp(x) + 1e-4

    assert judge(exercise.compile(1), padded).diagnosis == "Padded."
    assert judge(exercise.compile(1), lambda x: round(log_sum_exp(x), 4)).score == 0


def test_rounding_excuses_nothing_that_extreme_inputs_are_there_to_catch(judge):
    exercise = deterministic(cases=[data], extreme=[large])(log_sum_exp)
    assert judge(exercise.compile(1), lambda x: np.log(np.exp(x).sum()).round(4)).score == 0.75

    @exercise.mistake
    def drifts(x):
        """Drifts."""
        return log_sum_exp(x) + (0.01 if x[0] > 100 else 0)

    assert judge(exercise.compile(1), lambda x: round(drifts(x), 4)).score == 0.75


def test_large_counts_and_tiny_values_get_no_leeway(judge):
    @deterministic(cases=[data])
    def count(x):
        """Count."""
        return np.floor(1e7 * x)

    @deterministic(cases=[data])
    def likelihood(x):
        """Multiply."""
        return 1e-9 * x.prod() / 5**6

    assert judge(count.compile(1), lambda x: count(x) + 1).score == 0
    assert judge(likelihood.compile(1), lambda x: 0.0).score == 0


def test_compare_sees_a_result_before_its_shape_is_judged(judge):
    @deterministic(cases=[{"a": 2.0}], compare=lambda path, a: path[-1])
    def iterates(a):
        """Converge to the root."""
        return [a, 1.5, a**0.5]

    compiled = iterates.compile(1)
    assert judge(compiled, lambda a: [a, 3, 2, 1.5, a**0.5]).outcome == "passed"
    assert "1.5, where 1.414" in judge(compiled, lambda a: [a, 1.5]).message
    assert "one number, but an array of shape (3,)" in judge(compiled, lambda a: a**0.5).message


@pytest.mark.parametrize(
    ("body", "came"),
    [
        (lambda rng: rng.random(), "one number"),
        (lambda rng: (rng.random(5), 0.5, 0.1), "3 values (an array of shape (5,), one number,"),
    ],
)
def test_a_draw_that_a_summary_cannot_read_is_set_beside_a_right_one(judge, body, came):
    @sampler(summary=lambda d: {"the estimate": d[0], "the error": d[1]}, effect=0.2)
    def estimate(rng):
        """Estimate."""
        return rng.random(), rng.random()

    message = judge(estimate.compile(1), body).message
    assert f"It is {came}" in message
    assert message.endswith("where a right one is 2 numbers.")


def test_a_summarys_failed_operation_is_not_taken_for_its_authors_words(judge):
    def summary(draw):
        first, second = draw
        return {"the sum": first + second}

    @sampler(summary=summary, effect=0.2)
    def pair(rng):
        """Draw two."""
        return rng.random(2)

    assert "unpack" not in judge(pair.compile(1), lambda rng: rng.random(3)).message


@pytest.mark.parametrize(
    ("error", "least", "shift", "outcome", "is_noted"),
    [
        (Stopped, 2, 0, "passed", True),
        (Stopped, 2, 1, "failed", True),
        (Stopped, 3, 0, "crashed", False),
        (TimedOut, 2, 0, "timeout", False),
    ],
)
def test_a_crash_at_size_one_alone_has_its_law_judged(
    judge, error, least, shift, outcome, is_noted
):
    @sampler(law=stats.norm, effect=0.2)
    def normal(size, rng):
        """Draw normals."""
        return rng.normal(size=size)

    def fussy(size, rng):
        if size < least:
            raise error("raised an error")
        return rng.normal(shift, size=size)

    result = judge(normal.compile(1), fussy)
    assert result.outcome == outcome
    assert any(note.startswith("normal(size=1) raised") for note in result.notes) == is_noted
