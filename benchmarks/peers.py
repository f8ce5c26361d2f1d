"""Grades one class with fairdraw, nbgrader and Otter, on one core and on all.

`peers.py [SIZE]` takes a quarter of an hour for the class of 100, nearly all of it the peers'.
Neither peer spreads a class over cores without Docker, so each core is given a share of its own.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from peer_class import TESTS, Student, synthetic_class
from peer_tools import ENVIRONMENT, Command, Grades, Nbgrader, Otter, install, plain_notebook
from scoreboard import Scoreboard, print_heading, print_row

CORES = sorted(os.sched_getaffinity(0))
SEEDS = range(1, 6)
#: With this effect a pass takes about 10,000 draws, as the peers' tests do.
SETTINGS = {"at 10,000 draws": ", effect = 0.042", "by default": ""}


def timed(commands: list[tuple[Command, Path]], cores: int) -> float:
    """The wall-clock time of running them all at once on so many cores."""
    start = time.perf_counter()
    running = [
        subprocess.Popen(
            command,
            cwd=folder,
            env=ENVIRONMENT,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            preexec_fn=lambda: os.sched_setaffinity(0, CORES[:cores]),
        )
        for command, folder in commands
    ]
    if any([process.wait() for process in running]):  # noqa: C419
        sys.exit(f"{commands[0][0][:3]} failed")
    return time.perf_counter() - start


def peer(tool: type, folder: Path, students: list[Student], cores: int) -> tuple[float, Grades]:
    shares = [tool(folder / str(core), students[core::cores]) for core in range(cores)]
    seconds = timed([(share.grade, share.folder) for share in shares], cores)
    return seconds, {key: passed for share in shares for key, passed in share.grades().items()}


def ours(folder: Path, students: list[Student], cores: int, setting: str, seed: int):
    for student in students:
        plain_notebook(folder / "class" / f"{student.id}.ipynb", student)
    lines = [f"{id} = {{ points = 1{setting * id.startswith('sample')} }}" for id in TESTS]
    (folder / "a.toml").write_text("\n".join(["[exercises]", *lines]))
    command = [sys.executable, "-m", "fairdraw", "grade", "a.toml", "class", "--out", "out"]
    seconds = timed([([*command, "--seed", str(seed)], folder)], cores)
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
    print_heading("Grader", "Cores", "Seconds", "Draws", "Right, but failed", "Wrong, but passed")
    for cores in sorted({1, len(CORES)}):
        for name, setting in SETTINGS.items():
            runs = [ours(root / f"{name}{cores}-{s}", students, cores, setting, s) for s in SEEDS]
            rows = [(t, draws, *misgraded(grades, students)) for t, grades, draws in runs]
            seconds[name, cores], draws, *errors = map(statistics.mean, zip(*rows, strict=True))
            print_row(
                [f"fairdraw {name}", cores, f"{seconds[name, cores]:.1f}", f"{draws:,.0f}", *errors]
            )
        for tool in Nbgrader, Otter:
            name = tool.__name__
            seconds[name, cores], grades = peer(tool, root / f"{name}{cores}", students, cores)
            print_row(
                [name, cores, f"{seconds[name, cores]:.1f}", "10,000", *misgraded(grades, students)]
            )

    print()
    board = Scoreboard()
    for cores in sorted({1, len(CORES)}):
        faster = min(seconds["Nbgrader", cores], seconds["Otter", cores])
        for name, target in zip(SETTINGS, (15, 3), strict=True):
            ratio = faster / seconds[name, cores]
            board.at_least(f"the faster peer's time ÷ ours {name}, on {cores} cores", ratio, target)
    if len(CORES) > 1:
        gain = seconds["by default", 1] / seconds["by default", len(CORES)]
        board.at_least(f"our time on one core ÷ on {len(CORES)}", gain, 0.9 * len(CORES))
    board.finish()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(int(sys.argv[1]) if sys.argv[1:] else 100, Path(temporary))
