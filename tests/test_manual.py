"""The manual's examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

from fairdraw.course.assignment import read_assignment

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/testing-your-code.md"])
def test_the_python_examples_pass(page):
    """They draw fresh seeds, as the page says that they may: each fails once in a million."""
    assert blocks(page, "python")
    exec("\n".join(blocks(page, "python")), {})


@pytest.mark.parametrize("page", ["README.md", "docs/instructors.md"])
def test_the_assignment_example_loads(page, tmp_path):
    (tmp_path / "assignment.toml").write_text(blocks(page, "toml")[0], "utf-8")
    assert read_assignment(tmp_path).tasks


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_to_files(page):
    prose = re.sub(r"`[^`]*`", "", page.read_text("utf-8"))
    targets = re.findall(r"\]\(([^)#:]+)[)#]", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
