"""The students' copy of a lecturer's document has all that is given, and nothing else."""

import json
import re
import shutil
import textwrap

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nbformat import v4

from fairdraw.assignment.file import read_assignment
from fairdraw.errors import InputError
from fairdraw.publish.documents.contents import require_agreement, to_read_over
from fairdraw.publish.documents.stripping import StudentCopy
from fairdraw.publish.handouts import handouts
from fairdraw.publish.questions import Questions
from fairdraw.publish.release import release
from fairdraw.submissions.written import PLACEHOLDER

SOLUTION = '''\
def sample_exponential(rate, size, rng):
    """Draw by inversion."""
    uniforms = rng.random(size)
    return -np.log1p(-uniforms) / rate
'''
PIXEL = {"image/png": "aGVsbG8="}


def notebook(*cells, **metadata):
    """Text is a Markdown cell, unless it starts with `>>>`."""
    made = []
    for cell in cells:
        if isinstance(cell, str):
            is_code = cell.startswith(">>>")
            cell = v4.new_code_cell(cell[3:].strip()) if is_code else v4.new_markdown_cell(cell)
        made.append(cell)
    return json.dumps({"cells": made, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5})


@pytest.fixture
def sheet(tmp_path):
    def write(text, name="lab.ipynb", top="", manual=""):
        (tmp_path / name).write_text(text, "utf-8")
        toml = (
            f'document = "{name}"\n{top}\n[exercises]\nsample_exponential = 2\n[manual]\n{manual}'
        )
        (tmp_path / "assignment.toml").write_text(toml, "utf-8")
        return read_assignment(tmp_path)

    return write


def copied(assignment):
    return StudentCopy(assignment).document([], []).written()


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("x = 2 * y # SOLUTION", "x = ...  # YOUR CODE HERE"),
        ("a[i == 0], b = f(c=1)  #SOLUTION", "a[i == 0], b = ...  # YOUR CODE HERE"),
        ("x = f(secret,  # SOLUTION\n  more)\ny = 1", "x = ...  # YOUR CODE HERE\ny = 1"),
        ("x = f(secret,\n  more)  # SOLUTION\ny = 1", "x = ...  # YOUR CODE HERE\ny = 1"),
        ("def f(x):\n    return x # SOLUTION", "def f(x):\n    return ...  # YOUR CODE HERE"),
        ("def f(x):  # SOLUTION\n    return x", "def f(x):\n    raise NotImplementedError"),
        (
            "def f(x):\n    ### BEGIN SOLUTION\n    y = x\n\n    return y\n    ### END SOLUTION",
            "def f(x):\n    # YOUR CODE HERE\n    raise NotImplementedError",
        ),
        (
            "for i in r:\n    # begin solution\n    t += i\n    # end solution",
            "for i in r:\n    # YOUR CODE HERE\n    ...",
        ),
        (
            "# BEGIN SOLUTION\nstep = 3\ntotal = step + 1\n# END SOLUTION\nprint(total)",
            "# YOUR CODE HERE\ntotal = ...\nprint(total)",
        ),
        (
            '# BEGIN SOLUTION NO PROMPT\nx = 3\n# END SOLUTION\n""" # BEGIN PROMPT\nx = ?\n'
            '"""; # END PROMPT',
            "x = ?",
        ),
        (
            "# BEGIN SOLUTION\n#' Halves.\ndef h(x): return x / 2\n# %%\n# END SOLUTION\ny = 1",
            "# YOUR CODE HERE\n# YOUR CODE HERE\ny = 1",
        ),
        ("#\xa0BEGIN\xa0SOLUTION\nx = 3\n#\xa0END\xa0SOLUTION", "# YOUR CODE HERE"),
        ("seed(1) # SEED\nx = 3 # SOLUTION NO PROMPT\ny = 1\nz = 2 # IGNORE", "y = 1"),
        (
            "x = 1 # SOLUTION\n### BEGIN HIDDEN TESTS\nassert x\n### END HIDDEN TESTS",
            "x = ...  # YOUR CODE HERE",
        ),
    ],
)
def test_the_markers_of_otter_and_nbgrader(sheet, source, expected):
    assert copied(sheet(source, "lab.py")).strip() == expected


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (
            [">>> # BEGIN SOLUTION\nx = 1", ">>> # END SOLUTION"],
            "cell 1: BEGIN SOLUTION has no END",
        ),
        (["Why?", "<!-- BEGIN SOLUTION -->\nSo."], "cell 2: BEGIN SOLUTION has no END"),
        ([">>> x = 1\n# END SOLUTION"], "cell 1: END SOLUTION has no BEGIN"),
        (["<!-- BEGIN SOLUTION --> So. <!-- END SOLUTION -->"], "cell 1: .* a line of its own"),
    ],
)
def test_a_marker_that_is_amiss_is_refused_with_its_place(sheet, cells, message):
    with pytest.raises(InputError, match=f"lab.ipynb, {message}"):
        copied(sheet(notebook(*cells)))


