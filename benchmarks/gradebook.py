"""`fairdraw gradebook` for 2,000 students and 10 assignments, from start to exit.

Each assignment has 12 exercises whose verdicts, evidence and all, are drawn from the demo's. Each
has a filled sheet of marks with 1,500 characters of answers a student. One hand-in in five is late.
"""

import random
import resource
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

from msgspec.structs import replace
from scoreboard import Scoreboard

from fairdraw.lms.tables import Dialect
from fairdraw.reports.files import write_atomically
from fairdraw.reports.jsonfile import from_json, to_json
from fairdraw.reports.records import HandIn, Mark, Person, SubmissionResult

ITEMS, EXERCISES = 10, 12
DUE = datetime(2025, 10, 10, 23, 59)
COURSE = """time_zone = "Europe/Oslo"
roster = "roster.csv"
adjustments = "adjustments.csv"
late = { free_days = 7, percent_per_day = 25, most_days = 3 }
"""


def fairdraw(*arguments):
    """The CPU seconds and the seconds on the clock that a command takes."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run([sys.executable, "-m", "fairdraw", *arguments], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return sum(after[:2]) - sum(before[:2]), time.perf_counter() - start


def write_course(folder, demo, students, rng):
    ids = [f"{number:07}" for number in range(students)]
    verdicts = [e for each in demo.submissions for e in each.exercises if e.score is not None]

    def submission(id):
        drawn = enumerate(rng.choices(verdicts, k=EXERCISES))
        exercises = [replace(e, id=f"e{n}", score=rng.randint(0, 2), max_score=2) for n, e in drawn]
        when = DUE + timedelta(days=rng.uniform(0, 4) if rng.random() < 0.2 else -1)
        return replace(
            SubmissionResult.total(id, exercises),
            hand_in=HandIn(people=[Person(id=id)], time=when.isoformat()),
            marks=[Mark(item="clarity", score=None, max_score=5)],
        )

    def save(name, rows):
        write_atomically(folder / name, Dialect().encode(rows))

    course, answers = COURSE, "The estimate of θ is biased, since the chain mixes slowly.\n" * 25
    for item in range(ITEMS):
        results = replace(demo, submissions=list(map(submission, ids)))
        write_atomically(folder / f"ps{item}/results.json", to_json(results))
        marks = ([id, answers, str(rng.randint(0, 5))] for id in ids)
        save(f"ps{item}/marks.csv", [["id", "answers", "clarity"], *marks])
        course += f'[items.ps{item}]\nweight = 10\nresults = "ps{item}"\ndue = "{DUE}"\n'
    save("roster.csv", [["id", "name"], *([id, f"Student {id}"] for id in ids)])
    extensions = ([id, f"ps{rng.randrange(ITEMS)}", "2025-10-13 12:00"] for id in ids[::10])
    save("adjustments.csv", [["id", "item", "extension"], *extensions])
    write_atomically(folder / "course.toml", course)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        fairdraw("demo", "--out", root / "demo", "--seed", "1")
        demo = from_json((root / "demo/report/results.json").read_bytes())
        seconds = {}
        for students in 200, 2000:
            folder = root / str(students)
            write_course(folder, demo, students, random.Random(students))
            seconds[students], clock = min(
                fairdraw("gradebook", folder, "--out", folder / f"book{run}") for run in range(3)
            )
            assert (folder / "book0/totals.csv").read_bytes().count(b"incomplete") == 0
            size = sum(path.stat().st_size for path in folder.glob("ps*/*")) / 1e6
            print(f"{students} students, {size:.0f} MB read: {clock:.2f} s on the clock")
    board = Scoreboard()
    board.at_most("CPU seconds for 2,000 students", seconds[2000], 5)
    board.at_most("times as long as for 200", seconds[2000] / seconds[200], 10)
    board.finish()
