"""VAEs, GANs and flows: against SciPy's derivatives and integrals, and trained on a curved law."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import differentiate, integrate, optimize, special, stats
from sklearn.metrics import log_loss

from fairdraw.exercises import autoencoders as variants
from fairdraw.exercises._network_inputs import small_network
from fairdraw.reference import flows, gan, vae
from fairdraw.reference.networks import flatten, outputs, unflatten

generators = st.integers(0, 2**32).map(np.random.default_rng)
few = settings(max_examples=5)


def assert_gradient(gradient, function, networks):
    expected = optimize.approx_fprime(
        flatten(networks), lambda theta: function(*unflatten(theta, networks))
    )
    assert flatten(gradient) == pytest.approx(expected, rel=1e-4, abs=1e-4)


def normal_average(function):
    """The mean of `function(noise)` for a single standard normal, by Hermite quadrature."""
    nodes, weights = special.roots_hermitenorm(40)
    return np.average([function(np.array([[node]])) for node in nodes], axis=0, weights=weights)


@pytest.mark.parametrize("elbo", [vae.vae_elbo, variants.sampled_divergence])
def test_the_elbo_averages_to_its_defining_integral(elbo):
    rng = np.random.default_rng(0)
    encoder, decoder = small_network(rng, 2, 3, 2), small_network(rng, 1, 3, 2)
    X = np.array([[0.7, -1.2]])
    mean, log_sd = outputs(encoder, X)[0]
    q = stats.norm(mean, np.exp(log_sd))

    def log_joint(z):
        return stats.norm.logpdf(z) + stats.norm.logpdf(X, outputs(decoder, [[z]]), 0.6).sum()

    average = normal_average(lambda noise: elbo(encoder, decoder, 0.6, X, noise))
    assert average == pytest.approx(q.expect(log_joint) + q.entropy())


@few
@given(generators)
def test_the_vae_gradient_is_the_derivative(rng):
    networks = small_network(rng, 3, 2, 4), small_network(rng, 2, 3, 3)
    data = 0.7, rng.normal(size=(4, 3)), rng.normal(size=(4, 2))
    gradient = vae.vae_gradient(*networks, *data)
    assert_gradient(gradient, lambda *networks: vae.vae_elbo(*networks, *data), networks)


@pytest.mark.parametrize(
    "variant", [variants.of_the_sampled_divergence, variants.through_the_code_alone]
)
def test_every_admitted_vae_gradient_has_the_same_mean(variant):
    rng = np.random.default_rng(0)
    model = small_network(rng, 2, 3, 2), small_network(rng, 1, 3, 2), 0.6, np.array([[0.7, -1.2]])

    def difference(noise):
        return flatten([variant(*model, noise)]) - flatten(vae.vae_gradient(*model, noise))

    assert normal_average(difference) == pytest.approx(0, abs=1e-10)


def game(rng):
    generator, discriminator = small_network(rng, 2, 3, 3), small_network(rng, 3, 4, 1)
    return generator, discriminator, rng.normal(size=(4, 3)), rng.normal(size=(6, 2))


@few
@given(generators)
def test_the_gan_losses_are_cross_entropies(rng):
    generator, discriminator, X, noise = game(rng)

    def entropy(label, points):
        D = special.expit(outputs(discriminator, points))
        return log_loss([label] * len(points), D, labels=[0, 1])

    fakes = outputs(generator, noise)
    losses = gan.gan_losses(generator, discriminator, X, noise)
    assert losses == pytest.approx((entropy(1, X) + entropy(0, fakes), entropy(1, fakes)))
    _, minimax = gan.gan_losses(generator, discriminator, X, noise, minimax=True)
    assert minimax == pytest.approx(-entropy(0, fakes))


@pytest.mark.parametrize("minimax", [False, True])
@few
@given(generators)
def test_the_gan_gradients_are_the_derivatives(minimax, rng):
    G, D, X, noise = game(rng)
    dD = gan.gan_discriminator_gradient(D, X, outputs(G, noise))
    assert_gradient([dD], lambda D: gan.gan_losses(G, D, X, noise)[0], [D])
    dG = gan.gan_generator_gradient(G, D, noise, minimax=minimax)
    assert_gradient([dG], lambda G: gan.gan_losses(G, D, X, noise, minimax=minimax)[1], [G])


def assert_layer(forward, inverse, Z):
    """The log-determinants are those of SciPy's Jacobians, and the inverse undoes both values."""
    X, log_dets = forward(Z)

    def by_columns(z):
        return forward(z.reshape(len(z), -1).T)[0].T.reshape(z.shape)

    jacobians = differentiate.jacobian(by_columns, Z.T, initial_step=0.01, maxiter=2).df
    assert log_dets == pytest.approx(np.linalg.slogdet(jacobians.T).logabsdet, abs=1e-6)
    assert np.column_stack(inverse(X)) == pytest.approx(np.column_stack([Z, -log_dets]), abs=1e-9)


