"""The paragraphs of a lecturer's document, and which of those that no marker covers are answers.

An answer that is labelled as one always counts. Where a document has no markers or labels at all,
its English is the only guide: what follows a question and sets no task is taken for the answer.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from fairdraw.assignment.markers import Line, Role, by_block
from fairdraw.submissions.headings import heading_in

_EMPHASIS = r"(?:[*_]{1,3}|</?(?:b|strong|em)>)"
_LABEL = re.compile(
    rf"[ >]*{_EMPHASIS}?(?:(?:Model|Suggested) [as]|[AS])(?i:nswer|olution)s?"
    rf"(?: [(]?(?:[\d.]+[a-z]?|[a-z])[)]?)? ?(?:[:.] ?{_EMPHASIS}?|{_EMPHASIS}[:.]?|$)"
)
#: A number whose full stop is escaped, so that Markdown makes no list of it, is a problem's.
_PROBLEM = re.compile(
    rf"[ >]*{_EMPHASIS}?(?:(?:Question|Exercise|Problem|Task|Q) ?[\d(:]|\d+ ?\\\.)"
)
_NUMBERED = re.compile(rf"{_PROBLEM.pattern}|[ >]*{_EMPHASIS}?(?:Part ?[\d(:]|Hint|\(?[a-h]\) )")
_ITEM = re.compile(rf"[ >]*{_EMPHASIS}?\(?(\d\d?)[.)]{_EMPHASIS}? ")
_FIRST_PART = re.compile(rf"[ >]*{_EMPHASIS}?(?:(?:Part )?\(?a\)|1 ?\\\.)")
_WRITTEN = (
    "explain|discuss|comment|derive|prove|show (?:that|how|why)|compare|describe|interpret"
    "|justify|argue|motivate"
)
_CODED = (
    "write|implement|plot|compute|calculate|estimate|generate|simulate|use|find|draw|run|store"
    "|report|verify|check|repeat|define|fit|make|create|sample|complete|fill in|hand in|submit"
    "|construct|develop|provide"
)
#: An order stands first in a sentence, or after a few words such as "Then," or "(b)".
_LEAD = "now|then|next|finally|also|first|briefly|please|you (?:must|will|are to)|your task is to"
_START = rf"(?:^|[.:)*] +|\$\$ |\n)[\W\d_]*(?:(?i:{_LEAD}),? )?"
_ASKS = re.compile(rf"(?:{_START}|\band )(?i:{_WRITTEN})\b|\w[$`)]?\?(?!\w)")
_SETS_TASK = re.compile(rf"{_START}(?i:{_CODED}) |, (?:write|implement) an? ")
_REPORTS = re.compile(
    r"\b(?:we|I|one) (?:can |clearly )*(?:see|saw|observe|notice|conclude|find|found|g[eo]t|obtain)"
    r"|\bas expected|\bcan be (?:seen|observed)|\b(?:plot|figure|histogram|result)s? (?:\w+ )?show",
    re.IGNORECASE,
)
_CONTINUES = re.compile(r"\s*(?:\$\$|\\\[|\\begin|[-*+] |\d+[.)] |\||!\[|[a-z])")


@dataclass(eq=False)
class Paragraph:
    """A run of prose in one role, a heading, or a whole block of code."""

    lines: list[Line]

    @cached_property
    def text(self) -> str:
        return "\n".join(line.plain for line in self.lines)

    @property
    def is_prose(self) -> bool:
        return self.lines[0].block.kind == "text"

    @property
    def is_given_prose(self) -> bool:
        """Whether it belongs to the sheet, although a starter may lack it."""
        return self.is_prose and self.lines[0].role in ("given", "withheld")

    @property
    def has_solution(self) -> bool:
        return any(line.is_solution for line in self.lines)

    @cached_property
    def heading(self) -> tuple[int, str] | None:
        """Its level and title, if it is one."""
        return heading_in(self.text) if self.is_prose else None

    @property
    def is_label(self) -> bool:
        """Whether it is no more than a word such as "Solution"."""
        return bool(_LABEL.fullmatch((self.heading[1] if self.heading else self.text).strip()))

    @property
    def asks(self) -> bool:
        """Whether it asks for words."""
        return bool(_ASKS.search(self.unwrapped))

    @property
    def sets_task(self) -> bool:
        return self.asks or bool(_SETS_TASK.search(self.unwrapped))

    @property
    def is_numbered(self) -> bool:
        return bool(_NUMBERED.match(self.unwrapped))

    @property
    def starts_problem(self) -> bool:
        return bool(_PROBLEM.match(self.unwrapped))

    @property
    def may_continue(self) -> bool:
        """Whether it can be the rest of a sentence, as a formula or a list can."""
        return bool(_CONTINUES.match(self.text))

    @cached_property
    def unwrapped(self) -> str:
        """Only a line that starts the paragraph starts a sentence for certain."""
        return " ".join(self.text.split())


def paragraphs_of(lines: list[Line]) -> list[Paragraph]:
    paragraphs = []
    for own in by_block(lines):
        runs = _runs_of_prose(own) if own[0].block.kind == "text" else [own]
        paragraphs += [Paragraph(run) for run in runs if run]
    return paragraphs


def _runs_of_prose(lines: list[Line]) -> Iterator[list[Line]]:
    run: list[Line] = []
    is_fenced = False
    for line in lines:
        if line.role in ("marker", "comment"):
            continue
        is_heading = line.text.startswith("#") and not is_fenced
        is_blank = not (line.text.strip() or is_fenced)
        is_label = _LABEL.match(line.plain) and not is_fenced
        if is_blank or is_heading or is_label or (run and run[-1].role != line.role):
            yield run
            run = []
        if is_heading:
            yield [line]
        elif not is_blank:
            run.append(line)
        is_fenced ^= line.text.lstrip().startswith(("```", "~~~"))
    yield run


def mark_labelled_answers(lines: list[Line]) -> None:
    """Take what follows "**Solution:**", or stands under such a heading, for a solution."""
    paragraphs = paragraphs_of(lines)
    has_marked_code = any(line.is_solution and line.block.kind == "code" for line in lines)
    title = next((each for each in paragraphs if each.heading), None)
    for place, label in enumerate(paragraphs):
        is_label = label.is_label or _LABEL.match(label.text)
        if not (label.is_given_prose and is_label) or (label is title and label.text[:2] == "# "):
            continue
        sure, unsure = _before_next_item(paragraphs[:place], label, paragraphs[place + 1 :])
        under = list(_under(label, sure + unsure))
        is_marked = any(each.has_solution and each.is_prose for each in under)
        taken = [] if is_marked else [each for each in under if each.is_prose]
        is_code_first = label.is_label and under and under[0].lines[0].block.kind == "code"
        covers_code = has_marked_code and (label.heading or is_code_first)
        if covers_code and not any(each.has_solution for each in under):
            taken = under
        for each in taken if label.is_label else [label, *taken]:
            role: Role = "withheld" if each.is_prose and each in unsure else "solution"
            for line in each.lines:
                line.role = role if line.role == "given" else line.role


def _before_next_item(
    above: list[Paragraph], label: Paragraph, following: list[Paragraph]
) -> tuple[list[Paragraph], list[Paragraph]]:
    """An answer to the sheet's item 1 ends at its item 2. Gives what is sure, and what is not.

    A 2 that sets no task and has no answer may belong to either, and so may all after it.
    """
    section = takewhile(lambda each: each.is_label or not each.heading, reversed(above))
    items = [item for each in section if each.is_given_prose for item in _items(each)[::-1]]
    if not items:
        return following, []
    # An item that is indented this far is in a list within an item.
    nested = min(indent for indent, _ in items) + 2

    def outer(paragraph: Paragraph) -> list[int]:
        return [number for indent, number in _items(paragraph) if indent < nested]

    def is_within_item(paragraph: Paragraph) -> bool:
        return paragraph.is_label or not (paragraph.heading or outer(paragraph))

    asked = next(number for indent, number in items if indent < nested)
    own = outer(label)
    sure: list[Paragraph] = []
    unsure: list[Paragraph] = []
    for place, each in enumerate(following):
        is_next = each.is_given_prose and _ITEM.match(each.text) and outer(each)[:1] == [asked + 1]
        # The answer may have a list of its own, whose 2 follows its own 1.
        if is_next and own[-1:] != [asked]:
            below = list(takewhile(is_within_item, following[place + 1 :]))
            if each.sets_task or _holds_answer(below):
                break
            unsure.append(each)
        else:
            (unsure or sure).append(each)
        own += outer(each)
    return sure, unsure


def _items(paragraph: Paragraph) -> list[tuple[int, int]]:
    """The indentation and the number of each list item in it."""
    items = []
    for line in paragraph.lines if paragraph.is_prose else []:
        if item := _ITEM.match(_LABEL.sub("", line.plain, 1)):
            items.append((len(line.indent), int(item[1])))
    return items


def _under(label: Paragraph, following: list[Paragraph]) -> Iterator[Paragraph]:
    """What a label covers: a heading its section, and any other all up to the next task."""
    section = list(takewhile(lambda each: _is_in_section(each, label), following))
    opening = section[0].text if label.is_label and section else _LABEL.sub("", label.text, 1)
    has_parts = _FIRST_PART.match(opening)
    for place, each in enumerate(section):
        if each.is_given_prose and _NUMBERED.match(each.text):
            if each.sets_task or not has_parts:
                return
        elif each.is_given_prose and not (label.heading or (label.is_label and place == 0)):
            # A derivation gives orders too, as in "First, compute", but nothing answers those.
            is_answered = _holds_answer(section[place + 1 :])
            is_apart = each.lines[0].block is not label.lines[0].block
            if each.asks or (each.sets_task and (is_answered or is_apart)):
                return
        yield each


def _is_in_section(paragraph: Paragraph, label: Paragraph) -> bool:
    if paragraph.heading and (not label.heading or paragraph.heading[0] <= label.heading[0]):
        return False
    return paragraph.lines[0].name == label.lines[0].name


def _holds_answer(paragraphs: list[Paragraph]) -> bool:
    """Whether code, a solution or a label comes before the next numbered question."""
    for each in paragraphs:
        if not each.is_given_prose or _LABEL.match(each.text):
            return True
        is_same_task = _FIRST_PART.match(each.text) or "Hint" in each.text
        if _NUMBERED.match(each.text) and not is_same_task:
            return False
    return False


def possible_answers(lines: list[Line]) -> Iterator[Paragraph]:
    """The given prose that is not plainly a task. Only its author can tell if it is an answer."""
    follows_answer = follows_task = False
    for paragraph in paragraphs_of(lines):
        goes_out = paragraph.is_prose and paragraph.lines[0].role == "given"
        is_prose = goes_out and not (paragraph.heading or paragraph.is_label)
        # A derivation gives orders too, as in "First, solve for x".
        may_go_on = (follows_answer or follows_task) and not _NUMBERED.match(paragraph.text)
        if is_prose and (may_go_on or not paragraph.sets_task):
            yield paragraph
        follows_answer = paragraph.is_prose and paragraph.has_solution
        follows_task = is_prose and (follows_task or paragraph.sets_task)


def guess_written_answers(lines: list[Line]) -> None:
    """Take for solutions what follows a written question, and what reports on code above it."""
    is_asked = is_answer = follows_code = False
    above = ""
    for paragraph in paragraphs_of(lines):
        text = paragraph.unwrapped
        if not paragraph.is_prose:
            follows_code, above = paragraph.lines[0].block.kind == "code", ""
            continue
        if paragraph.heading:
            is_asked, is_answer, follows_code = paragraph.asks, False, False
        elif _REPORTS.search(text) and (follows_code or is_asked) and not paragraph.asks:
            is_answer = True
        elif paragraph.starts_problem and follows_code:
            is_asked, is_answer, follows_code = paragraph.asks, False, False
        elif paragraph.sets_task or paragraph.is_numbered:
            is_asked, is_answer = paragraph.asks or (is_asked and not is_answer), False
        elif not (above.endswith(":") or (above[-1:] not in ".?" and paragraph.may_continue)):
            is_answer = is_answer or is_asked
        above = text
        for line in paragraph.lines if is_answer else ():
            line.role, line.is_guessed = "solution", True
