"""Credit for a mistake: one score and comment, for every member of its cluster.

It is kept as ordinary overrides, each of which names the mistake that it was given for. So there
is no list of clusters to keep up to date, and a later member is offered what the others have.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

from fairdraw.grading.edits import Field, Value
from fairdraw.grading.marks import LAPSED, automatic
from fairdraw.reports.clusters import Cluster, Failure, mistake_in
from fairdraw.review.report import Sheets


class Credit(NamedTuple):
    cluster: Cluster
    #: The score and the comment. It is blank until some have been given.
    given: Value
    #: The members who lack it, and have no override of their own.
    offered: list[Failure]


def credits(sheets: Sheets) -> list[Credit]:
    """One for each cluster, the largest first."""
    by_mistake: dict[tuple[str, str], list[Field]] = defaultdict(list)
    for id, decided in sheets.decided.items():
        for exercise, mistake in decided.mistakes.items():
            by_mistake[exercise, mistake].append(Field("override", id, exercise))

    found = []
    for cluster in sheets.run.clusters:
        example = cluster.example
        values = {field_of(each): sheets.value(field_of(each)) for each in cluster.failures}
        given = [value for value in values.values() if value.mistake and not is_open(value)]
        # A mistake with a name is known again even when all who first made it have mended it.
        if not given and example.result.diagnosis:
            given = [*map(sheets.value, by_mistake[example.result.id, mistake_in(example.result)])]
        counts = Counter(Value(score=each.score, text=each.text) for each in given)
        commonest = max(counts, key=counts.__getitem__, default=Value())
        offered = [
            each
            for each in cluster.failures
            if is_open(values[field_of(each)]) and gains_from(each, commonest)
        ]
        found.append(Credit(cluster, commonest, offered))
    return found


def field_of(failure: Failure) -> Field:
    return Field("override", failure.submission.id, failure.result.id)


def is_open(value: Value) -> bool:
    """Whether a member has no override, or only credit for a mistake that it no longer makes."""
    return value == Value() or value.mistake.startswith(LAPSED)


def gains_from(failure: Failure, credit: Value) -> bool:
    """Whether there is credit, and it is no less than the member's answer earned by itself."""
    [result] = (each for each in failure.submission.exercises if each.id == failure.result.id)
    return credit.score is not None and credit.score >= (automatic(result).score or 0)
