"""The students' copy of a lecturer's document, and an account of all that it lacks.

A copy is made of what is known to be safe, and not cleared of what is known to be secret: the given
lines, a few fields of metadata, and the files that those lines name. No output is safe, since a
cell may have been run in any order, or have held something else at the time.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from fairdraw.assignment.document import SourceDocument
from fairdraw.assignment.imported.nbgrader import grade_id
from fairdraw.assignment.markers import Line, by_block
from fairdraw.assignment.tasks import Assignment
from fairdraw.checks.brief import listed
from fairdraw.publish.documents.gaps import Gaps
from fairdraw.publish.documents.links import Link, links_in
from fairdraw.publish.documents.statements import Statements, names_in
from fairdraw.publish.documents.unmarked import guess_solutions, hide_answer
from fairdraw.submissions.blocks import FORMATS, Block, WholeDocument
from fairdraw.submissions.chunk_options import Options, header_options
from fairdraw.submissions.documents import KNITTED, extension
from fairdraw.submissions.written import INLINE_CODE, PLACEHOLDER

_TAKEN_OUT = {
    "solution": "Solutions",
    "unprompted": "Solutions",
    "value": "Solutions",
    "scheme": "Mark schemes",
    "test": "Tests",
    "private": "Seeds and ignored lines",
    "comment": "HTML comments",
}
_CELL_FIELDS = "tags", "slideshow", "editable", "deletable", "raw_mimetype", "nbgrader"
#: Of a chunk that students write in, these would hide their work, or describe the lecturer's.
_ANSWER_OPTIONS = re.compile(r"echo|include|eval|cache|results|solution|code|file|.*[.-](cap|alt)$")
_COMMENT = re.compile(r"(`+).*?\1|<!--(?s:.*?)-->")
_FOOTNOTE = re.compile(r"^(\[\^[^\]]+\]):.*(?:\n.+)*", re.MULTILINE)
_KEEP_KNITTING = "knitr::opts_chunk$set(error = TRUE)  # It knits while answers are missing."


class StudentCopy:
    def __init__(self, assignment: Assignment) -> None:
        assert assignment.document
        self._assignment = assignment
        self.source = source = SourceDocument(assignment.document)
        #: As they are named before any code is guessed at, which is also how grading finds them.
        self.questions = source.questions()
        self.statements = statements = Statements(source)
        if not (source.has_marked_code or any(line.name for line in source.lines)):
            guess_solutions(source, statements)
        ids = assignment.without_imported().exercises
        for id in ids:
            hide_answer(id, statements)
        self._gaps = Gaps(statements, ids)
        self._answer_names = statements.answer_names()
        #: The places at which each kind of thing was taken out.
        self._taken_out: dict[str, list[str]] = defaultdict(list)
        self._left_behind: dict[str, str] = {}
        #: The files that its code reads, and that the assignment does not hand out.
        self.unlisted: list[Link] = []
        #: The files that go with it, by name, besides the assignment's data files.
        self.files = dict(self._linked_files())

    def last_line_of(self, id: str) -> Line | None:
        """Where the answer to an exercise ends, if it has a place in the document."""
        writers = self.statements.writers(id)
        live = [statement for statement in writers if not statement.cell.dormant] or writers
        answers = [statement for statement in live if self.statements.has_solution(statement)]
        if answers:
            return self.statements.lines[answers[-1]][-1]
        return next((line for line in reversed(self.source.lines) if line.name == id), None)

    def document(self, checks: list[tuple[Line, Block]], appended: list[Block]) -> WholeDocument:
        """The copy, with each of the `checks` after its line, and more at its end."""
        whole = self.source.whole
        after: dict[Line, list[Block]] = defaultdict(list)
        for line, check in checks:
            after[line].append(check)
        self._taken_out.clear()
        self._account_for_lines()
        blocks: list[Block] = []
        for lines in by_block(self.source.lines):
            if lines[0].block.kind == "code":
                block = self._code(lines, after if whole.is_script else {})
            else:
                block = self._prose(lines)
            is_repeat = block and blocks and block.text == blocks[-1].text == PLACEHOLDER
            if block and not is_repeat:
                blocks.append(self._without_extras(block))
            if not whole.is_script:
                for line in lines:
                    for check in after.get(line, []):
                        blocks += _set_in(whole, check)
        for block in appended:
            blocks += _set_in(whole, block)
        if whole.language == "r" and extension(whole.name) in KNITTED:
            setup = Block("code", _KEEP_KNITTING, opening=["", "```{r, include=FALSE}"])
            blocks.insert(blocks[0].kind == "raw", replace(setup, closing=["```", ""]))
        return replace(whole, blocks=_with_distinct_ids(blocks), metadata=self._metadata())

    def account(self) -> list[str]:
        """What the last copy lacks, by cell or line."""
        lines = [f"{what} taken out: {in_words(at)}." for what, at in self._taken_out.items()]
        return lines + list(self._left_behind.values())

    def _account_for_lines(self) -> None:
        above = None
        for line in self.source.lines:
            what = _TAKEN_OUT.get(line.role)
            if line.is_guessed and line.role != "withheld":
                what = "Unmarked solutions"
            if line.text.strip():
                if what and (what, id(line.block)) != above:
                    self._taken_out[what].append(line.place)
                above = what, id(line.block)

    def _code(self, lines: list[Line], checks: Mapping[Line, list[Block]]) -> Block | None:
        block = lines[0].block
        text = self._gaps.filled(lines, checks)
        if text == block.text:
            return self._tolerant(block)
        if not text.strip() and grade_id(block):  # It marks where nbgrader's hidden tests run.
            return replace(block, text="# This is tested at grading.")
        if not text.strip():
            return None
        if any(line.is_solution for line in lines) and block.opening:
            block = replace(block, opening=list(self._plain_opening(block)))
        return self._tolerant(replace(block, text=text))

    def _tolerant(self, block: Block) -> Block:
        """The block, set not to stop a run of the whole if it needs an answer that is missing."""
        if not names_in(block.text) & self._answer_names:
            return block
        if self.source.whole.is_notebook:
            tags = list(dict.fromkeys([*_tags(block), "raises-exception"]))
            return replace(block, metadata=block.metadata | {"tags": tags})
        is_quarto = extension(block.file) == ".qmd" and block.language == "python"
        if is_quarto and "error" not in block.options:
            return replace(block, opening=[*block.opening, "#| error: true"])
        return block

    def _plain_opening(self, block: Block) -> Iterator[str]:
        """The opening lines of an answer's chunk, without options that were the lecturer's own."""
        if dropped := [name for name in block.options if _ANSWER_OPTIONS.match(name)]:
            self._taken_out["Options of answers' chunks"].append(block.place)
        header, *others = block.opening
        if dropped and (parts := re.fullmatch(r"(.*?\{\w+)(.*)\}\s*", header)):
            options = header_options(parts[2])
            label = f" {options.pop('label')}" if "label" in options else ""
            kept = [f", {name}={value}" for name, value in options.items() if name not in dropped]
            header = f"{parts[1]}{label}{''.join(kept)}}}"
        yield header
        is_dropped = False
        for line in others:
            if option := re.match(r"[\s>]*(?:# ?\| ?|:)([\w.-]+)", line):
                is_dropped = option[1] in dropped
            if not is_dropped or line == "---":
                yield line

    def _prose(self, lines: list[Line]) -> Block | None:
        block = lines[0].block
        kept: list[str] = []
        is_in_gap = False
        for line in lines:
            if line.role == "solution" and line.text.strip() and not is_in_gap:
                kept += ["", PLACEHOLDER, ""]
                is_in_gap = True
            elif line.role == "given":
                kept.append(self._without_absent_pictures(line))
                is_in_gap &= not line.text.strip()
        text = "\n".join(kept)
        if (visible := _COMMENT.sub(lambda found: found[0] if found[1] else "", text)) != text:
            self._taken_out[_TAKEN_OUT["comment"]].append(block.place)
        text = _FOOTNOTE.sub(lambda note: self._if_cited(note, block), visible)
        if not self.source.whole.is_notebook:
            text = INLINE_CODE.sub(lambda inline: self._if_harmless(inline, lines), text)
        if text == block.text:
            return block
        text = re.sub(r"\n\s*\n", "\n\n", text)
        if self.source.whole.is_notebook:
            text = text.strip("\n")
        if any(line.is_solution for line in lines):
            block = replace(block, opening=(), closing=())
        return replace(block, text=text) if text or not block.number else None

    def _if_harmless(self, inline: re.Match[str], lines: list[Line]) -> str:
        """Inline code, unless it shows an answer, works one out, or holds one for some readers."""
        names = names_in(inline[1])
        is_plain = re.fullmatch(r"\s*((nrow|ncol|length|len)\()?[\w.$]+\)?\s*", inline[1])
        works_out = names & self.statements.names and not is_plain
        if not (names & self._answer_names or works_out or names & {"if", "ifelse"}):
            return inline[0]
        start = inline[0].partition("\n")[0]
        places = (line.place for line in lines if start in line.text)
        self._taken_out["Inline results"].append(next(places, lines[0].place))
        return "\N{HORIZONTAL ELLIPSIS}"

    def _without_absent_pictures(self, line: Line) -> str:
        """Pandoc stops at a picture that it cannot find."""
        text = line.text
        for link in links_in([line], self.source.path.parent):
            if link.name in self._left_behind:
                name = re.escape(Path(link.name).name)
                text = re.sub(rf"!\[[^\]]*\]\([^)]*{name}[^)]*\)(\{{.*?\}})?", "", text)
        return text

    def _if_cited(self, footnote: re.Match[str], block: Block) -> str:
        """A footnote, unless only a solution refers to it."""
        mark = re.compile(re.escape(footnote[1]) + "(?!:)")
        citing = [line for line in self.source.lines if mark.search(line.text)]
        if citing and not any(line.role == "given" for line in citing):
            self._taken_out["Footnotes of solutions"].append(block.place)
            return ""
        return footnote[0]

    def _without_extras(self, block: Block) -> Block:
        text = unquote(block.text)
        shown = {name: it for name, it in block.attachments.items() if f"attachment:{name}" in text}
        metadata = {name: block.metadata[name] for name in _CELL_FIELDS if name in block.metadata}
        for what, was_there in [
            ("Outputs", block.outputs),
            ("Pictures in solutions", shown != block.attachments),
            ("Metadata", any(block.metadata[name] for name in block.metadata.keys() - metadata)),
        ]:
            if was_there:
                self._taken_out[what].append(block.place)
        if isinstance(known := metadata.get("nbgrader"), dict):
            metadata["nbgrader"] = {name: known[name] for name in known if name != "checksum"}
        if "tags" in metadata:
            metadata["tags"] = [
                tag for tag in _tags(block) if not re.search("solution|hide|remove", tag)
            ]
        return replace(block, outputs=[], attachments=shown, metadata=metadata)

    def _metadata(self) -> dict[str, object]:
        whole = self.source.whole
        if others := sorted(whole.metadata.keys() - {"kernelspec", "language_info"}):
            self._left_behind[""] = f"The notebook's metadata taken out: {', '.join(others)}."
        # The lecturer's own kernel may have a name that no student's has.
        if whole.language == "r":
            return {"kernelspec": {"name": "ir", "display_name": "R", "language": "R"}}
        return {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}

    def _linked_files(self) -> Iterator[tuple[str, Path]]:
        folder, data_files = self.source.path.parent, self._assignment.data_files
        links = list(links_in(self.source.lines, folder))
        saved = {link.name for link in links if link.is_saved}
        for link in links:
            if link.line.role != "given" or link.is_saved or link.name in data_files:
                continue
            if problem := link.problem or self._secret(link, saved):
                place = link.line.place.capitalize()
                self._left_behind[link.name] = f"{place}: {link.name} is left out, as {problem}."
            elif link.line.block.kind == "code" and not link.is_picture:
                self.unlisted.append(link)
            else:
                yield link.name, folder / link.name

    def _secret(self, link: Link, saved: Collection[str]) -> str:
        """Why a file may give an answer away, or nothing."""
        path, stem = self.source.path.parent / link.name, self.source.path.stem
        if link.name in saved or link.name.startswith(f"{stem}_files/"):
            return "the document's own code makes it"
        is_rendered = path.stem == stem and path.suffix.lower() in (
            ".html",
            ".pdf",
            ".docx",
            ".tex",
        )
        is_source = path.resolve() in [source.resolve() for source in self._assignment.sources]
        if is_rendered or is_source or link.is_named_as_answer or extension(link.name) in FORMATS:
            return "it may hold solutions. List it in data_files if it does not"
        return ""


def _set_in(whole: WholeDocument, block: Block) -> list[Block]:
    """Some new prose or code, as this kind of document has it."""
    if whole.is_notebook:
        return [block]
    if whole.is_script and block.kind == "text":
        block = replace(block, margin="#' " if whole.language == "r" else "# ")
    elif not whole.is_script and block.kind == "code":
        block = replace(block, opening=_opening(whole, block.options), closing=["```"])
    return [Block("text", ""), block]


def _opening(whole: WholeDocument, options: Options) -> list[str]:
    kind = extension(whole.name)
    if kind == ".qmd":
        return [f"```{{{whole.language}}}", *(f"#| {name}: {it}" for name, it in options.items())]
    fences = [block.opening[0].strip() for block in whole.blocks if block.kind == "code"]
    if fences and kind not in KNITTED:
        return fences[:1]
    written = "".join(f", {name}={value.upper()}" for name, value in options.items())
    return [f"```{{{whole.language}{written}}}"]


def _tags(block: Block) -> list[str]:
    tags = block.metadata.get("tags")
    return [str(tag) for tag in tags] if isinstance(tags, list) else []


def _with_distinct_ids(blocks: list[Block]) -> list[Block]:
    """The blocks, less the ids that a notebook could not have.

    A cell keeps its id if that is valid, and no earlier cell has it.
    """
    seen, distinct = set(), []
    for block in blocks:
        is_usable = re.fullmatch(r"(?!fairdraw-)[\w-]{1,64}", block.id, re.ASCII)
        distinct.append(block if is_usable and block.id not in seen else replace(block, id=""))
        seen.add(block.id)
    return distinct


def in_words(places: list[str]) -> str:
    """Some places, such as "cells 2, 5 and 9"."""
    numbers = list(dict.fromkeys(place.partition(" ")[2] for place in places))
    return f"{places[0].partition(' ')[0]}{'s' if numbers[1:] else ''} {listed(numbers)}"
