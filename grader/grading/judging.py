"""Has submissions judged, and keeps each verdict for as long as what decided it is unchanged.

An answer that was found by its name depends on its own exercise and its own call alone. Any other
depends on the whole assignment and on all the instructor's calls for that submission, since one
function earns one exercise. A verdict is stored under a digest of whichever applies.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from fairdraw.assignment.compiling import compile_all
from fairdraw.assignment.instructor_code import working_in
from fairdraw.assignment.packing import needed_files
from fairdraw.assignment.tasks import Assignment, Task
from fairdraw.grading.journal import Journal
from fairdraw.judge.confining import confined_plan
from fairdraw.judge.imported.solutions import require_solutions_to_pass
from fairdraw.judge.judge import Judge
from fairdraw.judge.pool import Pool, Progress
from fairdraw.judge.running import ungraded
from fairdraw.reports.records import Confinement, ExerciseResult
from fairdraw.sandbox.confinement.plan import Plan
from fairdraw.sandbox.installation import installed_software
from fairdraw.sandbox.sandbox import Sandbox

KILLED = ChildProcessError("its judge was killed")


class JudgedResult(Struct, frozen=True):
    """An exercise's result out of one point, and the confinement under which it was reached."""

    result: ExerciseResult
    confinement: Confinement | None


class Setup(NamedTuple):
    """What every judge needs, wherever it runs."""

    assignment: Assignment
    seed: int
    trust_submissions: bool


class Job(NamedTuple):
    """A submission, the exercises that are due for it, and the instructor's calls."""

    path: Path
    tasks: list[Task]
    calls: Mapping[str, str]


#: Each job's number and verdicts, as they come.
Finished = Generator[tuple[int, list[JudgedResult]], None, None]
#: Judges jobs, on this machine or on a cluster.
Backend = Callable[[Setup, Sequence[Job]], Finished]


class JudgeInput(NamedTuple):
    """A submission as a judge sees it. Equal ones are judged once."""

    #: The digest under which the journal keeps its files.
    files: str
    calls: tuple[tuple[str, str], ...]

    @classmethod
    def of(cls, files: str, calls: Mapping[str, str]) -> "JudgeInput":
        return cls(files, tuple(sorted(calls.items())))


class VerdictStore:
    """The journal's verdicts, for one assignment and seed."""

    def __init__(self, journal: Journal, setup: Setup, cores: int = 1) -> None:
        self._journal, self._setup = journal, setup
        keys = task_keys(setup.assignment, setup.seed, cores)
        self._task_keys = dict(zip(setup.assignment.exercises, keys, strict=True))
        self._assignment_key = _digest(sorted(self._task_keys.values()))

    def of(self, answers: JudgeInput) -> dict[str, JudgedResult]:
        """The verdicts that were reached on these answers as the assignment is now, by exercise."""
        stored, found = self._stored(answers.files), {}
        for id in self._task_keys:
            own = stored.get(self._own_key(id, answers))
            if verdict := own or stored.get(self._whole_key(id, answers)):
                found[id] = verdict
        return found

    def update(
        self, wanted: Sequence[JudgeInput], backend: Backend, progress: Progress, *, redo: bool
    ) -> dict[JudgeInput, dict[str, JudgedResult]]:
        """Judge each exercise that has no verdict that still stands, and give all the verdicts."""
        verdicts = {answers: {} if redo else self._standing(answers) for answers in wanted}
        by_files, due, jobs = defaultdict(list), [], []
        for answers, known in verdicts.items():
            by_files[answers.files].append(answers)
            tasks = [task for task in self._setup.assignment.tasks if task.exercise.id not in known]
            if tasks:
                due.append(answers)
                jobs.append(Job(self._journal.path(answers.files), tasks, dict(answers.calls)))
        if not jobs:
            return verdicts

        done = len(verdicts) - len(jobs)
        progress(done, len(verdicts))
        with closing(backend(self._setup, jobs)) as finished:
            for count, (number, new) in enumerate(finished, done + 1):
                answers, tasks = due[number], jobs[number].tasks
                for task, verdict in zip(tasks, new, strict=True):
                    verdicts[answers][task.exercise.id] = verdict
                self._store({each: verdicts[each] for each in by_files[answers.files]})
                progress(count, len(verdicts))
        return verdicts

    def _standing(self, answers: JudgeInput) -> dict[str, JudgedResult]:
        return {id: verdict for id, verdict in self.of(answers).items() if self._stands(verdict)}

    def _stands(self, verdict: JudgedResult) -> bool:
        """Whether a stored verdict may be used again, rather than judged afresh."""
        if verdict.result.grader_fault or verdict.result.needs:
            return False
        is_confined = verdict.confinement is None or verdict.confinement.holds
        return is_confined or self._setup.trust_submissions

    def _stored(self, files: str) -> dict[str, JudgedResult]:
        return self._journal.cached("verdicts", files, dict[str, JudgedResult]) or {}

    def _store(self, verdicts: Mapping[JudgeInput, dict[str, JudgedResult]]) -> None:
        """Replace the verdicts on some files, which all these answers share."""
        stored = {}
        for answers, own in verdicts.items():
            for id, verdict in own.items():
                binding = verdict.result.binding
                if binding and binding.found_by == "name":
                    stored[self._own_key(id, answers)] = verdict
                else:
                    stored[self._whole_key(id, answers)] = verdict
        self._journal.save_seed()
        self._journal.cache("verdicts", answers.files, stored)

    def _own_key(self, id: str, answers: JudgeInput) -> str:
        return _digest(self._task_keys[id], dict(answers.calls).get(id))

    def _whole_key(self, id: str, answers: JudgeInput) -> str:
        return _digest(id, self._assignment_key, answers.calls)


