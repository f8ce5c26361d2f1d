"""The geometry and wording of each plot. `templates/figures.html` sets them in SVG.

Each series is one path, on a grid of whole numbers, which keeps a page small and quick to write.
"""

import math
from bisect import bisect
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import cycle, pairwise
from typing import NamedTuple, assert_never

from fairdraw.reports.records import (
    ChainPlot,
    Curves,
    Dots,
    Drift,
    EcdfDifference,
    Estimates,
    Histogram,
    MassFunction,
    Pairs,
    Plotted,
    Shares,
    Surplus,
)
from fairdraw.reports.text import counted, round_step

#: Paths run from 0 to GRID, rightwards and upwards.
GRID = 960
_LEVELS = [(0.0, "0"), (0.25, "0.25"), (0.5, "0.5"), (0.75, "0.75"), (1.0, "1")]
#: A cell's shade changes at these numbers of standard deviations from an even share.
_SHADE_LIMITS = [-4.0, -2.5, -1.0, 1.0, 2.5, 4.0]
_SHADES = ["few-3", "few-2", "few-1", None, "many-1", "many-2", "many-3"]

#: Chance seldom takes a count further than this many standard errors from its mean.
_CHANCE = 2

#: Labels with more digits than this would collide, so they count from a round origin instead.
_MOST_DIGITS = 5
#: About this many characters fit along the bottom of a plot.
_WIDTH = 42


class Axis(NamedTuple):
    title: str
    #: Each tick's place along the axis, from 0 to 1, and its label.
    ticks: list[tuple[float, str]]


class Plot(NamedTuple):
    title: str
    caption: str
    x: Axis
    y: Axis
    #: Path data by CSS class, from back to front.
    paths: dict[str, str]
    #: Wording by CSS class.
    legend: dict[str, str]


def plot(figure: Plotted) -> Plot:
    match figure:
        case Histogram():
            return _histogram(figure)
        case MassFunction():
            return _mass_function(figure)
        case EcdfDifference():
            return _ecdf_difference(figure)
        case Pairs():
            return _pairs(figure)
        case Surplus():
            return _surplus(figure)
        case Dots():
            return _draws_in_order(figure)
        case Curves():
            return _curves(figure)
        case ChainPlot():
            return _chain(figure)
        case Estimates():
            return _estimates(figure)
        case Shares():
            return _shares(figure)
        case Drift():
            return _drift(figure)
    assert_never(figure)


def _histogram(figure: Histogram) -> Plot:
    y, observed, expected = _counts(figure)
    edges = _divisions(len(observed))
    steps = "".join(f"V{top}H{right}" for top, right in zip(expected, edges[1:], strict=False))
    return Plot(
        "Histogram",
        f"The bars of a correct sampler follow the line, give or take chance{_outside(figure)}.",
        thinned(round_axis("value", min(figure.edges, default=0), max(figure.edges, default=0))),
        y,
        {"bars": _bars(observed, gap=0.05), "target": f"M0 {max(expected[:1], default=0)}{steps}"},
        {"bars": "your draws", "target": "target"},
    )


def _mass_function(figure: MassFunction) -> Plot:
    y, observed, expected = _counts(figure)
    middles = _divisions(2 * len(observed))[1::2]
    dots = "dots" if len(observed) <= 30 else "small dots"
    return Plot(
        "Mass function",
        f"Each bar of a correct sampler reaches its dot, give or take chance{_outside(figure)}.",
        thinned(_value_axis(figure.values)),
        y,
        {"bars": _bars(observed, gap=0.14), dots: _dots(zip(middles, expected, strict=False))},
        {"bars": "your draws", "dots": "target"},
    )


