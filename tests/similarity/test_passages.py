import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairdraw.similarity.passages import passages_of
from fairdraw.submissions.documents import Cell

TAIL = " + 1 + 2 + 3 + 4 + 5 + 6"


def prints(text, language="python"):
    passages = passages_of([Cell(text, "file", language=language)])
    return {each for passage in passages for each in passage.prints.tolist()}


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("python", "a = b * b", "import os\n# it's squared\n\ntotal=n*n"),
        ("python", "a = helper(b, 'x', 1.0, .5)", 'a = step(b, "x", 1, 5e-01)'),
        ("python", "def f(a):\n return a", 'def g(b: list[int]) -> int:\n """Doc."""\n return b'),
        ("python", "a = self.count", "%matplotlib inline\na = self.n"),
        ("python", "a = f(size=size)", "a = f(size=n)"),
        ("python", "a = f(b, c), d\nz", "a = (\n    f(b, c,),\n    d,\n)  # wrapped\nz"),
        ("python", "print(f'got {a:.2f}', a)", "print(f'got {b:.2f}', b)"),
        ("r", "a <- mean(b)$x", "mean = mean(c)$x"),
        ("r", "f <- function(g) { g(1L) }", "h = \\(log)\n  log(1)"),
    ],
)
def test_what_costs_a_copier_nothing_changes_no_fingerprint(language, one, other):
    assert prints(one + TAIL, language) == prints(other + TAIL, language) != set()


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("python", "a = b * b", "a = b * c"),
        ("python", "a = (b + c) * d", "a = b + c * d"),
        ("python", "a = np.log(b)", "a = np.exp(b)"),
        ("python", "a = min(b)", "a = max(b)"),
        ("python", "a = '# one'", "a = '# two'"),
        ("r", "a <- log(b)", "a <- exp(b)"),
    ],
)
def test_another_meaning_has_other_fingerprints(language, one, other):
    assert prints(one + TAIL, language) != prints(other + TAIL, language)


def test_the_order_of_definitions_is_nothing_and_data_is_no_code():
    parts = [f"def f(a):\n    return a{TAIL}\n", f"b = c{TAIL}\nprint(b)\n", f"def g(): c{TAIL}\n"]
    assert prints("".join(parts)) == prints("".join(reversed(parts)))
    assert prints(str(list(range(100)))) == set()


@given(
    st.lists(st.sampled_from([*"ab1.([)]{}:=,#'\"\\\n é", '"""', "def ", "function"]), max_size=80),
    st.sampled_from(["python", "r"]),
)
def test_any_text_has_passages_that_lie_in_order_within_it(pieces, language):
    text = "".join(pieces)
    for passage in passages_of([Cell(text, "file", language=language)]):
        places = [0, passage.extent[0], *passage.spans.ravel(), passage.extent[1], len(text)]
        assert places == sorted(places)
