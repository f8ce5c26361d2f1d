"""Steps from one state, with which a student can see for themselves how theirs are wrong.

The reference's steps from a few fixed starts are summed up when the exercise is compiled. A failed
kernel is run from the same starts, and the script shows the figure that differs most.
"""

from dataclasses import dataclass

import numpy as np

from fairdraw.checks.brief import Brief
from fairdraw.checks.kernels.target import Starts, spaced
from fairdraw.checks.kernels.walks import Walker
from fairdraw.checks.snippets import CALL, snippet
from fairdraw.stats.draws import FloatArray

_STARTS = 8
_RIGHT_STEPS, _TRIED_STEPS = 2000, 250
_MOST_COORDINATES = 10
#: What is averaged over the steps, in words and in code, given the coordinate's value at the start.
_FIGURES = [
    ("the mean of the new {name}", "yours"),
    ("the mean size of the change in {name}", "np.abs(yours - {start})"),
    ("the share of steps that change {name}", "np.abs(yours - {start}) > 1e-6"),
]


@dataclass(frozen=True)
class Examples:
    starts: Starts
    #: The means and variances of the reference's figures, by figure, start and coordinate.
    means: FloatArray
    variances: FloatArray

    @classmethod
    def record(cls, reference: Walker) -> "Examples":
        starts = reference.target.starts(_STARTS, reference.rng)
        figures = _figures(reference, starts, _RIGHT_STEPS)
        return cls(starts, figures.mean(axis=2), figures.var(axis=2))

    @np.errstate(all="ignore")
    def script(self, brief: Brief, walker: Walker) -> str | None:
        """Code that repeats one step, and prints a figure beside the right one."""
        target, figures = walker.target, _figures(walker, self.starts, _TRIED_STEPS)
        spread = np.sqrt(self.variances + figures.var(axis=2) + 1e-12)
        gaps = np.nan_to_num(abs(figures.mean(axis=2) - self.means) / spread)
        place = figure, row, column = np.unravel_index(gaps.argmax(), gaps.shape)
        # The largest of many gaps flatters, so the steps are enough to show a third of it.
        steps = next((n for n in (2000, 10_000) if n * gaps[place] ** 2 > 300), 50_000)

        i = spaced(target.width, _MOST_COORDINATES)[column]
        arguments = {**target.case} | {name: rows[row] for name, rows in self.starts.items()}
        start = float(np.ravel(arguments[target.state])[i])
        words, code = _FIGURES[figure]
        lines = (
            f"yours = np.array([np.ravel({CALL})[{i}] for _ in range({steps})])\n"
            f'print("From this one state, {words.format(name=target.coordinate_name(i))}")\n'
            f'print("Yours:", np.mean({code.format(start=f"({start!r})")}))\n'
            f'print("Right: about", {self.means[place]:.3g})'
        )
        return snippet(brief, arguments, lines)


def _figures(walker: Walker, starts: Starts, steps: int) -> FloatArray:
    """The values that `_FIGURES` average, by figure, start, step and coordinate."""
    repeated = {name: rows.repeat(steps, axis=0) for name, rows in starts.items()}
    numbers = walker.single_steps(_STARTS * steps, repeated).coordinates
    watched = numbers[..., spaced(walker.target.width, _MOST_COORDINATES)]
    before, after = watched.swapaxes(0, 1).reshape(2, _STARTS, steps, -1)
    return np.array([after, abs(after - before), abs(after - before) > 1e-6])
