"""Has submissions judged on this machine, and tells when a verdict can be used again."""

import hashlib
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from fairdraw.assignment.dependencies import digest_of
from fairdraw.assignment.instructor_code import try_solution, working_in
from fairdraw.assignment.packing import needed_files
from fairdraw.assignment.tasks import Assignment, Task
from fairdraw.grading.journal import Verdict
from fairdraw.judge.confining import confined_plan
from fairdraw.judge.judge import Judge, ungraded
from fairdraw.judge.pool import run_jobs
from fairdraw.sandbox.installation import installed_software
from fairdraw.sandbox.sandbox import Sandbox


class Job(NamedTuple):
    path: Path
    tasks: list[Task]


class Order(NamedTuple):
    """What the judges need, wherever they are. The assignment has only the tasks with work left."""

    assignment: Assignment
    seed: int
    trust_submissions: bool


#: Yields each job's number and verdicts, as they come.
Judging = Callable[[Sequence[Job]], Generator[tuple[int, list[Verdict]], None, None]]
#: Makes judges ready, or refuses before anything is written.
Judges = Callable[[Order], AbstractContextManager[Judging]]


@contextmanager
def local_judges(order: Order, *, count: int, private: Sequence[Path]) -> Iterator[Judging]:
    assignment, seed, trust = order
    # The working folder changes while an instructor's code runs, and other threads carry on.
    here = Path.cwd()
    private = [here / path for path in private]
    with ExitStack() as stack:
        confining = confined_plan(assignment, private, trust_submissions=trust)
        # The probe only waits for another process, so the exercises are compiled meanwhile.
        with ThreadPoolExecutor(1) as aside:
            probed = aside.submit(stack.enter_context, confining)
            judge = Judge(assignment, seed)
            for id, exercise in assignment.exercises.items():
                try_solution(exercise, seed, judge.parts[id])
        plan, confinement = probed.result()

        def judging(jobs: Sequence[Job]) -> Generator[tuple[int, list[Verdict]], None, None]:
            def work(number: int, sandbox: Sandbox) -> list[Verdict]:
                results = judge.attempt_file(here / jobs[number].path, jobs[number].tasks, sandbox)
                return [Verdict(result, confinement) for result in results]

            with closing(run_jobs(work, len(jobs), plan, count)) as finished:
                for number, verdicts in finished:
                    with working_in(here):
                        yield number, verdicts or unjudged(jobs[number], KILLED)

        yield judging


KILLED = ChildProcessError("its judge was killed")


def unjudged(job: Job, error: Exception) -> list[Verdict]:
    return [Verdict(ungraded(task, error), None) for task in job.tasks]


def verdict_keys(assignment: Assignment, seed: int) -> list[str]:
    """For each task, a digest of all that decides a verdict but the submission."""
    # A student's import may fail today and work once the instructor has installed the package.
    shared = hashlib.sha256(ascii((seed, installed_software())).encode())
    for name, path in assignment.data_files.items():
        shared.update(ascii(name).encode() + digest_of(path))
    needed = list(needed_files(assignment).values())
    states = [
        f"{shared.hexdigest()} {t.exercise.id} {t.fingerprint} {t.exercise.folder and needed}"
        for t in assignment.tasks
    ]
    return [hashlib.sha256(state.encode()).hexdigest() for state in states]
