"""Names the mistake behind wrong values, if one explanation accounts for every answer."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fairdraw.checks.exercise import only
from fairdraw.checks.values.examples import Answer, Example, as_answer, through
from fairdraw.stats.draws import FloatArray

_OVERFLOW = (
    "Your formula is right, but overflows or underflows on extreme inputs. Stay on the log scale:"
    " `np.logaddexp` and `scipy.special.logsumexp` help."
)
_INACCURATE = (
    "Your formula is right, but loses accuracy on extreme inputs. Look for clipping, an added ε, or"
    " a step that rounds digits away."
)


def diagnose(examples: Sequence[Example], answers: Sequence[Answer]) -> str | None:
    """The explanation of wrong `answers`, one to each of the ordinary examples."""
    if declared := declared_mistakes(examples, answers):
        return only(declared)
    with np.errstate(all="ignore"):
        return None if examples[0].compare else next(_slips(examples, answers), None)


def declared_mistakes(examples: Sequence[Example], answers: Sequence[Answer]) -> list[str]:
    """The declared mistakes that give every one of these answers."""
    pairs = list(zip(examples, answers, strict=True))
    named = []
    for mistake in examples[0].mistaken:
        if all(example.gives(mistake, answer) for example, answer in pairs):
            named.append(mistake)
    return named


def diagnose_shape(example: Example, value: Any) -> str | None:
    """The declared mistake that returns this same value of the wrong shape."""
    try:
        # Several values come back from a worker as a list.
        several = len(example.result) > 1 and isinstance(value, list)
        result = as_answer(tuple(value) if several else value)
        answer = through(example.compare, result, example.arguments)
    except Exception:  # The exercise's `compare` cannot be expected to take every wrong value.
        return None
    return only([mistake for mistake in example.mistaken if example.gives(mistake, answer)])


def diagnose_extreme(ordinary: Sequence[Example], failed: Example, answer: Answer | None) -> str:
    """The explanation of a wrong answer, or of an arithmetic error, on an extreme input alone."""
    named = []
    for mistake in failed.mistaken:
        if failed.gives(mistake, answer) and all(e.accepts(e.mistaken[mistake]) for e in ordinary):
            named.append(mistake)
    finite = answer and all(np.isfinite(part).all() for part in answer)
    return only(named) or (_INACCURATE if finite else _OVERFLOW)


def _slips(examples: Sequence[Example], answers: Sequence[Answer]) -> Iterator[str]:
    """The slips that any formula invites and that fit, the most specific first."""
    got, wanted = flat(answers), flat([example.result for example in examples])
    if not np.isfinite(got).all() or len(np.unique(wanted)) < 3:
        return

    def close(a: FloatArray, b: FloatArray | float) -> bool:
        return bool(np.allclose(a, b, rtol=1e-5, atol=0))

    counts = _lengths(examples)
    if close(got, -wanted):
        yield "Your values have the wrong sign. Did you return the negative of what is asked?"
    if any(close(got * n, wanted) for n in counts):
        yield "Your values are means over the observations. The exercise asks for their sum."
    if any(close(got, wanted * n) for n in counts):
        yield "Your values are sums over the observations. The exercise asks for their mean."
    if got.any() and close(got, np.exp(wanted)):
        yield "Your values are the exponentials of the right ones. Return the logarithm."
    if close(got, np.log(wanted)):
        yield "Your values are the logarithms of the right ones. Return them on the original scale."
    gap, ratio = got - wanted, got[wanted != 0] / wanted[wanted != 0]
    for n in counts:
        if gap[0] and len(np.unique(n)) > 1 and close(gap / n, gap[0] / n[0]):
            yield f"Your values are off by {gap[0] / n[0]:+.6g} an observation. Check constants."
    if gap[0] and close(gap, gap[0]) and close(got - gap[0], wanted):
        yield f"Your values are all off by {gap[0]:+.6g}. Check the constants."
    if ratio[0] and not close(ratio, 1) and close(ratio, ratio[0]):
        yield f"Your values are all {ratio[0]:.6g} times the right ones. Check each factor."


def flat(answers: Sequence[Answer]) -> FloatArray:
    return np.concatenate([part.ravel() for answer in answers for part in answer], dtype=float)


def _lengths(examples: Sequence[Example]) -> list[FloatArray]:
    """For each array argument, its length beside every element of the answers."""
    sizes = [sum(part.size for part in example.result) for example in examples]
    lengths = []
    for name in examples[0].arguments:
        values = [example.arguments[name] for example in examples]
        if all(map(_has_rows, values)):
            lengths.append(np.repeat([float(len(value)) for value in values], sizes))
    return lengths


def _has_rows(value: Any) -> bool:
    return isinstance(value, list) or (isinstance(value, np.ndarray) and value.ndim > 0)
