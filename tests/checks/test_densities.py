"""Samplers whose target is known only by its log-density, up to a constant."""

import math
import pickle
import re

import numpy as np
import pytest
from scipy import special, stats

from fairdraw import check_sampler, sampler
from fairdraw.assignment.instructor_code import judge_solution
from fairdraw.stats.density import LogDensity
from fairdraw.stats.quadrature import integrate
from fairdraw.stats.spokes import Spokes


def normal(size, rng):
    return rng.standard_normal(size)


def plane(size, rng):
    return rng.standard_normal((size, 2))


def log_banana(x):
    return -(x[0] ** 2) / 2 - (x[1] - x[0] ** 2 / 2) ** 2 / 2


def banana(shift=0.0, sd=1.0):
    def sample(size, rng):
        first = rng.standard_normal(size)
        return np.column_stack([first + shift, rng.normal(first**2 / 2, sd)])

    return sample


HIDDEN_MODE = stats.Mixture([stats.Normal(), stats.Normal(mu=333.3, sigma=0.5)], weights=[0.9, 0.1])


@pytest.mark.parametrize(
    ("log_density", "law"),
    [
        (lambda x: 1e4 - x * x / 2, stats.norm()),
        (lambda x: -((x - 1e6) ** 2) / 2e-4, stats.norm(1e6, 0.01)),
        (lambda x: -((x * 1e12) ** 2) / 2, stats.norm(0, 1e-12)),
        (lambda x: -0.7 * np.log(x) - x, stats.gamma(0.3)),
        (lambda x: -math.log(x * (1 - x)) / 2, stats.beta(0.5, 0.5)),
        (lambda x: -0.75 * np.log1p(2 * x * x), stats.t(0.5)),
        (lambda x: 0 if 0.3 <= x <= 2.7 else -np.inf, stats.uniform(0.3, 2.4)),
        (lambda x: -abs(x - 0.1), stats.laplace(0.1)),
        (HIDDEN_MODE.logpdf, HIDDEN_MODE),
    ],
)
def test_quadrature_gives_the_law_even_from_a_pilot_of_another(log_density, law):
    pilot = normal(200, np.random.default_rng(1))
    found = integrate(LogDensity.fit(log_density, np.abs(pilot)), pilot)
    levels = np.array([1e-6, 0.001, 0.3, 0.5, 0.95, 0.999])
    assert law.cdf(found.icdf(levels)) == pytest.approx(levels, abs=1e-6)
    assert found.cdf(found.icdf(levels)) == pytest.approx(levels, abs=1e-8)
    assert found.support() == pytest.approx(law.support())


def test_one_number_is_judged_as_by_its_law():
    def gamma(shape):
        return lambda size, rng: rng.gamma(shape, size=size)

    def verdict(sample):
        return check_sampler(sample, log_density=lambda x: 2 * np.log(x) - x, seed=1, effect=0.05)

    assert re.match("A shift of 0.05 sd.* cannot see", verdict(gamma(3)).result.ruled_out)
    assert "too large" in str(verdict(gamma(3.15)))
    assert "none can be below 0" in str(verdict(normal))


RIGHT = {
    "a banana": (banana(), log_banana),
    "one point at a time": (plane, lambda x: -np.sum(x**2) / 2),
    "a column": (lambda n, rng: rng.normal(size=(n, 1)), lambda x: -(x[0] ** 2) / 2),
    "matrices": (lambda n, rng: rng.normal(size=(n, 2, 2)), lambda x: -np.trace(x @ x.T) / 2),
    "heavy tails": (lambda n, rng: rng.standard_cauchy((n, 2)), lambda x: -np.log1p(x**2).sum(-1)),
    "counts": (
        lambda n, rng: rng.poisson(3, n) * 1.0,
        lambda k: k * np.log(3) - special.gammaln(k + 1),
    ),
    "a count and a number": (
        lambda n, rng: np.column_stack([rng.poisson(3, n), rng.random(n)]),
        lambda x: stats.poisson.logpmf(x[0], 3) + stats.uniform.logpdf(x[1]),
    ),
    "exact zeros": (
        lambda n, rng: rng.gamma(0.01, size=(n, 2)),
        lambda x: (-0.99 * np.log(x) - x).sum(-1),
    ),
}


@pytest.mark.parametrize("name", RIGHT)
def test_right_draws_pass_and_are_told_what_was_not_seen(name):
    sample, log_density = RIGHT[name]
    assert (
        "cannot see"
        in check_sampler(sample, log_density=log_density, seed=1, effect=0.2).result.ruled_out
    )


