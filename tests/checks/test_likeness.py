"""What a search for an answer asks of a check: small calls, and how near the code comes."""

import numpy as np
import pytest

from fairdraw import kernel
from fairdraw.assignment.catalogue import catalogue
from fairdraw.checks.pairing.comparison import Pairing
from fairdraw.sandbox.runner import LocalRunner, Stopped, TimedOut
from fairdraw.sandbox.worker.plain import plain

KINDS = """sample_exponential sample_erlang sample_dirichlet poisson_process monte_carlo_estimate
percentile_interval gibbs_bivariate_normal_step logistic_gradient fit_glm""".split()


@pytest.fixture(scope="module")
def checks():
    """Each kind's check as a release holds it."""
    with pytest.MonkeyPatch.context() as patch:  # No likeness needs a partner's recorded draws.
        patch.setattr(Pairing, "recorded", lambda self, *_, **__: self)
        compiled = {id: catalogue()[id].compile(0) for id in KINDS}
        return {id: c.public.released(c.private)[0].public for id, c in compiled.items()}


def runner_of(check, body):
    return LocalRunner(body, np.random.default_rng(2) if "rng" in check.brief.parameters else None)


def likeness(check, body, effort=0):
    return check.likeness(runner_of(check, body), np.random.default_rng(3), effort)


@pytest.mark.parametrize("id", KINDS)
def test_the_solution_fits_every_small_call_and_is_wholly_alike(checks, id):
    check, solution = checks[id], catalogue()[id].solution
    calls = check.small_calls(np.random.default_rng(1))
    assert calls
    for call in calls:
        assert {*call.arguments, "rng"} == {*check.brief.parameters, "rng"}
        assert call.fits(plain(runner_of(check, solution).call(call.arguments)))
        assert call.like is None or call.fits(call.like)
        assert not call.fits(None)
        assert not call.fits({"a": 1.0})
    assert likeness(check, solution) == likeness(check, solution, effort=1) == 1


def test_a_small_calls_size_is_odd_and_equals_no_argument(checks):
    calls = checks["sample_erlang"].small_calls(np.random.default_rng(1))
    assert [(c.arguments["shape"], c.arguments["size"]) for c in calls] == [(2, 7), (7, 9), (1, 7)]
    assert not calls[0].fits(np.ones(8))


def test_a_whole_chain_is_asked_for_a_few_rows():
    @kernel(target=lambda size, rng: rng.normal(size=(size, 2)), length="n", steps=2, mixing=0.2)
    def chain(x, n, rng):
        """Run a chain."""
        return rng.normal(size=(n, 2))

    check = chain.compile(0).public
    [call] = check.small_calls(np.random.default_rng(1))
    assert (call.arguments["n"], call.like.shape, call.fits(call.like.T)) == (7, (7, 2), False)
    assert likeness(check, chain.solution) == 1


@pytest.mark.parametrize(
    ("body", "low", "high"),
    [
        (lambda rate, size, rng: rng.exponential(rate, size), 0.4, 0.9),
        (lambda rate, size, rng: rng.exponential(2 / rate, size), 0.4, 0.9),
        (lambda rate, size, rng: -rng.exponential(1 / rate, size), 0.4, 0.9),
        (lambda rate, size, rng: np.random.default_rng(0).exponential(1 / rate, size), 0.4, 0.9),
        (lambda rate, size, rng: rng.normal(500, 3, size), 0, 0.1),
        (lambda rate, size, rng: np.full(size, 0.5), 0, 0),
        (lambda rate, size, rng: rate * np.exp(-rate * size), 0, 0),
    ],
)
def test_a_wrong_sampler_is_more_alike_than_other_code(checks, body, low, high):
    assert low <= likeness(checks["sample_exponential"], body, effort=1) <= high


def test_a_wrong_formula_is_more_alike_than_another(checks):
    check, right = checks["logistic_gradient"], catalogue()["logistic_gradient"]
    assert 0.4 < likeness(check, lambda theta, X, y: -right(theta, X, y)) < 0.9
    assert 0.4 < likeness(check, lambda theta, X, y: right(theta, X, y) - theta / 20) < 0.9
    assert likeness(check, lambda theta, X, y: 100 + theta**2) < 0.2
    assert likeness(check, lambda theta, X, y: X) == 0


def test_a_kernel_that_stays_put_or_ignores_the_target_is_not_alike(checks):
    check = checks["gibbs_bivariate_normal_step"]
    assert likeness(check, lambda x, **_: x) < 0.1
    assert likeness(check, lambda x, rng, **_: x + rng.normal(size=2)) < 0.3


@pytest.mark.parametrize("id", ["sample_exponential", "gibbs_bivariate_normal_step", "fit_glm"])
def test_a_call_that_is_stopped_is_the_searchs_to_see(checks, id):
    def endless(**arguments):
        raise TimedOut("was still running")

    with pytest.raises(Stopped):
        likeness(checks[id], endless)
