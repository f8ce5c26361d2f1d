"""Synthetic answers that go wrong only at an edge of an exercise, and their mended twins."""

import numpy as np
import pytest
from scipy import integrate

from fairdraw.assignment.catalogue import catalogue
from fairdraw.assignment.overrides import Overrides, overridden
from fairdraw.sandbox.runner import LocalRunner, Stopped

FIT_LOGISTIC = """
def f(X, y):
    theta = np.zeros(X.shape[1])
    for _ in range(100):
        mu = 1 / (1 + np.exp(-X @ theta))
        step = np.linalg.solve(X.T @ np.diag(mu * (1 - mu)) @ X, X.T @ (y - mu))
        theta = theta + step
        if np.abs(step).max() < 1e-8:
            break
    return theta
"""
FIT_GLM = """
def f(X, y):
    theta = np.linalg.lstsq(X, np.log(y + 0.5))[0]
    for _ in range(100):
        mu = np.exp(X @ theta)
        step = np.linalg.solve(X.T * mu @ X, X.T @ (y - mu))
        theta = theta + step
        if np.all(abs(step) < 1e-8):
            break
    return theta, X.T * np.exp(X @ theta) @ X
"""
NEIGHBOURS = """
def f(X, y, X_new, k):
    found = []
    for x in X_new:
        distances = np.linalg.norm(X - x, axis=1)
        labels, counts = np.unique(y[np.argpartition(distances, k)[:k]], return_counts=True)
        found.append(labels[counts.argmax()])
    return found
"""
SAMPLE_SIZE = """
def f(chain):
    n, z = len(chain), chain - chain.mean()
    rho = np.correlate(z, z, "full")[n - 1 :] / (z @ z)
    pairs = rho[:-1:2] + rho[1::2]
    kept = pairs[: np.flatnonzero(np.append(pairs, 0) <= 0)[0]]
    return n / max(2 * np.minimum.accumulate(kept).sum() - 1, 1 / np.log10(n))
"""
WEIGHTS = """
def f(values, log_target, log_proposal):
    logs = log_target - log_proposal
    w = np.exp(logs - logs.max())
    w = w / w.sum()
    return w, w @ values, np.linalg.norm(w * (values - w @ values))
"""
DESCENT = """
def f(gradient, x0, step_size, n_steps):
    path = [x0]
    for _ in range(n_steps):
        g = gradient(path[-1])
        path.append(path[-1] - step_size * g)
    return np.vstack(path)
"""
CENSORED = """
def f(rate, times, censored, n_steps):
    rates, hidden = [rate], times[censored == 1]
    for _ in range(n_steps):
        total = times[censored == 0].sum() + np.sum(hidden + 1 / rates[-1])
        rates.append(len(times) / total)
    return rates[-1], np.sum(censored == 0) * np.log(rates) - np.array(rates) * times.sum()
"""
GRAM_SCHMIDT = """
def f(X, y):
    Q, p = X.astype(float), X.shape[1]
    for j in range(p):
        for i in [*range(j), *range(j)]:
            Q[:, j] = Q[:, j] - (Q[:, i] @ Q[:, j]) * Q[:, i]
        Q[:, j] = Q[:, j] / np.linalg.norm(Q[:, j])
    theta = np.linalg.solve(np.triu(Q.T @ X), Q.T @ y)
    return theta, np.sqrt(np.mean((y - X @ theta) ** 2))
"""
CONSTANT = "def f(core, low, high): return 1 / integrate.quad(core, low, high)[0]"
AUTOCORRELATION = """
def f(chain, max_lag):
    z = np.empty(len(chain))
    z[:] = chain - chain.mean()
    return [z[k:] @ z[: len(z) - k] / (z @ z) for k in range(max_lag + 1)]
"""
BERNOULLI = "def f(p, size, rng): return rng.random(size) < p"
GEOMETRIC = "def f(p, size, rng): return np.ceil(np.log(rng.random(size)) / np.log(1 - p))"
POISSON = """
def f(rate, size, rng):
    gaps = -np.log(rng.random((size, int(2 * rate) + 30))) / rate
    return (gaps.cumsum(axis=1) <= 1).sum(axis=1)
"""
REJECTION = """
def f(core, sample_proposal, proposal_density, bound, size, rng):
    kept = []
    while len(kept) < size:
        x = sample_proposal(5 * size + 50, rng)
        kept.extend(x[rng.random(len(x)) * bound * proposal_density(x) < core(x)])
    return kept[:size]
"""
PROCESS = """
def f(rate, horizon, rng):
    times = np.cumsum(-np.log(rng.random(int(2 * rate * horizon) + 30)) / rate)
    return times[times <= horizon]
"""
PERMUTATION = """
def f(statistic, x, y, n_resamples, rng):
    pooled, observed, k = np.append(x, y), statistic(x, y), 0
    for _ in range(n_resamples):
        first = rng.choice(len(pooled), len(x), replace=False)
        k += statistic(pooled[first], np.delete(pooled, first)) >= observed
    return (k + 1) / (n_resamples + 1)
"""

