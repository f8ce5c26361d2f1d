"""Both courses' policies against totals worked on paper, and each rule by itself."""

from datetime import UTC, datetime
from itertools import product
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairdraw.errors import InputError
from fairdraw.gradebook.adjustments import Adjustment
from fairdraw.gradebook.course import Course, CourseItem, Late
from fairdraw.gradebook.policy import ItemFacts, Policy, days_late
from fairdraw.gradebook.work import ItemWork
from fairdraw.reports.records import Person


def test_peking(peking):
    # A point of a set adds 15/20. The projects add 4.5 + 8 + 21.25 for team A, only the
    # proposal's 4 for team B, which did not present, and 5 + 9 + 17.5 for team C.
    assert peking.totals() == {
        "001": 88.5,  # 20 + 18 + 16 + 19, all handed in within the last minute
        "002": 79.5,  # 3 days late thrice; the 2 that are left over halve the weakest: 5 + 56
        "003": 78.75,  # 4 days late is refused, and 1 day is free: 20 + 0 + 20 + 20
        "004": 75.75,  # as 002, but chose to cover sets 1 and 3, which halves set 2: 10 + 46
        "005": 64,
        "006": 52,  # set 3 is excused, so the others weigh 20% each: 16 + 12 + 20
        "007": 72,  # 5 days late is 2 with the extension; set 4 is missing: 18 + 18 + 18 + 0
        "008": None,  # set 4 could not be graded
    }
    standings = peking.standings()
    assert [entry.free_days for entry in standings["002"].entries[:4]] == [1, 3, 3, 0]
    assert [standings[id].free_days_spent for id in ("001", "003", "007")] == [0, 1, 2]
    assert (standings["008"].status, standings["008"].so_far) == ("incomplete", 90)  # 76.5 of 85
    assert standings["002"].entries[0].notes == [
        "Due 2025-10-10 23:59, handed in 2025-10-13 21:30: 3 days late.",
        "1 free day spent, to the best advantage.",
        "2 late days cost 50% of the score.",
    ]
    assert standings["005"].entries[-1].notes == ["Forfeited: Talk is missing."]


def test_ntnu(ntnu):
    # A point of an exercise adds 10/20, and a point of the exam 70/80.
    assert {id: (s.total, s.grade, s.status, s.admitted) for id, s in ntnu.standings().items()} == {
        "001": (90, "A", "complete", True),  # 27 + 63
        "002": (69.69, "C", "complete", True),  # 25.5 + 44.1875
        "003": (None, "", "not admitted", False),  # failed the warm-up, which has no weight
        "004": (None, "", "not admitted", False),  # 9 of 20 on exercise 3
        "005": (None, "", "incomplete", True),  # exactly 50% on exercise 1; the exam is unmarked
        "006": (19, "F", "complete", True),  # absent from the exam
    }
    assert ntnu.entry("004", "exam").notes == ["Not admitted: Exercise 3 is below 50%."]


def test_admission_waits_for_an_unmarked_exercise_and_an_excusal_grants_it(ntnu):
    ntnu.edit("warm-up.csv", "001,pass", "001,")
    ntnu.edit("warm-up.csv", "003,fail", "003,excused")
    standings = ntnu.standings()
    assert (standings["001"].admitted, standings["001"].total) == (None, None)
    assert standings["003"].admitted


def test_free_days_do_not_cover_the_project(peking):
    peking.write("adjustments.csv", "team,item,handed in\nA,Write-up,2025-12-27\n")
    entry = peking.entry("001", "write-up")
    assert (entry.score, entry.free_days) == (85 * 0.75, 0)


@pytest.mark.parametrize(("talk", "state"), [("0", "forfeited"), ("", "pending"), ("1", "counted")])
def test_the_write_up_follows_the_talk(peking, talk, state):
    peking.edit("project.csv", "absent", talk)
    assert peking.entry("005", "write-up").state == state


def test_a_students_own_mark_takes_the_place_of_the_teams(peking):
    peking.write("project.csv", "id,team,proposal,talk,write-up\n2,,,absent,\n,a,90,80,85\n")
    assert [peking.entry(id, "write-up").score for id in ("001", "002")] == [85, 0]
    assert peking.entry("002", "proposal").score == 90


def test_a_set_score_stands_whatever_the_lateness(peking):
    peking.write("adjustments.csv", "id,item,score,reason\n003,ps2,11,Agreed in person\n")
    assert peking.entry("003", "ps2").score == 11


def test_an_excused_item_without_a_category_leaves_its_weight_to_all(peking):
    peking.write("adjustments.csv", "id,item,excused\n005,talk,TRUE\n")
    assert peking.totals()["005"] == 96.11  # (60 + 4 + 22.5) / 0.9


def test_work_is_not_missing_while_it_can_still_be_handed_in(peking):
    last_minute = datetime(2025, 12, 15, 15, 59, 30, tzinfo=UTC)
    assert peking.entry("007", "ps4", last_minute).state == "pending"
    assert peking.entry("007", "ps4", last_minute.replace(hour=16)).state == "missing"


@pytest.mark.parametrize(
    ("hand_in", "assume", "score"),
    [
        ({}, False, None),
        ({}, True, 20),
        ({"platform": "canvas"}, False, 20),
        ({"platform": "canvas", "late": True}, True, None),
        ({"time": "2025-10-14T00:00:00"}, True, 0),
    ],
)
def test_work_with_no_time_is_not_guessed_at(peking, results, submission, hand_in, assume, score):
    peking.record("ps1", results(submission("001", **hand_in)))
    peking.edit("course.toml", "[late]", f"[late]\nassume_on_time = {str(assume).lower()}")
    assert peking.entry("001", "ps1").score == score


