import re
from dataclasses import replace

import msgspec
import numpy as np
import pytest

from fairdraw import estimator
from fairdraw.assignment import pickling
from fairdraw.checks.seeds import stream
from fairdraw.reports.html.pages import exercise_fragment
from fairdraw.reports.records import ExerciseResult
from fairdraw.sandbox.runner import LocalRunner, TimedOut


def tilted(n, rng):
    """Estimate the mean of the density 2x."""
    x = rng.random(n)
    return (x * x).sum() / x.sum()


def squares(n, rng):
    """Estimate the integral of x², with a standard error."""
    terms = rng.random(n) ** 2
    estimate, error = terms.mean(), terms.std() / np.sqrt(n)
    return estimate, error


def chain(n_iter, rng):
    """Run a chain in 12 dimensions."""
    return rng.normal(np.arange(12), 1, (n_iter, 12))


def later_mean(chain, **case):
    return {"the mean": chain[len(chain) // 2 :].mean(axis=0)}


def compiled(solution=tilted, cases=({"n": 400},), **options):
    return estimator(cases=cases, **options)(solution).compile(1)


MEAN = compiled(truth=lambda n: 2 / 3, within=0.05)
ERROR = compiled(squares, truth=1 / 3, standard_errors={"estimate": "error"})
CHAIN = compiled(chain, [{"n_iter": 400}], summary=later_mean)


class Slow(LocalRunner):
    """Each run counts as long, and time runs out after so many."""

    latest_seconds = 5.0

    def __init__(self, function, runs=100, seed=1):
        super().__init__(function, np.random.default_rng(seed))
        self.left = runs

    def call(self, arguments, **options):
        self.left -= 1
        if self.left < 0:
            raise TimedOut("was still running after 60 s")
        return super().call(arguments)


@pytest.mark.parametrize(
    "method",
    [
        lambda n, rng: np.mean(2 * rng.random(n) ** 2) / 2 + np.mean(rng.beta(2, 1, n)) / 2,
        lambda n, rng: [np.sqrt(rng.random(n)).mean()],
        lambda n, rng: np.nan if rng.random() < 0.08 else tilted(n, rng),
    ],
)
def test_any_method_passes_that_lands_within_the_tolerance(judge, method):
    for check in MEAN, compiled():
        assert {judge(check, method, seed).outcome for seed in range(20)} == {"passed"}


@pytest.mark.parametrize(
    ("method", "words"),
    [
        (
            lambda n, rng: tilted(n, rng) / 2,
            r"typically 0.33\d?, which is too small by a factor of",
        ),
        (lambda n, rng: 0.75, r"was in 0 of 7. Yours is always 0.75, which is too large\."),
        (lambda n, rng: rng.normal(2 / 3, 0.3), "varies too much from run to run"),
        (lambda n, rng: np.nan, "NaN or infinite in 7 of them"),
        (lambda n, rng: rng.random(n), r"shape \(400,\), but one number is needed"),
        (lambda n, rng: None, "None, which is not numbers"),
    ],
)
def test_a_failure_says_how_the_runs_fall_short(judge, method, words):
    result = judge(MEAN, method)
    assert result.outcome == "failed"
    assert re.search(words, result.message)
    assert msgspec.json.decode(msgspec.json.encode(result), type=ExerciseResult) == result
    assert ("<svg" in exercise_fragment(result)) != result.wrong_form


@pytest.mark.slow
def test_the_very_effects_that_a_pass_rules_out_are_caught(judge):
    def wrong_by(factor):
        return lambda n, rng: (rng.normal(1 / 3, 0.015), 0.015 * factor)

    claim = judge(ERROR, squares).ruled_out
    assert "half of its runs, or reports an error 1.4 times too large or too small" in claim
    assert {judge(ERROR, wrong_by(f), s).outcome for f in (1.4, 1 / 1.4) for s in range(3)} == {
        "failed"
    }
    on_the_edge = [
        judge(MEAN, lambda n, rng: rng.normal(2 / 3 + 0.05, 0.01), s) for s in range(100)
    ]
    assert sum(result.outcome == "passed" for result in on_the_edge) <= 3


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (
            lambda estimate, error: (estimate, error * 1.1),
            "the standard error is of the right size",
        ),
        (lambda estimate, error: (estimate, error * 20), "Your standard error is too large"),
        (lambda estimate, error: (estimate, error**2), "Your standard error is too small"),
        (lambda estimate, error: (estimate + 0.03, error), "The estimate is too large, by 0.0"),
        (lambda estimate, error: (0.33, 0.01), "the same in every run"),
        (lambda estimate, error: (estimate, np.nan), "NaN or infinite"),
    ],
)
def test_a_standard_error_is_judged_by_its_coverage(judge, change, words):
    result = judge(ERROR, lambda n, rng: change(*squares(n, rng)))
    assert words in result.message
    assert (result.outcome == "passed") == ("right size" in words)
    assert "<svg" in exercise_fragment(result)


