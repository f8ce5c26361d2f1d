"""Scores a question by what became of its tests, and words that for the student.

Code that has run beside a hidden test could pass it on in any later error or output. So from then
on a student reads only the judge's words, their own code and the visible tests.
"""

import builtins

from msgspec.structs import replace

from fairdraw.checks.imported import ImportedQuestion, ImportedTest
from fairdraw.judge.imported.running import CellEvent, QuestionRun, location_in
from fairdraw.reports.records import ExerciseResult, Outcome
from fairdraw.sandbox.worker.cells import comparable

_MOST_SHOWN = 3


def credit(test: ImportedTest, event: CellEvent) -> float:
    """The share of its points that a test gave."""
    ran = event.ran
    if ran.error or ran.is_slow:
        return 0.0
    if test.style == "doctest":
        expected = comparable(test.expected)
        # Doctests take True for 1, and False for 0.
        return float(ran.output in (expected, {"1": "True", "0": "False"}.get(expected)))
    if test.style != "graded cell":
        return 1.0
    if ran.warning:
        return 0.0
    try:  # In nbgrader, a number at the end of a test is the points that it gives.
        points = float(ran.output)
    except ValueError:
        return 1.0
    return points / test.points if 0 <= points < test.points else 1.0


def result_of(
    question: ImportedQuestion, question_run: QuestionRun, show_hidden: bool
) -> ExerciseResult:
    """The result out of one point."""
    whole = _result(question, question_run, tells_all=True)
    told = whole if show_hidden else _result(question, question_run, tells_all=False)
    if told == whole or whole.outcome == "passed":
        return told
    return replace(told, withheld=whole)


def _result(
    question: ImportedQuestion, question_run: QuestionRun, tells_all: bool
) -> ExerciseResult:
    brief, tests = question.brief, question.group.tests
    credits = [credit(test, event) for test, event in zip(tests, question_run.events, strict=True)]
    failures = [number for number, share in enumerate(credits) if share < 1]
    if not failures:
        said = [test.success_message for test in tests if tells_all or not test.hidden_lines]
        passed = "It passed its test." if len(tests) == 1 else f"It passed all {len(tests)} tests."
        return brief.result("passed", passed, notes=[*filter(None, said)])

    weights = [test.points if question.group.points else 1.0 for test in tests]
    score = sum(share * weight for share, weight in zip(credits, weights, strict=True))
    score = 0.0 if question.group.all_or_nothing else score / sum(weights)
    shown = [n for n in failures if tells_all or not _is_hidden(tests[n], question_run.events[n])]
    sentences = []
    if len(tests) > 1:
        sentences.append(f"It passed {len(tests) - len(failures)} of {len(tests)} tests.")
    for number in shown[:_MOST_SHOWN]:
        name = f"Test {number + 1}" if len(tests) > 1 else "The test"
        sentences.append(
            f"{name} {what_went_wrong(tests[number], question_run.events[number], tells_all)}."
        )
    if hidden := len(failures) - len(shown):
        sentences.append(
            "A hidden test failed." if hidden == 1 else f"{hidden} hidden tests failed."
        )

    errors = question_run.errors[:_MOST_SHOWN]
    result = brief.result(
        _outcome([question_run.events[number] for number in failures], errors, score),
        " ".join(sentences),
        score,
        notes=[f"Before this, {e.location or 'a cell'} {stop(e, tells_all)}." for e in errors],
        location=errors[0].location if errors else None,
    )
    if not shown:
        return result
    test, event = tests[shown[0]], question_run.events[shown[0]]
    visible = test if tells_all else test.visible()
    return replace(
        result,
        diagnosis=test.failure_message or None,
        location=event.location or result.location,
        call=visible.code.source.strip("\n") if visible else None,
    )


def _is_hidden(test: ImportedTest, event: CellEvent) -> bool:
    """Whether a failure may lie in a test's hidden part."""
    only_warned = test.style == "graded cell" and event.ran.warning and not event.ran.error
    if not test.hidden_lines or only_warned:
        return False
    lines = test.code.source.count("\n") + 1
    return not event.line or event.line > lines or event.line in test.hidden_lines


def _outcome(failures: list[CellEvent], errors: list[CellEvent], score: float) -> Outcome:
    events = [*failures, *errors]
    if not score and any(event.ran.exception == "NotImplementedError" for event in events):
        return "missing"
    return "timeout" if any(event.ran.is_slow for event in events) else "failed"


def what_went_wrong(test: ImportedTest, event: CellEvent, tells_all: bool) -> str:
    """How a test failed, in words that go on from its name."""
    ran, may_quote = event.ran, tells_all or not event.is_secret
    if ran.error or ran.is_slow:
        code = location_in(test.code, event.line).code if event.line else ""
        return stop(event, tells_all) + (f" at {_quoted(code)}" if code else "")
    if test.style == "doctest":
        expected = _quoted(comparable(test.expected))
        if may_quote or ran.output in ("True", "False"):
            return f"gave {_quoted(ran.output)}, where it should give {expected}"
        return f"did not give {expected}"
    if ran.warning:
        said = f" ({_quoted(ran.warning)})" if may_quote else ""
        return f"wrote a warning{said}, for which nbgrader gives no points"
    return f"gave {float(ran.output):g} of its {test.points:g} points"


def stop(event: CellEvent, tells_all: bool) -> str:
    """How a cell or a test stopped, in words that go on from its name."""
    ran = event.ran
    if ran.is_slow:
        return "ran out of time"
    if event.death:
        return event.death
    if tells_all or not event.is_secret:
        return f"raised {ran.error.strip().removesuffix('.')}"
    is_built_in = ran.exception.endswith("Error") and hasattr(builtins, ran.exception)
    return f"raised {ran.exception if is_built_in else 'an error'}"


def _quoted(text: str) -> str:
    text = " ".join(text.replace("`", "'").split())
    return f"`{text[:200]}{'…' if text[200:] else ''}`" if text else "nothing"
