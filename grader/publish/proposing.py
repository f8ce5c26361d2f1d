"""Makes a course folder from a lecturer's own document, and proposes its assignment file."""

import tempfile
import textwrap
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from fairdraw.assignment.document import Question, SourceDocument, stated_points
from fairdraw.assignment.imported.reading import read_source
from fairdraw.assignment.markers import Line
from fairdraw.assignment.solutions.survey import Proposal, survey
from fairdraw.errors import InputError, did_you_mean
from fairdraw.publish.documents.contents import contents, to_read_over
from fairdraw.publish.documents.links import links_in
from fairdraw.publish.documents.statements import Statements, gives_result, is_function
from fairdraw.publish.documents.unmarked import guess_solutions, named_in, named_in_prose
from fairdraw.publish.importing.course import imported_course, require_a_source
from fairdraw.publish.proposed_text import quoted, title_of, toml_key, toml_list
from fairdraw.publish.scaffold import course_files, require_empty
from fairdraw.reports.files import write_atomically
from fairdraw.reports.text import points
from fairdraw.submissions.blocks import FORMATS
from fairdraw.submissions.documents import extension
from fairdraw.submissions.statements import Statement

_KINDS = {
    "values": "judged by its values",
    "sampler": "judged by the law of its draws",
    "estimator": "judged as a random estimate",
    "chain": "judged as a Markov chain",
    "kernel": "judged as a Markov kernel",
}


def write_course_from(source: Path, folder: Path, left_out: Collection[str] = ()) -> list[str]:
    """Write the folder. Returns what the lecturer should know, a line at a time."""
    require_empty(folder)
    document = SourceDocument(source)
    if imported := read_source(document):
        require_a_source(document, imported)
    if imported and imported.suite.groups:
        files, notes = imported_course(document, imported, left_out)
    else:
        files, notes = _proposed(document, left_out, imported.manual if imported else {})
    for name, content in {".gitignore": course_files()[".gitignore"], **files}.items():
        write_atomically(folder / name, content)
    return notes


def _proposed(
    original: SourceDocument, left_out: Collection[str], stated: dict[str, float]
) -> tuple[dict[str, str | bytes], list[str]]:
    """The course's files by name, with the document and assignment.toml, and the notes.

    `stated` are the points that Otter's or nbgrader's settings give to questions.
    """
    name, home = original.path.name, original.path.parent
    content, document, statements = _with_markers(original)
    asked = _asked_for(document, statements)
    for stray in set(left_out).difference(statements.names):
        raise InputError(f"--leave-out: {name} has no {stray}.{did_you_mean(stray, asked)}")
    proposals = survey(original, asked.difference(left_out))
    exercises = _usable(proposals, original.path)
    obstacles = [f"No exercise is made of {e.name}. {e.obstacle}" for e in proposals if not e.kind]

    questions = document.questions()
    answers = {each.name: _lines_of(each.name, statements) for each in exercises}
    manual = _marked_by_hand(questions, statements, answers)
    worth = _points(questions, answers, manual, stated)
    linked, data_files, problems = _files_named_in(original)
    data_files += [file for each in exercises for file in each.data_files]

    sheet = [
        f"title = {quoted(title_of(document))}",
        f"document = {quoted(name)}",
        *([f"data_files = {toml_list(dict.fromkeys(data_files))}"] if data_files else []),
        "",
        "# What the document holds. `release` stops at a function or a question that is neither",
        "# here nor graded below, so that none goes out unnoticed.",
        f"seen = {toml_list(contents(statements, questions))}",
    ]
    for each in exercises:
        sheet += ["", *_entry(each, worth[each.name], name)]
    if manual:
        sheet += [
            "",
            "[manual]  # Marked by hand. The prompts and model answers are the document's.",
        ]
        sheet += [f"{toml_key(item)} = {points(worth[item])}" for item in manual]

    files: dict[str, str | bytes] = {f: (home / f).read_bytes() for f in [*linked, *data_files]}
    files |= {name: content, "assignment.toml": "\n".join(sheet) + "\n"}
    notes = [f"Exercise {e.name} ({e.location}): {_described(e)}." for e in exercises]
    if assuming := [each.name for each in exercises if each.assumptions]:
        notes.append(f"See in assignment.toml what was assumed of {', '.join(assuming)}.")
    notes += [f"Marked by hand: {'; '.join(manual)}."] if manual else []
    notes += [*obstacles, *problems]
    if data_files:
        notes.append(f"Students get these data_files: {', '.join(dict.fromkeys(data_files))}.")
    if document is not original:
        notes.append(
            f"The solutions were not marked, so the course's {name} has BEGIN SOLUTION and END"
            " SOLUTION around what look like them. That is a guess: read all that lies outside"
            " them, code and comments too, since students get it."
        )
    return files, [*notes, *to_read_over(document)]


