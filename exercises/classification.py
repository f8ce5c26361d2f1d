"""Classifiers, and cross-validation."""

import math
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy import spatial, special

from fairdraw import deterministic, example, from_scratch, in_r, preserves, provided
from fairdraw.reference import classification
from fairdraw.reference.arrays import FloatArray, IntArray
from fairdraw.reference.classification import Classifier


def _labelled(rng: Generator, counts: tuple[int, ...], d: int) -> tuple[FloatArray, IntArray]:
    """Overlapping classes of these sizes, with their rows mixed."""
    y = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    means = rng.uniform(-1, 1, (len(counts), d))
    return (means[y] + rng.uniform(-2, 2, (len(y), d))).round(2), y


def _classes(
    rng: Generator, counts: tuple[int, ...], d: int, m: int, outlier: float = 0.0
) -> dict[str, object]:
    X, y = _labelled(rng, counts, d)
    # A thin class would make a naive density underflow on an ordinary input.
    while any(np.linalg.eigvalsh(np.atleast_2d(np.cov(X[y == k].T)))[0] < 0.3 for k in set(y)):
        X, y = _labelled(rng, counts, d)
    X_new = rng.uniform(-2, 2, (m, d)).round(2)
    X_new[0] += outlier
    return {"X": X, "y": y, "X_new": X_new}


_discriminant_analysis = deterministic(
    cases=[
        partial(_classes, counts=(3, 4), d=1, m=3),
        partial(_classes, counts=(6, 4), d=2, m=3),
        partial(_classes, counts=(9, 20, 13), d=4, m=8),
    ],
    extreme=[partial(_classes, counts=(6, 4), d=2, m=3, outlier=300)],
    floor=1e-10,
)


def _posterior(
    priors: FloatArray, means: FloatArray, covariances: FloatArray, X_new: FloatArray
) -> FloatArray:
    """Bayes' rule, given each class's covariance or one for all."""
    covariances = np.broadcast_to(covariances, (*means.shape, means.shape[1]))
    log_joint = classification.log_joint(priors, means, covariances, X_new)
    return np.asarray(special.softmax(log_joint, axis=1))


def _normalised_naively(log_joint: FloatArray) -> FloatArray:
    with np.errstate(all="ignore"):
        return np.asarray(np.exp(log_joint) / np.exp(log_joint).sum(axis=1, keepdims=True))


def _own_covariances(scatters: FloatArray, y: IntArray, ddof: int = 1) -> FloatArray:
    return scatters / (np.bincount(y) - ddof)[:, None, None]


@preserves("X", "y", "X_new")
@from_scratch("models")
@in_r(indices=["y"], wording={"0, 1, …, K − 1": "1, 2, …, K"})
@_discriminant_analysis
def linear_discriminant(X: FloatArray, y: IntArray, X_new: FloatArray) -> FloatArray:
    """Compute the class probabilities of new rows by linear discriminant analysis.

    `X` has shape (n, d), `y` (n,) and `X_new` (m, d), all NumPy arrays, and d may be 1. `y` holds
    the class of each row of `X`, and every class 0, 1, …, K − 1 occurs more than d times. Both K
    and m are at least 2.

    Class k has its share of the n rows as its prior probability, and is normal about the mean of
    its rows. All classes have the same covariance: the sum over all rows of (x − μ)(x − μ)ᵀ, where
    μ is the mean of the row's own class, divided by n − K. (Dividing by n is accepted too.)

    Return an (m, K) array: for each row of `X_new`, the posterior probability of each class. For
    full marks it must stay accurate for a row so far away that its densities underflow to 0.
    """
    return classification.linear_discriminant(X, y, X_new)


@linear_discriminant.convention
def pooled_over_n(X: FloatArray, y: IntArray, X_new: FloatArray) -> FloatArray:
    priors, means, scatters = classification.fit_classes(X, y, X_new)
    return _posterior(priors, means, scatters.sum(axis=0) / len(X), X_new)


@linear_discriminant.mistake
def equal_priors(X: FloatArray, y: IntArray, X_new: FloatArray) -> FloatArray:
    """Your classes are all equally likely beforehand. Weight each by its share of the rows."""
    odds = classification.linear_discriminant(X, y, X_new) / np.bincount(y)
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


@linear_discriminant.mistake
def covariance_of_all_rows(X: FloatArray, y: IntArray, X_new: FloatArray) -> FloatArray:
    """Your covariance is that of all of `X`. Centre each row on the mean of its own class."""
    priors, means, _ = classification.fit_classes(X, y, X_new)
    return _posterior(priors, means, np.cov(X.T), X_new)


