"""Classifiers, and cross-validation.

Write each function's body, and check it with `fairdraw check classification.py`.
"""

import numpy as np


def linear_discriminant(X, y, X_new):
    """Compute the class probabilities of new rows by linear discriminant analysis.

    `X` has shape (n, d), `y` (n,) and `X_new` (m, d), all NumPy arrays, and d may be 1. `y` holds
    the class of each row of `X`, and every class 0, 1, …, K − 1 occurs more than d times. Both K
    and m are at least 2.

    Class k has its share of the n rows as its prior probability, and is normal about the mean of
    its rows. All classes have the same covariance: the sum over all rows of (x − μ)(x − μ)ᵀ, where
    μ is the mean of the row's own class, divided by n − K. (Dividing by n is accepted too.)

    Return an (m, K) array: for each row of `X_new`, the posterior probability of each class. For
    full marks it must stay accurate for a row so far away that its densities underflow to 0.

    Leave `X`, `y` and `X_new` unchanged: the caller still needs them.

    Write the method yourself: a library's ready-made models (`sklearn.linear_model`,
    `statsmodels.discrete` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError


def quadratic_discriminant(X, y, X_new):
    """Compute the class probabilities of new rows by quadratic discriminant analysis.

    `X` has shape (n, d), `y` (n,) and `X_new` (m, d), all NumPy arrays, and d may be 1. `y` holds
    the class of each row of `X`, and every class 0, 1, …, K − 1 occurs more than d times. Both K
    and m are at least 2.

    Class k has its share of the n rows as its prior probability, and is normal about the mean μ of
    its nₖ rows. It has its own covariance, which is invertible: the sum over those rows of
    (x − μ)(x − μ)ᵀ, divided by nₖ − 1. (Dividing by nₖ is accepted too.)

    Return an (m, K) array: for each row of `X_new`, the posterior probability of each class. For
    full marks it must stay accurate for a row so far away that its densities underflow to 0.

    Leave `X`, `y` and `X_new` unchanged: the caller still needs them.

    Write the method yourself: a library's ready-made models (`sklearn.linear_model`,
    `statsmodels.discrete` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError


def nearest_neighbours(X, y, X_new, k):
    """Label each new row by the vote of its `k` nearest rows.

    `X` has shape (n, d), `y` (n,) and `X_new` (m, d), all NumPy arrays. `y` holds the label of each
    row of `X`, an integer from 0 up. Distance is Euclidean, on the columns as they are. No tie in
    distance decides which rows are the k nearest, and 1 ≤ k < n.

    Return a vector of m labels: for each row of `X_new`, the commonest label among its k nearest
    rows of `X`. When several labels are equally common, choose the smallest of them. For full
    marks, cope with labels that skip some integers, with rows that are equal, and with m = 1.

    Leave `X`, `y` and `X_new` unchanged: the caller still needs them.

    Write the method yourself: a library's ready-made models (`sklearn.linear_model`,
    `statsmodels.discrete` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError


def cross_validation_error(classify, X, y, folds):
    """Estimate a classifier's error rate by cross-validation.

    `X` has shape (n, d), and `y` and `folds` (n,), all NumPy arrays. Row i has the label y[i] and
    belongs to fold folds[i]. The folds are numbered from 0 without gaps, and may differ in size.
    There are from 2 to n of them. `classify(X_train, y_train, X_test)` learns from its first two
    arguments, and returns a vector with a label for each row of the matrix `X_test`.

    Predict the labels of each fold from the rows of all the other folds. Return the number of wrong
    predictions in all the folds together, divided by n.

    Leave `X`, `y` and `folds` unchanged: the caller still needs them.

    Write the method yourself: a library's ready-made resampling methods
    (`scipy.stats.bootstrap`, `scipy.stats.permutation_test` and the like) are refused. Helpers,
    such as linear algebra, special functions and densities, are allowed.
    """
    raise NotImplementedError
