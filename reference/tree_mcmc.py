"""Bayesian phylogenetics: Metropolis–Hastings over branch lengths and topologies.

Alternate the two steps to sample both. A priori, topologies are uniform and branch lengths are
independent and exponential.

Trees are written as in `phylogenetics`, except that a move keeps each node's number, so an inner
node may come after its parent. An unrooted binary tree has a root with three children.
"""

import math
from collections.abc import Callable, Iterator
from itertools import permutations

import numpy as np
from numpy.random import Generator

from fairdraw.reference._arguments import require_integer, require_positive, require_that
from fairdraw.reference.arrays import FloatArray, IntArray

TreeLikelihood = Callable[[IntArray, FloatArray, IntArray], float | FloatArray]
"""`log_likelihood(parents, branch_lengths, tips)`."""


def branch_length_step(
    log_likelihood: TreeLikelihood,
    parents: IntArray,
    branch_lengths: FloatArray,
    tips: IntArray,
    prior_rate: float,
    step_size: float,
    rng: Generator,
) -> FloatArray:
    """Propose to multiply one branch by m = exp(step_size·(U − ½)). The Hastings ratio is m.

    It takes many states at once, one per row, if `log_likelihood` does.
    """
    require_positive(prior_rate=prior_rate, step_size=step_size)
    require_that(
        branch_lengths.shape[-1] == len(parents) and branch_lengths[..., :-1].min() > 0,
        "branch_lengths must have an entry for each node, positive for all but the root",
    )
    proposal, log_m = stretch(branch_lengths, step_size, rng)
    log_ratio = (
        log_likelihood(parents, proposal, tips)
        - log_likelihood(parents, branch_lengths, tips)
        - prior_rate * (proposal - branch_lengths).sum(axis=-1)
        + log_m
    )
    accepted = -rng.standard_exponential(np.shape(log_ratio)) < log_ratio
    return np.where(accepted[..., None], proposal, branch_lengths)


def stretch(
    branch_lengths: FloatArray, step_size: float, rng: Generator
) -> tuple[FloatArray, FloatArray]:
    """The lengths with a random branch multiplied by m, and log m."""
    *states, n_nodes = branch_lengths.shape
    chosen = np.arange(n_nodes) == rng.integers(n_nodes - 1, size=(*states, 1))
    log_m = step_size * (rng.random(states) - 0.5)
    return branch_lengths * np.exp(log_m[..., None] * chosen), log_m


def topology_step(
    log_likelihood: TreeLikelihood,
    parents: IntArray,
    branch_lengths: FloatArray,
    tips: IntArray,
    rng: Generator,
) -> IntArray:
    """Propose one of the tree's N nearest-neighbour interchanges. The Hastings ratio is N/N′."""
    require_that(parents[-1] == -1, "parents must end with the root's −1")
    swaps = interchanges(parents)
    require_that(len(swaps) > 0, "parents must have an inner branch")
    proposal = swapped(parents, *swaps[rng.integers(len(swaps))])
    log_ratio = (
        log_likelihood(proposal, branch_lengths, tips)
        - log_likelihood(parents, branch_lengths, tips)
        + math.log(len(swaps) / len(interchanges(proposal)))
    )
    return proposal if -rng.standard_exponential() < log_ratio else parents


def interchanges(parents: IntArray) -> list[tuple[int, int]]:
    """Every node, paired with each of its aunts: the other children of its grandparent."""
    above = parents.tolist()
    return [
        (node, aunt)
        for node, parent in enumerate(above[:-1])
        for aunt, grandparent in enumerate(above)
        if grandparent == above[parent] and aunt != parent
    ]


def swapped(parents: IntArray, node: int, aunt: int) -> IntArray:
    """The tree in which two subtrees have changed places. Each takes its own branch along."""
    result = parents.copy()
    result[node], result[aunt] = parents[aunt], parents[node]
    return result


def unrooted_trees(n_tips: int) -> IntArray:
    """Each unrooted binary topology, once for each numbering of its inner nodes. One per row."""
    require_integer(3, n_tips=n_tips)
    require_that(n_tips <= 7, f"n_tips must be at most 7 for the trees to be listed, not {n_tips}")
    root = 2 * n_tips - 3

    def grow(above: list[int], tip: int) -> Iterator[list[int]]:
        """Attach the remaining tips, each to the middle of any branch that is there."""
        if tip == n_tips:
            yield above
            return
        fork = n_tips + tip - 3
        for node in [*range(tip), *range(n_tips, fork)]:
            grown = above.copy()
            grown[fork], grown[node], grown[tip] = above[node], fork, fork
            yield from grow(grown, tip + 1)

    trees = [
        _renumbered(above, [*range(n_tips), *inner])
        for above in grow([root] * root + [-1], 3)
        for inner in permutations(range(n_tips, root + 1))
    ]
    return np.array(sorted(trees))


def _renumbered(above: list[int], numbers: list[int]) -> list[int]:
    """The same unrooted tree with node i called numbers[i], hung from the last number."""
    parents = [-1] * len(above)
    for node, parent in enumerate(above[:-1]):
        parents[numbers[node]] = numbers[parent]
    node, below = len(above) - 1, -1
    while node != -1:  # The branches on the way to the old root turn round.
        parents[node], below, node = below, node, parents[node]
    return parents


def jukes_cantor_log_likelihood(
    parents: IntArray, branch_lengths: FloatArray, tips: IntArray
) -> FloatArray:
    """Pruning, pared down for the inner loop of a chain on a small tree.

    Unlike `phylo_log_likelihood` it takes inner nodes in any order, and many sets of lengths and
    tips along a leading axis. It neither checks its arguments nor rescales against underflow.
    """
    above = np.asarray(parents).tolist()
    from_the_root = [len(above) - 1]
    for node in from_the_root:
        from_the_root += [child for child, parent in enumerate(above) if parent == node]

    bases = np.asarray(tips)[..., None]
    observed = np.where((bases == np.arange(4)) | (bases == -1), 1.0, 0.0)
    partials = {tip: observed[..., tip, :, :] for tip in range(observed.shape[-3])}
    # Along a branch, a base is either kept or drawn afresh from all four.
    kept = np.exp(np.multiply(branch_lengths, -4 / 3))[..., None, None]
    transitions = kept * np.eye(4) + (1 - kept) / 4
    for node in reversed(from_the_root[1:]):
        message = partials[node] @ transitions[..., node, :, :]
        partials[above[node]] = partials.get(above[node], 1) * message
    total: FloatArray = np.log(partials[len(above) - 1].sum(axis=-1) / 4).sum(axis=-1)
    return total
