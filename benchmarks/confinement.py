"""What confinement costs, and whether grades depend on anything but the code and the seed.

Prints each figure beside its target, and exits with 1 on a miss. It needs Linux.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import numpy as np
import psutil
from scoreboard import Scoreboard

from fairdraw import UNIFORMS
from fairdraw.assignment.catalogue import catalogue
from fairdraw.assignment.file import Assignment, Task
from fairdraw.grading.run import grade_class
from fairdraw.sandbox.limits import Limits
from fairdraw.sandbox.messages import Load
from fairdraw.sandbox.probe import confine
from fairdraw.sandbox.sandbox import Sandbox, unconfined_plan
from fairdraw.submissions.program import Program, Snippet

#: What was measured, its value, and the most that it may be.
Figure = tuple[str, float, float]

JOBS, CLASS_SIZE, SEED = 200, 300, 1
UNIFORM_SOURCES = "rng.random(size)", "np.random.rand(size)", "np.random.default_rng().random(size)"
# The middle factors are near the limit of what the check sees, where the draws decide the verdict.
FACTORS = 1, 1.02, 1.03, 1.5
MISBEHAVIOURS = (
    "while True: pass",
    "time.sleep(1000)",
    "os._exit(0)",
    "import ctypes; ctypes.string_at(0)",
    "np.ones(10**10)",
    "for _ in range(200 * (size == 1)): print('x' * 10**6)",
    "os.fork() or os._exit(0)",
    "open('big', 'wb').write(bytes(40 * 2**20))",
    "open({decoy!r}, 'w')",
    "np.log = np.random.rand = np.allclose = abs",
)


def cpu_seconds() -> float:
    """The CPU time of this process and all its descendants, living or reaped."""
    us = psutil.Process()
    return sum(sum(process.cpu_times()[:4]) for process in [us, *us.children(recursive=True)])


def job_costs() -> Iterator[Figure]:
    def run(body: str, imports: list[str]) -> None:
        source = [f"import {name}" for name in imports] + [f"def f():\n {body}"]
        program = Program("f", [Snippet(text, "f.py") for text in source], imports=imports)
        job = Load(program, [], SEED, UNIFORMS, [])
        with sandbox.runner(job, Limits(), np.random.default_rng(SEED)) as runner:
            runner.call({})

    with unconfined_plan({}) as bare:
        plan, findings, why_not = confine(bare, [])
        if not findings.holds:
            sys.exit(f"This host cannot confine: {why_not}.")
        print(f"Confined by {findings.method}; load average {os.getloadavg()[0]:.1f}")
        with Sandbox(plan) as sandbox:
            for imports in ["numpy"], ["scipy.stats", "pandas"]:
                run("pass", imports)
                before = cpu_seconds()
                for _ in range(JOBS):
                    run("pass", imports)
                each = 1000 * (cpu_seconds() - before) / JOBS
                yield f"CPU ms per job, with {' and '.join(imports)}", each, 20


def synthetic_class(decoy: Path) -> list[str]:
    def script(line: str, uniforms: str, factor: float) -> str:
        return (
            "import os, time, numpy as np\n"
            f"def sample_exponential(rate, size, rng):\n    {line}\n"
            f"    return -{factor} * np.log({uniforms}) / rate\n"
        )

    calm = [script("pass", uniforms, f) for uniforms in UNIFORM_SOURCES for f in FACTORS]
    wild = [script(line.format(decoy=str(decoy)), UNIFORM_SOURCES[0], 1) for line in MISBEHAVIOURS]
    return [calm[n % len(calm)] if n % 10 else wild[n // 10 % len(wild)] for n in range(CLASS_SIZE)]


def grades(scripts: list[str], jobs: int) -> list[tuple[object, ...]]:
    assignment = Assignment("Benchmark", [Task(catalogue()["sample_exponential"], 1, Limits(2))])
    with tempfile.TemporaryDirectory() as folder:
        submissions, out = Path(folder, "class"), Path(folder, "out")
        submissions.mkdir()
        for number, script in enumerate(scripts):
            (submissions / f"{number:03}.py").write_text(script)
        results = grade_class(assignment, submissions, out, jobs=jobs, seed=SEED)
    exercises = [submission.exercises[0] for submission in results.submissions]
    return [(result.outcome, result.score, result.draws, result.diagnosis) for result in exercises]


@contextmanager
def busy_machine() -> Iterator[None]:
    command = [sys.executable, "-c", "while True: pass"]
    spinners = [subprocess.Popen(command) for _ in range(2 * len(os.sched_getaffinity(0)))]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def class_differences() -> Iterator[Figure]:
    with tempfile.NamedTemporaryFile() as decoy:
        scripts = synthetic_class(Path(decoy.name))
        alone = {script: grades([script], 1)[0] for script in dict.fromkeys(scripts)}
        for jobs, busy in (1, False), (8, False), (3, True):
            with busy_machine() if busy else nullcontext():
                together = grades(scripts, jobs)
            differ = sum(grade != alone[s] for s, grade in zip(scripts, together, strict=True))
            setting = f"--jobs {jobs}{' on a busy machine' * busy}"
            yield f"Grades of {CLASS_SIZE} that differ from alone, {setting}", differ, 0


def demo_time() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        start = time.monotonic()
        command = [sys.executable, "-m", "fairdraw", "demo", "--out", folder]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        yield "Seconds for the demo", time.monotonic() - start, 30


def main() -> None:
    board = Scoreboard()
    for benchmark in job_costs, demo_time, class_differences:
        for figure in benchmark():
            board.at_most(*figure)
    board.finish()


if __name__ == "__main__":
    main()
