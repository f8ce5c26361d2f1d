"""Runs an instructor's code: imports it, compiles its exercises, and tries their solutions.

It runs in the assignment's folder, wherever the command was typed, and within limits of time and
memory. An error in it is reported as bad input, by its file and line.
"""

import ast
import sys
import threading
import traceback
from collections.abc import Iterable, Iterator
from contextlib import chdir, contextmanager
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from fairdraw.assignment.catalogue import exercises_in
from fairdraw.assignment.dependencies import noting_reads
from fairdraw.assignment.limiting import OverLimit, limited
from fairdraw.checks.calls import show_call
from fairdraw.checks.compiled import Checkable, Compiled, Part
from fairdraw.checks.exercise import Exercise
from fairdraw.checks.seeds import stream
from fairdraw.errors import InputError, require_file
from fairdraw.reports.records import ExerciseResult
from fairdraw.sandbox.limits import Limits
from fairdraw.sandbox.runner import Arguments, LocalRunner, RemoteFunction
from fairdraw.sandbox.worker.plain import plain

_FILE_PREFIX = "fairdraw_exercise_file_"
_KINDS = "deterministic", "estimator", "kernel", "resampler", "sampler", "variable"


#: A process has one working folder, so its threads take turns.
_turn = threading.RLock()


@contextmanager
def working_in(folder: Path | None) -> Iterator[None]:
    """Change to `folder` for a while. Without one, nothing changes and nobody waits."""
    if folder is None:
        yield
    else:
        with _turn, chdir(folder):
            yield


def import_exercise_file(path: Path, folder: Path, limits: Limits | None = None) -> ModuleType:
    """Import an instructor's file, which may import its neighbours, and works in `folder`."""
    spec = spec_from_file_location(_FILE_PREFIX + path.stem, require_file(path).resolve())
    if not spec or not spec.loader:
        raise InputError(f"{path}: an exercise file must be a .py file.")
    module = sys.modules[spec.name] = module_from_spec(spec)
    if (beside := str(path.resolve().parent)) not in sys.path:
        sys.path.append(beside)
    folder = folder.resolve()
    with blaming(path), noting_reads(path), working_in(folder), limited(limits or Limits()):
        spec.loader.exec_module(module)
    _refuse_reused_names(path)
    for exercise in exercises_in(module):
        exercise.folder = folder
    if not exercises_in(module):
        raise InputError(f"{path}: it declares no exercise, as @sampler and the like do.")
    return module


def _refuse_reused_names(path: Path) -> None:
    """Refuse a later function of an exercise's name, which would take its place unseen."""
    lines: dict[str, int] = {}
    for node in ast.parse(path.read_bytes()).body:
        if isinstance(node, ast.FunctionDef):
            if node.name in lines:
                raise InputError(
                    f"{path}, line {node.lineno}: {node.name} is already the name of the exercise"
                    f" on line {lines[node.name]}. Give this function another."
                )
            if any(map(_declares_exercise, node.decorator_list)):
                lines[node.name] = node.lineno


def _declares_exercise(decorator: ast.expr) -> bool:
    if not isinstance(decorator, ast.Call):
        return False
    return ast.unparse(decorator.func).rpartition(".")[2] in _KINDS


def exercise_file(exercise: Exercise) -> Path | None:
    """The instructor's file that declares the exercise, or None if it comes from a pack."""
    own = exercise.solution.__module__.startswith(_FILE_PREFIX)
    return _source(exercise) if own else None


def solution_in_document(exercise: Checkable) -> RemoteFunction | None:
    """The exercise's solution, if that is in a lecturer's document and so runs in a worker."""
    if isinstance(exercise, Exercise) and isinstance(exercise.solution, RemoteFunction):
        return exercise.solution
    return None


def compile_parts(exercise: Checkable, seed: int) -> list[Part]:
    if not isinstance(exercise, Exercise):
        return exercise.parts(seed)
    failure = f"{exercise.id} cannot be compiled"
    if exercise.altered_by:
        failure += " as the assignment sets it"
    try:
        with running(exercise, failure):
            return exercise.parts(seed)
    except InputError as error:
        if isinstance(error.__cause__, OverLimit) or solution_in_document(exercise):
            raise
        # If one case alone is enough to cause it, that makes the better message.
        for case in exercise.all_cases:
            call = "" if callable(case) else f", in the case {show_call(exercise.brief, case)}"
            with running(exercise, failure + call):
                exercise.with_cases([case]).compile(seed)
        raise


