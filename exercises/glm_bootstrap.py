"""The bootstrap of a fitted logistic regression."""

from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw import built, estimator, from_scratch, in_r, passed_as, variable
from fairdraw.reference import refitting
from fairdraw.reference.arrays import FloatArray, IntArray
from fairdraw.reference.bootstrap import bca_tails
from fairdraw.reference.refitting import binomial_replicates, fit_binomial

_RESAMPLES = 4000


def _trials(seed: int) -> dict[str, Any]:
    """The rows vary more than binomials do, and a few have leverage. So the fits are skewed."""
    rng = np.random.default_rng(seed)
    x, m = np.sort(rng.gamma(2, 1, 20)).round(1), rng.integers(15, 40, 20)
    y = rng.binomial(m, special.expit(-1.2 + 0.5 * x + rng.normal(0, 0.6, 20)))
    return {"x": x, "m": m, "y": y}


_TABLES = [_trials(0), _trials(34)]


def _columns(model: Any) -> tuple[FloatArray, IntArray, IntArray]:
    return np.asarray(model["x"]), np.asarray(model["m"]), np.asarray(model["y"])


def _of_the_fits(fits: FloatArray, model: object, n_resamples: int) -> dict[str, FloatArray]:
    if len(fits) != n_resamples:
        raise ValueError(f"there are {len(fits):,} rows, and not {n_resamples:,}")
    return {"each column's mean": fits.mean(axis=0), "each column's sd": fits.std(axis=0)}


@from_scratch("resampling")
@in_r(wording={"`model` has the": "`model$data` has the"})
@passed_as(model=built(r="glm(cbind(y, m - y) ~ x, binomial, data)"))
@estimator(cases=[{"model": table, "n_resamples": 500} for table in _TABLES], summary=_of_the_fits)
def bootstrap_glm(model: Any, n_resamples: int, rng: Generator) -> FloatArray:
    """Bootstrap the coefficients of a logistic regression, by resampling its rows.

    `model` has the columns `x`, `m` and `y`. In each of its 20 rows, y of m trials succeeded, each
    with the chance 1 / (1 + exp(−β0 − β1·x)). A resample is as many rows, drawn with replacement.

    Return a matrix with a row for each of `n_resamples` resamples, which holds that resample's
    maximum-likelihood estimate (β0, β1). A library may fit the model.
    """
    return binomial_replicates(*_columns(model), n_resamples, rng)


@bootstrap_glm.mistake
def without_replacement(model: Any, n_resamples: int) -> FloatArray:
    """Every fit is the data's own. Draw the rows with replacement, and fit the resample."""
    return np.tile(fit_binomial(*_columns(model)), (n_resamples, 1))


@bootstrap_glm.mistake
def simulated_from_the_fit(model: Any, n_resamples: int, rng: Generator) -> FloatArray:
    """Your fits vary as if y were drawn afresh from the fitted model. Resample whole rows."""
    x, m, y = _columns(model)
    intercept, slope = fit_binomial(x, m, y)
    chances = special.expit(intercept + slope * x)
    return fit_binomial(x, m, rng.binomial(m, chances, (n_resamples, len(x))))


@bootstrap_glm.also_correct
def multinomial_weights(model: Any, n_resamples: int, rng: Generator) -> FloatArray:
    return _other_replicates(*_columns(model), rng, n_resamples)


def _other_replicates(
    x: FloatArray, m: IntArray, y: IntArray, rng: Generator, n_resamples: int = _RESAMPLES
) -> FloatArray:
    counts = rng.multinomial(len(x), np.full(len(x), 1 / len(x)), n_resamples)
    return fit_binomial(x, counts * m, counts * y)


@from_scratch("resampling")
@variable(cases=_TABLES)
def glm_variances(x: FloatArray, m: IntArray, y: IntArray, rng: Generator) -> FloatArray:
    """Store the bootstrap variances of a logistic regression's coefficients in `glm_variances`.

    In each of 20 rows, y of m trials succeeded, each with the chance 1 / (1 + exp(−β0 − β1·x)).
    Find the maximum-likelihood estimate in each of at least 4,000 resamples of the rows. Store the
    variance of β0's estimates, and then that of β1's.
    """
    return np.asarray(binomial_replicates(x, m, y, _RESAMPLES, rng).var(axis=0, ddof=1))


@glm_variances.mistake
def standard_errors(x: FloatArray, m: IntArray, y: IntArray, rng: Generator) -> FloatArray:
    """Those are the standard deviations of the estimates. Square them."""
    return np.asarray(glm_variances(x, m, y, rng) ** 0.5)


@glm_variances.mistake
def from_the_information(x: FloatArray, m: IntArray, y: IntArray) -> FloatArray:
    """Those are the variances that the fit itself reports. Take those of the resamples' fits."""
    X = np.column_stack([np.ones(len(x)), x])
    chances = special.expit(X @ fit_binomial(x, m, y))
    return np.diag(np.linalg.inv(X.T * (m * chances * (1 - chances)) @ X))


@glm_variances.also_correct
def from_the_covariance(x: FloatArray, m: IntArray, y: IntArray, rng: Generator) -> FloatArray:
    return np.diag(np.cov(_other_replicates(x, m, y, rng).T, ddof=0))