def test_a_notebook_keeps_what_is_given_and_accounts_for_the_rest(sheet, tmp_path):
    for name in "given.png", "made.png", "worked.png", "lab.html":
        (tmp_path / name).write_bytes(b"picture")
    shown = v4.new_code_cell("draws.mean()", outputs=[v4.new_output("stream", text="SECRET")])
    text = notebook(
        v4.new_markdown_cell(
            "# Lab\n\n$e^{-x}$ ![](attachment:a.png) ![](given.png) <!-- SECRET --> ![](made.png)"
            "\n\n[Knitted](lab.html) ![](../up.png)\n\nWhy?\n\n=== BEGIN MARK SCHEME ===\nSECRET"
            "\n=== END MARK SCHEME ===\n<!-- BEGIN SOLUTION -->\nSECRET ![](attachment:b.png)"
            " ![](worked.png)\n<!-- END SOLUTION -->",
            attachments={"a.png": PIXEL, "b.png": {"image/png": "SECRET"}},
            metadata={"variables": {"x": "SECRET"}},
        ),
        f">>> {SOLUTION}",
        ">>> draws = SECRET() # SOLUTION\nplt.savefig('made.png')",
        shown,
        v4.new_code_cell("SECRET", metadata={"tags": ["solution"]}),
        widgets={"state": "SECRET"},
    )
    copy = StudentCopy(sheet(text))
    written = copy.document([], []).written()
    assert "SECRET" not in written
    assert "log1p" not in written
    released = nbformat.reads(written, 4)
    nbformat.validate(released)
    assert "$e^{-x}$" in released.cells[0].source
    assert released.cells[0].source.endswith(f"Why?\n\n{PLACEHOLDER}")
    assert released.cells[0].attachments == {"a.png": PIXEL}
    assert '"""Draw by inversion."""' in released.cells[1].source
    assert released.cells[3].metadata.tags == ["raises-exception"]
    assert list(copy.files) == ["given.png"]
    assert copy.account() == [
        "Mark schemes taken out: cell 1.",
        "Solutions taken out: cells 1, 3 and 5.",
        "Unmarked solutions taken out: cell 2.",
        "HTML comments taken out: cell 1.",
        "Pictures in solutions taken out: cell 1.",
        "Metadata taken out: cell 1.",
        "Outputs taken out: cell 4.",
        "Cell 1: made.png is left out, as the document's own code makes it.",
        "Cell 1: lab.html is left out, as it may hold solutions. List it in data_files if it does"
        " not.",
        "Cell 1: ../up.png is left out, as it lies outside the document's folder.",
        "The notebook's metadata taken out: widgets.",
    ]


def test_otters_blocks_name_a_question_and_leave_no_trace(sheet):
    raw = v4.new_raw_cell
    text = notebook(
        raw("# ASSIGNMENT CONFIG\nseed: SECRET"),
        raw("# BEGIN QUESTION\nname: q1\nmanual: true"),
        "Why?",
        *[raw("# BEGIN SOLUTION"), "SECRET", ">>> given = 1", raw("# END SOLUTION")],
        *[raw("# BEGIN TESTS"), ">>> SECRET", raw("# END TESTS"), raw("# END QUESTION")],
        ">>> ## Ignore ##\nSECRET",
    )
    assignment = sheet(text, manual="q1 = 1")
    cells = nbformat.reads(copied(assignment), 4).cells
    assert [cell.source for cell in cells] == ["Why?", PLACEHOLDER, "given = 1"]
    assert Questions(assignment).prompt("q1") == "Why?"


