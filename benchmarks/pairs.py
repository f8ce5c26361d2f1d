"""The paired tests: what they catch, that they keep their level, and how many right answers pair.

    python benchmarks/pairs.py               power and validity
    python benchmarks/pairs.py FOLDER ...    the share of right answers that pair

A FOLDER holds `EXERCISE/ok_*.py` and `.R`, or sheets of coursework as `coursework.py` takes them.
"""

import csv
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import special
from scoreboard import Scoreboard, print_heading, print_row

from fairdraw.assignment.catalogue import catalogue
from fairdraw.assignment.file import read_assignment
from fairdraw.checks.pairing.comparison import Pairing
from fairdraw.judge.confining import confined_plan
from fairdraw.judge.judge import Judge
from fairdraw.sandbox.runner import LocalRunner
from fairdraw.sandbox.sandbox import Sandbox

RUNS = 20
ERRORS = 0, 0.02, 0.005


def exponential(factor):
    return lambda rate, size, rng: -np.log(rng.random(size)) / rate * factor


def erlang(factor):
    return lambda shape, rate, size, rng: -np.log(rng.random((size, shape))).sum(1) / rate * factor


def box_muller(factor):
    def answer(mean, sd, size, rng):
        radius = np.sqrt(-2 * np.log(rng.random(size)))
        return mean + factor * sd * radius * np.cos(2 * np.pi * rng.random(size))

    return answer


def geometric(factor):
    return lambda p, size, rng: np.ceil(factor * np.log(rng.random(size)) / np.log1p(-p))


def multivariate_normal(factor):
    def answer(mean, cov, size, rng):
        return mean + factor * rng.normal(size=(size, len(mean))) @ np.linalg.cholesky(cov).T

    return answer


SCALED = {
    "sample_exponential": exponential,
    "sample_erlang": erlang,
    "sample_normal": box_muller,
    "sample_geometric": geometric,
    "sample_multivariate_normal": multivariate_normal,
}


def judged(compiled, answer, seed):
    runner = LocalRunner(answer, np.random.default_rng([seed, 1]))
    return compiled.judge(runner, np.random.default_rng([seed, 2]))


def power(board):
    print_heading("Exercise", "Draws to pass", "Draws to fail 2%, at most", "0.5% caught")
    most, least = 0, 1
    for id, scaled in SCALED.items():
        passing, failing, caught = [], [], 0
        for seed in range(RUNS):
            compiled, sign = catalogue()[id].compile(seed), (-1) ** seed
            right, far, near = (judged(compiled, scaled(1 + sign * e), seed) for e in ERRORS)
            passing.append(right.draws)
            failing.append(far.draws if far.outcome == "failed" else np.inf)
            caught += near.outcome == "failed"
        print_row([id, f"{np.mean(passing):,.0f}", f"{max(failing):,}", f"{caught} of {RUNS}"])
        most, least = max(most, *failing), min(least, caught / RUNS)
    print()
    board.at_most("draws to fail a scale error of 2%, worst run", most, 6000)
    board.at_least("share of scale errors of 0.5% caught, worst exercise", least, 0.95)


def turned(turn):
    """A right exponential sampler that first maps its uniform to another."""
    return lambda rate, size, rng: -np.log1p(-turn(rng.random(size), rng)) / rate


def jittered(u, rng):
    return special.ndtr(0.99 * special.ndtri(u) + (1 - 0.99**2) ** 0.5 * rng.normal(size=len(u)))


RIGHT = {
    "pairs": turned(lambda u, rng: u),
    "pairs in single precision": turned(lambda u, rng: np.float32(u) * np.float32(1 - 1e-7)),
    "nine draws in ten pair": turned(lambda u, rng: np.where(u < 0.1, 0.1 - u, u)),
    "all but one in 100 are a little larger": turned(lambda u, rng: (u + 0.01) % 1),
    "close, with noise of its own": turned(jittered),
    "does not pair": turned(lambda u, rng: (u + rng.random(len(u))) % 1),
}


def validity(board, alpha=0.1, runs=100):
    """At a level that is large enough to measure, with fresh rows in each run."""
    exercise = catalogue()["sample_exponential"]
    check, failures = exercise.compile(0).public, Counter()
    for seed in range(runs):
        pairing = replace(check.paired_with([exercise.solution], seed).pairing, alpha=alpha)
        pairing = replace(pairing, agreements=0)
        for name, answer in RIGHT.items():
            runner = LocalRunner(answer, np.random.default_rng(seed))
            found = pairing.compare(runner, lambda: [exercise.solution], sized=True)
            failures[name] += found.outcome == "differed"
    for name in RIGHT:
        board.at_most(f"false failures at α = {alpha}: {name}", failures[name] / runs, alpha)


def right_answers(folder):
    """Each assignment, with its right answers: a file, an exercise and perhaps a call."""
    for sheet in sorted(path for path in folder.iterdir() if path.is_dir()):
        if (sheet / "labels.csv").exists():
            files = {path.stem: path for path in (sheet / "class").iterdir()}
            with (sheet / "labels.csv").open(encoding="utf-8") as file:
                rows = [row for row in csv.DictReader(file) if row["truth"] == "right"]
            answers = [(files[row["id"]], row["exercise"], row["call"]) for row in rows]
            yield read_assignment(sheet), [answer for answer in answers if answer[2]]
        else:
            with tempfile.TemporaryDirectory() as scratch:
                (path := Path(scratch, "a.toml")).write_text(f"[exercises]\n{sheet.name} = 1")
                yield read_assignment(path), [(p, sheet.name, "") for p in sheet.glob("ok_*")]


class Compared(BaseException):
    """Ends the judging once the paired test has spoken."""


def share_that_pair(folder):
    counts, compare = Counter(), Pairing.compare

    def compare_and_stop(*arguments, **options):
        found = compare(*arguments, **options)
        if found.outcome != "undecided":
            raise Compared(found.outcome)
        raise Compared("follows" if found.follows else "does not pair")

    Pairing.compare = compare_and_stop
    for assignment, answers in right_answers(folder):
        tasks = {task.exercise.id: task for task in assignment.tasks if task.declared.is_random}
        if not tasks:
            continue
        judge = Judge(assignment, seed=1, prepare=[])
        confined = confined_plan(assignment, [], trust_submissions=False)
        with confined as (plan, _), Sandbox(plan) as sandbox:
            for path, id, call in sorted(answer for answer in answers if answer[1] in tasks):
                try:
                    judge.attempt_file(path, [tasks[id]], sandbox, {id: call} if call else {})
                except Compared as word:
                    counts[str(word)] += 1
                    print(f"  {id} {path.name}: {word}", flush=True)
    Pairing.compare = compare
    print(f"{folder.name}: of {counts.total()} right answers,", dict(counts.most_common()))


if __name__ == "__main__":
    for name in sys.argv[1:]:
        share_that_pair(Path(name))
    if not sys.argv[1:]:
        board = Scoreboard()
        power(board)
        validity(board)
        board.finish()
