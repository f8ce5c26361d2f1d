"""Whole chains for a logistic regression: HMC, and three samplers that read batches."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw import estimator, from_scratch, unchecked
from fairdraw.reference import binary_posteriors, hamiltonian
from fairdraw.reference.arrays import FloatArray, IntArray
from fairdraw.reference.logistic_chains import Posterior, friction_chain, hmc_chain


def _simulated(rng: Generator) -> dict[str, Any]:
    X = rng.standard_normal((100, 2)).round(1)
    y = (rng.random(100) < special.expit(X @ [1.5, -1.0])).astype(np.int64)
    return {"X": X, "y": y, "prior_sd": 0.5}


_MODEL = _simulated(np.random.default_rng(1))
_GRID = binary_posteriors.logistic_posterior(**_MODEL)
_MEAN, _SD = _GRID.moments()


def _moments_and_moves(chain: FloatArray, **case: object) -> dict[str, Any]:
    kept = chain[len(chain) // 10 :]
    jumps = np.sum(np.diff(kept, axis=0) ** 2, axis=1)
    return {
        "the mean of θ": kept.mean(axis=0),
        "the sd of θ": kept.std(axis=0),
        "the acceptance rate": np.mean(jumps > 0),
        "the mean squared jump": jumps.mean(),
    }


def _hmc_truth(step_size: float, lengths: Sequence[int]) -> tuple[Any, ...]:
    """How a right chain moves is found from single steps, which start at exact draws."""
    rng, posterior = np.random.default_rng(0), Posterior(**_MODEL)
    target = posterior.log_density, posterior.gradient
    squares = []
    for length in lengths:
        starts = rng.choice(_GRID.points, 6000 // len(lengths), p=_GRID.weights)
        ends = hamiltonian.hmc_step(*target, starts, step_size, length, rng)
        squares.append(np.sum((ends - starts) ** 2, axis=1))
    return _MEAN, _SD, np.mean(np.array(squares) > 0), np.mean(squares)


_HMC_TOLERANCE = 0.3 * _SD, 0.2 * _SD, 0.06, 0.6 * _SD @ _SD


@from_scratch("mcmc")
@estimator(
    cases=[_MODEL | {"step_size": 0.3, "n_steps": 3, "n_iter": 1500}],
    summary=_moments_and_moves,
    truth=lambda step_size, n_steps, **rest: _hmc_truth(step_size, [n_steps]),
    within=_HMC_TOLERANCE,
)
def logistic_hmc(
    X: FloatArray,
    y: IntArray,
    prior_sd: float,
    step_size: float,
    n_steps: int,
    n_iter: int,
    rng: Generator,
) -> FloatArray:
    """Sample a logistic regression's posterior by Hamiltonian Monte Carlo, with a fixed length.

    `X` has 2 columns, and there is no intercept. Each of `y` is 1 with probability
    1 / (1 + exp(−xᵢ·θ)), and otherwise 0. The prior is θ ~ N(0, prior_sd²·I).

    Each iteration draws a standard normal momentum, takes `n_steps` leapfrog steps of `step_size`,
    and accepts or rejects the end. Start where you like, and return `n_iter` rows of (θ₁, θ₂).

    The first tenth is dropped. The rest must have the posterior's means to within 0.3 of its
    standard deviations, and those to within 20%. It must move about as often and as far as HMC.
    """
    return hmc_chain(Posterior(X, y, prior_sd), step_size, [n_steps] * n_iter, rng)


@logistic_hmc.mistake
def always_accepts(
    step_size: float, n_steps: int, n_iter: int, rng: Generator, **model: Any
) -> FloatArray:
    """Your chain never stays put. Test the change in energy, and record a rejection as a row."""
    posterior, chain = Posterior(**model), [np.zeros(2)]
    for p in rng.standard_normal((n_iter, 2)):
        chain.append(hamiltonian.leapfrog(posterior.gradient, chain[-1], p, step_size, n_steps)[0])
    return np.array(chain[1:])


@logistic_hmc.mistake
def prior_left_out(prior_sd: float, **rest: Any) -> FloatArray:
    """Your chain follows the likelihood alone. Add the prior, to the energy and to its gradient."""
    return np.asarray(logistic_hmc(prior_sd=1000.0, **rest))


def _merged_kicks(
    posterior: Posterior, step_size: float, lengths: Sequence[int], rng: Generator
) -> FloatArray:
    chain = [rng.standard_normal(2)]
    for length in lengths:
        theta, p = chain[-1], rng.standard_normal(2)
        before = p @ p / 2 - posterior.log_density(theta)
        p = p + step_size / 2 * posterior.gradient(theta)
        for kick in [step_size] * (length - 1) + [step_size / 2]:
            theta = theta + step_size * p
            p = p + kick * posterior.gradient(theta)
        after = p @ p / 2 - posterior.log_density(theta)
        chain.append(theta if math.log1p(-rng.random()) < before - after else chain[-1])
    return np.array(chain)


@logistic_hmc.also_correct
def with_merged_kicks(
    step_size: float, n_steps: int, n_iter: int, rng: Generator, **model: Any
) -> FloatArray:
    return _merged_kicks(Posterior(**model), step_size, [n_steps] * n_iter, rng)


# The longest path is about one whole orbit, so a chain that always takes it hardly moves.
@from_scratch("mcmc")
@estimator(
    cases=[_MODEL | {"step_size": 0.24, "max_steps": 5, "n_iter": 1500}],
    summary=_moments_and_moves,
    truth=lambda step_size, max_steps, **rest: _hmc_truth(step_size, range(1, max_steps + 1)),
    within=_HMC_TOLERANCE,
)
def logistic_random_hmc(
    X: FloatArray,
    y: IntArray,
    prior_sd: float,
    step_size: float,
    max_steps: int,
    n_iter: int,
    rng: Generator,
) -> FloatArray:
    """Sample a logistic regression's posterior by Hamiltonian Monte Carlo, with a random length.

    `X` has 2 columns, and there is no intercept. Each of `y` is 1 with probability
    1 / (1 + exp(−xᵢ·θ)), and otherwise 0. The prior is θ ~ N(0, prior_sd²·I).

    Each iteration draws a standard normal momentum, and a length L uniformly from 1, …, max_steps.
    It takes L leapfrog steps of `step_size`, and accepts or rejects the end. Start where you like,
    and return `n_iter` rows of (θ₁, θ₂).

    The first tenth is dropped. The rest must have the posterior's means to within 0.3 of its
    standard deviations, and those to within 20%. It must move about as often and as far as HMC.
    """
    lengths = rng.integers(1, max_steps + 1, n_iter)
    return hmc_chain(Posterior(X, y, prior_sd), step_size, lengths, rng)


@logistic_random_hmc.mistake
def always_the_longest(max_steps: int, **rest: Any) -> FloatArray:
    """Your paths all have `max_steps` steps, and end near their start. Draw L at each iteration."""
    return np.asarray(logistic_hmc(n_steps=max_steps, **rest))


@logistic_random_hmc.mistake
def likelihood_alone(prior_sd: float, **rest: Any) -> FloatArray:
    """Your chain follows the likelihood alone. Add the prior, to the energy and to its gradient."""
    return np.asarray(logistic_random_hmc(prior_sd=1000.0, **rest))


@logistic_random_hmc.also_correct
def lengths_from_uniforms(
    step_size: float, max_steps: int, n_iter: int, rng: Generator, **model: Any
) -> FloatArray:
    lengths = [1 + int(max_steps * u) for u in rng.random(n_iter)]
    return _merged_kicks(Posterior(**model), step_size, lengths, rng)


def _moments(chain: FloatArray, **case: object) -> dict[str, FloatArray]:
    kept = chain[len(chain) // 10 :]
    return {"the mean of θ": kept.mean(axis=0), "the sd of θ": kept.std(axis=0)}


_NEAR_THE_POSTERIOR: dict[str, Any] = {
    "cases": [_MODEL | {"batch_size": 25, "n_iter": 5000}],
    "summary": _moments,
    "truth": (_MEAN, _SD),
    "within": (0.5 * _SD, 0.22 * _SD),
}


def _on_batches(
    X: FloatArray,
    y: IntArray,
    prior_sd: float,
    batch_size: int,
    n_iter: int,
    rng: Generator,
    **settings: Any,
) -> FloatArray:
    posterior = Posterior(X, y, prior_sd)
    return friction_chain(
        posterior, posterior.batches(batch_size, n_iter, rng), rng=rng, **settings
    )


def _unscaled(
    X: FloatArray,
    y: IntArray,
    prior_sd: float,
    batch_size: int,
    n_iter: int,
    rng: Generator,
    **settings: Any,
) -> FloatArray:
    """A chain that takes one batch's gradient for that of all the data."""
    batches = Posterior(X, y, prior_sd).batches(batch_size, n_iter, rng)
    as_small_as_a_batch = Posterior(X[:batch_size], y[:batch_size], prior_sd)
    return friction_chain(as_small_as_a_batch, batches, rng=rng, **settings)


