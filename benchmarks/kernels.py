"""Wrong and right Markov kernels: what is caught, what is named, and what it costs.

Most kernels here move a whole array of states at once. They go through the real check, but with a
runner that steps all of a batch's chains together, so that thousands of runs are affordable. Such
kernels cannot be paired, so all but the times are figures of the unpaired tests.

Name some sections to run only those: planted, catalogue, mistakes, validity, times.
"""

import statistics
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from catalogue_speed import cpu_so_far
from scipy import special, stats
from scoreboard import Scoreboard, print_heading, print_row

from fairdraw.assignment.catalogue import catalogue, topics
from fairdraw.assignment.tasks import assignment_of
from fairdraw.checks.brief import Brief
from fairdraw.checks.kernels.exercise import KERNEL_EFFECT, STEPS, KernelExercise, KernelPlan
from fairdraw.checks.kernels.long_run import LongRun
from fairdraw.checks.kernels.target import Target
from fairdraw.checks.kernels.walks import ShadowRunner, Walker
from fairdraw.judge.audit.audit import stand_in_plan
from fairdraw.judge.audit.stand_ins import program_of
from fairdraw.judge.judge import Judge
from fairdraw.reference import output_analysis
from fairdraw.sandbox.sandbox import Sandbox
from fairdraw.stats.budget import ALPHA, KERNEL_SHARES

CALLS, WRONG_RUNS, RIGHT_RUNS = 20_000, 10, 100
PLANTED_RUNS, CATALOGUE_RUNS = 20, 2
NORMAL, GAMMA = stats.norm(), stats.gamma(3)
KERNELS = {id: each for id, each in catalogue().items() if isinstance(each, KernelExercise)}
R_ANSWERS = Path(__file__).parents[1] / "tests" / "exercises" / "r" / "answers"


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


def compiled(kernel, shadow, rng, alpha=ALPHA, effect=KERNEL_EFFECT):
    plan = KernelPlan([Target({}, "x", kernel.exact)], STEPS, None, shadow, None, alpha, effect)
    return plan.compile(Brief("step", "", ()), rng)


def judged(check, step, rng, runs, private=None):
    return [check.judge(ShadowRunner(step, rng), rng, private) for _ in range(runs)]


# Errors of just the size that a pass rules out


def distorted(step, column, shift=0.0, scale=1.0, centre=0.0, in_logs=False):
    """The kernel whose long-run law is that of `step`, with one coordinate shifted or scaled."""

    def moved(x, change):
        x = x.copy()
        values = x.reshape(len(x), -1)[:, column]
        values[:] = np.exp(change(np.log(values))) if in_logs else change(values)
        return x

    def other(x, rng, **given):
        undone = moved(x, lambda v: centre + (v - shift - centre) / scale)
        return moved(step(undone, rng, **given), lambda v: centre + scale * (v - centre) + shift)

    return other


def walk_on_a_pair(size):
    def step(x, rng):
        proposal = x + size * rng.standard_normal(x.shape)
        heights = [(1.2 * a * b - a**2 - b**2) / 1.28 for a, b in (proposal.T, x.T)]
        return accept(x, proposal, (heights[0] - heights[1])[:, None], rng)

    return step


PLANTED = [
    Kernel("Random walk, step 2.4", NORMAL, walk(2.4)),
    Kernel("Random walk on a pair, step 1.5", pair(0.6), walk_on_a_pair(1.5)),
    Kernel("Gibbs, ρ = 0.8", pair(0.8), gibbs(0.8)),
    Kernel("Hamiltonian", NORMAL, hamiltonian(True)),
]
ERRORS = {"Mean +0.05 sd": {"shift": 0.05}, "sd +5%": {"scale": 1.05}, "sd −5%": {"scale": 0.95}}


