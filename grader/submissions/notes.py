"""The few sentences that tell a student what was left out of a program."""

import posixpath
import re
from collections.abc import Iterator
from itertools import groupby

from fairdraw.submissions.code import Code, Definition
from fairdraw.submissions.project import Project
from fairdraw.submissions.statements import Statement

_MOST_FAULTS = 3
_MOST_FILES = 3
_MOST_PLACES = 6
_SELF_CHECK = re.compile(r'(print\()?fairdraw\.check\(|if \(interactive\(\)\)|source\("check\.R')


def notes_on(
    code: Code, project: Project, definition: Definition, kept: list[Statement]
) -> Iterator[str]:
    name, language = definition.name, definition.document.language
    files = dict.fromkeys([definition.document.path, *(s.cell.file for s in kept)])
    documents = [
        project.documents[f, language] for f in files if (f, language) in project.documents
    ]
    statements = list(dict.fromkeys(s for document in documents for s in document.statements))
    statements = [s for s in statements if not _is_self_check(s)]
    run = set(kept)

    for copy, original in code.changed_copies.items():
        differs = f"Your {original} differs from the assignment's"
        if project is not code.project:
            yield f"{differs}, which was run in its place, and then what you added."
        elif copy in files:
            yield f"{differs}. Yours was used."
    if language == "r":
        for statement in statements:
            for spelt in sorted(statement.loads):
                if not project.script(spelt, statement.cell.file):
                    absent = posixpath.basename(spelt.replace("\\", "/"))[:100]
                    yield f"Did not source {absent}, which was not handed in."
    if woken := [statement for statement in kept if statement.cell.dormant]:
        yield f"Ran what {name} needs from cells that are not set to run: {_places(woken)}."

    live = [s for s in statements if not s.cell.dormant and s not in code.handed_out]
    faults = list(dict.fromkeys(statement.fault for statement in live if statement.fault))
    for fault in faults[:_MOST_FAULTS]:
        yield f"Skipped code that does not parse at {fault.location}: {fault.message}."
    if len(faults) > _MOST_FAULTS:
        yield f"Skipped {len(faults) - _MOST_FAULTS} more places that do not parse."
    for refusal in list(code.unreadable.values())[:1]:
        yield f"Skipped {refusal}"

    # Nobody misses the other exercises' functions, or an unused import.
    idle = [s for s in live if not (s in run or s.is_declaration or s.fault or s.loads)]
    if idle:
        yield f"Not run, since {name} does not need it: the top-level code in {_places(idle)}."


def _is_self_check(statement: Statement) -> bool:
    """Whether a starter put it there."""
    is_sourced = posixpath.basename(statement.cell.file) == "check.R"
    return is_sourced or bool(_SELF_CHECK.match(statement.cell.text))


def _places(statements: list[Statement]) -> str:
    files = []
    for file, own in groupby(statements, key=lambda statement: statement.cell.file):
        places = [statement.location for statement in own]
        numbers = sorted({place.cell or place.line for place in places})
        unit = "line" if places[0].cell is None else "cell"
        if len(numbers) > 1:
            unit += "s"
        files.append(f"{file}, {unit} {_the_first(_ranges(numbers), _MOST_PLACES, ', ')}")
    return _the_first(files, _MOST_FILES, "; ")


def _ranges(numbers: list[int]) -> list[str]:
    """Runs of consecutive numbers, as in 2–4, 7."""
    runs = [[numbers[0]]]
    for number in numbers[1:]:
        if number == runs[-1][-1] + 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    return [f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]


def _the_first(items: list[str], most: int, separator: str) -> str:
    shown = separator.join(items[:most])
    return f"{shown} and others" if len(items) > most else shown
