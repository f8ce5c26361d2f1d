"""Where a name is reused, an answer passes if it is right on either reading."""

import shutil

import pytest

PYTHON = """import numpy as np
def inv(u, rate): return -np.log(u) %s rate
def sample_exponential(rate, size, rng): return inv(rng.random(size), rate)
def inv(u, rate): return -np.log(u) %s rate
def other(u): return inv(u, 1)
"""
R = """inv <- function(u, rate) -log(u) %s rate
sample_exponential <- function(rate, size) inv(runif(size), rate)
inv <- function(u, rate) -log(u) %s rate
other <- function(u) inv(u, 1)
"""
NAMED_F = """sample_exponential <- function(rate, size) do.call(what = F, list(runif(size), rate))
F <- function(u, rate) -log(u) / rate
"""


@pytest.mark.parametrize(
    ("name", "source", "outcome", "is_literal"),
    [
        ("ada.py", PYTHON % ("/", "*"), "passed", False),
        ("ada.py", PYTHON % ("*", "/"), "passed", True),
        ("ada.py", PYTHON % ("*", "+"), "failed", False),
        ("ada.R", R % ("/", "*"), "passed", False),
        ("ada.R", R % ("*", "/"), "passed", True),
        ("ada.R", NAMED_F, "passed", True),
    ],
    ids=["reused", "mended", "wrong twice", "reused in R", "mended in R", "F is a helper"],
)
def test_the_notes_say_which_reading_counted(grade, require, name, source, outcome, is_literal):
    require(name == "ada.py" or shutil.which("Rscript"), "R")
    result, _ = grade(source, name)
    assert result.outcome == outcome
    assert any("its last value" in note for note in result.notes) == is_literal


def test_readings_that_agree_are_judged_once(grade, judge, monkeypatch):
    runs, run = [], judge.run
    monkeypatch.setattr(
        judge, "run", lambda *args, **kwargs: runs.append(1) or run(*args, **kwargs)
    )
    result, _ = grade("def sample_exponential(rate, size, rng): return rng.random(size)")
    assert (result.outcome, len(runs)) == ("failed", 1)