_SGLD: dict[str, Any] = {"step_size": 0.005 / 2, "friction": 1.0}
_SGHMC: dict[str, Any] = {"step_size": 0.0005, "friction": 0.2}
_SGNHT: dict[str, Any] = {"step_size": 0.001, "friction": 0.1, "thermostat": True}


@from_scratch("mcmc")
@unchecked("that the chain is SGLD, and reads one batch at each step")
@estimator(**_NEAR_THE_POSTERIOR)
def logistic_sgld(
    X: FloatArray, y: IntArray, prior_sd: float, batch_size: int, n_iter: int, rng: Generator
) -> FloatArray:
    """Approximate a logistic regression's posterior by stochastic-gradient Langevin dynamics.

    `X` has 100 rows and 2 columns, and there is no intercept. Each of `y` is 1 with probability
    1 / (1 + exp(−xᵢ·θ)), and otherwise 0. The prior is θ ~ N(0, prior_sd²·I). At each step, g is an
    unbiased estimate of the log-posterior's gradient, from `batch_size` random rows:

        θ ← θ + (ε / 2)·g + N(0, ε·I)

    Choose the start and ε, which may decay. A constant 0.005 works. Return `n_iter` rows of
    (θ₁, θ₂). The first tenth is dropped. The rest must have the posterior's means to within 0.5 of
    its standard deviations, and those to within 22%.
    """
    return _on_batches(X, y, prior_sd, batch_size, n_iter, rng, **_SGLD)


