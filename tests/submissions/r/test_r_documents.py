"""R in every form of document and folder. In each synthetic submission f() is 7."""

import pytest

from fairdraw.submissions.program import Unparsable, Unreadable
from fairdraw.submissions.submission import read_submission

ANSWER = "f <- function() 7\n"
TEMPLATE = 'f <- function() stop("Not written yet")\n'
DOCUMENTS = {
    "lower.r": ANSWER,
    "notepad.R.txt": ANSWER,
    "bare": ANSWER,
    "jupytext.md": f"Text.\n```R\n{ANSWER}```",
    "myst.md": f"```{{code-cell}} r\n:tags: [a]\n{ANSWER}```",
    "knitr.RMD": """
        ---
        title: "It's one"
        ---
        ```{r setup, include=FALSE}
        knitr::opts_chunk$set(echo = TRUE)
        ```
        ```{r, fig.cap="The `K`"}
        K <- 7
        ```
        ```{r}
        g <- function( {
        ```
        1. In a list, with `r f()`:

            ```{R answer}
            f <- function() K
            ```
        ```{r eval=FALSE}
        K <- 1
        ```
        ```r
        K <- 2
        ```
        ```{python}
        K = 3
        ```
        ```{rcpp}
        K = 4
        ```
    """,
    "open.Rmd": f"```{{r}}\nplot(1)\nText.\n```{{r}}\nK <- 1\n```\n```\n\n```{{r}}\n{ANSWER}```",
    "switched off.Rmd": f"```{{r}}\n{TEMPLATE}```\n```{{r, eval=F}}\n{ANSWER}```",
    "quarto.qmd": f"```{{r}}\n#| label: a\n{ANSWER}```\n```{{r}}\n#| eval: false\nf <- \\() 1\n```",
    "references.Rmd": """
        ```{r six, eval=FALSE}
        k <- 6
        ```
        ```{r}
        #| label: one more
        <<six>>
        k <- k + 1
        ```
        ```{r circle}
        <<circle>>
        ```
        ```{r}
        f <- function() {
          <<one more>>
          k
        }
        ```
    """,
    "references.Rnw": "<<eval=F, label=a>>=\nk + 1\n@\n<<>>=\nf <- function(k = 6)\n<<a>>\n@",
    "appendix.Rmd": """
        ```{r}
        # knitr::opts_chunk$set(eval = FALSE)
        f <- function() 1
        ```
        ```{r}
        f <- function() K
        knitr::opts_chunk$set(comment = "#>", fig.dim = c(4, 3),
                              eval = FALSE)
        ```
        ```{r, eval=TRUE}
        K <- 7
        ```
        ```{r}
        f <- function() 2
        ```
    """,
    "sweave.Rnw": r"""
        \documentclass{article}
        <<constant, echo=FALSE>>=
        K <- 7
        <<>>=
        <<constant>>
        f <- function() K
        @ % The end.
        K <- 1
        <<eval=FALSE>>=
        K <- 2
        @
        <<engine='bash'>>=
        K=3
        @
    """,
}
SOURCING = "{}\nf <- function() g()\n"
FOLDERS = {
    "beside": {"main.R": SOURCING.format("source('g.R')"), "g.R": "g <- \\() 7\nboom()"},
    **{
        spelling: {
            "main.R": SOURCING.format(f"source({spelling})"),
            "a.R": "g <- function() 1",
            "old/g.R": "g <- function() 2",
            "R/g.R": "g <- function() 7",
        }
        for spelling in (
            "'R/g.R'",
            "'/Users/ada/stat/R/G.r', echo = TRUE",
            r"'C:\\Users\\ada\\R\\g.R'",
            "local = TRUE, file = paste0(folder, '/R/g.R')",
            "here::here('R', 'g.R')",
        )
    },
    "inside the function": {"main.R": "f <- \\() { source('~/g.R'); g() }", "g.R": "g <- \\() 7"},
    "in a circle": {"a.R": SOURCING.format("source('g.R')"), "g.R": "source('a.R'); g <- \\() 7"},
    "never named": {"main.R": SOURCING.format("sapply(dir(), source)"), "g.R": "g <- \\() 7"},
    "R's own is not borrowed": {"main.R": "f <- \\() gamma(2) * 7", "g.R": "gamma <- \\(n) 1"},
    "overridden": {"main.R": "source('g.R')\nK <- 7", "g.R": "K <- 1\nf <- function() K"},
    "the sourced version": {"a.R": "f <- \\() 1", "b.R": ANSWER, "c.R": "source('b.R')"},
    "data": {"main.R": "d <- read.csv('data/k.csv')\nf <- \\() d$k", "data/k.csv": "k\n7\n"},
    "data far away": {"main.R": "f <- \\() read.csv('C:/ada/k.csv')$k", "data/k.csv": "k\n7\n"},
    "a project's library": {"z.R": ANSWER, "renv/activate.R": b"\0"},
    "python's template": {"a.py": "def f():\n    raise NotImplementedError", "b.R": ANSWER},
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_documents(outcome, name):
    assert outcome(DOCUMENTS[name], name) == "passed"


@pytest.mark.parametrize("form", FOLDERS)
def test_folders_and_zips(outcome, zipped, form):
    assert outcome(FOLDERS[form]) == "passed"
    assert outcome(zipped(FOLDERS[form]), "ada.zip") == "passed"


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8-sig", "utf-16"])
def test_encodings(program, encoding):
    source = "# Øving 1: løsning på første oppgave\r\nstørrelse <- 7\r\nf <- function() størrelse"
    assert program(source.encode(encoding)).snippets[0].source == "størrelse <- 7"


def test_a_notebook_is_r_by_its_code_and_not_its_label(program, notebook):
    label = {"kernelspec": {"language": "python"}}
    kept = program(notebook("K = 7", "boom()", "\nf = function() {K}", metadata=label), "a.ipynb")
    assert [(s.cell, s.line) for s in kept.snippets] == [(1, 1), (3, 1)]


@pytest.mark.parametrize(
    ("code", "kernel"),
    [
        ("f = function() -log(exp(-7))", None),
        ("f = function() # Seven.\n{ 7 }", None),
        ("f = function() +7", {"name": "ir"}),
    ],
)
def test_a_notebook_without_arrows_is_r_by_its_code_or_kernel(outcome, notebook, code, kernel):
    assert outcome(notebook(code, metadata={"kernelspec": kernel}), "a.ipynb") == "passed"


def test_a_document_that_switches_every_chunk_off_is_read_as_if_it_ran(program):
    document = f"```{{r}}\nknitr::opts_chunk$set(eval = FALSE)\n```\n```{{r}}\n{ANSWER}```"
    kept = program({"a.Rmd": document, "old.R": "f <- function() 1"})
    assert [s.file for s in kept.snippets] == ["a.Rmd"]


def test_references_that_multiply_are_refused(program):
    chunks = "".join(f"<<c{n}>>=\n" + f"<<c{n + 1}>>\n" * 10 for n in range(10))
    with pytest.raises(Unreadable, match=r"a\.Rnw: .* over 50,000 lines"):
        program(chunks, "a.Rnw")


def test_arrows_in_text_cells_do_not_make_a_notebook_r(program, notebook):
    sketch = {"cell_type": "markdown", "source": "x <- x + 1"}
    kept = program(notebook(sketch, sketch, "K = 7", "def f(): return K"), "a.ipynb")
    assert [s.source for s in kept.snippets] == ["K = 7", "def f(): return K"]


def test_each_function_is_graded_in_the_language_that_answers_it(program, save, notebook):
    cells = "def f(): ...\ndef g(): return 1", f"%%R -o x\n{ANSWER}{TEMPLATE.replace('f ', 'g ')}"
    path = save(notebook(*cells), "ada.ipynb")
    assert [program(path, function=name).language for name in "fg"] == ["r", "python"]
    assert program(path).snippets[0].line == 2
    assert [cell.language for cell in read_submission(path).cells] == ["python", "r"]


def test_the_notes_name_a_rival_in_the_other_language(graded):
    notes = graded({"a.R": ANSWER, "b.py": "def f(): return 1"}).notes
    assert notes == ["Graded the f at a.R, line 1, not the one at b.py, line 1."]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.Rmd", "Text.\r\n\r\n```{r}\r\n#| echo: true\r\nf <- function() 2x\r\n```"),
        ("a.Rmd", "```{r}\n1\nText.\n```{r}\nf <- function() 2x\n```"),
        ("a.Rnw", "<<>>=\n@\n<<>>=\n\nf <- function() 2x"),
    ],
)
def test_a_chunk_is_placed_by_the_documents_line(program, name, content):
    with pytest.raises(Unparsable) as caught:
        program(content, name)
    assert (caught.value.location.line, caught.value.location.code) == (5, "f <- function() 2x")


def test_a_sourced_statement_keeps_its_own_place(program):
    kept = program({"main.R": SOURCING.format("source('g.R')"), "g.R": "#\n\ng <- \\() 7"})
    assert [(s.file, s.line) for s in kept.snippets] == [("g.R", 3), ("main.R", 2)]


def test_a_sourced_file_that_cannot_be_read_is_no_zero(program):
    with pytest.raises(Unreadable, match=r"^g\.R: "):
        program({"main.R": SOURCING.format("source('g.R')"), "g.R": b"%PDF-1.7"})


def test_only_ones_own_file_sees_what_it_sources_beside_it(save, outcome, program, read_code):
    files = {
        "mine.R": SOURCING.format("source('/home/ada/G.R')"),
        "g.R": "source('R/deeper.R')\ng <- function() h()",
        "R/deeper.R": "h <- function() read.csv('data/k.csv')$k",
        "data/k.csv": "k\n7\n",
        "another.R": "other <- function() 1",
    }
    path = save(files) / "mine.R"
    assert outcome(path, own=True) == "passed"
    assert "other" not in read_code(path, own=True).names
    assert [snippet.file for snippet in program(path).snippets] == ["mine.R"]
