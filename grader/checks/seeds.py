"""Every random stream is a one-way function of the run's seed, since a Generator shows its own."""

import hashlib
import secrets

import numpy as np
from numpy.random import Generator

#: What is handed out, or kept for self-checks, is compiled from this seed, which grades no one.
PUBLIC_SEED = -1
#: A self-check with one of these seeds draws afresh, but against the laws that were kept.
PRACTICE_SEEDS = range(10**8, 10**9)


def fresh_seed() -> int:
    """A new random seed. It has 53 bits, which any reader of JSON keeps exactly."""
    return secrets.randbits(53)


def practice_seed() -> int:
    return secrets.choice(PRACTICE_SEEDS)


def derive(seed: int, *labels: object) -> int:
    digest = hashlib.sha256("\0".join(map(str, (seed, *labels))).encode()).digest()
    return int.from_bytes(digest[:16])


def stream(seed: int, *labels: object) -> Generator:
    return np.random.default_rng(derive(seed, *labels))
