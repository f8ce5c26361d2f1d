"""Right samplers pass, however awkward their floating point."""

import numpy as np
import pytest
from scipy import special, stats

from fairdraw import check_draws, check_sampler

NUMPY = {
    "beta": ((2, 3), stats.beta(2, 3)),
    "binomial": ((20, 0.3), stats.binom(20, 0.3)),
    "chisquare": ((3,), stats.chi2(3)),
    "exponential": ((2,), stats.expon(scale=2)),
    "f": ((4, 9), stats.f(4, 9)),
    "gamma": ((2.5, 2), stats.gamma(2.5, scale=2)),
    "geometric": ((0.2,), stats.geom(0.2)),
    "gumbel": ((1, 2), stats.gumbel_r(1, 2)),
    "hypergeometric": ((30, 20, 15), stats.hypergeom(50, 30, 15)),
    "integers": ((-3, 40), stats.randint(-3, 40)),
    "laplace": ((1, 2), stats.laplace(1, 2)),
    "logistic": ((1, 2), stats.logistic(1, 2)),
    "lognormal": ((1, 0.5), stats.lognorm(0.5, scale=np.e)),
    "logseries": ((0.7,), stats.logser(0.7)),
    "negative_binomial": ((4, 0.3), stats.nbinom(4, 0.3)),
    "noncentral_chisquare": ((3, 2), stats.ncx2(3, 2)),
    "noncentral_f": ((4, 9, 2), stats.ncf(4, 9, 2)),
    "normal": ((1, 2), stats.norm(1, 2)),
    "pareto": ((2.5,), stats.lomax(2.5)),
    "poisson": ((30,), stats.poisson(30)),
    "power": ((2.5,), stats.powerlaw(2.5)),
    "random": ((), stats.uniform()),
    "rayleigh": ((2,), stats.rayleigh(scale=2)),
    "standard_cauchy": ((), stats.cauchy()),
    "standard_exponential": ((), stats.expon()),
    "standard_gamma": ((0.5,), stats.gamma(0.5)),
    "standard_normal": ((), stats.norm()),
    "standard_t": ((4,), stats.t(4)),
    "triangular": ((0, 1, 4), stats.triang(0.25, scale=4)),
    "uniform": ((-1, 3), stats.uniform(-1, 4)),
    "vonmises": ((0, 2), stats.vonmises(2)),
    "wald": ((2, 3), stats.invgauss(2 / 3, scale=3)),
    "weibull": ((1.5,), stats.weibull_min(1.5)),
    "zipf": ((2,), stats.zipf(2)),
}


def test_the_table_lists_every_univariate_generator_of_numpy():
    others = "bit_generator bytes choice dirichlet permutation permuted shuffle spawn".split()
    methods = [name for name in dir(np.random.Generator) if not name.startswith(("_", "multi"))]
    assert set(methods) - set(others) == set(NUMPY)


@pytest.mark.parametrize("name", NUMPY)
def test_numpy_passes_against_scipy(name):
    parameters, law = NUMPY[name]
    draws = getattr(np.random.default_rng(1), name)(*parameters, size=150_000)
    assert check_draws(draws, law, seed=1)


class ZeroInflated(stats.rv_continuous):
    def _cdf(self, x):
        return 1 - 0.6 * np.exp(-x)

    def _ppf(self, q):
        return np.maximum(np.log(0.6 / (1 - q)), 0)


class Censored(stats.rv_continuous):
    """A normal whose values between 0 and `top` are all reported as 0."""

    def _cdf(self, x, top):
        return special.ndtr(np.where((x >= 0) & (x < top), top, x))

    def _ppf(self, q, top):
        return censor(special.ndtri(q), top)


def censor(x, top):
    return np.where((x > 0) & (x < top), 0, x)


def remainder_last(n, rng):
    first = rng.dirichlet([0.1] * 3, n)[:, :2]
    return np.column_stack([first, 1 - first.sum(axis=1)])


def own(law):
    return law, lambda n, rng: law.rvs(size=n, random_state=rng)


def single(law):
    return law, lambda n, rng: law.rvs(size=n, random_state=rng).astype(np.float32)


def trusted(sample):
    return sample, sample


def pinned(n, rng):
    walk = np.cumsum(rng.standard_normal((n, 4)), axis=1)
    return walk - np.arange(1, 5) / 4 * walk[:, -1:]


def centred(n, rng, dtype=float):
    steps = rng.standard_normal((n, 4), dtype)
    return np.cumsum(steps - steps.mean(axis=1, keepdims=True), axis=1)


def waits(n, rng):
    """Half are zero, but for the error of a subtraction."""
    arrival, wait = rng.random(n), np.maximum(rng.standard_normal(n), 0)
    return (arrival / 3 + wait) * 3 - arrival - 2 * wait


def widened(law):
    return law, lambda n, rng: single(law)[1](n, rng).astype(float)


class Unsolved(stats.rv_continuous):
    def _cdf(self, x):
        return special.ndtr(x)

    def _ppf(self, q):
        if np.any(q > 0.9999):
            raise ValueError("solver cannot continue")
        return special.ndtri(q)


