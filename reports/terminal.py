"""Results in a terminal or a CI log."""

from rich.console import Console
from rich.text import Text

from fairdraw.reports import overview
from fairdraw.reports.records import ExerciseResult, Outcome, Results, SubmissionResult
from fairdraw.reports.text import OUTCOMES, Role, counted, explanation, points, printable

_COLOURS: dict[Outcome, str] = {
    "passed": "green",
    "failed": "red",
    "missing": "yellow",
    "crashed": "red",
    "timeout": "red",
    "ungraded": "magenta",
}
_STYLES: dict[Role, str] = {
    "message": "",
    "diagnosis": "bold",
    "warning": "yellow",
    "detail": "cyan",
    "aside": "dim",
}


def print_check(console: Console, results: Results, plots: bool) -> None:
    """A self-check: its results, what it leaves for grading, and how to look into a failure."""
    [submission] = results.submissions
    print_submission(console, submission)
    for id, left in (results.at_grading or {}).items():
        _say(console, (printable(f"Checked only at grading, in {id}: {left}."), "dim"))
    if any(result.outcome not in ("passed", "missing") for result in submission.exercises):
        advice = "" if plots else " Add --html report.html to see the evidence."
        _say(console, (f"Repeat this run with --seed {results.seed}.{advice}", "dim"))


def print_submission(console: Console, submission: SubmissionResult) -> None:
    """A line for each pass, the details of everything else, and the total."""
    spaced = True
    for result in submission.exercises:
        if result.outcome == "passed" and not result.cut_short:
            _say(console, *_heading(console, result), (f"  {printable(result.message)}", "dim"))
            spaced = False
            continue
        if not spaced:
            console.line()
        _say(console, *_heading(console, result))
        for role, line in explanation(result):
            _say(console, (line, _STYLES[role]), indent=4)
        console.line()
        spaced = True
    if not spaced:
        console.line()
    _say(console, (_total(submission), "bold"))


def print_class(console: Console, results: Results) -> None:
    """How the class did, and what needs the instructor's attention."""
    size = counted(len(results.submissions), "submission")
    _say(console, (f"{printable(results.title)}: {size}", "bold"))
    if scores := overview.scores(results):
        scope = " on the exercises alone" * overview.is_unmarked(results)
        summary = (
            f"Mean {points(round(scores.mean, 2))} and median {points(scores.median)} "
            f"out of {points(scores.max_score)}{scope}; {scores.full_marks} with full marks."
        )
        _say(console, (summary, ""))
    if results.confinement and not results.confinement.holds:
        _say(console, ("Confinement did not hold: the submissions were trusted.", "bold red"))
    for concern in overview.concerns(results):
        colour = _COLOURS["ungraded"] if concern.kind == "ungraded" else "yellow"
        what = printable(f"{concern.submission.id} ({concern.scope}): {concern.reason}")
        _say(console, (f"{concern.kind.capitalize()}: ", f"bold {colour}"), (what, ""))


def _heading(console: Console, result: ExerciseResult) -> list[tuple[str, str]]:
    symbol, word = OUTCOMES[result.outcome]
    mark = "" if console.options.ascii_only else f"{symbol} "
    earned = "" if result.score is None else f" {points(result.score)}/{points(result.max_score)}"
    return [
        (f"{mark}{word}  ", f"bold {_COLOURS[result.outcome]}"),
        (printable(result.id), "bold"),
        (earned and f" {earned}", ""),
    ]


def _total(submission: SubmissionResult) -> str:
    outcomes = [result.outcome for result in submission.exercises]
    passed = f"{outcomes.count('passed')} of {len(outcomes)} passed"
    if submission.score is None:
        return f"{passed}. No total: {outcomes.count('ungraded')} could not be graded."
    return f"{passed}: {points(submission.score)} of {points(submission.max_score)} points."


def _say(console: Console, *parts: tuple[str, str], indent: int = 0) -> None:
    """Print styled, printable text. A `Text` is never read as markup."""
    line = Text()
    for words, style in parts:
        encodable = words.encode(console.encoding, "backslashreplace").decode(console.encoding)
        line.append(encodable, style)
    # A log keeps its lines whole, so that they can be searched.
    rows = line.wrap(console, max(console.width - 4, 20)) if console.is_terminal else [line]
    for number, row in enumerate(rows):
        row.rstrip()
        console.print(Text(" " * (4 if number else indent)) + row, soft_wrap=True)
