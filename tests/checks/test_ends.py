"""Tiny calls catch a sampler that is wrong only at size 1, or in one place of each result."""

import numpy as np
import pytest
from scipy import stats

from fairdraw import check_sampler, sampler
from fairdraw.checks.sampling import ends
from fairdraw.sandbox.runner import Stopped, TimedOut

NORMAL = stats.norm()


def spoilt(place, value, when=lambda size: True, draw=lambda size, rng: rng.normal(size=size)):
    def sample(size, rng):
        draws = draw(size, rng)
        if when(size):
            draws[place] = value(draws[place])
        return draws

    return sample


def coins(size, rng):
    return rng.random(size) < 0.3


def planes(size, rng):
    return rng.normal(size=(size, 2))


@pytest.mark.parametrize(
    ("sample", "law", "words"),
    [
        (spoilt(0, lambda x: x + 1, lambda size: size == 1), NORMAL, "sample(size=1), called"),
        (spoilt(0, lambda x: 2 * x, lambda size: size > 1), NORMAL, "first draw of sample(size=2)"),
        (
            spoilt(-1, lambda x: 0, lambda size: size % 2 and size > 1),
            NORMAL,
            "last draw of sample(size=3)",
        ),
        (spoilt(-1, lambda x: 0, lambda size: size > 1, coins), stats.bernoulli(0.3), "last draw"),
        (spoilt(-1, np.abs, lambda size: size > 1, planes), planes, "last draw of sample(size=3)"),
    ],
)
def test_a_fault_in_one_place_fails_and_the_place_is_named(sample, law, words):
    verdict = check_sampler(sample, law, seed=1, effect=0.1)
    assert not verdict
    assert words in verdict.result.message
    assert verdict.result.diagnosis == ends.ADVICE


@pytest.fixture(scope="module")
def compiled():
    @sampler(law=lambda mean: stats.norm(mean), cases=[{"mean": 0}, {"mean": 5}], effect=0.1)
    def normal(mean, size, rng):
        """Draw from a normal law."""
        return rng.normal(mean, 1, size)

    return normal.compile(1)


def test_a_fault_of_one_case_is_found(judge, compiled):
    result = judge(
        compiled, lambda mean, size, rng: rng.normal(mean * (size > 1) or mean * 0.7, 1, size)
    )
    assert result.message.startswith("normal(mean=5, size=1)")


@pytest.mark.parametrize(
    ("error", "notes"), [(Stopped("raised an error"), 1), (TimedOut("was still running"), 0)]
)
def test_a_late_crash_at_size_one_or_a_timeout_leaves_the_pass(judge, compiled, error, notes):
    sizes = []

    def body(mean, size, rng):
        sizes.append(size)
        if size == 1 and sizes.count(1) == 20:
            raise error
        return rng.spawn(1)[0].normal(mean, 1, size)

    result = judge(compiled, body)
    assert (result.outcome, len(result.notes)) == ("passed", notes)
    assert sizes.count(1) >= 20


def test_slow_calls_are_spared(monkeypatch):
    monkeypatch.setattr(ends, "SLOWEST_CALL", 0)
    assert check_sampler(
        spoilt(0, lambda x: x + 3, lambda size: size == 1), NORMAL, seed=1, effect=0.1
    )
