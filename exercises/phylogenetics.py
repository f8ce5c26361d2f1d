"""DNA that evolves along a tree."""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw import deterministic, from_scratch, in_r, preserves, sampler, unchecked
from fairdraw.exercises._model_inputs import numbers
from fairdraw.reference import phylogenetics
from fairdraw.reference.arrays import FloatArray, IntArray


@preserves("parents", "branch_lengths")
@in_r(
    indices=["parents", "return"],
    wording={"from 0,": "from 1,", "parent is −1": "parent is 0", "0, 1, 2, 3": "1, 2, 3, 4"},
)
@sampler(
    cases=[
        {"parents": np.array([2, 2, -1]), "branch_lengths": np.array([0.2, 0.5, 0.0])},
        {
            "parents": np.array([5, 4, 5, 4, 5, -1]),
            "branch_lengths": np.array([0.05, 0.1, 0.7, 0.2, 0.4, 0.0]),
        },
    ],
    effect=0.04,
)
def simulate_alignment(
    parents: IntArray, branch_lengths: FloatArray, size: int, rng: Generator
) -> IntArray:
    """Simulate `size` independent sites of DNA on a tree, under the Jukes–Cantor model.

    `parents` and `branch_lengths` are NumPy arrays with one entry for each node. Nodes are numbered
    from 0, with the tips (those without children) first, and children before their parents. The
    last is the root, whose parent is −1. A node may have more than two children.
    `branch_lengths[i]` is the length of the branch above node i, and is 0 for the root alone.

    At each site the root's base is uniform on 0, 1, 2, 3. Along a branch of length t, a base turns
    into each of the other three with probability ¼ − ¼·exp(−4t/3), and otherwise stays as it is.

    Return the tips' bases as an integer array of shape (size, number of tips): one site per row.
    """
    return phylogenetics.simulate_alignment(parents, branch_lengths, size, rng)


@simulate_alignment.mistake
def no_four_thirds(branch_lengths: FloatArray, **rest: Any) -> IntArray:
    """Your bases change too seldom, as if by exp(−t). The exponent is −4t/3."""
    return phylogenetics.simulate_alignment(branch_lengths=branch_lengths * 3 / 4, **rest)


@simulate_alignment.mistake
def tips_from_the_root(parents: IntArray, branch_lengths: FloatArray, **rest: Any) -> IntArray:
    """Your tips all descend straight from the root. Evolve each node from its own parent."""
    n_tips = phylogenetics.count_tips(parents)
    star = np.append(np.full(n_tips, n_tips), -1)
    return phylogenetics.simulate_alignment(star, branch_lengths[: n_tips + 1], **rest)


@simulate_alignment.mistake
def one_change_in_three(branch_lengths: FloatArray, **rest: Any) -> IntArray:
    """Your bases change a third as often as they should. ¼ − ¼·exp(−4t/3) is for each of three."""
    shorter = -3 / 4 * np.log1p(np.expm1(-4 * branch_lengths / 3) / 3)
    return phylogenetics.simulate_alignment(branch_lengths=shorter, **rest)


@simulate_alignment.also_correct
def site_by_site(
    parents: IntArray, branch_lengths: FloatArray, size: int, rng: Generator
) -> IntArray:
    bases = np.zeros((size, len(parents)), dtype=np.int64)
    for site in bases:
        for node in reversed(range(len(parents))):
            if parents[node] == -1 or rng.random() > math.exp(-4 * branch_lengths[node] / 3):
                site[node] = rng.integers(4)
            else:
                site[node] = site[parents[node]]
    return bases[:, [node not in parents for node in range(len(parents))]]


def _tree(rng: Generator, n_tips: int) -> IntArray:
    """Join two random subtrees, and now and then three, until one is left."""
    parents, roots = [-1] * n_tips, list(range(n_tips))
    while len(roots) > 1:
        for _ in range(min(len(roots), 3 if rng.random() < 0.25 else 2)):
            parents[roots.pop(rng.integers(len(roots)))] = len(parents)
        roots.append(len(parents))
        parents.append(-1)
    return np.array(parents)


def _alignment(rng: Generator, n_tips: int, n_sites: int, gaps: int = 0) -> dict[str, object]:
    parents, tips = _tree(rng, n_tips), rng.integers(4, size=(n_tips, n_sites))
    tips.flat[rng.choice(tips.size, gaps, replace=False)] = phylogenetics.UNKNOWN
    branch_lengths = np.append(numbers(rng, 0.05, 0.9, len(parents) - 1), 0)
    return {"parents": parents, "branch_lengths": branch_lengths, "tips": tips}


def _improbable_site(rng: Generator) -> dict[str, object]:
    """Some 70 changes, each with a probability near 10⁻⁷."""
    parents, tips = _tree(rng, 130), rng.integers(4, size=(130, 2))
    tips[:, 0] = tips[0, 0]  # A likely site beside it defeats one scale for the whole alignment.
    branch_lengths = np.append(1e-7 * numbers(rng, 1, 5, len(parents) - 1), 0)
    return {"parents": parents, "branch_lengths": branch_lengths, "tips": tips}


