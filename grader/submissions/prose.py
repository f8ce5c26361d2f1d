"""What a student wrote in words: a notebook's text cells, a document's prose, a script's notes."""

import re
from collections.abc import Collection, Iterable, Iterator
from copy import copy
from itertools import groupby
from pathlib import Path

from fairdraw.submissions.copying import file_digest
from fairdraw.submissions.documents import MARKDOWN, extension
from fairdraw.submissions.files import File, list_files
from fairdraw.submissions.limits import Allowance
from fairdraw.submissions.notebooks import notebook_cells
from fairdraw.submissions.program import Unreadable
from fairdraw.submissions.text import decode

#: Stands, in a line that students were handed, for words that are not known at grading.
ANY_WORDS = "\N{OBJECT REPLACEMENT CHARACTER}"

_SCRIPTS = {".py", ".r"}
_DOCUMENTS = {*MARKDOWN, ".rnw", ".tex", ".txt"}
#: These may hold answers too, but only the instructor can read them.
_OPAQUE = {".pdf", ".doc", ".docx", ".odt", ".rtf", ".html", ".pptx", ".png", ".jpg", ".jpeg"}

_FRONT_MATTER = re.compile(r"\A---\r?\n.*?\n---\r?\n", re.DOTALL)
_FENCE = re.compile(r"\s*(```+|~~~+|<<.*>>=)")
_NOTE = re.compile(r"#(?![!|]| ?%%| -\*-| In\[)'? ?(.*)")
_IMAGE = re.compile(r"data:[\w/+-]{1,30};base64,[\w+/=]+")
_HEADING = re.compile(r"#+ |.* ----$")


class HandedOutText:
    """The words that students were handed, to be known again however they are wrapped."""

    def __init__(self, files: dict[str, str]) -> None:
        blocks = (_blocks(name, text, Allowance()) for name, text in files.items())
        paragraphs = [paragraph for each in blocks for paragraph in _paragraphs(each)]
        lines = [line for paragraph in paragraphs for line in paragraph]
        self._known = set(map(_letters, [*lines, *map("".join, paragraphs)]))
        forms = {line for line in lines if ANY_WORDS in line}
        self._forms = [re.compile(re.escape(form).replace(ANY_WORDS, "[^.]*")) for form in forms]

    def together_with(self, passages: Collection[str]) -> "HandedOutText":
        """These words, and some that have been set apart already."""
        both = copy(self)
        lines = [line for paragraph in _paragraphs(passages) for line in paragraph]
        both._known = self._known | set(map(_letters, lines))
        return both

    def removed_from(self, paragraphs: Iterable[list[str]]) -> Iterator[str]:
        """The student's own paragraphs. A given heading stays above any, to say what it answers."""
        heading: list[str] = []
        for lines in paragraphs:
            is_given_table = lines[0].startswith("|") and self._has(lines[0])
            is_given = is_given_table or self._has("".join(lines))
            own = [] if is_given else [line for line in lines if not self._has(line)]
            if _HEADING.match(lines[0]) and lines[0] not in own:
                heading = lines[:1]
            if own:
                yield "\n".join(heading + own)
                heading = []

    def _has(self, text: str) -> bool:
        return _letters(text) in self._known or any(form.fullmatch(text) for form in self._forms)


def written_answers(path: Path, given: HandedOutText, ignored: Collection[str] = ()) -> str:
    """Each file's own words under its name. What cannot be read is named, never passed over."""
    try:
        files = [file for file in list_files(path) if Path(file.name).name not in ignored]
    except Unreadable as refusal:
        return f"[{refusal}]"
    allowance = Allowance()
    return "\n\n".join(filter(None, (_passage(file, given, allowance) for file in files)))


def _passage(file: File, given: HandedOutText, allowance: Allowance) -> str:
    kind = extension(file.name)
    if kind in _OPAQUE:
        return f"[{file.name}, version {file_digest(file, allowance)[:6]}: open it to read it]"
    if kind not in {".ipynb", *_SCRIPTS, *_DOCUMENTS}:
        return ""
    try:
        allowance.expanded.spend(file.size, file.name)
        blocks = _blocks(file.name, decode(file.read()), allowance)
        own = "\n\n".join(given.removed_from(_paragraphs(blocks)))
    except Unreadable as refusal:
        return f"[{refusal}]"
    is_data = kind == ".txt" and 2 * sum(map(str.isalpha, own[:5000])) < len(own[:5000])
    return f"[{file.name}]\n{own}" if own and not is_data else ""


def _blocks(name: str, text: str, allowance: Allowance) -> list[str]:
    kind = extension(name)
    if kind == ".ipynb":
        return [cell.text for cell in notebook_cells(name, text, allowance) if cell.is_prose]
    allowance.text.spend(len(text), name)
    lines = _FRONT_MATTER.sub("", text).splitlines()
    if kind in _SCRIPTS:
        # An indented comment explains code. One at the margin may be an answer.
        notes = map(_NOTE.match, lines)
        return ["\n".join(note[1] if note else "" for note in notes)]
    return ["\n".join(_outside_code(lines))]


def _outside_code(lines: list[str]) -> Iterator[str]:
    closer = ""
    for line in lines:
        if closer:
            if line.strip().startswith(closer):
                closer = ""
        elif (fence := _FENCE.match(line)) and "`" not in line[fence.end() :]:
            closer = "@" if fence[1].startswith("<") else fence[1]
            yield ""
        else:
            yield line


def _paragraphs(blocks: Iterable[str]) -> Iterator[list[str]]:
    for block in blocks:
        lines = map(str.rstrip, without_images(block).splitlines())
        for is_filled, run in groupby(lines, key=bool):
            if is_filled:
                yield list(run)


def without_images(text: str) -> str:
    return _IMAGE.sub("an image", text)


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text) or text
