"""Checks a function that is alive in a notebook or a script."""

import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cloudpickle
from msgspec.structs import replace

from fairdraw.assignment.tasks import Assignment
from fairdraw.checks.calls import name_of
from fairdraw.checks.imported import ImportedQuestion
from fairdraw.checks.live import Verdict
from fairdraw.checks.seeds import practice_seed
from fairdraw.checks.snippets import calling
from fairdraw.errors import InputError
from fairdraw.judge.imported.running import try_tests
from fairdraw.judge.imported.scoring import result_of
from fairdraw.judge.judge import Judge
from fairdraw.judge.selfcheck import assignment_for, whole_catalogue
from fairdraw.reports.records import ExerciseResult
from fairdraw.sandbox.sandbox import self_check_sandbox
from fairdraw.submissions.code import Code
from fairdraw.submissions.documents import Cell
from fairdraw.submissions.files import File
from fairdraw.submissions.live import sources_of
from fairdraw.submissions.submission import Submission

_PICKLE = "function.pickle"
_REVIVING = f"""
def _revived():
    import os, pathlib, pickle, sys
    folder, path, stored = pickle.loads(pathlib.Path({_PICKLE!r}).read_bytes())
    os.chdir(folder)
    sys.path += path
    return pickle.loads(stored)
"""


def check(
    function: Any,
    exercise: str | None = None,
    *,
    assignment: str | Path | None = None,
    seed: int | None = None,
) -> Verdict:
    """Check a function on the exercise of its own name, or on `exercise`.

    That is looked up in `assignment`, else in the starter repository that you are working in, else
    in the catalogue. `seed` repeats an earlier check. For a variable, give its value and its name.
    For a question from Otter or nbgrader, give its name alone.
    """
    script = Path(getattr(function, "__globals__", {}).get("__file__", ""))
    sheet = assignment_for(Path(), Path(assignment) if assignment else None)
    if not sheet and script.is_file():
        sheet = assignment_for(script, None)
    if isinstance(function, str) and sheet and _is_imported(function, sheet):
        exercise = exercise or function
    if not (callable(function) or exercise):
        raise TypeError(f"check takes the function itself, not {function!r:.60}")
    sheet = (sheet or whole_catalogue()).only([exercise or getattr(function, "__name__", "")])
    if seed is None:
        seed = practice_seed()
    left = sheet.at_grading or {}
    if not sheet.tasks:
        [id], message = left, "This exercise is checked only at grading."
        result = ExerciseResult(id=id, outcome="ungraded", score=None, max_score=1, message=message)
        return Verdict(result, seed)

    [task], judge = sheet.tasks, Judge(sheet, seed)
    brief = task.exercise.brief
    at_grading = [f"Checked only at grading: {what}." for what in left.values()]
    if isinstance(task.exercise, ImportedQuestion):
        attempt = try_tests(task.exercise, sys._getframe(1).f_globals)
        result = result_of(task.exercise, attempt, show_hidden=False).for_the_student()
        return Verdict(replace(result, notes=[*result.notes, *at_grading]), seed)
    if not (callable(function) or brief.is_variable):
        raise TypeError(f"check takes the function itself, not {function!r:.60}")
    if brief.is_variable and not brief.is_judged_by_value:
        raise InputError(
            f"{brief.id} is checked by running the code that makes it. Save your work, and use"
            " the command `fairdraw check`."
        )
    if function is ...:
        return Verdict(brief.result("missing", f"{brief.id} is still the template."), seed)
    # A worker enforces the same rules as grading does, and an endless loop costs no kernel.
    with self_check_sandbox(Path.cwd()) as sandbox:
        sandbox.add_data(sheet.data_files)
        code = Code(_submission(function, task.exercise.id), sandbox.outline_r)
        [result] = judge.grade(task.exercise.id, code, sandbox).exercises
    if result.outcome == "missing" and callable(function):
        result = replace(result, message=f"{brief.id} is still the template.")
    notes = [*result.notes, *at_grading]
    if brief.sheet_data and brief.sheet_data.must_be_used:
        notes.append("This saw only the value. At grading, one that is typed in fails.")
    call = result.call and calling(result.call, task.exercise.id, name_of(function, ""))
    return Verdict(replace(result.for_the_student(), notes=notes, call=call, binding=None), seed)


def _is_imported(name: str, sheet: Assignment) -> bool:
    """Whether an exercise is taken to be one of Otter's or nbgrader's.

    A release does not know the kind of what only grading checks.
    """
    if name not in sheet.exercises:
        return name in (sheet.at_grading or {})
    return isinstance(sheet.exercises[name], ImportedQuestion)


def _submission(function: Callable[..., Any], id: str) -> Submission:
    """One whose code revives the function, with what it refers to, in the present folder."""
    try:
        stored = cloudpickle.dumps(function)
    except Exception as error:
        raise InputError(
            f"{id} uses something that cannot be copied ({error}). Save your work, and check it"
            " with the command `fairdraw check`."
        ) from None
    path = [entry for entry in sys.path if isinstance(entry, str)]
    data = pickle.dumps((str(Path.cwd()), path, stored))
    cells = [Cell(f"{_REVIVING}\n{id} = _revived()", "the notebook")]
    files = [File(_PICKLE, len(data), lambda: data)]
    sources = sources_of(function, id) if callable(function) else []
    return Submission("the notebook", files, cells=cells, sources=sources)
