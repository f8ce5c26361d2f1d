"""The optimisers and EM, against scikit-learn, SciPy and statsmodels on the same problems."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import optimize, special, stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from sklearn.neural_network._stochastic_optimizers import AdamOptimizer, SGDOptimizer
from statsmodels.tsa.regime_switching.markov_regression import MarkovRegression

from fairdraw.reference import em, hidden_markov, mixture_em, optimisers, stochastic_optimisers
from fairdraw.reference.arrays import FloatArray

Race = tuple[str, Callable[[], object], Callable[[], object]]


def races() -> Iterator[Race]:
    rng = np.random.default_rng(0)
    yield from _first_order(rng, d=2, n_steps=50)
    yield from _first_order(rng, d=2000, n_steps=500)
    yield _newton(rng, n=50, d=3)
    yield _newton(rng, n=5000, d=100)
    yield _censored(rng, n=30)
    yield _censored(rng, n=100_000)
    yield _mixture(rng, n=200, k=2, d=1)
    yield _mixture(rng, n=30_000, k=6, d=8)
    yield _smoothing(rng, length=50, k=2)
    yield _smoothing(rng, length=20_000, k=2)
    yield _smoothing(rng, length=5000, k=8)


def _first_order(rng: Generator, d: int, n_steps: int) -> Iterator[Race]:
    """The gradient is as cheap as can be, so that the time is the optimiser's own."""
    x0, batches = rng.normal(size=d), rng.normal(size=(n_steps, d))

    def theirs(rule: Any, **settings: float) -> FloatArray:
        x = x0.copy()
        optimiser, path = rule([x], 0.1, **settings), [x0]
        for batch in batches:
            optimiser.update_params([x], [np.subtract(x, batch)])
            path.append(x.copy())
        return np.array(path)

    def gradient(x: FloatArray) -> FloatArray:
        return np.subtract(x, batches[0])

    size = f"{n_steps} steps in {d} dimensions"
    plain = partial(theirs, SGDOptimizer, momentum=0, nesterov=False)
    ours = partial(optimisers.gradient_descent, gradient, x0, 0.1, n_steps)
    yield f"gradient_descent, {size}", ours, plain
    ours = partial(optimisers.nesterov, gradient, x0, 0.1, 0.9, n_steps)
    yield f"nesterov, {size}", ours, partial(theirs, SGDOptimizer, momentum=0.9)
    ours = partial(stochastic_optimisers.sgd, np.subtract, x0, batches, 0.1)
    yield f"sgd, {size}", ours, plain
    ours = partial(stochastic_optimisers.adam, np.subtract, x0, batches, 0.1)
    yield f"adam, {size}", ours, partial(theirs, AdamOptimizer)


def _newton(rng: Generator, n: int, d: int) -> Race:
    """A logistic regression, with as many steps as SciPy takes."""
    X, x0 = rng.normal(size=(n, d)), np.full(d, 0.3)

    def f(x: FloatArray) -> float:
        return float(-special.log_expit(X @ x).sum())

    def gradient(x: FloatArray) -> Any:
        return -special.expit(-(X @ x)) @ X

    def hessian(x: FloatArray) -> Any:
        p = special.expit(X @ x)
        return X.T * (p * (1 - p)) @ X

    theirs = partial(optimize.minimize, f, x0, method="trust-exact", jac=gradient, hess=hessian)
    ours = partial(optimisers.newton, f, gradient, hessian, x0, theirs().nit)
    return f"newton, {n} rows of {d}", ours, theirs


def _censored(rng: Generator, n: int) -> Race:
    lifetimes, limits = rng.exponential(size=(2, n))
    times, censored = np.minimum(lifetimes, limits), lifetimes > limits
    return (
        f"fit_censored_exponential, {n} lifetimes",
        partial(em.fit_censored_exponential, 3.0, times, censored, 1000, 1e-10),
        partial(stats.expon.fit, stats.CensoredData.right_censored(times, censored), floc=0),
    )


def _mixture(rng: Generator, n: int, k: int, d: int, n_steps: int = 10) -> Race:
    weights, means, sds = np.full(k, 1 / k), rng.normal(0, 2, (k, d)), np.full(k, 2.0)
    Y = rng.choice(means, n) + rng.normal(size=(n, d))
    model = GaussianMixture(
        k,
        covariance_type="spherical",
        tol=0,
        max_iter=n_steps,
        init_params="random_from_data",
        weights_init=weights,
        means_init=means,
        precisions_init=sds**-2,
    )

    def theirs() -> object:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return model.fit(Y)

    ours = partial(mixture_em.fit_gmm, weights, means, sds, Y, n_steps)
    return f"fit_gmm, {n} rows of {d} in {k} components", ours, theirs


def _smoothing(rng: Generator, length: int, k: int) -> Race:
    """The nearest model in statsmodels has normal emissions, and the same two passes."""
    transition, emission = rng.dirichlet([3] * k, k), rng.dirichlet([3] * 5, k)
    observations = rng.integers(5, size=length)
    model = MarkovRegression(observations.astype(float), k)
    parameters = np.concatenate([transition.T[:-1].ravel(), np.linspace(0, 4, k), [1]])
    return (
        f"forward_backward, {length} symbols from {k} states",
        partial(hidden_markov.forward_backward, transition[0], transition, emission, observations),
        partial(model.smooth, parameters, return_raw=True),
    )
