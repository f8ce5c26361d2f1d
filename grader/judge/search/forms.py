"""The ways to read an answer out of what a function returned."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from fairdraw.checks.compiled import SmallCall
from fairdraw.judge.search.call_syntax import CALL, CALL_SYNTAX, Access, picking
from fairdraw.submissions.program import Language

#: More entries than this are draws or data, and not the parts of a result.
_MOST_PARTS = 6


class ResultPart(NamedTuple):
    access: Access
    key: str | int
    value: Any


class Form(NamedTuple):
    """A template that makes an answer of a call."""

    template: str
    #: The part of the result that it reads, if not all.
    part: ResultPart | None = None
    #: Where it has another number of draws than was asked: the template that would mend that.
    mended: str | None = None
    guesses: tuple[str, ...] = ()

    def within(self, template: str) -> "Form":
        """The same form, of what another template has taken from the call."""
        mended = self.mended and self.mended.replace(CALL, template)
        return self._replace(template=self.template.replace(CALL, template), mended=mended)


class Forms:
    """Reads results as answers to one small call of an exercise's."""

    def __init__(self, call: SmallCall, language: Language) -> None:
        self._arguments, self._like, self._fits = call.arguments, call.like, call.fits
        #: The number of draws that were asked for, if it is a sampler.
        self._size: int | None = call.arguments.get("size")
        self._language, self._syntax = language, CALL_SYNTAX[language]

    def of(self, returned: Mapping[str, Any], is_sized: bool, is_named: bool) -> list[Form]:
        """Each form that fits. `returned` is what the worker made of the result and its parts.

        A function that `is_named` as the exercise must keep its statement's order and length.
        """
        found = list(self._shaped(returned.get("whole"), is_sized, is_named))
        if is_named and Form(CALL) in found:
            return found
        parts = _parts(returned)
        for part in parts:
            for form in self._shaped(part.value, is_sized, is_named):
                found.append(form.within(self._picked([part]))._replace(part=part))
        if len(returned) > 1:
            found += [Form(self._picked(chosen)) for chosen in self._several(parts, not is_named)]
            # R's `t` does not make a matrix of a list, as NumPy's does of a tuple.
            is_tuple = self._language == "python" and Form(self._syntax.transposed) in found
            if is_sized and not is_tuple and Form(CALL) not in found:
                found += self._side_by_side(parts)
        return found

    def _side_by_side(self, parts: list[ResultPart]) -> Iterator[Form]:
        """The form of vector draws whose coordinates come as parts, as in `list(x = x, y = y)`."""
        arrays = [(part, _as_array(part.value)) for part in parts]
        columns = [p for p, a in arrays if a is not None and a.shape[:1] == (self._size,)]
        if len(columns) > 1 and all(np.ndim(part.value) <= 2 for part in columns):
            stacked = np.column_stack([part.value for part in columns])
            if self._fits(stacked):
                yield Form(self._syntax.side_by_side.replace(CALL, self._picked(columns)))

    def together(self, parts: Sequence[ResultPart]) -> Form:
        """The form in which several parts are all draws, side by side."""
        return Form(self._syntax.gathered.replace(CALL, self._picked(parts)))

    def _picked(self, parts: Sequence[ResultPart]) -> str:
        return picking(parts[0].access, [part.key for part in parts], self._language)

    def _shaped(self, value: Any, is_sized: bool, is_named: bool) -> Iterator[Form]:
        """The forms that give a value the answer's shape."""
        syntax, array = self._syntax, _as_array(value)
        if self._size is not None and not is_sized:
            if self._fits([value] * self._size):
                yield Form(syntax.replicated)
            elif self._holds_draws(array):
                yield Form(syntax.gathered)
        elif self._fits(value):
            yield Form(CALL)
        elif array is not None and array.ndim == 2 and self._fits(array.T):
            yield Form(syntax.transposed)
        elif self._size is not None and self._holds_draws(array):
            yield Form(CALL, mended=syntax.gathered)
        elif array is not None and array.ndim and not is_named:
            yield from self._trimmed(array)
            if array.ndim == 2:
                for form in self._trimmed(array.T):
                    yield form.within(syntax.transposed)

    def _trimmed(self, rows: np.ndarray) -> Iterator[Form]:
        """The forms that leave out a row.

        A chain may hold its start besides, and a single step may come as a short chain.
        """
        if self._size is not None or len(rows) < 2 or isinstance(self._like, tuple):
            return
        if self._fits(rows[1:]) and len(rows) > 2 and not self._holds_its_start():
            guesses = ("It returns one row more than was asked, which is left out.",)
            yield Form(self._syntax.without_first, guesses=guesses)
        elif rows.ndim == len(rows) == 2 and self._is_argument(rows[0]) and self._fits(rows[1]):
            yield Form(self._syntax.last)

    def _holds_its_start(self) -> bool:
        """Whether a right result begins with one of the arguments, as a path does."""
        like = _as_array(self._like)
        return like is not None and like.ndim > 0 and self._is_argument(like[0])

    def _is_argument(self, row: np.ndarray) -> bool:
        return any(np.array_equal(row, value) for value in self._arguments.values())

    def _holds_draws(self, array: np.ndarray | None) -> bool:
        """Whether the entries of a vector, however many, have the form of draws."""
        if array is None or array.squeeze().ndim != 1 or not array.size:
            return False
        return self._fits(np.resize(array.ravel(), self._size or 0))

    def _several(
        self, parts: list[ResultPart], may_reorder: bool
    ) -> Iterator[Sequence[ResultPart]]:
        """Choices of parts for an exercise that wants several results, or a short vector."""
        like = self._like
        is_short = isinstance(like, np.ndarray) and like.ndim == 1
        if not (isinstance(like, tuple) or is_short) or not 1 < len(like) <= len(parts):
            return
        fitting: list[tuple[float, bool, int, Sequence[ResultPart]]] = []
        for chosen in permutations(parts[: _MOST_PARTS + 2], min(len(like), 4)):
            in_order = list(chosen) == sorted(chosen, key=_place_among(parts))
            if (in_order or may_reorder) and _has_shapes(chosen, like):
                fitting.append((_distance(chosen, like), not in_order, len(fitting), chosen))
        for *_, nearest in sorted(fitting)[:_MOST_PARTS]:
            if self._fits([part.value for part in nearest]):
                yield nearest


