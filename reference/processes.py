"""The Poisson process, and the queue that it feeds.

In an M/G/1 queue customers arrive with exponential gaps, and one server attends to them in order
of arrival, for independent times of any law. The queue is empty at time 0.
"""

from collections import deque
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from fairdraw.reference._arguments import require_integer, require_positive
from fairdraw.reference.arrays import FloatArray, Sampler
from fairdraw.reference.continuous import exponential

BLOCK = 32
"""Draws are made this many at a time, which costs hardly more than making one."""


def poisson_process(rate: float, horizon: float, rng: Generator) -> FloatArray:
    """The arrival times in [0, horizon], in order: cumulative sums of Exp(rate) gaps."""
    require_positive(rate=rate, horizon=horizon)
    times = exponential(rate, BLOCK, rng).cumsum()
    while times[-1] <= horizon:
        times = np.append(times, times[-1] + exponential(rate, len(times), rng).cumsum())
    return times[times <= horizon]


def mg1_waiting_times(
    arrival_rate: float, sample_service: Sampler, n_customers: int, rng: Generator
) -> FloatArray:
    """Each customer's wait before service.

    Lindley's recursion is W₁ = 0 and Wᵢ₊₁ = max(0, Wᵢ + Sᵢ − Aᵢ), with Sᵢ a service time and Aᵢ
    the gap to the next arrival. Unrolled, W is the height of the random walk Σ(Sᵢ − Aᵢ) above its
    lowest point so far.
    """
    require_positive(arrival_rate=arrival_rate)
    require_integer(1, n_customers=n_customers)
    steps = sample_service(n_customers - 1, rng) - exponential(arrival_rate, n_customers - 1, rng)
    walk = np.concatenate([[0.0], steps.cumsum()])
    waits: FloatArray = walk - np.minimum.accumulate(walk)
    return waits


def mg1_first_passage(
    arrival_rate: float, sample_service: Sampler, level: int, rng: Generator
) -> float:
    """The first time that more than `level` customers are in the system, waiting or being served.

    That is the first arrival to find `level` others there. In a stable queue the time, and so the
    work of simulating it, grows exponentially with the level.
    """
    require_positive(arrival_rate=arrival_rate)
    require_integer(0, level=level)
    customers = _customers(arrival_rate, sample_service, rng)
    departures: deque[float] = deque()  # When each customer now in the system will leave.
    now = 0.0
    while True:
        gap, service = next(customers)
        now += gap
        while departures and departures[0] <= now:
            departures.popleft()
        if len(departures) == level:
            return now
        start = departures[-1] if departures else now
        departures.append(start + service)


def _customers(
    arrival_rate: float, sample_service: Sampler, rng: Generator
) -> Iterator[tuple[float, float]]:
    """Without end, each customer's gap since the last arrival, and service time."""
    while True:
        gaps, services = exponential(arrival_rate, BLOCK, rng), sample_service(BLOCK, rng)
        yield from zip(gaps.tolist(), services.tolist(), strict=True)
