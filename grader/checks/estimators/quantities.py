"""Turns what one run returned into the named quantities that are judged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairdraw.checks.exercise import Body
from fairdraw.checks.values.examples import Answer, as_value, conform, parts_of
from fairdraw.sandbox.runner import Arguments, fresh
from fairdraw.stats.draws import FloatArray, Malformed, WrongForm, as_floats

#: One run's quantities, by name.
Run = dict[str, FloatArray]
Shapes = tuple[tuple[int, ...], ...]

_ONLY_NAME = "the estimate"


@dataclass(frozen=True)
class Reading:
    """How the results of one case are read."""

    arguments: Arguments
    summary: Body | None
    result_names: Sequence[str]
    #: The shape of each of the solution's results.
    shapes: Shapes

    def answer(self, value: Any) -> Answer:
        """The results as arrays, or WrongForm.

        A summary takes any number of rows, since a chain may keep its start or drop its burn-in.
        """
        like = tuple(np.broadcast_to(0.0, shape) for shape in self.shapes)
        arrays = []
        for part, wanted in zip(parts_of(value, like), like, strict=True):
            array = as_floats(part, wanted.shape).astype(float)
            if self.summary and wanted.ndim and array.ndim and len(array) > 1:
                rows = np.broadcast_to(0.0, (len(array), *wanted.shape[1:]))
                if rows.squeeze().shape == array.squeeze().shape:
                    wanted = rows
            arrays.append((array, wanted))
        return conform(as_value(tuple(a for a, _ in arrays)), tuple(w for _, w in arrays))

    def fits(self, value: Any) -> bool:
        try:
            self.answer(value)
        except WrongForm:
            return False
        return True

    def quantities(self, answer: Answer) -> Run:
        if not self.summary:
            if len(answer) == 1:
                return {_ONLY_NAME: answer[0]}
            names = self.result_names or [""] * len(answer)
            return {names[i] or f"value {i + 1}": part for i, part in enumerate(answer)}
        with np.errstate(all="ignore"):
            named = self.summary(as_value(answer), **fresh(self.arguments))
        if not isinstance(named, Mapping):
            named = {_ONLY_NAME: named}
        return {name: np.array(value, dtype=float) for name, value in named.items()}

    def quantities_like(self, answer: Answer, right: Run) -> Run:
        """The quantities of an answer that may be wrong, which are shaped like the `right` ones."""
        try:
            run = self.quantities(answer)
        except OSError:  # That is the exercise's own.
            raise
        except Exception as error:
            if not all(np.isfinite(part).all() for part in answer):
                # A valid method may break down now and then, so this counts as one miss.
                return {name: np.full_like(value, np.nan) for name, value in right.items()}
            raise Malformed(f"returned something that cannot be right: {error}", "sense") from None
        for name, value in right.items():
            if name not in run or run[name].shape != value.shape:
                raise WrongForm(f"returned too few or too many values to give {name}", "shape")
        return run
