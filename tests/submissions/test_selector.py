"""Each script's `f()` gives 7, and `boom` is defined nowhere, so a demo that runs leaves a note."""

import pytest

NEEDED = {
    "constant": "A = 3\nB = A + 4\ndef f(): return B",
    "later helper": "def f(): return g()\ndef g(): return C\nC = 7",
    "class": "K = 7\nclass A:\n k = K\nclass B(A):\n def m(self): return self.k\nf = B().m",
    "class attribute": "class A: pass\nA.k = 7\ndef f(): return A.k",
    "decorator": "def up(g): return lambda: g() + 1\n@up\ndef f(): return 6",
    "registering decorator": "R = []\ndef add(g): R.append(g)\n@add\ndef g(): return 7\nf = R[0]",
    "default": "D = 7\ndef f(x=D): return x\nD = boom()",
    "loop": "T = {}\nfor k in range(8):\n T[k] = k\ndef f(): return T[7]",
    "loop that prints": "T = []\ndef f(): return T[7]\nfor k in range(8):\n print(k)\n T.append(k)",
    "running total": "t = 0\ndef f(): return t\nfor k in (3, 4):\n t += k",
    "search": "x = 0\ndef f(): return x\nfor k in range(9):\n if k == 7: x = k",
    "iteration": "x = 0\ndef f(): return x\nwhile x < 7:\n x = x + 1",
    "methods": "T = [9]\nT.extend([1, 7])\nT.sort()\nlast = T.pop()\ndef f(): return T[-1]",
    "own method": "class A:\n def go(self): self.k = 7\na = A()\na.go()\ndef f(): return a.k",
    "helper fills": "T = []\ndef g(): T.append(7)\ndef h(): g()\nh()\ndef f(): return T[0]",
    "helper rebinds": "T = None\ndef g():\n global T\n T = 7\ng()\ndef f(): return T",
    "helper creates": "def g():\n global T\n T = 7\ng()\ndef f(): return T",
    "helper fills argument": "T = []\ndef g(t): t.append(7)\ng(T)\ndef f(): return T[0]",
    "instance fills": "T = []\nclass A:\n def m(s): T.append(7)\na = A()\na.m()\nf = lambda: T[0]",
    "comprehension fills": "T = []\n[T.append(k) for k in range(8)]\ndef f(): return T[7]",
    "library fills": "import heapq\nT = [9]\nheapq.heappush(T, 7)\ndef f(): return T[0]",
    "alias": "T = [[0]]\nrow = T[0]\nrow[0] = 7\ndef f(): return T[0][0]",
    "changed after the alias": "T = []\nU = T\nT.append(7)\ndef f(): return U[0]",
    "default filled later": "T = []\ndef f(t=T): return t[0]\nT.append(7)",
    "held in a container": "T = []\nD = {1: [T]}\nT.append(7)\ndef f(): return D[1][0][0]",
    "later table after a star": "from math import *\ndef f(): return T.get(1)\nT = {1: 7}",
    "later function after a star": "from math import *\ndef f(): return g(7)\ng = floor",
    "later table named as a builtin": "def f(): return map.get(1)\nmap = {1: 7}",
    "loop above the function": "x = 0\ndef g(): return x\nfor x in [7]: pass\ndef f(): return g()",
    "rows of a loop": "T = [[]]\nfor row in T: row.append(7)\ndef f(): return T[0][0]",
    "slice deleted": "T = [1, 7]\ndel T[0]\ndef f(): return T[0]",
    "function attribute": "def f(): return f.k\nf.k = int('7')",
    "wrapped later": "import functools\ndef f(x): return x\nf = functools.partial(f, 7)",
    "closure": "def make(): return lambda: C\ng = make()\nC = 7\nD = g()\ndef f(): return D",
    "value at the time": "a = 7\ndef g(): return a\nb = g()\na = 1\ndef f(): return b * a",
    "walrus": "[(w := k) for k in range(8)]\ndef f(): return w",
    "unpacking": "a, (b, *c) = 3, (4, 5)\ndef f(): return a + b",
    "semicolons": "a = 'é'; boom(); b = 6\ndef f(): return len(a) + b",
    "star": "from math import *\ndef f(): return floor(7.5)",
    "star over a builtin": "from math import *\ndef f(): return 7 * isinstance(pow(1, 1), float)",
    "dotted imports": "import json.tool\nimport json.decoder\nf = lambda: 7 * bool(json.tool)",
    "try": "try:\n from absent import g\nexcept ImportError:\n def g(): return 7\nf = g",
    "conditional": "C = 7\nif False:\n C = 1\ndef f(): return C",
    "main guard": "if __name__ == '__main__':\n C = 7\n def f():\n  return C\n boom()",
    "string under guard": "if '__main__' == __name__:\n def f(): return len('''\n      ''')",
    "set under guard": "C = None\ndef f(): return C\nif __name__ == '__main__':\n C = 7",
    "defined twice": "def f(): return boom\ndef f(): return 7",
    "template pasted again": "def f(): return 7\ndef f(): raise NotImplementedError",
    "helper mended": "def h(): return 1\ndef f(): return h()\nf()\ndef h(): return 7",
    "mended for two": "C = 1\ndef f(): return C\nf()\nC = 7\ndef g(): return C",
    "constant set twice": "C = 1\ndef f(): return C\nC = 7",
    "overwritten by its result": "def f(): return 7\nf = f()",
    "default that fails": "D = boom()\ndef g(x=D): return x\ndef f(): return g(7)",
    "recursion": "def f(n=7): return n and 1 + f(n - 1)",
    "built by an earlier version": "def f(): return 6\nC = f()\ndef f(): return C + 1",
    "annotations": "A = boom()\ndef f(x: A = 7) -> A: return x",
    "global in a class": "x = 7\nclass A:\n x = x\n def m(self): return x\nf = A().m",
}

