"""Answers that a script leaves in a variable.

Write each function's body, and check it with `fairdraw check variables.py`.
"""

import numpy as np

# Store at least 10,000 standard normal draws in `normals_by_rejection`.
#
# Make them by rejection from the Laplace density g(x) = exp(−|x|) / 2.
#
# Use only uniform and exponential and laplace draws (`rng.random`, `rng.uniform`,
# `rng.integers`, `rng.exponential`, `rng.laplace` and the like), and your own functions in
# the same submission. A library's other samplers and quantile functions are refused. Within
# that, any exact method passes.
normals_by_rejection = ...

# Store the maximum-likelihood estimate of θ in `linkage_mle`, to within 0.001.
#
# In the genetic linkage model, the four `counts` are multinomial, with probabilities ½ + θ/4,
# (1 − θ)/4, (1 − θ)/4 and θ/4. Use any method.
#
# Work it out from `counts`: your code is also run on other values.
counts = np.array([125, 18, 20, 34])
linkage_mle = ...
