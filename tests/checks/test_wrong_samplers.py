"""Wrong samplers fail, and are told what was seen."""

import numpy as np
import pytest
from scipy import stats

from fairdraw import check_draws, check_sampler

NORMAL, UNIFORM, PLANE = stats.norm(), stats.uniform(), stats.multivariate_normal([0, 0])


def randu(size, rng):
    state, states = 2 * int(rng.integers(2**30)) + 1, []
    for _ in range(size):
        state = 65539 * state % 2**31
        states.append(state)
    return np.array(states) / 2**31


def stratified(size, rng):
    return rng.permutation((np.arange(size) + rng.random(size)) / size)


def antithetic(size, rng):
    half = rng.random(size // 2 + size % 2)
    return np.concatenate([half, 1 - half])[:size]


def autoregressive(size, rng):
    noise = rng.standard_normal(size + 1)
    return (noise[1:] + 0.1 * noise[:-1]) / np.hypot(1, 0.1)


def same_signs(size, rng):
    return np.abs(rng.standard_normal((size, 2))) * rng.choice([-1, 1], (size, 1))


def moving_average(lag):
    def sample(size, rng):
        noise = rng.standard_normal(size + lag)
        return (noise[lag:] + 0.3 * noise[:size]) / np.hypot(1, 0.3)

    return sample


def shared_volatility(size, rng):
    noise = rng.standard_normal(size + 7)
    return rng.choice([-1, 1], size) * (noise[7:] + noise[:size]) / np.sqrt(2)


def mirrored(size, rng):
    coins = rng.random((size + 1) // 2) < 0.5
    return np.concatenate([coins, ~coins[::-1]])[:size]


def two_correlations(size, rng):
    x = rng.standard_normal((size, 50))
    x[:, 25] = 0.6 * x[:, 1] + 0.8 * x[:, 25]
    x[:, 7] = -0.6 * x[:, 30] + 0.8 * x[:, 7]
    return x


def sometimes(value, sample):
    return lambda n, rng: np.where(rng.random(n) < 2e-4, value, sample(n, rng))


def evens(size, rng):
    return 2 * rng.integers(500, size=size)


def lists(rate):
    return lambda n, rng: [np.sort(rng.random(count)) for count in rng.poisson(rate, n)]


WRONG = {
    "shifted": (NORMAL, lambda n, rng: rng.normal(0.05, 1, n), "too large"),
    "too wide": (NORMAL, lambda n, rng: rng.normal(0, 1.05, n), "too spread out"),
    "too narrow": (NORMAL, lambda n, rng: rng.normal(0, 0.5, n), "not spread out enough"),
    "far away": (NORMAL, lambda n, rng: rng.normal(-1e9, 1, n), "too small"),
    "infinite": (NORMAL, lambda n, rng: np.full(n, np.inf), "too large"),
    "heavy tails": (NORMAL, lambda n, rng: rng.standard_t(20, n), "should be"),
    "cut off": (
        NORMAL,
        lambda n, rng: stats.truncnorm.rvs(-3.5, 3.5, size=n, random_state=rng),
        "0 of",
    ),
    "rounded": (NORMAL, lambda n, rng: rng.standard_normal(n).round(3), "repeat"),
    "constant": (NORMAL, lambda n, rng: np.full(n, rng.standard_normal()), "draw once"),
    "twice": (NORMAL, lambda n, rng: rng.standard_normal(n).repeat(2)[:n], "comes twice"),
    "sorted": (NORMAL, lambda n, rng: np.sort(rng.standard_normal(n)), "sorted"),
    "reseeded": (NORMAL, lambda n, rng: np.random.default_rng(1).standard_normal(n), "seed"),
    "reseeded coins": (
        stats.bernoulli(0.3),
        lambda n, rng: np.random.default_rng(1).random(n) < 0.3,
        "seed",
    ),
    "a grid": (UNIFORM, lambda n, rng: rng.permutation((np.arange(n) + 0.5) / n), "grid"),
    "stratified": (UNIFORM, stratified, "too evenly"),
    "antithetic": (UNIFORM, antithetic, "not independent"),
    "correlated": (NORMAL, autoregressive, "pairs of neighbours"),
    "lag 3": (NORMAL, moving_average(3), "pairs of draws 3 apart"),
    "lag 1000": (NORMAL, moving_average(1000), "draws 1,000 apart"),
    "volatile at lag 7": (NORMAL, shared_volatility, "draws 7 apart"),
    "mirrored": (stats.bernoulli(0.5), mirrored, "a call's two ends"),
    "a few infinite": (
        NORMAL,
        sometimes(np.inf, lambda n, rng: rng.normal(size=n)),
        "almost none should be",
    ),
    "a few huge": (
        stats.geom(0.3),
        sometimes(2**31 - 1, lambda n, rng: rng.geometric(0.3, n)),
        "almost none should be",
    ),
    "only even": (stats.randint(0, 1000), evens, "remainder"),
    "only even, very wide": (
        stats.geom(1e-7),
        lambda n, rng: rng.geometric(1e-7, n) | 1,
        "remainder",
    ),
    "trusted, only even": (lambda n, rng: rng.integers(1000, size=n), evens, "remainder"),
    "15 bits of 32": (
        stats.randint(0, 2**32),
        lambda n, rng: rng.integers(2**15, size=n) << 17,
        "repeat",
    ),
    "16 bits": (UNIFORM, lambda n, rng: (rng.integers(2**16, size=n) + 0.5) / 2**16, "repeat"),
    "two of 1,225 correlations": (
        stats.multivariate_normal(np.zeros(50)),
        two_correlations,
        "correlation between the 2nd and 26th coordinates",
    ),
    "trusted, two of 1,225 correlations": (
        lambda n, rng: rng.standard_normal((n, 50)),
        two_correlations,
        "do not depend on each other as they must",
    ),
    "RANDU": (UNIFORM, randu, "runs of three"),
    "negative": (
        stats.expon(),
        lambda n, rng: rng.exponential(size=n) - 0.01,
        "none can be below 0",
    ),
    "not whole": (
        stats.poisson(3),
        lambda n, rng: rng.poisson(3, n) + 0.25,
        "not a possible value",
    ),
    "off by one": (stats.poisson(3), lambda n, rng: rng.poisson(3, n) + 1, "1 too large"),
    "one too many": (
        NORMAL,
        lambda n, rng: rng.standard_normal(n + 1),
        "2 values when asked for 1",
    ),
    "NaN": (NORMAL, lambda n, rng: np.full(n, np.nan), "NaN"),
    "correlated coordinates": (
        PLANE,
        lambda n, rng: rng.multivariate_normal([0, 0], [[1, 0.05], [0.05, 1]], n),
        "1st and 2nd coordinates is 0.0",
    ),
    "right margins alone": (PLANE, same_signs, "1st and 2nd coordinates is 0.6"),
    "off the simplex": (stats.dirichlet([1, 1]), lambda n, rng: rng.random((n, 2)), "sums to"),
    "trusted, shifted": (
        lambda n, rng: rng.gumbel(size=n),
        lambda n, rng: rng.gumbel(0.06, 1, n),
        "too large",
    ),
    "trusted, between the atoms": (
        lambda n, rng: rng.poisson(2, n),
        lambda n, rng: rng.poisson(2, n) + 0.3,
        "should be",
    ),
    "trusted vectors": (lambda n, rng: rng.standard_normal((n, 2)), same_signs, "should be"),
    "trusted lists far from zero": (
        lambda n, rng: [1.7e9 + 600 * times for times in lists(2)(n, rng)],
        lambda n, rng: [1.7e9 + 6 * times for times in lists(2)(n, rng)],
        "should be",
    ),
    "trusted lists": (lists(2), lists(2.3), "the length"),
}


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=pytest.mark.slow) if "1,225" in n else n for n in WRONG]
)
def test_a_wrong_sampler_fails_with_telling_words(name):
    law, sample, words = WRONG[name]
    is_slow = "lists" in name or "1,225" in name
    verdict = check_sampler(sample, law, seed=1, effect=0.1 if is_slow else 0.02)
    assert not verdict
    assert words in str(verdict)
    assert verdict._repr_html_()


