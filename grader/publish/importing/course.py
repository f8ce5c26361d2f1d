"""Makes a course's files from a source notebook, once its solution has passed its own tests."""

import re
import tempfile
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path

from fairdraw.assignment.document import SourceDocument
from fairdraw.assignment.file import read_assignment
from fairdraw.assignment.imported.source import ImportedSource, skipped_commands
from fairdraw.checks.brief import listed
from fairdraw.errors import InputError, did_you_mean
from fairdraw.judge.confining import confined_plan
from fairdraw.judge.imported.running import NotebookRun
from fairdraw.judge.imported.scoring import stop
from fairdraw.judge.imported.solutions import require_a_pass, solution_run
from fairdraw.publish.importing.fragile import Fragile, fragile_tests
from fairdraw.publish.importing.support import SupportFiles, contents, support_of
from fairdraw.publish.proposed_text import quoted, title_of, toml_key, toml_list
from fairdraw.reports.files import write_atomically
from fairdraw.reports.text import worth
from fairdraw.sandbox.limits import Limits
from fairdraw.sandbox.sandbox import Sandbox
from fairdraw.submissions.program import Snippet
from fairdraw.submissions.text import decode

_FOOLABLE = (
    "As in {tool}, every one of these tests runs beside the student's code, which could be written"
    " to read it or fool it. fairdraw's own exercises do not."
)
#: A student's cell may take this many times as long as the whole solution. Otter sets no limit.
_HEADROOM = 5
_DELIMITER = re.compile(r"^c\.\w+\.(\w+_delimeter)(.*)", re.MULTILINE)


def imported_course(
    document: SourceDocument, source: ImportedSource, left_out: Collection[str]
) -> tuple[dict[str, str | bytes], list[str]]:
    """The course's files by name, and what the lecturer should know."""
    support, suite = support_of(document, source), source.suite
    for stray in sorted(set(left_out) - suite.groups.keys()):
        hint = did_you_mean(stray, suite.groups)
        raise InputError(f"--leave-out: {suite.name} has no question {stray} with tests.{hint}")
    sheet = partial(_assignment_file, document, source, support, left_out)
    files: dict[str, str | bytes] = {
        **contents(
            document.path.parent, [*support.handed_out, *support.for_grading, *source.student_files]
        ),
        suite.name: document.path.read_bytes(),
        "assignment.toml": sheet(),
    }
    run, fragile = _tried(document, files)
    files["assignment.toml"] = sheet(fragile, _HEADROOM * run.cpu_seconds)
    return files, list(_notes(document, source, support, left_out, run, fragile))


def require_a_source(document: SourceDocument, source: ImportedSource) -> None:
    """Refuse a notebook that its tool made for students, or whose markers are not the usual."""
    tool = source.suite.tool
    is_released = any("checksum" in str(b.metadata.get("nbgrader")) for b in document.whole.blocks)
    has_markers = any(line.role == "marker" for line in document.lines)
    has_checks = any(line.text.startswith("grader.check(") for line in document.lines)
    if (is_released and not has_markers) or (has_checks and not source.suite.groups):
        raise InputError(
            f"{document.path}: {tool} made this for students, and took out its solutions and hidden"
            " tests. Give the source notebook, which you wrote."
        )
    settings = document.path.resolve().parent.parent.parent / "nbgrader_config.py"
    text = decode(settings.read_bytes()) if tool == "nbgrader" and settings.is_file() else ""
    for setting, marker in _DELIMITER.findall(text):
        if not re.search("(BEGIN|END) (SOLUTION|HIDDEN TESTS|MARK SCHEME)", marker):
            raise InputError(
                f"{settings}: it sets {setting}, so a release would miss your markers. Use the"
                " usual ones, such as BEGIN SOLUTION, and take that line out."
            )


