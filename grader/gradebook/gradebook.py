"""Makes the gradebook of a course from its files."""

from datetime import UTC, datetime

from fairdraw.gradebook.adjustments import Adjustment, read_adjustments
from fairdraw.gradebook.enrolment import Enrolment
from fairdraw.gradebook.policy import Case, Policy
from fairdraw.gradebook.syllabus import Syllabus
from fairdraw.gradebook.work import collect
from fairdraw.reports.records import Gradebook


class Term:
    """Everything that a course file leads to, read and checked."""

    def __init__(self, syllabus: Syllabus) -> None:
        self.syllabus = syllabus
        enrolment = Enrolment(syllabus)
        self.students = enrolment.students
        self.piles = {id: collect(syllabus, enrolment, id) for id in syllabus.items}
        maxima = {id: pile.max_score for id, pile in self.piles.items()}
        self._adjustments = read_adjustments(syllabus, enrolment, maxima)

    def gradebook(self, now: datetime | None = None) -> Gradebook:
        policy = Policy(self.syllabus, now or datetime.now(UTC))
        return Gradebook(
            title=self.syllabus.title,
            items={id: item.title for id, item in self.syllabus.items.items()},
            free_days=self.syllabus.free_days,
            has_admission=self.syllabus.has_admission,
            has_grades=bool(self.syllabus.grades),
            standings=[policy.standing(s.person, self._cases(s.id)) for s in self.students],
        )

    def _cases(self, student: str) -> dict[str, Case]:
        none = Adjustment()
        return {
            id: Case(pile.of(student), pile.max_score, self._adjustments.get((student, id), none))
            for id, pile in self.piles.items()
        }
