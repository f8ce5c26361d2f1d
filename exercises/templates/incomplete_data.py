"""EM for a source behind a background, and for a folded normal.

Write each function's body, and check it with `fairdraw check incomplete_data.py`.
"""

import numpy as np

# Store the maximum-likelihood estimate of a source's rate θ in `source_rate`.
#
# Ten detectors watch one source. Their `counts` are independent Poisson variables, with means
# exposureᵢ·θ + backgroundᵢ. Both `exposure` and `background` are known, and positive.
#
# Find θ to within 0.001 by EM, with the source's part of each count as the missing data.
#
# Work it out from `exposure`, `background` and `counts`: your code is also run on other
# values.
#
# Write the method yourself: a library's ready-made optimisers (`scipy.optimize`,
# `torch.optim` and the like) are refused. Helpers, such as linear algebra, special functions
# and densities, are allowed.
exposure = np.array([2.02, 2.9, 1.29, 2.9, 1.62, 1.85, 2.66, 1.82, 2.1, 1.06])
background = np.array([4.77, 3.69, 2.65, 4.94, 2.52, 3.27, 1.67, 3.02, 2.02, 2.31])
counts = np.array([14, 25, 8, 16, 16, 21, 19, 7, 20, 11])
source_rate = ...

# Store the observed information about a source's rate θ in `source_information`.
#
# Ten detectors watch one source. Their `counts` are independent Poisson variables, with means
# exposureᵢ·θ + backgroundᵢ. Both `exposure` and `background` are known, and positive.
#
# Give minus the second derivative of the counts' log-likelihood at its maximum, to within 0.1%.
# You may work it out directly, or as the complete information less the missing.
#
# Work it out from `exposure`, `background` and `counts`: your code is also run on other
# values.
exposure = np.array([2.02, 2.9, 1.29, 2.9, 1.62, 1.85, 2.66, 1.82, 2.1, 1.06])
background = np.array([4.77, 3.69, 2.65, 4.94, 2.52, 3.27, 1.67, 3.02, 2.02, 2.31])
counts = np.array([14, 25, 8, 16, 16, 21, 19, 7, 20, 11])
source_information = ...


def folded_normal_em(y, start, n_steps):
    """Fit a folded normal by EM, and return the path.

    Each of `y` is |x|, for an independent x ~ N(μ, σ²) whose sign is the missing data. `start`
    holds μ and σ², both positive. Take exactly `n_steps` steps of EM from there, at least 2.

    Return n_steps + 1 rows of (μ, σ²): `start`, and then the values after each step.
    """
    raise NotImplementedError


def folded_normal_descent(y, start, step_size, n_steps):
    """Fit a folded normal by gradient descent, and return the path.

    Each of `y` is |x|, for an independent x ~ N(μ, σ²). The loss is minus the mean of their log
    densities, as a function of μ and σ². From (μ, σ²) = `start`, subtract `step_size` times the
    loss's gradient, `n_steps` times. There are at least 2 steps, and σ² stays positive.

    Return n_steps + 1 rows of (μ, σ²): `start`, and then the values after each step.

    Write the method yourself: a library's ready-made optimisers (`scipy.optimize`,
    `torch.optim` and the like) are refused. Helpers, such as linear algebra, special functions
    and densities, are allowed.
    """
    raise NotImplementedError