@linear_discriminant.mistake
def covariances_averaged(X: FloatArray, y: IntArray, X_new: FloatArray) -> FloatArray:
    """Your covariance is the plain average of the classes' own. Weight class k's by nₖ − 1."""
    priors, means, scatters = classification.fit_classes(X, y, X_new)
    return _posterior(priors, means, _own_covariances(scatters, y).mean(axis=0), X_new)


@linear_discriminant.mistake
def pooled_densities_underflow(X: FloatArray, y: IntArray, X_new: FloatArray) -> FloatArray:
    """A far-off row gets 0 / 0. Work with log-densities, and subtract the largest before `exp`."""
    priors, means, scatters = classification.fit_classes(X, y, X_new)
    pooled = np.broadcast_to(scatters.sum(axis=0) / (len(X) - len(priors)), scatters.shape)
    return _normalised_naively(classification.log_joint(priors, means, pooled, X_new))


@linear_discriminant.also_correct
def linear_scores(X: FloatArray, y: IntArray, X_new: FloatArray) -> FloatArray:
    n_classes = max(y) + 1
    means = [X[y == k].mean(axis=0) for k in range(n_classes)]
    scatter = np.zeros((X.shape[1], X.shape[1]))
    for row, label in zip(X, y, strict=True):
        scatter += np.outer(row - means[label], row - means[label])
    precision = np.linalg.inv(scatter / (len(X) - n_classes))
    scores = np.zeros((len(X_new), n_classes))
    for i, x in enumerate(X_new):
        for k, mean in enumerate(means):
            scores[i, k] = (x - mean / 2) @ precision @ mean + math.log(np.mean(y == k))
    return np.asarray(np.exp(scores - special.logsumexp(scores, axis=1, keepdims=True)))


@preserves("X", "y", "X_new")
@from_scratch("models")
@in_r(indices=["y"], wording={"0, 1, …, K − 1": "1, 2, …, K"})
@_discriminant_analysis
def quadratic_discriminant(X: FloatArray, y: IntArray, X_new: FloatArray) -> FloatArray:
    """Compute the class probabilities of new rows by quadratic discriminant analysis.

    `X` has shape (n, d), `y` (n,) and `X_new` (m, d), all NumPy arrays, and d may be 1. `y` holds
    the class of each row of `X`, and every class 0, 1, …, K − 1 occurs more than d times. Both K
    and m are at least 2.

    Class k has its share of the n rows as its prior probability, and is normal about the mean μ of
    its nₖ rows. It has its own covariance, which is invertible: the sum over those rows of
    (x − μ)(x − μ)ᵀ, divided by nₖ − 1. (Dividing by nₖ is accepted too.)

    Return an (m, K) array: for each row of `X_new`, the posterior probability of each class. For
    full marks it must stay accurate for a row so far away that its densities underflow to 0.
    """
    return classification.quadratic_discriminant(X, y, X_new)


@quadratic_discriminant.convention
def each_over_its_count(X: FloatArray, y: IntArray, X_new: FloatArray) -> FloatArray:
    priors, means, scatters = classification.fit_classes(X, y, X_new)
    return _posterior(priors, means, _own_covariances(scatters, y, ddof=0), X_new)


@quadratic_discriminant.mistake
def no_determinant(X: FloatArray, y: IntArray, X_new: FloatArray) -> FloatArray:
    """Your scores lack the term −½·log|Σₖ|, which no longer cancels between the classes."""
    priors, means, scatters = classification.fit_classes(X, y, X_new)
    covariances = _own_covariances(scatters, y)
    return _posterior(priors * np.sqrt(np.linalg.det(covariances)), means, covariances, X_new)


@quadratic_discriminant.mistake
def no_priors(X: FloatArray, y: IntArray, X_new: FloatArray) -> FloatArray:
    """Your classes are all equally likely beforehand. Weight each by its share of the rows."""
    priors, means, scatters = classification.fit_classes(X, y, X_new)
    return _posterior(np.ones_like(priors), means, _own_covariances(scatters, y), X_new)


@quadratic_discriminant.mistake
def covariance_pooled(X: FloatArray, y: IntArray, X_new: FloatArray) -> FloatArray:
    """Your classes share one covariance, as in the linear method. Give each class its own."""
    return classification.linear_discriminant(X, y, X_new)


@quadratic_discriminant.mistake
def densities_underflow(X: FloatArray, y: IntArray, X_new: FloatArray) -> FloatArray:
    """A far-off row gets 0 / 0. Work with log-densities, and subtract the largest before `exp`."""
    priors, means, scatters = classification.fit_classes(X, y, X_new)
    covariances = _own_covariances(scatters, y)
    return _normalised_naively(classification.log_joint(priors, means, covariances, X_new))


