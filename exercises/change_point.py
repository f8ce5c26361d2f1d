"""The coal-mining change point."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw import kernel, preserves, public
from fairdraw.reference import change_point
from fairdraw.reference.arrays import FloatArray

_EVENTS = public(8)
_CASES = [
    {"horizon": 8.0, "beta_prior": np.array([5.0, 2.5]), "step_size": 3.5},
    {"horizon": 112.0, "beta_prior": np.array([4.0, 0.15]), "step_size": 3.0},
]


def _joint(
    size: int, rng: Generator, horizon: float, beta_prior: FloatArray, **_: Any
) -> dict[str, FloatArray]:
    """Records must be equally long. Keeping those of one length leaves each posterior as it was."""
    if beta_prior[0] <= 0:
        raise ValueError(
            "beta_prior must be proper here, since the check draws from it. For a shape of 0, set"
            " the exercise change_point_chain"
        )
    x, tries = np.empty((0, 4)), 3 * size + 100
    while len(x) < size:
        t, beta = rng.uniform(0, horizon, tries), rng.gamma(beta_prior[0], 1 / beta_prior[1], tries)
        rates = rng.standard_gamma(2, (tries, 2)) / beta[:, None]
        # The Poisson probability of that many events, over the largest that it can be.
        ratio = (rates[:, 0] * t + rates[:, 1] * (horizon - t)) / _EVENTS
        kept = rng.random(tries) < (ratio * np.exp(1 - ratio)) ** _EVENTS
        x = np.vstack([x, np.column_stack([t, beta, rates])[kept]])[:size]
    t, _beta, early, late = x.T[..., None]
    due = rng.random((size, _EVENTS)) * (early * t + late * (horizon - t))
    dates = np.where(due < early * t, due / early, t + (due - early * t) / late)
    return {"x": x, "dates": np.sort(dates)}


def _of_a_change(x: FloatArray, dates: FloatArray, horizon: float, **_: Any) -> dict[str, Any]:
    t, beta, early, late = x.T
    rates = np.where(dates < t[:, None], early[:, None], late[:, None])
    return {
        "t": np.where((t > 0) & (t < horizon), t, np.nan),
        "log β": np.log(beta),
        "log λ0": np.log(early),
        "log λ1": np.log(late),
        "the log of β·(λ0 + λ1)": np.log(beta * (early + late)),
        "the log of λ0·t": np.log(early * t),
        "(λ0 − λ1)·(t − horizon / 2)": (early - late) * (t - horizon / 2),
        "the log-likelihood": np.log(rates).sum(axis=1) - early * t - late * (horizon - t),
    }


def _periods(dates: FloatArray, horizon: float, t: float) -> list[tuple[int, float]]:
    """The number of events and the length of each period, in plain numbers."""
    before = int(dates.searchsorted(t))
    return [(before, t), (len(dates) - before, horizon - t)]


def _walked(
    log_density: Callable[[float], float],
    horizon: float,
    step_size: float,
    t: float,
    rng: Generator,
) -> float:
    """t after one Metropolis step."""
    new = rng.normal(t, step_size)
    if 0 < new < horizon and math.log(rng.random()) < log_density(new) - log_density(t):
        return new
    return t


def _log_likelihood(periods: list[tuple[int, float]], rates: Sequence[float]) -> float:
    pairs = zip(periods, rates, strict=True)
    return sum(n * math.log(rate) - rate * length for (n, length), rate in pairs)


def _drawn_rates(periods: list[tuple[int, float]], beta: float, rng: Generator) -> list[float]:
    return [rng.gamma(n + 2) / (beta + length) for n, length in periods]


def _with_new_beta(
    beta_prior: FloatArray, t: float, rates: Sequence[float], rng: Generator
) -> FloatArray:
    return np.array([t, rng.gamma(beta_prior[0] + 4, 1 / (beta_prior[1] + sum(rates))), *rates])


@preserves("dates", "beta_prior")
@kernel(
    cases=_CASES,
    target=_joint,
    summary=_of_a_change,
    shadow=lambda x, rng, **given: change_point.single_site_step(x=x, rng=rng, **given),
)
def change_point_step(
    dates: FloatArray,
    horizon: float,
    beta_prior: FloatArray,
    step_size: float,
    x: FloatArray,
    rng: Generator,
) -> FloatArray:
    """Take one single-site sweep for a change in the rate of disasters. Return the new x.

    Events at the sorted times `dates` form a Poisson process on (0, horizon), with rate λ0 before
    time t and λ1 after it. Every date is an event, and the two ends are not. A priori t is uniform,
    λ0 and λ1 are independent gammas with shape 2 and rate β, and β is gamma with the shape and
    rate in `beta_prior`. The state is the vector x = (t, β, λ0, λ1). `horizon` and `step_size` are
    positive, and t may lie before the first event or after the last.

    In this order, and always given the latest values:
    1. Take one Metropolis step on the full conditional of t, with the proposal t + step_size·Z for
       a standard normal Z. Reject a proposal outside (0, horizon).
    2. Draw λ0 and λ1 from their full conditionals, which are gamma laws.
    3. Draw β from its full conditional, which is a gamma law.
    """
    return change_point.single_site_step(dates, horizon, beta_prior, step_size, x, rng)


@change_point_step.mistake
def wrong_sign_in_the_exponent(
    dates: FloatArray,
    horizon: float,
    beta_prior: FloatArray,
    step_size: float,
    x: FloatArray,
    rng: Generator,
) -> FloatArray:
    """A sign is wrong in the conditional of t. Its exponent is −λ0·t − λ1·(horizon − t)."""
    t, beta, *rates = x.tolist()

    def log_density(t: float) -> float:
        slope = 2 * (rates[0] - rates[1])
        return float(_log_likelihood(_periods(dates, horizon, t), rates) + slope * t)

    t = _walked(log_density, horizon, step_size, t, rng)
    return _with_new_beta(beta_prior, t, _drawn_rates(_periods(dates, horizon, t), beta, rng), rng)


@change_point_step.mistake
def counts_not_updated(
    dates: FloatArray,
    horizon: float,
    beta_prior: FloatArray,
    step_size: float,
    x: FloatArray,
    rng: Generator,
) -> FloatArray:
    """Your ratio for t leaves out the events that change sides. Count them at the proposal too."""
    t, beta, early, late = x.tolist()
    t = _walked(lambda t: (late - early) * t, horizon, step_size, t, rng)
    return _with_new_beta(beta_prior, t, _drawn_rates(_periods(dates, horizon, t), beta, rng), rng)


@change_point_step.mistake
def leaves_the_record(
    horizon: float, step_size: float, x: FloatArray, rng: Generator, **rest: Any
) -> FloatArray:
    """You return an impossible state. Do you reject a proposed t outside (0, horizon)?"""
    new = rng.normal(x[0], step_size)
    if 0 < new < horizon:
        return site_by_site(horizon=horizon, step_size=step_size, x=x, rng=rng, **rest)
    return np.array([new, *x[1:]])


@change_point_step.also_correct
def site_by_site(
    dates: FloatArray,
    horizon: float,
    beta_prior: FloatArray,
    step_size: float,
    x: FloatArray,
    rng: Generator,
) -> FloatArray:
    t, beta, early, late = x

    def log_density(t: float) -> float:
        total = sum(math.log(early if date < t else late) for date in dates)
        return float(total - early * t - late * (horizon - t))

    new = rng.normal(t, step_size)
    if 0 < new < horizon and np.log(rng.random()) < log_density(new) - log_density(t):
        t = new
    before = sum(date < t for date in dates)
    early = rng.gamma(2 + before, 1 / (beta + t))
    late = rng.gamma(2 + len(dates) - before, 1 / (beta + horizon - t))
    beta = rng.gamma(beta_prior[0] + 4, 1 / (beta_prior[1] + early + late))
    return np.array([t, beta, early, late])


@preserves("dates", "beta_prior")
@kernel(
    cases=_CASES,
    target=_joint,
    summary=_of_a_change,
    shadow=lambda x, rng, **given: change_point.block_step(x=x, rng=rng, **given),
)
def change_point_block_step(
    dates: FloatArray,
    horizon: float,
    beta_prior: FloatArray,
    step_size: float,
    x: FloatArray,
    rng: Generator,
) -> FloatArray:
    """Take one block sweep for a change in the rate of disasters. Return the new x.

    Events at the sorted times `dates` form a Poisson process on (0, horizon), with rate λ0 before
    time t and λ1 after it. Every date is an event, and the two ends are not. A priori t is uniform,
    λ0 and λ1 are independent gammas with shape 2 and rate β, and β is gamma with the shape and
    rate in `beta_prior`. The state is the vector x = (t, β, λ0, λ1). `horizon` and `step_size` are
    positive, and t may lie before the first event or after the last.

    1. Propose t + step_size·Z for a standard normal Z, and with it a new λ0 and λ1 from their gamma
       full conditionals given the proposed t and the current β. Accept all three with the
       Metropolis–Hastings probability, or else keep all three old values. Reject a t outside
       (0, horizon).
    2. Whether or not the block moved, draw β from its gamma full conditional given the rates.
    """
    return change_point.block_step(dates, horizon, beta_prior, step_size, x, rng)


@change_point_block_step.mistake
def proposal_left_out_of_the_ratio(
    dates: FloatArray,
    horizon: float,
    beta_prior: FloatArray,
    step_size: float,
    x: FloatArray,
    rng: Generator,
) -> FloatArray:
    """Your rates centre about rightly, but spread too little. Their proposal is not symmetric:
    multiply the ratio by its density at the old block, and divide by that at the new one.
    """
    t, beta, *rates = x.tolist()

    def log_posterior(t: float, rates: list[float]) -> float:
        log_prior = sum(math.log(rate) - beta * rate for rate in rates)
        return float(_log_likelihood(_periods(dates, horizon, t), rates) + log_prior)

    new_t = rng.normal(t, step_size)
    if 0 < new_t < horizon:
        new_rates = _drawn_rates(_periods(dates, horizon, new_t), beta, rng)
        if math.log(rng.random()) < log_posterior(new_t, new_rates) - log_posterior(t, rates):
            t, rates = new_t, new_rates
    return _with_new_beta(beta_prior, t, rates, rng)


@change_point_block_step.mistake
def gamma_functions_dropped(
    dates: FloatArray,
    horizon: float,
    beta_prior: FloatArray,
    step_size: float,
    x: FloatArray,
    rng: Generator,
) -> FloatArray:
    """Your ratio lacks the factors Γ(2 + count). The counts depend on t, so they do not cancel."""
    t, beta, *rates = x.tolist()

    def log_density(t: float) -> float:
        return -sum((n + 2) * math.log(beta + span) for n, span in _periods(dates, horizon, t))

    new = _walked(log_density, horizon, step_size, t, rng)
    if new != t:
        rates = _drawn_rates(_periods(dates, horizon, new), beta, rng)
    return _with_new_beta(beta_prior, new, rates, rng)


@change_point_block_step.also_correct
def with_the_whole_ratio(
    dates: FloatArray,
    horizon: float,
    beta_prior: FloatArray,
    step_size: float,
    x: FloatArray,
    rng: Generator,
) -> FloatArray:
    t, beta, *rates = x.tolist()

    def log_weight(t: float, rates: list[float]) -> float:
        """The posterior over the rates' proposal."""
        total = 0.0
        for (n, length), rate in zip(_periods(dates, horizon, t), rates, strict=True):
            total += n * math.log(rate) - rate * length + math.log(rate) - beta * rate
            total -= (n + 1) * math.log(rate) - (beta + length) * rate
            total -= (n + 2) * math.log(beta + length) - math.lgamma(n + 2)
        return total

    new_t = rng.normal(t, step_size)
    if 0 < new_t < horizon:
        periods = _periods(dates, horizon, new_t)
        new_rates = [rng.gamma(n + 2, 1 / (beta + length)) for n, length in periods]
        if np.log(rng.random()) < log_weight(new_t, new_rates) - log_weight(t, rates):
            t, rates = new_t, new_rates
    return np.array([t, rng.gamma(beta_prior[0] + 4, 1 / (beta_prior[1] + sum(rates))), *rates])