UNMARKED = """\
---
title: Lab
---

## Draws

Write `rdraw`, with `r n` draws. Explain why it works.

The SECRET is the probability transform.

```{r one, echo=FALSE, fig.cap="SECRET", fig.width=3}
library(stats)
n <- 100
y <- c(1.5, 2)
step <- function(u) SECRET(u)
rdraw <- function(n, rate = 1) {
  step(runif(n)) / SECRET
}
# rdraw <- function(n) SECRET(n)
x <- rdraw(n)
hist(x)
curve(exp(-x) / SECRET, add = TRUE)
```

## Estimate

Store the rate in `rate_hat`. Ours is `r round(rate_hat, 2)`.

```{r}
total <- 0
for (each in y) total <- total + SECRET
rate_hat <- 2 / total
print(rate_hat)
```

We see that SECRET.

```r
  step(runif(n)) / SECRET
```
"""


def test_an_unmarked_document_loses_its_answers_and_keeps_its_data(sheet, require):
    require(shutil.which("Rscript"), "R")
    assignment = sheet(UNMARKED, "lab.Rmd")
    written = copied(assignment)
    assert "SECRET" not in written
    assert "total" not in written
    assert "step" not in written
    for kept in (
        "Write `rdraw`, with `r n` draws. Explain why it works.\n\n" + PLACEHOLDER,
        "```{r one, fig.width=3}\nlibrary(stats)\nn <- 100\ny <- c(1.5, 2)\n",
        'rdraw <- function(n, rate = 1) {\n  # YOUR CODE HERE\n  stop("not implemented")\n}',
        "x <- rdraw(n)\nhist(x)",
        "Ours is ….",
    ):
        assert kept in written


def test_a_comment_that_may_be_no_marker_hides_its_code_and_frees_no_other(sheet):
    cells = ">>> x = solve(a)  # solution", ">>> ## Solution\nSECRET = 1", ">>> y = SECRET * 2"
    written = copied(sheet(notebook(*cells)))
    assert "SECRET" not in written
    assert "solve" not in written


@pytest.mark.parametrize(("prose", "is_kept"), [("The data:", True), ("Simulate data.", False)])
def test_simulated_data_is_given_unless_it_is_what_is_asked_for(sheet, prose, is_kept):
    code = "rng = default_rng(1)\nx = rng.uniform(size=9)\ny = 3 * x + rng.normal(size=9)"
    written = copied(sheet(notebook(prose, f">>> {code}\nSECRET = x @ y")))
    assert ("3 * x" in written, "SECRET" in written) == (is_kept, False)


@pytest.mark.parametrize(
    "answer",
    [
        "**Solution:** SECRET.\n\nFirst, compute SECRET.\n\nThen SECRET follows.",
        "**Solution:**\n\n(a) SECRET.\n\n(b) SECRET.",
        "**Solution:** (a) SECRET.\n\n(b) SECRET.",
        "### Solution\n\n**a)** SECRET.\n\n**b)** SECRET.",
        "**Solution:**\n\n```{python}\nprint(SECRET)\n```",
        "<details>\n<summary><b>Show the answer</b></summary>\n\nUse SECRET.\n</details>",
        "<details><summary>Solution</summary>SECRET</details>",
        '<div class="solution">\n<div>So</div>\n\n```{python}\nprint(SECRET)\n```\n</div>',
        "\\begin{solution}\n\\begin{align}\nx\n\\end{align}\nSECRET\n\\end{solution}",
        "::: {.solution}\n::: note\nSo.\n:::\nSECRET\n:::",
        "```{python, echo=show_answer}\nprint(SECRET)\n```",
        "```{python, solution=shown}\nprint(SECRET)\n```",
    ],
)
def test_an_answer_that_is_called_one_goes_whole_and_the_next_task_stays(sheet, answer):
    code = "```{python}\nx = 1 # SOLUTION\n```"
    text = f"# Lab\n\n{code}\n\n## One\n\nWhy?\n\n{answer}\n\n(c) Compute the mean.\n\n{code}"
    written = copied(sheet(text, "lab.qmd"))
    assert "SECRET" not in written
    assert "\n(c) Compute the mean.\n\n```{python}\n" in written


