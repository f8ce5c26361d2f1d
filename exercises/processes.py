"""The Poisson process and queues."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw import UNIFORMS, example, provided, sampler
from fairdraw.reference import continuous, processes
from fairdraw.reference.arrays import FloatArray, Sampler


@sampler(
    cases=[
        {"rate": 2.5, "horizon": 2.0},
        {"rate": 0.4, "horizon": 3.0},
        {"rate": 40.0, "horizon": 30.0},  # Too many arrivals for a list of fixed length.
    ],
    shares=[60, 60, 1],
    may_use=UNIFORMS,
    effect=0.05,
)
def poisson_process(rate: float, horizon: float, rng: Generator) -> FloatArray:
    """Simulate the arrival times of a Poisson process between time 0 and `horizon`.

    The time to the first arrival and the gaps between arrivals are independent Exp(rate) draws,
    with mean 1 / rate. The expected number of arrivals, rate·horizon, may be anything up to 1,200.

    Return one run: a vector of the arrival times in increasing order. Its length is random, and it
    is empty when nothing arrives by `horizon`. Time 0 is not an arrival.
    """
    return processes.poisson_process(rate, horizon, rng)


@poisson_process.mistake
def late_arrival_kept(rate: float, horizon: float, rng: Generator) -> FloatArray:
    """Your last arrival falls after `horizon`. Test each time before you record it."""
    late = horizon + continuous.exponential(rate, 1, rng)
    return np.append(processes.poisson_process(rate, horizon, rng), late)


@poisson_process.mistake
def starts_with_zero(rate: float, horizon: float, rng: Generator) -> FloatArray:
    """Your runs begin with an arrival at time 0. Start the clock there, but do not record it."""
    return np.append(0.0, processes.poisson_process(rate, horizon, rng))


@poisson_process.mistake
def gaps_for_times(rate: float, horizon: float, rng: Generator) -> FloatArray:
    """You return the gaps between arrivals. Return their cumulative sums."""
    return np.diff(processes.poisson_process(rate, horizon, rng), prepend=0.0)


@poisson_process.mistake
def rate_as_scale(rate: float, horizon: float, rng: Generator) -> FloatArray:
    """Your gaps have mean `rate`, not 1 / rate. Did you multiply where you should divide?"""
    return processes.poisson_process(1 / rate, horizon, rng)


@poisson_process.also_correct
def count_then_scatter(rate: float, horizon: float, rng: Generator) -> FloatArray:
    count, total = 0, math.log(rng.random())
    while total > -rate * horizon:
        count += 1
        total += math.log(rng.random())
    return np.sort(rng.uniform(0, horizon, count))


@provided
def exponential_service(size: int, rng: Generator) -> FloatArray:
    """Exponential service times with mean 2."""
    return rng.exponential(2.0, size)


@provided
def uniform_service(size: int, rng: Generator) -> FloatArray:
    """Service times uniform between 0.6 and 3."""
    return rng.uniform(0.6, 3.0, size)


@provided
def _service(n: int, rng: Generator) -> FloatArray:
    return rng.uniform(0.5, 2.5, n)


@example(sample_service=_service)
@sampler(
    cases=[
        {"arrival_rate": 0.7, "sample_service": exponential_service, "n_customers": 4},
        {"arrival_rate": 0.4, "sample_service": uniform_service, "n_customers": 10},
    ],
    effect=0.05,
)
def mg1_waiting_times(
    arrival_rate: float, sample_service: Sampler, n_customers: int, rng: Generator
) -> FloatArray:
    """Simulate how long each of the first `n_customers` waits in a queue with one server.

    There are two customers or more, and the system starts empty. The gaps between arrivals are
    independent Exp(arrival_rate) draws, with mean 1 / arrival_rate, and customers are served one at
    a time in order of arrival. `sample_service(n, rng)` returns a vector of n independent service
    times, even when n is 1.

    Return one run: a vector of `n_customers` waits, in order of arrival. A wait lasts from arrival
    until service begins, so the first is 0.
    """
    return processes.mg1_waiting_times(arrival_rate, sample_service, n_customers, rng)


@mg1_waiting_times.mistake
def service_included(
    arrival_rate: float, sample_service: Sampler, n_customers: int, rng: Generator
) -> FloatArray:
    """Your waits include the customer's own service. Stop the clock when service begins."""
    services = sample_service(n_customers, rng)
    waits = processes.mg1_waiting_times(arrival_rate, lambda n, _: services[:n], n_customers, rng)
    return waits + services


