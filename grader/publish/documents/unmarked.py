"""Tells solutions from given code where no marker does.

A wrong guess that hides a line costs the lecturer a moment, and one that shows a line gives an
answer away. So all is a solution but what plainly is not: imports and settings, data, functions
that only draw, and lines that only try an answer or show a value.
"""

import ast
import re
from itertools import takewhile

from fairdraw.assignment.document import SourceDocument
from fairdraw.assignment.markers import Line, Role
from fairdraw.assignment.paragraphs import paragraphs_of
from fairdraw.publish.documents.statements import Statements, gives_result, is_function
from fairdraw.publish.documents.withholding import withhold_unsure_prose
from fairdraw.submissions.blocks import Block
from fairdraw.submissions.statements import Statement

_TEXT_OR_COMMENT = re.compile(r"""(?<!f)"[^"\n]*+"|(?<!f)'[^'\n]*+'|#.*""")
_CONTROL = re.compile(r"\b(for|while|repeat|if|function|lambda|def)\b|\\\(")
_ARITHMETIC = re.compile(r"[\w)\]] *(?:[*/^@+]|%[*/]?%|(?<!\de)-)(?!>)")
_SETTING = re.compile(
    r"(set\.seed|options|rm|RNG\w+|theme_set|suppress\w+|data|load|attach|knitr::opts\w+\$set"
    r"|opts_\w+\$set|[\w.]*(seed|filterwarnings|style\.use|set_\w+|rcParams.*)) *[(=]"
)
#: Uniform draws are the first step of a sampler far more often than they are data.
_RANDOM = (
    r"\br(?:norm|exp|pois|binom|gamma|beta|t|chisq|cauchy|weibull|lnorm)"
    r"|\bsample|\b(?:rng|random)\.(?!uniform|rand\b|random\b)\w+|\brvs"
)
_ANY_DRAW = re.compile(rf"(?:{_RANDOM}|\brunif|\b(?:rng|random)\.\w+) *\(")
_SEEDS = re.compile(r"\b(seed|default_rng)\(\w")
_ORDERS_DRAWS = re.compile(r"(?:^|[.?)] )(Generate|Simulate|Draw|Sample|Write|Implement)\b")
_FILE = r"\b(?:read|load|fread|scan|genfromtxt)[\w.]*"
_CONSTRUCTOR = (
    r"\b(?:c|list|seq\w*|rep|matrix|data\.frame|DataFrame|array|linspace|arange|subplots|figure)"
)
_MAKES_DATA = re.compile(rf"(?:{_RANDOM}|{_FILE}|{_CONSTRUCTOR}) *\(")
_CANNOT_BE_DERIVED = re.compile(rf"(?:{_RANDOM}|{_FILE}) *\(")
_DRAWS = re.compile(
    r"\b(plt\.\w+|ax\w*\.\w+|\w*plot|hist|curve|par|lines|points|abline|legend) *\("
)
_SHOWS = re.compile(r"(?:(?:print|head|str|summary|dim|length|len|display|kable|knitr::kable)\()*")
#: A comment that is code which was switched off, holds a formula, or calls itself an answer.
_TELLING_COMMENT = re.compile(
    r"""<-|^(?!\#').{0,200}?=.{0,200}?[(*/]|^[#\s]*+(?:[\w.]+\(.*\)$|return\b
    |(?:def|for|while|if)\b.*[:{]$|(?:Answer|Solution)\b[^:]{0,8}:\ *\S)""",
    re.VERBOSE,
)


def guess_solutions(document: SourceDocument, statements: Statements) -> None:
    """Mark the solutions among code that has no markers, and the prose that may explain them."""
    guesser = _Guesser(document, statements)
    above = ""
    for paragraph in paragraphs_of(document.lines):
        if paragraph.lines[0].block.kind == "code":
            guesser.read(paragraph.lines, above)
        above = paragraph.text if paragraph.is_prose else ""
    # An appendix may list the code once more.
    hidden = {line.text.strip() for line in document.lines if line.is_guessed}
    telling = {text for text in hidden if len(text) > 15 and _ARITHMETIC.search(text)}
    for paragraph in paragraphs_of(document.lines):
        if paragraph.is_given_prose and any(x.text.strip() in telling for x in paragraph.lines):
            _hide(paragraph.lines, "private")
    if not document.has_markers:
        withhold_unsure_prose(document.lines, statements.answer_names())