def _ecdf_difference(figure: EcdfDifference) -> Plot:
    # No difference of probabilities passes 1, however wide the band of a tiny sample is.
    reach = min(max(1.5 * figure.band, 1.1 * _largest(map(abs, figure.differences))), 1.1) or 1
    levels = _divisions(len(figure.differences) - 1)
    line = list(zip(levels, _heights(figure.differences, -reach, reach), strict=False))
    strays = [
        at for at, gap in zip(line, figure.differences, strict=True) if abs(gap) > figure.band
    ]
    bottom, top = _heights([-figure.band, figure.band], -reach, reach)
    return Plot(
        "ECDF difference",
        "A correct sampler stays inside the band: above it, too many draws fall below that "
        "quantile, and under it, too few.",
        Axis("quantile of the target", _LEVELS),
        round_axis("your ECDF − target CDF", -reach, reach),
        {
            "band": f"M0 {bottom}H{GRID}V{top}H0z",
            "line": _line(line),
            "small strays": _dots(strays),
        },
        {"line": "your draws", "band": "allowed by chance"}
        | ({"strays": "outside the band"} if strays else {}),
    )


def _pairs(figure: Pairs) -> Plot:
    spans = list(pairwise(_divisions(len(figure.counts))))
    share = sum(map(sum, figure.counts)) / max(len(spans) ** 2, 1)
    limits = [share + deviations * math.sqrt(share or 1) for deviations in _SHADE_LIMITS]
    paths = dict.fromkeys(filter(None, _SHADES), "")
    for (left, right), column in zip(spans, figure.counts, strict=True):
        for (bottom, top), count in zip(spans, column, strict=False):
            if shade := _SHADES[bisect(limits, count)]:
                paths[shade] += f"M{left} {bottom}H{right}V{top}H{left}z"
    return Plot(
        "Pairs of draws",
        "Independent draws from the target leave only a faint speckle, so a stripe or a patch of "
        "strong colour shows pairs that come too often or too seldom.",
        Axis(f"{figure.axes[0]} (quantile)", _LEVELS),
        Axis(f"{figure.axes[1]} (quantile)", _LEVELS),
        paths,
        {"many-3": "too many pairs", "few-3": "too few"},
    )


def _surplus(figure: Surplus) -> Plot:
    theirs = list(map(_deviations, figure.observed, figure.expected))
    example = list(map(_deviations, figure.example, figure.expected))
    reach = 1.1 * max(_largest(map(abs, [*theirs, *example])), 2.5)
    [zero, bottom, top] = _heights([0, -_CHANCE, _CHANCE], -reach, reach)

    def bars(deviations: list[float]) -> str:
        return _bars(_heights(deviations, -reach, reach), gap=0.08, base=zero)

    marked = [each if place in figure.marked else 0 for place, each in enumerate(theirs)]
    paths = {"band": f"M0 {bottom}H{GRID}V{top}H0z", "bars": bars(theirs), "at-fault": bars(marked)}
    legend = {"at-fault": "at fault", "bars": "your other draws", "band": "usual by chance"}
    caption = f"Bars above the line have too many draws, and bars below it too few. {figure.note}"
    if example:
        paths = {"example": bars(example), "at-fault": bars(theirs)}
        legend, caption = {"at-fault": "your draws", "example": "a right sampler"}, figure.note
    ticks = [((place + 1) / len(theirs), _tidy(cut)) for place, cut in enumerate(figure.cuts)]
    return Plot(
        "Counts that are too even" if example else "Too many draws, or too few",
        caption,
        thinned(Axis("value (not to scale)", ticks)),
        round_axis("surplus, in standard errors", -reach, reach),
        paths | {"target": f"M0 {zero}H{GRID}"},
        legend,
    )


def _deviations(seen: float, due: float) -> float:
    """A count's signed root of deviance, which is near a standard normal even for small counts."""
    due = max(due, 1e-6)
    deviance = 2 * ((seen and seen * math.log(seen / due)) - seen + due)
    return math.copysign(math.sqrt(max(deviance, 0)), seen - due)


def _tidy(number: str) -> str:
    """A tick's label. It is not escaped, so it must be a number of our own."""
    try:
        return label(float(number))
    except (ValueError, ArithmeticError):
        return ""


