"""What an R function is given, and what the judge makes of what it gives back."""

from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from fairdraw import provided
from fairdraw.sandbox.handles import Handles
from fairdraw.sandbox.runner import Chains, Stopped


def listed(value):
    return [listed(part) for part in value] if isinstance(value, list) else value.tolist()


def test_any_array_comes_back_bit_for_bit(r):
    shapes = arrays.array_shapes(min_dims=1, max_dims=4, max_side=3).filter(lambda s: s != (1,))
    with r.load("f <- function(x) x", ["x"]) as runner:

        @settings(max_examples=60)
        @given(arrays.arrays(float, shapes | st.just(())))
        def echoes(x):
            assert np.asarray(runner.call({"x": x[()]})).tobytes() == x.tobytes()

        echoes()


def test_matrices_keep_their_orientation(r):
    x = np.arange(24).reshape(2, 3, 4)
    source = "f <- function(x, m) list(x[2, 1, 3], dim(x), m[1, ], rbind(1:3, 4:6))"
    result = r.call(source, {"x": x, "m": x[0]})
    assert listed(result) == [14, [2, 3, 4], [0, 1, 2, 3], [[1, 2, 3], [4, 5, 6]]]


def test_arguments_have_the_types_that_r_users_expect(r):
    source = """
        f <- function(n, prior, network, flag, method, options) c(
          identical(n, 5), identical(prior, c(2, 1)), is.list(network) && is.matrix(network[[1]]),
          isTRUE(flag), method == 'é"\\\\{:}', options$k == 3
        )
    """
    network = (np.eye(2), np.ones(2))
    arguments = {"n": 5, "prior": (2, 1), "network": network, "flag": True}
    assert r.call(source, arguments | {"method": 'é"\\{:}', "options": {"k": 3}}).all()


def test_an_integer_that_r_would_round_is_not_the_students_fault(r):
    with pytest.raises(ValueError, match="exactly"):
        r.call("f <- function(n) n", {"n": 2**53 + 1})


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ("1:2", [1, 2]),
        ("c(a = TRUE, b = FALSE)", [1, 0]),
        ("matrix(1:2)", [[1], [2]]),
        ("list(1, 2L)", [1, 2]),
        ("list(draws = cbind(1:2, 3:4))", [[1, 3], [2, 4]]),
        ("list(1:2, matrix(3:4))", [[1, 2], [3, 4]]),
        ("list(a = 1:2, b = 3)", [[1, 2], 3]),
        ("data.frame(a = 1:2, b = c(TRUE, FALSE))", [[1, 1], [2, 0]]),
        ("data.frame(estimate = 1, error = 2)", [1, 2]),
        ("t(sapply(1:2, function(i) list(i, 5)))", [[1, 5], [2, 5]]),
        ("factor(c(7, 3))", [7, 3]),
        ("names(table(c(7, 3)))", [3, 7]),
        ("table(c(7, 3, 3))", [2, 1]),
        ("ts(1:2)", [1, 2]),
        ("list()", []),
    ],
)
def test_results_come_in_any_container(r, result, expected):
    assert listed(r.call(f"f <- function() {result}")) == expected


@pytest.mark.parametrize(
    ("result", "words"),
    [("NULL", "NULL"), ("'done'", '"done"'), ("sum", "builtin"), ("1i", "complex")],
)
def test_what_is_not_numbers_is_described(r, result, words):
    assert words in repr(r.call(f"f <- function() {result}"))


def test_na_is_nan(r):
    assert np.isnan(r.call("f <- function() list(NA, NA_integer_, NA_real_)")).all()
    assert np.isnan(r.call("f <- function() c(1L, NA)")).tolist() == [False, True]


def test_one_draw_of_a_vector_is_still_a_row(r):
    source = "f <- function(size) matrix(0, 5, 3)[1:size, ]"
    assert [r.call(source, {"size": size}).shape for size in (1, 2)] == [(1, 3), (2, 3)]


def test_repeated_runs_may_differ_in_length(r):
    source = "n <- -1\n\nf <- function() if ((n <<- n + 1) > 0) seq_len(n)"
    with r.load(source) as runner:
        assert listed(runner.call({}, repeat=3)) == [[], [1], [1, 2]]


