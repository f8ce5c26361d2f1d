"""The chunks of code in a Markdown or LaTeX document: where they are, and which of them run.

knitr, which Quarto also uses, finds chunks line by line and knows nothing of Markdown: a chunk may
stand in a list, in HTML or after a stray fence. So those are found first, by knitr's rule. Only the
rest is parsed as Markdown, for the cells of MyST and Jupytext, and for code that is merely shown.
"""

import re
from collections.abc import Iterator
from textwrap import indent
from typing import NamedTuple

from fairdraw.submissions import limits
from fairdraw.submissions.chunk_options import Options, header_options, is_on, leading_options
from fairdraw.submissions.front_matter import FrontMatter
from fairdraw.submissions.headings import Headings
from fairdraw.submissions.languages import language_of
from fairdraw.submissions.program import Language

_HEADER = re.compile(r"([\t >]*+`{3,}+)\s*+\{(\w++)([ ,].*)?\}\s*+")
_FENCE = re.compile(r"[\t >]*+`{3,}+")
#: How many fences ahead to look for one that closes a chunk exactly as it was opened.
_FENCES_AHEAD = 100
_NOWEB_HEADER = re.compile(r"\s*+<<(.*)>>=")
_NOWEB_END = re.compile(r"\s*+@(\s|$)")
_MYST_CELL = re.compile(r"\{code-cell\}\s*(i?python3?|i?r)?$", re.IGNORECASE)
_LISTING = re.compile(r"(?:\{[ .]*)?(i?python3?|py|r)\b", re.IGNORECASE)

_REFERENCE = re.compile(r"^([ \t]*+)<<(.*)>>[ \t]*+$", re.MULTILINE)
_DEFAULTS = re.compile(r"^(?:knitr::)?opts_chunk\$set\(((?:[^()]|\([^()]*+\))*+)\)", re.MULTILINE)
_ASSIGNMENT = re.compile(r"^([\w.]++) *+(?:<-|=) *+(.*)", re.MULTILINE)
_TEXT_OR_COMMENT = re.compile(r""""[^"\n]*+"|'[^'\n]*+'|#.*""")
_FUNCTION = re.compile(r"\bfunction *\(|\\\(|\bdef ")
_RCPP_EXPORT = re.compile(r"\[\[Rcpp::export[^\n]{0,200}+\n[^(]{0,200}?\b(\w++)\s*+\(")


class Chunk(NamedTuple):
    code: str
    #: The document's line on which the code starts.
    line: int
    language: Language
    heading: str = ""
    runs: bool = True


class WrittenChunk(NamedTuple):
    """A block of code as it is written, in any language."""

    #: The lines of the document that it takes up with its fences, counted from 0.
    lines: range
    #: In lower case.
    engine: str
    options: Options
    code: str
    line: int
    #: Whether it is only shown, whatever its options say.
    is_listing: bool = False

    @property
    def label(self) -> str:
        return self.options.get("label", "").strip("'\"")


def markdown_chunks(
    text: str, name: str, allowance: limits.Allowance, *, is_knitted: bool
) -> list[Chunk]:
    """A document that `is_knitted` may have chunks of any engine. In MyST, `{note}` is no chunk."""
    front, lines = FrontMatter(text), text.split("\n")
    blocks = written_chunks(text, is_knitted=is_knitted)
    for taken in range(front.length), *(block.lines for block in blocks):
        _blank(lines, taken)
    found = _chunks(blocks, lines, front, name, allowance)
    if any(chunk.language == "r" for chunk in found) and (params := front.params_in_r()):
        found.insert(0, Chunk(params, front.params_line(), "r"))
    return found


def written_chunks(text: str, *, is_knitted: bool) -> list[WrittenChunk]:
    """The fenced code of a Markdown document, in order."""
    lines = text.split("\n")
    _blank(lines, range(FrontMatter(text).length))
    chunks = list(_knitr_blocks(lines, any_engine=is_knitted))
    for block in chunks:
        _blank(lines, block.lines)
    blocks = sorted([*chunks, *_markdown_blocks("\n".join(lines))], key=lambda block: block.line)
    if all(block.is_listing for block in blocks):  # Jupytext writes its cells so.
        return [block._replace(is_listing=False) for block in blocks]
    return blocks


def latex_chunks(text: str, name: str, allowance: limits.Allowance) -> list[Chunk]:
    """The chunks of Sweave, and of knitr in LaTeX."""
    lines, blocks = text.split("\n"), []
    marks = [
        n for n, line in enumerate(lines) if _NOWEB_HEADER.match(line) or _NOWEB_END.match(line)
    ]
    for start, end in zip(marks, [*marks[1:], len(lines)], strict=False):
        if header := _NOWEB_HEADER.match(lines[start]):
            options = header_options(header[1])
            engine = options.get("engine", "r").strip("'\"")
            blocks.append(_block(range(start, end), engine, options, lines[start + 1 : end]))
    for block in blocks:
        _blank(lines, block.lines)
    return _chunks(blocks, lines, FrontMatter(""), name, allowance)


def _knitr_blocks(lines: list[str], *, any_engine: bool) -> Iterator[WrittenChunk]:
    fences = [(number, line) for number, line in enumerate(lines) if _FENCE.match(line)]
    free_from = 0
    for place, (start, line) in enumerate(fences):
        header = _HEADER.fullmatch(line)
        if start < free_from or not header:
            continue
        if not any_engine and header[2].lower() not in ("r", "python"):
            continue
        end = _end_of_chunk(header[1], fences, place + 1) or len(lines)
        is_closed = end < len(lines) and not _HEADER.fullmatch(lines[end])
        free_from = end + 1 if is_closed else end
        margin = header[1].rstrip("`")
        code = [_without_margin(line, margin) for line in lines[start + 1 : end]]
        yield _block(range(start, free_from), header[2], header_options(header[3] or ""), code)


