"""Whatever a pass says that it rules out is planted, and must be caught."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats

from fairdraw import check_draws, sampler
from fairdraw.checks.seeds import PUBLIC_SEED
from fairdraw.stats.laws import law_of_sample

#: Each law, and its draws as a function of a standard normal variable.
LAWS = {
    "continuous": (stats.expon(), lambda z: -special.log_ndtr(-z)),
    "counts": (
        stats.poisson(8),
        lambda z: stats.poisson(8).cdf(range(60)).searchsorted(special.ndtr(z)),
    ),
    "a coin": (stats.bernoulli(0.1), lambda z: z > special.ndtri(0.9)),
    "rare": (stats.bernoulli(1e-4), lambda z: z > special.ndtri(1 - 1e-4)),
    "nearly sure": (stats.bernoulli(0.999), lambda z: z > special.ndtri(0.001)),
    "a pool": (None, np.exp),
    "a pool of coins": (None, lambda z: z > 0.5),
}


def compile_unpaired(law, transform, seed=1, effect=0.1, mistake=None):
    @sampler(law=law and (lambda: law), effect=effect)
    def sample(size, rng):
        """Draw from the law."""
        return transform(rng.standard_normal(size))

    if mistake:
        sample.mistake(mistake)
    compiled = sample.compile(seed)
    return replace(compiled, public=replace(compiled.public, pairing=None))


def moved(transform, shift=0.0, scale=1.0):
    return lambda size, rng: transform(rng.normal(shift, scale, size))


def claimed(sentence):
    """The shift and the scale of each fault that the sentence rules out."""
    faults = []
    if found := re.search(r"(A|An upward|A downward) shift of ([\d.]+) sd", sentence):
        sides = {"A": (1, -1), "An upward": (1,), "A downward": (-1,)}[found[1]]
        faults += [(side * float(found[2]), 1) for side in sides]
    if found := re.search(r"scale error of ([\d.]+)%", sentence):
        faults += [(0, 1 + side * float(found[1]) / 100) for side in (1, -1)]
    return faults


@pytest.mark.slow
@pytest.mark.parametrize("name", [*LAWS, "a kept pool"])
def test_the_very_effect_that_a_pass_states_is_caught(judge, name):
    law, transform = LAWS[name.replace("kept ", "")]
    seeds = [PUBLIC_SEED] if "kept" in name else range(1 if law else 20)
    checks = [compile_unpaired(law, transform, seed) for seed in seeds]
    faults = claimed(judge(checks[0], moved(transform)).ruled_out)
    assert faults
    for fault in faults:
        results = [judge(checks[i % len(checks)], moved(transform, *fault), i) for i in range(40)]
        assert sum(result.outcome == "failed" for result in results) >= 38, fault


@pytest.mark.parametrize(("name", "size"), [("continuous", 12), ("a coin", 400), ("rare", 400)])
def test_the_effect_that_one_look_states_is_caught(name, size):
    (law, transform), rng = LAWS[name], np.random.default_rng(1)
    faults = claimed(check_draws(moved(transform)(size, rng), law, seed=1).result.ruled_out)
    assert bool(faults) or name == "rare"
    for fault in faults:
        passed = [check_draws(moved(transform, *fault)(size, rng), law, seed=i) for i in range(10)]
        assert sum(map(bool, passed)) <= 1


def test_a_rare_event_claims_nothing_about_its_being_rarer(judge):
    result = judge(compile_unpaired(*LAWS["rare"]), lambda size, rng: np.zeros(size))
    [(shift, _)] = claimed(result.ruled_out)
    assert shift > 0
    assert "a shift towards it may not show" in result.ruled_out


def test_two_draws_claim_nothing():
    assert "too few" in check_draws([0.1, -0.4], stats.norm(), seed=1).result.ruled_out


@pytest.mark.parametrize(("shift", "is_claimed"), [(0.3, True), (0.03, False)])
def test_a_mistake_too_faint_to_be_caught_is_not_said_to_be(judge, shift, is_claimed):
    def mistake(size, rng):
        """Shifted."""
        return rng.normal(shift, 1, size)

    compiled = compile_unpaired(stats.norm(), np.positive, mistake=mistake)
    assert ("known mistake" in judge(compiled, moved(np.positive)).ruled_out) == is_claimed
    assert (judge(compiled, mistake).outcome == "failed") == is_claimed


def pool_error(law):
    """The error in the mean of a standard normal pool, in standard errors of one of its size."""
    grid = np.linspace(-5, 5, 1001)
    below = law.corrected(law.primary, law.tables[law.primary].double.cdf(grid))
    return np.mean(below - special.ndtr(grid)) * 10 * len(law.pools[law.primary]) ** 0.5


def test_a_thinned_pool_leaves_less_to_luck():
    rng = np.random.default_rng(1)
    laws = [law_of_sample(rng.standard_normal(8048), rng).thinned() for _ in range(60)]
    assert np.std([pool_error(law) for law in laws]) == pytest.approx(3**-0.5, rel=0.25)


def test_only_a_pool_that_is_kept_is_thinned_and_it_is_no_larger():
    [fresh], [kept] = (
        compile_unpaired(None, np.exp, seed).public.laws for seed in (1, PUBLIC_SEED)
    )
    assert (fresh.is_thinned, kept.is_thinned) == (False, True)
    assert len(kept.pools[kept.primary]) == len(fresh.pools[fresh.primary])