@pytest.mark.parametrize(
    "answer",
    [
        "**Answer:** SECRET.",
        "**Answer:** SECRET.\n\n1. SECRET.\n\n2. SECRET.",
        "**Answer:** 1. SECRET.\n\n2. SECRET.\n\n3. SECRET.",
        "**Answer:** It is so.\n\nThe SECRET variance is\n2. Hence SECRET.",
        "**Answer:**\n\n1. SECRET:\n   1. a,\n   2. b.\n\n2. SECRET.",
        "**Answer:** One reason is this.\n\n2. The other is SECRET.",
        "   1. In bias,\n\n   2. and in sd.\n\n**Answer:** SECRET.",
        "**Answer:**\n\n   1. SECRET.",
        "**Answer:**\n\n1. SECRET:\n\n   1. a,\n\n   2. b.\n\n2. Compute SECRET.",
    ],
)
def test_an_answer_ends_at_the_next_item_of_the_sheet(sheet, answer):
    code = "```{python}\nx = 1 # SOLUTION\n```"
    text = f"# Lab\n\n1. Why?\n\n{code}\n\n{answer}\n\n2. The same, but twice.\n\n{code}"
    written = copied(sheet(text, "lab.qmd"))
    assert "SECRET" not in written
    assert "\n2. The same, but twice.\n" in written


def test_an_item_that_may_be_the_sheets_or_the_answers_is_withheld_and_named(sheet):
    text = "```{{python}}\nx = 1 # SOLUTION\n```\n\n1. Why?\n\n{}\n\n2. Your opinion.\n"
    assignment = sheet(text.format("**Answer:** SECRET."), "lab.qmd")
    assert "opinion" not in copied(assignment)
    assert next(to_read_over(StudentCopy(assignment).source)).startswith(
        "Students do not get line 9"
    )
    marked = text.format("**Answer:**\n<!-- BEGIN SOLUTION -->\nSECRET.\n<!-- END SOLUTION -->")
    assert "opinion" in copied(sheet(marked, "lab.qmd"))


def test_the_sheets_items_may_be_indented(sheet):
    items = "  1. Why?\n\n**Answer:** SECRET.\n\n  2. The KEPT one.\n\n**Answer:** SECRET."
    written = copied(sheet(f"```{{python}}\nx = 1 # SOLUTION\n```\n\n{items}", "lab.qmd"))
    assert "KEPT" in written
    assert "SECRET" not in written


def test_prose_that_may_be_an_answer_is_named_for_the_lecturer_to_read(sheet):
    cells = [
        "## Inversion\n\nFind the inverse of $F$.",
        "It is $-\\log(1 - u)$.",
        "## Speed\n\nWhy is it fast?",
        "**Solution:** It has no loop.",
        "We count the calls and compare them.",
        "## Tails\n\nPlot them.",
        "First, compute the log.",
    ]
    [advice] = to_read_over(StudentCopy(sheet(notebook(*cells))).source)
    assert advice.startswith("Read over cells 2, 5 and 7 of the course's lab.ipynb: students")


CODE = f">>> {SOLUTION}"


