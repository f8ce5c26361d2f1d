"""The cells of code in a script, a notebook, or a Markdown or LaTeX document."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from fairdraw.submissions import limits
from fairdraw.submissions.chunks import Chunk, running, written_out
from fairdraw.submissions.files import File, Refused
from fairdraw.submissions.languages import language_of
from fairdraw.submissions.notebooks import has_r_kernel, notebook_cells
from fairdraw.submissions.program import Language, Unreadable
from fairdraw.submissions.text import decode

MARKDOWN = {".md", ".markdown", ".myst", ".rmd", ".rmarkdown", ".qmd"}
_CODE = {".py", ".pyw", ".ipy", ".ipynb", ".r", ".rnw", *MARKDOWN}


class Cell(NamedTuple):
    """A run of code. Only a notebook's cells have a `number`; others start at a file's `line`."""

    text: str
    file: str
    number: int | None = None
    line: int = 1
    #: The document would not run it: it is a text cell, or a chunk with evaluation switched off.
    dormant: bool = False
    language: Language = "python"
    #: The nearest headings above it, outermost first, and a chunk's label.
    heading: str = ""


def extension(name: str) -> str:
    """A file's extension in lower case, less the one that a browser or Notepad may have added."""
    path = PurePosixPath(name.lower())
    inner = PurePosixPath(path.stem).suffix
    return inner if path.suffix in (".txt", ".json") and inner in _CODE else path.suffix


def may_hold_code(name: str) -> bool:
    return extension(name) in _CODE and PurePosixPath(name.lower()).name != "readme.md"


def is_lone_text(files: list[File]) -> bool:
    """Whether they are one file, of a name that leaves open whether it is code."""
    return len(files) == 1 and extension(files[0].name) in ("", ".txt")


def code_files(files: list[File]) -> list[File]:
    """Those of a submission's files in which to look for code."""
    if is_lone_text(files):
        return [*files]
    return [file for file in files if may_hold_code(file.name) or isinstance(file, Refused)]


def cells_of(file: File, allowance: limits.Allowance) -> list[Cell]:
    """Read a file within the allowance, or raise `Unreadable`."""
    allowance.expanded.spend(file.size, file.name)
    cells = read_cells(file.name, file.read(), allowance)
    allowance.code.spend(sum(len(cell.text) for cell in cells), file.name)
    return cells


def read_cells(name: str, data: bytes, allowance: limits.Allowance) -> list[Cell]:
    """The cells of a file. A document without code has none, and an empty file has one."""
    text = decode(data)
    kind = extension(name)
    if not text or text.isspace():
        return [Cell("", name)]
    if kind == ".ipynb" or re.match(r'\s*\{\s*"(cells|metadata|nbformat)"', text):
        return list(_notebook_cells(name, text, allowance)) or [Cell("", name)]
    if "\0" in text or text.startswith(("%PDF", "{\\rtf", "<!DOCTYPE", "<!doctype", "<html")):
        raise Unreadable(
            f"{name}: it is not a plain text file of code: it holds markup or binary data."
        )
    allowance.text.spend(len(text), name)
    text = _tidy(text)
    allowance.lines.spend(text.count("\n"), name)
    if kind in MARKDOWN:
        return _chunk_cells(name, list(_markdown_chunks(text)), _options(text), allowance)
    if kind == ".rnw":
        return _chunk_cells(name, list(_noweb_chunks(text)), "", allowance)
    is_r = kind == ".r" or (kind not in _CODE and language_of([text]) == "r")
    return [Cell(text, name, language="r" if is_r else "python")]


def _tidy(text: str) -> str:
    """Text with one kind of line end, and without the lone surrogates that JSON can spell."""
    return text.replace("\r\n", "\n").replace("\r", "\n").encode(errors="replace").decode()


_R_MAGIC = re.compile(r"(\s*+)%%R\b.*")


def _notebook_cells(name: str, text: str, allowance: limits.Allowance) -> Iterator[Cell]:
    cells = []
    for number, source, is_prose in notebook_cells(name, text, allowance):
        if not is_prose or _resembles_code(source):
            cells.append(Cell(_tidy(source), name, number, dormant=is_prose))
            allowance.lines.spend(cells[-1].text.count("\n"), name)
    plain = (cell.text for cell in cells if not cell.dormant and not _R_MAGIC.match(cell.text))
    usual = language_of(plain) or ("r" if has_r_kernel(text) else "python")
    for cell in cells:
        if magic := _R_MAGIC.match(cell.text):
            yield cell._replace(text=magic[1] + cell.text[magic.end() :], language="r")
        else:
            yield cell._replace(language=language_of([cell.text]) or usual)