def from_earlier_attempt(result: ExerciseResult) -> ExerciseResult:
    """The result, saying so to the student and to the instructor."""
    note = "This answer is from an earlier attempt, since the latest has none."
    return replace(result, notes=[note, *result.notes], doubt=result.doubt or note)


def unless_overlooked(result: ExerciseResult) -> ExerciseResult:
    """No answer is no zero, while the search has a doubt about code that may be one."""
    if result.outcome != "missing" or not result.doubt:
        return result
    message = f"{result.message} The instructor must say whether other code answers it."
    return replace(result, outcome="ungraded", score=None, message=message)


def task_keys(assignment: Assignment, seed: int, cores: int = 1) -> list[str]:
    """For each task, a digest of all that decides a verdict but the submission."""
    # A student's import may fail today and work once the instructor has installed the package.
    shared = _digest(seed, installed_software(), assignment.data_digests(), assignment.exact_names)
    needed = list(needed_files(assignment, seed, cores).values())
    return [
        _digest(shared, task.exercise.id, task.fingerprint, task.exercise.folder and needed)
        for task in assignment.tasks
    ]


def judge_here(
    setup: Setup, jobs: Sequence[Job], *, cores: int, private: list[Path], afresh: bool = False
) -> Finished:
    """Judge jobs on this machine, with the `private` paths hidden from students' code."""
    assignment, seed, trust = setup
    # The working folder changes while an instructor's code runs, and other threads carry on.
    here = Path.cwd()
    with ExitStack() as stack:

        def start_pool() -> tuple[Plan, Confinement, Pool]:
            hidden = [here / path for path in private]
            confining = confined_plan(assignment, hidden, trust_submissions=trust)
            plan, confinement = stack.enter_context(confining)
            pool = stack.enter_context(closing(Pool(plan, min(cores, len(jobs)))))
            return plan, confinement, pool

        due = due_exercises(assignment, jobs)
        # That only waits for other processes, so the exercises are imported meanwhile.
        with ThreadPoolExecutor(1) as aside:
            started = aside.submit(start_pool)
            for id in due:
                assignment.exercises[id].declaration()
        plan, confinement, pool = started.result()
        require_solutions_to_pass(assignment, plan)
        judge = Judge(assignment, seed, prepare=())
        judge.parts = compile_all(assignment, due, seed, cores, afresh=afresh).values

        def attempt(number: int, sandbox: Sandbox) -> list[JudgedResult]:
            results = attempt_job(
                jobs[number]._replace(path=here / jobs[number].path), judge, sandbox
            )
            return [JudgedResult(result, confinement) for result in results]

        with closing(pool.run(attempt, len(jobs))) as finished:
            for number, verdicts in finished:
                with working_in(here):
                    yield number, verdicts or unjudged(jobs[number], KILLED)


def attempt_job(job: Job, judge: Judge, sandbox: Sandbox) -> list[ExerciseResult]:
    """Judge a job. What the grader failed on is tried once more, as trouble on a host passes."""
    results = judge.attempt_file(job.path, job.tasks, sandbox, job.calls)
    failed = [task for task, result in zip(job.tasks, results, strict=True) if result.grader_fault]
    if not failed:
        return results
    retried = judge.attempt_file(job.path, failed, sandbox, job.calls)
    again = {result.id: result for result in retried}
    return [again.get(result.id, result) for result in results]


def due_exercises(assignment: Assignment, jobs: Sequence[Job]) -> list[str]:
    due = {task.exercise.id for job in jobs for task in job.tasks}
    return [id for id in assignment.exercises if id in due]


def unjudged(job: Job, error: Exception) -> list[JudgedResult]:
    """The verdicts of a job that could not be judged."""
    return [JudgedResult(ungraded(task, error), None) for task in job.tasks]


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]
