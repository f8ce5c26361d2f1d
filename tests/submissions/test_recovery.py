"""Syntax errors and IPython's additions, near the function and in it."""

import warnings

import pytest

from fairdraw.submissions.program import Unparsable

ANSWER = 'C = 7\ndef f():\n    """Seven."""\n    return (C\n% 8)\n'

DAMAGE = [
    "def g(:\n    pass",
    "def g()\n    return 1",
    "def g():",
    'def g():\n    """Never closed\n    return 1',
    "def g():\n\tx = 1\n        return x",
    "class A\n    def f(self): return 1",
    "print(1, (2",
    "x = [1,\n     2",
    "print 'old'",
    "x = 'open",
    "x = “curly”",
    "Here's my answer (to part 1:",
    "else:\n    pass",
    "x = 1\n    y = 2",
    "return 1",
    "await x",
    ")",
    "<<<<<<< HEAD",
    pytest.param("x = " + "(" * 500 + ")" * 500, id="deep brackets"),
    pytest.param("x = " + "1 + " * 20_000 + "1", id="long sum"),
    pytest.param("x = " + "lambda: " * 400 + "1", id="deep lambdas"),
    pytest.param("x = f'" + "{a}" * 20_000 + "'", id="long f-string"),
    pytest.param("x = " + "'\\" * 30_000 + "x", id="escaped quotes"),
    pytest.param("x = " + "9" * 5000, id="long number"),
]

IPYTHON = [
    "%matplotlib inline",
    "%load_ext autoreload\n%autoreload 2",
    "%timeit f()",
    "%time boom()",
    "!pip install absent",
    "!echo it's (open",
    "!pip install a \\\n    b",
    "pip install absent",
    "files = !ls",
    "t = %timeit -o f()",
    "f?",
    "??np.random",
    "for k in range(3):\n    !echo {k}\n    %time boom()",
    "from google.colab import drive\ndrive.mount('/content/drive')",
]


@pytest.mark.parametrize("damage", DAMAGE)
def test_an_error_elsewhere_costs_nothing(outcome, damage):
    assert outcome(f"{damage}\n{ANSWER}") == "passed"
    assert outcome(f"{ANSWER}{damage}\n") == "passed"


@pytest.mark.parametrize("line", IPYTHON)
def test_ipython_is_no_error(graded, line):
    kept = graded(f"{line}\n{ANSWER}{line}\n")
    assert kept.outcome == "passed"
    assert not any("parse" in note for note in kept.notes)


@pytest.mark.parametrize(
    "cells",
    [
        [f"%%time\n{ANSWER}"],
        [f"# Part 1\n\n%%capture --no-stderr\n{ANSWER}"],
        ["%time C = 7", "def f(): return C"],
        ["C = %time 3 + 4", "def f():\n    %matplotlib inline\n    return C"],
        ['!ls\nC = """\n%1\n!2\n"""', "def f(): return len(C)"],
        [ANSWER, "%%bash\nC=1"],
        ["%%writefile tools.py\ndef g(): return 7", "from tools import g\ndef f(): return g()"],
        [f"%%writefile answer.py\n{ANSWER}"],
        [{"cell_type": "code", "source": "  def f():\n      return 7"}],
        [ANSWER, "def f(:\n    return 1"],
    ],
)
def test_magic_cells(outcome, notebook, cells):
    assert outcome(notebook(*cells), "ada.ipynb") == "passed"


def test_timed_cells_exported_as_scripts(outcome):
    assert outcome(f"get_ipython().run_cell_magic('time', '', {ANSWER!r})") == "passed"
    colab = "# Commented out IPython magic to ensure Python compatibility.\n# %%time\n"
    assert outcome(f"{colab}# def f():\n#     return 7\n") == "passed"


def test_an_error_beside_the_function_under_the_main_guard(outcome):
    assert (
        outcome("if __name__ == '__main__':\n    def f():\n        return 7\n    print(f(\n")
        == "passed"
    )


@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("x = 1\ndef f()\n    return 7", 2),
        ("x = 1\ndef f():\n    y = (1\n    return y\ndef g(): 1", 3),
        ("def f():\n    # Your code here\n\nx = 1", 2),
        ("def f():\n    x = 7\nreturn x", 3),
        ("def f():\n    x = 7\ny = x\n    return y", 4),
        ("def f():\n    nonlocal x\n    return 7", 2),
        ("def f(): return g()\n\ndef g(): return 1 +", 3),
        ("def f(): return C\nC = 7 7", 2),
        ("import math as\ndef f(): return math.pi", 1),
        ("T = {}\nfor k in range(3)\n    T[k] = 1\ndef f(): return T", 2),
        ("def f(): pass\ndef f(): return 7 7", 2),
    ],
)
def test_an_error_in_what_is_needed_is_placed(graded, notebook, code, line):
    result = graded(notebook({"cell_type": "markdown", "source": "Hi"}, code), "ada.ipynb")
    assert result.outcome == "crashed"
    assert result.message.startswith("SyntaxError")
    assert str(result.location) == f"ada.ipynb, cell 2, line {line}"
    assert result.location.code == code.split("\n")[line - 1].strip()


def test_a_message_counts_lines_as_the_student_does(program):
    with pytest.raises(Unparsable, match="after 'if' statement on line 4"):
        program("x = 1\ny = 2\ndef f():\n    if x:\n    return 7")


def test_notes_on_errors_are_few(program):
    notes = program("def f(): return 7\n" + "x = = 1\n" * 50).notes
    assert notes[0] == "Skipped code that does not parse at ada.py, line 2: invalid syntax."
    assert notes[3:] == ["Skipped 47 more places that do not parse."]


def test_the_students_warnings_are_silent(program):
    with warnings.catch_warnings(record=True, action="always") as caught:
        program("def f(): return '\\d' is 1")
    assert caught == []
