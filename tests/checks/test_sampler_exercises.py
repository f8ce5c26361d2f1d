import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from fairdraw import UNIFORMS, resampler, sampler
from fairdraw.sandbox.runner import TimedOut

CASES = [{"shape": 2.5, "rate": 0.4}, {"shape": 6.0, "rate": 3.0}]


def gamma(shape, rate, size, rng):
    """Draw from a gamma law."""
    return rng.gamma(shape, 1 / rate, size)


def gamma_law(shape, rate):
    return stats.gamma(shape, scale=1 / rate)


@pytest.fixture(scope="module", params=[gamma_law, None], ids=["a law", "only a solution"])
def five_lines(request):
    return sampler(cases=CASES, law=request.param)(gamma).compile(1)


@pytest.mark.parametrize(
    ("altered", "words"),
    [
        (lambda shape, rate: (shape, 1 / rate), "1 / `rate`"),
        (lambda shape, rate: (rate, shape), "the other way round"),
        (lambda shape, rate: (shape - 1, rate), "`shape` - 1"),
        (lambda shape, rate: (shape, 1), "`rate` = 1"),
    ],
)
def test_slips_are_named_without_being_declared(judge, five_lines, altered, words):
    result = judge(
        five_lines, lambda shape, rate, size, rng: gamma(*altered(shape, rate), size, rng)
    )
    assert words in result.diagnosis


def test_an_unlisted_mistake_is_described_but_not_named(judge, five_lines):
    def sometimes_tripled(shape, rate, size, rng):
        draws = gamma(shape, rate, size, rng)
        return np.where(rng.random(size) < 0.2, 3 * draws, draws)

    result = judge(five_lines, sometimes_tripled)
    assert (result.outcome, result.score, result.diagnosis) == ("failed", 0, None)
    assert "too large" in result.message


def test_a_slip_that_would_never_finish_is_given_up(judge):
    @sampler(cases=[{"p": 0.5}], effect=0.2)
    def wait(p, rng):
        """Count trials."""
        count = 1
        while rng.random() >= p:
            count += 1
        return count

    assert "too large" in judge(wait.compile(1), lambda p, rng: 3 * wait(p, rng)).message


def test_a_faint_declared_mistake_holds_the_pass_back_until_it_is_caught(judge):
    exercise = sampler(law=stats.norm)(documented(lambda size, rng: rng.standard_normal(size)))
    twelve = documented(lambda size, rng: rng.random((12, size)).sum(axis=0) - 6, "Twelve.")
    undeclared = exercise.compile(1)
    exercise.mistake(twelve)
    declared = exercise.compile(1)
    assert "passed" in {judge(undeclared, twelve, seed).outcome for seed in range(4)}
    assert {judge(declared, twelve, seed).diagnosis for seed in range(4)} == {"Twelve."}


def documented(function, doc="A statement."):
    function.__doc__ = doc
    return function


def slow_after(draws):
    def body(shape, rate, size, rng):
        nonlocal draws
        draws -= size
        if draws < 0:
            raise TimedOut("was still running after 60 s")
        return gamma(shape, rate, size, rng)

    return body


def test_running_out_of_time_passes_flagged_only_after_enough_draws(judge):
    compiled = sampler(cases=CASES, law=gamma_law)(gamma).compile(1)
    compiled = replace(compiled, public=replace(compiled.public, pairing=None))
    flagged = judge(compiled, slow_after(15_000))
    assert (flagged.outcome, flagged.cut_short, flagged.draws) == ("passed", True, 10_000)
    assert "A shift of 0.076" in flagged.ruled_out
    assert judge(compiled, slow_after(9_000)).outcome == "timeout"


def test_the_public_part_is_plain_data_with_no_solution_or_mistake(judge):
    exercise = sampler(cases=CASES, may_use=UNIFORMS)(gamma)
    exercise.mistake(
        documented(lambda shape, rate, size, rng: rng.gamma(shape, rate, size), "Scale.")
    )
    stored = pickle.dumps(exercise.compile(1).public)
    assert __name__.encode() not in stored
    compiled = type(exercise.compile(1))(pickle.loads(stored), None)
    assert judge(compiled, gamma).outcome == "passed"
    assert judge(compiled, exercise.mistakes[0]).diagnosis == "Scale."


def test_cases_that_cannot_separate_a_slip_are_reported():
    compiled = sampler(cases=[{"shape": 1.0, "rate": 1.0}], law=gamma_law)(gamma).compile(1)
    spots = " ".join(compiled.public.blind_spots())
    assert "1 / `rate`" in spots
    assert "the other way round" in spots
    assert not sampler(cases=CASES, law=gamma_law)(gamma).compile(1).public.blind_spots()