UNNEEDED = {
    "plots and prints": "import absent.pyplot as plt\nplt.plot(f())\nprint(input())",
    "missing packages": "import math, no\nfrom math import floor, no\nC = floor(math.pi) + 4",
    "download": "data = boom('https://example.invalid/data.csv')",
    "endless loop": "while True: boom()",
    "exit": "raise SystemExit",
    "use of the constant": "boom(C)\nprint(C.real)",
    "loop variable": "for C in range(10**9): boom()",
    "the next question's constant": "fairdraw.check(f)\nC = 1\ndef g(): return C",
    "the same, untried": "C = 1\ndef g(): return C",
    "loop scratch": "for k in range(10**9):\n C = k\n boom(C)",
    "demo that rebinds": "draws = f(boom)\nC = len(draws)",
    "demo by a helper": "def demo():\n global C\n C = f(boom)\ndemo()",
    "demo under the guard": "if __name__ == '__main__':\n C = boom()",
    "deletion": "del C",
    "star": "from absent import *",
}

SHARED_NAMES = {
    "parameter": "def f(x=7): return x",
    "local": "def f():\n x = 7\n return x",
    "comprehension": "def f(): return [x for x in [7]][0]",
    "lambda": "f = lambda x=7: x",
    "enclosing": "def f():\n x = 7\n return (lambda: x)()",
    "attribute and keyword": "import types\ndef f(): return types.SimpleNamespace(x=7).x",
    "loop": "T = []\nfor x in [7]: T.append(x)\ndef f(): return T[0]",
    "class": "class A:\n x = 7\n y = x\ndef f(): return A.y",
}


def cases(table):
    return pytest.mark.parametrize("code", table.values(), ids=table)


@cases(NEEDED)
def test_what_the_function_needs_is_kept(outcome, code):
    assert outcome(f"boom()\n{code}\nboom(f())\n") == "passed"


def assert_passes_without_a_demo(result):
    assert result.outcome == "passed", result.message
    assert not [note for note in result.notes if note.startswith("Skipped")]


@cases(UNNEEDED)
def test_the_rest_is_not_run(graded, code):
    assert_passes_without_a_demo(graded(f"C = 7\ndef f(): return C\n{code}\n"))


@cases(SHARED_NAMES)
def test_sharing_a_name_is_no_dependency(graded, code):
    assert_passes_without_a_demo(graded(f"x = boom()\n{code}\n"))


def test_drawing_from_a_generator_is_not_needed(program):
    kept = program("""
        import numpy as np
        rng = np.random.default_rng(1)
        def noise(rng): rng.shuffle([])
        x = rng.normal(size=10**9)
        noise(rng)
        def f(): return rng.random() + np.random.rand()
    """)
    assert [snippet.line for snippet in kept.snippets] == [1, 2, 6]


