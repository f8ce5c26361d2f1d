"""How late work is, what that costs, and where free days do the most good."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta

from fairdraw.gradebook.syllabus import MOST_DAYS, Late


def days_late(handed_in: datetime, due: datetime, rule: Late) -> int:
    """Every day begun counts. Both times are on the course's clock."""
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
