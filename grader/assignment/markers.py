"""Otter's and nbgrader's markers, which say what each line of a lecturer's document is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple

from fairdraw.errors import InputError
from fairdraw.submissions.blocks import Block, WholeDocument

#: A `solution` leaves a gap to fill in, and an `unprompted` one leaves nothing. Of a `value`, the
#: name that it is assigned to stays. A `marker` is a line that only says what others are.
#: What is `withheld` counts as part of the sheet, but may hold an answer, so no starter has it.
Role = Literal[
    "given",
    "withheld",
    "solution",
    "unprompted",
    "value",
    "scheme",
    "test",
    "private",
    "comment",
    "marker",
]

_REGIONS: dict[str, Role] = {
    "SOLUTION": "solution",
    "MARK SCHEME": "scheme",
    "HIDDEN TESTS": "test",
    "TESTS": "test",
    "IGNORE": "private",
    "WITHHELD": "withheld",
}
_WORDS = (
    r"(BEGIN|END)[ _-]+(SOLUTION|MARK SCHEME|HIDDEN TEST|TEST|IGNORE|WITHHELD|PROMPT|QUESTION)S?\b"
)
#: In small letters, only a marker that is alone in a comment counts.
_ALONE = re.compile(rf"\s*(?:#|<!--|===)[\W_]*{_WORDS}( NO PROMPT)?(?::(.*?))?[\W_]*", re.I)
_LEADING = re.compile(rf"[^\w`]*{_WORDS}( NO PROMPT)?(?::(.*?)[\W_]*$)?")
_TRAILING = re.compile(rf"# *{_WORDS}( NO PROMPT)?()")
_ANYWHERE = re.compile(r"(?:BEGIN|END) (?:SOLUTION|HIDDEN TESTS|MARK SCHEME)")
_SUFFIX = re.compile(r"#+ *(SOLUTION NO PROMPT|SOLUTION\b.*|SEED|IGNORE|(?i:solution))[\s#:]*$")
_CONFIGURATION = re.compile(r"[#\s]*(ASSIGNMENT CONFIG|BEGIN ASSIGNMENT)\s*$", re.IGNORECASE)
_IGNORED_CELL = re.compile(r"#+ *ignore[ #]*$", re.IGNORECASE)
_TEST_CELL = re.compile(r"#+ *hidden *test|#+ *test[ #]*$|.*# *BEGIN TEST CONFIG", re.IGNORECASE)
_TEXT_OR_COMMENT = re.compile(r""""[^"\n]*+"|'[^'\n]*+'|#.*""")
_GOES_ON = re.compile(r"([-+*/\\]|<-|%>%|\|>)$")
_ANSWER = r"(?<![a-z])(?:solution|answer)s?\b"


class _Box(NamedTuple):
    """A kind of container in prose, by patterns: for one that holds a solution, and for any."""

    solution: str
    opening: str
    closing: str


_BOXES = (
    _Box(rf":::.*{_ANSWER}", r"^:::+ *[^: ]", r"^:::+$"),
    _Box(rf"<div[^>\n]*{_ANSWER}", "<div", "</div"),
    _Box(rf"<details[^>]*>\s*<summary[^>]*>\s*.*{_ANSWER}", "<details", "</details"),
    _Box(rf"\\begin\{{{_ANSWER}", r"\\begin\{", r"\\end\{"),
)


@dataclass(eq=False)
class Line:
    block: Block
    #: Within the block, from 0.
    number: int
    text: str
    role: Role = "given"
    #: The name of the question that it belongs to, if a marker or the cell's metadata gives one.
    name: str = ""
    #: Whether it is taken for a solution though nothing marks it.
    is_guessed: bool = False

    @property
    def is_solution(self) -> bool:
        return self.role in ("solution", "unprompted", "value")

    @property
    def plain(self) -> str:
        """Its text without no-break spaces, which no editor shows."""
        return self.text.replace("\N{NO-BREAK SPACE}", " ")

    @property
    def is_comment(self) -> bool:
        return self.block.kind == "code" and self.text.lstrip().startswith("#")

    @property
    def indent(self) -> str:
        return self.text[: len(self.text) - len(self.text.lstrip())]

    @property
    def place(self) -> str:
        block = self.block
        return block.place if block.number else f"line {block.line + self.number}"


def marked_lines(document: WholeDocument) -> list[Line]:
    """Every line of the document's blocks, with its role."""
    reader, lines = _Reader(document), []
    for block in document.blocks:
        own = [Line(block, number, text) for number, text in enumerate(block.text.split("\n"))]
        reader.read(own)
        lines += own
    reader.finish()
    return lines


def by_block(lines: list[Line]) -> Iterator[list[Line]]:
    return (list(own) for _, own in groupby(lines, key=lambda line: id(line.block)))


