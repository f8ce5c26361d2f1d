"""How far apart two right samplers' values may lie by rounding alone, judged from trusted draws.

Most errors are relative. The exception is a zero that comes of cancelling, such as the end of a
Brownian bridge: one program gives 0 and another 1e-16, and only the other values show the scale.
"""

import numpy as np

from fairdraw.stats.draws import FloatArray, is_single_precision


def margins_around(
    marks: FloatArray, sample: FloatArray, noise: float
) -> tuple[FloatArray, FloatArray]:
    """A value just below each of the sorted `marks` and one just above, clear of its rounding.

    `sample` is sorted and finite. `noise` is a further absolute error.
    """
    spread, size = sample[-1] - sample[0], np.abs(marks)
    # Rounding to float32 is allowed for, unless that would swallow a narrow law far from zero.
    widest = 1e-4 * spread if spread > 1e-13 * abs(sample[0]) else np.inf
    if is_single_precision(sample[:: 1 + len(sample) // 64]):
        widest = np.inf
    blur = np.minimum(1e-6 * size, widest) + 1e-14 * size + noise + error_at_zero(sample)
    is_atom = sample.searchsorted(marks, "right") - sample.searchsorted(marks) > 1
    blur += 1e-12 * is_atom * (np.median(np.abs(sample)) or 1.0)
    return _between_singles(marks - blur, -1, widest), _between_singles(marks + blur, 1, widest)


@np.errstate(all="ignore")
def _between_singles(edges: FloatArray, side: int, widest: float) -> FloatArray:
    """Move edges outwards to halfway between two float32 values, so no rounding crosses them."""
    single = edges.astype(np.float32)
    beyond = np.nextafter(single, np.float32(side * np.inf))
    halfway = (single.astype(float) + beyond) / 2
    return np.where(abs(beyond - single) < 100 * widest, halfway, edges)


def error_at_zero(values: FloatArray) -> float:
    """How far from zero a value may lie that should be zero, or 0 if none of these should be."""
    finite = values[np.isfinite(values)]
    sizes = np.abs(finite).astype(float)
    largest = sizes.max(initial=0)
    if not largest:
        return 0.0
    eps = 2.0**-23 if is_single_precision(finite[:: 1 + len(finite) // 64]) else 2.0**-52
    limit = eps**0.75 * largest
    errors, others = sizes[(sizes > 0) & (sizes <= limit)], sizes[sizes > limit]
    # Errors cluster near the last digit of the largest value, with a gap above them. A law that
    # spans many orders of magnitude has no such gap.
    has_gap = np.count_nonzero(others < eps**0.55 * largest) <= 2
    is_noisy = len(errors) > 0 and np.median(errors) > eps**1.3 * largest
    if not has_gap or (len(errors) and not is_noisy) or len(others) == len(sizes):
        return 0.0
    # Float32 code errs by more. The cap keeps a zero apart from small values beside large ones.
    return float(max(limit, min(1e-5 * np.median(others), 1e-3)))


def cancelled(columns: FloatArray) -> FloatArray:
    """For each column that holds nothing but zero and its errors, their bound. For others, 0."""
    error = error_at_zero(columns.ravel())
    sizes = np.abs(columns)
    eps = 2.0**-23 if is_single_precision(columns) else 2.0**-52
    is_tiny = sizes.max(axis=0) <= eps**0.75 * sizes[np.isfinite(sizes)].max(initial=0)
    # Cancelling is sometimes exact, which tells it from a quantity that is merely small.
    return np.where(is_tiny & (sizes.min(axis=0) == 0), error, 0.0)
