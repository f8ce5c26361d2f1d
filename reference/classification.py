"""Classifiers, which learn from rows X with labels y = 0, …, K − 1 to label new rows.

Discriminant analysis fits a normal law to each class and applies Bayes' rule. Nearest neighbours
fits nothing, and lets the closest rows vote. Cross-validation tells how often either one errs.
"""

from collections.abc import Callable

import numpy as np
from scipy import linalg, spatial, special

from fairdraw.reference._arguments import require_integer, require_shape, require_that
from fairdraw.reference.arrays import FloatArray, IntArray

Classifier = Callable[[FloatArray, IntArray, FloatArray], IntArray]
"""`classify(X, y, X_new)`, which learns from X and y and returns a label for each row of X_new."""


def linear_discriminant(X: FloatArray, y: IntArray, X_new: FloatArray) -> FloatArray:
    """Each new row's class probabilities, if all classes share one covariance.

    Its estimate is the scatter of the rows about their own class's mean, divided by n − K.
    """
    priors, means, scatters = fit_classes(X, y, X_new)
    require_that(len(X) > len(priors), "X must have more rows than there are classes")
    pooled = scatters.sum(axis=0) / (len(X) - len(priors))
    # The term xᵀΣ⁻¹x is common to the classes and cancels, which leaves scores linear in x.
    centre = priors @ means
    slopes = linalg.cho_solve((_cholesky(pooled), True), (means - centre).T)
    intercepts = np.log(priors) - np.sum((means - centre) * slopes.T, axis=1) / 2
    return np.asarray(special.softmax((X_new - centre) @ slopes + intercepts, axis=1))


def quadratic_discriminant(X: FloatArray, y: IntArray, X_new: FloatArray) -> FloatArray:
    """Each new row's class probabilities, if class k's covariance is its scatter over nₖ − 1."""
    priors, means, scatters = fit_classes(X, y, X_new)
    counts = np.bincount(y)
    require_that(
        counts.min() > means.shape[1], "each class in y needs more rows than X has columns"
    )
    covariances = scatters / (counts - 1)[:, None, None]
    return np.asarray(special.softmax(log_joint(priors, means, covariances, X_new), axis=1))


def fit_classes(
    X: FloatArray, y: IntArray, X_new: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Each class's share of the rows, its mean μ, and its scatter Σ(xᵢ − μ)(xᵢ − μ)ᵀ."""
    _require_labelled(X, y, X_new)
    counts = np.bincount(y)
    require_that(counts.all(), "y must hold every label from 0 to its largest")
    classes = [np.compress(np.equal(y, k), X, axis=0) for k in range(len(counts))]
    means = np.array([rows.mean(axis=0) for rows in classes])
    centred = [rows - mean for rows, mean in zip(classes, means, strict=True)]
    return counts / len(y), means, np.array([rows.T @ rows for rows in centred])


def log_joint(
    priors: FloatArray, means: FloatArray, covariances: FloatArray, X_new: FloatArray
) -> FloatArray:
    """log πₖ − ½·log|Σₖ| − ½·(x − μₖ)ᵀΣₖ⁻¹(x − μₖ), with a row for each x, a column for each k."""
    columns = []
    for prior, mean, covariance in zip(priors, means, covariances, strict=True):
        root = _cholesky(covariance)
        z = np.linalg.inv(root) @ (X_new - mean).T
        columns.append(np.log(prior) - np.log(root.diagonal()).sum() - np.sum(z**2, axis=0) / 2)
    return np.transpose(columns)


def nearest_neighbours(X: FloatArray, y: IntArray, X_new: FloatArray, k: int) -> IntArray:
    """The commonest label among each new row's k nearest rows. A tie goes to the smallest label."""
    return np.asarray(neighbour_votes(X, y, X_new, k).argmax(axis=1))


def neighbour_votes(X: FloatArray, y: IntArray, X_new: FloatArray, k: int) -> IntArray:
    """For each new row, how many of its k nearest rows, in Euclidean distance, have each label."""
    _require_labelled(X, y, X_new)
    require_integer(1, k=k)
    require_that(k <= len(X), f"k must be at most the {len(X)} rows of X, not {k}")
    labels = np.take(y, _nearest_rows(X, X_new, k))
    return np.transpose([np.sum(labels == label, axis=1) for label in range(np.max(y) + 1)])


def cross_validation_error(
    classify: Classifier, X: FloatArray, y: IntArray, folds: IntArray
) -> float:
    """The share of rows that get the wrong label from a classifier that never saw their fold.

    folds[i] names the fold of row i. With `np.arange(n)`, one row is left out at a time.
    """
    return float(np.mean(held_out_labels(classify, X, y, folds) != y))


def held_out_labels(classify: Classifier, X: FloatArray, y: IntArray, folds: IntArray) -> IntArray:
    """Each row's label, as predicted from the rows of the other folds."""
    X, y, folds = np.asarray(X), np.asarray(y), np.asarray(folds)
    _require_labelled(X, y, X)
    require_shape((len(X),), folds=folds)
    require_that(np.ptp(folds) > 0, "folds must name at least two folds")
    labels = np.empty_like(y)
    for fold in np.unique(folds):
        held = folds == fold
        labels[held] = classify(X[~held], y[~held], X[held])
    return labels


def _nearest_rows(X: FloatArray, X_new: FloatArray, k: int) -> IntArray:
    """The indices of each new row's k nearest rows, in no particular order."""
    if np.shape(X)[1] <= 12:  # With more columns, a tree can rule out too few rows to pay its way.
        return np.reshape(spatial.KDTree(X).query(X_new, k)[1], (-1, k))
    # |x − q|² ranks the rows x as |x|²/2 − x·q does. Centring keeps the difference accurate.
    centre = np.mean(X, axis=0)
    X, X_new = X - centre, X_new - centre
    half_squares = np.sum(X**2, axis=1) / 2
    nearest = np.empty((len(X_new), k), dtype=np.int64)
    for start in range(0, len(X_new), 64):
        block = slice(start, start + 64)
        nearest[block] = np.argpartition(half_squares - X_new[block] @ X.T, k - 1)[:, :k]
    return nearest


def _require_labelled(X: FloatArray, y: IntArray, X_new: FloatArray) -> None:
    require_shape((None, None), X=X)
    require_that(np.size(X) > 0, "X must not be empty")
    require_that(np.asarray(y).dtype.kind in "iu", "y must hold integers")
    require_shape((len(X),), y=y)
    require_that(np.min(y) >= 0, "y must not hold negative labels")
    require_shape((None, np.shape(X)[1]), X_new=X_new)


def _cholesky(covariance: FloatArray) -> FloatArray:
    """The lower triangular L with L·Lᵀ = covariance."""
    variances = covariance.diagonal()
    require_that(
        variances.all()
        and np.linalg.eigvalsh(covariance / np.sqrt(np.outer(variances, variances)))[0] > 1e-12,
        "the columns of X must be neither constant nor collinear within the classes",
    )
    return np.linalg.cholesky(covariance).astype(np.float64)
