"""IPython's additions to Python, turned into Python line for line."""

import re
from pathlib import PurePosixPath

from fairdraw.submissions.documents import Cell

_CELL_MAGIC = re.compile(r"(?:[ \t]*(?:#[^\n]*)?\n)*+[ \t]*%%(\w+)([^\n]*)")
_OTHER_LANGUAGES = {
    *("bash", "cmd", "html", "javascript", "js", "latex", "markdown", "perl", "r", "ruby"),
    *("script", "sh", "shell", "sql", "svg", "sx", "system"),
}
_ESCAPE = re.compile(
    r"""
    [%!?]                                   # %magic, !command, ?help
    | [\w.*]+\?\??\s*$                      # help?
    | [\w, ]++=\s*(?:!|%[A-Za-z])           # files = !ls
    | (?:pip3?|conda)\ +(?:un)?install\b    # a magic without its %
    """,
    re.VERBOSE,
)
#: A `%%cython` cell without any of this is Python too, and runs as that.
_CYTHON_SYNTAX = re.compile(r"\b(?:cp?def|cimport)\b|^def \w+\([^)\n=]*?[\w\]] \w", re.MULTILINE)
_CYTHON_DEFINITION = re.compile(r"(?:def|cpdef|(?:cdef )?class)\b[^(\n]{0,200}?\b(\w+) *(?:\(|:$)")
_TIMED = re.compile(r"([\w, ]++=\s*)?%time\s+(.*)")
_RUN = re.compile(r"""%run\s+(?:-\w\s+)*["']?(?:\./)?([\w/]+)(?:\.\w+)?["']?\s*$""")
_COLAB_EXPORT = re.compile(
    r"(?<=^# Commented out IPython magic to ensure Python compatibility\.\n)"
    r"# %%(?:time|capture)\b.*\n(?:#.*\n?)*",
    re.MULTILINE,
)


def python_cell(cell: Cell) -> Cell | None:
    """A cell without its `%%magic`, or None if that makes it something other than Python."""
    text = _COLAB_EXPORT.sub(lambda block: re.sub(r"(?m)^# ?", "", block[0]), cell.text)
    if magic := _CELL_MAGIC.match(text):
        if magic[1].lower() in _OTHER_LANGUAGES or magic[1] in ("writefile", "file"):
            return None
        text = "\n" * magic[0].count("\n") + text[magic.end() :]
        if magic[1] == "cython" and _CYTHON_SYNTAX.search(text):
            text = "\n".join(map(_uncompiled, text.split("\n")))
    return cell._replace(text=dedent(text))


def _uncompiled(line: str) -> str:
    """For a line of Cython that defines a name, a function that says why it cannot be run."""
    if not (defined := _CYTHON_DEFINITION.match(line)):
        return ""
    error = "ImportError('Cython is not compiled', name='%%cython')"
    return f"def {defined[1]}(*args, **kwargs): raise {error}"


def written_file(cell: Cell) -> tuple[str, Cell] | None:
    """The path and content of the module that a `%%writefile` cell would save."""
    magic = _CELL_MAGIC.match(cell.text)
    if not magic or magic[1] not in ("writefile", "file") or not magic[2].strip():
        return None
    target = PurePosixPath(magic[2].split()[-1].strip("'\""))
    if target.suffix != ".py":
        return None
    text = "\n" * magic[0].count("\n") + cell.text[magic.end() :]
    return str(PurePosixPath(cell.file).parent / str(target).lstrip("/")), cell._replace(text=text)


def dedent(text: str) -> str:
    """Remove the first statement's indentation from every line, as IPython does."""
    first = re.search(r"^([ \t]*+)[^\s#]", text, re.MULTILINE)
    if not first or not first[1]:
        return text
    return "\n".join(line.removeprefix(first[1]) for line in text.split("\n"))


def as_python(line: str) -> str | None:
    """What stands for a line of IPython that begins a statement, or None if it is not one."""
    code = line.lstrip()
    if not _ESCAPE.match(code):
        return None
    indent = line[: len(line) - len(code)]
    if timed := _TIMED.match(code):
        return indent + (timed[1] or "") + timed[2]
    if run := _RUN.match(code):
        return f"{indent}from {run[1].replace('/', '.')} import *"
    if code.startswith("%pylab"):
        return f"{indent}from pylab import *; from numpy import *; import numpy, numpy as np"
    return f"{indent}pass"
