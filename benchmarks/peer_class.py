"""One assignment for three graders, and a synthetic class in which no two programs are alike."""

import random
from dataclasses import dataclass

#: The tests as an instructor would write them for Otter or nbgrader.
TESTS = {
    "sample_exponential": """\
import numpy as np
from scipy import stats
draws = np.asarray(sample_exponential(0.4, 10_000, np.random.default_rng(0)))
assert draws.shape == (10_000,)
assert stats.kstest(draws, stats.expon(scale=1 / 0.4).cdf).pvalue > 0.01
""",
    "sample_poisson": """\
import numpy as np
from scipy import stats
draws = np.asarray(sample_poisson(4.0, 10_000, np.random.default_rng(0))).astype(int)
expected = np.append(stats.poisson(4).pmf(range(11)), stats.poisson(4).sf(10)) * 10_000
assert stats.chisquare(np.bincount(draws.clip(0, 11), minlength=12), expected).pvalue > 0.01
""",
    "logistic_log_likelihood": """\
import numpy as np
rng = np.random.default_rng(0)
theta, X, y = rng.normal(size=3), rng.normal(size=(50, 3)), rng.integers(2, size=50)
expected = y @ X @ theta - np.logaddexp(0, X @ theta).sum()
assert np.allclose(logistic_log_likelihood(theta, X, y), expected)
""",
}

_EXPONENTIAL = "def sample_exponential(rate, size, rng):\n    NAME = %s\n    return %s"
_POISSON = """\
def sample_poisson(rate, size, rng):
    NAME = []
    for _ in range(size):
        count, total = %d, math.log(UNIFORM)
        while total > -rate:
            count, total = count + 1, total + math.log(UNIFORM)
        NAME.append(count)
    return %s"""
_LOGISTIC = "def logistic_log_likelihood(theta, X, y):\n    NAME = X @ theta\n    return %s"

#: For each exercise, the right answers and the wrong ones.
_ANSWERS = {
    "sample_exponential": (
        [
            _EXPONENTIAL % ("rng.random(size)", "-np.log(1 - NAME) / rate"),
            _EXPONENTIAL % ("np.random.rand(size)", "-np.log(NAME) / rate"),
            _EXPONENTIAL % ("rng.uniform(size=size)", "[-math.log(u) / rate for u in NAME]"),
        ],
        [
            _EXPONENTIAL % ("rng.random(size)", "-np.log(NAME) * rate"),
            _EXPONENTIAL % ("np.random.default_rng(1).random(size)", "-np.log(NAME) / rate"),
            _EXPONENTIAL % ("(np.arange(size) + 0.5) / size", "-np.log(NAME) / rate"),
            _EXPONENTIAL % ("rng.exponential(1 / rate, size)", "NAME"),
        ],
    ),
    "sample_poisson": (
        [
            (_POISSON % (0, "np.array(NAME)")).replace("UNIFORM", "rng.random()"),
            (_POISSON % (0, "NAME")).replace("UNIFORM", "rng.uniform()"),
            (_POISSON % (0, "NAME")).replace("UNIFORM", "np.random.rand()"),
        ],
        [
            (_POISSON % (1, "NAME")).replace("UNIFORM", "rng.random()"),
            (_POISSON % (0, "sorted(NAME)")).replace("UNIFORM", "rng.random()"),
        ],
    ),
    "logistic_log_likelihood": (
        [
            _LOGISTIC % "np.sum(y * NAME - np.logaddexp(0, NAME))",
            _LOGISTIC % "-np.logaddexp(0, (1 - 2 * y) * NAME).sum()",
        ],
        [
            _LOGISTIC % "np.mean(y * NAME - np.logaddexp(0, NAME))",
            _LOGISTIC % "np.sum(np.logaddexp(0, NAME) - y * NAME)",
        ],
    ),
}
IMPORTS = "import math\nimport numpy as np"


@dataclass(frozen=True)
class Student:
    id: str
    #: Each exercise's code, and whether it is right.
    code: dict[str, str]
    is_right: dict[str, bool]


def synthetic_class(size: int, wrong_share: float = 0.25) -> list[Student]:
    choose, students = random.Random(2026), []
    for number in range(size):
        is_right = {id: choose.random() >= wrong_share for id in _ANSWERS}
        code = {
            id: choose.choice(right if is_right[id] else wrong).replace("NAME", f"values_{number}")
            for id, (right, wrong) in _ANSWERS.items()
        }
        students.append(Student(f"s{number:04}", code, is_right))
    return students
