"""Seconds for the whole `grade` command when nothing has changed, and after one late submission."""

import argparse
import tempfile
import zipfile
from pathlib import Path

from classes import grade, notebook, write_class
from scoreboard import Scoreboard, print_heading, print_row

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=300)
    size = parser.parse_args().size
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "course")
        write_class(folder, size)
        runs = {"The first": grade(folder, "--seed", "1")}
        runs["Nothing changed"] = unchanged = min(grade(folder) for _ in range(3))
        with zipfile.ZipFile(folder / "submissions.zip", "w") as late:
            late.writestr("student0_LATE_1000_999999_ps1.ipynb", notebook(size + 1))
        runs["One late submission"] = grade(folder)

    print_heading(f"Run, of {size:,}", "Seconds", "CPU seconds, less workers")
    for name, run in runs.items():
        print_row([name, f"{run.wall:.2f}", f"{run.cpu:.2f}"])
    print()
    board = Scoreboard()
    board.at_most("seconds to regrade with nothing changed", unchanged.wall, 3)
    board.finish()
