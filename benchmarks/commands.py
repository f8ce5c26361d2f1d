"""Times every command and public function on a small input and a large one, to show the worst.

Small is one exercise and a class of 5. Large is by default every fifth exercise of the catalogue,
or a class of 500 on three exercises. Nothing here has a target of its own.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from classes import write_class
from scipy import stats
from scoreboard import print_heading, print_row

import fairdraw
from fairdraw.assignment.catalogue import topics

R_ANSWERS = Path(__file__).resolve().parents[1] / "tests/exercises/r/answers"
# Trained models are set in PyTorch, so they have no answer in R. `training.py` times them.
EXERCISES = [each.id for topic in topics() if topic.name != "training" for each in topic.exercises]
COURSE = 'roster = "roster.csv"\n[items.ps1]\nweight = 100\nresults = "report"\n'
COMMANDS = [
    "list",
    "show sample_poisson",
    "new course",
    "release sheet.toml --out starter",
    "check answers.R --assignment sheet.toml",
    "audit sheet.toml",
    "export gradescope sheet.toml --out gradescope.zip",
    "export prairielearn sheet.toml --out question --image course/grader",
    "export classroom50 sheet.toml --out classroom",
    "grade assignment.toml submissions.zip --roster roster.csv --out report",
    "replay report 000003",
    "similarity assignment.toml report --out alike",
    "gradebook course.toml",
    "fill report lms.csv --column ps1 --out-of 100 --out upload.csv",
    "feedback report --out feedback.zip",
    "demo",
]


def write_course(folder, students, ids):
    write_class(folder, students)
    (folder / "sheet.toml").write_text("\n".join(["[exercises]", *(f"{id} = 1" for id in ids)]))
    (folder / "answers.R").write_text("\n".join(p.read_text() for p in sorted(R_ANSWERS.iterdir())))
    (folder / "course.toml").write_text(COURSE)
    rows = [f"{number:06},Student {number},\n" for number in range(students)]
    (folder / "lms.csv").write_text("".join(["id,name,ps1\n", *rows]))


def run(command, folder):
    line = [sys.executable, "-m", "fairdraw", *command.split()]
    done = subprocess.run(line, cwd=folder, capture_output=True, text=True)
    assert not done.returncode, (command, done.stdout[-2000:], done.stderr)


def draws(size):
    values = np.random.default_rng(0).weibull(1.5, size)
    return lambda: fairdraw.check_draws(values, stats.weibull_min(1.5), seed=0)


def sampler(dimensions):
    law = stats.multivariate_normal(np.zeros(dimensions), np.eye(dimensions) + 0.5)
    return lambda: fairdraw.check_sampler(law.rvs, law, seed=0)


def kernel(dimensions):
    def step(x, rng):
        new = x + rng.standard_normal(dimensions) / dimensions**0.5
        return new if np.log(rng.random()) < (x @ x - new @ new) / 2 else x

    def target(size, rng):
        return rng.standard_normal((size, dimensions))

    return lambda: fairdraw.check_kernel(step, target, seed=0)


def sample_exponential(rate, size, rng):
    return -np.log(rng.random(size)) / rate


def metropolis_step(log_target, x, step_size, rng):
    new = x + step_size * rng.standard_normal(np.shape(x))
    return new if np.log(rng.random()) < log_target(new) - log_target(x) else x


FUNCTIONS = {
    "`check_draws`: 1,000 and 5,000,000 draws": (draws(1000), draws(5_000_000)),
    "`check_sampler`: 2 and 30 dimensions": (sampler(2), sampler(30)),
    "`check_kernel`: 1 and 30 dimensions": (kernel(1), kernel(30)),
    "`check`: a sampler and a kernel": (
        lambda: fairdraw.check(sample_exponential),
        lambda: fairdraw.check(metropolis_step),
    ),
}


def seconds(action, *arguments):
    start, before = time.perf_counter(), sum(os.times()[:4])
    verdict = action(*arguments)
    assert verdict is None or verdict, verdict
    return f"{time.perf_counter() - start:.2f} ({sum(os.times()[:4]) - before:.2f})"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=500)
    parser.add_argument("--every", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        small, large = Path(temporary, "small"), Path(temporary, "large")
        os.environ["XDG_CACHE_HOME"] = str(Path(temporary, "cache"))
        write_course(small, 5, ["sample_exponential"])
        write_course(large, options.students, EXERCISES[2 :: options.every])
        print_heading("Command", "Small: seconds (CPU)", "Large: seconds (CPU)")
        for command in COMMANDS:
            name = " ".join(command.split()[: 1 + command.startswith("export")])
            print_row([f"`{name}`", *(seconds(run, command, place) for place in (small, large))])
        for name, actions in FUNCTIONS.items():
            print_row([name, *map(seconds, actions)])
