"""The files of a starter repository, as text: the stubs, the README and the workflow."""

import shlex
import textwrap
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from nbformat import v4

from fairdraw.assignment.tasks import Assignment, Task
from fairdraw.checks.brief import Brief
from fairdraw.checks.imported import ImportedQuestion
from fairdraw.errors import InputError
from fairdraw.publish.bundle import Bundle
from fairdraw.publish.documents.statements import as_id, r_name
from fairdraw.publish.documents.stripping import StudentCopy
from fairdraw.publish.importing.handout import check_cell, check_line, with_student_seed
from fairdraw.reports.text import worth
from fairdraw.submissions.blocks import Block
from fairdraw.submissions.program import Language
from fairdraw.submissions.prose import ANY_WORDS

#: The document and the script that students fill in.
ANSWERS = {"python": ("answers.ipynb", "answers.py"), "r": ("answers.Rmd", "answers.R")}


@dataclass(frozen=True)
class _Section:
    id: str
    worth: str
    statement: str
    #: The function to fill in: with the whole statement, and with only its opening.
    template: str
    stub: str
    #: A call to try, or nothing. It comes switched off, so that an untouched starter runs.
    example: str
    is_checked: bool
    #: The Python that checks it where it stands, or nothing.
    live_check: str
    #: What is checked only at grading, or nothing.
    left: str


def starter_files(
    assignment: Assignment, bundle: Bundle, language: Language, copy: StudentCopy | None = None
) -> dict[str, str]:
    """The `copy` of the lecturer's document takes the place of stubs in its own language."""
    sections = [_section(task, bundle, language) for task in assignment.tasks]
    manual = {item: worth(most) for item, most in assignment.manual.items()}
    title = " ".join(assignment.title.split())
    document, script = ANSWERS[language]
    if copy and copy.source.whole.language == language:
        document, script = copy.source.whole.name, ""
    context = {
        "title": title,
        "sections": sections,
        "manual": manual,
        "prompts": assignment.prompts,
        "language": language,
        "document": document,
        "script": script,
        "wheel": f"{bundle.wheel.parent.name}/{bundle.wheel.name}",
        "data_files": list(assignment.data_files),
        "requirements": assignment.requirements,
        "r_packages": assignment.r_packages,
        "declared": assignment.packages,
        "is_imported": bool(assignment.suites),
    }
    templates = {
        "README.md": "README.md",
        "requirements.txt": "requirements.txt",
        "test_answers.py": "test_answers.py",
        ".github/workflows/check.yml": "workflow.yml",
        ".gitignore": "gitignore",
        ".gitattributes": "gitattributes",
    }
    if script:
        templates[script] = script
    if script and language == "r":
        templates[document] = document
    if language == "r" or (copy and copy.source.whole.language == "r"):
        templates["check.R"] = "check.R"
    files = {
        name: _environment().get_template(f"{template}.jinja").render(context)
        for name, template in templates.items()
    }
    if script and language == "python":
        files[document] = _notebook(title, sections, manual, assignment.prompts)
    if copy:
        if copy.source.whole.name.lower() in map(str.lower, files):
            raise InputError(f"{copy.source.path}: a starter has a file of that name. Rename it.")
        files[copy.source.whole.name] = _document(assignment, bundle, copy)
    return files


def _document(assignment: Assignment, bundle: Bundle, copy: StudentCopy) -> str:
    """The lecturer's document with its checks, and at its end what it does not ask itself."""
    checks, appended = [], []
    for task in assignment.tasks:
        section = _section(task, bundle, copy.source.whole.language)
        if isinstance(question := task.exercise, ImportedQuestion):
            if question.suite.tool == "Otter":  # nbgrader's visible tests are cells already.
                left = f" Checked only at grading: {section.left}." if section.left else ""
                told = f"{section.id}: {section.worth}.{left}"
                check = check_cell(question, copy.source.whole, told)
                checks.append((check_line(question, copy.source), check))
            continue
        check = _check_cell(task, section, copy)
        if line := copy.last_line_of(section.id):
            checks.append((line, check))
        else:
            text = f"## `{section.id}`\n\n{section.statement}"
            appended += [Block("text", text), Block("code", section.stub.strip()), check]
    named = {*copy.questions, *(line.name for line in copy.source.lines)}
    for item, most in assignment.manual.items():
        if item not in named:
            text = _manual_item(item, worth(most), assignment.prompts)
            appended.append(Block("text", text))
    whole = copy.document(checks, appended)
    return (with_student_seed(whole, copy.source) if assignment.suites else whole).written()