def planted(board, rng):
    print_heading("Kernel", "Steps to pass", *ERRORS)
    rates = []
    for kernel in PLANTED:
        check, cells = compiled(kernel, None, rng), []
        passes = judged(check, kernel.step, rng, 9)
        for error in ERRORS.values():
            results = judged(check, distorted(kernel.step, -1, **error), rng, PLANTED_RUNS)
            rates.append(np.mean([result.outcome == "failed" for result in results]))
            cells.append(f"{rates[-1]:.0%} ({statistics.median(r.draws for r in results):,.0f})")
        print_row([kernel.name, f"{statistics.median(r.draws for r in passes):,}", *cells])
    runs = PLANTED_RUNS * len(rates)
    board.at_least(f"share of {runs} planted long-run errors caught", np.mean(rates), 0.95)


# The catalogue

#: For each kernel with continuous states: a coordinate to distort, and whether in logs.
DISTORTED = {
    "metropolis_step": (0, False),
    "log_scale_metropolis_step": (0, True),
    "independence_step": (0, True),
    "hmc_step": (0, False),
    "gibbs_bivariate_normal_step": (1, False),
    "probit_gibbs_step": (1, False),
    "branch_length_step": (slice(0, 3), True),
    "change_point_step": (2, True),
    "change_point_block_step": (2, True),
    "pump_failures_step": (0, True),
    "eight_schools_step": (0, False),
    "binomial_walk_step": (0, True),
}


def caught_by_long_chains(target, shadow, column, in_logs, rng):
    """Of each planted error, how many runs the long chains alone fail."""
    values = target.coordinates(target.starts(20_000, rng)[target.state])[:, column]
    values = (np.log(values) if in_logs else values).reshape(len(values), -1).mean(axis=1)
    caught = []
    for error in {"shift": 0.05 * values.std()}, {"scale": 1.05, "centre": values.mean()}:
        step = distorted(shadow, column, in_logs=in_logs, **error)
        caught.append(0)
        for _ in range(CATALOGUE_RUNS):
            walker = Walker(ShadowRunner(step, rng), target, rng)
            run = LongRun(walker, 1, KERNEL_EFFECT, ALPHA * KERNEL_SHARES["long run"])
            while not run.finished:
                run.advance()
            caught[-1] += run.fails
    return caught


def with_step_size(shadow, factor):
    return lambda x, rng, step_size, **given: shadow(x, rng, step_size=factor * step_size, **given)


def of_the_catalogue(board, rng):
    print_heading("Exercise", "Mean +0.05 sd", "sd +5%", "Step ±10% failed", "and named")
    long_run, failed, named = [], [], []
    for id, (column, in_logs) in DISTORTED.items():
        exercise, shadow = KERNELS[id], KERNELS[id]._plan.shadow
        parts = exercise.compile(1)
        check = replace(parts.public, pairing=None)
        caught = caught_by_long_chains(check.targets[0], shadow, column, in_logs, rng)
        long_run += caught
        results = []
        for factor, word in (0.9, "too small"), (1.1, "too large"):
            if "step_size" in exercise.parameters:
                step = with_step_size(shadow, factor)
                for result in judged(check, step, rng, CATALOGUE_RUNS, parts.private):
                    is_named = all(w in (result.diagnosis or "") for w in ("`step_size`", word))
                    results.append((result.outcome == "failed", is_named))
        failed += [each for each, _ in results]
        named += [each for _, each in results]
        counts = [f"{sum(column)} of {len(results)}" for column in zip(*results, strict=True)]
        print_row([id, *(f"{n} of {CATALOGUE_RUNS}" for n in caught), *(counts or ["", ""])])
    share = np.mean(long_run) / CATALOGUE_RUNS
    board.at_least("share of the catalogue's planted long-run errors caught", share, 0.95)
    board.at_least(f"share of {len(failed)} step sizes 10% off failed", np.mean(failed), 1)
    board.at_least("share of them named", np.mean(named), 0.95)


# Common mistakes, and right kernels, beside the habitual checks


