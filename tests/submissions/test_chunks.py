"""The cells that are read from a document, before any code is looked at."""

import random
import shutil
import subprocess
from textwrap import dedent

import pytest

from fairdraw.submissions.documents import read_cells
from fairdraw.submissions.limits import Allowance
from fairdraw.submissions.program import Unreadable


def cells(text, name="a.Rmd"):
    return read_cells(name, dedent(text).lstrip("\n").encode(), Allowance())


def running(text, name="a.Rmd"):
    return [cell.text.strip() for cell in cells(text, name) if not cell.dormant]


@pytest.fixture
def knitr(require, tmp_path):
    """Runs R with knitr attached, in a folder of the test's, and gives the lines it prints."""
    require(shutil.which("Rscript"), "R")

    def run(code):
        command = ["Rscript", "-e", f"library(knitr); {code}"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    require(run("1").returncode == 0, "knitr")
    return lambda code: run(code).stdout.splitlines()


@pytest.mark.parametrize(
    ("document", "code"),
    [
        ("1. Do it.\n\n    ```{r}\nf <- {\n  1\n}\n    ```\n", "f <- {\n  1\n}"),
        ("1. Do it.\n\n    ```{r}\n    f <- {\n      1\n}\n    ```\n", "f <- {\n  1\n}"),
        ("~~~~~~~~\n\nPart 1\n\n```{r}\nf\n```\n", "f"),
        ("> ```{r}\n> f\n>\n> g\n> ```\n", "f\n\ng"),
        ("````{r}\nf <- '\n```\n'\n````\n", "f <- '\n```\n'"),
        ("```{r}\nf\n  ```\nText.\n", "f"),
        ("````{verbatim}\n```{r}\ng\n```\n````\n```{r}\nf\n```", "f"),
    ],
)
def test_a_chunk_ends_at_its_own_fence_whatever_markdown_says(document, code):
    assert running(document) == [code]


def test_random_documents_are_split_as_knitr_splits_them(knitr, tmp_path):
    rng, ours = random.Random(1), []
    lines = ["```{r}", "  ```{r}", "````{r}", "```", "```", "  ```", "````", "~~~", "- a", "", "x"]
    for number in range(300):
        chosen = ["Title", *rng.choices(lines, k=12)]
        text = "".join(f"x{n}\n" if line == "x" else f"{line}\n" for n, line in enumerate(chosen))
        (tmp_path / f"{number}.Rmd").write_text(text)
        ours.append([word for cell in cells(text) for word in cell.text.split() if "x" in word])
    theirs = knitr(
        "pat_md(); for (n in 0:299) { knit_code$restore();"
        " ok <- try(knitr:::split_file(readLines(paste0(n, '.Rmd'))));"
        " code <- trimws(unlist(knit_code$get()));"
        " cat(if (inherits(ok, 'try-error')) '?' else grep('x', code, value = TRUE), '\\n') }"
    )
    # Later versions of knitr refuse a chunk that is closed by an unlike fence.
    compared = [(a, b.split()) for a, b in zip(ours, theirs, strict=True) if "?" not in b]
    assert len(compared) > 100
    assert [pair for pair in compared if pair[0] != pair[1]] == []


@pytest.mark.parametrize(
    ("header", "first_lines", "runs"),
    [
        ('r, fig.cap="Sampler eval: no burn-in"', "", True),
        ("r, fig.cap='With, eval=FALSE'", "", True),
        ("r, fig.cap=paste('a', eval=FALSE)", "", True),
        ("r eval-false", "", True),
        ("r", "#| fig-cap: |\n#|   eval: false\n", True),
        ("r, eval=FALSE", "#| eval: true\n", True),
        ("r a, fig.dim=c(1, 2), eval = F", "", False),
        ("r eval=FALSE", "", False),
        ("r", "#| echo = TRUE,\n#| eval = FALSE\n", False),
        ("r", "#| eval: false # slow\n", False),
        ("r, eval=old", "", False),
        ("r, eval=!old", "", True),
        ("r", "#| eval: !expr old\n", False),
        ("r, eval=params$slow", "", False),
        ("r, eval=changed", "", True),
        ("r, eval=file.exists('a')", "", True),
    ],
)
def test_options_are_read_as_options(header, first_lines, runs):
    setup = "old <- FALSE # Keep.\nchanged = F\nchanged = g()"
    top = f"---\nparams:\n  slow: no\n---\n```{{r}}\n{setup}\n```"
    last = cells(f"{top}\n```{{{header}}}\n{first_lines}f\n```")[-1]
    assert (last.text, not last.dormant) == ("f\n", runs)


PARAMS = """---
title: "eval: false"
params:
  n: 1000
  rate: 0.5
  small: 1.0e-3
  bare: 1e3
  name: "Åda's \\"data\\""
  full: yes
  grid: !r seq(0, 1, 0.5)
  sizes:
    label: Sizes
    value: [1, 2]
---
```{r}
f
```
"""


def test_params_are_defined_first_as_knitr_reads_them(knitr, tmp_path):
    first, chunk = cells(PARAMS)
    assert (first.language, first.dormant, chunk.dormant) == ("r", False, False)
    (tmp_path / "a.Rmd").write_text(PARAMS, "utf-8")
    (tmp_path / "a.R").write_text(first.text, "utf-8")
    assert knitr(
        "source('a.R', encoding = 'UTF-8'); text <- readLines('a.Rmd', encoding = 'UTF-8');"
        " print(all.equal(params, lapply(knit_params(text), `[[`, 'value')))"
    ) == ["[1] TRUE"]


@pytest.mark.parametrize(
    "front", ["params: [", "params: 3", "params: &a\n  b: *a", "params:\n  a: " + "[" * 5000]
)
def test_damaged_front_matter_spoils_no_chunk(front):
    assert running(f"---\n{front}\n---\n```{{r}}\nf\n```") == ["f"]


def test_a_cell_knows_the_headings_above_it(notebook):
    document = """
        ---
        # A comment
        title: One
        ---
        Part A
        ======
        ## Inversion
        ```{r}
        # A comment
        ```
        ## Rejection ##
        ```{r envelope, echo=FALSE}
        ```
        #Part B
        ```{r}
        ```
    """
    expected = ["Part A / Inversion", "Part A / Rejection / envelope", "Part B"]
    assert [cell.heading for cell in cells(document)] == expected
    latex = "\\section{Part A}\n\\subsection*{Inversion}\n<<a>>=\n@"
    assert cells(latex, "a.Rnw")[0].heading == "Part A / Inversion / a"
    texts = [
        {"cell_type": "markdown", "source": t} for t in ("<h1>A</h1>", "Text\n## " + "B" * 300)
    ]
    found = cells(notebook(texts[0], "1", texts[1], "2").decode(), "a.ipynb")
    assert [cell.heading for cell in found] == ["A", "B" * 200]


def test_a_chunk_of_cpp_defines_functions_that_ask_for_a_compiler():
    [cell] = cells("```{Rcpp}\n// [[Rcpp::export]]\nNumericVector draw(int n) {}\n```")
    assert cell.text.startswith("`draw` <- function(...) stop(")


MARIMO = '''
import marimo

__generated_with = "0.14.0"
app = marimo.App(width="full")


@app.cell
def _(mo):
    mo.md(r"""## Inversion""")
    return


@app.cell
def _(math):
    _top = 7

    def f():
        return math.floor(_top)
    return (f,)


@app.cell
async def _():
    import math
    return (math,)


@app.cell
def _(f):
    _top = 1
    _own = f"{_top}"
    return


app._unparsable_cell(
    r"""
    def g(:
    """,
    name="_"
)

if __name__ == "__main__":
    app.run()
'''


def test_marimo_cells_come_in_running_order_with_private_names_apart():
    broken, *others = cells(MARIMO, "a.py")
    assert broken.text.strip() == "def g(:"
    assert [(cell.line, cell.heading) for cell in others] == [
        (n, "Inversion") for n in (24, 15, 30)
    ]
    namespace = {}
    for cell in others:
        exec(cell.text, namespace)
    assert (namespace["f"](), namespace["_own"]) == (7, "1")


def test_a_damaged_marimo_notebook_is_no_zero():
    with pytest.raises(Unreadable, match="the marimo notebook is damaged"):
        cells(MARIMO[:-8] + "(", "a.py")