# An exercise, a right answer, a passage of it, and what a slip makes of that.
QUICK = [
    ("fit_logistic", FIT_LOGISTIC, "np.abs(step).max()", "np.abs(step).min()"),
    ("fit_logistic", FIT_LOGISTIC, "np.abs(step).max()", "abs(step[0])"),
    ("fit_logistic", FIT_LOGISTIC, "np.abs(step).max()", "abs(step.max())"),
    ("fit_logistic", FIT_LOGISTIC, "np.abs(step).max()", "abs(step.sum())"),
    ("fit_glm", FIT_GLM, "np.all", "np.any"),
    ("fit_linear", GRAM_SCHMIDT, "X.astype(float)", "X.copy()"),
    (
        "nearest_neighbours",
        NEIGHBOURS,
        "labels[counts.argmax()]",
        "np.unique(y).searchsorted(labels[counts.argmax()])",
    ),
    ("nearest_neighbours", NEIGHBOURS, "(distances, k)", "(distances + 99 * (distances == 0), k)"),
    ("effective_sample_size", SAMPLE_SIZE, "[n - 1 :]", "[n - 1 : n + 149]"),
    ("effective_sample_size", SAMPLE_SIZE, "np.append(pairs, 0)", "pairs"),
    ("autocorrelation", AUTOCORRELATION, "np.empty(len(chain))", "np.empty_like(chain)"),
    ("self_normalised_estimate", WEIGHTS, "logs.max()", "log_target.max()"),
    ("self_normalised_estimate", WEIGHTS, "logs.max()", "logs.mean()"),
    ("gradient_descent", DESCENT, "path.append", "if not g.any(): break\n        path.append"),
    (
        "fit_censored_exponential",
        CENSORED,
        "np.sum(hidden + 1 / rates[-1])",
        "len(hidden) * (hidden.mean() + 1 / rates[-1])",
    ),
    ("normalising_constant", CONSTANT, "low, high)[0]", "low, min(high, 500))[0]"),
    (
        "sample_bernoulli",
        BERNOULLI,
        "rng.random(size) < p",
        "rng.integers(1, 101, size) <= 100 * p",
    ),
    ("sample_geometric", GEOMETRIC, "np.log(1 - p))", "np.log(1 - p)).clip(max=100)"),
    ("sample_poisson", POISSON, "int(2 * rate) + 30", "500"),
    ("rejection_sample", REJECTION, "while len", "if len"),
]
SLOW = [
    ("poisson_process", PROCESS, "int(2 * rate * horizon) + 30", "1000"),
    (
        "permutation_test",
        PERMUTATION,
        "np.delete(pooled, first)",
        "np.setdiff1d(pooled, pooled[first])",
    ),
]


class Crashing(LocalRunner):
    """Reports an error as a worker does."""

    def call(self, arguments, **options):
        try:
            with np.errstate(all="ignore"):
                return super().call(arguments, **options)
        except (IndexError, ValueError) as error:
            raise Stopped(f"raised {error}") from error


def outcome(check, source):
    names = {"np": np, "integrate": integrate}
    exec(source, names)
    rng = np.random.default_rng(1) if "rng" in check.public.brief.parameters else None
    return check.judge(Crashing(names["f"], rng), np.random.default_rng(2)).outcome


@pytest.mark.filterwarnings("ignore:Mean of empty slice")
@pytest.mark.parametrize(
    ("id", "source", "right", "wrong"),
    [pytest.param(*row, id=f"{row[0]}-{number}") for number, row in enumerate(QUICK)]
    + [pytest.param(*row, id=row[0], marks=pytest.mark.slow) for row in SLOW],
)
def test_a_slip_at_an_edge_fails_and_its_twin_passes(id, source, right, wrong):
    assert source.count(right) == 1
    check = catalogue()[id].compile(seed=0)
    assert outcome(check, source) == "passed"
    assert outcome(check, source.replace(right, wrong)) in ("failed", "crashed")


@pytest.mark.parametrize("k", [1, 2, 3])
def test_no_tie_in_distance_decides_when_an_assignment_fixes_k(k):
    exercise = overridden(catalogue()["nearest_neighbours"], Overrides(fixed={"k": k}))
    rng = np.random.default_rng(0)
    for case in [make(rng) for make in exercise.extreme for _ in range(20)]:
        backwards = case | {"X": case["X"][::-1], "y": case["y"][::-1]}
        assert np.array_equal(exercise(**case), exercise(**backwards))