@pytest.mark.parametrize(
    "signature",
    [
        "step_size, size",
        "size, step.size",
        "h, n",
        "n.samples, stepSize, verbose = FALSE",
        "step_size, size, rng",
        "step_size, ...",
    ],
)
def test_parameters_may_be_renamed_or_reordered(r, signature):
    source = f"""
        f <- function({signature}) {{
          first <- function(names) Find(Negate(is.null), mget(names, here, ifnotfound = list(NULL)))
          here <- environment()
          step <- first(c("step_size", "step.size", "stepSize", "h"))
          c(step, first(c("size", "n", "n.samples")), if (exists("...")) list(...)$size)
        }}
    """
    assert r.call(source, {"step_size": 0.5, "size": 7}).tolist() == [0.5, 7]


def test_too_few_parameters_are_named(r):
    with pytest.raises(Stopped, match=r"takes \(a\), but the exercise passes \(a, b\)"):
        r.call("f <- function(a) a", {"a": 1, "b": 2})


def chains(r, source, starts, steps=2, whole=False, **options):
    with r.load(source, [*starts], **options) as runner:
        return runner.call({}, chains=Chains(starts=starts, state="x", steps=steps, whole=whole))


def test_each_chain_has_its_own_start_and_data(r):
    starts = {"x": np.arange(12.0).reshape(2, 2, 3), "by": np.array([10.0, 100.0])}
    paths = chains(r, "f <- function(state, by) state + by * row(state)", starts)["paths"]
    step = starts["by"][:, None, None] * np.array([[1], [2]])
    assert np.array_equal(paths, np.stack([starts["x"] + step, starts["x"] + 2 * step], axis=1))


def test_a_state_may_come_back_as_a_column_and_a_chain_whole(r):
    starts = {"x": np.array([[1.0, 2.0]])}
    column = "f <- function(x) if (is.matrix(x)) stop() else 2 * diag(2) %*% x"
    whole = "f <- function(x) rbind(2 * x, 4 * x)"
    for result in chains(r, column, starts), chains(r, whole, starts, whole=True):
        assert result["paths"].tolist() == [[[2, 4], [4, 8]]]


@pytest.mark.parametrize(
    ("result", "misfit"), [("c(x, 1)", [1, 2, 1]), ("x / 0", [np.inf] * 2), ("x / 2", [0.5, 1])]
)
def test_a_result_that_is_no_state_is_a_misfit(r, result, misfit):
    found = chains(r, f"f <- function(x) {result}", {"x": np.array([[1, 2]])})
    assert found["misfit"].tolist() == misfit


def test_indices_count_from_1_in_r_alone(r):
    def successor(i, table):
        return table[i]

    source = "f <- function(g, table, i) list(table[table[i]], g(table[i], table), min(table))"
    places = ["table", "i", "g.i", "g.table", "g.return", "return.0", "return.1"]
    arguments = {"g": successor, "table": np.array([2, 0, 1]), "i": 0}
    with r.load(source, arguments, indices=places) as runner:
        assert listed(runner.call(arguments)) == [1, 1, 1]
        assert "count from 1" in runner.notes[0]


def test_states_that_are_indices_count_from_1(r):
    source = "f <- function(x) c(2, 3, 1)[x]"
    paths = chains(r, source, {"x": np.array([[0, 2]])}, indices=["x", "return"])["paths"]
    assert (paths.tolist(), paths.dtype.kind) == ([[[1, 0], [2, 1]]], "i")


@pytest.mark.parametrize(
    ("other", "passed", "shape"),
    [
        (np.zeros(2), "diag(2) %*% 1:2", (2,)),
        (np.zeros(2), "t(1:2)", (2,)),
        (np.zeros(2), "0.5", ()),
        (np.zeros(1), "0.5", (1,)),
        (np.zeros((5, 1)), "matrix(1:2)", (2, 1)),
        (np.zeros((5, 2)), "t(1:2)", (1, 2)),
    ],
)
def test_a_function_argument_gets_shapes_like_the_exercises_own(r, other, passed, shape):
    seen = []
    r.call(f"f <- function(g, other) g({passed})", {"g": seen.append, "other": other})
    assert np.shape(seen[0]) == shape


