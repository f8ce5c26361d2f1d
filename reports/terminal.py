"""Results in a terminal or a CI log."""

from collections import Counter
from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from fairdraw.reports import overview
from fairdraw.reports.records import (
    ExerciseResult,
    Move,
    Outcome,
    Results,
    Similarity,
    SubmissionResult,
)
from fairdraw.reports.text import (
    OUTCOMES,
    Role,
    counted,
    explanation,
    id_and_name,
    not_checked,
    points,
    printable,
    some_of,
    what_was_graded,
)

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
    if left_out := results.left_for_grading:
        _say(console, (f"The total leaves out {counted(len(left_out), 'exercise')}.", "yellow"))
    if any(result.outcome not in ("passed", "missing") for result in submission.exercises):
        advice = "" if plots else " Add --html report.html to see the evidence."
        _say(console, (f"Repeat this run with --seed {results.seed}.{advice}", "dim"))


def print_submission(console: Console, submission: SubmissionResult) -> None:
    """A line for each pass, the details of everything else, and the total."""
    spaced = True
    for result in submission.exercises:
        if result.outcome == "passed" and not result.cut_short:
            _say(console, *_heading(console, result), (f"  {printable(result.message)}", "dim"))
            if graded := what_was_graded(result):
                _say(console, (printable(graded), _STYLES["detail"]), indent=4)
            for note in result.notes:
                _say(console, (printable(f"Note: {note}"), _STYLES["aside"]), indent=4)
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
        scope = " on the exercises alone" if overview.is_unmarked(results) else ""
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
    if doubts := overview.doubts(results):
        doubted = counted(len({submission.id for submission, _ in doubts}), "submission")
        what = (
            f"{counted(len(doubts), 'doubt')} about which function to grade, in {doubted}."
            " See the class page, and correct any with `fairdraw review` or in bindings.csv."
        )
        _say(console, ("Worth a look: ", "bold yellow"), (what, ""))
    for id, rule in results.unchecked.items():
        _say(console, (printable(not_checked(id, rule)), "dim"))
    if advice := overview.install_advice(results):
        _say(console, (printable(advice), "bold"))


def _heading(console: Console, result: ExerciseResult) -> list[tuple[str, str]]:
    symbol, word = OUTCOMES[result.outcome]
    mark = "" if console.options.ascii_only else f"{symbol} "
    earned = "" if result.score is None else f"  {points(result.score)}/{points(result.max_score)}"
    return [
        (f"{mark}{word}  ", f"bold {_COLOURS[result.outcome]}"),
        (printable(result.id), "bold"),
        (earned, ""),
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


_SOURCES = {
    "canvas": "Canvas",
    "moodle": "Moodle",
    "blackboard": "Blackboard",
    "brightspace": "Brightspace",
    "gradescope": "Gradescope",
    "git": "Git repositories",
    None: "plain files",
}


def intake_lines(results: Results) -> list[str]:
    """What was read, who is missing or unknown, and which grades moved."""
    parts = _hand_ins, _absent_and_unknown, _moves, _unmarked
    return [printable(line) for part in parts for line in part(results)]


def _hand_ins(results: Results) -> Iterator[str]:
    hand_ins = {s.id: s.hand_in for s in results.submissions if s.hand_in}
    sources = Counter(hand_in.platform for hand_in in hand_ins.values() if not hand_in.kept)
    if any(sources):
        parts = (f"{count:,} from {_SOURCES.get(p, p)}" for p, count in sources.most_common())
        yield f"Read {' and '.join(parts)}."
    if kept := [id for id, hand_in in hand_ins.items() if hand_in.kept]:
        yield f"Kept from earlier downloads: {some_of(kept)}."
    if repeated := [id for id, hand_in in hand_ins.items() if hand_in.attempts > 1]:
        yield f"Made several attempts: {some_of(repeated)}."
    if late := [id for id, hand_in in hand_ins.items() if hand_in.late]:
        yield f"Marked late: {some_of(late)}."


def _absent_and_unknown(results: Results) -> Iterator[str]:
    if results.absent:
        yield f"Nothing handed in by {counted(len(results.absent), 'student')}:"
        for person in results.absent:
            yield f"  {id_and_name(person)}"
    if results.unknown:
        yield f"{counted(len(results.unknown), 'submission')} not matched to the roster:"
        for id in results.unknown:
            yield f"  {id}"


def _moves(results: Results) -> Iterator[str]:
    if results.moved:
        yield f"{counted(len(results.moved), 'grade')} moved:"
        yield from map(_move, results.moved)
    if results.unsent:
        yield f"Pages to send again, with `fairdraw feedback`: {some_of([*results.unsent])}."


def _unmarked(results: Results) -> Iterator[str]:
    left = 0
    for submission in results.submissions:
        if any(mark.score is None for mark in submission.marks):
            left += 1
    if left:
        yield f"To mark, with `fairdraw review` or in marks.csv: {counted(left, 'submission')}."
    if results.rewritten:
        yield f"Changed since they were marked in marks.csv: {some_of(results.rewritten)}."


def _move(move: Move) -> str:
    before, after = ("no score" if s is None else points(s) for s in (move.before, move.after))
    return f"  {move.submission}, {move.exercise}: from {before} to {after}"


def similarity_summary(report: Similarity) -> str:
    members = sum(len(group) + 1 for group in report.groups)
    groups = f", in {counted(len(report.groups), 'group')}" if report.groups else ""
    unread = f" {len(report.unread):,} could not be read in full." if report.unread else ""
    return (
        f"Compared {counted(report.compared, 'submission')}. Like another: {members:,}{groups}."
        f" Like the solutions: {len(report.with_solutions):,}.{unread}"
    )
