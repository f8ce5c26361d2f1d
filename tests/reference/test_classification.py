"""Classifiers, against scikit-learn and the published result on the irises."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from fairdraw.reference import classification
from fairdraw.reference.classification import (
    cross_validation_error,
    linear_discriminant,
    nearest_neighbours,
    quadratic_discriminant,
)

few = settings(max_examples=25)


@st.composite
def problems(draw, columns=(1, 2, 5)):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    d, n_classes = draw(st.sampled_from(columns)), draw(st.integers(2, 4))
    y = rng.permutation(np.repeat(np.arange(n_classes), rng.integers(10, 30, n_classes)))
    return rng.normal(size=(len(y), d)) + y[:, None], y, rng.normal(1, 2, (70, d))


def likeliest(probabilities):
    return lambda *data: probabilities(*data).argmax(axis=1)


def test_linear_discriminant_analysis_makes_three_leave_one_out_errors_on_iris(shared_data):
    iris = pd.read_csv(shared_data / "iris.csv")
    X, y, folds = iris.iloc[:, :4].to_numpy(), pd.factorize(iris["Species"])[0], np.arange(150)
    classify = likeliest(linear_discriminant)
    assert cross_validation_error(classify, X, y, folds) == 3 / 150
    theirs = cross_val_predict(LinearDiscriminantAnalysis(), X, y, cv=PredefinedSplit(folds))
    assert np.array_equal(classification.held_out_labels(classify, X, y, folds), theirs)


@few
@given(problems())
def test_linear_discriminant_agrees_with_scikit_learn(problem):
    X, y, X_new = problem
    fit = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y)
    # That solver divides the scatter by n, which scales every score but the log-prior.
    shrink = (len(y) - len(fit.priors_)) / len(y)
    log_priors = np.log(fit.priors_)
    scores = shrink * (fit.predict_log_proba(X_new) - log_priors) + log_priors
    assert linear_discriminant(*problem) == pytest.approx(special.softmax(scores, axis=1), abs=1e-7)


class Unbiased:
    def fit(self, rows):
        self.covariance_ = np.atleast_2d(np.cov(rows.T))


@few
@given(problems())
def test_quadratic_discriminant_agrees_with_scikit_learn_and_scipy(problem):
    X, y, X_new = problem
    ours = quadratic_discriminant(*problem)
    theirs = QuadraticDiscriminantAnalysis(solver="eigen", covariance_estimator=Unbiased())
    assert ours == pytest.approx(theirs.fit(X, y).predict_proba(X_new))
    log_joint = [
        np.log(len(rows)) + stats.multivariate_normal.logpdf(X_new, rows.mean(0), np.cov(rows.T))
        for rows in (X[y == k] for k in np.unique(y))
    ]
    assert ours == pytest.approx(special.softmax(log_joint, axis=0).T)


@pytest.mark.parametrize("discriminant", [linear_discriminant, quadratic_discriminant])
@few
@given(problems(columns=[2]))
def test_discriminants_ignore_the_origin_and_units_of_the_columns(discriminant, problem):
    X, y, X_new = problem
    moved = discriminant((X + 1e6) * [1e-6, 1e6], y, (X_new + 1e6) * [1e-6, 1e6])
    assert moved == pytest.approx(discriminant(*problem), abs=1e-6)


@few
@given(problems(columns=(1, 3, 20)), st.integers(1, 20))
def test_nearest_neighbours_agrees_with_scikit_learn(problem, k):
    X, y, X_new = problem
    theirs = KNeighborsClassifier(k).fit(X, y).predict(X_new)
    assert np.array_equal(nearest_neighbours(X, y, X_new, k), theirs)


@few
@given(problems(), st.integers(2, 7))
def test_cross_validation_agrees_with_scikit_learn(problem, n_folds):
    X, y, _ = problem
    folds = np.arange(len(y)) % n_folds
    theirs = cross_val_predict(KNeighborsClassifier(3), X, y, cv=PredefinedSplit(folds))
    ours = cross_validation_error(lambda *data: nearest_neighbours(*data, 3), X, y, folds)
    assert ours == np.mean(theirs != y)


X, Y = np.random.default_rng(0).normal(size=(8, 2)), np.arange(8) % 2


@pytest.mark.parametrize(
    ("complaint", "function", "arguments"),
    [
        ("y must hold integers", linear_discriminant, (X, Y / 2, X)),
        ("y must hold every label", linear_discriminant, (X, Y + 1, X)),
        ("y must not hold negative", linear_discriminant, (X, Y - 1, X)),
        ("X_new must have shape", linear_discriminant, (X, Y, X[:, :1])),
        ("X must have more rows", linear_discriminant, (X[:2], Y[:2], X)),
        ("columns of X must", linear_discriminant, (X[:, [0, 0]], Y, X)),
        ("columns of X must", quadratic_discriminant, (X * [1, 0], Y, X)),
        ("each class in y needs", quadratic_discriminant, (X[:4], Y[:4], X)),
        ("k must be at most", nearest_neighbours, (X, Y, X, 9)),
        ("folds must name", cross_validation_error, (None, X, Y, 0 * Y)),
    ],
)
def test_impossible_arguments_are_named(complaint, function, arguments):
    with pytest.raises(ValueError, match=complaint):
        function(*arguments)
