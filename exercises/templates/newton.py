"""Newton's method, with a line search.

Write each function's body, and check it with `fairdraw check newton.py`.
"""

import numpy as np


def newton(f, gradient, hessian, x0, n_steps, alpha, beta):
    """Minimise a strictly convex function by Newton's method with backtracking; return the path.

    `x0` is a NumPy array of shape (d,). `f(x)` returns a number, `gradient(x)` an array of shape
    (d,) and `hessian(x)` one of shape (d, d). Here 0 < alpha < ½ and 0 < beta < 1, and the steps
    end before x reaches the minimum. Starting from x = x0, do this `n_steps` times:

    1. Solve hessian(x) · Δ = −gradient(x) for the direction Δ.
    2. Let s be the first of 1, beta, beta², … for which
       f(x + s·Δ) ≤ f(x) + alpha · s · (gradient(x) @ Δ).
    3. Set x ← x + s·Δ.

    Return an array of shape (n_steps + 1, d): `x0`, and then x after each step. For full marks,
    cope with an `f` that returns NaN outside its domain. Such a value does not meet the condition.
    """
    raise NotImplementedError
