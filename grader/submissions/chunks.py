"""What knitr, Sweave and Quarto make of a document's chunks: which run, and with what code."""

import re
from collections.abc import Iterator
from textwrap import indent
from typing import NamedTuple

from fairdraw.submissions import limits
from fairdraw.submissions.program import Language

_EVAL = re.compile(r"""\beval["']?[ \t]*[=:][ \t]*["']?(\w+)""")
_LABEL = re.compile(r"\A[ ,]*+([^,=}\n]++)(?!=)|(?<![\w.-])label *+[=:]([^,}\n]++)")
_REFERENCE = re.compile(r"^([ \t]*+)<<(.*)>>[ \t]*+$", re.MULTILINE)
_DEFAULTS = re.compile(r"^(?:knitr::)?opts_chunk\$set\(((?:[^()]|\([^()]*+\))*+)\)", re.MULTILINE)
_TEXT_OR_COMMENT = re.compile(r""""[^"\n]*+"|'[^'\n]*+'|#.*""")
_FUNCTION = re.compile(r"\bfunction *\(|\\\(|\bdef ")


class Chunk(NamedTuple):
    #: What follows the language in its header, and its lines of options.
    options: str
    code: str
    line: int
    language: Language
    #: It is only shown, whatever its options say.
    is_listing: bool = False

    @property
    def label(self) -> str:
        found = _LABEL.search(self.options)
        return (found[1] or found[2]).strip(" '\"") if found else ""

    def runs(self, *, by_default: bool) -> bool:
        return not self.is_listing and _evaluates(self.options, default=by_default)


def running(chunks: list[Chunk], front_matter: str) -> list[bool]:
    """Whether each chunk runs, as its own options and the document's defaults say."""
    default = at_first = _evaluates(front_matter, default=True)
    runs = []
    for chunk in chunks:
        runs.append(chunk.runs(by_default=default))
        if runs[-1] and "opts_chunk" in chunk.code:
            for options in _DEFAULTS.findall(_TEXT_OR_COMMENT.sub("", chunk.code)):
                default = _evaluates(options, default=default)
    if any(run and _FUNCTION.search(chunk.code) for chunk, run in zip(chunks, runs, strict=True)):
        return runs
    # To switch off every function saves time in knitting, and disowns none of them.
    return [run or c.runs(by_default=at_first) for c, run in zip(chunks, runs, strict=True)]


def written_out(chunks: list[Chunk], name: str, allowance: limits.Allowance) -> Iterator[str]:
    """The code of each chunk, with that of the chunk labelled `a` in place of a line `<<a>>`."""
    labelled = {c.label: c.code.rstrip() for c in chunks if c.label and c.code.strip()}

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

    return (expanded(chunk.code, (chunk.label,)) for chunk in chunks)


def _evaluates(options: str, *, default: bool) -> bool:
    if "skip-execution" in options:
        return False
    setting = _EVAL.search(options)
    return setting[1].lower() not in ("false", "f", "no") if setting else default
