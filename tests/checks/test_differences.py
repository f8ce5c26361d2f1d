"""Mistakes that nobody declared are told in general terms, and only if they are really there."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from fairdraw import check_draws, deterministic, sampler
from fairdraw.reports.records import Difference, Surplus


def data(rng):
    return {"y": rng.normal(size=rng.integers(4, 9)), "weight": rng.uniform(1, 2)}


@deterministic(cases=[data])
def moments(y, weight):
    """The weighted mean, the sd and the running total."""
    mean, sd, totals = weight * y.mean(), y.std(), np.cumsum(y)
    return mean, sd, totals


def changed(**changes):
    def answer(y, weight):
        right = dict(zip(("mean", "sd", "totals"), moments(y, weight), strict=True))
        return tuple(changes[name](x, y) if name in changes else x for name, x in right.items())

    return answer


@pytest.mark.parametrize(
    ("answer", "difference", "words"),
    [
        (changed(sd=lambda sd, y: sd**2), Difference("square", "sd"), "in `sd` are the squares"),
        (changed(sd=lambda sd, y: y.std(ddof=1)), Difference("n - 1 for n", "sd"), "by n − 1"),
        (changed(totals=lambda t, y: 2 * t), Difference("factor", "totals", 2), "exactly 2 times"),
        (changed(mean=lambda m, y: m - 1), Difference("offset", "mean", -1), "exactly -1"),
        (changed(totals=lambda t, y: t // 1), Difference("whole numbers", "totals"), "integers"),
        (changed(mean=lambda m, y: y.mean()), Difference("no effect", "weight"), "`weight` unused"),
        (changed(sd=lambda sd, y: np.log(-sd)), Difference("not finite"), "no finite result"),
    ],
)
def test_a_wrong_result_is_named_among_right_ones(judge, shown_by, answer, difference, words):
    result = judge(moments.compile(1), answer)
    assert difference in result.differences
    assert words in result.diagnosis
    right = [each.of for each in result.differences if each.kind == "right"]
    assert len(right) == 2
    assert f"`{right[0]}` and `{right[1]}` are right." in result.message
    shown = shown_by(result.call, {"moments": answer})
    if difference.kind == "no effect":
        before, after = re.findall(r": (\(.*?\)\))", shown.text, re.DOTALL)
        assert before == after
    else:
        assert shown.gap > 1


def test_whole_numbers_are_no_mistake_where_a_convention_has_them(judge):
    @deterministic(cases=[lambda rng: {"counts": rng.integers(100, size=5)}])
    def percents(counts):
        """Shares, or percents."""
        return counts / 100

    percents.convention(lambda counts: counts)
    assert judge(percents.compile(1), lambda counts: np.sort(counts)).diagnosis is None


def test_an_argument_that_the_solution_ignores_is_not_blamed(judge):
    @deterministic(cases=[data])
    def total(y, weight):
        """Add up."""
        return y.sum()

    assert judge(total.compile(1), lambda y, weight: y[1:].sum()).diagnosis is None


@pytest.mark.parametrize(("step", "words"), [(1, "very first step"), (3, "Step 3 is the first")])
def test_the_first_step_that_departs_is_told_and_drawn(judge, step, words):
    @deterministic(cases=[lambda rng: {"start": rng.normal(size=2)}])
    def path(start):
        """Halve seven times."""
        return start * 0.5 ** np.arange(8)[:, None]

    def slightly_off(start):
        return path(start) * np.where(np.arange(8) < step, 1, 1.01 + start[0] ** 2 / 1e3)[:, None]

    result = judge(path.compile(1), slightly_off)
    assert Difference("first wrong step", "", step) in result.differences
    assert words in result.message
    # Two curves this close look like one, so the plot is of the gap.
    assert [y == 0 for _, y in result.evidence[1].returned] == [i < step for i in range(8)]


@pytest.fixture(scope="module")
def normal():
    @sampler(
        cases=[{"mean": 2.0, "sd": 0.4}, {"mean": -10.0, "sd": 3.0}],
        law=lambda mean, sd: stats.norm(mean, sd),
    )
    def normal(mean, sd, size, rng):
        """Normal draws."""
        return rng.normal(mean, sd, size)

    return normal.compile(1)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda mean, sd, z: 2 * (mean + sd * z), [Difference("factor", "", 2)]),
        (lambda mean, sd, z: mean + sd * z + 0.5, [Difference("offset", "", 0.5)]),
        (lambda mean, sd, z: mean + 2 * sd * z, [Difference("spread factor", "", 2)]),
        (lambda mean, sd, z: mean + 2.5 * z, [Difference("no effect", "sd")]),
        (lambda mean, sd, z: (mean + sd * z) // 1, [Difference("whole numbers")]),
        (lambda mean, sd, z: mean + sd * z**3, []),
        (lambda mean, sd, z: mean + sd * abs(z), []),
    ],
)
def test_wrong_draws_are_named_only_by_what_is_there(judge, shown_by, normal, change, named):
    def answer(mean, sd, size, rng):
        return change(mean, sd, stats.norm.ppf(rng.random(size)))

    result = judge(normal, answer)
    assert result.differences[1:] == named
    assert bool(result.diagnosis) == bool(named)
    assert shown_by(result.call, {"normal": answer}).gap > 1


_CLAIM = re.compile(
    r"([\d,]+) of ([\d,]+) were (?:at most (?P<a>\S+) or above (?P<b>\S+)|above (?P<c>\S+) but at"
    r" most (?P<d>\S+)|above (?P<e>\S+)|at most (?P<f>\S+)), where"
)


def counted_by(message, draws):
    """What a message says of a range, and what is true of it."""
    claim = _CLAIM.search(message)
    ends = {name: float(text) for name, text in claim.groupdict().items() if text}
    inside = (draws > ends.get("c", ends.get("e", -np.inf))) & (
        draws <= ends.get("d", ends.get("f", np.inf))
    )
    if "a" in ends:
        inside = (draws <= ends["a"]) | (draws > ends["b"])
    return [int(n.replace(",", "")) for n in claim.groups()[:2]], [inside.sum(), len(draws)]


@settings(max_examples=12)
@given(st.floats(0, 0.7), st.floats(0.05, 0.3), st.integers(0, 99))
def test_a_message_counts_truly_and_bears_out_its_claim(low, width, seed):
    rng = np.random.default_rng(seed)
    draws = rng.beta(0.7, 0.4, 6000)
    draws[rng.random(6000) < 0.12] = np.nan
    draws[np.isnan(draws)] = rng.uniform(low, low + width, np.isnan(draws).sum())
    result = check_draws(draws, stats.beta(0.7, 0.4), seed=0).result
    said, true = counted_by(result.message, draws)
    assert said == true
    if result.differences[0].kind in ("too small", "too large"):
        assert " or above " not in result.message
        assert " but at most " not in result.message
    if isinstance(lead := result.evidence[0], Surplus):
        assert [sum(lead.observed[i] for i in lead.marked), sum(lead.observed)] == true


def test_an_edge_is_not_rounded_across_the_draws():
    said, true = counted_by(
        check_draws(np.ones(100), stats.uniform(), seed=0).result.message, np.ones(100)
    )
    assert said == true == [100, 100]
