"""Spatial models: an Ising image, and a map of a disease."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw import estimator, from_scratch, unchecked
from fairdraw.reference import ising, latent_fields
from fairdraw.reference.arrays import FloatArray, IntArray

Chains = tuple[FloatArray, FloatArray]

_rng = np.random.default_rng(1925)
_SCENE = np.tri(5, 7, k=1)


@from_scratch("mcmc")
@unchecked("that the estimates come from a Markov chain")
@estimator(
    cases=[
        {"image": _rng.normal(_SCENE, 0.6).round(2), "coupling": 0.7, "sd": 0.6, "n_sweeps": 3000}
    ],
    truth=lambda n_sweeps, **model: ising.exact_marginals(**model),
    within=0.09,
)
def ising_marginals(
    image: FloatArray, coupling: float, sd: float, n_sweeps: int, rng: Generator
) -> FloatArray:
    """Restore a noisy image of 0s and 1s by MCMC, under an Ising prior.

    The true image x has the prior ∝ exp(coupling·k), where k counts the pairs of neighbours that
    are equal, each pair once. Neighbours share a side, and the edges do not wrap round. The matrix
    `image` is x plus independent normal noise with the standard deviation `sd`. It need not be
    square, and `coupling` is between 0 and 0.8.

    From any start, make `n_sweeps` sweeps of as many Gibbs or Metropolis updates as there are
    pixels, in any order. Return a matrix shaped like `image`, with each pixel's posterior
    probability of being 1, to within 0.09. A burn-in of a tenth of the sweeps is ample.
    """
    return ising.gibbs_marginals(image, coupling, sd, n_sweeps, rng)


@ising_marginals.mistake
def pairs_counted_twice(coupling: float, **rest: Any) -> FloatArray:
    """Your coupling is twice too strong. Count each equal pair once, and an unequal one as 0."""
    return ising.gibbs_marginals(coupling=2 * coupling, **rest)


@ising_marginals.mistake
def sd_as_variance(sd: float, **rest: Any) -> FloatArray:
    """Your likelihood takes `sd` for the variance. Its exponent is −(image − x)² / (2·sd²)."""
    return ising.gibbs_marginals(sd=sd**0.5, **rest)


@ising_marginals.also_correct
def flips_at_random_sites(
    image: FloatArray, coupling: float, sd: float, n_sweeps: int, rng: Generator
) -> FloatArray:
    near = [np.flatnonzero(row).tolist() for row in ising.grid_neighbours(*image.shape)]
    fields = ((image.ravel() - 0.5) / sd**2).tolist()
    spins, states = [-1] * image.size, []
    for _ in range(n_sweeps):
        sites = rng.integers(image.size, size=image.size).tolist()
        for i, allowed in zip(sites, rng.exponential(size=image.size).tolist(), strict=True):
            if spins[i] * (fields[i] + coupling * sum([spins[j] for j in near[i]])) < allowed:
                spins[i] *= -1
        states.append(spins.copy())
    return np.asarray(np.mean(np.equal(states[n_sweeps // 10 :], 1), axis=0).reshape(image.shape))


def _simulated_map() -> dict[str, Any]:
    """Twenty districts in four rows, whose risk rises towards one corner."""
    rows, columns = np.indices((4, 5)).reshape(2, -1)
    expected = _rng.uniform(8, 40, 20).round(1)
    log_risks = 0.25 * (rows + columns) - 0.8 + _rng.normal(0, 0.15, 20)
    return {
        "cases": _rng.poisson(expected * np.exp(log_risks)),
        "expected": expected,
        "neighbours": ising.grid_neighbours(4, 5).astype(int),
    }


def _of_the_map(result: Sequence[FloatArray], **case: object) -> dict[str, Any]:
    precisions, log_risks = (part[len(part) // 2 :] for part in result)
    return {
        "the mean of log κu": np.log(precisions[:, 0]).mean(),
        "the mean of log κv": np.log(precisions[:, 1]).mean(),
        "each district's mean of η": log_risks.mean(axis=0),
        "the average sd of a district's η": log_risks.std(axis=0).mean(),
    }


def _map_truth(n_iter: int, **model: Any) -> dict[str, Any]:
    posterior = latent_fields.disease_posterior(**model)
    return {
        "the mean of log κu": posterior.log_precisions[0],
        "the mean of log κv": posterior.log_precisions[1],
        "each district's mean of η": posterior.means,
        "the average sd of a district's η": posterior.sds.mean(),
    }


@from_scratch("mcmc")
@unchecked("which updates the chain is made of")
@estimator(
    cases=[{**_simulated_map(), "prior": [3.0, 0.2], "n_iter": 3000}],
    summary=_of_the_map,
    truth=_map_truth,
    within={
        "the mean of log κu": 0.25,
        "the mean of log κv": 0.25,
        "each district's mean of η": 0.15,
        "the average sd of a district's η": 0.02,
    },
    returns=("precisions", "log_risks"),
)
def disease_chain(
    cases: IntArray,
    expected: FloatArray,
    neighbours: IntArray,
    prior: Sequence[float],
    n_iter: int,
    rng: Generator,
) -> Chains:
    """Run a Markov chain for the risk of a disease in each of n districts.

    cases[i] is Poisson with the mean expected[i]·exp(η[i]), and the η[i] are independent normals
    with the means u[i] and the precision κv. The field u has the density
    ∝ κu^((n − 1)/2)·exp(−κu·S / 2), where S sums (u[i] − u[j])² over the pairs of neighbours, each
    pair once. The symmetric matrix `neighbours` holds 1 for such a pair and else 0, and the map is
    connected. A priori κu and κv are independent gammas, with the shape and rate in `prior`.

    Start where you like, and update in any order. The full conditionals of κu and κv are gamma,
    that of u is normal, and η needs a Metropolis–Hastings step. A proposal from a Taylor expansion
    may never be accepted from far away, so with one, start η near log((cases + ½) / expected).

    Return (precisions, log_risks): two matrices with a row for each of `n_iter` sweeps, which holds
    (κu, κv) in the first and η in the second. Over the second half, the means of log κu and log κv
    must be right to within 0.25, each mean of η to within 0.15, and the average of η's standard
    deviations to within 0.02.
    """
    return latent_fields.disease_chain(cases, expected, neighbours, prior, n_iter, rng)


@disease_chain.mistake
def neighbours_counted_twice(neighbours: IntArray, **rest: Any) -> Chains:
    """Your κu is too small. A sum over every district and its neighbours meets each pair twice."""
    return latent_fields.disease_chain(neighbours=2 * neighbours, **rest)


@disease_chain.mistake
def prior_rate_as_scale(prior: Sequence[float], **rest: Any) -> Chains:
    """Your precisions are far too small. The second number in `prior` is a rate, not a scale."""
    return latent_fields.disease_chain(prior=[prior[0], 1 / prior[1]], **rest)


@disease_chain.also_correct
def with_gamma_proposals(
    cases: IntArray,
    expected: FloatArray,
    neighbours: IntArray,
    prior: Sequence[float],
    n_iter: int,
    rng: Generator,
) -> Chains:
    n, structure = len(cases), latent_fields.structure_of(neighbours)
    u, eta, precisions, log_risks = np.zeros(n), np.zeros(n), [], []
    for _ in range(n_iter):
        kappa_u = rng.gamma(prior[0] + (n - 1) / 2, 1 / (prior[1] + u @ structure @ u / 2))
        kappa_v = rng.gamma(prior[0] + n / 2, 1 / (prior[1] + (eta - u) @ (eta - u) / 2))
        # Proposed from the likelihood, η is accepted by its prior.
        new = np.log(rng.standard_gamma(cases) / expected)
        is_accepted = kappa_v * ((new - u) ** 2 - (eta - u) ** 2) / 2 < rng.exponential(size=n)
        eta = np.where(is_accepted, new, eta)
        precision = kappa_u * structure + kappa_v * np.eye(n)
        noise = np.linalg.cholesky(precision) @ rng.standard_normal(n)
        u[:] = np.linalg.solve(precision, kappa_v * eta + noise)
        precisions.append((kappa_u, kappa_v))
        log_risks.append(eta)
    return np.array(precisions), np.array(log_risks)
