"""CPU seconds to check each exercise's plain, loop-written right answer, and to compile it.

The answer runs in a worker, as a student's would, and its time is counted with the judge's.
"""

import statistics
import time

import psutil
from scoreboard import Scoreboard, print_heading, print_row

from fairdraw.assignment.catalogue import catalogue
from fairdraw.assignment.file import assignment_from, assignment_of
from fairdraw.checks.kernels.exercise import KernelExercise
from fairdraw.judge.audit.audit import stand_in_plan
from fairdraw.judge.audit.stand_ins import program_of
from fairdraw.judge.judge import Judge
from fairdraw.sandbox.sandbox import Sandbox


def cpu_so_far():
    """This process's time, the fork server's, and that of the workers that it has reaped."""
    return time.process_time() + sum(sum(c.cpu_times()[:4]) for c in psutil.Process().children())


def measure(exercise, sandbox):
    start = cpu_so_far()
    judge = Judge(assignment_of("", [exercise]), seed=1)
    compiled = cpu_so_far()
    program = program_of(exercise, exercise.right_answers[0])
    result = judge.run(judge.assignment.tasks[0], program, sandbox, hidden=())
    assert result.outcome == "passed", result.message
    return cpu_so_far() - compiled, compiled - start


if __name__ == "__main__":
    exercises = catalogue()
    with stand_in_plan(assignment_from(None)) as plan, Sandbox(plan) as box:
        measure(exercises["lcg"], box)  # Warms the server.
        times = {id: measure(exercise, box) for id, exercise in exercises.items()}

    print_heading("Slowest exercises", "Check (s)", "Compile, once a run (s)")
    for id in sorted(times, key=times.get, reverse=True)[:8]:
        print_row([id, *(f"{seconds:.2f}" for seconds in times[id])])
    print()
    checks = {id: check for id, (check, _) in times.items()}
    kernels = [checks[id] for id in checks if isinstance(exercises[id], KernelExercise)]
    board = Scoreboard()
    board.at_most(f"seconds to check, worst of {len(checks)}", max(checks.values()), 10)
    board.at_most("seconds to check, median", statistics.median(checks.values()), 1)
    board.at_most(f"seconds to check a kernel, worst of {len(kernels)}", max(kernels), 10)
    board.finish()
