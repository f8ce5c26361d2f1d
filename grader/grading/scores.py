"""The little of `results.json` that a gradebook needs, read without building the evidence."""

from mmap import ACCESS_READ, mmap
from pathlib import Path

import msgspec
from msgspec import Struct

from fairdraw.errors import InputError, require_file
from fairdraw.reports.records import FORMAT, HandIn, Mark, Override, Person

RESULTS = "results.json"


class ExerciseScore(Struct, frozen=True, gc=False):
    id: str
    score: float | None
    max_score: float
    override: Override | None = None


class SubmissionScore(Struct, frozen=True):
    id: str
    score: float | None
    max_score: float
    exercises: list[ExerciseScore]
    hand_in: HandIn | None = None
    marks: list[Mark] = []
    comment: str = ""

    @property
    def origin(self) -> HandIn:
        return self.hand_in or HandIn(people=[Person(id=self.id)])


class Scores(Struct, frozen=True):
    format: int
    title: str
    submissions: list[SubmissionScore]


def read_scores(folder: Path) -> Scores:
    path = require_file(require_file(folder) / RESULTS)
    try:
        # Most of the file is skipped, so copying it would be much of the work.
        with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as content:
            scores = msgspec.json.decode(content, type=Scores)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: it is damaged, or not a file of results ({error}).") from None
    if scores.format > FORMAT:
        raise InputError(f"{path}: a later fairdraw wrote it. Upgrade fairdraw.")
    return scores