def _with_markers(original: SourceDocument) -> tuple[bytes, SourceDocument, Statements]:
    """The document as the course keeps it. Each guess is written in, for the lecturer to mend."""
    statements = Statements(original)
    if not original.has_marked_code:
        guess_solutions(original, statements)
    if not any(line.is_guessed for line in original.lines):
        return original.path.read_bytes(), original, statements
    content = original.with_markers().encode()
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, original.path.name)).write_bytes(content)
        document = SourceDocument(path)
    return content, document, Statements(document)


def _asked_for(document: SourceDocument, statements: Statements) -> set[str]:
    """The names that are set in solutions, less those that are only steps on the way."""
    solutions = [s for s in statements.lines if statements.has_solution(s) and not s.cell.dormant]
    given = [s for s in statements.lines if not statements.has_solution(s)]
    in_prose = named_in_prose(document)
    shown = in_prose | {name for s in given for name in s.reads | s.body_reads}
    helpers = {name for s in solutions for name in s.body_reads - s.sets}
    in_block = Counter(s.cell.number for s in solutions if not is_function(s))
    asked = set()
    for statement in solutions:
        if is_function(statement):
            served = _helpers_beside(statement, solutions, document, statements)
            is_step = statements.is_hidden(statement) and statement.sets & served - shown
            asked |= statement.sets if gives_result(statement) and not is_step else set()
            continue
        first = statements.lines[statement][0]
        is_alone = first.role == "value" or in_block[statement.cell.number] == 1
        for name in (statement.sets | statement.changes) & statements.names:
            # A name that serves several questions, as `x` does, is the answer to none.
            setters = [s for s in statements.writers(name) if name in s.sets and not s.cell.dormant]
            is_reused = len({s.cell.number for s in setters}) > 1 and name not in in_prose
            is_shown = name in shown and not _is_only_a_step(name, statement, document, statements)
            if not is_reused and (is_shown or (is_alone and name in statement.sets - helpers)):
                asked.add(name)
    return asked


def _helpers_beside(
    function: Statement,
    solutions: list[Statement],
    document: SourceDocument,
    statements: Statements,
) -> set[str]:
    """The names that the functions of its own question call.

    A function that only later questions build on is still the answer to its own, if it has one.
    """
    own = statements.lines[function]
    for question in document.questions().values():
        if own[0] in question.lines and question.prompt and own[0].role != "unprompted":
            lines = set(question.lines)
            solutions = [s for s in solutions if lines.intersection(statements.lines[s])]
    return {name for s in solutions for name in s.body_reads - s.sets}


def _is_only_a_step(
    name: str, setter: Statement, document: SourceDocument, statements: Statements
) -> bool:
    """Whether a variable leads on to another, and its own question does not ask for it.

    The `x` that another question's prose or an earlier plot speaks of is another `x`.
    """
    every, own = list(statements.lines), statements.lines[setter]
    readers = [s for s in every[every.index(setter) + 1 :] if name in s.reads | s.body_reads]
    if not all(map(statements.has_solution, readers)):
        return False
    prompts = [it.prompt for it in document.questions().values() if {*own} & {*it.lines}]
    leads_on = any(s.sets and name not in s.sets and name in s.reads for s in readers)
    return leads_on and name not in named_in("\n".join(prompts))


