"""Whole chains from a start of your own: a year's rainfall, and the coal-mining disasters."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw import estimator, from_scratch, unchecked
from fairdraw.reference import change_point, latent_fields
from fairdraw.reference.arrays import FloatArray, IntArray

Table = Mapping[str, IntArray]
Chains = tuple[FloatArray, FloatArray]


def _simulated_rain() -> Table:
    """39 years with a dry winter and two rainy seasons. Only ten of them have a 29 February."""
    day = np.arange(1, 367)
    years = np.where(day == 60, 10, 39)
    logits = -0.9 - 0.6 * np.cos(day / 58.3) + 0.45 * np.sin(day / 15) + 0.3 * np.sin(day / 5.3)
    wet = np.random.default_rng(1951).binomial(years, special.expit(logits))
    return {"day": day, "years": years, "wet": wet}


def _counts(rain: Table) -> tuple[IntArray, IntArray]:
    """As arrays, also where an assignment passes the table as a data frame."""
    return np.asarray(rain["wet"]), np.asarray(rain["years"])


def _of_the_rain(result: Sequence[FloatArray], **case: object) -> dict[str, Any]:
    variances, chances = (part[len(part) // 2 :] for part in result)
    return {
        "the mean of log σ²": np.log(variances).mean(),
        "each day's mean chance of rain": chances.mean(axis=0),
        "the average sd of a day's chance": chances.std(axis=0).mean(),
    }


def _rain_truth(rain: Table, prior: Sequence[float], n_iter: int) -> dict[str, Any]:
    posterior = latent_fields.rainfall_posterior(*_counts(rain), prior)
    chances = special.expit(posterior.means)
    return {
        "the mean of log σ²": -posterior.log_precisions[0],
        "each day's mean chance of rain": chances,
        "the average sd of a day's chance": np.mean(posterior.sds * chances * (1 - chances)),
    }


@from_scratch("mcmc")
@unchecked("which updates the chain is made of")
@estimator(
    cases=[{"rain": _simulated_rain(), "prior": [2.0, 0.05], "n_iter": 2000}],
    summary=_of_the_rain,
    truth=_rain_truth,
    within={
        "the mean of log σ²": 0.35,
        "each day's mean chance of rain": 0.04,
        "the average sd of a day's chance": 0.005,
    },
    returns=("variances", "chances"),
)
def rainfall_chain(rain: Table, prior: Sequence[float], n_iter: int, rng: Generator) -> Chains:
    """Run a Markov chain for the chance of rain on each of the 366 days of the year.

    The table `rain` has the columns `day`, `years` and `wet`: on day t it rained in wet[t] of
    years[t] years. That count is binomial, with the chance π[t] = 1 / (1 + exp(−x[t])). The 365
    increments x[t + 1] − x[t] are independent N(0, σ²), the first x has a flat prior, and the last
    day is no neighbour of the first. A priori 1 / σ² is gamma, with the shape and rate in `prior`.

    Start where you like, and update in any order, day by day or in blocks. One way is to propose
    from the walk given the other days, and to draw σ² from its full conditional. Blocks should then
    hold at most 20 days, and not start at wet / years, which they are very slow to leave.

    Return (variances, chances): σ² after each of `n_iter` sweeps, and a matrix with a row of the
    366 values of π for each. Over the second half, the mean of log σ² must be right to within 0.35,
    each day's mean to within 0.04, and the average of the days' standard deviations to within
    0.005.
    """
    return latent_fields.rainfall_chain(*_counts(rain), prior, 1, n_iter, rng)


def _with_wrong_sd(
    rain: Table, prior: Sequence[float], n_iter: int, rng: Generator, factor: float, power: float
) -> Chains:
    """The chain whose walk has the standard deviation factor·(σ²)^power."""
    wet, years = _counts(rain)
    logits, variances, chain = special.logit((wet + 1) / (years + 2)), [], []
    for _ in range(n_iter):
        steps = logits[1:] - logits[:-1]
        variances.append(1 / latent_fields.draw_precision(prior, len(steps), steps @ steps, rng))
        sd = factor * variances[-1] ** power
        chain.append(logits := latent_fields.move_blocks(wet, years, logits, sd, 1, rng))
    return np.array(variances), special.expit(chain)


@rainfall_chain.mistake
def walk_counted_twice(**rest: Any) -> Chains:
    """Your curve is too smooth. A proposal from the walk cancels the walk's density in the ratio,
    and leaves only the likelihood.
    """
    return _with_wrong_sd(**rest, factor=math.sqrt(0.5), power=0.5)


@rainfall_chain.mistake
def variance_as_sd(**rest: Any) -> Chains:
    """Your chain hardly moves. A normal sampler takes a standard deviation, and not a variance."""
    return _with_wrong_sd(**rest, factor=1, power=1)


@rainfall_chain.also_correct
def in_blocks(rain: Table, prior: Sequence[float], n_iter: int, rng: Generator) -> Chains:
    return latent_fields.rainfall_chain(*_counts(rain), prior, 10, n_iter, rng)


def _disasters(early: int, late: int, change: float, seed: int) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    dates = np.append(rng.uniform(0, change, early), rng.uniform(change, 112, late))
    model = {"dates": np.sort(dates).round(2), "horizon": 112.0, "beta_prior": np.array([0.0, 1.0])}
    return {**model, "n_iter": 8000}


def _of_the_change(chain: FloatArray, **case: object) -> dict[str, float]:
    kept = dict(zip(("t", "β", "λ0", "λ1"), chain[len(chain) // 2 :].T, strict=True))
    means = {f"the mean of {name}": values.mean() for name, values in kept.items()}
    return means | {f"the sd of {name}": values.std() for name, values in kept.items()}


def _by_quantity(means: FloatArray, sds: FloatArray) -> dict[str, float]:
    names = [f"the {what} of {name}" for what in ("mean", "sd") for name in ("t", "β", "λ0", "λ1")]
    return dict(zip(names, [*means, *sds], strict=True))


def _coal_tolerances(n_iter: int, **model: Any) -> dict[str, float]:
    sds = change_point.posterior_moments(**model)[1]
    return _by_quantity(sds * [0.5, 0.2, 0.2, 0.2], sds * [0.5, 0.2, 0.2, 0.2])


@from_scratch("mcmc")
@unchecked("which updates the chain is made of")
@estimator(
    cases=[_disasters(125, 64, 40, seed=1851), _disasters(34, 3, 30, seed=1962)],
    summary=_of_the_change,
    truth=lambda n_iter, **model: _by_quantity(*change_point.posterior_moments(**model)),
    within=_coal_tolerances,
)
def change_point_chain(
    dates: FloatArray, horizon: float, beta_prior: FloatArray, n_iter: int, rng: Generator
) -> FloatArray:
    """Run a Markov chain for a change in the rate of disasters, under an improper hyperprior.

    Events at the sorted times `dates` form a Poisson process on (0, horizon), with rate λ0 before
    time t and λ1 after it. Every date is an event, and the two ends are not. A priori t is uniform,
    and λ0 and λ1 are independent gammas with shape 2 and rate β. With (a, b) in `beta_prior`, the
    prior of β is ∝ β^(a − 1)·exp(−b·β). Here b is positive, and a may be 0.

    Start where you like, and update in any order, singly or in blocks. `horizon` is about 100, and
    steps of about 5 suit a random walk on t.

    Return a matrix with a row (t, β, λ0, λ1) for each of `n_iter` sweeps. Over its second half,
    each column's mean and standard deviation must be right to within 0.2 posterior standard
    deviations, or 0.5 for t.
    """
    return change_point.chain(dates, horizon, beta_prior, 5, n_iter, rng)


@change_point_chain.mistake
def one_rate_informs_beta(beta_prior: FloatArray, **rest: Any) -> FloatArray:
    """Your β is too small. Each of the two rates brings a factor β², so its shape is a + 4."""
    return _collapsed(shape=beta_prior[0] + 2, rate=beta_prior[1], **rest)


@change_point_chain.mistake
def flat_in_beta(beta_prior: FloatArray, **rest: Any) -> FloatArray:
    """The shape of your β is too large by 1. Keep the prior's factor β^(a − 1), also at a = 0."""
    return _collapsed(shape=beta_prior[0] + 5, rate=beta_prior[1], **rest)


