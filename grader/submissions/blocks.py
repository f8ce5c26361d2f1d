"""A notebook, a Markdown document or a script in full, as blocks that can be written back.

`documents.py` reads only the code, and fast. This keeps the prose, the outputs and the pictures.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, Literal

from fairdraw.submissions.chunk_options import Options
from fairdraw.submissions.chunks import written_chunks
from fairdraw.submissions.documents import KNITTED, MARKDOWN, extension, normalised
from fairdraw.submissions.front_matter import FrontMatter
from fairdraw.submissions.languages import language_of
from fairdraw.submissions.limits import Allowance
from fairdraw.submissions.notebooks import has_r_kernel, notebook_cells
from fairdraw.submissions.program import Language, Unreadable

SCRIPTS = {".py", ".r"}
FORMATS = {".ipynb", *MARKDOWN, *SCRIPTS}

_MARGIN = re.compile(r"[\t >]*")
_PROSE_ENGINES = "asis", "solution", "block"
_CELL_MARK = re.compile(r"# ?%%")


@dataclass(frozen=True)
class Block:
    """A notebook's cell, a chunk, or the prose between two chunks. Front matter is raw."""

    kind: Literal["text", "code", "raw"]
    text: str
    file: str = ""
    #: Only a notebook's cells have a `number`. The others' text starts at a file's `line`.
    number: int | None = None
    line: int = 1
    #: Of code: "r", "python", or a chunk's other engine.
    language: str = ""
    #: The lines that stand before and after the text, and what starts each of its own.
    opening: Sequence[str] = ()
    closing: Sequence[str] = ()
    margin: str = ""
    options: Options = field(default_factory=dict)
    #: As nbformat has them. Nothing in them is checked, or safe to show as it is.
    id: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)
    outputs: list[dict[str, Any]] = field(default_factory=list)
    attachments: dict[str, Any] = field(default_factory=dict)

    @property
    def place(self) -> str:
        return f"line {self.line}" if self.number is None else f"cell {self.number}"


@dataclass(frozen=True)
class WholeDocument:
    name: str
    blocks: list[Block]
    language: Language
    #: A notebook's own.
    metadata: dict[str, Any] = field(default_factory=dict)

    @property
    def is_notebook(self) -> bool:
        return extension(self.name) == ".ipynb"

    @property
    def is_script(self) -> bool:
        return extension(self.name) in SCRIPTS

    def written(self) -> str:
        """The text of its file."""
        if self.is_notebook:
            cells = [_stored(block, number) for number, block in enumerate(self.blocks, 1)]
            whole = {"cells": cells, "metadata": self.metadata, "nbformat": 4, "nbformat_minor": 5}
            return normalised(json.dumps(whole, indent=1, ensure_ascii=False)) + "\n"
        lines = []
        for block in self.blocks:
            margin = block.margin
            own = [margin + line if line else margin.rstrip() for line in block.text.split("\n")]
            lines += [*block.opening, *own, *block.closing]
        return "\n".join(lines).rstrip("\n") + "\n"


def read_document(name: str, text: str, allowance: Allowance | None = None) -> WholeDocument:
    """Raises `Unreadable`. A file of none of the `FORMATS` is one block of prose."""
    kind, allowance = extension(name), allowance or Allowance()
    if kind == ".ipynb":
        return _notebook(name, text, allowance)
    if "\0" in text:
        raise Unreadable(f"{name}: it is not a plain text file: it holds binary data.")
    allowance.text.spend(len(text), name)
    text = normalised(text)
    allowance.lines.spend(text.count("\n"), name)
    if kind in SCRIPTS:
        blocks = list(_script_blocks(text, "r" if kind == ".r" else "python"))
    elif kind in MARKDOWN:
        blocks = list(_markdown_blocks(text, is_knitted=kind in KNITTED))
    else:
        blocks = [Block("text", text)]
    engines = [block.language for block in blocks]
    language: Language = "python" if engines.count("python") > engines.count("r") else "r"
    return WholeDocument(name, [replace(block, file=name) for block in blocks], language)