@logistic_sgld.mistake
def sgld_batch_not_scaled(**arguments: Any) -> FloatArray:
    """Your chain sees too little data. Multiply the batch's gradient by n / batch_size."""
    return _unscaled(**arguments, **_SGLD)


def _by_epochs(
    noise_sd: float, batch_size: int, n_iter: int, rng: Generator, **model: Any
) -> FloatArray:
    """SGLD with ε = 0.005, which goes through the rows in a new order in each pass."""
    posterior, chain = Posterior(**model), [np.ones(2)]
    noise = iter(rng.normal(0, noise_sd, (n_iter + len(posterior.rows), 2)))
    while len(chain) < n_iter:
        for batch in rng.permutation(posterior.rows).reshape(-1, batch_size, 2):
            theta = chain[-1]
            chain.append(theta + 0.0025 * posterior.batch_gradient(theta, batch) + next(noise))
    return np.array(chain[:n_iter])


@logistic_sgld.mistake
def variance_for_sd(**arguments: Any) -> FloatArray:
    """Your chain has too little noise, and stays near the mode. The noise's sd is √ε, not ε."""
    return _by_epochs(0.005, **arguments)


@logistic_sgld.also_correct
def in_shuffled_passes(**arguments: Any) -> FloatArray:
    return _by_epochs(math.sqrt(0.005), **arguments)


@from_scratch("mcmc")
@unchecked("that the chain is SGHMC, and reads one batch at each step")
@estimator(**_NEAR_THE_POSTERIOR)
def logistic_sghmc(
    X: FloatArray, y: IntArray, prior_sd: float, batch_size: int, n_iter: int, rng: Generator
) -> FloatArray:
    """Approximate a logistic regression's posterior by stochastic-gradient HMC, with friction.

    `X` has 100 rows and 2 columns, and there is no intercept. Each of `y` is 1 with probability
    1 / (1 + exp(−xᵢ·θ)), and otherwise 0. The prior is θ ~ N(0, prior_sd²·I). At each step, g is an
    unbiased estimate of the log-posterior's gradient, from `batch_size` random rows:

        v ← (1 − α)·v + η·g + N(0, 2·α·η·I)
        θ ← θ + v

    Choose the start, η and α, or any other form of the method. η = 0.0005 and α = 0.2 work. Return
    `n_iter` rows of (θ₁, θ₂). The first tenth is dropped. The rest must have the posterior's means
    to within 0.5 of its standard deviations, and those to within 22%.
    """
    return _on_batches(X, y, prior_sd, batch_size, n_iter, rng, **_SGHMC)