def test_one_members_submission_counts_for_the_team(ntnu, results, submission):
    ntnu.edit("course.toml", 'results = "ex1"', 'results = "ex1"\nteams = "pairs.csv"')
    ntnu.write("pairs.csv", "id,pair\n1,2\n3,2\n4,x\n5,x\n")
    ntnu.record("ex1", results(submission("2", 11), submission("005", 12), submission("002", 13)))
    scores = [standing.entries[1].score for standing in ntnu.standings().values()]
    assert scores == [11, 13, 11, 12, 12, 0]


@pytest.mark.parametrize(
    ("due", "handed_in", "grace", "days"),
    [
        ("10-10 23:59", "10-10 23:59:59", 0, 0),
        ("10-10 23:59", "10-11 00:00", 0, 1),
        ("10-10 23:59", "10-11 23:59:59", 0, 1),
        ("10-10 23:59", "10-12 00:00", 0, 2),
        ("10-10 12:00", "10-10 12:15", 15, 0),
        ("10-10 12:00", "10-11 12:16", 15, 2),
        ("10-25 23:59", "10-26 23:30", 0, 1),  # The clocks go back: 24.5 hours, but one day.
        ("03-29 23:59", "03-31 00:30", 0, 2),  # They go forward: 23.5 hours, but two days.
    ],
)
def test_days_are_counted_on_the_courses_clock(due, handed_in, grace, days):
    def oslo(text):
        return datetime.fromisoformat(f"2025-{text}").replace(tzinfo=ZoneInfo("Europe/Oslo"))

    assert days_late(oslo(handed_in), oslo(due), Late(grace_minutes=grace)) == days


@given(
    st.lists(
        st.tuples(st.integers(1, 5), st.integers(0, 20), st.integers(0, 5)), min_size=1, max_size=4
    ),
    st.integers(0, 8),
    st.sampled_from([10, 25, 40]),
    st.sampled_from(["score", "maximum"]),
)
def test_no_way_of_spending_free_days_is_better_or_as_good_and_cheaper(sets, free, percent, of):
    now, rule = datetime.now(UTC), Late(free, percent, of, most_days=4)
    items = {str(n): CourseItem(weight=weight) for n, (weight, _, _) in enumerate(sets)}
    due, late = dict.fromkeys(items, now), dict.fromkeys(items, rule)
    course = Course(None, "", UTC, None, None, [], free, items, due, late, {})
    cases = {
        str(n): ItemFacts(ItemWork(score=score), 20, Adjustment(days_late=days))
        for n, (_, score, days) in enumerate(sets)
    }
    standing = Policy(course, now).standing(Person(id="1"), cases)

    def worth(way):
        """In whole numbers: hundredths of a point, times the weight."""
        return sum(
            weight
            * max(0, 100 * score - percent * (days - spent) * (score if of == "score" else 20))
            for (weight, score, days), spent in zip(sets, way, strict=True)
            if days <= 4
        )

    ways = [way for way in product(*(range(days + 1) for *_, days in sets)) if sum(way) <= free]
    best = max(ways, key=lambda way: (worth(way), -sum(way)))
    taken = tuple(entry.free_days for entry in standing.entries)
    assert (worth(taken), sum(taken)) == (worth(best), sum(best))
    total = worth(best) / 20 / sum(weight for weight, *_ in sets)
    assert standing.total == pytest.approx(total, abs=0.00501)


def test_a_refused_resubmission_does_not_wipe_out_the_attempt_before(peking, results, submission):
    peking.record("ps1", results(submission("001", time="2025-10-20T12:00:00", attempts=2)))
    entry = peking.entry("001", "ps1")
    assert (entry.state, entry.score, entry.free_days) == ("pending", None, 0)
    peking.write("adjustments.csv", "id,item,days late\n001,ps1,10\n")
    assert peking.entry("001", "ps1").state == "too late"


def test_with_no_last_day_missing_work_is_awaited_while_it_could_earn_anything(peking):
    peking.edit("course.toml", "most_days = 3", "")
    tenth_day = datetime(2025, 12, 22, 15, 59, tzinfo=UTC)  # Seven are free, and three cost 75%.
    assert peking.entry("007", "ps4", tenth_day).state == "pending"
    assert peking.entry("007", "ps4", tenth_day.replace(day=23)).state == "missing"


def test_what_is_said_of_a_student_never_goes_to_a_team(peking):
    peking.write("roster.csv", "id,name\n" + "".join(f"00{n},Student {n}\n" for n in range(1, 9)))
    peking.write("adjustments.csv", "name,team,item,excused\nStudent 2,A,talk,yes\n")
    assert [peking.entry(id, "talk").state for id in ("001", "002")] == ["counted", "excused"]
    peking.write("teams.csv", "id,team\n001,A\n002,A\n005,B\n007,C\n008,2\n")
    peking.write("adjustments.csv", "id,item,excused\n2,talk,yes\n")
    with pytest.raises(InputError, match="'2' fits both 002 and a team"):
        peking.totals()


def test_an_adjustment_may_name_a_group_that_was_graded_as_one(peking, results, submission):
    peking.record("ps1", results(submission("P1", people=["001", "002"])))
    peking.write("adjustments.csv", "team,item,days late\nP1,ps1,1\n")
    assert [peking.entry(id, "ps1").days_late for id in ("001", "002")] == [1, 1]
