"""Time per submission and peak memory, for a class and one ten times as large.

The default sizes take several minutes on two cores. Try `--sizes 20 200` first.
"""

import argparse
import tempfile
from pathlib import Path

from classes import grade, write_class
from scoreboard import Scoreboard, print_heading, print_row

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=[300, 3000])
    parser.add_argument("--jobs", default="2")
    options = parser.parse_args()
    print_heading("Submissions", "Seconds each", "Grader (MB)", "With its workers (MB)", "Regrade")
    each, peaks = [], []
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, "course")
            write_class(folder, size)
            # One seed, since the seed decides how many draws each verdict takes.
            first, again = (grade(folder, "--seed", "1", "--jobs", options.jobs) for _ in range(2))
        each.append(first.wall / size)
        peaks += [first.own_mb, again.own_mb]
        memory = f"{max(peaks[-2:]):.0f}", f"{max(first.all_mb, again.all_mb):.0f}"
        print_row([f"{size:,}", f"{each[-1]:.3f}", *memory, f"{again.wall:.1f} s"])
    print()
    board = Scoreboard()
    board.at_most("time per submission, large class over small", each[1] / each[0], 1.1)
    board.at_most("the grader's peak memory in MB", max(peaks), 500)
    board.finish()
