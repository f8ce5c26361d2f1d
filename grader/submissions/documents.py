"""The cells of code in a script, a notebook, or a Markdown or LaTeX document."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from fairdraw.submissions import limits
from fairdraw.submissions.chunks import Chunk, latex_chunks, markdown_chunks
from fairdraw.submissions.files import File, RefusedFile
from fairdraw.submissions.headings import Headings
from fairdraw.submissions.languages import language_of
from fairdraw.submissions.marimo import is_marimo, marimo_cells
from fairdraw.submissions.notebooks import has_r_kernel, notebook_cells
from fairdraw.submissions.program import Language, Unreadable
from fairdraw.submissions.text import decode

KNITTED = {".rmd", ".rmarkdown", ".qmd"}
MARKDOWN = {".md", ".markdown", ".myst", *KNITTED}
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
    if path.suffix in (".txt", ".json") and inner in _CODE:
        return inner
    return path.suffix


def may_hold_code(name: str) -> bool:
    return extension(name) in _CODE and PurePosixPath(name.lower()).name != "readme.md"


def is_lone_text(files: list[File]) -> bool:
    """Whether they are one file, of a name that leaves open whether it is code."""
    return len(files) == 1 and extension(files[0].name) in ("", ".txt")


def code_files(files: list[File]) -> list[File]:
    """Those of a submission's files in which to look for code."""
    if is_lone_text(files):
        return [*files]
    return [file for file in files if may_hold_code(file.name) or isinstance(file, RefusedFile)]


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
    text = normalised(text)
    allowance.lines.spend(text.count("\n"), name)
    if kind in MARKDOWN:
        return _cells(name, markdown_chunks(text, name, allowance, is_knitted=kind in KNITTED))
    if kind == ".rnw":
        return _cells(name, latex_chunks(text, name, allowance))
    if is_marimo(text):
        return _cells(name, marimo_cells(text, name)) or [Cell("", name)]
    is_r = kind == ".r" or (kind not in _CODE and language_of([text]) == "r")
    return [Cell(text, name, language="r" if is_r else "python")]


def _cells(name: str, chunks: list[Chunk]) -> list[Cell]:
    return [Cell(c.code, name, None, c.line, not c.runs, c.language, c.heading) for c in chunks]


def normalised(text: str) -> str:
    """Text with one kind of line end, and without the lone surrogates that JSON can spell."""
    return text.replace("\r\n", "\n").replace("\r", "\n").encode(errors="replace").decode()


#: A longer text cell holds a pasted image.
_LONGEST_PROSE = 20_000
_R_MAGIC = re.compile(r"(\s*+)%%R\b.*")


def _notebook_cells(name: str, text: str, allowance: limits.Allowance) -> Iterator[Cell]:
    cells, headings = [], Headings()
    for number, source, is_prose in notebook_cells(name, text, allowance):
        if not is_prose or _resembles_code(source):
            cells.append(
                Cell(normalised(source), name, number, dormant=is_prose, heading=headings.trail())
            )
            allowance.lines.spend(cells[-1].text.count("\n"), name)
        if is_prose:
            headings.read(normalised(source[:_LONGEST_PROSE]))
    plain = (cell.text for cell in cells if not cell.dormant and not _R_MAGIC.match(cell.text))
    usual = language_of(plain) or ("r" if has_r_kernel(text) else "python")
    for cell in cells:
        if magic := _R_MAGIC.match(cell.text):
            yield cell._replace(text=magic[1] + cell.text[magic.end() :], language="r")
        else:
            yield cell._replace(language=language_of([cell.text]) or usual)


def _resembles_code(text: str) -> bool:
    """Whether a text cell may be a code cell that was retyped."""
    start = r"(?m)^(def |class |import |from |[\w.]+ *(=|<-))"
    return len(text) < _LONGEST_PROSE and bool(re.search(start, text))
