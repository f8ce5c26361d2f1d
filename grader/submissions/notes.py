"""The few sentences that tell a student what was left out."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from fairdraw.submissions.answers import Answer, Part, Selection, Standing
from fairdraw.submissions.program import Unreadable

_MOST_FAULTS = 3
_MOST_FILES = 3
_MOST_PLACES = 6
_SELF_CHECK = re.compile(
    r'\s*((print\()?fairdraw\.check\(|if \(interactive\(\)\)|source\("check\.R)'
)


def notes_on(
    function: str, answers: list[Answer], selection: Selection, lost: Sequence[Unreadable]
) -> Iterator[str]:
    """`answers` begin with the one that is graded."""
    chosen = answers[0].part
    rivals = {a.part.cell.file for a in answers if a.standing <= Standing.BROKEN}
    if rivals := rivals - {chosen.cell.file}:
        others = _listed(sorted(rivals))
        yield f"Graded the {function} in {chosen.cell.file}, not the one in {others}."

    yield from selection.program.notes

    kept = selection.kept
    pieces = list(dict.fromkeys(selection.parts))
    if woken := [piece for piece in pieces if piece in kept and piece.cell.dormant]:
        yield f"Ran what {function} needs from cells that are not set to run: {_places(woken)}."

    faults = [piece.fault for piece in pieces if piece.fault and not piece.cell.dormant]
    faults = list(dict.fromkeys(faults))
    for fault in faults[:_MOST_FAULTS]:
        yield f"Skipped code that does not parse at {fault.location}: {fault.message}."
    if len(faults) > _MOST_FAULTS:
        yield f"Skipped {len(faults) - _MOST_FAULTS} more places that do not parse."
    for refusal in lost[:1]:
        yield f"Skipped {refusal}"

    # Nobody misses the other exercises' functions, an unused import, or the starter's checks.
    idle = [
        piece
        for piece in pieces
        if piece not in kept
        and not piece.cell.dormant
        and not piece.is_declaration
        and not _is_a_self_check(piece)
    ]
    if idle:
        yield f"Not run, since {function} does not need it: the top-level code in {_places(idle)}."


def _is_a_self_check(piece: Part) -> bool:
    lines = piece.cell.text.split("\n", piece.location.line - piece.cell.line)
    return bool(_SELF_CHECK.match(lines[-1]))


def _places(pieces: list[Part]) -> str:
    files = []
    for file, own in groupby(pieces, key=lambda piece: piece.cell.file):
        places = [piece.location for piece in own]
        unit = "line" if places[0].cell is None else "cell"
        numbers = sorted({place.cell or place.line for place in places})
        files.append(f"{file}, {unit}{'s' * (len(numbers) > 1)} {_listed(_ranges(numbers))}")
    return "; ".join(files[:_MOST_FILES]) + ("; and others" if files[_MOST_FILES:] else "")


def _ranges(numbers: list[int]) -> list[str]:
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])]
    return [f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs]


def _listed(items: list[str]) -> str:
    return ", ".join(items[:_MOST_PLACES]) + (" and others" if items[_MOST_PLACES:] else "")
