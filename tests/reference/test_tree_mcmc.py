from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest
from scipy import special

from fairdraw.reference.phylogenetics import phylo_log_likelihood
from fairdraw.reference.tree_mcmc import (
    branch_length_step,
    interchanges,
    jukes_cantor_log_likelihood,
    swapped,
    topology_step,
    unrooted_trees,
)

TIPS = np.array([[0, 1, 2, 3], [0, 1, 3, 3], [1, 1, 2, 0], [1, 2, 3, 0], [1, 2, -1, 3]])
TREE = np.array([5, 5, 6, 6, 7, 7, 7, -1])
LENGTHS = np.array([0.3, 0.5, 0.4, 0.6, 0.35, 0.25, 0.2, 0])


def cherries(parents):
    """The two pairs of sibling tips, which fix an unrooted topology on five."""
    return frozenset((a, b) for a, b in combinations(range(5), 2) if parents[a] == parents[b])


@pytest.mark.parametrize(("n_tips", "topologies"), [(3, 1), (4, 3), (5, 15), (6, 105)])
def test_every_topology_is_listed_in_every_numbering(n_tips, topologies):
    trees = unrooted_trees(n_tips)
    assert len(np.unique(trees, axis=0)) == len(trees) == topologies * special.factorial(n_tips - 2)
    for tree in trees:
        assert np.bincount(tree[:-1]).tolist() == [0] * n_tips + [2] * (n_tips - 3) + [3]


def test_interchanges_reach_four_other_topologies_and_can_be_undone():
    for tree in unrooted_trees(5):
        neighbours = [swapped(tree, *pair) for pair in interchanges(tree)]
        assert len({cherries(other) for other in neighbours} - {cherries(tree)}) == 4
        for other in neighbours:
            assert sum((swapped(other, *pair) == tree).all() for pair in interchanges(other)) == 1


def test_the_likelihood_is_that_of_pruning_in_any_order_of_inner_nodes():
    ordered, reordered = np.array([[5, 5, 6, 7, 7, 6, 7, -1], [6, 6, 5, 7, 7, 7, 5, -1]])
    found = jukes_cantor_log_likelihood(reordered, LENGTHS[[0, 1, 2, 3, 4, 6, 5, 7]], TIPS)
    assert found == pytest.approx(phylo_log_likelihood(ordered, LENGTHS, TIPS))


def test_branch_lengths_reach_the_posterior_by_quadrature():
    star, tips, rng = np.array([3, 3, 3, -1]), TIPS[:3], np.random.default_rng(0)
    nodes, weights = special.roots_laguerre(12)
    grid = np.array([[*lengths, 0] for lengths in product(nodes / 4, repeat=3)])
    posterior = np.prod(list(product(weights, repeat=3)), axis=1)
    posterior *= np.exp([phylo_log_likelihood(star, lengths, tips) for lengths in grid])

    states = np.tile([0.3, 0.3, 0.3, 0], (5000, 1))
    for _ in range(120):
        states = branch_length_step(jukes_cantor_log_likelihood, star, states, tips, 4, 4, rng)
    assert states.mean(axis=0) == pytest.approx(posterior @ grid / posterior.sum(), abs=0.015)


def test_the_two_steps_together_reach_the_posterior_of_all_fifteen_topologies():
    rng, rate = np.random.default_rng(1), 4
    from_prior = rng.exponential(1 / rate, (10_000, 8))
    evidence = {
        splits: np.exp(jukes_cantor_log_likelihood(tree, from_prior, TIPS)).mean()
        for splits, tree in {cherries(tree): tree for tree in unrooted_trees(5)}.items()
    }
    tree, lengths, visits = TREE, LENGTHS, Counter()
    for _ in range(10_000):
        tree = topology_step(jukes_cantor_log_likelihood, tree, lengths, TIPS, rng)
        lengths = branch_length_step(jukes_cantor_log_likelihood, tree, lengths, TIPS, rate, 4, rng)
        visits[cherries(tree)] += 1
    assert len(visits) == len(evidence) == 15
    for splits, value in evidence.items():
        expected = value / sum(evidence.values())
        assert visits[splits] / visits.total() == pytest.approx(expected, abs=0.025)


def lengths_step(lengths, rate):
    rng = np.random.default_rng(0)
    return branch_length_step(jukes_cantor_log_likelihood, TREE, lengths, TIPS, rate, 1, rng)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("prior_rate", lambda: lengths_step(LENGTHS, 0)),
        ("branch_lengths", lambda: lengths_step(-LENGTHS, 1)),
        ("branch_lengths", lambda: lengths_step(LENGTHS[1:], 1)),
        ("parents", lambda: topology_step(None, np.array([3, 3, 3, -1]), LENGTHS, TIPS, None)),
        ("n_tips", lambda: unrooted_trees(12)),
    ],
)
def test_impossible_arguments_are_named(name, call):
    with pytest.raises(ValueError, match=f"^{name} must"):
        call()