def _draws_in_order(figure: Dots) -> Plot:
    count = len(figure.values)
    bottom, top = _span([*figure.values, *figure.again], [])
    middles = _divisions(2 * count)[1::2]
    points, again = (
        list(zip(middles, _heights(values, bottom, top), strict=False))
        for values in (figure.values, figure.again)
    )
    size = "small " if count > 40 else ""
    paths = {
        "rings": _dots(again),
        f"{size}yours": _dots(points),
        "strays": _dots(point for place, point in enumerate(points) if place in figure.marked),
    }
    legend = {"yours": "your draws"} | ({"strays": "at fault"} if figure.marked else {})
    return Plot(
        "Your draws, in order",
        figure.note,
        thinned(round_axis("draw", 0.5, count * figure.every + 0.5, whole=True)),
        round_axis("value", bottom, top),
        paths,
        {"yours": "one call", "rings": "the next call"} if again else legend,
    )


def _curves(figure: Curves) -> Plot:
    left, right = _span([x for x, _ in figure.expected], [x for x, _ in figure.returned])
    bottom, top = _span([y for _, y in figure.expected], [y for _, y in figure.returned])

    def placed(points: list[tuple[float, float]]) -> list[tuple[int, int]]:
        xs, ys = [x for x, _ in points], [y for _, y in points]
        return list(zip(_heights(xs, left, right), _heights(ys, bottom, top), strict=True))

    returned, expected = placed(figure.returned), placed(figure.expected)
    if figure.is_path:
        x, y = "first coordinate", "second coordinate"
    else:
        x, y = figure.across, figure.quantity
    is_counted = all(x % 1 == 0 for x, _ in figure.expected)
    return Plot(
        figure.quantity[:1].upper() + figure.quantity[1:],
        "A right answer gives the dashed line. Look at where yours first leaves it.",
        thinned(round_axis(x, left, right, whole=is_counted)),
        round_axis(y, bottom, top),
        {
            "line": _line(returned),
            "small yours": _dots(returned if len(returned) <= 40 else []),
            "dashed target": _line(expected),
            "strays": _dots(expected[:1] if figure.is_path else []),
        },
        {"line": "yours", "dashed target": "right"}
        | ({"strays": "start"} if figure.is_path else {}),
    )


def _chain(figure: ChainPlot) -> Plot:
    values, caption = figure.values, f"For information only, with no guarantee. {figure.note}"
    if figure.style == "ranks":
        top = 1.06 * max(_largest(values), 1)
        [even] = _heights([sum(values) / max(len(values), 1)], 0, top)
        paths = {"bars": _bars(_heights(values, 0, top), gap=0.05), "target": f"M0 {even}H{GRID}"}
        x, y = Axis("quantile of the target", _LEVELS), round_axis("steps", 0, top, whole=True)
        return Plot("Ranks of one chain", caption, x, y, paths, {"bars": "yours", "target": "even"})
    if figure.style == "trace":
        title, across, up = "Trace of one chain", "step", "value"
        bottom, top = _span(values, [])
    else:
        title, across, up = "Autocorrelation", "lag", "correlation"
        bottom, top = _span([0, 1, *values], [])
    points = zip(_divisions(len(values) - 1), _heights(values, bottom, top), strict=False)
    return Plot(
        title,
        caption,
        thinned(round_axis(across, 0, len(values) - 1, whole=True)),
        round_axis(up, bottom, top),
        {"line": _line(list(points))},
        {},
    )


