"""The files of a starter repository, as text: the stubs, the README and the workflow."""

import textwrap
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from nbformat import v4

from fairdraw.assignment.tasks import Assignment, Task
from fairdraw.checks.brief import Brief
from fairdraw.publish.bundle import Bundle
from fairdraw.reports.text import worth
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


def starter_files(assignment: Assignment, bundle: Bundle, language: Language) -> dict[str, str]:
    sections = [_section(task, bundle, language) for task in assignment.tasks]
    manual = {item: worth(most) for item, most in assignment.manual.items()}
    title = " ".join(assignment.title.split())
    document, script = ANSWERS[language]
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
    }
    templates = {
        "README.md": "README.md",
        "requirements.txt": "requirements.txt",
        "test_answers.py": "test_answers.py",
        ".github/workflows/check.yml": "workflow.yml",
        ".gitignore": "gitignore",
        ".gitattributes": "gitattributes",
        script: script,
    }
    if language == "r":
        templates |= {document: document, "check.R": "check.R"}
    files = {
        name: _environment().get_template(f"{template}.jinja").render(context)
        for name, template in templates.items()
    }
    if language == "python":
        files[document] = _notebook(title, sections, manual, assignment.prompts)
    return files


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
        text = f"## {item} ({most}, marked by hand)\n\n{prompts.get(item, '')}"
        cells.append(v4.new_markdown_cell(text.strip()))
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
    files = {}
    for folder, bundle in ("", plain), ("remarks/", with_remarks):
        for name, text in starter_files(assignment, bundle, "python").items():
            files[f"{folder}{name}"] = text
        for name, text in starter_files(assignment, bundle, "r").items():
            files[f"{folder}r/{name}"] = text
    return files
