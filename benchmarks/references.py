"""The reference implementations against independent libraries, on small and large inputs.

Give the folder that holds DS1.fasta and its trees as the argument, to time that likelihood too.
"""

import sys
from pathlib import Path

import references_estimators
import references_fitting
import references_models
from scoreboard import Scoreboard, cpu_seconds, print_heading, print_row

if __name__ == "__main__":
    print_heading("Reference", "Ours (ms)", "Library (ms)", "Ratio")
    ratios = {}
    for module in references_models, references_fitting, references_estimators:
        for name, ours, theirs in module.races():
            own, library = cpu_seconds(ours, 3), cpu_seconds(theirs, 3)
            ratios[name] = own / library
            print_row([name, f"{1e3 * own:.3g}", f"{1e3 * library:.3g}", f"{own / library:.2f}"])
    print()
    board, worst = Scoreboard(), max(ratios, key=ratios.get)
    board.at_most(f"ours ÷ library, worst of {len(ratios)} ({worst})", ratios[worst], 2)
    for folder in sys.argv[1:]:
        likelihood = references_models.ds1_likelihood(Path(folder))
        board.at_most("ms for the DS1 likelihood", 1e3 * cpu_seconds(likelihood), 10)
    board.finish()
