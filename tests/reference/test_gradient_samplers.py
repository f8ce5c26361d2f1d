import numpy as np
import pytest
from scipy import integrate, linalg, stats

from fairdraw.reference.hamiltonian import hmc_step, leapfrog
from fairdraw.reference.langevin import sghmc_step, sgld_step


def pendulum(x):
    return -np.sin(x)


def test_leapfrog_follows_hamiltons_equations_to_second_order():
    exact = integrate.solve_ivp(
        lambda t, z: [z[1], pendulum(z[0])], (0, 2), [1, 0.5], rtol=1e-11, atol=1e-12
    ).y[:, -1]
    coarse, fine = (
        np.ravel(leapfrog(pendulum, np.array([1.0]), np.array([0.5]), 2 / n, n)) - exact
        for n in (100, 200)
    )
    assert np.abs(fine).max() < 1e-4
    assert coarse / fine == pytest.approx([4, 4], rel=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_leapfrog_retraces_its_path_and_leaves_its_arguments_alone(seed):
    x, p = np.random.default_rng(seed).normal(size=(2, 3))
    end, end_p = leapfrog(pendulum, x, p, 0.4, 9)
    assert not np.allclose(end, x)
    assert np.allclose(leapfrog(pendulum, end, -end_p, 0.4, 9), [x, -p])


def test_hmc_finds_the_linkage_posterior_and_never_leaves_its_support():
    def log_target(x):
        with np.errstate(invalid="ignore"):
            return (125 * np.log(2 + x) + 38 * np.log(1 - x) + 34 * np.log(x)).sum(axis=-1)

    def gradient(x):
        return 125 / (2 + x) - 38 / (1 - x) + 34 / x

    rng, x = np.random.default_rng(0), np.full((20_000, 1), 0.5)
    for step_size in [0.03] * 30 + [0.12] * 10:  # The long steps often end outside (0, 1).
        x = hmc_step(log_target, gradient, x, step_size, 3, rng)
        assert np.isfinite(log_target(x)).all()
    assert x.mean() == pytest.approx(0.6228061, abs=0.0015)


def test_hmc_reaches_a_correlated_normal_from_afar():
    law = stats.multivariate_normal([0, 0], [[1, 0.8], [0.8, 2]])
    precision, rng, x = np.linalg.inv(law.cov), np.random.default_rng(1), np.full((5000, 2), 4.0)
    for _ in range(30):
        x = hmc_step(law.logpdf, lambda x: -x @ precision, x, 0.9, 3, rng)
    distances = np.sum(x @ precision * x, axis=1)
    assert stats.kstest(distances, stats.chi2(2).cdf).pvalue > 1e-3


# Rows are N(x, 1) and the prior is N(0, 1), in each of many independent coordinates. The updates
# are then linear, so their stationary variances solve a Lyapunov equation.
ROWS, BATCH, STEP, COPIES = np.array([-1.0, 0.5, 1, 2, 2.5]), 2, 0.15, 300
MODEL = np.negative, lambda x, rows: np.sum(rows - x, axis=0), np.tile(ROWS[:, None], COPIES)
PRECISION, MEAN = len(ROWS) + 1, ROWS.sum() / (len(ROWS) + 1)
GRADIENT_VARIANCE = len(ROWS) * (len(ROWS) - BATCH) / BATCH * ROWS.var(ddof=1)


def test_sgld_has_the_law_of_its_update_which_is_wider_than_the_posterior():
    rng, path = np.random.default_rng(2), [np.full(COPIES, MEAN)]
    for _ in range(5000):
        path.append(sgld_step(*MODEL, path[-1], STEP, BATCH, rng))
    variance = (STEP + STEP**2 / 4 * GRADIENT_VARIANCE) / (1 - (1 - STEP / 2 * PRECISION) ** 2)
    assert np.mean(path) == pytest.approx(MEAN, abs=0.03)
    assert np.var(path) == pytest.approx(variance, rel=0.04)
    assert np.var(path) > 1.5 / PRECISION


def test_sghmc_has_the_law_of_its_update():
    rng, friction, path = np.random.default_rng(3), 0.6, [(np.full(COPIES, MEAN), np.zeros(COPIES))]
    for _ in range(5000):
        path.append(sghmc_step(*MODEL, *path[-1], STEP, friction, BATCH, rng))
    update = [[1, 1], [-STEP * PRECISION, 1 - friction - STEP * PRECISION]]
    noise = np.diag([0, 2 * friction * STEP + STEP**2 * GRADIENT_VARIANCE])
    covariance = linalg.solve_discrete_lyapunov(np.array(update), noise)
    assert np.mean(path, axis=(0, 2)) == pytest.approx([MEAN, 0], abs=0.03)
    assert np.var(path, axis=(0, 2)) == pytest.approx(np.diag(covariance), rel=0.07)


X = np.zeros(COPIES)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("p", lambda rng: leapfrog(pendulum, X, X[1:], 0.1, 1)),
        ("n_steps", lambda rng: hmc_step(np.sum, pendulum, X, 0.1, 0, rng)),
        ("step_size", lambda rng: sgld_step(*MODEL, X, -1, 2, rng)),
        ("batch_size", lambda rng: sgld_step(*MODEL, X, 0.1, 6, rng)),
        ("friction", lambda rng: sghmc_step(*MODEL, X, X, 0.1, 1.5, 2, rng)),
    ],
)
def test_impossible_arguments_are_named(name, call):
    with pytest.raises(ValueError, match=f"^{name} must"):
        call(np.random.default_rng(0))
