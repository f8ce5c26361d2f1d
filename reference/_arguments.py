"""Refusals of impossible arguments. Each helper takes keywords, so that its error can name one."""

import math

import numpy as np

from fairdraw.reference.arrays import FloatArray, IntArray


def require_that(condition: bool | np.bool, complaint: str) -> None:
    if not condition:
        raise ValueError(complaint)


def require_finite(**arguments: float) -> None:
    for name, value in arguments.items():
        if not math.isfinite(value):
            raise ValueError(f"{name} must be finite, not {value}")


def require_positive(**arguments: float) -> None:
    for name, value in arguments.items():
        if not 0 < value < math.inf:
            raise ValueError(f"{name} must be positive and finite, not {value}")


def require_integer(minimum: int, /, **arguments: object) -> None:
    for name, value in arguments.items():
        if not isinstance(value, int | np.integer) or value < minimum:
            raise ValueError(f"{name} must be an integer of at least {minimum}, not {value}")


def require_probability(**arguments: float) -> None:
    for name, value in arguments.items():
        if not 0 <= value <= 1:
            raise ValueError(f"{name} must lie between 0 and 1, not {value}")


def require_interval(low: float, high: float) -> None:
    if not low < high:
        raise ValueError(f"high must exceed low, but low is {low} and high is {high}")


def require_shape(shape: tuple[int | None, ...], /, **arguments: FloatArray | IntArray) -> None:
    """Ask for finite arrays of this shape, in which None stands for any length."""
    for name, array in arguments.items():
        found = np.shape(array)
        if len(found) != len(shape) or any(
            wanted not in (None, length) for wanted, length in zip(shape, found, strict=True)
        ):
            raise ValueError(f"{name} must have shape {shape}, not {found}".replace("None", "any"))
        require_that(np.isfinite(array).all(), f"{name} must hold finite numbers only")


def require_positive_vector(**arguments: FloatArray) -> None:
    require_shape((None,), **arguments)
    for name, vector in arguments.items():
        require_that(len(vector) > 0 and min(vector) > 0, f"{name} must hold positive numbers")


def require_distribution(**arguments: FloatArray) -> None:
    require_shape((None,), **arguments)
    for name, vector in arguments.items():
        if not math.isclose(np.sum(vector), 1, rel_tol=1e-6) or min(vector) < 0:
            raise ValueError(f"{name} must be non-negative and sum to 1")


def require_covariance(**arguments: FloatArray) -> None:
    for name, matrix in arguments.items():
        if not np.allclose(matrix, np.transpose(matrix)) or np.linalg.eigvalsh(matrix)[0] <= 0:
            raise ValueError(f"{name} must be symmetric and positive definite")


def require_design(theta: FloatArray, X: FloatArray, y: FloatArray | IntArray) -> None:
    require_shape((None, None), X=X)
    n_rows, n_columns = np.shape(X)
    require_shape((n_columns,), theta=theta)
    require_shape((n_rows,), y=y)


def require_mixture(weights: FloatArray, means: FloatArray, sds: FloatArray, Y: FloatArray) -> None:
    require_distribution(weights=weights)
    require_shape((len(weights), None), means=means)
    require_shape((len(weights),), sds=sds)
    require_positive_vector(sds=sds)
    require_shape((None, np.shape(means)[1]), Y=Y)


def require_zeros_and_ones(**arguments: IntArray) -> None:
    for name, array in arguments.items():
        binary = np.equal(array, 0) | np.equal(array, 1)
        require_that(binary.all(), f"{name} must hold 0 and 1 only")


def require_below_one(**arguments: float) -> None:
    for name, value in arguments.items():
        if not 0 <= value < 1:
            raise ValueError(f"{name} must be at least 0 and below 1, not {value}")


def require_indices(length: int, /, **arguments: IntArray) -> None:
    for name, value in arguments.items():
        array = np.asarray(value)
        if array.size and (
            array.dtype.kind not in "iu" or array.min() < 0 or array.max() >= length
        ):
            raise ValueError(f"{name} must hold integers from 0 to {length - 1}")


def require_counts(length: int, /, **arguments: IntArray) -> None:
    require_shape((length,), **arguments)
    for name, counts in arguments.items():
        if min(counts) < 0 or max(counts) == 0 or np.mod(counts, 1).any():
            raise ValueError(f"{name} must hold whole numbers, none negative and not all 0")


def require_stochastic(**arguments: FloatArray) -> None:
    for name, matrix in arguments.items():
        if np.abs(np.sum(matrix, axis=1) - 1).max() > 1e-6 or np.min(matrix) < 0:
            raise ValueError(f"each row of {name} must be non-negative and sum to 1")


def require_rows_of(length: int, /, **arguments: FloatArray | IntArray) -> None:
    """Ask for a finite vector of this length, or for a batch with one in each row."""
    for name, array in arguments.items():
        require_shape((*np.shape(array)[:-1], length), **{name: array})


def require_all_positive(**arguments: float | FloatArray) -> None:
    for name, array in arguments.items():
        require_that(np.greater(array, 0).all(), f"{name} must be positive")


def require_tallies(most: float | IntArray = math.inf, /, **arguments: IntArray) -> None:
    for name, array in arguments.items():
        possible = np.equal(array, np.abs(np.rint(array))) & np.less_equal(array, most)
        require_that(possible.all(), f"{name} must hold whole numbers from 0 to the most possible")