def _end_of_chunk(opening: str, fences: list[tuple[int, str]], first: int) -> int | None:
    """The line of the fence that matches the opening one, unless another chunk starts before it.

    Then it is the first bare fence of any indentation or length, or else that other chunk's header.
    """
    unlike = None
    for place in range(first, len(fences)):
        number, line = fences[place]
        if line.rstrip() == opening:
            return number
        if line.startswith(opening + "{") and _HEADER.fullmatch(line):
            return unlike or number
        if unlike and ((line.startswith(opening) and "{" in line) or place > first + _FENCES_AHEAD):
            break
        if not unlike and _FENCE.fullmatch(line.rstrip()):
            unlike = number
    return unlike


def _without_margin(line: str, margin: str) -> str:
    if line.startswith(margin):
        return line[len(margin) :]
    return line.removeprefix(margin.rstrip())


def _markdown_blocks(text: str) -> Iterator[WrittenChunk]:
    if "```" not in text and "~~~" not in text:
        return
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").disable(["inline", "html_block", "code", "reference"])
    for fence in parser.parse(text):
        label = fence.info.strip()
        cell = _MYST_CELL.match(label)
        if fence.type == "fence" and fence.map and (found := cell or _LISTING.match(label)):
            language = (found[1] or language_of([fence.content]) or "python").lower()
            engine = "r" if language in ("r", "ir") else "python"
            options = header_options(label[found.end() :].rstrip("}"))
            code = fence.content.removesuffix("\n").split("\n")
            yield _block(range(*fence.map), engine, options, code)._replace(is_listing=not cell)


def _block(lines: range, engine: str, options: Options, content: list[str]) -> WrittenChunk:
    own, count = leading_options(content)
    code = "".join(f"{line}\n" for line in content[count:])
    return WrittenChunk(lines, engine.lower(), options | own, code, lines.start + 2 + count)


def _blank(lines: list[str], taken: range) -> None:
    lines[taken.start : taken.stop] = [""] * len(taken)


def _chunks(
    blocks: list[WrittenChunk],
    prose: list[str],
    front: FrontMatter,
    name: str,
    allowance: limits.Allowance,
) -> list[Chunk]:
    """The R and Python chunks. `prose` is the document's lines, with the blocks' blank."""
    blocks = [_uncompiled(block) if block.engine == "rcpp" else block for block in blocks]
    blocks = [block for block in blocks if block.engine in ("r", "python", "python3")]
    codes, running = _written_out(blocks, name, allowance), _running(blocks, front)
    chunks, headings, read = [], Headings(), 0
    for block, code, runs in zip(blocks, codes, running, strict=True):
        headings.read("\n".join(prose[read : block.lines.start]))
        read = block.lines.stop
        language: Language = "r" if block.engine == "r" else "python"
        chunks.append(Chunk(code, block.line, language, headings.trail(block.label), runs))
    return chunks


def _uncompiled(block: WrittenChunk) -> WrittenChunk:
    """For a chunk of C++, functions in R that say why they cannot be run."""
    error = "errorCondition('C++ is not compiled', class = 'compilerNeeded')"
    stubs = [
        f"`{name}` <- function(...) stop({error})" for name in _RCPP_EXPORT.findall(block.code)
    ]
    return block._replace(engine="r", code="\n".join(stubs)) if stubs else block


def _running(blocks: list[WrittenChunk], front: FrontMatter) -> list[bool]:
    """Whether each block runs, as its options, the document's defaults and its variables say."""
    variables = front.variables()
    default = front.evaluates()
    running, unless_switched_off = [], []
    for block in blocks:
        is_shown = block.is_listing or "skip-execution" in block.options.get("tags", "")
        setting = is_on(block.options.get("eval"), variables)
        running.append(not is_shown and (default if setting is None else setting))
        unless_switched_off.append(not is_shown and setting is None and front.evaluates())
        if running[-1] and block.engine == "r":
            code = _TEXT_OR_COMMENT.sub("", block.code)
            variables |= _ASSIGNMENT.findall(code)
            for arguments in _DEFAULTS.findall(code):
                setting = is_on(header_options(arguments).get("eval"), variables)
                if setting is not None:
                    default = setting
    if any(runs and _FUNCTION.search(b.code) for b, runs in zip(blocks, running, strict=True)):
        return running
    # To switch off every function by default saves time in knitting, and disowns none of them.
    return [any(either) for either in zip(running, unless_switched_off, strict=True)]


def _written_out(blocks: list[WrittenChunk], name: str, allowance: limits.Allowance) -> list[str]:
    """The code of each block, with that of the block labelled `a` in place of a line `<<a>>`."""
    labelled = {b.label: b.code.rstrip() for b in blocks if b.label and b.code.strip()}

    def expanded(code: str, within: tuple[str, ...]) -> str:
        def referred(reference: re.Match[str]) -> str:
            label = reference[2].strip()
            if label in within or len(within) > limits.REFERENCE_DEPTH:
                return reference[0]  # It is a syntax error, in this chunk alone.
            inner = labelled.get(label, "")
            lines = inner.count("\n") + 1
            allowance.lines.spend(lines, name)
            allowance.text.spend(len(inner) + lines * len(reference[1]), name)
            return expanded(indent(inner, reference[1]), (*within, label))

        return _REFERENCE.sub(referred, code)

    return [expanded(block.code, (block.label,)) for block in blocks]
