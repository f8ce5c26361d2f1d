"""PyTorch and Numba have generators of their own, which are seeded and held to `may_use`."""

from importlib.util import find_spec

import pytest

from fairdraw import NORMALS, UNIFORMS
from fairdraw.sandbox.runner import Forbidden
from fairdraw.sandbox.sandbox import unconfined_plan

pytestmark = pytest.mark.slow

TORCH = "import torch\nfrom torch import distributions\n"
NUMBA = "import numba, random\n"


@pytest.fixture(scope="module")
def own_worker(under):
    """With a server of its own, since a server keeps what it has imported."""
    with unconfined_plan({}) as plan, under(plan) as caller:
        yield caller


@pytest.fixture
def call(own_worker, require):
    require(find_spec("torch") and find_spec("numba"), "PyTorch and Numba")
    return own_worker.call


@pytest.mark.parametrize(
    "source",
    [
        f"{TORCH}early = torch.rand(1)\ntorch.default_generator.manual_seed(1)\n"
        "def f(): x = torch.rand(1); torch.seed(); return torch.cat([early, x, torch.rand(1)])",
        f"{NUMBA}@numba.njit\ndef f(): return np.random.random(), random.random()",
    ],
)
def test_draws_are_a_function_of_the_seed(call, source):
    first, again, other = (list(call(source, seed=seed)) for seed in (1, 1, 2))
    assert first == again
    assert not set(first) & set(other)


@pytest.mark.parametrize(
    ("use", "name"),
    [
        ("distributions.Exponential(1.0).sample((2,))", "torch.distributions.Exponential"),
        ("distributions.Cauchy(0.0, 1.0).icdf(torch.rand(2))", "torch.distributions.Cauchy"),
        ("torch.empty(2).exponential_()", "Tensor.exponential_"),
        ("torch.randn(2)", "torch.randn"),
    ],
)
def test_pytorchs_samplers_are_refused(call, use, name):
    with pytest.raises(Forbidden, match=f"used `{name}`"):
        call(f"{TORCH}def f(): return {use}", may_use=UNIFORMS)


@pytest.mark.parametrize("use", ["np.random.exponential()", "rng.exponential()"])
def test_numbas_samplers_are_refused(call, use):
    with pytest.raises(Forbidden, match=r"used `\S+\.exponential`"):
        call(f"{NUMBA}@numba.njit\ndef f(rng): return {use}", may_use=UNIFORMS)


def test_what_is_allowed_runs(call):
    uses = "torch.rand(1), torch.randn(1), distributions.Normal(0.0, 1.0).sample((1,))"
    uses += ", distributions.Uniform(0.0, 1.0).sample((1,))"
    assert len(call(f"{TORCH}def f(): return torch.cat([{uses}])", may_use=UNIFORMS | NORMALS)) == 4
    source = f"{NUMBA}@numba.njit\ndef f(rng): return np.random.rand() + rng.random()"
    assert 0 < call(source, may_use=UNIFORMS) < 2
