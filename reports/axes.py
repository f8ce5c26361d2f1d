"""Round ticks for any range of floats.

The arithmetic is decimal, so that no range overflows and every label is exactly its tick.
"""

import math
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

#: Labels with more digits than this would collide, so they count from a round origin instead.
_MOST_DIGITS = 5
#: About this many characters fit along the bottom of a plot.
_WIDTH = 42


class Axis(NamedTuple):
    title: str
    #: Each tick's place along the axis, from 0 to 1, and its label.
    ticks: list[tuple[float, str]]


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
        title = f"{title} {'−' if origin > 0 else '+'} {label(abs(origin))}"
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


def round_step(least: Decimal) -> Decimal:
    steps = (Decimal(digit).scaleb(least.adjusted()) for digit in (1, 2, 5, 10))
    return next(step for step in steps if step >= least)
