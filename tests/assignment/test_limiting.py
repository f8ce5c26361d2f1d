"""An author's own code has limits of time and memory, and the message names its line."""

import sys
import threading

import pytest

from fairdraw.assignment import limiting
from fairdraw.assignment.instructor_code import compile_parts
from fairdraw.errors import InputError
from fairdraw.sandbox import limits

SHORT = "cpu_seconds = 0.3"
DOUBLE = '''
@deterministic(cases=[{"x": 2.0}])
def double(x):
    """Twice x."""
    return 2 * x
'''


@pytest.fixture(autouse=True)
def _short_limits(monkeypatch):
    monkeypatch.setattr(limits, "_IMPORT_SECONDS", 0.0)
    monkeypatch.setattr(limiting, "_DECLARING", 1.0)
    monkeypatch.setattr(limiting, "_PAUSE", 1)


def compiled(course, source, id="double", settings=SHORT):
    return compile_parts(course(f"{id} = 1", source, settings).exercises[id], seed=1)


@pytest.mark.parametrize(
    "stuck",
    [
        "while True: pass",
        pytest.param(
            "import time; time.sleep(1000)",
            marks=pytest.mark.skipif(sys.platform == "win32", reason="nothing ends a sleep there"),
        ),
    ],
)
def test_an_import_that_never_ends_is_stopped(course, stuck):
    threads = threading.active_count()
    with pytest.raises(InputError, match=r"own\.py, line 3: it was still running after 0\.3 s"):
        course("double = 1", f"{stuck}\n{DOUBLE}", SHORT)
    assert threading.active_count() <= threads


def test_a_mistake_that_never_ends_is_named_even_if_it_catches_errors(course):
    mistake = '@double.mistake\ndef stuck(x):\n    "Stuck."\n    try:\n        while True: pass\n'
    with pytest.raises(InputError, match="line 12: double cannot be compiled: it was still run"):
        compiled(course, f"{DOUBLE}{mistake}    except Exception: return x")


@pytest.mark.slow
def test_a_declaration_gets_a_share_of_the_time_and_many_short_calls_get_more(course, monkeypatch):
    monkeypatch.setattr(limiting, "_DECLARING", 0.01)
    source = """
    def target(size, rng):
        while True: pass
    @kernel(target=target, mixing=0.1)
    def step(x, rng):
        "Any step."
    """
    with pytest.raises(InputError, match=r"line 5: it was still running after 0\.6 s"):
        course("step = 1", source)
    source = """
    import time
    @sampler()
    def slow(rng):
        "A uniform."
        time.sleep(0.05)
        return rng.random()
    """
    monkeypatch.setattr(limiting, "_DECLARING", 1.0)
    with pytest.raises(InputError, match="slow cannot be compiled: it was still running after 3 s"):
        compiled(course, source, "slow")


@pytest.mark.slow
@pytest.mark.parametrize(
    "greedy",
    [
        "while True: kept.append(np.ones(2**21)); time.sleep(0.005)",
        pytest.param(
            "kept.append(np.ones(2**27))",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="only Linux refuses at once"),
        ),
    ],
)
def test_a_solution_that_takes_too_much_memory_is_stopped(course, monkeypatch, greedy):
    monkeypatch.setattr(limiting, "_LEAST_MEGABYTES", 0)
    source = DOUBLE.replace("return 2 * x", f"import time; kept = []\n    {greedy}")
    with pytest.raises(InputError, match=r"line 8: .* it took more than 200 MB of memory"):
        compiled(course, source, settings="memory_mb = 200")


def test_a_check_that_never_ends_on_one_answer_leaves_that_without_a_score(course, grade):
    check = '@double.check\ndef ends(f):\n    "It ends."\n    if f(0.0):\n'
    assignment = course("double = 1", f"{DOUBLE}{check}        while True: pass", SHORT)
    [result] = grade(assignment, "def double(x): return 2 * x or 1")
    assert (result.outcome, result.score) == ("ungraded", None)
    assert "own.py, line 12: double cannot be checked: it was still running" in result.message


def test_draws_that_are_too_long_to_hold_are_refused_at_once(course):
    source = """
    @sampler()
    def wet_days(rng):
        "The amounts above 0.1."
        x = rng.exponential(size=4000)
        return x[x > 0.1]
    """
    with pytest.raises(InputError, match=r"line 4: .* about 3,6\d\d numbers.*`summary`"):
        compiled(course, source, "wet_days", settings="")


@pytest.mark.slow
def test_long_draws_with_a_summary_are_asked_for_a_few_at_a_time(course, grade):
    """Five hundred of these are more than a worker may send."""
    source = """
    @sampler(summary=lambda path: {"the level": path[-1]}, effect=0.1)
    def level(rng):
        "One uniform, 50,000 times over."
        return np.full(50_000, rng.random())
    """
    answer = "import numpy as np\ndef level(rng): return np.full(50_000, rng.beta(1, 1))"
    [result] = grade(course("level = 1", source), answer)
    assert result.outcome == "passed"