@settings(max_examples=20)
@given(generators, st.integers(1, 4), st.floats(-0.99, 50))
def test_planar_layers(rng, d, gain):
    u, w, b = rng.normal(size=d), rng.uniform(0.5, 1, d), rng.normal()
    u += (gain - w @ u) * w / (w @ w)
    assert_layer(
        lambda Z: flows.planar_flow(u, w, b, Z),
        lambda X: flows.planar_flow_inverse(u, w, b, X),
        rng.normal(size=(5, d)),
    )


@settings(max_examples=20)
@given(generators, st.integers(1, 3), st.integers(1, 3))
def test_coupling_layers(rng, k, rest):
    network = small_network(rng, k, 3, 2 * rest)
    assert_layer(
        lambda Z: flows.coupling_flow(network, Z),
        lambda X: flows.coupling_flow_inverse(network, X),
        rng.normal(size=(5, k + rest)),
    )


def mass_and_mean(log_density):
    def integrand(X):
        return np.exp(log_density(X))[:, None] * np.column_stack([np.ones(len(X)), X])

    return integrate.cubature(integrand, [-25, -25], [25, 25], rtol=0, atol=1e-4).estimate


def test_a_planar_density_is_that_of_the_mapped_normals():
    U, W, b = np.array([[1, 0.5], [-0.4, 1]]), np.array([[0.8, -0.3], [1, -0.2]]), [0.5, -0.7]
    X = np.random.default_rng(0).normal(size=(200_000, 2))
    for layer in zip(U, W, b, strict=True):
        X, _ = flows.planar_flow(*layer, X)
    mass, *mean = mass_and_mean(lambda X: flows.planar_flow_log_density(U, W, b, X))
    assert mass == pytest.approx(1, abs=1e-4)
    assert mean == pytest.approx(X.mean(axis=0), abs=0.02)


def test_a_coupling_density_is_that_of_the_samples():
    rng = np.random.default_rng(0)
    networks = [small_network(rng, 1, 2, 2) for _ in range(2)]
    X = flows.sample_coupling_flow(networks, 200_000, rng)
    mass, *mean = mass_and_mean(lambda X: flows.coupling_flow_log_density(networks, X))
    assert mass == pytest.approx(1, abs=1e-4)
    assert mean == pytest.approx(X.mean(axis=0), abs=0.02)


@few
@given(generators)
def test_the_flow_gradient_is_the_derivative(rng):
    networks = [small_network(rng, k, 2, 2 * (3 - k)) for k in (1, 2, 1)]
    X = rng.uniform(-1, 1, (4, 3))
    gradient = flows.coupling_flow_gradient(networks, X)
    assert_gradient(
        gradient, lambda *nets: -flows.coupling_flow_log_density(nets, X).sum(), networks
    )


def banana(size, rng):
    a = rng.normal(size=size)
    return np.column_stack([a, rng.normal((a**2 - 1) / 2, 0.4)])


def straightened(X):
    """Independent standard normals, if the rows follow the banana's law."""
    return np.column_stack([X[:, 0], (X[:, 1] - (X[:, 0] ** 2 - 1) / 2) / 0.4])