@pytest.mark.parametrize("name", ["RANDU", "stratified", "a grid", "sorted", "rounded", "shifted"])
def test_an_array_of_wrong_draws_fails(name):
    law, sample, _ = WRONG[name]
    assert not check_draws(sample(30_000, np.random.default_rng(1)), law, seed=1)


@pytest.mark.parametrize(("value", "count"), [(np.inf, 2), (-1e300, 1), (9.0, 3)])
def test_a_few_far_draws_among_many_fail(value, count):
    draws = np.random.default_rng(1).standard_normal(50_000)
    draws[:count] = value
    assert not check_draws(draws, NORMAL, seed=1)


def test_a_law_that_scipy_cannot_draw_from_is_named():
    with pytest.raises(ValueError, match="law has parameters beyond"):
        check_draws(np.zeros(1000), stats.hypergeom(2**56, 2**55, 10), seed=1)


def test_a_doubled_sd_fails_within_200_draws():
    verdict = check_sampler(lambda n, rng: rng.normal(0, 2, n), NORMAL, seed=1)
    assert not verdict.passed
    assert verdict.draws <= 200


def test_a_smaller_effect_catches_what_a_larger_one_lets_pass():
    def nearly(size, rng):
        return rng.spawn(1)[0].normal(0.012, 1, size)  # Its own generator, so it is not paired.

    assert check_sampler(nearly, NORMAL, seed=1, effect=0.1)
    assert not check_sampler(nearly, NORMAL, seed=1, effect=0.01)


def test_a_larger_alpha_rejects_sooner():
    draws = np.random.default_rng(1).normal(0.1, 1, 2000)
    assert check_draws(draws, NORMAL, alpha=1e-12, seed=1)
    assert not check_draws(draws, NORMAL, alpha=0.1, seed=1)


def test_dependence_is_shown_by_a_plot_of_pairs():
    evidence = check_sampler(autoregressive, NORMAL, seed=1).result.evidence
    assert [type(figure).__name__ for figure in evidence] == [
        "Pairs",
        "Histogram",
        "EcdfDifference",
    ]
