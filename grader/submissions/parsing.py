"""Cells into syntax trees, recovering from each syntax error at the next top-level statement."""

import ast
import re
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from fairdraw.submissions import ipython, limits
from fairdraw.submissions.documents import Cell
from fairdraw.submissions.statements import Fault, fault_at

MAIN_GUARD = re.compile(r"""if[ (]*(__name__ *== *.__main__.|.__main__. *== *__name__)[ )]*:""")
_BRANCHING = re.compile(r"(if|for|while|try)\b")
_BRANCH = re.compile(r"(else|elif|except|finally)\b")
_DEFINITION = re.compile(r"(async +)?def |class |@")
#: parso is slow on pasted data, so longer text is first split by cheaper means.
_MOST_TOKENISED = 100_000


class ParsedLines(NamedTuple):
    """Some lines of a cell, as a cell of their own, with their statements or their fault."""

    cell: Cell
    body: Sequence[ast.stmt] = ()
    fault: Fault | None = None
    #: It was recovered from under `if __name__ == "__main__":`.
    guarded: bool = False


def compiled(cell: Cell, flags: int = 0) -> object:
    """What `compile` makes of a cell, or else a `Fault`."""
    if max(map(cell.text.count, "{=")) > limits.SIGNS:
        return fault_at(cell, 1, "the statement is too long")
    try:
        with warnings.catch_warnings(action="ignore"):
            return compile(cell.text, "<submission>", "exec", flags, dont_inherit=True)
    except SyntaxError as error:
        # Messages count lines from the top of the block, where the student sees the whole cell.
        message = re.sub(
            r"(?<=line )\d{1,9}\b", lambda line: str(int(line[0]) + cell.line - 1), error.msg
        )
        return fault_at(cell, error.lineno or 1, message)
    except (RecursionError, MemoryError):
        return fault_at(cell, 1, "the code is nested too deeply")
    except ValueError as error:
        return fault_at(cell, 1, str(error))


def parse(cell: Cell) -> Iterator[ParsedLines]:
    """The whole cell if it parses, and otherwise the largest parts of it that do."""
    # Tokens find statements exactly, until an open bracket or quote swallows those that follow.
    return _recover(
        cell, (_by_tokens, _by_definitions, _by_tokens, _by_margin, _by_tokens, _by_stray_indent)
    )


def without_magics(cell: Cell) -> str:
    """A cell's text, with Python in the place of each line that is IPython's."""
    lines = cell.text.split("\n")
    has_magics = any(ipython.as_python(line) is not None for line in lines)
    if has_magics and isinstance(compiled(cell, ast.PyCF_ONLY_AST), Fault):
        list(_by_tokens(lines))
    return "\n".join(lines)


#: Gives the lines on which statements start, and may rewrite the IPython among the lines.
_Splitter = Callable[[list[str]], Iterator[int]]


def _recover(cell: Cell, splitters: Sequence[_Splitter]) -> Iterator[ParsedLines]:
    tree = compiled(cell, ast.PyCF_ONLY_AST)
    if isinstance(tree, ast.Module):
        yield ParsedLines(cell, tree.body)
        return
    assert isinstance(tree, Fault)
    for tried, splitter in enumerate(splitters, 1):
        parts = _split(cell, splitter)
        if parts != [cell]:
            for part in parts:
                yield from _recover(part, splitters[tried:])
            return
    header, _, body = cell.text.partition("\n")
    if MAIN_GUARD.match(header) and body.strip() and not MAIN_GUARD.search(body):
        inside = cell._replace(text=ipython.dedent(body), line=cell.line + 1)
        for block in parse(inside):
            yield block._replace(guarded=True)
    else:
        yield ParsedLines(cell, fault=tree)


def _split(cell: Cell, splitter: _Splitter) -> list[Cell]:
    lines = cell.text.split("\n")
    starts = [0]
    decorated = branching = False
    for start in splitter(lines):
        if _BRANCH.match(lines[start]) and branching:
            continue
        if start and not decorated:
            starts.append(start)
        decorated = lines[start].startswith("@")
        branching = _BRANCHING.match(lines[start]) is not None
    return [
        cell._replace(text="\n".join(lines[start:end]), line=cell.line + start)
        for start, end in pairwise([*starts, len(lines)])
    ]


def _by_tokens(lines: list[str]) -> Iterator[int]:
    for start in _logical_lines(lines):
        if (python := ipython.as_python(lines[start])) is not None:
            end = start
            while python.endswith("pass") and lines[end].endswith("\\") and end + 1 < len(lines):
                lines[end], end = "", end + 1
            lines[end], lines[start] = "", python
        if lines[start][:1] not in " \t":
            yield start


def _logical_lines(lines: list[str]) -> list[int]:
    from parso.python.tokenize import tokenize_lines
    from parso.utils import PythonVersionInfo

    if sum(map(len, lines)) > _MOST_TOKENISED:
        return []
    starts = []
    fresh = True
    version = PythonVersionInfo(*sys.version_info[:2])
    # parso takes minutes over a line full of f-string fields or escaped quotes. Without prefixes
    # and escapes, each string still ends in the same place.
    plain = [re.sub(r"""\\.|[fF](?=[rR]?['"])""", "_", line) + "\n" for line in lines]
    for token in tokenize_lines(plain, version_info=version):
        if token.type.name == "NEWLINE":
            fresh = True
        elif fresh and token.string:
            starts.append(token.start_pos[0] - 1)
            fresh = False
    return starts


def _by_definitions(lines: list[str]) -> Iterator[int]:
    return (start for start, line in enumerate(lines) if _DEFINITION.match(line))


def _by_margin(lines: list[str]) -> Iterator[int]:
    return (start for start, line in enumerate(lines) if line[:1] not in " \t#)]}")


def _by_stray_indent(lines: list[str]) -> Iterator[int]:
    """An indented line that follows no header should not spoil the statement above it."""
    if not (":" in lines[0] or _DEFINITION.match(lines[0]) or _BRANCHING.match(lines[0])):
        yield from _logical_lines(lines)[1:2]
