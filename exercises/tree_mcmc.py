"""Bayesian phylogenetics: Metropolis–Hastings over branch lengths and topologies."""

import math
from functools import cache

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw import example, in_r, kernel, preserves, provided, public
from fairdraw.reference import tree_mcmc
from fairdraw.reference.arrays import FloatArray, IntArray
from fairdraw.reference.discrete import categorical_rows
from fairdraw.reference.tree_mcmc import TreeLikelihood, interchanges, swapped

jukes_cantor = provided(tree_mcmc.jukes_cantor_log_likelihood)

_STAR = np.array([3, 3, 3, -1])
_SITES = public(32)


@provided
def star_log_likelihood(
    parents: IntArray, branch_lengths: FloatArray, tips: IntArray
) -> FloatArray:
    """The Jukes–Cantor log-likelihood, on a tree whose tips all hang from the root."""
    # Along a branch, a base is either kept or drawn afresh from all four.
    kept = np.exp(np.multiply(branch_lengths, -4 / 3))[..., :-1, None, None]
    chances = kept * (np.equal.outer(tips, np.arange(4)) - 0.25) + 0.25
    total: FloatArray = np.log(chances.prod(axis=-3).sum(axis=-1) / 4).sum(axis=-1)
    return total


def _lengths_and_tips(
    size: int, rng: Generator, prior_rate: float, **case: object
) -> dict[str, FloatArray | IntArray]:
    """Lengths from the prior for the three branches of a star, and an alignment from each."""
    lengths = rng.exponential(1 / prior_rate, (size, 3))
    kept = rng.random((size, 3, _SITES)) < np.exp(-4 / 3 * lengths)[..., None]
    root, afresh = rng.integers(4, size=(size, 1, _SITES)), rng.integers(4, size=kept.shape)
    return {
        "branch_lengths": np.pad(lengths, [(0, 0), (0, 1)]),
        "tips": np.where(kept, root, afresh),
    }


def _of_lengths(
    states: FloatArray, parents: IntArray, tips: IntArray, **case: object
) -> dict[str, FloatArray]:
    return {
        "the mean log length": np.log(states[:, :-1]).mean(axis=1),
        "the tree's length": states.sum(axis=1),
        "the log-likelihood": star_log_likelihood(parents, states, tips),
    }


def _shadow_lengths(
    states: FloatArray,
    rng: Generator,
    tips: IntArray,
    prior_rate: float,
    step_size: float,
    **case: object,
) -> FloatArray:
    tree = star_log_likelihood, _STAR, states, tips
    return tree_mcmc.branch_length_step(*tree, prior_rate, step_size, rng)


@provided
def _favour_short_trees(parents: IntArray, branch_lengths: FloatArray, tips: IntArray) -> float:
    return float(-np.sum(branch_lengths))


@example(log_likelihood=_favour_short_trees)
@in_r(
    indices=["parents", "tips", "log_likelihood.parents", "log_likelihood.tips"],
    wording={"NumPy array": "vector"},
)
@preserves("parents", "tips")
@kernel(
    cases=[
        {
            "log_likelihood": star_log_likelihood,
            "parents": _STAR,
            "prior_rate": rate,
            "step_size": size,
        }
        for rate, size in [(4.0, 5.0), (10.0, 0.4)]
    ],
    target=_lengths_and_tips,
    state="branch_lengths",
    summary=_of_lengths,
    shadow=_shadow_lengths,
)
def branch_length_step(
    log_likelihood: TreeLikelihood,
    parents: IntArray,
    branch_lengths: FloatArray,
    tips: IntArray,
    prior_rate: float,
    step_size: float,
    rng: Generator,
) -> FloatArray:
    """Take one Metropolis–Hastings step over a tree's branch lengths, and return the new lengths.

    `branch_lengths[i]` is the length of the branch above node i, in a NumPy array. The last node is
    the root, which has no branch: its entry is 0 and stays so. The others are a priori independent
    and exponential with rate `prior_rate`. The log-likelihood of the alignment `tips` on the tree
    `parents` is `log_likelihood(parents, branch_lengths, tips)`.

    Choose one branch uniformly. Propose to multiply its length by m = exp(step_size·(U − ½)), with
    U uniform on (0, 1). Accept with probability min(1, r), where r is the ratio of the posterior
    densities of the lengths times the Hastings ratio of this proposal, which you must work out.
    `prior_rate` and `step_size` are any positive numbers.
    """
    tree = log_likelihood, parents, branch_lengths, tips
    return tree_mcmc.branch_length_step(*tree, prior_rate, step_size, rng)


