"""The recorded inputs and answers of a deterministic function, and how answers are compared."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice, permutations
from typing import Any

import numpy as np

from fairdraw.checks.exercise import Body
from fairdraw.sandbox.runner import Arguments
from fairdraw.sandbox.worker.plain import bare_name
from fairdraw.stats.draws import FloatArray, Malformed, WrongForm, as_floats, describe

#: One array for each value that the function returns.
Answer = tuple[FloatArray, ...]
#: The student's names for several results, in the exercise's order. Empty if they have none.
Order = tuple[str, ...]

_MOST_ORDERS = 120
#: Rounding to four significant digits, or to four decimals, makes errors as large as these.
_FOUR_DIGITS = 5e-4
FOUR_DECIMALS = 5e-5


@dataclass(frozen=True)
class Tolerance:
    rtol: float
    atol: float
    #: What the conditioning of one problem allows besides, element by element.
    slack: Answer = ()

    def mismatch(self, returned: Answer, expected: Answer) -> tuple[int, tuple[int, ...]] | None:
        """The number of the first part that differs, and the index of its first wrong element."""
        for part, (got, wanted) in enumerate(zip(returned, expected, strict=True)):
            rtol = max(self.rtol, 1e-5) if got.dtype == np.float32 else self.rtol
            # A mistake's answer may have another shape, and then no slack is known for it.
            known = [slack.shape for slack in self.slack] == [array.shape for array in expected]
            atol = self.atol + (self.slack[part] if known else 0)
            close = np.isclose(got.astype(float), wanted, rtol, atol, equal_nan=True)
            if not close.all():
                return part, tuple(np.argwhere(~close)[0].tolist())
        return None

    def agree(self, returned: Answer | None, expected: Answer | None) -> bool:
        """Whether two answers are the same. None stands for an arithmetic error."""
        if returned is None or expected is None:
            return returned is expected
        shapes_agree = [part.shape for part in returned] == [part.shape for part in expected]
        return shapes_agree and not self.mismatch(returned, expected)


def as_answer(value: Any) -> Answer:
    """A trusted function's result, in which a tuple means several values."""
    parts = value if isinstance(value, tuple) else [value]
    try:
        return tuple(as_floats(part).astype(float) for part in parts)
    except Malformed:
        hint = " Name a dictionary's keys with `returns`." if isinstance(value, dict) else ""
        raise TypeError(
            f"a result must be real numbers, or a tuple of arrays, not {value!r:.60}.{hint}"
        ) from None


def as_value(answer: Answer) -> Any:
    return answer if len(answer) > 1 else answer[0]


def conform(value: Any, expected: Answer) -> Answer:
    """`value` in the shapes of `expected`, whatever containers and axes of length 1 it came in."""
    conformed = []
    for number, (part, wanted) in enumerate(zip(parts_of(value, expected), expected, strict=True)):
        array = as_floats(part, wanted.shape)
        if array.squeeze().shape != wanted.squeeze().shape:
            where = f" as value {number + 1}" if len(expected) > 1 else ""
            message = f"returned {describe(array)}{where}, but {describe(wanted)} is needed"
            raise WrongForm(message, "shape")
        conformed.append(array.reshape(wanted.shape))
    return tuple(conformed)


def has_form(value: Any, expected: Answer) -> bool:
    try:
        conform(value, expected)
    except WrongForm:
        return False
    return True


def parts_of(value: Any, expected: Answer) -> list[Any]:
    """The value, split into as many parts as are expected."""
    if len(expected) == 1:
        return [value]
    parts = list(value.values()) if isinstance(value, dict) else value
    if not (isinstance(parts, list | tuple) or np.ndim(parts)) or len(parts) != len(expected):
        needed = ", ".join(map(describe, expected))
        message = f"returned {describe(value)}, not {len(expected)} values ({needed:.200})"
        raise WrongForm(message, "shape")
    return list(parts)


