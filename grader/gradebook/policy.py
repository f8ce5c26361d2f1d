"""Applies a course's policy to one student's work, and says what it did at each step."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from fairdraw.gradebook.adjustments import Adjustment
from fairdraw.gradebook.lateness import after_penalty, best_spending, days_late, days_open
from fairdraw.gradebook.syllabus import Late, Syllabus, moment
from fairdraw.gradebook.work import Work
from fairdraw.reports.records import (
    SUPERSEDED,
    UNTIMED,
    HandIn,
    ItemScore,
    Person,
    Standing,
    State,
    Status,
    fraction,
)
from fairdraw.reports.text import counted, points

#: What free days take a weightless item to weigh, so that it gets those that nothing else wants.
_FEATHER = 1e-5


@dataclass(frozen=True)
class Case:
    """The facts about one student and one item."""

    work: Work
    max_score: float
    adjustment: Adjustment


@dataclass(frozen=True)
class Policy:
    syllabus: Syllabus
    now: datetime

    def standing(self, person: Person, cases: Mapping[str, Case]) -> Standing:
        entries = {id: self._assessed(id, cases[id]) for id in self.syllabus.items}
        admissions = [self._admit(entry, entries, cases[id]) for id, entry in entries.items()]
        self._weigh(entries)
        self._charge_lateness([entry for entry in entries.values() if entry.days_late], cases)

        settled = [entry for entry in entries.values() if entry.score is not None]
        weight = sum(entry.weight for entry in settled)
        mean = 100 * sum(entry.share or 0 for entry in settled) / weight if weight else None
        # A half is rounded up, whichever side of it floating point has landed on.
        so_far = None if mean is None else round(mean + 1e-9, 2)
        status: Status = "complete"
        if False in admissions:
            status = "not admitted"
        elif so_far is None or any(e.state == "pending" and e.weight for e in entries.values()):
            status = "incomplete"
        total = so_far if status == "complete" else None
        reached = self.syllabus.grades.items() if total is not None else ()
        return Standing(
            person=person,
            entries=list(entries.values()),
            status=status,
            total=total,
            so_far=so_far,
            grade=next((grade for grade, least in reached if (total or 0) >= least), ""),
            admitted=_all(admissions) if self.syllabus.has_admission else None,
        )

    def _assessed(self, id: str, case: Case) -> ItemScore:
        """The item by itself, before its conditions and its penalty."""
        work, adjustment = case.work, case.adjustment
        entry = ItemScore(item=id, state="counted", earned=work.score, max_score=case.max_score)
        due = adjustment.due or self.syllabus.due.get(id)
        if adjustment.due:
            entry.notes.append(f"Extended to {_clock(adjustment.due)}.")
        if adjustment.excused or (work.kind == "excused" and adjustment.score is None):
            _settle(entry, "excused", "Excused: other items take its weight.")
        elif adjustment.score is not None:
            entry.earned = entry.score = adjustment.score
            entry.notes.append("The instructor set this score.")
        elif work.kind == "missing":
            self._note_absence(entry, case, due)
        else:
            entry.score = work.score
            if work.score is None:
                _settle(entry, "pending", work.note)
            elif work.note:
                entry.notes.append(work.note)
            if due and (work.hand_in or work.score is not None):
                self._time(entry, case, due)
        if adjustment.reason:
            entry.notes.append(f"Reason: {adjustment.reason.rstrip('.')}.")
        return entry

    def _note_absence(self, entry: ItemScore, case: Case, due: datetime | None) -> None:
        last_call = timedelta(days=days_open(self.syllabus.late[entry.item]), minutes=1)
        if case.adjustment.handed_in or case.adjustment.days_late is not None:
            _settle(entry, "pending", "It was handed in, but is not among the graded work.")
        elif due and self.now < due + last_call:
            _settle(entry, "pending", "Nothing has been handed in yet.")
        else:
            _settle(entry, "missing", case.work.note or "Marked as absent.")

    def _time(self, entry: ItemScore, case: Case, due: datetime) -> None:
        rule, hand_in = self.syllabus.late[entry.item], case.work.hand_in
        days, when = case.adjustment.days_late, case.adjustment.handed_in
        if not when and hand_in and hand_in.time:
            when = moment(datetime.fromisoformat(hand_in.time), self.syllabus.zone)
        if days is None and when:
            if days := days_late(when, due, rule):
                late = counted(days, "day")
                entry.notes.append(f"Due {_clock(due)}, handed in {_clock(when)}: {late} late.")
        elif days:
            entry.notes.append(f"Handed in {counted(days, 'day')} late.")
        elif days is None and not _is_taken_as_on_time(hand_in, rule):
            _settle(entry, "pending", UNTIMED)
        is_refused = rule.most_days is not None and (days or 0) > rule.most_days
        has_earlier = hand_in and (hand_in.attempts > 1 or hand_in.platform == "git")
        if is_refused and has_earlier and case.adjustment.days_late is None:
            _settle(entry, "pending", SUPERSEDED)
            return
        entry.days_late = days or 0
        if is_refused:
            limit = f"Work over {counted(rule.most_days, 'day')} late" if rule.most_days else ""
            _settle(entry, "too late", f"{limit or 'Late work'} is not accepted.")

    def _admit(self, entry: ItemScore, entries: Mapping[str, ItemScore], case: Case) -> bool | None:
        """Apply an item's conditions, and say whether the student is admitted to it."""
        item = self.syllabus.items[entry.item]
        if not (item.requires or item.admission):
            return True
        admission = {id: self._is_acceptable(entries[id]) for id in item.admission}
        is_at_stake = entry.state in ("counted", "pending") and case.adjustment.score is None
        required = {id: self._is_acceptable(entries[id]) for id in item.requires if is_at_stake}
        if False in admission.values():
            _settle(entry, "not admitted", f"Not admitted: {self._unmet(admission, entries)}.")
        elif False in required.values():
            _settle(entry, "forfeited", f"Forfeited: {self._unmet(required, entries)}.")
        elif undecided := [id for id, met in (admission | required).items() if met is None]:
            titles = ", ".join(self.syllabus.items[id].title for id in undecided)
            _settle(entry, "pending", f"Whether it counts depends on {titles}.")
        return _all(list(admission.values()))

    def _is_acceptable(self, entry: ItemScore) -> bool | None:
        """It is the work that is judged, before any penalty. None if it is too early to say."""
        if entry.state != "counted" or entry.earned is None:
            return None if entry.state == "pending" else entry.state == "excused"
        percent = round(100 * fraction(entry.earned, entry.max_score), 6)
        least = self.syllabus.items[entry.item].pass_mark
        return percent > 0 if least is None else percent >= least

    def _unmet(
        self, conditions: Mapping[str, bool | None], entries: Mapping[str, ItemScore]
    ) -> str:
        causes = []
        for id in (id for id, met in conditions.items() if met is False):
            item, state = self.syllabus.items[id], entries[id].state
            low = f"is below {points(item.pass_mark)}%" if item.pass_mark else "scored 0"
            causes.append(f"{item.title} {low if state == 'counted' else f'is {state}'}")
        return ", and ".join(causes)

    def _weigh(self, entries: Mapping[str, ItemScore]) -> None:
        """An excused item's weight goes to the rest of its category, or else to all the rest."""
        items = self.syllabus.items
        whole: dict[str, float] = defaultdict(float)
        kept: dict[str, float] = defaultdict(float)
        for id, entry in entries.items():
            entry.weight = 0.0 if entry.state == "excused" else items[id].weight
            whole[items[id].category] += items[id].weight
            kept[items[id].category] += entry.weight
        for id, entry in entries.items():
            if (category := items[id].category) and entry.weight:
                entry.weight *= whole[category] / kept[category]
        total = sum(entry.weight for entry in entries.values())
        for entry in entries.values():
            entry.weight *= 100 / (total or 1)

    def _charge_lateness(self, late: list[ItemScore], cases: Mapping[str, Case]) -> None:
        late = [entry for entry in late if entry.state in ("counted", "pending")]
        chosen = {entry.item: cases[entry.item].adjustment.free_days for entry in late}
        for entry in late:
            entry.free_days = min(chosen[entry.item] or 0, entry.days_late)
        left = self.syllabus.free_days - sum(entry.free_days for entry in late)
        unchosen = [entry for entry in late if chosen[entry.item] is None]
        spending = best_spending(list(map(self._worth, unchosen)), left)
        for entry, days in zip(unchosen, spending, strict=True):
            entry.free_days = days
        for entry in late:
            rule, uncovered = self.syllabus.late[entry.item], entry.days_late - entry.free_days
            if chosen[entry.item] is not None or entry.free_days:
                how = "as chosen" if chosen[entry.item] is not None else "to the best advantage"
                entry.notes.append(f"{counted(entry.free_days, 'free day')} spent, {how}.")
            if entry.score and uncovered and rule.percent_per_day:
                entry.score = after_penalty(entry.score, entry.max_score, uncovered, rule)
                cost = points(min(100, uncovered * rule.percent_per_day))
                verb = "costs" if uncovered == 1 else "cost"
                days_paid = counted(uncovered, "late day")
                entry.notes.append(f"{days_paid} {verb} {cost}% of the {rule.percent_of}.")

    def _worth(self, entry: ItemScore) -> list[float]:
        """Its share of the total for each number of free days. Unmarked work may earn it all."""
        rule, most = self.syllabus.late[entry.item], entry.max_score
        earned = most if entry.earned is None else entry.earned
        uncovered = range(entry.days_late, max(entry.days_late - rule.free_days, 0) - 1, -1)
        scores = (after_penalty(earned, most, days, rule) for days in uncovered)
        return [(entry.weight or _FEATHER) * fraction(score, most) for score in scores]


def _is_taken_as_on_time(hand_in: HandIn | None, rule: Late) -> bool:
    """For work with no time. Canvas gives none, but flags whatever is late."""
    if hand_in and (hand_in.late or hand_in.platform == "canvas"):
        return not hand_in.late
    return rule.assume_on_time


def _settle(entry: ItemScore, state: State, note: str) -> None:
    if entry.awaits and state != "pending":
        entry.notes.remove(entry.awaits)  # It no longer matters.
    entry.state, entry.awaits = state, note if state == "pending" else ""
    entry.score = 0.0 if state in ("missing", "too late", "forfeited") else None
    entry.notes.append(note)


def _all(answers: list[bool | None]) -> bool | None:
    return False if False in answers else None if None in answers else True


def _clock(when: datetime) -> str:
    return when.isoformat(" ", "minutes")[:16]
