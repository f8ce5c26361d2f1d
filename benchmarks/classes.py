"""A synthetic class of any size, and a way to time `fairdraw grade` on it."""

import json
import os
import subprocess
import sys
import time
import zipfile
from contextlib import suppress
from typing import NamedTuple

import psutil

ASSIGNMENT = """[exercises]
sample_exponential = 2
sample_normal = 3
logistic_log_likelihood = 3
"""


class Run(NamedTuple):
    wall: float
    #: Of the command and the judges, but not of the workers that run the code.
    cpu: float
    #: The peak of the command's own process, which holds the results and writes the reports.
    own_mb: float
    #: The peak of all its processes, each shared page counted once, as seen twice a second.
    all_mb: float


def notebook(number):
    """Every tenth is wrong in one exercise. No two are alike, so none can borrow a verdict."""
    slip = "*" if number % 10 == 0 else "/"
    cells = [
        f"import numpy as np\nSTUDENT = {number}",
        "def sample_exponential(rate, size, rng):\n"
        f"    return -np.log(rng.random(size)) {slip} rate",
        "def sample_normal(mean, sd, size, rng):\n"
        "    u, v = rng.random(size), rng.random(size)\n"
        "    return mean + sd * np.sqrt(-2 * np.log(u)) * np.cos(2 * np.pi * v)",
        "def logistic_log_likelihood(theta, X, y):\n"
        "    return np.sum(y * (X @ theta) - np.logaddexp(0, X @ theta))",
    ]
    cells = [{"cell_type": "code", "source": cell} for cell in cells]
    return json.dumps({"nbformat": 4, "cells": cells})


def write_class(folder, size):
    """An assignment, a Canvas download and a roster."""
    folder.mkdir()
    (folder / "assignment.toml").write_text(ASSIGNMENT)
    with zipfile.ZipFile(folder / "submissions.zip", "w", zipfile.ZIP_DEFLATED) as download:
        for n in range(size):
            download.writestr(f"student{n}_{1000 + n}_{90000 + n}_ps1.ipynb", notebook(n))
    rows = [f"{n:06},Student {n},{1000 + n}\n" for n in range(size)]
    (folder / "roster.csv").write_text("".join(["id,name,canvas id\n", *rows]))


def grade(folder, *options):
    command = "grade assignment.toml submissions.zip --roster roster.csv --out report"
    start, peak = time.perf_counter(), 0
    process = subprocess.Popen(
        [sys.executable, "-m", "fairdraw", *command.split(), *options],
        cwd=folder,
        stdout=subprocess.DEVNULL,
    )
    looked = start
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        time.sleep(0.01)
        if time.perf_counter() - looked > 0.5:
            looked, peak = time.perf_counter(), max(peak, _memory(process.pid))
    _, process.returncode, usage = ended
    assert process.returncode == 0
    cpu = usage.ru_utime + usage.ru_stime
    return Run(time.perf_counter() - start, cpu, usage.ru_maxrss * 1024 / 1e6, peak / 1e6)


def _memory(pid):
    total = 0
    with suppress(psutil.Error):
        for process in psutil.Process(pid), *psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                total += process.memory_full_info().pss
    return total
