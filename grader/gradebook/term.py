"""Makes the gradebook of a course from its files."""

from datetime import UTC, datetime
from functools import cached_property

from fairdraw.gradebook.adjustments import NO_ADJUSTMENT, read_adjustments
from fairdraw.gradebook.course import Course
from fairdraw.gradebook.enrolment import Enrolment
from fairdraw.gradebook.policy import ItemFacts, Policy
from fairdraw.gradebook.work import read_work
from fairdraw.reports.records import Gradebook, Standing


class Term:
    """Everything that a course file leads to, read and checked."""

    def __init__(self, course: Course) -> None:
        self.course = course
        enrolment = Enrolment(course)
        self.students = enrolment.students
        self.work = {id: read_work(course, enrolment, id) for id in course.items}
        maxima = {id: work.max_score for id, work in self.work.items()}
        self._adjustments = read_adjustments(course, enrolment, maxima)

    def gradebook(self, now: datetime | None = None) -> Gradebook:
        policy = Policy(self.course, now or datetime.now(UTC))
        return Gradebook(
            title=self.course.title,
            items={id: item.title for id, item in self.course.items.items()},
            free_days=self.course.free_days,
            has_admission=self.course.has_admission,
            has_grades=bool(self.course.grades),
            standings=[policy.standing(s.person, self._facts(s.id)) for s in self.students],
        )

    @cached_property
    def standings(self) -> list[Standing]:
        """Each student's as of now, in the order of `students`."""
        return self.gradebook().standings

    def _facts(self, student: str) -> dict[str, ItemFacts]:
        facts = {}
        for id, work in self.work.items():
            adjustment = self._adjustments.get((student, id), NO_ADJUSTMENT)
            facts[id] = ItemFacts(work.of(student), work.max_score, adjustment)
        return facts
