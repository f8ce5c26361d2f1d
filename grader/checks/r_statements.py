"""Rewords a statement that was written for Python, so that it is true of R."""

import re
import textwrap
from collections.abc import Iterable

_ITEM = re.compile(r"(\d+\.|[-*]) ")

# In order: each sees what those before it have left.
_IDIOMS = {
    r",? (all|both) NumPy arrays(?=[.,])": "",
    r"(Both|All|All \w+) are NumPy arrays\. ?": "",
    r"four NumPy arrays `\(": "four arrays in an unnamed `list(",
    r"a number,? or a NumPy array": "a number, or a vector",
    r"(an?|one) (?:NumPy |integer )?array of shape \((\w+),\)": r"a vector of length \2",
    r"(?:NumPy )?arrays of shape \((\w+),\)": r"vectors of length \1",
    r"(an?|one) (?:NumPy |integer )?array of shape(?= \([^,]+, [^,]+\))": "a matrix of shape",
    r"an (\([^,()]+, [^,()]+\)) array": r"an \1 matrix",
    r"a 2-D array": "a matrix",
    r"shape \((\w+),\)": r"length \1",
    r"(?<=`) \((\w+),\)": r" length \1",
    r"(?<=`) (?=\(\w+, \w+\))": " shape ",
    r"\((\w+),\)": r"length \1",
    r"NumPy vector|1-D NumPy array|NumPy array(?=s? (of (?!shape)|with one entry))": "vector",
    r"\ba NumPy array": "an array",
    r"NumPy array": "array",
    r"an array of (?=`?n_steps)": "a vector of ",
    r"Return the array of": "Return the vector of",
    r"(Return (?:the new )?|Return five \w+, )`\(": r"\1`list(",
    r"Return (?:the (?:pair|tuple) )?\((?=[a-z]+, )": "Return the list (",
    r"them as an array": "them as a vector",
    r"\btuple\b": "list",
    r", rng\)": ")",
    r"\(rng\)": "()",
    r" @ ": " %*% ",
    r"\b([XZ])\[i\]": r"\1[i, ]",
    r"\blen\(": "length(",
    r" \(`ddof=1`\)": "",
    r"−inf\b": "-Inf",
    r"`math\.inf`": "`Inf`",
    r"method of `np\.quantile`": "`type` of `quantile`",
    r"`np\.linalg\.cholesky`": "`t(chol(cov))`",
    r"`np\.linalg\.lstsq`": "`qr.solve`",
    r"`scipy\.integrate\.quad`": "`integrate`",
    r"`scipy\.special\.(\w+)`": r"`\1`",
    r"SciPy's root finders are": "`uniroot` is",
}


def for_r(statement: str, wording: Iterable[tuple[str, str]]) -> str:
    """The statement, reworded for R.

    The author's own `wording` comes first. A paragraph that nothing alters keeps its lines.
    """
    passages = [(re.compile(r"\s+".join(map(re.escape, old.split()))), new) for old, new in wording]
    paragraphs = []
    for paragraph in statement.split("\n\n"):
        text = unwrapped = _unwrapped(paragraph)
        for passage, new in passages:
            text = passage.sub(new.replace("\\", r"\\"), text)
        for idiom, new in _IDIOMS.items():
            text = re.sub(idiom, new, text)
        paragraphs.append(paragraph if text == unwrapped else _wrapped(text))
    return "\n\n".join(paragraphs)


def _unwrapped(paragraph: str) -> str:
    """One line for a paragraph of prose, or for each item of a list. A display stays as it is."""
    if paragraph.startswith(("    ", "```", "$$", "|")):
        return paragraph
    lines: list[str] = []
    for line in paragraph.split("\n"):
        if lines and not _ITEM.match(line):
            lines[-1] += f" {line.strip()}"
        else:
            lines.append(line)
    return "\n".join(lines)


def _wrapped(paragraph: str) -> str:
    if paragraph.startswith(("    ", "```", "$$", "|")):
        return paragraph
    lines = []
    for line in paragraph.split("\n"):
        item = _ITEM.match(line)
        indent = " " * item.end() if item else ""
        # Code and bracketed terms stay on one line.
        glued = re.sub(r"`[^`]*`|\[[^]]{,30}\]", lambda span: span[0].replace(" ", "\0"), line)
        filled = textwrap.fill(
            glued, 92, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False
        )
        lines.append(filled.replace("\0", " "))
    return "\n".join(lines)
