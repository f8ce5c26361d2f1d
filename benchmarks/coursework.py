"""Grades free-form reports with no help, and compares each verdict with a label.

    python benchmarks/coursework.py FOLDER [--each] [ID ...]

FOLDER has a subfolder for each sheet, with `assignment.toml`, the reports in `class/`, and
`labels.csv`. Its columns are `id`, `exercise`, `truth` (right, wrong, absent or script), and the
`function` and `call` that a reader would pick. Such reports are other people's, so none ships.

An answer is *found* if the labelled function was graded. A wrong one that passes is judged again by
its labelled call: the search is at fault only if that fails. The time is CPU time, of the judge and
of every worker, spent on trying functions out.
"""

import csv
import sys
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median

import psutil
from scoreboard import Scoreboard

from fairdraw.assignment.file import read_assignment
from fairdraw.judge.confining import confined_plan
from fairdraw.judge.judge import Judge
from fairdraw.judge.search.rounds import Rounds
from fairdraw.sandbox.sandbox import Sandbox

searching = Counter()


def cpu_seconds():
    """A fork server reaps its workers, so their time shows as its children's."""
    own = psutil.Process()
    return sum(sum(process.cpu_times()[:4]) for process in [own, *own.children(recursive=True)])


def timed(method):
    def call(self, *arguments):
        start = cpu_seconds()
        try:
            return method(self, *arguments)
        finally:
            searching["seconds"] += cpu_seconds() - start
            searching["functions"] = len(self._code.functions)

    return call


def graded(sheet, only):
    """Each label with its result, and whether the labelled call passes where that matters."""
    assignment = read_assignment(sheet)
    with (sheet / "labels.csv").open(encoding="utf-8") as file:
        labels = {(row["id"], row["exercise"]): row for row in csv.DictReader(file)}
    paths = [path for path in sorted((sheet / "class").iterdir()) if not only or path.stem in only]
    if not paths:
        return
    judge = Judge(assignment, seed=1)
    with confined_plan(assignment, [], trust_submissions=False) as (plan, _), Sandbox(plan) as box:
        for path in paths:
            searching.clear()
            results = judge.attempt_file(path, assignment.tasks, box)
            cost = searching["seconds"], searching["functions"], len(results)
            print(
                f"{path.stem}: {cost[0]:.1f} s, {cost[1]} functions, {cost[2]} exercises",
                flush=True,
            )
            for task, result in zip(assignment.tasks, results, strict=True):
                label, bound = labels[path.stem, result.id], None
                if label["truth"] == "wrong" and result.outcome == "passed" and label["call"]:
                    [bound] = judge.attempt_file(path, [task], box, {result.id: label["call"]})
                yield label, result, bound, cost


def judgement(label, result, bound):
    truth, outcome = label["truth"], result.outcome
    if outcome == "passed" and truth == "wrong":
        return "passed, as its binding does" if bound and bound.outcome == "passed" else "PASSED"
    if outcome in ("failed", "crashed", "timeout") and truth in ("right", "wrong"):
        name = (
            label["function"].partition(".")[0]
            if "." not in result.binding.call
            else label["function"]
        )
        return "found and failed" if name.split(".")[0] in result.binding.call else "another failed"
    return "failed" if outcome in ("crashed", "timeout") else outcome


def main(folder, *options):
    Rounds.of_free, Rounds.of_named = timed(Rounds.of_free), timed(Rounds.of_named)
    only = {option for option in options if not option.startswith("--")}
    counts, costs, doubts = defaultdict(Counter), {}, Counter()
    for sheet in sorted(path.parent for path in Path(folder).glob("*/labels.csv")):
        for label, result, bound, cost in graded(sheet, only):
            word, truth = judgement(label, result, bound), label["truth"]
            counts[sheet.name.partition("-")[0], truth][word] += 1
            costs[label["id"]] = cost
            expected = {"right": "passed", "wrong": "found and failed"}.get(truth, "missing")
            doubts[word == expected, bool(result.doubt)] += 1
            if "--each" in options or word != expected:
                call = result.binding.call if result.binding else "-"
                print(f"  {label['id']} {result.id} [{truth}: {label['call']}] {word}: {call}")
                print(f"      {result.message[:160]} {result.doubt or ''}")
    for key in sorted(counts):
        print(*key, sum(counts[key].values()), dict(counts[key].most_common()))
    print(
        "With a doubt:",
        doubts[True, True],
        "of the",
        doubts[True, True] + doubts[True, False],
        end=" ",
    )
    print(
        "expected verdicts, and",
        doubts[False, True],
        "of the other",
        doubts[False, True] + doubts[False, False],
    )

    right, wrong = (
        sum((c for k, c in counts.items() if k[1] == t), Counter()) for t in ("right", "wrong")
    )
    scaled = [
        seconds * 20 * 14 / (functions * tasks)
        for seconds, functions, tasks in costs.values()
        if functions >= 10
    ]
    board = Scoreboard()
    board.at_least("Right answers passed", right["passed"] / right.total(), 0.85)
    board.at_least(
        "Wrong answers found and failed", wrong["found and failed"] / max(1, wrong.total()), 0.7
    )
    board.at_most("Wrong answers passed that their binding fails", wrong["PASSED"], 0)
    board.at_most(
        "Median CPU seconds of search, per 20 functions and 14 exercises", median(scaled or [0]), 10
    )
    board.finish()


if __name__ == "__main__":
    main(*sys.argv[1:])