@dataclass(frozen=True)
class Example:
    """One input, with the right answers and each known mistake's."""

    arguments: Arguments
    #: What the solution returns.
    result: Answer
    #: The exercise's `compare`. The answers below have all been through it.
    compare: Body | None
    #: The solution's answer, then that of each other convention.
    right: list[Answer]
    #: Each declared mistake's answer, by its message; None where it raises.
    mistaken: dict[str, Answer | None]
    tolerance: Tolerance
    #: How far rounding alone may move each mistake's answer, on an extreme input.
    noise: dict[str, Answer] = field(default_factory=dict)
    #: The same data with other parameters, which reveals an error that is only a constant.
    sibling: "Example | None" = None

    def accepts(self, answer: Answer | None) -> bool:
        return any(self.tolerance.agree(answer, right) for right in self.right)

    def nearly_accepts(self, answer: Answer | None, floor: float, widened: float = 1) -> bool:
        """Whether an answer is right to about four digits, or else within `floor`.

        An element that is far smaller than the others of its array needs only their accuracy.
        """
        for right in self.right:
            if answer is None or [p.shape for p in answer] != [p.shape for p in right]:
                continue
            slack = []
            for number, part in enumerate(right):
                size = np.abs(np.nan_to_num(part, posinf=0, neginf=0))
                margin = _FOUR_DIGITS * (size + size.max(initial=0) / 10) + floor
                # A count or a label that is off by one is wrong, however large it is.
                margin = np.where(part == part.round(), np.minimum(margin, 0.2), margin)
                known = self.tolerance.slack[number] if self.tolerance.slack else 0
                slack.append(widened * margin + known)
            if replace(self.tolerance, slack=tuple(slack)).agree(answer, right):
                return True
        return False

    def gives(self, mistake: str, answer: Answer | None) -> bool:
        noisy = replace(self.tolerance, slack=self.noise.get(mistake, ()))
        return any(t.agree(answer, self.mistaken[mistake]) for t in (self.tolerance, noisy))

    def changes_rightly(self, answer: Answer, at_sibling: Answer) -> bool:
        """Whether two answers differ as right ones do, by some one convention."""
        assert self.sibling

        def alike(
            got: FloatArray, got_there: FloatArray, right: FloatArray, there: FloatArray
        ) -> bool:
            margin = self.tolerance.atol + self.tolerance.rtol * (abs(right) + abs(there))
            return bool(np.all(abs(got - got_there - (right - there)) <= 10 * margin))

        with np.errstate(all="ignore"):
            return any(
                all(map(alike, answer, at_sibling, right, there))
                for right, there in zip(self.right, self.sibling.right, strict=True)
            )

    def read(self, value: Any) -> tuple[Answer, Answer]:
        """What a function returned, as arrays; and those as they are compared."""
        try:
            result = conform(value, self.result)
        except WrongForm:
            if not self.compare:
                raise
            # What counts is the shape after `compare`, which may take a path of any length.
            with suppress(Malformed):
                result = tuple(as_floats(part) for part in parts_of(value, self.result))
                return result, self._comparable(result)
            raise
        return result, self._comparable(result)

    def fits(self, value: Any) -> bool:
        """Whether a value has the form of an answer, with any named parts in some order."""
        for order in orders(value, [""] * len(self.result)):
            try:
                self.read(arranged(value, order))
            except WrongForm:
                continue
            except Malformed:
                pass
            return True
        return False

    def _comparable(self, result: Answer) -> Answer:
        try:
            answer = through(self.compare, result, self.arguments)
        except Exception:  # The exercise's own code cannot be expected to take every wrong value.
            answer = ()
        if [part.shape for part in answer] != [part.shape for part in self.right[0]]:
            raise Malformed("returned values that make no sense for this problem", "sense")
        return answer


def orders(value: Any, names: Sequence[str]) -> list[Order]:
    """The ways in which named results may stand for the exercise's, the student's own order first.

    A result that bears one of the exercise's `names` has that place in all of them.
    """
    if not isinstance(value, dict) or len(value) != len(names) or len(names) < 2:
        return [()]
    ours = {bare_name(name): place for place, name in enumerate(names) if name}
    placed = {ours[bare_name(key)]: key for key in value if bare_name(key) in ours}
    free = [key for key in value if key not in placed.values()]
    found = []
    for permutation in islice(permutations(free), _MOST_ORDERS):
        others = iter(permutation)
        found.append(tuple(placed.get(place) or next(others) for place in range(len(names))))
    return found


def arranged(value: Any, order: Order) -> Any:
    if order and isinstance(value, dict) and set(order) == set(value):
        return [value[key] for key in order]
    return value


def through(compare: Body | None, result: Answer, arguments: Arguments) -> Answer:
    if not compare:
        return result
    with np.errstate(all="ignore"):
        return as_answer(compare(as_value(result), **arguments))
