"""The edits undo the same slips in Python and in R."""

import ast
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairdraw.judge.edits.edits import common_edits, rare_edits
from fairdraw.judge.edits.roles import Roles
from fairdraw.judge.edits.splices import spliced
from fairdraw.submissions.syntax import python_tree

#: A slip and its mending, as the body of a function of x, y and n. The R is made from the Python.
EXPRESSIONS = [
    ("x / 2 * n", "x / (2 * n)"),
    ("(1 - x) ** 2", "1 - x ** 2"),
    ("x ** 1 / n", "x ** (1 / n)"),
    ("np.log(x) * y / y", "np.log(x) * y / n"),
    ("np.sum(x) ** 2", "np.sum(x ** 2)"),
    ("np.exp(x - y) * n", "np.exp(y - x) * n"),
    ("np.mean(x) + y * n", "np.sum(x) + y * n"),
    ("-np.log(x) + y", "-np.log(x) / n + y"),
    ("x[n] * y", "x[n - 1] * y"),
    ("f(y) - f(x) + n", "f(y) - f(x) + n + np.log(y) - np.log(x)"),
    ("x * y < n", "x * y <= n"),
    ("f(y) / f(x) + n", "np.exp(f(y) - f(x)) + n"),
    ("f(y) + x * n", "-f(y) + x * n"),
    ("f(x + y) - n * y", "f(x + n * y) - n * y"),
    ("(x + y) * n / 2", "x + (y) * n / 2"),
]


def edited(source, tree, language):
    code = Roles(source, tree, language)
    return {spliced(source, edit.splices) for edit in common_edits(code)}


def in_r(expression):
    return expression.replace("np.", "").replace(" ** ", "^")


@pytest.mark.parametrize(("slip", "mended"), EXPRESSIONS)
def test_a_slip_in_python_is_undone(slip, mended):
    source = f"def g(x, y, n):\n    return {slip}"
    assert f"def g(x, y, n):\n    return {mended}" in edited(source, python_tree(source), "python")


def test_a_factor_moves_to_one_term_of_a_sum_that_is_in_a_variable():
    frame = "def g(x, y, n):\n    total = {}\n    return {}"
    source = frame.format("x + y", "total * n / 2")
    assert frame.format("x + y * n / 2", "total") in edited(source, python_tree(source), "python")


def test_the_same_slips_in_r_are_undone(sandbox, require):
    require(shutil.which("Rscript"), "R")
    frame = "g <- function(x, y, n = (2)) {{\n\t'é'; 1 # ö\n  {}\n}}"
    pairs = [
        *EXPRESSIONS,
        ("x[1:n - 1]", "x[1:(n - 1)]"),
        ("rlnorm(1, x) * dlnorm(x, y)", "rlnorm(1, log(x)) * dlnorm(x, log(y))"),
        ("sample(x, n)", "sample(x, n, prob = y)"),
        ("sample(x, n)", "sample(x, n, replace = TRUE)"),
    ]
    sources = [frame.format(in_r(slip)) for slip, _ in pairs]
    for source, tree, (_, mended) in zip(sources, sandbox.trees_of_r(sources), pairs, strict=True):
        assert frame.format(in_r(mended)) in edited(source, tree, "r")


def test_a_statement_is_moved_into_the_branch_above_it():
    source = "def g(x, y):\n    if y > x:\n        y = 1\n    x = y\n    return x"
    moved = "def g(x, y):\n    if y > x:\n        y = 1\n        x = y\n    pass\n    return x"
    assert moved in edited(source, python_tree(source), "python")


@pytest.mark.parametrize(
    ("slip", "mended"),
    [
        ("for i in y:|  x += i|  return x", "for i in y:|  x += i|  pass|return x"),
        (
            "for i in y:|  if i:|    x = i|return x",
            "for i in y:|  if i:|    x = i|    break|return x",
        ),
        (
            "u = random()|e = -u|for i in y:|  x += e|return x",
            "u = random()|e = -u|for i in y:|  u = random()|  e = -u|  x += e|return x",
        ),
        ("v = x * x|x = y|return v + x", "v = x * x|x = y|v = x * x|return v + x"),
        (
            "a = f(x)|b = f(y)|if b > a:|  x = y|return x, a",
            "a = f(x)|b = f(y)|if b > a:|  x = y|  a = b|return x, a",
        ),
        (
            "if y:|  x = 1|  y = 2|  if x:|    y = 3|return x",
            "if y:|  x = 1|  pass|y = 2|if x:|  y = 3|return x",
        ),
    ],
)
def test_a_statement_that_is_missing_or_astray_is_put_in_its_place(slip, mended):
    slip, mended = (f"def g(x, y):|{body}".replace("|", "\n  ") for body in (slip, mended))
    assert mended in edited(slip, python_tree(slip), "python")


def test_an_edit_of_a_long_expression_is_placed_on_the_line_that_it_changes():
    source = "def g(x, y):\n    return (x * x\n            + y)"
    edits = common_edits(Roles(source, python_tree(source), "python"))
    [edit] = [each for each in edits if spliced(source, each.splices).endswith("(x * x - y)")]
    assert source.count("\n", 0, edit.at) == 2


expressions = st.recursive(
    st.sampled_from(["x", "y", "2", "0.5", "x[y]", "x.T"]),
    lambda inner: st.one_of(
        st.builds("({} {} {})".format, inner, st.sampled_from([*"+-*/@<", "**"]), inner),
        st.builds("(-{})".format, inner),
        st.builds("np.log({})".format, inner),
    ),
    max_leaves=4,
)


@settings(max_examples=12)
@given(expressions)
def test_every_edit_of_an_expression_parses(expression):
    source = f"def g(x, y):\n    return {ast.unparse(ast.parse(expression))}"
    code = Roles(source, python_tree(source), "python")
    for edit in common_edits(code) + rare_edits(code, code.values):
        assert ast.parse(spliced(source, edit.splices)).body[0].name == "g"
