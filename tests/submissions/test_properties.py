"""The selector against Python itself, and the loader against damaged input."""

import json
from contextlib import suppress

import msgspec
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from fairdraw.errors import InputError
from fairdraw.lms.downloads import read_download
from fairdraw.submissions.code import Code
from fairdraw.submissions.copying import digests
from fairdraw.submissions.program import Unreadable
from fairdraw.submissions.programs import Programs
from fairdraw.submissions.submission import read_submission

START = """
a, b, c = 1, 2, 3
S = [1]
T = [2]
def g(): return 1
def h(t): return 1
"""
FORMS = [
    "{x} = {k}",
    "{x} = {y} + {k}",
    "{x} += {y}",
    "{x}, {y} = {y}, {x} + 1",
    "{x} = g() % 97",
    "{x} = h({t}) % 97",
    "{x} = sum({y} + {x} for {y} in {t})",
    "{t} = [{x}]",
    "{t} = {u}",
    "{t}.append({x})",
    "{t}[0] = {x}",
    "g()",
    "h({t})",
    "if {x} % 2: {y} = {k}",
    "if {x} % 2: {y} = {k}\nelse: {t} = [{k}]",
    "for {x} in range({k}): {t}.append({x})",
    "for i in range({k}):\n {x} = i + {y}",
    "try: {x} = 9 // {y}\nexcept ZeroDivisionError: pass",
    "def g(): return {x} + {t}[-1]",
    "def g():\n global {x}\n {x} = {y} + 1\n return 1",
    "def g():\n {t}.append({x})\n return 2",
    "def h(t): return g() + len(t)",
    "def h(t):\n t.append({x})\n return 3",
]
numbers, tables = st.sampled_from("abc"), st.sampled_from("ST")
statements = st.builds(
    str.format,
    st.sampled_from(FORMS),
    x=numbers,
    y=numbers,
    t=tables,
    u=tables,
    k=st.integers(0, 4),
)


@settings(max_examples=200)
@given(st.lists(statements, max_size=12), st.sampled_from(["a", "S", "g()", "h(T), b"]))
def test_what_is_right_from_top_to_bottom_passes(outcome, body, value):
    code = "\n".join([START, *body, f"def value(): return {value}"])
    whole = {}
    exec(code, whole)
    assert outcome(f"{code}\ndef f(): return 7 * (value() == {whole['value']()})") == "passed"


FRAGMENTS = [
    *("def f():", "def g(", "class A:", "return ", "f", "g", "x", " = ", "1", "lambda: ", "@", ";"),
    *(
        "\n",
        "\n",
        "\n    ",
        "\t",
        "\r",
        "\f",
        "\\",
        "(",
        ")",
        "[",
        '"""',
        "'",
        "f'{",
        "#",
        ":",
        "é",
    ),
    *(
        "%time ",
        "%%time",
        "%%writefile g.py",
        "!",
        "?",
        "import ",
        "from . import ",
        "*",
        ".",
        "\0",
    ),
    *("if __name__ == '__main__':", "else:", "global x", "```{python}", "```", "\u2028", "\x1c"),
    *("from __future__ import annotations\n", "import marimo\n", "@app.cell\n", "\ndef f(): x\n"),
]
soup = st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join)
json_values = st.recursive(
    st.none() | st.floats() | st.text(st.characters(), max_size=3) | soup,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["cells", "source", "input", "cell_type", "worksheets"]), inner
        )
    ),
    max_leaves=6,
)
edits = st.lists(
    st.tuples(st.integers(0, 999), st.integers(0, 4), st.binary(max_size=4)), max_size=4
)


def mutated(data, edits):
    for place, length, new in edits:
        start = place % len(data)
        data = data[:start] + new + data[start + length :]
    return data


def no_r(texts):
    raise Unreadable("There is no R.")


def load(path):
    """Only the declared exceptions escape, and whatever comes out can be sent and compiled."""
    assert all(digests(path))
    try:
        code = Code(read_submission(path), no_r)
        found = [p for each in code.definitions("f") for p in Programs(code, each).selections()]
        program = found[0] if found else "missing"
    except Unreadable as refusal:
        program = refusal
    if isinstance(program, Exception):
        program = str(program)
    if isinstance(program, str):
        assert len(program.encode().splitlines()) == 1
        assert str(path.parent) not in program
        return
    msgspec.json.encode(program)
    for statement in sum(program.modules.values(), program.snippets):
        assert statement.line >= 1
        compile(statement.source, statement.file, "exec")


@given(st.binary(), st.sampled_from(["a.py", "a.ipynb", "a.zip", "a.qmd", "a"]))
def test_arbitrary_bytes(save, data, name):
    load(save(data, name))


@settings(max_examples=300)
@given(soup, soup, st.sampled_from(["a.py", "a.qmd"]))
def test_scrambled_code(save, main, sibling, name):
    load(save({name: main.encode(), "g.py": sibling.encode()}))


@given(soup)
def test_nothing_below_a_finished_function_spoils_it(outcome, tail):
    assume("\0" not in tail and "f" not in tail.replace("def g", "").replace("if ", ""))
    assert outcome(f"def f():\n    return 7\nx = 1\n{tail}".encode()) == "passed"


@given(json_values)
def test_notebooks_of_any_shape(save, value):
    load(save(json.dumps({"cells": [{"source": "def f(): x"}, value]}).encode(), "a.ipynb"))
    load(save(json.dumps(value).encode(), "a.ipynb"))


@given(edits)
def test_mutated_notebooks(save, notebook, edits):
    load(save(mutated(notebook("%time x = 7", "def f():\n    return x"), edits), "a.ipynb"))


@settings(max_examples=200)
@given(edits)
def test_mutated_zips(save, zipped, edits):
    path = save(mutated(zipped({"a/é.py": "def f(): return 7", "b.py": "x"}), edits), "a.zip")
    load(path)
    with suppress(InputError), read_download(path) as found:
        for submission in found:
            load(submission.path)