@mg1_waiting_times.mistake
def negative_waits(
    arrival_rate: float, sample_service: Sampler, n_customers: int, rng: Generator
) -> FloatArray:
    """Some of your waits are negative. Whoever finds the server free waits 0: take a maximum."""
    gaps = continuous.exponential(arrival_rate, n_customers - 1, rng)
    return np.append(0.0, np.cumsum(sample_service(n_customers - 1, rng) - gaps))


@mg1_waiting_times.mistake
def backlog_forgotten(
    arrival_rate: float, sample_service: Sampler, n_customers: int, rng: Generator
) -> FloatArray:
    """Your waits never build up. A customer also inherits the wait of the one in front."""
    gaps = continuous.exponential(arrival_rate, n_customers - 1, rng)
    return np.append(0.0, np.maximum(sample_service(n_customers - 1, rng) - gaps, 0))


@mg1_waiting_times.mistake
def arrival_rate_as_mean_gap(arrival_rate: float, **rest: Any) -> FloatArray:
    """Your gaps have mean `arrival_rate`. NumPy's sampler takes the mean, and R's the rate."""
    return processes.mg1_waiting_times(1 / arrival_rate, **rest)


@mg1_waiting_times.also_correct
def by_the_clock(
    arrival_rate: float, sample_service: Sampler, n_customers: int, rng: Generator
) -> FloatArray:
    waits = []
    arrival = server_free = 0.0
    for _ in range(n_customers):
        arrival += rng.exponential(1 / arrival_rate)
        start = max(arrival, server_free)
        waits.append(start - arrival)
        server_free = start + sample_service(1, rng)[0]
    return np.array(waits)


# Rates are below 1 so that an answer which inverts them is overloaded, and still ends quickly.
@example(sample_service=_service)
@sampler(
    cases=[
        {"arrival_rate": 0.5, "sample_service": uniform_service, "level": 2},
        {"arrival_rate": 0.8, "sample_service": exponential_service, "level": 7},
        {"arrival_rate": 0.3, "sample_service": uniform_service, "level": 0},
    ],
    shares=[6, 3, 1],
    effect=0.05,
)
def mg1_first_passage(
    arrival_rate: float, sample_service: Sampler, level: int, rng: Generator
) -> float:
    """Simulate the first time that a queue with one server holds more than `level` customers.

    The system is empty at time 0. The time to the first arrival and the gaps between arrivals are
    independent Exp(arrival_rate) draws, with mean 1 / arrival_rate. Customers are served one at a
    time in order of arrival. `sample_service(n, rng)` returns a vector of n independent service
    times, even when n is 1.

    Count those who wait and the one being served. Return one number: the time at which that count
    first reaches level + 1. `level` is a whole number, and may be 0.
    """
    return processes.mg1_first_passage(arrival_rate, sample_service, level, rng)


@mg1_first_passage.mistake
def stops_at_the_level(level: int, **rest: Any) -> float:
    """Your times match the count reaching `level`. Go on until it exceeds `level`."""
    return processes.mg1_first_passage(level=level - 1, **rest) if level else 0.0


@mg1_first_passage.mistake
def served_customer_not_counted(level: int, **rest: Any) -> float:
    """Your times match a level one higher. Count the customer who is being served, too."""
    return processes.mg1_first_passage(level=level + 1, **rest)


@mg1_first_passage.mistake
def nobody_leaves(arrival_rate: float, level: int, rng: Generator) -> float:
    """Your times match those of arrival number level + 1. Let served customers leave."""
    return float(continuous.exponential(arrival_rate, level + 1, rng).sum())


@mg1_first_passage.mistake
def arrivals_at_the_inverse_rate(arrival_rate: float, **rest: Any) -> float:
    """Your gaps have mean `arrival_rate`. NumPy's sampler takes the mean, and R's the rate."""
    return processes.mg1_first_passage(1 / arrival_rate, **rest)


@mg1_first_passage.also_correct
def event_by_event(
    arrival_rate: float, sample_service: Sampler, level: int, rng: Generator
) -> float:
    count, now, departure = 0, 0.0, math.inf
    arrival = rng.exponential(1 / arrival_rate)
    while count <= level:
        if arrival < departure:
            count, now = count + 1, arrival
            arrival += rng.exponential(1 / arrival_rate)
        else:
            count, now, departure = count - 1, departure, math.inf
        if count and departure == math.inf:
            departure = now + sample_service(1, rng)[0]
    return now
