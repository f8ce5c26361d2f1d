"""The Poisson process and queues.

Write each function's body, and check it with `fairdraw check processes.py`.
"""

import numpy as np


def poisson_process(rate, horizon, rng):
    """Simulate the arrival times of a Poisson process between time 0 and `horizon`.

    The time to the first arrival and the gaps between arrivals are independent Exp(rate) draws,
    with mean 1 / rate. The expected number of arrivals, rate·horizon, may be anything up to 1,200.

    Return one run: a vector of the arrival times in increasing order. Its length is random, and it
    is empty when nothing arrives by `horizon`. Time 0 is not an arrival.

    Use only uniform draws (`rng.random`, `rng.uniform`, `rng.integers` and the like), and your
    own functions in the same submission. A library's other samplers and quantile functions are
    refused. Within that, any exact method passes.
    """
    raise NotImplementedError


def mg1_waiting_times(arrival_rate, sample_service, n_customers, rng):
    """Simulate how long each of the first `n_customers` waits in a queue with one server.

    There are two customers or more, and the system starts empty. The gaps between arrivals are
    independent Exp(arrival_rate) draws, with mean 1 / arrival_rate, and customers are served one at
    a time in order of arrival. `sample_service(n, rng)` returns a vector of n independent service
    times, even when n is 1.

    Return one run: a vector of `n_customers` waits, in order of arrival. A wait lasts from arrival
    until service begins, so the first is 0.
    """
    raise NotImplementedError


def mg1_first_passage(arrival_rate, sample_service, level, rng):
    """Simulate the first time that a queue with one server holds more than `level` customers.

    The system is empty at time 0. The time to the first arrival and the gaps between arrivals are
    independent Exp(arrival_rate) draws, with mean 1 / arrival_rate. Customers are served one at a
    time in order of arrival. `sample_service(n, rng)` returns a vector of n independent service
    times, even when n is 1.

    Count those who wait and the one being served. Return one number: the time at which that count
    first reaches level + 1. `level` is a whole number, and may be 0.
    """
    raise NotImplementedError
