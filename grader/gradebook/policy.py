"""Applies a course's policy to one student's work, and says what it did at each step.

Each item is first assessed by itself: its score, and how late it was. Conditions on other items
come next, and then the weights, which an excused item passes on. Free days are spent last, since
where they do the most good depends on all of that.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from fairdraw.gradebook.adjustments import Adjustment
from fairdraw.gradebook.course import MOST_DAYS, Course, Late, moment
from fairdraw.gradebook.work import ItemWork
from fairdraw.lms.platforms import platform_called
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
_LEAST_WEIGHT = 1e-5


@dataclass(frozen=True)
class ItemFacts:
    """The facts about one student and one item."""

    work: ItemWork
    max_score: float
    adjustment: Adjustment


@dataclass(frozen=True)
class Policy:
    course: Course
    now: datetime

    def standing(self, person: Person, facts: Mapping[str, ItemFacts]) -> Standing:
        entries = {id: self._assessed(id, facts[id]) for id in self.course.items}
        admissions = [self._admit(entry, entries, facts[id]) for id, entry in entries.items()]
        self._weigh(entries)
        self._charge_lateness([entry for entry in entries.values() if entry.days_late], facts)

        settled = [entry for entry in entries.values() if entry.score is not None]
        weight = sum(entry.weight for entry in settled)
        so_far = None
        if weight:
            mean = 100 * sum(entry.share or 0 for entry in settled) / weight
            # A half is rounded up, whichever side of it floating point has landed on.
            so_far = round(mean + 1e-9, 2)
        status: Status = "complete"
        if False in admissions:
            status = "not admitted"
        elif so_far is None or any(e.state == "pending" and e.weight for e in entries.values()):
            status = "incomplete"
        total = so_far if status == "complete" else None
        return Standing(
            person=person,
            entries=list(entries.values()),
            status=status,
            total=total,
            so_far=so_far,
            grade="" if total is None else self._grade(total),
            admitted=_all(admissions) if self.course.has_admission else None,
        )

    def _grade(self, total: float) -> str:
        return next((grade for grade, least in self.course.grades.items() if total >= least), "")

    def _assessed(self, id: str, facts: ItemFacts) -> ItemScore:
        """The item by itself, before its conditions and its penalty."""
        work, adjustment = facts.work, facts.adjustment
        entry = ItemScore(item=id, state="counted", earned=work.score, max_score=facts.max_score)
        due = adjustment.due or self.course.due.get(id)
        if adjustment.due:
            entry.notes.append(f"Extended to {_clock(adjustment.due)}.")
        if adjustment.excused or (work.kind == "excused" and adjustment.score is None):
            _settle(entry, "excused", "Excused: other items take its weight.")
        elif adjustment.score is not None:
            entry.earned = entry.score = adjustment.score
            entry.notes.append("The instructor set this score.")
        elif work.kind == "missing":
            self._note_absence(entry, facts, due)
        else:
            entry.score = work.score
            if work.score is None:
                _settle(entry, "pending", work.note)
            elif work.note:
                entry.notes.append(work.note)
            if due and (work.hand_in or work.score is not None):
                self._note_lateness(entry, facts, due)
        if adjustment.reason:
            entry.notes.append(f"Reason: {adjustment.reason.rstrip('.')}.")
        return entry

    def _note_absence(self, entry: ItemScore, facts: ItemFacts, due: datetime | None) -> None:
        last_call = timedelta(days=days_open(self.course.late[entry.item]), minutes=1)
        if facts.adjustment.handed_in or facts.adjustment.days_late is not None:
            _settle(entry, "pending", "It was handed in, but is not among the graded work.")
        elif due and self.now < due + last_call:
            _settle(entry, "pending", "Nothing has been handed in yet.")
        else:
            _settle(entry, "missing", facts.work.note or "Marked as absent.")

    def _note_lateness(self, entry: ItemScore, facts: ItemFacts, due: datetime) -> None:
        rule, hand_in = self.course.late[entry.item], facts.work.hand_in
        days, when = facts.adjustment.days_late, facts.adjustment.handed_in
        if not when and hand_in and hand_in.time:
            when = moment(datetime.fromisoformat(hand_in.time), self.course.zone)
        if days is None and when:
            if days := days_late(when, due, rule):
                late = counted(days, "day")
                entry.notes.append(f"Due {_clock(due)}, handed in {_clock(when)}: {late} late.")
        elif days:
            entry.notes.append(f"Handed in {counted(days, 'day')} late.")
        elif days is None and not _is_taken_as_on_time(hand_in, rule):
            _settle(entry, "pending", UNTIMED)
        is_refused = rule.most_days is not None and (days or 0) > rule.most_days
        if is_refused and _has_earlier_work(hand_in) and facts.adjustment.days_late is None:
            _settle(entry, "pending", SUPERSEDED)
            return
        entry.days_late = days or 0
        if is_refused:
            what = "Late work"
            if rule.most_days:
                what = f"Work over {counted(rule.most_days, 'day')} late"
            _settle(entry, "too late", f"{what} is not accepted.")

    def _admit(
        self, entry: ItemScore, entries: Mapping[str, ItemScore], facts: ItemFacts
    ) -> bool | None:
        """Apply an item's conditions, and say whether the student is admitted to it."""
        item = self.course.items[entry.item]
        if not (item.requires or item.admission):
            return True
        admission = {id: self._is_acceptable(entries[id]) for id in item.admission}
        is_at_stake = entry.state in ("counted", "pending") and facts.adjustment.score is None
        required = {id: self._is_acceptable(entries[id]) for id in item.requires if is_at_stake}
        if False in admission.values():
            _settle(entry, "not admitted", f"Not admitted: {self._unmet(admission, entries)}.")
        elif False in required.values():
            _settle(entry, "forfeited", f"Forfeited: {self._unmet(required, entries)}.")
        elif undecided := [id for id, met in (admission | required).items() if met is None]:
            titles = ", ".join(self.course.items[id].title for id in undecided)
            _settle(entry, "pending", f"Whether it counts depends on {titles}.")
        return _all(list(admission.values()))

    def _is_acceptable(self, entry: ItemScore) -> bool | None:
        """Whether the work is good enough, before any penalty. None if it is too early to say."""
        if entry.state == "pending":
            return None
        if entry.state != "counted" or entry.earned is None:
            return entry.state == "excused"
        percent = round(100 * fraction(entry.earned, entry.max_score), 6)
        least = self.course.items[entry.item].pass_mark
        return percent > 0 if least is None else percent >= least

    def _unmet(
        self, conditions: Mapping[str, bool | None], entries: Mapping[str, ItemScore]
    ) -> str:
        causes = []
        for id, met in conditions.items():
            if met is not False:
                continue
            item, state = self.course.items[id], entries[id].state
            if state != "counted":
                causes.append(f"{item.title} is {state}")
            elif item.pass_mark:
                causes.append(f"{item.title} is below {points(item.pass_mark)}%")
            else:
                causes.append(f"{item.title} scored 0")
        return ", and ".join(causes)

    def _weigh(self, entries: Mapping[str, ItemScore]) -> None:
        """Set each entry's weight.

        An excused item's weight goes to the rest of its category, or else to all the rest.
        """
        items = self.course.items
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

    def _charge_lateness(self, late: list[ItemScore], facts: Mapping[str, ItemFacts]) -> None:
        """Spend the student's free days, and take the penalty for the days that are left."""
        late = [entry for entry in late if entry.state in ("counted", "pending")]
        chosen = {entry.item: facts[entry.item].adjustment.free_days for entry in late}
        for entry in late:
            entry.free_days = min(chosen[entry.item] or 0, entry.days_late)
        left = self.course.free_days - sum(entry.free_days for entry in late)
        unchosen = [entry for entry in late if chosen[entry.item] is None]
        spending = best_spending(list(map(self._worth_by_free_days, unchosen)), left)
        for entry, days in zip(unchosen, spending, strict=True):
            entry.free_days = days
        for entry in late:
            rule, uncovered = self.course.late[entry.item], entry.days_late - entry.free_days
            if chosen[entry.item] is not None or entry.free_days:
                how = "as chosen" if chosen[entry.item] is not None else "to the best advantage"
                entry.notes.append(f"{counted(entry.free_days, 'free day')} spent, {how}.")
            if entry.score and uncovered and rule.percent_per_day:
                entry.score = after_penalty(entry.score, entry.max_score, uncovered, rule)
                cost = points(min(100, uncovered * rule.percent_per_day))
                verb = "costs" if uncovered == 1 else "cost"
                days_paid = counted(uncovered, "late day")
                entry.notes.append(f"{days_paid} {verb} {cost}% of the {rule.percent_of}.")

    def _worth_by_free_days(self, entry: ItemScore) -> list[float]:
        """Its share of the total for each number of free days. Unmarked work may earn it all."""
        rule, most = self.course.late[entry.item], entry.max_score
        earned = most if entry.earned is None else entry.earned
        uncovered = range(entry.days_late, max(entry.days_late - rule.free_days, 0) - 1, -1)
        scores = (after_penalty(earned, most, days, rule) for days in uncovered)
        return [(entry.weight or _LEAST_WEIGHT) * fraction(score, most) for score in scores]


