"""The cells of a Jupyter notebook, however it was saved."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import msgspec

from fairdraw.submissions import limits
from fairdraw.submissions.program import Unreadable

_R_KERNEL = re.compile(r'"kernelspec":\s*+\{[^{}]{0,500}?"(?:language|name)":\s*+"(?:ir|R|r)"')


class NotebookCell(NamedTuple):
    number: int
    text: str
    is_prose: bool


class _StoredCell(msgspec.Struct):
    """Fields that are not named, such as outputs and metadata, are skipped without being built."""

    cell_type: object = "code"
    source: str | list[str | None] | None = None
    input: str | list[str | None] | None = None  # Format 3's name for a code cell's source.


class _Notebook(msgspec.Struct):
    cells: list[_StoredCell | None] | None = None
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


def has_r_kernel(text: str) -> bool:
    """Whether the kernel is R's. The JSON is only searched, as its metadata may be huge."""
    return bool(_R_KERNEL.search(text))


def notebook_cells(name: str, text: str, allowance: limits.Allowance) -> Iterator[NotebookCell]:
    """The cells that hold anything, from the notebook's JSON."""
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
        yield NotebookCell(number, source, cell.cell_type in ("markdown", "raw", "heading"))
