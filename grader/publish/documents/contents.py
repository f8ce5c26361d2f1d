"""What a lecturer's document asks, set against what the assignment file grades."""

import re
from collections.abc import Iterator

from fairdraw.assignment.document import Question, SourceDocument
from fairdraw.assignment.markers import Line
from fairdraw.assignment.paragraphs import paragraphs_of, possible_answers
from fairdraw.assignment.tasks import Assignment
from fairdraw.errors import InputError, did_you_mean
from fairdraw.publish.documents.statements import Statements, as_id, is_function
from fairdraw.publish.documents.stripping import StudentCopy, in_words

#: A shorter paragraph may well stand in the given prose too.
_TELLING_WORDS = 8


def contents(statements: Statements, questions: dict[str, Question]) -> dict[str, Line]:
    """The document's functions, and the questions that are not just those, each with its line."""
    found = {}
    of_functions: set[Line] = set()
    for statement, lines in statements.lines.items():
        if is_function(statement):
            found[min(statement.sets, default="")] = lines[0]
            of_functions.update(lines)
    for name, question in questions.items():
        if question.is_written or of_functions.isdisjoint(question.lines):
            found[name] = question.lines[0]
    return found


def require_agreement(assignment: Assignment, copy: StudentCopy) -> None:
    """Refuse a document that has gained or lost a question behind the assignment's back."""
    name = copy.source.path.name
    for link in copy.unlisted:
        raise InputError(
            f"{name}, {link.line.place}: grading would lack {link.name}, which this reads."
            " Add it to data_files."
        )
    if assignment.seen is None:
        return
    new = {
        item: line
        for item, line in _not_graded(assignment, copy).items()
        if item not in assignment.seen
    }
    problems = [
        f"{name} no longer has the question {item!r}. Rename it or delete it under [manual]."
        + did_you_mean(item, new)
        for item in assignment.manual
        if item in assignment.seen and item not in copy.questions
    ]
    for item, line in new.items():
        entry = f'[exercises]: "{item}" = {{ points = 1, solution = "{name}" }}'
        if item in copy.questions:
            entry = f'[manual]: "{item}" = 1'
        problems.append(
            f"{name}, {line.place}: {item} is new. To grade it, add under {entry}."
            " Otherwise add its name to `seen`, and see that any solution is marked."
        )
    if problems:
        raise InputError(" ".join(problems))


def ungraded(assignment: Assignment, copy: StudentCopy) -> Iterator[str]:
    """Sentences on what students are asked for no points, and on the functions that they get."""
    statements = copy.statements
    answers = statements.needed_by(s for id in assignment.exercises for s in statements.writers(id))
    marked = {
        x
        for item in assignment.manual
        if item in copy.questions
        for x in copy.questions[item].lines
    }
    asked, given = [], []
    for item, line in _not_graded(assignment, copy).items():
        own = statements.writers(item)
        if item not in copy.questions and not any(map(statements.has_solution, own)):
            given.append(f"{item} ({line.place})")
        elif answers.isdisjoint(own) and marked.isdisjoint(
            x for s in own for x in statements.lines[s]
        ):
            asked.append(f"{item} ({line.place})")
    if asked:
        yield f"Taken out, but not graded: {'; '.join(asked)}."
    if given:
        yield f"Students get these functions whole: {'; '.join(given)}."


def to_read_over(document: SourceDocument) -> Iterator[str]:
    """Sentences on the prose that may be an answer: what is withheld, and what goes out."""
    paragraphs = paragraphs_of(document.lines)
    if places := [each.lines[0].place for each in paragraphs if each.lines[0].role == "withheld"]:
        yield (
            f"Students do not get {in_words(places)} of the course's {document.path.name}, as that"
            " prose may give an answer away. Where they need it, delete BEGIN WITHHELD and END"
            " WITHHELD around it. If it has none, put the answer above it between SOLUTION markers."
        )
    if places := [each.lines[0].place for each in possible_answers(document.lines)]:
        yield (
            f"Read over {in_words(places)} of the course's {document.path.name}: students get that"
            " prose, and only you can tell whether it gives an answer or a derivation away. To hide"
            " some, put it between the lines <!-- BEGIN SOLUTION --> and <!-- END SOLUTION -->."
        )


def _not_graded(assignment: Assignment, copy: StudentCopy) -> dict[str, Line]:
    statements, graded = copy.statements, {*map(as_id, assignment.exercises)}
    answers = {x for id in graded for s in statements.writers(id) for x in statements.lines[s]}
    found = {}
    for item, line in contents(statements, copy.questions).items():
        question = copy.questions.get(item)
        is_an_exercise = question and not question.is_written and answers & {*question.lines}
        if not (is_an_exercise or item in assignment.manual or as_id(item) in graded):
            found[item] = line
    return found


def solution_texts(assignment: Assignment, copy: StudentCopy) -> Iterator[tuple[str, str]]:
    """The texts that no file of a release may hold, each with a phrase for what it is."""
    statements, name = copy.statements, copy.source.path.name
    answers = {s for id in assignment.exercises for s in statements.writers(id)}
    for statement, lines in statements.lines.items():
        if not (statement in answers or is_function(statement)):
            continue
        if not statements.has_solution(statement):
            continue
        body = lines[1:] if is_function(statement) else lines
        for own in body, [line for line in lines if line.is_solution]:
            texts = [line.text for line in own if line.role != "marker"]
            what = f"the solution at {lines[0].place} of {name}"
            if any(line.is_solution for line in own):
                yield "\n".join(texts).rstrip("}"), what
                yield "\n".join(re.sub("#.*", "", text) for text in texts).rstrip("}"), what
    for paragraph in paragraphs_of(copy.source.lines):
        words = re.findall(r"\b[^\W\d]{2,}\b", re.sub(r"\$+[^$]*\$+", "", paragraph.text))
        if paragraph.is_prose and paragraph.has_solution and len(words) >= _TELLING_WORDS:
            yield paragraph.text, f"the answer at {paragraph.lines[0].place} of {name}"
