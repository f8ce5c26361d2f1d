import pytest

from fairdraw import GAMMAS, NORMALS, UNIFORMS
from fairdraw.sandbox.runner import Forbidden, Undefined

HEADER = """
import random, statistics, pandas as pd, scipy.stats
import numpy.random as npr
from numpy.random import exponential
from random import gauss
from scipy import special, stats
from scipy.special import ndtri
from scipy.stats import sampling
frozen = stats.gamma(2)
own = np.random.default_rng(1)
bound = own.poisson
"""

REFUSED = {
    "rng.exponential(2, 3)": "rng.exponential",
    "rng.standard_exponential()": "rng.standard_exponential",
    "rng.multinomial(3, [0.5, 0.5])": "rng.multinomial",
    "rng.choice(2, p=[0.3, 0.7])": "rng.choice with weights",
    "rng.choice(2, 3, True, [0.3, 0.7])": "rng.choice with weights",
    "rng.spawn(1)[0].normal()": "rng.normal",
    "bound(3)": "rng.poisson",
    "np.random.default_rng().gamma(2)": "rng.gamma",
    "np.random.RandomState(0).randn()": "rng.randn",
    "np.random.randn(3)": "np.random.randn",
    "np.random.choice(2, p=[0.3, 0.7])": "np.random.choice with weights",
    "npr.binomial(3, 0.5)": "np.random.binomial",
    "exponential()": "np.random.exponential",
    "gauss(0, 1)": "random.gauss",
    "random.expovariate(2)": "random.expovariate",
    "random.choices([0, 1], [3, 7])": "random.choices with weights",
    "random.SystemRandom().betavariate(1, 2)": "random.Random.betavariate",
    "statistics.NormalDist().inv_cdf(0.3)": "statistics.NormalDist.inv_cdf",
    "statistics.NormalDist().samples(2)": "statistics.NormalDist.samples",
    "ndtri(0.3)": "scipy.special.ndtri",
    "special.erfinv(0.3)": "scipy.special.erfinv",
    "special.gammaincinv(2, 0.3)": "scipy.special.gammaincinv",
    "stats.expon.rvs(size=2)": "scipy.stats.expon.rvs",
    "stats.expon.ppf(0.3)": "scipy.stats.expon.ppf",
    "stats.poisson(2).isf(0.3)": "scipy.stats.poisson.isf",
    "frozen.rvs(random_state=rng)": "scipy.stats.gamma.rvs",
    "stats.rv_discrete(values=([0, 1], [0.3, 0.7])).rvs()": "scipy.stats.rv_discrete.rvs",
    "stats.multivariate_normal.rvs([0, 0])": "rng.multivariate_normal",
    "stats.dirichlet.rvs([1, 2])": "rng.dirichlet",
    "stats.Normal(mu=1, sigma=2).sample(2)": "scipy.stats.Normal.sample",
    "(2 * stats.Normal()).icdf(0.3)": "scipy.stats.StandardNormal.icdf",
    "stats.make_distribution(stats.cauchy)().icdf(0.3)": "scipy.stats.Cauchy.icdf",
    "sampling.DiscreteAliasUrn([0.3, 0.7]).rvs()": "scipy.stats.sampling.DiscreteAliasUrn",
    "pd.Series([0, 1]).sample(weights=[3, 7])": "np.random.choice with weights",
}

ALLOWED = {
    UNIFORMS: """
        rng.random(2); rng.uniform(1, 2); rng.integers(3); rng.permutation(3); rng.choice(3)
        np.random.rand(2); np.random.uniform(); np.random.randint(3); np.random.choice(3, 2, False)
        random.random(); random.uniform(0, 1); random.randrange(3); random.choices([0, 1], k=2)
        stats.uniform.rvs(size=2); stats.randint.rvs(0, 3); stats.Uniform(a=0, b=1).sample(2)
        stats.norm.cdf(0); stats.gamma.pdf(1, 2); stats.poisson.pmf(1, 2); special.gammaln(3)
        np.quantile([1, 2], 0.3); pd.Series([0, 1]).sample(); np.random.seed(0)
    """,
    UNIFORMS | NORMALS: """
        rng.normal(); np.random.randn(); gauss(0, 1); random.normalvariate(0, 1); ndtri(0.3)
        stats.norm.rvs(); stats.norm.ppf(0.3); stats.Normal().sample(); stats.Normal().icdf(0.3)
        statistics.NormalDist().samples(1)
    """,
    UNIFORMS
    | GAMMAS: "\n        rng.gamma(2); frozen.rvs(); frozen.ppf(0.3); random.gammavariate(1, 1)",
}


@pytest.mark.parametrize(("use", "name"), REFUSED.items())
def test_a_ready_made_sampler_is_refused_by_name(worker, use, name):
    with pytest.raises(Forbidden) as refusal:
        worker.call(f"{HEADER}def f(rng): return {use}", may_use=UNIFORMS)
    assert str(refusal.value).startswith(f"used `{name}`, but this exercise allows only uniform")
    assert refusal.value.location.code.startswith("return")


@pytest.mark.parametrize(("may_use", "uses"), ALLOWED.items(), ids=["uniform", "normal", "gamma"])
def test_what_is_allowed_runs(worker, may_use, uses):
    assert worker.call(f"{HEADER}def f(rng):{uses}\n        return 1", may_use=may_use) == 1


@pytest.mark.parametrize("caught", ["Exception", "BaseException"])
@pytest.mark.parametrize("fallback", ["return rng.random()", "raise ValueError"])
def test_catching_the_refusal_does_not_hide_it(worker, caught, fallback):
    source = f"def f(rng):\n try: return rng.normal()\n except {caught}: {fallback}"
    with pytest.raises(Forbidden, match=r"rng\.normal"):
        worker.call(source, may_use=UNIFORMS)


def test_the_next_job_is_not_guarded(worker):
    assert worker.call("def f(rng): return rng.random() < 1", may_use=UNIFORMS)
    assert worker.call("def f(rng): return rng.poisson(0)") == 0


@pytest.mark.parametrize("used", ["pool", "scaled"])
def test_an_answer_that_needs_draws_from_the_top_level_is_refused_at_their_line(worker, used):
    source = f"pool = np.random.exponential(size=9)\nscaled = 2 * pool\ndef f(): return {used}"
    with pytest.raises(Forbidden, match=r"used `np\.random\.exponential`, but") as refusal:
        worker.call(source, may_use=UNIFORMS)
    assert refusal.value.location.code.startswith("pool =")


def test_draws_at_the_top_level_that_the_answer_does_without_cost_nothing(worker):
    source = "theirs = np.random.normal(size=9)\ndef f(x=np.random.normal()): return x"
    with worker.load(source, ["x"], may_use=UNIFORMS) as runner:
        assert runner.call({"x": 3}) == 3
        assert runner.notes[0].startswith("Skipped ada.py, line 2, which used `np.random.normal`")
    with pytest.raises(Undefined, match="typo"):
        worker.call(f"{source} + typo", {"x": 3}, may_use=UNIFORMS)


def test_a_library_first_imported_by_the_student_is_guarded_too(unforked):
    source = (
        "from scipy import stats\ndef f(law): return getattr(stats, ['uniform', 'norm'][law]).rvs()"
    )
    with unforked.load(source, ["law"], may_use=UNIFORMS) as runner:
        assert 0 < runner.call({"law": 0}) < 1
        with pytest.raises(Forbidden, match=r"scipy\.stats\.norm\.rvs"):
            runner.call({"law": 1})
