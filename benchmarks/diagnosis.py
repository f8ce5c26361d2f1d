"""How often a mistake is named rightly, and how often it is given a wrong name.

    python benchmarks/diagnosis.py [SEEDS [KIND ...]]

A *declared* mistake is the author's. A *generic* one is a slip in an argument. A *general* one is a
factor or an offset in the draws, or in one result. An *unlisted* one has no name that would fit.
"""

import copy
import sys
from collections import Counter

import numpy as np
from scoreboard import Scoreboard, print_heading, print_row

from fairdraw.assignment.catalogue import catalogue
from fairdraw.checks.exercise import explanation
from fairdraw.checks.sampling.exercise import SamplerExercise
from fairdraw.checks.values.check import ORDINARY_CREDIT
from fairdraw.checks.values.examples import as_answer
from fairdraw.checks.values.exercise import ValueExercise
from fairdraw.reports.records import Difference
from fairdraw.sandbox.runner import LocalRunner

SEEDS = 6
KINDS = "declared", "generic", "general", "unlisted"

#: Changes to the solution's draws or values, by the difference that each should be told as.
GENERAL = {
    Difference("factor", amount=1.7): lambda x, rng: 1.7 * x,
    Difference("offset", amount=2.3): lambda x, rng: x + 2.3,
}
UNLISTED = [
    lambda x, rng: np.where(rng.random(x.shape) < 0.2, np.median(x, axis=0), x),
    lambda x, rng: np.maximum(x, rng.permutation(x)),
    lambda x, rng: np.where(rng.random(x.shape) < 0.1, 2 * x, x),
    lambda x, rng: np.minimum(x, np.quantile(x, 0.9, axis=0, method="lower")),
]


def slipped(exercise, slip):
    """The solution with each case's arguments altered, or None if it refuses them."""

    def body(**arguments):
        for case, altered in zip(exercise.cases, slip.cases, strict=True):
            if all(np.array_equal(case[name], arguments[name]) for name in case):
                return exercise.solution(**arguments | altered)
        raise LookupError

    try:
        for case in exercise.cases:
            body(**case, size=5, rng=np.random.default_rng(0))
    except (ValueError, TypeError, ArithmeticError):
        return None
    return body if slip.laws(256) else None


def changed(exercise, change):
    def body(**arguments):
        return change(np.asarray(exercise.solution(**arguments), dtype=float), arguments["rng"])

    return body


def last_changed(exercise, change):
    """The solution of a deterministic exercise, with its last result changed."""

    def body(**arguments):
        *others, last = as_answer(exercise.variant(exercise.solution)(**arguments))
        last = change(last, np.random.default_rng(0))
        return (*others, last) if others else last

    return body


def value_trials(exercise, seed, kinds):
    compiled = exercise.compile(seed)
    for difference, change in GENERAL.items():
        yield "general", compiled, last_changed(exercise, change), difference
    for change in (lambda x, rng: x + 0.3 * np.sin(5 * x), lambda x, rng: x * (1.2 + np.sin(x))):
        yield "unlisted", compiled, last_changed(exercise, change), None


def sampler_trials(exercise, seed, kinds):
    """Each wrong answer's kind, its compiled exercise, its body, and the name that it deserves."""
    compiled = exercise.compile(seed)
    for mistake in exercise.mistakes:
        yield "declared", compiled, exercise.variant(mistake), explanation(mistake)
    if not exercise.law:
        return
    for difference, change in GENERAL.items():
        yield "general", compiled, changed(exercise, change), difference
    for change in UNLISTED:
        yield "unlisted", compiled, changed(exercise, change), None
    if "generic" in kinds:
        bare = copy.copy(exercise)
        bare.mistakes = []
        undeclared = bare.compile(seed)
        for slip in undeclared.private.slips:
            if body := slipped(exercise, slip):
                yield "generic", undeclared, body, slip.message


def fate(result, deserved):
    if not result.diagnosis:
        return "unnamed"
    if not isinstance(deserved, Difference):
        return "right" if result.diagnosis == deserved else "wrong"
    amounts = [each.amount for each in result.differences if each.kind == deserved.kind]
    return "right" if amounts and abs(amounts[0] / deserved.amount - 1) < 0.1 else "wrong"


def exercises(kinds):
    for exercise in catalogue().values():
        if isinstance(exercise, ValueExercise) and not (exercise.compare or exercise.is_random):
            yield exercise, value_trials
        elif isinstance(exercise, SamplerExercise) and (exercise.law or "declared" in kinds):
            yield exercise, sampler_trials


if __name__ == "__main__":
    seeds = int(sys.argv[1]) if sys.argv[1:] else SEEDS
    tally = {kind: Counter() for kind in sys.argv[2:] or KINDS}
    for number, (exercise, trials) in enumerate(exercises(tally)):
        for seed in range(seeds):
            for run, (kind, compiled, body, deserved) in enumerate(trials(exercise, seed, tally)):
                if kind not in tally:
                    continue
                theirs, ours = np.random.default_rng([number, seed, run]).spawn(2)
                runner = LocalRunner(body, theirs if exercise.is_random else None)
                with np.errstate(all="ignore"):
                    result = compiled.judge(runner, ours)
                # One that fails on extreme inputs alone is not this mistake at all.
                if result.outcome != "passed" and result.score < ORDINARY_CREDIT:
                    tally[kind][fate(result, deserved)] += 1
                    if fate(result, deserved) == "wrong":
                        print(f"{exercise.id}, {kind}: {result.diagnosis}", flush=True)

    print_heading("Mistakes", "Named rightly", "Named wrongly", "Not named")
    for kind, fates in tally.items():
        print_row([kind, fates["right"], fates["wrong"], fates["unnamed"]])
    print()
    board = Scoreboard()
    for kind, fates in tally.items():
        if kind != "unlisted":
            board.at_least(f"{kind} named rightly", fates["right"] / fates.total(), 0.95)
        board.at_most(f"{kind} named wrongly", fates["wrong"] / fates.total(), 0.01)
    board.finish()