@quadratic_discriminant.also_correct
def quadratic_scores(X: FloatArray, y: IntArray, X_new: FloatArray) -> FloatArray:
    scores = np.zeros((len(X_new), max(y) + 1))
    for k in range(max(y) + 1):
        rows = X[y == k]
        covariance = np.atleast_2d(np.cov(rows, rowvar=False))
        constant = math.log(len(rows) / len(X)) - math.log(np.linalg.det(covariance)) / 2
        for i, x in enumerate(X_new):
            gap = x - rows.mean(axis=0)
            scores[i, k] = constant - gap @ np.linalg.inv(covariance) @ gap / 2
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def _neighbourhoods(
    rng: Generator, counts: tuple[int, ...], d: int, m: int, k: int
) -> dict[str, object]:
    X, y = _labelled(rng, counts, d)
    X_new: list[FloatArray] = []
    while len(X_new) < m:
        row = rng.uniform(-2, 2, d).round(2)
        distances = np.sort(np.linalg.norm(X - row, axis=1))
        if distances[k] - distances[k - 1] > 1e-3:  # Rounding must not choose the k-th neighbour.
            X_new.append(row)
    return {"X": X, "y": y, "X_new": np.array(X_new), "k": k}


def _with_repeats(rng: Generator, m: int, k: int) -> dict[str, object]:
    """Rows that repeat, new rows that are among them, and labels with gaps.

    The numbers are whole, so distances are exact. Only a row and its repeat lie equally far.
    """
    rows = [0, 1, 2, 3, 4, 5, 0, 1, 2]
    while True:
        points = rng.integers(30, size=(6, 2)).astype(float)
        X, y = points[rows], rng.permutation([1, 1, 4, 4, 11, 11])[rows]
        distances = np.sort(spatial.distance.cdist(points, X), axis=1)
        X_new = points[distances[:, k] > distances[:, k - 1]][:m]
        if len(X_new) == m and len(set(spatial.distance.pdist(points))) == math.comb(6, 2):
            return {"X": X, "y": y, "X_new": X_new, "k": k}


@preserves("X", "y", "X_new")
@from_scratch("models")
@in_r(indices=["y", "return"], wording={"from 0 up": "from 1 up"})
@deterministic(
    cases=[
        partial(_neighbourhoods, counts=(2, 2), d=1, m=3, k=1),
        partial(_neighbourhoods, counts=(3, 3), d=2, m=4, k=3),
        partial(_neighbourhoods, counts=(12, 15, 13), d=3, m=50, k=4),
        partial(_neighbourhoods, counts=(9, 12, 8, 11), d=16, m=70, k=5),
    ],
    extreme=[partial(_with_repeats, m=4, k=3), partial(_with_repeats, m=1, k=8)],
)
def nearest_neighbours(X: FloatArray, y: IntArray, X_new: FloatArray, k: int) -> IntArray:
    """Label each new row by the vote of its `k` nearest rows.

    `X` has shape (n, d), `y` (n,) and `X_new` (m, d), all NumPy arrays. `y` holds the label of each
    row of `X`, an integer from 0 up. Distance is Euclidean, on the columns as they are. No tie in
    distance decides which rows are the k nearest, and 1 ≤ k < n.

    Return a vector of m labels: for each row of `X_new`, the commonest label among its k nearest
    rows of `X`. When several labels are equally common, choose the smallest of them. For full
    marks, cope with labels that skip some integers, with rows that are equal, and with m = 1.
    """
    return classification.nearest_neighbours(X, y, X_new, k)


def _vote(labels: IntArray) -> IntArray:
    return np.array([np.bincount(row).argmax() for row in labels])


def _nearest_first(X: FloatArray, y: IntArray, X_new: FloatArray) -> IntArray:
    return np.asarray(y[spatial.distance.cdist(X_new, X).argsort(axis=1)])


@nearest_neighbours.mistake
def nearest_skipped(X: FloatArray, y: IntArray, X_new: FloatArray, k: int) -> IntArray:
    """Your vote leaves out the nearest row. A new row is not in `X`, so skip nothing."""
    return _vote(_nearest_first(X, y, X_new)[:, 1 : k + 1])


@nearest_neighbours.mistake
def farthest_rows(X: FloatArray, y: IntArray, X_new: FloatArray, k: int) -> IntArray:
    """Your vote is among the k farthest rows. Take the k smallest distances."""
    return _vote(_nearest_first(X, y, X_new)[:, -k:])


@nearest_neighbours.mistake
def tie_to_the_nearest(X: FloatArray, y: IntArray, X_new: FloatArray, k: int) -> IntArray:
    """Your tied votes go to the label that you meet first. Choose the smallest tied label."""
    voters = _nearest_first(X, y, X_new)[:, :k].tolist()
    return np.array([max(labels, key=labels.count) for labels in voters])