@dataclass
class _Region:
    word: str
    role: Role
    first: Line
    name: str = ""
    is_empty: bool = True


class _Reader:
    """Reads blocks from the top. A region that opens in prose may run on over other blocks."""

    def __init__(self, document: WholeDocument) -> None:
        self._document = document
        self._open: list[_Region] = []
        #: The name of the Otter question that is being read.
        self._question = ""
        #: The latest box that holds a solution, and how many of its kind are open from it inwards.
        self._box, self._depth = _BOXES[0], 0
        self._is_in_comment = False
        #: Whether a comment "# Solution" stands above, in the same block.
        self._is_headed = False

    def read(self, lines: list[Line]) -> None:
        block, outer, self._is_headed = lines[0].block, [*self._open], False
        # A region that opens in a cell of code ends there. A script is all one.
        is_cell = block.kind == "code" and not self._document.is_script
        if is_cell:
            self._open = []
        remaining = iter(lines)
        for line in remaining:
            marker = self._marker(line)
            is_question = marker and marker[:2] == ("BEGIN", "QUESTION")
            if is_question or (block.kind != "code" and _CONFIGURATION.match(line.text)):
                self._read_settings(line, lines, remaining)
            elif marker:
                self._read_marker(line, *marker)
            else:
                self._read_plain(line)
        if is_cell:
            self.finish()
            self._open = outer
            self._read_within(lines)
        _widen_values(lines)
        self._read_whole(lines)
        if self._document.is_notebook:
            self._is_in_comment = False
            if self._box.closing.startswith("<"):  # Jupyter closes a cell's HTML by itself.
                self._depth = 0

    def finish(self) -> None:
        for region in self._open:
            raise self._error(region.first, f"BEGIN {region.word} has no END {region.word}")

    def _marker(self, line: Line) -> tuple[str, str, bool, str] | None:
        """BEGIN or END, of what, whether it says NO PROMPT, and the name after a colon."""
        is_code = line.block.kind == "code"
        found = _ALONE.fullmatch(line.plain) or _LEADING.match(line.plain)
        if is_code:
            found = found or _TRAILING.search(line.plain)
        named = _ANYWHERE.findall(line.plain if is_code else re.sub("`[^`]*`", "", line.plain))
        if len(named) > bool(found):
            raise self._error(line, f"{named[0]} needs a line of its own")
        if not found:
            return None
        word = found[2].upper().replace("TEST", "TESTS")
        if is_code and word in ("QUESTION", "TESTS"):
            return None
        return found[1].upper(), word, bool(found[3]), (found[4] or "").strip()

    def _read_settings(self, first: Line, lines: list[Line], remaining: Iterator[Line]) -> None:
        """Otter's YAML, which fills a raw cell, a fence or an HTML comment."""
        first.role, self._question, self._is_in_comment = "marker", "", False
        above = lines[first.number - 1]
        if first.number and above.text.strip() in ("<!--", "```", "```otter"):
            above.role = "marker"
        elif first.block.kind != "raw":
            return
        for line in remaining:
            line.role = "marker"
            if name := re.match(r"""name: *["']?([^"'#]+)""", line.text):
                self._question = name[1].strip() if "QUESTION" in first.text.upper() else ""
            if line.text.strip() in ("-->", "```"):
                return

    def _read_marker(self, line: Line, edge: str, word: str, no_prompt: bool, name: str) -> None:
        line.role, line.name, self._is_headed = "marker", self._question, False
        if word == "QUESTION":
            self._question = ""
        elif word == "PROMPT":
            return
        elif edge == "BEGIN":
            if any(region.word == word for region in self._open):
                raise self._error(line, f"BEGIN {word} comes before the END of the one above")
            self._open.append(
                _Region(word, "unprompted" if no_prompt else _REGIONS[word], line, name)
            )
        elif not self._open or self._open[-1].word != word:
            raise self._error(line, f"END {word} has no BEGIN {word}")
        elif (region := self._open.pop()).is_empty and region.role == "solution":
            line.role, line.name = "solution", region.name or self._question
            line.text = line.indent + ("# " if line.block.kind == "code" else "") + "None is given."

    def _read_plain(self, line: Line) -> None:
        line.name = self._question
        text = line.text.strip()
        if line.block.kind == "code":
            self._read_suffix(line)
        elif self._is_in_comment or (text.startswith("<!--") and not re.search("-->.", text)):
            line.role, self._is_in_comment = "comment", "-->" not in text
        elif text == "```otter" or (text == "```" and "```otter" in line.block.text):
            line.role = "marker" if _is_otter_fence(line) else "given"
        elif box := (self._box if self._depth else _box_opened_by(line)):
            self._box = box
            self._depth += len(re.findall(box.opening, text, re.IGNORECASE))
            self._depth = max(0, self._depth - len(re.findall(box.closing, text, re.IGNORECASE)))
            line.role = "marker" if text.startswith(":::") else "solution"
        if self._open and line.role not in ("marker", "comment"):
            self._put_in_region(line)

    def _read_suffix(self, line: Line) -> None:
        """A comment that ends a line of code. One that may be no marker is only a guess."""
        suffix = _SUFFIX.search(line.plain)
        if suffix and suffix[1] in ("SEED", "IGNORE"):
            line.role = "private"
        elif suffix and line.text[: suffix.start()].strip():
            line.role = "unprompted" if suffix[1] == "SOLUTION NO PROMPT" else "value"
            line.is_guessed = not (suffix[1].startswith("SOLUTION") or self._open)
        elif not self._open and (self._is_headed or (suffix and not self._document.is_script)):
            line.role, line.is_guessed, self._is_headed = "solution", True, True

    def _put_in_region(self, line: Line) -> None:
        line.role, line.name = self._open[-1].role, self._open[-1].name or line.name
        for region in self._open:
            region.is_empty &= not line.text.strip()

    def _read_within(self, lines: list[Line]) -> None:
        """Give roles to code that lies within a region of prose.

        In a solution, the code's own markers have the last word.
        """
        is_solution = self._depth or (self._open and self._open[-1].role == "solution")
        # Otter hands out what its solution blocks leave unmarked.
        is_spared = is_solution and (self._question or any(line.is_solution for line in lines))
        for line in lines:
            role = line.role
            if self._open:
                self._put_in_region(line)
            elif self._depth:
                line.role = "solution"
            if is_spared or role == "marker":
                line.role = role
            if self._is_in_comment:
                line.role = "comment"

    def _read_whole(self, lines: list[Line]) -> None:
        """What a cell's first line, tags or metadata, or a chunk's options, say of all of it."""
        block = lines[0].block
        role: Role | None = None
        nbgrader = block.metadata.get("nbgrader")
        if not isinstance(nbgrader, dict):
            nbgrader = {}
        if block.kind == "code" and self._question and _TEST_CELL.match(lines[0].text):
            role = "test"
        elif self._document.is_notebook and _IGNORED_CELL.match(lines[0].text):
            role = "private"
        elif nbgrader.get("solution") or _is_tagged(block):
            role = None if any(line.is_solution for line in lines) else "solution"
        for line in lines:
            line.name = str(nbgrader.get("grade_id") or line.name)
            if role and line.role == "given":
                line.role = role

    def _error(self, line: Line, cause: str) -> InputError:
        return InputError(f"{self._document.name}, {line.place}: {cause}.")