@branch_length_step.mistake
def no_hastings_ratio(
    log_likelihood: TreeLikelihood,
    parents: IntArray,
    branch_lengths: FloatArray,
    tips: IntArray,
    prior_rate: float,
    step_size: float,
    rng: Generator,
) -> FloatArray:
    """Your branches shrink. The proposal is not symmetric in the length: multiply r by m."""

    def tilted(parents: IntArray, lengths: FloatArray, tips: IntArray) -> float:
        return float(log_likelihood(parents, lengths, tips) - np.log(lengths[:-1]).sum())

    tree = tilted, parents, branch_lengths, tips
    return tree_mcmc.branch_length_step(*tree, prior_rate, step_size, rng)


@branch_length_step.mistake
def prior_too_weak(
    log_likelihood: TreeLikelihood,
    parents: IntArray,
    branch_lengths: FloatArray,
    tips: IntArray,
    prior_rate: float,
    step_size: float,
    rng: Generator,
) -> FloatArray:
    """Your branches grow, as if the prior were missing or `prior_rate` were its mean. The
    log-prior is −prior_rate times the length."""
    tree = log_likelihood, parents, branch_lengths, tips
    return tree_mcmc.branch_length_step(*tree, 1 / prior_rate, step_size, rng)


@branch_length_step.also_correct
def one_branch(
    log_likelihood: TreeLikelihood,
    parents: IntArray,
    branch_lengths: FloatArray,
    tips: IntArray,
    prior_rate: float,
    step_size: float,
    rng: Generator,
) -> FloatArray:
    def log_posterior() -> float:
        total = float(log_likelihood(parents, branch_lengths, tips))
        for length in branch_lengths[:-1]:
            total += math.log(prior_rate) - prior_rate * length
        return total

    i, before = rng.integers(len(parents) - 1), log_posterior()
    old = branch_lengths[i]
    branch_lengths[i] = math.exp(math.log(old) + rng.uniform(-step_size / 2, step_size / 2))
    if rng.random() >= math.exp(log_posterior() - before) * branch_lengths[i] / old:
        branch_lengths[i] = old
    return branch_lengths


# So few sites that every topology keeps a fair share of the posterior.
_LENGTHS = np.array([0.3, 0.5, 0.4, 0.6, 0.35, 0.25, 0.25, 0.0])
_TIPS = np.array([[0, 1, 2, 3], [0, 1, 3, 3], [1, 1, 2, 0], [1, 2, 3, 0], [1, 2, 2, 3]])
_TREES = public(tree_mcmc.unrooted_trees(5))
_PLACES = public(9 ** np.arange(8)[::-1])


@public
def _row(parents: IntArray) -> IntArray:
    """Where each tree is in `_TREES`, whose rows are sorted."""
    rows = np.searchsorted(_TREES @ _PLACES, parents @ _PLACES)
    if not np.array_equal(_TREES[rows], parents):
        raise ValueError("not a binary tree")
    return np.asarray(rows)


@cache
@public
def _log_likelihood(*parents: int) -> float:
    return float(jukes_cantor(np.array(parents), _LENGTHS, _TIPS))


@cache
@public
def _enumerated() -> dict[str, FloatArray]:
    """The tested quantities of every tree."""
    cherries = {
        f"whether tips {a} and {b} are siblings": _TREES[:, a] == _TREES[:, b]
        for a, b in [(0, 1), (2, 3), (3, 4), (0, 4)]
    }
    return {
        "the log-likelihood": np.array([_log_likelihood(*tree) for tree in _TREES]).round(9),
        "the number of tips at the root": np.sum(_TREES[:, :5] == 7, axis=1),
        **cherries,
    }


@cache
def _transitions() -> FloatArray:
    """The exact chance of a step from each tree to each."""
    logs, counts = _enumerated()["the log-likelihood"], [len(interchanges(t)) for t in _TREES]
    chances = np.zeros((len(_TREES), len(_TREES)))
    for i, tree in enumerate(_TREES):
        for j in _row(np.array([swapped(tree, *pair) for pair in interchanges(tree)])):
            chances[i, j] += min(1 / counts[i], math.exp(logs[j] - logs[i]) / counts[j])
    np.fill_diagonal(chances, np.maximum(1 - chances.sum(axis=1), 0))
    return chances


def _posterior_trees(size: int, rng: Generator, **case: object) -> IntArray:
    return rng.choice(_TREES, size, p=special.softmax(_enumerated()["the log-likelihood"]))


def _of_trees(states: IntArray, **case: object) -> dict[str, FloatArray]:
    rows = _row(states)
    return {name: values[rows] for name, values in _enumerated().items()}