@contextmanager
def running(exercise: Exercise, failure: str) -> Iterator[None]:
    """A context for an exercise's code: in its folder, with errors laid on the file at fault."""
    if solution := solution_in_document(exercise):
        try:
            yield
        except InputError:  # Its worker has the limits, and has said where it went wrong.
            raise
        except Exception as error:
            cause = str(error).removesuffix(".")
            raise InputError(f"{solution.location}: {failure}: {cause}.") from error
    elif file := exercise_file(exercise):
        line = exercise.solution.__code__.co_firstlineno
        with (
            blaming(file, f"{failure}: ", line),
            noting_reads(file),
            working_in(exercise.folder),
            limited(exercise.limits),
        ):
            yield
    elif exercise.altered_by:
        with blaming(exercise.altered_by, f"{failure}: "), limited(exercise.limits):
            yield
    elif not exercise.solution.__module__.startswith("fairdraw.exercises."):
        with blaming(_source(exercise), f"{failure}: "), limited(exercise.limits):
            yield
    else:
        yield


@contextmanager
def judging(exercise: Checkable, folder: Path | None) -> Iterator[None]:
    """A context for a check: in `folder`, with limits on each call of an instructor's code."""
    if not (isinstance(exercise, Exercise) and exercise_file(exercise)):
        with working_in(folder):
            yield
        return
    try:
        with working_in(folder), limited(exercise.limits, is_judging=True):
            yield
    except OverLimit:
        with blaming(_source(exercise), f"{exercise.id} cannot be checked: "):
            raise


def _source(exercise: Exercise) -> Path:
    return Path(exercise.solution.__code__.co_filename)


@contextmanager
def blaming(path: Path, context: str = "", line: int | None = None) -> Iterator[None]:
    """Report an error in an instructor's file as bad input, by its line, or else this `line`."""
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if Path(frame.filename) == path.resolve()]
        cause = str(error)
        if isinstance(error, SyntaxError) and error.filename == str(path.resolve()):
            lines, cause = [error.lineno], error.msg
        if lines:
            line = lines[-1]
        where = f"{path}, line {line}" if line else path
        if not isinstance(error, OverLimit):
            cause = f"{type(error).__name__}: {cause}"
        raise InputError(f"{where}: {context}{cause}") from error


def try_solutions(exercises: Iterable[Checkable], seed: int) -> None:
    for exercise in exercises:
        try_solution(exercise, seed)


def try_solution(exercise: Checkable, seed: int, parts: list[Part] | None = None) -> None:
    """Refuse an exercise that its own solution fails. `parts` spares compiling it."""
    if not isinstance(exercise, Exercise):
        return
    solution = solution_in_document(exercise)
    file = solution.location if solution else exercise.altered_by or exercise_file(exercise)
    if not file:
        return
    for part in parts or compile_parts(exercise, seed):
        failure = f"the solution of {exercise.id} does not pass {part.name or 'its own check'}"
        with running(exercise, failure):
            result = judge_solution(exercise, part.compiled, seed)
        if result.outcome != "passed":
            hint = " If it is not meant to be judged so, state its `kind`." if solution else ""
            raise InputError(f"{file}: {failure}. {result.message}{hint}")


def judge_solution(exercise: Exercise, check: Compiled[Any], seed: int) -> ExerciseResult:
    """Judge the solution in this process: a worker is slower to start than most checks."""

    class Solution(LocalRunner):
        def call(self, arguments: Arguments, **options: Any) -> Any:
            with working_in(exercise.folder):
                return plain(super().call(arguments, **options))

    own = stream(seed, exercise.id, "solution") if "rng" in exercise.brief.parameters else None
    # Agreeing with itself would let a solution pass that does not follow its law.
    wary = Compiled(check.public.for_right_answers(), check.private)
    return wary.judge(
        Solution(exercise.as_answer(exercise.solution), own), stream(seed, exercise.id, "rehearsal")
    )
