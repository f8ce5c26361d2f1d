"""What the class page shows: what needs attention, and a table that each finding can filter."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from fairdraw.reports import overview
from fairdraw.reports.clusters import clusters
from fairdraw.reports.files import page_names
from fairdraw.reports.records import ExerciseResult, Move, Results, SubmissionResult
from fairdraw.reports.text import points

#: By kind, in order of urgency: a heading, and what to do.
_KINDS = {
    "ungraded": (
        "Ungraded",
        "These have no score, which is not a zero. Mend the cause and grade again, or set the"
        " score in `overrides.csv`.",
    ),
    "unknown": (
        "Not on the roster",
        "These grades reach nobody. Add the student to the roster, or give their row the name or id"
        " that the download uses.",
    ),
    "doubt": (
        "Was the right function graded?",
        "To correct one, edit its `call` in `bindings.csv` beside this page, and grade again."
        " Students do not see these doubts.",
    ),
    "unmarked": ("Not marked yet", "Fill in `marks.csv` beside this page, and grade again."),
    "held-down": (
        "Held down by an override",
        "If the work or the exercise has changed since, delete the row from `overrides.csv`.",
    ),
    "rewritten": (
        "Changed since it was marked",
        "The old marks stand. Read the new answers in `marks.csv`, and delete the line above them.",
    ),
    "hard": (
        "Few passed",
        "Read the exercise beside its commonest mistake: its statement may allow another reading.",
    ),
    "moved": (
        "Grade moved",
        "Send these pages out again. They stay listed until `fairdraw feedback` has zipped them.",
    ),
    "absent": ("Nothing handed in", "Ask them, or record an extension or an excusal."),
    "nothing-found": ("Nothing found", "No exercise was attempted. Ask for the right file."),
    "kept": (
        "Not in this download",
        "Their results are carried over from an earlier one. Check that they were not withdrawn.",
    ),
    "withdrawn": ("Withdrawn", "Their work is kept, and `fairdraw restore` brings it back."),
    "crashed": (
        "Crashed",
        "One slip can cost a whole exercise. Override the score where the work deserves more.",
    ),
    "cut-short": (
        "Passed on few draws",
        "Time ran out early, so these passes rule out less. Raise `cpu_seconds` to see more.",
    ),
}
#: An exercise is suspect if under this share of those who tried it passed, and enough did try.
_HARD, _ENOUGH = 0.25, 8


class AttentionRow(NamedTuple):
    #: A submission, or the name of a person or an exercise that has no page.
    subject: SubmissionResult | str
    scope: str = ""
    detail: str = ""
    #: The exercise at which to open the submission's page.
    exercise: str = ""
    #: The result that is in doubt.
    result: ExerciseResult | None = None


class AttentionSection(NamedTuple):
    kind: str
    heading: str
    advice: str
    rows: list[AttentionRow]


def attention_sections(results: Results) -> list[AttentionSection]:
    rows = defaultdict(list)
    for kind, row in _rows(results):
        rows[kind].append(row)
    return [
        AttentionSection(kind, *words, rows[kind]) for kind, words in _KINDS.items() if rows[kind]
    ]


def _rows(results: Results) -> Iterator[tuple[str, AttentionRow]]:
    for concern in overview.concerns(results):
        reason = concern.reason
        if concern.kind == "cut short":
            reason = ""  # The advice already gives it.
        row = AttentionRow(concern.submission, concern.scope, reason, concern.exercises[0])
        yield concern.kind.replace(" ", "-"), row
    for submission, result in overview.doubts(results):
        yield "doubt", AttentionRow(submission, result.id, result.doubt or "", result.id, result)
    for kind, people in ("absent", results.absent), ("withdrawn", results.withdrawn):
        for person in people:
            details = dict.fromkeys(filter(None, [person.name, person.id, person.email]))
            name, *rest = details or [""]
            yield kind, AttentionRow(name, " · ".join(rest))
    for rate in overview.pass_rates(results):
        passed, tried = rate.outcomes["passed"], rate.graded - rate.outcomes["missing"]
        if tried >= _ENOUGH and passed < _HARD * tried:
            yield "hard", AttentionRow(rate.exercise, f"{passed:,} of the {tried:,} who tried it")

    unknown, rewritten, moves = set(results.unknown), set(results.rewritten), defaultdict(list)
    for move in results.moved:
        moves[move.submission].append(_change(move))
    for id, unsent in results.unsent.items():
        moves[id] = [_change(move) for move in unsent]
    for submission in results.submissions:
        if submission.id in unknown:
            yield "unknown", AttentionRow(submission, submission.id)
        if submission.id in rewritten:
            yield "rewritten", AttentionRow(submission)
        if submission.id in moves:
            yield "moved", AttentionRow(submission, detail="; ".join(moves[submission.id]))
        yield from _own_rows(submission)


def _own_rows(submission: SubmissionResult) -> Iterator[tuple[str, AttentionRow]]:
    if unmarked := [mark.item for mark in submission.marks if mark.score is None]:
        yield "unmarked", AttentionRow(submission, ", ".join(unmarked))
    if submission.hand_in and submission.hand_in.kept:
        yield "kept", AttentionRow(submission)
    if crashed := [r for r in submission.exercises if r.outcome == "crashed" and not r.override]:
        scope = ", ".join(result.id for result in crashed)
        yield "crashed", AttentionRow(submission, scope, crashed[0].message, crashed[0].id)


def _change(move: Move) -> str:
    before, after = ("no score" if s is None else points(s) for s in (move.before, move.after))
    return f"`{move.exercise}` {before} → {after}"


class Filter(NamedTuple):
    """An entry of the table's menu. It shows the rows that carry its tag."""

    menu: str
    label: str
    submissions: list[SubmissionResult]


