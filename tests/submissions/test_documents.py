"""Encodings, notebooks and Markdown documents."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairdraw.submissions.program import Unparsable, Unreadable
from fairdraw.submissions.text import decode

ANSWER = "def f():\n    return 7\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        *[(e, "λ") for e in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")],
        *[("cp1252", name) for name in ("größe", "résumé", "año")],
        ("gbk", "指数分布的均值"),
    ],
)
def test_encodings_and_line_ends(program, encoding, name, newline):
    code = f"{name} = '{name}'\ndef f():\n    return {name}\n".replace("\n", newline)
    assert name in program(code.encode(encoding)).snippets[-1].source


@pytest.mark.parametrize("comment", ["张三", "均值", "作业"])
def test_a_comment_too_short_to_tell_its_encoding_costs_nothing(outcome, comment):
    assert outcome(f"# {comment}\n{ANSWER}".encode("gbk")) == "passed"


@given(st.text(st.characters(exclude_categories=["Cs", "Cc"])))
def test_utf8_always_comes_out_right(text):
    assert decode(f"#{text}".encode()) == f"#{text}"


@pytest.mark.parametrize(
    "start",
    ["# coding: latin-1\n", "# -*- coding: gbk -*-\n", "\x1b[0m", "x = 1\n" * 50_000],
    ids=len,
)
def test_utf8_comes_out_right_whatever_precedes_it(start):
    assert decode(f"{start}é = 1".encode()) == f"{start}é = 1"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_notebook_saved_by_an_editor(program, notebook, encoding):
    text = notebook("def f(): return 'größe'").decode()
    assert "größe" in program(text.encode(encoding), "ada.ipynb").snippets[-1].source


@pytest.mark.parametrize(
    "cells",
    [
        [{"cell_type": "code", "id": "same", "source": ANSWER}] * 2,
        [{"source": ANSWER, "metadata": 3, "outputs": "none", "execution_count": "x"}, None, {}],
        [{"cell_type": "code", "source": ANSWER, "outputs": [{"data": float("nan")}]}],
        ["def f(): raise NotImplementedError", {"cell_type": "markdown", "source": ANSWER}],
        [{"cell_type": "raw", "source": "C = 7"}, "def f(): return C"],
        [ANSWER, {"cell_type": "markdown", "source": "def f(): return 1"}],
        [ANSWER, {"cell_type": "markdown", "source": f"x = ![](data:{'A' * 3_000_000})"}],
        ["T = [7]\nf = lambda: T[0]", {"cell_type": "markdown", "source": "x = 1\nT[0] = x"}],
        ["C = floor(7.5)", "def f(): return C", "from math import floor"],
        ["C = g()", "def f(): return C", "def g(): return D", "D = 7"],
        ["T.append(3)", "T.append(4)", "T = []", "def f(): return sum(T)"],
        ["C = T[0]", "T = []", "T.append(7)", "def f(): return C"],
        ["@cache\ndef f(): return 7", "from functools import cache"],
    ],
)
def test_duplicated_damaged_retyped_and_reordered_cells(outcome, notebook, cells):
    metadata = {"kernelspec": {"name": "conda-env-stats"}, "language_info": None}
    assert outcome(notebook(*cells, metadata=metadata), "ada.ipynb") == "passed"


@pytest.mark.parametrize("lines", [ANSWER, ANSWER.splitlines(True), ANSWER.splitlines()])
def test_format_3(outcome, lines):
    old = {"nbformat": 3, "worksheets": [{"cells": [{"cell_type": "code", "input": lines}]}]}
    assert outcome(json.dumps(old).encode(), "ada.ipynb") == "passed"


def test_50_mb_of_outputs(outcome, notebook):
    small = notebook({"cell_type": "code", "source": ANSWER, "outputs": [{"image/png": "@"}]})
    assert outcome(small.replace(b"@", b"iVBORw0KGg" * 5_000_000), "ada.ipynb") == "passed"


@pytest.mark.parametrize("name", ["ada.IPYNB", "ada.ipynb.txt", "ada.ipynb.json", "ada.py"])
def test_a_notebook_under_another_name(outcome, notebook, name):
    assert outcome(notebook(ANSWER), name) == "passed"


@pytest.mark.parametrize("name", ["ada.PY", "ada.py.txt", "ada.txt", "ada"])
def test_a_script_under_another_name(outcome, name):
    assert outcome(ANSWER, name) == "passed"


def test_cells_are_counted_with_the_text_cells(program, notebook):
    text = {"cell_type": "markdown", "source": "# Title"}
    kept = program(notebook(text, "boom()", text, f"%%time\n{ANSWER}", "f()"), "ada.ipynb")
    assert [(s.file, s.cell, s.line) for s in kept.snippets] == [("ada.ipynb", 4, 2)]
    assert kept.notes[0].endswith("ada.ipynb, cells 2, 5.")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("ada.ipynb", b'{"cells": [{"source": "def f', "cut short"),
        ("ada.ipynb", b"[1]", "not laid out"),
        ("ada.ipynb", b"{}", "no list of cells"),
        ("ada.ipynb", b'{"cells": [], "x": ' + b"[" * 100_000, "nested too deeply"),
        ("ada.pdf", b"%PDF-1.7", "no Python or R code"),
        ("ada.py", b"%PDF-1.7", "not a plain text file"),
        ("ada.txt", b"Sorry, I was ill.", "no Python or R code"),
        ("ada.Rmd", b"```{julia}\nf() = 7\n```", "no Python or R code"),
        ("ada.py", b"#" * 2_000_001, "over 2 MB of code"),
        ("ada.ipynb", b'{"cells": [' + b"{}," * 2_000_000, "too many values"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_names_the_file_and_cause(program, name, content, cause):
    with pytest.raises(Unreadable, match=f"^{name}: .*{cause}"):
        program(content, name)


@pytest.mark.parametrize("name", ["ada.py", "ada.ipynb", "ada.qmd"])
@pytest.mark.parametrize("content", [b"", b"\r\n", b"\xef\xbb\xbf"])
def test_an_empty_file_is_missing(graded, name, content):
    assert graded(content, name).outcome == "missing"


DOCUMENTS = {
    "percent.py": """
        # ---
        # jupyter: {}
        # ---
        # %% [markdown]
        # def f(): return 1
        # %%
        # %matplotlib inline
        def f(): return 7
    """,
    "jupytext.md": """
        Text.
        ```python tags=["answer"]
        def f(): return 7
        ```
    """,
    "myst.md": """
        ```{code-cell} ipython3
        :tags: [hide-input]
        %%time
        C = 7
        ```
        ```{code-cell}
        ---
        tags: [answer]
        ---
        def f(): return C
        ```
        ```python
        C = 1
        ```
    """,
    "knitr.Rmd": """
        ---
        title: "One"
        ---
        <div>
        ```{python answer, echo=FALSE}
        def f(): return C
        ```
        </div>

        1. In a list:

            ```{python}
            C = 7
            ```
        ```{r}
        C = 2
        ```
        ```{python, eval = F}
        C = 1
        ```
    """,
    "quarto.qmd": """
        ---
        execute:
          eval: false
        ---
        ::: {.callout-note}
        ```{python}
        #| label: answer
        #| eval: true
        def f(): return 7
        ```
        :::
        ```{python}
        def f(): return 1
        ```
    """,
    "marimo.py": """
        import marimo
        app = marimo.App()
        with app.setup:
            import math
        @app.function
        def g(x): return math.floor(x)
        @app.cell(hide_code=True)
        def _(A):
            C = g(A)
            def f(): return C
            boom(f())
            return (f,)
        @app.cell
        def _():
            A = 7.5
            return (A,)
        if __name__ == "__main__":
            app.run()
    """,
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_documents(outcome, name):
    assert outcome(DOCUMENTS[name], name) == "passed"


def test_a_chunk_that_is_switched_off_is_the_last_resort(program):
    kept = program("```{python}\n#| eval: false\ndef f(): return 7\n```", "ada.qmd")
    assert kept.notes == ["Ran what f needs from cells that are not set to run: ada.qmd, line 3."]


def test_a_chunk_is_placed_by_the_documents_line(program):
    with pytest.raises(Unparsable) as caught:
        program("Text.\r\n\r\n```{python}\r\n#| echo: true\r\ndef f(:\r\n```", "ada.qmd")
    assert str(caught.value.location) == "ada.qmd, line 5"
