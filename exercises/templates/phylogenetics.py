"""DNA that evolves along a tree.

Write each function's body, and check it with `fairdraw check phylogenetics.py`.
"""

import numpy as np


def simulate_alignment(parents, branch_lengths, size, rng):
    """Simulate `size` independent sites of DNA on a tree, under the Jukes–Cantor model.

    `parents` and `branch_lengths` are NumPy arrays with one entry for each node. Nodes are numbered
    from 0, with the tips (those without children) first, and children before their parents. The
    last is the root, whose parent is −1. A node may have more than two children.
    `branch_lengths[i]` is the length of the branch above node i, and is 0 for the root alone.

    At each site the root's base is uniform on 0, 1, 2, 3. Along a branch of length t, a base turns
    into each of the other three with probability ¼ − ¼·exp(−4t/3), and otherwise stays as it is.

    Return the tips' bases as an integer array of shape (size, number of tips): one site per row.

    Leave `parents` and `branch_lengths` unchanged: the caller still needs them.
    """
    raise NotImplementedError


def phylo_log_likelihood(parents, branch_lengths, tips):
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

    Leave `parents`, `branch_lengths` and `tips` unchanged: the caller still needs them.

    Write the method yourself: a library's ready-made models (`sklearn.linear_model`,
    `statsmodels.discrete` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError
