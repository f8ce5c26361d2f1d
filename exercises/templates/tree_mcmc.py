"""Bayesian phylogenetics: Metropolis–Hastings over branch lengths and topologies.

Write each function's body, and check it with `fairdraw check tree_mcmc.py`.
"""

import numpy as np


def branch_length_step(log_likelihood, parents, branch_lengths, tips, prior_rate, step_size, rng):
    """Take one Metropolis–Hastings step over a tree's branch lengths, and return the new lengths.

    `branch_lengths[i]` is the length of the branch above node i, in a NumPy array. The last node is
    the root, which has no branch: its entry is 0 and stays so. The others are a priori independent
    and exponential with rate `prior_rate`. The log-likelihood of the alignment `tips` on the tree
    `parents` is `log_likelihood(parents, branch_lengths, tips)`.

    Choose one branch uniformly. Propose to multiply its length by m = exp(step_size·(U − ½)), with
    U uniform on (0, 1). Accept with probability min(1, r), where r is the ratio of the posterior
    densities of the lengths times the Hastings ratio of this proposal, which you must work out.
    `prior_rate` and `step_size` are any positive numbers.

    Leave `parents` and `tips` unchanged: the caller still needs them.
    """
    raise NotImplementedError


def topology_step(log_likelihood, parents, branch_lengths, tips, rng):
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

    Leave `branch_lengths` and `tips` unchanged: the caller still needs them.
    """
    raise NotImplementedError
