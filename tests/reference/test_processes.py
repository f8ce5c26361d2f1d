"""The Poisson process and the M/G/1 queue, against exact results."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, stats

from fairdraw.reference import continuous, processes

LEVEL = 1e-4


def exponential_service(size, rng):
    return continuous.exponential(2, size, rng)


def constant_service(size, rng):
    return np.full(size, 0.5)


@pytest.mark.parametrize(("rate", "horizon"), [(0.4, 3), (25, 6)])
def test_arrivals_are_a_poisson_number_of_uniform_points(rate, horizon, rng):
    runs = [processes.poisson_process(rate, horizon, rng) for _ in range(4000)]
    counts, law = np.array([len(run) for run in runs]), stats.poisson(rate * horizon)
    scores = law.cdf(counts) - rng.random(len(counts)) * law.pmf(counts)
    assert stats.kstest(scores, stats.uniform.cdf).pvalue > LEVEL
    assert stats.kstest(np.concatenate(runs), stats.uniform(0, horizon).cdf).pvalue > LEVEL


@given(st.floats(0.01, 100), st.floats(0.01, 100), st.integers(0, 2**32))
def test_arrivals_are_in_order_within_the_horizon(rate, horizon, seed):
    times = processes.poisson_process(rate, horizon, np.random.default_rng(seed))
    assert (np.diff([0, *times, horizon]) >= 0).all()


@pytest.mark.parametrize(
    ("service", "second_moment"), [(exponential_service, 0.5), (constant_service, 0.25)]
)
def test_long_run_waits_obey_pollaczek_khinchine(service, second_moment, rng):
    rate, load = 1.2, 0.6
    waits = processes.mg1_waiting_times(rate, service, 10**6, rng)
    assert waits.mean() == pytest.approx(rate * second_moment / (2 * (1 - load)), rel=0.03)
    assert np.mean(waits == 0) == pytest.approx(1 - load, rel=0.02)


def test_the_first_two_waits_of_an_mm1_queue(rng):
    first, second = np.transpose(
        [processes.mg1_waiting_times(3, exponential_service, 2, rng) for _ in range(5000)]
    )
    assert not first.any()
    assert stats.binomtest(np.count_nonzero(second), 5000, 3 / (3 + 2)).pvalue > LEVEL
    assert stats.kstest(second[second > 0], stats.expon(scale=1 / 2).cdf).pvalue > LEVEL
    assert processes.mg1_waiting_times(3, exponential_service, 1, rng).tolist() == [0]


@pytest.mark.parametrize(("rate", "level"), [(1.5, 0), (1.5, 2), (2.2, 7)])
def test_mm1_first_passage_is_the_absorption_time_of_a_birth_and_death_chain(rate, level, rng):
    deaths = np.diag(np.full(level, 2.0), -1)
    chain = np.diag(np.full(level, rate), 1) + deaths - np.diag(rate + deaths.sum(axis=1))

    def cdf(times):
        return 1 - linalg.expm(np.multiply.outer(times, chain))[:, 0].sum(axis=1)

    times = [
        processes.mg1_first_passage(rate, exponential_service, level, rng) for _ in range(4000)
    ]
    assert stats.kstest(times, cdf).pvalue > LEVEL


@pytest.mark.parametrize(
    ("simulate", "arguments", "name"),
    [
        (processes.poisson_process, (0, 1), "rate"),
        (processes.poisson_process, (1, np.inf), "horizon"),
        (processes.mg1_waiting_times, (-1, constant_service, 5), "arrival_rate"),
        (processes.mg1_waiting_times, (1, constant_service, 0), "n_customers"),
        (processes.mg1_first_passage, (1, constant_service, 1.5), "level"),
    ],
)
def test_an_impossible_argument_is_named(simulate, arguments, name, rng):
    with pytest.raises(ValueError, match=f"^{name} must"):
        simulate(*arguments, rng)
