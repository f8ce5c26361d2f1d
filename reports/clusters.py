"""A class's mistakes, in clusters: by the name that the check gave, or else by behaviour."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from fairdraw.reports.behaviour import Words, behaviour_of
from fairdraw.reports.records import ExerciseResult, Results, SubmissionResult


class Failure(NamedTuple):
    submission: SubmissionResult
    result: ExerciseResult
    #: The student was told only that a hidden check failed, and `result` is the rest.
    hidden: bool


class Cluster(NamedTuple):
    """Failures of one exercise. The first is the example, and all the others are like it."""

    failures: list[Failure]

    @property
    def example(self) -> Failure:
        return self.failures[0]

    @property
    def is_stray(self) -> bool:
        return len(self.failures) == 1 and not self.example.result.diagnosis


def clusters(results: Results) -> list[Cluster]:
    """Every failure, crash and timeout in exactly one cluster. The largest come first."""
    kinds: dict[tuple[str, type, Hashable], list[tuple[Words, Failure]]] = defaultdict(list)
    for failure in _failures(results):
        behaviour = behaviour_of(failure.result)
        kinds[failure.result.id, type(behaviour), behaviour.kind].append((behaviour, failure))
    found = [cluster for kind in kinds.values() for cluster in _gather(kind)]
    return sorted(found, key=lambda cluster: -len(cluster.failures))


def _failures(results: Results) -> Iterator[Failure]:
    for submission in results.submissions:
        for result in submission.exercises:
            if result.outcome in ("failed", "crashed", "timeout"):
                told = result.diagnosis or result.evidence or result.location or result.call
                withheld = None if told else result.withheld
                yield Failure(submission, withheld or result, withheld is not None)


def _gather(failures: list[tuple[Words, Failure]]) -> list[Cluster]:
    """Whatever is like no earlier example becomes one. Then the rest join their nearest.

    Likeness to any member would not do: a chain of small steps joins quite different mistakes.
    """
    found: dict[Words, Cluster] = {}
    for behaviour, failure in sorted(failures, key=lambda each: -each[0].size):
        if all(behaviour.gap(example) > 1 for example in found):
            found[behaviour] = Cluster([failure])
    for behaviour, failure in failures:
        if behaviour not in found:
            found[min(found, key=behaviour.gap)].failures.append(failure)
    return list(found.values())