@preserves("parents", "branch_lengths", "tips")
@unchecked("that it prunes, and does not sum over the inner nodes in another way")
@from_scratch("models")
@in_r(
    indices=["parents", "tips"],
    wording={
        "from 0,": "from 1,",
        "parent is −1": "parent is 0",
        "0, 1, 2, 3, and −1": "1, 2, 3, 4, and 0",
    },
)
@deterministic(
    cases=[
        partial(_alignment, n_tips=2, n_sites=3),
        partial(_alignment, n_tips=4, n_sites=3, gaps=2),
        partial(_alignment, n_tips=7, n_sites=12, gaps=8),
        # Sites repeat, and at some no base is known.
        partial(_alignment, n_tips=2, n_sites=16, gaps=17),
    ],
    extreme=[_improbable_site],
    up_to_constant=("branch_lengths",),
)
def phylo_log_likelihood(parents: IntArray, branch_lengths: FloatArray, tips: IntArray) -> float:
    """Compute the Jukes–Cantor log-likelihood of a DNA alignment on a tree, by pruning.

    `parents` and `branch_lengths` are NumPy arrays with one entry for each node. Nodes are numbered
    from 0, with the tips first, and children before their parents. The last is the root, whose
    parent is −1. A node may have more than two children. `branch_lengths[i]` is the length of the
    branch above node i, and is 0 for the root alone. `tips` is an integer array of shape (number of
    tips, number of sites), with a row for each tip. It holds the bases 0, 1, 2, 3, and −1 where the
    base is unknown.

    There are two sites or more, and they are independent. Some may be alike, or wholly unknown. At
    each site, the root's base is uniform. Along a branch of length t, a base turns into each of the
    other three with probability ¼ − ¼·exp(−4t/3), and otherwise stays as it is. Sum over the bases
    at the inner nodes, and over all four wherever a tip's is unknown.

    Return the sum of the sites' log-probabilities. For full marks it must stay finite and accurate
    on a tree of 130 tips, where the probability of a single site underflows to 0.
    """
    return phylogenetics.phylo_log_likelihood(parents, branch_lengths, tips)


@phylo_log_likelihood.mistake
def no_root_law(parents: IntArray, branch_lengths: FloatArray, tips: IntArray) -> float:
    """Your value is too high by log 4 for each site. Weight each base at the root by ¼."""
    excess: float = tips.shape[1] * math.log(4)
    return phylogenetics.phylo_log_likelihood(parents, branch_lengths, tips) + excess


@phylo_log_likelihood.mistake
def unknown_as_three(parents: IntArray, branch_lengths: FloatArray, tips: IntArray) -> float:
    """Your value reads an unknown base as the last of the four. An unknown tip has four 1s."""
    return phylogenetics.phylo_log_likelihood(parents, branch_lengths, tips % 4)


@phylo_log_likelihood.mistake
def unknown_as_uniform(parents: IntArray, branch_lengths: FloatArray, tips: IntArray) -> float:
    """Your value is too low by log 4 for each unknown base. Such a tip has four 1s, not ¼s."""
    shortfall = float(np.sum(tips == -1)) * math.log(4)
    return phylogenetics.phylo_log_likelihood(parents, branch_lengths, tips) - shortfall


@phylo_log_likelihood.mistake
def rate_too_low(parents: IntArray, branch_lengths: FloatArray, tips: IntArray) -> float:
    """Your value has exp(−t) in the transition probabilities. The exponent is −4t/3."""
    return phylogenetics.phylo_log_likelihood(parents, branch_lengths * 3 / 4, tips)


@phylo_log_likelihood.mistake
def underflows(parents: IntArray, branch_lengths: FloatArray, tips: IntArray) -> float:
    """Your value is −∞, as a site underflows. Rescale each site at each node, and keep the logs."""
    transitions = phylogenetics.transition_matrices(branch_lengths, phylogenetics.JUKES_CANTOR)
    partials = np.ones((len(parents), tips.shape[1], 4))
    partials[: len(tips)] = np.vstack([np.eye(4), np.ones(4)])[tips]
    for node, parent in enumerate(parents[:-1]):
        partials[parent] *= partials[node] @ transitions[node]
    with np.errstate(divide="ignore"):
        return float(np.log(partials[-1].mean(axis=1)).sum())


@phylo_log_likelihood.also_correct
def recursion_in_logs(parents: IntArray, branch_lengths: FloatArray, tips: IntArray) -> float:
    def log_partial(node: int, site: int) -> FloatArray:
        if node < len(tips):
            return np.array([0 if tips[node, site] in (base, -1) else -np.inf for base in range(4)])
        logs = np.zeros(4)
        for child in np.flatnonzero(parents == node):
            change = (1 - math.exp(-4 * branch_lengths[child] / 3)) / 4
            below = log_partial(int(child), site)
            for base in range(4):
                steps = [1 - 3 * change if other == base else change for other in range(4)]
                logs[base] += np.logaddexp.reduce(np.log(steps) + below)
        return logs

    total = 0.0
    for site in range(tips.shape[1]):
        total += special.logsumexp(log_partial(len(parents) - 1, site)) - math.log(4)
    return total
