"""Runs every variant of every exercise through its own check."""

from collections.abc import Iterator
from contextlib import closing, suppress
from copy import copy
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from fairdraw.assignment.instructor_code import exercise_file, working_in
from fairdraw.assignment.solutions.functions import LecturersAnswer
from fairdraw.assignment.tasks import Assignment, Task
from fairdraw.checks.compiled import Part
from fairdraw.checks.exercise import explanation
from fairdraw.judge.audit import stand_ins
from fairdraw.judge.audit.mutants import Mutant, called_code, mutants, mutants_of_document
from fairdraw.judge.audit.stand_ins import stand_in_plan, under_its_own_rules
from fairdraw.judge.judge import Judge
from fairdraw.judge.pool import Progress, run_jobs
from fairdraw.reports.records import ExerciseResult
from fairdraw.sandbox.limits import Limits
from fairdraw.sandbox.runner import fresh
from fairdraw.sandbox.sandbox import Sandbox, unconfined_plan
from fairdraw.submissions.program import Program, Snippet

Role = Literal["solution", "right answer", "template", "mistake", "mutant"]

#: Many mutants never finish, so each gets this long at most.
_MUTANT_SECONDS = 3.0


@dataclass(frozen=True)
class VariantProgram:
    """One variant of an exercise, as a program to judge."""

    task: Task
    role: Role
    name: str
    program: Program
    #: The diagnosis that a declared mistake should get.
    diagnosis: str | None = None
    mutant: Mutant | None = None


@dataclass(frozen=True)
class AuditRow:
    """A variant, and its result."""

    variant: VariantProgram
    result: ExerciseResult

    @property
    def passes_a_narrower_task(self) -> bool:
        """Whether it is a mistake that passes where an assignment asks for less: just a warning."""
        is_passing_mistake = self.variant.role == "mistake" and self.result.outcome == "passed"
        return is_passing_mistake and self.variant.task.declared.is_narrowed

    @property
    def as_it_should(self) -> bool:
        if self.passes_a_narrower_task:
            return True
        should_pass = self.variant.role in ("solution", "right answer")
        return not self.result.grader_fault and (self.result.outcome == "passed") == should_pass


@dataclass(frozen=True)
class Audit:
    """One exercise's audit. Surviving mutants and blind spots are warnings, not faults."""

    id: str
    declared: list[AuditRow]
    mutants: list[AuditRow]
    blind_spots: list[str]

    @property
    def sound(self) -> bool:
        return all(row.as_it_should for row in self.declared)


def audit(
    assignment: Assignment,
    *,
    seed: int,
    jobs: int,
    mutate: bool = True,
    progress: Progress = lambda done, total: None,
) -> list[Audit]:
    """Judge each exercise's solution, right answers, template, mistakes and perhaps mutants."""
    judge = Judge(assignment, seed)
    wary_judge = copy(judge)
    wary_judge.parts = {id: [*map(_for_right_answers, parts)] for id, parts in judge.parts.items()}
    variants = [each for task in assignment.tasks for each in declared(task)]
    if mutate:
        variants += [each for task in assignment.tasks for each in _mutants(task, judge)]

    def work(number: int, sandbox: Sandbox) -> ExerciseResult:
        variant = variants[number]
        own = wary_judge if variant.role in ("solution", "right answer") else judge
        return own.run(variant.task, variant.program, sandbox, hidden=())

    rows: dict[int, AuditRow] = {}
    with (
        stand_in_plan(assignment) as plan,
        closing(run_jobs(work, len(variants), plan, jobs)) as finished,
    ):
        for number, result in finished:
            brief = variants[number].task.exercise.brief
            lost = brief.result("ungraded", "The judge's process was killed.", grader_fault=True)
            rows[number] = AuditRow(variants[number], result or lost)
            progress(len(rows), len(variants))

    audits = {id: Audit(id, [], [], _blind_spots(parts)) for id, parts in judge.parts.items()}
    for _, row in sorted(rows.items()):
        own = audits[row.result.id]
        (own.mutants if row.variant.mutant else own.declared).append(row)
    return list(audits.values())


def _for_right_answers(part: Part) -> Part:
    compiled = replace(part.compiled, public=part.compiled.public.for_right_answers())
    return replace(part, compiled=compiled)


def _blind_spots(parts: list[Part]) -> list[str]:
    """What neither the public cases nor the hidden ones reveal."""
    checks = [part.compiled.public for part in parts]
    first, *others = (check.blind_spots() for check in checks if check.inputs())
    return [spot for spot in first if all(spot in spots for spots in others)]


def declared(task: Task) -> Iterator[VariantProgram]:
    """The variants that the exercise's author wrote, and its template."""
    exercise = task.declared
    task = under_its_own_rules(task)
    yield VariantProgram(task, "solution", "", stand_ins.program_of(exercise, exercise.solution))
    for body in exercise.right_answers:
        yield VariantProgram(
            task, "right answer", body.__name__, stand_ins.program_of(exercise, body)
        )
    template = Program(exercise.id, [Snippet(exercise.brief.template, "template")])
    yield VariantProgram(task, "template", "", template)
    for body in exercise.mistakes:
        program = stand_ins.program_of(exercise, body)
        yield VariantProgram(task, "mistake", body.__name__, program, diagnosis=explanation(body))


def _mutants(task: Task, judge: Judge) -> Iterator[VariantProgram]:
    exercise, file = task.declared, exercise_file(task.declared)
    limits = Limits(min(task.limits.cpu_seconds, _MUTANT_SECONDS), task.limits.memory_mb)
    hurried = replace(under_its_own_rules(task), limits=limits)
    if isinstance(solution := exercise.solution, LecturersAnswer):
        whole = stand_ins.program_of(exercise, solution)
        with unconfined_plan({}) as plan, Sandbox(plan) as sandbox:
            for mutant, program in mutants_of_document(whole, solution.cells, sandbox):
                yield VariantProgram(hurried, "mutant", mutant.place, program, mutant=mutant)
        return
    inputs = judge.parts[exercise.id][0].compiled.public.inputs()

    def run_solution() -> None:
        supplied = {"size": 5, "rng": np.random.default_rng(0)}
        supplied = {name: supplied[name] for name in supplied if name in exercise.parameters}
        for arguments in inputs:
            # The solution's own row reports any error.
            with suppress(Exception), working_in(exercise.folder):
                exercise.variant(exercise.solution)(**supplied | fresh(arguments))

    called = [exercise.solution.__code__, *called_code(run_solution, file and file.parent)]
    arguments = [v for case in inputs for v in case.values()]
    # A function that a case hands in, or that uses a class, is the exercise's, not the answer's.
    handed_in = {getattr(value, "__code__", None) for value in arguments}
    if exercise.brief.usage:
        handed_in.add(exercise.solution.__code__)
    for code in dict.fromkeys(called):
        if code in handed_in:
            continue
        for mutant in mutants(code):
            program = stand_ins.program_of(exercise, exercise.solution, mutant)
            yield VariantProgram(hurried, "mutant", mutant.place, program, mutant=mutant)
