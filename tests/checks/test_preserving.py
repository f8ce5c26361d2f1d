"""An answer that overwrites its arguments is told so, and fails where the exercise forbids it."""

import numpy as np
import pytest

from fairdraw import deterministic, preserves
from fairdraw.assignment.catalogue import catalogue
from fairdraw.sandbox.worker.overwriting import OverwriteWatch

LEAPFROG = """
def leapfrog(gradient, position, momentum, h, n):
    {first}
    for _ in range(n):
        momentum += h / 2 * gradient(position)
        position += h * momentum
        momentum += h / {half} * gradient(position)
    return position, momentum
"""


def test_overwriting_what_the_caller_needs_fails_and_a_copy_passes(course, grade):
    both, one, none, wrong = grade(
        course("leapfrog = 2"),
        LEAPFROG.format(first="", half=2),
        LEAPFROG.format(first="position = position.copy()", half=2),
        LEAPFROG.format(first="position, momentum = position.copy(), momentum.copy()", half=2),
        LEAPFROG.format(first="", half=3),
    )
    assert (both.outcome, both.score, one.outcome) == ("failed", 1, "failed")
    assert "overwrites `x` and `p`, which" in both.message
    assert "overwrites `p`, which" in one.message
    assert (none.outcome, none.notes) == ("passed", [])
    assert wrong.score == 0
    assert "overwrites `x` and `p`." in wrong.notes[0]


def test_overwriting_anything_else_passes_with_a_note(course, grade):
    source = '''
        @sampler(cases=[{"ends": np.array([1.0, 3.0])}], effect=0.2)
        def between(ends, rng):
            """Draw a number between the two ends."""
            return rng.uniform(*ends)
    '''
    answer = "def between(e, rng):\n    e[1] -= e[0]\n    return e[0] + e[1] * rng.random()"
    [result] = grade(course("between = 1", source), answer)
    assert result.outcome == "passed"
    assert "overwrites `ends`" in result.notes[0]


def _nudge_and_restore(a):
    a["array"][0] += 1e-3
    a["array"][0] -= 1e-3


@pytest.mark.parametrize(
    ("change", "names"),
    [
        (lambda a: a["array"].sort(), {"array"}),
        (lambda a: a["array"].resize((3, 1), refcheck=False), {"array"}),
        (lambda a: a["counts"].fill(0), {"counts"}),
        (lambda a: a["layers"][0].fill(2), {"layers"}),
        (lambda a: a["layers"].pop(), {"layers"}),
        (lambda a: a["layers"].reverse(), {"layers"}),
        (lambda a: a["named"].update(a=2.5), {"named"}),
        (lambda a: a["named"].update(a=1.5), set()),
        (_nudge_and_restore, set()),
        (lambda a: None, set()),
    ],
)
def test_the_watch_sees_a_change_at_any_depth_but_not_rounding(change, names):
    arguments = {
        "array": np.array([1e-5, np.nan, -2.0]),
        "counts": np.array([1, 2]),
        "layers": [np.ones((2, 2)), 3],
        "named": {"a": 1.5},
        "f": abs,
    }
    watch = OverwriteWatch()
    watch.call(lambda rng, **given: change(given), arguments, None)
    assert watch.names == names


def test_the_statement_says_so_where_a_function_could_overwrite():
    brief = catalogue()["leapfrog"].brief
    assert "Leave `x` and `p` unchanged" in brief.statement
    assert "unchanged" not in brief.statement_in("r")


def test_only_an_argument_can_be_preserved():
    @deterministic(cases=[{"x": [1, 2]}])
    def total(x):
        """Add them up."""
        return sum(x)

    with pytest.raises(ValueError, match="'y', which total does not take"):
        preserves("y")(total)
