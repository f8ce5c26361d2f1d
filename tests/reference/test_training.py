"""The models in PyTorch, against its own Jacobians and distributions."""

from importlib import import_module
from importlib.util import find_spec

import numpy as np
import pytest

pytestmark = pytest.mark.slow


@pytest.fixture
def torch(require):
    require(find_spec("torch"), "PyTorch")
    return import_module("torch")


@pytest.fixture
def training(torch):
    module = import_module("fairdraw.reference.training")
    with module.seeded(np.random.default_rng(0)):
        yield module


def test_a_flows_log_determinant_is_that_of_its_jacobian(torch, training):
    kinds = training.Planar, training.Additive, training.Affine, training.Scaling, training.Planar
    flow = training.Flow([kind() for kind in kinds])
    for weights in flow.parameters():
        weights.data.normal_(0, 0.7)
    for z in torch.randn(20, 1, 2):
        jacobian = torch.autograd.functional.jacobian(lambda z: flow(z)[0], z).reshape(2, 2)
        assert flow(z)[1].item() == pytest.approx(jacobian.slogdet()[1].item(), abs=1e-3)


def test_the_elbos_terms_are_those_of_torch_distributions(torch, training):
    laws, model = torch.distributions, training.Autoencoder(5)
    images = torch.tensor([[0.0, 1, 1, 0, 1]]).repeat(20_000, 1)
    mean, log_variance = model.encode(images)
    q = laws.Normal(mean, (log_variance / 2).exp())
    fit = laws.Bernoulli(logits=model.decoder(q.sample())).log_prob(images).sum(1).mean()
    divergence = laws.kl_divergence(q, laws.Normal(0, 1)).sum(1).mean()
    ours = [term.item() for term in model.elbo_terms(images)]
    assert ours == [pytest.approx(fit.item(), abs=0.02), pytest.approx(divergence.item(), rel=1e-4)]