def _markdown_blocks(text: str, *, is_knitted: bool) -> Iterator[Block]:
    lines, done = text.split("\n"), FrontMatter(text).length
    if done:
        yield Block("raw", "\n".join(lines[:done]))
    for chunk in written_chunks(text, is_knitted=is_knitted):
        if chunk.is_listing:
            continue
        start, first = chunk.lines.start, chunk.line - 1
        if done < start:
            yield Block("text", "\n".join(lines[done:start]), line=done + 1)
        done = chunk.lines.stop
        yield Block(
            "text" if chunk.engine in _PROSE_ENGINES else "code",
            chunk.code.removesuffix("\n"),
            line=chunk.line,
            language=chunk.engine.removesuffix("3"),
            opening=lines[start:first],
            closing=lines[first + chunk.code.count("\n") : done],
            margin=_MARGIN.findall(lines[start])[0],
            options=chunk.options,
        )
    if done < len(lines):
        yield Block("text", "\n".join(lines[done:]), line=done + 1)


def _script_blocks(text: str, language: Language) -> Iterator[Block]:
    """A script's prose stands behind `#'`, as knitr has it, or in a `# %% [markdown]` cell."""
    margins, cell, is_markdown = [], 0, False
    lines = text.split("\n")
    for line in lines:
        margin = ""
        if _CELL_MARK.match(line):
            cell, is_markdown = cell + 1, "[markdown]" in line or "[md]" in line
        elif line.startswith("#'"):
            margin = "#' "
        elif is_markdown and line.startswith("#"):
            margin = "# "
        margins.append((cell, margin))
    for number in reversed(range(len(lines) - 1)):
        if margins[number + 1] == (margins[number][0], "") and lines[number + 1].strip():
            margins[number] = margins[number + 1]  # It documents the code right below it.
    start = 0
    for (_, margin), run in groupby(margins):
        own = lines[start : start + len(list(run))]
        if margin:
            prose = "\n".join(line[len(margin) - 1 :].removeprefix(" ") for line in own)
            yield Block("text", prose, line=start + 1, margin=margin)
        else:
            yield Block("code", "\n".join(own), line=start + 1, language=language)
        start += len(own)


def _notebook(name: str, text: str, allowance: Allowance) -> WholeDocument:
    # That reader keeps to the limits, and says what is wrong with a damaged file.
    sources = {cell.number: cell for cell in notebook_cells(name, text, allowance)}
    code = (cell.text for cell in sources.values() if not cell.is_prose)
    language = language_of(code) or ("r" if has_r_kernel(text) else "python")
    try:
        notebook = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        raise Unreadable(f"{name}: the notebook is not laid out as Jupyter saves one.") from None
    sheets = [notebook, *notebook.get("worksheets", [])]
    stored = [cell or {} for sheet in sheets for cell in sheet.get("cells") or []]
    blocks = []
    for number, cell in enumerate(stored, 1):
        block = Block(
            "code",
            normalised(sources[number].text) if number in sources else "",
            name,
            number,
            language=language,
            id=_field(cell, "id", str),
            metadata=_field(cell, "metadata", dict),
            outputs=[each for each in _field(cell, "outputs", list) if isinstance(each, dict)],
            attachments=_field(cell, "attachments", dict),
        )
        if cell.get("cell_type") in ("markdown", "heading"):
            block = replace(block, kind="text", language="")
        elif cell.get("cell_type") == "raw":
            block = replace(block, kind="raw", language="")
        blocks.append(block)
    return WholeDocument(name, blocks, language, _field(notebook, "metadata", dict))


def _field(stored: dict[str, Any], name: str, kind: type) -> Any:
    """A field's value, or an empty one in place of what is absent or of another type."""
    value = stored.get(name)
    return value if isinstance(value, kind) else kind()


def _stored(block: Block, number: int) -> dict[str, Any]:
    cell: dict[str, Any] = {
        "cell_type": "markdown" if block.kind == "text" else block.kind,
        "id": block.id or f"fairdraw-{number}",
        "metadata": block.metadata,
        "source": block.text.splitlines(keepends=True),
    }
    if block.kind == "code":
        cell |= {"execution_count": None, "outputs": block.outputs}
    elif block.attachments:
        cell["attachments"] = block.attachments
    return cell
