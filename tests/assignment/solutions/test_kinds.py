"""What each sort of function and variable is taken for, in both languages."""

import pytest

from fairdraw.assignment.solutions.survey import survey
from fairdraw.sandbox.limits import Limits

pytestmark = pytest.mark.slow

IN_R = """\
set.seed(1)
y <- rnorm(30, 2)
rayleigh <- function(n, scale) scale * sqrt(-2 * log(runif(n)))
for (s in c(0.5, 3)) hist(rayleigh(100, s))
draws <- rayleigh(1000, 2)
loglik <- function(mu, sigma = 1) sum(dnorm(y, mu, sigma, log = TRUE))
optimize(loglik, c(-5, 5), maximum = TRUE)
mu_hat <- mean(y)
by_rejection <- function(n) {
  x <- runif(5 * n + 50, -1, 1)
  list(x = x[runif(length(x)) < 1 - abs(x)][1:n], tries = length(x))
}
tail_prob <- function(n, q) mean(rnorm(n) > q)
tail_prob(2000, 1.5)
walk <- function(n.iter) {
  x <- numeric(n.iter)
  for (i in 2:n.iter) x[i] <- x[i - 1] / 2 + rnorm(1)
  data.frame(step = 1:n.iter, x = x)
}
walk(500)
step <- function(x) { p <- rnorm(1, x, 3); if (runif(1) < exp((x^2 - p^2) / 2)) p else x }
step(0.3)
shuffle <- function(n) sample(n)
shuffle(5)
rare <- function(p) runif(1) < p
rare(0.001)
path <- function(n) cumsum(rnorm(n))
path(1000)
seeded <- function(n) {
  set.seed(3)
  runif(n)
}
clock <- function(x) x + as.numeric(Sys.time())
clock(1)
broken <- function(x) {
  x + absent
}
broken(1)
p_hat <- mean(rnorm(1e4) > 1)
density <- function(x) exp(-abs(x)) / 2
curve(density, -3, 3)
each_counted <- function(n) list(x = rexp(n), tries = rgeom(n, 0.5))
one_counted <- function() c(rexp(1), rgeom(1, 0.5))
in_pairs <- function(n) c(rnorm(n / 2), rnorm(n / 2))
in_pairs(1000)
mixture <- rexp(1000, rgamma(1000, 4, 2))
"""

IN_PYTHON = """\
import numpy as np
rng = np.random.default_rng(1)
y = rng.normal(2, 1, 30)
def rayleigh(n, scale):
    return scale * np.sqrt(-2 * np.log(np.random.rand(n)))
for s in (0.5, 3):
    rayleigh(100, s)
draws = rayleigh(1000, 2)
def loglik(mu, sigma=1):
    return -np.sum((y - mu) ** 2) / 2 / sigma**2
best = max([1.5, 2.5], key=loglik)
mu_hat = y.mean()
def by_rejection(n):
    x = rng.uniform(-1, 1, 5 * n + 50)
    return {"x": x[rng.random(len(x)) < 1 - abs(x)][:n], "tries": len(x)}
def tail_prob(n, q, seed=1):
    return np.mean(np.random.default_rng(seed).normal(size=n) > q)
tail_prob(2000, 1.5)
def walk(n_iter):
    x = [0.0]
    for _ in range(n_iter):
        x.append(x[-1] / 2 + rng.normal())
    return x
walk(500)
def step(x):
    p = rng.normal(x, 3)
    return p if rng.random() < np.exp((x**2 - p**2) / 2) else x
step(0.3)
def shuffle(n):
    return np.random.permutation(n)
shuffle(5)
def rare(p):
    return np.random.default_rng().random() < p
rare(0.001)
def path(n):
    return rng.normal(size=n).cumsum()
path(1000)
def seeded(n):
    return np.random.default_rng(3).random(n)
def clock(x):
    return x + __import__("time").time()
clock(1)
def broken(x):
    return x + absent
broken(1)
np.random.seed(4)
p_hat = np.mean(np.random.randn(10_000) > 1)
"""

KINDS = {
    "rayleigh": "sampler",
    "draws": "sampler",
    "loglik": "values",
    "by_rejection": "sampler",
    "tail_prob": "estimator",
    "walk": "chain",
    "step": "kernel",
    "shuffle": "sampler",
    "rare": "sampler",
    "p_hat": "estimator",
    **dict.fromkeys(["mu_hat", "path", "seeded", "clock", "broken"]),
}
ONLY_IN_R = "density", "each_counted", "one_counted", "in_pairs", "mixture"


@pytest.fixture(scope="module", params=["solutions.R", "solutions.py"])
def found(request, tmp_path_factory):
    is_r = request.param.endswith(".R")
    if is_r:
        request.getfixturevalue("r")
    (path := tmp_path_factory.mktemp("course") / request.param).write_text(
        IN_R if is_r else IN_PYTHON, "utf-8"
    )
    return {each.name: each for each in survey(path, [*KINDS, *ONLY_IN_R], Limits(10))}


def line_of(found, text):
    file = found["broken"].location.file
    source = IN_R if file.endswith(".R") else IN_PYTHON
    return f"{file}, line {source[: source.index(text)].count(chr(10)) + 1}:"


def test_each_has_its_kind(found):
    assert {name: found[name].kind for name in KINDS} == KINDS
    if "mixture" in found:  # R's own seeds 0 and 1 would give it two runs that go together.
        assert found["mixture"].kind == "sampler"


def test_the_cases_are_the_lecturers_own_calls_less_their_sizes(found):
    assert found["rayleigh"].calls == [f"rayleigh(scale={scale})" for scale in (0.5, 3, 2)]
    assert found["shuffle"].calls == ["shuffle(n=5)", "shuffle(n=7)"]
    assert found["walk"].calls == ["walk(n_iter=5000)"]
    assert all(call.startswith("loglik(mu=") for call in found["loglik"].calls)
    if "density" in found:  # It was called on a grid, but an answer need not be vectorised.
        assert found["density"].calls[0] == "density(x=-3.0)"


def test_what_is_not_judged_is_said(found):
    assert found["by_rejection"].unchecked == "`tries` in its result"
    assert not found["walk"].unchecked
    if "density" in found:
        assert found["each_counted"].unchecked == "`tries` in its result"


def test_what_is_assumed_is_said(found):
    assert found["rayleigh"].assumptions == []
    words = {"step": "`target`", "walk": "bias"}
    words |= {"one_counted": "counts tries", "in_pairs": "look independent"}
    for name in words.keys() & found.keys():
        assert words[name] in found[name].assumptions[-1]


def test_simulated_data_is_given_to_a_function_and_asked_about_for_a_variable(found):
    assert found["loglik"].given == ["y"]
    assert 'given = ["y"]' in found["mu_hat"].obstacle
    assert not found["mu_hat"].is_broken


def test_a_path_is_not_guessed_at(found):
    assert "neither independent draws nor a chain" in found["path"].obstacle


def test_a_broken_solution_is_named_with_its_line(found):
    is_r = "density" in found
    seeding = "set.seed(3)" if is_r else "default_rng(3)"
    assert found["seeded"].obstacle.startswith(f"{line_of(found, seeding)} `seeded` sets a seed")
    assert found["broken"].obstacle.startswith(line_of(found, "+ absent"))
    assert found["clock"].obstacle.startswith(f"{line_of(found, 'clock')} `clock` is not repeat")
    assert all(found[name].is_broken for name in ("seeded", "broken", "clock"))
