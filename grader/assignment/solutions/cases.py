"""Works out an exercise's cases, from the assignment or from the lecturer's own calls.

Either way the arguments are evaluated in a worker, and recorded as the function would take them.
So a call within a loop, or by way of `sapply` or `optim`, counts like any other.
"""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from msgspec.structs import replace

from fairdraw.assignment.solutions.functions import LecturersCode, PassedFunction
from fairdraw.assignment.solutions.helper_calls import decoded, global_named, helper, literal, named
from fairdraw.assignment.solutions.options import WrittenCase
from fairdraw.assignment.solutions.solution_file import Solution
from fairdraw.assignment.solutions.workers import (
    LecturersJob,
    Unsuitable,
    failure,
    loaded,
    with_earlier_causes,
)
from fairdraw.reports.records import Location
from fairdraw.sandbox.signatures import variable
from fairdraw.submissions.program import Snippet
from fairdraw.submissions.project import variables_in_call
from fairdraw.submissions.statements import Statement

#: How many of the statements that call the function are run, and how many calls one may make:
#: by itself, or by way of another function. One whose result is needed later may make more.
_MOST_USES = 8
_MOST_DIRECT, _MOST_INDIRECT = 8, 64
_ANY_NUMBER = 10**9
#: The name of the error by which the helpers end a statement.
_ENOUGH = "EnoughCalls"


class LecturersCall(NamedTuple):
    """The arguments of one call, by the lecturer's names for the parameters."""

    passed: dict[str, Any]
    defaults: dict[str, Any]


def written_calls(
    solution: Solution, cases: Sequence[WrittenCase], given: Mapping[str, Any], key: str
) -> list[LecturersCall]:
    """The calls that the assignment has under `key`. They may use the document's names."""
    if not cases:
        return []
    language, document = solution.language, solution.document
    texts = [_arguments(solution, case) for case in cases]
    names = variables_in_call(",".join(texts), language)
    roots = [] if solution.is_variable else [solution.definition.statement]
    imports = [s for s in document.statements if s.kind == "import" and s.sets & names]
    if language == "r":  # What a package gives is known only for the document's own names.
        called = {name for text in texts for name in re.findall(r"([\w.]+)\(", text)}
        imports += [s for s in document.statements if s.kind == "import" and called]
    names &= document.writers.keys()
    statements = solution.select([*roots, *imports], names, given, len(document.statements))
    callee = (
        literal(None, language) if solution.is_variable else global_named(solution.name, language)
    )
    own = [
        Snippet(f"{helper('noting', language, callee)}({text}\n)", key, line=10**6 * (number + 1))
        for number, text in enumerate(texts)
    ]
    program = solution.program(statements)
    files = {path.name: path.read_bytes() for path in solution.file.data_files(texts)}
    program = replace(program, snippets=program.snippets + own, files=files | program.files)
    job = solution.job(program, given)
    for location, what in _failures(job).items():
        if location.file == key:
            raise Unsuitable(f"{key} for {solution.name}: case {location.line // 10**6} {what}.")
        if not any(s.kind == "import" and _holds(s, location) for s in statements):
            raise failure(location, f"the {key} of `{solution.name}` need this line, which", what)
    return _recorded(solution, job)


def _arguments(solution: Solution, case: WrittenCase) -> str:
    """A case as what stands between a call's brackets."""
    if isinstance(case, dict):
        sources = {name: _source(solution, value) for name, value in case.items()}
        return named(sources, solution.language)
    callees = "|".join([re.escape(solution.name).replace(r"\.", "[._]"), "list", "dict"])
    if call := re.fullmatch(rf"\s*(?:{callees})\s*\((.*)\)\s*", case, re.DOTALL):
        return call[1]
    return f"**{case}" if case.lstrip().startswith("{") and solution.language == "python" else case


def _source(solution: Solution, value: Any) -> str:
    """Text is an expression, unless it is one word that the document does not define."""
    if isinstance(value, str):
        is_word = re.fullmatch(r"[^\W\d][\w-]*|", value)
        if value in solution.document.writers or not is_word:
            return value
    return literal(value, solution.language)


def own_calls(solution: Solution, given: Mapping[str, Any]) -> list[LecturersCall]:
    """Some of the calls that the document makes. Its direct calls, if it has any."""
    name, language, document = solution.name, solution.language, solution.document
    uses = [use for use in solution.uses if not use.fault]
    direct = [use for use in uses if name in use.reads]
    uses = (direct or uses)[:_MOST_USES]
    if not uses:
        return []
    end = document.position[uses[-1]]
    statements = solution.select([solution.definition.statement, *uses], [], given, end)
    before = {}
    for number, statement in enumerate(statements):
        read = {n for later in statements[number + 1 :] for n in later.reads | later.body_reads}
        most = _MOST_DIRECT if direct else _MOST_INDIRECT
        if statement not in uses or read & (statement.sets | statement.changes):
            most = _MOST_INDIRECT if statement in direct else _ANY_NUMBER
        before[statement] = helper("allow", language, str(most))
    spelt = variable(name, language)
    after = {solution.definition.statement: f"{spelt} = {helper('recording', language, spelt)}"}
    job = solution.job(solution.program(statements, before, after), given)
    # A call that fails in the solution matters. A plot that fails around one does not.
    for location, what in _failures(job).items():
        if _ENOUGH not in what and any(_holds(s, location) for s in solution.functions):
            error = failure(location, f"`{name}`, as the document calls it,", what)
            raise with_earlier_causes(error, job, location)
    with loaded(job) as runner:
        for location in runner.skipped:
            raise failure(location, "this line", runner.failed[location])
    return _recorded(solution, job)


def _failures(job: LecturersJob) -> dict[Location, str]:
    with loaded(job) as runner:
        return runner.failed


def _holds(statement: Statement, location: Location) -> bool:
    cell = statement.cell
    is_within = 0 <= location.line - cell.line <= cell.text.count("\n")
    return is_within and (cell.file, cell.number) == (location.file, location.cell)


def _recorded(solution: Solution, job: LecturersJob) -> list[LecturersCall]:
    language, where = solution.language, solution.location
    passed = partial(PassedFunction.of, language=language, where=where, limits=solution.limits)
    sent = LecturersCode(job, solution.name, where).evaluate(helper("recorded", language), {})
    calls = []
    for call in decoded(sent, passed):
        if not isinstance(call["passed"] or {}, dict):
            raise Unsuitable(f"{where}: `{solution.name}` is called with an argument of no name.")
        calls.append(LecturersCall(call["passed"] or {}, call["defaults"] or {}))
    return calls
