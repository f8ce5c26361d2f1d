"""Decides which prose students get of a document that holds solutions and has no markers.

No wording tells a derivation from a formula that is given, but its place does: an answer cannot
come before its task. So students get the tasks, and what leads up to a task from the start of its
section or its cell. All other prose is withheld, until the lecturer takes its markers away.
"""

import re
from collections.abc import Collection, Iterator

from fairdraw.assignment.document import stated_points
from fairdraw.assignment.markers import Line
from fairdraw.assignment.paragraphs import Paragraph, paragraphs_of

_PART = re.compile(r"\W*(?:Part \W?[a-h]\b|[a-h]\) |\d[\d.]*\W{0,2}\))")
_HINT = re.compile(r"\W*Hint")
_SETS_THE_SCENE = re.compile(r"(?:Now,? )?(?:let|suppose|consider|assume) ", re.IGNORECASE)
#: Orders beyond a paragraph's `sets_task`, which is stricter because a task ends an answer.
_ORDER = re.compile(
    r"(?:^|[.:)*] +|^(?:using|for|with|given|from|based on|starting) [^.]*, )[\W\d_]*"
    r"(?:obtain|determine|modify|extend|adapt|change|edit|convert|evaluate|apply|perform|produce"
    r"|build|test|investigate|study|choose|give|return|print|count|generali[sz]e|estimate|compute"
    r"|calculate|find|plot|simulate|generate) (?!of |is )"
    r"|\b(?:you|your \w+|the function) (?:should|must|needs?) (?!see|get|find|obtain|notice)",
    re.IGNORECASE,
)
#: To give a name a number, as in "n = 1000", is no equation.
_EQUATION = re.compile(r"=(?! ?\d[\d.,^{}]*(?:[$`]|[.,]?$| [a-z]{2}))|\\(?:propto|approx|sim)\b")
#: An equation, or another formula that works something out.
_WORKING = re.compile(rf"{_EQUATION.pattern}|\\(?:sqrt|frac|log)\b|/ ?\\")
_FORMULA = re.compile(r"\$\$|\\\[|\\begin")
_ENDS_SENTENCE = re.compile(r"[.?!](?:[\s$*_)]|\\\]|\\end\{[\w*]+\})*$")
_LEADS_TO_ITS_ANSWER = re.compile(r"\b(?:derive|find|calculate|compute|solve)\b[^.]*$", re.I)
#: Below every level of heading come "Problem 2", and then "(b)" or "2.1)".
_NUMBERED_LEVEL, _PART_LEVEL = 7, 8


def withhold_unsure_prose(lines: list[Line], answers: Collection[str]) -> None:
    """Mark it, once the solutions among the code are known. `answers` are the names they make."""
    paragraphs = []
    for each in paragraphs_of(lines):
        if each.has_solution or (each.is_given_prose and not each.is_label):
            paragraphs.append(each)
    if not any(each.has_solution and not each.is_prose for each in paragraphs):
        return
    namings = set(_namings(paragraphs, answers))
    orders = {each for each in paragraphs if not each.has_solution and _gives_order(each)}
    tasks = orders | {each for each in namings if not _WORKING.search(each.text)}
    safe = set(_safe(paragraphs, tasks, plain_tasks=orders & namings))
    for paragraph in paragraphs:
        if paragraph.is_given_prose and paragraph not in safe:
            for line in paragraph.lines:
                line.role, line.is_guessed = "withheld", True


def _namings(paragraphs: list[Paragraph], answers: Collection[str]) -> Iterator[Paragraph]:
    """Those that first name an answer which is yet to come, as a task does in any language."""
    unnamed = set(answers)
    for paragraph in paragraphs:
        text = paragraph.unwrapped
        if paragraph.has_solution:
            unnamed -= set(re.findall(r"[\w.]+", text))
        elif not paragraph.heading:
            named = unnamed.intersection(re.findall(r"`([\w.]+)[`(]", text))
            unnamed -= named
            if named and not _EQUATION.search(text):
                yield paragraph


def _gives_order(paragraph: Paragraph) -> bool:
    if paragraph.heading:  # "Sample size" is no order.
        return paragraph.asks
    text = paragraph.unwrapped
    return paragraph.sets_task or bool(_ORDER.search(text)) or stated_points(text) is not None


def _safe(
    paragraphs: list[Paragraph], tasks: Collection[Paragraph], plain_tasks: Collection[Paragraph]
) -> Iterator[Paragraph]:
    """Those of the given paragraphs that cannot be answers. The others here are solutions."""
    level, has_begun, is_safe = 0, False, True
    #: The latest task or solution in this section, and the prose right above.
    latest: Paragraph | None = None
    above: Paragraph | None = None
    for place, paragraph in enumerate(paragraphs):
        if paragraph.has_solution:
            latest, above, has_begun = paragraph, None, True
            continue
        if own_level := _level(paragraph):
            level, latest, above = own_level, None, None
        follows_task = latest is not None and not latest.has_solution
        if paragraph.heading or _HINT.match(paragraph.text):
            is_safe = True
        elif above and _completes(paragraph, above):
            pass  # It goes where the start of its sentence goes.
        elif latest and follows_task and is_safe and _share_a_cell(paragraph, latest):
            rest = [each for each in paragraphs[place:] if _share_a_cell(each, paragraph)]
            is_safe = any(each in tasks for each in rest) or not _WORKING.search(paragraph.text)
        elif paragraph in tasks:
            # A derivation gives orders too, as in "First, solve u = F(x)".
            may_derive = follows_task and _WORKING.search(paragraph.text)
            is_safe = paragraph in plain_tasks or not may_derive
        elif latest and (follows_task or not _SETS_THE_SCENE.match(paragraph.text)):
            is_safe = False
        else:
            is_safe = _leads_to_task(paragraphs[place + 1 :], tasks, level if has_begun else 0)
        if paragraph in tasks:
            latest, has_begun = paragraph, True
        above = None if paragraph.heading else paragraph
        if is_safe:
            yield paragraph


def _level(paragraph: Paragraph) -> int:
    """The level of the section that a paragraph starts, or 0."""
    if paragraph.heading:
        return paragraph.heading[0]
    if _PART.match(paragraph.text):
        return _PART_LEVEL
    if paragraph.is_numbered and not _HINT.match(paragraph.text):
        return _NUMBERED_LEVEL
    return 0


def _share_a_cell(one: Paragraph, other: Paragraph) -> bool:
    """Whether they stand in one cell of a notebook, where an answer usually gets its own."""
    block = one.lines[0].block
    return block.number is not None and block is other.lines[0].block


def _leads_to_task(following: list[Paragraph], tasks: Collection[Paragraph], level: int) -> bool:
    """Whether a task comes before any solution does, and before a section of this level ends."""
    for paragraph in following:
        if paragraph.has_solution or 0 < _level(paragraph) <= level:
            return False
        if paragraph in tasks:
            return True
    return False


def _completes(paragraph: Paragraph, above: Paragraph) -> bool:
    """Whether it goes on with a sentence, as the formula after "Draw from" does.

    One after "Find" or "Derive" may be the result, so it does not count.
    """
    if _ENDS_SENTENCE.search(above.text) or _LEADS_TO_ITS_ANSWER.search(above.text.strip()):
        return False
    if _FORMULA.match(paragraph.text) and _FORMULA.match(above.text):
        return False
    return paragraph.may_continue