def distance(X):
    """The root-mean-square gap between the straightened quantiles and the normal's, at worst."""
    levels = np.linspace(0.05, 0.95, 19)
    gaps = np.quantile(straightened(X), levels, axis=0).T - stats.norm.ppf(levels)
    return np.sqrt(np.mean(gaps**2, axis=1)).max()


def shortfall(log_densities, X):
    """The mean log-density lost against the truth's: the divergence, or a bound on it."""
    truth = stats.norm.logpdf(straightened(X)).sum(axis=1) - np.log(0.4)
    return truth.mean() - np.mean(log_densities)


# Another processor's rounding can send training down another path, as another seed does. So each
# limit below is well above the worst of 20 seeds, and below what the best normal law achieves.


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_no_normal_law_comes_close_to_the_banana(rng):
    X = banana(4000, rng)
    normal = stats.multivariate_normal(X.mean(axis=0), np.cov(X.T))
    assert distance(normal.rvs(4000, rng)) > 1
    assert shortfall(normal.logpdf(X), X) > 0.6


def test_the_vae_learns_the_banana(rng):
    encoder, decoder = vae.fit_vae(banana(2000, rng), 2, 0.3, rng)
    assert distance(vae.sample_vae(decoder, 0.3, 4000, rng)) < 0.7
    X = banana(4000, rng)
    elbo = vae.vae_elbo(encoder, decoder, 0.3, X, rng.normal(size=(4000, 2)))
    assert 0 < shortfall(elbo / len(X), X) < 0.45


def test_the_gan_learns_the_banana(rng):
    generator, _ = gan.fit_gan(banana(2000, rng), 2, rng)
    assert distance(gan.sample_gan(generator, 4000, rng)) < 0.7


def test_the_flow_learns_the_banana(rng):
    networks = flows.fit_coupling_flow(banana(2000, rng), 2, rng)
    assert distance(flows.sample_coupling_flow(networks, 4000, rng)) < 0.2
    X = banana(4000, rng)
    assert 0 < shortfall(flows.coupling_flow_log_density(networks, X), X) < 0.1


def network(p, q):
    return np.ones((p, 3)), np.ones(3), np.ones((3, q)), np.ones(q)


X = np.ones((4, 2))


@pytest.mark.parametrize(
    ("function", "arguments", "name"),
    [
        (vae.vae_elbo, (network(2, 4), network(2, 2), 0, X, X), "sd"),
        (vae.vae_elbo, (network(2, 2), network(2, 2), 1, X, X), "V of encoder"),
        (vae.vae_gradient, (network(2, 4), network(2, 2), 1, X, X[:3]), "noise"),
        (vae.vae_gradient, (network(2, 4), network(2, 2)[:3], 1, X, X), "decoder"),
        (vae.fit_vae, (X, 0, 1, np.random.default_rng(0)), "n_latent"),
        (gan.gan_losses, (network(2, 2), network(2, 2), X, X), "V of discriminator"),
        (gan.gan_generator_gradient, (network(1, 2), network(2, 1), X), "W of generator"),
        (gan.gan_discriminator_gradient, (network(2, 1), X, X[:0]), "fakes"),
        (gan.fit_gan, (X[:0], 2, np.random.default_rng(0)), "X"),
        (flows.planar_flow, ([1, 0], [-1, 0], 0, X), "w·u"),
        (flows.planar_flow_inverse, ([1], [1], 0, X), "X"),
        (flows.planar_flow_log_density, (X, X, [0], X), "U"),
        (flows.coupling_flow, (network(1, 3), X), "network"),
        (flows.coupling_flow_inverse, (network(2, 2), X), "X"),
        (flows.fit_coupling_flow, (X[:, :1], 2, np.random.default_rng(0)), "X"),
    ],
)
def test_impossible_arguments_are_named(function, arguments, name):
    with pytest.raises(ValueError, match=f"{name} must"):
        function(*arguments)
