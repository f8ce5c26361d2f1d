"""Trees, against published likelihoods and a sum over every ancestral state."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import linalg, stats

from fairdraw.reference.alignments import parse_fasta, parse_newick
from fairdraw.reference.phylogenetics import phylo_log_likelihood, simulate_alignment

PARENTS = np.array([4, 4, 5, 5, 5, -1])


def random_model(rng, n_states):
    """A chain that need not be reversible, so that a transposed matrix would show."""
    rates = rng.uniform(0.1, 1, (n_states, n_states))
    rates -= np.diag(rates.sum(axis=1))
    stationary = linalg.null_space(rates.T)[:, 0]
    return stationary / stationary.sum(), rates


@pytest.mark.parametrize(
    ("alignment", "trees", "line", "published"),
    [
        ("hello.fasta", "hello.nwk", 0, pytest.approx(-84.852358, abs=1e-6)),
        ("DS1.fasta", "DS1.subsampled_10.t.nwk", 0, pytest.approx(-14582.995273982739, abs=1e-8)),
        ("DS1.fasta", "DS1.subsampled_10.t.nwk", 1, pytest.approx(-6911.294207416366, abs=1e-8)),
    ],
)
def test_published_jukes_cantor_likelihoods(shared_data, alignment, trees, line, published):
    names, tips = parse_fasta((shared_data / alignment).read_text())
    tree = parse_newick((shared_data / trees).read_text().splitlines()[line], names)
    assert phylo_log_likelihood(*tree, tips) == published


@settings(max_examples=25)
@given(st.integers(0, 2**32).map(np.random.default_rng), st.integers(2, 4))
def test_pruning_equals_the_sum_over_every_state(rng, n_states):
    stationary, rates = random_model(rng, n_states)
    lengths, site = rng.uniform(0, 1, 6), rng.integers(-1, n_states, 4)
    P = [linalg.expm(rates * length) for length in lengths]
    choices = [range(n_states) if state < 0 else [state] for state in [*site, -1, -1]]
    total = sum(
        stationary[states[-1]] * np.prod([P[i][states[PARENTS[i]], states[i]] for i in range(5)])
        for states in product(*choices)
    )
    found = phylo_log_likelihood(PARENTS, lengths, site[:, None], stationary, rates)
    assert found == pytest.approx(np.log(total))


def test_a_thousand_unrelated_tips_do_not_underflow():
    star, tips = np.append(np.full(1000, 1000), -1), np.arange(1000)[:, None] % 4
    assert phylo_log_likelihood(star, np.full(1001, 50), tips) == pytest.approx(-1000 * np.log(4))


@pytest.mark.filterwarnings("error")
def test_a_change_in_no_time_is_impossible():
    assert phylo_log_likelihood([2, 2, -1], [0, 0, 0], [[0], [1]]) == -np.inf


def test_simulated_sites_are_as_frequent_as_their_likelihood_says(rng):
    model, lengths = random_model(np.random.default_rng(1), 3), [0.2, 0.5, 0.9, 0.3, 0.4, 0]
    sites = simulate_alignment(PARENTS, lengths, 50_000, rng, *model)
    patterns, counts = np.unique(sites, axis=0, return_counts=True)
    logs = [phylo_log_likelihood(PARENTS, lengths, site[:, None], *model) for site in patterns]
    assert stats.chisquare(counts, 50_000 * np.exp(logs)).pvalue > 1e-3


def test_trees_and_alignments_as_other_programs_write_them():
    names, tips = parse_fasta(">a first\r\nac\r\ngu\r\n\r\n> b\r\nT-N?\r\n>c\r\nAAAA")
    assert names == ["a", "b", "c"]
    assert tips.tolist() == [[0, 1, 2, 3], [3, -1, -1, -1], [0, 0, 0, 0]]
    parents, lengths = parse_newick("[&R] (b:1e-2,\n (c:.5, a:2)0.95:3[note])root:0;\n", names)
    assert parents.tolist() == [3, 4, 3, 4, -1]
    assert lengths.tolist() == [2, 0.01, 0.5, 3, 0]


CHERRY = [2, 2, -1], [1, 1, 0]


@pytest.mark.parametrize(
    ("function", "arguments", "name"),
    [
        (phylo_log_likelihood, ([2, 2, 0], [1, 1, 0], [[0], [0]]), "parents"),
        (phylo_log_likelihood, ([2, 1, -1], [1, 1, 0], [[0], [0]]), "parents"),
        (phylo_log_likelihood, ([1, 3, 3, -1], [1, 1, 1, 0], [[0], [0]]), "parents"),
        (phylo_log_likelihood, ([2.0, 2.0, -1.0], [1, 1, 0], [[0], [0]]), "parents"),
        (phylo_log_likelihood, ([2, 2, -1], [1, -1, 0], [[0], [0]]), "branch_lengths"),
        (phylo_log_likelihood, (*CHERRY, [[0, 0]]), "tips"),
        (phylo_log_likelihood, (*CHERRY, [[0], [4]]), "tips"),
        (phylo_log_likelihood, (*CHERRY, [[0], [0]], [0.7, 0.1, 0.1, 0.1]), "stationary"),
        (phylo_log_likelihood, (*CHERRY, [[0], [0]], [0.5, 0.5], np.eye(2)), "rate_matrix"),
        (simulate_alignment, (*CHERRY, -1, None), "size"),
        (parse_fasta, (">a\nAC\n>b\nA",), "fasta"),
        (parse_fasta, ("ACGT",), "fasta"),
        (parse_newick, ("(a:1,c:1);", "ab"), "newick"),
        (parse_newick, ("(a:1,b);", "ab"), "newick"),
        (parse_newick, ("((a:1,b:1);", "ab"), "newick"),
    ],
)
def test_an_impossible_argument_is_named(function, arguments, name):
    with pytest.raises(ValueError, match=f"^{name} must"):
        function(*arguments)