def _check_cell(task: Task, section: _Section, copy: StudentCopy) -> Block:
    """What an exercise is worth, the rules that the assignment adds, and a call of its check."""
    whole, id = copy.source.whole, section.id
    rules = replace(task.exercise.brief, task="").statement_in(whole.language)
    # As the document spells it, which in R may be with dots.
    names = (name for each in copy.statements.writers(id) for name in each.sets)
    spelt = next((name for name in names if as_id(name) == id), id)
    told = f"{spelt}: {section.worth}. {rules}"
    if section.left:
        told += f" Checked only at grading: {section.left}."
    if not section.is_checked:
        code = ""
    elif whole.language == "r":
        told += " Save the file, and run this to check your answer."
        code = f'source("check.R"); check({r_name(spelt)})'
        if whole.is_script or whole.is_notebook:
            by_hand = (
                "interactive()" if whole.is_script else 'isTRUE(getOption("jupyter.in_kernel"))'
            )
            code = f"if ({by_hand}) {{ {code} }}"
    elif not (section.live_check and (copy.statements.writers(id) or not copy.last_line_of(id))):
        code = f"# Save the file, and run: fairdraw check -e {shlex.quote(id)}"
    elif whole.is_script:
        code = f'if __name__ == "__main__":\n    import fairdraw\n\n    print({section.live_check})'
    else:
        code = f"import fairdraw\n\n{section.live_check}"
    comment = textwrap.indent(textwrap.fill(" ".join(told.split()), 88), "# ")
    return Block("code", f"{comment}\n{code}".strip(), options={"eval": "false", "echo": "false"})


def _manual_item(item: str, most: str, prompts: dict[str, str]) -> str:
    return f"## {item} ({most}, marked by hand)\n\n{prompts.get(item, '')}".strip()


def _section(task: Task, bundle: Bundle, language: Language) -> _Section:
    brief = task.exercise.brief
    opening = replace(brief, task=brief.summary, may_use=None, from_scratch=frozenset())
    return _Section(
        brief.id,
        worth(task.points),
        brief.statement_in(language),
        brief.template_in(language),
        opening.template_in(language),
        bundle.examples.get(brief.id, {}).get(language, ""),
        brief.id in bundle.checked,
        _live_check(brief) if brief.id in bundle.checked else "",
        bundle.at_grading.get(brief.id, ""),
    )


def _live_check(brief: Brief) -> str:
    if not brief.is_variable:
        return f"fairdraw.check({brief.id})"
    # Only the saved file has the code that works a variable out.
    return f'fairdraw.check({brief.id}, "{brief.id}")' if brief.is_judged_by_value else ""


def _notebook(
    title: str, sections: list[_Section], manual: dict[str, str], prompts: dict[str, str]
) -> str:
    advice = "Write each function's body, and run the cell below it to check it."
    cells = [
        v4.new_markdown_cell(f"# {title}\n\n{advice}"),
        v4.new_code_cell("import numpy as np\n\nimport fairdraw"),
    ]
    for section in sections:
        left = f"\n\n*Checked only at grading: {section.left}.*" if section.left else ""
        cells.append(
            v4.new_markdown_cell(
                f"## `{section.id}` ({section.worth})\n\n{section.statement}{left}"
            )
        )
        cells.append(v4.new_code_cell(section.stub.strip()))
        if section.example:
            cells.append(v4.new_code_cell(_switched_off(section.example)))
        if section.is_checked:
            saved = f"# Save the notebook, and run: fairdraw check -e {section.id}"
            cells.append(v4.new_code_cell(section.live_check or saved))
    for item, most in manual.items():
        cells.append(v4.new_markdown_cell(_manual_item(item, most, prompts)))
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"  # Random ids would make each release differ from the last.
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return f"{v4.writes(v4.new_notebook(cells=cells, metadata={'kernelspec': kernel}))}\n"


def _switched_off(example: str) -> str:
    return textwrap.indent(f"# A call to try: take one # off each line.\n{example}", "# ")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__, "starter"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["switched_off"] = _switched_off
    return environment


def handouts(assignment: Assignment) -> dict[str, str]:
    """The text of each starter file, in either language. None of it is any student's own work."""
    plain = Bundle(Path("any.whl"))
    # What a release leaves for grading is known only as it is built.
    with_remarks = replace(plain, at_grading=dict.fromkeys(assignment.exercises, ANY_WORDS))
    copy = StudentCopy(assignment) if assignment.document else None
    plain.checked += assignment.exercises if copy else []
    files = {}
    for folder, bundle in ("", plain), ("remarks/", with_remarks):
        for name, text in starter_files(assignment, bundle, "python").items():
            files[f"{folder}{name}"] = text
        for name, text in starter_files(assignment, bundle, "r").items():
            files[f"{folder}r/{name}"] = text
        if copy:
            own = starter_files(assignment, bundle, copy.source.whole.language, copy)
            files |= {f"{folder}document/{name}": text for name, text in own.items()}
    return files
