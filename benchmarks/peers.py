"""Grades one class with fairdraw, nbgrader and Otter, on every core.

`peers.py [SIZE]` takes five minutes for the class of 100, nearly all of it the peers'.
Neither peer spreads a class over cores without Docker, so each core is given a share of its own.
Each of our runs has a fresh seed, and so compiles its exercises anew.
"""

import json
import os
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from peer_class import TESTS, Student, synthetic_class
from peer_tools import Command, Grades, Nbgrader, Otter, install, plain_notebook, run
from scoreboard import Scoreboard, print_heading, print_row

CORES = len(os.sched_getaffinity(0))
RUNS = 3
#: Each setting, and how many times as fast as the faster peer it should be.
SETTINGS = {"verdicts alone": ("find_lines = false", 25), "with faulty lines": ("", 10)}


def timed(commands: list[tuple[Command, Path]]) -> float:
    """The wall-clock time of running them all at once."""
    start = time.perf_counter()
    with ThreadPoolExecutor(len(commands)) as threads:
        for running in [threads.submit(run, command, folder) for command, folder in commands]:
            running.result()
    return time.perf_counter() - start


def peer(tool: type, folder: Path, students: list[Student]) -> tuple[float, Grades]:
    shares = [tool(folder / str(core), students[core::CORES]) for core in range(CORES)]
    seconds = timed([(share.grade, share.folder) for share in shares])
    return seconds, {key: passed for share in shares for key, passed in share.grades().items()}


def ours(folder: Path, students: list[Student], setting: str):
    for student in students:
        plain_notebook(folder / "class" / f"{student.id}.ipynb", student)
    (folder / "a.toml").write_text(
        "\n".join([setting, "[exercises]", *(f"{id} = 1" for id in TESTS)])
    )
    command = [sys.executable, "-m", "fairdraw", "grade", "a.toml", "class", "--out", "out"]
    seconds = timed([(command, folder)])
    graded = json.loads((folder / "out" / "results.json").read_text())["submissions"]
    results = {(s["id"], e["id"]): e for s in graded for e in s["exercises"]}
    grades = {key: result["outcome"] == "passed" for key, result in results.items()}
    draws = [result["draws"] for key, result in results.items() if grades[key] and result["draws"]]
    return seconds, grades, statistics.mean(draws)


def misgraded(grades: Grades, students: list[Student]) -> tuple[int, int]:
    """The right answers that failed, and the wrong ones that passed."""
    pairs = [(right, grades[s.id, id]) for s in students for id, right in s.is_right.items()]
    return pairs.count((True, False)), pairs.count((False, True))


def main(size: int, root: Path) -> None:
    students, seconds = synthetic_class(size), {}
    wrong = sum(not right for student in students for right in student.is_right.values())
    print(f"{install()}. {size} submissions; {wrong} of their {3 * size} answers are wrong.")
    print_heading("Grader", "Seconds", "Draws", "Right, but failed", "Wrong, but passed")
    for name, (setting, _) in SETTINGS.items():
        runs = [ours(root / f"{name}-{n}", students, setting) for n in range(RUNS)]
        rows = [(t, draws, *misgraded(grades, students)) for t, grades, draws in runs]
        seconds[name], draws, *errors = map(statistics.mean, zip(*rows, strict=True))
        print_row([f"fairdraw, {name}", f"{seconds[name]:.1f}", f"{draws:,.0f}", *errors])
    for tool in Nbgrader, Otter:
        name = tool.__name__
        seconds[name], grades = peer(tool, root / name, students)
        print_row([name, f"{seconds[name]:.1f}", "10,000", *misgraded(grades, students)])

    print()
    board = Scoreboard()
    faster = min(seconds["Nbgrader"], seconds["Otter"])
    for name, (_, target) in SETTINGS.items():
        board.at_least(f"the faster peer's time ÷ ours, {name}", faster / seconds[name], target)
    board.finish()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(int(sys.argv[1]) if sys.argv[1:] else 100, Path(temporary))
