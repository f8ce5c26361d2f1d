"""Grades wrong answers, and compares the line that each is shown with a label.

    python benchmarks/lines.py FOLDER ... [--each] [--starter] [--only=TEXT]

A FOLDER of answers has `EXERCISE/bad_*.py` or `.R` for exercises of the catalogue, and `labels.csv`
with the columns `file`, `lines` (any of which counts as right), `slips` and `what`.

A FOLDER of sheets is as `coursework.py` takes it. Each sheet has `lines.csv` besides, with the
columns `id`, `exercise`, `file`, `text` (the faulty lines' source, one to a line), `slips` and
`what`. Other people's work is confined, and none of it ships.

Only answers that are judged and do not pass count. A line at which code stopped counts as shown.
The time is the CPU time of the judge and its workers. `--starter` uses the checks of a release.
"""

import csv
import sys
import time
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil
from scoreboard import Scoreboard

from fairdraw.assignment.catalogue import catalogue
from fairdraw.assignment.file import read_assignment
from fairdraw.assignment.released import Stored
from fairdraw.assignment.tasks import assignment_of
from fairdraw.judge.confining import confined_plan
from fairdraw.judge.judge import Judge
from fairdraw.judge.lines.pointing import LineFinder
from fairdraw.reports.records import ExerciseResult
from fairdraw.sandbox.sandbox import Sandbox

seconds = {}


class Row(NamedTuple):
    name: str
    label: dict
    result: ExerciseResult
    is_right: bool
    seconds: float


def cpu_seconds():
    """A fork server reaps its workers, so their time shows as its children's."""
    servers = psutil.Process().children(recursive=True)
    return time.process_time() + sum(sum(each.cpu_times()[:4]) for each in servers)


def timed(with_line):
    def call(self, task, result):
        start = cpu_seconds()
        result = with_line(self, task, result)
        seconds[result.id] = cpu_seconds() - start
        return result

    return call


def read_labels(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def judge_of(assignment, as_starter):
    judge = Judge(assignment, seed=1, prepare=())
    if not as_starter:
        return judge
    tasks = []
    for task in assignment.tasks:
        parts = [
            replace(part, compiled=part.compiled.public.released(part.compiled.private)[0])
            for part in judge.parts_of(task)
            if not part.hidden
        ]
        tasks.append(replace(task, exercise=Stored(task.exercise.brief, parts)))
    return Judge(replace(assignment, tasks=tasks), seed=1, prepare=())


def of_answers(folder, only, as_starter):
    labels = [label for label in read_labels(folder / "labels.csv") if only in label["file"]]
    ids = sorted({Path(label["file"]).parent.name for label in labels})
    whole = assignment_of("", [catalogue()[id] for id in ids])
    with confined_plan(whole, [], trust_submissions=False) as (plan, _), Sandbox(plan) as sandbox:
        for id in ids:
            judge = judge_of(whole.only([id]), as_starter)
            for label in labels:
                if Path(label["file"]).parent.name == id:
                    [result] = judge.grade_file(id, folder / label["file"], sandbox).exercises
                    line = result.location and str(result.location.line)
                    yield Row(
                        label["file"], label, result, line in label["lines"].split(), seconds[id]
                    )


def of_sheet(sheet, only, as_starter):
    labels = read_labels(sheet / "lines.csv")
    labels = [label for label in labels if only in f"{label['id']}/{label['exercise']}"]
    assignment = read_assignment(sheet)
    judge = judge_of(assignment, as_starter)
    with confined_plan(assignment, [], trust_submissions=False) as (plan, _), Sandbox(plan) as box:
        for path in sorted((sheet / "class").iterdir()):
            own = {label["exercise"]: label for label in labels if label["id"] == path.stem}
            if not own:
                continue
            tasks = [task for task in judge.assignment.tasks if task.exercise.id in own]
            for result in judge.attempt_file(path, tasks, box):
                label, name = own[result.id], f"{path.stem}/{result.id}"
                code = squeezed(result.location.code) if result.location else None
                is_right = code in map(squeezed, label["text"].strip().splitlines())
                yield Row(name, label, result, is_right, seconds.get(result.id, 0.0))


def squeezed(line):
    """Without spaces or a comment, and no longer than a location keeps."""
    return "".join(line.strip()[:200].partition("#")[0].split())


def show(row):
    result, repair = row.result, row.result.repair
    word = "right" if row.is_right else "WRONG" if result.location else "none "
    named = "named" if result.diagnosis else ""
    print(f"{word} {row.seconds:5.2f} s  {row.name} [{result.outcome}] {named}", flush=True)
    if not row.is_right:
        print(f"        {row.label['what']}")
    if repair:
        edit = " ".join(repair.after.split())
        print(f"        {'passes' if repair.passes else 'mends'}: {edit:.150}")


def main(*arguments):
    LineFinder.with_line = timed(LineFinder.with_line)
    only = "".join(each.removeprefix("--only=") for each in arguments if each.startswith("--only="))
    options = only, "--starter" in arguments
    sources = []
    for folder in (Path(each) for each in arguments if not each.startswith("--")):
        sheets = sorted(path.parent for path in folder.glob("**/lines.csv"))
        sources += [of_sheet(sheet, *options) for sheet in sheets] or [of_answers(folder, *options)]
    rows, others = [], []
    for row in (row for source in sources for row in source):
        if row.result.outcome not in ("failed", "crashed", "timeout"):
            others.append(f"{row.name} ({row.result.outcome})")
            continue
        rows.append(row)
        if "--each" in arguments or not row.is_right:
            show(row)

    single = [row for row in rows if int(row.label["slips"]) == 1]
    shown = [row for row in rows if row.result.location]
    helped = [row for row in rows if row.is_right or row.result.diagnosis]
    times = [row.seconds for row in rows]
    print(f"Not counted: {', '.join(others) or 'none'}")
    print(f"{len(rows)} failed, {len(single)} with one slip. {len(shown)} were shown a line.")
    board = Scoreboard()
    board.at_least("Right line, of answers with one slip", share_right(single), 0.65)
    board.at_least("Right line, of the lines shown", share_right(shown), 0.9)
    board.at_least("Right line or a named mistake", len(helped) / max(1, len(rows)), 0.8)
    board.at_most("Median CPU seconds of looking", median(times or [0]), 0.3)
    board.at_most("Most CPU seconds of looking", max(times, default=0), 5)
    board.finish()


def share_right(rows):
    return sum(row.is_right for row in rows) / max(1, len(rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