def test_a_function_argument_takes_names_and_draws_from_the_judge(r):
    def draw(size, scale, rng):
        return scale * rng.random(size)

    source = "f <- function(g) c(g(scale = 10, 2), g(n = 1, scale = 10))"
    assert (
        r.call(source, {"g": draw}).tolist() == (10 * np.random.default_rng(0).random(3)).tolist()
    )
    with pytest.raises(Stopped, match="cannot take these arguments"):
        r.call("f <- function(g) g('a', 1)", {"g": draw})


@provided
def halve(x):
    return x / 2


@provided
def jitter(x, rng):
    return x + rng.random()


def test_only_a_pure_function_is_remembered(r):
    source = "f <- function(g) sapply(c(1, 1, 2, 1, 0.5, 0.5), g)"
    assert r.call(source, {"g": halve}).tolist() == [0.5, 0.5, 1, 0.5, 0.25, 0.25]
    assert len(set(r.call(source, {"g": jitter}))) == 6
    seen = []
    r.call(source, {"g": seen.append})
    assert len(seen) == 6


@provided
def uniforms(size, rng):
    return rng.random(size)


@provided
def pair(size, rng):
    return rng.random(size), rng.random(size)


@provided
def sum_if_small(x):
    if np.max(x) > 0.99:
        raise ValueError("too large")
    return np.sum(x)


@pytest.fixture
def round_trips():
    with patch.object(Handles, "serve", autospec=True, side_effect=Handles.serve) as serve:
        yield serve


@pytest.mark.parametrize("call", ["g(1)", "g(size = 1)", "g(2)"])
def test_draws_one_at_a_time_are_served_ahead_and_are_the_same(r, call, round_trips):
    source = f"f <- function(g, h) replicate(3000, {{ x <- {call}; c(h(x)[1], length(x), x) }})"
    with r.load(source, ["g", "h"]) as runner:
        halves, sizes, *draws = runner.call({"g": uniforms, "h": halve})
        assert 0 < round_trips.call_count < 40
    assert np.array_equal(halves, draws[0] / 2)
    assert set(sizes) == {2 if "2" in call else 1}
    assert np.array_equal(np.ravel(draws, "F"), np.random.default_rng(0).random(np.size(draws)))


def test_what_cannot_be_served_ahead_is_asked_for_as_usual(r):
    source = """f <- function(g, h) replicate(400, {
      x <- g(1)
      c(x, tryCatch(h(x), error = function(error) -1), h(x / 2))
    })"""
    x, sums, halves = r.call(source, {"g": uniforms, "h": sum_if_small})
    assert np.array_equal(sums, np.where(x > 0.99, -1, x))
    assert -1 in sums
    assert np.array_equal(halves, x / 2)
    assert r.call("f <- function(g) all(replicate(20, is.list(g(2))))", {"g": pair})
    source = "f <- function(g) sapply(rep(c(1, 100), each = 20), function(n) length(g(n)))"
    assert r.call(source, {"g": uniforms}).tolist() == [1] * 20 + [100] * 20


@provided
def plus(x, y):
    return np.sum(x) + y


def test_whole_numbers_are_remembered_with_the_other_arguments(r, round_trips):
    source = "f <- function(g) c(g(1:2, 0.5), g(3, 0), g(1:2, 0.5), g(1:2, 0.25))"
    with r.load(source, ["g"]) as runner:
        assert runner.call({"g": plus}).tolist() == [3.5, 3, 3.5, 3.25]
        assert round_trips.call_count == 3


@provided
def double(x):
    return 2 * x


def test_a_global_samplers_batch_serves_each_calls_own_function(r):
    source = "f <- function(h) replicate(20, { x <- g(1); h(x) / x })"
    with r.load(source, ["h"], given={"g": uniforms}) as runner:
        assert set(runner.call({"h": halve})) == {0.5}
        assert set(runner.call({"h": double})) == {2}