@from_scratch("resampling")
@variable(cases=_TABLES)
def glm_bias(x: FloatArray, m: IntArray, y: IntArray, rng: Generator) -> FloatArray:
    """Store the bootstrap's estimate of a logistic regression's bias in `glm_bias`.

    In each of 20 rows, y of m trials succeeded, each with the chance 1 / (1 + exp(−β0 − β1·x)).
    Find the maximum-likelihood estimate in each of at least 4,000 resamples of the rows. For β0 and
    then β1, store the resamples' mean estimate less the data's own.
    """
    replicates = binomial_replicates(x, m, y, _RESAMPLES, rng)
    return np.asarray(replicates.mean(axis=0) - fit_binomial(x, m, y))


@glm_bias.mistake
def bias_negated(x: FloatArray, m: IntArray, y: IntArray, rng: Generator) -> FloatArray:
    """Your bias has the wrong sign. Subtract the data's estimate from the resamples' mean."""
    return np.asarray(-glm_bias(x, m, y, rng))


@glm_bias.mistake
def corrected_estimate(x: FloatArray, m: IntArray, y: IntArray, rng: Generator) -> FloatArray:
    """That is the estimate once it is corrected for its bias. Store the bias itself."""
    return np.asarray(fit_binomial(x, m, y) - glm_bias(x, m, y, rng))


@glm_bias.also_correct
def mean_of_the_errors(x: FloatArray, m: IntArray, y: IntArray, rng: Generator) -> FloatArray:
    return np.asarray(np.mean(_other_replicates(x, m, y, rng) - fit_binomial(x, m, y), axis=0))


@from_scratch("resampling")
@variable(cases=_TABLES)
def glm_percentiles(x: FloatArray, m: IntArray, y: IntArray, rng: Generator) -> FloatArray:
    """Store 95% percentile intervals for a logistic regression's coefficients in `glm_percentiles`.

    In each of 20 rows, y of m trials succeeded, each with the chance 1 / (1 + exp(−β0 − β1·x)).
    Find the maximum-likelihood estimate in each of at least 4,000 resamples of the rows. Store a
    matrix with the row (lower, upper) for β0, and then that for β1. Any rule for quantiles will do.
    """
    return refitting.percentile_intervals(binomial_replicates(x, m, y, _RESAMPLES, rng), 0.95)


@glm_percentiles.mistake
def basic_intervals(x: FloatArray, m: IntArray, y: IntArray, rng: Generator) -> FloatArray:
    """You reflect the quantiles about the estimate, which gives the basic interval. Leave them."""
    return np.asarray(2 * fit_binomial(x, m, y)[:, None] - glm_percentiles(x, m, y, rng)[:, ::-1])


@glm_percentiles.mistake
def intervals_in_columns(x: FloatArray, m: IntArray, y: IntArray, rng: Generator) -> FloatArray:
    """Your matrix has an interval in each column. Transpose it."""
    return np.transpose(glm_percentiles(x, m, y, rng))


@glm_percentiles.also_correct
def by_sorting(x: FloatArray, m: IntArray, y: IntArray, rng: Generator) -> FloatArray:
    outside = _RESAMPLES // 40
    return np.sort(_other_replicates(x, m, y, rng).T)[:, [outside, -1 - outside]]


def _bca(x: FloatArray, m: IntArray, y: IntArray, replicates: FloatArray) -> FloatArray:
    jackknife = fit_binomial(x, m, y, 1 - np.eye(len(x)))
    return refitting.bca_intervals(replicates, fit_binomial(x, m, y), jackknife, 0.95)


@from_scratch("resampling")
@variable(cases=_TABLES)
def glm_bca(x: FloatArray, m: IntArray, y: IntArray, rng: Generator) -> FloatArray:
    """Store 95% BCa intervals for a logistic regression's coefficients in `glm_bca`.

    In each of 20 rows, y of m trials succeeded, each with the chance 1 / (1 + exp(−β0 − β1·x)).
    Find the maximum-likelihood estimate in each of at least 4,000 resamples of the rows. For each
    coefficient, with Φ the standard normal distribution function:

    - z₀ is Φ⁻¹ of the share of those estimates that lie below the data's own.
    - a is Σ dᵢ³ / (6·(Σ dᵢ²)^1.5). Here tᵢ is the estimate without row i, and dᵢ is the mean of the
      values of t, minus tᵢ.
    - The ends are the estimates' quantiles at Φ(z₀ + (z₀ + z) / (1 − a·(z₀ + z))), for z = ±1.96.

    Store a matrix with the row (lower, upper) for β0, and then that for β1.
    """
    return _bca(x, m, y, binomial_replicates(x, m, y, _RESAMPLES, rng))


@glm_bca.mistake
def not_corrected(x: FloatArray, m: IntArray, y: IntArray, rng: Generator) -> FloatArray:
    """Those are the percentile intervals. Move their two probabilities by z₀ and a."""
    return np.asarray(glm_percentiles(x, m, y, rng))


@glm_bca.mistake
def share_as_z0(x: FloatArray, m: IntArray, y: IntArray, rng: Generator) -> FloatArray:
    """Your z₀ is the share of estimates below the data's own. Take Φ⁻¹ of that share."""
    replicates, estimates = binomial_replicates(x, m, y, _RESAMPLES, rng), fit_binomial(x, m, y)
    a = refitting.accelerations(fit_binomial(x, m, y, 1 - np.eye(len(x))))
    shares = np.mean(replicates < estimates, axis=0)
    return np.array(
        [np.quantile(replicates[:, j], bca_tails(0.95, shares[j], a[j])) for j in (0, 1)]
    )


@glm_bca.also_correct
def by_reflection(x: FloatArray, m: IntArray, y: IntArray, rng: Generator) -> FloatArray:
    # Counting the failures negates both coefficients.
    return -_bca(x, m, m - y, _other_replicates(x, m, m - y, rng))[:, ::-1]
