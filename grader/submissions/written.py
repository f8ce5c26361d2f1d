"""Finds, in a student's documents, what stands under each question that is marked by hand.

Ids and metadata of cells do not survive copying, converting or retyping, but the question's words
do. So the paragraphs that students were given are lined up with the student's own, as a diff would
do it. An answer runs from the first paragraph of its prompt that is still there, to the next given
paragraph after the prompt.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from fairdraw.submissions.blocks import FORMATS, Block, read_document
from fairdraw.submissions.documents import extension
from fairdraw.submissions.files import File, RefusedFile, list_files
from fairdraw.submissions.limits import Allowance
from fairdraw.submissions.program import Unreadable
from fairdraw.submissions.text import decode

#: Stands where a written answer was taken out.
PLACEHOLDER = "_Type your answer here, replacing this text._"
#: R Markdown's and Quarto's code within a sentence.
INLINE_CODE = re.compile(r"`(?:r[ #]|\{r\} |\{python\} )([^`]++)`")

#: In letters: enough to tell at once that a line starts no given paragraph. And in lines.
_BEGINNING, _LONGEST_PARAGRAPH = 20, 200
#: What a release may have changed in a paragraph, or may change when the points do.
_UNSTABLE = re.compile(rf"{INLINE_CODE.pattern}|<!--.{{0,500}}?-->|\([^()]*marked by hand\)")


@dataclass(frozen=True)
class WrittenAnswer:
    blocks: list[Block]
    #: Whether these stand under the question. Otherwise they are the whole of each document.
    is_located: bool = False
    #: The files that are no documents, such as a PDF or a picture.
    other_files: list[File] = field(default_factory=list)
    #: Why each of the remaining files could not be read.
    problems: list[str] = field(default_factory=list)


class Prompt(NamedTuple):
    #: Its places among the paragraphs that students were given.
    paragraphs: range
    #: Whether it asks for words, and not only for code.
    wants_words: bool = True


class _Passage(NamedTuple):
    """Some lines of a block of prose, or a whole block of any other kind."""

    block: int
    lines: range
    #: Its letters, if it is a paragraph that students were given.
    given: str = ""


def whole_answer(path: Path, ignored: Collection[str] = ()) -> WrittenAnswer:
    """Every document of a submission, but for files with the `ignored` names."""
    try:
        files = [file for file in list_files(path) if Path(file.name).name not in ignored]
    except Unreadable as refusal:
        return WrittenAnswer([], problems=[str(refusal)])
    answer, allowance = WrittenAnswer([]), Allowance()
    for file in files:
        if extension(file.name) not in {*FORMATS, ".rnw", ".tex"} and type(file) is not RefusedFile:
            answer.other_files.append(file)
            continue
        try:
            allowance.expanded.spend(file.size, file.name)
            answer.blocks.extend(read_document(file.name, decode(file.read()), allowance).blocks)
        except Unreadable as refusal:
            answer.problems.append(str(refusal))
    return answer


def located(
    whole: WrittenAnswer, given: Sequence[str], prompts: Mapping[str, Prompt]
) -> dict[str, WrittenAnswer]:
    """The answer to each prompt under which the student wrote something.

    `given` is the prose that students were handed, paragraph by paragraph.
    """
    keys = [_letters(paragraph) for paragraph in given]
    found: dict[str, WrittenAnswer] = {}
    known = {*keys, _letters(PLACEHOLDER)}
    beginnings = {key[:length] for key in known for length in range(1, _BEGINNING + 1)}
    for _, in_file in groupby(whole.blocks, key=lambda block: block.file):
        blocks = list(in_file)
        passages = list(_passages(blocks, known, beginnings))
        places = _lined_up(keys, passages)
        for item, prompt in prompts.items():
            starts = [places[number] for number in prompt.paragraphs if number in places]
            if not starts:
                continue
            later = [place for number, place in places.items() if number >= prompt.paragraphs.stop]
            own = _joined(blocks, passages[starts[0] : min(later, default=len(passages))])
            if any(block.kind == "text" or not prompt.wants_words for block in own):
                earlier = found[item].blocks if item in found else []
                found[item] = replace(whole, blocks=earlier + own, is_located=True)
    return found


def _letters(text: str) -> str:
    """What is left of a paragraph however it is wrapped, emphasised or numbered by an editor."""
    return re.sub(r"[\W_]+", "", _UNSTABLE.sub("", text)).casefold()


def _passages(blocks: list[Block], known: set[str], beginnings: set[str]) -> Iterator[_Passage]:
    """The blocks, with their prose cut into the known paragraphs and single other lines."""
    longest = max(map(len, known))
    for number, block in enumerate(blocks):
        if block.kind != "text":
            yield _Passage(number, range(0))
            continue
        lines = block.text.split("\n")
        letters = [_letters(line) for line in lines]
        start = 0
        while start < len(lines):
            passage, so_far = _Passage(number, range(start, start + 1)), ""
            for end in range(start, min(start + _LONGEST_PARAGRAPH, len(lines))):
                so_far += letters[end]
                if not lines[end].strip() or len(so_far) > longest:
                    break
                if so_far and so_far[:_BEGINNING] not in beginnings:
                    break
                # A line without letters, such as `$$`, belongs to the paragraph that it closes.
                if so_far and so_far in known:
                    passage = _Passage(number, range(start, end + 1), so_far)
            yield passage
            start = passage.lines.stop


def _lined_up(keys: list[str], passages: list[_Passage]) -> dict[int, int]:
    """For each given paragraph that the student still has, its place among the passages."""
    known = set(keys) - {""}
    places = [place for place, passage in enumerate(passages) if passage.given in known]
    theirs = [passages[place].given for place in places]
    matches = SequenceMatcher(None, keys, theirs, autojunk=False).get_matching_blocks()
    return {a + step: places[b + step] for a, b, size in matches for step in range(size)}


def _joined(blocks: list[Block], passages: list[_Passage]) -> list[Block]:
    """The blocks that the passages make up, less what was given and what is empty."""
    kept: dict[int, list[int]] = {}
    for passage in passages:
        if not passage.given:
            kept.setdefault(passage.block, []).extend(passage.lines)
    joined = []
    for number, own in kept.items():
        block = blocks[number]
        if block.kind == "text":
            lines = block.text.split("\n")
            text = "\n".join(lines[line] for line in own).strip("\n")
            block = replace(block, text=text, line=block.line + own[0])
        if block.text.strip() or block.outputs:
            joined.append(block)
    return joined