@pytest.mark.parametrize(
    ("declare", "words"),
    [
        (lambda: sampler(cases=[{"shape": 1}])(gamma), "needs .shape, rate."),
        (lambda: sampler(cases=[])(gamma), "at least one case"),
        (lambda: sampler(cases=CASES, shares=[1])(gamma), "share"),
        (lambda: sampler()(lambda size, rng: 0), "docstring"),
        (lambda: sampler()(documented(lambda size: 0)), "rng"),
        (lambda: sampler(cases=CASES)(gamma).mistake(documented(lambda n: 0)), "must take"),
        (
            lambda: sampler(cases=CASES)(gamma).mistake(lambda shape, rate, size, rng: 0),
            "docstring",
        ),
    ],
)
def test_a_faulty_declaration_says_what_is_wrong(declare, words):
    with pytest.raises(ValueError, match=words):
        declare()


def _estimate_and_error(draw, n):
    if draw[1] < 0:
        raise ValueError("Its standard error is negative.")
    return {"the estimate": draw[0], "the standard error": draw[1]}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda estimate, error: (estimate, error), "No test found"),
        (lambda estimate, error: (estimate, 2 * error), "the standard error are too large"),
        (lambda estimate, error: (estimate, -error), "Its standard error is negative"),
        (lambda estimate, error: estimate, "does not have the form"),
        (lambda estimate, error: (np.nan, error), "NaN"),
    ],
)
def test_a_summary_names_the_quantity_at_fault(judge, change, words):
    @sampler(cases=[{"n": 9}], summary=_estimate_and_error, effect=0.2)
    def estimate(n, rng):
        """Estimate a half."""
        draws = rng.random(n)
        return draws.mean(), draws.std() / 3

    assert words in judge(estimate.compile(1), lambda n, rng: change(*estimate(n, rng))).message


def test_the_quantities_of_a_summary_must_depend_on_each_other_as_the_solutions_do(judge):
    @sampler(summary=lambda draw: {"the dose": draw[0], "the response": draw[1]}, effect=0.2)
    def patient(rng):
        """Pick a patient."""
        dose = rng.integers(8)
        return dose, 50 + 3 * dose

    result = judge(patient.compile(1), lambda rng: (patient(rng)[0], patient(rng)[1]))
    assert "the dose and the response do not depend on each other as they must" in result.message


def _rows_used(resample, data, **case):
    if len(resample) != len(data):
        raise ValueError("a resample has the wrong size")
    return None if np.array_equal(resample, data) else {"the distinct rows": len(set(resample))}


def bootstrap(finish=np.std, rows=14, extra=0, repeats=1, replace=True):
    def body(statistic, data, n_resamples, rng):
        """The standard error."""
        statistic(data)
        resamples = [rng.choice(data, rows, replace) for _ in range(n_resamples + extra)]
        return finish([max(statistic(r) for _ in range(repeats)) for r in resamples])

    return body


@pytest.fixture(scope="module")
def standard_error():
    exercise = resampler(
        cases=[{"statistic": np.mean, "data": np.sqrt(np.arange(14)), "n_resamples": 50}],
        summary=_rows_used,
        answers=lambda values, **case: [values.std(), values.std(ddof=1)],
        effect=0.2,
    )(bootstrap())
    exercise.mistake(documented(bootstrap(np.var), "A variance."))
    exercise.mistake(documented(bootstrap(np.mean), "A mean."))
    return exercise.compile(1)


@pytest.mark.parametrize(
    ("body", "words", "diagnosis"),
    [
        (bootstrap(), "No test found", None),
        (bootstrap(lambda values: np.std(values, ddof=1), repeats=2), "No test found", None),
        (bootstrap(np.var), "its own resamples give", "A variance."),
        (bootstrap(np.max), "its own resamples give", None),
        (bootstrap(rows=13), "the wrong size", None),
        (bootstrap(extra=-1), "49 resamples, not on 50", None),
        (bootstrap(replace=False), "the distinct rows are too large", None),
    ],
)
def test_a_resampler_is_judged_on_its_resamples_and_its_answer(
    judge, standard_error, body, words, diagnosis
):
    result = judge(standard_error, body)
    assert words in result.message
    assert result.diagnosis == diagnosis


@pytest.mark.parametrize("repeats", [1, 2])
def test_resamples_that_equal_each_other_or_the_data_by_chance_still_count(judge, repeats):
    exercise = resampler(
        cases=[{"statistic": np.mean, "data": np.arange(4.0), "n_resamples": 100}],
        summary=_rows_used,
        answers=lambda values, **case: [values.std()],
        effect=0.2,
    )(bootstrap(rows=4))
    assert judge(exercise.compile(1), bootstrap(rows=4, repeats=repeats)).outcome == "passed"


def test_a_mistake_that_was_ranked_among_the_pool_has_no_vote(monkeypatch, judge):
    exercise = sampler(effect=0.1)(documented(lambda size, rng: rng.standard_normal(size)))
    exercise.mistake(documented(lambda size, rng: rng.normal(0.25, 1, size)))
    compiled = exercise.compile(1)
    [rival] = compiled.public.rivals
    monkeypatch.setattr(type(rival), "log_likelihood_ratio", lambda *_: 100.0)
    assert judge(compiled, exercise.solution).outcome == "passed"
