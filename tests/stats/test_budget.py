import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from fairdraw.stats import sequential
from fairdraw.stats.budget import TEST_SHARES, Schedule, stream_shares
from fairdraw.stats.laws import compile_law
from fairdraw.stats.sequential import stated_effects
from fairdraw.stats.trial import Trial

names = st.lists(st.sampled_from("abcdef"), min_size=1, unique=True)


def test_the_tests_of_a_stream_share_its_alpha():
    assert sum(TEST_SHARES.values()) == pytest.approx(1)


@given(st.lists(names, min_size=1, max_size=6))
def test_the_streams_of_a_look_share_its_alpha(quantities):
    shares = stream_shares(quantities)
    assert sum(shares.values()) == pytest.approx(1)
    assert {(case, name) for case, own in enumerate(quantities) for name in own} <= set(shares)


@given(st.floats(1e-12, 0.5), st.floats(0.001, 0.5), st.integers(1, 9))
def test_the_looks_and_the_rivals_share_alpha(alpha, effect, rivals):
    schedule = Schedule.plan(alpha, effect)
    spent = sum(map(schedule.level, range(len(schedule.looks))))
    assert spent + schedule.ends_level + rivals * schedule.rival_level(rivals) == pytest.approx(
        alpha
    )
    assert list(schedule.looks) == sorted(set(schedule.looks))


def test_every_level_that_a_whole_run_uses_sums_to_no_more_than_the_promise(monkeypatch):
    """The levels are collected from the run itself, which is kept from passing early."""
    rng, schedule = np.random.default_rng(1), Schedule.plan(effect=0.05)
    targets = [stats.multivariate_normal(np.zeros(d)) for d in (2, 3, 3)]
    trial, examined = Trial([compile_law(law, 0, rng) for law in targets], rng), []
    examine = trial.examine
    monkeypatch.setattr(
        trial, "examine", lambda alpha: examined.append(examine(alpha)) or examined[-1]
    )
    monkeypatch.setattr(sequential, "EFFECT_MISS", 1e-300)
    rivals = stated_effects(0.05, [(0, "x[0]")], 1)[:3]

    def source(case, size, look):
        return targets[case].rvs(size, random_state=rng)

    assert sequential.run_looks(trial, source, schedule, [1, 1, 1], rivals).outcome == "passed"
    assert len(examined) == len(schedule.looks)
    levels = [f.level for look in examined for f in look if f.test.name != "likelihood ratio"]
    ratio = examined[-1][-1]
    assert ratio.test.name == "likelihood ratio"
    assert 0.95e-6 < sum(levels) + len(rivals) * ratio.level <= 1e-6 * (1 + 1e-9)


def test_the_default_schedule_looks_early_and_at_ten_thousand_draws():
    schedule = Schedule.plan()
    assert schedule.looks[0] <= 200
    assert schedule.least_draws == 10_000
