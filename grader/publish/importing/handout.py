"""What the students' copy of an Otter or nbgrader notebook needs, besides losing its solutions."""

import re
from collections.abc import Iterator
from dataclasses import replace

from fairdraw.assignment.document import SourceDocument
from fairdraw.assignment.imported.otter import student_seed
from fairdraw.assignment.markers import Line
from fairdraw.assignment.tasks import Assignment
from fairdraw.checks.imported import ImportedQuestion
from fairdraw.submissions.blocks import Block, WholeDocument


def check_line(question: ImportedQuestion, source: SourceDocument) -> Line:
    """The line after which an Otter question is checked: that of its last test or cell."""
    steps = list(question.suite.solution)
    end = len(steps) - steps[::-1].index(question.id)
    code = [step for step in steps[:end] if not isinstance(step, str)]
    code.append(question.group.tests[-1].code)
    last = max((snippet.cell or 0, snippet.line) for snippet in code)
    return next(x for x in source.lines if (x.block.number or 0, x.block.line) == last)


def check_cell(question: ImportedQuestion, whole: WholeDocument, told: str) -> Block:
    """A cell that runs a question's visible tests, and marks where grading runs them all."""
    code = f'import fairdraw\n\nfairdraw.check("{question.id}")'
    if question.suite.language == "r":
        told += " Save the file, and run this to check your answer."
        code = f'source("check.R"); check("{question.id}")'
    if question.suite.language == "r" and whole.is_notebook:
        code = f'if (isTRUE(getOption("jupyter.in_kernel"))) {{ {code} }}'
    return Block("code", f"# {told}\n{code}", options={"eval": "false", "echo": "false"})


def with_student_seed(copy: WholeDocument, source: SourceDocument) -> WholeDocument:
    """The copy with the seed that Otter gives students, which is not the one that grades."""
    if not (seed := student_seed(source)):
        return copy
    variable, value = seed
    setting = re.compile(rf"^([ \t]*{re.escape(variable)} *(?:=(?!=)|<-) *).*", re.MULTILINE)
    blocks = []
    for block in copy.blocks:
        if block.kind == "code":
            block = replace(block, text=setting.sub(rf"\g<1>{value}", block.text))
        blocks.append(block)
    return replace(copy, blocks=blocks)


def hidden_texts(assignment: Assignment, source: SourceDocument) -> Iterator[tuple[str, str]]:
    """Each hidden test that does not just repeat what students see, with a phrase for it."""
    given = [line.text for line in source.lines if line.role == "given"]
    for suite in assignment.suites:
        given += [test.code.source for test in suite.released().tests]
    seen = _letters("".join(given))
    for suite in assignment.suites:
        for name, group in suite.groups.items():
            for test in group.tests:
                lines = test.code.source.split("\n")
                hidden = [lines[number - 1] for number in sorted(test.hidden_lines)]
                text = "\n".join(line for line in hidden if not line.lstrip().startswith("#"))
                if _letters(text) not in seen:
                    yield text, f"a hidden test of {name}"


def _letters(text: str) -> str:
    return re.sub(r"""[\s"',\\]""", "", text)
