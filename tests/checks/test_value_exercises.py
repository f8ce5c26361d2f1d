import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairdraw import deterministic
from fairdraw.exercises.regression import fit_linear
from fairdraw.reports.html.pages import exercise_fragment


def inputs(n, spread=1):
    return lambda rng: {"mean": rng.normal(), "y": spread * rng.normal(size=n)}


@deterministic(cases=[inputs(3), inputs(8)], extreme=[inputs(4, 500)], up_to_constant=["mean"])
def log_likelihood(mean, y):
    """The normal log-likelihood."""
    return np.sum(-((y - mean) ** 2) / 2 - np.log(2 * np.pi) / 2)


@log_likelihood.mistake
def no_half(mean, y):
    """No half."""
    return np.sum(-((y - mean) ** 2) - np.log(2 * np.pi) / 2)


@pytest.mark.parametrize(
    ("body", "score", "words"),
    [
        (no_half, 0, "No half."),
        (lambda mean, y: -log_likelihood(mean, y), 0, "wrong sign"),
        (lambda mean, y: log_likelihood(mean, y) / len(y), 0, "means over"),
        (lambda mean, y: np.exp(log_likelihood(mean, y)), 0, "exponentials"),
        (lambda mean, y: log_likelihood(mean, y) / np.log(10), 0, "0.434294 times"),
        (lambda mean, y: np.sum(-((y - mean) ** 2) / 2), 0.5, "+0.918939 an observation"),
        (lambda mean, y: log_likelihood(mean, y) + 1, 0.5, "all off by exactly +1"),
        (lambda mean, y: np.log(np.exp(log_likelihood(mean, y))), 0.75, "overflows"),
    ],
)
def test_slips_are_named_and_earn_their_share(judge, body, score, words):
    result = judge(log_likelihood.compile(1), body)
    assert (result.outcome, result.score) == ("failed", score)
    assert words in result.diagnosis


@pytest.mark.parametrize("value", [0.0, 1e300, np.nan, None, "text", [1, 2], [[1], [2, 3]], {}])
def test_an_answer_that_ignores_its_inputs_earns_nothing(judge, value):
    result = judge(log_likelihood.compile(1), lambda mean, y: value)
    assert (result.outcome, result.score) == ("failed", 0)
    assert bool(result.diagnosis) == (value is np.nan)


@pytest.mark.parametrize(
    "wrap", [float, np.float32, np.array, lambda x: [x], lambda x: np.array([[x]])]
)
def test_any_container_of_the_right_number_passes(judge, wrap):
    assert (
        judge(log_likelihood.compile(1), lambda mean, y: wrap(log_likelihood(mean, y))).score == 1
    )


def test_inputs_are_fresh_for_each_seed_and_the_smallest_failure_is_shown(judge):
    first, second = (judge(log_likelihood.compile(seed), no_half).evidence[0] for seed in (1, 2))
    assert first.arguments != second.arguments
    assert first.arguments["y"].count(",") == 2


@given(st.integers(0, 10**6))
def test_the_tolerance_follows_the_conditioning(judge, seed):
    def nearly_singular(rng):
        left, right = (np.linalg.qr(rng.normal(size=(3, 3)))[0] for _ in range(2))
        return {"A": left @ np.diag([1, 1e-5, 1e-10]) @ right, "b": rng.normal(size=3)}

    @deterministic(cases=[nearly_singular], rtol=1e-9)
    def solve(A, b):
        """Solve."""
        return np.linalg.solve(A, b)

    compiled = solve.compile(seed)
    assert judge(compiled, lambda A, b: np.linalg.pinv(A) @ b).outcome == "passed"
    assert judge(compiled, lambda A, b: np.linalg.pinv(A, 1e-8) @ b).outcome == "failed"


def test_other_labels_and_declared_conventions_pass(judge):
    @deterministic(cases=[inputs(5)], compare=lambda result, **_: (np.sort(result[0]), result[1]))
    def extremes_and_sd(mean, y):
        """The two extremes in either order, and the sd."""
        return np.array([y.min(), y.max()]), y.std()

    def sample_sd(mean, y):
        return [y.max(), y.min()], y.std(ddof=1)

    assert judge(extremes_and_sd.compile(1), sample_sd).outcome == "failed"
    extremes_and_sd.convention(sample_sd)
    assert judge(extremes_and_sd.compile(1), sample_sd).outcome == "passed"
    assert "not 2 values" in judge(extremes_and_sd.compile(1), lambda mean, y: 1.0).message


@pytest.mark.parametrize("compare", [None, lambda steps, **_: np.sort(steps)])
def test_a_mistake_of_another_shape_is_named(judge, compare):
    @deterministic(cases=[inputs(4)], compare=compare)
    def shifted(mean, y):
        """Add the mean."""
        return y + mean

    @shifted.mistake
    def one_short(mean, y):
        """One short."""
        return y[1:] + mean

    assert judge(shifted.compile(1), one_short).diagnosis == "One short."


@pytest.mark.parametrize("y", [[0.1, 0.2, 0.3], np.array([1.0, 2, 4])])
def test_what_cancels_to_zero_may_round_either_way(judge, y):
    @deterministic(cases=[{"y": y}])
    def residual(y):
        """Sum the residuals."""
        return np.sum(y - np.mean(y))

    assert judge(residual.compile(1), lambda y: 1e-16).outcome == "passed"
    assert judge(residual.compile(1), lambda y: 1e-9).outcome == "failed"


@given(st.integers(0, 10**6))
def test_a_jump_at_a_tie_excuses_nothing(judge, seed):
    @deterministic(cases=[{"y": np.array([0.1, 0.3, 0.3, 0.7]), "at": 0.3}])
    def ecdf(y, at):
        """The share at or below."""
        return np.mean(y <= at)

    assert judge(ecdf.compile(seed), lambda y, at: np.mean(y < at)).outcome == "failed"


@pytest.mark.parametrize("result", [1j, {"a": 1}, "text"])
def test_a_solution_that_returns_no_real_numbers_is_refused(result):
    @deterministic(cases=[{}])
    def odd():
        """Return something odd."""
        return result

    with pytest.raises(TypeError, match="must be real numbers"):
        odd.compile(1)


def test_arguments_may_be_ragged_lists(judge):
    @deterministic(cases=[lambda rng: {"rows": [rng.random(2), rng.random(3)]}])
    def total(rows):
        """Add everything up."""
        return sum(map(sum, rows))

    assert "wrong sign" in judge(total.compile(1), lambda rows: -total(rows)).diagnosis


@pytest.mark.parametrize("rate", [0.6, 1e200, np.nan])
def test_a_wrong_path_is_drawn_beside_the_right_one(judge, rate):
    @deterministic(cases=[inputs(2)], plot=lambda path, **_: {"path": path, "height": path[:, 1]})
    def halve(mean, y):
        """Halve five times."""
        return y * 0.5 ** np.arange(6)[:, None]

    result = judge(halve.compile(1), lambda mean, y: y * rate ** np.arange(6.0)[:, None])
    assert [figure.is_path for figure in result.evidence[1:]] == [True, False]
    assert exercise_fragment(result).count("<svg") == 2


@pytest.mark.parametrize("seed", range(5))
def test_an_unstable_formula_is_named_however_it_is_phrased(judge, seed):
    def by_the_inverse(X, y):
        solved = np.linalg.inv(X.T @ X) @ X.T @ y
        return solved, fit_linear.solution(X, y)[1]

    result = judge(fit_linear.compile(seed), by_the_inverse)
    assert (result.score, "normal equations" in result.diagnosis) == (0.75, True)