@pytest.mark.parametrize(
    "code",
    [
        "from decimal import Decimal, getcontext\ngetcontext().prec = 1\n"
        "f = lambda: Decimal(22) / 3",
        "import decimal as d\ndigits = 1\nd.setcontext(d.Context(digits))\n"
        "f = lambda: d.Decimal(22) / 3",
        "import sys\nsys.setrecursionlimit(9999)\ndef f(n=2000): return f(n - 1) if n else 7",
    ],
    ids=["precision", "precision by a variable", "recursion limit"],
)
def test_a_librarys_settings_hold(outcome, code):
    assert outcome(code) == "passed"


def test_a_model_that_a_library_trains_at_top_level(graded):
    result = graded("""
        import operator
        model = [0]
        for step in range(8):
            operator.setitem(model, 0, step)
        def f(): return model[0]
    """)
    assert (result.outcome, result.notes) == (
        "passed",
        ["The document was run from top to bottom."],
    )


def test_a_list_that_collects_the_results_starts_empty_at_each_call(program):
    collecting = "found = []\ndef f():\n found.append(7)\n return found\nf()"
    assert [reset.source for reset in program(collecting).resets] == ["found = []"]
    with_a_spare = "spare = []\ndef f():\n spare.append(7)\n return spare.pop()"
    assert program(with_a_spare).resets == []


@pytest.mark.parametrize("start", ["from math import floor", "from math import *", ""])
def test_a_demo_that_shadows_a_library_function_is_not_run(outcome, start):
    name = "floor" if start else "round"
    assert outcome(f"{start}\nC = {name}(7.1)\ndef f(): return {name}(C)\n{name} = 0") == "passed"


def test_a_helper_that_only_reads_its_argument_is_not_run(outcome):
    assert outcome("T = [7]\ndef show(t): boom(t)\nshow(T)\ndef f(): return T[0]") == "passed"


def test_a_file_that_the_script_saves_for_the_function(outcome):
    code = """
        with open("table.txt", "w") as file: file.write("7")
        def f():
            with open("table.txt") as file: return int(file.read())
    """
    assert outcome(code) == "passed"


@pytest.mark.parametrize("code", ["C = 7\ndef f(): return C\n{}", "C = 7\n{}\ndef f(): return C"])
def test_an_earlier_value_stands_in_for_one_that_fails(outcome, code):
    assert outcome(code.format("C = boom('/home/ada/data')")) == "passed"


def test_imports_name_what_to_preload(program):
    kept = program("import absent\nfrom scipy import stats\ndef f():\n import a.b\n return stats")
    assert kept.imports == ["a", "a.b", "scipy", "scipy.stats"]


def test_errors_keep_the_students_lines(graded):
    result = graded("if __name__ == '__main__':\n\n  @(\n  lambda g: g)\n  def f():\n\n    1 / 0")
    assert (result.location.line, result.location.code) == (7, "1 / 0")


def test_one_sentence_tells_what_was_not_run(program):
    assert program("import os\nboom()\nboom()\ndef f(): return 7\nf()\ndef g(): 1").notes == [
        "Not run, since f does not need it: the top-level code in ada.py, lines 2–3, 5."
    ]
    assert program('"""Mine."""\nimport os\ndef f(): return 7').notes == []


@pytest.mark.parametrize(
    "body",
    ['"""Do it."""', "pass", "...", "raise NotImplementedError", "raise NotImplementedError()"],
)
def test_an_untouched_template_is_missing(graded, body):
    result = graded(f'def f():\n    """Draw."""\n    {body}  # Your code here\n')
    assert (result.outcome, result.message) == (
        "missing",
        "f is still the template, at ada.py, line 1.",
    )


def test_functions(read_code):
    main = """
        import os
        from math import sqrt
        from helper import borrowed
        N = 3
        for k in range(N): pass
        def plain(): pass
        short = lambda: 1
        alias = plain
        def broken(:
    """
    code = read_code({"main.py": main, "helper.py": "def borrowed(): return 1"})
    assert code.names == {"borrowed", "plain", "short", "alias", "broken"}
    assert [each.name for each in code.functions] == ["borrowed", "short", "broken"]


def test_a_tangle_past_the_limit_is_ungraded(graded, monkeypatch):
    monkeypatch.setattr("fairdraw.submissions.limits.STEPS", 1000)
    chain = "".join(f"def g{k}(): return g{k + 1}()\nx += g0()\n" for k in range(100))
    result = graded(f"x = 0\n{chain}def f(): return x")
    assert result.outcome == "ungraded"
    assert "too many ways" in result.message