@pytest.mark.parametrize(
    "cells",
    [
        ["## One", "Write it. KEPT", "Solving $u = F(x)$ gives SECRET.", CODE, "It fits: SECRET."],
        ["## One", "Write it. KEPT", "First, compute $F(x) = SECRET$.", "Then SECRET.", CODE],
        ["## One", "Find the cdf KEPT:", "$$SECRET$$", "Now write it. KEPT", CODE],
        ["## One", "Draw from KEPT", "$$f = KEPT$$", "where KEPT.", "$$F = SECRET$$", CODE],
        ["## One", "Let $X$ be KEPT.", "Using inversion, write a KEPT.", "Hint: KEPT.", CODE],
        ["## Inversion KEPT", "The inverse is SECRET.", CODE, "## Discussion", "It is SECRET."],
        ["## Oppgave 1", "Skriv KEPT (2 p).", "Vi har SECRET.", CODE, "Det gir SECRET."],
        ["## Rules", "Be KEPT.", "## One", "It is KEPT.", "### Part", "Write it.", CODE],
        ["Write it.", CODE, "It is SECRET.", "Suppose KEPT.", "Plot KEPT.", "(a) It is SECRET."],
        ["Write it.", CODE, "(a) It is SECRET.", "(b) A KEPT rate.", "Plot it."],
        ["Write it.", CODE, "So we:", "- draw SECRET", "**2)** It is KEPT.", "Plot it."],
        ["## One", "Write it.", "Your code must be KEPT.", "Use $n = 100$ KEPT draws.", CODE],
        ["## One", "Using the data, determine KEPT.", CODE, "You should get SECRET."],
        ["## En", "Lag `sample_exponential` KEPT.", CODE, "Med `sample_exponential`: SECRET."],
        ["Write it.\n\nHere $f = KEPT$.\n\nPlot it.\n\nIt is KEPT.\n\nSo $F = SECRET$.", CODE],
        ["Write it. Why?", CODE, "2\\. **KEPT**", "It is KEPT.", "Plot it.", ">>> y = np.exp(2)"],
        ["## One", "Write it. KEPT", "Use SECRET: return $\\sqrt{U}$.", CODE],
        ["## One", "Plot it.", "Write `sample_exponential` with KEPT $\\log u$.", CODE],
        ["## One", "Draw it.", "Our `sample_exponential` returns SECRET $\\log u$.", CODE],
        ["## One", "Derive the KEPT median", "$$m = SECRET$$", CODE],
        ["Write it. KEPT\n\nThe SECRET is $1/\\bar x$.", CODE],
        ["Why?", "**Answer:** SECRET.", "## Two", "Write it. KEPT", CODE, "It is SECRET."],
    ],
)
def test_without_markers_students_get_only_the_tasks_and_what_leads_to_them(sheet, cells):
    text = notebook(*cells)
    assignment = sheet(text)
    written = copied(assignment)
    assert "SECRET" not in written
    assert written.count("KEPT") == text.count("KEPT")
    # As `new` keeps it, it gives the same starter.
    marked = sheet(StudentCopy(assignment).source.with_markers())
    assert "SECRET" not in copied(marked)
    assert copied(marked).count("KEPT") == text.count("KEPT")


def test_withheld_prose_is_named_and_goes_out_once_its_markers_are_deleted(sheet):
    source = StudentCopy(sheet(notebook("Write it.", "The rate is positive.", CODE))).source
    marked = source.with_markers()
    [advice] = to_read_over(StudentCopy(sheet(marked)).source)
    assert advice.startswith("Students do not get cell 2 of the course's lab.ipynb")
    assert "positive" in copied(sheet(re.sub("<!-- (BEGIN|END) WITHHELD -->", "", marked)))


def test_a_sheet_that_holds_no_solution_goes_out_whole(sheet):
    assert "positive" in copied(sheet(notebook("Write it.", "The rate is positive.", ">>> n = 9")))


_LINES = st.sampled_from(
    ["x = 1", "", "# note", "import os", "y = SECRET * 2", "def f(a):\n    return SECRET + a"]
)


@settings(max_examples=25)
@given(st.lists(st.lists(_LINES, min_size=1, max_size=4), min_size=1, max_size=3))
def test_writing_the_guesses_in_as_markers_changes_nothing_for_students(tmp_path_factory, cells):
    folder = tmp_path_factory.mktemp("marked")
    (folder / "assignment.toml").write_text('document = "a.py"\n[exercises]\nsample_normal = 1')
    (folder / "a.py").write_text("\n# %%\n".join(map("\n".join, cells)))
    copy = StudentCopy(read_assignment(folder))
    before = copy.document([], []).written()
    (folder / "a.py").write_text(copy.source.with_markers())
    assert "SECRET" not in before
    compile(before, "a.py", "exec")
    assert copied(read_assignment(folder)).split() == before.split()


QUESTIONS = [
    "# Lab",
    f">>> import numpy as np\n\n\n{SOLUTION}",
    "## Speed (2 points)\n\nRun it for a few sizes,\nand time it.\n\nComment on the result.",
    "**Solution:** The time grows in proportion to the size, as each draw costs the same.",
    "## Tails\n\nComment on the result.",
    "**Solution:** Light.",
    "Hand in by Friday.",
]
MANUAL = "Speed = 2\nTails = 1"


def test_a_question_has_its_prompt_and_model_answer(sheet):
    assignment = sheet(notebook(*QUESTIONS), manual=MANUAL)
    questions = Questions(assignment)
    assert questions.prompt("Tails") == "## Tails\n\nComment on the result."
    assert [block.text for block in questions.model_answer("Tails")] == ["**Solution:** Light."]
    assert not any("Light" in text for text in handouts(assignment).values())