def arrivals(n, rng):
    return [np.sort(rng.random(count)) for count in rng.poisson(1.5, n)]


LISTED = stats.rv_discrete(values=([-0.1, 0.3, 7.0], [0.5, 0, 0.5]))
FAR = stats.norm(1e5, 1)
BUFFER = np.empty(400_000)
FLAT = (np.eye(5) + 0.7) * np.outer([1, 2, 0, 1, 3], [1, 2, 0, 1, 3])

AWKWARD = {
    "gamma with exact zeros": own(stats.gamma(0.01)),
    "gamma, mostly zeros": own(stats.gamma(0.001, scale=1e5)),
    "beta with exact ones": own(stats.beta(0.1, 0.1)),
    "beta that piles up next to one": own(stats.beta(0.05, 0.07)),
    "float32 normal": (stats.norm(), lambda n, rng: rng.standard_normal(n, dtype=np.float32)),
    "float32 uniform": (stats.uniform(), lambda n, rng: rng.random(n, dtype=np.float32)),
    "float32 gamma": (stats.gamma(0.05), lambda n, rng: rng.standard_gamma(0.05, n, np.float32)),
    "float32 far from zero": single(stats.norm(1000.1, 1)),
    "float32 beta": single(stats.beta(0.1, 0.1)),
    "float32 in a list": (stats.norm(50), lambda n, rng: np.float32(rng.normal(50, 1, n)).tolist()),
    "float32 atoms": single(LISTED),
    "float32 large counts": single(stats.geom(1e-8)),
    "31 bits": (stats.expon(), lambda n, rng: -np.log((rng.integers(1, 2**31, n)) / 2**31)),
    "infinity from a coarse zero": (
        stats.expon(),
        lambda n, rng: np.append(rng.exponential(size=n - 1), np.inf),
    ),
    "narrow and far from zero": own(stats.norm(1e9, 1e-3)),
    "a few floats wide": own(stats.norm(1e15, 1)),
    "tiny": own(stats.norm(0, 1e-200)),
    "very heavy tails": own(stats.pareto(0.01)),
    "Lévy": own(stats.levy()),
    "heavy on both sides": own(stats.t(0.2)),
    "huge Poisson": own(stats.poisson(1e12)),
    "huge range": own(stats.randint(0, 2**62)),
    "rare geometric": own(stats.geom(1e-9)),
    "heavy Zipf": own(stats.zipf(1.5)),
    "always zero": own(stats.bernoulli(0)),
    "always ten": own(stats.binom(10, 1)),
    "almost never one": own(stats.bernoulli(1e-5)),
    "shifted lattice": (stats.poisson(3, loc=0.5), lambda n, rng: rng.poisson(3, n) + 0.5),
    "shifted by a tenth": (stats.poisson(3, 0.1), lambda n, rng: rng.poisson(3, n) + 0.1),
    "shifted, with no end": (
        stats.skellam(3, 2, loc=0.5),
        lambda n, rng: rng.poisson(3, n) - rng.poisson(2, n) + 0.5,
    ),
    "round a circle": (stats.vonmises(2, loc=1), lambda n, rng: rng.vonmises(1, 2, n)),
    "large float32 in a list": (
        stats.norm(1e8, 1e4),
        lambda n, rng: np.float32(rng.normal(1e8, 1e4, n)).tolist(),
    ),
    "a small atom inside": (
        Censored()(0.012),
        lambda n, rng: censor(rng.standard_normal(n), 0.012),
    ),
    "a reused buffer": (stats.uniform(), lambda n, rng: rng.random(out=BUFFER[:n])),
    "Dirichlet by stick-breaking": own(stats.dirichlet([0.01, 0.05, 0.03])),
    "Dirichlet that ends with 1 - sum": (stats.dirichlet([0.1] * 3), remainder_last),
    "float32 Dirichlet": single(stats.dirichlet([0.2, 0.1, 2])),
    "float32 vectors far from zero": single(stats.multivariate_normal([1e6, 1e6])),
    "a coordinate that never varies": (
        stats.multivariate_normal(np.zeros(5), FLAT, allow_singular=True),
        lambda n, rng: rng.multivariate_normal(np.zeros(5), FLAT, n),
    ),
    "trusted lists, nearly all empty": trusted(
        lambda n, rng: [[1.0] * k for k in rng.poisson(1e-4, n)]
    ),
    "listed values": own(LISTED),
    "booleans": (stats.bernoulli(0.3), lambda n, rng: rng.random(n) < 0.3),
    "an atom at the end": (
        ZeroInflated(a=0)(),
        lambda n, rng: rng.exponential(size=n) * (rng.random(n) < 0.6),
    ),
    "an atom inside": (Censored()(1), lambda n, rng: censor(rng.standard_normal(n), 1)),
    "new-style normal": (stats.Normal(mu=1, sigma=2), lambda n, rng: rng.normal(1, 2, n)),
    "new-style mixture": (
        stats.Mixture([stats.Normal(mu=0), stats.Normal(mu=9)], weights=[0.3, 0.7]),
        lambda n, rng: rng.normal(9.0 * (rng.random(n) < 0.7)),
    ),
    "unfrozen": (stats.norm, lambda n, rng: rng.standard_normal(n)),
    "normal vectors": own(stats.multivariate_normal([1, 1e6, 3], np.diag([1, 1e4, 1e-3]) + 1e-3)),
    "float32 vectors": single(stats.multivariate_normal([1, 2], [[1, 0.999], [0.999, 1]])),
    "singular vectors": own(
        stats.multivariate_normal([1, 2], [[1, 2], [2, 4]], allow_singular=True)
    ),
    "sparse Dirichlet": own(stats.dirichlet([0.02, 0.05, 0.3])),
    "multinomial": own(stats.multinomial(6, [0.2, 0.3, 0.5])),
    "matrices": own(stats.wishart(3, np.eye(2))),
    "trusted, with an atom": trusted(lambda n, rng: np.maximum(rng.standard_normal(n), 0)),
    "trusted, rounded otherwise": (
        lambda n, rng: rng.integers(1, 9, n) / 10,
        lambda n, rng: np.exp(np.log(rng.integers(1, 9, n) * 0.1)),
    ),
    "trusted, with a zero that cancels": (
        lambda n, rng: np.maximum(rng.standard_normal(n), 0),
        lambda n, rng: np.maximum(rng.standard_normal(n), 0) + 0.1 + 0.2 - 0.3,
    ),
    "trusted simplex in float32": (
        lambda n, rng: rng.dirichlet([2, 2], n),
        lambda n, rng: rng.dirichlet([2, 2], n).astype(np.float32),
    ),
    "trusted constant": (
        lambda n, rng: np.full(n, 0.1),
        lambda n, rng: np.full(n, 0.1, np.float32),
    ),
    "trusted lists": trusted(arrivals),
    "trusted, with a noisy end": (centred, pinned),
    "trusted, against a noisy end in float32": (pinned, lambda n, rng: centred(n, rng, np.float32)),
    "trusted, with a noisy end in float32": (lambda n, rng: centred(n, rng, np.float32), pinned),
    "trusted, with noisy zeros": (waits, lambda n, rng: np.maximum(rng.standard_normal(n), 0)),
    "trusted, against float32 far from zero": (own(FAR)[1], single(FAR)[1]),
    "trusted float32 far from zero": (single(FAR)[1], own(FAR)[1]),
    "trusted float32 sums": (
        lambda n, rng: rng.dirichlet([2] * 5, n).astype(np.float32).sum(axis=1),
        lambda n, rng: np.ones(n),
    ),
    "trusted, mostly infinite": trusted(
        lambda n, rng: np.where(rng.random((n, 2)) < 0.6, np.inf, 1)
    ),
    "trusted wide counts": trusted(lambda n, rng: rng.poisson(1e6, n)),
    "float32 that cancels": (
        stats.lomax(30),
        lambda n, rng: (1 - rng.random(n, np.float32)) ** np.float32(-1 / 30) - 1,
    ),
    "widened vectors far from zero": widened(stats.multivariate_normal([1e5, 1e5])),
    "widened Dirichlet": widened(stats.dirichlet([0.2, 0.1, 2])),
    "quantiles that raise": (Unsolved()(), lambda n, rng: rng.standard_normal(n)),
    "a range that 60 does not divide": own(stats.randint(-7, 130)),
    "a wide geometric": own(stats.geom(1.5e-5)),
    "a wide range from 24 bits": (
        stats.randint(0, 10**6),
        lambda n, rng: np.floor(rng.random(n, np.float32) * 1e6).astype(int),
    ),
}


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.filterwarnings("ignore:overflow encountered in (power|expm1)")
def test_awkward_right_draws_pass(name):
    law, sample = AWKWARD[name]
    many = isinstance(law, stats.rv_continuous) or hasattr(law, "dist")
    assert check_draws(sample(400_000 if many else 20_000, np.random.default_rng(1)), law, seed=1)
    if "infinity" not in name:  # One in every call would be far too many.
        assert check_sampler(sample, law, seed=1, effect=0.06)


@pytest.mark.filterwarnings("error")
def test_the_largest_effect_is_allowed_without_a_warning():
    assert check_sampler(lambda n, rng: rng.normal(size=n), stats.norm(), seed=1, effect=0.5)


def test_a_trusted_quantity_that_is_merely_small_is_no_rounding_error():
    def mixed(small):
        return lambda n, rng: rng.standard_normal((n, 2)) * [1, small]

    assert not check_sampler(mixed(2e-16), mixed(1e-16), seed=1)


def test_a_length_too_rare_for_the_trusted_draws_to_show_is_no_wrong_form():
    def pairs(longer):
        return lambda n, rng: [[*rng.random(2 + (i < longer))] for i in range(n)]

    assert check_draws(pairs(2)(2000, np.random.default_rng(1)), pairs(0), seed=1)
    assert not check_sampler(pairs(20), pairs(0), seed=1, effect=0.2)


def test_a_pass_admits_what_rounding_hid():
    draws = np.random.default_rng(1).normal(1e15, 1, 5000)
    assert "too near a single value" in str(check_draws(draws, stats.norm(1e15, 1), seed=1))