def dashboard(results: Results) -> dict[str, object]:
    """The context of `templates/class.html`."""
    found, everything = attention_sections(results), clusters(results)
    shared = [cluster for cluster in everything if not cluster.is_stray]
    bands = overview.distribution(results)

    filters: dict[str, Filter] = {}
    for section in found:
        subjects = (row.subject for row in section.rows)
        by_id = {each.id: each for each in subjects if isinstance(each, SubmissionResult)}
        filters[section.kind] = Filter("Needs attention", section.heading, list(by_id.values()))
    filters |= _hand_filters(results) | _exercise_filters(results)
    for number, cluster in enumerate(shared, 1):
        owners = [failure.submission for failure in cluster.failures]
        filters[f"m{number}"] = Filter("Mistake", f"Mistake {number}", owners)
    for number, band in enumerate(bands):
        filters[f"b{number}"] = Filter("Total", f"Total from {points(band.low)}", band.submissions)
    filters = {tag: each for tag, each in filters.items() if each.submissions}

    tags = defaultdict(list)
    for tag, each in filters.items():
        for submission in each.submissions:
            tags[submission.id].append(tag)
    return {
        "results": results,
        "links": {id: f"students/{quote(name)}" for id, name in page_names(results).items()},
        "scores": overview.scores(results),
        "unmarked": overview.is_unmarked(results),
        "attention": found,
        "install": overview.install_advice(results),
        "bands": bands,
        "rates": overview.pass_rates(results),
        "clusters": shared,
        "strays": [cluster.example for cluster in everything if cluster.is_stray],
        "repairs": overview.repairs(results),
        "table": overview.score_table(results),
        "items": list(dict.fromkeys(m.item for each in results.submissions for m in each.marks)),
        "filters": filters,
        "tags": tags,
    }


def _hand_filters(results: Results) -> dict[str, Filter]:
    late = [each for each in results.submissions if each.hand_in and each.hand_in.late]
    overridden = [each for each in results.submissions if any(r.override for r in each.exercises)]
    return {
        "late": Filter("Other", "Marked late", late),
        "overridden": Filter("Other", "Overridden", overridden),
    }


def _exercise_filters(results: Results) -> dict[str, Filter]:
    filters = {
        id: Filter("Did not pass", f"Not passed: {id}", []) for id in overview.exercise_ids(results)
    }
    for submission in results.submissions:
        for result in submission.exercises:
            if result.outcome != "passed":
                filters[result.id].submissions.append(submission)
    return {f"x{number}": each for number, each in enumerate(filters.values())}