def test_ranks_are_uniform_whatever_the_pilot():
    rng = np.random.default_rng(1)
    pilot = 0.7 * plane(300, rng) + 1
    ranks = Spokes.fit(LogDensity.fit(log_banana, pilot), pilot, rng).ranks(
        banana()(20_000, rng), rng
    )
    assert min(stats.kstest(ranks[name], "uniform").pvalue for name in ranks.dtype.names) > 1e-3


@pytest.mark.parametrize(
    ("sample", "log_density", "words"),
    [
        (banana(sd=1.05), log_banana, "ranked among points nearby"),
        (plane, lambda x: np.log(x[0]) - x @ x, "where the density is 0"),
        (lambda n, rng: normal(n, rng)[:, None] * [1, 2], log_banana, "follows from the others"),
        (lambda n, rng: rng.poisson(3.1, n), stats.poisson(3).logpmf, "too large"),
        (lambda n, rng: np.full(n, np.nan), lambda x: -x * x, "returned NaN"),
        (lambda n, rng: plane(n, rng).T, log_banana, "one draw per row"),
    ],
)
def test_wrong_draws_fail(sample, log_density, words):
    verdict = check_sampler(sample, log_density=log_density, seed=1)
    assert not verdict
    assert words in verdict.result.message


@pytest.mark.slow
def test_the_shift_that_a_pass_states_is_caught():
    def verdict(shift, seed):
        return check_sampler(banana(shift), log_density=log_banana, seed=seed, effect=0.08)

    shift = float(re.match(r"A shift of ([\d.]+) sd", verdict(0, 0).result.ruled_out)[1])
    assert sum(bool(verdict((-1) ** seed * shift, seed)) for seed in range(20)) <= 1


@pytest.mark.parametrize(
    ("sample", "log_density", "words"),
    [
        (normal, None, "either a law or a log_density"),
        (normal, stats.norm(), "must be a function"),
        (normal, lambda x: -x, "no finite integral.* towards -inf"),
        (normal, stats.norm.pdf, "the logarithm"),
        (normal, lambda x: -np.log(abs(x)) - x * x, "cannot be integrated near"),
        (normal, lambda x: np.nan, "at every point"),
        (normal, lambda x: np.inf, "overflow"),
        (normal, lambda x: None, "must return one number"),
        (normal, lambda x: x[1], "raised IndexError"),
        (normal, lambda x: np.random.default_rng().random(), "the same value"),
        (plane, lambda x: -(x**2) / 2, "must return one number"),
        (plane, lambda x: -x @ np.ones(3), "raised ValueError"),
        (plane, lambda x: -(x[0] ** 2), r"no finite integral.* x\[1\]"),
        (plane, lambda x: -np.inf, "at every draw"),
    ],
)
def test_a_bad_density_is_named(sample, log_density, words):
    with pytest.raises((ValueError, TypeError), match=words):
        check_sampler(sample, log_density=log_density, seed=1)


def exercise(log_density, shape=()):
    @sampler(cases=[{"sd": 0.5}, {"sd": 3}], log_density=log_density, effect=0.1)
    def sample(sd, size, rng):
        """Draw normal values."""
        return rng.normal(0, sd, (size, *shape))

    return sample


@pytest.mark.parametrize("shape", [(), (2,)])
def test_an_exercise_judges_by_its_density_and_keeps_no_code(judge, shape):
    declared = exercise(lambda x, sd: -np.dot(x, x) / 2 / sd**2, shape)
    compiled = declared.compile(1)
    assert judge(compiled, declared.solution).outcome == "passed"
    assert "square of `sd`" in judge(compiled, lambda sd, **rest: declared(sd**2, **rest)).diagnosis
    assert __name__.encode() not in pickle.dumps(compiled.public)


def test_a_solution_that_does_not_follow_its_density_is_found_out():
    def wider(x, sd):
        return -np.dot(x, x) / 3 / sd**2

    assert judge_solution(exercise(wider), exercise(wider).compile(1), 1).outcome == "failed"
    with pytest.raises(ValueError, match="the solution's draws do not follow log_density"):
        exercise(wider, (2,)).compile(1)


def test_a_density_that_does_not_take_the_case_is_refused():
    with pytest.raises(TypeError, match=r"must take \(a point, sd\)"):
        exercise(lambda sd: lambda x: -x * x / sd)
