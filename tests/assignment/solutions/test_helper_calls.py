import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from fairdraw.assignment.solutions import helpers
from fairdraw.assignment.solutions.helper_calls import decoded, identifier, literal, same

NUMBERS = st.floats() | st.integers(-(2**53), 2**53)
TEXTS = st.sampled_from(["", "a", 'é "b"', "\\n\n"])
ARRAYS = st.lists(st.floats(), min_size=1, max_size=4).map(np.array)
VALUES = st.recursive(
    st.none() | st.booleans() | NUMBERS | TEXTS | ARRAYS,
    lambda inner: st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=5,
)


@settings(max_examples=40)
@given(VALUES)
def test_a_value_is_the_same_once_written_run_and_sent_back(value):
    assert same(decoded(helpers.encoded(eval(literal(value, "python")))), value)


def test_tables_of_numbers_are_matrices_in_r():
    assert literal([[1, 2], [3, 4.5]], "r") == "base::rbind(base::c(1, 2), base::c(3, 4.5))"
    assert literal({"a": [1, "b"], "c": True}, "r") == 'base::list(a=base::list(1, "b"), c=TRUE)'


def test_names_from_r_become_pythons():
    assert [identifier(name) for name in ("n.iter", "lambda")] == ["n_iter", "lambda_"]
