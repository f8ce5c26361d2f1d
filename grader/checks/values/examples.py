"""One recorded input of a deterministic function, with the answers that it gets."""

from dataclasses import dataclass, field, replace

import numpy as np

from fairdraw.checks.exercise import Body
from fairdraw.checks.values.answers import Answer, Tolerance, as_answer, as_value
from fairdraw.sandbox.runner import Arguments
from fairdraw.stats.draws import Malformed
from fairdraw.stats.grid import FloatArray


@dataclass(frozen=True)
class Example:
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

    def comparable(self, result: Answer) -> Answer:
        """A result of the right shapes, as it is compared."""
        try:
            answer = through(self.compare, result, self.arguments)
        except Exception:  # The exercise's own code cannot be expected to take every wrong value.
            answer = ()
        if [part.shape for part in answer] != [part.shape for part in self.right[0]]:
            raise Malformed("returned values that make no sense for this problem", "sense")
        return answer


def through(compare: Body | None, result: Answer, arguments: Arguments) -> Answer:
    if not compare:
        return result
    with np.errstate(all="ignore"):
        return as_answer(compare(as_value(result), **arguments))