def _resembles_code(text: str) -> bool:
    """Whether a text cell may be a code cell that was retyped. A long one holds a pasted image."""
    start = r"(?m)^(def |class |import |from |[\w.]+ *(=|<-))"
    return len(text) < 20_000 and bool(re.search(start, text))


# R Markdown and Quarto write `{r}`, MyST `{code-cell} r`, and Jupytext's Markdown `r`.
_CHUNK = re.compile(r"\{\s*(python3?|r)\b|\{code-cell\}\s*(i?python3?|i?r)?$", re.IGNORECASE)
_LISTING = re.compile(r"(?:\{\.)?(i?python3?|py|r)\b", re.IGNORECASE)
_HEADER = re.compile(r"^([ \t>]*+`{3,}+)( *+\{ *+(?:r|python)\b.*)", re.IGNORECASE | re.MULTILINE)
_NOWEB = re.compile(r"^[ \t]*+<<(.*)>>=.*\n((?:(?![ \t]*+(?:@\s|@$|<<.*>>=)).*\n)*+)", re.MULTILINE)
_OPTIONS = re.compile(r"---\n.*?\n---\n|(?:(?:# ?\||:[\w-]+:)[^\n]*\n)*", re.DOTALL)


def _chunk_cells(
    name: str, chunks: list[Chunk], front_matter: str, allowance: limits.Allowance
) -> list[Cell]:
    codes = written_out(chunks, name, allowance)
    return [
        Cell(code, name, None, chunk.line, not runs, chunk.language)
        for chunk, code, runs in zip(chunks, codes, running(chunks, front_matter), strict=True)
    ]


def _markdown_chunks(text: str) -> Iterator[Chunk]:
    fences = list(_fences(text))
    has_chunks = any(_CHUNK.match(label) for label, _, _ in fences)
    for label, content, line in fences:
        chunk = _CHUNK.match(label)
        if engine := chunk or _LISTING.match(label):
            options = _options(content)
            code, line = content[len(options) :], line + options.count("\n")
            if not engine.lastindex:
                language = language_of([code]) or "python"
            else:
                language = "r" if engine[engine.lastindex].lower() in ("r", "ir") else "python"
            options = f"{label[engine.end() :]}\n{options}"
            yield Chunk(options, code, line, language, is_listing=bool(chunk) != has_chunks)


def _fences(text: str) -> Iterator[tuple[str, str, int]]:
    """The label, content and first line of each block of code."""
    from markdown_it import MarkdownIt

    # Knitr and Quarto find chunks inside HTML and at any indentation.
    parser = MarkdownIt("commonmark").disable(["inline", "html_block", "code", "reference"])
    # Unlike Markdown, they allow backticks in a chunk's options, as in a caption.
    text = _HEADER.sub(lambda header: header[1] + header[2].replace("`", "'"), text)
    for fence in parser.parse(text):
        if fence.type == "fence" and fence.map:
            # And a chunk's header starts a chunk, even if the block above it was never closed.
            label, line, start = fence.info.strip(), fence.map[0] + 2, 0
            for header in _HEADER.finditer(fence.content):
                if header[1].strip() == fence.markup:
                    yield label, fence.content[start : header.start()], line
                    line += fence.content.count("\n", start, header.end() + 1)
                    label, start = header[2].strip(), header.end() + 1
            yield label, fence.content[start:], line


def _noweb_chunks(text: str) -> Iterator[Chunk]:
    """The chunks of Sweave and knitr in LaTeX."""
    line, start = 1, 0
    for chunk in _NOWEB.finditer(f"{text}\n"):
        line, start = line + text.count("\n", start, chunk.start(2)), chunk.start(2)
        engine = re.search(r"""\bengine *= *["']?(\w+)""", chunk[1])
        language = engine[1].lower() if engine else "r"
        if language in ("r", "python"):
            options = f"{chunk[1]}\n{_options(chunk[2])}"
            yield Chunk(options, chunk[2], line, "r" if language == "r" else "python")


def _options(text: str) -> str:
    match = _OPTIONS.match(text)
    return match[0] if match else ""
