"""Finds the data that students' code must be given, since it could not make the same itself.

Data that the document simulates is such: another language, or one more draw above it, gives other
numbers. Which statements draw is seen by running them, and counting the random numbers used.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from fairdraw.assignment.solutions.functions import LecturersCode, PassedFunction
from fairdraw.assignment.solutions.helper_calls import (
    decoded,
    global_named,
    helper,
    mapping,
    opaque_in,
    same,
)
from fairdraw.assignment.solutions.solution_file import Solution, require_loading, seeding_in
from fairdraw.assignment.solutions.workers import SolutionFailed, Unsuitable, failure
from fairdraw.errors import did_you_mean
from fairdraw.reports.records import Location
from fairdraw.submissions.statements import Statement


class Simulated(NamedTuple):
    """The names that a solution reads, and whose values are drawn at random."""

    #: The data that students' code is given.
    data: dict[str, Any]
    #: Data that is drawn without a seed, with where that is.
    unseeded: dict[str, Location]
    #: Those that it is part of a variable's answer to draw.
    own: list[str]


def stated_data(solution: Solution, names: Sequence[str]) -> dict[str, Any]:
    """The values that the document has for the names under `given`."""
    writers = solution.document.writers
    for name in names:
        if name not in writers or name == solution.name:
            hint = did_you_mean(name, writers.keys() - {solution.name})
            raise Unsuitable(f"given: {solution.file.path.name} has nothing named {name}.{hint}")
    return _values(solution, names, seed=0) if names else {}


def simulated_data(
    solution: Solution, known: Mapping[str, Any], is_stated_random: bool
) -> Simulated:
    """The random values that the solution reads, other than those that are `known`.

    A variable's own simulation looks the same as its data, so markers or a stated kind must tell
    them apart.
    """
    statements = solution.statements(known)
    drawn: dict[str, Statement] = {}
    own: list[str] = []
    for statement, count in _counts(solution, statements, known).items():
        others = [each for each in statements if each is not statement]
        read = {name for each in others for name in each.reads | each.body_reads}
        written = statement.sets | statement.changes
        writers = solution.document.writers
        names = [n for n in sorted(written & read) if count and writers[n][0].kind != "import"]
        is_given = solution.file.is_given(statement)
        if is_given or not solution.is_variable:
            drawn |= dict.fromkeys(names, statement)
        elif is_given is False or is_stated_random or solution.name in written:
            own += [name for name in names if name != solution.name and name not in own]
        elif names:
            raise Unsuitable(
                f"{statement.location}: `{solution.name}` depends on `{names[0]}`, which is drawn"
                f' at random. If that is data which students are given, add given = ["{names[0]}"].'
                ' If to draw it is part of the answer, add kind = "estimator", or "sampler" or'
                ' "chain" if the answer holds draws.'
            )
    if not drawn:
        return Simulated({}, {}, own)
    values, again = (_values(solution, list(drawn), seed) for seed in (0, 1))
    unseeded = {name: drawn[name].location for name in drawn if not same(values[name], again[name])}
    if unseeded and solution.is_variable:
        raise drawn_anew(solution.name, unseeded)
    return Simulated({name: values[name] for name in values if name not in unseeded}, unseeded, own)


def drawn_anew(reader: str, unseeded: Mapping[str, Location]) -> SolutionFailed:
    name, location = next(iter(unseeded.items()))
    cause = f"it reads `{name}`, which is drawn anew in each run. Set a seed above this line"
    return failure(location, f"`{reader}` is not repeatable:", cause)


def _may_draw(statement: Statement) -> bool:
    """Whether it may draw. By its syntax, even `c(rnorm(40), rnorm(60))` is a constant."""
    return statement.kind in ("code", "constant")


def _counts(
    solution: Solution, statements: list[Statement], known: Mapping[str, Any]
) -> dict[Statement, int]:
    """How many random numbers each statement uses."""
    running = [statement for statement in statements if _may_draw(statement)]
    if solution.is_variable:
        running = [statement for statement in running if statement is not statements[-1]]
    if not running:
        return {}
    language, needed = solution.language, statements[: statements.index(running[-1]) + 1]
    before = dict.fromkeys(running, helper("start", language))
    after = dict.fromkeys(running, helper("note_drawn", language))
    job = solution.job(solution.program(needed, before, after), known)
    require_loading(job, needed, solution.name)
    code = LecturersCode(job, solution.name, solution.location)
    counts = decoded(code.evaluate(helper("all_drawn", language), {}))
    return dict(zip(running, counts, strict=True))


def _values(solution: Solution, names: Sequence[str], seed: int) -> dict[str, Any]:
    """What the names hold when the document is run, in a worker that starts from this seed."""
    language, needed = solution.language, solution.select([], names, ())
    statements = solution.select(_since_seeding(solution, needed), names, ())
    job = solution.job(solution.program(statements), {}, seed=seed)
    code = LecturersCode(job, solution.name, solution.location)
    wanted = mapping({name: global_named(name, language) for name in names}, language)
    require_loading(solution.job(solution.program(needed), {}), needed, solution.name)

    def passed(fields: dict[str, Any]) -> PassedFunction:
        return PassedFunction.of(fields, language, solution.location, solution.limits).given()

    values: dict[str, Any] = decoded(code.evaluate(helper("encoded", language, wanted), {}), passed)
    for name, value in values.items():
        if opaque := opaque_in(value):
            raise Unsuitable(
                f"{solution.document.writers[name][-1].location}: `{name}` cannot be given to"
                f" students' code, since it holds a {opaque.kind}."
            )
    return values


def _since_seeding(solution: Solution, needed: list[Statement]) -> list[Statement]:
    """All that runs between a needed statement and the seed above it, since any of it may draw."""
    document, found = solution.document, []
    running = [s for s in document.statements if _may_draw(s) and not s.cell.dormant]
    seedings = [s for s in running if seeding_in(s.snippet)]
    for statement in needed:
        end = document.position[statement]
        starts = [document.position[s] for s in seedings if document.position[s] < end]
        if _may_draw(statement) and starts:
            found += [s for s in running if starts[-1] <= document.position[s] < end]
    return [statement for statement in found if not statement.fault]
