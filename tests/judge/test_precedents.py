"""A precedent saves the check's work, and changes neither a call nor a result."""

import random
import time

import numpy as np
import pytest

from fairdraw.checks.compiled import Compiled
from fairdraw.checks.sampling import ends
from fairdraw.checks.seeds import stream
from fairdraw.judge import precedents
from fairdraw.judge.precedents import Precedents
from fairdraw.sandbox.runner import LocalRunner, Stopped


class Noting(LocalRunner):
    def __init__(self, function):
        super().__init__(function, stream(1, "worker"))
        self.calls = []

    def call(self, arguments, **options):
        self.calls.append((arguments.get("rate"), arguments.get("size"), options.get("repeat")))
        return super().call(arguments, **options)


def right(rate, size, rng):
    return -np.log(rng.random(size)) / rate


def mirrored(rate, size, rng):
    return -np.log(1 - rng.random(size)) / rate


def slightly_large(rate, size, rng):
    return 1.02 * right(rate, size, rng)


def wrong_in_its_last_calls(rate, size, rng):
    return right(rate, size, rng) * (1 if size != 3 else -1)


def crashing_in_its_last_calls(rate, size, rng):
    if size == 3:
        raise Stopped("raised IndexError")
    return right(rate, size, rng)


@pytest.fixture
def compiled(judge, monkeypatch):
    monkeypatch.setattr(precedents, "_SLOW", 60)  # A busy host must not decide these tests.
    return judge.parts["sample_exponential"][0].compiled


def judged(check, function):
    runner = Noting(function)
    return check.judge(runner, stream(1, "judge")), runner.calls


def test_results_and_calls_are_those_of_the_check_in_any_order(compiled, monkeypatch):
    answers = [right, mirrored, slightly_large, wrong_in_its_last_calls, crashing_in_its_last_calls]
    alone = {answer: judged(compiled, answer) for answer in answers}
    outcomes = [result.outcome for result, _ in alone.values()]
    assert outcomes == ["passed", "passed", "failed", "failed", "crashed"]

    weighed, weigh = [], Compiled.judge
    monkeypatch.setattr(Compiled, "judge", lambda *a: weighed.append(a) or weigh(*a))
    known = Precedents(compiled)
    for answer in random.Random(1).sample(3 * answers, 15):
        assert judged(known, answer) == alone[answer]
    assert len(weighed) == 4 + 3  # The crash is weighed each time.


def test_slow_code_is_spared_the_tiny_calls_of_a_quick_twin(compiled, monkeypatch):
    def slow(rate, size, rng):
        time.sleep(0.004)
        return right(rate, size, rng)

    known = Precedents(compiled)
    assert any(repeat for *_, repeat in judged(known, right)[1])
    monkeypatch.setattr(precedents, "_SLOW", 0.002)
    monkeypatch.setattr(ends, "SLOWEST_CALL", 0.003)
    result, calls = judged(known, slow)
    assert result.outcome == "passed"
    assert not any(repeat for *_, repeat in calls)
