"""What stands in a block of code where its solutions were."""

import re
from collections.abc import Collection, Iterator, Mapping

from fairdraw.assignment.markers import Line
from fairdraw.publish.documents.statements import (
    BLANK,
    GAP,
    UNWRITTEN,
    Statements,
    as_id,
    function_stub,
    is_function,
    names_in,
    r_name,
)
from fairdraw.submissions.blocks import Block
from fairdraw.submissions.statements import Statement

_REPEATED_GAP = re.compile(rf"^[ \t]*{GAP}\n+(?={GAP}$)", re.MULTILINE)
_TARGET = re.compile(
    r"""\s*(?:return\b|(?:[\w.$@, ]|\[[^\]]*\]|\(\w+\))+?(?:<<?-|[-+*/]?=(?!=)))"""
)


class Gaps:
    def __init__(self, statements: Statements, exercises: Collection[str]) -> None:
        self._statements = statements
        self._within = {line: s for s, lines in statements.lines.items() for line in lines}
        shown = [s for s in statements.lines if not statements.is_hidden(s)]
        self._shown = set(shown)
        words = " ".join(x.text for s in shown for x in statements.lines[s] if x.role == "given")
        read = {name for s in shown for name in s.reads | s.body_reads}
        read &= names_in(words)
        ids = set(map(as_id, exercises))
        #: The names that students must define: the exercises', and those that given code reads.
        self._asked = {name for name in statements.names if as_id(name) in ids}
        self._asked |= (read & statements.names) - {name for s in shown for name in s.sets}
        self._live = {name for s in statements.lines if not s.cell.dormant for name in s.sets}

    def filled(self, lines: list[Line], checks: Mapping[Line, list[Block]]) -> str:
        """The block's text for students. Each of the `checks` follows its line's statement."""
        if all(line.role == "given" for line in lines):
            return lines[0].block.text
        texts: list[str] = []
        for run in self._runs(lines):
            if run[0].role == "given":
                texts += [line.text for line in run]
            elif run[0].role == "solution":
                texts += self._gap(run)
            elif run[0].role == "value":
                texts += [text for line in run for text in self._value(line)]
            for line in run:
                texts += [f"\n{check.text}" for check in checks.get(line, [])]
        text = _REPEATED_GAP.sub("", "\n".join(texts))
        return text if checks else text.strip("\n")

    def _gap(self, run: list[Line]) -> list[str]:
        filled = [line for line in run if line.text.strip() and line.role == "solution"]
        if not filled:
            return []
        language = run[0].block.language
        code = [line for line in filled if not line.is_comment]
        indent = min((line.indent for line in code or filled), key=len)
        within = dict.fromkeys(self._within[line] for line in filled if line in self._within)
        texts: list[str] = []
        for statement in within:
            if statement not in self._shown:
                texts += [
                    text
                    for text in self._stub(statement)
                    if is_function(statement) or text not in texts
                ]
            elif is_function(statement):
                texts += [GAP, UNWRITTEN[language]]
        if GAP not in map(str.strip, texts):
            texts.insert(0, GAP)
        if texts == [GAP] and indent and code and language == "python":
            texts.append("...")
        if language not in UNWRITTEN:
            return ["// YOUR CODE HERE" if language in ("rcpp", "stan", "c", "cpp") else GAP]
        return [indent + text if text else "" for text in texts]

    def _stub(self, statement: Statement) -> list[str]:
        names = sorted((statement.sets or statement.changes) & self._asked)
        if not names or (statement.cell.dormant and self._live.issuperset(names)):
            return []
        if is_function(statement):
            return [*function_stub(statement), ""]
        language = statement.cell.language
        return [f"{r_name(name) if language == 'r' else name} {BLANK[language]}" for name in names]

    def _value(self, line: Line) -> list[str]:
        """What takes the place of a line that ends in `# SOLUTION`."""
        statement, is_r = self._within.get(line), line.block.language == "r"
        if statement and is_function(statement) and self._statements.lines[statement][0] is line:
            return [line.indent + text for text in function_stub(statement)]
        is_balanced = sum(map(line.text.count, "([{")) == sum(map(line.text.count, ")]}"))
        comma = "," if is_balanced and re.search(r", *#", line.text) else ""
        target = _TARGET.match(line.text)
        if target and not (is_r and target[0].strip() == "return"):
            return [f"{target[0]} {'NULL' if is_r else '...'}{comma}  {GAP}"]
        return [line.indent + (GAP if is_r else f"...{comma}  {GAP}")]

    def _runs(self, lines: list[Line]) -> Iterator[list[Line]]:
        """Each line alone, but a solution runs on, to the end of any statement around it."""
        run: list[Line] = []
        blanks: list[Line] = []
        for line in lines:
            if run and not line.text.strip():
                blanks.append(line)
                continue
            around = self._within.get(run[0]) if run else None
            has_left = around and around is not self._within.get(line)
            if run and (line.role != "solution" or (has_left and around in self._shown)):
                yield run
                for blank in blanks:
                    yield [blank]
                run = []
            blanks = []
            if line.role == "solution":
                run.append(line)
            else:
                yield [line]
        yield from filter(None, [run, *([blank] for blank in blanks)])
