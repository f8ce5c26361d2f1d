"""Optimisers, against scikit-learn's update rules and the optima that other programs find."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special
from sklearn.neural_network._stochastic_optimizers import AdamOptimizer, SGDOptimizer

from fairdraw.reference.optimisers import (
    backtrack,
    gradient_descent,
    nesterov,
    newton,
    projected_gradient,
)
from fairdraw.reference.stochastic_optimisers import adagrad, adam, rmsprop, sgd

generators = st.integers(0, 2**32).map(np.random.default_rng)
fractions = st.floats(0, 0.99)
quick = settings(max_examples=25)


def squares_gradient(x, rows):
    return rows[:, :-1].T @ (rows[:, :-1] @ x - rows[:, -1]) / len(rows)


def problem(rng):
    data = rng.normal(size=(20, 4))
    return rng.normal(size=3), data, rng.choice(data, size=(15, 4))


def sklearn_path(optimiser, x0, batches, before_step=lambda t: None):
    x, path = x0.copy(), [x0]
    for t, batch in enumerate(batches, start=1):
        before_step(t)
        optimiser.update_params([x], [squares_gradient(x, batch)])
        path.append(x.copy())
    return np.array(path)


@quick
@given(generators)
def test_gradient_descent_agrees_with_scikit_learn(rng):
    x0, data, _ = problem(rng)
    expected = sklearn_path(SGDOptimizer([x0], 0.1, momentum=0), x0, [data] * 9)
    path = gradient_descent(lambda x: squares_gradient(x, data), x0, 0.1, 9)
    assert path == pytest.approx(expected)


@quick
@given(generators, fractions)
def test_nesterov_looks_ahead_to_the_points_that_scikit_learn_tracks(rng, momentum):
    x0, data, _ = problem(rng)
    expected = sklearn_path(SGDOptimizer([x0], 0.1, momentum=momentum), x0, [data] * 9)
    path = nesterov(lambda x: squares_gradient(x, data), x0, 0.1, momentum, 9)
    assert path[1:] + momentum * np.diff(path, axis=0) == pytest.approx(expected[1:])


@quick
@given(generators)
def test_projected_gradient_solves_non_negative_least_squares(rng):
    _, data, _ = problem(rng)
    path = projected_gradient(
        lambda x: squares_gradient(x, data), lambda x: x.clip(0), np.ones(3), 0.4, 400
    )
    assert path[-1] == pytest.approx(optimize.nnls(data[:, :-1], data[:, -1])[0], abs=1e-8)


def test_newton_finds_the_logistic_fit_of_statsmodels_from_afar():
    rng = np.random.default_rng(1)
    X, y = rng.normal(size=(80, 3)), rng.integers(2, size=80)
    model = sm.Logit(y, X)

    def loss(x):
        return -special.log_expit((2 * y - 1) * (X @ x)).sum()

    path = newton(loss, lambda x: -model.score(x), lambda x: -model.hessian(x), [5, -5, 5], 30)
    assert path[-1] == pytest.approx(model.fit(disp=0).params, abs=1e-7)
    assert np.diff([loss(x) for x in path]).max() <= 0


def test_newton_solves_a_quadratic_in_one_step_and_then_stays():
    A = np.array([[3.0, 1], [1, 2]])
    path = newton(lambda x: x @ A @ x / 2 - x.sum(), lambda x: A @ x - 1, lambda x: A, [4, 9], 3)
    assert path[1:] == pytest.approx(np.array([[0.2, 0.4]] * 3))


@pytest.mark.parametrize("outside", [np.inf, np.nan])
def test_backtracking_returns_to_the_domain(outside):
    def f(x):
        return x[0] - np.log(x[0]) if x[0] > 0 else outside

    # From 5, Newton's direction is −20, and the first step that stays positive is an eighth.
    assert backtrack(f, np.array([5.0]), np.array([-20.0]), -16, 0.25, 0.5) == 1 / 8


def test_backtracking_gives_up_on_a_direction_that_climbs():
    assert backtrack(np.sum, np.ones(1), np.ones(1), -1, 0.25, 0.9) == 0


@quick
@given(generators, fractions)
def test_sgd_agrees_with_scikit_learn(rng, decay):
    x0, _, batches = problem(rng)
    theirs = SGDOptimizer([x0], 0.1, lr_schedule="invscaling", momentum=0, power_t=decay)
    expected = sklearn_path(theirs, x0, batches, lambda t: theirs.iteration_ends(t - 1))
    assert sgd(squares_gradient, x0, batches, 0.1, decay) == pytest.approx(expected)


@quick
@given(generators, fractions, fractions)
def test_adam_agrees_with_scikit_learn(rng, beta1, beta2):
    x0, _, batches = problem(rng)
    theirs = AdamOptimizer([x0], 0.1, beta1, beta2)

    def convert_epsilon(t):  # Theirs is added before the correction of v.
        theirs.epsilon = 0.01 * np.sqrt(1 - beta2**t)

    expected = sklearn_path(theirs, x0, batches, convert_epsilon)
    path = adam(squares_gradient, x0, batches, 0.1, beta1, beta2, 0.01)
    assert path == pytest.approx(expected)


@quick
@given(generators, fractions)
def test_rmsprop_is_their_adam_without_momentum_or_correction(rng, beta):
    x0, _, batches = problem(rng)
    theirs = AdamOptimizer([x0], beta_1=0, beta_2=beta, epsilon=0.01)

    def undo_correction(t):
        theirs.learning_rate_init = 0.1 / np.sqrt(1 - beta**t)

    expected = sklearn_path(theirs, x0, batches, undo_correction)
    assert rmsprop(squares_gradient, x0, batches, 0.1, beta, 0.01) == pytest.approx(expected)


@quick
@given(generators)
def test_adagrad_is_their_adam_with_endless_memory(rng):
    """The limit that Kingma and Ba point out in section 5 of their paper."""
    x0, _, batches = problem(rng)
    theirs = AdamOptimizer([x0], beta_1=0, beta_2=1 - 2**-30, epsilon=0.01 * 2**-15)

    def anneal(t):
        theirs.learning_rate_init = 0.1 / np.sqrt(t)

    expected = sklearn_path(theirs, x0, batches, anneal)
    path = adagrad(squares_gradient, x0, batches, 0.1, 0.01)
    assert path == pytest.approx(expected, abs=1e-7)


X0, _, BATCHES = problem(np.random.default_rng(0))


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("step_size", lambda: gradient_descent(np.sin, X0, 0, 3)),
        ("n_steps", lambda: gradient_descent(np.sin, X0, 0.1, -1)),
        ("x0", lambda: gradient_descent(np.sin, [np.nan], 0.1, 3)),
        ("momentum", lambda: nesterov(np.sin, X0, 0.1, 1, 3)),
        ("hessian", lambda: newton(np.sum, np.cos, lambda x: -np.eye(3), X0, 3)),
        ("hessian", lambda: newton(np.sum, np.cos, lambda x: np.zeros((3, 3)), X0, 3)),
        ("beta", lambda: newton(np.sum, np.cos, lambda x: np.eye(3), X0, 3, beta=1)),
        ("f must", lambda: newton(lambda x: np.nan, np.cos, lambda x: np.eye(3), X0, 3)),
        ("decay", lambda: sgd(squares_gradient, X0, BATCHES, 0.1, -1)),
        ("epsilon", lambda: adagrad(squares_gradient, X0, BATCHES, 0.1, 0)),
        ("beta", lambda: rmsprop(squares_gradient, X0, BATCHES, 0.1, 1)),
        ("beta2", lambda: adam(squares_gradient, X0, BATCHES, 0.1, 0.9, 1)),
    ],
)
def test_impossible_arguments_are_named(name, call):
    with pytest.raises(ValueError, match=name):
        call()
