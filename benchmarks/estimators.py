"""Estimators: the default tolerance's risk, the catalogue on 20 seeds, and a long chain's cost."""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import stats
from scoreboard import Scoreboard
from validity import chance_of

from fairdraw.assignment.catalogue import catalogue
from fairdraw.checks.estimators.cases import PILOT_RUNS
from fairdraw.checks.estimators.exercise import EstimatorExercise
from fairdraw.checks.variables.exercise import VariableExercise
from fairdraw.sandbox.runner import LocalRunner
from fairdraw.stats.budget import ALPHA

SEEDS = 20

# A binomial model of rain on each of 366 days, whose logits follow a random walk.
EXERCISE = '''
import numpy as np
from fairdraw import estimator

DAYS = np.arange(366)
RAIN = np.random.default_rng(1).binomial(39, 0.3 + 0.15 * np.sin(DAYS / 58))

def later_mean(chain, **case):
    return {"the chance of rain": chain[len(chain) // 2 :].mean(axis=0)}

@estimator(cases=[{"y": RAIN, "n_iter": 2000}], summary=later_mean, OPTIONS)
def rain_chain(y, n_iter, rng):
    """Return the chance of rain on each day, for each sweep."""
    x, variance, chain = np.zeros(366), 0.05, np.empty((n_iter, 366))
    counts = np.r_[1, np.full(364, 2), 1]
    for sweep in range(n_iter):
        for parity in 0, 1:
            mean = (np.r_[0, x[:-1]] + np.r_[x[1:], 0]) / counts
            new = rng.normal(mean, np.sqrt(variance / counts))
            ratio = y * (new - x) - 39 * np.log((1 + np.exp(new)) / (1 + np.exp(x)))
            x = np.where((DAYS % 2 == parity) & (rng.random(366) < np.exp(ratio)), new, x)
        variance = 1 / rng.gamma(2 + 365 / 2, 1 / (0.05 + np.sum(np.diff(x) ** 2) / 2))
        chain[sweep] = 1 / (1 + np.exp(-x))
    return chain
'''
ANSWER = """
rain_chain <- function(y, n_iter) {
  x <- qlogis((y + 1) / 41); variance <- 0.1; chain <- matrix(0, n_iter, 366)
  for (sweep in 1:n_iter) {
    for (t in 1:366) {
      near <- if (t == 1) x[2] else if (t == 366) x[365] else c(x[t - 1], x[t + 1])
      new <- rnorm(1, mean(near), sqrt(variance / length(near)))
      ratio <- dbinom(y[t], 39, plogis(new)) / dbinom(y[t], 39, plogis(x[t]))
      if (runif(1) < ratio) x[t] <- new
    }
    variance <- 1 / rgamma(1, 2 + 365 / 2, 0.05 + sum(diff(x)^2) / 2)
    chain[sweep, ] <- plogis(x)
  }
  chain
}
"""


def default_tolerance(board):
    """The chance that a normal solution's own method fails, over the pilot's mean and spread."""
    rates = np.array([0.01, 0.03, 0.06, 0.1, 0.13, 0.16, 0.2, 0.25, 0.3, 0.4])
    fails = np.array([*(chance_of("failed", 0.1, 0.5, ALPHA, rate) for rate in rates), 1])
    spreads, shifts = np.meshgrid(np.arange(0.001, 3, 0.002), np.arange(-2, 2, 0.01))
    weights = stats.chi(PILOT_RUNS - 1, scale=(PILOT_RUNS - 1) ** -0.5).pdf(spreads)
    weights *= stats.norm(0, PILOT_RUNS**-0.5).pdf(shifts)
    within = 4 * stats.norm.isf(0.05) * spreads
    misses = stats.norm.sf(within + shifts) + stats.norm.sf(within - shifts)
    # Each rate of misses is rounded up to one whose chance of failing is known.
    chance = np.average(fails[np.searchsorted(rates, misses)], weights=weights)
    board.at_most("the solution's method fails its default tolerance", chance, ALPHA)


def on_many_seeds(board, kind):
    verdicts = wrong = 0
    for exercise in catalogue().values():
        if not isinstance(exercise, kind) or getattr(exercise, "like", None):  # See training.py.
            continue
        check, takes_rng = exercise.compile(0).public, "rng" in exercise.parameters
        for body in [exercise.solution, *exercise.right_answers, *exercise.mistakes]:
            for seed in range(SEEDS):
                theirs, ours = np.random.default_rng(seed), np.random.default_rng(SEEDS + seed)
                runner = LocalRunner(exercise.variant(body), theirs if takes_rng else None)
                result = check.judge(runner, ours, None)
                verdicts += 1
                wrong += (result.outcome == "passed") == (body in exercise.mistakes)
    board.at_most(f"{kind.__name__}: wrong verdicts in {verdicts:,}", wrong, 0)


def cpu_of(command, folder):
    """With all the processes that it starts. Those that it does not wait for are adopted."""
    script = (
        "import ctypes, os, subprocess, sys; ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)\n"
        "subprocess.run(sys.argv[1:], check=True)\n"
        "try:\n    while True: os.wait()\nexcept ChildProcessError: pass"
    )
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-c", script, *command], cwd=folder, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def long_chain(board):
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "class").mkdir()
        (folder / "class/ada.R").write_text(ANSWER)
        (folder / "once.R").write_text(f"{ANSWER}\nx <- rain_chain(rbinom(366, 39, 0.3), 2000)")
        (folder / "a.toml").write_text('exercise_files = ["rain.py"]\n[exercises]\nrain_chain = 1')
        once = cpu_of(["Rscript", "once.R"], folder)
        stated = "truth=0.3 + 0.15 * np.sin(DAYS / 58), within=0.12"
        for out, options in ("stated", stated), ("default", ""):
            (folder / "rain.py").write_text(EXERCISE.replace("OPTIONS", options))
            command = [sys.executable, "-m", "fairdraw", "grade", "a.toml", "class", "--jobs", "1"]
            whole = cpu_of([*command, "--out", out], folder)
            assert '"passed"' in (folder / out / "results.json").read_text()
            name = f"all of `grade` ÷ one run in R ({once:.1f} s), with a {out} tolerance"
            board.at_most(name, whole / once, 3)


if __name__ == "__main__":
    board = Scoreboard()
    default_tolerance(board)
    long_chain(board)
    on_many_seeds(board, EstimatorExercise)
    on_many_seeds(board, VariableExercise)
    board.finish()
