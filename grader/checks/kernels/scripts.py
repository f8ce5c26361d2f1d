"""Writes the snippet that runs one chain of a student's kernel, and sets it beside a right one."""

import numpy as np

from fairdraw.checks.brief import Brief
from fairdraw.checks.kernels.target import Target
from fairdraw.checks.snippets import CALL, Variable, literal, snippet
from fairdraw.reports.records import ChainFigures
from fairdraw.sandbox.runner import Arguments

_STEPS = 10_000
_EXACT_DRAWS = 20_000
_MOST_COORDINATES = 8


def chain_snippet(
    brief: Brief, target: Target, arguments: Arguments, figures: ChainFigures | None
) -> str | None:
    """For a kernel that takes one step. `arguments` are those of a call from an exact start.

    With data, one chain follows a posterior whose moments are unknown, so one step is printed.
    """
    if not snippet(brief, arguments):
        return None
    start = arguments[target.state]
    is_plain = (
        isinstance(start, np.ndarray | np.generic) and start.dtype.kind == "f" and start.ndim < 2
    )
    if target.has_data or not is_plain or target.width > _MOST_COORDINATES:
        script = f'print("From:", {literal(start)})\nprint("To:", {CALL})'
        return snippet(brief, arguments, script)
    exact = target.coordinates(target.starts(_EXACT_DRAWS, np.random.default_rng(0))[target.state])
    lines = [
        f"current = {literal(start)}",
        f"yours = np.zeros(({_STEPS}, {target.width}))",
        f"for i in range({_STEPS}):",
        f"    current = {CALL}",
        "    yours[i, :] = current",
    ]

    def compare(what: str, code: str, right: np.ndarray | float) -> None:
        rounded = [float(f"{number:.3g}") for number in np.ravel(np.round(right, 3))]
        lines.append(f'print("Yours, {what}:", {code})')
        lines.append(f'print("Right: about", {", ".join(map(str, rounded))})')

    if figures and figures.acceptance.right is not None:
        lines.append("moves = np.sqrt((np.diff(yours, axis=0) ** 2).sum(axis=-1))")
        compare("share of steps that move", "np.mean(moves > 0)", figures.acceptance.right)
        if figures.step.right:
            compare("typical move", "np.median(moves[moves > 0])", figures.step.right)
    compare("mean", "np.mean(yours, axis=0)", exact.mean(axis=0))
    compare("sd", "np.std(yours, axis=0)", exact.std(axis=0))
    if target.width == 2:
        correlation = "np.corrcoef(yours[:, 0], yours[:, 1])[0, 1]"
        compare("correlation", correlation, np.asarray(np.corrcoef(exact.T))[0, 1])
    return snippet(brief, {**arguments, target.state: Variable("current")}, "\n".join(lines))