def _tried(
    document: SourceDocument, files: dict[str, str | bytes]
) -> tuple[NotebookRun, list[Fragile]]:
    """Run the solution as grading would, among these files alone."""
    with tempfile.TemporaryDirectory() as draft:
        for name, content in files.items():
            write_atomically(Path(draft, name), content)
        assignment = read_assignment(Path(draft))
        [suite] = assignment.suites
        with (
            confined_plan(assignment, [], trust_submissions=True) as (plan, _),
            Sandbox(plan) as sandbox,
        ):
            run = partial(solution_run, assignment=assignment, where=sandbox)
            first = run(suite)
            require_a_pass(suite, first, assignment)
            require_a_pass(
                suite, run(suite, seed=1), assignment, "passes its tests only in some runs"
            )
            return first, fragile_tests(document, suite, assignment.exercises, run)


def _notes(
    document: SourceDocument,
    source: ImportedSource,
    support: SupportFiles,
    left_out: Collection[str],
    run: NotebookRun,
    fragile: list[Fragile],
) -> Iterator[str]:
    suite = source.suite
    points = worth(
        round(sum(g.points for name, g in suite.groups.items() if name not in left_out), 6)
    )
    by_hand = f", and {worth(sum(source.manual.values()))} to mark by hand" if source.manual else ""
    yield f"From {suite.tool}: {points} from tests{by_hand}. Your solution passes those."
    if left_out:
        yield f"Left out: {listed([*left_out])}."
    yield _FOOLABLE.format(tool=suite.tool)
    skipped = skipped_commands(document.whole.blocks) if suite.language == "python" else []
    for note in [*source.notes, *skipped]:
        yield note[0].upper() + note[1:]
    for error in run.errors:
        yield f"{error.location or suite.name} {stop(error, True)}. The tests pass all the same."
    if run.needs:
        needs = listed([str(need) for need in run.needs])
        yield f"Install {needs}, or what students get wrong will be left ungraded."
    for each in fragile:
        offer = "assignment.toml has an exercise to put in its place."
        if not each.answers:
            offer = f"No exercise can be offered for it. {each.obstacle}".strip()
        yield f"{_place(each.test).capitalize()}: a test of {each.question} {each.flaw}. {offer}"
    if support.handed_out:
        yield f"Students get {listed(support.handed_out)}."
    if support.for_grading:
        yield f"Only grading gets {listed(support.for_grading)}."
    if unused := support.unused:
        some = unused if len(unused) <= 10 else [*unused[:9], f"{len(unused) - 9} more"]
        yield f"Not copied, as the notebook does not read them: {listed(some)}."


def _assignment_file(
    document: SourceDocument,
    source: ImportedSource,
    support: SupportFiles,
    left_out: Collection[str],
    fragile: Sequence[Fragile] = (),
    cpu_seconds: float = 0.0,
) -> str:
    suite, name = source.suite, quoted(source.suite.name)
    lines = [f"title = {quoted(title_of(document))}", f"document = {name}"]
    if cpu_seconds > Limits().cpu_seconds:
        lines.append(f"cpu_seconds = {cpu_seconds:.0f}  # For each cell: your solution is slow.")
    if support.handed_out:
        lines.append(f"data_files = {toml_list(support.handed_out)}")
    if support.for_grading:
        lines.append(f"grading_files = {toml_list(support.for_grading)}")
    lines += ["", f"[exercises]  # These tests are {suite.tool}'s, and run beside students' code."]
    for question, group in suite.groups.items():
        entry = f"{toml_key(question)} = {{ points = {group.points:.10g}, tests = {name} }}"
        switch = "# " if question in left_out else ""
        lines.append(f"{switch}{entry}  # {_place(group.tests[0].code)}")
        for each in fragile:
            if each.question == question and each.answers:
                lines += [f"# A test of that {each.flaw}.", "# In its place, you can have:"]
                share = f"{group.points / len(each.answers):.10g}"
                for answer in map(toml_key, each.answers):
                    lines.append(f"# {answer} = {{ points = {share}, solution = {name} }}")
    if source.manual:
        lines += ["", "[manual]"]
        lines += [f"{toml_key(item)} = {points:.10g}" for item, points in source.manual.items()]
    return "\n".join(lines) + "\n"


def _place(code: Snippet) -> str:
    return f"cell {code.cell}" if code.cell else f"line {code.line}"