@pytest.mark.parametrize(
    "work",
    [
        "## Speed (2 points)\n\nRun it for a few sizes,\nand time it.\n\nComment on the result."
        "\n\nFast.\n\n## Tails\n\nComment on the result.\n\nThin.\n\nHand in by Friday.\n\nBye.",
        # Wrapped anew, with answers that touch their prompts, and without one prompt.
        "## Speed (2 points)\nRun it for a few\nsizes, and time it.\nFast.\n## Tails\n"
        f"*Comment on the result.*\nThin.\n\n{PLACEHOLDER}\n\nHand in by Friday.\nBye.",
    ],
)
@pytest.mark.parametrize("name", ["mine.Rmd", "mine.ipynb"])
def test_answers_are_found_under_their_prompts_in_any_format(sheet, tmp_path, work, name):
    questions = Questions(sheet(notebook(*QUESTIONS), manual=MANUAL))
    (path := tmp_path / name).write_text(notebook(*work.split("\n\n")) if "nb" in name else work)
    answers = questions.answers(path)
    assert {item: [b.text for b in it.blocks] for item, it in answers.items()} == {
        "Speed": ["Fast."],
        "Tails": ["Thin."],
    }
    assert questions.in_words(path).startswith(f"[Speed]\nFast.\n\n[Tails]\nThin.\n\n[{name}]\n")
    assert questions.in_words(path).endswith("Bye.")


def test_an_answer_that_is_not_under_its_prompt_falls_back_on_all_the_work(sheet, tmp_path):
    assignment = sheet(notebook(*QUESTIONS), manual=MANUAL)
    (work := tmp_path / "work").mkdir()
    (work / "lab.ipynb").write_text(copied(assignment))
    (work / "notes.md").write_text("It is fast.")
    (work / "report.pdf").write_text("%PDF")
    answer = Questions(assignment).answers(work)["Speed"]
    assert not answer.is_located
    assert answer.blocks[-1].text == "It is fast."
    assert [file.name for file in answer.other_files] == ["report.pdf"]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ([">>> def rgamma(n):\n    return n"], r"cell 8: rgamma is new.*\[exercises\]"),
        (["## Bias\n\nWhy?", "**Answer:** So."], r'cell 9: Bias is new.*\[manual\]: "Bias" = 1'),
        ([">>> open('rain.csv')"], "cell 8: grading would lack rain.csv"),
    ],
)
def test_the_assignment_file_cannot_go_stale(sheet, tmp_path, edit, message):
    (tmp_path / "rain.csv").write_text("1")
    seen = 'seen = ["sample_exponential", "Speed", "Tails"]'
    marked = [*QUESTIONS[:1], QUESTIONS[1].replace("size)\n", "size) # SOLUTION\n"), *QUESTIONS[2:]]
    assignment = sheet(notebook(*marked), top=seen, manual="Speed = 1")
    require_agreement(assignment, StudentCopy(assignment))
    assignment = sheet(notebook(*marked, *edit), top=seen, manual=MANUAL)
    with pytest.raises(InputError, match=message):
        require_agreement(assignment, StudentCopy(assignment))


def test_a_renamed_question_is_noticed(sheet):
    text = notebook(*QUESTIONS).replace("## Tails", "## The tails")
    assignment = sheet(text, top='seen = ["Speed", "Tails"]', manual=MANUAL)
    with pytest.raises(InputError, match=r"no longer has the question 'Tails'.*mean 'The tails'"):
        require_agreement(assignment, StudentCopy(assignment))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (
            f"For example:\n\n{textwrap.indent(SOLUTION, '    ')}",
            "give away the solution at cell 2",
        ),
        (
            ">>> def exponential(rate, size, rng):\n    return -np.log(rng.random(size)) / rate",
            "passes sample_exponential as it is",
        ),
    ],
)
def test_a_copy_that_gives_an_answer_away_is_not_written(sheet, tmp_path, cell, message):
    text = notebook(*QUESTIONS[:2], ">>> x = 1 # SOLUTION", cell)
    with pytest.raises(InputError, match=message):
        release(sheet(text), tmp_path / "out", None, jobs=1)
    assert not (tmp_path / "out").exists()
