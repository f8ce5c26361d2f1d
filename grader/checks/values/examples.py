"""One recorded input of a deterministic function, with the answers that it gets."""

from dataclasses import dataclass

from fairdraw.checks.values.answers import Answer
from fairdraw.sandbox.runner import Arguments


@dataclass(frozen=True)
class Example:
    arguments: Arguments
    expected: Answer
    #: What each declared mistake returns, by its message; None where it raises.
    mistaken: dict[str, Answer | None]
