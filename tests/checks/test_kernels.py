import re
from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy import stats

from fairdraw import check_kernel, kernel
from fairdraw.assignment.catalogue import catalogue
from fairdraw.checks.brief import Brief
from fairdraw.checks.kernels.exercise import KernelPlan
from fairdraw.checks.kernels.target import Target
from fairdraw.checks.kernels.walks import ShadowRunner
from fairdraw.reference.hierarchical import gamma_shape_density
from fairdraw.reference.metropolis import log_scale_step

NORMAL, RHO = stats.norm(), 0.5
PAIR = stats.multivariate_normal([0, 0], [[1, RHO], [RHO, 1]])
QUICK = {"seed": 1, "effect": 0.15}


def metropolis(size):
    def step(x, rng):
        proposal = x + size * rng.standard_normal(np.shape(x))
        return np.where(rng.random(np.shape(x)) < np.exp((x**2 - proposal**2) / 2), proposal, x)

    return step


def gibbs(x, rng, stale=False, order=(0, 1)):
    given = x.copy() if stale else x
    for i in order:
        x[..., i] = rng.normal(RHO * given[..., 1 - i], np.sqrt(1 - RHO**2))
    return x


def test_a_systematic_scan_passes_although_it_is_not_reversible():
    """A rank test that assumes reversibility rejects this (Gandy and Scott)."""
    assert check_kernel(gibbs, PAIR, **QUICK)


@pytest.mark.slow
def test_a_kernel_that_barely_moves_passes_unless_mixing_is_required():
    verdict = check_kernel(metropolis(1e-3), NORMAL, **QUICK)
    assert verdict
    assert "too slowly for this pass to say anything" in verdict.result.ruled_out
    assert "mixes too slowly" in str(check_kernel(metropolis(1e-3), NORMAL, mixing=0.05, **QUICK))
    assert check_kernel(metropolis(2), NORMAL, mixing=0.05, **QUICK)


def test_a_kernel_that_never_moves_is_told_so():
    for options, passes in (
        ({}, False),
        ({"mixing": 0}, True),
        ({"mixing": 0.05}, False),
        ({"shadow": metropolis(1)}, False),
    ):
        verdict = check_kernel(lambda x, rng: x, NORMAL, **QUICK, **options)
        assert verdict.passed == passes
        assert "never moved" in verdict.result.message


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (lambda x, rng: x * np.nan, "returned NaN"),
        (lambda x, rng: x + np.inf, "infinite"),
        (lambda x, rng: x[0], "changed the state's shape from (2,) to ()"),
        (lambda x, rng: (x, True), "returned 2 values (an array of shape (2,), one number), but"),
        (lambda x, rng: None, "returned None"),
        (lambda x, rng: gibbs(x, rng, stale=True), "in the long run"),
    ],
)
def test_a_broken_kernel_is_told_what_it_did(step, words):
    verdict = check_kernel(step, PAIR, **QUICK)
    assert not verdict
    assert words in verdict.result.message


def test_shadowing_holds_a_kernel_to_the_stated_algorithm():
    assert check_kernel(metropolis(1), NORMAL, shadow=metropolis(1), **QUICK)
    assert "a right one moves in 7" in str(
        check_kernel(metropolis(2), NORMAL, shadow=metropolis(1), **QUICK)
    )
    assert not check_kernel(lambda x, rng: gibbs(x, rng, order=(1, 0)), PAIR, shadow=gibbs, **QUICK)


def test_staying_put_up_to_rounding_is_a_tie():
    def rounded(x, rng):
        return np.log(np.exp(metropolis(3)(x, rng)))

    assert check_kernel(rounded, NORMAL, shadow=metropolis(3), **QUICK)


@pytest.mark.parametrize("states", [[0, 1, 2], ["a", "b", "c"]])
@pytest.mark.parametrize("corrected", [True, False])
def test_discrete_states(states, corrected):
    weights = dict(zip(states, [0.2, 0.3, 0.5], strict=True))

    def step(x, rng):
        proposal = states[rng.integers(3)]
        return proposal if not corrected or rng.random() * weights[x] < weights[proposal] else x

    def exact(size, rng):
        return rng.choice(states, size, p=list(weights.values())).tolist()

    assert check_kernel(step, exact, **QUICK).passed == corrected


@dataclass
class Point:
    place: np.ndarray
    side: int


@pytest.mark.slow
@pytest.mark.parametrize("stale", [False, True])
@pytest.mark.parametrize("summary", [None, lambda p: {"the product": p.place.prod()}])
def test_structured_states(stale, summary):
    def exact(size, rng):
        return [Point(place, int(rng.integers(2))) for place in PAIR.rvs(size, random_state=rng)]

    def step(point, rng):
        point.place, point.side = gibbs(point.place, rng, stale), int(rng.integers(2))
        return point

    assert check_kernel(step, exact, summary=summary, seed=1, effect=0.3).passed != stale


