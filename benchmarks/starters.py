"""A starter catches every declared mistake of the catalogue, and passes every right answer.

Each exercise is released and read back, as a student's copy would be. Name exercises to try only
those.
"""

import sys
import tempfile
from pathlib import Path

from scoreboard import Scoreboard

from fairdraw.assignment.file import assignment_from
from fairdraw.assignment.released import read_release
from fairdraw.judge.audit.audit import declared, stand_in_plan
from fairdraw.judge.judge import Judge
from fairdraw.publish.bundle import write_bundle
from fairdraw.sandbox.sandbox import Sandbox


def judged_by_a_starter(assignment, folder):
    """The bundle, and each declared variant with what the released checks say of it."""
    bundle = write_bundle(assignment, folder)
    judge, rows = Judge(read_release(folder), seed=1), []
    with stand_in_plan(assignment) as plan, Sandbox(plan) as sandbox:
        for task in assignment.tasks:
            if task.exercise.id in bundle.checked:
                for variant in declared(task):
                    result = judge.run(variant.task, variant.program, sandbox, hidden=())
                    rows.append((variant, result))
    return bundle, rows


if __name__ == "__main__":
    catalogue = assignment_from(None)
    sheet = catalogue.only(sys.argv[1:]) if sys.argv[1:] else catalogue
    with tempfile.TemporaryDirectory() as temporary:
        bundle, rows = judged_by_a_starter(sheet, Path(temporary))
    for reason in bundle.reasons:
        print(reason)
    mistakes = [(variant, result) for variant, result in rows if variant.role == "mistake"]
    right = [(v, result) for v, result in rows if v.role in ("solution", "right answer")]
    missed = [(variant, result) for variant, result in mistakes if result.outcome == "passed"]
    failed = [(variant, result) for variant, result in right if result.outcome != "passed"]
    for variant, result in missed + failed:
        print(f"{result.id}: the {variant.role} {variant.name} {result.outcome}. {result.message}")
    named = sum(result.diagnosis == variant.diagnosis for variant, result in mistakes)
    print(f"{named} of {len(mistakes)} mistakes are named.")

    board = Scoreboard()
    unchecked = len(sheet.tasks) - len(bundle.checked)
    board.at_most(f"exercises with no check, of {len(sheet.tasks)}", unchecked, 0)
    board.at_most(f"mistakes that pass, of {len(mistakes)}", len(missed), 0)
    board.at_most(f"right answers that fail, of {len(right)}", len(failed), 0)
    board.finish()