def hide_answer(id: str, statements: Statements) -> None:
    """Mark what answers an exercise, if the lecturer has not."""
    writers = statements.writers(id)
    is_marked = any(map(statements.has_solution, writers))
    for statement in writers:
        lines = statements.lines[statement]
        if is_function(statement) and not statements.has_solution(statement):
            _hide(_body(statement, lines))
        elif not is_marked:
            _hide(lines)


def named_in_prose(document: SourceDocument) -> set[str]:
    given = [each.text for each in paragraphs_of(document.lines) if each.is_given_prose]
    return named_in("\n".join(given))


def named_in(prose: str) -> set[str]:
    """The names that some prose sets in code type, or writes as calls or with underscores."""
    text = re.sub(r"\$[^$]*\$", "", prose)
    names = re.findall(r"`([\w.]+)[`(]|\b([\w.]{2,})\(|\b(\w+_\w+)", text)
    return {name for found in names for name in found if name}


class _Guesser:
    """Reads blocks of code from the top, and keeps track of where each name's value is from."""

    def __init__(self, document: SourceDocument, statements: Statements) -> None:
        self._statements = statements
        self._named = named_in_prose(document)
        self._starting: dict[Line, list[Statement]] = {}
        for statement, lines in statements.lines.items():
            self._starting.setdefault(lines[0], []).append(statement)
        self._read_by_functions = {name for s in statements.lines for name in s.body_reads}
        self._read_at_top = {name for s in statements.lines for name in s.reads}
        #: The names that hold what a solution worked out, and what a student's function gave.
        self._hidden: set[str] = set()
        self._tried: set[str] = set()

    def read(self, lines: list[Line], prose_above: str) -> None:
        own = [statement for line in lines for statement in self._starting.get(line, [])]
        block = lines[0].block
        is_foreign = block.language not in ("python", "r") or block.text.lstrip().startswith("%%")
        if not own and is_foreign and block.language not in ("css", "js"):
            _hide(lines)
        has_work, simulating = False, _simulating_data(own, block, prose_above)
        for statement in own:
            if is_function(statement):
                self._read_function(statement, own)
            elif (statement in simulating and not statement.reads & self._hidden) or self._is_given(
                statement, own, follows_work=has_work
            ):
                self._hidden -= statement.sets
            else:
                has_work = True
                self._hidden |= (statement.sets | statement.changes) & self._statements.names
                _hide(self._statements.lines[statement])
        self._read_comments(lines, {line for s in own for line in self._statements.lines[s]})

    def _read_function(self, statement: Statement, own: list[Statement]) -> None:
        lines, code = self._statements.lines[statement], _code_of(statement)
        is_helper = any(statement.sets & other.body_reads - other.sets for other in own)
        computes = _CANNOT_BE_DERIVED.search(code) or _plots_formula(code)
        if _DRAWS.search(code) and not (gives_result(statement) or computes):
            return
        self._tried |= statement.sets
        if statement.cell.dormant or (
            is_helper and not statement.sets & (self._named | self._read_at_top)
        ):
            _hide(lines)
        else:
            _hide(_body(statement, lines))

    def _is_given(self, statement: Statement, own: list[Statement], *, follows_work: bool) -> bool:
        code = _code_of(statement)
        if statement.kind in ("import", "stub") or _SETTING.match(code):
            return True
        if statement.fault or statement.reads & self._hidden or _CONTROL.search(code):
            return False
        written = (statement.sets | statement.changes) & self._statements.names
        # A counter, or an empty vector, belongs to the loop that fills it.
        if any(written & other.changes and _CONTROL.search(_code_of(other)) for other in own):
            return False
        is_data = statement.kind == "constant" or _CANNOT_BE_DERIVED.search(code)
        if is_data and written & self._read_by_functions and not statement.reads & self._tried:
            return True
        if follows_work and not re.search(_FILE + r" *\(", code):
            return False
        if not statement.sets:
            return self._only_shows(statement, code)
        return self._sets_data(statement, code)

    def _only_shows(self, statement: Statement, code: str) -> bool:
        if _DRAWS.match(code):
            return not _plots_formula(code)
        if _ARITHMETIC.search(code) or not statement.reads & self._statements.names:
            return False
        shown = _SHOWS.sub("", code, count=1)
        return bool(statement.reads & self._tried) or "(" not in shown.removesuffix(".head()")

    def _sets_data(self, statement: Statement, code: str) -> bool:
        """Whether it is written out, read, drawn or picked, or is one call of an answer."""
        value = re.split("<-|=", code, maxsplit=1)[-1].strip()
        called = set(re.findall(r"([\w.]+) *\(", value))
        if _ARITHMETIC.search(value):
            return False
        if value.partition("(")[0] in self._tried and not statement.sets & self._named:
            self._tried |= statement.sets
            return True
        return all(_MAKES_DATA.search(f"{name}(") for name in called)

    def _read_comments(self, lines: list[Line], in_statements: set[Line]) -> None:
        """Hide comments and stray strings that tell too much, or that stand above hidden code."""
        run: list[Line] = []
        for line in [*lines, None]:
            if line and line not in in_statements:
                if run or line.is_comment or line.text.startswith(('"', "'")):
                    run.append(line)
                continue
            run = [each for each in run if not each.text.startswith(("# %%", "#%%", "#!"))]
            if line.is_guessed if line else any(each.role == "solution" for each in lines):
                _hide([each for each in run if not each.text.startswith("#'")])
            elif any(_TELLING_COMMENT.search(each.text) for each in run):
                _hide(run, "private")
            run = []