@pytest.mark.parametrize(
    ("posterior", "right"),
    [
        (lambda y, rng: rng.normal(y.sum() / 5, 5**-0.5), True),
        (lambda y, rng: rng.normal(y.sum() / 5, 1 / 5), False),
        (lambda y, rng: rng.normal(), False),
    ],
    ids=["exact", "variance for sd", "the prior"],
)
def test_a_posterior_sampler_is_calibrated_against_its_simulator(posterior, right):
    def simulate(mean, rng):
        return rng.normal(mean, 1, 4)

    verdict = check_kernel(lambda x, y, rng: posterior(y, rng), NORMAL, simulate=simulate, **QUICK)
    assert verdict.passed == right


def test_data_in_a_list_still_shows_a_sampler_that_ignores_it():
    def simulate(mean, rng):
        return rng.normal(mean, 1, 4).tolist()

    assert not check_kernel(lambda x, y, rng: rng.normal(), NORMAL, simulate=simulate, **QUICK)


def test_a_median_that_is_an_atom_can_be_crossed():
    assert check_kernel(
        lambda x, rng: rng.random() < 0.7, stats.bernoulli(0.7), mixing=0.1, **QUICK
    )


def test_whole_states_keep_their_type_and_may_not_become_fractions():
    def flips(size, rng):
        return rng.random((size, 3)) < 0.5

    def summary(x):
        return {"the tails": np.sum(~x)}

    assert check_kernel(lambda x, rng: flips(1, rng)[0], flips, summary=summary, **QUICK)
    fractions = check_kernel(
        lambda x, rng: rng.poisson(3) + rng.random(), stats.poisson(3), **QUICK
    )
    assert "whole numbers" in str(fractions)


def test_shadowing_holds_far_from_zero():
    def step(x, rng):
        return metropolis(2)(x - 1e6, rng) + 1e6

    assert check_kernel(step, stats.norm(1e6), shadow=step, **QUICK)


@pytest.mark.parametrize(
    ("result", "words"),
    [
        (None, "returned None"),
        ({"a": 0, "b": 0}, "changed the state's shape"),
        ({"a": np.nan}, "NaN"),
    ],
)
def test_a_broken_structured_state_is_described(result, words):
    def exact(size, rng):
        return [{"a": value} for value in rng.random(size)]

    assert words in str(check_kernel(lambda x, rng: result, exact, **QUICK))


def test_the_habitual_diagnostics_are_shown_as_information():
    page = check_kernel(metropolis(2), NORMAL, **QUICK)._repr_html_()
    for words in "Trace", "Autocorrelation", "Ranks", "independent draws", "For information only":
        assert words in page


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        ((3, NORMAL), {}, "step must be"),
        ((gibbs, 3), {}, "sample_target must be"),
        ((gibbs, lambda size, rng: 1.0), {}, "sample_target must return"),
        ((gibbs, lambda size, rng: np.full(size, np.nan)), {}, "NaN"),
        ((gibbs, lambda size, rng: [object()] * size), {}, "give a summary"),
        ((gibbs, PAIR), {"summary": lambda x: {"x": x}}, "summary must give one number"),
        ((gibbs, NORMAL), {"summary": lambda x: {"x": np.log(x)}}, "not NaN"),
        ((gibbs, PAIR), {"shadow": lambda x, rng: int("broken")}, "broken"),
        ((gibbs, PAIR), {"steps": 0}, "steps"),
        ((gibbs, PAIR), {"mixing": 2}, "mixing"),
        ((gibbs, PAIR), {"alpha": 0}, "alpha"),
    ],
)
def test_nonsense_raises_an_error_that_names_it(arguments, options, words):
    with pytest.raises((TypeError, ValueError), match=words):
        check_kernel(*arguments, **options)


def chain(keep=lambda old, new: True):
    def body(x, n, rng):
        """Rejected proposals count too."""
        rows = []
        for _ in range(n):
            old, x = x, metropolis(2)(x, rng)
            rows += [x] * bool(keep(old, x))
        return rows

    return body


def test_a_whole_chain_is_checked_and_its_mistake_named(judge):
    options = {
        "shadow": lambda x, rng: metropolis(2)(x, rng),
        "length": "n",
        "steps": 3,
        "effect": 0.2,
    }
    exercise = kernel(target=lambda size, rng: rng.standard_normal(size), **options)(chain())
    accepted_only = exercise.mistake(chain(lambda old, new: old != new))
    compiled = exercise.compile(1)
    assert judge(compiled, chain()).outcome == "passed"
    assert judge(compiled, accepted_only).diagnosis == "Rejected proposals count too."