@nearest_neighbours.mistake
def labels_averaged(X: FloatArray, y: IntArray, X_new: FloatArray, k: int) -> IntArray:
    """You round the mean of the labels. They are only names: count them, and take the commonest."""
    return np.asarray(_nearest_first(X, y, X_new)[:, :k].mean(axis=1).round(), dtype=np.int64)


@nearest_neighbours.also_correct
def sort_and_count(X: FloatArray, y: IntArray, X_new: FloatArray, k: int) -> IntArray:
    predictions = []
    for new_row in X_new:
        ranked = sorted((math.dist(row, new_row), label) for row, label in zip(X, y, strict=True))
        votes = [0] * (max(y) + 1)
        for _, label in ranked[:k]:
            votes[label] += 1
        predictions.append(votes.index(max(votes)))
    return np.array(predictions)


@provided
def nearest_row(X: FloatArray, y: IntArray, X_new: FloatArray) -> IntArray:
    """The label of the nearest row. Ties go to the smallest, whatever the order of the rows."""
    order = np.argsort(y)
    squares = ((np.atleast_2d(X_new)[:, None] - np.asarray(X)[order]) ** 2).sum(axis=2)
    return np.asarray(np.asarray(y)[order][squares.round(6).argmin(axis=1)])


def _folded(
    rng: Generator, counts: tuple[int, ...], d: int, sizes: tuple[int, ...]
) -> dict[str, object]:
    X, y = _labelled(rng, counts, d)
    folds = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    return {"classify": nearest_row, "X": X, "y": y, "folds": folds}


@provided
def _always_the_last_label(X: FloatArray, y: IntArray, X_new: FloatArray) -> FloatArray:
    return np.zeros((len(X_new),)) + float(np.max(y))


@example(classify=_always_the_last_label)
@preserves("X", "y", "folds")
@from_scratch("resampling")
@in_r(
    indices=["y", "folds", "classify.y", "classify.return"],
    wording={
        "from 0": "from 1",
        "`X_test`.": "`X_test`. Keep a single row a matrix, with `drop = FALSE`.",
    },
)
@deterministic(
    cases=[
        partial(_folded, counts=(3, 4), d=2, sizes=(2, 2, 3)),
        partial(_folded, counts=(6, 5), d=2, sizes=(1,) * 11),
        partial(_folded, counts=(20, 15, 26), d=3, sizes=(7, 13, 11, 21, 9)),
        partial(_folded, counts=(5, 6), d=2, sizes=(4, 7)),
    ],
    floor=1e-12,
)
def cross_validation_error(
    classify: Classifier, X: FloatArray, y: IntArray, folds: IntArray
) -> float:
    """Estimate a classifier's error rate by cross-validation.

    `X` has shape (n, d), and `y` and `folds` (n,), all NumPy arrays. Row i has the label y[i] and
    belongs to fold folds[i]. The folds are numbered from 0 without gaps, and may differ in size.
    There are from 2 to n of them. `classify(X_train, y_train, X_test)` learns from its first two
    arguments, and returns a vector with a label for each row of the matrix `X_test`.

    Predict the labels of each fold from the rows of all the other folds. Return the number of wrong
    predictions in all the folds together, divided by n.
    """
    return classification.cross_validation_error(classify, X, y, folds)


@cross_validation_error.mistake
def fold_not_held_out(classify: Classifier, X: FloatArray, y: IntArray) -> float:
    """Your classifier makes no errors, as if it had seen the answers. Train without the fold."""
    return float(np.mean(classify(X, y, X) != y))


@cross_validation_error.mistake
def rates_averaged(classify: Classifier, X: FloatArray, y: IntArray, folds: IntArray) -> float:
    """You average the folds' error rates, but folds differ in size. Divide all errors by n."""
    wrong = classification.held_out_labels(classify, X, y, folds) != y
    return float(np.mean(np.bincount(folds, wrong) / np.bincount(folds)))


@cross_validation_error.mistake
def accuracy(classify: Classifier, X: FloatArray, y: IntArray, folds: IntArray) -> float:
    """You return the share of right predictions. Count the wrong ones."""
    return 1 - classification.cross_validation_error(classify, X, y, folds)


@cross_validation_error.mistake
def last_fold_skipped(classify: Classifier, X: FloatArray, y: IntArray, folds: IntArray) -> float:
    """Your count leaves out the last fold. There are `max(folds) + 1` of them."""
    wrong = classification.held_out_labels(classify, X, y, folds) != y
    return float(np.mean(wrong & (folds < folds.max())))


@cross_validation_error.also_correct
def one_row_at_a_time(classify: Classifier, X: FloatArray, y: IntArray, folds: IntArray) -> float:
    errors = 0
    for i in range(len(X)):
        train = [j for j in range(len(X)) if folds[j] != folds[i]]
        if classify(X[train], y[train], X[[i]])[0] != y[i]:
            errors += 1
    return errors / len(X)
