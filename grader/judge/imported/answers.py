"""Grades one submission's imported questions, from one run of its notebook.

Of several copies of the notebook, such as the untouched one and one with the work, the best counts.
"""

from msgspec.structs import replace

from fairdraw.assignment.tasks import Task
from fairdraw.checks.brief import listed
from fairdraw.checks.imported import ImportedQuestion, TestSuite
from fairdraw.checks.seeds import derive
from fairdraw.judge.imported.running import NotebookRun, run_notebook
from fairdraw.judge.imported.scoring import result_of
from fairdraw.judge.imported.solutions import faults, limits_for, solution_run
from fairdraw.judge.imported.steps import layouts_of
from fairdraw.judge.missing_packages import with_needs
from fairdraw.judge.running import ProgramJudge
from fairdraw.reports.records import ExerciseResult
from fairdraw.sandbox.sandbox import Sandbox
from fairdraw.submissions.submission import Submission

_NOT_REACHED = (
    "The notebook took too long, or crashed too often, to get this far, so this has no score yet."
)
_LACKING = "This needs a package that this machine lacks, so it has no score yet."
_NEEDS_MENDING = "The tests themselves need mending, so this has no score yet."


class ImportedAnswers:
    def __init__(self, judge: ProgramJudge, submission: Submission, sandbox: Sandbox) -> None:
        self._judge, self._submission, self._sandbox = judge, submission, sandbox
        self._assignment = judge.assignment
        #: By source notebook: the student's run, or else what kept it from running.
        self._runs: dict[str, NotebookRun | Exception] = {}
        #: By source notebook: which of several copies was graded.
        self._choices: dict[str, str] = {}

    def result(self, task: Task) -> ExerciseResult:
        question = task.exercise
        assert isinstance(question, ImportedQuestion)
        result = self._result(question, task.show_hidden)
        if choice := self._choices.get(question.suite.name):
            return replace(result, notes=[choice, *result.notes])
        return result

    def _result(self, question: ImportedQuestion, show_hidden: bool) -> ExerciseResult:
        question_run = self._run(question.suite).questions.get(question.id)
        if not question_run:
            return question.brief.result("ungraded", _NOT_REACHED)
        # A notebook may load any package, so the want of one is never the student's fault.
        graded = with_needs(result_of(question, question_run, show_hidden), question_run.needs)
        if graded.needs and any(event.is_secret for event in question_run.events):
            # Even a package's name is the worker's word.
            graded = replace(graded, message=_LACKING)
        if graded.outcome in ("passed", "ungraded"):
            return graded
        if cause := self._faults(question.suite).get(question.id):
            doubt = f"Your solution does not pass here. {cause}"
            return question.brief.result("ungraded", _NEEDS_MENDING, doubt=doubt, grader_fault=True)
        return graded

    def _run(self, suite: TestSuite) -> NotebookRun:
        if suite.name not in self._runs:
            try:
                self._runs[suite.name] = self._best_run(suite)
            except Exception as error:
                self._runs[suite.name] = error
        if isinstance(run := self._runs[suite.name], Exception):
            raise run
        return run

    def _best_run(self, suite: TestSuite) -> NotebookRun:
        limits, seed = limits_for(suite, self._assignment), derive(self._judge.seed, "notebook")
        layouts = layouts_of(suite, self._submission)
        runs: dict[str, NotebookRun] = {}
        lost: dict[str, float] = {}
        for name, steps, files in layouts:
            runs[name] = run_notebook(suite, steps, files, limits, seed, self._sandbox)
            lost[name] = self._points_lost(suite, runs[name])
            if not lost[name]:
                break
        best = min(lost, key=lost.__getitem__)
        if others := [layout.name for layout in layouts if layout.name != best]:
            self._choices[suite.name] = f"Graded {best}, not {listed(others)}."
        return runs[best]

    def _points_lost(self, suite: TestSuite, run: NotebookRun) -> float:
        """What could not be judged might have earned nearly all its points."""
        lost = 0.0
        for task in self._assignment.tasks:
            question = task.exercise
            if not (isinstance(question, ImportedQuestion) and question.suite.name == suite.name):
                continue
            question_run = run.questions.get(question.id)
            score = None
            if question_run:
                result = result_of(question, question_run, show_hidden=False)
                score = with_needs(result, question_run.needs).score
            lost += task.points * (0.001 if score is None else 1 - score)
        return lost

    def _faults(self, suite: TestSuite) -> dict[str, str]:
        """The questions that the lecturer's own solution fails on this machine."""
        known = self._judge.solution_faults
        if suite.solution and suite.name not in known:
            run = solution_run(suite, self._assignment, self._sandbox)
            known[suite.name] = faults(suite, run, self._assignment)
        return known.get(suite.name, {})
