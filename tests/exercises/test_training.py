"""A trained model is scored by the judge's own sums, whatever it says of itself."""

from importlib.util import find_spec

import numpy as np
import pytest

from fairdraw.assignment.file import read_assignment
from fairdraw.exercises import training
from fairdraw.publish.release import release
from fairdraw.sandbox.runner import LocalRunner

ANSWER = """
import torch
from torch import nn

class NICE(nn.Module):
    def __init__(self):
        super().__init__()
        self.net = nn.Sequential(nn.Linear(1, 12), nn.ReLU(), nn.Linear(12, 1))
        self.s = nn.Parameter(torch.zeros(2))

    def forward(self, z):
        a, b = (z * self.s.exp()).chunk(2, 1)
        return torch.cat([a, b + self.net(a)], 1), %sself.s.sum() * torch.ones(len(z))

    def fit(self, log_density, rng):
        optimiser = torch.optim.Adam(self.parameters(), 0.02)
        for step in range(%s):
            x, _ = self(torch.randn(256, 2))
            optimiser.zero_grad()
            (-self.s.sum() - log_density(x).mean()).backward()
            optimiser.step()
"""


def judged(model):
    """The result of a map that is written out in NumPy."""
    runner = LocalRunner(lambda z, log_density: model(z), None)
    return training.RealNVP.compile(0).public.judge(runner, np.random.default_rng(0), None)


def exact(z):
    return np.column_stack([z[:, 0], z[:, 1] / 2 + z[:, 0] ** 2 / 2]), np.full(len(z), -np.log(2))


def test_the_divergence_of_the_exact_map_is_0_and_of_a_normal_what_it_should_be():
    [case] = training.RealNVP.compile(0).public.cases
    z = case.arguments["z"]
    # For x = z it is E[2(z₂ − z₁²/2)² − z₂²/2] − log 2.
    for result, right in (exact(z), 0), ((z, 0 * z[:, 0]), 3 - np.log(2)):
        assert case.read(result)[1]["the KL divergence"] == pytest.approx(right, abs=0.06)
    assert judged(exact).outcome == "passed"


@pytest.mark.parametrize(
    ("model", "said"),
    [
        (lambda z: (z, 0 * z[:, 0] + 50), "`log_det`"),
        (lambda z: (z / 10, 0 * z[:, 0] - np.log(100)), "spread about the mode"),
        (lambda z: exact(np.random.default_rng(0).normal(size=z.shape)), "`log_det`"),
        (lambda z: exact(np.column_stack([abs(z[:, 0]), z[:, 1]])), "folds over"),
    ],
    ids=["a boastful determinant", "a collapse", "draws that ignore z", "half of the banana"],
)
def test_a_model_that_flatters_itself_fails(model, said):
    result = judged(model)
    assert (result.outcome, said in result.message) == ("failed", True), result.message


@pytest.mark.slow
def test_a_starter_trains_a_right_model_once_and_names_a_mistake(course, grade, require, tmp_path):
    require(find_spec("torch"), "PyTorch")
    release(course("NICE = 1"), tmp_path / "starter", "python", jobs=1)
    assert "torch" in (tmp_path / "starter" / "requirements.txt").read_text()
    starter = read_assignment(tmp_path / "starter")
    right, wrong = grade(starter, ANSWER % ("", 300), ANSWER % ("-", 300))
    assert (right.outcome, wrong.outcome) == ("passed", "failed")
    assert "wrong sign" in wrong.diagnosis
