"""The cells of Python in a script, a notebook or a Markdown document."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import NamedTuple

import msgspec

from fairdraw.submissions import limits
from fairdraw.submissions.program import Unreadable
from fairdraw.submissions.text import decode

_MARKDOWN = {".md", ".markdown", ".myst", ".rmd", ".qmd"}
_CODE = {".py", ".pyw", ".ipy", ".ipynb", ".r", *_MARKDOWN}


class Cell(NamedTuple):
    """A run of code. Only a notebook's cells have a `number`; others start at a file's `line`."""

    text: str
    file: str
    number: int | None = None
    line: int = 1
    #: The document would not run it: it is a text cell, or a chunk with evaluation switched off.
    dormant: bool = False


def extension(name: str) -> str:
    """A file's extension in lower case, less the one that a browser or Notepad may have added."""
    path = PurePosixPath(name.lower())
    inner = PurePosixPath(path.stem).suffix
    return inner if path.suffix in (".txt", ".json") and inner in _CODE else path.suffix


def may_hold_code(name: str) -> bool:
    return extension(name) in _CODE and PurePosixPath(name.lower()).name != "readme.md"


def read_cells(name: str, data: bytes, allowance: limits.Allowance) -> list[Cell]:
    """The cells of a file. A document without Python has none, and an empty file has one."""
    text = decode(data)
    kind = extension(name)
    if not text or text.isspace():
        return [Cell("", name)]
    if kind == ".ipynb" or re.match(r'\s*\{\s*"(cells|metadata|nbformat)"', text):
        return list(_notebook_cells(name, text, allowance)) or [Cell("", name)]
    if kind == ".r":
        raise Unreadable(f"{name}: it is R, and only Python can be graded.")
    if "\0" in text or text.startswith(("%PDF", "{\\rtf", "<!DOCTYPE", "<!doctype", "<html")):
        raise Unreadable(
            f"{name}: it is not a plain text file of code: it holds markup or binary data."
        )
    allowance.text.spend(len(text), name)
    text = _tidy(text)
    allowance.lines.spend(text.count("\n"), name)
    return list(_markdown_cells(name, text)) if kind in _MARKDOWN else [Cell(text, name)]


def _tidy(text: str) -> str:
    """Text with one kind of line end, and without the lone surrogates that JSON can spell."""
    return text.replace("\r\n", "\n").replace("\r", "\n").encode(errors="replace").decode()


class _NotebookCell(msgspec.Struct):
    """Fields that are not named, such as outputs and metadata, are skipped without being built."""

    cell_type: object = "code"
    source: str | list[str | None] | None = None
    input: str | list[str | None] | None = None  # Format 3's name for a code cell's source.


class _Notebook(msgspec.Struct):
    cells: list[_NotebookCell | None] | None = None
    worksheets: "list[_Notebook]" = []  # Format 3 keeps its cells here.


def _load_notebook(name: str, text: str) -> _Notebook:
    # Parsed JSON takes many times the room of its text.
    objects, values = text.count("{"), text.count(",") + text.count("[")
    if objects > limits.NOTEBOOK_OBJECTS or values > limits.NOTEBOOK_VALUES:
        raise Unreadable(f"{name}: the notebook holds too many values. Clear its outputs.")
    with suppress(ValueError, RecursionError):
        return msgspec.json.decode(text, type=_Notebook)
    if values > limits.NOTEBOOK_OBJECTS:
        raise Unreadable(f"{name}: the notebook is damaged or cut short.")
    try:
        # Jupyter also opens what strict JSON forbids, such as NaN in a plot's output.
        return msgspec.convert(json.loads(text, strict=False), _Notebook)
    except json.JSONDecodeError as error:
        cause = f"is damaged or cut short: its JSON breaks at line {error.lineno}"
    except RecursionError:
        cause = "is nested too deeply"
    except (ValueError, MemoryError):
        cause = "is not laid out as Jupyter saves one"
    raise Unreadable(f"{name}: the notebook {cause}.")


def _notebook_cells(name: str, text: str, allowance: limits.Allowance) -> Iterator[Cell]:
    notebook = _load_notebook(name, text)
    if notebook.cells is None and not notebook.worksheets:
        raise Unreadable(f"{name}: the notebook has no list of cells.")
    cells = [cell for sheet in (notebook, *notebook.worksheets) for cell in sheet.cells or []]
    allowance.lines.spend(len(cells), name)
    for number, cell in enumerate(cells, 1):
        if cell is None or not (source := cell.source or cell.input):
            continue
        if isinstance(source, list):
            lines = [line or "" for line in source]
            # The oldest notebooks store their lines without line ends.
            source = ("\n" if cell.input and "\n" not in lines[0] else "").join(lines)
        dormant = cell.cell_type in ("markdown", "raw", "heading")
        if not dormant or _resembles_code(source):
            source = _tidy(source)
            allowance.lines.spend(source.count("\n"), name)
            yield Cell(source, name, number, dormant=dormant)


def _resembles_code(text: str) -> bool:
    """Whether a text cell may be a code cell that was retyped. A long one holds a pasted image."""
    return len(text) < 20_000 and bool(re.search(r"(?m)^(def |class |import |from |\w+ *=)", text))


# R Markdown and Quarto write `{python}`, MyST `{code-cell}`, and Jupytext's Markdown `python`.
_CHUNK = re.compile(r"\{\s*python3?\b|\{code-cell\}\s*(i?python3?)?$", re.IGNORECASE)
_LISTING = re.compile(r"(\{\.)?(i?python3?|py)\b", re.IGNORECASE)
_EVAL = re.compile(r"""\beval["']?[ \t]*[=:][ \t]*["']?(\w+)""")
_OPTIONS = re.compile(r"---\n.*?\n---\n|(?:(?:# ?\||:[\w-]+:)[^\n]*\n)*", re.DOTALL)


def _markdown_cells(name: str, text: str) -> Iterator[Cell]:
    from markdown_it import MarkdownIt

    # Knitr and Quarto find chunks inside HTML and at any indentation.
    parser = MarkdownIt("commonmark").disable(["inline", "html_block", "code", "reference"])
    fences = [token for token in parser.parse(text) if token.type == "fence"]
    has_chunks = any(_CHUNK.match(fence.info.strip()) for fence in fences)
    evaluated = _evaluates(_options(text), default=True)
    for fence in fences:
        label = fence.info.strip()
        is_chunk = _CHUNK.match(label) is not None
        if fence.map and (is_chunk or _LISTING.match(label)):
            options = _options(fence.content)
            runs = _evaluates(f"{label}\n{options}", default=evaluated) and is_chunk == has_chunks
            line = fence.map[0] + 2 + options.count("\n")
            yield Cell(fence.content[len(options) :], name, line=line, dormant=not runs)


def _options(text: str) -> str:
    match = _OPTIONS.match(text)
    return match[0] if match else ""


def _evaluates(options: str, *, default: bool) -> bool:
    if "skip-execution" in options:
        return False
    setting = _EVAL.search(options)
    return setting[1].lower() not in ("false", "f", "no") if setting else default
