"""The Monte Carlo, bootstrap and classification references, raced against SciPy and scikit-learn.

Both sides get the same statistic, which takes one resample at a time.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy import special, stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from fairdraw.reference import bootstrap, classification, monte_carlo
from fairdraw.reference.arrays import FloatArray

Race = tuple[str, Callable[[], object], Callable[[], object]]


def races() -> Iterator[Race]:
    rng = np.random.default_rng(0)
    for n in 100, 1_000_000:
        yield from _averages(n, rng)
    for n in 20, 2_000:
        yield from _resampling(n, 2_000, rng)
    for n, d in (150, 4), (20_000, 8), (5_000, 50):
        yield from _classifiers(n, d, rng)


def _averages(n: int, rng: np.random.Generator) -> Iterator[Race]:
    terms = rng.normal(size=n)
    yield (
        f"mean and standard error, {n:,} terms",
        partial(monte_carlo.average, terms),
        lambda: (terms.mean(), stats.sem(terms)),
    )
    yield (
        f"normalised weights, {n:,} terms",
        partial(monte_carlo.normalised_weights, terms),
        partial(special.softmax, terms),
    )


def _mean(x: FloatArray) -> float:
    return float(x.mean())


def _gap(x: FloatArray, y: FloatArray) -> float:
    return float(x.mean() - y.mean())


def _resampling(n: int, n_resamples: int, rng: np.random.Generator) -> Iterator[Race]:
    x, y = rng.exponential(size=(2, n))
    theirs = partial(stats.bootstrap, (x,), _mean, n_resamples=n_resamples, rng=rng)
    yield (
        f"bootstrap standard error, {n:,} rows",
        partial(bootstrap.standard_error, _mean, x, n_resamples, rng),
        partial(theirs, method="percentile"),
    )
    for method, ours in (
        ("percentile", bootstrap.percentile_interval),
        ("BCa", bootstrap.bca_interval),
    ):
        yield (
            f"{method} interval, {n:,} rows",
            partial(ours, _mean, x, 0.95, n_resamples, rng),
            partial(theirs, method=method),
        )
    yield (
        f"permutation test, {n:,} in each group",
        partial(bootstrap.permutation_test, _gap, x, y, n_resamples, rng),
        partial(stats.permutation_test, (x, y), _gap, n_resamples=n_resamples, rng=rng),
    )


def _classifiers(n: int, d: int, rng: np.random.Generator) -> Iterator[Race]:
    y, folds = rng.integers(3, size=n), np.arange(n) % 10
    X, X_new = rng.normal(size=(n, d)) + y[:, None], rng.normal(1, 1.3, size=(n // 4, d))
    size = f"{n:,} × {d}"
    yield (
        f"linear discriminant, {size}",
        partial(classification.linear_discriminant, X, y, X_new),
        lambda: LinearDiscriminantAnalysis().fit(X, y).predict_proba(X_new),
    )
    yield (
        f"quadratic discriminant, {size}",
        partial(classification.quadratic_discriminant, X, y, X_new),
        lambda: QuadraticDiscriminantAnalysis().fit(X, y).predict_proba(X_new),
    )
    yield (
        f"nearest neighbours, {size}",
        partial(classification.nearest_neighbours, X, y, X_new, 5),
        lambda: KNeighborsClassifier(5).fit(X, y).predict(X_new),
    )
    yield (
        f"cross-validation, {size}",
        partial(
            classification.cross_validation_error,
            lambda *data: classification.linear_discriminant(*data).argmax(axis=1),
            X,
            y,
            folds,
        ),
        lambda: cross_val_predict(LinearDiscriminantAnalysis(), X, y, cv=PredefinedSplit(folds)),
    )
