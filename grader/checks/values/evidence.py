"""Shows a wrong result beside the right one."""

from contextlib import suppress

import numpy as np

from fairdraw.checks.calls import show_value
from fairdraw.checks.exercise import Body
from fairdraw.checks.values.answers import Answer, as_value
from fairdraw.checks.values.examples import Example
from fairdraw.reports.records import Comparison, Curves, Evidence
from fairdraw.stats.grid import FloatArray

_MOST_POINTS = 200


def comparison(function: str, example: Example, returned: str) -> Comparison:
    arguments = {name: show_value(value) for name, value in example.arguments.items()}
    return Comparison(function, arguments, show_value(as_value(example.result)), returned)


def curves(call: str, plot: Body | None, example: Example, result: Answer) -> list[Evidence]:
    if plot:
        # A plot that a wrong result defeats is left out: the comparison still stands.
        with suppress(Exception), np.errstate(all="ignore"):
            theirs, ours = (
                plot(as_value(r), **example.arguments) for r in (result, example.result)
            )
            return [
                Curves(
                    call, name, np.ndim(ours[name]) == 2, _points(theirs[name]), _points(ours[name])
                )
                for name in ours
            ]
    return []


def _points(values: FloatArray) -> list[tuple[float, float]]:
    values = np.asarray(values, dtype=float)
    points = values[:, :2] if values.ndim == 2 else np.column_stack([range(len(values)), values])
    shown = points[:: 1 + len(points) // _MOST_POINTS]
    return [(float(f"{x:.7g}"), float(f"{y:.7g}")) for x, y in shown[np.all(abs(shown) < 1e300, 1)]]