@logistic_sghmc.mistake
def sghmc_batch_not_scaled(**arguments: Any) -> FloatArray:
    """Your chain sees too little data. Multiply the batch's gradient by n / batch_size."""
    return _unscaled(**arguments, **_SGHMC)


def _with_momentum(
    h: float,
    noise: float,
    friction: float,
    heat: float | None,
    batch_size: int,
    n_iter: int,
    rng: Generator,
    **model: Any,
) -> FloatArray:
    """In steps of time h, with p = v / h. A thermostat holds the mean of p·p at any `heat`."""
    posterior = Posterior(**model)
    kicks = rng.normal(0, math.sqrt(2 * noise * h), (n_iter, 2))
    chain, theta, p = np.empty((n_iter, 2)), np.zeros(2), rng.standard_normal(2)
    for t, batch in enumerate(posterior.batches(batch_size, n_iter, rng)):
        chain[t] = theta = theta + h * p
        p = (1 - h * friction) * p + h * posterior.batch_gradient(theta, batch) + kicks[t]
        if heat:
            friction += h * (p.dot(p) - heat) / 2
    return chain


@logistic_sghmc.mistake
def noise_without_friction(**arguments: Any) -> FloatArray:
    """Your chain is too hot. The noise must match the friction: its variance is 2·α·η, not 2·η."""
    return _with_momentum(0.022, noise=45, friction=9, heat=None, **arguments)


@logistic_sghmc.also_correct
def with_unit_mass(**arguments: Any) -> FloatArray:
    return _with_momentum(0.02, noise=8, friction=8, heat=None, **arguments)


@from_scratch("mcmc")
@unchecked("that the chain has a thermostat, and reads one batch at each step")
@estimator(**_NEAR_THE_POSTERIOR)
def logistic_sgnht(
    X: FloatArray, y: IntArray, prior_sd: float, batch_size: int, n_iter: int, rng: Generator
) -> FloatArray:
    """Approximate a logistic regression's posterior by the stochastic-gradient thermostat, SGNHT.

    `X` has 100 rows and d = 2 columns, and there is no intercept. Each of `y` is 1 with probability
    1 / (1 + exp(−xᵢ·θ)), and otherwise 0. The prior is θ ~ N(0, prior_sd²·I). At each step, g is an
    unbiased estimate of the log-posterior's gradient, from `batch_size` random rows. From ξ = α:

        v ← (1 − ξ)·v + η·g + N(0, 2·α·η·I)
        θ ← θ + v
        ξ ← ξ + v·v / d − η

    Choose the start, η and α, or any other form of the method. η = 0.001 and α = 0.1 work. Return
    `n_iter` rows of (θ₁, θ₂). The first tenth is dropped. The rest must have the posterior's means
    to within 0.5 of its standard deviations, and those to within 22%.
    """
    return _on_batches(X, y, prior_sd, batch_size, n_iter, rng, **_SGNHT)


@logistic_sgnht.mistake
def sgnht_batch_not_scaled(**arguments: Any) -> FloatArray:
    """Your chain sees too little data. Multiply the batch's gradient by n / batch_size."""
    return _unscaled(**arguments, **_SGNHT)


@logistic_sgnht.mistake
def heat_of_all_coordinates(**arguments: Any) -> FloatArray:
    """Your thermostat keeps the chain too cold. Divide v·v by d before you compare it with η."""
    return _with_momentum(0.032, noise=3.2, friction=3.2, heat=1, **arguments)


@logistic_sgnht.also_correct
def in_steps_of_time(**arguments: Any) -> FloatArray:
    return _with_momentum(0.025, noise=2, friction=2, heat=2, **arguments)
