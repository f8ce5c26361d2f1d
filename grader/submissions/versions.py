"""Tells code that is too new for the grader's Python or R from code that has a syntax error."""

import ast
import re
import sys
import warnings

from fairdraw.submissions.program import Language

#: The newest grammar that is tried.
_NEWEST_PYTHON = 3, 14

_R_TEXT = re.compile(r"""(["'`])(?:\\.|(?!\1)[^\\])*+\1?|%[^%\n]*+%|#[^\n]*+""", re.DOTALL)
#: R's new syntax, newest first: a placeholder with `$` or `[`, a placeholder, `|>` and `\(x)`.
_R_SYNTAX = {
    (4, 3): re.compile(r"\|>\s*+_\s*+[$\[@]"),
    (4, 2): re.compile(r"=\s*+_\s*+[,)]"),
    (4, 1): re.compile(r"\|>|\\\s*+\("),
}


def needed_version(source: str, language: Language, r_version: tuple[int, ...] = ()) -> str | None:
    """For code that did not parse here, the least later version that might take it, as "3.12".

    None means that the error is the student's. For R, give the version that refused the code.
    """
    version = _needed_python(source) if language == "python" else _needed_r(source, r_version)
    return f"{version[0]}.{version[1]}" if version else None


def _needed_python(source: str) -> tuple[int, int] | None:
    if not _is_refused_by_grammar(source):
        return None
    import ast_serialize  # Ruff's parser, which knows grammars newer than this Python's.

    for minor in range(sys.version_info.minor + 1, _NEWEST_PYTHON[1] + 1):
        _, errors, *_, facts = ast_serialize.parse("answer.py", source, python_version=(3, minor))
        if not errors:
            return (3, 14) if facts["uses_template_strings"] else (3, minor)
    return None


def _is_refused_by_grammar(source: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source)
    except (IndentationError, RecursionError, MemoryError, ValueError):
        return False  # No version would differ.
    except SyntaxError:
        return True
    return False


def _needed_r(source: str, present: tuple[int, ...]) -> tuple[int, int] | None:
    """The later R whose new syntax the code uses. No parser of a newer R is at hand."""
    code = _R_TEXT.sub(" ", source)
    for version, syntax in _R_SYNTAX.items():
        if version > present and syntax.search(code):
            return version
    return None