def _widen_values(lines: list[Line]) -> None:
    """Make `# SOLUTION` cover all of a statement that takes several lines."""
    if not any(line.role == "value" for line in lines):
        return
    bare = [
        _TEXT_OR_COMMENT.sub(lambda x: x[0][0].strip("#"), line.text).rstrip() for line in lines
    ]
    opened = [sum(map(text.count, "([{")) - sum(map(text.count, ")]}")) for text in bare]
    for marked in [line.number for line in lines if line.role == "value"]:
        first = last = marked
        while first and (sum(opened[first : last + 1]) < 0 or _GOES_ON.search(bare[first - 1])):
            first -= 1
        indent = len(lines[first].indent)
        for below in lines[last + 1 :]:
            is_body = bare[marked].endswith(":") and (len(below.indent) > indent or not below.text)
            if not (is_body or sum(opened[first : last + 1]) > 0 or _GOES_ON.search(bare[last])):
                break
            last += 1
        if lines[marked].role == "value":
            for line in lines[first : last + 1]:
                line.role, line.is_guessed = "unprompted", lines[marked].is_guessed
            lines[first].role = "value"


def _box_opened_by(line: Line) -> _Box | None:
    """The box of a solution that starts on this line. Its title may stand on the next two."""
    if not line.text.lstrip().startswith((":", "<", "\\")):
        return None
    text = "\n".join(line.block.text.split("\n")[line.number : line.number + 3]).lstrip()
    return next((box for box in _BOXES if re.match(box.solution, text, re.IGNORECASE)), None)


def _is_otter_fence(line: Line) -> bool:
    """Whether the line opens a fence around one of Otter's markers, or closes such a fence."""
    above = line.block.text.split("\n")[: line.number + 1]
    return "```otter" in [text.strip() for text in above if text.lstrip().startswith("```")][-2:]


def _is_tagged(block: Block) -> bool:
    """Whether a cell or a chunk is tagged as a solution, or is shown only along with them."""
    switches = [block.options.get(name, "") for name in ("tags", "echo", "eval", "include")]
    words = " ".join([str(block.metadata.get("tags", "")), block.language, *switches])
    flags = {block.options.get(name, "F").upper() for name in ("solution", "answer")}
    return bool(flags - {"F", "FALSE"} or re.search("solution|answer", words, re.IGNORECASE))