def test_a_mistake_is_named_although_its_ranks_depend_on_each_other(judge):
    def right(x, rng):
        """Step by 2."""
        return metropolis(2)(x, rng)

    def timid(x, rng):
        """Too timid."""
        return metropolis(0.2)(x, rng)

    exact = {"target": lambda size, rng: rng.standard_normal(size)}
    exercise = kernel(**exact, shadow=metropolis(2), steps=4, effect=0.1)(right)
    exercise.mistake(timid)
    assert judge(exercise.compile(1), timid).diagnosis == "Too timid."


def test_a_slip_in_an_argument_is_named_without_being_declared(judge):
    @kernel(
        cases=[{"width": 2.5}],
        target=lambda size, rng, width: rng.standard_normal(size),
        shadow=lambda x, rng, width: metropolis(width)(x, rng),
        effect=0.1,
    )
    def step(width, x, rng):
        """Take one step."""
        return metropolis(width)(x, rng)

    result = judge(step.compile(1), lambda width, x, rng: step(width**2, x, rng))
    assert "the square of `width`" in result.diagnosis


def test_an_exercise_that_staying_put_would_pass_is_refused():
    with pytest.raises(ValueError, match="staying put"):
        kernel(target=lambda size, rng: rng.random(size))


# The long run. These kernels step all their chains at once, so that many runs are affordable.


def together(step, runs, effect=0.05, shadow=None, alpha=1e-6):
    """The results of one compiled check of a standard normal target."""
    rng = np.random.default_rng(1)
    target = Target({}, "x", lambda size, rng: rng.standard_normal(size))
    check = KernelPlan([target], 1, None, shadow, None, alpha, effect).compile(
        Brief("step", "", ()), rng
    )
    return [check.judge(ShadowRunner(step, rng), rng, None) for _ in range(runs)]


def converging_to(mean, sd, size):
    return lambda x, rng: mean + sd * metropolis(size)((x - mean) / sd, rng)


@pytest.mark.slow
@pytest.mark.parametrize(("size", "is_slow"), [(2.4, False), (0.2, True)])
def test_the_very_errors_that_a_pass_rules_out_are_caught(size, is_slow):
    [result] = together(metropolis(size), 1)
    mean, percent = map(
        float, re.findall(r"([\d.]+)(?: sd in the mean|% in the sd)", result.ruled_out)
    )
    assert ("mixes slowly" in result.ruled_out) == is_slow == ((mean, percent) != (0.05, 5))
    errors = [(mean, 1), (-mean, 1), (0, 1 + percent / 100), (0, 1 - percent / 100)]
    runs = 3 if is_slow else 15
    results = [r for error in errors for r in together(converging_to(*error, size), runs)]
    assert np.mean([result.outcome == "failed" for result in results]) >= 0.9


@pytest.mark.slow
def test_a_right_kernel_seldom_fails_although_one_recording_serves_every_run():
    results = together(metropolis(2), 150, effect=0.25, shadow=metropolis(2), alpha=0.1)
    assert sum(result.outcome != "passed" for result in results) <= 15


def test_a_failure_gives_the_chains_figures_beside_the_right_ones():
    [result] = together(converging_to(0, 1.3, 1), 1, effect=0.1, shadow=metropolis(2.4))
    # On a normal target, a step of s sd is accepted with probability (2/π)·arctan(2/s).
    chain = result.chain
    assert chain.acceptance.found == pytest.approx(0.70, abs=0.06)
    assert chain.acceptance.right == pytest.approx(0.442, abs=0.01)
    assert (chain.sd.found, chain.sd.right) == pytest.approx((1.3, 1), abs=0.1)
    assert "where a right one moves in 44%" in result.message
    assert "x is too spread out" in result.message
    assert "too wide" in [difference.kind for difference in result.differences]


def test_a_walk_that_always_accepts_fails():
    verdict = check_kernel(lambda x, rng: x + 0.2 * rng.standard_normal(), NORMAL, **QUICK)
    assert "too spread out" in verdict.result.message
    assert verdict.result.evidence[0].values[-1] > 1.5


def test_a_kernel_that_is_wrong_only_in_the_tails_fails():
    def never_far_out(x, rng):
        new = metropolis(2.4)(x, rng)
        return np.where(abs(new) > 3, x, new)

    [result] = together(never_far_out, 1)
    assert result.outcome == "failed"


