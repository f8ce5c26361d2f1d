import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairdraw import check_rate
from fairdraw.stats.rates import RateTest


def coin(rate):
    return lambda rng: rng.random() < rate


@pytest.mark.parametrize(
    ("rate", "bounds", "passes"),
    [
        (0.95, {"at_least": 0.95}, True),
        (1.0, {"at_least": 0.95}, True),
        (0.92, {"at_least": 0.95}, False),
        (0.05, {"at_most": 0.05}, True),
        (0.08, {"at_most": 0.05}, False),
        (0.3, {"at_least": 0.3, "at_most": 0.3}, True),
        (0.2, {"at_least": 0.3, "at_most": 0.3}, False),
        (0.4, {"at_least": 0.3, "at_most": 0.3}, False),
        (1.0, {"at_least": 1}, True),
        (0.01, {"at_most": 0}, False),
    ],
)
def test_a_rate_passes_only_within_its_bounds(rate, bounds, passes):
    assert check_rate(coin(rate), **bounds, seed=1).passed == passes


def test_a_normal_interval_on_five_values_is_told_that_it_covers_too_seldom():
    def covers(rng):
        x = rng.standard_normal(5)
        return abs(x.mean()) <= 1.96 * x.std(ddof=1) / np.sqrt(5)

    verdict = check_rate(covers, at_least=0.95, seed=1)
    assert re.fullmatch(
        r"covers was true in \d+ of \d+ runs \(8\d\.?\d?%\), but its rate should be at least 95%\.",
        verdict.result.message,
    )
    assert str(check_rate(covers, at_least=0.95, seed=verdict.seed)) == str(verdict)
    assert "rejects" in verdict._repr_html_()


@pytest.mark.parametrize("bounds", [{"at_least": 0.8, "effect": 0.15}, {"at_least": 1}])
def test_the_very_rate_that_a_pass_rules_out_is_caught(bounds):
    ruled_out = check_rate(coin(1), **bounds, seed=1).result.ruled_out
    stated = re.fullmatch(r"A rate of (.*)% or less would .* at least 99% of the time\.", ruled_out)
    planted = coin(float(stated[1]) / 100)
    assert sum(check_rate(planted, **bounds, seed=seed).passed for seed in range(100)) <= 3


def test_a_rate_on_its_bound_fails_no_more_often_than_alpha():
    verdicts = [
        check_rate(coin(0.2), at_most=0.2, alpha=0.1, effect=0.3, seed=s) for s in range(400)
    ]
    assert 0 < sum(not verdict for verdict in verdicts) <= 40


def test_a_gross_error_fails_within_a_few_runs():
    assert check_rate(coin(0), at_least=0.95, seed=1).draws == 6


@given(st.floats(0.01, 0.6), st.floats(0.01, 0.3), st.integers(0, 30), st.integers(0, 30))
def test_the_evidence_against_a_right_rate_is_not_expected_to_grow(allowed, effect, hits, misses):
    def evidence(hits, misses):
        return 1 / RateTest(allowed, allowed + effect, 1e-6, hits, misses).p_value

    if evidence(hits + 1, misses) > 1:  # Below that, the p-value is held at 1.
        after = allowed * evidence(hits, misses + 1) + (1 - allowed) * evidence(hits + 1, misses)
        assert after == pytest.approx(evidence(hits, misses))


@pytest.mark.parametrize(
    ("event", "options", "words"),
    [
        (True, {"at_least": 0.9}, "event must be a function"),
        (coin(1), {}, "give at_least"),
        (coin(1), {"at_least": 95}, "at_least must be a probability"),
        (coin(1), {"at_most": float("nan")}, "at_most must be a probability"),
        (coin(1), {"at_least": 0.9, "at_most": 0.1}, "above at_most"),
        (coin(1), {"at_least": 0.1, "effect": 0.2}, "effect must be below 0.1"),
        (coin(1), {"at_most": 1e-9}, "give a larger effect"),
        (coin(1), {"at_most": 0.1, "effect": 0}, "give a larger effect"),
        (lambda rng: 0.03, {"at_most": 0.05}, "must return True or False, not 0.03"),
        (lambda rng: None, {"at_most": 0.05}, "must return True or False"),
        (lambda rng: rng.random(2) < 1, {"at_most": 0.05}, "must return True or False"),
    ],
)
def test_misuse_is_named(event, options, words):
    with pytest.raises((TypeError, ValueError), match=words):
        check_rate(event, **options)
