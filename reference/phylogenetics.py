"""Sequences that evolve along a tree.

At each site, independently, the root draws a state from the stationary law. Along a branch of
length t the state then follows a Markov chain with rate matrix Q, and so moves by the matrix
P = exp(Q·t). Only the states at the tips are seen.

Nodes are numbered tips first, and children before their parents. The last is the root, whose parent
is −1. `branch_lengths[i]` is the branch above node i, so the root's entry plays no part.
"""

import numpy as np
from numpy.random import Generator
from scipy.linalg import expm

from fairdraw.reference._arguments import require_distribution, require_shape, require_that
from fairdraw.reference.arrays import FloatArray, IntArray
from fairdraw.reference.discrete import categorical, categorical_rows

UNKNOWN = -1

EQUAL_FREQUENCIES = np.full(4, 1 / 4)
JUKES_CANTOR = (1 - 4 * np.eye(4)) / 3
"""Every change is equally likely, and one is expected per unit of branch length."""


def phylo_log_likelihood(
    parents: IntArray,
    branch_lengths: FloatArray,
    tips: IntArray,
    stationary: FloatArray = EQUAL_FREQUENCIES,
    rate_matrix: FloatArray = JUKES_CANTOR,
) -> float:
    """The log-probability of `tips`, of shape (tips, sites), by Felsenstein's pruning.

    Let L[node][s] be the probability of the tips below a node, given its state s. It is the product
    of P·L[child] over the node's children, and a site's likelihood is stationary·L[root].
    """
    _require_tree(parents, branch_lengths)
    _require_model(stationary, rate_matrix)
    _require_alignment(tips, count_tips(parents), len(stationary))
    transitions = transition_matrices(branch_lengths, rate_matrix)
    # Column s describes a tip in state s. The last, which UNKNOWN selects, admits every state.
    observed = np.column_stack([np.eye(len(stationary)), np.ones(len(stationary))])

    partials: dict[int, FloatArray] = {}
    log_scale = 0.0
    for node, parent in enumerate(parents[:-1]):
        below = observed.take(tips[node], axis=1) if node < len(tips) else partials.pop(node)
        product = partials.get(parent, 1) * (transitions[node] @ below)
        # On a large tree L would underflow, so each site's largest entry is kept at 1.
        scale = product.max(axis=0)
        if not scale.all():
            return -np.inf
        partials[parent] = product / scale
        log_scale += np.log(scale).sum()
    return float(log_scale + np.log(stationary @ partials[len(parents) - 1]).sum())


def simulate_alignment(
    parents: IntArray,
    branch_lengths: FloatArray,
    size: int,
    rng: Generator,
    stationary: FloatArray = EQUAL_FREQUENCIES,
    rate_matrix: FloatArray = JUKES_CANTOR,
) -> IntArray:
    """The tips' states at `size` sites, one site per row: the transpose of `tips`."""
    _require_tree(parents, branch_lengths)
    _require_model(stationary, rate_matrix)
    transitions = transition_matrices(branch_lengths, rate_matrix)
    root = len(parents) - 1
    states = {root: categorical(stationary, size, rng)}
    for node in reversed(range(root)):
        states[node] = categorical_rows(transitions[node][states[parents[node]]], rng)
    return np.column_stack([states[tip] for tip in range(count_tips(parents))])


def transition_matrices(branch_lengths: FloatArray, rate_matrix: FloatArray) -> FloatArray:
    """exp(Q·t) for each branch. Entry [i, r, s] is the chance that branch i turns r into s."""
    matrices: FloatArray = expm(np.multiply.outer(branch_lengths, rate_matrix))
    return matrices.clip(min=0)  # Rounding can leave a probability just below 0.


def count_tips(parents: IntArray) -> int:
    """Tips come first, so their count is the lowest number of any parent."""
    return int(np.min(parents[:-1]))


def _require_tree(parents: IntArray, branch_lengths: FloatArray) -> None:
    require_shape((None,), parents=parents)
    n = len(parents)
    require_that(n > 1 and parents[-1] == -1, "parents must end with the root's −1, after a tip")
    require_that(np.asarray(parents).dtype.kind == "i", "parents must hold integers")
    require_that(
        np.all(parents[:-1] > np.arange(n - 1)), "parents must number children before parents"
    )
    require_that(
        set(parents[:-1]) == set(range(count_tips(parents), n)),
        f"parents must number the {n} nodes from 0, with the tips first",
    )
    require_shape((n,), branch_lengths=branch_lengths)
    require_that(np.min(branch_lengths) >= 0, "branch_lengths must not be negative")


def _require_model(stationary: FloatArray, rate_matrix: FloatArray) -> None:
    require_distribution(stationary=stationary)
    require_shape((len(stationary),) * 2, rate_matrix=rate_matrix)
    rounding = 1e-6 * np.abs(rate_matrix).max()
    changes = rate_matrix - np.diag(np.diag(rate_matrix))
    require_that(
        changes.min() >= 0 and np.abs(np.sum(rate_matrix, axis=1)).max() <= rounding,
        "rate_matrix must have rows that sum to 0, and no negative rate off its diagonal",
    )
    require_that(
        np.abs(np.dot(stationary, rate_matrix)).max() <= rounding,
        "stationary must be a stationary law of rate_matrix",
    )


def _require_alignment(tips: IntArray, n_tips: int, n_states: int) -> None:
    require_shape((n_tips, None), tips=tips)
    states = np.asarray(tips)
    require_that(
        states.dtype.kind in "iu" and np.all((states >= UNKNOWN) & (states < n_states)),
        f"tips must hold integers from 0 to {n_states - 1}, or −1 for unknown",
    )