def test_a_chain_may_have_any_number_of_rows_but_no_other_columns(judge):
    assert judge(CHAIN, lambda n_iter, rng: chain(n_iter + 1, rng)).outcome == "passed"
    assert judge(CHAIN, lambda n_iter, rng: chain(n_iter // 8, rng)).outcome == "passed"
    assert judge(CHAIN, lambda n_iter, rng: chain(n_iter, rng).T).wrong_form
    result = judge(CHAIN, lambda n_iter, rng: chain(n_iter, rng) + 2 * (np.arange(12) == 4))
    assert "The worst is entry 5 of 12" in result.message
    assert [figure.style for figure in result.evidence] == ["entries", "trace"]


def test_an_approximate_method_is_held_to_a_threshold(judge):
    def fit(target):
        """Approximate the target."""
        return target + 0.01

    def loss(result, target):
        return {"the loss": abs(result - target)}

    cases = [lambda rng: {"target": rng.normal(0, 100)}]
    check = compiled(fit, cases, summary=loss, at_most=0.1)
    assert judge(check, lambda target: target - 0.09).outcome == "passed"
    result = judge(check, lambda target: target + 0.2)
    assert "the loss should be at most 0.1" in result.message
    assert (result.margin.seen, result.margin.limit) == pytest.approx((0.2, 0.1))


def test_a_constant_earns_nothing_unless_the_instructor_says_so(judge):
    result = judge(MEAN, lambda n, rng: 2 / 3)
    assert (result.score, "typed in" in result.doubt) == (None, True)
    assert judge(MEAN, tilted).doubt is None
    assert judge(MEAN, lambda n, rng: tilted(n, np.random.default_rng(1))).outcome == "passed"


def test_a_noisier_method_waits_unless_it_is_biased_or_the_tolerance_is_stated(judge):
    def outcomes(check, bias, sd):
        def method(n, rng):
            return rng.normal(2 / 3 + bias, sd)

        return {judge(check, method, seed).outcome for seed in range(20)}

    default = compiled()
    within = default.public.cases[0].requirements[0].within.item()
    assert outcomes(default, 0, 3 * within) == outcomes(default, 0, 50 * within) == {"ungraded"}
    assert outcomes(default, 6 * within, 3 * within) == {"failed"}
    assert outcomes(default, 1.2 * within, within / 6) == {"failed"}
    assert outcomes(MEAN, 0, 3 * within) == {"failed"}


@pytest.mark.parametrize(("error", "runs"), [(0.02, 1), (0.04, 2)])
def test_a_long_run_is_made_once_or_twice(error, runs):
    result = MEAN.judge(Slow(lambda n, rng: rng.normal(2 / 3 + error, 1e-4)), None)
    assert (result.outcome, result.draws) == ("passed", runs)
    assert "misses in 24 runs of 25" in result.ruled_out


def test_long_runs_rule_out_what_they_say():
    def mostly_off(n, rng):
        return 2 / 3 if rng.random() < 1 / 25 else 0.0

    results = [MEAN.judge(Slow(mostly_off, seed=seed), None) for seed in range(300)]
    assert 0 < sum(result.outcome == "passed" for result in results) <= 15


def test_running_out_of_time_says_how_far_it_got():
    wrong = MEAN.judge(Slow(lambda n, rng: rng.normal(0.5, 0.01), runs=3), None)
    assert wrong.outcome == "timeout"
    assert re.search(r"By then 3 runs had ended.* look wrong.* too small", wrong.message)
    for seed in range(30):
        right = ERROR.judge(Slow(squares, runs=20, seed=seed), None)
        assert (right.outcome, right.cut_short) == ("passed", True)
    assert "Nor may a wrong standard error" in right.ruled_out


def test_a_release_names_a_mistake_without_its_code(judge):
    exercise = estimator(cases=[{"n": 400}], truth=2 / 3, within=0.05)(tilted)

    @exercise.mistake
    def unweighted(n, rng):
        """Weight the draws."""
        return rng.random(n).mean()

    whole = exercise.compile(1)
    released, left_out = whole.public.released(whole.private)
    assert left_out is None
    assert b"rng.random" not in pickling.dumps(released)
    assert judge(released, lambda n, rng: np.median(rng.random(n))).diagnosis == "Weight the draws."
    assert judge(released, lambda n, rng: rng.random(n).mean() / 2).diagnosis is None
    assert judge(released, lambda n, rng: rng.random()).diagnosis is None


def test_the_default_tolerance_is_the_same_for_every_seed():
    one, other = (estimator(cases=[{"n": 400}])(tilted).compile(seed) for seed in (1, 2))
    assert one.public.cases[0].requirements == other.public.cases[0].requirements


def exact(n, rng):
    """Return the mean."""
    return 2 / 3


@pytest.mark.parametrize(
    ("solution", "options", "words"),
    [
        (exact, {}, "give `within`"),
        (tilted, {"within": -1}, "must not be negative"),
        (tilted, {"truth": "big"}, "truth must be finite numbers"),
        (tilted, {"truth": [1, 2]}, "must fit 'the estimate'"),
        (tilted, {"level": 95}, "level must be between"),
        (squares, {"truth": 1 / 3}, "says which quantity it is for: 'estimate', 'error'"),
        (squares, {"truth": {"estimat": 1 / 3}}, "Did you mean"),
        (squares, {"standard_errors": "error"}, "must be a dictionary"),
        (squares, {"standard_errors": {"estimate": "error"}}, "give the truth"),
        (squares, {"truth": 0.3, "intervals": {"estimate": "error"}}, "one interval"),
    ],
)
def test_a_faulty_declaration_is_refused(solution, options, words):
    with pytest.raises((TypeError, ValueError), match=words):
        compiled(solution, **options)


def test_centring_catches_a_bias_within_the_tolerance_but_not_noise_or_slowness():
    def outcome(bias, sd, runs=None):
        def answer(n, rng):
            return rng.normal(bias, sd)

        runner = Slow(answer, runs) if runs else LocalRunner(answer, np.random.default_rng(1))
        return check.judge(runner, np.random.default_rng(2), None).outcome

    def standard(n, rng):
        """Estimate 0."""
        return rng.normal()

    exercise = estimator(cases=[{"n": 1}])(standard)
    check = exercise.compile(1).public
    sd = check.cases[0].requirements[0].within.item() / 6.58
    assert outcome(4.5 * sd, sd) == "passed"
    exercise.demands = replace(exercise.demands, is_centred=True)
    check = exercise.compile(1).public
    assert (outcome(4.5 * sd, sd), outcome(9 * sd, sd)) == ("ungraded", "failed")
    assert outcome(0, 3.5 * sd) == outcome(4.5 * sd, sd, runs=3) == "passed"
    # Noise alone may miss the tolerance and its centring in one run.
    noisy = [LocalRunner(lambda n, rng: rng.normal(0, 30 * sd), stream(n)) for n in range(300)]
    assert {check.judge(each, stream(0), None).outcome for each in noisy} == {"ungraded"}
    exercise.demands = replace(exercise.demands, is_chain=True)
    check = exercise.compile(1).public
    assert outcome(4.5 * sd, sd) == outcome(0, 30 * sd) == "failed"
