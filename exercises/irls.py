"""Logistic regression by IRLS, as a script, and a simulation study of its estimate."""

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw import from_scratch, variable
from fairdraw.reference import glm
from fairdraw.reference.arrays import FloatArray, IntArray

_THETA = np.array([-1.5, 1.0])


def _design(rng: Generator) -> FloatArray:
    return rng.standard_normal((100, 2)).round(2)


def _responses(X: FloatArray, theta: FloatArray, size: int, rng: Generator) -> IntArray:
    return np.asarray(rng.random((size, len(X))) < special.expit(X @ theta), dtype=np.int64)


def _data(rng: Generator) -> dict[str, object]:
    X = _design(rng)
    return {"X": X, "y": _responses(X, _THETA, 1, rng)[0]}


def _first_step(X: FloatArray, y: IntArray) -> FloatArray:
    """From θ = 0, where every weight is ¼."""
    return np.asarray(4 * (y - 0.5) @ np.linalg.pinv(X).T)


@from_scratch("models", "optimisers")
@variable(cases=[_data(np.random.default_rng(1)), _data], atol=1e-3)
def irls_estimate(X: FloatArray, y: IntArray) -> FloatArray:
    """Store a logistic regression's maximum-likelihood estimate in `irls_estimate`.

    `X` has 100 rows and 2 columns, and there is no intercept. Each of `y` is 1 with probability
    1 / (1 + exp(−xᵢ·θ)), where xᵢ is its row of `X`, and otherwise 0. Find both entries of θ to
    within 0.001, by iteratively reweighted least squares.
    """
    return glm.fit_logistic(X, y).theta


@irls_estimate.mistake
def one_step(X: FloatArray, y: IntArray) -> FloatArray:
    """You stop after one step from θ = 0. Update the weights, and repeat until θ settles."""
    return _first_step(X, y)


@irls_estimate.mistake
def regresses_the_responses(X: FloatArray, y: IntArray) -> FloatArray:
    """You regress y itself. Regress the working response, xᵢ·θ + (yᵢ − pᵢ) / (pᵢ·(1 − pᵢ))."""
    theta = np.zeros(2)
    for _ in range(30):
        p = special.expit(X @ theta)
        weighted = X.T * p * (1 - p)
        theta = np.linalg.solve(weighted @ X, weighted @ y)
    return theta


@irls_estimate.also_correct
def newtons_form(X: FloatArray, y: IntArray) -> FloatArray:
    return np.asarray(glm.fit_logistic_rows(X, y[None])[0])


_MODEL = {"X": _design(np.random.default_rng(1)), "true_theta": _THETA}


def _model(rng: Generator) -> dict[str, object]:
    return {"X": _design(rng), "true_theta": (rng.uniform(0.7, 1.2, 2) * [1, -1]).round(1)}


@variable(cases=[_MODEL, _model], atol=1e-4, rtol=1e-3)
def irls_covariance(X: FloatArray, true_theta: FloatArray) -> FloatArray:
    """Store the asymptotic covariance of a logistic regression's estimate in `irls_covariance`.

    `X` has 100 rows and 2 columns, and there is no intercept. Give the 2 × 2 matrix that theory
    predicts for the maximum-likelihood estimate itself, on these rows, if θ is `true_theta`.
    """
    return glm.logistic_covariance(X, true_theta)


@irls_covariance.mistake
def weights_left_out(X: FloatArray) -> FloatArray:
    """You invert XᵀX, as for a linear model. Weight each row by its variance, pᵢ·(1 − pᵢ)."""
    return np.asarray(np.linalg.inv(X.T @ X), dtype=float)


@irls_covariance.mistake
def not_inverted(X: FloatArray, true_theta: FloatArray) -> FloatArray:
    """That is the Fisher information. The covariance is its inverse."""
    return np.asarray(np.linalg.inv(glm.logistic_covariance(X, true_theta)), dtype=float)


@irls_covariance.also_correct
def from_the_weighted_design(X: FloatArray, true_theta: FloatArray) -> FloatArray:
    inverse = np.linalg.pinv(X / (2 * np.cosh(X @ true_theta / 2))[:, None])
    return np.asarray(inverse @ inverse.T)


def _sampling_law(estimates: FloatArray, **case: object) -> dict[str, FloatArray]:
    """By quartiles, since one nearly separated data set can give a huge estimate."""
    if len(estimates) < 500:
        raise ValueError(f"it has {len(estimates)} rows, and should have at least 500")
    lower, median, upper = np.quantile(estimates, [0.25, 0.5, 0.75], axis=0)
    return {"the median estimate": median, "the interquartile range": upper - lower}


def _study_tolerance(X: FloatArray, true_theta: FloatArray) -> dict[str, FloatArray]:
    sd = np.sqrt(np.diag(glm.logistic_covariance(X, true_theta)))
    return {"the median estimate": 0.6 * sd, "the interquartile range": 0.75 * sd}


@variable(
    cases=[_MODEL, {"X": _design(np.random.default_rng(2)), "true_theta": np.array([0.8, -1.2])}],
    summary=_sampling_law,
    within=_study_tolerance,
)
def irls_study(X: FloatArray, true_theta: FloatArray, rng: Generator) -> FloatArray:
    """Store at least 500 estimates of a logistic regression in `irls_study`, one in each row.

    `X` has 100 rows and 2 columns, and there is no intercept. For each estimate, keep `X`, simulate
    new responses from the model with θ = `true_theta`, and fit θ by maximum likelihood.

    The quartiles of both columns are compared with those of the estimate's sampling law.
    """
    return glm.fit_logistic_rows(X, _responses(X, true_theta, 500, rng))


@irls_study.mistake
def same_responses(X: FloatArray, true_theta: FloatArray) -> FloatArray:
    """All your estimates are the same. Simulate new responses inside the loop, with no new seed."""
    y = _responses(X, true_theta, 1, np.random.default_rng(0))
    return glm.fit_logistic_rows(X, y).repeat(500, axis=0)


@irls_study.mistake
def one_step_each(X: FloatArray, true_theta: FloatArray, rng: Generator) -> FloatArray:
    """Your estimates are too near 0, as after one step of IRLS. Iterate until each fit settles."""
    return _first_step(X, _responses(X, true_theta, 500, rng))


@irls_study.mistake
def labels_swapped(X: FloatArray, true_theta: FloatArray, rng: Generator) -> FloatArray:
    """Your estimates have the wrong sign. A response is 1 if its uniform is below pᵢ."""
    return glm.fit_logistic_rows(X, 1 - _responses(X, true_theta, 500, rng))


@irls_study.also_correct
def by_latent_logistics(X: FloatArray, true_theta: FloatArray, rng: Generator) -> FloatArray:
    latent = rng.logistic(X @ true_theta, size=(800, len(X)))
    return glm.fit_logistic_rows(X, (latent > 0).astype(np.int64))
