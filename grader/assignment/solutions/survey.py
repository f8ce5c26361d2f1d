"""Says what exercise each function and variable of a lecturer's document would make."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from fairdraw.assignment.document import SourceDocument
from fairdraw.assignment.solutions.declaring import assumptions, declared, unchecked
from fairdraw.assignment.solutions.helper_calls import identifier
from fairdraw.assignment.solutions.observing import observe
from fairdraw.assignment.solutions.options import Kind, SolutionOptions
from fairdraw.assignment.solutions.solution_file import SolutionFile
from fairdraw.assignment.solutions.workers import SolutionFailed, Unsuitable
from fairdraw.checks.calls import show_call
from fairdraw.reports.records import Location
from fairdraw.sandbox.limits import Limits
from fairdraw.submissions.scripts import is_placeholder


@dataclass(frozen=True)
class Proposal:
    #: As the document spells it, which also serves as its key under [exercises].
    name: str
    location: Location
    is_variable: bool
    #: None if it makes no exercise. `obstacle` then says why, with the line.
    kind: Kind | None = None
    obstacle: str = ""
    #: Whether that is because it fails, never finishes or is not repeatable.
    is_broken: bool = False
    #: Its default cases, and the parts of its result that would not be judged.
    calls: list[str] = field(default_factory=list)
    unchecked: str = ""
    #: The simulated data that students' code would be given.
    given: list[str] = field(default_factory=list)
    #: What was taken for granted that only the lecturer can know, with what to do if it is not so.
    assumptions: list[str] = field(default_factory=list)
    #: The files that students' code must be able to read, by their path from the document.
    data_files: list[str] = field(default_factory=list)


def survey(
    path: Path | SourceDocument, names: Collection[str] | None = None, limits: Limits | None = None
) -> list[Proposal]:
    """A proposal for each of these names, by default for all, in the document's order.

    This runs the document's code, in confined workers where the host has them.
    """
    file, proposals = SolutionFile(path if isinstance(path, Path) else path.path), []
    file.source = None if isinstance(path, Path) else path
    for document in file.documents:
        found = {}
        for name, writers in document.writers.items():
            written = [
                s for s in writers if not is_placeholder(s) and s.cell.file == file.path.name
            ]
            if written and written[-1].kind not in ("import", "stub"):
                found[name] = written[-1]
        for name in sorted(found, key=lambda name: (document.position[found[name]], name)):
            if names is None or name in names:
                blank = Proposal(name, found[name].location, found[name].kind != "function")
                proposals.append(_proposal(file, blank, limits or Limits()))
    return proposals


def _proposal(file: SolutionFile, blank: Proposal, limits: Limits) -> Proposal:
    name, is_variable = blank.name, blank.is_variable
    options = SolutionOptions(solution=file.path.name)
    try:
        observed = observe(file, name, options, limits)
        exercise = declared(observed, options, identifier(name), ())
    except (SolutionFailed, Unsuitable) as error:
        return replace(blank, obstacle=str(error), is_broken=isinstance(error, SolutionFailed))
    except (TypeError, ValueError) as error:
        return replace(blank, obstacle=f"{blank.location}: {error}.")
    return replace(
        blank,
        location=observed.solution.location,
        kind=observed.form.kind,
        calls=[] if is_variable else [show_call(exercise.brief, case) for case in exercise.cases],
        unchecked=unchecked(observed),
        given=list(observed.given),
        assumptions=assumptions(observed),
        data_files=[
            each.relative_to(file.path.parent).as_posix()
            for each in file.data_files(observed.texts)
        ],
    )