def _estimates(figure: Estimates) -> Plot:
    count = len(figure.values)
    bounds = [*figure.truth, *figure.lower, *figure.upper]
    finite = [number for number in [*bounds, *figure.values] if abs(number) < 1e299]
    bottom, top = _span(finite, [])
    middles = _divisions(2 * count)[1::2]

    def placed(numbers: list[float]) -> list[tuple[int, int]]:
        """A point for each value, or else a level line."""
        heights = _heights(numbers, bottom, top)
        if len(numbers) == count > 1:
            return list(zip(middles, heights, strict=True))
        return [(x, y) for y in heights for x in (0, GRID)]

    points = list(zip(middles, _heights(figure.values, bottom, top), strict=True))
    lower, upper = figure.lower or [-math.inf], figure.upper or [math.inf]
    ends = list(zip(cycle(lower), cycle(upper), range(count)))
    paths = {"band": "", "line": "", "target": _line(placed(figure.truth))}
    if figure.style == "intervals":
        caption = "A right interval seldom misses the true value, and is no wider than that needs."
        is_stray = [not low <= figure.truth[0] <= high for low, high, _ in ends]
        for x, (low, high, _) in zip(middles, ends, strict=True):
            paths["line"] += _line([(x, y) for y in _heights([low, high], bottom, top)])
        legend = {"line": "your interval", "strays": "it misses"}
    else:
        caption = "A right answer nearly always stays inside the band."
        is_stray = [not low <= figure.values[at] <= high for low, high, at in ends]
        paths["band"] = _line(placed(lower) + placed(upper)[::-1]) + "z"
        legend = {"yours": "yours", "strays": "yours, outside", "band": "allowed"}
    size = "small " if count > 20 else ""
    marked = list(zip(points, is_stray, strict=True))
    paths[f"{size}yours"] = _dots(point for point, stray in marked if not stray)
    paths[f"{size}strays"] = _dots(point for point, stray in marked if stray)
    across = "entry" if figure.style == "entries" else "run"
    name = figure.quantity.replace("`", "")
    return Plot(
        f"{name[:1].upper()}{name[1:]}, {across} by {across}",
        caption,
        thinned(round_axis(across, 0.5, count + 0.5, whole=True)),
        round_axis("value", bottom, top),
        paths,
        legend | ({"target": "true value"} if figure.truth else {}),
    )


def _shares(figure: Shares) -> Plot:
    percents = [100 * share for share in figure.shares]
    top = 1.06 * (_largest(percents) or 1)
    yours, other = _heights(percents, 0, top)
    return Plot(
        f"How often {figure.event}",
        "The bar of a right chain reaches the line, give or take chance.",
        Axis("", [(0.5, figure.labels[0])]),
        round_axis("per cent", 0, top),
        {"bars": _bars([yours], gap=0.3), "target": f"M0 {other}H{GRID}"},
        {"bars": figure.labels[0], "target": figure.labels[1]},
    )


def _drift(figure: Drift) -> Plot:
    bottom, top = _span([figure.right, *figure.values], [])
    points = zip(
        _divisions(len(figure.values) - 1), _heights(figure.values, bottom, top), strict=False
    )
    [right] = _heights([figure.right], bottom, top)
    return Plot(
        f"Over many chains: {figure.quantity}",
        "The chains start in the target, so right ones stay level with it, give or take chance.",
        thinned(round_axis("step", 0, len(figure.values) - 1, whole=True)),
        round_axis(figure.statistic, bottom, top),
        {"target": f"M0 {right}H{GRID}", "line": _line(list(points))},
        {"line": "your chains", "target": "target"},
    )


def _span(expected: list[float], returned: list[float]) -> tuple[float, float]:
    """Room for both curves, unless one that runs away would shrink the right one to a dot."""
    low, high = min(expected, default=0), max(expected, default=0)
    # A level line has no shape to lose.
    reach = 3 * (high - low) or _largest(abs(value - low) for value in returned) or abs(low) or 1
    near = [min(max(value, low - reach), high + reach) for value in returned]
    low, high = min([low, *near]), max([high, *near])
    margin = 0.04 * (high - low or reach)
    return low - margin, high + margin


def _line(points: list[tuple[int, int]]) -> str:
    """An SVG path through the points."""
    if not points:
        return ""
    return "M" + "L".join(f"{x} {y}" for x, y in points)


def _counts(figure: Histogram | MassFunction) -> tuple[Axis, list[int], list[int]]:
    """An axis of counts, and the heights on it of the observed and the expected."""
    top = 1.06 * max(_largest([*figure.observed, *figure.expected]), 1)
    axis = round_axis("draws", 0, top, whole=True)
    return axis, _heights(figure.observed, 0, top), _heights(figure.expected, 0, top)


