"""The lecturer's own document, with its solutions told from the rest, and the questions in it."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from fairdraw.assignment.markers import Line, by_block, marked_lines
from fairdraw.assignment.paragraphs import (
    Paragraph,
    guess_written_answers,
    mark_labelled_answers,
    paragraphs_of,
)
from fairdraw.errors import InputError, require_file
from fairdraw.submissions import limits
from fairdraw.submissions.blocks import FORMATS, Block, read_document
from fairdraw.submissions.documents import extension
from fairdraw.submissions.program import Unreadable
from fairdraw.submissions.text import decode

_POINTS = re.compile(r"[(\[]\s*(\d{1,3}(?:[.,]\d+)?) ?(?:p|pts?|points?|marks?)\.?\s*[)\]]", re.I)
_NAME_LENGTH = 48


@dataclass
class Question:
    """A prompt, and the solutions that follow it before any other prose that students get."""

    name: str
    #: Its places among the document's `given` paragraphs.
    paragraphs: range
    prompt: str
    #: The one that it stands under.
    heading: Paragraph | None
    lines: list[Line] = field(default_factory=list)

    @property
    def is_written(self) -> bool:
        return any(line.is_solution and line.block.kind != "code" for line in self.lines)

    @property
    def model_answer(self) -> list[Block]:
        blocks = []
        for own in by_block(self.lines):
            first = own[0]
            texts = [first.text]
            for above, line in pairwise(own):
                texts += ["", line.text] if line.number > above.number + 1 else [line.text]
            line_number = first.block.line + first.number
            blocks.append(replace(first.block, text="\n".join(texts), line=line_number))
        return blocks


class SourceDocument:
    def __init__(self, path: Path) -> None:
        if extension(path.name) not in FORMATS or not require_file(path).is_file():
            raise InputError(
                f"{require_file(path)}: it must be a notebook, an R Markdown, Quarto or Markdown"
                " file, or a script in R or Python."
            )
        if path.stat().st_size > limits.FILE_BYTES:
            raise InputError(f"{path}: it is larger than {limits.FILE_BYTES // limits.MB} MB.")
        try:
            self.whole = read_document(path.name, decode(path.read_bytes()))
        except Unreadable as refusal:
            raise InputError(str(refusal)) from None
        self.path, self.lines = path, marked_lines(self.whole)
        #: Whether markers say which code is a solution. If so, what they leave out is given.
        self.has_marked_code = any(line.block.kind == "code" for line in self._marked_solutions())
        #: Whether it has markers of any kind. If so, the prose that they leave out is given.
        self.has_markers = bool(self._marked_solutions()) or any(line.name for line in self.lines)
        mark_labelled_answers(self.lines)
        if not (self.has_markers or self._marked_solutions()):
            guess_written_answers(self.lines)

    def _marked_solutions(self) -> list[Line]:
        return [line for line in self.lines if line.is_solution and not line.is_guessed]

    @cached_property
    def given(self) -> list[Paragraph]:
        """The sheet's prose, as against its answers. A starter lacks what is withheld of it."""
        return [each for each in paragraphs_of(self.lines) if each.is_given_prose]

    def questions(self) -> dict[str, Question]:
        """Each by the name that a marker gives it, or else after the heading above it."""
        found: list[Question] = []
        heading, start, count = None, 0, 0
        is_answered = False
        for paragraph in paragraphs_of(self.lines):
            lines = [line for line in paragraph.lines if line.is_solution or line.role == "scheme"]
            if paragraph.is_given_prose:
                if paragraph.heading and not paragraph.is_label:
                    heading, start, is_answered = paragraph, count, False
                elif is_answered and not paragraph.is_label:
                    start, is_answered = count, False
                count += 1
            elif lines:
                name = lines[0].name
                if not is_answered or (name and name != found[-1].lines[0].name):
                    found.append(Question(name or _short(heading), range(0), "", heading))
                question, is_answered = found[-1], True
                question.paragraphs = range(start, count)
                question.prompt = "\n\n".join(each.text for each in self.given[start:count])
                question.lines += lines
        return _by_name(found)

    def with_markers(self) -> str:
        """The document's text, with markers around all that was only guessed to be a solution."""
        blocks = [
            replace(own[0].block, text="\n".join(_marked(own))) for own in by_block(self.lines)
        ]
        return replace(self.whole, blocks=blocks).written()


def stated_points(text: str) -> float | None:
    """What a prompt says that it is worth, as in "(3 points)"."""
    stated = _POINTS.findall(text)
    return float(stated[-1].replace(",", ".")) if stated else None


def _short(heading: Paragraph | None) -> str:
    """A heading as a name: without its markup, its points, and what follows a numbered label."""
    title = heading.heading[1] if heading and heading.heading else ""
    title = re.sub(r"\{[^{}]*\}| \([^()]{4,}\)|[*`$\\#]", "", _POINTS.sub("", title))
    label, colon, _ = title.partition(":")
    words = (label if colon and re.search(r"\d", label) else title).split()
    while len(" ".join(words)) > _NAME_LENGTH and len(words) > 1:
        words.pop()
    name = " ".join(words).strip(" .,:?")
    return name if re.search(r"[^\W\d]{2}", name) else f"Question {name}".strip()


def _by_name(questions: list[Question]) -> dict[str, Question]:
    """Those that a marker names alike are one question. Others of one name are numbered."""
    named: dict[str, Question] = {}
    counts: Counter[str] = Counter()
    for question in questions:
        name = question.name
        if question.lines[0].name and name in named:
            first = named[name]
            first.paragraphs = range(first.paragraphs.start, question.paragraphs.stop)
            first.lines += question.lines
            continue
        if not question.lines[0].name:
            # So that a written question keeps its number when code is added above it.
            name += "" if question.is_written else ", code"
            counts[name] += 1
            name += f" ({counts[name]})" if counts[name] > 1 else ""
        named[name] = replace(question, name=name)
    return named


def _marked(lines: list[Line]) -> list[str]:
    """A block's lines, with markers around each run of guesses."""
    texts = lines[0].block.text.split("\n")
    form = "{}# {} {}" if lines[0].block.kind == "code" else "{}<!-- {} {} -->"
    runs: list[list[Line]] = []
    for line in (line for line in lines if line.text.strip()):
        first = runs[-1][0] if runs else None
        is_alike = first and first.is_guessed and _word(first) == _word(line)
        # The body of a Python function ends where the indentation does.
        has_left = first and first.indent and not (line.indent or line.is_comment)
        if is_alike and line.is_guessed and not has_left:
            runs[-1].append(line)
        else:
            runs.append([line])
    for run in reversed([run for run in runs if run[0].is_guessed]):
        word = _word(run[0])
        texts.insert(run[-1].number + 1, form.format(run[0].indent, "END", word))
        texts.insert(run[0].number, form.format(run[0].indent, "BEGIN", word))
    return texts


def _word(guess: Line) -> str:
    """What its markers call a line."""
    if guess.is_solution:
        return "SOLUTION"
    return "WITHHELD" if guess.role == "withheld" else "IGNORE"
