"""What the default strictness costs in draws and in the judge's time, and what it catches."""

import time

import numpy as np
from scipy import special, stats
from scoreboard import Scoreboard, print_heading, print_row

from fairdraw import sampler
from fairdraw.assignment.catalogue import catalogue
from fairdraw.checks.sampling.exercise import SamplerExercise
from fairdraw.sandbox.runner import LocalRunner


def exponential(cases):
    """An exercise with no declared mistakes, so that only the stated effects hold a pass back."""

    @sampler(law=lambda rate: stats.expon(scale=1 / rate), cases=[{"rate": r} for r in cases])
    def sample(rate, size, rng):
        """Draw from an exponential law."""

    return sample.compile(0).public


def distorted(shift=0.0, scale=1.0):
    """An exponential sampler whose normal scores are shifted and scaled."""
    return lambda rate, size, rng: -special.log_ndtr(-rng.normal(shift, scale, size)) / rate


def results(check, body, runs):
    for seed in range(runs):
        runner = LocalRunner(body, np.random.default_rng([seed, 1]))
        yield check.judge(runner, np.random.default_rng([seed, 2]), None)


def draws_to_pass(board):
    means = {}
    for id, exercise in catalogue().items():
        if isinstance(exercise, SamplerExercise) and exercise.law:
            runs = results(exercise.compile(0).public, exercise.solution, 40)
            means[id] = np.mean([result.draws for result in runs])
    board.at_most("mean draws to pass, over exercises", np.mean(list(means.values())), 70_000)
    worst = max(means, key=means.get)
    board.at_most(f"mean draws to pass, worst exercise ({worst})", means[worst], 70_000)


def effects_caught(board, checks):
    effects = {"shift +0.02": (0.02, 1), "shift −0.02": (-0.02, 1)}
    effects |= {"scale +2%": (0, 1.02), "scale −2%": (0, 0.98)}
    print_heading("Caught in 500 runs", *(f"{len(check.cases)} case(s)" for check in checks))
    least = 1
    for name, effect in effects.items():
        rates = [
            np.mean([r.outcome == "failed" for r in results(check, distorted(*effect), 500)])
            for check in checks
        ]
        print_row([name, *(f"{rate:.1%}" for rate in rates)])
        least = min(least, *rates)
    print()
    board.at_least("share of stated effects caught, worst", least, 0.95)
    doubled = [r.draws for check in checks for r in results(check, distorted(scale=2), 200)]
    board.at_most("draws to fail a doubled sd, worst of 400 runs", max(doubled), 200)


def judge_time(board, check):
    own = 0.0

    def timed(rate, size, rng):
        nonlocal own
        start = time.process_time()
        draws = rng.exponential(1 / rate, size)
        own += time.process_time() - start
        return draws

    start = time.process_time()
    draws = sum(result.draws for result in results(check, timed, 200))
    per_100k = (time.process_time() - start - own) * 1e8 / draws
    board.at_most(f"judge's ms per 100,000 draws, {len(check.cases)} case(s)", per_100k, 20)


if __name__ == "__main__":
    board, checks = Scoreboard(), [exponential([0.4]), exponential([0.4, 2.0, 7.0])]
    for check in checks:
        judge_time(board, check)
    draws_to_pass(board)
    effects_caught(board, checks)
    board.finish()