def test_a_rare_step_out_of_the_laws_own_support_fails():
    def step(x, rng):
        return -0.001 if rng.random() < 0.002 else rng.exponential()

    assert "rules out, such as -0.001" in str(check_kernel(step, stats.expon(), **QUICK))


def test_a_coordinate_that_never_moves_fails_unless_that_is_allowed():
    def first_only(x, rng):
        return gibbs(x, rng, order=[0])

    assert "x[1] never moved" in str(check_kernel(first_only, PAIR, **QUICK))
    assert check_kernel(first_only, PAIR, mixing=0, seed=1, effect=0.5)


@pytest.mark.slow
def test_a_kernel_that_fixes_its_own_seed_is_told_so():
    verdict = check_kernel(
        lambda x, rng: metropolis(2)(x, np.random.default_rng(1)), NORMAL, **QUICK
    )
    assert "set a seed" in verdict.result.diagnosis


# States and data of varying form


@pytest.mark.slow
@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, sd: rng.normal(0, sd, rng.poisson(2)),
        lambda rng, sd: 0 if rng.random() < 0.7 else rng.normal(0, sd),
        lambda rng, sd: None if rng.random() < 0.3 else {"slope": rng.normal(0, sd)},
    ],
    ids=["length", "whole or not", "None"],
)
def test_states_may_vary_in_length_and_type(draw):
    def exact(size, rng):
        return [draw(rng, 1) for _ in range(size)]

    assert check_kernel(lambda x, rng: draw(rng, 1), exact, seed=1, effect=0.3)
    assert not check_kernel(lambda x, rng: draw(rng, 3), exact, seed=1, effect=0.3)


@pytest.mark.slow
def test_data_may_vary_in_length():
    def simulate(mean, rng):
        return rng.normal(mean, 1, rng.poisson(3))

    def step(mean, y, rng):
        return rng.normal(y.sum() / (1 + len(y)), (1 + len(y)) ** -0.5)

    assert check_kernel(step, NORMAL, simulate=simulate, seed=1, effect=0.3)


@pytest.mark.slow
@pytest.mark.parametrize("arranged", [np.stack, np.column_stack, tuple])
def test_a_regression_that_ignores_its_data_fails_without_a_summary(arranged):
    def simulate(slope, rng):
        x = rng.normal(size=10)
        return arranged([x, slope * x + rng.normal(size=10)])

    assert not check_kernel(lambda x, data, rng: rng.normal(), NORMAL, simulate=simulate, **QUICK)


# The catalogue


def unpaired(id):
    compiled = catalogue()[id].compile(1)
    return replace(compiled, public=replace(compiled.public, pairing=None))


@pytest.mark.slow
@pytest.mark.parametrize(("factor", "words"), [(0.9, "10% too small"), (1.1, "10% too large")])
def test_a_step_size_that_is_a_tenth_off_is_named(judge, factor, words):
    right = catalogue()["metropolis_step"]
    result = judge(
        unpaired(right.id), lambda step_size, **rest: right(step_size=factor * step_size, **rest)
    )
    assert f"`step_size` about {words}" in result.diagnosis


@pytest.mark.slow
def test_another_order_of_updates_is_named_without_being_declared(judge):
    def beta_first(failures, times, alpha_prior, beta_prior, step_size, x, rng):
        beta = rng.gamma(beta_prior[0] + len(times) * x[0], 1 / (beta_prior[1] + x[2:].sum()))
        rates = rng.gamma(x[0] + failures, 1 / (beta + times))
        density = gamma_shape_density(alpha_prior, np.asarray(beta), rates)
        return np.array([log_scale_step(density, x[0], step_size, rng), beta, *rates])

    assert "another order" in judge(unpaired("pump_failures_step"), beta_first).diagnosis


@pytest.mark.slow
def test_leaving_the_support_names_only_the_mistake_that_is_there(judge):
    exercise = catalogue()["hmc_step"]
    compiled, mistakes = unpaired(exercise.id), {m.__name__: m for m in exercise.mistakes}
    for name, words in ("accepts_nan", "NaN"), ("always_accepts", "overwrite `x`"):
        result = judge(compiled, exercise.variant(mistakes[name]))
        assert words in result.diagnosis


@pytest.mark.slow
def test_the_script_of_a_failure_shows_the_fault(judge, capsys):
    exercise = catalogue()["metropolis_step"]
    mistake = exercise.mistakes[0]
    exec(judge(unpaired(exercise.id), mistake).call, {exercise.id: mistake})
    yours, right = (float(line.split()[-1]) for line in capsys.readouterr().out.splitlines()[1:])
    assert abs(yours / right - 1) > 0.3
