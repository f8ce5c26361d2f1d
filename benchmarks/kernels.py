"""Wrong and right Markov kernels, judged by fairdraw and by the two habitual checks.

Each kernel moves a whole array of states at once. fairdraw is run through its real check, but with
a runner that steps all of a batch's chains together, so that thousands of runs are affordable.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special, stats
from scoreboard import Scoreboard, print_heading, print_row

from fairdraw.checks.brief import Brief
from fairdraw.checks.kernels.exercise import KERNEL_EFFECT, STEPS, KernelPlan
from fairdraw.checks.kernels.target import Target
from fairdraw.reference import output_analysis
from fairdraw.stats.budget import ALPHA

CALLS, WRONG_RUNS, RIGHT_RUNS = 20_000, 100, 4000
NORMAL, GAMMA = stats.norm(), stats.gamma(3)


def pair(rho):
    return stats.multivariate_normal([0, 0], [[1, rho], [rho, 1]])


def accept(x, proposal, log_ratio, rng, nan_passes=False):
    log_u = np.log(rng.random(np.shape(log_ratio)))
    return np.where(~(log_u > log_ratio) if nan_passes else log_u < log_ratio, proposal, x)


def log_gamma(x):
    return 2 * np.log(x) - x


def walk(size, log_target=lambda x: -(x**2) / 2, nan_passes=False):
    def step(x, rng):
        proposal = x + size * rng.standard_normal(x.shape)
        return accept(x, proposal, log_target(proposal) - log_target(x), rng, nan_passes)

    return step


def log_walk(jacobian):
    def step(x, rng):
        proposal = x * np.exp(rng.standard_normal(x.shape))
        log_ratio = log_gamma(proposal) - log_gamma(x) + jacobian * np.log(proposal / x)
        return accept(x, proposal, log_ratio, rng)

    return step


def truncated_walk(hastings, size=2.0):
    def step(x, rng):
        proposal = x - size * special.ndtri(rng.random(x.shape) * special.ndtr(x / size))
        correction = special.log_ndtr(x / size) - special.log_ndtr(proposal / size)
        return accept(x, proposal, log_gamma(proposal) - log_gamma(x) + hastings * correction, rng)

    return step


def until_accepted(x, rng):
    moved = x.copy()
    while (waiting := moved == x).any():
        moved[waiting] = walk(2.4)(x[waiting], rng)
    return moved


def gibbs(rho, stale=False, power=0.5, sign=1):
    def step(x, rng):
        x, given = x.copy(), x
        for i in 0, 1:
            mean = sign * rho * (given if stale else x)[:, 1 - i]
            x[:, i] = rng.normal(mean, (1 - rho**2) ** power)
        return x

    return step


def hamiltonian(kinetic):
    def step(x, rng):
        first = rng.standard_normal(x.shape)
        position, momentum = x, first
        for _ in range(3):
            momentum = momentum - 0.4 * position
            position = position + 0.8 * momentum
            momentum = momentum - 0.4 * position
        log_ratio = (x**2 - position**2 + kinetic * (first**2 - momentum**2)) / 2
        return accept(x, position, log_ratio, rng)

    return step


def block(hastings, sd=1.1):
    """An independence proposal. Without its ratio the mean stays right, and the sd is 26% low."""

    def step(x, rng):
        proposal = sd * rng.standard_normal(x.shape)
        return accept(x, proposal, (x**2 - proposal**2) / 2 * (1 - hastings / sd**2), rng)

    return step


def rotation(x, rng):
    """Drifts round the quantiles in one direction: valid, slow, and not at all reversible."""
    return special.ndtri((special.ndtr(x) + 0.01 * rng.random(x.shape)) % 1)


@dataclass(frozen=True)
class Kernel:
    name: str
    law: Any
    step: Any
    #: The right kernel, for a statement that would fix the algorithm.
    shadow: Any = None

    def exact(self, size, rng):
        return self.law.rvs(size=size + 1, random_state=rng)[:size]


WRONG = [
    Kernel("No Jacobian on the log scale", GAMMA, log_walk(False), log_walk(True)),
    Kernel(
        "No Hastings ratio, truncated proposal", GAMMA, truncated_walk(False), truncated_walk(True)
    ),
    Kernel("Rejected states dropped", NORMAL, until_accepted, walk(2.4)),
    Kernel("Gibbs with stale values, ρ = 0.5", pair(0.5), gibbs(0.5, stale=True), gibbs(0.5)),
    Kernel("Variance for sd in Gibbs, ρ = 0.3", pair(0.3), gibbs(0.3, power=1), gibbs(0.3)),
    Kernel("A NaN is accepted", GAMMA, walk(2, log_gamma, nan_passes=True), walk(2, log_gamma)),
    Kernel("No kinetic energy", NORMAL, hamiltonian(False), hamiltonian(True)),
    Kernel("Wrong sign in a conditional", pair(0.5), gibbs(0.5, sign=-1), gibbs(0.5)),
    Kernel("Block ratio that leaves the sd 26% low", NORMAL, block(False), block(True)),
]
RIGHT = [
    Kernel("Random walk, shadowed", NORMAL, walk(2.4), walk(2.4)),
    Kernel("Slow random walk", NORMAL, walk(0.15)),
    Kernel("Systematic Gibbs, ρ = 0.99", pair(0.99), gibbs(0.99)),
    Kernel("One-way drift", NORMAL, rotation),
]


class Together:
    """A runner for `chains` alone, which steps all the chains of a batch at once."""

    def __init__(self, step, rng):
        self.step, self.rng = step, rng

    def call(self, arguments, *, chains):
        x = chains["starts"]["x"]
        path = [x := self.step(x, self.rng) for _ in range(chains["steps"])]
        return {"paths": np.stack(path, axis=1)}


def compiled(kernel, shadow, rng, alpha=ALPHA, effect=KERNEL_EFFECT):
    plan = KernelPlan([Target({}, "x", kernel.exact)], STEPS, None, shadow, None, alpha, effect)
    return plan.compile(Brief("step", "", ()), [], rng)


def caught(kernel, shadow, rng):
    """The share of runs that fail within the budget, and the calls that nine in ten need."""
    check = compiled(kernel, shadow, rng)
    results = [check.judge(Together(kernel.step, rng), rng) for _ in range(WRONG_RUNS)]
    calls = np.array([r.draws if r.outcome == "failed" else np.inf for r in results])
    return np.mean(calls <= CALLS), np.quantile(calls, 0.9, method="higher")


def habits(kernel, rng, runs=100):
    """How often thinning by 10 then KS at 1e-6, and the R-hat and ESS rule, fail the kernel."""
    start = {"starts": {"x": kernel.exact(4 * runs, rng)}, "steps": CALLS // 4}
    paths = Together(kernel.step, rng).call({}, chains=start)["paths"]
    chains = paths.reshape(runs, 4, CALLS // 4, -1)[..., 0]
    margin = kernel.law.cdf if paths.ndim == 2 else NORMAL.cdf
    thinned = [stats.kstest(four[:, ::10].ravel(), margin).pvalue <= ALPHA for four in chains]
    rule = [
        output_analysis.split_r_hat(four) >= 1.01
        or sum(map(output_analysis.effective_sample_size, four)) <= 400
        for four in chains
    ]
    return f"{np.mean(thinned):.0%}", f"{np.mean(rule):.0%}"


def false_fails(kernel, alpha, runs, rng):
    """At a coarse effect, which spends the same α on fewer calls. Each run has a fresh pool."""
    results = (
        compiled(kernel, kernel.shadow, rng, alpha, 0.2).private.battery.judge(
            Together(kernel.step, rng), rng, None
        )
        for _ in range(runs)
    )
    return sum(result.outcome != "passed" for result in results)


if __name__ == "__main__":
    rng, board, rates = np.random.default_rng(1), Scoreboard(), []
    np.seterr(all="ignore")
    print_heading(
        "Wrong kernel", "Invariance alone", "With shadowing", "Thinning and KS", "R-hat and ESS"
    )
    for kernel in WRONG:
        found = [caught(kernel, shadow, rng) for shadow in (None, kernel.shadow)]
        rates.append(min(rate for rate, _ in found))
        cells = [f"{rate:.0%} ({calls:,.0f})" for rate, calls in found]
        print_row([kernel.name, *cells, *habits(kernel, rng)])

    runs, failures = RIGHT_RUNS // len(RIGHT), []
    print_heading(
        "Right kernel", f"Failed of {runs:,} at 1e-6", "At 0.01", "Thinning and KS", "R-hat and ESS"
    )
    for kernel in RIGHT:
        failures.append([false_fails(kernel, alpha, runs, rng) for alpha in (ALPHA, 0.01)])
        print_row([kernel.name, *failures[-1], *habits(kernel, rng)])
    print()
    strict, lax = np.sum(failures, axis=0)
    board.at_least(f"share caught within {CALLS:,} calls, worst mistake", min(rates), 0.9)
    board.at_most(f"right kernels failed in {RIGHT_RUNS:,} runs at 1e-6", strict, 0)
    board.at_most(f"right kernels failed in {RIGHT_RUNS:,} runs at 0.01", lax, 0.01 * RIGHT_RUNS)
    board.finish()