def habits(kernel, rng, runs=100):
    """How often thinning by 10 then KS at 1e-6, and the R-hat and ESS rule, fail the kernel."""
    start = {"starts": {"x": kernel.exact(4 * runs, rng)}, "state": "x", "steps": CALLS // 4}
    paths = ShadowRunner(kernel.step, rng).call({}, chains=start)["paths"]
    chains = paths.reshape(runs, 4, CALLS // 4, -1)[..., 0]
    margin = kernel.law.cdf if paths.ndim == 2 else NORMAL.cdf
    thinned = [stats.kstest(four[:, ::10].ravel(), margin).pvalue <= ALPHA for four in chains]
    rule = [
        output_analysis.split_r_hat(four) >= 1.01
        or sum(map(output_analysis.effective_sample_size, four)) <= 400
        for four in chains
    ]
    return f"{np.mean(thinned):.0%}", f"{np.mean(rule):.0%}"


def mistakes(board, rng):
    print_heading(
        "Wrong kernel", "Invariance alone", "With a shadow", "Thinning and KS", "R-hat and ESS"
    )
    rates = []
    for kernel in WRONG:
        cells = []
        for shadow in None, kernel.shadow:
            results = judged(compiled(kernel, shadow, rng), kernel.step, rng, WRONG_RUNS)
            calls = np.array([r.draws if r.outcome == "failed" else np.inf for r in results])
            rates.append(np.mean(calls <= CALLS))
            cells.append(f"{rates[-1]:.0%} ({np.quantile(calls, 0.9, method='higher'):,.0f})")
        print_row([kernel.name, *cells, *habits(kernel, rng)])
    board.at_least(f"share caught within {CALLS:,} calls, worst mistake", min(rates), 0.9)


def validity(board, rng):
    """At a coarse effect, which spends the same α on fewer calls. One recording serves all runs."""
    levels = ALPHA, 0.05
    print_heading(
        "Right kernel",
        f"Failed of {RIGHT_RUNS} at 1e-6",
        "At 0.05",
        "Thinning and KS",
        "R-hat and ESS",
    )
    failures = []
    for kernel in RIGHT:
        checks = [compiled(kernel, kernel.shadow, rng, alpha, 0.25) for alpha in levels]
        results = [judged(check, kernel.step, rng, RIGHT_RUNS) for check in checks]
        failures.append([sum(r.outcome != "passed" for r in each) for each in results])
        print_row([kernel.name, *failures[-1], *habits(kernel, rng)])
    runs = RIGHT_RUNS * len(RIGHT)
    for alpha, count in zip(levels, np.sum(failures, axis=0), strict=True):
        board.at_most(f"right kernels failed in {runs:,} runs at {alpha:g}", count, alpha * runs)


# The cost of grading, in the judge and the worker together


def times(board, rng):
    print_heading("Exercise", "Compile (s)", "Python (s)", "Steps", "R (s)", "Steps")
    in_python, in_r = [], []
    files = {each.id: R_ANSWERS / f"{t.name}.R" for t in topics() for each in t.exercises}
    with stand_in_plan(assignment_of("", KERNELS.values())) as plan, Sandbox(plan) as box:
        for id, exercise in KERNELS.items():
            start = cpu_so_far()
            judge = Judge(assignment_of("", [exercise]), seed=1)
            [task], ready = judge.assignment.tasks, cpu_so_far()
            program = program_of(exercise, exercise.right_answers[0])
            python, between = judge.run(task, program, box, hidden=()), cpu_so_far()
            [r] = judge.grade_file("", files[id], box).exercises
            assert python.outcome == r.outcome == "passed", (python.message, r.message)
            in_python.append(between - ready)
            in_r.append(cpu_so_far() - between)
            seconds = [f"{each:.1f}" for each in (ready - start, in_python[-1], in_r[-1])]
            print_row([id, *seconds[:2], f"{python.draws:,}", seconds[2], f"{r.draws:,}"])
    board.at_most("seconds to grade a kernel in Python, worst", max(in_python), 5)
    board.at_most("seconds to grade a kernel in Python, median", statistics.median(in_python), 1)
    board.at_most("seconds to grade a kernel in R, worst", max(in_r), 30)


SECTIONS = {
    "planted": planted,
    "catalogue": of_the_catalogue,
    "mistakes": mistakes,
    "validity": validity,
    "times": times,
}

if __name__ == "__main__":
    np.seterr(all="ignore")
    board = Scoreboard()
    for name in sys.argv[1:] or SECTIONS:
        SECTIONS[name](board, np.random.default_rng(1))
        print()
    board.finish()