def _parts(returned: Mapping[str, Any]) -> list[ResultPart]:
    """A container's parts, as the worker lists them, or an array's entries, columns or rows."""
    parts = []
    for label, value in returned.items():
        if label.startswith("#") and label[1:].isdecimal():
            parts.append(ResultPart("position", int(label[1:]), value))
        elif label.startswith((".", "$")) and CALL not in label:
            parts.append(ResultPart("name" if label[0] == "$" else "attribute", label[1:], value))
    array = _as_array(returned.get("whole"))
    if parts or array is None:
        return parts
    if array.ndim == 1 and 1 < len(array) <= _MOST_PARTS:
        return [ResultPart("position", number, entry) for number, entry in enumerate(array)]
    if array.ndim == 2 and 1 < array.shape[1] <= _MOST_PARTS:
        return [ResultPart("column", number, column) for number, column in enumerate(array.T)]
    if array.ndim == 2 and 1 < len(array) <= _MOST_PARTS:
        return [ResultPart("row", number, row) for number, row in enumerate(array)]
    return []


def _as_array(value: Any) -> np.ndarray | None:
    with suppress(ValueError, TypeError):
        array = np.asarray(value)
        if array.dtype.kind in "biuf":
            return array
    return None


def _place_among(parts: list[ResultPart]) -> Callable[[ResultPart], int]:
    places = {part.key: place for place, part in enumerate(parts)}
    return lambda part: places[part.key]


def _has_shapes(parts: Sequence[ResultPart], like: Sequence[Any]) -> bool:
    arrays = [_as_array(part.value) for part in parts]
    return all(
        array is not None and array.squeeze().shape == np.squeeze(wanted).shape
        for array, wanted in zip(arrays, like, strict=False)
    )


def _distance(parts: Sequence[ResultPart], like: Sequence[Any]) -> float:
    total = 0.0
    for part, wanted in zip(parts, like, strict=False):
        got = np.ravel(part.value).astype(float)
        right = np.ravel(wanted)
        with np.errstate(all="ignore"):
            total += np.nan_to_num(abs(got - right) / (abs(got) + abs(right))).sum() / len(got)
    return total
