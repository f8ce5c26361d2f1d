"""Trained models: the cost of judging one, and each variant on 20 seeds. It needs PyTorch."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from estimators import cpu_of
from scoreboard import Scoreboard

from fairdraw.assignment.catalogue import exercises_in
from fairdraw.exercises import training
from fairdraw.sandbox.runner import LocalRunner

SEEDS = 20

ANSWER = """
import torch
from torch import nn

class RealNVP(nn.Module):
    def __init__(self):
        super().__init__()
        layers = [nn.Sequential(nn.Linear(1, 32), nn.Tanh(), nn.Linear(32, 2)) for _ in range(4)]
        self.nets = nn.ModuleList(layers)

    def forward(self, z):
        (a, b), log_det = z.chunk(2, 1), 0
        for net in self.nets:
            s, t = net(a).chunk(2, 1)
            a, b, log_det = b * s.tanh().exp() + t, a, log_det + s.tanh()
        return torch.cat([a, b], 1), log_det

    def fit(self, log_density, rng):
        optimiser = torch.optim.Adam(self.parameters(), 0.003)
        for step in range(2000):
            x, log_det = self(torch.randn(256, 2))
            optimiser.zero_grad()
            (-log_det.mean() - log_density(x).mean()).backward()
            optimiser.step()
"""
ONCE = "RealNVP().fit(lambda x: -x[:, 0] ** 2 / 2 - 2 * (x[:, 1] - x[:, 0] ** 2 / 2) ** 2, None)"


def cost(board):
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "class").mkdir()
        (folder / "class/ada.py").write_text(f"{ANSWER}\n{ONCE}")
        (folder / "a.toml").write_text("[exercises]\nRealNVP = 1")
        once = cpu_of([sys.executable, "class/ada.py"], folder)
        command = [sys.executable, "-m", "fairdraw", "grade", "a.toml", "class", "--jobs", "1"]
        whole = cpu_of([*command, "--out", "out"], folder)
        assert '"passed"' in (folder / "out/results.json").read_text()
        board.at_most(f"all of `grade` ÷ the student's own script ({once:.1f} s)", whole / once, 2)


def on_many_seeds(board):
    """One training for each seed. A verdict of failure takes several, which must all miss."""
    for exercise in exercises_in(training):
        cases = [exercise.compile(seed).public.cases[0] for seed in range(SEEDS)]
        for body in exercise.solution, *exercise.right_answers, *exercise.mistakes:
            runs = []
            for seed, case in enumerate(cases):
                runner = LocalRunner(exercise.variant(body), np.random.default_rng(seed))
                runs.append(case.read(runner.call(case.arguments))[1])
            met = [all(each.is_met(run) for each in cases[0].requirements) for run in runs]
            divergences = [run["the KL divergence"] for run in runs]
            name = f"{body.__name__} (KL {min(divergences):.3f} to {max(divergences):.3f})"
            wrong = met.count(body in exercise.mistakes)
            board.at_most(f"{name}: runs on the wrong side, of {SEEDS}", wrong, 0)


if __name__ == "__main__":
    board = Scoreboard()
    cost(board)
    on_many_seeds(board)
    board.finish()