@change_point_chain.also_correct
def time_and_rates_together(beta_prior: FloatArray, **rest: Any) -> FloatArray:
    return _collapsed(shape=beta_prior[0] + 4, rate=beta_prior[1], **rest)


def _collapsed(
    dates: FloatArray, horizon: float, shape: float, rate: float, n_iter: int, rng: Generator
) -> FloatArray:
    """Move t with the rates integrated out. β has this shape, and this rate plus λ0 + λ1."""

    def log_density(t: float, before: int) -> float:
        first, second = 2 + before, 2 + len(dates) - before
        value = math.lgamma(first) - first * math.log(beta + t)
        return value + math.lgamma(second) - second * math.log(beta + horizon - t)

    t, before, beta, states = float(dates[1] + dates[2]) / 2, 2, 1.0, []
    for move, u in rng.uniform((-8, 0), (8, 1), (n_iter, 2)).tolist():
        if 0 < (new := t + move) < horizon:
            count = int(dates.searchsorted(new))
            if math.log(1 - u) < log_density(new, count) - log_density(t, before):
                t, before = new, count
        early = rng.standard_gamma(2 + before) / (beta + t)
        late = rng.standard_gamma(2 + len(dates) - before) / (beta + horizon - t)
        beta = rng.standard_gamma(shape) / float(rate + early + late)
        states.append((t, beta, early, late))
    return np.array(states)