def _simulating_data(own: list[Statement], block: Block, prose_above: str) -> list[Statement]:
    """In a seeded block that is said to make data, the plain statements up to its last draw."""
    said = " ".join([prose_above, block.options.get("label", ""), *re.findall("#.*", block.text)])
    is_data = re.search(r"\b(data|observations)\b", said, re.IGNORECASE)
    if not is_data or _ORDERS_DRAWS.search(said) or not _SEEDS.search(block.text):
        return []
    plain = list(takewhile(lambda statement: not _CONTROL.search(_code_of(statement)), own))
    drawing = [n for n, statement in enumerate(plain, 1) if _ANY_DRAW.search(_code_of(statement))]
    return plain[: max(drawing, default=0)]


def _plots_formula(code: str) -> bool:
    """Whether code that plots does arithmetic too. In ggplot2, a `+` at a line's end is none."""
    return bool(_ARITHMETIC.search(code.replace("+\n", "\n")))


def _code_of(statement: Statement) -> str:
    """Its source, without comments or the contents of strings."""
    return _TEXT_OR_COMMENT.sub("", statement.cell.text).strip()


def _body(statement: Statement, lines: list[Line]) -> list[Line]:
    """A function's lines after its signature and docstring, or all if those share a line."""
    if statement.fault:
        return lines
    if statement.cell.language == "r":
        is_plain = re.search(r"\) *\{ *$", lines[0].text) and lines[-1].text.strip() == "}"
        return (is_plain and lines[1:-1]) or lines
    [node] = ast.parse(statement.cell.text).body
    if not isinstance(node, ast.FunctionDef):
        return lines
    has_docstring = ast.get_docstring(node) is not None
    if has_docstring and len(node.body) == 1:
        return []
    first = node.body[has_docstring]
    start = first.lineno - 1
    if statement.cell.text.split("\n")[start][: first.col_offset].strip():
        return lines
    while lines[start - 1].text.strip()[:1] in ("", "#", "@") and start > node.lineno:
        start -= 1
    return lines[start:]


def _hide(lines: list[Line], role: Role = "solution") -> None:
    for line in lines:
        if line.role == "given" and line.text.strip():
            line.role, line.is_guessed = role, True
