"""The records of a gradebook: where each student stands, and why."""

from typing import Literal

from msgspec import Struct

from fairdraw.reports.people import Person

#: The last three score 0. The first three, and any total that needs them, have no score.
State = Literal["pending", "excused", "not admitted", "counted", "missing", "too late", "forfeited"]
Status = Literal["complete", "incomplete", "not admitted"]

UNTIMED = "Its time of handing in has not been recorded yet."
SUPERSEDED = "The last attempt came too late to be accepted, but an earlier one may count."


class Entry(Struct, kw_only=True):
    """One item of the course, for one student."""

    item: str
    state: State
    #: The points that the work earned, and those that count once the policy is applied.
    earned: float | None = None
    score: float | None = None
    max_score: float
    days_late: int = 0
    free_days: int = 0
    #: Percent of the total, after excusals.
    weight: float = 0.0
    #: Sentences that explain the above.
    notes: list[str] = []
    #: Of those, the one that says why it is pending.
    awaits: str = ""

    @property
    def share(self) -> float | None:
        """What it adds to the total."""
        return None if self.score is None else self.weight * fraction(self.score, self.max_score)


class Standing(Struct, frozen=True, kw_only=True):
    person: Person
    entries: list[Entry]
    status: Status
    #: Out of 100, once it is complete.
    total: float | None
    #: Percent of the weight that has been settled.
    so_far: float | None
    grade: str = ""
    #: None while that is undecided, or if the course has no rule of admission.
    admitted: bool | None = None

    @property
    def free_days_spent(self) -> int:
        return sum(entry.free_days for entry in self.entries)


class Gradebook(Struct, frozen=True, kw_only=True):
    title: str
    #: Each item's title, by id, in the course's order.
    items: dict[str, str]
    free_days: int
    has_admission: bool
    has_grades: bool
    standings: list[Standing]


def fraction(score: float, max_score: float) -> float:
    return score / max_score if max_score else 1.0