def _shadow_trees(states: IntArray, rng: Generator, **case: object) -> IntArray:
    return _TREES[categorical_rows(_transitions()[_row(states)], rng)]


@example(log_likelihood=_favour_short_trees)
@in_r(
    indices=["parents", "tips", "log_likelihood.parents", "log_likelihood.tips", "return"],
    wording={"parent −1": "parent 0"},
)
@preserves("branch_lengths", "tips")
@kernel(
    cases=[{"log_likelihood": jukes_cantor, "branch_lengths": _LENGTHS, "tips": _TIPS}],
    target=_posterior_trees,
    state="parents",
    summary=_of_trees,
    shadow=_shadow_trees,
)
def topology_step(
    log_likelihood: TreeLikelihood,
    parents: IntArray,
    branch_lengths: FloatArray,
    tips: IntArray,
    rng: Generator,
) -> IntArray:
    """Take one Metropolis–Hastings step over tree topologies, and return the new `parents`.

    `parents[i]` is the parent of node i, in a NumPy array of integers. The tips come first. The
    last node is the root, with parent −1 and three children; every other inner node has two. All
    such trees are equally likely a priori. `log_likelihood(parents, branch_lengths, tips)` gives a
    tree's log-likelihood, whatever the order of its inner nodes. There are at least four tips.
    Never renumber the nodes, or move a length to another node.

    1. List every pair (a, b) in which b is an aunt of a: a sibling of a's parent.
       These are the N nearest-neighbour interchanges.
    2. Choose one pair uniformly, and propose the tree with parents[a] and parents[b] exchanged.
    3. Accept with probability min(1, L′/L · N/N′). Here L is the likelihood, and L′ and N′ belong
       to the proposed tree. Otherwise return the tree as it was.
    """
    return tree_mcmc.topology_step(log_likelihood, parents, branch_lengths, tips, rng)


def _propose(parents: IntArray, rng: Generator) -> tuple[IntArray, float, float]:
    """A neighbouring tree, the likelihood ratio and the Hastings ratio."""
    swaps = interchanges(parents)
    proposal = swapped(parents, *swaps[rng.integers(len(swaps))])
    ratio = math.exp(_log_likelihood(*proposal) - _log_likelihood(*parents))
    return proposal, ratio, len(swaps) / len(interchanges(proposal))


@topology_step.mistake
def never_undone(parents: IntArray, rng: Generator) -> IntArray:
    """Your step keeps every proposal. Do you swap within `parents` itself? Swap within a copy."""
    return _propose(parents, rng)[0]


@topology_step.mistake
def proposes_until_accepted(parents: IntArray, rng: Generator) -> IntArray:
    """Your step proposes again after a rejection. It must return the old tree instead."""
    while True:
        proposal, ratio, hastings = _propose(parents, rng)
        if rng.random() < ratio * hastings:
            return proposal


@topology_step.mistake
def neighbours_not_counted(parents: IntArray, rng: Generator) -> IntArray:
    """Your chain favours trees with many interchanges. Multiply the likelihood ratio by N/N′."""
    proposal, ratio, _ = _propose(parents, rng)
    return proposal if rng.random() < ratio else parents


@topology_step.also_correct
def pair_by_pair(
    log_likelihood: TreeLikelihood,
    parents: IntArray,
    branch_lengths: FloatArray,
    tips: IntArray,
    rng: Generator,
) -> IntArray:
    def pairs(tree: IntArray) -> list[list[int]]:
        found = []
        for a in range(len(tree) - 1):
            for b in range(len(tree) - 1):
                if b != tree[a] and tree[b] == tree[tree[a]]:
                    found.append([a, b])
        return found

    old, new = pairs(parents), parents.copy()
    a, b = old[int(rng.random() * len(old))]
    new[[a, b]] = new[[b, a]]
    gain = log_likelihood(new, branch_lengths, tips) - log_likelihood(parents, branch_lengths, tips)
    return new if rng.random() < math.exp(gain) * len(old) / len(pairs(new)) else parents


@topology_step.also_correct
def aunt_by_aunt(parents: IntArray, rng: Generator) -> IntArray:
    """The pairs are in the order in which R finds them in a matrix."""
    swaps = sorted(interchanges(parents), key=lambda pair: pair[1])
    proposal = swapped(parents, *swaps[rng.integers(len(swaps))])
    ratio = math.exp(_log_likelihood(*proposal) - _log_likelihood(*parents))
    return proposal if rng.random() < ratio * len(swaps) / len(interchanges(proposal)) else parents
