"""Synthetic answers in Python and R, each long enough to be listed if it is copied."""

import pytest

from fairdraw.assignment.catalogue import catalogue
from fairdraw.assignment.tasks import assignment_of
from fairdraw.lms.downloads import latest_uploads, read_download
from fairdraw.similarity.comparing import compare_class

PYTHON = """\
import numpy as np

def sample_gamma(shape, rate, size, rng):
    out, tries = [], 0
    cut = np.e / (np.e + shape)
    while len(out) < size:
        u, v = rng.random(2)
        tries += 1
        if u < cut:
            x = (u / cut) ** (1 / shape)
            keep = v <= np.exp(-x)
        else:
            x = 1 - np.log((1 - u) / (1 - cut))
            keep = v <= x ** (shape - 1)
        if keep and x > 0.0:
            out.append(x / rate)
    print('<b>rate', size / tries)
    return np.array(out)
"""
R = """\
sample_gamma <- function(shape, rate, size) {
  out <- numeric(size); done <- 0
  cut <- exp(1) / (exp(1) + shape)
  while (done < size) {
    u <- runif(1); v <- runif(1)
    if (u < cut) {
      x <- (u / cut)^(1 / shape)
      keep <- v <= exp(-x)
    } else {
      x <- 1 - log((1 - u) / (1 - cut))
      keep <- v <= x^(shape - 1)
    }
    if (keep && x > 0) {
      done <- done + 1
      out[done] <- x / rate
    }
  }
  out
}
"""


@pytest.fixture(scope="session")
def answers():
    return {"py": PYTHON, "R": R}


@pytest.fixture
def folder(tmp_path):
    """Writes a class: these files, and some `others` that each hold one line of their own."""

    def folder(files, others=0):
        files = files | {f"other{n}.py": f"x = {n}" for n in range(others)}
        (tmp_path / "class").mkdir()
        for name, text in files.items():
            (tmp_path / "class" / name).write_text(text, "utf-8")
        return tmp_path / "class"

    return folder


@pytest.fixture
def compare(folder):
    def compare(files, others=0, assignment=None, **options):
        assignment = assignment or assignment_of("Set 1", [catalogue()["sample_exponential"]])
        with read_download(folder(files, others)) as found:
            return compare_class(assignment, latest_uploads(found), **options)

    return compare
