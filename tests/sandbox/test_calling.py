"""How arguments, functions and randomness reach a student's function."""

import numpy as np
import pytest

from fairdraw import UNIFORMS, provided
from fairdraw.sandbox.runner import Forbidden, Overflowed, Stopped, Unanswered


@pytest.mark.parametrize(
    ("parameters", "rate", "size"),
    [
        ("rate, size, rng", "rate", "size"),
        ("rng, size, rate", "rate", "size"),
        ("rate, size", "rate", "size"),
        ("lam, n, gen", "lam", "n"),
        ("n, rate", "rate", "n"),
        ("n, lam", "lam", "n"),
        ("N, r, gen", "r", "N"),
        ("Size, Rate", "Rate", "Size"),
        ("num_samples, lam", "lam", "num_samples"),
        ("lam, n=1, verbose=False", "lam", "n"),
        ("rate, tolerance=0, size=1, rng=None", "rate", "size"),
        ("rate, /, *, size, rng", "rate", "size"),
        ("*args", "args[0]", "args[1]"),
        ("rate, **options", "rate", "options['size']"),
    ],
)
def test_parameters_match_by_name_and_else_by_position(worker, parameters, rate, size):
    source = f"def f({parameters}): return {rate}, {size}"
    assert worker.call(source, {"rate": 0.5, "size": 7}).tolist() == [0.5, 7]


def test_an_optional_parameter_of_their_own_keeps_its_default(worker):
    assert worker.call("def f(rate, verbose=3): return verbose", {"rate": 0.5}) == 3


def test_their_n_is_the_size_when_it_stands_in_its_place(worker):
    result = worker.call("def f(trials, p, n): return trials, n", {"n": 3, "p": 0.5, "size": 7})
    assert result.tolist() == [3, 7]


@pytest.mark.parametrize(("parameters", "n"), [("n, lam, m", 3), ("n, k, lam", 7)])
def test_their_n_may_rename_another_count(worker, parameters, n):
    assert worker.call(f"def f({parameters}): return n", {"shape": 3, "rate": 0.5, "size": 7}) == n


def test_a_decorator_does_not_hide_the_parameters(worker):
    source = """
        def timed(function):
            def wrapper(*args, **kwargs): return function(*args, **kwargs)
            return wrapper
        @timed
        def f(size, rate): return rate
    """
    assert worker.call(source, {"rate": 0.5, "size": 7}) == 0.5


@pytest.mark.parametrize("parameters", ["rate", "a, b, c, d"])
def test_a_signature_that_cannot_fit_is_shown_beside_the_right_one(worker, parameters):
    with pytest.raises(Stopped) as error:
        worker.call(f"def f({parameters}): pass", {"rate": 0.5, "size": 7})
    assert str(error.value) == f"takes ({parameters}), but the exercise passes (rate, size, rng)"


def test_changing_an_argument_affects_neither_the_next_call_nor_the_judge(worker):
    x = np.zeros(2)
    with worker.load("def f(x):\n x += 1\n return x", ["x"]) as runner:
        assert runner.call({"x": x}, repeat=3).tolist() == [[1, 1]] * 3
    assert not x.any()


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("raise NotImplementedError", Unanswered),
        ("math.exp(800)", Overflowed),
        ("math.log(0)", Overflowed),
        ("sys.exit()", Stopped),
        ("input()", Stopped),
        ("f()", Stopped),
    ],
)
def test_errors_are_told_apart(worker, body, kind):
    with pytest.raises(Stopped) as error:
        worker.call(f"import math\ndef f(): {body}")
    assert type(error.value) is kind


def test_every_source_of_randomness_follows_the_seed_and_moves_on(worker):
    source = """
        import random
        np.random.seed(1)
        def f(rng, seed=None):
            fresh = np.random.default_rng(), np.random.RandomState(), random.Random()
            return [source.random() for source in (rng, np.random, random, *fresh)]
    """

    def draws(seed):
        with worker.load(source, ["rng"], seed=seed) as runner:
            return runner.call({}, repeat=2)

    assert np.array_equal(draws(1), draws(1))
    assert np.unique([draws(1), draws(2)]).size == 24


def test_a_handle_is_evaluated_by_the_judge(worker):
    seen = []

    def double(x, shift=0):
        seen.append(x)
        return 2 * x + shift

    result = worker.call("def f(g): return g(1.5), g([1, 2], shift=1)[1]", {"g": double})
    assert (result.tolist(), len(seen)) == ([3, 5], 2)


def service(size, rng):
    return rng.exponential(size=size)


@provided
def public_service(size, rng):
    return rng.exponential(size=size)


@pytest.mark.parametrize("function", [service, public_service])
def test_a_given_function_draws_freely_whatever_stands_for_its_generator(worker, function):
    source = "def f(g, rng): return g(2, rng), g(2), g(size=2, rng=None), g(2, np.random)"
    assert np.unique(worker.call(source, {"g": function}, may_use=UNIFORMS)).size == 8
    with pytest.raises(Forbidden):
        worker.call("def f(g, rng): return g(2), rng.normal()", {"g": function}, may_use=UNIFORMS)


def test_threads_that_share_a_handle_each_get_their_own_answer(worker):
    source = """
        from concurrent.futures import ThreadPoolExecutor
        def f(g): return list(ThreadPoolExecutor(8).map(g, range(300)))
    """
    assert worker.call(source, {"g": lambda x: -x}).tolist() == [-x for x in range(300)]


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (service, "10**12"),
        (service, "'many'"),
        (lambda x: x**0.5, "-1.0"),
        (lambda x: x, "object()"),
    ],
)
def test_misusing_a_handle_is_the_students_error(worker, function, arguments):
    with pytest.raises(Stopped, match="cannot take these arguments"):
        worker.call(f"def f(g): return g({arguments})", {"g": function})


def test_a_provided_function_may_not_lean_on_its_surroundings():
    def leaky(x):
        return service(x, None)

    with pytest.raises(ValueError, match="uses 'service'"):
        provided(leaky)
