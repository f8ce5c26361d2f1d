import numpy as np
import pytest

from fairdraw.sandbox.runner import LocalRunner


@pytest.fixture(scope="session")
def judge():
    """Judge a function in this process, on a compiled exercise."""

    def run(compiled, body, seed=1):
        theirs, ours = np.random.default_rng(seed).spawn(2)
        takes_rng = "rng" in compiled.public.brief.parameters
        with np.errstate(all="ignore"):
            return compiled.judge(LocalRunner(body, theirs if takes_rng else None), ours)

    return run