def _usable(proposals: list[Proposal], path: Path) -> list[Proposal]:
    """Those that make exercises. There must be one, and no solution may be broken."""
    if broken := [each for each in proposals if each.is_broken]:
        causes = " ".join(dict.fromkeys(each.obstacle for each in broken))
        options = " ".join(f"--leave-out {each.name}" for each in broken)
        raise InputError(f"{causes} Nothing was written. Mend that, or add: {options}")
    if not any(each.kind for each in proposals):
        advice = "Define a function, or end the line of a variable with # SOLUTION."
        causes = " ".join(each.obstacle for each in proposals) or advice
        raise InputError(f"{path}: it has no solution that makes an exercise. {causes}")
    return [each for each in proposals if each.kind]


def _lines_of(name: str, statements: Statements) -> set[Line]:
    return {line for each in statements.writers(name) for line in statements.lines[each]}


def _marked_by_hand(
    questions: dict[str, Question], statements: Statements, answers: dict[str, set[Line]]
) -> list[str]:
    """The questions that ask for words, or for code that no exercise's answer uses."""
    needed = statements.needed_by(s for name in answers for s in statements.writers(name))
    graded = {line for statement in needed for line in statements.lines[statement]}
    return [name for name, it in questions.items() if it.is_written or graded.isdisjoint(it.lines)]


def _points(
    questions: dict[str, Question],
    answers: dict[str, set[Line]],
    manual: list[str],
    stated: dict[str, float],
) -> dict[str, float]:
    """What a prompt or a heading says that it is worth, shared among its items. Otherwise 1."""
    shares: dict[tuple[object, float], list[str]] = defaultdict(list)
    for name, question in questions.items():
        heading = question.heading.text if question.heading else ""
        own = stated.get(name, stated_points(question.prompt.removeprefix(heading)))
        if (total := stated_points(heading) if own is None else own) is not None:
            items = shares[question.heading if own is None else name, total]
            items += [each for each, lines in answers.items() if lines & {*question.lines}]
            items += [name] if name in manual else []
    worth = dict.fromkeys([*answers, *manual], 1.0)
    for (_, total), items in shares.items():
        worth |= {item: total / len(set(items)) for item in items}
    return worth


def _files_named_in(document: SourceDocument) -> tuple[list[str], list[str], list[str]]:
    """All that are in its folder, those that students' code needs, and why others stay behind."""
    home = document.path.parent
    links = [link for link in links_in(document.lines, home) if link.name != document.path.name]
    saved = {link.name for link in links if link.is_saved}
    data_files = []
    for link in links:
        is_read = link.line.block.kind == "code" and not link.is_picture
        # Code is handed out only on the lecturer's word, which markers are.
        is_given = link.line.role == "given" and document.has_marked_code
        is_private = extension(link.name) in FORMATS and not is_given
        is_private |= link.line.role in ("test", "scheme", "private", "comment")
        is_private |= link.is_named_as_answer or link.name in saved
        if is_read and not (link.problem or is_private):
            data_files.append(link.name)
    problems = [
        f"{link.line.place.capitalize()}: {link.name} is not carried over, as {link.problem}."
        for link in links
        if link.problem
    ]
    return [link.name for link in links if not link.problem], data_files, problems


def _described(proposal: Proposal) -> str:
    return f"a {'variable' if proposal.is_variable else 'function'}, {_KINDS[proposal.kind or '']}"


def _entry(proposal: Proposal, worth: float, document: str) -> Iterator[str]:
    yield f"[exercises.{toml_key(proposal.name)}]  # It is {_described(proposal)}."
    yield f"points = {points(worth)}"
    yield f"solution = {quoted(document)}"
    if proposal.kind == "kernel":
        yield 'kind = "kernel"'
    remarks = [f"Its cases are your own calls, such as {call}" for call in proposal.calls[:1]]
    remarks += [f"Students' code is given {', '.join(proposal.given)}"] if proposal.given else []
    remarks += [f"Not checked: {proposal.unchecked}"] if proposal.unchecked else []
    yield from (f"# {textwrap.shorten(remark, 98, placeholder=' ...')}" for remark in remarks)
    for assumption in proposal.assumptions:
        yield from (f"# {line}" for line in textwrap.wrap(f"Assumed: {assumption}", 98))
