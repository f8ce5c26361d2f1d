"""How often a sampler's mistake is named rightly, and how often it is given a wrong name."""

import copy
from collections import Counter

import numpy as np
from scoreboard import Scoreboard, print_heading, print_row

from fairdraw.assignment.catalogue import catalogue
from fairdraw.checks.exercise import explanation
from fairdraw.checks.sampling.exercise import SamplerExercise
from fairdraw.sandbox.runner import LocalRunner

SEEDS = 6

#: Mistakes that nothing declares, as changes to the solution's draws.
UNLISTED = [
    lambda x, rng: x * 1.15,
    lambda x, rng: x + 0.3 * np.std(x),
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


def trials(exercise, seed):
    """Each wrong answer's kind, its compiled exercise, its body, and the name that it deserves."""
    compiled = exercise.compile(seed)
    for mistake in exercise.mistakes:
        yield "declared", compiled, exercise.variant(mistake), explanation(mistake)
    if exercise.law:
        bare = copy.copy(exercise)
        bare.mistakes = []
        undeclared = bare.compile(seed)
        for slip in undeclared.private.slips:
            if body := slipped(exercise, slip):
                yield "generic", undeclared, body, slip.message
        for change in UNLISTED:
            yield "unlisted", compiled, changed(exercise, change), None


if __name__ == "__main__":
    tally = {kind: Counter() for kind in ("declared", "generic", "unlisted")}
    samplers = [e for e in catalogue().values() if isinstance(e, SamplerExercise)]
    for number, exercise in enumerate(samplers):
        for seed in range(SEEDS):
            for run, (kind, compiled, body, deserved) in enumerate(trials(exercise, seed)):
                theirs, ours = np.random.default_rng([number, seed, run]).spawn(2)
                with np.errstate(all="ignore"):
                    result = compiled.judge(LocalRunner(body, theirs), ours)
                if result.outcome != "passed":
                    named = result.diagnosis
                    fate = "unnamed" if not named else "right" if named == deserved else "wrong"
                    tally[kind][fate] += 1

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
