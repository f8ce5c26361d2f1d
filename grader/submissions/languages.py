"""Tells R from Python where a file's name does not. A notebook's own label is often wrong."""

import re
from collections.abc import Iterable

from fairdraw.submissions.program import Language

_PYTHON = re.compile(
    r"""^[ \t]*+(?:
        def\ +\w+\ *\( | class\ +\w+\ *[:(]
        | import\ +[\w.]+\ *(?:as\ |[,;\#]|$) | from\ +\S+\ +import\b
    )""",
    re.MULTILINE | re.VERBOSE,
)
_R = re.compile(
    r"""^[ \t]*+(?:
        [\w.`]++\ *+<-[\s(]
        | [\w.`]++\ *+(?:<-|=)\s*+(?:function|\\)\ *+\([^\n]{0,300}?
          (?: \)\s*+[{\w] | \)\ *+\#.{0,300}+\s*+\{ | \)\ ++[-!(][\w(] | ,$ )
        | (?:library|require)\([\w."']++\)
    )""",
    re.MULTILINE | re.VERBOSE,
)


def language_of(texts: Iterable[str]) -> Language | None:
    """The language that more of the texts show, if any shows one."""
    python = r = 0
    for text in texts:
        if _PYTHON.search(text):
            python += 1
        elif _R.search(text):
            r += 1
    if not python and not r:
        return None
    return "python" if python >= r else "r"
