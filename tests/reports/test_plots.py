import math
import re
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairdraw.reports.html.plots import GRID, plot, round_axis, thinned
from fairdraw.reports.records import EcdfDifference, Histogram, MassFunction, Pairs

FINITE = st.floats(allow_nan=False, allow_infinity=False)
COUNTS = st.integers(0, 3) | st.integers(0, 10**9)


def labels(axis):
    return [label for _, label in axis.ticks]


def numbers(pattern, path):
    return [int(number) for number in re.findall(pattern, path)]


@st.composite
def figures(draw):
    def some(elements, size):
        return draw(st.lists(elements, min_size=size, max_size=size))

    size = draw(st.integers(0, 15))
    counts = some(COUNTS, size), some(st.floats(0, 1e9) | st.just(math.nan), size), draw(COUNTS)
    edges = sorted(some(st.floats(allow_nan=False), size + 1))
    return [
        Histogram("f()", edges, *counts),
        MassFunction("f()", edges[1:], *counts),
        EcdfDifference("f()", some(st.floats(), size), draw(st.floats(0, math.inf))),
        Pairs("f()", [some(COUNTS, size // 4) for _ in range(size // 4)], ("a", "b")),
    ]


@pytest.mark.parametrize(
    ("low", "high", "title", "expected"),
    [
        (0, 1, "x", "0 0.2 0.4 0.6 0.8 1"),
        (-3.1, 2.6, "x", "−3 −2 −1 0 1 2"),
        (0, 31000, "x", "0 10,000 20,000 30,000"),
        (0, 3e-300, "x", "0 1e−300 2e−300 3e−300"),
        (-1e308, 1e308, "x", "−1e308 −5e307 0 5e307 1e308"),
        (1e9 - 1, 1e9 + 1, "x − 1e9", "−1 −0.5 0 0.5 1"),
        (-1e9 - 1, -1e9 + 1, "x + 1e9", "−1 −0.5 0 0.5 1"),
        (7.5, 7.5, "x", "7.5"),
    ],
)
def test_ticks_are_round(low, high, title, expected):
    axis = thinned(round_axis("x", low, high))
    assert (axis.title, labels(axis)) == (title, expected.split())


@given(FINITE, FINITE | st.floats(0, 1), st.booleans())
def test_any_range_gets_labels_that_are_true_and_fit(low, other, narrow):
    low, high = sorted([low, low * (1 - abs(other) % 1e-6) if narrow else other])
    axis = thinned(round_axis("0", low, high))
    assert len(axis.ticks) >= (2 if low < high else 1)
    assert len(set(labels(axis))) == len(axis.ticks)
    assert low == high or sum(len(label) + 1 for label in labels(axis)) <= 50
    origin = -float(axis.title[1:].replace("−", "-").replace(",", "").replace(" ", "") or 0)
    for place, label in axis.ticks:
        value = origin + float(label.replace("−", "-").replace(",", ""))
        slack = 1e-15 * max(abs(low), abs(high)) + 1e-322
        assert value == pytest.approx(low * (1 - place) + high * place, rel=0, abs=slack)


@given(figures())
def test_any_data_is_drawn_inside_the_frame(figures):
    for drawn in map(plot, figures):
        for path in drawn.paths.values():
            assert re.fullmatch(r"(M[MLHVhz\d .]+)?", path)
            assert all(number <= GRID for number in numbers(r"\d+", path))
        for axis in drawn.x, drawn.y:
            assert all(0 <= place <= 1 for place, _ in axis.ticks)


def test_bars_and_target_stand_at_their_counts_on_the_axis():
    drawn = plot(Histogram("f()", [0.0, 1.0, 2.0, 3.0], [100, 0, 40], [20.0, 60.0, 80.0], 12))
    height = {int(label): round(place * GRID) for place, label in drawn.y.ticks}
    assert numbers(r" 0V(\d+)", drawn.paths["bars"]) == [height[100], height[40]]
    assert numbers(r"V(\d+)", drawn.paths["target"]) == [height[20], height[60], height[80]]
    assert "12 draws" in drawn.caption


@pytest.mark.parametrize("values", [[3], [0, 1], range(5, 65), range(0, 120, 2), [1, 2, 1000]])
def test_each_value_is_labelled_under_its_own_dot(values):
    ones = [1] * len(values)
    drawn = plot(MassFunction("f()", list(map(float, values)), ones, ones, 0))
    _, dots = drawn.paths.values()
    centres = dict(zip(values, numbers(r"M(\d+)", dots), strict=True))
    assert drawn.x.ticks
    for place, label in drawn.x.ticks:
        assert place * GRID == pytest.approx(centres[int(label.replace(",", ""))], abs=1)
    uneven = len({after - before for before, after in pairwise(values)}) > 1
    assert ("not to scale" in drawn.x.title) == uneven


def test_only_what_leaves_the_band_is_marked():
    drawn = plot(EcdfDifference("f()", [0.0, 0.001, 0.9, -0.5, 0.0], 0.002))
    assert numbers(r"M(\d+)", drawn.paths["small strays"]) == [GRID // 2, GRID * 3 // 4]
    start, _, above, below, _ = numbers(r" (\d+)", drawn.paths["line"])
    assert 0 < below < start == GRID // 2 < above < GRID
    assert "strays" not in plot(EcdfDifference("f()", [0.0, 0.001, 0.0], 0.002)).legend


def test_the_first_of_a_pair_runs_across_and_an_even_share_is_blank():
    drawn = plot(Pairs("f()", [[100, 0], [200, 100]], ("first", "second")))
    assert drawn.x.title.startswith("first")
    assert {shade: path for shade, path in drawn.paths.items() if path} == {
        "many-3": "M480 0H960V480H480z",
        "few-3": "M0 480H480V960H0z",
    }