def days_late(handed_in: datetime, due: datetime, rule: Late) -> int:
    """The days begun since the deadline. Both times are on the course's clock."""
    # Work that is due at 23:59 is on time until that minute is over.
    when = handed_in.replace(second=0, microsecond=0)
    if when.timestamp() <= due.timestamp() + 60 * rule.grace_minutes:
        return 0
    # Within one zone Python subtracts clock readings, so a day may have 23 or 25 hours.
    overdue = when - due - timedelta(minutes=rule.grace_minutes)
    return max(1, math.ceil(overdue / timedelta(days=1)))


def days_open(rule: Late) -> int:
    """For how long after the deadline missing work is awaited."""
    if rule.most_days is not None:
        return rule.most_days
    worth_something = math.ceil(100 / rule.percent_per_day) - 1 if rule.percent_per_day else 0
    return rule.free_days + min(worth_something, MOST_DAYS)


def after_penalty(score: float, max_score: float, days: int, rule: Late) -> float:
    """The score after `days` that no free day covers."""
    base = score if rule.percent_of == "score" else max_score
    return max(0.0, score - base * days * rule.percent_per_day / 100)


def best_spending(worth: Sequence[Sequence[float]], free_days: int) -> tuple[int, ...]:
    """How many days to spend on each item, if `worth[i][d]` is what item i is worth with d.

    It is a knapsack, solved exactly: a greedy choice fails where a score has hit its floor of 0.
    Of equally good ways, that which spends fewest days is taken, and then the earliest.
    """
    best: dict[int, tuple[float, tuple[int, ...]]] = {0: (0.0, ())}
    for values in worth:
        before, best = best, {}
        for spent, (total, way) in before.items():
            for days, value in enumerate(values[: free_days - spent + 1]):
                option = round(total + value, 9), (*way, days)
                best[spent + days] = max(option, best.get(spent + days, option))
    return best[max(best, key=lambda spent: (best[spent][0], -spent))][1]


def _has_earlier_work(hand_in: HandIn | None) -> bool:
    if hand_in is None:
        return False
    return hand_in.attempts > 1 or platform_called(hand_in.platform).holds_history


def _is_taken_as_on_time(hand_in: HandIn | None, rule: Late) -> bool:
    """Whether work with no time was on time. A platform may give none, but flag what is late."""
    if hand_in and (hand_in.late or platform_called(hand_in.platform).flags_lateness):
        return not hand_in.late
    return rule.assume_on_time


def _settle(entry: ItemScore, state: State, note: str) -> None:
    """Give an entry a state other than "counted", the score that goes with it, and a note."""
    if entry.awaits and state != "pending":
        entry.notes.remove(entry.awaits)  # It no longer matters.
    entry.state = state
    entry.awaits = note if state == "pending" else ""
    entry.score = 0.0 if state in ("missing", "too late", "forfeited") else None
    entry.notes.append(note)


def _all(answers: list[bool | None]) -> bool | None:
    """Whether all are true. None if that depends on those which are not known yet."""
    if False in answers:
        return False
    return None if None in answers else True


def _clock(when: datetime) -> str:
    return when.isoformat(" ", "minutes")[:16]