def _value_axis(values: list[float]) -> Axis:
    """An axis for bars that stand side by side, however far apart their values are."""
    gaps = {after - before for before, after in pairwise(values)}
    if gaps == {1} and len(values) > 12 and abs(values[0]) < 1e15:
        return round_axis("value", values[0] - 0.5, values[-1] + 0.5, whole=True)
    # Rounded, so that 0.1 + 0.2 reads 0.3, unless that would make two values read alike.
    labels = [label(value if value % 1 == 0 else float(f"{value:.4g}")) for value in values]
    if len(set(labels)) < len(values):
        labels = [label(value) for value in values]
    ticks = [((place + 0.5) / len(labels), text) for place, text in enumerate(labels)]
    even = not gaps or math.isclose(min(gaps), max(gaps), rel_tol=1e-6)
    return Axis("value" if even else "value (not to scale)", ticks)


def _outside(figure: Histogram | MassFunction) -> str:
    if figure.outside:
        return f" (not shown: {counted(figure.outside, 'draw')} elsewhere)"
    return ""


def _largest(numbers: Iterable[float]) -> float:
    return max(filter(math.isfinite, numbers), default=0)


def _divisions(parts: int) -> list[int]:
    return [GRID * part // max(parts, 1) for part in range(parts + 1)]


def _heights(numbers: Sequence[float], low: float, high: float) -> list[int]:
    """Places on the grid. What is off the scale lies on its edge, and NaN at the bottom."""
    heights, span = [], high - low
    has_scale = math.isfinite(span)
    for number in numbers:
        if has_scale and low < number < high:
            heights.append(round((number - low) / span * GRID))
        else:
            heights.append(GRID if number >= high else 0)
    return heights


def _bars(heights: list[int], *, gap: float, base: int = 0) -> str:
    # A lone value would otherwise be a bar as wide as the plot.
    slot = GRID / max(len(heights), 1)
    inset = round(max(gap * slot, (slot - GRID / 6) / 2))
    width = round(slot) - 2 * inset
    lefts = _divisions(len(heights))
    return "".join(
        f"M{left + inset} {base}V{top}h{width}V{base}z"
        for left, top in zip(lefts, heights, strict=False)
        if top != base
    )


def _dots(centres: Iterable[tuple[int, int]]) -> str:
    """Strokes of almost no length, which round caps turn into dots."""
    return "".join(f"M{x} {y}h.1" for x, y in centres)


@lru_cache(maxsize=1024)
def round_axis(title: str, low: float, high: float, *, whole: bool = False) -> Axis:
    """Ticks at the multiples of 1, 2 or 5 times a power of ten; if `whole`, at integers only."""
    if not (math.isfinite(low) and math.isfinite(high)):
        return Axis(title, [])
    if low >= high:
        return Axis(title, [(0.5, label(low))])
    start, end = Decimal(str(low)), Decimal(str(high))
    step = round_step(max((end - start) / 7, Decimal(whole)))
    ticks = [k * step for k in range(math.ceil(start / step), math.floor(end / step) + 1)]
    origin = Decimal(0)
    if max(-start, end) >= step.scaleb(_MOST_DIGITS - 1):
        origin = min(ticks, key=lambda tick: len(tick.normalize().as_tuple().digits))
        sign = "−" if origin > 0 else "+"
        title = f"{title} {sign} {label(abs(origin))}"
    return Axis(title, [(float((at - start) / (end - start)), label(at - origin)) for at in ticks])


def thinned(axis: Axis) -> Axis:
    """`axis` with as many of its evenly spaced ticks as can stand side by side."""
    if len(axis.ticks) < 2:
        return axis
    room = _WIDTH * (axis.ticks[1][0] - axis.ticks[0][0])
    widest = max(len(text) for _, text in axis.ticks)
    return Axis(axis.title, axis.ticks[:: math.ceil((widest + 1) / room)])


@lru_cache(maxsize=4096)
def label(number: float | Decimal) -> str:
    """Every digit of `number`, with an exponent where that saves many zeros."""
    exact = Decimal(str(number)).normalize()
    if not exact:
        return "0"
    plain = -4 <= exact.adjusted() < max(6, len(exact.as_tuple().digits) + 3)
    return format(exact, ",f" if plain else "e").replace("e+", "e").replace("-", "−")
